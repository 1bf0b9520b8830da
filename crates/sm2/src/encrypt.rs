//! Encrypting and decrypting (GM/T 0003.4).

use alloc::vec::Vec;

use rand_core::CryptoRng;
use smaccel_base::internals::Seed;
use smaccel_curve::internals::{Isa, only};

use crate::protocol::encrypt as protocol;
use crate::{Ciphertext, Error, PrivateKey, PublicKey};

impl PublicKey {
    /// Encrypts `message`. The key's identity plays no part.
    ///
    /// # Errors
    ///
    /// [`Error::EmptyMessage`], for which the standard would retry for ever, or [`Error::MessageTooLong`]
    /// beyond 1 GiB.
    #[cfg(feature = "std")]
    pub fn encrypt(&self, message: &[u8]) -> Result<Ciphertext, Error> {
        only(protocol::encrypt_each(Isa::best(), &[(self, message)], Seed::from_os()?.streams(0)))
    }

    /// Encrypts with randomness from `rng`.
    pub fn encrypt_with_rng<R: CryptoRng + ?Sized>(
        &self,
        rng: &mut R,
        message: &[u8],
    ) -> Result<Ciphertext, Error> {
        only(protocol::encrypt_each(Isa::best(), &[(self, message)], Seed::from_rng(rng).streams(0)))
    }
}

impl PrivateKey {
    /// The message that was encrypted to this key.
    ///
    /// # Errors
    ///
    /// [`Error::SwappedLayout`] if the ciphertext is sound but was read with C2 and C3 swapped, and otherwise
    /// [`Error::DecryptionFailed`].
    pub fn decrypt(&self, ciphertext: &Ciphertext) -> Result<Vec<u8>, Error> {
        only(protocol::decrypt_each(Isa::best(), &[(self, ciphertext)]))
    }
}
