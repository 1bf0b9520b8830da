//! The public types, taken apart and put together, for backends that do the arithmetic elsewhere.
//!
//! Nothing here validates.

use alloc::vec::Vec;

use smaccel_curve::internals::{FixedBase, G1, Gt, Scalar};

use crate::encrypt::{Cipher, Ciphertext, Encapsulation};
use crate::exchange::{EphemeralPoint, Initiator};
use crate::scheme::KeyPoint;
use crate::sign::Signature;
use crate::{MasterKey, MasterPublicKey, Scheme, UserKey, group};

pub fn master_secret<S: Scheme>(master: &MasterKey<S>) -> &Scalar {
    &master.secret.0
}

pub fn public_point<S: Scheme>(master: &MasterPublicKey<S>) -> &<S::Public as KeyPoint>::Prepared {
    &master.shared.point
}

pub fn public_g<S: Scheme>(master: &MasterPublicKey<S>) -> &FixedBase<Gt> {
    master.g()
}

pub fn fingerprint<S: Scheme>(master: &MasterPublicKey<S>) -> &[u8; 32] {
    &master.shared.fingerprint
}

/// A clone with a reference count of its own, for one thread to clone again without contention.
pub fn detached<S: Scheme>(master: &MasterPublicKey<S>) -> MasterPublicKey<S> {
    master.detached()
}

pub fn user_point<S: Scheme>(key: &UserKey<S>) -> &<S::User as KeyPoint>::Prepared {
    &key.point
}

pub fn user_key_from_parts<S: Scheme>(point: S::User, master: &MasterPublicKey<S>) -> UserKey<S> {
    UserKey::new(point, master)
}

#[inline]
pub fn scalar_value(scalar: &group::Scalar) -> &Scalar {
    &scalar.0
}

pub fn fixed_base<G: group::GroupElement>(base: &group::FixedBase<G>) -> &FixedBase<G::Inner> {
    &base.0
}

#[inline]
pub fn signature_parts(signature: &Signature) -> (&Scalar, &G1) {
    (&signature.h, &signature.s)
}

#[inline]
pub fn signature_from_parts(h: Scalar, s: G1) -> Signature {
    Signature { h, s }
}

/// C1, C2 and C3.
#[inline]
pub fn ciphertext_parts(ciphertext: &Ciphertext) -> (&G1, &[u8], &[u8; 32]) {
    (&ciphertext.c1.0, &ciphertext.c2, &ciphertext.c3)
}

#[inline]
pub fn ciphertext_from_parts(c1: G1, c2: Vec<u8>, c3: [u8; 32]) -> Ciphertext {
    Ciphertext { c1: Encapsulation(c1), c2, c3, cipher: Cipher::Stream }
}

/// The nonce, the point and the peer's identity.
#[inline]
pub fn initiator_parts(initiator: &Initiator) -> (&Scalar, &G1, &[u8]) {
    (&initiator.nonce.0, &initiator.point.0, &initiator.peer)
}

#[inline]
pub fn initiator_from_parts(nonce: Scalar, point: G1, peer: &[u8]) -> Initiator {
    Initiator { nonce: group::Scalar(nonce), point: EphemeralPoint(point), peer: peer.into() }
}
