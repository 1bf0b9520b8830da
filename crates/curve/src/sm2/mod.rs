//! The curve of GM/T 0003.5: y² = x³ − 3x + b, of prime order.

mod affine;
mod comb;
#[cfg(any(target_arch = "x86_64", feature = "test-hooks"))]
mod cross_lane;
mod jacobian;
#[cfg(any(target_arch = "x86_64", feature = "test-hooks"))]
mod ladder;
mod multiply;
mod odd_multiples;
#[cfg(feature = "test-hooks")]
mod solinas;
#[cfg(feature = "test-hooks")]
pub mod steps;
#[cfg(test)]
mod tests;

pub use affine::Point;
pub use comb::{COMB_COLUMNS, COMB_TEETH, COMBS, KeyTable, table_sum_has_x_each};
pub use multiply::{base_mul_each, generator_table_bytes, mul_each, shared_point_each, sum_has_x_each};

use crate::field::{Field, Modulus, Residue};
use crate::isa::Isa;
use crate::limbs;

#[derive(Clone, Copy)]
pub struct P;

impl Modulus for P {
    const P: [u64; 4] = limbs::from_hex("FFFFFFFEFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF00000000FFFFFFFFFFFFFFFF");
    const IS_SPARSE: bool = true;
}

#[derive(Clone, Copy)]
pub struct N;

impl Modulus for N {
    const P: [u64; 4] = limbs::from_hex("FFFFFFFEFFFFFFFFFFFFFFFFFFFFFFFF7203DF6B21C6052B53BBF40939D54123");
}

pub type Fp = Residue<P>;
pub type Scalar = Residue<N>;

pub const B: Fp = Fp::from_hex("28E9FA9E9D9F5E344D5A9E4BCF6509A7F39789F515AB8F92DDBCBD414D940E93");

/// Any implementation of the curve's field.
pub trait Base: Field<Modulus = P> {}

impl<F: Field<Modulus = P>> Base for F {}

impl Scalar {
    /// A big-endian integer, such as a digest or a coordinate, reduced.
    pub fn from_any_bytes(bytes: &[u8; 32]) -> Self {
        Self::from_integer(&limbs::from_be_bytes(bytes))
    }
}

/// `across_lanes!` for this curve.
macro_rules! across_sm2_lanes {
    ($isa:expr, $count:expr, |$field:ident, $items:ident| $body:expr) => {
        across_lanes!(
            $isa,
            crate::sm2::P,
            solinas = crate::sm2::solinas::Solinas,
            $count,
            |$field, $items| $body
        )
    };
}

use across_sm2_lanes;

/// The items that `isa` works on at once.
pub fn lanes(isa: Isa) -> usize {
    across_sm2_lanes!(isa, 1, |F, items| items.map(|_| F::LANES))[0]
}
