//! SM4: a pipeline of chunks through the link, and calls on data that is already on the device.

mod chunk;
mod plan;

use std::collections::VecDeque;

use bytemuck::{Zeroable, bytes_of, cast_slice_mut, pod_read_unaligned};
use chunk::Chunk;
use plan::Planner;
use smaccel_curve::internals::wipe;
use smaccel_sm4::BLOCK_LEN;
use smaccel_sm4::internals::{PacketCipher, RawMode, Segment};

use super::CudaBackend;
use super::abi::{SM4_BLOCK_THREADS, SM4_SHARED_BYTES, Sm4Header, Sm4Segment};
use super::device::{Kernel, Sizes, Stream};
use crate::backend::Fault;

/// One going up, one coming down, and the rest to hide the kernel and any pause of the host's thread.
const CHUNKS_IN_FLIGHT: usize = 6;

/// The segments of one launch on resident data.
const RESIDENT_SEGMENTS: usize = 1 << 17;

/// A cipher's kernel, and how its threads share a segment.
#[derive(Clone, Copy)]
pub struct Sm4Kernel {
    kernel: Kernel,
    walk: RawMode,
    is_serial: bool,
}

impl Sm4Kernel {
    /// `None` for GCM and XTS.
    pub fn of(cipher: &PacketCipher) -> Option<Self> {
        let walk = cipher.raw_mode();
        let name = match walk {
            RawMode::Ecb if cipher.decrypts() => c"sm4_ecb_decrypt",
            RawMode::Ecb => c"sm4_ecb_encrypt",
            RawMode::CbcEncrypt => c"sm4_cbc_encrypt",
            RawMode::CbcDecrypt => c"sm4_cbc_decrypt",
            RawMode::Ctr => c"sm4_ctr",
            RawMode::Ctr32 | RawMode::Xts(_) => return None,
        };
        let kernel = Kernel { name, block_threads: SM4_BLOCK_THREADS, shared_bytes: SM4_SHARED_BYTES };
        Some(Self { kernel, walk, is_serial: walk == RawMode::CbcEncrypt })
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
        let mut planner = Planner::new(kernel, std::mem::take(segments), self.chunk_items);
        let mut in_flight = VecDeque::new();
        let outcome = self.pump(kernel, &mut planner, &mut in_flight);
        for (chunk, stream) in in_flight {
            // No copy may land after the CPU has started.
            drop(stream);
            segments.extend(chunk.into_segments());
        }
        segments.extend(planner.into_rest());
        outcome
    }

    fn pump<'a>(
        &self,
        kernel: Sm4Kernel,
        planner: &mut Planner<'a>,
        in_flight: &mut VecDeque<(Chunk<'a>, Box<dyn Stream>)>,
    ) -> Result<(), Fault> {
        loop {
            if in_flight.len() < CHUNKS_IN_FLIGHT && planner.has_more() {
                let stream = self.take_stream()?;
                in_flight.push_back((planner.next_chunk(), stream));
                let (chunk, stream) = in_flight.back_mut().expect("it was just added");
                chunk.start(kernel, &self.packers, &mut **stream)?;
            } else if let Some((chunk, stream)) = in_flight.front_mut() {
                chunk.commit(&self.packers, &mut **stream)?;
                self.keep_stream(in_flight.pop_front().expect("it was just seen").1);
            } else {
                return Ok(());
            }
        }
    }

    /// Runs segments of one device buffer into the same places of another, or of itself. Each is a key, a first
    /// state, and a length that the kernel takes.
    ///
    /// # Safety
    ///
    /// Every extent must be aligned to 16 bytes, and lie inside both buffers, which are the same or apart.
    pub unsafe fn run_resident(
        &self,
        mut kernel: Sm4Kernel,
        mut segments: &[(&[u8; 16], [u8; 16], Extent)],
        (source, target): (u64, u64),
    ) -> Result<(), Fault> {
        kernel.is_serial |= kernel.walk == RawMode::CbcDecrypt && source == target;
        let mut stream = self.take_stream()?;
        while !segments.is_empty() {
            let mut threads = 0;
            let fitting = segments.iter().take(self.chunk_items.unwrap_or(RESIDENT_SEGMENTS));
            let first_threads = fitting.map_while(|(_, _, extent)| {
                (threads < 1 << 30).then(|| {
                    let first = threads;
                    threads += kernel.team(extent.len);
                    first
                })
            });
            let first_threads: Vec<u32> = first_threads.collect();
            let sizes = Sizes { input: preamble_len(first_threads.len()), output: 0 };
            stream.reserve(sizes)?;
            let described =
                start_preamble(&mut stream.host_buffers()?.0[..sizes.input], (source, target), threads);
            for ((description, (key, state, extent)), &first) in
                described.iter_mut().zip(segments).zip(&first_threads)
            {
                *description = describe(key, state, *extent, first, kernel.team(extent.len));
            }
            stream.upload(sizes.input)?;
            // SAFETY: the input was just laid out for this kernel, and the caller vouches for the extents.
            unsafe { stream.launch(kernel.kernel, threads as usize)? };
            stream.wipe_device(sizes)?;
            wipe(&mut stream.host_buffers()?.0[..sizes.input]);
            segments = &segments[first_threads.len()..];
        }
        self.keep_stream(stream);
        Ok(())
    }
}
