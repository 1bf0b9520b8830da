//! The types that all of [smaccel](https://docs.rs/smaccel)'s crates share. They re-export what users need.

#![cfg_attr(not(feature = "std"), no_std)]

extern crate alloc;

#[allow(missing_docs)]
mod agreement;
#[allow(missing_docs)]
mod bytes;
mod error;
mod error_kind;
#[allow(missing_docs)]
mod secrecy;
#[allow(missing_docs)]
mod seed;
#[cfg(feature = "serde")]
mod serde;
#[allow(missing_docs)]
mod shared_key;
#[allow(missing_docs)]
mod wiping;

pub use agreement::{Confirmation, FinishedInitiator, Responder};
pub use error::Error;
pub use error_kind::ErrorKind;
pub use shared_key::SharedKey;

#[doc(hidden)]
pub mod internals {
    #[cfg(feature = "serde")]
    pub use serdect;

    pub use crate::agreement::Agreement;
    pub use crate::bytes::{debug_bytes, is_all_zero, xor};
    pub use crate::secrecy::declassify;
    #[cfg(feature = "test-hooks")]
    pub use crate::secrecy::memcheck;
    pub use crate::seed::{Seed, Streams, chacha20_block};
    pub use crate::shared_key::{key_bytes_mut, key_of, usable_key_len, zeroed_key};
    pub use crate::wiping::{Scrubbed, take_all, wipe, wipe_value};
}
