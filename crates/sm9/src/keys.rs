//! Master keys and user keys, for all three schemes.

use alloc::boxed::Box;
use alloc::sync::Arc;
use core::fmt;

use once_cell::race::OnceBox;
use rand_core::CryptoRng;
use smaccel_base::internals::{Seed, declassify};
use smaccel_curve::internals::{Element, FixedBase, Gt, Isa, MillerPowers};
use smaccel_hash::internals::{Digest, Sm3};
use zeroize::{ZeroizeOnDrop, Zeroizing};

use crate::Error;
use crate::group::Scalar;
use crate::protocol::{extract, only};
use crate::scheme::{KeyPoint, MASTER_TABLES, Scheme, USER_TABLES};
use crate::wire::debug_bytes;

/// The secret of a key generation centre, from which it extracts every user's key.
///
/// It is wiped on drop, and not shown by `Debug`.
///
/// ```
/// use smaccel_sm9::sign::{MasterKey, MasterPublicKey, UserKey};
///
/// // The centre stores its key, and sends a device two strings.
/// let stored = MasterKey::generate().to_bytes();
/// let master = MasterKey::from_bytes(&*stored)?;
/// let (public, private) = (master.public_key().to_bytes(), master.extract(b"meter-0017")?.to_bytes());
///
/// // The device reads them.
/// let key = UserKey::from_bytes(&private, &MasterPublicKey::from_bytes(&public)?)?;
/// master.public_key().verify(b"meter-0017", b"42 kWh", &key.sign(b"42 kWh"))?;
/// # Ok::<(), smaccel_sm9::Error>(())
/// ```
pub struct MasterKey<S: Scheme> {
    pub(crate) secret: Scalar,
    public: MasterPublicKey<S>,
}

impl<S: Scheme> MasterKey<S> {
    /// A new key.
    ///
    /// # Panics
    ///
    /// If the operating system gives no random bytes.
    #[cfg(feature = "std")]
    pub fn generate() -> Self {
        Self::new(Scalar::generate())
    }

    /// A new key, drawn from `rng`.
    pub fn generate_with_rng<R: CryptoRng + ?Sized>(rng: &mut R) -> Self {
        Self::new(Scalar::from_seed(&Seed::from_rng(rng)))
    }

    /// Reads a 32-byte big-endian integer from 1 to N − 1. The key has the scheme's default `hid`.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Scalar::from_bytes(bytes).map(Self::new)
    }

    fn new(secret: Scalar) -> Self {
        let point = only(S::Public::generator().mul_each(Isa::best(), core::slice::from_ref(&secret.0)));
        Self { secret, public: MasterPublicKey::new(declassify(point)) }
    }

    /// The secret, as a big-endian integer. It does not record `hid`.
    pub fn to_bytes(&self) -> Zeroizing<[u8; 32]> {
        self.secret.to_bytes()
    }

    /// The same key with another `hid`. All parties must use the same one.
    #[must_use]
    pub fn with_hid(mut self, hid: u8) -> Self {
        self.public.hid = hid;
        self
    }

    /// The key to publish.
    pub fn public_key(&self) -> &MasterPublicKey<S> {
        &self.public
    }

    /// The private key of `identity`, which may have any length. The same identity always gets the same key.
    ///
    /// # Errors
    ///
    /// [`Error::UnusableIdentity`] for one identity in 2²⁵⁵. The standard then asks for a new master key.
    pub fn extract(&self, identity: &[u8]) -> Result<UserKey<S>, Error> {
        only(extract::extract_each(Isa::best(), self, &self.public, &[identity]))
    }
}

/// What a master public key and its clones share.
pub(crate) struct Shared<S: Scheme> {
    pub point: <S::Public as KeyPoint>::Prepared,
    /// SM3 of the point's encoding.
    pub fingerprint: [u8; 32],
    g: OnceBox<FixedBase<Gt>>,
    /// For verifying signers whose lines were kept.
    pub powers_of_g: MillerPowers,
}

/// The public key of a key generation centre. With an identity, it stands for that user's public key.
///
/// Clones are cheap, and share the tables that the key builds when it is used often. So parse a key once.
pub struct MasterPublicKey<S: Scheme> {
    /// The outer count lets each thread of a batch hand out clones without contending with the others.
    #[expect(clippy::redundant_allocation)]
    pub(crate) shared: Arc<Arc<Shared<S>>>,
    hid: u8,
}

impl<S: Scheme> MasterPublicKey<S> {
    fn new(point: S::Public) -> Self {
        let fingerprint = Sm3::digest(point.to_bytes()).0;
        let shared = Shared {
            point: point.prepare(&MASTER_TABLES),
            fingerprint,
            g: OnceBox::new(),
            powers_of_g: MillerPowers::new(&MASTER_TABLES),
        };
        Self { shared: Arc::new(Arc::new(shared)), hid: S::DEFAULT_HID }
    }

