//! The arithmetic under [smaccel](https://docs.rs/smaccel): SM2's curve, and SM9's groups and pairing.
//!
//! This crate serves its sibling crates and has no stable interface. Use `smaccel`, `smaccel-sm2` or `smaccel-sm9`.
//!
//! Every formula is written once, over a field trait. A function whose name ends in `_each` takes up to
//! eight independent inputs and runs them on the field that an `Isa` names. Those functions are not generic,
//! so the formulas are compiled here, once, with this crate's optimisation level.

#![cfg_attr(not(test), no_std)]
#![allow(missing_docs, reason = "nothing here is a public interface")]

extern crate alloc;

#[macro_use]
mod coords;
#[macro_use]
mod isa;

mod element;
mod field;
mod fixed_base;
mod fq;
mod fq12;
mod fq2;
mod fq6;
mod g1;
mod g2;
mod gt;
mod items;
mod limbs;
mod line;
mod nonce;
mod pairing;
mod point;
mod precomputed;
mod recode;
mod scalar;
mod sm2;
#[cfg(any(target_arch = "x86_64", feature = "test-hooks"))]
mod spread;
mod stored_lines;
mod variable_base;
#[cfg(any(target_arch = "x86_64", feature = "test-hooks"))]
mod window_runs;

#[cfg(test)]
mod tests;

#[doc(hidden)]
pub mod internals {
    pub use crate::coords::{Coords, wipe};
    pub use crate::element::{Element, FixedBase};
    pub use crate::field::{Modulus, Residue, Ring, invert_all};
    pub use crate::fq::Fq;
    pub use crate::g1::{G1, G1Sum};
    pub use crate::g2::G2;
    pub use crate::gt::Gt;
    pub use crate::isa::{Isa, MAX_LANES, PerLane};
    pub use crate::items::{Secrets, each, only, secrets, with_retries};
    pub use crate::nonce::{draw_bound_nonce, draw_nonce};
    pub use crate::pairing::{pairing_each, pairing_product_each, stored_pairing_each};
    pub use crate::precomputed::Budget;
    pub use crate::scalar::Scalar;
    pub use crate::stored_lines::{FixedArgument, StoredLines};

    pub mod sm2 {
        pub use crate::sm2::*;
    }

    /// What the kernels' constants are generated from.
    pub mod constants {
        pub use crate::fixed_base::{ENTRIES, WINDOW_BITS, WINDOWS};
        pub use crate::fq::{GAMMA, Q};
        pub use crate::fq12::POWER_OF_W;
        pub use crate::gt::ENCODING_ORDER;
        pub use crate::line::STEPS;
        pub use crate::recode::{GLS, GLV, Lattice};
        pub use crate::scalar::{HASH_MODULUS, HASH_RECIPROCAL, N};
        pub use crate::variable_base::T_DIGITS;
    }
}
