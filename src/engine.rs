//! The engine's public face.

use std::fmt;
use std::sync::Arc;

use smaccel_sm4::Packet;

use crate::dispatch::Dispatcher;
use crate::operation::sealed::Repeatable;
use crate::ops::Sm4Packets;
use crate::queue::{Limits, Queue, Queued, Runner};
use crate::status::Ledger;
use crate::{
    BackendStatus, EngineBuilder, Error, Gpu, IdentityCacheStatus, Input, KeystreamPool, MissingBackend,
    Operation, OwnedInput, PinnedBuffer,
};

/// Runs batches on the CPU and on every usable GPU.
///
/// Build one, and share it: clones are handles to the same engine, and any number of threads may run batches at
/// once. Threads and GPU contexts do not survive `fork`, so in a child an inherited engine gives
/// [`Error::Forked`]; build a new one there.
///
/// ```
/// use smaccel::{Engine, ops};
///
/// let engine = Engine::new();
/// engine.missing_backends().iter().for_each(|missing| println!("{missing}"));
///
/// let keys = engine.run(&ops::Sm2Generate::new(), &[(); 100]);
/// assert!(keys.iter().all(Result::is_ok));
/// assert_eq!(engine.backends().iter().map(|backend| backend.items).sum::<u64>(), 100);
/// ```
#[derive(Clone)]
pub struct Engine {
    pub(crate) dispatcher: Arc<Dispatcher>,
    pub(crate) queues: Arc<Runner>,
}

impl Engine {
    /// An engine with the CPU, every usable GPU, and the [`Learning`](crate::scheduler::Learning) scheduler.
    /// It never fails for want of a GPU; [`missing_backends`](Self::missing_backends) says why there is none.
    /// If threads cannot start, it runs on its callers'.
    pub fn new() -> Self {
        let engine = Self::builder().build().or_else(|_| Self::builder().threads(1).build());
        engine.expect("these options need neither a GPU nor a thread")
    }

    /// Options for an engine.
    pub fn builder() -> EngineBuilder {
        EngineBuilder::default()
    }

    /// Runs `operation` on every item, and gives one result an item, in order. An item that fails changes no
    /// other.
    pub fn run<O: Operation + Repeatable, T: Input<O>>(
        &self,
        operation: &O,
        items: &[T],
    ) -> Vec<Result<O::Output, Error>> {
        operation.run_on(self, items.len(), &|index| items[index].item())
    }

    /// [`run`](Self::run) for items that must not be used twice, such as the states of key exchanges.
    pub fn run_owned<O: Operation, T: OwnedInput<O>>(
        &self,
        operation: &O,
        items: Vec<T>,
    ) -> Vec<Result<O::Output, Error>> {
        let results = operation.run_on(self, items.len(), &|index| items[index].item());
        if self.dispatcher.process.is_current() {
            self.dispatcher.cpu.workers.drop_all(items);
        }
        results
    }

