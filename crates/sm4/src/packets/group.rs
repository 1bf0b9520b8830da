//! Up to a tile of segments, which share vectors.

use core::array::from_fn;

use arrayvec::ArrayVec;
use bytemuck::Zeroable;
use smaccel_base::internals::xor;

use super::{Segment, Threads, Walk};
use crate::backend::{Backend, KeyTable, Run, RunKeys, Schedule, Slots};
use crate::xts::stolen_len;
use crate::{BLOCK_LEN, Block, TILE_BLOCKS, TILE_LEN, Tile, XtsStandard, wipe};

/// A value that is wiped on drop.
pub struct Wiped<T: bytemuck::Pod>(pub T);

impl<T: bytemuck::Pod> Default for Wiped<T> {
    fn default() -> Self {
        Self(Zeroable::zeroed())
    }
}

impl<T: bytemuck::Pod> Drop for Wiped<T> {
    fn drop(&mut self) {
        wipe(&mut self.0);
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
        let (mut tile, count) = (Wiped::<Tile>::default(), keys.len());
        tile.0.iter_mut().zip(keys).for_each(|(slot, key)| *slot = *key);
        backend.expand_many(&tile.0, count, decrypts, table);
        Self::Own(backend, table)
    }

    /// Runs the first `count` blocks, each under the key of its own number.
    pub fn crypt_each(self, blocks: &mut Tile, count: usize) {
        const OWN_NUMBERS: Slots = {
            let (mut slots, mut i) = ([0; TILE_BLOCKS], 0);
            while i < TILE_BLOCKS {
                slots[i] = i as u32;
                i += 1;
            }
            slots
        };
        self.crypt(&OWN_NUMBERS, blocks, count);
    }

    fn crypt(self, slots: &Slots, blocks: &mut Tile, count: usize) {
        match self {
            Self::Shared(key) => key.crypt(blocks[..count].as_flattened_mut().into()),
            Self::Own(backend, table) => backend.crypt_mixed(table, slots, blocks, count),
        }
    }

    /// Runs every walk but [`Walk::Chain`]. A segment's blocks take sets of their own, except for a last few that
    /// would leave a set more than half empty. It leaves the bytes that XTS steals, and the state before them.
    pub fn crypt_parallel<'a>(
        self,
        walk: Walk,
        segments: &mut [impl AsMut<Segment<'a>>],
        threads: Threads<'_>,
    ) {
        let (backend, keys) = match self {
            Self::Shared(key) => (key.backend, RunKeys::Shared(key.keys)),
            Self::Own(backend, table) => (backend, RunKeys::Own(table)),
        };
        let set_len = backend.lanes() * BLOCK_LEN;
        let ends = |segment: &Segment<'_>| {
            let len = segment.output.len() - walk.left_len(segment.output.len());
            let last = len & (set_len - 1);
            (if 2 * last > set_len { len } else { len - last }, len)
        };
        let (mut runs, mut has_leftovers) = (ArrayVec::<_, TILE_BLOCKS>::new(), false);
        for (key, segment) in segments.iter_mut().map(AsMut::as_mut).enumerate() {
            let (end, len) = ends(segment);
            has_leftovers |= end < len;
            if end > 0 {
                let start = if threads.is_some() {
                    walk.spread(Schedule { backend, keys: keys.column(key) }, segment, threads)
                } else {
                    0
                };
                let (state, data) = segment.buffers(start..end);
                runs.push(Run { key, state, data });
            }
        }
        backend.crypt_runs(walk, keys, &mut runs);
        drop(runs);
        if !has_leftovers {
            return;
        }

