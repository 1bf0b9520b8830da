//! The traits that all formulas are written over, and the prime fields that implement them.
//!
//! `docs/arithmetic.md` derives the bounds that lazy reduction relies on.

#[cfg(feature = "test-hooks")]
pub mod array;
#[cfg(target_arch = "x86_64")]
pub mod ifma;
mod inverse;
#[cfg(any(
    target_arch = "x86_64",
    all(target_arch = "aarch64", target_feature = "neon"),
    feature = "test-hooks"
))]
pub mod lanes;
mod modulus;
#[cfg(target_arch = "x86_64")]
pub mod mulx;
#[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
pub mod neon;
mod residue;

pub use modulus::Modulus;
pub use residue::Residue;

use crate::coords::Coords;
use crate::fixed_base::{ENTRIES, Table};
use crate::isa::MAX_LANES;

/// One bit a lane.
pub type Mask = u8;

/// A table index for each lane.
pub type Indices = [u8; MAX_LANES];

/// A signed sum of products that awaits its one reduction.
pub trait Wide: Copy {
    fn add(&self, other: &Self) -> Self;
    fn sub(&self, other: &Self) -> Self;

    #[inline(always)]
    fn double(&self) -> Self {
        self.add(self)
    }
}

/// The arithmetic that a prime field and its extensions share.
pub trait Ring: Coords {
    type Wide: Wide;

    fn one() -> Self;
    fn add(&self, other: &Self) -> Self;
    fn sub(&self, other: &Self) -> Self;

    /// The product with a public constant of at most 12, or 8 for SM2.
    fn times(&self, factor: u8) -> Self;

    /// A sum that may only be multiplied. Lanes leave it unreduced: up to eight terms for
    /// [`mul_wide`](Self::mul_wide), and two for [`mul`](Self::mul).
    fn add_lazy(&self, other: &Self) -> Self;

    fn mul_wide(&self, other: &Self) -> Self::Wide;
    fn square_wide(&self) -> Self::Wide;

    /// The same value, as a term of a sum of products.
    fn widen(&self) -> Self::Wide;
    fn reduce(wide: &Self::Wide) -> Self;

    /// The inverse, or zero for zero.
    fn invert(&self) -> Self;

    #[inline(always)]
    fn neg(&self) -> Self {
        Self::zeroed().sub(self)
    }

    #[inline(always)]
    fn double(&self) -> Self {
        self.add(self)
    }

    #[inline(always)]
    fn mul(&self, other: &Self) -> Self {
        outlined!(Self::Field, Self::reduce(&self.mul_wide(other)))
    }

    #[inline(always)]
    fn square(&self) -> Self {
        outlined!(Self::Field, Self::reduce(&self.square_wide()))
    }
}

/// A prime field that holds an independent element in each of its lanes.
pub trait Field: Ring + Coords<Field = Self> {
    type Modulus: Modulus;

    /// One coordinate of all the entries in a window of a fixed-base table.
    type Column;

    const LANES: usize;

    /// Calls `body` in a function of its own that has this field's instruction set.
    fn outline<T>(body: impl FnOnce() -> T) -> T;

    /// As [`outline`](Self::outline), but open to inlining.
    fn inline<T>(body: impl FnOnce() -> T) -> T;

    fn broadcast(value: &Residue<Self::Modulus>) -> Self;
    fn gather<'a>(value: impl Fn(usize) -> &'a Residue<Self::Modulus>) -> Self;
    fn scatter(&self, count: usize, store: impl FnMut(usize, Residue<Self::Modulus>));

    /// `other` in the lanes of `mask`, and `self` in the rest.
    fn blend(&self, other: &Self, mask: Mask) -> Self;

    /// The lanes that hold zero. For lanes it is slow: keep it out of loops.
    fn zero_lanes(&self) -> Mask {
        let mut mask = 0;
        self.scatter(Self::LANES, |lane, value| mask |= Mask::from(value.is_zero()) << lane);
        mask
    }

    fn columns(table: &Table<Self::Modulus>) -> &[Self::Column];

    /// Reads entry `indices[lane]`, below [`ENTRIES`], of each column, touching every entry.
    fn lookup(columns: &[Self::Column], indices: &Indices, out: &mut [Self]);
}

const _: () = assert!(ENTRIES == 32, "lookups are written for 32 entries");

/// A lane's source, and a small factor for it.
#[cfg_attr(not(any(target_arch = "x86_64", feature = "test-hooks")), allow(dead_code))]
pub type Term<'a, F> = (&'a F, Indices, [i8; MAX_LANES]);

/// A field whose eight lanes can also share the work of one operation.
#[cfg_attr(not(any(target_arch = "x86_64", feature = "test-hooks")), allow(dead_code))]
pub trait Spreadable: Field {
    /// Lane i takes lane `from[i]`. The indices may be secret.
    fn permute(&self, from: &Indices) -> Self;

    /// A sum of permuted multiples. In each lane the positive factors sum to at most 5, and the negative to 3.
    fn mix<const N: usize>(terms: [Term<'_, Self>; N]) -> Self;

    /// [`mul`](Ring::mul), for a chain of products that should stay in registers.
    fn mul_inline(&self, other: &Self) -> Self;
}

/// Inverts all of `values` at the price of one inversion. None may be zero, in any lane.
pub fn invert_nonzero<R: Ring>(values: &mut [R], scratch: &mut [R]) {
    let Some(&first) = values.first() else { return };
    let mut product = first;
    for (value, prefix) in values.iter().zip(&mut *scratch).skip(1) {
        *prefix = product;
        product = product.mul(value);
    }
    let mut inverse = product.invert();
    for (value, prefix) in values.iter_mut().zip(&*scratch).skip(1).rev() {
        (*value, inverse) = (inverse.mul(prefix), inverse.mul(value));
    }
    values[0] = inverse;
    crate::coords::wipe(scratch);
}

/// Inverts up to sixteen elements at the price of one. A zero stays zero and leaves the others intact.
pub fn invert_all<M: Modulus>(values: &mut [Residue<M>]) {
    let mut is_zero = [0; 2 * MAX_LANES];
    for (value, is_zero) in values.iter_mut().zip(&mut is_zero) {
        *is_zero = Mask::from(value.is_zero());
        *value = value.blend(&Residue::ONE, *is_zero);
    }
    invert_nonzero(values, &mut [Residue::ZERO; 2 * MAX_LANES][..values.len()]);
    for (value, is_zero) in values.iter_mut().zip(is_zero) {
        *value = value.blend(&Residue::ZERO, is_zero);
    }
}
