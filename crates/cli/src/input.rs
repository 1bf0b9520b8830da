//! Files and standard input.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use clap::Args;
use smaccel::Error;
use smaccel::interop::unarmor;
use zeroize::Zeroizing;

use crate::hint::naming;
use crate::streams::{self, FileId, Target};

/// The longest message that a command holds in memory.
pub const MESSAGE_LIMIT: u64 = 256 << 20;

/// Room for such a message's ciphertext, in wrapped hexadecimal.
pub const CIPHERTEXT_LIMIT: u64 = 576 << 20;

/// For keys, signatures and passwords.
pub const SMALL_LIMIT: u64 = 1 << 20;

/// Streams are read in pieces of this size.
pub const PIECE_LEN: usize = 1 << 18;

/// A second reader would find standard input empty, and take that for its file.
static STANDARD_IS_TAKEN: AtomicBool = AtomicBool::new(false);

/// The command's key and password files.
static PROTECTED: Mutex<Vec<FileId>> = Mutex::new(Vec::new());

pub fn is_protected(file: &FileId) -> bool {
    PROTECTED.lock().unwrap_or_else(PoisonError::into_inner).contains(file)
}

#[derive(Args, Clone)]
pub struct Input {
    /// The input, or - for standard input
    #[arg(value_name = "FILE", default_value = "-")]
    pub path: PathBuf,
}

impl Input {
    pub fn at(path: &Path) -> Self {
        Self { path: path.into() }
    }

    pub fn is_standard(&self) -> bool {
        self.path == Path::new("-")
    }

    /// Whether it is standard input under any name, such as /dev/stdin.
    pub fn reads_standard(&self) -> bool {
        self.is_standard() || matches!(streams::follow_links(&self.path), Target::Descriptor(streams::INPUT))
    }

    /// Keeps the command's output from replacing this file.
    pub fn protect(&self) {
        let file = streams::identify(&self.path, streams::INPUT).filter(|(_, about)| about.is_file());
        PROTECTED.lock().unwrap_or_else(PoisonError::into_inner).extend(file.map(|(id, _)| id));
    }

    /// The reader, and the length if that is known.
    pub fn open(&self) -> Result<(Box<dyn Read + Send>, Option<u64>)> {
        if self.reads_standard() {
            ensure!(!streams::was_closed(streams::INPUT), "standard input is closed");
            let is_taken = STANDARD_IS_TAKEN.swap(true, Ordering::Relaxed);
            ensure!(!is_taken, "only one file can come from standard input");
        }
        if self.is_standard() {
            return Ok((Box::new(io::stdin()), None));
        }
        let file = File::open(&self.path).with_context(|| format!("opening {self}"))?;
        let len = file.metadata().ok().filter(|about| about.is_file()).map(|about| about.len());
        Ok((Box::new(file), len))
    }

    pub fn read(&self, limit: u64) -> Result<Vec<u8>> {
        let (reader, len) = self.open()?;
        let too_long =
            || format!("{self} is larger than {} MiB, the most that this command holds", limit >> 20);
        ensure!(len <= Some(limit), too_long());
        let mut bytes = Vec::with_capacity(len.unwrap_or(0) as usize);
        reader.take(limit + 1).read_to_end(&mut bytes).with_context(|| format!("reading {self}"))?;
        ensure!(bytes.len() as u64 <= limit, too_long());
        Ok(bytes)
    }

    /// A key or a password.
    pub fn read_secret(&self) -> Result<Zeroizing<Vec<u8>>> {
        self.protect();
        self.read(SMALL_LIMIT).map(Zeroizing::new)
    }

    /// Parses a signature or a ciphertext, which may be binary, hexadecimal or Base64.
    pub fn parse<T>(&self, limit: u64, parse: impl FnOnce(&[u8]) -> Result<T, Error>) -> Result<T> {
        let file = self.read(limit)?;
        let parsed = unarmor(&file).and_then(|bytes| parse(&bytes));
        parsed.map_err(|error| naming(&file, error)).with_context(|| format!("reading {self}"))
    }

    pub fn stream(&self, mut consume: impl FnMut(&[u8])) -> Result<()> {
        let (mut reader, mut piece) = (self.open()?.0, Vec::with_capacity(PIECE_LEN));
        while fill(&mut reader, &mut piece).with_context(|| format!("reading {self}"))? > 0 {
            consume(&piece);
            piece.clear();
        }
        Ok(())
    }
}

/// Reads until `piece` has [`PIECE_LEN`] bytes, or the input ends.
pub fn fill(reader: &mut impl Read, piece: &mut Vec<u8>) -> io::Result<usize> {
    reader.take((PIECE_LEN - piece.len()) as u64).read_to_end(piece)
}

/// Quoted, so that no name can pass for more than a name.
impl fmt::Display for Input {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_standard() {
            write!(formatter, "standard input")
        } else {
            write!(formatter, "{:?}", self.path)
        }
    }
}
