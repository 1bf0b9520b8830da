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
use core::fmt;

use rand_core::CryptoRng;
use smaccel_base::internals::Seed;
use smaccel_curve::internals::{G1, Isa};

use crate::protocol::{encrypt as protocol, only};
use crate::{Encryption, Error, SharedKey, wire};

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

/// How a message is encrypted under the derived key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cipher {
    /// The KDF's output is the key stream.
    #[default]
    Stream,
    /// SM4 in ECB with PKCS#7, in which equal blocks of a message encrypt alike.
    Sm4Ecb,
    /// SM4 in CBC with PKCS#7. The IV leads C2.
    Sm4Cbc,
}

/// An encrypted message, tagged with SM3(C2 ‖ K2).
#[derive(Clone, PartialEq, Eq)]
pub struct Ciphertext {
    pub(crate) c1: Encapsulation,
    pub(crate) c2: Vec<u8>,
    pub(crate) c3: [u8; 32],
    pub(crate) cipher: Cipher,
}

impl Ciphertext {
    /// Reads `x ‖ y ‖ C3 ‖ C2`, with no leading `04`, and validates the point. The cipher is the stream.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Self::from_bytes_with(bytes, Cipher::Stream)
    }

    /// The same for any cipher. The bytes do not say which they were made with, and the tag does not cover it, so
    /// never let a sender choose.
    pub fn from_bytes_with(bytes: &[u8], cipher: Cipher) -> Result<Self, Error> {
        let (c1, rest) = bytes.split_first_chunk::<64>().ok_or(Error::WrongLength)?;
        let (c3, c2) = rest.split_first_chunk().filter(|(_, c2)| !c2.is_empty()).ok_or(Error::WrongLength)?;
        protocol::check_message_len(c2.len())?;
        Ok(Self { c1: Encapsulation(G1::from_coordinates(c1)?), c2: c2.to_vec(), c3: *c3, cipher })
    }

    /// The cipher that it was made with, or read as.
    pub fn cipher(&self) -> Cipher {
        self.cipher
    }

    /// `x ‖ y ‖ C3 ‖ C2`. With the stream cipher, that is 96 bytes more than the message.
    pub fn to_bytes(&self) -> Vec<u8> {
        [&self.c1.0.to_coordinates()[..], &self.c3, &self.c2].concat()
    }
}

impl fmt::Debug for Ciphertext {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        wire::debug_bytes(formatter, "Ciphertext", &self.to_bytes())
    }
}

impl MasterPublicKey {
    /// A new key of `key_len` bytes, and its encapsulation for `identity`.
    ///
    /// # Errors
    ///
    /// [`Error::KeyLength`] unless `key_len` is from 1 to [`SharedKey::MAX_LEN`].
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
        self.encrypt_with(Cipher::Stream, identity, message)
    }

    /// Encrypts with any cipher. The block ciphers take an empty message too.
    #[cfg(feature = "std")]
    pub fn encrypt_with(&self, cipher: Cipher, identity: &[u8], message: &[u8]) -> Result<Ciphertext, Error> {
        only(protocol::encrypt_each(
            Isa::best(),
            self,
            cipher,
            &[(identity, message)],
            Seed::from_os()?.streams(0),
        ))
    }

    /// Encrypts with randomness from `rng`.
    pub fn encrypt_with_rng<R: CryptoRng + ?Sized>(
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
    /// [`Error::KeyLength`], or [`Error::DecryptionFailed`] if the key comes out all zero.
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
