//! The driver's memory. cudarc's own pinned memory is write-combined, and so slow to read, and it wipes nothing.
//!
//! An error while freeing means that the device is lost, and its memory with it.

use std::ptr::NonNull;
use std::sync::Arc;

use cudarc::driver::sys::{self, CUresult};
use cudarc::driver::{DriverError, result};
use smaccel_base::internals::wipe;

use super::device::Memory;
use super::driver_context::{Context, RawStream};

pub struct Pinned {
    context: Arc<Context>,
    bytes: NonNull<[u8]>,
}

// SAFETY: it owns its allocation, and enters its context on the thread that frees it.
unsafe impl Send for Pinned {}
// SAFETY: a shared reference gives only the address.
unsafe impl Sync for Pinned {}

impl Pinned {
    pub fn new(context: &Arc<Context>, len: usize) -> Result<Self, DriverError> {
        // SAFETY: the new memory is cleared before it is lent as bytes.
        let start = unsafe {
            let start = context.enter(|| result::malloc_host(len, sys::CU_MEMHOSTALLOC_PORTABLE))?;
            NonNull::new(start.cast::<u8>()).inspect(|start| start.write_bytes(0, len))
        };
        let start = start.ok_or(DriverError(CUresult::CUDA_ERROR_OUT_OF_MEMORY))?;
        Ok(Self { context: Arc::clone(context), bytes: NonNull::slice_from_raw_parts(start, len) })
    }

    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: `self` owns them, and whoever queues a copy vouches that they are not lent meanwhile.
        unsafe { self.bytes.as_mut() }
    }
}

impl Memory for Pinned {
    fn address(&self) -> u64 {
        self.bytes.as_ptr().expose_provenance() as u64
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        wipe(self.bytes());
        // SAFETY: it is not used again.
        let _ = self.context.enter(|| unsafe { result::free_host(self.bytes.as_ptr().cast()) });
    }
}

pub struct OnDevice {
    stream: Arc<RawStream>,
    address: sys::CUdeviceptr,
    len: usize,
}

impl OnDevice {
    pub fn new(stream: &Arc<RawStream>, len: usize) -> Result<Self, DriverError> {
        // SAFETY: the new memory is cleared before it is used.
        let address = stream.context.enter(|| unsafe { result::malloc_sync(len) })?;
        let memory = Self { stream: Arc::clone(stream), address, len };
        memory.queue_wipe(len).and_then(|()| stream.wait()).map(|()| memory)
    }

    pub fn queue_wipe(&self, len: usize) -> Result<(), DriverError> {
        // SAFETY: the range is inside the allocation.
        self.stream
            .queue(|stream| unsafe { result::memset_d8_async(self.address, 0, len.min(self.len), stream) })
    }
}

impl Memory for OnDevice {
    fn address(&self) -> u64 {
        self.address
    }
}

impl Drop for OnDevice {
    fn drop(&mut self) {
        let _ = self.queue_wipe(self.len);
        let _ = self.stream.wait();
        // SAFETY: nothing is queued any more, and it is not used again.
        let _ = self.stream.context.enter(|| unsafe { result::free_sync(self.address) });
    }
}
