//! The types that all of [smaccel](https://docs.rs/smaccel)'s crates share. They re-export what users need.

#![cfg_attr(not(feature = "std"), no_std)]

extern crate alloc;

mod error;
#[allow(missing_docs)]
mod seed;
#[allow(missing_docs)]
mod shared_key;

pub use error::Error;
pub use shared_key::SharedKey;

#[doc(hidden)]
pub mod internals {
    pub use crate::seed::{Seed, Streams, chacha20_block};
    pub use crate::shared_key::{key_bytes_mut, usable_key_len, zeroed_key};
}
