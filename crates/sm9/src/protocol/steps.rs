//! Steps that several algorithms share.

use smaccel_base::internals::declassify;
use smaccel_curve::internals::{
    Element, FixedArgument, G1, G1Sum, Gt, Isa, PerLane, Ring, Scalar, pairing_each, stored_pairing_each,
};
pub use smaccel_curve::internals::{Secrets, secrets};
use smaccel_hash::internals::{Hasher, derive_each, update_each};
use zeroize::Zeroizing;

use super::each;
use crate::scheme::P1;
use crate::{Error, MasterPublicKey, Scheme};

/// Ends H1 or H2, given hashers that have read the prefix and Z.
pub fn hash_to_scalars(hashers: &[Hasher]) -> PerLane<Scalar> {
    let mut hashes = each(hashers.len(), |_| [0; 40]);
    derive_each(hashers, hashes.iter_mut().map(|hash| &mut hash[..]));
    hashes.iter().map(Scalar::from_hash).collect()
}

/// H1(identity ‖ hid).
pub fn hash_identities(isa: Isa, identities: &[&[u8]], hid: u8) -> PerLane<Scalar> {
    let mut hashers = Hasher::many(isa.sm3(), identities.len(), &[1]);
    update_each(&mut hashers, |i| identities[i]);
    update_each(&mut hashers, |_| core::slice::from_ref(&hid));
    hash_to_scalars(&hashers)
}

pub fn encode(elements: PerLane<Gt>) -> Secrets<[u8; 384]> {
    let elements = Zeroizing::new(elements);
    secrets(elements.len(), |i| elements[i].to_bytes())
}

/// `[r]Q`, where Q = `[h1]P1 + Ppub`. Two fixed bases cost less than forming Q, even for a returning identity.
pub fn mul_identity_points<S: Scheme<Public = G1>>(
    isa: Isa,
    master: &MasterPublicKey<S>,
    h1: &[Scalar],
    nonces: &[Scalar],
) -> PerLane<G1> {
    let partial = P1.accumulate_each(isa, None, &secrets(h1.len(), |i| h1[i].mul(&nonces[i])));
    G1Sum::to_affine_each(&master.shared.point.accumulate_each(isa, Some(&partial), nonces))
}

/// Refuses the (0, 0) that stands for infinity, which only an identity with t1 = 0 gives.
pub fn finite(point: G1) -> Result<G1, Error> {
    if declassify(point.y.is_zero()) { Err(Error::UnusableIdentity) } else { Ok(point) }
}

/// `e(point, key)` for each item, by stored lines if all share a key that has them.
pub fn pair_with_keys(isa: Isa, points: &[G1], keys: &[&FixedArgument]) -> PerLane<Gt> {
    match shared(keys).and_then(|key| key.lines_after_uses(1)) {
        Some(lines) => {
            stored_pairing_each(isa, &each(keys.len(), |i| points[i].into()), &each(keys.len(), |_| lines))
        }
        None => pairing_each(isa, points, &secrets(keys.len(), |i| *keys[i].point())),
    }
}

/// The one key that all items borrow, if there is one. Addresses decide, never secret values.
pub fn shared<'a, T>(keys: &[&'a T]) -> Option<&'a T> {
    keys.first().copied().filter(|first| keys.iter().all(|key| core::ptr::eq(*key, *first)))
}
