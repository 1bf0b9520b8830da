//! GM/T 0003.2, sections 6 and 7.

use smaccel_base::internals::{Streams, declassify};
use smaccel_curve::internals::sm2::{Scalar, base_mul_each, sum_has_x_each, table_sum_has_x_each};
use smaccel_curve::internals::{Isa, PerLane, Ring, Secrets, draw_bound_nonce, each, secrets, with_retries};
use smaccel_hash::internals::{Hasher, finalize_each, update_each};
use zeroize::Zeroizing;

use super::keys::z_each;
use crate::prepared::key_table;
use crate::{Error, PreparedPublicKey, PrivateKey, PublicKey, Signature};

/// Separates a signing nonce's hash from every other use of SM3.
pub const NONCE_DOMAIN: &[u8; 32] = b"smaccel SM2 signing nonce, v1...";

/// What a nonce depends on, besides the key and the digest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Entropy {
    #[default]
    Fresh,
    None,
}

/// e = SM3(Z ‖ M) (A1, A2).
pub fn digest_each(isa: Isa, keys: &[&PublicKey], messages: &[&[u8]]) -> PerLane<[u8; 32]> {
    let (z, mut hashers) = (z_each(isa, keys), Hasher::many(isa.sm3(), keys.len(), &[]));
    update_each(&mut hashers, |i| &z[i]);
    update_each(&mut hashers, |i| messages[i]);
    finalize_each(hashers)
}

/// The e of libraries that sign a message of any length as an integer, unhashed.
pub fn integer_as_digest(integer: &[u8]) -> [u8; 32] {
    let append = |high: Scalar, byte: &u8| {
        let small = |value| Scalar::from_integer(&[value, 0, 0, 0]);
        high.mul(&small(256)).add(&small((*byte).into()))
    };
    integer.iter().fold(Scalar::ZERO, append).to_bytes()
}

/// SM3(domain ‖ d ‖ e ‖ 32 bytes of the item's stream, or of zeros).
fn nonce_bindings(
    isa: Isa,
    keys: &[&PrivateKey],
    digests: &[[u8; 32]],
    entropy: Entropy,
    streams: Streams<'_>,
) -> Secrets<[u8; 32]> {
    let inputs = secrets(keys.len(), |i| {
        let mut input = [*NONCE_DOMAIN, keys[i].d.to_bytes(), digests[i], [0; 32]];
        if entropy == Entropy::Fresh {
            input[3].copy_from_slice(&streams.block(i, 0)[..32]);
        }
        input
    });
    let mut hashers = Hasher::many(isa.sm3(), keys.len(), &[]);
    update_each(&mut hashers, |i| inputs[i].as_flattened());
    Zeroizing::new(finalize_each(hashers))
}

pub fn sign_each(
    isa: Isa,
    keys: &[&PrivateKey],
    digests: &[[u8; 32]],
    entropy: Entropy,
    streams: Streams<'_>,
) -> PerLane<Signature> {
    let bindings = nonce_bindings(isa, keys, digests, entropy, streams);
    with_retries(keys.len(), |items, attempt| {
        let k = secrets(items.len(), |i| draw_bound_nonce(streams, items[i], attempt, &bindings[items[i]])); // A3
        let points = base_mul_each(isa, &k); // A4
        each(items.len(), |i| {
            let r = Scalar::from_any_bytes(&digests[items[i]])
                .add(&Scalar::from_integer(&points[i].x.to_integer())); // A5
            // A6, as (k − rd)/(1 + d) = (k + r)/(1 + d) − r.
            let sum = Zeroizing::new(k[i].add(&r));
            let s = sum.mul(&keys[items[i]].signing_factor).sub(&r);
            declassify(!(r.is_zero() | sum.is_zero() | s.is_zero())).then_some(Signature { r, s })
        })
    })
}

pub fn verify_each(
    isa: Isa,
    keys: &[&PublicKey],
    digests: &[[u8; 32]],
    signatures: &[&Signature],
) -> PerLane<Result<(), Error>> {
    verify_by(digests, signatures, |s, t, x| {
        sum_has_x_each(isa, s, t, &each(keys.len(), |i| keys[i].point), x)
    })
}

pub fn verify_prepared_each(
    isa: Isa,
    keys: &[&PreparedPublicKey],
    digests: &[[u8; 32]],
    signatures: &[&Signature],
) -> PerLane<Result<(), Error>> {
    let keys = each(keys.len(), |i| (&keys[i].public_key().point, key_table(keys[i])));
    verify_by(digests, signatures, |s, t, x| table_sum_has_x_each(isa, s, t, &keys, x))
}

/// `has_x` takes each s, t and x, and says whether `[s]G + [t]key` has that x.
fn verify_by(
    digests: &[[u8; 32]],
    signatures: &[&Signature],
    has_x: impl FnOnce(&[Scalar], &[Scalar], &[Scalar]) -> PerLane<bool>,
) -> PerLane<Result<(), Error>> {
    // B1, B2: parsing has checked r and s.
    let count = signatures.len();
    let (s, t) = (each(count, |i| signatures[i].s), each(count, |i| signatures[i].r.add(&signatures[i].s))); // B5
    let x = each(count, |i| signatures[i].r.sub(&Scalar::from_any_bytes(&digests[i])));
    let matches = has_x(&s, &t, &x); // B6, B7
    each(count, |i| (matches[i] && !t[i].is_zero()).then_some(()).ok_or(Error::BadSignature))
}
