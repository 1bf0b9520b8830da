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
}

/// A number of bytes in each direction.
#[derive(Clone, Copy, Default)]
pub struct Sizes {
    pub input: usize,
    pub output: usize,
}

/// A queue of work, with an input and an output buffer on the host, and their twins on the device.
///
/// All four are aligned to 16 bytes, and wiped when they are freed.
pub trait Stream: Send {
    /// Makes the buffers at least this large. Their contents are lost.
    fn reserve(&mut self, sizes: Sizes) -> Result<(), Fault>;

    /// Waits for the queued work, and lends the host's input and output buffers.
    fn host_buffers(&mut self) -> Result<(&mut [u8], &mut [u8]), Fault>;

    fn upload(&mut self, bytes: usize) -> Result<(), Fault>;

    /// Queues a kernel for `items` items.
    ///
    /// # Safety
    ///
    /// The uploaded input must be laid out for this kernel as `kernels/abi.h` says, with records for `items`
    /// rounded up to whole blocks, and every span inside its buffer.
    unsafe fn launch(&mut self, kernel: &'static CStr, items: usize) -> Result<(), Fault>;

    fn download(&mut self, bytes: usize) -> Result<(), Fault>;

    /// Queues the clearing of the device's buffers.
    fn wipe_device(&mut self, sizes: Sizes) -> Result<(), Fault>;
}
