//! SM9's operations.

use std::collections::BTreeMap;
use std::sync::Arc;

use smaccel::ops;
use smaccel::sm9::encrypt::{Cipher, Ciphertext, Encapsulation};
use smaccel::sm9::exchange::{EphemeralPoint, Initiator};
use smaccel::sm9::{Encryption, Exchange, Scheme, Signing, UserKey};

use super::batch::{Outcome, data, key_len, plaintext, public_key, run, secret, signature, verdict};
use super::{Handler, Queues, Work, exchange};
use crate::keys::{Key, MessageForm, Sm9Key, Versions};
use crate::proto::{Answer, Bytes, Item, Operation, Status};
use crate::refusal::{Refusal, require};

fn identity(item: &Item) -> Outcome<Bytes> {
    item.identity.clone().ok_or_else(|| Refusal::invalid("the item needs an identity"))
}

fn check_own(item: &Item, own: &Bytes) -> Outcome<()> {
    require(item.identity.as_ref().is_none_or(|named| named == own), "the named key is another identity's")
}

pub fn common<S: Scheme>(
    operation: Operation,
    key: &Sm9Key<S>,
    reserved: &[Bytes],
    queues: &mut Queues<'_>,
) -> Option<Handler> {
    match operation {
        Operation::PublicKey => public_key(key.public.to_bytes()),
        Operation::Sm9Extract => {
            let queue = queues.of(ops::Sm9Extract::new(key.master.as_ref()?));
            let reserved: Arc<[Bytes]> = reserved.into();
            Handler::call(move |Work { items, prefixes, turn, .. }| {
                let (reserved, prefixes) = (Arc::clone(&reserved), prefixes.to_vec());
                let read = move |item| match identity(&item)? {
                    user if reserved.contains(&user) => {
                        Err(Refusal::new(Status::Denied, "this identity is the server's own"))
                    }
                    user if prefixes.iter().any(|prefix| user.starts_with(prefix.as_bytes())) => Ok(user),
                    _ => Err(Refusal::new(
                        Status::Denied,
                        "this client has no grant for this identity's prefix",
                    )),
                };
                run(&queue, turn, items, read, |key| secret(&key.to_bytes()))
            })
        }
        _ => None,
    }
}

pub fn signing(operation: Operation, key: &Sm9Key<Signing>, queues: &mut Queues<'_>) -> Option<Handler> {
    match operation {
        Operation::Sm9Sign => {
            let ((user, own), queue) = (key.user.clone()?, queues.of(ops::Sm9SignWire::new(&key.public)));
            Handler::call(move |Work { items, turn, .. }| {
                let (user, own) = (Arc::clone(&user), own.clone());
                let read = move |item: Item| check_own(&item, &own).map(|()| (Arc::clone(&user), item.data));
                run(&queue, turn, items, read, signature)
            })
        }
        Operation::Sm9Verify => {
            let queue = queues.of(ops::Sm9VerifyWire::new(&key.public));
            Handler::call(move |Work { items, turn, .. }| {
                let read = |item: Item| Ok((identity(&item)?, item.data, item.signature));
                run(&queue, turn, items, read, verdict)
            })
        }
        _ => None,
    }
}

fn reader(key: &Key) -> Option<(&UserKey<Encryption>, MessageForm)> {
    let Key::Encryption(Sm9Key { user: Some((user, _)), .. }, form) = key else { return None };
    Some((user, *form))
}

/// For a key that a client may decrypt with. These are not refusals: partners may have only the stream cipher.
pub fn warn_of_leaks(name: &str, key: &Versions, form: MessageForm, all: &BTreeMap<String, Versions>) {
    let users: Vec<_> = key.keys().filter_map(reader).map(|(user, _)| user).collect();
    if users.is_empty() {
        return;
    }
    if form.leaks() {
        tracing::warn!(
            key = name,
            "SM9's stream cipher leaks plaintext to anyone who sees whether decryption succeeds: \
             give this key a block cipher, such as cipher = \"sm4-cbc\", or a length"
        );
    }
    for (other_name, other) in all {
        if other
            .keys()
            .filter_map(reader)
            .any(|(user, other_form)| other_form != form && users.contains(&user))
        {
            tracing::warn!(
                key = name,
                other = other_name,
                "one SM9 user key has two ciphers or lengths, and a reader of one can leak the other's messages"
            );
        }
    }
}

