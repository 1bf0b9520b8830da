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
//!
//! A large request runs in slices, sized by the time that they take. An engine's queues share its threads, and
//! their [clients](Queue::for_client) take turns, so a small request waits for about one slice of another's flood.

mod backlog;
mod order;
mod pace;
mod pending;
mod request;
mod roster;
mod runner;
mod turns;
mod wiping;
pub(crate) mod work;

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Instant;

use futures_channel::oneshot;
use order::{AnyOrder, Order, Reply, Sender};
pub(crate) use pace::Width;
pub use pending::{Pending, Refused};
use request::{Client, Request, Size, Slice};
use roster::QueueId;
pub(crate) use runner::Runner;
pub use work::{OwnedPacket, Queued};

use crate::{Engine, Error};

/// How much a queue holds, counting the requests that are running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Limits {
    capacity: Size,
    share: Size,
}

impl Default for Limits {
    /// 262,144 items, which keeps a GPU full, and 256 MiB. One client may hold all of it.
    fn default() -> Self {
        Self { capacity: Size { items: 1 << 18, bytes: 256 << 20 }, share: Size::MAX }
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

    /// Sets the most items that one [client](Queue::for_client) may hold. A larger request is
    /// [`Error::RequestTooLarge`]. A client at its share finds the queue full, and holds up no other.
    pub fn client_items(mut self, items: usize) -> Self {
        self.share.items = items;
        self
    }

    /// [`client_items`](Self::client_items) for bytes.
    pub fn client_bytes(mut self, bytes: usize) -> Self {
        self.share.bytes = bytes;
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
    /// Never run, as their request was dropped, passed its deadline, or had a slice that panicked.
    pub abandoned: u64,
}

/// The results of a request of many items, in order.
pub type Results<Output> = Vec<Result<Output, Error>>;

/// A queue for the operation `O` on items of type `T`, first-in, first-out for each client. See the [module](self).
///
/// Clones are handles to the same queue. Requests that are already submitted still run when the last is dropped.
pub struct Queue<O: Queued<T>, T: Send + 'static> {
    operation: Arc<O>,
    handle: Arc<Handle>,
    client: Client,
    deadline: Option<Instant>,
    items: PhantomData<fn(T) -> T>,
}

/// The engine keeps a queue while it has requests, so this tells when its users have gone.
struct Handle {
    runner: Arc<Runner>,
    id: QueueId,
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.runner.release(self.id);
    }
}

impl<O: Queued<T>, T: Send + 'static> Queue<O, T> {
    pub(crate) fn new(engine: &Engine, operation: O, limits: Limits) -> Self {
        let (operation, runner) = (Arc::new(operation), Arc::clone(&engine.queues));
        let running = (Arc::clone(&operation), engine.clone());
        let run = Arc::new(move |batch: &[Slice]| order::run(&*running.0, &running.1, batch));
        // In a forked child, a thread that is gone may hold a backend's lock.
        let gpus = if engine.dispatcher.process.is_current() { operation.gpus(engine) } else { 0 };
        let id = runner.add_queue(engine, run, operation.width(), gpus, limits);
        let handle = Arc::new(Handle { runner, id });
        Self { operation, handle, client: None, deadline: None, items: PhantomData }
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
        self.enter(vec![item], Reply::One, false).map_err(|refused| refused.map(wiping::take_only))
    }

    /// [`submit`](Self::submit) for several items, which are accepted together and answered together.
    /// They may run in several slices.
    pub fn submit_many(&self, items: Vec<T>) -> Pending<Results<O::Answer>> {
        self.enter(items, Reply::Many, true).unwrap_or_else(|refused| Pending::failed(refused.error()))
    }

    /// [`try_submit`](Self::try_submit) for several items.
    pub fn try_submit_many(&self, items: Vec<T>) -> Result<Pending<Results<O::Answer>>, Refused<Vec<T>>> {
        self.enter(items, Reply::Many, false)
    }

    /// A handle whose requests get [`Error::DeadlinePassed`] unless their last slice starts before `deadline`. A
    /// queue has no timer, so that answer comes when its next batch starts or ends.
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

    /// A handle whose requests belong to `client`. It is cheap, and keeps this handle's deadline.
    ///
    /// Clients are served in turn, and each may be held to [a share](Limits::client_items) of the queue. A number
    /// means the same client in all of an engine's queues, so using many gains it no turns. Handles that name no
    /// client are one more. Nothing is kept of a client that has no requests.
    ///
    /// ```
    /// use smaccel::{Engine, Error, ops, queue::Limits};
    ///
    /// let queue = Engine::new().queue_with(ops::Sm2Generate::new(), Limits::default().client_items(1000));
    /// let flood = queue.for_client(1).submit_many(vec![(); 1000]);
    /// let key = queue.for_client(2).submit(()).wait()?;
    /// assert_eq!(flood.wait()?.len(), 1000);
    /// # Ok::<(), Error>(())
    /// ```
    #[must_use]
    pub fn for_client(&self, client: u64) -> Self {
        Self { client: Some(client), ..self.clone() }
    }

    /// Accepts no more requests, and gives [`Error::QueueClosed`] to those that wait for room. The result is ready
    /// when every accepted request has its answer.
    pub fn shutdown(&self) -> Pending<()> {
        self.handle.runner.close(self.handle.id)
    }

    /// What it holds now, and its counters.
    pub fn status(&self) -> QueueStatus {
        self.handle.runner.status(self.handle.id)
    }

    fn enter<R>(
        &self,
        mut items: Vec<T>,
        reply: fn(Sender<R>) -> Reply<O::Answer>,
        may_wait: bool,
    ) -> Result<Pending<R>, Refused<Vec<T>>> {
        let Handle { runner, id } = &*self.handle;
        let sizes = request::measure(items.iter_mut().map(|item| self.operation.bytes(item)));
        let ((sender, receiver), count) = (oneshot::channel(), items.len());
        let request =
            Request::new(self.client, self.deadline, sizes, Arc::new(Order::new(items, reply(sender))));
        let items_of = |order: Arc<dyn AnyOrder>| Order::<T, O::Answer>::of(&*order).take_items(count).1;
        let number = runner.enter(*id, request, may_wait).map_err(|refused| refused.map(items_of))?;
        Ok(Pending::new(receiver, Some((Arc::clone(runner), *id, number))))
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
