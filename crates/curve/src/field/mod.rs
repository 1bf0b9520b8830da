//! The traits that all formulas are written over, and the prime fields that implement them.
//!
//! A field owns its radix, its number of lanes and the layout of its columns. It meets the rest of the crate only
//! through [`Residue`]. `docs/arithmetic.md` derives the bounds that lazy reduction relies on.

#[macro_use]
mod coords;

mod columns;
mod inverse;
mod lazy;
mod modulus;
#[cfg(target_arch = "x86_64")]
pub mod mulx;
#[cfg(any(
    target_arch = "x86_64",
    all(target_arch = "aarch64", target_feature = "neon"),
    feature = "test-hooks"
))]
pub mod radix52;
mod residue;

pub use columns::{COLUMN_LEN, Columns, PlainColumn};
pub use coords::Coords;
pub use lazy::{Lazy, Operand, cross_term};
pub use modulus::Modulus;
pub use residue::{Residue, read_coordinates};
use smaccel_base::internals::wipe;

use crate::items::MAX_LANES;

/// One bit a lane.
pub type Mask = u8;

/// An index for each lane.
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

    /// What a `Lazy` holds. Formulas call [`add_lazy`](Self::add_lazy) instead.
    fn add_unreduced(&self, other: &Self) -> Self;

    #[inline(always)]
    fn add_lazy(&self, other: &Self) -> Lazy<Self> {
        Lazy::sum(self, other)
    }

    /// In a prime field each operand may be a sum of as many terms as `Lazy` says.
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

    /// [`COLUMN_LEN`] elements, laid out for [`lookup`](Self::lookup).
    type Column;

    /// At most [`MAX_LANES`].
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

    /// [`Columns::plain`], or [`Columns::converted`] to a layout of the field's own.
    fn columns(columns: &Columns<Self::Modulus>) -> &[Self::Column];

    /// Each lane of `out[i]` takes element `indices[lane]` of `columns[i]`. It touches every element.
    fn lookup(columns: &[Self::Column], indices: &Indices, out: &mut [Self]);
}

/// `(value, from, factors)`: in lane i, `factors[i]` times lane `from[i]` of `value`.
#[cfg_attr(not(any(target_arch = "x86_64", feature = "test-hooks")), allow(dead_code))]
pub type Term<'a, F> = (&'a F, Indices, [i8; MAX_LANES]);

/// A field whose eight lanes can also share the work of one operation. No field has to be one.
#[cfg_attr(not(any(target_arch = "x86_64", feature = "test-hooks")), allow(dead_code))]
pub trait CrossLane: Field {
    /// Lane i takes lane `from[i]`. The indices may be secret.
    fn permute(&self, from: &Indices) -> Self;

    /// A sum of permuted multiples. In each lane the positive factors sum to at most 5, and the negative to 3.
    fn mix<const N: usize>(terms: [Term<'_, Self>; N]) -> Self;

    /// [`mul`](Ring::mul), for a chain of products that should stay in registers.
    fn mul_inline(&self, other: &Self) -> Self;
}

/// Montgomery's batch inversion: 1/a = b/(ab) and 1/b = a/(ab), so one inversion serves all of `values`. None may be
/// zero, in any lane.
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
    wipe(scratch);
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

/// [`Ring::invert`] for any field of several lanes: one scalar inversion serves them all.
#[cfg_attr(not(any(target_arch = "x86_64", feature = "test-hooks")), allow(dead_code))]
#[inline]
pub fn invert_lanes<F: Field>(element: &F) -> F {
    let mut values = [Residue::ZERO; MAX_LANES];
    element.scatter(F::LANES, |lane, value| values[lane] = value);
    invert_all(&mut values[..F::LANES]);
    F::gather(|lane| &values[lane])
}
