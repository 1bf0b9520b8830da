//! The device layer over the CUDA driver, which is loaded at run time.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ffi::CStr;
use std::sync::{Arc, OnceLock};

use cudarc::driver::sys::{self, CUdevice_attribute, CUfunction_attribute, CUresult};
use cudarc::driver::{DriverError, result};

use super::abi::{BLOCK_THREADS, WARP_THREADS};
use super::device::{Device, Kernel, Memory, Sizes, Stream};
use super::driver_context::{Context, RawStream};
use super::driver_memory::{OnDevice, Pinned};
use crate::backend::Fault;
use crate::process::Process;

static FATBIN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/kernels.fatbin"));

/// A whole number of waves for every kernel.
const CHUNK_ITEMS_PER_MULTIPROCESSOR: usize = 2 * BLOCK_THREADS as usize;

const FORK_ADVICE: &str =
    "CUDA does not survive a fork: fork before anything uses a GPU, or start a new program";

/// The process in which an engine first started the driver.
static STARTED_IN: OnceLock<Process> = OnceLock::new();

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
    // The driver's threads are gone, and one may have held a lock, so it is not even asked.
    if STARTED_IN.get().is_some_and(|process| !process.is_current()) {
        return vec![Err(format!("a parent of this process started the driver. {FORK_ADVICE}"))];
    }
    // SAFETY: this only tries to load the driver's library. Any other call would panic without it.
    if !unsafe { sys::is_culib_present() } {
        return vec![Err("the NVIDIA driver's library (libcuda) was not found".into())];
    }
    let started = result::init().inspect(|()| _ = STARTED_IN.get_or_init(Process::current));
    match started.and_then(|()| result::device::get_count()) {
        Ok(count @ 1..) => (0..count)
            .map(|ordinal| Gpu::open(ordinal).map_err(|fault| format!("cuda:{ordinal}: {fault}")))
            .collect(),
        Ok(_) => vec![Err("the driver reports no GPU".into())],
        // The driver's answer in a child, when other code started it in the parent.
        Err(error @ DriverError(CUresult::CUDA_ERROR_NOT_INITIALIZED)) => {
            vec![Err(format!("starting the driver: {error}. {FORK_ADVICE}"))]
        }
        Err(error) => vec![Err(failed("starting the driver")(error))],
    }
}

/// The kernels, loaded on one device.
struct Module {
    context: Arc<Context>,
    handle: sys::CUmodule,
}

// SAFETY: any thread may use a module.
unsafe impl Send for Module {}
// SAFETY: and several may at once.
unsafe impl Sync for Module {}

struct Function {
    handle: sys::CUfunction,
    /// The most threads that its blocks may have.
    most_threads: u32,
}

// SAFETY: any thread may launch a function.
unsafe impl Send for Function {}

impl Module {
    fn load(context: &Arc<Context>) -> Result<Self, DriverError> {
        // The driver wants it aligned, which embedded bytes are not.
        let image: Vec<u64> = bytemuck::pod_collect_to_vec(FATBIN);
        // SAFETY: it is what nvcc wrote.
        let handle = context.enter(|| unsafe { result::module::load_data(image.as_ptr().cast()) })?;
        Ok(Self { context: Arc::clone(context), handle })
    }

    /// It is valid for as long as `self` lives.
    fn function(&self, kernel: Kernel) -> Result<Function, DriverError> {
        use CUfunction_attribute::{
            CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES as SHARED_BYTES,
            CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK as MOST_THREADS,
        };
        // SAFETY: the module is loaded, and the function is its own.
        self.context.enter(|| unsafe {
            let handle = result::module::get_function(self.handle, kernel.name.to_owned())?;
            result::function::set_function_attribute(handle, SHARED_BYTES, kernel.shared_bytes as i32)?;
            let most_threads = result::function::get_function_attribute(handle, MOST_THREADS)?;
            Ok(Function { handle, most_threads: kernel.block_threads.min(most_threads as u32) })
        })
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: each stream holds the module until it has been waited for.
        let _ = self.context.enter(|| unsafe { result::module::unload(self.handle) });
    }
}

struct Gpu {
    context: Arc<Context>,
    module: Arc<Module>,
    model: String,
    capability: (i32, i32),
    multiprocessors: usize,
}

