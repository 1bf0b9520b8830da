//! What a caller gets from a queue.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker, ready};

use futures_channel::oneshot;

use super::roster::QueueId;
use super::runner::Runner;
use super::wiping::WipingBox;
use crate::Error;

/// An answer to come. Await it on any runtime, or [`wait`](Self::wait). Dropping it stops its request: slices that
/// are running end, and no other starts.
#[must_use = "dropping it cancels the request"]
pub struct Pending<R> {
    receiver: oneshot::Receiver<Result<WipingBox<R>, Error>>,
    request: Option<(Arc<Runner>, QueueId, u64)>,
}

impl<R> Pending<R> {
    pub(super) fn new(
        receiver: oneshot::Receiver<Result<WipingBox<R>, Error>>,
        request: Option<(Arc<Runner>, QueueId, u64)>,
    ) -> Self {
        Self { receiver, request }
    }

    pub(super) fn failed(error: Error) -> Self {
        let (sender, receiver) = oneshot::channel();
        drop(sender.send(Err(error)));
        Self::new(receiver, None)
    }

    /// Blocks this thread until the answer comes. A lone request may run on it, which saves waking two threads. Do
    /// not call it on an async worker, or in a rayon task, whose threads the batch may need.
    pub fn wait(mut self) -> Result<R, Error> {
        let Some((runner, queue, number)) = self.request.clone() else { return pollster::block_on(self) };
        runner.run_if_alone(queue, number);
        match Pin::new(&mut self).poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(answer) => answer,
            Poll::Pending => runner.block(|| pollster::block_on(self)),
        }
    }
}

impl<R> Future for Pending<R> {
    type Output = Result<R, Error>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let answer = ready!(Pin::new(&mut self.receiver).poll(context));
        self.request = None;
        Poll::Ready(answer.unwrap_or(Err(Error::BatchAborted)).map(WipingBox::into_inner))
    }
}

impl<R> Drop for Pending<R> {
    fn drop(&mut self) {
        if let Some((runner, queue, number)) = &self.request {
            runner.cancel(*queue, *number);
        }
    }
}

impl<R> fmt::Debug for Pending<R> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Pending").finish_non_exhaustive()
    }
}

/// What a queue did not accept, and why.
pub struct Refused<T> {
    pub(super) error: Error,
    pub(super) request: T,
}

impl<T> Refused<T> {
    /// Why.
    pub fn error(&self) -> Error {
        self.error
    }

    /// What was submitted.
    pub fn into_inner(self) -> T {
        self.request
    }

    pub(super) fn map<U>(self, change: impl FnOnce(T) -> U) -> Refused<U> {
        Refused { error: self.error, request: change(self.request) }
    }
}

impl<T> fmt::Debug for Refused<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Refused").field(&self.error).finish()
    }
}

impl<T> fmt::Display for Refused<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(formatter)
    }
}

impl<T> std::error::Error for Refused<T> {}
