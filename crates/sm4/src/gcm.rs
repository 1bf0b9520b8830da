//! Galois/counter mode (GB/T 36624, NIST SP 800-38D).

use alloc::vec::Vec;
use core::fmt;

use cipher::inout::InOutBuf;
use smaccel_base::internals::xor;
use subtle::ConstantTimeEq;
use zeroize::Zeroizing;

use crate::authenticator::Authenticator;
use crate::data::in_parts;
use crate::{BLOCK_LEN, Block, Data, Error, Sm4};

/// Beyond this the 32-bit counter would come round to the tag's mask.
const MAX_MESSAGE_LEN: u64 = ((1 << 32) - 2) * BLOCK_LEN as u64;

/// Encryption hashes this much at a time, while it is still in the first cache.
const PART_LEN: usize = 16 << 10;

/// GCM: encryption that also detects any change to the ciphertext or its associated data.
///
/// A nonce should have 12 bytes, and may have any number but none. **Never use one twice with the same key**:
/// that reveals both messages, and lets anyone forge more.
#[derive(Clone)]
pub struct Gcm {
    key: Sm4,
    hash: Authenticator,
    tag_len: usize,
}

impl From<Sm4> for Gcm {
    fn from(key: Sm4) -> Self {
        Self { hash: Authenticator::new(&key), key, tag_len: BLOCK_LEN }
    }
}

impl Gcm {
    /// The mode under a 16-byte key, with 16-byte tags.
    pub fn from_bytes(key: &[u8]) -> Result<Self, Error> {
        Sm4::from_bytes(key).map(Self::from)
    }

    /// The same key with tags cut to `len` bytes. The `aead` traits still use all 16.
    ///
    /// # Errors
    ///
    /// [`Error::TagLength`] unless it is from 12 to 16.
    pub fn with_tag_len(self, len: usize) -> Result<Self, Error> {
        (12..=BLOCK_LEN).contains(&len).then_some(Self { tag_len: len, ..self }).ok_or(Error::TagLength)
    }

    /// The ciphertext, then the tag.
    pub fn seal(&self, nonce: &[u8], associated: &[u8], message: &[u8]) -> Result<Vec<u8>, Error> {
        let mut sealed = [message, &[0; BLOCK_LEN][..self.tag_len]].concat();
        let (body, tag) = sealed.split_at_mut(message.len());
        self.seal_detached(nonce, associated, body, tag)?;
        Ok(sealed)
    }

    /// The message that [`seal`](Self::seal) was given.
    ///
    /// # Errors
    ///
    /// [`Error::DecryptionFailed`] if anything was altered.
    pub fn open(&self, nonce: &[u8], associated: &[u8], sealed: &[u8]) -> Result<Vec<u8>, Error> {
        let (body, tag) = sealed.split_at(sealed.len().checked_sub(self.tag_len).ok_or(Error::DataLength)?);
        let mut message = body.to_vec();
        self.open_detached(nonce, associated, &mut message, tag).map(|()| message)
    }

    /// Encrypts `data`, and fills `tag`, which must have the tag's length.
    pub fn seal_detached(
        &self,
        nonce: &[u8],
        associated: &[u8],
        mut data: impl Data,
        tag: &mut [u8],
    ) -> Result<(), Error> {
        self.check_tag_len(tag)?;
        tag.copy_from_slice(&self.encrypt_and_tag(nonce, associated, data.buffers()?)?[..self.tag_len]);
        Ok(())
    }

    /// Checks `tag`, and only then decrypts `data`: a forgery releases no plaintext.
    pub fn open_detached(
        &self,
        nonce: &[u8],
        associated: &[u8],
        mut data: impl Data,
        tag: &[u8],
    ) -> Result<(), Error> {
        self.check_tag_len(tag)?;
        self.check_and_decrypt(nonce, associated, data.buffers()?, tag)
    }

    fn check_tag_len(&self, tag: &[u8]) -> Result<(), Error> {
        (tag.len() == self.tag_len).then_some(()).ok_or(Error::TagLength)
    }

    pub(crate) fn encrypt_and_tag(
        &self,
        nonce: &[u8],
        associated: &[u8],
        data: InOutBuf<'_, '_, u8>,
    ) -> Result<Block, Error> {
        let (first, len) = (self.first_counter(nonce, data.len())?, data.len());
        let (mut hash, mut counter) = (self.hash.clone(), advanced(first, 1));
        hash.update_padded(associated);
        in_parts(data, PART_LEN, |mut part| {
            self.key.add_counter_stream(counter, part.reborrow());
            hash.update_padded(part.get_out());
            counter = advanced(counter, (PART_LEN / BLOCK_LEN) as u32);
        });
        Ok(self.tag(hash, [associated.len(), len], first))
    }

    pub(crate) fn check_and_decrypt(
        &self,
        nonce: &[u8],
        associated: &[u8],
        data: InOutBuf<'_, '_, u8>,
        tag: &[u8],
    ) -> Result<(), Error> {
        let (first, mut hash) = (self.first_counter(nonce, data.len())?, self.hash.clone());
        hash.update_padded(associated);
        hash.update_padded(data.get_in());
        let expected = Zeroizing::new(self.tag(hash, [associated.len(), data.len()], first));
        if !bool::from(expected[..tag.len()].ct_eq(tag)) {
            return Err(Error::DecryptionFailed);
        }
        self.key.add_counter_stream(advanced(first, 1), data);
        Ok(())
    }

    /// The standard's J0.
    fn first_counter(&self, nonce: &[u8], message_len: usize) -> Result<u128, Error> {
        let mut block = 1u128.to_be_bytes();
        match nonce.len() {
            _ if message_len as u64 > MAX_MESSAGE_LEN => return Err(Error::DataLength),
            0 => return Err(Error::IvLength),
            12 => block[..12].copy_from_slice(nonce),
            len => {
                let mut hash = self.hash.clone();
                hash.update_padded(nonce);
                block = hash.finish([0, len]);
            }
        }
        Ok(u128::from_be_bytes(block))
    }

    fn tag(&self, hash: Authenticator, lens: [usize; 2], first_counter: u128) -> Block {
        let mut tag = self.key.encrypted(first_counter.to_be_bytes());
        xor(&mut tag, &hash.finish(lens));
        tag
    }
}

fn advanced(counter: u128, blocks: u32) -> u128 {
    counter >> 32 << 32 | u128::from((counter as u32).wrapping_add(blocks))
}

impl fmt::Debug for Gcm {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Gcm").field("tag_len", &self.tag_len).finish_non_exhaustive()
    }
}
