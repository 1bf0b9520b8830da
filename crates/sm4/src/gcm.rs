//! Galois/counter mode (GB/T 36624, NIST SP 800-38D).

use alloc::vec::Vec;
use core::fmt;

use cipher::inout::InOutBuf;
use smaccel_base::internals::{Scrubbed, declassify, wipe_value};
use subtle::ConstantTimeEq;

use crate::data::in_parts;
use crate::hash_key::HashKey;
use crate::raw_mode::RawMode;
use crate::{BLOCK_LEN, Block, Data, Error, Sm4};

/// Beyond this the 32-bit counter would come round to the tag's mask.
const MAX_MESSAGE_LEN: u64 = ((1 << 32) - 2) * BLOCK_LEN as u64;

/// Encryption hashes this much at a time, while it is still in the first cache.
const PART_LEN: usize = 16 << 10;

/// GCM: encryption that also detects any change to the ciphertext or its associated data.
///
/// A nonce should have 12 bytes, and may have any number but none. **Never use one twice with the same key**:
/// that reveals both messages, and lets anyone forge more.
///
/// ```
/// let gcm = smaccel_sm4::Gcm::from_bytes(b"a 16-byte secret")?;
/// let (nonce, mut data, mut tag) = ([0; 12], *b"payload", [0; 16]);
/// gcm.seal_detached(&nonce, b"header", &mut data, &mut tag)?;
/// gcm.open_detached(&nonce, b"header", &mut data, &tag)?;
/// assert_eq!(&data, b"payload");
/// # Ok::<(), smaccel_sm4::Error>(())
/// ```
#[derive(Clone)]
pub struct Gcm {
    key: Sm4,
    hash: Scrubbed<HashKey>,
    tag_len: usize,
}

impl From<Sm4> for Gcm {
    fn from(key: Sm4) -> Self {
        Self { hash: HashKey::of(key.forward()).into(), key, tag_len: BLOCK_LEN }
    }
}

impl Gcm {
    /// The mode under `key`, with 16-byte tags.
    pub fn new(key: &Sm4) -> Self {
        Self::from(key.clone())
    }

    /// The same from a key's 16 bytes.
    pub fn from_bytes(key: &[u8]) -> Result<Self, Error> {
        Sm4::from_bytes(key).map(Self::from)
    }

    /// The same key with tags cut to `len` bytes. The `aead` traits still use all 16.
    ///
    /// # Errors
    ///
    /// [`Error::TagLength`] unless it is from 12 to 16.
    pub fn with_tag_len(self, len: usize) -> Result<Self, Error> {
        Ok(Self { tag_len: usable_tag_len(len)?, ..self })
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
        let (mut state, mut counter) = (self.hash.update(0, associated), advanced(first, 1).to_be_bytes());
        in_parts(data, PART_LEN, |mut part| {
            self.key.forward().apply(RawMode::Ctr32, &mut counter, part.reborrow());
            state = self.hash.update(state, part.get_out());
        });
        Ok(self.tag(state, [associated.len(), len], first))
    }

    pub(crate) fn check_and_decrypt(
        &self,
        nonce: &[u8],
        associated: &[u8],
        data: InOutBuf<'_, '_, u8>,
        tag: &[u8],
    ) -> Result<(), Error> {
        let first = self.first_counter(nonce, data.len())?;
        let state = self.hash.update(self.hash.update(0, associated), data.get_in());
        check_tag(self.tag(state, [associated.len(), data.len()], first), tag)?;
        self.key.forward().apply(RawMode::Ctr32, &mut advanced(first, 1).to_be_bytes(), data);
        Ok(())
    }

    fn first_counter(&self, nonce: &[u8], message_len: usize) -> Result<u128, Error> {
        check_lens(nonce, message_len)?;
        Ok(usual_first_counter(nonce).unwrap_or_else(|| self.hash.first_counter(nonce)))
    }

    fn tag(&self, state: u128, lens: [usize; 2], first_counter: u128) -> Block {
        self.hash.tag(state, lens, self.key.forward().crypted(first_counter.to_be_bytes()))
    }
}

pub fn usable_tag_len(len: usize) -> Result<usize, Error> {
    (12..=BLOCK_LEN).contains(&len).then_some(len).ok_or(Error::TagLength)
}

/// Whether GCM takes this nonce, and a message of this length.
pub fn check_lens(nonce: &[u8], message_len: usize) -> Result<(), Error> {
    match (nonce, message_len as u64) {
        ([], _) => Err(Error::IvLength),
        (_, ..=MAX_MESSAGE_LEN) => Ok(()),
        _ => Err(Error::DataLength),
    }
}

/// The standard's J0, if the nonce has the usual 12 bytes.
pub fn usual_first_counter(nonce: &[u8]) -> Option<u128> {
    let mut block = 1u128.to_be_bytes();
    *block.first_chunk_mut::<12>()? = nonce.try_into().ok()?;
    Some(u128::from_be_bytes(block))
}

/// `received` may be cut short.
pub fn check_tag(mut expected: Block, received: &[u8]) -> Result<(), Error> {
    let matches = expected[..received.len()].ct_eq(received);
    wipe_value(&mut expected);
    declassify(bool::from(matches)).then_some(()).ok_or(Error::DecryptionFailed)
}

pub fn advanced(counter: u128, blocks: u32) -> u128 {
    counter >> 32 << 32 | u128::from((counter as u32).wrapping_add(blocks))
}

impl fmt::Debug for Gcm {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Gcm").field("tag_len", &self.tag_len).finish_non_exhaustive()
    }
}
