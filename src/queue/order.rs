//! The part of a request that has a type. The rest of a queue does without, and so is compiled only once.

use std::any::Any;
use std::collections::VecDeque;
use std::mem::take;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use smaccel_base::internals::take_all;

use super::request::Slice;
use super::wiping::{WipingBox, take_only, wipe_message, wipe_results};
use super::{Queued, Results};
use crate::status::lock;
use crate::{Engine, Error};

pub type Sender<R> = futures_channel::oneshot::Sender<Result<WipingBox<R>, Error>>;

pub enum Reply<A> {
    One(Sender<A>),
    Many(Sender<Results<A>>),
}

impl<A: 'static> Reply<A> {
    /// A caller that has gone is not missed.
    fn send(self, results: Result<Results<A>, Error>) {
        match self {
            Self::One(sender) => drop(
                sender.send(results.and_then(take_only).map(|answer| WipingBox::new(answer, wipe_message))),
            ),
            Self::Many(sender) => {
                drop(sender.send(results.map(|results| WipingBox::new(results, wipe_results))))
            }
        }
    }
}

/// Several threads may run slices of one order. No caller's code runs under its lock.
pub struct Order<T, A: 'static>(Mutex<Progress<T, A>>);

struct Progress<T, A: 'static> {
    count: usize,
    unrun: VecDeque<T>,
    /// Those of the first items. It never grows, which would free a copy of them.
    results: Results<A>,
    /// Those of slices that ended out of order, each with its first item's place.
    later_results: Vec<(usize, Results<A>)>,
    reply: Option<Reply<A>>,
}

impl<T, A: 'static> Drop for Progress<T, A> {
    /// Slices have left copies of their items, and a request that was stopped leaves results.
    fn drop(&mut self) {
        self.unrun.clear();
        take_all(take(&mut self.unrun).into(), |_| ());
        wipe_results(&mut self.results);
        self.later_results.iter_mut().for_each(|(_, results)| wipe_results(results));
    }
}

impl<T: 'static, A: 'static> Order<T, A> {
    pub fn new(items: Vec<T>, reply: Reply<A>) -> Self {
        let (count, unrun, reply) = (items.len(), items.into(), Some(reply));
        Self(Mutex::new(Progress { count, unrun, results: Vec::new(), later_results: Vec::new(), reply }))
    }

    pub fn of(order: &dyn AnyOrder) -> &Self {
        (order as &dyn Any).downcast_ref().expect("a queue holds orders of one type")
    }

    /// The next item's place, and `count` items from there.
    pub fn take_items(&self, count: usize) -> (usize, Vec<T>) {
        let Progress { count: total, unrun, .. } = &mut *lock(&self.0);
        (
            *total - unrun.len(),
            if count == *total { take(unrun).into() } else { unrun.drain(..count).collect() },
        )
    }

    fn store(&self, place: usize, results: impl Iterator<Item = Result<A, Error>>) {
        let progress = &mut *lock(&self.0);
        if place == progress.results.len() {
            progress.results.reserve_exact(progress.count - place);
            progress.results.extend(results);
        } else {
            progress.later_results.push((place, results.collect()));
        }
    }
}

pub trait AnyOrder: Any + Send + Sync {
    /// Sends its results, or an error. Only the first call does anything.
    fn end(&self, outcome: Result<(), Error>);
}

impl<T: Send + 'static, A: Send + 'static> AnyOrder for Order<T, A> {
    fn end(&self, outcome: Result<(), Error>) {
        let mut progress = lock(&self.0);
        let Some(reply) = progress.reply.take() else { return };
        let results = outcome.map(|()| {
            let (mut results, mut later) = (take(&mut progress.results), take(&mut progress.later_results));
            later.sort_unstable_by_key(|(place, _)| *place);
            later.into_iter().for_each(|(_, part)| take_all(part, |part| results.extend(part)));
            results
        });
        drop(progress);
        reply.send(results);
    }
}

/// A request that has left its queue. Sending its answer or dropping it may run a caller's code, so both wait until
/// the queues' lock is free.
pub struct Ending {
    pub order: Arc<dyn AnyOrder>,
    pub outcome: Result<(), Error>,
}

impl Ending {
    pub fn send(self) {
        despite_panics(move || self.order.end(self.outcome));
    }
}

/// Runs a caller's code on a thread that other queues need, and says whether it returned.
pub fn despite_panics(work: impl FnOnce()) -> bool {
    catch_unwind(AssertUnwindSafe(work)).is_ok()
}

/// Runs a batch, and leaves each slice's results with its order.
pub fn run<O: Queued<T>, T: Send + 'static>(operation: &O, engine: &Engine, batch: &[Slice]) {
    let orders = || batch.iter().map(|slice| (Order::<T, O::Answer>::of(&*slice.order), slice.items));
    let (places, items): (Vec<_>, _) = orders().map(|(order, count)| order.take_items(count)).unzip();
    take_all(operation.run(engine, items), |mut results| {
        for ((order, count), place) in orders().zip(places) {
            order.store(place, results.by_ref().take(count));
        }
    });
}
