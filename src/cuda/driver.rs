//! The device layer over the CUDA driver, which is loaded at run time.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ffi::CStr;
use std::ptr::NonNull;
use std::sync::Arc;

use cudarc::driver::sys::{self, CUdevice_attribute, CUresult};
use cudarc::driver::{
    CudaContext, CudaFunction, CudaModule, CudaStream, DriverError, LaunchConfig, PushKernelArg, result,
};
use cudarc::nvrtc::Ptx;
use smaccel_curve::internals::wipe;

use super::abi::BLOCK_THREADS;
use super::device::{Device, Sizes, Stream};
use crate::backend::Fault;

static FATBIN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/kernels.fatbin"));

/// A whole number of waves for every kernel.
const CHUNK_ITEMS_PER_MULTIPROCESSOR: usize = 4 * BLOCK_THREADS as usize;

fn failed(step: &'static str) -> impl Fn(DriverError) -> Fault {
    move |error| match error.0 {
        CUresult::CUDA_ERROR_NO_BINARY_FOR_GPU | CUresult::CUDA_ERROR_UNSUPPORTED_PTX_VERSION => {
            format!(
                "{step}: {error}. Name this card in SMACCEL_CUDA_ARCH, and build with a toolkit no newer than the driver"
            )
        }
        _ => format!("{step}: {error}"),
    }
}

pub fn devices() -> Vec<Result<Box<dyn Device>, Fault>> {
    // SAFETY: this only tries to load the driver's library. Any other call would panic without it.
    if !unsafe { sys::is_culib_present() } {
        return vec![Err("the NVIDIA driver's library (libcuda) was not found".into())];
    }
    match CudaContext::device_count() {
        Ok(count @ 1..) => (0..count as usize)
            .map(|ordinal| Gpu::open(ordinal).map_err(|fault| format!("cuda:{ordinal}: {fault}")))
            .collect(),
        Ok(_) => vec![Err("the driver reports no GPU".into())],
        Err(error) => vec![Err(failed("starting the driver")(error))],
    }
}

struct Gpu {
    context: Arc<CudaContext>,
    module: Arc<CudaModule>,
    model: String,
    capability: (i32, i32),
    multiprocessors: usize,
}

impl Gpu {
    fn open(ordinal: usize) -> Result<Box<dyn Device>, Fault> {
        let context = CudaContext::new(ordinal).map_err(failed("opening the device"))?;
        let multiprocessors = context.attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
        Ok(Box::new(Self {
            module: context
                .load_module(Ptx::from_binary(FATBIN.to_vec()))
                .map_err(failed("loading the kernels"))?,
            model: context.name().map_err(failed("querying the device"))?,
            capability: context.compute_capability().map_err(failed("querying the device"))?,
            multiprocessors: multiprocessors.map_err(failed("querying the device"))? as usize,
            context,
        }))
    }
}

impl Device for Gpu {
    fn model(&self) -> String {
        self.model.clone()
    }

    fn isa(&self) -> String {
        format!("sm_{}{}", self.capability.0, self.capability.1)
    }

    fn chunk_items(&self) -> usize {
        self.multiprocessors * CHUNK_ITEMS_PER_MULTIPROCESSOR
    }

    fn new_stream(&self) -> Result<Box<dyn Stream>, Fault> {
        let stream = self.context.new_stream().map_err(failed("creating a stream"))?;
        let (input, output) = (Twins::empty(&stream), Twins::empty(&stream));
        Ok(Box::new(GpuStream {
            stream,
            module: Arc::clone(&self.module),
            functions: HashMap::new(),
            input,
            output,
        }))
    }
}

/// A pinned buffer and a device buffer of one size. cudarc's own pinned memory is write-combined, and so slow
/// to read, and it wipes nothing.
struct Twins {
    stream: Arc<CudaStream>,
    host: NonNull<u8>,
    device: sys::CUdeviceptr,
    len: usize,
}

// SAFETY: it owns both allocations, and each use first binds their context to the thread.
unsafe impl Send for Twins {}

impl Twins {
    fn empty(stream: &Arc<CudaStream>) -> Self {
        Self { stream: Arc::clone(stream), host: NonNull::dangling(), device: 0, len: 0 }
    }

