//! Ciphertexts, and their raw layout.

use alloc::vec::Vec;
use core::fmt;

use smaccel_curve::internals::G1;

use crate::encrypt::Encapsulation;
use crate::protocol::encrypt::check_message_len;
use crate::{Error, der_forms, wire};

/// How a message is encrypted and tagged under the derived key.
///
/// ```
/// use smaccel_sm9::encrypt::{Cipher, Ciphertext, MasterKey};
///
/// let master = MasterKey::generate();
/// let bytes = master.public_key().encrypt_with_cipher(Cipher::Sm4Cbc, b"valve-3", b"close")?.to_bytes();
/// let received = Ciphertext::from_bytes_with_cipher(&bytes, Cipher::Sm4Cbc)?;
/// assert_eq!(master.extract(b"valve-3")?.decrypt(b"valve-3", &received)?, b"close");
/// # Ok::<(), smaccel_sm9::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cipher {
    /// The KDF's output is the key stream. **It [leaks](crate::encrypt#the-stream-ciphers-leak)** unless the reader
    /// insists on one length.
    #[default]
    Stream,
    /// SM4 in ECB with PKCS#7, in which equal blocks of a message encrypt alike.
    Sm4Ecb,
    /// SM4 in CBC with PKCS#7. The IV leads C2.
    Sm4Cbc,
    /// SM4 in OFB. The IV leads C2.
    Sm4Ofb,
    /// SM4 in CFB, with 128 bits of feedback. The IV leads C2.
    Sm4Cfb,
    /// GmSSL's dialect of the stream: its tag is HMAC-SM3(K2, C2), where the standard has SM3(C2 ‖ K2). **It
    /// [leaks](crate::encrypt#the-stream-ciphers-leak)** in the same way.
    StreamHmac,
}

impl Cipher {
    pub(crate) fn is_stream(self) -> bool {
        matches!(self, Self::Stream | Self::StreamHmac)
    }
}

/// An encrypted message.
///
/// Its `serde` form names the cipher, so there the sender chooses it. Refuse any [`cipher`](Self::cipher) but the
/// one that you expect, or the reader [leaks](crate::encrypt#the-stream-ciphers-leak).
#[derive(Clone, PartialEq, Eq)]
pub struct Ciphertext {
    pub(crate) c1: Encapsulation,
    pub(crate) c2: Vec<u8>,
    pub(crate) c3: [u8; 32],
    pub(crate) cipher: Cipher,
}

impl Ciphertext {
    /// Reads `x ‖ y ‖ C3 ‖ C2`, and validates the point. The curve's equation tells whether `04` leads it. The
    /// cipher is the stream, **which [leaks](crate::encrypt#the-stream-ciphers-leak)** unless it goes to
    /// [`decrypt_exact`](crate::UserKey::decrypt_exact).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Self::from_bytes_with_cipher(bytes, Cipher::Stream)
    }

    /// The same for any cipher. The bytes do not say which they were made with, and the tag does not cover it, so
    /// never let a sender choose. A stream cipher [leaks](crate::encrypt#the-stream-ciphers-leak) unless the
    /// length is fixed too.
    pub fn from_bytes_with_cipher(bytes: &[u8], cipher: Cipher) -> Result<Self, Error> {
        Self::read_raw(bytes, cipher)
            .map_err(|error| if der_forms::is_ciphertext(bytes) { Error::UnexpectedDer } else { error })
    }

    pub(crate) fn read_raw(bytes: &[u8], cipher: Cipher) -> Result<Self, Error> {
        let read = |bytes: &[u8]| {
            let (c1, rest) = bytes.split_first_chunk::<64>().ok_or(Error::WrongLength)?;
            let (c3, c2) = rest.split_at_checked(32).ok_or(Error::WrongLength)?;
            Self::from_fields(Encapsulation(G1::from_coordinates(c1)?), c2, c3, cipher)
        };
        read(bytes).or_else(|error| bytes.strip_prefix(&[4]).map_or(Err(error), read))
    }

    pub(crate) fn from_fields(
        c1: Encapsulation,
        c2: &[u8],
        c3: &[u8],
        cipher: Cipher,
    ) -> Result<Self, Error> {
        let c3 = c3.try_into().ok().filter(|_| !c2.is_empty()).ok_or(Error::WrongLength)?;
        // A block cipher adds an IV and padding.
        check_message_len(c2.len().saturating_sub(if cipher.is_stream() { 0 } else { 32 }).max(1))?;
        Ok(Self { c1, c2: c2.to_vec(), c3, cipher })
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
