//! Options that several commands share.

use std::time::Duration;

use anyhow::{Context, Result};
use base64ct::{Base64, Encoding as _};
use clap::builder::{PossibleValue, PossibleValuesParser, RangedU64ValueParser, TypedValueParser};
use clap::{Args, ValueEnum};
use smaccel::interop::{Profile, SignatureFormat};
use smaccel::scheduler::Always;
use smaccel::sm2::Layout;
use smaccel::sm9::encrypt::Cipher;
use smaccel::{BackendKind, Engine, EngineBuilder};

use crate::output::{Output, Secrecy};

#[derive(Args)]
pub struct Partner {
    /// Whose defaults to follow
    #[arg(long, value_name = "NAME", default_value = "standard", ignore_case = true, value_parser = profiles())]
    pub profile: Profile,
}

pub fn profiles() -> impl TypedValueParser<Value = Profile> {
    let value = |profile: &Profile| PossibleValue::new(profile.names()[0]).aliases(&profile.names()[1..]);
    PossibleValuesParser::new(Profile::ALL.iter().map(value)).try_map(|name| name.parse::<Profile>())
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Backend {
    Cpu,
    Cuda,
    Auto,
}

impl Backend {
    pub fn engine(self, builder: EngineBuilder) -> Result<Engine> {
        Ok(match self {
            Self::Cpu => builder.cpu_only(),
            Self::Cuda => builder.scheduler(Always::new(BackendKind::Cuda)),
            Self::Auto => builder,
        }
        .build()?)
    }
}

pub fn count_up_to(limit: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=limit)
}

pub fn parse_seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

/// The words for a library's options.
pub struct Names<T: 'static>(pub &'static [(&'static str, T)]);

pub const SIGNATURE_FORMATS: Names<SignatureFormat> =
    Names(&[("der", SignatureFormat::Der), ("raw", SignatureFormat::Raw), ("sdf", SignatureFormat::Sdf)]);

pub const SM9_LAYOUTS: Names<SignatureFormat> = Names(SIGNATURE_FORMATS.0.split_at(2).0);

pub const LAYOUTS: Names<Layout> = Names(&[
    ("c1c3c2", Layout::C1C3C2),
    ("c1c2c3", Layout::C1C2C3),
    ("der", Layout::Der),
    ("der-c1c2c3", Layout::DerC1C2C3),
    ("sdf", Layout::Sdf),
]);

pub const CIPHERS: Names<Cipher> = Names(&[
    ("stream", Cipher::Stream),
    ("stream-hmac", Cipher::StreamHmac),
    ("sm4-ecb", Cipher::Sm4Ecb),
    ("sm4-cbc", Cipher::Sm4Cbc),
    ("sm4-ofb", Cipher::Sm4Ofb),
    ("sm4-cfb", Cipher::Sm4Cfb),
]);

impl<T: Copy + PartialEq + Send + Sync> Names<T> {
    pub fn of(self, value: T) -> &'static str {
        self.0.iter().find(|entry| entry.1 == value).map_or("unknown", |entry| entry.0)
    }

    pub fn parser(self) -> impl TypedValueParser<Value = T> {
        PossibleValuesParser::new(self.0.iter().map(|entry| entry.0)).try_map(move |name| {
            self.0
                .iter()
                .find(|entry| entry.0.eq_ignore_ascii_case(&name))
                .map(|entry| entry.1)
                .ok_or("unknown name")
        })
    }
}

/// Bytes that were given in hexadecimal.
#[derive(Clone)]
pub struct Hex(pub Vec<u8>);

impl std::str::FromStr for Hex {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        base16ct::mixed::decode_vec(text).map(Self).map_err(|_| "expected pairs of hexadecimal digits")
    }
}

#[derive(Args)]
pub struct Identity {
    /// The identity, exactly as it is
    #[arg(long, value_name = "TEXT")]
    id: Option<String>,

    /// The identity, if it is not UTF-8
    #[arg(long, value_name = "HEX", conflicts_with = "id")]
    id_hex: Option<Hex>,
}

impl Identity {
    pub fn given(&self) -> Option<&[u8]> {
        self.id.as_deref().map(str::as_bytes).or(self.id_hex.as_ref().map(|hex| &hex.0[..]))
    }

    pub fn required(&self) -> Result<&[u8]> {
        self.given().context("SM9 needs the user's identity: give --id")
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Encoding {
    Binary,
    Hex,
    Base64,
}

impl Encoding {
    pub fn write(self, output: &Output, bytes: &[u8]) -> Result<()> {
        let text = match self {
            Self::Binary => return output.write(Secrecy::Public, bytes),
            Self::Hex => base16ct::lower::encode_string(bytes),
            Self::Base64 => Base64::encode_string(bytes),
        };
        output.write_with(Secrecy::Public, |writer| Ok(writeln!(writer, "{text}")?))
    }
}

/// Where a signature or a ciphertext goes. Reading takes any of the encodings.
#[derive(Args)]
pub struct EncodedOutput {
    /// [default: hex for sm-crypto, or else binary]
    #[arg(long, value_enum)]
    encoding: Option<Encoding>,

    #[command(flatten)]
    output: Output,
}

impl EncodedOutput {
    pub fn write(&self, profile: Profile, bytes: &[u8]) -> Result<()> {
        write_encoded(&self.output, self.encoding, profile, bytes)
    }
}

pub fn write_encoded(
    output: &Output,
    encoding: Option<Encoding>,
    profile: Profile,
    bytes: &[u8],
) -> Result<()> {
    let usual = if profile == Profile::SmCrypto { Encoding::Hex } else { Encoding::Binary };
    encoding.unwrap_or(usual).write(output, bytes)
}