    /// A queue that gathers single requests for `operation` into batches, with the default [`Limits`].
    pub fn queue<O: Queued<T>, T: Send + 'static>(&self, operation: O) -> Queue<O, T> {
        self.queue_with(operation, Limits::default())
    }

    /// The same with other limits.
    ///
    /// ```
    /// use smaccel::{Engine, Error, ops, queue::Limits};
    ///
    /// let queue = Engine::new().queue_with(ops::Sm2Generate::new(), Limits::default().items(100));
    /// assert_eq!(queue.submit_many(vec![(); 100]).wait()?.len(), 100);
    ///
    /// let refused = queue.try_submit_many(vec![(); 101]).unwrap_err();
    /// assert_eq!(refused.error(), Error::RequestTooLarge);
    /// queue.shutdown().wait()?;
    /// # Ok::<(), smaccel::Error>(())
    /// ```
    pub fn queue_with<O: Queued<T>, T: Send + 'static>(&self, operation: O, limits: Limits) -> Queue<O, T> {
        Queue::new(self, operation, limits)
    }

    /// Encrypts or decrypts every packet, and gives the length of each result, in order. A packet that fails is
    /// left as it was, and changes no other.
    pub fn run_packets(
        &self,
        operation: &Sm4Packets,
        packets: &mut [Packet<'_>],
    ) -> Vec<Result<usize, Error>> {
        self.dispatcher.run_packets(operation, packets)
    }

    /// [`run_packets`](Self::run_packets) on the calling thread alone, whatever the scheduler. It waits for no other
    /// thread and no GPU. Use it for packets that are in this core's cache, and cost more to hand over than to run.
    pub fn run_packets_here(
        &self,
        operation: &Sm4Packets,
        packets: &mut [Packet<'_>],
    ) -> Vec<Result<usize, Error>> {
        self.dispatcher.run_packets_here(operation, packets)
    }

    /// [`run_packets`](Self::run_packets) for one buffer. A large one is shared between threads, or streamed
    /// through a GPU, in every mode but CBC encryption.
    pub fn run_packet(&self, operation: &Sm4Packets, packet: Packet<'_>) -> Result<usize, Error> {
        self.run_packets(operation, &mut [packet])[0]
    }

    /// A buffer of `len` zeros. Packets that lie end to end in one, and go to another, cross a GPU's link with no
    /// copy by the CPU. Without a GPU it is ordinary memory. Pinning is slow, so keep it for many batches.
    ///
    /// ```
    /// use smaccel::sm4::{Mode, Packet};
    /// use smaccel::{Engine, ops::Sm4Packets};
    ///
    /// let (engine, ctr) = (Engine::new(), Sm4Packets::encrypt(Mode::Ctr).with_key(b"a 16-byte secret")?);
    /// let (mut input, mut output) = (engine.pinned_buffer(1 << 20)?, engine.pinned_buffer(1 << 20)?);
    /// input.fill(b'x');
    /// assert_eq!(engine.run_packet(&ctr, Packet::new(&input, &mut output).iv(&[7; 16]))?, 1 << 20);
    /// # Ok::<(), smaccel::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::BufferSize`] if there is not that much memory.
    pub fn pinned_buffer(&self, len: usize) -> Result<PinnedBuffer, Error> {
        let gpu = self.dispatcher.gpus.first().filter(|_| self.dispatcher.process.is_current());
        PinnedBuffer::new(gpu, len)
    }

    /// Starts a thread that keeps up to `capacity` bytes of CTR key stream ready under a 16-byte key.
    ///
    /// # Errors
    ///
    /// [`Error::CipherKeyLength`], or [`Error::BufferSize`] for a capacity outside [`KeystreamPool::CAPACITIES`].
    pub fn keystream_pool(&self, key: &[u8], capacity: usize) -> Result<KeystreamPool, Error> {
        KeystreamPool::start(self, key, capacity)
    }

    /// The GPUs, for data that is already on one.
    pub fn gpus(&self) -> Vec<Gpu> {
        (0..self.dispatcher.gpus.len()).map(|index| Gpu::new(self, index)).collect()
    }

    /// The backends and their counters. The CPU is first.
    pub fn backends(&self) -> Vec<BackendStatus> {
        self.dispatcher.ledgers.iter().map(Ledger::status).collect()
    }

    /// The backends that this engine does not have, and why.
    pub fn missing_backends(&self) -> &[MissingBackend] {
        &self.dispatcher.missing
    }

    /// The counters of the cache of returning signers.
    pub fn identity_cache(&self) -> IdentityCacheStatus {
        self.dispatcher.cpu.cache.status()
    }

    pub(crate) fn with(dispatcher: Dispatcher) -> Self {
        Self { dispatcher: Arc::new(dispatcher), queues: Runner::new() }
    }
}

impl Default for Engine {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Engine").field("backends", &self.backends()).finish_non_exhaustive()
    }
}
