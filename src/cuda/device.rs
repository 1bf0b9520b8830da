//! The thin layer under the CUDA backend: allocate, copy, launch.
//!
//! The driver implements it, and so does the host build of the kernels, so everything above it is tested
//! without a GPU.

use std::ffi::CStr;

use crate::backend::Fault;

pub trait Device: Send + Sync {
    fn model(&self) -> String;
    fn isa(&self) -> String;

    /// Enough items to fill the device.
    fn chunk_items(&self) -> usize;

    fn new_stream(&self) -> Result<Box<dyn Stream>, Fault>;

    /// Host memory that any device can copy to and from at the link's full rate.
    fn allocate_pinned(&self, len: usize) -> Result<Box<dyn Memory>, Fault>;

    fn allocate(&self, len: usize) -> Result<Box<dyn Memory>, Fault>;
}

/// At least one byte, aligned to 16. It starts as zeros, and is wiped when it is freed.
pub trait Memory: Send + Sync {
    /// The host and its devices share one range of addresses.
    fn address(&self) -> u64;
}

#[derive(Clone, Copy)]
pub struct Kernel {
    pub name: &'static CStr,
    /// The most in a block. The kernel's own bound may be lower.
    pub block_threads: u32,
    /// Whether blocks may have fewer warps, so that a small launch reaches every multiprocessor.
    pub may_narrow: bool,
    pub shared_bytes: u32,
}

/// A number of bytes in each direction.
#[derive(Clone, Copy, Default)]
pub struct Sizes {
    pub input: usize,
    pub output: usize,
}

/// A queue of work, with an input and an output buffer on the host, and their twins on the device.
///
/// All four are aligned to 16 bytes, and wiped when they are freed. Dropping it waits for its work.
pub trait Stream: Send {
    /// Makes the buffers at least this large. Their contents are lost.
    fn reserve(&mut self, sizes: Sizes) -> Result<(), Fault>;

    /// Waits for the queued work, and lends the host's input and output buffers.
    fn host_buffers(&mut self) -> Result<(&mut [u8], &mut [u8]), Fault>;

    /// Where the device's input and output buffers are.
    fn device_addresses(&self) -> (u64, u64);

    fn upload(&mut self, bytes: usize) -> Result<(), Fault>;

    /// Queues a copy between the host and the device.
    ///
    /// # Safety
    ///
    /// Both ranges must stay valid, and the target otherwise unused, until the stream has been waited for.
    unsafe fn copy(&mut self, source: u64, target: u64, len: usize) -> Result<(), Fault>;

    /// Queues a kernel for this many threads.
    ///
    /// # Safety
    ///
    /// The uploaded input must be laid out for this kernel as `kernels/abi.h` says, with every span and
    /// segment inside its buffer.
    unsafe fn launch(&mut self, kernel: Kernel, threads: usize) -> Result<(), Fault>;

    fn download(&mut self, bytes: usize) -> Result<(), Fault>;

    /// Queues the clearing of the device's buffers.
    fn wipe_device(&mut self, sizes: Sizes) -> Result<(), Fault>;
}
