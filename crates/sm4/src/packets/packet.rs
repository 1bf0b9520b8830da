//! What a caller says of a batch: its mode, and each packet's buffers.

use core::fmt;

use crate::XtsStandard;

/// How a batch of packets is encrypted. Only [`Gcm`](Self::Gcm) authenticates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Mode {
    /// GCM. A ciphertext ends in its tag. The IV is the nonce, which must never repeat under one key.
    Gcm,
    /// CTR, for any length, with a 128-bit counter.
    Ctr,
    /// CBC, for whole blocks.
    Cbc,
    /// CBC with PKCS#7 padding.
    CbcPadded,
    /// ECB, for whole blocks. It takes no IV.
    Ecb,
    /// ECB with PKCS#7 padding. It takes no IV.
    EcbPadded,
    /// XTS, for 16 bytes or more; it encrypts at most 16 MiB a packet. A key has 32 bytes, and the IV is the tweak.
    Xts(XtsStandard),
}

#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    /// This many bytes at the start of the output.
    InPlace(usize),
    Apart(&'a [u8]),
}

/// One message of a batch, and where its result goes. A packet that gets an error is left unchanged.
#[must_use]
pub struct Packet<'a> {
    pub(super) key: Option<&'a [u8]>,
    pub(super) iv: &'a [u8],
    pub(super) associated: &'a [u8],
    pub(super) source: Source<'a>,
    pub(super) output: &'a mut [u8],
}

impl<'a> Packet<'a> {
    /// From `input` to the start of `output`, which may be longer than the result.
    #[inline]
    pub fn new(input: &'a [u8], output: &'a mut [u8]) -> Self {
        Self { source: Source::Apart(input), ..Self::in_place(output) }
    }

    /// The whole of `buffer`, which the result replaces.
    #[inline]
    pub fn in_place(buffer: &'a mut [u8]) -> Self {
        let len = buffer.len();
        Self::with_room(buffer, len)
    }

    /// In place, on the first `len` bytes of `buffer`. The rest is room for a tag or for padding.
    #[inline]
    pub fn with_room(buffer: &'a mut [u8], len: usize) -> Self {
        Self { key: None, iv: &[], associated: &[], source: Source::InPlace(len), output: buffer }
    }

    /// Gives the packet a key of its own, in place of the batch's.
    #[inline]
    pub fn key(self, key: &'a [u8]) -> Self {
        Self { key: Some(key), ..self }
    }

    /// Sets the IV, the nonce or the tweak.
    #[inline]
    pub fn iv(self, iv: &'a [u8]) -> Self {
        Self { iv, ..self }
    }

    /// Sets the data that GCM authenticates without encrypting it.
    #[inline]
    pub fn associated(self, associated: &'a [u8]) -> Self {
        Self { associated, ..self }
    }

    /// The bytes to encrypt or decrypt.
    #[inline]
    pub fn input(&self) -> &[u8] {
        match self.source {
            Source::InPlace(len) => &self.output[..len.min(self.output.len())],
            Source::Apart(input) => input,
        }
    }

    /// The buffer that the result goes to the start of.
    #[inline]
    pub fn output(&self) -> &[u8] {
        self.output
    }
}

impl fmt::Debug for Packet<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Packet").field("len", &self.input().len()).finish_non_exhaustive()
    }
}