        let mut stage = Stage::new(self, walk);
        for (key, segment) in segments.iter_mut().map(AsMut::as_mut).enumerate() {
            let (start, end) = ends(segment);
            if start < end {
                let mut rest = Segment { output: segment.output, ..*segment };
                rest.take_front(start);
                segment.state = stage.add(key, rest.take_front(end - start));
            }
        }
        stage.flush();
    }

    /// Ends the sectors that have a short block, after [`crypt_parallel`](Self::crypt_parallel).
    pub fn steal(self, standard: XtsStandard, decrypts: bool, segments: &mut [Segment<'_>]) {
        let mut ends = ArrayVec::<_, TILE_BLOCKS>::new();
        for (key, segment) in segments.iter_mut().enumerate() {
            let (len, mut end) = (segment.output.len(), segment.reborrow());
            end.take_front(len - stolen_len(len));
            if !end.output.is_empty() {
                end.apart.inspect(|input| end.output.copy_from_slice(input));
                ends.push((key, Wiped(standard.stealing_masks(end.state, decrypts)), end.output));
            }
        }
        if ends.is_empty() {
            return;
        }
        let mut blocks = Wiped::<Tile>::default();
        for turn in 0..2 {
            for (key, masks, end) in &ends {
                blocks.0[*key] = from_fn(|i| end[i] ^ masks.0[turn][i]);
            }
            self.crypt_each(&mut blocks.0, ends[ends.len() - 1].0 + 1);
            for (key, masks, end) in &mut ends {
                let (block, short) = end.split_at_mut(BLOCK_LEN);
                block.copy_from_slice(&blocks.0[*key]);
                xor(block, &masks.0[turn]);
                if turn == 0 {
                    short.swap_with_slice(&mut block[..short.len()]);
                }
            }
        }
    }

    /// CBC encryption, a segment a lane. The longest must come first, so that lanes empty from the end.
    pub fn chain(self, segments: &mut [Segment<'_>]) {
        let ivs: Tile = from_fn(|i| segments.get(i).map_or([0; BLOCK_LEN], |segment| segment.state));
        let whole = segments.iter_mut().map(|segment| segment.buffers(0..segment.output.len()).1);
        let mut packets: ArrayVec<_, TILE_BLOCKS> = whole.collect();
        match self {
            Self::Own(backend, table) => backend.chain_many(table, &ivs, &mut packets),
            Self::Shared(key) => {
                let mut table = KeyTable::new();
                table.fill(key.keys);
                key.backend.chain_many(&table, &ivs, &mut packets);
            }
        }
    }
}

/// A tile that is being filled with the blocks of several segments.
struct Stage<'k, 'a> {
    keys: Keys<'k>,
    walk: Walk,
    blocks: Wiped<Tile>,
    addends: Wiped<Tile>,
    slots: Slots,
    used: usize,
    /// The first block of each part, and where it goes.
    targets: ArrayVec<(usize, &'a mut [u8]), TILE_BLOCKS>,
}

impl<'k, 'a> Stage<'k, 'a> {
    fn new(keys: Keys<'k>, walk: Walk) -> Self {
        let (blocks, addends, targets) = Default::default();
        Self { keys, walk, blocks, addends, slots: [0; TILE_BLOCKS], used: 0, targets }
    }

    /// Returns the state after the segment.
    #[inline]
    fn add(&mut self, key: usize, mut segment: Segment<'a>) -> Block {
        // A set draws on one vector of keys.
        if let (Keys::Own(backend, _), Some(&last)) = (self.keys, self.slots[..self.used].last())
            && (last as usize ^ key) >= backend.lanes()
        {
            self.used = self.used.next_multiple_of(backend.lanes());
        }
        while !segment.output.is_empty() {
            if self.used == TILE_BLOCKS {
                self.flush();
            }
            let part = segment.take_front(segment.output.len().min(TILE_LEN - self.used * BLOCK_LEN));
            let (first, end) = (self.used, self.used + part.output.len().div_ceil(BLOCK_LEN));
            let (blocks, addends) = (&mut self.blocks.0[first..end], &mut self.addends.0[first..end]);
            self.walk.stage(&mut segment.state, part.input(), blocks, addends);
            self.slots[first..end].fill(key as u32);
            self.targets.push((first, part.output));
            self.used = end;
        }
        segment.state
    }

    fn flush(&mut self) {
        self.keys.crypt(&self.slots, &mut self.blocks.0, self.used);
        if self.walk != Walk::Alone {
            xor(self.blocks.0[..self.used].as_flattened_mut(), self.addends.0.as_flattened());
        }
        for (first, target) in self.targets.drain(..) {
            target.copy_from_slice(&self.blocks.0[first..].as_flattened()[..target.len()]);
        }
        self.used = 0;
    }
}
