//! Decrypts under any version of a key, and encrypts the result under the current one.

use std::sync::Arc;

use futures_util::FutureExt;

use super::Handler;
use crate::proto::{Answer, Bytes, Item, Status};
use crate::refusal::Refusal;

/// `open`'s plaintexts wipe themselves on drop. No field of a request chooses who can read the result: `recipient` is
/// the key's own SM9 identity.
pub fn joining(open: Handler, seal: Handler, recipient: Option<Bytes>) -> Option<Handler> {
    let (Handler::Call(open), Handler::Call(seal)) = (open, seal) else { return None };
    let seal = Arc::new(seal);
    Handler::call(move |work| {
        let kept: Vec<_> =
            work.items.iter().map(|item| (item.associated.clone(), item.public_key.is_empty())).collect();
        let (seal, recipient, again) = (Arc::clone(&seal), recipient.clone(), work.follow_up());
        let opening = open(work)?;
        Ok(async move {
            let (mut failures, mut items) = (Vec::new(), Vec::new());
            for (opened, (associated, is_for_own_key)) in opening.await?.into_iter().zip(kept) {
                failures.push(if !is_for_own_key {
                    Some(Refusal::invalid("a rewrap is to the named key, and takes no public_key").into())
                } else if opened.status() == Status::Ok {
                    items.push(Item {
                        data: opened.data,
                        associated,
                        identity: recipient.clone(),
                        ..Item::default()
                    });
                    None
                } else {
                    Some(opened)
                });
            }
            let mut sealed = seal(again(items))?.await?.into_iter();
            let answer = |failure: Option<Answer>| {
                failure.or_else(|| sealed.next()).ok_or(smaccel::Error::BatchAborted.into())
            };
            failures.into_iter().map(answer).collect()
        }
        .boxed())
    })
}
