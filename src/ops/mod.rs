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
//! [`Sm4Packets`] writes into its items, so it goes to [`Engine::run_packets`](crate::Engine::run_packets).
//!
//! An SM9 batch whose items all borrow the same user key, rather than clones of it, runs faster.

mod sm2_encrypt;
mod sm2_exchange;
mod sm2_sign;
mod sm4;
mod sm9_encrypt;
mod sm9_exchange;
mod sm9_extract;
mod sm9_group;
mod sm9_sign;

pub use sm2_encrypt::{Sm2Decrypt, Sm2Encrypt};
pub use sm2_exchange::{Sm2Finish, Sm2Initiate, Sm2Respond};
pub use sm2_sign::{Sm2Generate, Sm2Sign, Sm2Verify};
pub use sm4::Sm4Packets;
pub use sm9_encrypt::{Sm9Decapsulate, Sm9Decrypt, Sm9Encapsulate, Sm9Encrypt};
pub use sm9_exchange::{Sm9Finish, Sm9Initiate, Sm9Respond};
pub use sm9_extract::Sm9Extract;
pub use sm9_group::{Sm9Mul, Sm9MulFixed, Sm9Pairing};
pub use sm9_sign::{Sm9Sign, Sm9Verify};

/// Declares an operation that holds a master public key.
macro_rules! under_master_key {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug)]
        pub struct $name {
            pub(crate) master: MasterPublicKey,
        }

        impl $name {
            /// The operation under `master`, whose tables it shares.
            pub fn new(master: &MasterPublicKey) -> Self {
                Self { master: master.clone() }
            }
        }
    };
}

/// Declares an operation whose items share nothing.
macro_rules! without_shared_state {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default)]
        #[non_exhaustive]
        pub struct $name {}

        impl $name {
            /// The operation.
            pub fn new() -> Self {
                Self {}
            }
        }
    };
}

use {under_master_key, without_shared_state};