impl Gpu {
    fn open(ordinal: i32) -> Result<Box<dyn Device>, Fault> {
        let device = result::device::get(ordinal).map_err(failed("opening the device"))?;
        let context = Context::retain(device).map_err(failed("opening the device"))?;
        let attribute = |attribute| {
            // SAFETY: the driver gave this device.
            unsafe { result::device::get_attribute(device, attribute) }.map_err(failed("querying the device"))
        };
        Ok(Box::new(Self {
            module: Arc::new(Module::load(&context).map_err(failed("loading the kernels"))?),
            model: result::device::get_name(device).map_err(failed("querying the device"))?,
            capability: (
                attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
                attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
            ),
            multiprocessors: attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?
                as usize,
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
        let stream = RawStream::new(&self.context).map_err(failed("creating a stream"))?;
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
        let stream = RawStream::new(&self.context).map_err(failed("creating a stream"))?;
        Ok(Box::new(OnDevice::new(&stream, len).map_err(failed("allocating"))?))
    }
}

/// A pinned buffer and a device buffer of one size.
type Twins = Option<(Pinned, OnDevice)>;

fn reserve(twins: &mut Twins, stream: &Arc<RawStream>, len: usize) -> Result<(), Fault> {
    if len > twins.as_ref().map_or(0, |(host, _)| host.len()) {
        // Pinning is slow, so grow in large steps.
        let len = len.next_power_of_two().max(1 << 20);
        stream.wait().map_err(failed("allocating"))?;
        *twins = None;
        let host = Pinned::new(&stream.context, len).map_err(failed("allocating"))?;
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
    stream: Arc<RawStream>,
    module: Arc<Module>,
    multiprocessors: u32,
    functions: HashMap<&'static CStr, Function>,
    input: Twins,
    output: Twins,
}

impl GpuStream {
    /// # Safety
    ///
    /// As for [`Stream::copy`].
    unsafe fn queue_copy(&self, source: u64, target: u64, len: usize) -> Result<(), DriverError> {
        // SAFETY: the caller vouches for both ranges.
        self.stream.queue(|stream| unsafe { sys::cuMemcpyAsync(target, source, len, stream) }.result())
    }
}

impl Drop for GpuStream {
    fn drop(&mut self) {
        // An error means that the device is lost, and copies no more.
        let _ = self.stream.wait();
    }
}

impl Stream for GpuStream {
    fn reserve(&mut self, sizes: Sizes) -> Result<(), Fault> {
        reserve(&mut self.input, &self.stream, sizes.input)?;
        reserve(&mut self.output, &self.stream, sizes.output)
    }

    fn host_buffers(&mut self) -> Result<(&mut [u8], &mut [u8]), Fault> {
        self.stream.wait().map_err(failed("running a kernel"))?;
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
        unsafe { self.queue_copy(host, device, bytes) }.map_err(failed("copying"))
    }

    unsafe fn copy(&mut self, source: u64, target: u64, len: usize) -> Result<(), Fault> {
        // SAFETY: the caller vouches for both ranges.
        unsafe { self.queue_copy(source, target, len) }
            .and_then(|()| self.stream.mark())
            .map_err(failed("copying"))
    }

    unsafe fn launch(&mut self, kernel: Kernel, threads: usize) -> Result<(), Fault> {
        let (mut input, mut output) = self.device_addresses();
        let Function { handle, most_threads } = match self.functions.entry(kernel.name) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                entry.insert(self.module.function(kernel).map_err(failed("loading a kernel"))?)
            }
        };
        let spread = (threads as u32).div_ceil(self.multiprocessors).next_multiple_of(WARP_THREADS);
        let block_threads = if kernel.may_narrow { spread.min(*most_threads) } else { *most_threads };
        let (grid, block) = (((threads as u32).div_ceil(block_threads), 1, 1), (block_threads, 1, 1));
        let arguments = &mut [(&raw mut input).cast(), (&raw mut output).cast()];
        // SAFETY: every kernel takes these two pointers, and the caller vouches for what they point to.
        let launch = |stream| unsafe {
            result::launch_kernel(*handle, grid, block, kernel.shared_bytes, stream, arguments)
        };
        self.stream.queue(launch).map_err(failed("launching"))
    }

    fn download(&mut self, bytes: usize) -> Result<(), Fault> {
        let (host, device) = addresses(&self.output, bytes);
        // SAFETY: neither twin is lent or freed before the stream is idle.
        unsafe { self.copy(device, host, bytes) }
    }

    fn wipe_device(&mut self, sizes: Sizes) -> Result<(), Fault> {
        let mut used = [(&self.input, sizes.input), (&self.output, sizes.output)].into_iter();
        used.try_for_each(|(twins, len)| twins.iter().try_for_each(|(_, device)| device.queue_wipe(len)))
            .and_then(|()| self.stream.mark())
            .map_err(failed("wiping"))
    }
}
