//! The lines of the Miller loop.
//!
//! Up to a factor that the final exponentiation clears, the line of slope λ through (x, y) on the twist
//! has the value (λx − y) − λ·xP·w² + yP·w³ at the point P of G1.

use bytemuck::Zeroable;
use zeroize::Zeroize;

use super::fq::{Base, T};
use super::fq2::Fq2;
use super::fq6::Fq6;
use super::fq12::Fq12;
use super::point::{Affine, Projective};
use crate::field::{Ring, Wide, cross_term};
use crate::limbs;
use crate::multiply::fixed_base::Entry;
use crate::multiply::recode::naf_vartime;

/// What one line does to the running point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Double,
    Add,
    Subtract,
    AddFrobenius,
    SubtractFrobeniusSquared,
}

/// The optimal ate loop: the signed digits of 6t + 2, then the two closing lines.
pub const STEPS: [Step; 77] = {
    let digits: [i8; 66] = naf_vartime(&limbs::add(&limbs::mul(&[T], &[6]), &[2, 0]).0, 2);
    let mut steps = [Step::Double; 77];
    let (mut digit, mut step) = (digits.len() - 1, 0);
    while digit > 0 {
        digit -= 1;
        step += 1;
        if digits[digit] != 0 {
            steps[step] = if digits[digit] > 0 { Step::Add } else { Step::Subtract };
            step += 1;
        }
    }
    assert!(digits[65] == 1 && step == 75);
    (steps[75], steps[76]) = (Step::AddFrobenius, Step::SubtractFrobeniusSquared);
    steps
};

/// `w0 + w2·w² + w3·w³`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Line<F> {
    pub w0: Fq2<F>,
    pub w2: Fq2<F>,
    pub w3: Fq2<F>,
}

/// `w0 + w2·w² + w³`: a line divided by its last coefficient.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct MonicLine<F> {
    pub w0: Fq2<F>,
    pub w2: Fq2<F>,
}

made_of_field_elements!(Line<F: Base>);
made_of_field_elements!(MonicLine<F: Base>);

/// A line's value: an element of Fq12 with three coefficients in Fq2.
pub trait Sparse<F: Base> {
    fn to_dense(&self) -> Fq12<F>;
    fn mul_dense(&self, dense: &Fq12<F>) -> Fq12<F>;

    /// The coefficient of w in this product is zero.
    fn mul_sparse(&self, other: &Self) -> Fq12<F>;
}

impl<F: Base> Line<F> {
    pub fn at(&self, point: &Affine<F>) -> Self {
        Self { w0: self.w0, w2: self.w2.scale(&point.x), w3: self.w3.scale(&point.y) }
    }
}

impl<F: Base> Sparse<F> for Line<F> {
    fn to_dense(&self) -> Fq12<F> {
        Fq12 {
            c0: Fq6 { c0: self.w0, c1: self.w2, ..Fq6::zeroed() },
            c1: Fq6 { c1: self.w3, ..Fq6::zeroed() },
        }
    }

    /// Thirteen products in Fq2.
    fn mul_dense(&self, dense: &Fq12<F>) -> Fq12<F> {
        outlined!(F, {
            let (low, high) = (dense.c0.mul_by_linear(&self.w0, &self.w2), dense.c1.scale_wide(&self.w3));
            let both = dense.c0.add_lazy(&dense.c1).mul_by_linear(&self.w0, &self.w2.add_lazy(&self.w3));
            Fq12::reduce(&low.add_times_v_squared(&high), &both.sub(&low.add_times_v(&high)))
        })
    }

    /// Six products in Fq2.
    fn mul_sparse(&self, b: &Self) -> Fq12<F> {
        let a = self;
        outlined!(F, {
            let (v0, v2, v3) = (a.w0.mul_wide(&b.w0), a.w2.mul_wide(&b.w2), a.w3.mul_wide(&b.w3));
            let w2 = cross_term([&a.w0, &a.w2], [&b.w0, &b.w2], [&v0, &v2]);
            let w3 = cross_term([&a.w0, &a.w3], [&b.w0, &b.w3], [&v0, &v3]);
            let w5 = cross_term([&a.w2, &a.w3], [&b.w2, &b.w3], [&v2, &v3]);
            Fq12 {
                c0: Fq6::reduce(&Fq6 { c0: v0.add_times_u(&v3), c1: w2, c2: v2 }),
                c1: Fq6 { c0: Fq2::zeroed(), c1: Fq2::reduce(&w3), c2: Fq2::reduce(&w5) },
            }
        })
    }
}

/// A point of G1 as monic lines take it. Infinity is (0, 0): every line is then w³, and the pairing 1.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct LineArgument<F> {
    pub x_over_y: F,
    pub inverse_y: F,
}

