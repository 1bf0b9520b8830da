//! SM4 on data that is already on the device. Only keys and states cross the link.

use std::convert::Infallible;

use smaccel_sm4::internals::RawMode;

use super::feeders::{Backlog, CHUNKS_IN_FLIGHT};
use super::{Extent, Sm4Kernel, describe, preamble_len, start_preamble};
use crate::Error;
use crate::backend::Fault;
use crate::cuda::CudaBackend;
use crate::cuda::device::Sizes;
use crate::cuda::pipeline::{Staged, Staging, Transfer, Work};

/// The fewest and the most packets that are worth a launch of their own.
const PIECE_PACKETS: (usize, usize) = (2 << 10, 64 << 10);

type Piece<'a, P> = (&'a [P], &'a mut [Result<(), Error>]);

/// A key, a first state, and a length that the kernel takes.
type Resident<'a> = (&'a [u8; 16], [u8; 16], Extent);

struct ResidentWork<'w, 's, 'a> {
    kernel: Sm4Kernel,
    backlog: &'w mut Backlog<'s, Resident<'a>>,
    addresses: (u64, u64),
}

struct Chunk<'a> {
    segments: Vec<Resident<'a>>,
    threads: u32,
}

// SAFETY: `pack` lays the input out as `kernels/abi.h` says, and `run_resident`'s caller vouches for the extents.
unsafe impl<'a> Work for ResidentWork<'_, '_, 'a> {
    type Chunk = Chunk<'a>;
    type Record = ();
    type Refusal = Infallible;

    const CHUNKS_IN_FLIGHT: usize = CHUNKS_IN_FLIGHT;
    const HOLDS_SECRETS: bool = true;

    fn chunks_in_flight(&self) -> usize {
        self.backlog.chunks_in_flight
    }

    fn next_chunk(&mut self) -> Option<Chunk<'a>> {
        self.backlog.await_packet()?;
        let (mut threads, waiting) = (0, &mut self.backlog.waiting);
        let filling = waiting.iter().position(|(_, _, extent)| {
            threads += self.kernel.team(extent.len);
            threads >= 1 << 30
        });
        let segments = match filling {
            Some(last) => waiting.drain(..=last).collect(),
            None => std::mem::take(waiting).into(),
        };
        Some(Chunk { segments, threads })
    }

    fn pack(&self, chunk: &mut Chunk<'a>, staging: Staging<'_>) -> Result<Transfer, Fault> {
        let sizes = Sizes { input: preamble_len(chunk.segments.len()), output: 0 };
        let preamble = &mut staging.reserve(sizes)?.input[..sizes.input];
        let descriptions = start_preamble(preamble, self.addresses, chunk.threads);
        let mut first = 0;
        for (description, (key, state, extent)) in descriptions.iter_mut().zip(&chunk.segments) {
            let team = self.kernel.team(extent.len);
            *description = describe(key, state, *extent, first, team);
            first += team;
        }
        Ok(Transfer::staged(self.kernel.kernel, chunk.threads as usize, sizes))
    }

    /// The kernel has written the caller's buffer itself.
    fn commit(&mut self, _: Chunk<'a>, _: &Staged<'_, Self>) {}
}

impl CudaBackend {
    /// Runs packets of one device buffer into the same places of another, or of itself. Each that fails `check` gets
    /// its error.
    ///
    /// # Safety
    ///
    /// Every extent must be aligned to 16 bytes, and lie inside both buffers, which are the same or apart.
    pub unsafe fn run_resident<'a, P: Sync>(
        &self,
        mut kernel: Sm4Kernel,
        packets: &'a [P],
        results: &'a mut [Result<(), Error>],
        check: impl Fn(&'a P) -> Result<Resident<'a>, Error> + Sync,
        addresses: (u64, u64),
    ) -> Result<(), Fault> {
        kernel.is_serial |= kernel.mode == RawMode::CbcDecrypt && addresses.0 == addresses.1;
        let plan = |(packets, results): Piece<'a, P>| {
            let mut segments = Vec::with_capacity(packets.len());
            for (packet, result) in packets.iter().zip(results) {
                match check(packet) {
                    Ok((_, _, Extent { len: 0, .. })) => {}
                    Ok(segment) => segments.push(segment),
                    Err(error) => *result = Err(error),
                }
            }
            segments
        };
        self.feed(
            self.resident_pieces(kernel, packets, results),
            plan,
            |backlog| self.run_pipeline(&mut ResidentWork { kernel, backlog, addresses }),
            &mut Vec::new(),
        )
    }

    pub(super) fn resident_pieces<'a, P>(
        &self,
        kernel: Sm4Kernel,
        packets: &'a [P],
        results: &'a mut [Result<(), Error>],
    ) -> Vec<Piece<'a, P>> {
        // A second turn is planned while the first runs, but chains fill the card only if all run at once.
        let pieces = CHUNKS_IN_FLIGHT * if kernel.is_serial { 1 } else { 2 };
        let len = packets.len().div_ceil(pieces).clamp(PIECE_PACKETS.0, PIECE_PACKETS.1);
        let len = self.chunk_items.unwrap_or(len);
        packets.chunks(len).zip(results.chunks_mut(len)).collect()
    }
}
