//! Batches of packets, on one thread's lanes. The `smaccel` crate's engine runs them.

#[allow(missing_docs)]
mod check;
mod gcm;
mod group;
mod packet;
#[allow(missing_docs)]
mod segment;
mod staging;

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::cmp::Reverse;
use core::ptr;

pub use check::Checked;
use group::{Keys, Wiped};
pub use packet::{Mode, Packet};
pub use segment::Segment;
use smaccel_base::internals::{Scrubbed, wipe_value, xor};
use zeroize::Zeroizing;

use crate::backend::{Backend, KeyTable};
use crate::gcm::usable_tag_len;
use crate::hash_key::HashKey;
use crate::padding::read_padding;
use crate::raw_mode::RawMode;
use crate::{BLOCK_LEN, BUFFER_BLOCKS, Block, BlockBuffer, Error, Sm4};

/// The length of a packet's result.
pub type Outcome = Result<usize, Error>;

/// One thread's part of a long packet.
pub type Task<'t> = Box<dyn FnMut() + Send + 't>;

/// A function that calls each task once, if there are threads to share them.
pub type Threads<'t> = Option<&'t (dyn Fn(&mut [Task<'_>]) + Sync)>;

/// A long packet is shared between threads in parts of this size.
const PART_LEN: usize = 128 << 10;

/// A mode, its direction, and the key of the packets that bring none.
#[derive(Clone)]
pub struct PacketCipher {
    mode: Mode,
    decrypts: bool,
    tag_len: usize,
    backend: Backend,
    shared: Option<Box<SharedKey>>,
}

#[derive(Clone)]
struct SharedKey {
    bytes: Zeroizing<[u8; 2 * BLOCK_LEN]>,
    /// From the first and the last 16 bytes.
    halves: [Sm4; 2],
    hash: Scrubbed<Option<HashKey>>,
}

#[allow(missing_docs)]
impl PacketCipher {
    pub fn new(backend: Backend, mode: Mode, decrypts: bool) -> Self {
        Self { mode, decrypts, tag_len: if mode == Mode::Gcm { BLOCK_LEN } else { 0 }, backend, shared: None }
    }

    pub fn with_key(self, key: &[u8]) -> Result<Self, Error> {
        let halves = self.key_halves(Some(key))?.map(|half| Sm4::on(self.backend, half));
        let hash = (self.mode == Mode::Gcm).then(|| HashKey::of(halves[0].forward())).into();
        let mut shared = Box::new(SharedKey { bytes: Default::default(), halves, hash });
        shared.bytes[..key.len()].copy_from_slice(key);
        Ok(Self { shared: Some(shared), ..self })
    }

    pub fn with_tag_len(self, len: usize) -> Result<Self, Error> {
        let tag_len =
            if self.mode == Mode::Gcm { usable_tag_len(len)? } else { return Err(Error::TagLength) };
        Ok(Self { tag_len, ..self })
    }

    pub fn mode(&self) -> Mode {
        self.mode
    }

    pub fn decrypts(&self) -> bool {
        self.decrypts
    }

    pub fn tag_len(&self) -> usize {
        self.tag_len
    }

    #[inline]
    pub fn raw_mode(&self) -> RawMode {
        match self.mode {
            Mode::Ecb | Mode::EcbPadded => RawMode::Ecb,
            Mode::Cbc | Mode::CbcPadded if self.decrypts => RawMode::CbcDecrypt,
            Mode::Cbc | Mode::CbcPadded => RawMode::CbcEncrypt,
            Mode::Ctr => RawMode::Ctr,
            Mode::Gcm => RawMode::Ctr32,
            Mode::Xts(standard) => RawMode::Xts(standard),
        }
    }

    #[inline]
    fn key_len(&self) -> usize {
        if matches!(self.mode, Mode::Xts(_)) { 2 * BLOCK_LEN } else { BLOCK_LEN }
    }

    pub fn run(&self, packets: &mut [Packet<'_>], results: &mut [Outcome], threads: Threads<'_>) {
        if self.mode != Mode::Gcm {
            return self.crypt(&mut self.segments(packets, results), threads);
        }
        self.run_gcm(&mut self.checked(packets, results), threads);
    }

    /// Sets every result as if each tag were right, and gives the packets whose lengths are.
    pub fn checked<'a>(
        &'a self,
        packets: &'a mut [Packet<'_>],
        results: &'a mut [Outcome],
    ) -> Vec<Checked<'a>> {
        let mut checked = Vec::with_capacity(packets.len());
        self.check_all(packets, results, |packet| checked.push(packet));
        checked
    }

    pub fn run_gcm(&self, packets: &mut [Checked<'_>], threads: Threads<'_>) {
        let mut table = KeyTable::new();
        for group in packets.chunks_mut(BUFFER_BLOCKS) {
            let keys = self.keys(group.iter().map(|packet| packet.segment.key), 0, false, &mut table);
            self.seal_or_open(keys, group, threads);
        }
    }

    /// Sets every result, and leaves the rest of the work to [`crypt`](Self::crypt) or a GPU. Not for GCM.
    pub fn segments<'a>(
        &'a self,
        packets: &'a mut [Packet<'_>],
        results: &'a mut [Outcome],
    ) -> Vec<Segment<'a>> {
        let mut segments = Vec::with_capacity(packets.len());
        let prepare = match self.mode {
            Mode::Xts(_) => Self::encrypt_tweaks,
            Mode::CbcPadded | Mode::EcbPadded if self.decrypts => Self::read_paddings,
            _ => {
                self.check_all(packets, results, |packet| segments.push(packet.segment));
                return segments;
            }
        };
        let (mut table, mut checked) = (KeyTable::new(), self.checked(packets, results));
        checked.chunks_mut(BUFFER_BLOCKS).for_each(|group| prepare(self, group, &mut table));
        for packet in &mut checked {
            segments.push(packet.segment.take_front(packet.segment.output.len()));
            wipe_value(&mut packet.segment.state);
        }
        segments
    }

    pub fn crypt(&self, segments: &mut [Segment<'_>], threads: Threads<'_>) {
        let (mode, mut table) = (self.raw_mode(), KeyTable::new());
        if mode == RawMode::CbcEncrypt {
            segments.sort_unstable_by_key(|segment| Reverse(segment.output.len()));
        }
        for group in segments.chunks_mut(BUFFER_BLOCKS) {
            let decrypts = self.decrypts && mode != RawMode::Ctr;
            let keys = self.keys(group.iter().map(|segment| segment.key), 0, decrypts, &mut table);
            match mode {
                RawMode::CbcEncrypt => keys.cbc_encrypt(group),
                _ => keys.crypt_parallel(mode, group, threads),
            }
            if let RawMode::Xts(standard) = mode {
                keys.steal(standard, decrypts, group);
                group.iter_mut().for_each(|segment| wipe_value(&mut segment.state));
            }
        }
    }

    #[inline(always)]
    fn check_all<'a>(
        &'a self,
        packets: &'a mut [Packet<'_>],
        results: &'a mut [Outcome],
        mut take: impl FnMut(Checked<'a>),
    ) {
        for (packet, result) in packets.iter_mut().zip(results) {
            if let Some(checked) = self.check(packet, result) {
                take(checked);
            }
        }
    }

    /// `half` says which 16 bytes of their whole keys these are.
    fn keys<'k, 'a>(
        &'k self,
        keys: impl ExactSizeIterator<Item = &'a Block> + Clone,
        half: usize,
        decrypts: bool,
        table: &'k mut KeyTable,
    ) -> Keys<'k> {
        match &self.shared {
            Some(shared) if keys.clone().all(|key| ptr::eq(key, &shared.bytes.as_chunks().0[half])) => {
                Keys::Shared(shared.halves[half].schedule(decrypts))
            }
            _ => Keys::expand(self.backend, keys, decrypts, table),
        }
    }

    fn encrypt_tweaks(&self, group: &mut [Checked<'_>], table: &mut KeyTable) {
        let mut tweaks = Wiped::<BlockBuffer>::default();
        tweaks.0.iter_mut().zip(&*group).for_each(|(tweak, packet)| *tweak = packet.segment.state);
        self.keys(group.iter().map(|packet| packet.tweak_key), 1, false, table)
            .crypt_each(&mut tweaks.0, group.len());
        group.iter_mut().zip(&tweaks.0).for_each(|(packet, tweak)| packet.segment.state = *tweak);
    }

    /// Decrypts the last blocks aside, so that a packet with bad padding is refused before it is changed.
    fn read_paddings(&self, group: &mut [Checked<'_>], table: &mut KeyTable) {
        let mut lasts = Wiped::<BlockBuffer>::default();
        for (last, packet) in lasts.0.iter_mut().zip(&*group) {
            *last = *packet.segment.input().last_chunk().expect("a padded ciphertext has a block");
        }
        self.keys(group.iter().map(|packet| packet.segment.key), 0, true, table)
            .crypt_each(&mut lasts.0, group.len());
        for (last, packet) in lasts.0.iter_mut().zip(group) {
            let input = packet.segment.input();
            if self.mode == Mode::CbcPadded {
                xor(last, input[..input.len() - BLOCK_LEN].last_chunk().unwrap_or(&packet.segment.state));
            }
            match read_padding(last) {
                Ok(padding) => *packet.result = Ok(input.len() - padding),
                Err(error) => packet.refuse(error),
            }
        }
    }
}
