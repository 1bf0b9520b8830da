//! Host memory that a GPU reads and writes directly.

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};
use std::sync::Mutex;
use std::{fmt, mem, ptr};

use zeroize::Zeroizing;

use crate::Error;
use crate::cuda::{CudaBackend, Memory};
use crate::process::Process;
use crate::status::lock;

/// The start and the length of every buffer that is really pinned.
static PINNED: Mutex<BTreeMap<usize, usize>> = Mutex::new(BTreeMap::new());

/// If `bytes` start in a pinned buffer, how much of it is left from there.
pub(crate) fn pinned_bytes_from(bytes: &[u8]) -> Option<usize> {
    pinned_bytes_at(bytes.as_ptr().addr())
}

pub(crate) fn pinned_bytes_at(address: usize) -> Option<usize> {
    let (&start, &len) = lock(&PINNED).range(..=address).next_back()?;
    (start + len).checked_sub(address).filter(|&left| left > 0)
}

/// Bytes that a GPU copies at the full rate of its link, with no work for the CPU. See
/// [`Engine::pinned_buffer`](crate::Engine::pinned_buffer).
///
/// It starts as zeros, and is wiped on drop. Pinned pages do not survive `fork`, so in a child it is empty.
pub struct PinnedBuffer(Storage);

enum Storage {
    Pinned { memory: Box<dyn Memory>, len: usize, process: Process },
    Heap(Zeroizing<Vec<u8>>),
}

impl PinnedBuffer {
    pub(crate) fn new(gpu: Option<&CudaBackend>, len: usize) -> Result<Self, Error> {
        if let Some(Ok(memory)) = gpu.filter(|_| len > 0).map(|gpu| gpu.device.allocate_pinned(len)) {
            lock(&PINNED).insert(memory.address() as usize, len);
            return Ok(Self(Storage::Pinned { memory, len, process: Process::current() }));
        }
        let bytes = bytemuck::try_zeroed_vec(len).map_err(|()| Error::BufferSize)?;
        Ok(Self(Storage::Heap(bytes.into())))
    }

    /// False if it is ordinary memory, because there is no GPU or the driver refused.
    pub fn is_pinned(&self) -> bool {
        matches!(self.0, Storage::Pinned { .. })
    }
}

fn raw_bytes(memory: &dyn Memory, len: usize, process: Process) -> *mut [u8] {
    let start = ptr::with_exposed_provenance_mut(memory.address() as usize);
    ptr::slice_from_raw_parts_mut(start, if process.is_current() { len } else { 0 })
}

impl Deref for PinnedBuffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match &self.0 {
            // SAFETY: `self` owns these initialised bytes.
            Storage::Pinned { memory, len, process } => unsafe { &*raw_bytes(&**memory, *len, *process) },
            Storage::Heap(bytes) => bytes,
        }
    }
}

impl DerefMut for PinnedBuffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        match &mut self.0 {
            // SAFETY: `self` owns these initialised bytes, and is borrowed alone.
            Storage::Pinned { memory, len, process } => unsafe { &mut *raw_bytes(&**memory, *len, *process) },
            Storage::Heap(bytes) => bytes,
        }
    }
}

impl AsRef<[u8]> for PinnedBuffer {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl AsMut<[u8]> for PinnedBuffer {
    fn as_mut(&mut self) -> &mut [u8] {
        self
    }
}

impl Drop for PinnedBuffer {
    fn drop(&mut self) {
        match &self.0 {
            Storage::Pinned { memory, process, .. } if process.is_current() => {
                lock(&PINNED).remove(&(memory.address() as usize));
            }
            Storage::Pinned { .. } => {
                mem::forget(mem::replace(&mut self.0, Storage::Heap(Default::default())))
            }
            Storage::Heap(_) => {}
        }
    }
}

impl fmt::Debug for PinnedBuffer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("PinnedBuffer")
            .field("len", &self.len())
            .field("is_pinned", &self.is_pinned())
            .finish()
    }
}
