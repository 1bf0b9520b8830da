//! Electronic codebook mode.

use alloc::vec::Vec;

use crate::padding::{padded, unpadded};
use crate::{Data, Error, Sm4};

/// ECB: each block alone. It does not authenticate, and equal blocks encrypt alike.
///
/// ```
/// use smaccel_sm4::{Ecb, Sm4};
///
/// let ecb = Ecb::new(&Sm4::from_bytes(b"a 16-byte secret")?);
/// assert_eq!(ecb.decrypt_padded(&ecb.encrypt_padded(b"hello"))?, b"hello");
/// # Ok::<(), smaccel_sm4::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Ecb(Sm4);

impl Ecb {
    /// The mode under `key`.
    pub fn new(key: &Sm4) -> Self {
        Self(key.clone())
    }

    /// Encrypts whole blocks; anything else is [`Error::DataLength`].
    pub fn encrypt(&self, mut data: impl Data) -> Result<(), Error> {
        data.whole_blocks().map(|blocks| self.0.forward().crypt(blocks))
    }

    /// Decrypts whole blocks; anything else is [`Error::DataLength`].
    pub fn decrypt(&self, mut data: impl Data) -> Result<(), Error> {
        data.whole_blocks().map(|blocks| self.0.backward().crypt(blocks))
    }

    /// Pads `message` by PKCS#7, and encrypts it.
    pub fn encrypt_padded(&self, message: &[u8]) -> Vec<u8> {
        let mut blocks = padded(message);
        self.0.forward().crypt(blocks.as_mut_slice().into());
        blocks
    }

    /// Decrypts, and removes PKCS#7 padding.
    ///
    /// # Errors
    ///
    /// [`Error::DataLength`] or [`Error::BadPadding`].
    pub fn decrypt_padded(&self, ciphertext: &[u8]) -> Result<Vec<u8>, Error> {
        let mut blocks = ciphertext.to_vec();
        self.decrypt(&mut blocks).and_then(|()| unpadded(blocks))
    }
}
