//! The part of a request that has a type. The rest of a queue does without, and so is compiled only once.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::backlog::Request;
use super::parcel::{Parcel, take_all};
use super::{Queued, Results};
use crate::{Engine, Error};

pub type Sender<R> = futures_channel::oneshot::Sender<Result<Parcel<R>, Error>>;

pub enum Reply<A> {
    One(Sender<A>),
    Many(Sender<Results<A>>),
}

impl<A> Reply<A> {
    /// A caller that has gone is not missed.
    fn send(self, mut results: impl Iterator<Item = Result<A, Error>>) {
        match self {
            Self::One(sender) => {
                drop(sender.send(results.next().unwrap_or(Err(Error::BatchAborted)).map(Parcel::new)))
            }
            Self::Many(sender) => drop(sender.send(Ok(Parcel::new(results.collect())))),
        }
    }

    fn fail(self, error: Error) {
        match self {
            Self::One(sender) => drop(sender.send(Err(error))),
            Self::Many(sender) => drop(sender.send(Err(error))),
        }
    }
}

pub struct Order<T, A> {
    pub items: Vec<T>,
    pub reply: Reply<A>,
}

pub trait AnyOrder: Any + Send {
    fn fail(self: Box<Self>, error: Error);
}

impl<T: Send + 'static, A: Send + 'static> AnyOrder for Order<T, A> {
    fn fail(self: Box<Self>, error: Error) {
        self.reply.fail(error);
    }
}

impl<T: 'static, A: 'static> Order<T, A> {
    pub fn of(request: Request) -> Self {
        *(request.order as Box<dyn Any>).downcast().expect("a queue holds orders of one type")
    }
}

/// Sends a batch's answers.
pub type Answering = Box<dyn FnOnce()>;

pub fn run<O: Queued<T>, T: Send + 'static>(
    operation: &O,
    engine: &Engine,
    batch: Vec<Request>,
) -> Answering {
    let (mut items, mut replies) = (Vec::with_capacity(batch.len()), Vec::with_capacity(batch.len()));
    for order in batch.into_iter().map(Order::<T, O::Answer>::of) {
        replies.push((order.reply, order.items.len()));
        items.push(order.items);
    }
    let results = catch_unwind(AssertUnwindSafe(|| operation.run(engine, items)));
    Box::new(move || match results {
        Ok(results) => take_all(results, |mut results| {
            replies.into_iter().for_each(|(reply, count)| reply.send(results.by_ref().take(count)));
        }),
        Err(_) => replies.into_iter().for_each(|(reply, _)| reply.fail(Error::BatchAborted)),
    })
}