    fn reserve(&mut self, len: usize) -> Result<(), DriverError> {
        if len <= self.len {
            return Ok(());
        }
        // Pinning is slow, so grow in large steps.
        let len = len.next_power_of_two().max(1 << 20);
        *self = Self::empty(&self.stream);
        self.stream.context().bind_to_thread()?;
        // SAFETY: the new memory is cleared before it is lent as bytes, and `drop` frees what is recorded.
        unsafe {
            let host = NonNull::new(result::malloc_host(len, 0)?.cast::<u8>());
            self.host = host.ok_or(DriverError(CUresult::CUDA_ERROR_OUT_OF_MEMORY))?;
            self.host.write_bytes(0, len);
            self.len = len;
            self.device = result::malloc_sync(len)?;
        }
        Ok(())
    }

    /// # Safety
    ///
    /// While a copy is queued, the bytes must be neither read nor written.
    unsafe fn host_bytes(&mut self) -> &mut [u8] {
        // SAFETY: `host` points to `len` initialised bytes that `self` owns.
        unsafe { std::slice::from_raw_parts_mut(self.host.as_ptr(), self.len) }
    }

    fn wipe_device(&self, len: usize) -> Result<(), DriverError> {
        // SAFETY: the range is inside the allocation.
        unsafe { result::memset_d8_async(self.device, 0, len.min(self.len), self.stream.cu_stream()) }
    }
}

impl Drop for Twins {
    /// Errors mean that the device is lost, and its memory with it.
    fn drop(&mut self) {
        if self.len == 0 {
            return;
        }
        let _ = self.stream.context().bind_to_thread();
        let _ = self.wipe_device(self.len);
        let _ = self.stream.synchronize();
        // SAFETY: nothing is queued any more, and neither allocation is used again.
        unsafe {
            wipe(self.host_bytes());
            let _ = result::free_host(self.host.as_ptr().cast());
            let _ = result::free_sync(self.device);
        }
    }
}

struct GpuStream {
    stream: Arc<CudaStream>,
    module: Arc<CudaModule>,
    functions: HashMap<&'static CStr, CudaFunction>,
    input: Twins,
    output: Twins,
}

impl GpuStream {
    fn bound(&self, step: &'static str) -> Result<sys::CUstream, Fault> {
        self.stream.context().bind_to_thread().map(|()| self.stream.cu_stream()).map_err(failed(step))
    }
}

impl Stream for GpuStream {
    fn reserve(&mut self, sizes: Sizes) -> Result<(), Fault> {
        self.input
            .reserve(sizes.input)
            .and_then(|()| self.output.reserve(sizes.output))
            .map_err(failed("allocating"))
    }

    fn host_buffers(&mut self) -> Result<(&mut [u8], &mut [u8]), Fault> {
        self.stream.synchronize().map_err(failed("running a kernel"))?;
        // SAFETY: the stream is idle, and the borrow keeps anything from being queued.
        Ok(unsafe { (self.input.host_bytes(), self.output.host_bytes()) })
    }

    fn upload(&mut self, bytes: usize) -> Result<(), Fault> {
        let stream = self.bound("uploading")?;
        // SAFETY: both twins hold the range, and neither is lent or freed before the stream is idle.
        unsafe { result::memcpy_htod_async(self.input.device, &self.input.host_bytes()[..bytes], stream) }
            .map_err(failed("uploading"))
    }

    unsafe fn launch(&mut self, kernel: &'static CStr, items: usize) -> Result<(), Fault> {
        self.bound("launching")?;
        let function = match self.functions.entry(kernel) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(
                self.module.load_function(&kernel.to_string_lossy()).map_err(failed("loading a kernel"))?,
            ),
        };
        let blocks = (items as u32).div_ceil(BLOCK_THREADS);
        let shape =
            LaunchConfig { grid_dim: (blocks, 1, 1), block_dim: (BLOCK_THREADS, 1, 1), shared_mem_bytes: 0 };
        let mut launch = self.stream.launch_builder(function);
        launch.arg(&self.input.device).arg(&self.output.device);
        // SAFETY: every kernel takes these two pointers, and the caller vouches for what they point to.
        unsafe { launch.launch(shape) }.map(drop).map_err(failed("launching"))
    }

    fn download(&mut self, bytes: usize) -> Result<(), Fault> {
        let (stream, device) = (self.bound("downloading")?, self.output.device);
        // SAFETY: both twins hold the range, and neither is lent or freed before the stream is idle.
        unsafe { result::memcpy_dtoh_async(&mut self.output.host_bytes()[..bytes], device, stream) }
            .map_err(failed("downloading"))
    }

    fn wipe_device(&mut self, sizes: Sizes) -> Result<(), Fault> {
        self.bound("wiping")?;
        self.input
            .wipe_device(sizes.input)
            .and_then(|()| self.output.wipe_device(sizes.output))
            .map_err(failed("wiping"))
    }
}
