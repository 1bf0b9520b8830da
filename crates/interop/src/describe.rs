//! Says what a refused file is.

use alloc::format;
use alloc::string::String;

use der::asn1::{AnyRef, ObjectIdentifier as Oid};
use der::{Decode, Reader, SliceReader, Tag, Tagged};
use pkcs8::spki::AlgorithmIdentifierRef;
use smaccel_sm2::{Ciphertext, Layout, PublicKey, Signature};
use smaccel_sm9::{encrypt, sign};
use zeroize::Zeroizing;

use crate::outline::{Opening, is_cut_short, mended};
use crate::structure::{fields, public_key_info};
use crate::{KeyFile, KeyForm, Profile, pem, sdf, text};

const PKCS7: Oid = Oid::new_unwrap("1.2.840.113549.1.7");
const GMT_0010: Oid = Oid::new_unwrap("1.2.156.10197.6.1.4.2");
const SM9_PARAMETERS: Oid = Oid::new_unwrap("1.2.156.10197.1.302.6");

/// By the identifier of a curve or of an algorithm.
const FOREIGN_KEYS: [(Oid, &str); 15] = [
    (Oid::new_unwrap("1.2.840.10045.3.1.7"), "a P-256 key"),
    (Oid::new_unwrap("1.3.132.0.33"), "a P-224 key"),
    (Oid::new_unwrap("1.3.132.0.34"), "a P-384 key"),
    (Oid::new_unwrap("1.3.132.0.35"), "a P-521 key"),
    (Oid::new_unwrap("1.3.132.0.10"), "a secp256k1 key"),
    (Oid::new_unwrap("1.3.36.3.3.2.8.1.1.7"), "a brainpoolP256r1 key"),
    (Oid::new_unwrap("1.2.840.113549.1.1.1"), RSA),
    (Oid::new_unwrap("1.2.840.113549.1.1.10"), RSA),
    (Oid::new_unwrap("1.2.840.10040.4.1"), "a DSA key"),
    (Oid::new_unwrap("1.2.840.113549.1.3.1"), "a Diffie-Hellman key"),
    (Oid::new_unwrap("1.3.101.110"), "an X25519 key"),
    (Oid::new_unwrap("1.3.101.111"), "an X448 key"),
    (Oid::new_unwrap("1.3.101.112"), "an Ed25519 key"),
    (Oid::new_unwrap("1.3.101.113"), "an Ed448 key"),
    (Oid::new_unwrap("1.3.36.3.3.2.8.1.1.11"), "a brainpoolP384r1 key"),
];

const RSA: &str = "an RSA key";

/// What a file is, in words that can follow "this is", for the message that refuses it. It knows other
/// algorithms' keys, containers, damaged DER, and SM2's and SM9's public values. The words hold nothing of the
/// file's own, and may change between releases.
///
/// ```
/// let sm4_key = b"0123456789abcdeffedcba9876543210\n";
/// assert_eq!(smaccel_interop::describe(sm4_key).unwrap(), "16 bytes, perhaps an SM4 key");
/// ```
pub fn describe(file: &[u8]) -> Option<String> {
    if text::is_utf16(file) {
        return Some("UTF-16 text, which must be saved as UTF-8".into());
    }
    let start =
        Zeroizing::new(String::from_utf8_lossy(&file[..file.len().min(KeyFile::MAX_LEN)]).into_owned());
    if start.contains("BEGIN OPENSSH") || start.starts_with("ssh-") || start.starts_with("ecdsa-sha2-") {
        return Some("an OpenSSH key".into());
    }
    match (pem::is_pem(&start), text::as_text(file)) {
        (true, _) => describe_bytes(&pem::read_any(&start).ok()?),
        (_, Some(text)) => describe_bytes(&text::decode(text, true).ok()?.bytes),
        _ => describe_bytes(file),
    }
}

fn describe_bytes(bytes: &[u8]) -> Option<String> {
    if let Some(name) = container(bytes).or_else(|| structure(bytes)) {
        return Some(name.into());
    }
    if is_cut_short(bytes) {
        return Some("DER that is cut short".into());
    }
    if let Some((strict, defect)) = mended(bytes) {
        let key = || (KeyForm::of(&strict) != KeyForm::Bare).then_some("a key");
        let name = structure(&strict).or_else(key)?;
        return Some(format!("{name}, in DER with {defect}"));
    }
    bare(bytes).map(Into::into)
}

fn leading_oid(fields: &[u8]) -> Option<Oid> {
    SliceReader::new(fields).ok()?.decode().ok()
}

