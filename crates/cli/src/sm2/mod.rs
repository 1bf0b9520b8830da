//! `smaccel sm2`.

mod convert;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};
use smaccel::interop::{KeyFile, SignatureFormat};
use smaccel::sm2::{Ciphertext, Layout, MessageStream, PrivateKey, PublicKey, Signature};

use crate::input::{CIPHERTEXT_LIMIT, Input, MESSAGE_LIMIT, SMALL_LIMIT};
use crate::key_options::{KeySource, KeyTarget, Protection, check_one_reader};
use crate::options::{EncodedOutput, Identity, LAYOUTS, Partner, SIGNATURE_FORMATS};
use crate::output::{Output, Secrecy, say};

const PRIVATE: &str = "an SM2 private key";
const PUBLIC: &str = "an SM2 public key";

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
pub struct Signing {
    #[command(flatten)]
    key: KeySource,
    #[command(flatten)]
    identity: Identity,
    #[command(flatten)]
    partner: Partner,
    /// The signature's layout [default: the profile's]
    #[arg(long, value_parser = SIGNATURE_FORMATS.parser())]
    layout: Option<SignatureFormat>,
    #[command(flatten)]
    input: Input,
}

impl Signing {
    fn identity(&self) -> &[u8] {
        self.identity.given().unwrap_or(self.partner.profile.sm2_identity())
    }

    fn is_raw(&self) -> bool {
        self.layout.unwrap_or(self.partner.profile.sm2_signature_format()) == SignatureFormat::Raw
    }

    fn digest(&self, signer: &PublicKey) -> Result<[u8; 32]> {
        let mut message = MessageStream::new(signer);
        self.input.stream(|piece| message.update(piece)).map(|()| message.digest())
    }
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
}

pub fn run(command: Command) -> Result<()> {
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
        Command::Pubkey { key, partner, target } => {
            let opened = key.open()?;
            let key =
                opened.file.key().map(|key: PrivateKey| *key.public_key()).or_else(|_| opened.key(PUBLIC))?;
            target.write_public(&KeyFile::new(&key, partner.profile), &key.to_bytes())
        }
        Command::Sign { signing, deterministic, output } => {
            let key: PrivateKey = signing.key.open_beside(&signing.input)?.key(PRIVATE)?;
            let key = key.with_identity(signing.identity())?;
            let digest = signing.digest(key.public_key())?;
            let signature =
                if deterministic { key.sign_digest_deterministic(&digest) } else { key.sign_digest(&digest) };
            let bytes = if signing.is_raw() { signature.to_bytes().into() } else { signature.to_der() };
            output.write(signing.partner.profile, &bytes)
        }
        Command::Verify { signing, signature } => {
            let key: PublicKey = signing.key.open_beside(&signing.input)?.key(PUBLIC)?;
            let (key, signature) = (key.with_identity(signing.identity())?, Input::at(&signature));
            check_one_reader(&signature, &signing.input)?;
            let parse = if signing.is_raw() { Signature::from_bytes } else { Signature::from_der };
            let signature = signature.parse(SMALL_LIMIT, parse)?;
            key.verify_digest(&signing.digest(&key)?, &signature)?;
            say("the signature is valid")
        }
        Command::Encrypt { encryption, output } => {
            let key: PublicKey = encryption.key.open_beside(&encryption.input)?.key(PUBLIC)?;
            let (ciphertext, profile) =
                (key.encrypt(&encryption.input.read(MESSAGE_LIMIT)?)?, encryption.partner.profile);
            output
                .write(profile, &ciphertext.to_bytes_with_form(encryption.layout(), profile.sm2_point_form()))
        }
        Command::Decrypt { encryption, output } => {
            let key: PrivateKey = encryption.key.open_beside(&encryption.input)?.key(PRIVATE)?;
            let parse = |bytes: &[u8]| Ciphertext::from_bytes(bytes, encryption.layout());
            output.write(Secrecy::Secret, &key.decrypt(&encryption.input.parse(CIPHERTEXT_LIMIT, parse)?)?)
        }
        Command::Convert(options) => convert::run(options),
    }
}
