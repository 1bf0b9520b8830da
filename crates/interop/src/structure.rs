//! Tells the DER structures of keys apart by their outline.

use alloc::vec::Vec;
use core::fmt;

use der::asn1::AnyRef;
use der::{Decode, Tag, Tagged};
use pkcs8::spki::SubjectPublicKeyInfoRef;

use crate::{Error, malformed, sdf};

/// The structure that holds a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum KeyForm {
    /// PKCS#8.
    Pkcs8,
    /// PKCS#8 under a password.
    EncryptedPkcs8,
    /// SEC1's ECPrivateKey.
    Sec1,
    /// SubjectPublicKeyInfo.
    Spki,
    /// An X.509 certificate. Only its key is read: its signature, names and dates are not checked.
    Certificate,
    /// An SM9 master public key alone in a SEQUENCE, as GmSSL writes it.
    Sequence,
    /// An integer or a point, by itself or in the DER of GM/T 0080. Nothing says what it is for.
    Bare,
    /// An SM2 key in the structure of tokens and HSMs (GM/T 0016 and 0018).
    Sdf,
}

impl KeyForm {
    pub(crate) fn of(bytes: &[u8]) -> Self {
        let tags: Vec<Tag> = fields(bytes).unwrap_or_default().iter().map(Tagged::tag).collect();
        match tags[..] {
            [Tag::Integer, Tag::Sequence, Tag::OctetString, ..] => Self::Pkcs8,
            [Tag::Sequence, Tag::OctetString] => Self::EncryptedPkcs8,
            [Tag::Integer, Tag::OctetString, ..] => Self::Sec1,
            [Tag::Sequence, Tag::BitString] => Self::Spki,
            [Tag::Sequence, Tag::Sequence, Tag::BitString] => Self::Certificate,
            [Tag::BitString] if bytes.len() > 64 => Self::Sequence,
            _ if sdf::is_key(bytes) => Self::Sdf,
            _ => Self::Bare,
        }
    }

    pub(crate) fn label(self) -> Option<&'static str> {
        match self {
            Self::Pkcs8 => Some("PRIVATE KEY"),
            Self::EncryptedPkcs8 => Some("ENCRYPTED PRIVATE KEY"),
            Self::Sec1 => Some("EC PRIVATE KEY"),
            Self::Spki => Some("PUBLIC KEY"),
            Self::Certificate => Some("CERTIFICATE"),
            Self::Sequence | Self::Bare | Self::Sdf => None,
        }
    }
}

impl fmt::Display for KeyForm {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Pkcs8 => "PKCS#8",
            Self::EncryptedPkcs8 => "encrypted PKCS#8",
            Self::Sec1 => "SEC1",
            Self::Spki => "SubjectPublicKeyInfo",
            Self::Certificate => "an X.509 certificate",
            Self::Sequence => "GmSSL's SEQUENCE",
            Self::Bare => "bare form",
            Self::Sdf => "the structure of GM/T 0016 and 0018",
        })
    }
}

/// The fields of a SEQUENCE.
pub fn fields(der: &[u8]) -> Result<Vec<AnyRef<'_>>, Error> {
    Vec::from_der(der).map_err(malformed)
}

/// The key of a SubjectPublicKeyInfo, or of a certificate.
pub fn public_key_info(der: &[u8], form: KeyForm) -> Result<SubjectPublicKeyInfoRef<'_>, Error> {
    if form == KeyForm::Spki {
        return SubjectPublicKeyInfoRef::from_der(der).map_err(malformed);
    }
    let signed: Vec<AnyRef<'_>> = fields(der)?[0].decode_as().map_err(malformed)?;
    // After the optional version come the serial number, the algorithm, the issuer, the validity and the subject.
    let key = signed.iter().skip_while(|field| field.tag().is_context_specific()).nth(5);
    key.ok_or(Error::MalformedDer)?.decode_as().map_err(malformed)
}
