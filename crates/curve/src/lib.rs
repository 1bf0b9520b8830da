//! The arithmetic under [smaccel](https://docs.rs/smaccel): SM2's curve, and SM9's groups and pairing.
//!
//! This crate serves its sibling crates and has no stable interface. Use `smaccel`, `smaccel-sm2` or `smaccel-sm9`.
//!
//! Every formula is written once, over a field trait. A function whose name ends in `_each` takes up to
//! eight independent inputs and runs them on the field that an `Isa` names. Those functions are not generic,
//! so the formulas are compiled here, once, with this crate's optimisation level.
//!
//! Imports point one way: `{sm2, sm9} → multiply → isa → field → {items, limbs, wiped}`.

#![cfg_attr(not(test), no_std)]
#![allow(missing_docs, reason = "nothing here is a public interface")]

extern crate alloc;

#[macro_use]
mod field;
#[macro_use]
mod isa;

mod items;
mod limbs;
mod multiply;
mod nonce;
mod sm2;
mod sm9;
mod wiped;

#[cfg(test)]
mod tests;

#[doc(hidden)]
pub mod internals {
    pub use smaccel_base::internals::wipe;

    pub use crate::field::{Coords, Modulus, Residue, Ring, invert_all};
    pub use crate::isa::{Isa, Role};
    pub use crate::items::{MAX_LANES, PerLane, Secrets, each, only, secrets, with_retries};
    pub use crate::multiply::precomputed::Budget;
    pub use crate::nonce::{draw_bound_nonce, draw_nonce};
    pub use crate::sm9::cyclotomic::Gt;
    pub use crate::sm9::element::{Element, FixedBase};
    pub use crate::sm9::fq::Fq;
    pub use crate::sm9::g1::{G1, G1Sum};
    pub use crate::sm9::g2::G2;
    pub use crate::sm9::miller_powers::MillerPowers;
    pub use crate::sm9::pairing::{
        pairing_each, pairing_product_each, stored_pairing_each, stored_pairing_times_power_each,
    };
    pub use crate::sm9::scalar::Scalar;
    pub use crate::sm9::stored_lines::{FixedArgument, StoredLines};

    pub mod sm2 {
        #[cfg(feature = "test-hooks")]
        pub use crate::sm2::steps;
        pub use crate::sm2::{
            B, Fp, KeyTable, N, P, Point, Scalar, base_mul_each, generator_table_bytes, lanes, mul_each,
            shared_point_each, sum_has_x_each, table_sum_has_x_each,
        };
    }

    /// What the kernels' constants are generated from.
    pub mod constants {
        pub use crate::multiply::fixed_base::{ENTRIES, WINDOW_BITS, WINDOWS};
        pub use crate::sm2::{COMB_COLUMNS, COMB_TEETH, COMBS};
        pub use crate::sm9::fq::{GAMMA, Q};
        pub use crate::sm9::fq12::POWER_OF_W;
        pub use crate::sm9::gt::ENCODING_ORDER;
        pub use crate::sm9::lattice::{GLS, GLV, Lattice};
        pub use crate::sm9::line::STEPS;
        pub use crate::sm9::scalar::{HASH_MODULUS, HASH_RECIPROCAL, N};
        pub use crate::sm9::variable_base::T_DIGITS;
    }
}
