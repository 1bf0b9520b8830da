//! The operations that an [`Engine`](crate::Engine) runs in batches.
//!
//! An operation holds what its items share. An item is the arguments of the matching single call, so one
//! batch can mix identities, user keys and lengths. Bytes may be any `AsRef<[u8]>`, and other values may be
//! owned, borrowed or in an `Arc`; see [`Input`](crate::Input).
//!
//! | Operation | Item | Output |
//! |---|---|---|
//! | [`Sm2Generate`] | `()` | private key |
//! | [`Sm2Sign`] | `(key, message)` | signature |
//! | [`Sm2Verify`] | `(public key, message, signature)` | `()` |
//! | [`Sm2VerifyPrepared`] | `(prepared key, message, signature)` | `()` |
//! | [`Sm2Encrypt`] | `(public key, message)` | ciphertext |
//! | [`Sm2Decrypt`] | `(key, ciphertext)` | message |
//! | [`Sm2Initiate`] | `()` | initiator |
//! | [`Sm2Respond`] | `(key, peer, point, key_len)` | responder |
//! | [`Sm2Finish`] | `(initiator, key, peer, point, key_len)` | finished initiator |
//! | [`Sm9Extract`] | `identity` | user key |
//! | [`Sm9Sign`] | `(key, message)` | signature |
//! | [`Sm9Verify`] | `(identity, message, signature)` | `()` |
//! | [`Sm9Encapsulate`] | `(identity, key_len)` | `(shared key, encapsulation)` |
//! | [`Sm9Decapsulate`] | `(key, identity, encapsulation, key_len)` | shared key |
//! | [`Sm9Encrypt`] | `(identity, message)` | ciphertext |
//! | [`Sm9Decrypt`] | `(key, identity, ciphertext)` | message |
//! | [`Sm9Initiate`] | `peer` | initiator |
//! | [`Sm9Respond`] | `(key, identity, peer, point, key_len)` | responder |
//! | [`Sm9Finish`] | `(initiator, key, identity, point, key_len)` | finished initiator |
//! | [`Sm9Pairing`] | `(p, q)` | element of GT |
//! | [`Sm9Mul`] | `(base, scalar)` | multiple |
//! | [`Sm9MulFixed`] | `scalar` | multiple |
//!
//! These take or give signatures, ciphertexts and SM2's public keys as bytes, which they parse or encode inside the batch:
//!
//! | Operation | Item | Output |
//! |---|---|---|
//! | [`Sm2SignWire`] | `(key, message, format)` | encoded signature |
//! | [`Sm2VerifyWire`] | `(public key, identity, message, signature, profile)` | `()` |
//! | [`Sm2DecryptWire`] | `(key, ciphertext, layout)` | message |
//! | [`Sm9SignWire`] | `(key, message)` | encoded signature |
//! | [`Sm9VerifyWire`] | `(identity, message, signature)` | `()` |
//! | [`Sm9DecryptWire`] | `(key, identity, ciphertext)` | message |
//!
//! [`Sm4Packets`] writes into its items, so it goes to [`Engine::run_packets`](crate::Engine::run_packets).
//!
//! An SM9 batch whose items all borrow the same user key, rather than clones of it, runs faster.

mod sm2_encrypt;
mod sm2_exchange;
mod sm2_generate;
mod sm2_prepared;
mod sm2_sign;
mod sm2_wire;
mod sm4;
mod sm9_encapsulate;
mod sm9_encrypt;
mod sm9_exchange;
mod sm9_extract;
mod sm9_group;
mod sm9_sign;
mod sm9_verify;
mod sm9_wire;
mod wire;

pub use sm4::Sm4Packets;
use smaccel_sm9::group::{G1, G2, GroupElement, Gt};
use smaccel_sm9::{Encryption, Exchange, Scheme, Signing};

use crate::operation::{Descriptor, register};

register! {
    sm2_generate::Sm2Generate,
    sm2_sign::Sm2Sign,
    sm2_sign::Sm2Verify,
    sm2_prepared::Sm2VerifyPrepared,
    sm2_encrypt::Sm2Encrypt,
    sm2_encrypt::Sm2Decrypt,
    sm2_exchange::Sm2Initiate,
    sm2_exchange::Sm2Respond,
    sm2_exchange::Sm2Finish,
    sm2_wire::Sm2SignWire,
    sm2_wire::Sm2VerifyWire,
    sm2_wire::Sm2DecryptWire,
    sm9_extract::Sm9Extract<S: Scheme> for [Signing, Encryption, Exchange],
    sm9_sign::Sm9Sign,
    sm9_verify::Sm9Verify,
    sm9_encapsulate::Sm9Encapsulate,
    sm9_encapsulate::Sm9Decapsulate,
    sm9_encrypt::Sm9Encrypt,
    sm9_encrypt::Sm9Decrypt,
    sm9_exchange::Sm9Initiate,
    sm9_exchange::Sm9Respond,
    sm9_exchange::Sm9Finish,
    sm9_wire::Sm9SignWire,
    sm9_wire::Sm9VerifyWire,
    sm9_wire::Sm9DecryptWire,
    sm9_group::Sm9Pairing,
    sm9_group::Sm9Mul<G: GroupElement> for [G1, G2, Gt],
    sm9_group::Sm9MulFixed<G: GroupElement> for [G1, G2, Gt],
}

pub(crate) fn descriptors() -> impl Iterator<Item = Descriptor> {
    REGISTERED.iter().copied().flatten().chain(sm4::DESCRIPTORS).copied()
}
