//! Recognises signatures and ciphertexts, and finds the options that open them.

use anyhow::{Context, Result};
use smaccel::Error;
use smaccel::interop::{Profile, SignatureFormat};
use smaccel::sm2::{self, Layout, PointForm};
use smaccel::sm9::encrypt::{self, Cipher};
use smaccel::sm9::sign;

use super::signed;
use crate::any_key::user_key_under_any_master;
use crate::input::Input;
use crate::key_options::OpenedKey;
use crate::options::{CIPHERS, LAYOUTS, SIGNATURE_FORMATS};

const IN_SDF: &str = "in the structure of GM/T 0016 and 0018, for --profile sdf";

pub enum Value {
    Sm2Signature(sm2::Signature, SignatureFormat),
    Sm9Signature(sign::Signature, SignatureFormat),
    /// Each layout that it parses in.
    Sm2Ciphertext(Vec<(Layout, sm2::Ciphertext)>, PointForm),
    /// One for each cipher that it parses with.
    Sm9Ciphertext(Vec<encrypt::Ciphertext>, SignatureFormat),
}

/// The options that name the profiles for which `matches` holds. tjfoc's differs from the standard's only in its keys.
pub fn profiles(matches: impl Fn(Profile) -> bool) -> Option<String> {
    let fitting = Profile::ALL.iter().filter(|&&profile| profile != Profile::Tjfoc && matches(profile));
    let names: Vec<String> = fitting.map(Profile::to_string).collect();
    (!names.is_empty()).then(|| format!("--profile {}", names.join(" or ")))
}

impl Value {
    pub fn recognise(bytes: &[u8]) -> Option<Self> {
        let (der, raw) = (SignatureFormat::Der, SignatureFormat::Raw);
        let sm2_signature = |&(_, format): &(&str, SignatureFormat)| {
            Some(Self::Sm2Signature(format.read_sm2(bytes).ok()?, format))
        };
        (SIGNATURE_FORMATS.0.iter().find_map(sm2_signature))
            .or_else(|| {
                sign::Signature::from_der(bytes).ok().map(|signature| Self::Sm9Signature(signature, der))
            })
            // A short raw signature has only half a point, which half of all bytes pass for.
            .or_else(|| {
                sign::Signature::from_bytes(bytes)
                    .ok()
                    .filter(|_| bytes.len() > 65)
                    .map(|signature| Self::Sm9Signature(signature, raw))
            })
            .or_else(|| Self::sm9_ciphertext(bytes, der, encrypt::Ciphertext::from_der_with_cipher))
            .or_else(|| Self::sm9_ciphertext(bytes, raw, encrypt::Ciphertext::from_bytes_with_cipher))
            .or_else(|| Self::sm2_ciphertext(bytes))
    }

    fn sm9_ciphertext(
        bytes: &[u8],
        format: SignatureFormat,
        parse: fn(&[u8], Cipher) -> Result<encrypt::Ciphertext, Error>,
    ) -> Option<Self> {
        let readings: Vec<_> =
            CIPHERS.0.iter().filter_map(|(_, cipher)| parse(bytes, *cipher).ok()).collect();
        (!readings.is_empty()).then_some(Self::Sm9Ciphertext(readings, format))
    }

    fn sm2_ciphertext(bytes: &[u8]) -> Option<Self> {
        let parse =
            |&(_, layout): &(&str, Layout)| Some((layout, sm2::Ciphertext::from_bytes(bytes, layout).ok()?));
        let readings: Vec<_> = LAYOUTS.0.iter().filter_map(parse).collect();
        let (layout, first) = readings.first()?;
        let forms = [PointForm::Uncompressed, PointForm::Bare, PointForm::Compressed];
        let is_its = |form: &PointForm| {
            *layout == Layout::Sdf || first.to_bytes_with_form(*layout, *form).len() == bytes.len()
        };
        let form = forms.into_iter().find(is_its)?;
        Some(Self::Sm2Ciphertext(readings, form))
    }

