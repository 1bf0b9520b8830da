//! A temporary folder to run programs in.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;

pub const PARTNERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/partners");

pub fn installed(name: &str) -> String {
    format!("{}/{name}", std::env::var("SMACCEL_CI_TOOLS").expect("run `source .ci/install` first"))
}

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With a copy of each file in `source`, which is relative to this package.
    pub fn copy_of(source: &str) -> Self {
        let folder = Self::new();
        for entry in std::fs::read_dir(format!("{}/{source}", env!("CARGO_MANIFEST_DIR"))).unwrap() {
            let entry = entry.unwrap();
            std::fs::copy(entry.path(), folder.0.path().join(entry.file_name())).unwrap();
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn names(&self) -> Vec<String> {
        let entries = std::fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn command(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command.env("CUDA_VISIBLE_DEVICES", "").env_remove("SMACCEL_PASSWORD");
        command
    }

    pub fn smaccel(&self, arguments: &str) -> Command {
        self.command(env!("CARGO_BIN_EXE_smaccel"), arguments)
    }

    pub fn piped(&self, arguments: &str, input: &[u8]) -> Output {
        let mut command = self.smaccel(arguments);
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut pipe = child.stdin.take().unwrap();
        std::thread::scope(|scope| {
            // A refusal may come before all of the input is read.
            scope.spawn(move || pipe.write_all(input).ok());
            child.wait_with_output().unwrap()
        })
    }

    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Vec<u8> {
        succeeds(self.smaccel(arguments))
    }

    #[track_caller]
    pub fn text(&self, arguments: &str) -> String {
        String::from_utf8(self.ok(arguments)).unwrap()
    }

    /// It must succeed, with nothing on standard error.
    #[track_caller]
    pub fn quiet(&self, arguments: &str) -> Vec<u8> {
        let output = self.smaccel(arguments).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{arguments}: {output:?}");
        output.stdout
    }

    /// It must succeed, and warn of `doubt`.
    #[track_caller]
    pub fn warns(&self, arguments: &str, doubt: &str) -> Vec<u8> {
        let output = self.smaccel(arguments).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.success() && errors.contains("warning") && errors.contains(doubt),
            "{arguments}: {errors}"
        );
        output.stdout
    }

    /// It must exit with `status`, name `cause`, and leave no file behind.
    #[track_caller]
    pub fn fails(&self, status: i32, arguments: &str, cause: &str) -> Vec<u8> {
        let (before, output) = (self.names(), self.smaccel(arguments).output().unwrap());
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(status) && errors.contains(cause),
            "{arguments}: {}: {errors}",
            output.status
        );
        assert_eq!(self.names(), before);
        output.stdout
    }
}

#[track_caller]
pub fn succeeds(mut command: Command) -> Vec<u8> {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}
