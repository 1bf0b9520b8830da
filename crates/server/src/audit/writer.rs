//! The audit file's thread. Lines that arrive while it syncs share the next sync.

use std::fs::File;
use std::io::{self, Write};
use std::sync::mpsc::{Receiver, Sender, channel};

use bytes::Bytes;
use tokio::sync::oneshot;

use crate::throttle::Throttle;

enum Task {
    Switch(File),
    Append(Bytes, oneshot::Sender<bool>),
}

pub struct Writer(Sender<Task>);

impl Writer {
    /// The thread ends when this is dropped.
    pub fn start() -> io::Result<Self> {
        let (sender, tasks) = channel();
        std::thread::Builder::new().name("smaccel-audit".into()).spawn(move || serve(&tasks))?;
        Ok(Self(sender))
    }

    pub fn switch_to(&self, file: File) {
        _ = self.0.send(Task::Switch(file));
    }

    /// Whether the lines have reached the disk.
    pub async fn append(&self, lines: Bytes) -> bool {
        let (done, outcome) = oneshot::channel();
        _ = self.0.send(Task::Append(lines, done));
        outcome.await.unwrap_or(false)
    }
}

#[derive(Default)]
struct Open {
    file: Option<File>,
    /// The last write stopped within a line, which the next must not run on from.
    is_torn: bool,
    unsynced: Vec<oneshot::Sender<bool>>,
    complaints: Throttle,
}

fn serve(tasks: &Receiver<Task>) {
    let mut open = Open::default();
    while let Ok(first) = tasks.recv() {
        let waiting: Vec<Task> = tasks.try_iter().collect();
        for task in std::iter::once(first).chain(waiting) {
            match task {
                Task::Switch(file) => {
                    open.sync();
                    (open.is_torn, open.file) = (super::ends_within_a_line(&file), Some(file));
                }
                Task::Append(lines, done) => match open.write(&lines) {
                    Ok(()) => open.unsynced.push(done),
                    Err(error) => open.complain(&error),
                },
            }
        }
        open.sync();
    }
}

impl Open {
    fn write(&mut self, mut lines: &[u8]) -> io::Result<()> {
        let mut file = self.file.as_ref().ok_or(io::ErrorKind::NotFound)?;
        if self.is_torn {
            file.write_all(b"\n")?;
            self.is_torn = false;
        }
        while !lines.is_empty() {
            match file.write(lines) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(len) => (self.is_torn, lines) = (lines[len - 1] != b'\n', &lines[len..]),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn sync(&mut self) {
        let Some(file) = self.file.as_ref().filter(|_| !self.unsynced.is_empty()) else { return };
        // A pipe or a terminal has no disk behind it.
        let synced =
            file.metadata().and_then(|about| if about.is_file() { file.sync_data() } else { Ok(()) });
        let is_synced = synced.inspect_err(|error| self.complain(error)).is_ok();
        self.unsynced.drain(..).for_each(|done| _ = done.send(is_synced));
    }

    fn complain(&self, error: &io::Error) {
        if self.complaints.take(1, 1).is_some() {
            tracing::error!(%error, "could not write the audit file; what it should record is refused");
        }
    }
}
