//! The steps under a signature, one at a time, for benchmarks and tests.

use super::affine::{Affine, Point};
use super::jacobian::Jacobian;
use super::multiply::{mul, mul_digits_vartime};
use super::{Base, Fp, Scalar, across_sm2_lanes};
use crate::field::{Coords, Ring};
use crate::isa::Isa;
use crate::limbs;
use crate::multiply::Group;
use crate::multiply::fixed_base::Entry;
use crate::multiply::recode::naf_vartime;

#[derive(Clone, Copy, Debug)]
pub enum Step {
    FieldMultiplication,
    MixedAddition,
    Doubling,
}

#[derive(Clone, Copy, Debug)]
pub enum Recoding {
    Binary,
    Naf,
    WidthFiveNaf,
    ConstantTimeWindows,
}

/// Runs a chain of `count` steps, and returns a value that depends on all of them.
pub fn repeat(isa: Isa, step: Step, count: usize) -> Fp {
    across_sm2_lanes!(isa, 1, |F, items| {
        let generator = Affine::<F>::splat(core::hint::black_box(&Point::GENERATOR));
        let start = generator.to_sum().double();
        let last = match step {
            Step::FieldMultiplication => (0..count).fold(start.x, |product, _| product.mul(&generator.y)),
            Step::MixedAddition => (0..count).fold(start, |sum, _| sum.add_distinct_affine(&generator)).x,
            Step::Doubling => (0..count).fold(start, |sum, _| sum.double()).x,
        };
        last.unpack::<Fp>(items.len())
    })[0]
}

pub fn multiple(isa: Isa, recoding: Recoding, base: &Point, scalar: &Scalar) -> Point {
    across_sm2_lanes!(isa, 1, |F, items| {
        recoded_multiple(recoding, &Affine::<F>::splat(base).to_sum(), scalar)
            .to_affine()
            .unpack::<Point>(items.len())
    })[0]
}

fn recoded_multiple<F: Base>(recoding: Recoding, base: &Jacobian<F>, scalar: &Scalar) -> Jacobian<F> {
    let integer = scalar.to_integer();
    match recoding {
        Recoding::Binary => {
            let bits: [i8; 256] = core::array::from_fn(|bit| limbs::bits(&integer, bit) as i8 & 1);
            mul_digits_vartime::<F, 1>(base, &bits)
        }
        Recoding::Naf => mul_digits_vartime::<F, 1>(base, &naf_vartime::<257>(&integer, 2)),
        Recoding::WidthFiveNaf => mul_digits_vartime::<F, 8>(base, &naf_vartime::<257>(&integer, 5)),
        Recoding::ConstantTimeWindows => mul(base, &[*scalar]),
    }
}
