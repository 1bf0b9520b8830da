//! Checks a packet's lengths, and divides its buffers.

use super::packet::Source;
use super::{Mode, Outcome, Packet, PacketCipher, Segment};
use crate::padding::padding_len;
use crate::xts::MAX_SECTOR_LEN;
use crate::{BLOCK_LEN, Block, Error, gcm};

/// A packet whose lengths are right.
pub struct Checked<'a> {
    pub segment: Segment<'a>,
    /// The last 16 bytes of its key.
    pub tweak_key: &'a Block,
    pub iv: &'a [u8],
    pub associated: &'a [u8],
    pub tag: Tag<'a>,
    pub result: &'a mut Outcome,
}

impl Checked<'_> {
    /// Leaves the packet as it is.
    pub fn refuse(&mut self, error: Error) {
        self.segment = self.segment.take_front(0);
        *self.result = Err(error);
    }
}

impl<'a> AsMut<Segment<'a>> for Checked<'a> {
    fn as_mut(&mut self) -> &mut Segment<'a> {
        &mut self.segment
    }
}

/// What follows a packet's body, in the input and in the output.
pub struct Tag<'a>(Option<&'a [u8]>, &'a mut [u8]);

impl Tag<'_> {
    #[inline]
    pub fn input(&self) -> &[u8] {
        self.0.unwrap_or(self.1)
    }

    #[inline]
    pub fn room(&mut self) -> &mut [u8] {
        self.1
    }
}

impl PacketCipher {
    /// The room that the result of `len` bytes needs. Decryption needs room for the padding too.
    #[inline]
    pub fn output_len(&self, len: usize) -> usize {
        match (self.mode, self.decrypts) {
            (Mode::Gcm, false) => len.saturating_add(self.tag_len),
            (Mode::Gcm, true) => len.saturating_sub(self.tag_len),
            (Mode::CbcPadded | Mode::EcbPadded, false) => len.saturating_add(padding_len(len)),
            _ => len,
        }
    }

    /// The first and the last 16 bytes of a packet's key, which differ only in XTS.
    #[inline]
    pub fn key_halves<'a>(&'a self, own: Option<&'a [u8]>) -> Result<[&'a Block; 2], Error> {
        let shared = self.shared.as_ref().map(|shared| &shared.bytes[..self.key_len()]);
        let key = own.or(shared).filter(|key| key.len() == self.key_len());
        key.and_then(|key| Some([key.first_chunk()?, key.last_chunk()?])).ok_or(Error::CipherKeyLength)
    }

    /// A segment's first state, except in GCM. It is a reference because a block inside a `Result` lies at an odd
    /// offset, where copying it stalls on store forwarding.
    #[inline]
    pub fn first_state<'a>(&self, iv: &'a [u8]) -> Result<&'a Block, Error> {
        match self.mode {
            Mode::Ecb | Mode::EcbPadded if !iv.is_empty() => Err(Error::UnusedInput),
            Mode::Ecb | Mode::EcbPadded | Mode::Gcm => Ok(&[0; BLOCK_LEN]),
            _ => iv.try_into().map_err(|_| Error::IvLength),
        }
    }

    /// Sets `result`, and pads the packet if that is to be done.
    #[inline(always)]
    pub(super) fn check<'a>(
        &'a self,
        packet: &'a mut Packet<'_>,
        result: &'a mut Outcome,
    ) -> Option<Checked<'a>> {
        let (key, iv, associated) = (packet.key, packet.iv, packet.associated);
        let mut refuse = |error| *result = Err(error);
        let [key, tweak_key] = self.key_halves(key).map_err(&mut refuse).ok()?;
        let state = self.first_state(iv).map_err(&mut refuse).ok()?;
        let body_len = self.body_len(packet).map_err(refuse).ok()?;

        let len = packet.input().len();
        *result = Ok(self.output_len(len));
        let mut apart = match packet.source {
            Source::InPlace(_) => None,
            Source::Apart(input) => Some(input),
        };
        if body_len > len {
            if let Some(input) = apart.take() {
                packet.output[..len].copy_from_slice(input);
            }
            packet.output[len..body_len].fill((body_len - len) as u8);
        }
        let (output, after) = packet.output.split_at_mut(body_len);
        let (apart, tag) = apart.map(|input| input.split_at(body_len)).unzip();
        let tag = Tag(tag, after.get_mut(..self.tag_len).unwrap_or_default());
        Some(Checked {
            segment: Segment { key, state: *state, apart, output },
            tweak_key,
            iv,
            associated,
            tag,
            result,
        })
    }

    /// The bytes that go through the cipher.
    #[inline(always)]
    fn body_len(&self, packet: &Packet<'_>) -> Result<usize, Error> {
        let len = match packet.source {
            Source::InPlace(len) if len > packet.output.len() => return Err(Error::DataLength),
            _ => packet.input().len(),
        };
        let output_len = self.output_len(len);
        let (body_len, is_long_enough) = match self.mode {
            Mode::Gcm => {
                gcm::check_lens(packet.iv, len.min(output_len))?;
                (len.min(output_len), !self.decrypts || len >= self.tag_len)
            }
            _ if !packet.associated.is_empty() => return Err(Error::UnusedInput),
            Mode::Xts(_) if !self.decrypts && len > MAX_SECTOR_LEN => return Err(Error::SectorTooLong),
            Mode::CbcPadded | Mode::EcbPadded => (output_len, output_len > 0),
            _ => (len, true),
        };
        let fits = is_long_enough && output_len <= packet.output.len() && self.raw_mode().takes(body_len);
        fits.then_some(body_len).ok_or(Error::DataLength)
    }
}
