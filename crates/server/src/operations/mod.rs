//! Each operation under each key: its queues, and the way from items to answers.

mod batch;
mod catalogue;
mod exchange;
mod rewrap;
mod sm2;
mod sm4;
mod sm9;
mod versions;

use std::time::Instant;

pub use catalogue::Catalogue;
use futures_util::future::BoxFuture;
use smaccel::interop::Profile;
use smaccel::queue::{self, QueueStatus, Queued};
use smaccel::{Engine, Queue};

use crate::metrics::EndpointMetrics;
use crate::proto::{Answer, Item, Mode, Operation};
use crate::refusal::Refusal;

/// A request, once it is known to be granted.
pub struct Work<'a> {
    pub items: Vec<Item>,
    pub profile: Profile,
    pub mode: Mode,
    pub prefixes: &'a [String],
    pub turn: Turn,
}

impl Work<'_> {
    /// Makes work for a later step of the same request.
    fn follow_up(&self) -> impl Fn(Vec<Item>) -> Work<'static> + Send + use<> {
        let Self { profile, mode, turn, .. } = *self;
        move |items| Work { items, profile, mode, prefixes: &[], turn }
    }
}

/// Whose request it is, and until when it is wanted.
#[derive(Clone, Copy)]
pub struct Turn {
    pub client: u64,
    pub deadline: Option<Instant>,
}

impl Turn {
    fn at<O: Queued<T>, T: Send + 'static>(self, queue: &Queue<O, T>) -> Queue<O, T> {
        let queue = queue.for_client(self.client);
        match self.deadline {
            Some(deadline) => queue.with_deadline(deadline),
            None => queue,
        }
    }
}

/// Work that has been accepted.
pub type Running<T = Vec<Answer>> = BoxFuture<'static, Result<T, Refusal>>;

/// An exchange's second half. It takes the second request's items, and whether they do without confirmation.
pub type Finish = Box<dyn FnOnce(Vec<Item>, bool) -> Result<Running, Refusal> + Send>;

type Start<T> = Box<dyn Fn(Work<'_>) -> Result<Running<T>, Refusal> + Send + Sync>;

pub enum Handler {
    Call(Start<Vec<Answer>>),
    Exchange(Start<(Vec<Answer>, Finish)>),
}

impl Handler {
    fn call(start: impl Fn(Work<'_>) -> Result<Running, Refusal> + Send + Sync + 'static) -> Option<Self> {
        Some(Self::Call(Box::new(start)))
    }
}

pub struct Endpoint {
    pub operation: Operation,
    pub key: String,
    pub handler: Handler,
    pub metrics: EndpointMetrics,
}

pub type QueueProbe = Box<dyn Fn() -> QueueStatus + Send + Sync>;

/// Makes one endpoint's queues.
struct Queues<'a> {
    engine: &'a Engine,
    limits: queue::Limits,
    unqueued_bytes: usize,
    probes: Vec<QueueProbe>,
}

impl Queues<'_> {
    fn of<O: Queued<T>, T: Send + 'static>(&mut self, operation: O) -> Queue<O, T> {
        let queue = self.engine.queue_with(operation, self.limits);
        let watched = queue.clone();
        self.probes.push(Box::new(move || watched.status()));
        queue
    }
}
