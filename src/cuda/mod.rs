//! The CUDA backend: one for each GPU. A batch runs in chunks, so that packing, copying and kernels overlap
//! and memory stays bounded.

#[allow(dead_code, reason = "generated, and the kernels use more of it than the host")]
mod abi;
mod chunk;
mod device;
#[cfg(feature = "cuda")]
mod driver;
#[cfg(feature = "test-hooks")]
mod host;
mod operation;
mod plan;
mod sm2;
mod sm9;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use chunk::InFlight;
use device::{Device, Stream};
#[cfg(feature = "test-hooks")]
pub use host::HostDevice;
pub use operation::DeviceOperation;

use crate::BackendKind;
use crate::backend::{Backend, Fault, Job, Runnable};
use crate::cpu::{CpuBackend, Workers};
use crate::operation::Outcome;
use crate::status::{Ledger, lock};

/// A batch has this many chunks in flight: one being packed, one running, and one to take its place.
const CHUNKS_IN_FLIGHT: usize = 3;

/// Streams, with their buffers, that are kept for later batches.
const POOLED_STREAMS: usize = 2 * CHUNKS_IN_FLIGHT;

/// More threads than this only contend for the host's memory.
const MAX_PACKING_THREADS: usize = 16;

#[derive(Default)]
pub struct Options {
    pub chunk_items: Option<usize>,
    #[cfg(feature = "test-hooks")]
    pub host_kernels: Option<HostDevice>,
}

pub struct CudaBackend {
    name: String,
    device: Box<dyn Device>,
    chunk_items: usize,
    /// Apart from the CPU backend's threads, so that a GPU is never left waiting behind their long tasks.
    packers: Arc<Workers>,
    idle_streams: Mutex<Vec<Box<dyn Stream>>>,
}

/// A backend for each usable GPU, and the reason for each that is not.
pub fn discover(options: &Options, threads: usize) -> Vec<Result<CudaBackend, Fault>> {
    let mut packers = None;
    let backend = |(ordinal, device): (usize, Result<Box<dyn Device>, Fault>)| {
        let device = device?;
        let packers = packers.get_or_insert_with(|| {
            let threads = if threads == 0 { rayon::current_num_threads() } else { threads };
            Workers::new("smaccel-pack", threads.min(MAX_PACKING_THREADS))
                .map(Arc::new)
                .map_err(|error| error.to_string())
        });
        Ok(CudaBackend {
            name: format!("cuda:{ordinal}"),
            chunk_items: options.chunk_items.unwrap_or(device.chunk_items()),
            device,
            packers: packers.clone()?,
            idle_streams: Mutex::default(),
        })
    };
    devices(options).into_iter().enumerate().map(backend).collect()
}

fn devices(_options: &Options) -> Vec<Result<Box<dyn Device>, Fault>> {
    #[cfg(feature = "test-hooks")]
    if let Some(host) = &_options.host_kernels {
        return vec![Ok(Box::new(host.clone()))];
    }
    #[cfg(feature = "cuda")]
    return driver::devices();
    #[cfg(not(feature = "cuda"))]
    Vec::new()
}

impl CudaBackend {
    pub fn ledger(&self) -> Ledger {
        Ledger::new(BackendKind::Cuda, self.name.clone(), self.device.model(), self.device.isa())
    }

    /// Never waits for another batch's stream: that batch might be further down this thread's stack.
    fn take_stream(&self) -> Result<Box<dyn Stream>, Fault> {
        let idle = lock(&self.idle_streams).pop();
        idle.map_or_else(|| self.device.new_stream(), Ok)
    }

    fn keep_stream(&self, stream: Box<dyn Stream>) {
        let mut idle = lock(&self.idle_streams);
        if idle.len() < POOLED_STREAMS {
            idle.push(stream);
        }
    }
}

impl Backend for CudaBackend {
    fn run<O: Runnable>(
        &self,
        job: &Job<'_, '_, O>,
        cpu: &CpuBackend,
        first: usize,
        mut results: &mut [Outcome<O>],
    ) -> Result<usize, Fault> {
        let pieces = plan::pieces(job, &self.packers, first..first + results.len(), self.chunk_items);
        let mut chunks = plan::chunks(&pieces, self.chunk_items);
        let mut in_flight: VecDeque<InFlight<'_>> = VecDeque::new();
        let mut left_to_cpu = 0;
        loop {
            while in_flight.len() < CHUNKS_IN_FLIGHT
                && let Some(chunk) = chunks.next()
            {
                in_flight.push_back(InFlight::start(job, &self.packers, chunk, self.take_stream()?)?);
            }
            let Some(mut oldest) = in_flight.pop_front() else { return Ok(left_to_cpu) };
            left_to_cpu += oldest.finish(job, &self.packers, cpu, &mut results)?;
            self.keep_stream(oldest.into_stream());
        }
    }
}
