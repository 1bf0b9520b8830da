//! Key extraction and its check, the same in all three schemes but for the group.

use core::slice::from_ref;

use smaccel_base::internals::declassify;
use smaccel_curve::internals::{Element, Gt, Isa, PerLane, Ring, invert_all, pairing_each};
use zeroize::Zeroizing;

use super::each;
use super::steps::{hash_identities, secrets};
use crate::scheme::KeyPoint;
use crate::{Error, MasterKey, MasterPublicKey, Scheme, UserKey};

/// The new keys hold clones of `public`, which is `master`'s.
pub fn extract_each<S: Scheme>(
    isa: Isa,
    master: &MasterKey<S>,
    public: &MasterPublicKey<S>,
    identities: &[&[u8]],
) -> PerLane<Result<UserKey<S>, Error>> {
    let (count, secret) = (identities.len(), &master.secret.0);
    let h1 = hash_identities(isa, identities, public.hid());
    let mut t1 = secrets(count, |i| h1[i].add(secret));
    invert_all(&mut t1);
    let t2 = secrets(count, |i| t1[i].mul(secret));
    let points = Zeroizing::new(S::User::generator().mul_each(isa, &t2));
    each(count, |i| {
        if declassify(t2[i].is_zero()) {
            Err(Error::UnusableIdentity)
        } else {
            Ok(UserKey::new(points[i], public))
        }
    })
}

/// Whether `e(key, [h1]P + Ppub) = g`. As `e(key, P)^h1 · e(key, Ppub)`, it needs no sum that could be infinite.
pub fn is_key_of<S: Scheme>(isa: Isa, key: &UserKey<S>, identity: &[u8]) -> bool {
    let master = key.master_public_key();
    let pair_with = |public: &S::Public| {
        let points = Zeroizing::new(S::in_pairing_order(*public, *key.secret()));
        Zeroizing::new(pairing_each(isa, from_ref(&points.0), from_ref(&points.1)))
    };
    let h1 = hash_identities(isa, &[identity], master.hid());
    let power = Zeroizing::new(Gt::mul_each(isa, &pair_with(S::Public::generator().base()), &h1));
    let product = Zeroizing::new(power[0].mul(&pair_with(master.point())[0]));
    declassify(product.equals(master.g().base()))
}
