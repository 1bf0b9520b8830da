//! P, 3P, 5P and so on, over one z. That makes them cheaper to build, to scan and to add.

use smaccel_base::internals::wipe;

use super::Base;
use super::affine::Affine;
use super::jacobian::{Denominator, Jacobian};
use crate::field::Wide;
use crate::multiply::Group;

pub struct OddMultiples<F: Base, const COUNT: usize> {
    pub numerators: [Affine<F>; COUNT],
    pub denominator: Denominator<F>,
}

impl<F: Base, const COUNT: usize> OddMultiples<F, COUNT> {
    /// Each entry is over a multiple of the last one's z, so a pass backwards brings all to the final z.
    pub fn of(base: &Jacobian<F>) -> Self {
        let twice = base.double();
        let mut step = Affine { x: twice.x, y: twice.y };
        let mut numerators = [rescaled(&Affine { x: base.x, y: base.y }, &base.y.double()); COUNT];
        let mut ratios = [F::zeroed(); COUNT];
        for i in 1..COUNT {
            (numerators[i], ratios[i]) = add_co_z(&mut step, &numerators[i - 1]);
        }
        let mut ratio = F::one();
        for i in (1..COUNT).rev() {
            ratio = ratio.mul(&ratios[i]);
            numerators[i - 1] = rescaled(&numerators[i - 1], &ratio);
        }
        wipe(&mut ratios);
        Self { numerators, denominator: Denominator::new(twice.z.mul(&ratio)) }
    }
}

impl<F: Base, const COUNT: usize> Drop for OddMultiples<F, COUNT> {
    fn drop(&mut self) {
        wipe(&mut self.numerators);
    }
}

/// The same point, over `ratio` times its z.
fn rescaled<F: Base>(point: &Affine<F>, ratio: &F) -> Affine<F> {
    outlined!(F, {
        let (squared, y) = (ratio.square(), point.y.mul(ratio));
        Affine { x: point.x.mul(&squared), y: y.mul(&squared) }
    })
}

/// Co-Z addition, in four products and two squares. With a = x1·run² and b = x2·run², the sum is x3 = rise² − a − b
/// and y3 = rise(a − x3) − y1(b − a), over z·run.
///
/// It gives the sum and that factor of z, and brings `step` to the new z.
fn add_co_z<F: Base>(step: &mut Affine<F>, other: &Affine<F>) -> (Affine<F>, F) {
    outlined!(F, {
        let (run, rise) = (other.x.sub(&step.x), other.y.sub(&step.y));
        let run_squared = run.square();
        let (own_x, other_x) = (step.x.mul(&run_squared), other.x.mul(&run_squared));
        let x = F::reduce(&rise.square_wide().sub(&own_x.widen()).sub(&other_x.widen()));
        *step = Affine { x: own_x, y: step.y.mul(&other_x.sub(&own_x)) };
        (Affine { x, y: F::reduce(&rise.mul_wide(&own_x.sub(&x)).sub(&step.y.widen())) }, run)
    })
}
