//! `smaccel inspect`. This is the only code that guesses at layouts and identities. It prints no secret.

mod fits;
mod keys;
mod signed;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use fits::Value;
use smaccel::interop::internals::{Defect, mended};
use smaccel::interop::{KeyFile, Sm4KeyFile, unarmor};
use smaccel::sm2::PublicKey;
use zeroize::Zeroizing;

use crate::any_key::AnyKey;
use crate::hint::naming;
use crate::input::{CIPHERTEXT_LIMIT, Input, SMALL_LIMIT};
use crate::key_options::OpenedKey;
use crate::notice::warn;
use crate::options::Identity;
use crate::output::say;
use crate::password::Password;

#[derive(Args)]
pub struct Options {
    /// Try this key on the signature or the ciphertext. For an SM9 user key and --id, its master public key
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
    let Some((value, defect)) = unarmor(&file).ok().and_then(|bytes| recognise(&bytes)).filter(|_| !is_key)
    else {
        let has_key = key_file.as_ref().is_ok_and(|file| !AnyKey::all_in(file).is_empty());
        return match (key_file, Sm4KeyFile::parse(&file)) {
            (_, Ok(key)) if !has_key => {
                key.doubt().inspect(|doubt| warn(doubt));
                say("16 bytes, perhaps an SM4 key")
            }
            (Ok(key_file), _) => inspect_key(options, &subject, key_file),
            (Err(error), _) => {
                let kinds = if file.len() as u64 > SMALL_LIMIT { "" } else { "key, " };
                Err(naming(&file, error)
                    .context(format!("{subject} is not a known {kinds}signature or ciphertext")))
            }
        };
    };

    say(&value.describe())?;
    if let Some(defect) = defect {
        say(&format!("but it is not strict DER, and is refused: it has {defect}"))?;
        if let Value::Sm2Signature(signature, _) = &value {
            say(&format!("  mended: {}", base16ct::lower::encode_string(&signature.to_der())))?;
        }
    }
    let Some(path) = &options.key else { return Ok(()) };
    let key = OpenedKey::read(path, &options.password)?;
    let fitting = value.fit(&key, options.identity.given(), message.as_ref())?;
    say(&format!("{}it fits {fitting}", if defect.is_some() { "once mended it is valid, and " } else { "" }))
}

fn recognise(bytes: &[u8]) -> Option<(Value, Option<Defect>)> {
    let loose =
        || mended(bytes).and_then(|(strict, defect)| Some((Value::recognise(&strict)?, Some(defect))));
    loose().or_else(|| Some((Value::recognise(bytes)?, None)))
}

fn inspect_key(options: &Options, subject: &Input, mut file: KeyFile) -> Result<()> {
    if file.is_encrypted() {
        if !options.password.is_at_hand() {
            let form = file.form();
            return say(&format!(
                "a private key in {form}; with --password-file or --password-env, this says which"
            ));
        }
        file = file
            .decrypt(options.password.existing("")?.as_bytes())
            .with_context(|| format!("reading {subject}"))?;
    }
    let keys = keys::describe(&file)
        .with_context(|| format!("{subject} is not a known key, signature or ciphertext"))?;
    let Some(identity) = options.identity.given() else { return Ok(()) };
    let master = options.key.as_deref().map(|path| OpenedKey::read(path, &options.password)).transpose()?;
    keys::check_owner(&file, &keys, identity, master.as_ref())
}
