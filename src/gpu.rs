//! SM4 on data that is already on a GPU.

use std::ops::Range;
use std::time::Instant;
use std::{fmt, mem};

use smaccel_sm4::internals::{PacketCipher, check_gcm_lens};
use smaccel_sm4::{BLOCK_LEN, Mode};

use crate::cuda::sm4::Extent;
use crate::cuda::sm4::gcm::Described;
use crate::cuda::{CudaBackend, Memory};
use crate::ops::Sm4Packets;
use crate::{Engine, Error};

/// One of an engine's GPUs. Its calls wait until the device has finished, and no scheduler or CPU takes part.
///
/// ```
/// use smaccel::{DevicePacket, Engine, ops::Sm4Packets, sm4::Mode};
///
/// for gpu in Engine::new().gpus() {
///     let mut data = gpu.buffer(1 << 20)?;
///     let encrypt = Sm4Packets::encrypt(Mode::Ctr).with_key(b"a 16-byte secret")?;
///     let results = gpu.run_in_place(&encrypt, &[DevicePacket::new(0..data.len()).iv(&[7; 16])], &mut data)?;
///     assert_eq!(results, [Ok(())]);
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Gpu {
    engine: Engine,
    index: usize,
}

/// Why a whole call on a [`Gpu`] was refused, or failed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GpuError {
    /// Only ECB, CBC, CTR and GCM run on resident data, and without padding.
    UnsupportedMode,
    /// A buffer belongs to another GPU, is not aligned to 16 bytes, or does not have the length of the copy.
    WrongBuffer,
    /// The engine was built to keep secrets off GPUs.
    SecretsKeptOff,
    /// The engine was built before `fork`, and used in the child.
    Forked,
    /// The driver's message. An output may have been written in part.
    Failed(String),
}

impl fmt::Display for GpuError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::UnsupportedMode => {
                "only ECB, CBC, CTR and GCM run on a GPU's own memory, and without padding"
            }
            Self::WrongBuffer => {
                "the buffer is another GPU's, is not aligned to 16 bytes, or has the wrong length"
            }
            Self::SecretsKeptOff => "the engine was built to keep secrets off GPUs",
            Self::Forked => return Error::Forked.fmt(formatter),
            Self::Failed(message) => message,
        })
    }
}

impl std::error::Error for GpuError {}

/// One packet inside a [`DeviceBuffer`]. Its result goes to the same range of the output.
///
/// In GCM the range is the input's. Encryption writes the tag after it, so that room must be the packet's own. Decryption
/// reads the tag from its end, and writes nothing unless the tag is right.
#[derive(Clone)]
#[must_use]
pub struct DevicePacket<'a> {
    range: Range<usize>,
    key: Option<&'a [u8]>,
    iv: &'a [u8],
    associated: &'a [u8],
}

impl<'a> DevicePacket<'a> {
    /// The range must start at a multiple of 16, and overlap no other packet's.
    pub fn new(range: Range<usize>) -> Self {
        Self { range, key: None, iv: &[], associated: &[] }
    }

    /// Gives the packet a key of its own, in place of the batch's.
    pub fn key(self, key: &'a [u8]) -> Self {
        Self { key: Some(key), ..self }
    }

    /// Sets the IV or the nonce.
    pub fn iv(self, iv: &'a [u8]) -> Self {
        Self { iv, ..self }
    }

    /// Sets the data that GCM authenticates without encrypting it. With the nonce, it may have up to 1 GiB.
    pub fn associated(self, associated: &'a [u8]) -> Self {
        Self { associated, ..self }
    }

    /// The input's length, if the input and its result lie inside buffers of these lengths.
    #[inline]
    fn len_within(&self, cipher: &PacketCipher, [input_len, output_len]: [usize; 2]) -> Result<usize, Error> {
        let Range { start, end } = self.range;
        let fits =
            |&len: &usize| end <= input_len && start.saturating_add(cipher.output_len(len)) <= output_len;
        end.checked_sub(start)
            .filter(fits)
            .filter(|_| start.is_multiple_of(BLOCK_LEN))
            .ok_or(Error::DataLength)
    }

