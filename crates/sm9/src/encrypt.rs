//! Key encapsulation and encryption (GM/T 0044.4).
//!
//! ```
//! use smaccel_sm9::encrypt::{Ciphertext, MasterKey};
//!
//! let master = MasterKey::generate();
//! let key = master.extract(b"valve-3")?;
//!
//! let bytes = master.public_key().encrypt(b"valve-3", b"close")?.to_bytes();
//! assert_eq!(key.decrypt(b"valve-3", &Ciphertext::from_bytes(&bytes)?)?, b"close");
//!
//! let (sent, encapsulation) = master.public_key().encapsulate(b"valve-3", 16)?;
//! assert_eq!(key.decapsulate(b"valve-3", &encapsulation, 16)?, sent);
//! # Ok::<(), smaccel_sm9::Error>(())
//! ```

use alloc::vec::Vec;

use rand_core::CryptoRng;
use smaccel_base::internals::Seed;
use smaccel_curve::internals::{G1, Isa};

pub use crate::ciphertext::{Cipher, Ciphertext};
use crate::protocol::{encrypt as protocol, only};
use crate::{Encryption, Error, SharedKey};

/// The master key for encryption.
pub type MasterKey = crate::MasterKey<Encryption>;

/// The key that encrypts to every user.
pub type MasterPublicKey = crate::MasterPublicKey<Encryption>;

/// The key that one user decrypts with.
pub type UserKey = crate::UserKey<Encryption>;

element_type!(
    /// The standard's C: what a user needs to derive an encapsulated key.
    Encapsulation(G1), 65, "`04 ‖ x ‖ y`, or `02` or `03` and `x`"
);

impl MasterPublicKey {
    /// A new key of `key_len` bytes, and its encapsulation for `identity`.
    ///
    /// # Errors
    ///
    /// [`Error::SharedKeyLength`] unless `key_len` is from 1 to [`SharedKey::MAX_LEN`].
    #[cfg(feature = "std")]
    pub fn encapsulate(&self, identity: &[u8], key_len: usize) -> Result<(SharedKey, Encapsulation), Error> {
        only(protocol::encapsulate_each(
            Isa::best(),
            self,
            &[(identity, key_len)],
            Seed::from_os()?.streams(0),
        ))
    }

    /// Encapsulates with randomness from `rng`.
    pub fn encapsulate_with_rng<R: CryptoRng + ?Sized>(
        &self,
        rng: &mut R,
        identity: &[u8],
        key_len: usize,
    ) -> Result<(SharedKey, Encapsulation), Error> {
        only(protocol::encapsulate_each(
            Isa::best(),
            self,
            &[(identity, key_len)],
            Seed::from_rng(rng).streams(0),
        ))
    }

    /// Encrypts `message` to `identity`, with the stream cipher.
    ///
    /// # Errors
    ///
    /// [`Error::EmptyMessage`]: the standard would retry for ever.
    #[cfg(feature = "std")]
    pub fn encrypt(&self, identity: &[u8], message: &[u8]) -> Result<Ciphertext, Error> {
        self.encrypt_with_cipher(Cipher::Stream, identity, message)
    }

    /// Encrypts with any cipher. The block ciphers take an empty message too.
    #[cfg(feature = "std")]
    pub fn encrypt_with_cipher(
        &self,
        cipher: Cipher,
        identity: &[u8],
        message: &[u8],
    ) -> Result<Ciphertext, Error> {
        only(protocol::encrypt_each(
            Isa::best(),
            self,
            cipher,
            &[(identity, message)],
            Seed::from_os()?.streams(0),
        ))
    }

    /// [`encrypt`](Self::encrypt) with randomness from `rng`.
    pub fn encrypt_with_rng<R: CryptoRng + ?Sized>(
        &self,
        rng: &mut R,
        identity: &[u8],
        message: &[u8],
    ) -> Result<Ciphertext, Error> {
        self.encrypt_with_cipher_and_rng(rng, Cipher::Stream, identity, message)
    }

    /// [`encrypt_with_cipher`](Self::encrypt_with_cipher) with randomness from `rng`.
    pub fn encrypt_with_cipher_and_rng<R: CryptoRng + ?Sized>(
        &self,
        rng: &mut R,
        cipher: Cipher,
        identity: &[u8],
        message: &[u8],
    ) -> Result<Ciphertext, Error> {
        only(protocol::encrypt_each(
            Isa::best(),
            self,
            cipher,
            &[(identity, message)],
            Seed::from_rng(rng).streams(0),
        ))
    }
}

impl UserKey {
    /// The key that was encapsulated for `identity`, which is this key's own.
    ///
    /// An encapsulation has no tag: an altered one, or another identity, gives another key and no error.
    ///
    /// # Errors
    ///
    /// [`Error::SharedKeyLength`], or [`Error::DecryptionFailed`] if the key comes out all zero.
    pub fn decapsulate(
        &self,
        identity: &[u8],
        encapsulation: &Encapsulation,
        key_len: usize,
    ) -> Result<SharedKey, Error> {
        only(protocol::decapsulate_each(Isa::best(), &[(self, identity, encapsulation, key_len)]))
    }

    /// The message that was encrypted to `identity`, which is this key's own.
    ///
    /// # Errors
    ///
    /// [`Error::DecryptionFailed`] if the ciphertext was altered, or is for someone else.
    pub fn decrypt(&self, identity: &[u8], ciphertext: &Ciphertext) -> Result<Vec<u8>, Error> {
        only(protocol::decrypt_each(Isa::best(), &[(self, identity, ciphertext)]))
    }
}
