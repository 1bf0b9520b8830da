//! SM9 (GM/T 0044): signatures, encryption and key exchange in which a user's name is their public key.
//!
//! A key generation centre holds a master key, and extracts a private key for each identity. Everyone else
//! needs only the master public key. The three schemes, [`sign`], [`encrypt`] and [`exchange`], have
//! master keys of separate types.
//!
//! ```
//! use smaccel_sm9::sign;
//!
//! let master = sign::MasterKey::generate();
//! let key = master.extract(b"meter-0017")?;
//! let signature = key.sign(b"42 kWh");
//! master.public_key().verify(b"meter-0017", b"42 kWh", &signature)?;
//! # Ok::<(), smaccel_sm9::Error>(())
//! ```
//!
//! Each call runs on the calling thread. For batches across threads and GPUs, use the `smaccel` crate,
//! which includes this one as `smaccel::sm9`. Without the `std` feature, use the `_with_rng` calls.

#![cfg_attr(not(feature = "std"), no_std)]
#![forbid(unsafe_code)]

extern crate alloc;

#[macro_use]
#[allow(missing_docs)]
mod wire;

pub mod encrypt;
pub mod exchange;
pub mod group;
pub mod sign;

mod ciphertext;
mod der_forms;
mod keys;
#[allow(missing_docs)]
mod protocol;
#[allow(missing_docs)]
mod scheme;
#[cfg(feature = "serde")]
mod serde;

pub use keys::{MasterKey, MasterPublicKey, UserKey};
pub use scheme::{Encryption, Exchange, Scheme, Signing};
pub use smaccel_base::{Error, ErrorKind, SharedKey};

#[doc(hidden)]
pub mod internals {
    pub use crate::der_forms::signature_der;
    pub use crate::protocol::block_forms::{BLOCK_KEYS_LEN, open_blocks, seal_blocks};
    pub use crate::protocol::encrypt::{
        DecapsulateItem, DecryptItem, EncapsulateItem, EncryptItem, check_expected_len, check_message_len,
        decapsulate_each, decrypt_each, encapsulate_each, encrypt_each, hmac_sm3,
    };
    pub use crate::protocol::exchange::{FinishItem, RespondItem, finish_each, initiate_each, respond_each};
    pub use crate::protocol::extract::{extract_each, is_key_of};
    pub use crate::protocol::parts::{
        ciphertext_from_parts, ciphertext_parts, detached, fingerprint, fixed_base, initiator_from_parts,
        initiator_parts, master_secret, public_g, public_point, scalar_value, signature_from_parts,
        signature_parts, user_key_from_parts, user_point,
    };
    pub use crate::protocol::sign::{
        NONCE_DOMAIN, identity_lines_each, read_messages, sign_each, verify_each, verify_known_each,
    };
    pub use crate::scheme::{KeyPoint, P1, P2, P2_ARGUMENT};
    pub use crate::wire::Wraps;
}
