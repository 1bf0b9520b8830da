//! `smaccel sm9`.

mod keys;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};
use smaccel::interop::SignatureFormat;
use smaccel::sm9::encrypt::{Cipher, Ciphertext};
use smaccel::sm9::sign::{MessageStream, Signature};
use smaccel::sm9::{MasterPublicKey, Scheme, Signing, encrypt, sign};

use crate::any_key::{user_key_under_any_master, with_hid};
use crate::hint;
use crate::input::{CIPHERTEXT_LIMIT, Input, MESSAGE_LIMIT, SMALL_LIMIT};
use crate::key_options::{KeySource, OpenedKey};
use crate::options::{CIPHERS, EncodedOutput, Identity, Partner, SM9_LAYOUTS};
use crate::output::{Output, Secrecy, say};
use crate::password::Password;

#[derive(Subcommand)]
pub enum Command {
    /// Make a master key
    Setup(keys::Setup),
    /// Write the master public key
    Pubkey(keys::Pubkey),
    /// Issue the key of one identity, or of each in a list
    Extract(keys::Extract),
    /// Sign a file of any size with a user key
    Sign {
        #[command(flatten)]
        common: Common,
        #[command(flatten)]
        master: Master,
        #[command(flatten)]
        output: EncodedOutput,
    },
    /// Check a file's signature with the master public key
    Verify {
        #[command(flatten)]
        common: Common,
        /// The signature: binary, hexadecimal or Base64
        #[arg(long, value_name = "FILE")]
        signature: PathBuf,
    },
    /// Encrypt a file of up to 256 MiB with the master public key
    Encrypt {
        #[command(flatten)]
        common: Common,
        #[command(flatten)]
        cipher: ChosenCipher,
        #[command(flatten)]
        output: EncodedOutput,
    },
    /// Decrypt a file with a user key
    Decrypt {
        #[command(flatten)]
        common: Common,
        #[command(flatten)]
        master: Master,
        #[command(flatten)]
        cipher: ChosenCipher,
        /// Refuse a message of any other length. Without it, a sender who sees whether the stream ciphers
        /// decrypt can read other messages
        #[arg(long, value_name = "BYTES")]
        length: Option<usize>,
        #[command(flatten)]
        output: Output,
    },
}

#[derive(Args)]
pub struct Common {
    #[command(flatten)]
    key: KeySource,
    #[command(flatten)]
    identity: Identity,
    #[command(flatten)]
    hid: Hid,
    #[command(flatten)]
    partner: Partner,
    /// The layout of the signature or the ciphertext
    #[arg(long, default_value = "der", value_parser = SM9_LAYOUTS.parser())]
    layout: SignatureFormat,
    #[command(flatten)]
    input: Input,
}

#[derive(Args)]
pub struct Hid {
    /// The byte that follows an identity [default: 1 for signing, 3 for encryption, 2 for exchange]
    #[arg(long, value_name = "N")]
    hid: Option<u8>,
}

impl Hid {
    fn of<S: Scheme>(&self) -> u8 {
        self.hid.unwrap_or(S::DEFAULT_HID)
    }

    fn set<S: Scheme>(&self, key: MasterPublicKey<S>) -> MasterPublicKey<S> {
        key.with_hid(self.of::<S>())
    }
}

#[derive(Args)]
pub struct Master {
    /// The master public key, if the user key's file lacks it
    #[arg(long, value_name = "FILE")]
    master: Option<PathBuf>,
}

impl Master {
    fn read<S: Scheme>(&self) -> Result<Option<MasterPublicKey<S>>> {
        let read = |path| OpenedKey::read(path, &Password::default())?.key("this scheme's master public key");
        self.master.as_deref().map(read).transpose()
    }
}

#[derive(Args)]
pub struct ChosenCipher {
    /// [default: stream-hmac for GmSSL, or else stream]
    #[arg(long, value_parser = CIPHERS.parser())]
    cipher: Option<Cipher>,
}

impl ChosenCipher {
    fn or_of(&self, partner: &Partner) -> Cipher {
        self.cipher.unwrap_or(partner.profile.sm9_cipher())
    }
}

impl Common {
    fn open(&self) -> Result<OpenedKey> {
        self.key.open()
    }

    fn is_raw(&self) -> bool {
        self.layout == SignatureFormat::Raw
    }

    fn message(&self) -> Result<MessageStream> {
        let mut message = MessageStream::new();
        self.input.stream(|piece| message.update(piece)).map(|()| message)
    }
}

pub fn run(command: Command) -> Result<()> {
    dispatch(command).map_err(hint::adding(hint::toward_inspect))
}

fn dispatch(command: Command) -> Result<()> {
    match command {
        Command::Setup(options) => keys::setup(options),
        Command::Pubkey(options) => keys::pubkey(&options),
        Command::Extract(options) => keys::extract(options),
        Command::Sign { common, master, output } => {
            let opened = common.open()?;
            let key = master
                .read()?
                .map_or_else(|| opened.file.key(), |master| opened.file.user_key_under(&master));
            let key: sign::UserKey = opened.explained(key, "an SM9 signing user key")?;
            // Signing needs no identity. One that is given must be the key's.
            if let Some(identity) = common.identity.given() {
                with_hid(&key, common.hid.of::<Signing>())?.check(identity)?;
            }
            let signature = key.sign_stream(common.message()?);
            let bytes = if common.is_raw() { signature.to_bytes().into() } else { signature.to_der() };
            output.write(common.partner.profile, &bytes)
        }
        Command::Verify { common, signature } => {
            let key: sign::MasterPublicKey = common.open()?.key("an SM9 signing master public key")?;
            let (identity, signature) = (common.identity.required()?, Input::at(&signature));
            let parse = if common.is_raw() { Signature::from_bytes } else { Signature::from_der };
            let signature = signature.parse(SMALL_LIMIT, parse)?;
            common.hid.set(key).verify_stream(identity, common.message()?, &signature)?;
            say("the signature is valid")
        }
        Command::Encrypt { common, cipher, output } => {
            let key: encrypt::MasterPublicKey = common.open()?.key("an SM9 encryption master public key")?;
            let (cipher, identity) = (cipher.or_of(&common.partner), common.identity.required()?);
            let ciphertext = common.hid.set(key).encrypt_with_cipher(
                cipher,
                identity,
                &common.input.read(MESSAGE_LIMIT)?,
            )?;
            let bytes = match common.partner.profile {
                _ if common.is_raw() => ciphertext.to_bytes(),
                profile if cipher == profile.sm9_cipher() => profile.write_sm9_ciphertext(&ciphertext)?,
                _ => ciphertext.to_der(),
            };
            output.write(common.partner.profile, &bytes)
        }
        Command::Decrypt { common, master, cipher, length, output } => {
            let (opened, identity) = (common.open()?, common.identity.required()?);
            let key = match master.read()? {
                Some(master) => opened.file.user_key_under(&master),
                None => user_key_under_any_master(&opened.file),
            };
            let key: encrypt::UserKey = opened.explained(key, "an SM9 encryption user key")?;
            let parse = if common.is_raw() {
                Ciphertext::from_bytes_with_cipher
            } else {
                Ciphertext::from_der_with_cipher
            };
            let ciphertext =
                common.input.parse(CIPHERTEXT_LIMIT, |bytes| parse(bytes, cipher.or_of(&common.partner)))?;
            let message = match length {
                Some(len) => key.decrypt_exact(identity, &ciphertext, len),
                None => key.decrypt(identity, &ciphertext),
            };
            output.write(Secrecy::Secret, &message?)
        }
    }
}