    #[inline]
    fn as_segment(
        &self,
        cipher: &'a PacketCipher,
        lens: [usize; 2],
    ) -> Result<(&'a [u8; 16], [u8; 16], Extent), Error> {
        let (key, state) = (cipher.key_halves(self.key)?[0], cipher.first_state(self.iv)?);
        match self.len_within(cipher, lens)? {
            _ if !self.associated.is_empty() => Err(Error::UnusedInput),
            len if !cipher.raw_mode().takes(len) => Err(Error::DataLength),
            len => Ok((key, *state, Extent { offset: self.range.start, len })),
        }
    }

    #[inline]
    fn as_gcm(&self, cipher: &'a PacketCipher, lens: [usize; 2]) -> Result<(Described<'a>, usize), Error> {
        let (key, input_len) = (cipher.key_halves(self.key)?[0], self.len_within(cipher, lens)?);
        let (nonce, associated, len) =
            (self.iv, self.associated, input_len.min(cipher.output_len(input_len)));
        check_gcm_lens(nonce, len)?;
        let lacks_tag = cipher.decrypts() && input_len < cipher.tag_len();
        if lacks_tag || nonce.len() + associated.len() > Described::MAX_STRINGS_LEN {
            return Err(Error::DataLength);
        }
        Ok((Described { key, nonce, associated, len }, self.range.start))
    }
}

/// Bytes on a GPU.
pub struct DeviceBuffer {
    gpu: Gpu,
    address: u64,
    len: usize,
    /// `None` if the caller lent the memory.
    owned: Option<Box<dyn Memory>>,
}

impl Gpu {
    pub(crate) fn new(engine: &Engine, index: usize) -> Self {
        Self { engine: engine.clone(), index }
    }

    /// Its name in [`Engine::backends`]: `cuda:`, then the driver's number for it.
    pub fn name(&self) -> &str {
        &self.engine.dispatcher.gpus[self.index].name
    }

    /// A buffer of `len` zeros, which is wiped on drop.
    pub fn buffer(&self, len: usize) -> Result<DeviceBuffer, GpuError> {
        let memory = self.backend()?.device.allocate(len.max(1)).map_err(GpuError::Failed)?;
        Ok(DeviceBuffer { gpu: self.clone(), address: memory.address(), len, owned: Some(memory) })
    }

    /// Lends memory that other CUDA code allocated. It is neither wiped nor freed on drop.
    ///
    /// # Safety
    ///
    /// `address` must point to `len` bytes in this device's primary context, which is the runtime API's. They must
    /// outlive the buffer, and nothing else may use them during a call that is given it. That call does not
    /// wait for the lender's streams, so synchronise them first.
    pub unsafe fn borrow_buffer(&self, address: u64, len: usize) -> Result<DeviceBuffer, GpuError> {
        let buffer = DeviceBuffer { gpu: self.clone(), address, len, owned: None };
        address.is_multiple_of(BLOCK_LEN as u64).then_some(buffer).ok_or(GpuError::WrongBuffer)
    }

