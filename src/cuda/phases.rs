//! A device that waits after every step, and adds up where the time goes. It is for `smaccel speed --phases`.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::device::{Device, Kernel, Memory, Sizes, Stream};
use crate::backend::Fault;
use crate::status::lock;

/// The time in copies and wipes, and the time in kernels.
pub type Phases = Arc<Mutex<[Duration; 2]>>;

const COPYING: usize = 0;
const COMPUTING: usize = 1;

pub struct Timed<T: ?Sized>(pub Box<T>, pub Phases);

impl Device for Timed<dyn Device> {
    fn model(&self) -> String {
        self.0.model()
    }

    fn isa(&self) -> String {
        self.0.isa()
    }

    fn chunk_items(&self) -> usize {
        self.0.chunk_items()
    }

    fn new_stream(&self) -> Result<Box<dyn Stream>, Fault> {
        Ok(Box::new(Timed(self.0.new_stream()?, Arc::clone(&self.1))))
    }

    fn allocate_pinned(&self, len: usize) -> Result<Box<dyn Memory>, Fault> {
        self.0.allocate_pinned(len)
    }

    fn allocate(&self, len: usize) -> Result<Box<dyn Memory>, Fault> {
        self.0.allocate(len)
    }
}

impl Timed<dyn Stream> {
    fn step(
        &mut self,
        phase: usize,
        queue: impl FnOnce(&mut dyn Stream) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let start = Instant::now();
        queue(&mut *self.0)?;
        self.0.host_buffers()?;
        lock(&self.1)[phase] += start.elapsed();
        Ok(())
    }
}

impl Stream for Timed<dyn Stream> {
    fn reserve(&mut self, sizes: Sizes) -> Result<(), Fault> {
        self.0.reserve(sizes)
    }

    fn host_buffers(&mut self) -> Result<(&mut [u8], &mut [u8]), Fault> {
        self.0.host_buffers()
    }

    fn device_addresses(&self) -> (u64, u64) {
        self.0.device_addresses()
    }

    fn upload(&mut self, bytes: usize) -> Result<(), Fault> {
        self.step(COPYING, |stream| stream.upload(bytes))
    }

    unsafe fn copy(&mut self, source: u64, target: u64, len: usize) -> Result<(), Fault> {
        // SAFETY: the caller's promises are passed on.
        self.step(COPYING, |stream| unsafe { stream.copy(source, target, len) })
    }

    unsafe fn launch(&mut self, kernel: Kernel, threads: usize) -> Result<(), Fault> {
        // SAFETY: the caller's promises are passed on.
        self.step(COMPUTING, |stream| unsafe { stream.launch(kernel, threads) })
    }

    fn download(&mut self, bytes: usize) -> Result<(), Fault> {
        self.step(COPYING, |stream| stream.download(bytes))
    }

    fn wipe_device(&mut self, sizes: Sizes) -> Result<(), Fault> {
        self.step(COPYING, |stream| stream.wipe_device(sizes))
    }
}
