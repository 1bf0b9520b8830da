//! Cipher block chaining.

use alloc::vec::Vec;

use cipher::inout::InOutBuf;

use crate::data::read_iv;
use crate::padding::{padded, unpadded};
use crate::raw_mode::RawMode;
use crate::{Block, Data, Error, Sm4};

/// Encrypts one message in CBC, in as many calls as you like. It does not authenticate.
///
/// ```
/// use smaccel_sm4::{CbcDecryptor, CbcEncryptor, Sm4};
///
/// let (key, iv) = (Sm4::from_bytes(b"a 16-byte secret")?, [7; 16]); // draw a real IV at random
/// let ciphertext = CbcEncryptor::new(&key, &iv)?.finish_padded(b"hello");
/// assert_eq!(CbcDecryptor::new(&key, &iv)?.finish_padded(&ciphertext)?, b"hello");
/// # Ok::<(), smaccel_sm4::Error>(())
/// ```
#[derive(Debug)]
pub struct CbcEncryptor {
    key: Sm4,
    previous: Block,
}

impl CbcEncryptor {
    /// Starts a message. The IV must have 16 bytes, and be unpredictable.
    pub fn new(key: &Sm4, iv: &[u8]) -> Result<Self, Error> {
        Ok(Self { key: key.clone(), previous: read_iv(iv)? })
    }

    /// Encrypts the next whole blocks; anything else is [`Error::DataLength`].
    pub fn encrypt(&mut self, mut data: impl Data) -> Result<(), Error> {
        data.whole_blocks().map(|blocks| self.chain(blocks))
    }

    /// Pads the rest of the message, of any length, by PKCS#7, and encrypts it.
    pub fn finish_padded(mut self, rest: &[u8]) -> Vec<u8> {
        let mut blocks = padded(rest);
        self.chain(blocks.as_mut_slice().into());
        blocks
    }

    fn chain(&mut self, blocks: InOutBuf<'_, '_, u8>) {
        self.key.forward().apply(RawMode::CbcEncrypt, &mut self.previous, blocks);
    }
}

/// Decrypts one message in CBC, in as many calls as you like. It does not authenticate.
#[derive(Debug)]
pub struct CbcDecryptor {
    key: Sm4,
    previous: Block,
}

impl CbcDecryptor {
    /// Starts a message. The IV must have 16 bytes.
    pub fn new(key: &Sm4, iv: &[u8]) -> Result<Self, Error> {
        Ok(Self { key: key.clone(), previous: read_iv(iv)? })
    }

    /// Decrypts the next whole blocks; anything else is [`Error::DataLength`].
    pub fn decrypt(&mut self, mut data: impl Data) -> Result<(), Error> {
        data.whole_blocks()
            .map(|blocks| self.key.backward().apply(RawMode::CbcDecrypt, &mut self.previous, blocks))
    }

    /// Decrypts the rest of the message, at least its last block, and removes PKCS#7 padding.
    ///
    /// # Errors
    ///
    /// [`Error::DataLength`] or [`Error::BadPadding`]. Anyone who can learn which of their ciphertexts get the
    /// latter can decrypt any message, so authenticate a ciphertext first.
    pub fn finish_padded(mut self, rest: &[u8]) -> Result<Vec<u8>, Error> {
        let mut blocks = rest.to_vec();
        self.decrypt(&mut blocks).and_then(|()| unpadded(blocks))
    }
}
