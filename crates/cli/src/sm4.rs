//! `smaccel sm4`.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, Subcommand, ValueEnum};
use smaccel::Error;
use smaccel::interop::decode_hex;
use smaccel::sm4::{BLOCK_LEN, CbcDecryptor, CbcEncryptor, Ctr, Ecb, Gcm, Sm4};
use zeroize::Zeroizing;

use crate::input::{Input, MESSAGE_LIMIT, PIECE_LEN, fill};
use crate::key_options::{check_one_reader, hex_line};
use crate::options::Hex;
use crate::output::{Output, Secrecy};

#[derive(Subcommand)]
pub enum Command {
    /// Make a key, in hexadecimal
    Keygen(Output),
    /// Encrypt a file
    Encrypt(Options),
    /// Decrypt a file
    Decrypt(Options),
}

#[derive(Args)]
pub struct Options {
    /// The key: 32 hexadecimal digits, or 16 raw bytes
    #[arg(long, short, value_name = "FILE")]
    key: PathBuf,

    #[arg(long, value_enum, ignore_case = true, default_value_t = Mode::Gcm)]
    mode: Mode,

    /// The IV or nonce, which is then left out of the ciphertext [default: a random one, which leads it]
    #[arg(long, value_name = "HEX")]
    iv: Option<Hex>,

    /// For GCM: data that is authenticated, and not encrypted
    #[arg(long, value_name = "HEX")]
    aad: Option<Hex>,

    /// For CBC and ECB: whole blocks, without PKCS#7
    #[arg(long)]
    no_padding: bool,

    #[command(flatten)]
    output: Output,

    #[command(flatten)]
    input: Input,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Mode {
    /// Authenticated, with the tag last; up to 256 MiB
    Gcm,
    /// Any size; not authenticated
    Cbc,
    /// Any size; not authenticated
    Ctr,
    /// Any size; not authenticated, and equal blocks encrypt alike
    Ecb,
}

impl Mode {
    fn iv_len(self) -> usize {
        match self {
            Self::Gcm => 12,
            Self::Ecb => 0,
            Self::Cbc | Self::Ctr => BLOCK_LEN,
        }
    }

    fn has_blocks(self) -> bool {
        matches!(self, Self::Cbc | Self::Ecb)
    }
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Keygen(output) => output.write(Secrecy::Secret, hex_line(&random(BLOCK_LEN)?).as_bytes()),
        Command::Encrypt(options) => encrypt(&options, &options.checked_key()?),
        Command::Decrypt(options) => decrypt(&options, &options.checked_key()?),
    }
}

fn random(len: usize) -> Result<Zeroizing<Vec<u8>>> {
    let mut bytes = Zeroizing::new(vec![0; len]);
    getrandom::fill(&mut bytes).map_err(|_| Error::NoRandomness)?;
    Ok(bytes)
}

impl Options {
    fn checked_key(&self) -> Result<Sm4> {
        ensure!(self.aad.is_none() || self.mode == Mode::Gcm, "only GCM takes --aad");
        ensure!(self.iv.is_none() || self.mode != Mode::Ecb, "ECB takes no --iv");
        ensure!(!self.no_padding || self.mode.has_blocks(), "only CBC and ECB take --no-padding");
        check_one_reader(&Input::at(&self.key), &self.input)?;
        read_key(&Input::at(&self.key))
    }

    fn aad(&self) -> &[u8] {
        self.aad.as_ref().map_or(&[], |hex| &hex.0)
    }
}

fn read_key(source: &Input) -> Result<Sm4> {
    let file = source.read_secret()?;
    let from_text = || Sm4::from_bytes(&decode_hex(str::from_utf8(&file).ok()?).ok()?).ok();
    Sm4::from_bytes(&file).ok().or_else(from_text).with_context(|| {
        format!("{source} is not an SM4 key: one value of 32 hexadecimal digits in UTF-8, or 16 bytes and no newline")
    })
}

fn encrypt(options: &Options, key: &Sm4) -> Result<()> {
    let drawn = random(if options.iv.is_some() { 0 } else { options.mode.iv_len() })?;
    let iv = options.iv.as_ref().map_or(&drawn[..], |hex| &hex.0);
    if options.mode == Mode::Gcm {
        let (mut data, mut tag) = (options.input.read(MESSAGE_LIMIT)?, [0; BLOCK_LEN]);
        Gcm::new(key).seal_detached(iv, options.aad(), &mut data, &mut tag)?;
        let parts = [&drawn[..], &data, &tag];
        return options.output.write_with(Secrecy::Public, |writer| {
            Ok(parts.iter().try_for_each(|part| writer.write_all(part))?)
        });
    }
    let (stream, reader) = (Stream::new(options, key, iv, false)?, options.input.open()?.0);
    options.output.write_with(Secrecy::Public, |writer| {
        writer.write_all(&drawn)?;
        stream.run(reader, writer)
    })
}

