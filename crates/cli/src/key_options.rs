//! The options that read and write key files.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use smaccel::Error;
use smaccel::interop::{Doubt, Key, KeyFile, KeyForm, Profile};
use smaccel::sm2::{PrivateKey, PublicKey};
use zeroize::Zeroizing;

use crate::any_key::AnyKey;
use crate::hint::naming;
use crate::input::Input;
use crate::notice::warn;
use crate::output::{Output, Secrecy};
use crate::password::Password;

#[derive(Args)]
pub struct KeySource {
    /// The key: PEM, DER, Base64, hexadecimal or raw
    #[arg(long, short, value_name = "FILE")]
    key: PathBuf,

    #[command(flatten)]
    password: Password,
}

impl KeySource {
    pub fn open(&self) -> Result<OpenedKey> {
        OpenedKey::read(&self.key, &self.password)
    }
}

pub struct OpenedKey {
    pub file: KeyFile,
    source: Input,
}

impl OpenedKey {
    pub fn read(path: &Path, password: &Password) -> Result<Self> {
        let source = Input::at(path);
        let reading = || format!("reading {source}");
        let bytes = source.read_secret()?;
        let mut file = KeyFile::parse(&bytes).map_err(|error| naming(&bytes, error)).with_context(reading)?;
        if file.is_encrypted() {
            let password = password.existing(&format!("Password for {source}: ")).with_context(reading)?;
            file = file.decrypt(password.as_bytes()).with_context(reading)?;
        }
        // The other doubt is only for those who take the file as SM2's private key.
        if let Some(doubt) = file.doubt().filter(|doubt| *doubt != Doubt::TjfocPublicKey) {
            warn(format_args!("{source}: {doubt}"));
        }
        Ok(Self { file, source })
    }

    pub fn sm2_private(&self) -> Result<PrivateKey> {
        let key = self.key("an SM2 private key")?;
        if let Some(doubt @ Doubt::TjfocPublicKey) = self.file.doubt() {
            warn(format_args!("{}: {doubt}, which --profile tjfoc reads", self.source));
        }
        Ok(key)
    }

    pub fn sm2_public(&self, profile: Profile) -> Result<PublicKey> {
        self.explained(self.sm2_public_reading(profile), "an SM2 public key")
    }

    pub fn sm2_public_reading(&self, profile: Profile) -> Result<PublicKey, Error> {
        match self.file.form() {
            KeyForm::Bare => profile.read_sm2_public_key(&self.file.to_bytes()),
            _ => self.file.key(),
        }
    }

    /// Whether it holds an SM2 private key, for a command that takes either kind.
    pub fn is_sm2_private(&self, profile: Profile) -> bool {
        match (self.file.form(), self.sm2_public_reading(profile)) {
            (KeyForm::Bare, public) => {
                public.is_err() && self.file.key::<PrivateKey>() != Err(Error::WrongLength)
            }
            _ => self.file.key::<PrivateKey>().is_ok(),
        }
    }

    pub fn key<K: Key>(&self, wanted: &str) -> Result<K> {
        self.explained(self.file.key(), wanted)
    }

    /// If the file holds another kind of key, says which.
    pub fn explained<K>(&self, key: Result<K, Error>, wanted: &str) -> Result<K> {
        let source = &self.source;
        key.map_err(|error| match (error, &AnyKey::all_in(&self.file)[..]) {
            (Error::WrongKeyType, [held, ..]) => {
                anyhow::anyhow!("{source} holds {held}, but this needs {wanted}")
            }
            _ => {
                naming(self.file.to_text().as_bytes(), error).context(format!("reading {source} as {wanted}"))
            }
        })
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum KeyFormat {
    /// The profile's form, in PEM
    Pem,
    /// The profile's form, in DER
    Der,
    /// The bare integer or point, in hexadecimal
    Hex,
    /// The bare integer or point
    Raw,
}

#[derive(Args)]
pub struct KeyTarget {
    /// [default: hex for sm-crypto and for --ids, the structure itself for sdf's public keys, or else pem]
    #[arg(long, value_enum)]
    pub format: Option<KeyFormat>,

    #[command(flatten)]
    pub output: Output,
}

impl KeyTarget {
    pub fn write_public(&self, file: &KeyFile, bare: &[u8]) -> Result<()> {
        match (file.form(), self.format) {
            (KeyForm::Sdf, None) => self.output.write(Secrecy::Public, &file.to_bytes()),
            _ => self.write(Secrecy::Public, file, bare),
        }
    }

    pub fn write_private(
        &self,
        file: &KeyFile,
        bare: &[u8],
        profile: Profile,
        password: Option<Password>,
    ) -> Result<()> {
        let Some(password) = password else { return self.write(Secrecy::Secret, file, bare) };
        let is_bare = matches!(self.format, Some(KeyFormat::Hex | KeyFormat::Raw));
        ensure!(!is_bare && file.form() == KeyForm::Pkcs8, "only PKCS#8 can have a password");
        self.write(Secrecy::Secret, &file.encrypt(password.chosen()?.as_bytes(), profile)?, &[])
    }

    fn write(&self, secrecy: Secrecy, file: &KeyFile, bare: &[u8]) -> Result<()> {
        match self.format.unwrap_or(KeyFormat::Pem) {
            KeyFormat::Pem => self.output.write(secrecy, file.to_text().as_bytes()),
            KeyFormat::Der => self.output.write(secrecy, &file.to_bytes()),
            KeyFormat::Hex => self.output.write(secrecy, hex_line(bare).as_bytes()),
            KeyFormat::Raw => self.output.write(secrecy, bare),
        }
    }
}

pub fn hex_line(bytes: &[u8]) -> Zeroizing<String> {
    [&Zeroizing::new(base16ct::lower::encode_string(bytes)), "\n"].concat().into()
}

/// The password of a key that a command makes from nothing.
#[derive(Args)]
pub struct Protection {
    /// Put the key under a password; --password-file and --password-env do so too
    #[arg(long)]
    encrypt: bool,

    #[command(flatten)]
    password: Password,
}

impl Protection {
    pub fn password(self) -> Option<Password> {
        (self.encrypt || self.password.is_named()).then_some(self.password)
    }
}

/// The password of a key that a command makes from another key.
#[derive(Args)]
pub struct OutProtection {
    /// Put the new key under a password, from SMACCEL_PASSWORD or a prompt
    #[arg(long)]
    encrypt: bool,

    /// Put the new key under the password on this file's first line
    #[arg(long, value_name = "FILE")]
    out_password_file: Option<PathBuf>,

    /// Put the new key under the password in this variable
    #[arg(long, value_name = "NAME", conflicts_with = "out_password_file")]
    out_password_env: Option<String>,
}

impl OutProtection {
    pub fn password(self) -> Option<Password> {
        let password =
            Password { password_file: self.out_password_file, password_env: self.out_password_env };
        Protection { encrypt: self.encrypt, password }.password()
    }
}
