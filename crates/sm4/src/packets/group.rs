//! A group: up to 64 segments, which share vectors and one table of keys.

use core::array::from_fn;

use arrayvec::ArrayVec;
use bytemuck::Zeroable;
use smaccel_base::internals::{wipe_value, xor};

use super::staging::Staging;
use super::{Segment, Threads};
use crate::backend::{Backend, Job, JobKeys, KeyTable, Schedule, Slots};
use crate::raw_mode::RawMode;
use crate::xts::stolen_len;
use crate::{BLOCK_LEN, BUFFER_BLOCKS, Block, BlockBuffer, XtsStandard};

/// A value that is wiped on drop.
pub struct Wiped<T: bytemuck::Pod>(pub T);

impl<T: bytemuck::Pod> Default for Wiped<T> {
    fn default() -> Self {
        Self(Zeroable::zeroed())
    }
}

impl<T: bytemuck::Pod> Drop for Wiped<T> {
    fn drop(&mut self) {
        wipe_value(&mut self.0);
    }
}

/// The keys of a group, in one direction.
#[derive(Clone, Copy)]
pub enum Keys<'k> {
    Shared(Schedule<'k>),
    Own(Backend, &'k KeyTable),
}

impl<'k> Keys<'k> {
    pub fn expand<'a>(
        backend: Backend,
        keys: impl ExactSizeIterator<Item = &'a Block>,
        decrypts: bool,
        table: &'k mut KeyTable,
    ) -> Self {
        let (mut buffer, count) = (Wiped::<BlockBuffer>::default(), keys.len());
        buffer.0.iter_mut().zip(keys).for_each(|(slot, key)| *slot = *key);
        backend.expand_many(&buffer.0, count, decrypts, table);
        Self::Own(backend, table)
    }

    /// Runs the first `count` blocks, each under the key of its own number.
    pub fn crypt_each(self, blocks: &mut BlockBuffer, count: usize) {
        const OWN_NUMBERS: Slots = {
            let (mut slots, mut i) = ([0; BUFFER_BLOCKS], 0);
            while i < BUFFER_BLOCKS {
                slots[i] = i as u32;
                i += 1;
            }
            slots
        };
        self.crypt(&OWN_NUMBERS, blocks, count);
    }

    /// Runs the first `count` blocks, each under the key that its slot names.
    pub fn crypt(self, slots: &Slots, blocks: &mut BlockBuffer, count: usize) {
        match self {
            Self::Shared(key) => key.crypt(blocks[..count].as_flattened_mut().into()),
            Self::Own(backend, table) => backend.crypt_multi_key(table, slots, blocks, count),
        }
    }

    /// Runs a parallel mode. Each segment becomes a job, with sets of its own. Its last blocks, if they would fill at
    /// most half a set, are staged with those of other segments instead.
    ///
    /// The bytes that XTS steals are left undone, with each segment's state just before them.
    pub fn crypt_parallel<'a>(
        self,
        mode: RawMode,
        segments: &mut [impl AsMut<Segment<'a>>],
        threads: Threads<'_>,
    ) {
        let (backend, keys) = match self {
            Self::Shared(key) => (key.backend, JobKeys::Shared(key.keys)),
            Self::Own(backend, table) => (backend, JobKeys::Own(table)),
        };
        let set_len = backend.lanes() * BLOCK_LEN;
        let ends = |segment: &Segment<'_>| {
            let len = segment.output.len() - mode.stolen_len(segment.output.len());
            let last = len & (set_len - 1);
            (if 2 * last > set_len { len } else { len - last }, len)
        };
        let (mut jobs, mut has_leftovers) = (ArrayVec::<_, BUFFER_BLOCKS>::new(), false);
        for (key, segment) in segments.iter_mut().map(AsMut::as_mut).enumerate() {
            let (end, len) = ends(segment);
            has_leftovers |= end < len;
            if end > 0 {
                let start = if threads.is_some() {
                    segment.split_across_threads(mode, Schedule { backend, keys: keys.column(key) }, threads)
                } else {
                    0
                };
                let (state, data) = segment.buffers(start..end);
                jobs.push(Job { key, state, data });
            }
        }
        backend.crypt_jobs(mode, keys, &mut jobs);
        drop(jobs);
        if !has_leftovers {
            return;
        }

        let mut staging = Staging::new(self, mode);
        for (key, segment) in segments.iter_mut().map(AsMut::as_mut).enumerate() {
            let (start, end) = ends(segment);
            if start < end {
                let mut rest = Segment { output: segment.output, ..*segment };
                rest.take_front(start);
                segment.state = staging.add(key, rest.take_front(end - start));
            }
        }
        staging.flush();
    }

    /// Ends the sectors that have a short block, after [`crypt_parallel`](Self::crypt_parallel).
    pub fn steal(self, standard: XtsStandard, decrypts: bool, segments: &mut [Segment<'_>]) {
        let mut ends = ArrayVec::<_, BUFFER_BLOCKS>::new();
        for (key, segment) in segments.iter_mut().enumerate() {
            let (len, mut end) = (segment.output.len(), segment.reborrow());
            end.take_front(len - stolen_len(len));
            if !end.output.is_empty() {
                end.apart.inspect(|input| end.output.copy_from_slice(input));
                ends.push((key, Wiped(standard.stealing_tweaks(end.state, decrypts)), end.output));
            }
        }
        if ends.is_empty() {
            return;
        }
        let mut blocks = Wiped::<BlockBuffer>::default();
        for turn in 0..2 {
            for (key, tweaks, end) in &ends {
                blocks.0[*key] = from_fn(|i| end[i] ^ tweaks.0[turn][i]);
            }
            self.crypt_each(&mut blocks.0, ends[ends.len() - 1].0 + 1);
            for (key, tweaks, end) in &mut ends {
                let (block, short) = end.split_at_mut(BLOCK_LEN);
                block.copy_from_slice(&blocks.0[*key]);
                xor(block, &tweaks.0[turn]);
                if turn == 0 {
                    short.swap_with_slice(&mut block[..short.len()]);
                }
            }
        }
    }

    /// CBC encryption, a segment a lane. The longest must come first, so that lanes empty from the end.
    pub fn cbc_encrypt(self, segments: &mut [Segment<'_>]) {
        let ivs: BlockBuffer = from_fn(|i| segments.get(i).map_or([0; BLOCK_LEN], |segment| segment.state));
        let whole = segments.iter_mut().map(|segment| segment.buffers(0..segment.output.len()).1);
        let mut packets: ArrayVec<_, BUFFER_BLOCKS> = whole.collect();
        match self {
            Self::Own(backend, table) => backend.cbc_encrypt_many(table, &ivs, &mut packets),
            Self::Shared(key) => {
                let mut table = KeyTable::new();
                table.fill(key.keys);
                key.backend.cbc_encrypt_many(&table, &ivs, &mut packets);
            }
        }
    }
}
