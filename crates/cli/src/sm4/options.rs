//! The options of `smaccel sm4 encrypt` and `decrypt`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use smaccel::Error;
use smaccel::interop::Sm4KeyFile;
use smaccel::sm4::{BLOCK_LEN, XtsStandard};

use crate::hint::naming;
use crate::input::Input;
use crate::notice::warn;
use crate::options::{Encoding, Hex, Names};
use crate::output::Output;

const XTS_STANDARDS: Names<XtsStandard> = Names(&[("gb", XtsStandard::Gb), ("ieee", XtsStandard::Ieee)]);

#[derive(Args)]
pub struct Options {
    /// The key: 32 hexadecimal digits, Base64, a line of 16 characters, or 16 bytes. XTS's is twice as long
    #[arg(long, short, value_name = "FILE")]
    key: PathBuf,

    #[arg(long, value_enum, ignore_case = true, default_value_t = Mode::Gcm)]
    pub mode: Mode,

    /// The IV, nonce or tweak, which is then left out of the ciphertext [default: a random one, which leads it]
    #[arg(long, value_name = "HEX", value_parser = hex_or("--iv-text"))]
    iv: Option<Hex>,

    /// The same, as the bytes of this text
    #[arg(long, value_name = "TEXT", conflicts_with = "iv", allow_hyphen_values = true)]
    iv_text: Option<String>,

    /// For GCM: data that is authenticated, and not encrypted
    #[arg(long, value_name = "HEX", value_parser = hex_or("--aad-text"))]
    aad: Option<Hex>,

    /// The same, as the bytes of this text
    #[arg(long, value_name = "TEXT", conflicts_with = "aad", allow_hyphen_values = true)]
    aad_text: Option<String>,

    /// For CBC and ECB [default: pkcs7]
    #[arg(long, value_enum, ignore_case = true)]
    padding: Option<Padding>,

    /// The same as --padding none
    #[arg(long, conflicts_with = "padding")]
    no_padding: bool,

    /// For XTS: GB/T 17964, or IEEE 1619 [default: gb]
    #[arg(long, value_name = "NAME", ignore_case = true, value_parser = XTS_STANDARDS.parser())]
    xts_standard: Option<XtsStandard>,

    /// How the ciphertext is written. As text, it holds up to 256 MiB [default: binary]
    #[arg(long, value_enum, ignore_case = true)]
    pub encoding: Option<Encoding>,

    #[command(flatten)]
    pub output: Output,

    #[command(flatten)]
    pub input: Input,
}

fn hex_or(option: &'static str) -> impl Fn(&str) -> Result<Hex, String> + Clone {
    move |text| text.parse().map_err(|reason| format!("{reason}; {option} takes text"))
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Mode {
    /// Authenticated, with the tag last; up to 256 MiB
    Gcm,
    /// Any size; not authenticated
    Cbc,
    /// Any size; not authenticated
    Ctr,
    /// Any size; not authenticated, and equal blocks encrypt alike
    Ecb,
    /// Any size; not authenticated
    Ofb,
    /// Any size, with feedback of 128 bits; not authenticated
    Cfb,
    /// One sector of 16 bytes to 16 MiB, under two keys; not authenticated
    Xts,
}

impl Mode {
    pub fn iv_len(self) -> usize {
        match self {
            Self::Gcm => 12,
            Self::Ecb => 0,
            _ => BLOCK_LEN,
        }
    }

    pub fn has_blocks(self) -> bool {
        matches!(self, Self::Cbc | Self::Ecb)
    }

    pub fn key_len(self) -> usize {
        if self == Self::Xts { 2 * BLOCK_LEN } else { BLOCK_LEN }
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Padding {
    /// Which Java calls PKCS5Padding
    #[value(alias = "pkcs5")]
    Pkcs7,
    /// Zeros up to a whole block. Decryption cannot tell them from zeros that end the message
    Zero,
    /// Whole blocks only
    None,
}

impl Options {
    pub fn checked_key(&self) -> Result<Sm4KeyFile> {
        let mode = self.mode;
        ensure!(
            self.aad.is_none() && self.aad_text.is_none() || mode == Mode::Gcm,
            "only GCM takes --aad or --aad-text"
        );
        ensure!(self.iv().is_none() || mode != Mode::Ecb, "ECB takes no --iv or --iv-text");
        ensure!(!self.no_padding || mode.has_blocks(), "only CBC and ECB take --no-padding");
        ensure!(self.padding() == Padding::None || mode.has_blocks(), "only CBC and ECB take --padding");
        ensure!(self.xts_standard.is_none() || mode == Mode::Xts, "only XTS takes --xts-standard");

        let source = Input::at(&self.key);
        let file = source.read_secret()?;
        let (key, wanted) = match mode {
            Mode::Xts => {
                (Sm4KeyFile::parse_xts(&file), "the two SM4 keys of XTS, which are 64 hexadecimal digits")
            }
            _ => (
                Sm4KeyFile::parse(&file),
                "an SM4 key, which is 32 hexadecimal digits, Base64, or 16 characters or bytes",
            ),
        };
        let named =
            |error: Error| if error == Error::ShortTextKey { error.into() } else { naming(&file, error) };
        let key = key.map_err(named).with_context(|| format!("{source} is not {wanted}"))?;
        key.doubt().inspect(|doubt| warn(format_args!("{source}: {doubt}")));
        Ok(key)
    }

    pub fn iv(&self) -> Option<&[u8]> {
        given(&self.iv, &self.iv_text)
    }

    /// The length of the IV that leads the ciphertext.
    pub fn leading_len(&self) -> usize {
        if self.iv().is_some() { 0 } else { self.mode.iv_len() }
    }

    pub fn aad(&self) -> &[u8] {
        given(&self.aad, &self.aad_text).unwrap_or_default()
    }

    pub fn padding(&self) -> Padding {
        self.padding.unwrap_or(if self.mode.has_blocks() && !self.no_padding {
            Padding::Pkcs7
        } else {
            Padding::None
        })
    }

    pub fn xts_standard(&self) -> XtsStandard {
        self.xts_standard.unwrap_or(XtsStandard::Gb)
    }

    /// The option that a partner's habit most likely calls for.
    pub fn hint(&self, error: Error, decrypts: bool) -> Option<&'static str> {
        let lacks_iv = decrypts && self.leading_len() > 0;
        Some(match error {
            Error::BadPadding => {
                "if the sender pads with zeros, give --padding zero; if not at all, --padding none"
            }
            Error::IvLength if self.iv.is_some() => {
                "--iv is hexadecimal; for an IV of 16 characters, give --iv-text"
            }
            Error::DataLength | Error::DecryptionFailed if lacks_iv => {
                "the ciphertext's first bytes were taken as its IV; if that travels apart, give --iv or --iv-text"
            }
            Error::DataLength if !decrypts && self.mode.has_blocks() => {
                "--padding pkcs7 or --padding zero fills the last block"
            }
            Error::DecryptionFailed if self.iv.is_some() || self.aad.is_some() => {
                "--iv and --aad are hexadecimal; if the sender used text, give --iv-text and --aad-text"
            }
            _ => return None,
        })
    }
}

fn given<'a>(hex: &'a Option<Hex>, text: &'a Option<String>) -> Option<&'a [u8]> {
    hex.as_ref().map(|hex| &hex.0[..]).or(text.as_deref().map(str::as_bytes))
}
