//! SM4 on data that is already on the device. Only keys and states cross the link.

use std::convert::Infallible;

use smaccel_sm4::internals::RawMode;

use super::{Extent, Sm4Kernel, describe, preamble_len, start_preamble};
use crate::backend::Fault;
use crate::cuda::CudaBackend;
use crate::cuda::device::Sizes;
use crate::cuda::pipeline::{Staged, Staging, Transfer, Work};

/// The segments of one launch.
const CHUNK_SEGMENTS: usize = 1 << 17;

/// A key, a first state, and a length that the kernel takes.
type Resident<'a> = (&'a [u8; 16], [u8; 16], Extent);

struct ResidentWork<'a> {
    kernel: Sm4Kernel,
    chunk_segments: usize,
    waiting: &'a [Resident<'a>],
    addresses: (u64, u64),
}

struct Chunk<'a> {
    segments: &'a [Resident<'a>],
    first_threads: Vec<u32>,
    threads: u32,
}

// SAFETY: `pack` lays the input out as `kernels/abi.h` says, and `run_resident`'s caller vouches for the extents.
unsafe impl<'a> Work for ResidentWork<'a> {
    type Chunk = Chunk<'a>;
    type Record = ();
    type Refusal = Infallible;

    /// There are no long copies to hide.
    const CHUNKS_IN_FLIGHT: usize = 1;
    const HOLDS_SECRETS: bool = true;

    fn next_chunk(&mut self) -> Option<Chunk<'a>> {
        let mut threads = 0;
        let first_threads = self.waiting.iter().take(self.chunk_segments).map_while(|(_, _, extent)| {
            (threads < 1 << 30).then(|| {
                let first = threads;
                threads += self.kernel.team(extent.len);
                first
            })
        });
        let first_threads: Vec<u32> = first_threads.collect();
        let segments = self.waiting.split_off(..first_threads.len()).filter(|taken| !taken.is_empty())?;
        Some(Chunk { segments, first_threads, threads })
    }

    fn pack(&self, chunk: &mut Chunk<'a>, staging: Staging<'_>) -> Result<Transfer, Fault> {
        let sizes = Sizes { input: preamble_len(chunk.segments.len()), output: 0 };
        let preamble = &mut staging.reserve(sizes)?.input[..sizes.input];
        let descriptions = start_preamble(preamble, self.addresses, chunk.threads);
        for ((description, (key, state, extent)), &first) in
            descriptions.iter_mut().zip(chunk.segments).zip(&chunk.first_threads)
        {
            *description = describe(key, state, *extent, first, self.kernel.team(extent.len));
        }
        Ok(Transfer::staged(self.kernel.kernel, chunk.threads as usize, sizes))
    }

    /// The kernel has written the caller's buffer itself.
    fn commit(&mut self, _: Chunk<'a>, _: &Staged<'_, Self>) {}
}

impl CudaBackend {
    /// Runs segments of one device buffer into the same places of another, or of itself.
    ///
    /// # Safety
    ///
    /// Every extent must be aligned to 16 bytes, and lie inside both buffers, which are the same or apart.
    pub unsafe fn run_resident(
        &self,
        mut kernel: Sm4Kernel,
        segments: &[Resident<'_>],
        (source, target): (u64, u64),
    ) -> Result<(), Fault> {
        kernel.is_serial |= kernel.mode == RawMode::CbcDecrypt && source == target;
        let chunk_segments = self.chunk_items.unwrap_or(CHUNK_SEGMENTS);
        self.run_pipeline(&mut ResidentWork {
            kernel,
            chunk_segments,
            waiting: segments,
            addresses: (source, target),
        })
    }
}
