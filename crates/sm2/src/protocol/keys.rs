//! Key generation, and the identity hash Z.

use alloc::vec::Vec;

use once_cell::race::OnceBox;
use smaccel_base::internals::{Streams, declassify};
use smaccel_curve::internals::sm2::{B, Fp, Point, Scalar, base_mul_each};
use smaccel_curve::internals::{Coords, Isa, PerLane, Ring, draw_nonce, each, invert_all, only, secrets};
use smaccel_hash::internals::{Hasher, finalize_each, update_each};

use crate::{DEFAULT_IDENTITY, PrivateKey, PublicKey};

/// All of Z's input but the key: ENTL ‖ ID ‖ a ‖ b ‖ G.
pub fn identity_prefix(identity: &[u8]) -> Vec<u8> {
    let curve = [Fp::ONE.times(3).neg(), B, Point::GENERATOR.x, Point::GENERATOR.y].map(Fp::to_bytes);
    [&(8 * identity.len() as u16).to_be_bytes(), identity, curve.as_flattened()].concat()
}

pub(crate) fn identity_hashes(isa: Isa, identity: &[u8], points: &[Point]) -> PerLane<[u8; 32]> {
    let coordinates = each(points.len(), |i| points[i].to_coordinates());
    let mut hashers = match identity {
        DEFAULT_IDENTITY => {
            static PREFIX: OnceBox<Hasher> = OnceBox::new();
            let prefix =
                PREFIX.get_or_init(|| only(Hasher::many(isa.sm3(), 1, &identity_prefix(identity))).into());
            prefix.copies(isa.sm3(), points.len())
        }
        _ => Hasher::many(isa.sm3(), points.len(), &identity_prefix(identity)),
    };
    update_each(&mut hashers, |i| coordinates[i].as_flattened());
    finalize_each(hashers)
}

/// Each key's Z, hashed now if the key does not keep it.
pub(crate) fn z_each(isa: Isa, keys: &[&PublicKey]) -> PerLane<[u8; 32]> {
    let unhashed: PerLane<Point> = keys.iter().filter(|key| key.z.is_none()).map(|key| key.point).collect();
    let mut hashed =
        if unhashed.is_empty() { PerLane::new() } else { identity_hashes(isa, DEFAULT_IDENTITY, &unhashed) };
    each(keys.len(), |i| keys[i].z.unwrap_or_else(|| hashed.remove(0)))
}

pub fn generate_each(isa: Isa, count: usize, streams: Streams<'_>) -> PerLane<PrivateKey> {
    let private = secrets(count, |i| {
        let d: Scalar = draw_nonce(streams, i, 0);
        d.select(&Scalar::ONE, d.add(&Scalar::ONE).is_zero().into())
    });
    complete_each(isa, &private)
}

/// Adds what a key keeps to each d.
pub(crate) fn complete_each(isa: Isa, private: &[Scalar]) -> PerLane<PrivateKey> {
    let points = declassify(base_mul_each(isa, private));
    let z = identity_hashes(isa, DEFAULT_IDENTITY, &points);
    let mut factors = secrets(private.len(), |i| private[i].add(&Scalar::ONE));
    invert_all(&mut factors);
    each(private.len(), |i| PrivateKey {
        d: private[i],
        signing_factor: factors[i],
        public: PublicKey { point: points[i], z: Some(z[i]) },
    })
}
