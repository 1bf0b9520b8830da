//! One multiple from a table, shared among eight lanes.

use super::affine::Affine;
use super::jacobian::Jacobian;
use super::{Base, Fp, P, Scalar};
use crate::field::{Coords, CrossLane};
use crate::items::MAX_LANES;
use crate::multiply::Group;
use crate::multiply::cross_lane::{partial_sums, totals};
use crate::multiply::fixed_base::Table;

/// The sum of a lane and those below it is smaller than the next lane's, so only the last addition can wrap around the
/// order and meet an exceptional case.
pub fn base_mul<F: Base + CrossLane>(table: &Table<P>, scalar: &Scalar) -> Jacobian<Fp> {
    let sums = partial_sums::<Affine<F>, _, _>(table, scalar);
    let halves = totals(sums, MAX_LANES / 2, Jacobian::add_distinct).unpack::<Jacobian<Fp>>(5);
    // Lanes 0 to 3 now hold the lower windows' sum, and lanes 4 to 7 the upper's.
    halves[0].add(&halves[4])
}