/// These are known by their start, as they may be in BER.
fn container(bytes: &[u8]) -> Option<&'static str> {
    let fields = Opening::of_sequence(bytes)?.rest;
    if let [2, 1, version, content @ ..] = fields {
        return match (version, leading_oid(Opening::of_sequence(content)?.rest)?.parent()?) {
            (3, PKCS7 | GMT_0010) => Some("a PKCS#12 file (.pfx or .p12)"),
            (1, PKCS7 | GMT_0010) => Some("a CFCA .sm2 file, with an encrypted key and its certificate"),
            _ => None,
        };
    }
    let oid = leading_oid(fields)?;
    match (oid.parent()?, oid.arcs().last()?) {
        (PKCS7, 2) => Some("PKCS#7 SignedData: a signed message, or a bundle of certificates"),
        (PKCS7, _) => Some("a PKCS#7 message"),
        (GMT_0010, 2) => Some("PKCS#7 SignedData, in the form of GM/T 0010"),
        (GMT_0010, _) => Some("a PKCS#7 message, in the form of GM/T 0010"),
        (SM9_PARAMETERS, _) => Some("an SM9 key in the form of GmSSL 2"),
        _ => None,
    }
}

fn structure(der: &[u8]) -> Option<&'static str> {
    let (fields, form) = (fields(der).ok()?, KeyForm::of(der));
    let algorithm = |algorithm: AlgorithmIdentifierRef<'_>| {
        foreign_key(algorithm.oid).or_else(|| foreign_key(algorithm.parameters_oid().ok()?))
    };
    match form {
        KeyForm::Pkcs8 => algorithm(fields[1].decode_as().ok()?),
        KeyForm::Sec1 => foreign_key(Oid::from_der(fields.get(2)?.value()).ok()?),
        KeyForm::Spki | KeyForm::Certificate => match public_key_info(der, form) {
            Ok(info) => algorithm(info.algorithm),
            Err(_) => signed_object(fields[0]).filter(|_| form == KeyForm::Certificate),
        },
        _ if Signature::from_der(der).is_ok() => Some("an SM2 signature"),
        _ if sign::Signature::from_der(der).is_ok() => Some("an SM9 signature"),
        _ if Ciphertext::from_der(der).is_ok() => Some("an SM2 ciphertext"),
        _ if Ciphertext::from_bytes(der, Layout::DerC1C2C3).is_ok() => {
            Some("an SM2 ciphertext with C2 before C3")
        }
        _ if encrypt::Ciphertext::from_der(der).is_ok() => Some("an SM9 ciphertext"),
        // PKCS#1's public key, and its private key.
        _ => (matches!(fields.len(), 2 | 9)
            && der.len() > 128
            && fields.iter().all(|field| field.tag() == Tag::Integer))
        .then_some(RSA),
    }
}

fn foreign_key(oid: Oid) -> Option<&'static str> {
    FOREIGN_KEYS.iter().find(|(known, _)| *known == oid).map(|(_, name)| *name)
}

/// Requests and revocation lists have a certificate's outline.
fn signed_object(signed: AnyRef<'_>) -> Option<&'static str> {
    let fields: alloc::vec::Vec<AnyRef<'_>> = signed.decode_as().ok()?;
    if fields.iter().any(|field| matches!(field.tag(), Tag::UtcTime | Tag::GeneralizedTime)) {
        return Some("a certificate revocation list");
    }
    (fields.len() <= 4).then_some("a certificate request (PKCS#10)")
}

fn bare(bytes: &[u8]) -> Option<&'static str> {
    let is_point = |profile: Profile| profile.read_sm2_public_key(bytes).is_ok();
    Some(match bytes.len() {
        16 => "16 bytes, perhaps an SM4 key",
        32 => "32 bytes, perhaps a private key or a digest",
        _ if PublicKey::from_bytes(bytes).is_ok() => "a public key, for SM2",
        _ if is_point(Profile::Sdf) => "a public key, for SM2, in the structure of GM/T 0016 and 0018",
        _ if is_point(Profile::Tjfoc) => "perhaps a public key as tjfoc compresses it, for the profile tjfoc",
        _ if sdf::read_signature(bytes).is_ok() => {
            "an SM2 signature of GM/T 0016 and 0018, for the profile sdf"
        }
        _ if Ciphertext::from_bytes(bytes, Layout::Sdf).is_ok() => {
            "an SM2 ciphertext of GM/T 0016 and 0018, for the profile sdf"
        }
        65 | 129
            if encrypt::MasterPublicKey::from_bytes(bytes).is_ok()
                || sign::MasterPublicKey::from_bytes(bytes).is_ok() =>
        {
            "a point of SM9: a master public key, or a user key"
        }
        _ => return None,
    })
}
