//! Sends a request's usable items through a queue, and keeps the others' places.

use std::time::{Duration, Instant};

use futures_util::FutureExt;
use smaccel::Queue;
use smaccel::interop::EncodedSignature;
use smaccel::queue::Queued;
use zeroize::Zeroizing;

use super::{Handler, Running, Turn};
use crate::proto::{Answer, Bytes, Item, Status};
use crate::refusal::{Refusal, require};

/// So that a short request cannot ask for a huge response.
const MAX_KEY_LEN: u32 = 1024;

/// How long a request's items may keep an async worker from other calls. Reading a compressed point takes a root.
const WORKER_TIME: Duration = Duration::from_micros(250);
const ITEMS_BETWEEN_CLOCKS: usize = 16;

pub type Outcome<T> = Result<T, Refusal>;

/// Visits each item, and lets other calls run now and then.
pub async fn paced<I>(items: Vec<I>, mut visit: impl FnMut(I)) {
    let mut since = None;
    for (index, item) in items.into_iter().enumerate() {
        visit(item);
        if (index + 1) % ITEMS_BETWEEN_CLOCKS == 0
            && since.get_or_insert_with(Instant::now).elapsed() > WORKER_TIME
        {
            tokio::task::yield_now().await;
            since = Some(Instant::now());
        }
    }
}

/// One outcome for each item, in order.
pub fn submit<O: Queued<T>, T: Send + 'static, I: Send + 'static>(
    queue: &Queue<O, T>,
    turn: Turn,
    items: Vec<I>,
    mut read: impl FnMut(I) -> Outcome<T> + Send + 'static,
) -> Running<Vec<Outcome<O::Answer>>> {
    let (queue, count) = (turn.at(queue), items.len());
    async move {
        let (mut usable, mut refusals) = (Vec::with_capacity(count), Vec::new());
        paced(items, |item| match read(item) {
            Ok(input) => usable.push(input),
            Err(refusal) => refusals.push((usable.len() + refusals.len(), refusal)),
        })
        .await;
        let pending = (!usable.is_empty()).then(|| queue.try_submit_many(usable)).transpose()?;
        let results = match pending {
            Some(pending) => pending.await?,
            None => Vec::new(),
        };
        let (mut results, mut refusals) = (results.into_iter(), refusals.into_iter().peekable());
        let outcome = |index| match refusals.next_if(|refused| refused.0 == index) {
            Some((_, refusal)) => Err(refusal),
            None => Ok(results.next().unwrap_or(Err(smaccel::Error::BatchAborted))?),
        };
        Ok((0..count).map(outcome).collect())
    }
    .boxed()
}

pub fn run<O: Queued<T>, T: Send + 'static>(
    queue: &Queue<O, T>,
    turn: Turn,
    items: Vec<Item>,
    read: impl FnMut(Item) -> Outcome<T> + Send + 'static,
    write: impl Fn(O::Answer) -> Answer + Send + 'static,
) -> Result<Running, Refusal> {
    let outcomes = submit(queue, turn, items, read);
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

pub fn signature(encoded: EncodedSignature) -> Answer {
    data(encoded.to_vec())
}

/// It is wiped on drop.
pub fn plaintext(bytes: Vec<u8>) -> Answer {
    data(Bytes::from_owner(Zeroizing::new(bytes)))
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

#[cfg(test)]
mod tests {
    use smaccel::{Engine, Error, ops, queue};

    use super::*;

    #[tokio::test]
    async fn slow_items_let_other_calls_run() {
        let mut visited = 0;
        let slow = |()| {
            visited += 1;
            std::thread::sleep(WORKER_TIME);
        };
        assert!(paced(vec![(); 4096], slow).now_or_never().is_none());
        assert_eq!(visited, 2 * ITEMS_BETWEEN_CLOCKS);
    }

    #[tokio::test]
    async fn a_request_takes_its_deadline_and_its_share_to_the_queue() {
        let engine = Engine::builder().cpu_only().build().unwrap();
        let queue = engine.queue_with(ops::Sm2Generate::new(), queue::Limits::default().client_items(2));
        let refusal = async |deadline, count| {
            let outcomes = submit(&queue, Turn { client: 1, deadline }, vec![(); count], Ok).await;
            outcomes.and_then(|mut outcomes| outcomes.remove(0)).err().map(|refusal| refusal.status)
        };
        assert_eq!(refusal(None, 2).await, None);
        assert_eq!(refusal(None, 3).await, Some(Status::TooLarge));
        assert_eq!(refusal(Some(Instant::now()), 1).await, Some(Refusal::from(Error::DeadlinePassed).status));
    }
}
