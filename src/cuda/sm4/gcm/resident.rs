//! GCM on data that is already on the device. Keys, nonces and associated data go up, and verdicts come down.

use std::marker::PhantomData;

use smaccel_sm4::internals::PacketCipher;

use super::preamble::{Described, Preamble};
use super::{Direction, Open, Seal};
use crate::Error;
use crate::backend::Fault;
use crate::cuda::CudaBackend;
use crate::cuda::device::Sizes;
use crate::cuda::pipeline::{Staged, Staging, Transfer, Work};
use crate::cuda::sm4::feeders::{Backlog, CHUNKS_IN_FLIGHT};
use crate::cuda::sm4::{CHUNK_BYTES, Sm4Kernel};

struct Resident<'a> {
    described: Described<'a>,
    offset: usize,
    result: &'a mut Result<(), Error>,
}

#[derive(Clone, Copy)]
struct Setting {
    kernel: Sm4Kernel,
    tag_len: usize,
    addresses: (u64, u64),
}

struct ResidentWork<'w, 's, 'a, D>(Setting, &'w mut Backlog<'s, Resident<'a>>, PhantomData<D>);

// SAFETY: `pack` lays the input out as `kernels/abi.h` says, and `run_resident_gcm`'s caller vouches for the packets.
unsafe impl<'a, D: Direction> Work for ResidentWork<'_, '_, 'a, D> {
    type Chunk = (Preamble, Vec<Resident<'a>>);
    type Record = D;
    type Refusal = Error;

    const CHUNKS_IN_FLIGHT: usize = CHUNKS_IN_FLIGHT;
    const HOLDS_SECRETS: bool = true;

    fn chunks_in_flight(&self) -> usize {
        self.1.chunks_in_flight
    }

    fn next_chunk(&mut self) -> Option<Self::Chunk> {
        self.1.await_packet()?;
        let (mut preamble, waiting) = (Preamble::default(), &mut self.1.waiting);
        let filling = waiting.iter().position(|packet| {
            preamble.add(&packet.described);
            preamble.bytes() >= CHUNK_BYTES / 2
        });
        let packets = match filling {
            Some(last) => waiting.drain(..=last).collect(),
            None => std::mem::take(waiting).into(),
        };
        Some((preamble, packets))
    }

    fn pack(&self, (preamble, packets): &mut Self::Chunk, staging: Staging<'_>) -> Result<Transfer, Fault> {
        let Setting { kernel, tag_len, addresses: (source, target) } = self.0;
        let sizes = Sizes { input: preamble.bytes(), output: D::records_len(packets.len()) };
        let placed = packets
            .iter()
            .map(|packet| (packet.described, [source, target].map(|start| start + packet.offset as u64)));
        preamble.write(staging.reserve(sizes)?.input, (tag_len, 0), placed);
        Ok(Transfer::staged(kernel.kernel, preamble.threads(), sizes))
    }

    fn verdict(record: &D) -> Result<(), Error> {
        record.verdict()
    }

    /// The kernel has written the packets that passed.
    fn commit(&mut self, (_, packets): Self::Chunk, staged: &Staged<'_, Self>) {
        for (index, packet) in packets.into_iter().enumerate() {
            if let Err(error) = staged.release(index, 0, 0) {
                *packet.result = Err(error);
            }
        }
    }
}

impl CudaBackend {
    /// [`run_resident`](Self::run_resident) for GCM. `check` also gives a packet's offset.
    ///
    /// # Safety
    ///
    /// Each packet that passes `check` must lie inside both buffers, with its tag in the one that has ciphertext, and
    /// keep to [`Described::MAX_STRINGS_LEN`]. The buffers are the same or apart.
    pub unsafe fn run_resident_gcm<'a, P: Sync>(
        &self,
        (cipher, kernel): (&PacketCipher, Sm4Kernel),
        packets: &'a [P],
        results: &'a mut [Result<(), Error>],
        check: impl Fn(&'a P) -> Result<(Described<'a>, usize), Error> + Sync,
        addresses: (u64, u64),
    ) -> Result<(), Fault> {
        let plan = |(packets, results): (&'a [P], &'a mut [Result<(), Error>])| {
            let mut planned = Vec::with_capacity(packets.len());
            for (packet, result) in packets.iter().zip(results) {
                match check(packet) {
                    Ok((described, offset)) => planned.push(Resident { described, offset, result }),
                    Err(error) => *result = Err(error),
                }
            }
            planned
        };
        let setting = Setting { kernel, tag_len: cipher.tag_len(), addresses };
        let run = |backlog: &mut Backlog<'_, Resident<'a>>| match cipher.decrypts() {
            true => self.run_pipeline(&mut ResidentWork::<Open>(setting, backlog, PhantomData)),
            false => self.run_pipeline(&mut ResidentWork::<Seal>(setting, backlog, PhantomData)),
        };
        self.feed(self.resident_pieces(kernel, packets, results), plan, run, &mut Vec::new())
    }
}
