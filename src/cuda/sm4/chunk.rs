//! One chunk of packets. Packets that lie end to end in a pinned buffer are copied from it, or to it, directly; the
//! rest go through the stream's own buffers.

use smaccel_sm4::BLOCK_LEN;
use smaccel_sm4::internals::Segment;

use super::plan::PacketWork;
use super::{COPIED_PER_TASK, Extent, Sm4Kernel, describe, preamble_len, start_preamble};
use crate::backend::Fault;
use crate::cpu::Workers;
use crate::cuda::device::Sizes;
use crate::cuda::pipeline::{Buffers, Staged, Staging, Transfer};
use crate::pinned::pinned_bytes_from;

struct Placed<'a> {
    segment: Segment<'a>,
    offset: usize,
    first_thread: u32,
}

/// A range of one pinned buffer that mirrors the chunk's data so far.
#[derive(Clone, Copy)]
struct PinnedRange {
    start: usize,
    buffer_left: usize,
}

impl PinnedRange {
    fn starting(bytes: &[u8]) -> Option<Self> {
        pinned_bytes_from(bytes).map(|buffer_left| Self { start: bytes.as_ptr().addr(), buffer_left })
    }

    #[inline]
    fn continues_with(&self, offset: usize, bytes: &[u8]) -> bool {
        bytes.as_ptr().expose_provenance() == self.start + offset && offset + bytes.len() <= self.buffer_left
    }
}

pub struct Chunk<'a> {
    placed: Vec<Placed<'a>>,
    data_len: usize,
    threads: u32,
    source: Option<PinnedRange>,
    /// Never in place: a copy that failed part way would lose data.
    target: Option<PinnedRange>,
}

impl<'a> Chunk<'a> {
    pub fn with_capacity(segments: usize) -> Self {
        Self { placed: Vec::with_capacity(segments), data_len: 0, threads: 0, source: None, target: None }
    }

    pub fn data_len(&self) -> usize {
        self.data_len
    }

    fn next_offset(&self) -> usize {
        self.data_len.next_multiple_of(BLOCK_LEN)
    }

    /// The bytes that one more segment could have.
    pub fn room_within(&self, chunk_bytes: usize) -> usize {
        chunk_bytes.saturating_sub(preamble_len(self.placed.len() + 1) + self.next_offset())
    }

    /// The pinned ranges, as they would be after `next`. A gap after a short block belongs to someone else.
    fn ranges_with(&self, next: &mut Segment<'_>) -> [Option<PinnedRange>; 2] {
        let (offset, is_apart) = (self.data_len, !next.is_in_place());
        let [source, target] = match offset {
            0 => [PinnedRange::starting(next.input()), PinnedRange::starting(next.output())],
            _ if offset.is_multiple_of(BLOCK_LEN) => [self.source, self.target],
            _ => [None, None],
        };
        [
            source.filter(|range| range.continues_with(offset, next.input())),
            target.filter(|range| is_apart && range.continues_with(offset, next.output())),
        ]
    }

    pub fn would_lose_direct_copy(&self, next: &mut Segment<'_>) -> bool {
        self.ranges_with(next).map(|range| range.is_some()) != [self.source.is_some(), self.target.is_some()]
    }

    pub fn push(&mut self, kernel: Sm4Kernel, mut segment: Segment<'a>) {
        [self.source, self.target] = self.ranges_with(&mut segment);
        let (offset, len) = (self.next_offset(), segment.input().len());
        self.placed.push(Placed { segment, offset, first_thread: self.threads });
        (self.data_len, self.threads) = (offset + len, self.threads + kernel.team(len));
    }

    fn sizes(&self) -> Sizes {
        Sizes { input: preamble_len(self.placed.len()) + self.data_len, output: self.data_len }
    }

    /// The bytes of the stream's host buffers that the chunk uses.
    fn staged(&self) -> Sizes {
        let unless = |range: Option<PinnedRange>| if range.is_some() { 0 } else { self.data_len };
        Sizes { input: preamble_len(self.placed.len()) + unless(self.source), output: unless(self.target) }
    }

    pub fn pack(
        &self,
        kernel: Sm4Kernel,
        workers: &Workers,
        staging: Staging<'_>,
    ) -> Result<Transfer, Fault> {
        let (preamble_len, staged) = (preamble_len(self.placed.len()), self.staged());
        let Buffers { input: buffer, on_device: (input, output) } = staging.reserve(self.sizes())?;
        let (preamble, data) = buffer[..staged.input].split_at_mut(preamble_len);
        let descriptions = start_preamble(preamble, (input + preamble_len as u64, output), self.threads);
        workers.for_each_chunk(descriptions, 4096, |task, descriptions| {
            for (description, Placed { segment, offset, first_thread }) in
                descriptions.iter_mut().zip(&self.placed[task * 4096..])
            {
                let extent = Extent { offset: *offset, len: segment.input().len() };
                *description =
                    describe(segment.key, &segment.state, extent, *first_thread, kernel.team(extent.len));
            }
        });
        workers.for_each_chunk(data, COPIED_PER_TASK, |task, window| {
            self.gather(task * COPIED_PER_TASK, window)
        });

        let [source, target] = [self.source, self.target].map(|range| range.map(|range| range.start as u64));
        Ok(Transfer {
            staged,
            source,
            target,
            ..Transfer::staged(kernel.kernel, self.threads as usize, self.sizes())
        })
    }

    /// Fills the part of the staged data that starts at `start`.
    fn gather(&self, start: usize, window: &mut [u8]) {
        let (first, end) =
            (self.placed.partition_point(|placed| placed.offset <= start) - 1, start + window.len());
        for Placed { segment, offset, .. } in
            self.placed[first..].iter().take_while(|placed| placed.offset < end)
        {
            let (from, to) = (start.max(*offset), end.min(offset + segment.input().len()));
            window[from - start..to - start].copy_from_slice(&segment.input()[from - offset..to - offset]);
        }
    }

    /// Copies the staged results to their packets. Only this changes data in place.
    pub fn commit(mut self, workers: &Workers, staged: &Staged<'_, PacketWork<'_, '_, 'a>>) {
        if self.target.is_some() {
            return;
        }
        let mut parts: Vec<(usize, usize, &mut [u8])> = Vec::with_capacity(self.placed.len());
        for (index, Placed { segment, offset, .. }) in self.placed.iter_mut().enumerate() {
            let cut = (*offset..).step_by(COPIED_PER_TASK).zip(segment.output().chunks_mut(COPIED_PER_TASK));
            parts.extend(cut.map(|(offset, part)| (index, offset, part)));
        }
        let parts_per_task = parts.len().div_ceil(self.data_len.div_ceil(COPIED_PER_TASK));
        workers.for_each_chunk(&mut parts, parts_per_task, |_, parts| {
            for (index, offset, part) in parts {
                let Ok(((), bytes)) = staged.release(*index, *offset, part.len());
                part.copy_from_slice(bytes);
            }
        });
    }

    pub fn into_segments(self) -> impl Iterator<Item = Segment<'a>> {
        self.placed.into_iter().map(|placed| placed.segment)
    }
}
