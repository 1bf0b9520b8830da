//! The way of all work through a GPU. It runs in chunks, so that packing, copies and kernels overlap and memory stays
//! bounded.
//!
//! A chunk *starts*: it is packed into a stream's staging buffer, and its copies and kernel are queued. Later it
//! *commits*: the stream is waited for, and each item's output leaves staging only if its verdict allows. So a fault
//! loses nothing, and a failed check releases nothing.

use std::collections::VecDeque;
use std::marker::PhantomData;

use bytemuck::{Pod, pod_read_unaligned};

use super::CudaBackend;
use super::device::{Kernel, Sizes, Stream};
use crate::backend::Fault;

/// What the pipeline runs.
///
/// # Safety
///
/// `pack` must lay the input out for the kernel that it returns as `kernels/abi.h` says, inside the sizes that it
/// reserves and returns. A source must lie in a pinned buffer that the chunk borrows from, and a target be memory that
/// it borrows for itself alone. Where output bypasses staging, the kernel must leave a failed item's as it was.
pub unsafe trait Work: Sized {
    type Chunk;

    /// The output starts with one for each item. Records are always staged.
    type Record: Pod;

    /// Why an item's output is not released.
    type Refusal;

    const CHUNKS_IN_FLIGHT: usize;

    /// Whether the buffers are wiped after each chunk, on the host and on the device.
    const HOLDS_SECRETS: bool;

    /// Fewer, if several pipelines share a batch.
    fn chunks_in_flight(&self) -> usize {
        Self::CHUNKS_IN_FLIGHT
    }

    fn next_chunk(&mut self) -> Option<Self::Chunk>;

    fn pack(&self, chunk: &mut Self::Chunk, staging: Staging<'_>) -> Result<Transfer, Fault>;

    #[inline]
    fn verdict(_record: &Self::Record) -> Result<(), Self::Refusal> {
        Ok(())
    }

    /// Hands the results to the caller. Chunks commit in order.
    fn commit(&mut self, chunk: Self::Chunk, staged: &Staged<'_, Self>);

    /// Gets each chunk that a fault kept from committing, once the device has stopped writing.
    fn take_back(&mut self, _chunk: Self::Chunk) {}
}

/// A stream, before a chunk has said how much room it needs.
pub struct Staging<'s>(&'s mut dyn Stream);

pub struct Buffers<'s> {
    /// The host's.
    pub input: &'s mut [u8],
    /// The addresses of the device's input and output.
    pub on_device: (u64, u64),
}

impl<'s> Staging<'s> {
    pub fn reserve(self, sizes: Sizes) -> Result<Buffers<'s>, Fault> {
        self.0.reserve(sizes)?;
        let on_device = self.0.device_addresses();
        Ok(Buffers { input: self.0.host_buffers()?.0, on_device })
    }
}

/// A packed chunk's copies and kernel.
pub struct Transfer {
    pub kernel: Kernel,
    pub threads: usize,
    /// The bytes that it uses of the device's buffers.
    pub on_device: Sizes,
    /// The bytes that it uses of the host's.
    pub staged: Sizes,
    /// Pinned memory that holds the rest of the input, after what is staged.
    pub source: Option<u64>,
    /// Pinned memory that takes the rest of the output, after what is staged.
    pub target: Option<u64>,
}

impl Transfer {
    /// All of it goes through staging.
    pub fn staged(kernel: Kernel, threads: usize, sizes: Sizes) -> Self {
        Self { kernel, threads, on_device: sizes, staged: sizes, source: None, target: None }
    }
}

/// The host's buffers after a chunk has run.
pub struct Staged<'s, W> {
    #[cfg_attr(not(kernels), allow(dead_code, reason = "only items read it"))]
    pub input: &'s [u8],
    output: &'s [u8],
    work: PhantomData<fn(W)>,
}

impl<W: Work> Staged<'_, W> {
    /// An item's record and `len` bytes of its output, if its verdict allows. There is no other way to staged output.
    #[inline]
    pub fn release(&self, item: usize, offset: usize, len: usize) -> Result<(W::Record, &[u8]), W::Refusal> {
        let record_len = size_of::<W::Record>();
        let record = pod_read_unaligned(&self.output[item * record_len..][..record_len]);
        W::verdict(&record)?;
        Ok((record, &self.output[offset..][..len]))
    }
}

struct InFlight<C> {
    /// First, so that it is waited for before the chunk's borrows end.
    stream: Box<dyn Stream>,
    staged: Sizes,
    chunk: C,
}

impl CudaBackend {
    /// After a fault, each chunk that `work` gave out has either committed or been taken back.
    pub(super) fn run_pipeline<W: Work>(&self, work: &mut W) -> Result<(), Fault> {
        let mut in_flight = VecDeque::with_capacity(W::CHUNKS_IN_FLIGHT);
        let outcome = self.pump(work, &mut in_flight);
        for InFlight { stream, chunk, .. } in in_flight {
            // No copy may land after the CPU has started. This also wipes the stream, and keeps it from the pool.
            drop(stream);
            work.take_back(chunk);
        }
        outcome
    }

    fn pump<W: Work>(&self, work: &mut W, in_flight: &mut VecDeque<InFlight<W::Chunk>>) -> Result<(), Fault> {
        loop {
            while in_flight.len() < work.chunks_in_flight()
                && let Some(chunk) = work.next_chunk()
            {
                match self.take_stream() {
                    Ok(stream) => in_flight.push_back(InFlight { stream, staged: Sizes::default(), chunk }),
                    Err(fault) => {
                        work.take_back(chunk);
                        return Err(fault);
                    }
                }
                let newest = in_flight.back_mut().expect("it was just added");
                newest.staged = start(work, &mut newest.chunk, &mut *newest.stream)?;
            }

            let Some(InFlight { mut stream, staged, chunk }) = in_flight.pop_front() else { return Ok(()) };
            let (input, output) = match stream.host_buffers() {
                Ok((input, output)) => (&mut input[..staged.input], &mut output[..staged.output]),
                Err(fault) => {
                    in_flight.push_front(InFlight { stream, staged, chunk });
                    return Err(fault);
                }
            };
            work.commit(chunk, &Staged { input, output, work: PhantomData });
            if W::HOLDS_SECRETS {
                self.packers.wipe([input, output]);
            }
            self.keep_stream(stream);
        }
    }
}

/// Packs a chunk and queues all its steps. Returns the bytes that it uses of the host's buffers.
fn start<W: Work>(work: &W, chunk: &mut W::Chunk, stream: &mut dyn Stream) -> Result<Sizes, Fault> {
    let Transfer { kernel, threads, on_device, staged, source, target } =
        work.pack(chunk, Staging(stream))?;
    let (input, output) = stream.device_addresses();

    stream.upload(staged.input)?;
    // SAFETY: `Work` vouches for the layout and the ranges, and the chunk is kept until the stream has been waited for.
    unsafe {
        if let Some(source) = source {
            stream.copy(source, input + staged.input as u64, on_device.input - staged.input)?;
        }
        stream.launch(kernel, threads)?;
        if let Some(target) = target {
            stream.copy(output + staged.output as u64, target, on_device.output - staged.output)?;
        }
    }
    if staged.output > 0 {
        stream.download(staged.output)?;
    }
    if W::HOLDS_SECRETS {
        stream.wipe_device(on_device)?;
    }
    Ok(staged)
}
