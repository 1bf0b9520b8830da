//! A file that is given as SM2's e.

use smaccel::interop::unarmor;
use smaccel::sm2::internals::integer_as_digest;

pub enum GivenDigest {
    /// 32 bytes: as they are, or in hexadecimal or Base64.
    Whole([u8; 32]),
    /// Any other file, as one integer. Some libraries sign a message so, and anyone can forge such a signature.
    Unhashed([u8; 32]),
}

impl GivenDigest {
    pub fn of(file: &[u8]) -> Self {
        let whole = file.try_into().ok().or_else(|| unarmor(file).ok()?.as_ref().try_into().ok());
        whole.map_or_else(|| Self::Unhashed(integer_as_digest(file)), Self::Whole)
    }
}
