//! Public powers of a fixed element of GT, as factors of a Miller loop.
//!
//! The loop's squarings serve as a comb's, and the final exponentiation takes each c + w out of the torus. So a power
//! costs 24 sparse products, where a table of its own takes 42 and an inversion.

use alloc::vec::Vec;

use super::cyclotomic::Gt;
use super::element::Element;
use super::fq::{Base, Fq};
use super::fq12::Fq12;
use super::gt::Torus;
use super::scalar::Scalar;
use crate::field::{Coords, Mask};
use crate::isa::Isa;
use crate::items::{MAX_LANES, PerLane};
use crate::multiply::comb;
use crate::multiply::fixed_base::Entry;
use crate::multiply::precomputed::{Budget, Precomputed};
use crate::multiply::prefetch_vartime;

const TEETH: usize = 11;

type Rows = comb::Rows<TEETH>;

/// The final exponentiation takes c + w to the power −(q⁶ + 1)/N of the element that it stands for. This is the inverse
/// of that, modulo N.
const ROOT: Scalar = Scalar::from_hex("A38EC4EC5123470D78DBE882D59AEE314069EAFDA7510476DAFAD50386A9106B");

/// A comb of 197 kB for one base, which is built when it is used often.
pub struct MillerPowers(Precomputed<Vec<Torus<Fq>>>);

impl MillerPowers {
    pub const fn new(budget: &'static Budget) -> Self {
        Self(Precomputed::new(budget))
    }

    /// Counts a use, and returns the comb if it exists or is now worth building. `base` must always be the same.
    pub(super) fn comb_after_use(&self, isa: Isa, base: &Gt) -> Option<&[Torus<Fq>]> {
        let build = || Torus::compress_all(&Rows::entries(&Gt::mul_each(isa, &[*base], &[ROOT])[0], TEETH));
        self.0.after_uses(1, build).map(Vec::as_slice)
    }
}

/// One exponent a lane.
pub(super) struct Powers<'a> {
    comb: &'a [Torus<Fq>],
    exponents: PerLane<Rows>,
}

impl<'a> Powers<'a> {
    pub fn new_vartime(comb: &'a [Torus<Fq>], exponents: &[Scalar]) -> Self {
        Self { comb, exponents: exponents.iter().map(Rows::of_vartime).collect() }
    }

    /// Multiplies in the factor, if there is one, that is to be squared `squarings` more times.
    pub fn multiply_vartime<F: Base>(&self, value: &mut Fq12<F>, squarings: usize) {
        if squarings >= Rows::COLUMNS {
            return;
        }
        let (mut entries, mut negative) = ([&self.comb[0]; MAX_LANES], 0);
        for (lane, exponent) in self.exponents.iter().enumerate() {
            let (index, is_negative) = exponent.digit(0..TEETH, squarings);
            (entries[lane], negative) = (&self.comb[index], negative | Mask::from(is_negative) << lane);
            prefetch_vartime(&self.comb[exponent.digit(0..TEETH, squarings.saturating_sub(1)).0]);
        }
        let entry = Torus::<F>::from_coords(|i| F::gather(|lane| &entries[lane].coords()[i]));
        *value = entry.select(&entry.neg(), negative).add_to(value);
    }
}
