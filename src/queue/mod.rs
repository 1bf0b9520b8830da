//! Queues, which gather requests that come one at a time into batches.
//!
//! ```
//! use smaccel::{Engine, Error, ops, sm9};
//!
//! let master = sm9::sign::MasterKey::generate();
//! let signature = master.extract(b"meter-0017")?.sign(b"42 kWh");
//! let queue = Engine::new().queue(ops::Sm9Verify::new(master.public_key()));
//!
//! // On any async runtime:
//! # pollster::block_on(async {
//! queue.submit(("meter-0017", "42 kWh", signature)).await?;
//! # Ok::<(), Error>(()) })?;
//! // Or on a thread:
//! assert_eq!(queue.submit(("meter-0017", "24 kWh", signature)).wait(), Err(Error::BadSignature));
//! # Ok::<(), Error>(())
//! ```
//!
//! An idle queue starts a request at once. Those that arrive while it is busy form the next batch, so batches grow
//! with the load, and the scheduler moves large ones to a GPU. No work runs on a thread that awaits.

mod backlog;
mod order;
mod parcel;
mod pending;
mod runner;
mod work;

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Instant;

use backlog::{Request, Size};
use futures_channel::oneshot;
use order::{Order, Reply, Sender};
pub use pending::{Pending, Refused};
use runner::Shared;
pub use work::{OwnedPacket, Queued};

use crate::{Engine, Error};

/// How much a queue holds, counting the requests that are running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Limits {
    capacity: Size,
}

impl Default for Limits {
    /// 262,144 items, which keeps a GPU full, and 256 MiB.
    fn default() -> Self {
        Self { capacity: Size { items: 1 << 18, bytes: 256 << 20 } }
    }
}

impl Limits {
    /// Sets the most items.
    pub fn items(mut self, items: usize) -> Self {
        self.capacity.items = items;
        self
    }

    /// Sets the most bytes of identities, messages and results.
    pub fn bytes(mut self, bytes: usize) -> Self {
        self.capacity.bytes = bytes;
        self
    }
}

/// What a queue holds now, and its counters. All but `batches` count items or bytes, not requests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct QueueStatus {
    /// Accepted, and not yet answered.
    pub items: usize,
    /// The bytes of those items.
    pub bytes: usize,
    /// Waiting for room.
    pub waiting: usize,
    /// The batches that have run.
    pub batches: u64,
    /// The items in those batches.
    pub completed: u64,
    /// Refused for want of room.
    pub refused: u64,
    /// Dropped by their callers, or past their deadlines, before they ran.
    pub abandoned: u64,
}

/// The results of a request of many items, in order.
pub type Results<Output> = Vec<Result<Output, Error>>;

/// A first-in, first-out queue for the operation `O`, whose items are of type `T`. See the [module](self).
///
/// Clones are handles to the same queue. Requests that are already submitted still run when the last is dropped.
pub struct Queue<O: Queued<T>, T: Send + 'static> {
    operation: Arc<O>,
    handle: Arc<Handle>,
    deadline: Option<Instant>,
    items: PhantomData<fn(T) -> T>,
}

/// Its threads and its pending requests keep the shared state alive, so this tells when the users have gone.
struct Handle(Arc<Shared>);

impl Drop for Handle {
    fn drop(&mut self) {
        self.0.release_threads();
    }
}

impl<O: Queued<T>, T: Send + 'static> Queue<O, T> {
    pub(crate) fn new(engine: &Engine, operation: O, limits: Limits) -> Self {
        let operation = Arc::new(operation);
        let running = Arc::clone(&operation);
        let run = Box::new(move |engine: &Engine, batch| order::run(&*running, engine, batch));
        let handle = Arc::new(Handle(Shared::new(engine, run, limits.capacity)));
        Self { operation, handle, deadline: None, items: PhantomData }
    }

    /// Submits an item. If the queue is full, the request waits its turn for room. The limits do not count
    /// such requests, so await each before making many more.
    pub fn submit(&self, item: T) -> Pending<O::Answer> {
        self.enter(vec![item], Reply::One, true).unwrap_or_else(|refused| Pending::failed(refused.error()))
    }

    /// Submits an item only if there is room now.
    ///
    /// # Errors
    ///
    /// The item comes back, with [`Error::QueueFull`], [`Error::RequestTooLarge`] or [`Error::QueueClosed`].
    pub fn try_submit(&self, item: T) -> Result<Pending<O::Answer>, Refused<T>> {
        self.enter(vec![item], Reply::One, false).map_err(|refused| refused.map(parcel::take_only))
    }

    /// [`submit`](Self::submit) for several items, which are accepted together and run in one batch.
    pub fn submit_many(&self, items: Vec<T>) -> Pending<Results<O::Answer>> {
        self.enter(items, Reply::Many, true).unwrap_or_else(|refused| Pending::failed(refused.error()))
    }

    /// [`try_submit`](Self::try_submit) for several items.
    pub fn try_submit_many(&self, items: Vec<T>) -> Result<Pending<Results<O::Answer>>, Refused<Vec<T>>> {
        self.enter(items, Reply::Many, false)
    }

    /// A handle whose requests get [`Error::DeadlinePassed`] unless their batch starts before `deadline`. A queue
    /// has no timer, so that answer comes when the next batch starts or ends.
    ///
    /// ```
    /// use std::time::{Duration, Instant};
    ///
    /// let queue = smaccel::Engine::new().queue(smaccel::ops::Sm2Generate::new());
    /// let key = queue.with_deadline(Instant::now() + Duration::from_secs(60)).submit(()).wait()?;
    /// # Ok::<(), smaccel::Error>(())
    /// ```
    #[must_use]
    pub fn with_deadline(&self, deadline: Instant) -> Self {
        Self { deadline: Some(deadline), ..self.clone() }
    }

    /// Accepts no more requests, and gives [`Error::QueueClosed`] to those that wait for room. The result is ready
    /// when every accepted request has its answer.
    pub fn shutdown(&self) -> Pending<()> {
        self.handle.0.close()
    }

    /// What it holds now, and its counters.
    pub fn status(&self) -> QueueStatus {
        self.handle.0.status()
    }

    fn enter<R>(
        &self,
        mut items: Vec<T>,
        reply: fn(Sender<R>) -> Reply<O::Answer>,
        may_wait: bool,
    ) -> Result<Pending<R>, Refused<Vec<T>>> {
        let shared = &self.handle.0;
        let bytes = items.iter_mut().map(|item| self.operation.bytes(item)).fold(0, usize::saturating_add);
        let ((sender, receiver), size) = (oneshot::channel(), Size { items: items.len(), bytes });
        let order = Box::new(Order { items, reply: reply(sender) });
        let entered = shared.enter(Request { size, deadline: self.deadline, order }, may_wait);
        let number =
            entered.map_err(|refused| refused.map(|request| Order::<T, O::Answer>::of(request).items))?;
        Ok(Pending::new(receiver, Some((Arc::clone(shared), number))))
    }
}

impl<O: Queued<T>, T: Send + 'static> Clone for Queue<O, T> {
    fn clone(&self) -> Self {
        Self { operation: Arc::clone(&self.operation), handle: Arc::clone(&self.handle), ..*self }
    }
}

impl<O: Queued<T>, T: Send + 'static> fmt::Debug for Queue<O, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Queue").field(&self.status()).finish()
    }
}