made_of_field_elements!(LineArgument<F: Base>);

impl<F: Base> MonicLine<F> {
    pub fn at(&self, point: &LineArgument<F>) -> Self {
        Self { w0: self.w0.scale(&point.inverse_y), w2: self.w2.scale(&point.x_over_y) }
    }
}

impl<F: Base> Sparse<F> for MonicLine<F> {
    fn to_dense(&self) -> Fq12<F> {
        Line { w0: self.w0, w2: self.w2, w3: Fq2::one() }.to_dense()
    }

    /// Ten products in Fq2.
    fn mul_dense(&self, dense: &Fq12<F>) -> Fq12<F> {
        outlined!(F, {
            let c0 = dense.c0.mul_by_linear(&self.w0, &self.w2).add_times_v_squared(&dense.c1.widen());
            let c1 = dense.c1.mul_by_linear(&self.w0, &self.w2).add_times_v(&dense.c0.widen());
            Fq12::reduce(&c0, &c1)
        })
    }

    /// Three products in Fq2.
    fn mul_sparse(&self, b: &Self) -> Fq12<F> {
        let a = self;
        outlined!(F, {
            let (v0, v2) = (a.w0.mul_wide(&b.w0), a.w2.mul_wide(&b.w2));
            let w2 = cross_term([&a.w0, &a.w2], [&b.w0, &b.w2], [&v0, &v2]);
            Fq12 {
                c0: Fq6::reduce(&Fq6 { c0: v0.add_times_u(&Fq2::<F>::one().widen()), c1: w2, c2: v2 }),
                c1: Fq6 { c0: Fq2::zeroed(), c1: a.w0.add(&b.w0), c2: a.w2.add(&b.w2) },
            }
        })
    }
}

/// The product of `dense` and a product of two lines: seventeen products in Fq2.
pub fn mul_by_line_pair<F: Base>(dense: &Fq12<F>, pair: &Fq12<F>) -> Fq12<F> {
    outlined!(F, {
        let (low, high) = (dense.c0.mul_wide(&pair.c0), dense.c1.mul_by_linear(&pair.c1.c1, &pair.c1.c2));
        let both = dense.c0.add_lazy(&dense.c1).mul_wide(&pair.c0.add_lazy(&pair.c1));
        Fq12::reduce(&low.add_times_v_squared(&high), &both.sub(&low.add_times_v(&high)))
    })
}

/// Walks a point of G2 through the loop, in projective coordinates.
pub struct LineWalk<F: Base> {
    base: Affine<Fq2<F>>,
    point: Projective<Fq2<F>>,
}

impl<F: Base> LineWalk<F> {
    pub fn new(base: Affine<Fq2<F>>) -> Self {
        Self { base, point: base.into() }
    }

    pub fn next(&mut self, step: Step) -> Line<F> {
        match step {
            Step::Double => self.tangent(),
            Step::Add => self.chord(self.base),
            Step::Subtract => self.chord(self.base.neg()),
            Step::AddFrobenius => self.chord(self.base.frobenius()),
            Step::SubtractFrobeniusSquared => self.chord(self.base.frobenius().frobenius().neg()),
        }
    }

    /// λ = 3X²/2YZ, and by the curve equation λx − y = (Y² − 3bZ²)/2YZ.
    fn tangent(&mut self) -> Line<F> {
        let xx = self.point.x.square();
        let (doubled, terms) = self.point.double_with_terms();
        self.point = doubled;
        Line { w0: terms.three_b_zz.sub(&terms.yy), w2: xx.times(3), w3: terms.yz.double().neg() }
    }

    /// λ = rise/run. In a group of order N the two points are never equal or opposite.
    fn chord(&mut self, other: Affine<Fq2<F>>) -> Line<F> {
        let Projective { x, y, z } = &self.point;
        let (rise, run) = (y.sub(&other.y.mul(z)), x.sub(&other.x.mul(z)));
        let run_squared = run.square();
        let (run_cubed, scaled_x) = (run_squared.mul(&run), run_squared.mul(x));
        let new_x = rise.square().mul(z).add(&run_cubed).sub(&scaled_x.double());
        self.point = Projective {
            x: run.mul(&new_x),
            y: rise.mul(&scaled_x.sub(&new_x)).sub(&run_cubed.mul(y)),
            z: run_cubed.mul(z),
        };
        Line { w0: rise.mul(&other.x).sub(&run.mul(&other.y)), w2: rise.neg(), w3: run }
    }
}

impl<F: Base> Drop for LineWalk<F> {
    fn drop(&mut self) {
        self.base.zeroize();
        self.point.zeroize();
    }
}
