//! SM4: packets that cross the link, and data that is already on the device.

mod chunk;
mod plan;
mod resident;

use std::ffi::CStr;

use bytemuck::{Zeroable, bytes_of, cast_slice_mut, pod_read_unaligned};
use plan::PacketWork;
use smaccel_sm4::BLOCK_LEN;
use smaccel_sm4::internals::{RawMode, Segment};

use super::CudaBackend;
use super::abi::{SM4_BLOCK_THREADS, SM4_SHARED_BYTES, Sm4Header, Sm4Segment};
use super::device::Kernel;
use crate::backend::Fault;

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
    /// Runs segments, and leaves those that are for the CPU: long ones to chain, and after a fault, all that it
    /// did not finish. Those are as they were, or write to a buffer other than their input.
    pub fn run_segments(&self, kernel: Sm4Kernel, segments: &mut Vec<Segment<'_>>) -> Result<(), Fault> {
        let mut work = PacketWork::new(&self.packers, kernel, std::mem::take(segments), self.chunk_items);
        let outcome = self.run_pipeline(&mut work);
        segments.extend(work.into_rest());
        outcome
    }
}
