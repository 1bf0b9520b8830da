//! A public key's table, which turns 255 doublings into 21.
//!
//! It is two [signed combs](crate::multiply::comb) of six teeth, so a scalar has twelve rows of 22 columns.
//!
//! The additions take no care of equal, opposite or infinite points. Each of those makes z zero, and z then stays zero,
//! so one test at the end finds them all, and the item is computed again without its table.

use core::array::from_fn;

use bytemuck::Zeroable;

use super::affine::{Affine, Point};
use super::jacobian::Jacobian;
use super::multiply::{base_mul_vartime, cross_lane_base_mul, has_x_vartime, sum_has_x_each};
use super::{Base, Fp, Scalar, across_sm2_lanes};
use crate::field::Coords;
use crate::isa::Isa;
use crate::items::{MAX_LANES, PerLane, each, only};
use crate::multiply::fixed_base::Entry;
use crate::multiply::recode::Digit;
use crate::multiply::{comb, prefetch_vartime};

pub const COMBS: usize = 2;
pub const COMB_TEETH: usize = 6;
pub const COMB_COLUMNS: usize = Rows::COLUMNS;
const ENTRIES: usize = 1 << (COMB_TEETH - 1);

type Rows = comb::Rows<{ COMBS * COMB_TEETH }>;

/// An entry fills one cache line.
#[repr(C, align(64))]
pub struct KeyTable([[Point; ENTRIES]; COMBS]);

impl KeyTable {
    /// No entry is infinite: each is a power of two times an integer far below the order.
    pub fn new(point: &Point) -> Self {
        let entries = Jacobian::all_to_affine(&Rows::entries(&point.to_sum(), COMB_TEETH));
        Self(from_fn(|comb| from_fn(|index| entries[comb * ENTRIES + index])))
    }

    /// The table as the kernels read it.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        bytemuck::bytes_of(&self.0)
    }
}

/// Each comb's digit in each column.
fn recode_vartime(scalars: &[Scalar]) -> [[Digit; COMBS]; COMB_COLUMNS] {
    let mut digits = [[Digit::default(); COMBS]; COMB_COLUMNS];
    for (lane, rows) in scalars.iter().map(Rows::of_vartime).enumerate() {
        for comb in 0..COMBS {
            for (column, digits) in digits.iter_mut().enumerate() {
                let (index, negative) = rows.digit(comb * COMB_TEETH..(comb + 1) * COMB_TEETH, column);
                digits[comb].set(lane, index as u64, negative.into());
            }
        }
    }
    digits
}

/// In each lane, the multiple with these columns of digits, or a z of zero.
fn sum_columns_vartime<F: Base>(tables: &[&KeyTable], digits: &[[Digit; COMBS]]) -> Jacobian<F> {
    // Spare lanes read the last table.
    let tables: [&KeyTable; MAX_LANES] = from_fn(|lane| tables[lane.min(tables.len() - 1)]);
    let stored = |column: usize, comb: usize, lane: usize| {
        &tables[lane].0[comb][usize::from(digits[column][comb].indices[lane]) % ENTRIES]
    };
    let mut sum = Jacobian::<F>::zeroed();
    for column in (0..digits.len()).rev() {
        for comb in 0..COMBS {
            (0..F::LANES).for_each(|lane| prefetch_vartime(stored(column.saturating_sub(1), comb, lane)));
            let x = F::gather(|lane| &stored(column, comb, lane).x);
            let y = F::gather(|lane| &stored(column, comb, lane).y);
            let entry = Affine { x, y: y.select(&y.neg(), digits[column][comb].negative) };
            let is_first = (column, comb) == (digits.len() - 1, 0);
            sum = if is_first { entry.to_sum() } else { sum.add_distinct_affine(&entry) };
        }
        if column > 0 {
            sum.double_in_place();
        }
    }
    sum
}

/// One multiple, or a z of zero. Each of the lanes `F` sums a run of columns, and the one-lane field joins the runs.
#[cfg(any(target_arch = "x86_64", feature = "test-hooks"))]
fn cross_lane_mul_vartime<F: Base>(isa: Isa, table: &KeyTable, scalar: &Scalar) -> Jacobian<Fp> {
    const RUN: usize = COMB_COLUMNS.div_ceil(MAX_LANES);
    let digits = recode_vartime(&[*scalar]);
    let ((runs, top), mut spread) = (digits.as_chunks::<RUN>(), [[Digit::default(); COMBS]; RUN]);
    for (lane, run) in runs.iter().enumerate() {
        for (spread, digit) in spread.as_flattened_mut().iter_mut().zip(run.as_flattened()) {
            spread.set(lane, digit.indices[0].into(), digit.negative.into());
        }
    }
    let sums = sum_columns_vartime::<F>(&[table], &spread).unpack::<Jacobian<Fp>>(runs.len());
    across_sm2_lanes!(isa.for_items(1), 1, |Joining, items| {
        let mut total = sum_columns_vartime::<Joining>(&[table], top);
        for sum in sums.iter().rev() {
            (0..RUN).for_each(|_| total.double_in_place());
            total = total.add_distinct(&Jacobian::splat(sum));
        }
        total.unpack::<Jacobian<Fp>>(items.len())
    })[0]
}

/// [`sum_has_x_each`], for points with their tables.
pub fn table_sum_has_x_each(
    isa: Isa,
    s: &[Scalar],
    t: &[Scalar],
    keys: &[(&Point, &KeyTable)],
    x: &[Scalar],
) -> PerLane<bool> {
    let tables = each(keys.len(), |i| keys[i].1);
    let few = if_few!(isa, super::P, keys.len(), |F, i| cross_lane_mul_vartime::<F>(isa, tables[i], &t[i]));
    let sums = match cross_lane_base_mul(isa, s).zip::<PerLane<Jacobian<Fp>>>(few) {
        Some((first, second)) => each(keys.len(), |i| first[i].add_distinct(&second[i])),
        None => across_sm2_lanes!(isa, keys.len(), |F, items| {
            let second = sum_columns_vartime::<F>(&tables[items.clone()], &recode_vartime(&t[items.clone()]));
            base_mul_vartime(&s[items.clone()]).add_distinct(&second).unpack::<Jacobian<Fp>>(items.len())
        }),
    };
    each(keys.len(), |i| match sums[i].z.is_zero() {
        true => only(sum_has_x_each(isa, &s[i..=i], &t[i..=i], &[*keys[i].0], &x[i..=i])),
        false => has_x_vartime(&sums[i], &x[i].to_integer()),
    })
}
