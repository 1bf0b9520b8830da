//! The modes of operation, without padding, tags or ciphertext stealing.
//!
//! Every parallel mode has the form `output = cipher(block) ^ addend`. [`Cursor`] makes the block and the addend, for
//! every back end; a [`Layout`] says only how many blocks move at once, and how they lie in vectors.

use core::mem::replace;

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};

use crate::{BLOCK_LEN, Block, XtsStandard, gcm, gf128, xts};

/// How a mode gets from one block to the next. Its *state* is one block: the next counter, the next encrypted tweak,
/// or the previous ciphertext.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RawMode {
    /// ECB, in either direction.
    Ecb,
    /// CBC encryption, the only mode that is not parallel.
    CbcEncrypt,
    /// CBC decryption.
    CbcDecrypt,
    /// CTR, with a 128-bit counter.
    Ctr,
    /// GCM's CTR, in which only the last 32 bits count.
    Ctr32,
    /// XTS, in either direction.
    Xts(XtsStandard),
}

impl RawMode {
    /// Whether a message may have `len` bytes.
    #[inline]
    pub fn takes(self, len: usize) -> bool {
        match self {
            Self::Ecb | Self::CbcEncrypt | Self::CbcDecrypt => len.is_multiple_of(BLOCK_LEN),
            Self::Ctr | Self::Ctr32 => true,
            Self::Xts(_) => len >= BLOCK_LEN,
        }
    }

    /// The bytes at the end of a message that are left to ciphertext stealing.
    #[inline]
    pub(crate) fn stolen_len(self, len: usize) -> usize {
        if matches!(self, Self::Xts(_)) { xts::stolen_len(len) } else { 0 }
    }

    /// Calls `work` with this parallel mode as a constant, so that each mode gets a loop with no `match` inside it.
    #[inline(always)]
    pub(crate) fn specialize(self, mut work: impl FnMut(Self)) {
        match self {
            Self::Ecb => work(Self::Ecb),
            Self::CbcEncrypt => unreachable!("CBC encryption is not parallel"),
            Self::CbcDecrypt => work(Self::CbcDecrypt),
            Self::Ctr => work(Self::Ctr),
            Self::Ctr32 => work(Self::Ctr32),
            Self::Xts(XtsStandard::Gb) => work(Self::Xts(XtsStandard::Gb)),
            Self::Xts(XtsStandard::Ieee) => work(Self::Xts(XtsStandard::Ieee)),
        }
    }

    /// Moves `state` past `input`, in the modes where that is cheap. XTS's stays as it is.
    #[inline(always)]
    pub(crate) fn advance(self, state: &mut Block, input: &[u8]) {
        let (counter, blocks) = (u128::from_be_bytes(*state), input.len() / BLOCK_LEN);
        match self {
            Self::Ecb | Self::Xts(_) => {}
            Self::CbcEncrypt => unreachable!("CBC encryption is not parallel"),
            Self::CbcDecrypt => *state = *input.last_chunk().unwrap_or(state),
            Self::Ctr => *state = counter.wrapping_add(blocks as u128).to_be_bytes(),
            Self::Ctr32 => *state = gcm::advanced(counter, blocks as u32).to_be_bytes(),
        }
    }

    /// A function that moves a state past `len` bytes, given those bytes, without the cipher.
    pub(crate) fn skipper(self, len: usize) -> impl Fn(&mut Block, &[u8]) {
        let factor =
            if matches!(self, Self::Xts(_)) { gf128::pow_vartime(gf128::X, len / BLOCK_LEN) } else { 1 };
        move |state, input| match self {
            Self::Xts(standard) => *state = standard.skip(*state, factor),
            _ => self.advance(state, input),
        }
    }
}

/// A fixed number of consecutive blocks, in the order of memory.
pub trait Blocks: Pod {
    fn xor(self, other: Self) -> Self;

    /// The block before each of these: the last of `before`, then all but the last of `self`.
    fn previous_blocks(self, before: Self) -> Self;
}

/// The form in which the rounds take their blocks, and the fastest way to make counters and tweaks for it.
pub trait Layout {
    type Blocks: Blocks;
    type Counters: Zeroable;
    type Tweaks: Zeroable;

    /// From the order of memory to the rounds' form.
    #[inline(always)]
    fn arrange(blocks: Self::Blocks) -> Self::Blocks {
        blocks
    }

    fn counters(first: u128) -> Self::Counters;