fn decrypt(options: &Options, key: &Sm4) -> Result<()> {
    let leading_len = if options.iv.is_some() { 0 } else { options.mode.iv_len() };
    let too_short = || format!("{} is too short to be a ciphertext", options.input);
    if options.mode == Mode::Gcm {
        let mut file = options.input.read(MESSAGE_LIMIT + (leading_len + BLOCK_LEN) as u64)?;
        let (leading, rest) = file.split_at_mut_checked(leading_len).with_context(too_short)?;
        let (data, tag) = rest.split_last_chunk_mut::<BLOCK_LEN>().with_context(too_short)?;
        let iv = options.iv.as_ref().map_or(&*leading, |hex| &hex.0);
        Gcm::new(key).open_detached(iv, options.aad(), &mut *data, tag)?;
        return options.output.write(Secrecy::Secret, data);
    }

    let (mut reader, mut leading) = (options.input.open()?.0, vec![0; leading_len]);
    match reader.read_exact(&mut leading) {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => bail!(too_short()),
        read => read.with_context(|| format!("reading {}", options.input))?,
    }
    let iv = options.iv.as_ref().map_or(&leading, |hex| &hex.0);
    if options.mode.has_blocks() && !options.output.is_file() {
        reader = Box::new(with_checked_end(options, key, iv, reader)?);
    }
    let stream = Stream::new(options, key, iv, true)?;
    options.output.write_with(Secrecy::Secret, |writer| stream.run(reader, writer))
}

/// A pipe cannot take plaintext back, so this stores the ciphertext and tries its end first.
fn with_checked_end(options: &Options, key: &Sm4, iv: &[u8], mut reader: impl Read) -> Result<std::fs::File> {
    let mut stored = tempfile::tempfile().context("making a temporary file")?;
    let len = io::copy(&mut reader, &mut stored).context("storing the ciphertext")?;
    // In CBC, only the first of these blocks depends on the IV.
    stored.seek(SeekFrom::Start((len / BLOCK_LEN as u64).saturating_sub(2) * BLOCK_LEN as u64))?;
    Stream::new(options, key, iv, true)?.run(&mut stored, &mut io::sink())?;
    stored.rewind()?;
    Ok(stored)
}

/// A mode that needs only constant memory.
struct Stream {
    cipher: Cipher,
    is_padded: bool,
}

enum Cipher {
    Ctr(Ctr),
    CbcEncrypt(CbcEncryptor),
    CbcDecrypt(CbcDecryptor),
    EcbEncrypt(Ecb),
    EcbDecrypt(Ecb),
}

impl Stream {
    fn new(options: &Options, key: &Sm4, iv: &[u8], decrypts: bool) -> Result<Self, Error> {
        let cipher = match (options.mode, decrypts) {
            (Mode::Cbc, false) => Cipher::CbcEncrypt(CbcEncryptor::new(key, iv)?),
            (Mode::Cbc, true) => Cipher::CbcDecrypt(CbcDecryptor::new(key, iv)?),
            (Mode::Ecb, false) => Cipher::EcbEncrypt(Ecb::new(key)),
            (Mode::Ecb, true) => Cipher::EcbDecrypt(Ecb::new(key)),
            _ => Cipher::Ctr(Ctr::new(key, iv)?),
        };
        Ok(Self { cipher, is_padded: !options.no_padding })
    }

    fn run(mut self, mut reader: impl Read, writer: &mut dyn Write) -> Result<()> {
        let mut piece = Vec::with_capacity(PIECE_LEN);
        loop {
            fill(&mut reader, &mut piece).context("reading the input")?;
            if piece.len() < PIECE_LEN {
                return Ok(writer.write_all(&self.finish(piece)?)?);
            }
            // The last block may turn out to be the padding.
            let ready = &mut piece[..PIECE_LEN - BLOCK_LEN];
            self.apply(ready)?;
            writer.write_all(ready)?;
            piece.drain(..PIECE_LEN - BLOCK_LEN);
        }
    }

    fn apply(&mut self, data: &mut [u8]) -> Result<(), Error> {
        match &mut self.cipher {
            Cipher::Ctr(cipher) => cipher.apply(data),
            Cipher::CbcEncrypt(cipher) => cipher.encrypt(data),
            Cipher::CbcDecrypt(cipher) => cipher.decrypt(data),
            Cipher::EcbEncrypt(cipher) => cipher.encrypt(data),
            Cipher::EcbDecrypt(cipher) => cipher.decrypt(data),
        }
    }

    fn finish(mut self, mut rest: Vec<u8>) -> Result<Vec<u8>, Error> {
        match self.cipher {
            Cipher::CbcEncrypt(cipher) if self.is_padded => Ok(cipher.finish_padded(&rest)),
            Cipher::CbcDecrypt(cipher) if self.is_padded => cipher.finish_padded(&rest),
            Cipher::EcbEncrypt(cipher) if self.is_padded => Ok(cipher.encrypt_padded(&rest)),
            Cipher::EcbDecrypt(cipher) if self.is_padded => cipher.decrypt_padded(&rest),
            _ => self.apply(&mut rest).map(|()| rest),
        }
    }
}
