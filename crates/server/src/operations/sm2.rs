//! SM2's operations.

use std::sync::Arc;

use smaccel::interop::Profile;
use smaccel::ops;
use smaccel::sm2::exchange::{EphemeralPoint, Initiator};
use smaccel::sm2::{DEFAULT_IDENTITY, PrivateKey, PublicKey};

use super::batch::{Outcome, data, key_len, plaintext, public_key, run, secret, signature, verdict};
use super::{Handler, Queues, Work, exchange};
use crate::keys::Sm2Key;
use crate::proto::{Answer, Bytes, Item, Operation};
use crate::refusal::require;

pub fn without_key(operation: Operation, queues: &mut Queues<'_>) -> Option<Handler> {
    if operation != Operation::Sm2Generate {
        return with_public_keys(operation, None, queues);
    }
    let queue = queues.of(ops::Sm2Generate::new());
    let write = |key: PrivateKey| Answer {
        data: key.public_key().to_bytes().to_vec().into(),
        ..secret(&*key.to_bytes())
    };
    Handler::call(move |work| run(&queue, work.turn, work.items, |_| Ok(()), write))
}

pub fn under(operation: Operation, key: &Sm2Key, queues: &mut Queues<'_>) -> Option<Handler> {
    match operation {
        Operation::PublicKey => public_key(key.public.to_bytes().into()),
        Operation::Sm2Verify | Operation::Sm2Encrypt => {
            with_public_keys(operation, Some(key.clone()), queues)
        }
        _ => with_private_key(operation, key.private.clone()?, key.identity.clone(), queues),
    }
}

/// With the default identity, a batch hashes Z across lanes.
fn identified(key: PublicKey, identity: &[u8]) -> Outcome<PublicKey> {
    Ok(if identity == DEFAULT_IDENTITY { key } else { key.with_identity(identity)? })
}

fn require_one_key(item: &Item, is_named: bool) -> Outcome<()> {
    require(is_named == item.public_key.is_empty(), "give public_key, or name a key, but not both")
}

/// The named key, or else the item's.
fn public_key_of(item: &Item, named: Option<&Sm2Key>, profile: Profile) -> Outcome<PublicKey> {
    require_one_key(item, named.is_some())?;
    let key = named.map_or_else(|| profile.read_sm2_public_key(&item.public_key), |key| Ok(key.public))?;
    let identity = item.identity.as_deref().or(named.and_then(|key| key.identity.as_deref()));
    identified(key, identity.unwrap_or(profile.sm2_identity()))
}

fn with_public_keys(operation: Operation, named: Option<Sm2Key>, queues: &mut Queues<'_>) -> Option<Handler> {
    match operation {
        Operation::Sm2Verify if named.is_none() => {
            let queue = queues.of(ops::Sm2VerifyWire::new());
            Handler::call(move |Work { items, profile, turn, .. }| {
                let read = move |item: Item| {
                    require_one_key(&item, false)?;
                    let identity = item.identity.unwrap_or(Bytes::from_static(profile.sm2_identity()));
                    Ok((item.public_key, identity, item.data, item.signature, profile))
                };
                run(&queue, turn, items, read, verdict)
            })
        }
        // A named key is parsed already.
        Operation::Sm2Verify => {
            let queue = queues.of(ops::Sm2Verify::new());
            Handler::call(move |Work { items, profile, turn, .. }| {
                let named = named.clone();
                let read = move |item: Item| {
                    Ok((
                        public_key_of(&item, named.as_ref(), profile)?,
                        item.data,
                        profile.read_sm2_signature(&item.signature)?,
                    ))
                };
                run(&queue, turn, items, read, verdict)
            })
        }
        Operation::Sm2Encrypt => {
            let queue = queues.of(ops::Sm2Encrypt::new());
            Handler::call(move |Work { items, profile, turn, .. }| {
                let named = named.clone();
                let read = move |item: Item| Ok((public_key_of(&item, named.as_ref(), profile)?, item.data));
                run(&queue, turn, items, read, move |ciphertext| {
                    data(profile.write_sm2_ciphertext(&ciphertext))
                })
            })
        }
        _ => None,
    }
}

fn with_private_key(
    operation: Operation,
    key: Arc<PrivateKey>,
    identity: Option<Bytes>,
    queues: &mut Queues<'_>,
) -> Option<Handler> {
    let key_for = move |profile: Profile| -> Outcome<Arc<PrivateKey>> {
        match identity.as_deref().unwrap_or(profile.sm2_identity()) {
            DEFAULT_IDENTITY => Ok(Arc::clone(&key)),
            other => Ok(Arc::new(PrivateKey::clone(&key).with_identity(other)?)),
        }
    };
    match operation {
        Operation::Sm2Sign => {
            let queue = queues.of(ops::Sm2SignWire::new());
            Handler::call(move |Work { items, profile, turn, .. }| {
                let key = key_for(profile)?;
                let read = move |item: Item| {
                    require(item.identity.is_none(), "a named key signs under its own identity")?;
                    Ok((Arc::clone(&key), item.data, profile.sm2_signature_format()))
                };
                run(&queue, turn, items, read, signature)
            })
        }
        Operation::Sm2Decrypt => {
            let queue = queues.of(ops::Sm2DecryptWire::new());
            Handler::call(move |Work { items, profile, turn, .. }| {
                let key = key_for(profile)?;
                run(
                    &queue,
                    turn,
                    items,
                    move |item| Ok((Arc::clone(&key), item.data, profile.sm2_layout())),
                    plaintext,
                )
            })
        }
        Operation::Sm2Respond => {
            let queue = queues.of(ops::Sm2Respond::new());
            Some(Handler::Exchange(Box::new(move |Work { items, profile, turn, .. }| {
                let key = key_for(profile)?;
                exchange::respond(&queue, turn, items, move |item| {
                    let (peer, point) =
                        (public_key_of(&item, None, profile)?, EphemeralPoint::from_bytes(&item.data)?);
                    Ok((Arc::clone(&key), peer, point, key_len(&item)?))
                })
            })))
        }
        Operation::Sm2Initiate => {
            let (first, second) = (queues.of(ops::Sm2Initiate::new()), queues.of(ops::Sm2Finish::new()));
            Some(Handler::Exchange(Box::new(move |Work { items, profile, turn, .. }| {
                let key = key_for(profile)?;
                let peer = move |item: &Item| Ok(((), (public_key_of(item, None, profile)?, key_len(item)?)));
                let point = |initiator: &Initiator| initiator.point().to_bytes();
                exchange::initiate(
                    (&first, second.clone()),
                    turn,
                    items,
                    peer,
                    point,
                    move |initiator, (peer, key_len), point| {
                        Ok((initiator, Arc::clone(&key), peer, EphemeralPoint::from_bytes(point)?, key_len))
                    },
                )
            })))
        }
        _ => None,
    }
}
