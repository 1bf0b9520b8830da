//! GM/T 0044.2, sections 6 and 7.

use smaccel_base::internals::{Streams, declassify};
use smaccel_curve::internals::{
    Element, G1, G1Sum, G2, Gt, Isa, PerLane, Ring, Scalar, StoredLines, draw_bound_nonce,
    pairing_product_each, stored_pairing_times_power_each,
};
use smaccel_hash::internals::{Hasher, Hashers, finalize_each, update_each};
use zeroize::Zeroizing;

use super::steps::{Secrets, encode, hash_identities, hash_to_scalars, secrets, shared};
use super::{each, with_retries};
use crate::Error;
use crate::scheme::{P1, P2, P2_ARGUMENT};
use crate::sign::{MasterPublicKey, Signature, UserKey};

/// Separates a signing nonce's hash from every other use of SM3.
pub const NONCE_DOMAIN: &[u8; 32] = b"smaccel SM9 signing nonce, v1...";

/// Starts H2 on each message.
pub fn read_messages(isa: Isa, messages: &[&[u8]]) -> Hashers {
    let mut hashers = Hasher::many(isa.sm3(), messages.len(), &[2]);
    update_each(&mut hashers, |i| messages[i]);
    hashers
}

/// H2(M ‖ w).
fn challenges(mut messages: Hashers, w: PerLane<Gt>) -> PerLane<Scalar> {
    let w = encode(w);
    update_each(&mut messages, |i| &w[i]);
    hash_to_scalars(&messages)
}

/// SM3(domain ‖ master public key's fingerprint ‖ key ‖ SM3(02 ‖ M) ‖ 32 bytes of the item's stream).
fn nonce_bindings(
    isa: Isa,
    master: &MasterPublicKey,
    keys: &[&UserKey],
    messages: &[Hasher],
    streams: Streams<'_>,
) -> Secrets<[u8; 32]> {
    let coordinates = secrets(keys.len(), |i| keys[i].secret().to_coordinates());
    let digests = finalize_each(messages.iter().cloned().collect());
    let blocks = each(keys.len(), |i| streams.block(i, 0));
    let mut hashers = Hasher::many(isa.sm3(), keys.len(), NONCE_DOMAIN);
    update_each(&mut hashers, |_| &master.shared.fingerprint);
    update_each(&mut hashers, |i| &coordinates[i]);
    update_each(&mut hashers, |i| &digests[i]);
    update_each(&mut hashers, |i| &blocks[i][..32]);
    Zeroizing::new(finalize_each(hashers))
}

/// Every key must have been issued under `master`.
pub fn sign_each(
    isa: Isa,
    master: &MasterPublicKey,
    keys: &[&UserKey],
    messages: &[Hasher],
    streams: Streams<'_>,
) -> PerLane<Signature> {
    let bindings = nonce_bindings(isa, master, keys, messages, streams);
    with_retries(keys.len(), |items, attempt| {
        let count = items.len();
        let r = secrets(count, |i| draw_bound_nonce(streams, items[i], attempt, &bindings[items[i]])); // A2
        let w = master.g().mul_each(isa, &r); // A1, A3
        let h = challenges(each(count, |i| messages[items[i]].clone()), w); // A4
        let l = secrets(count, |i| r[i].sub(&h[i])); // A5
        let s = match shared(keys) {
            Some(key) => key.point.mul_each(isa, &l), // A6
            None => G1::mul_each(isa, &secrets(count, |i| *keys[items[i]].secret()), &l),
        };
        each(count, |i| declassify(!l[i].is_zero()).then_some(Signature { h: h[i], s: s[i] }))
    })
}

/// Verifies for identities that may never have been seen.
///
/// The standard's w = e(S, \[h1\]P2 + Ppub) · g^h equals e(\[h1\]S, P2) · e(S + \[h\]P1, Ppub), in which both
/// points of G2 are fixed. A forger can make the second sum infinite; it then contributes 1, as it should.
pub fn verify_each(
    isa: Isa,
    master: &MasterPublicKey,
    identities: &[&[u8]],
    messages: &[Hasher],
    signatures: &[&Signature],
) -> PerLane<Result<(), Error>> {
    // B1, B2: parsing has checked h and S.
    let count = signatures.len();
    let (h, s) = (each(count, |i| signatures[i].h), each(count, |i| signatures[i].s));
    let scaled = G1Sum::multiple_each(isa, &s, &hash_identities(isa, identities, master.hid())); // B5
    let shifted = P1.accumulate_each(isa, Some(&each(count, |i| s[i].into())), &h);
    let w =
        pairing_product_each(isa, [&scaled, &shifted], [P2_ARGUMENT.lines(), master.shared.point.lines()]);
    verdicts(messages, w, &h)
}

/// The lines of each identity's point \[h1\]P2 + Ppub (B5, B6).
pub fn identity_lines_each(isa: Isa, master: &MasterPublicKey, identities: &[&[u8]]) -> PerLane<StoredLines> {
    let multiples = P2.mul_each(isa, &hash_identities(isa, identities, master.hid()));
    StoredLines::of_each(isa, &G2::add_each(&multiples, master.point()))
}

/// Verifies for identities whose lines were kept.
pub fn verify_known_each(
    isa: Isa,
    master: &MasterPublicKey,
    identities: &[&StoredLines],
    messages: &[Hasher],
    signatures: &[&Signature],
) -> PerLane<Result<(), Error>> {
    let count = signatures.len();
    let (h, s) = (each(count, |i| signatures[i].h), each(count, |i| signatures[i].s.into()));
    let g = (master.g(), &master.shared.powers_of_g);
    verdicts(messages, stored_pairing_times_power_each(isa, &s, identities, g, &h), &h) // B3, B4, B7, B8
}

/// B9.
fn verdicts(messages: &[Hasher], w: PerLane<Gt>, h: &[Scalar]) -> PerLane<Result<(), Error>> {
    let expected = challenges(messages.iter().cloned().collect(), w);
    each(h.len(), |i| (expected[i] == h[i]).then_some(()).ok_or(Error::BadSignature))
}
