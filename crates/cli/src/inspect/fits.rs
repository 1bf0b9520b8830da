//! Recognises signatures and ciphertexts, and finds the options that open them.

use anyhow::{Context, Result};
use smaccel::Error;
use smaccel::interop::{Profile, SignatureFormat};
use smaccel::sm2::{self, DEFAULT_IDENTITY, Layout, MessageStream, PointForm};
use smaccel::sm9::encrypt::{self, Cipher};
use smaccel::sm9::sign;

use crate::any_key::user_key_under_any_master;
use crate::input::Input;
use crate::key_options::OpenedKey;
use crate::options::{CIPHERS, LAYOUTS, SIGNATURE_FORMATS};

pub enum Value {
    Sm2Signature(sm2::Signature, SignatureFormat),
    Sm9Signature(sign::Signature, SignatureFormat),
    /// Each layout that it parses in.
    Sm2Ciphertext(Vec<(Layout, sm2::Ciphertext)>, PointForm),
    /// One for each cipher that it parses with.
    Sm9Ciphertext(Vec<encrypt::Ciphertext>, SignatureFormat),
}

/// The options that name the profiles for which `matches` holds.
fn profiles(matches: impl Fn(Profile) -> bool) -> Option<String> {
    let names: Vec<String> =
        Profile::ALL.iter().filter(|profile| matches(**profile)).map(Profile::to_string).collect();
    (!names.is_empty()).then(|| format!("--profile {}", names.join(" or ")))
}

impl Value {
    pub fn recognise(bytes: &[u8]) -> Option<Self> {
        let (der, raw) = (SignatureFormat::Der, SignatureFormat::Raw);
        (sm2::Signature::from_der(bytes).map(|signature| Self::Sm2Signature(signature, der)))
            .or_else(|_| {
                sm2::Signature::from_bytes(bytes).map(|signature| Self::Sm2Signature(signature, raw))
            })
            .or_else(|_| sign::Signature::from_der(bytes).map(|signature| Self::Sm9Signature(signature, der)))
            .ok()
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
        let form =
            forms.into_iter().find(|form| first.to_bytes_with_form(*layout, *form).len() == bytes.len())?;
        Some(Self::Sm2Ciphertext(readings, form))
    }

    pub fn describe(&self) -> String {
        let layout = |format| if format == SignatureFormat::Der { "in DER" } else { "in raw form" };
        match self {
            Self::Sm2Signature(_, SignatureFormat::Raw) => {
                "an SM2 signature in raw form, or any other 64 bytes".into()
            }
            Self::Sm2Signature(_, format) => format!("an SM2 signature {}", layout(*format)),
            Self::Sm9Signature(_, format) => format!("an SM9 signature {}", layout(*format)),
            Self::Sm2Ciphertext(readings, _) if readings[0].0 == Layout::Der => {
                "an SM2 ciphertext in DER".into()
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
                fit_sm2_signature(signature, *format, key, identity, message()?)
            }
            Self::Sm9Signature(signature, format) => {
                fit_sm9_signature(signature, *format, key, user()?, message()?)
            }
            Self::Sm2Ciphertext(readings, form) => {
                let key: sm2::PrivateKey = key.key("an SM2 private key")?;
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

fn fit_sm2_signature(
    signature: &sm2::Signature,
    format: SignatureFormat,
    key: &OpenedKey,
    given: Option<&[u8]>,
    message: &Input,
) -> Result<String> {
    let key: sm2::PublicKey = key.key("an SM2 public key")?;
    let start = |identity| Ok((identity, MessageStream::new(&key.with_identity(identity)?)));
    let mut streams =
        [DEFAULT_IDENTITY, b""].into_iter().chain(given).map(start).collect::<Result<Vec<_>>>()?;
    message.stream(|piece| streams.iter_mut().for_each(|(_, stream)| stream.update(piece)))?;
    let signed = streams
        .into_iter()
        .find(|(_, stream)| key.verify_digest(&stream.clone().digest(), signature).is_ok());
    let (identity, _) = signed.ok_or(Error::BadSignature).context("no known identity fits; --id adds one")?;
    let fitting =
        profiles(|profile| (profile.sm2_signature_format(), profile.sm2_identity()) == (format, identity));
    let explicit =
        || format!("--layout {} --id {:?}", SIGNATURE_FORMATS.of(format), String::from_utf8_lossy(identity));
    Ok(fitting.unwrap_or_else(explicit))
}

fn fit_sm9_signature(
    signature: &sign::Signature,
    format: SignatureFormat,
    key: &OpenedKey,
    identity: &[u8],
    message: &Input,
) -> Result<String> {
    let key: sign::MasterPublicKey = key.key("an SM9 signing master public key")?;
    let mut stream = sign::MessageStream::new();
    message.stream(|piece| stream.update(piece))?;
    let verifies =
        |hid: &u8| key.clone().with_hid(*hid).verify_stream(identity, stream.clone(), signature).is_ok();
    Ok(
        match (format, (1..=3).find(verifies).ok_or(Error::BadSignature).context("no hid from 1 to 3 fits")?)
        {
            (SignatureFormat::Der, 1) => "every profile".into(),
            (_, hid) => format!("--layout {} --hid {hid}", SIGNATURE_FORMATS.of(format)),
        },
    )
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
    let fitting = profiles(|profile| format == SignatureFormat::Der && ciphers == [profile.sm9_cipher()]);
    Ok(fitting.unwrap_or_else(|| {
        format!("--layout {} --cipher {}", SIGNATURE_FORMATS.of(format), names.join(" or "))
    }))
}
