//! The driver's context and streams, used as a guest in a process that may have CUDA code of its own.
//!
//! cudarc's safe types are no use for that. They leave their context current, even when dropped, and once one has
//! recorded an error, the next wait returns it without waiting.
//!
//! An error while releasing something means that the device is lost, and all that it held with it.

use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use cudarc::driver::sys::{self, CUevent_flags, CUresult};
use cudarc::driver::{DriverError, result};

/// A wait polls for this long before it sleeps, as waking would add much to so short a time.
const POLLING: Duration = Duration::from_micros(100);

/// A hold on a device's primary context, whose flags are left as they are.
pub struct Context {
    device: sys::CUdevice,
    handle: sys::CUcontext,
}

// SAFETY: any thread may use a context.
unsafe impl Send for Context {}
// SAFETY: and several may at once.
unsafe impl Sync for Context {}

impl Context {
    pub fn retain(device: sys::CUdevice) -> Result<Arc<Self>, DriverError> {
        // SAFETY: the driver checks the device's number.
        Ok(Arc::new(Self { device, handle: unsafe { result::primary_ctx::retain(device)? } }))
    }

    /// Makes it this thread's context for `call`, and then gives the thread back the one that it had, or none.
    pub fn enter<T>(&self, call: impl FnOnce() -> Result<T, DriverError>) -> Result<T, DriverError> {
        struct Pushed;
        impl Drop for Pushed {
            fn drop(&mut self) {
                // SAFETY: this undoes the push, on the same thread.
                let _ = unsafe { sys::cuCtxPopCurrent_v2(&mut ptr::null_mut()) };
            }
        }
        // SAFETY: `self` retains the context.
        unsafe { sys::cuCtxPushCurrent_v2(self.handle) }.result()?;
        let _pushed = Pushed;
        call()
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: whatever was made in the context holds `self`, and so is gone.
        let _ = unsafe { result::primary_ctx::release(self.device) };
    }
}

/// A stream that is ordered against no other. One thread uses it at a time.
pub struct RawStream {
    pub context: Arc<Context>,
    handle: sys::CUstream,
    /// A wait for the stream would spin unless the context's flags said otherwise, so waits are for this.
    end: sys::CUevent,
    /// Whether `end` follows all that was queued.
    is_marked: AtomicBool,
}

// SAFETY: any thread may use a stream or an event.
unsafe impl Send for RawStream {}
// SAFETY: and several may at once.
unsafe impl Sync for RawStream {}

impl RawStream {
    pub fn new(context: &Arc<Context>) -> Result<Arc<Self>, DriverError> {
        context.enter(|| {
            let handle = result::stream::create(result::stream::StreamKind::NonBlocking)?;
            let flags =
                CUevent_flags::CU_EVENT_BLOCKING_SYNC as u32 | CUevent_flags::CU_EVENT_DISABLE_TIMING as u32;
            let mut end = ptr::null_mut();
            // SAFETY: the driver writes only `end`.
            if let Err(error) = unsafe { sys::cuEventCreate(&mut end, flags) }.result() {
                // SAFETY: the stream is unused.
                let _ = unsafe { result::stream::destroy(handle) };
                return Err(error);
            }
            Ok(Arc::new(Self { context: Arc::clone(context), handle, end, is_marked: AtomicBool::new(true) }))
        })
    }

    pub fn queue(
        &self,
        work: impl FnOnce(sys::CUstream) -> Result<(), DriverError>,
    ) -> Result<(), DriverError> {
        self.is_marked.store(false, Relaxed);
        self.context.enter(|| work(self.handle))
    }

    /// Marks the end of the work so far. A wait does so if it must, but streams share the card's channels, so a late
    /// mark can find itself behind later chunks.
    pub fn mark(&self) -> Result<(), DriverError> {
        if !self.is_marked.load(Relaxed) {
            // SAFETY: `self` owns both.
            self.context.enter(|| unsafe { result::event::record(self.end, self.handle) })?;
            self.is_marked.store(true, Relaxed);
        }
        Ok(())
    }

    /// Even with an error, it returns only once the stream has stopped, so that no copy lands later.
    pub fn wait(&self) -> Result<(), DriverError> {
        self.mark().and_then(|()| self.context.enter(|| self.wait_for_mark())).inspect_err(|_| {
            // SAFETY: `self` owns the stream, which names its own context.
            let _ = unsafe { result::stream::synchronize(self.handle) };
        })
    }

    fn wait_for_mark(&self) -> Result<(), DriverError> {
        let start = Instant::now();
        while start.elapsed() < POLLING {
            // SAFETY: `self` owns the event.
            match unsafe { sys::cuEventQuery(self.end) } {
                CUresult::CUDA_ERROR_NOT_READY => std::hint::spin_loop(),
                outcome => return outcome.result(),
            }
        }
        // SAFETY: `self` owns the event.
        unsafe { result::event::synchronize(self.end) }
    }
}

impl Drop for RawStream {
    fn drop(&mut self) {
        // SAFETY: neither is used again.
        let _ = self
            .context
            .enter(|| unsafe { result::event::destroy(self.end).and(result::stream::destroy(self.handle)) });
    }
}
