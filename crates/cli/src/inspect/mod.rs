//! `smaccel inspect`. This is the only code that guesses at layouts and identities. It prints no secret.

mod fits;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use fits::Value;
use smaccel::Error;
use smaccel::interop::{KeyFile, unarmor};
use smaccel::sm2::PublicKey;
use smaccel::sm9::{encrypt, sign};
use zeroize::Zeroizing;

use crate::any_key::AnyKey;
use crate::input::{CIPHERTEXT_LIMIT, Input, SMALL_LIMIT};
use crate::key_options::OpenedKey;
use crate::options::Identity;
use crate::output::say;
use crate::password::Password;

#[derive(Args)]
pub struct Options {
    /// Try this key on the signature or the ciphertext
    #[arg(long, short, value_name = "FILE")]
    key: Option<PathBuf>,

    #[command(flatten)]
    password: Password,

    #[command(flatten)]
    identity: Identity,

    /// Inspect this signature; FILE is then its message
    #[arg(long, value_name = "FILE")]
    signature: Option<PathBuf>,

    /// The message, if FILE is a signature
    #[arg(long, value_name = "FILE", conflicts_with = "signature")]
    message: Option<PathBuf>,

    #[command(flatten)]
    input: Input,
}

pub fn run(options: &Options) -> Result<()> {
    let (subject, message) = match &options.signature {
        Some(path) => (Input::at(path), Some(options.input.clone())),
        None => (options.input.clone(), options.message.as_deref().map(Input::at)),
    };
    let file = Zeroizing::new(subject.read(CIPHERTEXT_LIMIT)?);
    let key_file = KeyFile::parse(&file);
    // Any 64 bytes pass for a signature, but they satisfy the curve's equation only if they are a key.
    let is_key = key_file.as_ref().is_ok_and(|file| file.key::<PublicKey>().is_ok());
    let Some(value) = unarmor(&file).ok().and_then(|bytes| Value::recognise(&bytes)).filter(|_| !is_key)
    else {
        ensure!(file.len() as u64 <= SMALL_LIMIT, "{subject} is not a known signature or ciphertext");
        let unknown = || format!("{subject} is not a known key, signature or ciphertext");
        return describe_key(&key_file.with_context(unknown)?, &options.password).with_context(unknown);
    };

    say(&value.describe())?;
    let Some(path) = &options.key else { return Ok(()) };
    let key = OpenedKey::read(path, &options.password)?;
    say(&format!("it fits {}", value.fit(&key, options.identity.given(), message.as_ref())?))
}

fn describe_key(file: &KeyFile, password: &Password) -> Result<()> {
    let form = file.form();
    if file.is_encrypted() && !password.is_at_hand() {
        return say(&format!(
            "a private key in {form}; with --password-file or --password-env, this says which"
        ));
    }
    let file =
        if file.is_encrypted() { file.decrypt(password.existing("")?.as_bytes())? } else { file.clone() };
    let keys = AnyKey::all_in(&file);
    for (index, key) in keys.iter().enumerate() {
        say(&format!("{}{key}, in {form}", if index > 0 { "or " } else { "" }))?;
        if let Some(public) = key.public_bytes() {
            say(&format!("  public key: {}", base16ct::lower::encode_string(&public)))?;
        }
    }
    if keys.is_empty() {
        // The most telling reason is any but that the key is of another type.
        let reasons = [
            file.key::<PublicKey>().err(),
            file.key::<sign::MasterPublicKey>().err(),
            file.key::<encrypt::MasterPublicKey>().err(),
        ];
        let reason = reasons.into_iter().flatten().find(|reason| *reason != Error::WrongKeyType);
        return Err(reason.unwrap_or(Error::WrongKeyType).into());
    }
    Ok(())
}
