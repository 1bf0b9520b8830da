//! GCM, whose packets are never cut: one team of threads takes each, and gives it a verdict.

mod chunk;
mod preamble;
mod resident;
mod route;

use std::marker::PhantomData;

use bytemuck::Pod;
use chunk::Chunk;
pub use preamble::Described;
use smaccel_sm4::internals::{Checked, Outcome, PacketCipher};
use smaccel_sm4::{BLOCK_LEN, Packet};

use super::feeders::{Backlog, CHUNKS_IN_FLIGHT};
use super::{CHUNK_BYTES, MAX_UNCUT_LEN, MIN_DIRECT_LEN, Sm4Kernel};
use crate::Error;
use crate::backend::Fault;
use crate::cuda::CudaBackend;
use crate::cuda::abi::GCM_PASSED;
use crate::cuda::pipeline::{Staged, Staging, Transfer, Work};

/// A direction, as the record that its kernel writes for each packet.
trait Direction: Pod + Send + Sync {
    const OPENS: bool;

    fn verdict(&self) -> Result<(), Error>;

    /// The bytes of output that come before any data.
    fn records_len(packets: usize) -> usize {
        (packets * size_of::<Self>()).next_multiple_of(BLOCK_LEN)
    }
}

type Seal = ();
type Open = u32;

impl Direction for Seal {
    const OPENS: bool = false;

    fn verdict(&self) -> Result<(), Error> {
        Ok(())
    }
}

impl Direction for Open {
    const OPENS: bool = true;

    fn verdict(&self) -> Result<(), Error> {
        (*self == GCM_PASSED).then_some(()).ok_or(Error::DecryptionFailed)
    }
}

/// One feeder's packets in the host's memory.
struct GcmWork<'w, 's, 'a, D> {
    gpu: &'w CudaBackend,
    kernel: Sm4Kernel,
    tag_len: usize,
    backlog: &'w mut Backlog<'s, Checked<'a>>,
    direction: PhantomData<D>,
}

// SAFETY: a chunk lays its input out as `kernels/abi.h` says, and its route keeps to its packets' pinned buffers. The
// kernel writes no plaintext for a packet that fails, and gives a mirrored one the bytes that it had.
unsafe impl<'a, D: Direction> Work for GcmWork<'_, '_, 'a, D> {
    type Chunk = Chunk<'a, D>;
    type Record = D;
    type Refusal = Error;

    const CHUNKS_IN_FLIGHT: usize = CHUNKS_IN_FLIGHT;
    const HOLDS_SECRETS: bool = true;

    fn chunks_in_flight(&self) -> usize {
        self.backlog.chunks_in_flight
    }

    fn next_chunk(&mut self) -> Option<Self::Chunk> {
        // The packet that fills a chunk must still fit in a stream's buffers.
        let full = self.gpu.chunk_items.map_or(CHUNK_BYTES - 2 * MAX_UNCUT_LEN, |blocks| blocks * BLOCK_LEN);
        loop {
            self.backlog.await_packet()?;
            let Backlog { waiting, left_to_cpu, .. } = &mut *self.backlog;
            let mut chunk = Chunk::new(self.tag_len, waiting.len());
            while let Some(next) = waiting.front_mut().filter(|_| chunk.bytes() < full) {
                if next.segment.input().len() + next.iv.len() + next.associated.len() > MAX_UNCUT_LEN {
                    left_to_cpu.extend(waiting.pop_front());
                    continue;
                }
                let route = chunk.route_with(next);
                if chunk.bytes() >= MIN_DIRECT_LEN && !chunk.keeps_to(&route) {
                    break;
                }
                chunk.push(waiting.pop_front()?, route);
            }
            if !chunk.packets.is_empty() {
                return Some(chunk);
            }
        }
    }

    fn pack(&self, chunk: &mut Self::Chunk, staging: Staging<'_>) -> Result<Transfer, Fault> {
        chunk.pack(self.kernel, &self.gpu.packers, staging)
    }

    fn verdict(record: &D) -> Result<(), Error> {
        record.verdict()
    }

    fn commit(&mut self, chunk: Self::Chunk, staged: &Staged<'_, Self>) {
        chunk.commit(&self.gpu.packers, staged);
    }

    fn take_back(&mut self, chunk: Self::Chunk) {
        self.backlog.left_to_cpu.extend(chunk.packets);
    }
}

impl CudaBackend {
    /// [`run_segments`](Self::run_segments) for GCM. It leaves long packets to the CPU.
    pub fn run_gcm<'a>(
        &self,
        (cipher, kernel): (&'a PacketCipher, Sm4Kernel),
        mean_len: usize,
        packets: &'a mut [Packet<'_>],
        results: &'a mut [Outcome],
        left: &mut Vec<Checked<'a>>,
    ) -> Result<(), Fault> {
        let (gpu, tag_len) = (self, cipher.tag_len());
        let run = |backlog: &mut Backlog<'_, Checked<'a>>| match cipher.decrypts() {
            true => self.run_pipeline(&mut GcmWork::<Open> {
                gpu,
                kernel,
                tag_len,
                backlog,
                direction: PhantomData,
            }),
            false => self.run_pipeline(&mut GcmWork::<Seal> {
                gpu,
                kernel,
                tag_len,
                backlog,
                direction: PhantomData,
            }),
        };
        let pieces = self.pieces(kernel, mean_len, packets, results);
        self.feed(pieces, |(packets, results)| cipher.checked(packets, results), run, left)
    }
}
