//! GM/T 0044.3, section 6.

use smaccel_base::internals::{Agreement, Streams, key_bytes_mut, usable_key_len, zeroed_key};
use smaccel_curve::internals::{Element, G1, Gt, Isa, PerLane, Scalar, draw_nonce};
use smaccel_hash::internals::{Hasher, derive_each, finalize_each, update_each};
use zeroize::Zeroizing;

use super::each;
use super::parts::initiator_from_parts;
use super::steps::{Secrets, encode, finite, hash_identities, mul_identity_points, pair_with_keys, secrets};
use crate::Error;
use crate::exchange::{EphemeralPoint, FinishedInitiator, Initiator, MasterPublicKey, Responder, UserKey};

/// The responder's key and identity, the initiator's identity and point, and a key length.
pub type RespondItem<'a> = (&'a UserKey, &'a [u8], &'a [u8], &'a EphemeralPoint, usize);

/// The initiator's state, key and identity, the responder's point, and a key length.
pub type FinishItem<'a> = (&'a Initiator, &'a UserKey, &'a [u8], &'a EphemeralPoint, usize);

/// One side's view of an exchange. Pairs are in the standard's order: initiator, then responder.
struct Side<'a> {
    key: &'a UserKey,
    identities: [&'a [u8]; 2],
    points: [G1; 2],
    key_len: usize,
}

/// A side's place in those pairs.
const INITIATOR: usize = 0;
const RESPONDER: usize = 1;

/// The nonce r, and R = \[r\]Q for each peer (A1 to A3, B1 to B3).
fn ephemeral_keys(
    isa: Isa,
    master: &MasterPublicKey,
    peers: &[&[u8]],
    streams: Streams<'_>,
) -> (Secrets<Scalar>, PerLane<G1>) {
    let nonces = secrets(peers.len(), |i| draw_nonce(streams, i, 0));
    let points = mul_identity_points(isa, master, &hash_identities(isa, peers, master.hid()), &nonces);
    (nonces, points)
}

pub fn initiate_each(
    isa: Isa,
    master: &MasterPublicKey,
    peers: &[&[u8]],
    streams: Streams<'_>,
) -> PerLane<Result<Initiator, Error>> {
    let (nonces, points) = ephemeral_keys(isa, master, peers, streams);
    each(peers.len(), |i| finite(points[i]).map(|point| initiator_from_parts(nonces[i], point, peers[i])))
}

pub fn respond_each(
    isa: Isa,
    master: &MasterPublicKey,
    items: &[RespondItem<'_>],
    streams: Streams<'_>,
) -> PerLane<Result<Responder, Error>> {
    let (nonces, points) = ephemeral_keys(isa, master, &each(items.len(), |i| items[i].2), streams);
    let sides = each(items.len(), |i| {
        let (key, identity, peer, peer_point, key_len) = items[i];
        Side { key, identities: [peer, identity], points: [peer_point.0, points[i]], key_len }
    });
    let responder = |(agreement, point): (Result<Agreement, Error>, G1)| {
        Ok(agreement?.into_responder(EphemeralPoint(finite(point)?)))
    };
    agree(isa, master, RESPONDER, &sides, &nonces).into_iter().zip(points).map(responder).collect()
}

pub fn finish_each(
    isa: Isa,
    master: &MasterPublicKey,
    items: &[FinishItem<'_>],
) -> PerLane<Result<FinishedInitiator, Error>> {
    let sides = each(items.len(), |i| {
        let (state, key, identity, peer_point, key_len) = items[i];
        Side { key, identities: [identity, &state.peer], points: [state.point.0, peer_point.0], key_len }
    });
    let nonces = secrets(items.len(), |i| items[i].0.nonce.0);
    agree(isa, master, INITIATOR, &sides, &nonces)
        .into_iter()
        .map(|result| result.map(Agreement::into_initiator))
        .collect()
}

/// A5 to A8, or B4 to B6 and B8. Both sides reach g1 = g^rA, g2 = g^rB and g3 = g^(rA·rB).
fn agree(
    isa: Isa,
    master: &MasterPublicKey,
    role: usize,
    sides: &[Side<'_>],
    nonces: &[Scalar],
) -> PerLane<Result<Agreement, Error>> {
    let count = sides.len();
    let peer_points = each(count, |i| sides[i].points[1 - role]);
    let from_peer = pair_with_keys(isa, &peer_points, &each(count, |i| &sides[i].key.point));
    let g3 = encode(Gt::mul_each(isa, &from_peer, nonces));
    let (own, from_peer) = (encode(master.g().mul_each(isa, nonces)), encode(from_peer));
    let (g1, g2) = if role == INITIATOR { (&own, &from_peer) } else { (&from_peer, &own) };

    let points = each(count, |i| sides[i].points.map(G1::to_coordinates));
    let read_parties = |hashers: &mut [Hasher]| {
        update_each(hashers, |i| sides[i].identities[INITIATOR]);
        update_each(hashers, |i| sides[i].identities[RESPONDER]);
        update_each(hashers, |i| points[i].as_flattened());
    };

    let mut hashers = Hasher::many(isa.sm3(), count, &[]);
    read_parties(&mut hashers);
    [g1, g2, &g3].into_iter().for_each(|g| update_each(&mut hashers, |i| &g[i]));
    let lens = each(count, |i| usable_key_len(sides[i].key_len));
    let mut keys = each(count, |i| zeroed_key(lens[i].unwrap_or(0)));
    derive_each(&hashers, keys.iter_mut().map(key_bytes_mut));

    let mut hashers = Hasher::many(isa.sm3(), count, &[]);
    [g2, &g3].into_iter().for_each(|g| update_each(&mut hashers, |i| &g[i]));
    read_parties(&mut hashers);
    let inner = Zeroizing::new(finalize_each(hashers));
    let confirmations = [0x83, 0x82].map(|prefix| {
        let mut hashers = Hasher::many(isa.sm3(), count, &[prefix]);
        update_each(&mut hashers, |i| &g1[i]);
        update_each(&mut hashers, |i| &inner[i]);
        Zeroizing::new(finalize_each(hashers))
    });

    let agreement = |(i, key): (usize, _)| {
        (sides[i].key.master_public_key() == master).then_some(()).ok_or(Error::WrongMasterKey)?;
        lens[i].map(|_| Agreement::new(key, confirmations[role][i], confirmations[1 - role][i]))
    };
    keys.into_iter().enumerate().map(agreement).collect()
}
