//! `smaccel sm2`.

mod convert;
mod signing;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};
use signing::Signing;
use smaccel::Error;
use smaccel::interop::KeyFile;
use smaccel::sm2::{Ciphertext, Layout, PrivateKey};

use crate::hint;
use crate::input::{CIPHERTEXT_LIMIT, Input, MESSAGE_LIMIT};
use crate::key_options::{KeySource, KeyTarget, Protection};
use crate::notice::warn;
use crate::options::{EncodedOutput, LAYOUTS, Partner};
use crate::output::{Output, Secrecy};

#[derive(Subcommand)]
pub enum Command {
    /// Make a private key
    Keygen {
        #[command(flatten)]
        partner: Partner,
        #[command(flatten)]
        protection: Protection,
        #[command(flatten)]
        target: KeyTarget,
    },
    /// Write the public key of a private key or a certificate
    Pubkey {
        #[command(flatten)]
        key: KeySource,
        #[command(flatten)]
        partner: Partner,
        #[command(flatten)]
        target: KeyTarget,
    },
    /// Sign a file of any size
    Sign {
        #[command(flatten)]
        signing: Signing,
        /// Use no randomness, so that the same file always gets the same signature
        #[arg(long)]
        deterministic: bool,
        #[command(flatten)]
        output: EncodedOutput,
    },
    /// Check a file's signature
    Verify {
        #[command(flatten)]
        signing: Signing,
        /// The signature: binary, hexadecimal or Base64
        #[arg(long, value_name = "FILE")]
        signature: PathBuf,
    },
    /// Encrypt a file of up to 256 MiB
    Encrypt {
        #[command(flatten)]
        encryption: Encryption,
        #[command(flatten)]
        output: EncodedOutput,
    },
    /// Decrypt a file: binary, hexadecimal or Base64
    Decrypt {
        #[command(flatten)]
        encryption: Encryption,
        #[command(flatten)]
        output: Output,
    },
    /// Write a key, a signature or a ciphertext in another form
    Convert(convert::Options),
}

#[derive(Args)]
pub struct Encryption {
    #[command(flatten)]
    key: KeySource,
    #[command(flatten)]
    partner: Partner,
    /// The ciphertext's layout [default: the profile's]
    #[arg(long, ignore_case = true, value_parser = LAYOUTS.parser())]
    layout: Option<Layout>,
    #[command(flatten)]
    input: Input,
}

impl Encryption {
    fn layout(&self) -> Layout {
        self.layout.unwrap_or(self.partner.profile.sm2_layout())
    }

    /// DER's lengths, or else the tag, tell its two orders apart for certain.
    fn decrypt(&self, key: &PrivateKey) -> Result<Vec<u8>> {
        let layout = self.layout();
        self.input
            .parse(CIPHERTEXT_LIMIT, |bytes| {
                let open =
                    |layout| Ciphertext::from_bytes(bytes, layout).map(|ciphertext| key.decrypt(&ciphertext));
                match open(layout) {
                    Err(Error::SwappedLayout) | Ok(Err(Error::SwappedLayout)) if layout == Layout::Der => {
                        warn(format_args!("{} has C2 before C3, as in --layout der-c1c2c3", self.input));
                        open(Layout::DerC1C2C3)
                    }
                    opened => opened,
                }
            })?
            .map_err(Into::into)
    }
}

pub fn run(command: Command) -> Result<()> {
    dispatch(command).map_err(hint::adding(hint::toward_inspect))
}

fn dispatch(command: Command) -> Result<()> {
    match command {
        Command::Keygen { partner: Partner { profile }, protection, target } => {
            let key = PrivateKey::generate();
            target.write_private(
                &KeyFile::new(&key, profile),
                &*key.to_bytes(),
                profile,
                protection.password(),
            )
        }
        Command::Pubkey { key, partner: Partner { profile }, target } => {
            let opened = key.open()?;
            let key = match opened.is_sm2_private(profile) {
                true => *opened.sm2_private()?.public_key(),
                false => opened.sm2_public(profile)?,
            };
            target.write_public(&KeyFile::new(&key, profile), &key.to_bytes())
        }
        Command::Sign { signing, deterministic, output } => signing.sign(deterministic, &output),
        Command::Verify { signing, signature } => signing.verify(&Input::at(&signature)),
        Command::Encrypt { encryption, output } => {
            let profile = encryption.partner.profile;
            let key = encryption.key.open()?.sm2_public(profile)?;
            let ciphertext = key.encrypt(&encryption.input.read(MESSAGE_LIMIT)?)?;
            output
                .write(profile, &ciphertext.to_bytes_with_form(encryption.layout(), profile.sm2_point_form()))
        }
        Command::Decrypt { encryption, output } => {
            let key = encryption.key.open()?.sm2_private()?;
            output.write(Secrecy::Secret, &encryption.decrypt(&key)?)
        }
        Command::Convert(options) => convert::run(options),
    }
}
