//! The device layer over the host build of the kernels: a test aid, which `Engine::new` never selects.

use std::ffi::{CStr, c_char};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytemuck::{cast_slice_mut, must_cast};
use smaccel_curve::internals::wipe;

use super::abi::{AbiDigest, BLOCK_THREADS};
use super::device::{Device, Sizes, Stream};
use crate::backend::Fault;

unsafe extern "C" {
    fn smaccel_run_thread(kernel: *const c_char, input: *const u8, output: *mut u8, thread: u32) -> bool;
}

#[derive(Clone)]
pub struct HostDevice {
    calls: Arc<AtomicUsize>,
    failing_call: Option<usize>,
}

impl HostDevice {
    pub fn new(failing_call: Option<usize>) -> Self {
        Self { calls: Arc::default(), failing_call }
    }

    fn call(&self, step: &str) -> Result<(), Fault> {
        let number = self.calls.fetch_add(1, Relaxed);
        if self.failing_call == Some(number) { Err(format!("injected failure of {step}")) } else { Ok(()) }
    }
}

impl Device for HostDevice {
    fn model(&self) -> String {
        "the kernels, built for the host".into()
    }

    fn isa(&self) -> String {
        "host-kernels".into()
    }

    fn chunk_items(&self) -> usize {
        2 * BLOCK_THREADS as usize
    }

    fn new_stream(&self) -> Result<Box<dyn Stream>, Fault> {
        self.call("stream creation")?;
        Ok(Box::new(HostStream {
            device: self.clone(),
            host: Default::default(),
            remote: Default::default(),
        }))
    }
}

/// Aligned bytes.
#[derive(Default)]
struct Buffer(Vec<AbiDigest>);

impl Buffer {
    /// Fills it with rubbish, as real memory may be.
    fn with_room_for(bytes: usize) -> Self {
        Self(vec![must_cast([0xA5u8; 32]); bytes.div_ceil(32)])
    }

    fn bytes(&mut self) -> &mut [u8] {
        cast_slice_mut(&mut self.0)
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        wipe(&mut self.0);
    }
}

/// Each pair is the input, then the output.
struct HostStream {
    device: HostDevice,
    host: [Buffer; 2],
    remote: [Buffer; 2],
}

impl Stream for HostStream {
    fn reserve(&mut self, sizes: Sizes) -> Result<(), Fault> {
        self.device.call("allocation")?;
        [self.host, self.remote] = [(); 2].map(|()| [sizes.input, sizes.output].map(Buffer::with_room_for));
        Ok(())
    }

    fn host_buffers(&mut self) -> Result<(&mut [u8], &mut [u8]), Fault> {
        self.device.call("waiting")?;
        Ok(self.host.each_mut().map(Buffer::bytes).into())
    }

    fn upload(&mut self, bytes: usize) -> Result<(), Fault> {
        self.device.call("upload")?;
        self.remote[0].bytes()[..bytes].copy_from_slice(&self.host[0].bytes()[..bytes]);
        Ok(())
    }

    unsafe fn launch(&mut self, kernel: &'static CStr, items: usize) -> Result<(), Fault> {
        self.device.call("launch")?;
        let [input, output] = self.remote.each_mut().map(Buffer::bytes);
        // The padding threads are all alike, so the last stands for them.
        let last_padding =
            Some(items.next_multiple_of(BLOCK_THREADS as usize) - 1).filter(|&last| last >= items);
        let mut threads = (0..items).chain(last_padding);
        // SAFETY: the caller vouches for the layout.
        let found = threads.all(|thread| unsafe {
            smaccel_run_thread(kernel.as_ptr(), input.as_ptr(), output.as_mut_ptr(), thread as u32)
        });
        found.then_some(()).ok_or(format!("there is no kernel {kernel:?}"))
    }

    fn download(&mut self, bytes: usize) -> Result<(), Fault> {
        self.device.call("download")?;
        self.host[1].bytes()[..bytes].copy_from_slice(&self.remote[1].bytes()[..bytes]);
        Ok(())
    }

    fn wipe_device(&mut self, sizes: Sizes) -> Result<(), Fault> {
        self.device.call("wiping")?;
        wipe(&mut self.remote[0].bytes()[..sizes.input]);
        wipe(&mut self.remote[1].bytes()[..sizes.output]);
        Ok(())
    }
}
