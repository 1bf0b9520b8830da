//! Sends a request's usable items through a queue, and keeps the others' places.

use futures_util::FutureExt;
use smaccel::Queue;
use smaccel::queue::Queued;
use zeroize::Zeroizing;

use super::{Handler, Running};
use crate::proto::{Answer, Bytes, Item, Status};
use crate::refusal::{Refusal, require};

/// So that a short request cannot ask for a huge response.
const MAX_KEY_LEN: u32 = 1024;

pub type Outcome<T> = Result<T, Refusal>;

/// One outcome for each input, in order.
pub fn submit<O: Queued<T>, T: Send + 'static>(
    queue: &Queue<O, T>,
    inputs: impl ExactSizeIterator<Item = Outcome<T>>,
) -> Result<Running<Vec<Outcome<O::Answer>>>, Refusal> {
    let (count, mut refusals) = (inputs.len(), Vec::new());
    let mut usable = Vec::with_capacity(count);
    for (index, input) in inputs.enumerate() {
        match input {
            Ok(item) => usable.push(item),
            Err(refusal) => refusals.push((index, refusal)),
        }
    }
    let pending = queue.try_submit_many(usable)?;
    Ok(async move {
        let (mut results, mut refusals) = (pending.await?.into_iter(), refusals.into_iter().peekable());
        let outcome = |index| match refusals.next_if(|refused| refused.0 == index) {
            Some((_, refusal)) => Err(refusal),
            None => Ok(results.next().unwrap_or(Err(smaccel::Error::BatchAborted))?),
        };
        Ok((0..count).map(outcome).collect())
    }
    .boxed())
}

pub fn run<O: Queued<T>, T: Send + 'static>(
    queue: &Queue<O, T>,
    items: Vec<Item>,
    read: impl FnMut(Item) -> Outcome<T>,
    write: impl Fn(O::Answer) -> Answer + Send + 'static,
) -> Result<Running, Refusal> {
    let outcomes = submit(queue, items.into_iter().map(read))?;
    Ok(async move { Ok(answers(outcomes.await?.into_iter().map(|outcome| outcome.map(&write)))) }.boxed())
}

pub fn answers(outcomes: impl Iterator<Item = Outcome<Answer>>) -> Vec<Answer> {
    outcomes
        .map(|outcome| {
            outcome.map_or_else(Answer::from, |answer| Answer { status: Status::Ok.into(), ..answer })
        })
        .collect()
}

pub fn ready(outcomes: impl Iterator<Item = Outcome<Answer>>) -> Result<Running, Refusal> {
    let answers = answers(outcomes);
    // A stream that never has to wait must still give other calls their turn.
    Ok(tokio::task::coop::consume_budget().map(|()| Ok(answers)).boxed())
}

pub fn public_key(point: Vec<u8>) -> Option<Handler> {
    let point = Bytes::from(point);
    Handler::call(move |work| ready(work.items.iter().map(|_| Ok(data(point.clone())))))
}

pub fn data(bytes: impl Into<Bytes>) -> Answer {
    Answer { data: bytes.into(), ..Answer::default() }
}

pub fn secret(key: &[u8]) -> Answer {
    Answer { key: Bytes::from_owner(Zeroizing::new(key.to_vec())), ..Answer::default() }
}

pub fn verdict((): ()) -> Answer {
    Answer::default()
}

pub fn key_len(item: &Item) -> Outcome<usize> {
    require((1..=MAX_KEY_LEN).contains(&item.key_len), "key_len must be from 1 to 1024")
        .map(|()| item.key_len as usize)
}