    /// Runs packets from `input` to `output`, and gives one result a packet. One thread chains each packet of CBC
    /// encryption, and at most 32 share one of GCM, so those modes need many thousands of them.
    pub fn run(
        &self,
        operation: &Sm4Packets,
        packets: &[DevicePacket<'_>],
        input: &DeviceBuffer,
        output: &mut DeviceBuffer,
    ) -> Result<Vec<Result<(), Error>>, GpuError> {
        self.run_between(operation, packets, input, output)
    }

    /// [`run`](Self::run) in one buffer. Here CBC decryption also takes one thread a packet.
    pub fn run_in_place(
        &self,
        operation: &Sm4Packets,
        packets: &[DevicePacket<'_>],
        buffer: &mut DeviceBuffer,
    ) -> Result<Vec<Result<(), Error>>, GpuError> {
        self.run_between(operation, packets, buffer, buffer)
    }

    fn run_between<'a>(
        &self,
        operation: &'a Sm4Packets,
        packets: &[DevicePacket<'a>],
        input: &DeviceBuffer,
        output: &DeviceBuffer,
    ) -> Result<Vec<Result<(), Error>>, GpuError> {
        let (cipher, backend, start) = (&operation.0, self.backend()?, Instant::now());
        let kernel = operation
            .kernel()
            .filter(|_| matches!(cipher.mode(), Mode::Ecb | Mode::Cbc | Mode::Ctr | Mode::Gcm));
        let kernel = kernel.ok_or(GpuError::UnsupportedMode)?;
        if !self.engine.dispatcher.secrets_on_gpus {
            return Err(GpuError::SecretsKeptOff);
        }
        if [input, output].iter().any(|buffer| buffer.gpu.name() != self.name()) {
            return Err(GpuError::WrongBuffer);
        }

        let (lens, addresses) = ([input.len, output.len], (input.address, output.address));
        let mut results = vec![Ok(()); packets.len()];
        // SAFETY: the checks keep each packet inside the buffers, and two buffers that are both borrowed are apart.
        let outcome = unsafe {
            if kernel.is_gcm() {
                backend.run_resident_gcm(
                    (cipher, kernel),
                    packets,
                    &mut results,
                    |packet| packet.as_gcm(cipher, lens),
                    addresses,
                )
            } else {
                backend.run_resident(
                    kernel,
                    packets,
                    &mut results,
                    |packet| packet.as_segment(cipher, lens),
                    addresses,
                )
            }
        };
        outcome.map_err(GpuError::Failed)?;
        self.engine.dispatcher.ledgers[1 + self.index]
            .update(|status| status.count(packets.len(), start.elapsed()));
        Ok(results)
    }

    fn backend(&self) -> Result<&CudaBackend, GpuError> {
        let dispatcher = &self.engine.dispatcher;
        dispatcher.process.is_current().then(|| &dispatcher.gpus[self.index]).ok_or(GpuError::Forked)
    }
}

impl DeviceBuffer {
    /// Its length in bytes.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no bytes.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Its device pointer, for other CUDA code.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// Fills it from `bytes`, which must have its length. A [`PinnedBuffer`](crate::PinnedBuffer) is fastest.
    pub fn upload(&mut self, bytes: &[u8]) -> Result<(), GpuError> {
        // SAFETY: both are borrowed for the call.
        unsafe { self.copy(bytes.as_ptr().expose_provenance() as u64, self.address, bytes.len()) }
    }

    /// Copies it to `bytes`, which must have its length.
    pub fn download(&self, bytes: &mut [u8]) -> Result<(), GpuError> {
        // SAFETY: both are borrowed for the call.
        unsafe { self.copy(self.address, bytes.as_mut_ptr().expose_provenance() as u64, bytes.len()) }
    }

    /// # Safety
    ///
    /// One address must be this buffer's, and the other that of `host_len` bytes that are borrowed for the call.
    unsafe fn copy(&self, source: u64, target: u64, host_len: usize) -> Result<(), GpuError> {
        match host_len {
            len if len != self.len => Err(GpuError::WrongBuffer),
            0 => Ok(()),
            // SAFETY: both ranges have this length.
            len => unsafe { self.gpu.backend()?.copy(source, target, len) }.map_err(GpuError::Failed),
        }
    }
}

impl Drop for DeviceBuffer {
    fn drop(&mut self) {
        if self.gpu.backend().is_err() {
            mem::forget(self.owned.take());
        }
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Gpu").field(&self.name()).finish()
    }
}

impl fmt::Debug for DevicePacket<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("DevicePacket").field("range", &self.range).finish_non_exhaustive()
    }
}

impl fmt::Debug for DeviceBuffer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("DeviceBuffer")
            .field("gpu", &self.gpu)
            .field("len", &self.len)
            .finish_non_exhaustive()
    }
}
