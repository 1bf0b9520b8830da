//! What GCM's kernels read before any data: a header, the packets' descriptions, and their byte strings.

use bytemuck::{bytes_of, cast_slice_mut, pod_read_unaligned};
use smaccel_sm4::BLOCK_LEN;

use crate::cuda::abi::{GCM_USUAL_NONCE_BYTES, GcmHeader, GcmPacket, WARP_THREADS};

/// A launch with fewer threads leaves the card idle, and larger teams spend more on the hash key's powers.
const WANTED_THREADS: usize = 16 << 10;
const SMALLEST_TEAM: usize = 4;

/// A thread's share of the longest packet, which the rest wait for.
const BYTES_PER_THREAD: usize = 2 << 10;

/// A packet, apart from where its data is.
#[derive(Clone, Copy)]
pub struct Described<'a> {
    pub key: &'a [u8; 16],
    pub nonce: &'a [u8],
    pub associated: &'a [u8],
    /// Without the tag.
    pub len: usize,
}

impl Described<'_> {
    /// The most for a nonce and associated data together, as descriptions count them in 32 bits.
    pub const MAX_STRINGS_LEN: usize = 1 << 30;

    #[inline]
    fn usual_nonce(&self) -> Option<&[u8; GCM_USUAL_NONCE_BYTES as usize]> {
        self.nonce.try_into().ok()
    }

    #[inline]
    fn strings(&self) -> [&[u8]; 2] {
        [self.associated, if self.usual_nonce().is_some() { &[] } else { self.nonce }]
    }
}

#[derive(Default)]
pub struct Preamble {
    packets: usize,
    strings_len: usize,
    longest: usize,
}

impl Preamble {
    #[inline]
    pub fn add(&mut self, packet: &Described<'_>) {
        self.packets += 1;
        self.strings_len +=
            packet.strings().iter().map(|bytes| bytes.len().next_multiple_of(BLOCK_LEN)).sum::<usize>();
        self.longest = self.longest.max(packet.len + packet.associated.len());
    }

    #[inline]
    pub fn bytes(&self) -> usize {
        size_of::<GcmHeader>() + self.packets * size_of::<GcmPacket>() + self.strings_len
    }

    fn team(&self) -> usize {
        let wanted = WANTED_THREADS.div_ceil(self.packets).max(self.longest / BYTES_PER_THREAD);
        wanted.clamp(SMALLEST_TEAM, WARP_THREADS as usize).next_power_of_two()
    }

    pub fn threads(&self) -> usize {
        self.packets * self.team()
    }

    /// Takes the packets that were added, each with its source and its target.
    pub fn write<'p>(
        &self,
        buffer: &mut [u8],
        (tag_len, mirror): (usize, u64),
        packets: impl Iterator<Item = (Described<'p>, [u64; 2])>,
    ) {
        let strings_start = self.bytes() - self.strings_len;
        let (header, rest) = buffer[..self.bytes()].split_at_mut(size_of::<GcmHeader>());
        let (descriptions, strings) = rest.split_at_mut(self.packets * size_of::<GcmPacket>());
        header.copy_from_slice(bytes_of(&GcmHeader {
            packets: self.packets as u32,
            team: self.team() as u16,
            tag_length: tag_len as u16,
            mirror,
        }));
        let mut written = 0;
        for (description, (packet, [source, target])) in cast_slice_mut(descriptions).iter_mut().zip(packets)
        {
            *description = GcmPacket {
                key: pod_read_unaligned(packet.key),
                usual_nonce: packet.usual_nonce().map_or([0; 3], |nonce| pod_read_unaligned(nonce)),
                nonce_length: packet.nonce.len() as u32,
                source,
                target,
                length: packet.len as u64,
                strings: (strings_start + written) as u32,
                associated_length: packet.associated.len() as u32,
            };
            for bytes in packet.strings().into_iter().filter(|bytes| !bytes.is_empty()) {
                strings[written..][..bytes.len()].copy_from_slice(bytes);
                written += bytes.len().next_multiple_of(BLOCK_LEN);
            }
        }
    }
}
