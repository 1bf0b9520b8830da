//! Each operation under each key: its queues, and the way from items to answers.

mod batch;
mod exchange;
mod sm2;
mod sm4;
mod sm9;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use futures_util::future::BoxFuture;
use smaccel::interop::Profile;
use smaccel::queue::{self, QueueStatus, Queued};
use smaccel::{Engine, Queue};

use crate::config::{Limits, StartError};
use crate::keys::Key;
use crate::metrics::{EndpointMetrics, Metrics};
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

/// Whose request it is, and until when it is wanted.
#[derive(Clone, Copy)]
pub struct Turn {
    pub client: u64,
    pub deadline: Option<Instant>,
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

/// Makes the endpoints that clients are granted. No others exist.
pub struct Catalogue<'a> {
    engine: &'a Engine,
    limits: queue::Limits,
    unqueued_bytes: usize,
    keys: BTreeMap<String, Key>,
    metrics: &'a Metrics,
    endpoints: Vec<Arc<Endpoint>>,
}

impl<'a> Catalogue<'a> {
    pub fn new(
        engine: &'a Engine,
        limits: &Limits,
        keys: BTreeMap<String, Key>,
        metrics: &'a Metrics,
    ) -> Self {
        // A queue refuses a request and keeps its stream, so it fills before the server's memory does.
        let bytes = (limits.memory_bytes / 4).max(2 * limits.message_bytes);
        let unqueued_bytes = limits.unqueued_bytes;
        let limits = queue::Limits::default().items(limits.queue_items).bytes(bytes);
        Self { engine, limits, unqueued_bytes, keys, metrics, endpoints: Vec::new() }
    }

    pub fn endpoint(&mut self, operation: Operation, name: &str) -> Result<Arc<Endpoint>, StartError> {
        if let Some(known) =
            self.endpoints.iter().find(|known| known.operation == operation && known.key == name)
        {
            return Ok(Arc::clone(known));
        }
        let Self { engine, limits, unqueued_bytes, .. } = *self;
        let mut queues = Queues { engine, limits, unqueued_bytes, probes: Vec::new() };
        let handler = match self.keys.get(name) {
            None if name.is_empty() => {
                sm2::without_key(operation, &mut queues).or_else(|| sm4::without_key(operation, &mut queues))
            }
            None => return Err(StartError::new(format_args!("there is no key {name:?}"))),
            Some(Key::Sm2(key)) => sm2::under(operation, key, &mut queues),
            Some(Key::Sm4(key)) => sm4::under(operation, key, &mut queues)
                .map_err(|error| StartError::new(format_args!("key {name:?}: {error}")))?,
            Some(Key::Signing(key)) => sm9::common(operation, key, &self.keys, &mut queues)
                .or_else(|| sm9::signing(operation, key, &mut queues)),
            Some(Key::Encryption(key, form)) => {
                if operation == Operation::Sm9Decrypt {
                    sm9::warn_of_leaks(name, key, *form, &self.keys);
                }
                sm9::common(operation, key, &self.keys, &mut queues)
                    .or_else(|| sm9::encryption(operation, key, *form, &mut queues))
            }
            Some(Key::Exchange(key)) => sm9::common(operation, key, &self.keys, &mut queues)
                .or_else(|| sm9::exchange(operation, key, &mut queues)),
        };
        let handler = handler.ok_or_else(|| match name {
            "" => StartError::new(format_args!("{} needs a key", operation.name())),
            _ => StartError::new(format_args!(
                "the key {name:?} cannot do {}: see its kind, file and identity",
                operation.name()
            )),
        })?;
        let metrics = self.metrics.watch(operation, name, queues.probes);
        self.endpoints.push(Arc::new(Endpoint { operation, key: name.into(), handler, metrics }));
        Ok(Arc::clone(&self.endpoints[self.endpoints.len() - 1]))
    }
}
