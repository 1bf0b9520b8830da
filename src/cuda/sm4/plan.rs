//! Cuts and joins segments into chunks, one at a time, so that planning overlaps the copies.

use std::collections::VecDeque;
use std::convert::Infallible;

use smaccel_sm4::BLOCK_LEN;
use smaccel_sm4::internals::Segment;

use super::chunk::Chunk;
use super::{Sm4Kernel, preamble_len};
use crate::backend::Fault;
use crate::cpu::Workers;
use crate::cuda::pipeline::{Staged, Staging, Transfer, Work};

/// Large enough to fill the link, and small enough that the pipeline starts and drains quickly.
const CHUNK_BYTES: usize = 8 << 20;

/// One GPU thread would chain a longer packet slowly, while the rest wait.
const MAX_CHAINED_LEN: usize = 64 << 10;

/// A pinned range of this many bytes is worth a copy of its own.
const MIN_DIRECT_LEN: usize = 256 << 10;

/// One GPU's share of a batch of packets.
pub struct PacketWork<'w, 'a> {
    workers: &'w Workers,
    kernel: Sm4Kernel,
    chunk_bytes: usize,
    waiting: VecDeque<Segment<'a>>,
    left_to_cpu: Vec<Segment<'a>>,
}

impl<'w, 'a> PacketWork<'w, 'a> {
    /// Tests give a chunk's size in blocks.
    pub fn new(
        workers: &'w Workers,
        kernel: Sm4Kernel,
        segments: Vec<Segment<'a>>,
        chunk_blocks: Option<usize>,
    ) -> Self {
        let chunk_bytes = chunk_blocks.map_or(CHUNK_BYTES, |blocks| preamble_len(1) + blocks * BLOCK_LEN);
        Self { workers, kernel, chunk_bytes, waiting: segments.into(), left_to_cpu: Vec::new() }
    }

    /// Moves on to a segment that the GPU can take.
    fn has_more(&mut self) -> bool {
        while let Some(len) = self.waiting.front().map(|segment| segment.input().len()) {
            match len {
                0 => drop(self.waiting.pop_front()),
                _ if self.kernel.is_serial && len > MAX_CHAINED_LEN => {
                    self.left_to_cpu.extend(self.waiting.pop_front())
                }
                _ => return true,
            }
        }
        false
    }

    pub fn into_rest(self) -> impl Iterator<Item = Segment<'a>> {
        self.left_to_cpu.into_iter().chain(self.waiting)
    }
}

// SAFETY: a chunk lays its input out as `kernels/abi.h` says. Its pinned ranges are exactly its segments' bytes, which
// it borrows.
unsafe impl<'a> Work for PacketWork<'_, 'a> {
    type Chunk = Chunk<'a>;
    /// No mode that has a kernel authenticates.
    type Record = ();
    type Refusal = Infallible;

    /// One going up, one coming down, and the rest to hide the kernel and any pause of the host's thread.
    const CHUNKS_IN_FLIGHT: usize = 6;
    const HOLDS_SECRETS: bool = true;

    fn next_chunk(&mut self) -> Option<Chunk<'a>> {
        let mut chunk = self.has_more().then(Chunk::new)?;
        while self.has_more() {
            let (next, room) = (&mut self.waiting[0], chunk.room_within(self.chunk_bytes));
            if chunk.data_len() >= MIN_DIRECT_LEN && chunk.would_lose_direct_copy(next) {
                break;
            }
            if next.input().len() <= room || self.kernel.is_serial && chunk.data_len() == 0 {
                chunk.push(self.kernel, self.waiting.pop_front().expect("there is more"));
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
        self.left_to_cpu.extend(chunk.into_segments());
    }
}
