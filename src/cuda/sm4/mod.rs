//! SM4: packets that cross the link, and data that is already on the device.

mod chunk;
mod feeders;
pub mod gcm;
mod plan;
mod resident;

use std::ffi::CStr;

use bytemuck::{Zeroable, bytes_of, cast_slice_mut, pod_read_unaligned};
use plan::PacketWork;
use smaccel_sm4::internals::{Outcome, PacketCipher, RawMode, Segment};
use smaccel_sm4::{BLOCK_LEN, Packet};

use super::CudaBackend;
use super::abi::{SM4_BLOCK_THREADS, SM4_SHARED_BYTES, Sm4Header, Sm4Segment};
use super::device::Kernel;
use crate::backend::Fault;

/// Large enough to fill the link, and small enough that the pipeline starts and drains quickly.
const CHUNK_BYTES: usize = 8 << 20;

/// The few threads that take a packet of CBC encryption or GCM would run a longer one slowly, while the rest wait.
const MAX_UNCUT_LEN: usize = 64 << 10;

/// A pinned range of this many bytes is worth a copy of its own.
const MIN_DIRECT_LEN: usize = 256 << 10;

/// The bytes that one thread copies at a time.
const COPIED_PER_TASK: usize = 256 << 10;

/// The most that a feeder plans at once, so that very short packets are shared too.
const PIECE_PACKETS: usize = 8 << 10;

/// The first pieces grow to their full size in this many steps, so that the link starts soon.
const RAMP_PIECES: usize = 4;

/// A cipher's kernel, and how its threads share a segment.
#[derive(Clone, Copy)]
pub struct Sm4Kernel {
    kernel: Kernel,
    mode: RawMode,
    is_serial: bool,
}

impl Sm4Kernel {
    pub fn new(name: &'static CStr, mode: RawMode) -> Self {
        let kernel = Kernel {
            name,
            block_threads: SM4_BLOCK_THREADS,
            may_narrow: false,
            shared_bytes: SM4_SHARED_BYTES,
        };
        Self { kernel, mode, is_serial: mode == RawMode::CbcEncrypt }
    }

    pub fn is_gcm(self) -> bool {
        self.mode == RawMode::Ctr32
    }

    /// Whether a batch with this mean length is worth offering to a GPU.
    pub fn suits(self, mean_len: usize) -> bool {
        !self.is_gcm() || mean_len <= MAX_UNCUT_LEN
    }

    /// Each thread expands the key for itself, so it takes several blocks to pay for that.
    #[inline]
    fn team(self, len: usize) -> u32 {
        let threads = match len.div_ceil(BLOCK_LEN) {
            _ if self.is_serial => 1,
            blocks @ ..256 => blocks.div_ceil(8).next_multiple_of(2),
            blocks @ ..0x10_0000 => blocks.div_ceil(8).next_multiple_of(32),
            blocks => blocks.div_ceil(64).next_multiple_of(32),
        };
        threads.min(1 << 24) as u32
    }
}

/// A segment's place in a launch.
#[derive(Clone, Copy)]
pub struct Extent {
    pub offset: usize,
    pub len: usize,
}

#[inline]
fn describe(key: &[u8; 16], state: &[u8; 16], extent: Extent, first_thread: u32, threads: u32) -> Sm4Segment {
    Sm4Segment {
        key: pod_read_unaligned(key),
        state: pod_read_unaligned(state),
        offset: extent.offset as u64,
        length: extent.len as u64,
        first_thread,
        threads,
        unused: [0; 2],
    }
}

fn preamble_len(segments: usize) -> usize {
    size_of::<Sm4Header>() + segments * size_of::<Sm4Segment>()
}

/// Writes the header, and lends the descriptions that follow it.
fn start_preamble(preamble: &mut [u8], (source, target): (u64, u64), threads: u32) -> &mut [Sm4Segment] {
    let (header, segments) = preamble.split_at_mut(size_of::<Sm4Header>());
    let segments: &mut [Sm4Segment] = cast_slice_mut(segments);
    let count = segments.len() as u32;
    header.copy_from_slice(bytes_of(&Sm4Header {
        source,
        target,
        segments: count,
        threads,
        ..Zeroable::zeroed()
    }));
    segments
}

impl CudaBackend {
    /// Runs packets, and leaves the segments that are for the CPU: long ones to chain, and after a fault, all that it
    /// did not finish. Those are as they were, or write to a buffer other than their input.
    pub fn run_segments<'a>(
        &self,
        (cipher, kernel): (&'a PacketCipher, Sm4Kernel),
        mean_len: usize,
        packets: &'a mut [Packet<'_>],
        results: &'a mut [Outcome],
        left: &mut Vec<Segment<'a>>,
    ) -> Result<(), Fault> {
        self.feed(
            self.pieces(kernel, mean_len, packets, results),
            |(packets, results)| cipher.segments(packets, results),
            |backlog| {
                self.run_pipeline(&mut PacketWork::new(&self.packers, kernel, backlog, self.chunk_items))
            },
            left,
        )
    }

    fn pieces<'a, 'p>(
        &self,
        kernel: Sm4Kernel,
        mean_len: usize,
        mut packets: &'a mut [Packet<'p>],
        mut results: &'a mut [Outcome],
    ) -> Vec<(&'a mut [Packet<'p>], &'a mut [Outcome])> {
        // One feeder keeps up with long packets, and cuts them into chunks.
        if mean_len > MAX_UNCUT_LEN {
            return vec![(packets, results)];
        }
        // Chaining takes as long for a small chunk as for a full one.
        let (bytes, first_step) =
            if kernel.is_serial { (CHUNK_BYTES, RAMP_PIECES) } else { (CHUNK_BYTES / 2, 1) };
        let fitting =
            (bytes - preamble_len(1)) / (mean_len.next_multiple_of(BLOCK_LEN) + size_of::<Sm4Segment>());
        let full = fitting.min(self.chunk_items.unwrap_or(PIECE_PACKETS));
        let piece = |step: usize| {
            let len = (full * step.min(RAMP_PIECES)).div_ceil(RAMP_PIECES).min(packets.len());
            packets.split_off_mut(..len).zip(results.split_off_mut(..len)).filter(|_| len > 0)
        };
        (first_step..).map_while(piece).collect()
    }
}
