//! `smaccel sm2 convert`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{ArgGroup, Args};
use smaccel::interop::{KeyFile, Profile};

use crate::input::{CIPHERTEXT_LIMIT, Input, SMALL_LIMIT};
use crate::key_options::{KeyTarget, OpenedKey, OutProtection};
use crate::options::{Encoding, Partner, profiles, write_encoded};
use crate::password::Password;

const KEY_OPTIONS: [&str; 5] = ["sec1", "format", "encrypt", "out_password_file", "out_password_env"];

#[derive(Args)]
#[command(group(ArgGroup::new("subject").required(true)))]
pub struct Options {
    /// Convert this key
    #[arg(long, short, value_name = "FILE", group = "subject", conflicts_with_all = ["from", "encoding"])]
    key: Option<PathBuf>,

    /// Convert this signature. Its signer identity stays the same
    #[arg(long, value_name = "FILE", group = "subject", conflicts_with_all = KEY_OPTIONS)]
    signature: Option<PathBuf>,

    /// Convert this ciphertext
    #[arg(value_name = "CIPHERTEXT", group = "subject", conflicts_with_all = KEY_OPTIONS)]
    ciphertext: Option<PathBuf>,

    /// The profile that wrote the signature or the ciphertext
    #[arg(long, value_name = "NAME", required_unless_present = "key", ignore_case = true, value_parser = profiles())]
    from: Option<Profile>,

    #[command(flatten)]
    partner: Partner,

    /// Write a private key in SEC1, not PKCS#8
    #[arg(long)]
    sec1: bool,

    /// For a signature or a ciphertext [default: hex for sm-crypto, or else binary]
    #[arg(long, value_enum)]
    encoding: Option<Encoding>,

    #[command(flatten)]
    password: Password,

    #[command(flatten)]
    protection: OutProtection,

    #[command(flatten)]
    target: KeyTarget,
}

pub fn run(options: Options) -> Result<()> {
    let (from, to) = (options.from.unwrap_or_default(), options.partner.profile);
    let bytes = match (&options.signature, &options.ciphertext) {
        (Some(path), _) => to.write_sm2_signature(
            &Input::at(path).parse(SMALL_LIMIT, |bytes| from.read_sm2_signature(bytes))?,
        ),
        (_, Some(path)) => to.write_sm2_ciphertext(
            &Input::at(path).parse(CIPHERTEXT_LIMIT, |bytes| from.read_sm2_ciphertext(bytes))?,
        ),
        _ => return convert_key(&options.key.clone().unwrap_or_default(), options),
    };
    write_encoded(&options.target.output, options.encoding, to, &bytes)
}

fn convert_key(path: &Path, options: Options) -> Result<()> {
    let (opened, profile) = (OpenedKey::read(path, &options.password)?, options.partner.profile);
    let password = options.protection.password();
    if !opened.is_sm2_private(profile) && !options.sec1 && password.is_none() {
        let key = opened.sm2_public(profile)?;
        return options.target.write_public(&KeyFile::new(&key, profile), &key.to_bytes());
    }
    let key = opened.sm2_private()?;
    let file = if options.sec1 { KeyFile::sec1(&key) } else { KeyFile::new(&key, profile) };
    options.target.write_private(&file, &*key.to_bytes(), profile, password)
}
