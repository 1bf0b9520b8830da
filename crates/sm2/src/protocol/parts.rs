//! The public types, taken apart and put together, for backends that do the arithmetic elsewhere.
//!
//! Nothing here validates.

use smaccel_curve::internals::sm2::{Point, Scalar};

use crate::exchange::{EphemeralPoint, Initiator};
use crate::{Ciphertext, Layout, PrivateKey, PublicKey, Signature};

/// The point, and Z unless it is still to be computed with the default identity.
#[inline]
pub fn public_key_parts(key: &PublicKey) -> (&Point, Option<&[u8; 32]>) {
    (&key.point, key.z.as_ref())
}

/// d, and 1/(1 + d).
#[inline]
pub fn private_key_parts(key: &PrivateKey) -> (&Scalar, &Scalar) {
    (&key.d, &key.signing_factor)
}

#[inline]
pub fn private_key_from_parts(d: Scalar, signing_factor: Scalar, point: Point, z: [u8; 32]) -> PrivateKey {
    PrivateKey { d, signing_factor, public: PublicKey { point, z: Some(z) } }
}

#[inline]
pub fn signature_parts(signature: &Signature) -> [Scalar; 2] {
    [signature.r, signature.s]
}

#[inline]
pub fn signature_from_parts([r, s]: [Scalar; 2]) -> Signature {
    Signature { r, s }
}

/// C1, then C2 and C3 as one string, and their order. `Der` has C3 first, and cannot be mistaken.
#[inline]
pub fn ciphertext_parts(ciphertext: &Ciphertext) -> (&Point, &[u8], Layout) {
    (&ciphertext.c1, &ciphertext.body, ciphertext.layout)
}

#[inline]
pub fn ciphertext_from_parts(c1: Point, c2: &[u8], c3: &[u8; 32]) -> Ciphertext {
    Ciphertext { c1, body: [c3, c2].concat(), layout: Layout::C1C3C2 }
}

#[inline]
pub fn ephemeral_point(point: &EphemeralPoint) -> &Point {
    &point.0
}

#[inline]
pub fn ephemeral_point_from_parts(point: Point) -> EphemeralPoint {
    EphemeralPoint(point)
}

#[inline]
pub fn initiator_nonce(initiator: &Initiator) -> &Scalar {
    &initiator.nonce
}

#[inline]
pub fn initiator_from_parts(nonce: Scalar, point: Point) -> Initiator {
    Initiator { nonce: nonce.into(), point: EphemeralPoint(point) }
}
