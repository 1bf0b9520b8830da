//! The device layer over the host build of the kernels: a test aid, which `Engine::new` never selects.

use std::ffi::c_char;
use std::ptr::{self, NonNull};

use smaccel_base::internals::wipe;

use super::abi::{AbiDigest, BLOCK_THREADS};
use super::device::{Device, Kernel, Memory, Sizes, Stream};
use crate::backend::Fault;

unsafe extern "C" {
    fn smaccel_run_thread(kernel: *const c_char, input: *const u8, output: *mut u8, thread: u32) -> bool;
}

pub struct HostDevice;

impl Device for HostDevice {
    fn model(&self) -> String {
        "the kernels, built for the host".into()
    }

    fn isa(&self) -> String {
        "host-kernels".into()
    }

    fn chunk_items(&self) -> usize {
        BLOCK_THREADS as usize
    }

    fn new_stream(&self) -> Result<Box<dyn Stream>, Fault> {
        Ok(Box::<HostStream>::default())
    }

    fn allocate_pinned(&self, len: usize) -> Result<Box<dyn Memory>, Fault> {
        self.allocate(len)
    }

    fn allocate(&self, len: usize) -> Result<Box<dyn Memory>, Fault> {
        Ok(Box::new(Buffer::filled(len, 0)?))
    }
}

/// Aligned bytes, which kernels and copies reach by their address.
struct Buffer(NonNull<[AbiDigest]>);

// SAFETY: it owns its allocation, like a box.
unsafe impl Send for Buffer {}
// SAFETY: a shared reference gives only the address.
unsafe impl Sync for Buffer {}

impl Buffer {
    fn filled(len: usize, byte: u8) -> Result<Self, Fault> {
        let mut parts = Vec::new();
        parts.try_reserve_exact(len.div_ceil(32)).map_err(|error| error.to_string())?;
        parts.resize(len.div_ceil(32), AbiDigest { bytes: [byte; 32] });
        Ok(Self(Box::leak(parts.into_boxed_slice()).into()))
    }

    fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: `self` owns the allocation.
        bytemuck::cast_slice_mut(unsafe { self.0.as_mut() })
    }
}

impl Default for Buffer {
    fn default() -> Self {
        Self(NonNull::slice_from_raw_parts(NonNull::dangling(), 0))
    }
}

impl Memory for Buffer {
    fn address(&self) -> u64 {
        self.0.as_ptr().expose_provenance() as u64
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: it came from a box, or is empty.
        wipe(&mut unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}

/// Each pair is the input, then the output.
#[derive(Default)]
struct HostStream {
    host: [Buffer; 2],
    remote: [Buffer; 2],
}

impl Stream for HostStream {
    fn reserve(&mut self, sizes: Sizes) -> Result<(), Fault> {
        // Rubbish, as real memory may be.
        for pair in [&mut self.host, &mut self.remote] {
            *pair = [Buffer::filled(sizes.input, 0xA5)?, Buffer::filled(sizes.output, 0xA5)?];
        }
        Ok(())
    }

    fn host_buffers(&mut self) -> Result<(&mut [u8], &mut [u8]), Fault> {
        Ok(self.host.each_mut().map(Buffer::bytes).into())
    }

    fn device_addresses(&self) -> (u64, u64) {
        self.remote.each_ref().map(Buffer::address).into()
    }

    unsafe fn copy(&mut self, source: u64, target: u64, len: usize) -> Result<(), Fault> {
        let [source, target] =
            [source, target].map(|address| ptr::with_exposed_provenance_mut::<u8>(address as usize));
        // SAFETY: the caller vouches for both ranges.
        unsafe { target.copy_from(source, len) };
        Ok(())
    }

    fn upload(&mut self, bytes: usize) -> Result<(), Fault> {
        self.remote[0].bytes()[..bytes].copy_from_slice(&self.host[0].bytes()[..bytes]);
        Ok(())
    }

    unsafe fn launch(&mut self, kernel: Kernel, threads: usize) -> Result<(), Fault> {
        let [input, output] = self.remote.each_ref().map(|buffer| buffer.0.as_ptr().cast::<u8>());
        // The padding threads are all alike, so the last stands for them.
        let last_padding =
            Some(threads.next_multiple_of(kernel.block_threads as usize) - 1).filter(|&last| last >= threads);
        let mut threads = (0..threads).chain(last_padding);
        // SAFETY: the caller vouches for the layout.
        let found = threads
            .all(|thread| unsafe { smaccel_run_thread(kernel.name.as_ptr(), input, output, thread as u32) });
        found.then_some(()).ok_or(format!("there is no kernel {:?}", kernel.name))
    }

    fn download(&mut self, bytes: usize) -> Result<(), Fault> {
        self.host[1].bytes()[..bytes].copy_from_slice(&self.remote[1].bytes()[..bytes]);
        Ok(())
    }

    fn wipe_device(&mut self, sizes: Sizes) -> Result<(), Fault> {
        wipe(&mut self.remote[0].bytes()[..sizes.input]);
        wipe(&mut self.remote[1].bytes()[..sizes.output]);
        Ok(())
    }
}
