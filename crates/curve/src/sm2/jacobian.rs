//! Jacobian coordinates for a = −3.
//!
//! The chord formula fails for equal and for infinite points. `add` and `add_affine` repair that without a
//! branch, at the price of a doubling. The `distinct` forms are for loops in which neither case can arise.

use alloc::vec;
use alloc::vec::Vec;

use super::Base;
use super::affine::Affine;
use crate::field::{Coords, Wide, invert_nonzero};
use crate::multiply::Group;
use crate::multiply::fixed_base::Entry;

/// The point (x/z², y/z³), or infinity if z = 0.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Jacobian<F> {
    pub x: F,
    pub y: F,
    pub z: F,
}

made_of_field_elements!(Jacobian<F: Base>);

/// A z that several points share, with its powers.
pub struct Denominator<F> {
    pub z: F,
    zz: F,
    zzz: F,
}

impl<F: Base> Denominator<F> {
    pub fn new(z: F) -> Self {
        let zz = z.square();
        Self { z, zz, zzz: zz.mul(&z) }
    }

    pub fn under(&self, numerators: &Affine<F>) -> Jacobian<F> {
        Jacobian { x: numerators.x, y: numerators.y, z: self.z }
    }
}

impl<F: Base> Jacobian<F> {
    /// Infinity becomes (0, 0).
    pub fn to_affine(self) -> Affine<F> {
        self.scaled(&self.z.invert())
    }

    fn scaled(&self, inverse_z: &F) -> Affine<F> {
        let inverse_zz = inverse_z.square();
        Affine { x: self.x.mul(&inverse_zz), y: self.y.mul(&inverse_zz).mul(inverse_z) }
    }

    /// None of the points may be infinite.
    pub fn all_to_affine(points: &[Self]) -> Vec<Affine<F>> {
        let mut inverses: Vec<F> = points.iter().map(|point| point.z).collect();
        invert_nonzero(&mut inverses, &mut vec![F::zeroed(); points.len()]);
        points.iter().zip(&inverses).map(|(point, inverse)| point.scaled(inverse)).collect()
    }

    /// Twelve products and four squares. Opposite points rightly give infinity.
    pub fn add_distinct(&self, other: &Self) -> Self {
        let (a, b) = (self, other);
        outlined!(F, {
            let (a_zz, b_zz) = (a.z.square(), b.z.square());
            let rescaled = Self { x: a.x.mul(&b_zz), y: a.y.mul(&b.z).mul(&b_zz), z: a.z.mul(&b.z) };
            rescaled.chord(&b.x, &b.y.mul(&a.z), &a_zz)
        })
    }

    /// As [`add_distinct`](Self::add_distinct), for a point over a known denominator: two products fewer.
    pub fn add_distinct_over(&self, other: &Affine<F>, under: &Denominator<F>) -> Self {
        outlined!(F, {
            let rescaled =
                Self { x: self.x.mul(&under.zz), y: self.y.mul(&under.zzz), z: self.z.mul(&under.z) };
            rescaled.chord(&other.x, &other.y.mul(&self.z), &self.z.square())
        })
    }

    /// Eight products and three squares.
    pub fn add_distinct_affine(&self, other: &Affine<F>) -> Self {
        self.chord(&other.x, &other.y.mul(&self.z), &self.z.square())
    }

    /// Adds the point whose coordinates, over this one's denominators, are `x · scale` and `y · scale`.
    ///
    /// The result is x3 = rise² − run³ − 2·x1·run², y3 = rise(x1·run² − x3) − y1·run³ and z3 = z1·run.
    fn chord(&self, x: &F, y: &F, scale: &F) -> Self {
        outlined!(F, {
            let run = F::reduce(&x.mul_wide(scale).sub(&self.x.widen()));
            let rise = F::reduce(&y.mul_wide(scale).sub(&self.y.widen()));
            let (run_squared, z) = (run.square(), self.z.mul(&run));
            let (run_cubed, scaled_x) = (run_squared.mul(&run), run_squared.mul(&self.x));
            let x = F::reduce(&rise.square_wide().sub(&run_cubed.widen()).sub(&scaled_x.widen().double()));
            Self { x, y: F::reduce(&rise.mul_wide(&scaled_x.sub(&x)).sub(&run_cubed.mul_wide(&self.y))), z }
        })
    }

    /// With m = 3(x − z²)(x + z²) and s = 4xy², the double is x3 = m² − 2s, y3 = m(s − x3) − 8y⁴ and z3 = 2yz.
    ///
    /// In a series of doublings, copying each result would stall on its stores.
    pub fn double_in_place(&mut self) {
        let Self { x, y, z } = self;
        outlined!(F, {
            let (zz, twice_y) = (z.square(), y.add_lazy(y));
            let two_yy = twice_y.mul(y);
            let third = x.add_lazy(&zz).mul_wide(&x.sub(&zz));
            let (slope, scaled_x) = (F::reduce(&third.double().add(&third)), two_yy.add_lazy(&two_yy).mul(x));
            *x = F::reduce(&slope.square_wide().sub(&scaled_x.widen().double()));
            *z = twice_y.mul(z);
            *y = F::reduce(&slope.mul_wide(&scaled_x.sub(x)).sub(&two_yy.square_wide().double()));
        });
    }

    pub fn add_affine(&self, other: &Affine<F>) -> Self {
        self.repaired(self.add_distinct_affine(other), &other.to_sum())
    }

    /// For equal points the rise and the run are zero, and so the chord's x and z both are.
    fn repaired(&self, chord: Self, other: &Self) -> Self {
        chord
            .select(&self.double(), chord.x.zero_lanes() & chord.z.zero_lanes())
            .select(other, self.z.zero_lanes())
            .select(self, other.z.zero_lanes())
    }
}

impl<F: Base> Group for Jacobian<F> {
    fn add(&self, other: &Self) -> Self {
        self.repaired(self.add_distinct(other), other)
    }

    fn double(&self) -> Self {
        let mut doubled = *self;
        doubled.double_in_place();
        doubled
    }

    fn neg(&self) -> Self {
        Self { y: self.y.neg(), ..*self }
    }
}

impl<F: Base> Entry for Affine<F> {
    type Sum = Jacobian<F>;

    fn neg(&self) -> Self {
        Self { x: self.x, y: self.y.neg() }
    }

    fn to_sum(&self) -> Jacobian<F> {
        Jacobian { x: self.x, y: self.y, z: F::one() }
    }

    fn add_to(&self, sum: &Jacobian<F>) -> Jacobian<F> {
        sum.add_distinct_affine(self)
    }

    fn add_to_any(&self, sum: &Jacobian<F>) -> Jacobian<F> {
        sum.add_affine(self)
    }
}
