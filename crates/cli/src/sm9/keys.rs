//! `smaccel sm9 setup`, `pubkey` and `extract`.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::{ArgGroup, Args, ValueEnum};
use encoding_rs::Encoding;
use smaccel::interop::{KeyFile, KeyForm};
use smaccel::sm9::{Encryption, Exchange, MasterKey, MasterPublicKey, Scheme, Signing};

use super::Hid;
use crate::any_key::AnyKey;
use crate::enrol::{self, KeyText, Source, charset};
use crate::input::Input;
use crate::key_options::{KeyFormat, KeySource, KeyTarget, OpenedKey, OutProtection, Protection};
use crate::notice;
use crate::options::{Identity, Partner};
use crate::output::Secrecy;

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    Sign,
    #[value(alias = "enc")]
    Encrypt,
    Exchange,
}

/// Calls a generic function for the scheme of this kind.
macro_rules! for_kind {
    ($kind:expr, $function:ident($($argument:expr),*)) => {
        match $kind {
            Kind::Sign => $function::<Signing>($($argument),*),
            Kind::Encrypt => $function::<Encryption>($($argument),*),
            Kind::Exchange => $function::<Exchange>($($argument),*),
        }
    };
}

#[derive(Args)]
pub struct Setup {
    /// What its users' keys are for
    #[arg(long, value_enum)]
    kind: Kind,
    #[command(flatten)]
    partner: Partner,
    #[command(flatten)]
    protection: Protection,
    #[command(flatten)]
    target: KeyTarget,
}

pub fn setup(options: Setup) -> Result<()> {
    fn generate<S: Scheme>(
        Setup { partner: Partner { profile }, protection, target, .. }: Setup,
    ) -> Result<()> {
        let key = MasterKey::<S>::generate();
        target.write_private(&KeyFile::new(&key, profile), &*key.to_bytes(), profile, protection.password())
    }
    for_kind!(options.kind, generate(options))
}

#[derive(Args)]
struct MasterSource {
    #[command(flatten)]
    key: KeySource,
    /// What the key is for [default: what its file says]
    #[arg(long, value_enum)]
    kind: Option<Kind>,
}

impl MasterSource {
    fn kind(&self, opened: &OpenedKey) -> Result<Kind> {
        Ok(match (self.kind, AnyKey::all_in(&opened.file).first()) {
            (Some(kind), _) => kind,
            _ if opened.file.form() == KeyForm::Bare => {
                bail!("a bare key does not say what it is for: give --kind")
            }
            (_, Some(AnyKey::Encryption(_))) => Kind::Encrypt,
            (_, Some(AnyKey::Exchange(_))) => Kind::Exchange,
            _ => Kind::Sign,
        })
    }
}

#[derive(Args)]
pub struct Pubkey {
    #[command(flatten)]
    master: MasterSource,
    #[command(flatten)]
    partner: Partner,
    #[command(flatten)]
    target: KeyTarget,
}

pub fn pubkey(options: &Pubkey) -> Result<()> {
    fn write<S: Scheme>(options: &Pubkey, opened: &OpenedKey) -> Result<()> {
        let derived = opened.file.key().map(|key: MasterKey<S>| key.public_key().clone());
        let key: MasterPublicKey<S> = derived.or_else(|_| opened.key("an SM9 master key"))?;
        options.target.write_public(&KeyFile::new(&key, options.partner.profile), &key.to_bytes())
    }
    let opened = options.master.key.open()?;
    for_kind!(options.master.kind(&opened)?, write(options, &opened))
}

#[derive(Args)]
#[command(group(ArgGroup::new("identities").args(["id", "id_hex", "ids"]).required(true)))]
pub struct Extract {
    #[command(flatten)]
    master: MasterSource,
    #[command(flatten)]
    identity: Identity,
    /// A file with an identity a line, or - for standard input. The output has a JSON object a line
    #[arg(long, value_name = "FILE")]
    ids: Option<PathBuf>,
    /// That file is a CSV, and this column has the identities
    #[arg(long, value_name = "NAME", requires = "ids")]
    column: Option<String>,
    /// That file's encoding, such as gbk or utf-16. Keys are issued to the identities in UTF-8 [default: utf-8]
    #[arg(long, value_name = "NAME", requires = "ids", value_parser = charset::parse)]
    charset: Option<&'static Encoding>,
    #[command(flatten)]
    hid: Hid,
    #[command(flatten)]
    partner: Partner,
    #[command(flatten)]
    protection: OutProtection,
    #[command(flatten)]
    target: KeyTarget,
}

pub fn extract(options: Extract) -> Result<()> {
    let opened = options.master.key.open()?;
    for_kind!(options.master.kind(&opened)?, issue(options, &opened))
}

fn issue<S: Scheme>(options: Extract, opened: &OpenedKey) -> Result<()> {
    let master = opened.key::<MasterKey<S>>("an SM9 master key")?.with_hid(options.hid.of::<S>());
    let (profile, password) = (options.partner.profile, options.protection.password());
    let Some(path) = &options.ids else {
        let key = master.extract(options.identity.required()?)?;
        return options.target.write_private(
            &KeyFile::new(&key, profile),
            &key.to_bytes(),
            profile,
            password,
        );
    };

    ensure!(password.is_none(), "the keys of a list cannot have a password");
    let text = match options.target.format {
        None | Some(KeyFormat::Hex) => KeyText::Hex,
        Some(KeyFormat::Pem) => KeyText::Pem(profile),
        _ => bail!("the keys of a list are written as hex or pem"),
    };
    let source =
        Source { list: Input::at(path), column: options.column.as_deref(), charset: options.charset };
    let mut count = 0;
    options.target.output.write_with(Secrecy::Secret, |writer| {
        enrol::run(&master, &source, text, writer).map(|issued| count = issued)
    })?;
    notice::tell(format_args!("issued {count} {}", if count == 1 { "key" } else { "keys" }));
    Ok(())
}
