//! The parallel modes on pieces too short for a set of their own, packed end to end for the multi-key rounds.

use arrayvec::ArrayVec;
use smaccel_base::internals::xor;

use super::Segment;
use super::group::{Keys, Wiped};
use crate::backend::Slots;
use crate::raw_mode::{Blocks, Cursor, Layout, RawMode};
use crate::{BLOCK_LEN, BUFFER_BLOCKS, BUFFER_LEN, Block, BlockBuffer, XtsStandard, gcm};

/// One block at a time, as an integer with the block's bytes in memory.
struct Scalar;

impl Blocks for u128 {
    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        self ^ other
    }

    #[inline(always)]
    fn previous_blocks(self, before: Self) -> Self {
        before
    }
}

impl Layout for Scalar {
    type Blocks = u128;
    type Counters = u128;
    type Tweaks = Block;

    #[inline(always)]
    fn counters(first: u128) -> u128 {
        first
    }

    #[inline(always)]
    fn next_counters(next: &mut u128) -> u128 {
        core::mem::replace(next, gcm::advanced(*next, 1)).to_be()
    }

    #[inline(always)]
    fn tweaks(_: XtsStandard, first: Block) -> Block {
        first
    }

    #[inline(always)]
    fn next_tweaks(standard: XtsStandard, next: &mut Block) -> u128 {
        let mut tweak = [[0; BLOCK_LEN]];
        standard.fill(&mut tweak, next);
        u128::from_ne_bytes(tweak[0])
    }
}

/// A buffer that is being filled with the blocks of several segments.
pub struct Staging<'k, 'a> {
    keys: Keys<'k>,
    mode: RawMode,
    blocks: Wiped<BlockBuffer>,
    addends: Wiped<BlockBuffer>,
    slots: Slots,
    used: usize,
    /// The first block of each part, and where it goes.
    targets: ArrayVec<(usize, &'a mut [u8]), BUFFER_BLOCKS>,
}

impl<'k, 'a> Staging<'k, 'a> {
    pub fn new(keys: Keys<'k>, mode: RawMode) -> Self {
        let (blocks, addends, targets) = Default::default();
        Self { keys, mode, blocks, addends, slots: [0; BUFFER_BLOCKS], used: 0, targets }
    }

    /// Returns the state after the segment.
    #[inline]
    pub fn add(&mut self, key: usize, mut segment: Segment<'a>) -> Block {
        // A set's keys must all lie in one vector of the table.
        if let (Keys::Own(backend, _), Some(&last)) = (self.keys, self.slots[..self.used].last())
            && (last as usize ^ key) >= backend.lanes()
        {
            self.used = self.used.next_multiple_of(backend.lanes());
        }
        while !segment.output.is_empty() {
            if self.used == BUFFER_BLOCKS {
                self.flush();
            }
            let part = segment.take_front(segment.output.len().min(BUFFER_LEN - self.used * BLOCK_LEN));
            let (first, end) = (self.used, self.used + part.output.len().div_ceil(BLOCK_LEN));
            let (blocks, addends) = (&mut self.blocks.0[first..end], &mut self.addends.0[first..end]);
            self.mode.specialize(
                #[inline(always)]
                |mode| read_input(mode, &mut segment.state, part.input(), blocks, addends),
            );
            self.slots[first..end].fill(key as u32);
            self.targets.push((first, part.output));
            self.used = end;
        }
        segment.state
    }

    pub fn flush(&mut self) {
        self.keys.crypt(&self.slots, &mut self.blocks.0, self.used);
        if self.mode != RawMode::Ecb {
            xor(self.blocks.0[..self.used].as_flattened_mut(), self.addends.0.as_flattened());
        }
        for (first, target) in self.targets.drain(..) {
            target.copy_from_slice(&self.blocks.0[first..].as_flattened()[..target.len()]);
        }
        self.used = 0;
    }
}

/// Fills in the cipher's input and the addend of each block (ECB has none), and moves `state` past them.
#[inline(always)]
fn read_input(mode: RawMode, state: &mut Block, input: &[u8], blocks: &mut [Block], addends: &mut [Block]) {
    let (mut cursor, (whole, short)) = (Cursor::<Scalar>::start(mode, state, input), input.as_chunks());
    for ((block, addend), input) in blocks.iter_mut().zip(&mut *addends).zip(whole) {
        let step = cursor.step(u128::from_ne_bytes(*input));
        *block = step.cipher_input.to_ne_bytes();
        if mode != RawMode::Ecb {
            *addend = step.addend.to_ne_bytes();
        }
    }
    // Only counter modes have a short block, and their addend is the input.
    if !short.is_empty() {
        blocks[whole.len()] = cursor.step(0).cipher_input.to_ne_bytes();
        addends[whole.len()][..short.len()].copy_from_slice(short);
    }
    cursor.finish(state, input.len(), &0);
}
