//! GM/T 0003.3, section 6.

use smaccel_base::internals::{Agreement, Streams, declassify, key_bytes_mut, usable_key_len, zeroed_key};
use smaccel_curve::internals::sm2::{Scalar, base_mul_each, shared_point_each};
use smaccel_curve::internals::{Isa, PerLane, Ring, draw_nonce, each, secrets};
use smaccel_hash::internals::{Hasher, derive_each, finalize_each, update_each};
use zeroize::Zeroizing;

use super::keys::z_each;
use super::parts::initiator_from_parts;
use crate::exchange::{EphemeralPoint, FinishedInitiator, Initiator, Responder};
use crate::{Error, PrivateKey, PublicKey};

/// The responder's key, the initiator's key and point, and a key length.
pub type RespondItem<'a> = (&'a PrivateKey, &'a PublicKey, &'a EphemeralPoint, usize);

/// One side's ephemeral key and its key, the peer's key and point, and a key length.
pub type FinishItem<'a> = (&'a Initiator, &'a PrivateKey, &'a PublicKey, &'a EphemeralPoint, usize);

/// A side's place in the standard's order.
const INITIATOR: usize = 0;
const RESPONDER: usize = 1;

/// The nonce r and R = \[r\]G, which both sides make alike.
pub fn initiate_each(isa: Isa, count: usize, streams: Streams<'_>) -> PerLane<Initiator> {
    let nonces = secrets(count, |i| draw_nonce(streams, i, 0));
    let points = declassify(base_mul_each(isa, &nonces));
    each(count, |i| initiator_from_parts(nonces[i], points[i]))
}

pub fn respond_each(
    isa: Isa,
    items: &[RespondItem<'_>],
    streams: Streams<'_>,
) -> PerLane<Result<Responder, Error>> {
    let own = initiate_each(isa, items.len(), streams);
    let sides = each(items.len(), |i| (&own[i], items[i].0, items[i].1, items[i].2, items[i].3));
    let agreements = agree(isa, RESPONDER, &sides).into_iter().zip(&own);
    agreements.map(|(agreement, own)| Ok(agreement?.into_responder(own.point))).collect()
}

pub fn finish_each(isa: Isa, items: &[FinishItem<'_>]) -> PerLane<Result<FinishedInitiator, Error>> {
    agree(isa, INITIATOR, items)
        .into_iter()
        .map(|agreement| agreement.map(Agreement::into_initiator))
        .collect()
}

/// A4 to A10, or B3 to B8 and B10.
fn agree(isa: Isa, role: usize, sides: &[FinishItem<'_>]) -> PerLane<Result<Agreement, Error>> {
    let count = sides.len();
    let t = secrets(count, |i| {
        let (own, key, ..) = sides[i];
        Scalar::from_integer(&own.point.0.truncated_x()).mul(&own.nonce).add(&key.d)
    });
    let points = Zeroizing::new(shared_point_each(
        isa,
        &t,
        &each(count, |i| sides[i].2.point),
        &each(count, |i| sides[i].3.0),
    ));
    let shared = secrets(count, |i| points[i].to_coordinates());

    fn in_order<T>(role: usize, own: T, peer: T) -> [T; 2] {
        if role == INITIATOR { [own, peer] } else { [peer, own] }
    }
    let (own_z, peer_z) =
        (z_each(isa, &each(count, |i| &sides[i].1.public)), z_each(isa, &each(count, |i| sides[i].2)));
    let z = each(count, |i| in_order(role, own_z[i], peer_z[i]));
    let sent =
        each(count, |i| in_order(role, &sides[i].0.point, sides[i].3).map(|point| point.0.to_coordinates()));

    let mut hashers = Hasher::many(isa.sm3(), count, &[]);
    update_each(&mut hashers, |i| shared[i].as_flattened());
    update_each(&mut hashers, |i| z[i].as_flattened());
    let lens = each(count, |i| usable_key_len(sides[i].4));
    let mut keys = each(count, |i| zeroed_key(lens[i].unwrap_or(0)));
    derive_each(&hashers, keys.iter_mut().map(key_bytes_mut));

    let mut hashers = Hasher::many(isa.sm3(), count, &[]);
    update_each(&mut hashers, |i| &shared[i][0]);
    update_each(&mut hashers, |i| z[i].as_flattened());
    update_each(&mut hashers, |i| sent[i].as_flattened().as_flattened());
    let inner = Zeroizing::new(finalize_each(hashers));
    let confirmations = [3, 2].map(|prefix| {
        let mut hashers = Hasher::many(isa.sm3(), count, &[prefix]);
        update_each(&mut hashers, |i| &shared[i][1]);
        update_each(&mut hashers, |i| &inner[i]);
        Zeroizing::new(finalize_each(hashers))
    });

    let agreement = |(i, key): (usize, _)| match lens[i] {
        Err(error) => Err(error),
        Ok(_) if declassify(points[i].is_infinite()) => Err(Error::Infinity),
        Ok(_) => Ok(Agreement::new(key, confirmations[role][i], confirmations[1 - role][i])),
    };
    keys.into_iter().enumerate().map(agreement).collect()
}
