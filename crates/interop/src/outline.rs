//! What can be known of DER that is cut short, loosely written, or followed by other bytes.

use alloc::vec::Vec;
use core::fmt;

use der::asn1::{AnyRef, UintRef};
use der::{Decode, Encode, Header, Reader, SliceReader, Tag, Tagged};

use crate::structure::fields;

/// The start of a value. Java writes containers in BER, without their lengths.
pub struct Opening<'a> {
    pub tag: Tag,
    pub len: Option<usize>,
    /// All that follows the header, which may be more or less than `len`.
    pub rest: &'a [u8],
}

impl<'a> Opening<'a> {
    pub fn of(bytes: &'a [u8]) -> Option<Self> {
        if let [0x30, 0x80, rest @ ..] = bytes {
            return Some(Self { tag: Tag::Sequence, len: None, rest });
        }
        let mut reader = SliceReader::new(bytes).ok()?;
        let header = Header::decode(&mut reader).ok()?;
        let rest = bytes.get(usize::try_from(reader.position()).ok()?..)?;
        Some(Self { tag: header.tag(), len: header.length().try_into().ok(), rest })
    }

    pub fn of_sequence(bytes: &'a [u8]) -> Option<Self> {
        Self::of(bytes).filter(|opening| opening.tag == Tag::Sequence)
    }
}

/// Whether the bytes start a key, a certificate or a container, and end too soon. About one random key in 2^32
/// passes for that.
pub fn is_cut_short(bytes: &[u8]) -> bool {
    let Some(Opening { tag, len, rest }) = Opening::of(bytes) else { return false };
    len.is_none_or(|len| len > rest.len())
        && if tag == Tag::Sequence { starts_known_fields(rest) } else { starts_sm9_point(bytes) }
}

fn starts_sm9_point(bytes: &[u8]) -> bool {
    matches!(bytes, [3, 0x42, 0, 4, ..] | [3, 0x81, 0x82, 0, 4, ..])
}

fn starts_known_fields(mut fields: &[u8]) -> bool {
    for _ in 0..3 {
        fields = match fields {
            // A version, and then a key, a name or an algorithm.
            [2, 1, 0..=3, 4, 0x1C..=0x21, ..] | [2, 1, 0..=3, 0x30, ..] => return true,
            // A certificate's version.
            [0xA0, 3, 2, 1, ..] => return true,
            // An identifier under 1.2.840, 1.2.156, 1.3.101 or 1.3.132.
            [6, 3..=12, 0x2A, 0x86 | 0x81, ..] | [6, 3..=12, 0x2B, 0x65 | 0x81, ..] => return true,
            _ if starts_sm9_point(fields) => return true,
            _ => match Opening::of_sequence(fields) {
                Some(inner) => inner.rest,
                None => return false,
            },
        };
    }
    false
}

/// Whether the bytes start as a signature or a 256-bit INTEGER does. One random key in 2^16 does too.
pub fn may_be_cut_short(bytes: &[u8]) -> bool {
    matches!(bytes, [2, 0x1F | 0x20, ..] | [2, 0x21, 0, ..] | [0x30, _, 2 | 4, 0x1F..=0x21, ..])
}

/// How a SEQUENCE falls short of DER.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Defect {
    /// This many bytes follow its end.
    TrailingBytes(usize),
    /// An integer reads as negative.
    MissingSignByte,
    /// An integer has more leading zeros than its sign needs.
    PaddedInteger,
}

impl fmt::Display for Defect {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TrailingBytes(1) => write!(formatter, "a trailing byte after its end"),
            Self::TrailingBytes(count) => write!(formatter, "{count} trailing bytes after its end"),
            Self::MissingSignByte => write!(formatter, "an integer that is missing its 00 sign byte"),
            Self::PaddedInteger => write!(formatter, "an integer that has needless leading zeros"),
        }
    }
}

/// The strict DER that a loosely written SEQUENCE stands for, and its first defect. It is for diagnosis only.
pub fn mended(bytes: &[u8]) -> Option<(zeroize::Zeroizing<Vec<u8>>, Defect)> {
    let opening = Opening::of_sequence(bytes)?;
    let trailing = opening.rest.len().checked_sub(opening.len?)?;
    let fields =
        fields(&bytes[..bytes.len() - trailing]).ok().filter(|fields| (1..=8).contains(&fields.len()))?;
    let mut defect = (trailing > 0).then_some(Defect::TrailingBytes(trailing));
    let mut strict = Vec::new();
    for field in fields {
        strict.push(zeroize::Zeroizing::new(match (field.tag(), field.value()) {
            (Tag::Integer, value @ ([0x80..=0xFF, ..] | [0, 0..=0x7F, ..])) => {
                defect.get_or_insert(if value[0] == 0 {
                    Defect::PaddedInteger
                } else {
                    Defect::MissingSignByte
                });
                UintRef::new(value).ok()?.to_der().ok()?
            }
            _ => field.to_der().ok()?,
        }));
    }
    let strict: Vec<AnyRef<'_>> =
        strict.iter().map(|der| AnyRef::from_der(der).ok()).collect::<Option<_>>()?;
    Some((strict.to_der().ok()?.into(), defect?))
}
