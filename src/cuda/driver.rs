//! The device layer over the CUDA driver, which is loaded at run time.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ffi::CStr;
use std::sync::Arc;

use cudarc::driver::sys::{self, CUdevice_attribute, CUfunction_attribute, CUresult};
use cudarc::driver::{
    CudaContext, CudaFunction, CudaModule, CudaStream, DriverError, LaunchConfig, PushKernelArg,
};
use cudarc::nvrtc::Ptx;

use super::abi::{BLOCK_THREADS, WARP_THREADS};
use super::device::{Device, Kernel, Memory, Sizes, Stream};
use super::driver_memory::{OnDevice, Pinned};
use crate::backend::Fault;

static FATBIN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/kernels.fatbin"));

/// A whole number of waves for every kernel.
const CHUNK_ITEMS_PER_MULTIPROCESSOR: usize = 2 * BLOCK_THREADS as usize;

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
        let module = Arc::clone(&self.module);
        Ok(Box::new(GpuStream {
            stream,
            module,
            multiprocessors: self.multiprocessors as u32,
            functions: HashMap::new(),
            input: None,
            output: None,
        }))
    }

    fn allocate_pinned(&self, len: usize) -> Result<Box<dyn Memory>, Fault> {
        Ok(Box::new(Pinned::new(&self.context, len).map_err(failed("allocating"))?))
    }

    fn allocate(&self, len: usize) -> Result<Box<dyn Memory>, Fault> {
        let stream = self.context.new_stream().map_err(failed("creating a stream"))?;
        Ok(Box::new(OnDevice::new(&stream, len).map_err(failed("allocating"))?))
    }
}

/// A pinned buffer and a device buffer of one size.
type Twins = Option<(Pinned, OnDevice)>;

fn reserve(twins: &mut Twins, stream: &Arc<CudaStream>, len: usize) -> Result<(), Fault> {
    if len > twins.as_ref().map_or(0, |(host, _)| host.len()) {
        // Pinning is slow, so grow in large steps.
        let len = len.next_power_of_two().max(1 << 20);
        stream.synchronize().map_err(failed("allocating"))?;
        *twins = None;
        let host = Pinned::new(stream.context(), len).map_err(failed("allocating"))?;
        *twins = Some((host, OnDevice::new(stream, len).map_err(failed("allocating"))?));
    }
    Ok(())
}

/// The host's address and the device's, which must have room for `len` bytes.
fn addresses(twins: &Twins, len: usize) -> (u64, u64) {
    assert!(len <= twins.as_ref().map_or(0, |(host, _)| host.len()), "a copy must fit what was reserved");
    twins.as_ref().map_or((0, 0), |(host, device)| (host.address(), device.address()))
}

struct GpuStream {
    stream: Arc<CudaStream>,
    module: Arc<CudaModule>,
    multiprocessors: u32,
    /// Each with the most threads that its blocks may have.
    functions: HashMap<&'static CStr, (CudaFunction, u32)>,
    input: Twins,
    output: Twins,
}

impl GpuStream {
    fn bound(&self, step: &'static str) -> Result<sys::CUstream, Fault> {
        self.stream.context().bind_to_thread().map(|()| self.stream.cu_stream()).map_err(failed(step))
    }
}

impl Drop for GpuStream {
    fn drop(&mut self) {
        // An error means that the device is lost, and copies no more.
        let _ = self.stream.synchronize();
    }
}

impl Stream for GpuStream {
    fn reserve(&mut self, sizes: Sizes) -> Result<(), Fault> {
        reserve(&mut self.input, &self.stream, sizes.input)?;
        reserve(&mut self.output, &self.stream, sizes.output)
    }

    fn host_buffers(&mut self) -> Result<(&mut [u8], &mut [u8]), Fault> {
        self.stream.synchronize().map_err(failed("running a kernel"))?;
        // The stream is idle, and the borrow keeps anything from being queued.
        Ok([&mut self.input, &mut self.output]
            .map(|twins| twins.as_mut().map_or(&mut [][..], |(host, _)| host.bytes()))
            .into())
    }

    fn device_addresses(&self) -> (u64, u64) {
        (addresses(&self.input, 0).1, addresses(&self.output, 0).1)
    }

    fn upload(&mut self, bytes: usize) -> Result<(), Fault> {
        let (host, device) = addresses(&self.input, bytes);
        // SAFETY: neither twin is lent or freed before the stream is idle.
        unsafe { self.copy(host, device, bytes) }
    }

    unsafe fn copy(&mut self, source: u64, target: u64, len: usize) -> Result<(), Fault> {
        let stream = self.bound("copying")?;
        // SAFETY: the caller vouches for both ranges.
        unsafe { sys::cuMemcpyAsync(target, source, len, stream) }.result().map_err(failed("copying"))
    }

    unsafe fn launch(&mut self, kernel: Kernel, threads: usize) -> Result<(), Fault> {
        self.bound("launching")?;
        let (input, output) = self.device_addresses();
        let (function, most_threads) = match self.functions.entry(kernel.name) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let function = self
                    .module
                    .load_function(&kernel.name.to_string_lossy())
                    .map_err(failed("loading a kernel"))?;
                let limit = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
                function
                    .set_attribute(limit, kernel.shared_bytes as i32)
                    .map_err(failed("loading a kernel"))?;
                let most_threads = function.max_threads_per_block().map_err(failed("loading a kernel"))?;
                entry.insert((function, kernel.block_threads.min(most_threads as u32)))
            }
        };
        let spread = (threads as u32).div_ceil(self.multiprocessors).next_multiple_of(WARP_THREADS);
        let block_threads = if kernel.may_narrow { spread.min(*most_threads) } else { *most_threads };
        let shape = LaunchConfig {
            grid_dim: ((threads as u32).div_ceil(block_threads), 1, 1),
            block_dim: (block_threads, 1, 1),
            shared_mem_bytes: kernel.shared_bytes,
        };
        let mut launch = self.stream.launch_builder(function);
        launch.arg(&input).arg(&output);
        // SAFETY: every kernel takes these two pointers, and the caller vouches for what they point to.
        unsafe { launch.launch(shape) }.map(drop).map_err(failed("launching"))
    }

    fn download(&mut self, bytes: usize) -> Result<(), Fault> {
        let (host, device) = addresses(&self.output, bytes);
        // SAFETY: neither twin is lent or freed before the stream is idle.
        unsafe { self.copy(device, host, bytes) }
    }

    fn wipe_device(&mut self, sizes: Sizes) -> Result<(), Fault> {
        let mut used = [(&self.input, sizes.input), (&self.output, sizes.output)].into_iter();
        used.try_for_each(|(twins, len)| twins.iter().try_for_each(|(_, device)| device.queue_wipe(len)))
            .map_err(failed("wiping"))
    }
}