    pub fn describe(&self) -> String {
        let layout = |format| match format {
            SignatureFormat::Der => "in DER",
            SignatureFormat::Sdf => IN_SDF,
            _ => "in raw form",
        };
        match self {
            Self::Sm2Signature(_, SignatureFormat::Raw) => {
                "an SM2 signature in raw form, or any other 64 bytes".into()
            }
            Self::Sm2Signature(_, format) => format!("an SM2 signature {}", layout(*format)),
            Self::Sm9Signature(_, format) => format!("an SM9 signature {}", layout(*format)),
            Self::Sm2Ciphertext(readings, _) if readings[0].0 == Layout::Der => {
                "an SM2 ciphertext in DER".into()
            }
            Self::Sm2Ciphertext(readings, _) if readings[0].0 == Layout::DerC1C2C3 => {
                "an SM2 ciphertext in DER with C2 before C3, for --layout der-c1c2c3".into()
            }
            Self::Sm2Ciphertext(readings, _) if readings[0].0 == Layout::Sdf => {
                format!("an SM2 ciphertext {IN_SDF}")
            }
            Self::Sm2Ciphertext(_, form) => {
                format!(
                    "an SM2 ciphertext in C1C3C2 or C1C2C3, whose point is {}",
                    format!("{form:?}").to_lowercase()
                )
            }
            Self::Sm9Ciphertext(readings, format) => {
                let ciphers: Vec<&str> =
                    readings.iter().map(|reading| CIPHERS.of(reading.cipher())).collect();
                format!("an SM9 ciphertext {}, whose cipher is {}", layout(*format), ciphers.join(" or "))
            }
        }
    }

    /// The options with which `key` verifies or decrypts it.
    pub fn fit(&self, key: &OpenedKey, identity: Option<&[u8]>, message: Option<&Input>) -> Result<String> {
        let message = || message.context("checking a signature needs its message: give --message FILE");
        let user = || identity.context("SM9 needs the user's identity: give --id");
        match self {
            Self::Sm2Signature(signature, format) => {
                signed::fit_sm2(signature, *format, key, identity, message()?)
            }
            Self::Sm9Signature(signature, format) => {
                signed::fit_sm9(signature, *format, key, user()?, message()?)
            }
            Self::Sm2Ciphertext(readings, form) => {
                let key = key.sm2_private()?;
                let opened = readings.iter().find(|(_, ciphertext)| key.decrypt(ciphertext).is_ok());
                let (layout, _) = opened.ok_or(Error::DecryptionFailed).context("no layout fits")?;
                let fitting =
                    profiles(|profile| (profile.sm2_layout(), profile.sm2_point_form()) == (*layout, *form));
                Ok(fitting.unwrap_or_else(|| format!("--layout {}", LAYOUTS.of(*layout))))
            }
            Self::Sm9Ciphertext(readings, format) => fit_sm9_ciphertext(readings, *format, key, user()?),
        }
    }
}

fn fit_sm9_ciphertext(
    readings: &[encrypt::Ciphertext],
    format: SignatureFormat,
    key: &OpenedKey,
    identity: &[u8],
) -> Result<String> {
    let key = key.explained(user_key_under_any_master(&key.file), "an SM9 encryption user key")?;
    let opens = |reading: &&encrypt::Ciphertext| key.decrypt(identity, reading).is_ok();
    let ciphers: Vec<Cipher> = readings.iter().filter(opens).map(encrypt::Ciphertext::cipher).collect();
    ciphers.first().ok_or(Error::DecryptionFailed).context("no cipher fits")?;
    // The tag does not tell SM4's modes apart.
    let names: Vec<&str> = ciphers.iter().map(|cipher| CIPHERS.of(*cipher)).collect();
    let fitting = profiles(|profile| {
        profile != Profile::Sdf && format == SignatureFormat::Der && ciphers == [profile.sm9_cipher()]
    });
    Ok(fitting.unwrap_or_else(|| {
        format!("--layout {} --cipher {}", SIGNATURE_FORMATS.of(format), names.join(" or "))
    }))
}
