//! SM2 (GM/T 0003): signatures, encryption and key exchange on one elliptic curve, with one kind of key.
//!
//! ```
//! use smaccel_sm2::{Ciphertext, Layout, PrivateKey, Signature};
//!
//! let key = PrivateKey::generate();
//!
//! let der = key.sign(b"pay 42").to_der();
//! key.public_key().verify(b"pay 42", &Signature::from_der(&der)?)?;
//!
//! let bytes = key.public_key().encrypt(b"card number")?.to_bytes(Layout::C1C3C2);
//! assert_eq!(key.decrypt(&Ciphertext::from_bytes(&bytes, Layout::C1C3C2)?)?, b"card number");
//! # Ok::<(), smaccel_sm2::Error>(())
//! ```
//!
//! Each call runs on the calling thread. For batches across threads and GPUs, use the `smaccel` crate,
//! which includes this one as `smaccel::sm2`. Without the `std` feature, use the `_with_rng` calls.

#![cfg_attr(not(feature = "std"), no_std)]
#![forbid(unsafe_code)]

extern crate alloc;

pub mod exchange;

mod ciphertext;
mod encrypt;
#[cfg(feature = "pkcs8")]
#[allow(missing_docs)]
mod key_der;
mod keys;
mod prepared;
#[allow(missing_docs)]
mod protocol;
mod sdf;
#[cfg(feature = "serde")]
mod serde;
mod sign;
mod signature_format;
mod traits;

pub use ciphertext::{Ciphertext, Layout, PointForm};
pub use keys::{DEFAULT_IDENTITY, MAX_IDENTITY_LEN, PrivateKey, PublicKey};
#[cfg(feature = "pkcs8")]
pub use pkcs8;
pub use prepared::PreparedPublicKey;
pub use sign::MessageStream;
pub use signature;
pub use signature_format::Signature;
pub use smaccel_base::{Error, ErrorKind, SharedKey};

#[doc(hidden)]
pub mod internals {
    #[cfg(feature = "pkcs8")]
    pub use crate::key_der::{read_pkcs8, read_sec1, read_spki, write_sec1};
    pub use crate::prepared::key_table;
    pub use crate::protocol::encrypt::{
        DecryptItem, EncryptItem, check_message_len, decrypt_each, encrypt_each,
    };
    pub use crate::protocol::exchange::{FinishItem, RespondItem, finish_each, initiate_each, respond_each};
    pub use crate::protocol::keys::{generate_each, identity_prefix};
    pub use crate::protocol::parts::{
        ciphertext_from_parts, ciphertext_parts, ephemeral_point, ephemeral_point_from_parts,
        initiator_from_parts, initiator_nonce, private_key_from_parts, private_key_parts, public_key_parts,
        signature_from_parts, signature_parts,
    };
    pub use crate::protocol::sign::{
        Entropy, NONCE_DOMAIN, digest_each, integer_as_digest, sign_each, verify_each, verify_prepared_each,
    };
    pub use crate::sdf::{narrowed, widened};
    pub use crate::signature_format::{der_integers, write_signature_der};
}
