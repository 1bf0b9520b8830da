//! Key extraction, the same in all three schemes but for the group.

use smaccel_base::internals::reveal;
use smaccel_curve::internals::{Isa, PerLane, Ring, invert_all};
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
    let h1 = hash_identities(identities, public.hid());
    let mut t1 = secrets(count, |i| h1[i].add(secret));
    invert_all(&mut t1);
    let t2 = secrets(count, |i| t1[i].mul(secret));
    let points = Zeroizing::new(S::User::generator().mul_each(isa, &t2));
    each(count, |i| {
        if reveal(t2[i].is_zero()) {
            Err(Error::UnusableIdentity)
        } else {
            Ok(UserKey::new(points[i], public))
        }
    })
}
