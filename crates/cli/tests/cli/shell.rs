//! Nothing is lost to signals, redirections, links or limits.

use std::io::Write;
use std::os::unix::fs::symlink;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};

use crate::folder::Folder;
use crate::sm9::with_keys;

/// SM9's files, the keys `sm2` and `sm4`, the password `pw`, a `list`, and an `out` to keep.
fn with_files() -> Folder {
    let folder = with_keys("sign", "standard");
    folder.write("pw", "secret\n");
    folder.write("out", "old");
    folder.write("list", "meter\n".repeat(1000));
    folder.ok("sm2 keygen --out sm2");
    folder.ok("sm4 keygen --out sm4");
    folder
}

fn shell(folder: &Folder, script: &str) -> (Option<i32>, String) {
    let mut command = folder.command("bash", "-o pipefail -c");
    command.arg(script.replace("smaccel", "\"$0\"")).arg(env!("CARGO_BIN_EXE_smaccel"));
    let output = command.output().unwrap();
    (output.status.code(), String::from_utf8_lossy(&output.stderr).into())
}

fn contents(folder: &Folder) -> Vec<(Vec<u8>, String)> {
    let files = folder.names().into_iter().filter(|name| folder.path(name).is_file());
    files.map(|name| (folder.read(&name), name)).collect()
}

/// It must exit with 2, name `cause`, and change no file.
#[track_caller]
fn fails(folder: &Folder, script: &str, cause: &str) {
    let (before, (status, errors)) = (contents(folder), shell(folder, script));
    assert!(status == Some(2) && errors.contains(cause), "{script}: {status:?}: {errors}");
    assert!(contents(folder) == before, "{script}");
}

#[track_caller]
fn works(folder: &Folder, script: &str) {
    let (status, errors) = shell(folder, script);
    assert_eq!(status, Some(0), "{script}: {errors}");
}

fn send(child: &Child, signal: i32) {
    // SAFETY: it takes no pointer, and the child has not been waited for.
    assert_eq!(unsafe { libc::kill(child.id() as i32, signal) }, 0);
}

/// The program is stopped meanwhile, so it meets the signal and the end of its input at the same moment.
#[test]
fn a_signal_that_comes_with_the_end_of_the_input_keeps_the_old_file() {
    let folder = with_files();
    let before = contents(&folder);
    let commands = ["sm4 encrypt --key sm4 --mode cbc", "sm9 extract --key master --ids -", "sm3"];
    for (command, out) in commands.into_iter().flat_map(|command| [(command, "out"), (command, "-")]) {
        for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
            let mut command = folder.smaccel(&format!("{command} --out {out} --force"));
            command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
            let default = move || {
                // SAFETY: it may be called after a fork. The tests themselves may run under `nohup`.
                unsafe { libc::signal(signal, libc::SIG_DFL) };
                Ok(())
            };
            // SAFETY: as above.
            let mut child = unsafe { std::os::unix::process::CommandExt::pre_exec(&mut command, default) }
                .spawn()
                .unwrap();
            let mut input = child.stdin.take().unwrap();
            // More than a pipe holds, so the program is reading by the end.
            input.write_all(format!("{}\n", "m".repeat(999)).repeat(100).as_bytes()).unwrap();
            send(&child, libc::SIGSTOP);
            send(&child, signal);
            drop(input);
            send(&child, libc::SIGCONT);
            let output = child.wait_with_output().unwrap();
            if out == "-" {
                assert_eq!(output.status.signal(), Some(signal));
            } else {
                assert_eq!(
                    (output.status.code(), &output.stderr[..]),
                    (Some(130), &b"smaccel: interrupted\n"[..])
                );
            }
            assert!(contents(&folder) == before, "{command:?}");
        }
    }
}

/// Another thread could take a signal, and be too slow to stop the rename.
#[test]
fn only_the_thread_that_renames_takes_signals() {
    let folder = with_files();
    let mut command = folder.smaccel("sm9 extract --key master --ids - --out keys");
    let mut child = command.stdin(Stdio::piped()).env("RAYON_NUM_THREADS", "2").spawn().unwrap();
    // More than a batch and a pipe hold, so all threads have started by the end.
    let list = format!("{}\n", "m".repeat(9999)).repeat(900);
    child.stdin.as_mut().unwrap().write_all(list.as_bytes()).unwrap();
    let threads = std::fs::read_dir(format!("/proc/{}/task", child.id())).unwrap();
    let takes_interrupt = threads.map(|thread| {
        let status = std::fs::read_to_string(thread.unwrap().path().join("status")).unwrap();
        let blocked = status.split("SigBlk:").nth(1).unwrap().split_whitespace().next().unwrap();
        u64::from_str_radix(blocked, 16).unwrap() & 1 << (libc::SIGINT - 1) == 0
    });
    let takes_interrupt: Vec<bool> = takes_interrupt.collect();
    assert!(child.wait().unwrap().success());
    assert_eq!(takes_interrupt, [true, false, false, false]);
}

#[test]
fn standard_input_has_one_reader() {
    let folder = with_files();
    folder.ok("sm2 convert --key sm2 --out-password-file pw --out locked");
    symlink("/dev/stdin", folder.path("link")).unwrap();
    for script in [
        "cat pw | smaccel sm2 sign --key locked --password-file -",
        "cat pw | smaccel sm2 sign --key sm2 --password-file -",
        "cat pw | smaccel sm2 sign --key locked --password-file /dev/stdin",
        "smaccel sm2 sign --key locked --password-file link /dev/fd/0 < pw",
        "cat pw | smaccel sm2 sign --key locked --password-file /dev/fd/3 3<&0",
        "smaccel sm2 convert --key locked --password-file - --out-password-file - < pw",
        "smaccel sm2 verify --key - --signature - m < sm2",
        "smaccel sm9 sign --key key --master - < pub",
        "smaccel sm9 extract --key /dev/stdin --ids - < master",
        "smaccel sm3 - - < m",
    ] {
        fails(&folder, script, "only one file can come from standard input");
    }
    fails(&folder, "smaccel sm3 /dev/fd/3 /dev/fd/3 3< <(cat m)", "only one file can come from");
    fails(&folder, "smaccel sm2 sign --key sm2 <&-", "standard input is closed");
    works(&folder, "cat pw | smaccel sm2 sign --key locked --password-file - <(cat m) --out sig");
    works(&folder, "smaccel sm2 verify --key sm2 --signature sig /dev/stdin < m");
}

