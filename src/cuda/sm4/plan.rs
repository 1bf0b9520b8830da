//! Cuts and joins segments into chunks, one at a time, so that planning overlaps the copies.

use std::convert::Infallible;

use smaccel_sm4::BLOCK_LEN;
use smaccel_sm4::internals::Segment;

use super::chunk::Chunk;
use super::feeders::{Backlog, CHUNKS_IN_FLIGHT};
use super::{CHUNK_BYTES, MAX_UNCUT_LEN, MIN_DIRECT_LEN, Sm4Kernel, preamble_len};
use crate::backend::Fault;
use crate::cpu::Workers;
use crate::cuda::pipeline::{Staged, Staging, Transfer, Work};

/// One feeder's share of a batch of packets.
pub struct PacketWork<'w, 's, 'a> {
    workers: &'w Workers,
    kernel: Sm4Kernel,
    chunk_bytes: usize,
    backlog: &'w mut Backlog<'s, Segment<'a>>,
}

impl<'w, 's, 'a> PacketWork<'w, 's, 'a> {
    /// Tests give a chunk's size in blocks.
    pub fn new(
        workers: &'w Workers,
        kernel: Sm4Kernel,
        backlog: &'w mut Backlog<'s, Segment<'a>>,
        chunk_blocks: Option<usize>,
    ) -> Self {
        let chunk_bytes = chunk_blocks.map_or(CHUNK_BYTES, |blocks| preamble_len(1) + blocks * BLOCK_LEN);
        Self { workers, kernel, chunk_bytes, backlog }
    }

    /// Moves on to a segment of this piece that the GPU can take.
    fn has_more(&mut self) -> bool {
        while let Some(len) = self.backlog.waiting.front().map(|segment| segment.input().len()) {
            match len {
                0 => drop(self.backlog.waiting.pop_front()),
                _ if self.kernel.is_serial && len > MAX_UNCUT_LEN => {
                    self.backlog.left_to_cpu.extend(self.backlog.waiting.pop_front())
                }
                _ => return true,
            }
        }
        false
    }
}

// SAFETY: a chunk lays its input out as `kernels/abi.h` says. Its pinned ranges are exactly its segments' bytes, which
// it borrows.
unsafe impl<'a> Work for PacketWork<'_, '_, 'a> {
    type Chunk = Chunk<'a>;
    /// These modes do not authenticate.
    type Record = ();
    type Refusal = Infallible;

    const CHUNKS_IN_FLIGHT: usize = CHUNKS_IN_FLIGHT;
    const HOLDS_SECRETS: bool = true;

    fn chunks_in_flight(&self) -> usize {
        self.backlog.chunks_in_flight
    }

    fn next_chunk(&mut self) -> Option<Chunk<'a>> {
        while !self.has_more() {
            self.backlog.refill()?;
        }
        let mut chunk = Chunk::with_capacity(self.backlog.waiting.len());
        while self.has_more() {
            let (next, room) = (&mut self.backlog.waiting[0], chunk.room_within(self.chunk_bytes));
            if chunk.data_len() >= MIN_DIRECT_LEN && chunk.would_lose_direct_copy(next) {
                break;
            }
            if next.input().len() <= room || self.kernel.is_serial && chunk.data_len() == 0 {
                chunk.push(self.kernel, self.backlog.waiting.pop_front().expect("there is more"));
            } else {
                if !self.kernel.is_serial && room > 0 {
                    chunk.push(self.kernel, next.split_front(self.kernel.mode, room));
                }
                break;
            }
        }
        Some(chunk)
    }

    fn pack(&self, chunk: &mut Chunk<'a>, staging: Staging<'_>) -> Result<Transfer, Fault> {
        chunk.pack(self.kernel, self.workers, staging)
    }

    fn commit(&mut self, chunk: Chunk<'a>, staged: &Staged<'_, Self>) {
        chunk.commit(self.workers, staged);
    }

    fn take_back(&mut self, chunk: Chunk<'a>) {
        self.backlog.left_to_cpu.extend(chunk.into_segments());
    }
}
