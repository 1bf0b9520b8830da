//! A device whose every step goes past a watcher, which may time it or make it fail.

use std::sync::Arc;
use std::time::Instant;

use super::device::{Device, Kernel, Memory, Sizes, Stream};
use crate::backend::Fault;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    CreateStream,
    Allocate,
    Wait,
    Upload,
    Copy,
    Launch,
    Download,
    Wipe,
}

pub trait Watcher: Send + Sync {
    fn before(&self, _step: Step) -> Result<(), Fault> {
        Ok(())
    }

    /// Follows each step that a stream queues.
    fn after(&self, step: Step, start: Instant, stream: &mut dyn Stream) -> Result<(), Fault>;
}

pub struct Watched<T: ?Sized>(pub Box<T>, pub Arc<dyn Watcher>);

impl Device for Watched<dyn Device> {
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
        self.1.before(Step::CreateStream)?;
        Ok(Box::new(Watched(self.0.new_stream()?, Arc::clone(&self.1))))
    }

    fn allocate_pinned(&self, len: usize) -> Result<Box<dyn Memory>, Fault> {
        self.1.before(Step::Allocate).and_then(|()| self.0.allocate_pinned(len))
    }

    fn allocate(&self, len: usize) -> Result<Box<dyn Memory>, Fault> {
        self.1.before(Step::Allocate).and_then(|()| self.0.allocate(len))
    }
}

impl Watched<dyn Stream> {
    fn step(
        &mut self,
        step: Step,
        queue: impl FnOnce(&mut dyn Stream) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        self.1.before(step)?;
        let start = Instant::now();
        queue(&mut *self.0)?;
        self.1.after(step, start, &mut *self.0)
    }
}

impl Stream for Watched<dyn Stream> {
    fn reserve(&mut self, sizes: Sizes) -> Result<(), Fault> {
        self.1.before(Step::Allocate).and_then(|()| self.0.reserve(sizes))
    }

    fn host_buffers(&mut self) -> Result<(&mut [u8], &mut [u8]), Fault> {
        self.1.before(Step::Wait).and_then(|()| self.0.host_buffers())
    }

    fn device_addresses(&self) -> (u64, u64) {
        self.0.device_addresses()
    }

    fn upload(&mut self, bytes: usize) -> Result<(), Fault> {
        self.step(Step::Upload, |stream| stream.upload(bytes))
    }

    unsafe fn copy(&mut self, source: u64, target: u64, len: usize) -> Result<(), Fault> {
        // SAFETY: the caller's promises are passed on.
        self.step(Step::Copy, |stream| unsafe { stream.copy(source, target, len) })
    }

    unsafe fn launch(&mut self, kernel: Kernel, threads: usize) -> Result<(), Fault> {
        // SAFETY: the caller's promises are passed on.
        self.step(Step::Launch, |stream| unsafe { stream.launch(kernel, threads) })
    }

    fn download(&mut self, bytes: usize) -> Result<(), Fault> {
        self.step(Step::Download, |stream| stream.download(bytes))
    }

    fn wipe_device(&mut self, sizes: Sizes) -> Result<(), Fault> {
        self.step(Step::Wipe, |stream| stream.wipe_device(sizes))
    }
}