    /// Reads and validates a point: of G2 for signing, and of G1 otherwise. The key has the scheme's default
    /// `hid`.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        S::Public::from_bytes(bytes).map(Self::new)
    }

    /// The uncompressed point: 129 bytes for signing, and 65 otherwise. It does not record `hid`.
    pub fn to_bytes(&self) -> alloc::vec::Vec<u8> {
        self.point().to_bytes().as_ref().to_vec()
    }

    /// The same key with another `hid`. All parties must use the same one.
    #[must_use]
    pub fn with_hid(mut self, hid: u8) -> Self {
        self.hid = hid;
        self
    }

    /// The byte that follows an identity when it is hashed.
    pub fn hid(&self) -> u8 {
        self.hid
    }

    pub(crate) fn point(&self) -> &S::Public {
        S::Public::of(&self.shared.point)
    }

    /// The standard's g: the pairing of this key with the other group's generator.
    pub(crate) fn g(&self) -> &FixedBase<Gt> {
        self.shared
            .g
            .get_or_init(|| Box::new(FixedBase::new(self.point().pair_with_generator(), &MASTER_TABLES)))
    }

    /// A clone with a reference count of its own.
    pub(crate) fn detached(&self) -> Self {
        Self { shared: Arc::new(Arc::clone(&self.shared)), hid: self.hid }
    }
}

/// The private key of one identity. It does not record the identity.
///
/// It is wiped on drop, and not shown by `Debug`. A key that is used often builds a table, which a clone
/// does not inherit: share one key between threads by reference.
pub struct UserKey<S: Scheme> {
    pub(crate) point: <S::User as KeyPoint>::Prepared,
    master: MasterPublicKey<S>,
}

impl<S: Scheme> UserKey<S> {
    #[inline]
    pub(crate) fn new(point: S::User, master: &MasterPublicKey<S>) -> Self {
        Self { point: point.prepare(&USER_TABLES), master: master.clone() }
    }

    /// Reads and validates a point, of G1 for signing and of G2 otherwise, that was issued under `master`. Only
    /// [`check`](Self::check) proves that it was.
    pub fn from_bytes(bytes: &[u8], master: &MasterPublicKey<S>) -> Result<Self, Error> {
        S::User::from_bytes(bytes).map(|point| Self::new(point, master))
    }

    /// The uncompressed point: 65 bytes for signing, and 129 otherwise.
    pub fn to_bytes(&self) -> Zeroizing<alloc::vec::Vec<u8>> {
        Zeroizing::new(Zeroizing::new(self.secret().to_bytes()).as_ref().to_vec())
    }

    /// The key that this one was issued under.
    pub fn master_public_key(&self) -> &MasterPublicKey<S> {
        &self.master
    }

    /// Proves that this is the key of `identity`, under its master public key and that key's `hid`. It takes up to
    /// three pairings, so check a key once, when it is loaded.
    ///
    /// ```
    /// use smaccel_sm9::{Error, sign::MasterKey};
    ///
    /// let key = MasterKey::generate().extract(b"meter-0017")?;
    /// key.check(b"meter-0017")?;
    /// assert_eq!(key.check(b"meter-0018"), Err(Error::WrongIdentity));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::WrongIdentity`] if it was issued to another identity, with another `hid` or by another centre.
    pub fn check(&self, identity: &[u8]) -> Result<(), Error> {
        extract::is_key_of(Isa::best(), self, identity).then_some(()).ok_or(Error::WrongIdentity)
    }

    #[inline]
    pub(crate) fn secret(&self) -> &S::User {
        S::User::of(&self.point)
    }
}

impl<S: Scheme> Clone for MasterKey<S> {
    fn clone(&self) -> Self {
        Self { secret: self.secret.clone(), public: self.public.clone() }
    }
}

impl<S: Scheme> Clone for MasterPublicKey<S> {
    fn clone(&self) -> Self {
        Self { shared: Arc::clone(&self.shared), hid: self.hid }
    }
}

impl<S: Scheme> Clone for UserKey<S> {
    fn clone(&self) -> Self {
        Self::new(*self.secret(), &self.master)
    }
}

/// Compares the public keys, so no secret is read.
impl<S: Scheme> PartialEq for MasterKey<S> {
    fn eq(&self, other: &Self) -> bool {
        self.public == other.public
    }
}

impl<S: Scheme> Eq for MasterKey<S> {}

impl<S: Scheme> PartialEq for MasterPublicKey<S> {
    fn eq(&self, other: &Self) -> bool {
        self.hid == other.hid && self.shared.fingerprint == other.shared.fingerprint
    }
}

impl<S: Scheme> Eq for MasterPublicKey<S> {}

/// Compares in constant time.
impl<S: Scheme> PartialEq for UserKey<S> {
    fn eq(&self, other: &Self) -> bool {
        self.master == other.master && self.secret().equals(other.secret())
    }
}

impl<S: Scheme> Eq for UserKey<S> {}

impl<S: Scheme> fmt::Debug for MasterKey<S> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("MasterKey").field("public", &self.public).finish_non_exhaustive()
    }
}

impl<S: Scheme> fmt::Debug for MasterPublicKey<S> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        debug_bytes(formatter, "MasterPublicKey", &self.to_bytes())?;
        write!(formatter, " with hid {}", self.hid)
    }
}

impl<S: Scheme> fmt::Debug for UserKey<S> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("UserKey").field("master", &self.master).finish_non_exhaustive()
    }
}

impl<S: Scheme> ZeroizeOnDrop for MasterKey<S> {}
impl<S: Scheme> ZeroizeOnDrop for UserKey<S> {}