pub fn encryption(
    operation: Operation,
    key: &Sm9Key<Encryption>,
    form: MessageForm,
    queues: &mut Queues<'_>,
) -> Option<Handler> {
    match operation {
        Operation::Sm9Encapsulate => {
            let queue = queues.of(ops::Sm9Encapsulate::new(&key.public));
            Handler::call(move |work| {
                run(
                    &queue,
                    work.turn,
                    work.items,
                    |item| Ok((identity(&item)?, key_len(&item)?)),
                    |(key, sent)| Answer { data: sent.to_bytes().to_vec().into(), ..secret(key.as_bytes()) },
                )
            })
        }
        Operation::Sm9Decapsulate => {
            let ((user, own), queue) = (key.user.clone()?, queues.of(ops::Sm9Decapsulate::new()));
            Handler::call(move |work| {
                let (user, own) = (Arc::clone(&user), own.clone());
                let read = move |item: Item| {
                    check_own(&item, &own)?;
                    Ok((
                        Arc::clone(&user),
                        own.clone(),
                        Encapsulation::from_bytes(&item.data)?,
                        key_len(&item)?,
                    ))
                };
                run(&queue, work.turn, work.items, read, |key| secret(key.as_bytes()))
            })
        }
        Operation::Sm9Encrypt => {
            let mut queue_for = |cipher| queues.of(ops::Sm9Encrypt::new(&key.public).with_cipher(cipher));
            let usual = queue_for(form.cipher.unwrap_or(Cipher::Stream));
            let gmssl = form.cipher.is_none().then(|| queue_for(Cipher::StreamHmac));
            Handler::call(move |Work { items, profile, turn, .. }| {
                let queue =
                    gmssl.as_ref().filter(|_| profile.sm9_cipher() == Cipher::StreamHmac).unwrap_or(&usual);
                let read = move |item: Item| {
                    let fits = form.length.is_none_or(|length| length == item.data.len());
                    require(fits, "the message does not have this key's length")?;
                    Ok((identity(&item)?, item.data))
                };
                run(queue, turn, items, read, |sent: Ciphertext| data(sent.to_der()))
            })
        }
        Operation::Sm9Decrypt => {
            let (user, own) = key.user.clone()?;
            let mut queue_for = |cipher| {
                let any_length = ops::Sm9DecryptWire::new(cipher);
                queues.of(form.length.map_or(any_length, |length| any_length.with_message_len(length)))
            };
            let usual = queue_for(form.cipher.unwrap_or(Cipher::Stream));
            let gmssl = form.cipher.is_none().then(|| queue_for(Cipher::StreamHmac));
            Handler::call(move |Work { items, profile, turn, .. }| {
                let queue =
                    gmssl.as_ref().filter(|_| profile.sm9_cipher() == Cipher::StreamHmac).unwrap_or(&usual);
                let (user, own) = (Arc::clone(&user), own.clone());
                let read = move |item: Item| {
                    check_own(&item, &own).map(|()| (Arc::clone(&user), own.clone(), item.data))
                };
                run(queue, turn, items, read, plaintext)
            })
        }
        _ => None,
    }
}

pub fn exchange(operation: Operation, key: &Sm9Key<Exchange>, queues: &mut Queues<'_>) -> Option<Handler> {
    let (user, own) = key.user.clone()?;
    match operation {
        Operation::Sm9Respond => {
            let queue = queues.of(ops::Sm9Respond::new(&key.public));
            Some(Handler::Exchange(Box::new(move |work| {
                let (user, own) = (Arc::clone(&user), own.clone());
                exchange::respond(&queue, work.turn, work.items, move |item| {
                    let point = EphemeralPoint::from_bytes(&item.data)?;
                    Ok((Arc::clone(&user), own.clone(), identity(&item)?, point, key_len(&item)?))
                })
            })))
        }
        Operation::Sm9Initiate => {
            let (first, second) =
                (queues.of(ops::Sm9Initiate::new(&key.public)), queues.of(ops::Sm9Finish::new(&key.public)));
            Some(Handler::Exchange(Box::new(move |work| {
                let (user, own) = (Arc::clone(&user), own.clone());
                let peer = |item: &Item| Ok((identity(item)?, key_len(item)?));
                let point = |initiator: &Initiator| initiator.point().to_bytes();
                exchange::initiate(
                    (&first, second.clone()),
                    work.turn,
                    work.items,
                    peer,
                    point,
                    move |initiator, key_len, point| {
                        Ok((
                            initiator,
                            Arc::clone(&user),
                            own.clone(),
                            EphemeralPoint::from_bytes(point)?,
                            key_len,
                        ))
                    },
                )
            })))
        }
        _ => None,
    }
}
