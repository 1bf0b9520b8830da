//! A run of blocks under one key, and the ways in which the modes walk along one.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::mem::take;
use core::ops::Range;

use cipher::inout::InOutBuf;
use smaccel_base::internals::xor;

use super::{PART_LEN, Task, Threads};
use crate::backend::Schedule;
use crate::xts::stolen_len;
use crate::{BLOCK_LEN, Block, XtsStandard, gcm, gf128};

/// A checked packet, or a part of one: all that is left to do is the cipher.
pub struct Segment<'a> {
    pub key: &'a Block,
    /// The next block's counter or mask, or the ciphertext before it.
    pub state: Block,
    /// `None` in place. Otherwise it is as long as the output.
    pub(super) apart: Option<&'a [u8]>,
    pub(super) output: &'a mut [u8],
}

impl<'a> Segment<'a> {
    #[inline]
    pub fn input(&self) -> &[u8] {
        self.apart.unwrap_or(self.output)
    }

    #[inline]
    pub fn output(&mut self) -> &mut [u8] {
        self.output
    }

    #[inline]
    pub fn is_in_place(&self) -> bool {
        self.apart.is_none()
    }

    /// Takes the first `len` bytes, which are whole blocks, and moves the state past them.
    pub fn split_front(&mut self, walk: Walk, len: usize) -> Self {
        let front = self.take_front(len);
        walk.skipper(len)(&mut self.state, front.input());
        front
    }

    /// Takes the first `len` bytes, and leaves the state as it is.
    #[inline]
    pub(super) fn take_front(&mut self, len: usize) -> Self {
        let (output, apart);
        (output, self.output) = take(&mut self.output).split_at_mut(len);
        (apart, self.apart) = self.apart.map(|input| input.split_at(len)).unzip();
        Self { apart, output, ..*self }
    }

    #[inline]
    pub(super) fn reborrow(&mut self) -> Segment<'_> {
        Segment { output: self.output, ..*self }
    }

    /// The state, and the bytes in `range`.
    #[inline]
    pub(super) fn buffers(&mut self, range: Range<usize>) -> (&mut Block, InOutBuf<'_, '_, u8>) {
        let output = &mut self.output[range.clone()];
        let buffers = match self.apart {
            Some(input) => InOutBuf::new(&input[range], output).expect("a segment's buffers have one length"),
            None => output.into(),
        };
        (&mut self.state, buffers)
    }
}

impl AsMut<Self> for Segment<'_> {
    fn as_mut(&mut self) -> &mut Self {
        self
    }
}

/// How a mode gets from one block to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Walk {
    /// ECB.
    Alone,
    /// CBC encryption, the only one that cannot start in the middle.
    Chain,
    /// CBC decryption.
    Unchain,
    /// CTR.
    Count128,
    /// GCM.
    Count32,
    Xts(XtsStandard),
}

impl Walk {
    #[inline]
    pub fn takes(self, len: usize) -> bool {
        match self {
            Self::Alone | Self::Chain | Self::Unchain => len.is_multiple_of(BLOCK_LEN),
            Self::Count128 | Self::Count32 => true,
            Self::Xts(_) => len >= BLOCK_LEN,
        }
    }

    #[inline(always)]
    pub(crate) fn count(self, counter: &Block, blocks: usize) -> Block {
        let counter = u128::from_be_bytes(*counter);
        match self {
            Self::Count32 => gcm::advanced(counter, blocks as u32),
            _ => counter.wrapping_add(blocks as u128),
        }
        .to_be_bytes()
    }

    /// A function that moves a state past `len` bytes, given those bytes.
    fn skipper(self, len: usize) -> impl Fn(&mut Block, &[u8]) {
        let blocks = len / BLOCK_LEN;
        let factor = if matches!(self, Self::Xts(_)) { gf128::pow_vartime(gf128::X, blocks) } else { 1 };
        move |state, input| match self {
            Self::Alone => {}
            Self::Chain => unreachable!("CBC encryption is never cut"),
            Self::Unchain => *state = *input.last_chunk().unwrap_or(state),
            Self::Count128 | Self::Count32 => *state = self.count(state, blocks),
            Self::Xts(standard) => *state = standard.skip(*state, factor),
        }
    }

    /// If a segment is long, gives threads its leading parts, and moves its state past them. Returns their length,
    /// which stops short of any bytes that XTS steals.
    pub(super) fn spread(self, key: Schedule<'_>, segment: &mut Segment<'_>, threads: Threads<'_>) -> usize {
        let parts = segment.output.len().saturating_sub(self.left_len(segment.output.len())) / PART_LEN;
        let (Some(threads), 2..) = (threads, parts) else { return 0 };
        let (skip, mut rest) = (self.skipper(PART_LEN), segment.reborrow());
        let part = |_| -> Task<'_> {
            let mut part = rest.take_front(PART_LEN);
            skip(&mut rest.state, part.input());
            Box::new(move || {
                let (state, data) = part.buffers(0..PART_LEN);
                key.walk(self, state, data);
            })
        };
        threads(&mut (0..parts).map(part).collect::<Vec<_>>());
        segment.state = rest.state;
        parts * PART_LEN
    }

    /// The bytes at the end of a segment that the walk leaves to ciphertext stealing.
    #[inline]
    pub(super) fn left_len(self, len: usize) -> usize {
        if matches!(self, Self::Xts(_)) { stolen_len(len) } else { 0 }
    }

    /// Sets `blocks` and `addends` so that the output is the cipher of the one plus the other.
    #[inline]
    pub(super) fn stage(self, state: &mut Block, input: &[u8], blocks: &mut [Block], addends: &mut [Block]) {
        match self {
            Self::Alone => blocks.as_flattened_mut().copy_from_slice(input),
            Self::Chain => unreachable!("CBC encryption takes a lane"),
            Self::Unchain => {
                for ((block, addend), input) in blocks.iter_mut().zip(addends).zip(input.as_chunks().0) {
                    (*block, *addend) = (*input, core::mem::replace(state, *input));
                }
            }
            Self::Count128 | Self::Count32 => {
                let first = *state;
                blocks.iter_mut().enumerate().for_each(|(i, block)| *block = self.count(&first, i));
                addends.as_flattened_mut()[..input.len()].copy_from_slice(input);
                *state = self.count(&first, blocks.len());
            }
            Self::Xts(standard) => {
                standard.fill(addends, state);
                blocks.copy_from_slice(addends);
                xor(blocks.as_flattened_mut(), input);
            }
        }
    }
}
