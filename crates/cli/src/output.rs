//! Output files, which appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use clap::Args;
use tempfile::{Builder, TempPath};

use crate::signals;

/// The file that is being written. Dropping it deletes it.
static UNFINISHED: Mutex<Option<TempPath>> = Mutex::new(None);

const INTERRUPTED: i32 = 130;

#[derive(Args)]
pub struct Output {
    /// Where to write [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,

    /// Replace that file if it exists
    #[arg(long)]
    force: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Secrecy {
    Public,
    Secret,
}

impl Output {
    fn path(&self) -> Option<&Path> {
        self.out.as_deref().filter(|path| *path != Path::new("-"))
    }

    /// Whether what is written can be taken back. It cannot from a pipe or a device.
    pub fn is_file(&self) -> bool {
        self.path().is_some_and(|path| fs::metadata(path).map_or(true, |about| about.is_file()))
    }

    pub fn write(&self, secrecy: Secrecy, bytes: &[u8]) -> Result<()> {
        self.write_with(secrecy, |writer| Ok(writer.write_all(bytes)?))
    }

    pub fn write_with(
        &self,
        secrecy: Secrecy,
        fill: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>,
    ) -> Result<()> {
        let Some(path) = self.path() else {
            return fill(&mut io::stdout()).and_then(|()| Ok(io::stdout().flush()?));
        };
        let writing = || format!("writing {path:?}");
        if !self.is_file() {
            return fill(&mut File::options().write(true).open(path).with_context(writing)?);
        }
        ensure!(self.force || path.symlink_metadata().is_err(), "{path:?} exists; --force replaces it");

        let mut file = create_beside(path, secrecy).with_context(writing)?;
        let filled = fill(&mut file).and_then(|()| file.sync_all().with_context(writing));
        let unfinished = take_unfinished().context("interrupted")?;
        filled?;
        let renamed = if self.force { unfinished.persist(path) } else { unfinished.persist_noclobber(path) };
        renamed.map_err(|failure| failure.error).with_context(writing)
    }
}

/// Prints a line. Unlike `println`, it does not panic when the pipe is closed.
pub fn say(line: &str) -> Result<()> {
    Ok(writeln!(io::stdout(), "{line}")?)
}

fn take_unfinished() -> Option<TempPath> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner).take()
}

fn create_beside(path: &Path, secrecy: Secrecy) -> Result<File> {
    signals::on_stop(|| {
        drop(take_unfinished());
        std::process::exit(INTERRUPTED);
    })?;
    let mut builder = Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(match secrecy {
        Secrecy::Public => 0o666,
        Secrecy::Secret => 0o600,
    }));
    let mut unfinished = UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner);
    let (file, name) = builder.prefix(".smaccel-").tempfile_in(path.parent().unwrap_or(path))?.into_parts();
    *unfinished = Some(name);
    Ok(file)
}
