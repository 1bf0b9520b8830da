//! SM3 (GM/T 0004) for [smaccel](https://docs.rs/smaccel): the `sm3` crate for one message, eight messages
//! at a time across SIMD lanes, and the key derivation function of SM2 and SM9.
//!
//! This crate serves its sibling crates and has no stable interface.

#![cfg_attr(not(test), no_std)]
#![allow(missing_docs, reason = "nothing here is a public interface")]

mod backend;
mod compress;
#[cfg(test)]
#[path = "../../../tests/common/hardware.rs"]
mod hardware;
mod hasher;
mod kdf;
#[cfg(target_arch = "x86_64")]
mod x86;

#[doc(hidden)]
pub mod internals {
    pub use sm3::{Digest, Sm3};

    pub use crate::backend::{Backend, Level};
    pub use crate::compress::{INITIAL_STATE, ROUND_CONSTANTS};
    pub use crate::hasher::{Hasher, Hashers, finalize_each, update_each};
    pub use crate::kdf::{MAX_DERIVED_LEN, derive_each};
}

/// The most messages hashed at once.
const LANES: usize = 8;
