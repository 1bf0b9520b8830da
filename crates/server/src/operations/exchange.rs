//! The two steps of either role in either algorithm's key exchange.

use futures_util::FutureExt;
use smaccel::queue::Queued;
use smaccel::sm2::exchange::{Confirmation, FinishedInitiator};
use smaccel::{Queue, SharedKey};

use super::batch::{Outcome, answers, data, paced, ready, secret, submit};
use super::{Finish, Running, Turn};
use crate::proto::{Answer, Bytes, Item};
use crate::refusal::{Refusal, require};

pub type Started = Result<Running<(Vec<Answer>, Finish)>, Refusal>;

/// What SM2's and SM9's responders have in common.
pub trait Responding: Send + 'static {
    fn answer(&self) -> Answer;
    fn key(self, received: Option<Confirmation>) -> Result<SharedKey, smaccel::Error>;
}

macro_rules! responding {
    ($type:ty) => {
        impl Responding for $type {
            fn answer(&self) -> Answer {
                Answer {
                    confirmation: bytes_of(self.confirmation()),
                    ..data(self.point().to_bytes().to_vec())
                }
            }

            fn key(self, received: Option<Confirmation>) -> Result<SharedKey, smaccel::Error> {
                match received {
                    Some(received) => self.confirm(&received),
                    None => Ok(self.without_confirmation()),
                }
            }
        }
    };
}

responding!(smaccel::sm2::exchange::Responder);
responding!(smaccel::sm9::exchange::Responder);

fn bytes_of(confirmation: &Confirmation) -> Bytes {
    confirmation.to_bytes().to_vec().into()
}

fn confirmation(item: &Item, is_waived: bool) -> Outcome<Option<Confirmation>> {
    require(
        item.confirmation.is_empty() == is_waived,
        "give a confirmation, or set without_confirmation, but not both",
    )?;
    Ok(if is_waived { None } else { Some(Confirmation::from_bytes(&item.confirmation)?) })
}

fn halfway<S: Send + 'static>(
    states: Vec<Outcome<S>>,
    answer: impl Fn(&S) -> Answer,
    finish: impl FnOnce(Vec<(Outcome<S>, Item)>, bool) -> Result<Running, Refusal> + Send + 'static,
) -> (Vec<Answer>, Finish) {
    let first = answers(states.iter().map(|state| state.as_ref().map(&answer).map_err(Clone::clone)));
    let finish =
        move |items: Vec<Item>, is_waived| finish(states.into_iter().zip(items).collect(), is_waived);
    (first, Box::new(finish))
}

pub fn respond<O: Queued<T, Answer: Responding>, T: Send + 'static>(
    queue: &Queue<O, T>,
    turn: Turn,
    items: Vec<Item>,
    read: impl FnMut(Item) -> Outcome<T> + Send + 'static,
) -> Started {
    let responders = submit(queue, turn, items, read);
    Ok(async move {
        Ok(halfway(responders.await?, Responding::answer, |steps, is_waived| {
            let key = |(responder, item): (Outcome<O::Answer>, Item)| {
                responder?.key(confirmation(&item, is_waived)?).map_err(Refusal::from)
            };
            ready(steps.into_iter().map(|step| key(step).map(|key| secret(key.as_bytes()))))
        }))
    }
    .boxed())
}

/// `read_peer` gives an item's input to the first queue, and what the second step needs to know of its peer.
pub fn initiate<First, Second, T, Peer, U>(
    (first, second): (&Queue<First, T>, Queue<Second, U>),
    turn: Turn,
    items: Vec<Item>,
    read_peer: impl Fn(&Item) -> Outcome<(T, Peer)> + Send + Sync + 'static,
    point: fn(&First::Answer) -> [u8; 65],
    read: impl Fn(First::Answer, Peer, &[u8]) -> Outcome<U> + Send + 'static,
) -> Started
where
    First: Queued<T>,
    Second: Queued<U, Answer = FinishedInitiator>,
    T: Clone + Send + 'static,
    Peer: Send + 'static,
    U: Send + 'static,
{
    let first = first.clone();
    Ok(async move {
        let mut peers = Vec::with_capacity(items.len());
        paced(items, |item| peers.push(read_peer(&item))).await;
        let inputs = peers.iter().map(|peer| peer.as_ref().map(|peer| peer.0.clone()).map_err(Clone::clone));
        let initiators = submit(&first, turn, inputs.collect(), |input| input);
        let states =
            initiators.await?.into_iter().zip(peers).map(|(initiator, peer)| Ok((initiator?, peer?.1)));
        Ok(halfway(
            states.collect(),
            |state| data(point(&state.0).to_vec()),
            move |steps, is_waived| {
                let received: Vec<_> = steps.iter().map(|(_, item)| confirmation(item, is_waived)).collect();
                let finished = submit(&second, turn, steps, move |(state, item)| {
                    state.and_then(|(initiator, peer)| read(initiator, peer, &item.data))
                });
                Ok(async move { Ok(answers(finished.await?.into_iter().zip(received).map(confirmed))) }
                    .boxed())
            },
        ))
    }
    .boxed())
}

fn confirmed(
    (finished, received): (Outcome<FinishedInitiator>, Outcome<Option<Confirmation>>),
) -> Outcome<Answer> {
    let finished = finished?;
    let Some(received) = received? else { return Ok(secret(finished.without_confirmation().as_bytes())) };
    let (key, own) = finished.confirm(&received)?;
    Ok(Answer { confirmation: bytes_of(&own), ..secret(key.as_bytes()) })
}
