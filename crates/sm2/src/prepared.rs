//! Public keys that verify again and again.

use alloc::sync::Arc;
use core::fmt;

use smaccel_curve::internals::sm2::KeyTable;
use smaccel_curve::internals::{Isa, only};

use crate::protocol::sign as protocol;
use crate::{Error, MessageStream, PublicKey, Signature};

/// A public key with a table, which verifies faster and gives the same results.
///
/// It takes about 4.2 kB, which its clones share. Preparing it costs as much as a few verifications.
///
/// ```
/// use smaccel_sm2::{PreparedPublicKey, PrivateKey};
///
/// let merchant = PrivateKey::generate().with_identity(b"till-4")?;
/// let known = PreparedPublicKey::new(merchant.public_key());
/// known.verify(b"pay 42", &merchant.sign(b"pay 42"))?;
/// # Ok::<(), smaccel_sm2::Error>(())
/// ```
#[derive(Clone)]
pub struct PreparedPublicKey(Arc<Prepared>);

struct Prepared {
    /// It has its Z.
    key: PublicKey,
    table: KeyTable,
}

impl PreparedPublicKey {
    /// Prepares `key`, with its identity.
    pub fn new(key: &PublicKey) -> Self {
        let key = PublicKey { z: Some(key.identity_hash()), ..*key };
        Self(Arc::new(Prepared { key, table: KeyTable::new(&key.point) }))
    }

    /// The key, for its other uses.
    #[inline]
    pub fn public_key(&self) -> &PublicKey {
        &self.0.key
    }

    /// As [`PublicKey::verify`].
    pub fn verify(&self, message: &[u8], signature: &Signature) -> Result<(), Error> {
        self.verify_digest(&self.0.key.digest(message), signature)
    }

    /// As [`PublicKey::verify_stream`].
    pub fn verify_stream(&self, message: MessageStream, signature: &Signature) -> Result<(), Error> {
        self.verify_digest(&message.digest(), signature)
    }

    /// As [`PublicKey::verify_digest`].
    pub fn verify_digest(&self, digest: &[u8; 32], signature: &Signature) -> Result<(), Error> {
        only(protocol::verify_prepared_each(Isa::best(), &[self], &[*digest], &[signature]))
    }
}

/// For backends that do the arithmetic elsewhere.
#[inline]
pub fn key_table(key: &PreparedPublicKey) -> &KeyTable {
    &key.0.table
}

impl From<PublicKey> for PreparedPublicKey {
    fn from(key: PublicKey) -> Self {
        Self::new(&key)
    }
}

impl AsRef<PublicKey> for PreparedPublicKey {
    fn as_ref(&self) -> &PublicKey {
        self.public_key()
    }
}

impl PartialEq for PreparedPublicKey {
    fn eq(&self, other: &Self) -> bool {
        self.public_key() == other.public_key()
    }
}

impl Eq for PreparedPublicKey {}

impl fmt::Debug for PreparedPublicKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("PreparedPublicKey").field(self.public_key()).finish()
    }
}
