//! The CUDA backend: one for each GPU. Items and packets both go through its `pipeline`.

#[allow(dead_code, reason = "generated, and the kernels use more of it than the host")]
pub mod abi;
#[cfg_attr(not(feature = "cuda"), allow(dead_code, reason = "some of it is for the driver alone"))]
mod device;
#[cfg(feature = "cuda")]
mod driver;
#[cfg(feature = "cuda")]
mod driver_context;
#[cfg(feature = "cuda")]
mod driver_memory;
#[cfg(feature = "test-hooks")]
#[allow(missing_docs)]
pub mod faults;
#[cfg(feature = "test-hooks")]
mod host;
#[cfg(kernels)]
pub mod items;
#[cfg(kernels)]
mod known_answers;
mod phases;
mod pipeline;
pub mod sm4;
#[allow(missing_docs)]
pub mod watched;

use std::sync::{Arc, Mutex};

pub use device::Memory;
use device::{Device, Stream};
pub use phases::Phases;
use watched::{Watched, Watcher};

use crate::BackendKind;
use crate::backend::Fault;
use crate::cpu::{CpuBackend, Workers};
use crate::status::{Ledger, lock};

/// Streams, with their buffers, that are kept for later batches.
const POOLED_STREAMS: usize = 6;

/// More threads than this only contend for the host's memory.
const MAX_PACKING_THREADS: usize = 16;

#[derive(Default)]
pub struct Options {
    pub chunk_items: Option<usize>,
    pub watcher: Option<Arc<dyn Watcher>>,
    #[cfg(feature = "test-hooks")]
    pub host_kernels: bool,
}

pub struct CudaBackend {
    pub name: String,
    pub device: Box<dyn Device>,
    /// Tests make chunks small.
    chunk_items: Option<usize>,
    /// Apart from the CPU backend's threads, so that a GPU is never left waiting behind their long tasks.
    pub packers: Arc<Workers>,
    idle_streams: Mutex<Vec<Box<dyn Stream>>>,
}

/// A backend for each usable GPU, and the reason for each that is not.
pub fn discover(options: &Options, _cpu: &CpuBackend, threads: usize) -> Vec<Result<CudaBackend, Fault>> {
    let mut packers = None;
    let backend = |(ordinal, device): (usize, Result<Box<dyn Device>, Fault>)| {
        let device = match &options.watcher {
            Some(watcher) => Box::new(Watched(device?, Arc::clone(watcher))),
            None => device?,
        };
        let packers = packers.get_or_insert_with(|| {
            let threads = if threads == 0 { rayon::current_num_threads() } else { threads };
            Workers::new("smaccel-pack", threads.min(MAX_PACKING_THREADS))
                .map(Arc::new)
                .map_err(|error| error.to_string())
        });
        let gpu = CudaBackend {
            name: format!("cuda:{ordinal}"),
            chunk_items: options.chunk_items,
            device,
            packers: packers.clone()?,
            idle_streams: Mutex::default(),
        };
        #[cfg(kernels)]
        gpu.check_known_answers(_cpu)
            .map_err(|fault| format!("{} failed its self-test: {fault}", gpu.name))?;
        Ok(gpu)
    };
    devices(options).into_iter().enumerate().map(backend).collect()
}

fn devices(_options: &Options) -> Vec<Result<Box<dyn Device>, Fault>> {
    #[cfg(feature = "test-hooks")]
    if _options.host_kernels {
        return vec![Ok(Box::new(host::HostDevice))];
    }
    #[cfg(feature = "cuda")]
    return driver::devices();
    #[cfg(not(feature = "cuda"))]
    vec![Err("smaccel was built without its `cuda` feature".into())]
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

    /// Takes the pooled streams, and gives all that their buffers hold, on the host and on the device.
    #[cfg(feature = "test-hooks")]
    pub fn take_pooled_bytes(&self) -> Result<Vec<u8>, Fault> {
        let mut bytes = Vec::new();
        for mut stream in std::mem::take(&mut *lock(&self.idle_streams)) {
            let (on_device, on_host) = (stream.device_addresses(), stream.host_buffers()?);
            let lens = [on_host.0.len(), on_host.1.len()];
            bytes.extend([on_host.0, on_host.1].concat());
            for (address, len) in [on_device.0, on_device.1].into_iter().zip(lens).filter(|(_, len)| *len > 0)
            {
                let mut copy = vec![0xFF; len];
                // SAFETY: twins have one length, and the stream is waited for at once.
                unsafe { stream.copy(address, copy.as_mut_ptr().expose_provenance() as u64, len)? };
                stream.host_buffers()?;
                bytes.append(&mut copy);
            }
        }
        Ok(bytes)
    }

    /// Copies between the host and the device, and waits.
    ///
    /// # Safety
    ///
    /// Both ranges must be valid, and the target otherwise unused.
    pub unsafe fn copy(&self, source: u64, target: u64, len: usize) -> Result<(), Fault> {
        let mut stream = self.take_stream()?;
        // SAFETY: the caller vouches for the ranges, and the stream is waited for here or when it is dropped.
        unsafe { stream.copy(source, target, len)? };
        stream.host_buffers()?;
        self.keep_stream(stream);
        Ok(())
    }
}
