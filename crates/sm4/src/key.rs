//! An expanded key.

use core::fmt;

use smaccel_base::internals::wipe;
use zeroize::ZeroizeOnDrop;

use crate::backend::{Backend, Column, RoundKeys, Schedule};
use crate::{Block, Error};

/// An SM4 key, ready for any mode. It is wiped on drop, and not shown by `Debug`.
///
/// ```
/// use smaccel_sm4::Sm4;
/// use smaccel_sm4::cipher::{BlockCipherDecrypt, BlockCipherEncrypt};
///
/// let (key, mut block) = (Sm4::from_bytes(b"a 16-byte secret")?, [7; 16].into());
/// key.encrypt_block(&mut block);
/// key.decrypt_block(&mut block);
/// assert_eq!(block, [7; 16]);
/// # Ok::<(), smaccel_sm4::Error>(())
/// ```
#[derive(Clone)]
pub struct Sm4 {
    forward: RoundKeys,
    backward: RoundKeys,
    backend: Backend,
}

impl Sm4 {
    /// Expands a key.
    ///
    /// # Errors
    ///
    /// [`Error::CipherKeyLength`] unless it has 16 bytes.
    pub fn from_bytes(key: &[u8]) -> Result<Self, Error> {
        Backend::best().key(key)
    }

    /// The instruction set that this key runs on, such as `gfni-avx512`.
    pub fn isa(&self) -> &'static str {
        self.backend.name()
    }

    pub(crate) fn on(backend: Backend, key: &Block) -> Self {
        let forward = backend.expand(key);
        Self { forward, backward: core::array::from_fn(|i| forward[31 - i]), backend }
    }

    pub(crate) fn forward(&self) -> Schedule<'_> {
        Schedule { backend: self.backend, keys: Column::of(&self.forward) }
    }

    pub(crate) fn backward(&self) -> Schedule<'_> {
        Schedule { backend: self.backend, keys: Column::of(&self.backward) }
    }

    pub(crate) fn schedule(&self, decrypts: bool) -> Schedule<'_> {
        if decrypts { self.backward() } else { self.forward() }
    }
}

impl Drop for Sm4 {
    fn drop(&mut self) {
        wipe(&mut self.forward);
        wipe(&mut self.backward);
    }
}

impl ZeroizeOnDrop for Sm4 {}

impl fmt::Debug for Sm4 {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Sm4").finish_non_exhaustive()
    }
}
