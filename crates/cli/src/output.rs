//! Output files, which appear whole or not at all.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;

use crate::streams::{self, Target};
use crate::{input, unfinished};

#[derive(Args)]
pub struct Output {
    /// Where to write [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,

    /// Replace that file if it exists, unless it is a key or a password that the command uses
    #[arg(long)]
    force: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Secrecy {
    Public,
    Secret,
}

enum Destination<'a> {
    Standard,
    Descriptor(i32),
    /// A pipe, a device, or a file that another process has open.
    Stream(&'a Path),
    /// Links are followed, so that none is replaced.
    File(PathBuf),
}

impl Output {
    fn path(&self) -> Option<&Path> {
        self.out.as_deref().filter(|path| *path != Path::new("-"))
    }

    fn destination(&self) -> io::Result<Destination<'_>> {
        let Some(path) = self.path() else { return Ok(Destination::Standard) };
        Ok(match (streams::follow_links(path), path.metadata()) {
            (Target::Descriptor(number), _) => Destination::Descriptor(number),
            (_, Err(error)) if error.kind() != ErrorKind::NotFound => return Err(error),
            (Target::Foreign, _) => Destination::Stream(path),
            (_, Ok(about)) if !about.is_file() => Destination::Stream(path),
            (Target::Name(name), _) => Destination::File(name),
        })
    }

    /// Whether what is written can be taken back. It cannot from a pipe or a device.
    pub fn is_file(&self) -> bool {
        matches!(self.destination(), Ok(Destination::File(_)))
    }

    pub fn write(&self, secrecy: Secrecy, bytes: &[u8]) -> Result<()> {
        self.write_with(secrecy, |writer| Ok(writer.write_all(bytes)?))
    }

    pub fn write_with(
        &self,
        secrecy: Secrecy,
        fill: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>,
    ) -> Result<()> {
        let name = self.path().map_or("standard output".into(), |path| format!("{path:?}"));
        let writing = || format!("writing {name}");
        let existing = streams::identify(self.path().unwrap_or("-".as_ref()), streams::OUTPUT);
        ensure!(
            !existing.is_some_and(|(file, _)| input::is_protected(&file)),
            "{name} is a key or a password file that this command uses, which even --force does not replace; \
             write to another file"
        );
        let fill = |writer: &mut (dyn Write + Send)| {
            let mut named = Named { writer, name: &name };
            fill(&mut named).and_then(|()| Ok(named.flush()?))
        };
        match self.destination().with_context(writing)? {
            Destination::Standard if streams::was_closed(streams::OUTPUT) => {
                bail!("standard output is closed")
            }
            Destination::Standard => fill(&mut io::stdout()),
            Destination::Descriptor(number) => fill(&mut streams::inherited(number).with_context(writing)?),
            Destination::Stream(path) => fill(
                &mut File::options().write(true).append(path.is_file()).open(path).with_context(writing)?,
            ),
            Destination::File(path) => {
                let is_new = self.path().is_some_and(|path| path.symlink_metadata().is_err());
                ensure!(self.force || is_new, "{name} exists; --force replaces it");
                let mode = if secrecy == Secrecy::Secret { 0o600 } else { 0o666 };
                let mut file = unfinished::create_beside(&path, mode).with_context(writing)?;
                fill(file.as_file_mut())?;
                file.as_file().sync_all().with_context(writing)?;
                let renamed = if self.force { file.persist(path) } else { file.persist_noclobber(path) };
                renamed.map(drop).map_err(|failure| failure.error).with_context(writing)
            }
        }
    }
}

/// A writer whose errors say what was being written.
struct Named<'a> {
    writer: &'a mut (dyn Write + Send),
    name: &'a str,
}

impl Named<'_> {
    fn explain(&self, error: io::Error) -> io::Error {
        let is_closed = error.kind() == ErrorKind::BrokenPipe;
        let cause = if is_closed { "the pipe was closed before all was written: " } else { "" };
        io::Error::new(error.kind(), format!("writing {}: {cause}{error}", self.name))
    }
}

impl Write for Named<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes).map_err(|error| self.explain(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush().map_err(|error| self.explain(error))
    }
}

/// Prints a line of a report. If its reader has left, the command goes on, so that its status is still its verdict.
pub fn say(line: &str) -> Result<()> {
    report(|writer| Ok(writeln!(writer, "{line}")?))
}

/// Prints what is only for reading, and can be had again. Its reader may stop early, as `head` does.
pub fn report(print: impl FnOnce(&mut &mut dyn Write) -> Result<()>) -> Result<()> {
    let mut named = Named { writer: &mut io::stdout(), name: "standard output" };
    let is_closed = |error: &io::Error| error.kind() == ErrorKind::BrokenPipe;
    match print(&mut (&mut named as &mut dyn Write)).and_then(|()| Ok(named.flush()?)) {
        Err(error) if error.downcast_ref().is_some_and(is_closed) => Ok(()),
        outcome => outcome,
    }
}