#[test]
fn no_command_replaces_its_own_key_or_password() {
    let folder = with_files();
    symlink("sm2", folder.path("soft")).unwrap();
    std::fs::hard_link(folder.path("sm2"), folder.path("hard")).unwrap();
    for script in [
        "smaccel sm2 sign --key sm2 m --force --out ./sm2",
        "smaccel sm2 sign --key sm2 m --force --out soft",
        "smaccel sm2 sign --key soft m --force --out hard",
        "smaccel sm2 sign --key - m --force --out sm2 < sm2",
        "smaccel sm2 sign --key sm2 m >> sm2",
        "smaccel sm2 sign --key sm2 --password-file pw m --force --out pw",
        "smaccel sm2 convert --key sm2 --force --out sm2",
        "smaccel sm2 keygen --password-file pw --force --out pw",
        "smaccel sm4 encrypt --key sm4 m --force --out sm4",
        "smaccel sm9 extract --key master --ids list --force --out master",
        "smaccel sm9 sign --key key --master pub m --force --out pub",
    ] {
        fails(&folder, script, "that this command uses");
    }
    works(&folder, "smaccel sm4 encrypt --key sm4 out --force --out out");
    assert_eq!(folder.ok("sm4 decrypt --key sm4 out"), b"old");
}

#[test]
fn a_link_is_written_through_and_stays() {
    let folder = with_files();
    let digest = folder.text("sm3 m");
    for (link, target) in [("a", "/dev/stdout"), ("b", "/proc/self/fd/1"), ("c", "a"), ("d", "/dev/fd/7")] {
        symlink(target, folder.path(link)).unwrap();
        works(&folder, &format!("(echo first; smaccel sm3 m --force --out {link} 7>&1; echo last) > log"));
        assert_eq!(folder.read("log"), format!("first\n{digest}last\n").as_bytes());
        assert!(folder.path(link).is_symlink());
    }
    symlink("out", folder.path("e")).unwrap();
    assert_eq!(shell(&folder, "smaccel sm3 m --out e").0, Some(2));
    assert_eq!(shell(&folder, "smaccel sm3 m --force --out d 7>&-").0, Some(2));
    works(&folder, "smaccel sm3 m --force --out e");
    assert!(folder.path("e").is_symlink() && folder.read("out") == digest.as_bytes());
}

#[test]
fn results_that_cannot_be_written_fail_but_a_report_may_be_cut_short() {
    let folder = with_files();
    works(&folder, "mkfifo fifo; smaccel sm2 sign --key sm2 m --out sig");
    let extract = "smaccel sm9 extract --key master --ids list";
    fails(&folder, &format!("head -c 1 fifo & {extract} --out fifo"), "\"fifo\": the pipe was closed");
    fails(&folder, &format!("{extract} | head -c 1"), "standard output: the pipe was closed");
    fails(&folder, &format!("ulimit -f 1; {extract} --force --out out"), "writing \"out\"");
    // Descriptor 4 is a pipe that has no reader.
    let unread = "exec 3<>fifo 4>fifo 3<&-; smaccel";
    for command in ["sm2 keygen", "sm4 keygen --out /dev/stdout", "sm3 m"] {
        fails(&folder, &format!("{unread} {command} >&4"), "the pipe was closed");
        fails(&folder, &format!("smaccel {command} >&-"), "is closed");
        fails(&folder, &format!("smaccel {command} > /dev/full"), "writing");
    }
    for command in ["devices", "--help", "inspect sm2", "sm2 verify --key sm2 --signature sig m"] {
        assert_eq!(shell(&folder, &format!("{unread} {command} >&4")), (Some(0), String::new()));
        fails(&folder, &format!("smaccel {command} > /dev/full"), "writing standard output");
    }
    assert_ne!(shell(&folder, &format!("{unread} inspect --key sm2 --signature sig pw >&4")).0, Some(0));
}

#[test]
fn a_full_or_closed_standard_error_changes_no_status() {
    let folder = with_files();
    folder.write("list", "a,b\n");
    for errors in ["2> /dev/full", "2>&-"] {
        works(&folder, &format!("smaccel sm9 extract --key master --ids list {errors}"));
        for command in ["sm3 missing", "--unknown", "sm2"] {
            fails(&folder, &format!("smaccel {command} {errors}"), "");
        }
        #[cfg(feature = "service")]
        fails(&folder, &format!("smaccel serve --dev --listen 127.0.0.1:0 > /dev/full {errors}"), "");
    }
}

#[test]
fn running_out_of_memory_or_threads_keeps_the_old_file() {
    let folder = with_files();
    let encrypt = "head -c 200M /dev/zero | smaccel sm4 encrypt --key sm4 --force --out out";
    fails(&folder, &format!("ulimit -v 150000; {encrypt}"), "out of memory");
    let extract = "smaccel sm9 extract --key master --ids list --force --out out";
    fails(
        &folder,
        &format!("ulimit -v 500000; RUST_MIN_STACK=1000000000 {extract}"),
        "out of memory or threads",
    );
}
