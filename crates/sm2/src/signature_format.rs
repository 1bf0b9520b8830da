//! Signatures, raw and in DER.

use alloc::vec::Vec;
use core::fmt;

use der::asn1::UintRef;
use der::{Decode, Encode, Sequence};
use smaccel_base::internals::debug_bytes;
use smaccel_curve::internals::sm2::Scalar;

use crate::Error;

/// The standard's (r, s).
///
/// ```
/// use smaccel_sm2::signature::{Signer, Verifier};
/// use smaccel_sm2::{PrivateKey, Signature};
///
/// // Keys also have the `signature` crate's traits.
/// let key = PrivateKey::generate();
/// let signature: Signature = key.try_sign(b"pay 42")?;
/// assert_eq!(Signature::from_der(&signature.to_der()), Signature::from_bytes(&signature.to_bytes()));
/// Verifier::verify(key.public_key(), b"pay 42", &signature)?;
/// # Ok::<(), smaccel_sm2::signature::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Signature {
    pub(crate) r: Scalar,
    pub(crate) s: Scalar,
}

#[derive(Sequence)]
struct DerSignature<'a> {
    r: UintRef<'a>,
    s: UintRef<'a>,
}

/// A DER integer, which has no leading zeros, in 32 bytes.
pub(crate) fn fixed_width(integer: UintRef<'_>) -> Result<[u8; 32], Error> {
    let (digits, mut bytes) = (integer.as_bytes(), [0; 32]);
    bytes[32usize.checked_sub(digits.len()).ok_or(Error::OutOfRange)?..].copy_from_slice(digits);
    Ok(bytes)
}

/// r and s from strict DER, unchecked against the group's order.
pub fn der_integers(bytes: &[u8]) -> Result<[[u8; 32]; 2], Error> {
    match DerSignature::from_der(bytes) {
        Ok(DerSignature { r, s }) => Ok([fixed_width(r)?, fixed_width(s)?]),
        Err(_) if bytes.len() == 64 => Err(Error::ExpectedDer),
        Err(_) => Err(Error::MalformedDer),
    }
}

/// Writes the DER form at the start of `buffer`, and gives that part.
pub fn write_signature_der<'b>(signature: &Signature, buffer: &'b mut [u8; 72]) -> &'b [u8] {
    let (r, s) = (signature.r.to_bytes(), signature.s.to_bytes());
    let encode = |buffer| DerSignature { r: UintRef::new(&r)?, s: UintRef::new(&s)? }.encode_to_slice(buffer);
    encode(buffer).expect("two integers of 32 bytes fit")
}

impl Signature {
    /// Reads and validates `r ‖ s`.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        match bytes.as_chunks() {
            ([r, s], []) => Self::from_integers(r, s),
            _ if DerSignature::from_der(bytes).is_ok() => Err(Error::UnexpectedDer),
            _ => Err(Error::WrongLength),
        }
    }

    /// Reads and validates `SEQUENCE { r INTEGER, s INTEGER }`, in strict DER.
    pub fn from_der(bytes: &[u8]) -> Result<Self, Error> {
        der_integers(bytes).and_then(|[r, s]| Self::from_integers(&r, &s))
    }

    fn from_integers(r: &[u8; 32], s: &[u8; 32]) -> Result<Self, Error> {
        let nonzero =
            |bytes| Scalar::from_bytes(bytes).filter(|scalar| !scalar.is_zero()).ok_or(Error::OutOfRange);
        Ok(Self { r: nonzero(r)?, s: nonzero(s)? })
    }

    /// `r ‖ s`.
    pub fn to_bytes(&self) -> [u8; 64] {
        bytemuck::must_cast([self.r.to_bytes(), self.s.to_bytes()])
    }

    /// The DER form, of 8 to 72 bytes, which OpenSSL and Java use.
    pub fn to_der(&self) -> Vec<u8> {
        write_signature_der(self, &mut [0; 72]).into()
    }
}

impl fmt::Debug for Signature {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        debug_bytes(formatter, "Signature", &self.to_bytes())
    }
}
