//! Keys, and the signer identity that they carry.

use core::fmt;

use rand_core::CryptoRng;
use smaccel_base::internals::{Seed, debug_bytes, declassify};
use smaccel_curve::internals::sm2::{Point, Scalar};
use smaccel_curve::internals::{Isa, Ring, only};
use zeroize::{Zeroize, ZeroizeOnDrop, Zeroizing};

use crate::Error;
use crate::protocol::keys as protocol;

/// The signer identity of GM/T 0009, which keys have unless they are given another. OpenSSL 3.0 uses an empty
/// one.
pub const DEFAULT_IDENTITY: &[u8] = b"1234567812345678";

/// The standard counts an identity's bits in two bytes.
pub const MAX_IDENTITY_LEN: usize = 8191;

fn padded_integer(bytes: &[u8]) -> Result<Zeroizing<[u8; 32]>, Error> {
    let digits = match bytes.len() {
        1..=32 => bytes,
        33 if bytes[0] == 0 => &bytes[1..],
        _ => return Err(Error::WrongLength),
    };
    let mut padded = Zeroizing::new([0; 32]);
    padded[32 - digits.len()..].copy_from_slice(digits);
    Ok(padded)
}

/// A public key, with the identity that its signatures and key exchanges are bound to.
#[derive(Clone, Copy)]
pub struct PublicKey {
    pub(crate) point: Point,
    /// The standard's Z. Parsing leaves it to be computed with the default identity, so that a batch of keys
    /// that are met once hashes them across lanes or on a GPU.
    pub(crate) z: Option<[u8; 32]>,
}

impl PublicKey {
    /// Reads and validates a point: `04 ‖ x ‖ y`, the same without `04`, or the compressed or hybrid form.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Point::from_bytes(bytes).map(|point| Self { point, z: None })
    }

    /// Reads coordinates as big-number libraries write them: without their leading zeros, or with Java's extra one.
    pub fn from_integer_coordinates(x: &[u8], y: &[u8]) -> Result<Self, Error> {
        Self::from_bytes([*padded_integer(x)?, *padded_integer(y)?].as_flattened())
    }

    /// `04 ‖ x ‖ y`. It does not record the identity.
    pub fn to_bytes(&self) -> [u8; 65] {
        self.point.to_bytes()
    }

    /// `02` or `03`, then `x`.
    pub fn to_compressed_bytes(&self) -> [u8; 33] {
        self.point.to_compressed_bytes()
    }

    /// The same key with this signer identity, which may be empty. The key keeps the identity's hash, so this
    /// also saves a little time in each later use.
    ///
    /// # Errors
    ///
    /// [`Error::IdentityTooLong`] beyond [`MAX_IDENTITY_LEN`].
    pub fn with_identity(self, identity: &[u8]) -> Result<Self, Error> {
        if identity.len() > MAX_IDENTITY_LEN {
            return Err(Error::IdentityTooLong);
        }
        Ok(Self { z: Some(only(protocol::identity_hashes(Isa::best(), identity, &[self.point]))), ..self })
    }

    /// The standard's Z: the hash of the identity, the curve and the key, which precedes every signed message.
    pub fn identity_hash(&self) -> [u8; 32] {
        only(protocol::z_each(Isa::best(), &[self]))
    }
}

/// Keys with different identities differ.
impl PartialEq for PublicKey {
    fn eq(&self, other: &Self) -> bool {
        self.point == other.point && (self.z == other.z || self.identity_hash() == other.identity_hash())
    }
}

impl Eq for PublicKey {}

impl fmt::Debug for PublicKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        debug_bytes(formatter, "PublicKey", &self.to_bytes())
    }
}

/// A private key, for signing, decrypting and key exchange. It is wiped on drop, and not shown by `Debug`.
///
/// ```
/// use smaccel_sm2::{PrivateKey, PublicKey};
///
/// let stored = PrivateKey::generate().to_bytes();
/// let key = PrivateKey::from_bytes(&*stored)?.with_identity(b"till-4")?;
///
/// // No encoding records the identity, so the verifier names it too.
/// let public = PublicKey::from_bytes(&key.public_key().to_compressed_bytes())?.with_identity(b"till-4")?;
/// public.verify(b"pay 42", &key.sign(b"pay 42"))?;
/// # Ok::<(), smaccel_sm2::Error>(())
/// ```
#[derive(Clone)]
pub struct PrivateKey {
    pub(crate) d: Scalar,
    /// 1/(1 + d).
    pub(crate) signing_factor: Scalar,
    pub(crate) public: PublicKey,
}

impl PrivateKey {
    /// A new key.
    ///
    /// # Panics
    ///
    /// If the operating system gives no random bytes.
    #[cfg(feature = "std")]
    pub fn generate() -> Self {
        let seed = Seed::from_os().expect("the operating system must give random bytes");
        only(protocol::generate_each(Isa::best(), 1, seed.streams(0)))
    }

    /// A new key, drawn from `rng`.
    pub fn generate_with_rng<R: CryptoRng + ?Sized>(rng: &mut R) -> Self {
        only(protocol::generate_each(Isa::best(), 1, Seed::from_rng(rng).streams(0)))
    }

    /// Reads a 32-byte big-endian integer.
    ///
    /// # Errors
    ///
    /// [`Error::OutOfRange`] unless it is from 1 to n − 2: signing divides by 1 + d.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let d = Scalar::from_bytes(bytes.try_into().map_err(|_| Error::WrongLength)?);
        let d = Zeroizing::new(
            d.filter(|d| declassify(!d.is_zero() & !d.add(&Scalar::ONE).is_zero()))
                .ok_or(Error::OutOfRange)?,
        );
        Ok(only(protocol::complete_each(Isa::best(), core::slice::from_ref(&d))))
    }

    /// Reads an integer as big-number libraries write it: without its leading zeros, or with Java's extra one.
    /// A key that was cut short also reads, as another key, so prefer [`from_bytes`](Self::from_bytes).
    pub fn from_integer_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Self::from_bytes(&*padded_integer(bytes)?)
    }

    /// The big-endian integer. It does not record the identity.
    pub fn to_bytes(&self) -> Zeroizing<[u8; 32]> {
        Zeroizing::new(self.d.to_bytes())
    }

    /// The same key with this signer identity; see [`PublicKey::with_identity`].
    pub fn with_identity(mut self, identity: &[u8]) -> Result<Self, Error> {
        self.public = self.public.with_identity(identity)?;
        Ok(self)
    }

    /// The key to publish, with the same identity.
    pub fn public_key(&self) -> &PublicKey {
        &self.public
    }
}

/// Compares in constant time.
impl PartialEq for PrivateKey {
    fn eq(&self, other: &Self) -> bool {
        (self.d == other.d) & (self.signing_factor == other.signing_factor) & (self.public == other.public)
    }
}

impl Eq for PrivateKey {}

impl Drop for PrivateKey {
    #[inline]
    fn drop(&mut self) {
        self.d.zeroize();
        self.signing_factor.zeroize();
    }
}

impl ZeroizeOnDrop for PrivateKey {}

impl fmt::Debug for PrivateKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("PrivateKey").field("public", &self.public).finish_non_exhaustive()
    }
}
