//! Key encapsulation and encryption (GM/T 0044.4).
//!
//! ```
//! use smaccel_sm9::encrypt::{Cipher, Ciphertext, MasterKey};
//!
//! let master = MasterKey::generate();
//! let key = master.extract(b"valve-3")?;
//!
//! let bytes = master.public_key().encrypt_with_cipher(Cipher::Sm4Cbc, b"valve-3", b"close")?.to_bytes();
//! let received = Ciphertext::from_bytes_with_cipher(&bytes, Cipher::Sm4Cbc)?;
//! assert_eq!(key.decrypt(b"valve-3", &received)?, b"close");
//!
//! let (sent, encapsulation) = master.public_key().encapsulate(b"valve-4", 16)?;
//! assert_eq!(master.extract(b"valve-4")?.decapsulate(b"valve-4", &encapsulation, 16)?, sent);
//! # Ok::<(), smaccel_sm9::Error>(())
//! ```
//!
//! # The stream ciphers leak
//!
//! **With [`Cipher::Stream`], the default, and [`Cipher::StreamHmac`], whoever can see whether decryption succeeds
//! can read a message of which they know 32 bytes in a row.** The tag's key is the key stream that follows C2, so
//! they cut C2 short until that key lies on known bytes and one guess, and tag it themselves. The flaw is the
//! standard's. Give each identity one of these forms, for its reader and all its senders:
//!
//! - one block cipher, such as [`Cipher::Sm4Cbc`], which the reader names when it parses;
//! - a stream cipher and one length, which the reader gives to [`decrypt_exact`](UserKey::decrypt_exact);
//! - [`encapsulate`](MasterPublicKey::encapsulate), and then SM4 in GCM.
//!
//! All forms draw on the same key stream, so a reader of one form or length can be used to test guesses at a stream
//! ciphertext of another. Never take the cipher or the length from the sender.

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
    /// **The stream ciphers [leak](crate::encrypt#the-stream-ciphers-leak)** unless the reader insists on one length.
    /// Prefer [`encrypt_with_cipher`](Self::encrypt_with_cipher) and [`Cipher::Sm4Cbc`].
    ///
    /// # Errors
    ///
    /// [`Error::EmptyMessage`]: the standard would retry for ever.
    #[cfg(feature = "std")]
    pub fn encrypt(&self, identity: &[u8], message: &[u8]) -> Result<Ciphertext, Error> {
        self.encrypt_with_cipher(Cipher::Stream, identity, message)
    }

    /// Encrypts with any cipher. The block ciphers take an empty message too.
    ///
    /// **The stream ciphers [leak](crate::encrypt#the-stream-ciphers-leak)** unless the reader insists on one length.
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
    ///
    /// **The stream ciphers [leak](crate::encrypt#the-stream-ciphers-leak)** unless the reader insists on one length.
    pub fn encrypt_with_rng<R: CryptoRng + ?Sized>(
        &self,
        rng: &mut R,
        identity: &[u8],
        message: &[u8],
    ) -> Result<Ciphertext, Error> {
        self.encrypt_with_cipher_and_rng(rng, Cipher::Stream, identity, message)
    }

    /// [`encrypt_with_cipher`](Self::encrypt_with_cipher) with randomness from `rng`.
    ///
    /// **The stream ciphers [leak](crate::encrypt#the-stream-ciphers-leak)** unless the reader insists on one length.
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
    /// Whoever may see the key for an encapsulation of their choice can open every ciphertext for this identity.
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
    /// **With a stream cipher, this [leaks messages](crate::encrypt#the-stream-ciphers-leak)** to anyone who can see
    /// whether it succeeds. Parse the ciphertext as a block cipher's, or use [`decrypt_exact`](Self::decrypt_exact).
    ///
    /// # Errors
    ///
    /// [`Error::DecryptionFailed`] if the ciphertext was altered, or is for someone else.
    pub fn decrypt(&self, identity: &[u8], ciphertext: &Ciphertext) -> Result<Vec<u8>, Error> {
        only(protocol::decrypt_each(Isa::best(), &[(self, identity, ciphertext)], None))
    }

    /// [`decrypt`](Self::decrypt) for a message of exactly `message_len` bytes. This makes the stream ciphers
    /// [safe](crate::encrypt#the-stream-ciphers-leak), if every message to this identity has that length, and the
    /// sender chooses neither it nor the cipher.
    ///
    /// ```
    /// use smaccel_sm9::Error;
    /// use smaccel_sm9::encrypt::{Ciphertext, MasterKey};
    ///
    /// let master = MasterKey::generate();
    /// let (key, bytes) = (master.extract(b"till-9")?, master.public_key().encrypt(b"till-9", b"4711")?.to_bytes());
    /// assert_eq!(key.decrypt_exact(b"till-9", &Ciphertext::from_bytes(&bytes)?, 4)?, b"4711");
    ///
    /// let cut = Ciphertext::from_bytes(&bytes[..bytes.len() - 1])?;
    /// assert_eq!(key.decrypt_exact(b"till-9", &cut, 4), Err(Error::UnexpectedLength));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::UnexpectedLength`] if the ciphertext's size rules that length out; the key is then not used. Otherwise
    /// [`Error::DecryptionFailed`], also where only ECB's or CBC's padding shows another length, so that no error
    /// tells that a tag was right.
    pub fn decrypt_exact(
        &self,
        identity: &[u8],
        ciphertext: &Ciphertext,
        message_len: usize,
    ) -> Result<Vec<u8>, Error> {
        protocol::check_expected_len(ciphertext, Some(message_len))?;
        only(protocol::decrypt_each(Isa::best(), &[(self, identity, ciphertext)], Some(message_len)))
    }
}
