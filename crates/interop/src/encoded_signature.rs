//! A signature's bytes, without an allocation.

use core::fmt;
use core::ops::Deref;

use smaccel_base::internals::debug_bytes;
use smaccel_sm2::Signature;
use smaccel_sm2::internals::write_signature_der;

use crate::{SignatureFormat, sdf};

/// A token's structure is the longest.
const MAX_LEN: usize = 128;

/// An SM2 or SM9 signature as it is sent. It holds its bytes inline, and lends them as a slice.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct EncodedSignature {
    /// Zero past `len`.
    bytes: [u8; MAX_LEN],
    len: u8,
}

/// Takes a signature that is in one of its encodings.
#[inline]
pub fn inline_signature(encoded: &[u8]) -> EncodedSignature {
    let mut bytes = [0; MAX_LEN];
    bytes[..encoded.len()].copy_from_slice(encoded);
    EncodedSignature { bytes, len: encoded.len() as u8 }
}

/// What [`SignatureFormat::write_sm2`] writes.
#[inline]
pub fn encode_sm2(format: SignatureFormat, signature: &Signature) -> EncodedSignature {
    match format {
        SignatureFormat::Der => inline_signature(write_signature_der(signature, &mut [0; 72])),
        SignatureFormat::Raw => inline_signature(&signature.to_bytes()),
        SignatureFormat::Sdf => inline_signature(&sdf::write_signature(signature)),
    }
}

impl Deref for EncodedSignature {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.bytes[..self.len.into()]
    }
}

impl AsRef<[u8]> for EncodedSignature {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl fmt::Debug for EncodedSignature {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        debug_bytes(formatter, "EncodedSignature", self)
    }
}