    /// Already in the rounds' form. Only the last 32 bits count: [`Cursor`] handles a carry out of them.
    fn next_counters(counters: &mut Self::Counters) -> Self::Blocks;

    fn tweaks(standard: XtsStandard, first: Block) -> Self::Tweaks;

    /// In the order of memory.
    fn next_tweaks(standard: XtsStandard, tweaks: &mut Self::Tweaks) -> Self::Blocks;
}

/// The output of these blocks is `cipher(cipher_input) ^ addend`.
#[derive(Clone, Copy, Zeroable)]
pub struct Step<B> {
    /// In the rounds' form.
    pub cipher_input: B,
    /// In the order of memory.
    pub addend: B,
}

/// A parallel mode's place in a message. Each mode uses only its own fields.
pub struct Cursor<L: Layout> {
    mode: RawMode,
    previous_ciphertext: L::Blocks,
    next_counter: u128,
    counters: L::Counters,
    tweaks: L::Tweaks,
}

impl<L: Layout> Cursor<L> {
    const BLOCKS: usize = size_of::<L::Blocks>() / BLOCK_LEN;

    #[inline(always)]
    pub fn new(mode: RawMode, state: Block) -> Self {
        let (mut previous, mut counters, mut tweaks) =
            ([L::Blocks::zeroed()], L::Counters::zeroed(), L::Tweaks::zeroed());
        let next_counter = u128::from_be_bytes(state);
        match mode {
            RawMode::Ecb | RawMode::CbcEncrypt => {}
            RawMode::CbcDecrypt => cast_slice_mut(&mut previous)[Self::BLOCKS - 1] = state,
            RawMode::Ctr | RawMode::Ctr32 => counters = L::counters(next_counter),
            RawMode::Xts(standard) => tweaks = L::tweaks(standard, state),
        }
        Self { mode, previous_ciphertext: previous[0], next_counter, counters, tweaks }
    }

    /// A cursor for `input`. This and [`finish`](Self::finish) together move `state` past it.
    #[inline(always)]
    pub fn start(mode: RawMode, state: &mut Block, input: &[u8]) -> Self {
        let cursor = Self::new(mode, *state);
        // Now, as output in place will overwrite the ciphertext that CBC needs.
        mode.advance(state, input);
        cursor
    }

    #[inline(always)]
    pub fn step(&mut self, input: L::Blocks) -> Step<L::Blocks> {
        let (cipher_input, addend) = match self.mode {
            RawMode::CbcDecrypt => {
                (L::arrange(input), input.previous_blocks(replace(&mut self.previous_ciphertext, input)))
            }
            RawMode::Ctr | RawMode::Ctr32 => (self.next_counters(), input),
            RawMode::Xts(standard) => {
                let tweaks = L::next_tweaks(standard, &mut self.tweaks);
                (L::arrange(input.xor(tweaks)), tweaks)
            }
            // `advance` has refused CBC encryption.
            RawMode::Ecb | RawMode::CbcEncrypt => (L::arrange(input), Zeroable::zeroed()),
        };
        Step { cipher_input, addend }
    }

    /// Sets XTS's state to the first tweak that `len` bytes left unused. After a short step that is in its addend.
    #[inline(always)]
    pub fn finish(mut self, state: &mut Block, len: usize, last_addend: &L::Blocks) {
        if let RawMode::Xts(standard) = self.mode {
            *state = match len / BLOCK_LEN % Self::BLOCKS {
                0 => cast_slice(&[L::next_tweaks(standard, &mut self.tweaks)])[0],
                used => cast_slice(core::slice::from_ref(last_addend))[used],
            };
        }
    }

    /// CTR's counter is public, so a carry may branch. GCM's may be secret, but never carries.
    #[inline(always)]
    fn next_counters(&mut self) -> L::Blocks {
        let first = self.next_counter;
        self.next_counter = first.wrapping_add(Self::BLOCKS as u128);
        if self.mode == RawMode::Ctr && (self.next_counter as u32) < first as u32 {
            let mut blocks = [L::Blocks::zeroed()];
            write_counters(first, cast_slice_mut(&mut blocks));
            self.counters = L::counters(self.next_counter);
            return L::arrange(blocks[0]);
        }
        L::next_counters(&mut self.counters)
    }
}

#[cold]
fn write_counters(first: u128, blocks: &mut [Block]) {
    (0..).zip(blocks).for_each(|(offset, block)| *block = first.wrapping_add(offset).to_be_bytes());
}
