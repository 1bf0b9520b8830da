//! `smaccel sm4`.

mod options;
mod stream;
mod text;

use std::fs::File;
use std::io::{self, IsTerminal, Read, Seek, SeekFrom};

use anyhow::{Context, Result, bail};
use clap::Subcommand;
use options::{Mode, Options};
use smaccel::Error;
use smaccel::sm4::{BLOCK_LEN, Gcm, Xts};
use stream::Stream;
use zeroize::Zeroizing;

use crate::input::MESSAGE_LIMIT;
use crate::key_options::hex_line;
use crate::options::Encoding;
use crate::output::{Output, Secrecy};
use crate::{hint, notice};

#[derive(Subcommand)]
pub enum Command {
    /// Make a key, in hexadecimal
    Keygen {
        /// XTS takes two keys, and every other mode one
        #[arg(long, value_enum, ignore_case = true, default_value_t = Mode::Gcm, hide_possible_values = true)]
        mode: Mode,
        #[command(flatten)]
        output: Output,
    },
    /// Encrypt a file
    Encrypt(Options),
    /// Decrypt a file
    Decrypt(Options),
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Keygen { mode, output } => {
            output.write(Secrecy::Secret, hex_line(&random(mode.key_len())?).as_bytes())
        }
        Command::Encrypt(options) => encrypt(&options, options.checked_key()?.as_bytes())
            .map_err(hint::adding(|error| options.hint(error, false))),
        Command::Decrypt(options) => decrypt(&options, options.checked_key()?.as_bytes())
            .map_err(hint::adding(|error| options.hint(error, true))),
    }
}

fn random(len: usize) -> Result<Zeroizing<Vec<u8>>> {
    let mut bytes = Zeroizing::new(vec![0; len]);
    getrandom::fill(&mut bytes).map_err(|_| Error::NoRandomness)?;
    Ok(bytes)
}

fn encrypt(options: &Options, key: &[u8]) -> Result<()> {
    let (drawn, encoding) = (random(options.leading_len())?, options.encoding.unwrap_or(Encoding::Binary));
    let iv = options.iv().unwrap_or(&drawn);
    if encoding == Encoding::Binary && !matches!(options.mode, Mode::Gcm | Mode::Xts) {
        let (stream, reader) = (Stream::new(options, key, iv, false)?, options.input.open()?.0);
        return options.output.write_with(Secrecy::Public, |writer| {
            writer.write_all(&drawn)?;
            stream.run(reader, writer)
        });
    }

    let (mut data, mut tag) = (options.input.read(MESSAGE_LIMIT)?, Vec::new());
    match options.mode {
        Mode::Gcm => {
            tag.resize(BLOCK_LEN, 0);
            Gcm::from_bytes(key)?.seal_detached(iv, options.aad(), &mut data, &mut tag)?;
        }
        Mode::Xts => Xts::from_bytes(key, options.xts_standard())?.encrypt(iv, &mut data)?,
        _ => Stream::new(options, key, iv, false)?.run(&std::mem::take(&mut data)[..], &mut data)?,
    }
    let parts = [&drawn[..], &data, &tag];
    match encoding {
        Encoding::Binary => options.output.write_with(Secrecy::Public, |writer| {
            Ok(parts.iter().try_for_each(|part| writer.write_all(part))?)
        }),
        text => text.write(&options.output, &parts.concat()),
    }
}

fn decrypt(options: &Options, key: &[u8]) -> Result<()> {
    let too_short = || format!("{} is too short to be a ciphertext", options.input);
    let (mut reader, mut leading) =
        (text::open(&options.input, options.encoding)?, vec![0; options.leading_len()]);
    match reader.read_exact(&mut leading) {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => bail!(too_short()),
        read => read.with_context(|| format!("reading {}", options.input))?,
    }
    let iv = options.iv().unwrap_or(&leading);
    // Only GCM would notice if the sender had put no IV there.
    if !leading.is_empty()
        && options.mode != Mode::Gcm
        && (io::stderr().is_terminal() || io::stdout().is_terminal())
    {
        notice::tell(
            "smaccel: the first block was taken as the IV; if that travels apart, give --iv or --iv-text",
        );
    }
    match options.mode {
        Mode::Gcm => {
            let mut file = held(options, reader, MESSAGE_LIMIT + BLOCK_LEN as u64)?;
            let (data, tag) =
                file.split_last_chunk_mut::<BLOCK_LEN>().ok_or(Error::DataLength).with_context(too_short)?;
            Gcm::from_bytes(key)?.open_detached(iv, options.aad(), &mut *data, tag)?;
            options.output.write(Secrecy::Secret, data)
        }
        Mode::Xts => {
            let mut sector = held(options, reader, MESSAGE_LIMIT)?;
            Xts::from_bytes(key, options.xts_standard())?.decrypt(iv, &mut sector)?;
            options.output.write(Secrecy::Secret, &sector)
        }
        _ => {
            let stream = Stream::new(options, key, iv, true)?;
            if options.mode.has_blocks() && !options.output.is_file() {
                reader = Box::new(with_checked_end(Stream::new(options, key, iv, true)?, reader)?);
            }
            options.output.write_with(Secrecy::Secret, |writer| stream.run(reader, writer))
        }
    }
}

/// The rest of a ciphertext, for a mode that needs all of it at once.
fn held(options: &Options, reader: impl Read, limit: u64) -> Result<Vec<u8>> {
    let (input, mut bytes) = (&options.input, Vec::new());
    let stored_len = input.path.metadata().map_or(0, |about| about.len());
    let is_text = options.encoding.is_some_and(|encoding| encoding != Encoding::Binary);
    let known_len = if is_text || input.is_standard() {
        0
    } else {
        stored_len.saturating_sub(options.leading_len() as u64)
    };
    if known_len <= limit {
        bytes.reserve_exact(known_len as usize);
        reader.take(limit + 1).read_to_end(&mut bytes).with_context(|| format!("reading {input}"))?;
    }
    if known_len.max(bytes.len() as u64) > limit {
        bail!("{input} is larger than {} MiB, the most that this command holds", limit >> 20);
    }
    Ok(bytes)
}

/// A pipe cannot take plaintext back, so this stores the ciphertext and tries its end first.
fn with_checked_end(stream: Stream, mut reader: impl Read) -> Result<File> {
    let mut stored = tempfile::tempfile().context("making a temporary file")?;
    let len = io::copy(&mut reader, &mut stored).context("storing the ciphertext")?;
    // In CBC, only the first of these blocks depends on the IV.
    stored.seek(SeekFrom::Start((len / BLOCK_LEN as u64).saturating_sub(2) * BLOCK_LEN as u64))?;
    stream.run(&mut stored, &mut io::sink())?;
    stored.rewind()?;
    Ok(stored)
}
