//! Consecutive blocks under one key: what is left of a packet once it is checked.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::mem::take;
use core::ops::Range;

use cipher::inout::InOutBuf;

use super::{PART_LEN, Task, Threads};
use crate::Block;
use crate::backend::Schedule;
use crate::raw_mode::RawMode;

/// A checked packet, or a part of one: all that is left to do is the cipher.
pub struct Segment<'a> {
    pub key: &'a Block,
    /// The [mode's state](RawMode) before its first block.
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
    pub fn split_front(&mut self, mode: RawMode, len: usize) -> Self {
        let front = self.take_front(len);
        mode.skipper(len)(&mut self.state, front.input());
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

    /// If the segment is long, gives threads its leading parts, and moves its state past them. Returns their length,
    /// which stops short of any bytes that XTS steals.
    pub(super) fn split_across_threads(
        &mut self,
        mode: RawMode,
        key: Schedule<'_>,
        threads: Threads<'_>,
    ) -> usize {
        let parts = self.output.len().saturating_sub(mode.stolen_len(self.output.len())) / PART_LEN;
        let (Some(threads), 2..) = (threads, parts) else { return 0 };
        let (skip, mut rest) = (mode.skipper(PART_LEN), self.reborrow());
        let part = |_| -> Task<'_> {
            let mut part = rest.take_front(PART_LEN);
            skip(&mut rest.state, part.input());
            Box::new(move || {
                let (state, data) = part.buffers(0..PART_LEN);
                key.apply(mode, state, data);
            })
        };
        threads(&mut (0..parts).map(part).collect::<Vec<_>>());
        self.state = rest.state;
        parts * PART_LEN
    }
}

impl AsMut<Self> for Segment<'_> {
    fn as_mut(&mut self) -> &mut Self {
        self
    }
}
