//! The server's log. A thread of its own writes it, so that a reader who stalls loses lines and stops nothing.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::{Duration, Instant};

use anyhow::Result;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

const WAITING_LINES: usize = 4096;

/// How long the program waits for its last lines to be read.
const FLUSH_TIME: Duration = Duration::from_secs(1);

#[derive(Default)]
struct Counts {
    unwritten: AtomicU64,
    dropped: AtomicU64,
}

#[derive(Clone)]
struct Lines(SyncSender<Vec<u8>>, Arc<Counts>);

impl Write for Lines {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let Self(sender, counts) = self;
        counts.unwritten.fetch_add(1, Relaxed);
        if sender.try_send(line.into()).is_err() {
            counts.unwritten.fetch_sub(1, Relaxed);
            counts.dropped.fetch_add(1, Relaxed);
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Waits for the last lines when it is dropped.
pub struct Log(Arc<Counts>);

pub fn start(level: Level) -> Result<Log> {
    let ((sender, receiver), counts) = (sync_channel(WAITING_LINES), Arc::<Counts>::default());
    let (lines, log) = (Lines(sender, Arc::clone(&counts)), Log(Arc::clone(&counts)));
    std::thread::Builder::new().name("smaccel-log".into()).spawn(move || write_all(&receiver, &counts))?;
    // At their finer levels, the HTTP libraries would log headers, and so tokens.
    let own = Targets::new().with_target("smaccel", level);
    tracing_subscriber::registry()
        .with(tracing_subscriber::fmt::layer().with_writer(move || lines.clone()))
        .with(own)
        .init();
    Ok(log)
}

fn write_all(lines: &Receiver<Vec<u8>>, counts: &Counts) {
    for line in lines {
        _ = io::stderr().write_all(&line);
        if let dropped @ 1.. = counts.dropped.swap(0, Relaxed) {
            crate::notice::warn(format_args!("{dropped} lines were dropped, as the log was not read"));
        }
        counts.unwritten.fetch_sub(1, Relaxed);
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        let began = Instant::now();
        while self.0.unwritten.load(Relaxed) > 0 && began.elapsed() < FLUSH_TIME {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}
