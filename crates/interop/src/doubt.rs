//! Keys that were read, but could be something else.

use core::fmt;

/// A second reading of a key file. Show it to whoever supplied the file: `Display` names both readings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Doubt {
    /// An integer of 56 to 63 hexadecimal digits has lost its leading zeros, or its end.
    ShortInteger,
    /// `00` and 32 bytes are Java's private key, or tjfoc's compressed public key.
    TjfocPublicKey,
    /// 32 bytes begin as a longer DER value does, which a few keys do by chance.
    StartOfDer,
    /// 16 hexadecimal digits are a key in text, or half of one in hexadecimal.
    HalfSm4Key,
}

impl fmt::Display for Doubt {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::ShortInteger => {
                "the key has fewer than 64 hexadecimal digits: it is read as an integer that lost its leading \
                 zeros, but it may have been cut short"
            }
            Self::TjfocPublicKey => {
                "the key is 00 and 32 bytes: it is read as a private key with Java's extra zero, but it may be \
                 tjfoc's compressed public key"
            }
            Self::StartOfDer => "the 32 bytes are read as a bare key, but they may be DER that was cut short",
            Self::HalfSm4Key => {
                "the key is 16 hexadecimal digits: it is read as a text key of 16 characters, but it may be \
                 half of an SM4 key in hexadecimal"
            }
        })
    }
}
