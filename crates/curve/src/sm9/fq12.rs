//! Fq12 = Fq6\[w\] / (w² − v).

use super::fq::{Base, GAMMA};
use super::fq6::Fq6;
use crate::field::{Coords, Ring, Wide, cross_term};

/// `c0 + c1·w`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Fq12<F> {
    pub c0: Fq6<F>,
    pub c1: Fq6<F>,
}

made_of_field_elements!(Fq12<F: Base>);

/// The power of w that each of the twelve coordinates multiplies, as v = w² and u = w⁶.
pub const POWER_OF_W: [usize; 12] = [0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11];

impl<F: Base> Fq12<F> {
    #[inline(always)]
    pub fn reduce(c0: &Fq6<F::Wide>, c1: &Fq6<F::Wide>) -> Self {
        Self { c0: Fq6::reduce(c0), c1: Fq6::reduce(c1) }
    }

    pub fn conjugate(&self) -> Self {
        Self { c0: self.c0, c1: self.c1.neg() }
    }

    /// Karatsuba: (a + bw)(c + dw) = (ac + v·bd) + (ad + bc)w, in 54 products in Fq and 12 reductions.
    pub fn mul(&self, other: &Self) -> Self {
        outlined!(F, {
            let (low, high) = (self.c0.mul_wide(&other.c0), self.c1.mul_wide(&other.c1));
            let cross = cross_term([&self.c0, &self.c1], [&other.c0, &other.c1], [&low, &high]);
            Self::reduce(&low.add_times_v(&high), &cross)
        })
    }

    /// (a + bw)² = (a + b)(a + vb) − (1 + v)ab + 2ab·w. It has the largest wide values of any formula: below 150 P².
    pub fn square(&self) -> Self {
        outlined!(F, {
            let product = self.c0.mul_wide(&self.c1);
            let mixed = self.c0.add_lazy(&self.c1).mul_wide(&self.c0.add_lazy(&self.c1.mul_by_v()));
            Self::reduce(&mixed.sub(&product.add_times_v(&product)), &product.double())
        })
    }

    /// `self` to the power q^`times`.
    pub fn frobenius(&self, times: usize) -> Self {
        Self::from_coords(|i| match (&self.coords()[i], POWER_OF_W[i] * times % 12) {
            (coordinate, 0) => *coordinate,
            (coordinate, 6) => coordinate.neg(),
            (coordinate, power) => coordinate.mul(&F::broadcast(&GAMMA[power])),
        })
    }

    /// The conjugate over `self`: the power q⁶ − 1, which clears any factor in Fq6.
    pub fn conjugate_over_self(&self) -> Self {
        let (even, odd) = (self.c0.square(), self.c1.square().mul_by_v());
        let inverse_norm = even.sub(&odd).invert();
        Self {
            c0: even.add(&odd).mul(&inverse_norm),
            c1: self.c0.mul(&self.c1).double().neg().mul(&inverse_norm),
        }
    }
}
