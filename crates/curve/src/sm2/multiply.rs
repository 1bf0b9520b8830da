//! Scalar multiplication: regular windows for secrets and for lanes, and NAF for one public scalar.
//!
//! Going down from the top digit, the running multiple is larger than any table entry. So it can meet one only
//! by wrapping around the group's order, which only the last addition can do.

use super::affine::{Affine, Point};
use super::jacobian::{Denominator, Jacobian};
use super::odd_multiples::OddMultiples;
use super::{Base, Fp, N, P, Scalar, across_sm2_lanes};
use crate::field::{Coords, Mask, Modulus, Ring};
use crate::isa::Isa;
use crate::items::{PerLane, each};
use crate::limbs;
use crate::multiply::fixed_base::{Entry, Table};
use crate::multiply::precomputed::{Budget, Precomputed};
use crate::multiply::recode::{Digit, Digits, naf_vartime, odd_windows};
use crate::multiply::{Group, scan};

const WINDOW_BITS: usize = 5;
const WINDOWS: usize = 256usize.div_ceil(WINDOW_BITS);
const HALF_WINDOWS: usize = 128usize.div_ceil(WINDOW_BITS);
const NAF_WIDTH: usize = 5;

static UNLIMITED: Budget = Budget::of_tables(usize::MAX);
static GENERATOR_TABLE: Precomputed<Table<P>> = Precomputed::new(&UNLIMITED);

fn build_generator_table() -> Table<P> {
    Table::new(&Point::GENERATOR.to_sum(), Jacobian::all_to_affine)
}

/// The table as the kernels read it.
pub fn generator_table_bytes() -> &'static [u8] {
    GENERATOR_TABLE.force(build_generator_table).as_bytes()
}

fn sum_windows<F: Base>(base: &Jacobian<F>, digits: &[Digit]) -> Jacobian<F> {
    let table = OddMultiples::<F, { 1 << (WINDOW_BITS - 1) }>::of(base);
    let entry = |digit: &Digit| {
        let entry = scan(&table.numerators, digit);
        entry.select(&entry.neg(), digit.negative)
    };
    let mut sum = table.denominator.under(&entry(&digits[digits.len() - 1]));
    for (window, digit) in digits.iter().enumerate().rev().skip(1) {
        let entry = entry(digit);
        for _ in 0..WINDOW_BITS {
            sum.double_in_place();
        }
        sum = add_entry(&sum, &entry, &table.denominator, window);
    }
    sum
}

/// Only the addition in the lowest place can meet an equal point.
fn add_entry<F: Base>(sum: &Jacobian<F>, entry: &Affine<F>, z: &Denominator<F>, place: usize) -> Jacobian<F> {
    if place > 0 { sum.add_distinct_over(entry, z) } else { sum.add(&z.under(entry)) }
}

pub(super) fn mul<F: Base>(base: &Jacobian<F>, scalars: &[Scalar]) -> Jacobian<F> {
    sum_windows(base, &odd_windows::<_, WINDOW_BITS, WINDOWS>(scalars).0)
}

/// The multiple with these digits, which are odd and below `2 · COUNT` or zero, in every lane.
pub(super) fn mul_digits_vartime<F: Base, const COUNT: usize>(
    base: &Jacobian<F>,
    digits: &[i8],
) -> Jacobian<F> {
    let table = OddMultiples::<F, COUNT>::of(base);
    let mut sum: Option<Jacobian<F>> = None;
    for (place, &digit) in digits.iter().enumerate().rev() {
        if let Some(sum) = &mut sum {
            sum.double_in_place();
        }
        if digit != 0 {
            let entry = &table.numerators[usize::from(digit.unsigned_abs() / 2)];
            let entry = if digit < 0 { &entry.neg() } else { entry };
            sum = Some(match &sum {
                Some(sum) => add_entry(sum, entry, &table.denominator, place),
                None => table.denominator.under(entry),
            });
        }
    }
    sum.unwrap_or_else(bytemuck::Zeroable::zeroed)
}

fn base_mul<F: Base>(scalars: &[Scalar]) -> Jacobian<F> {
    match GENERATOR_TABLE.after_uses(1, build_generator_table) {
        Some(table) => table.sum::<Affine<F>, _>(None, scalars),
        None => mul(&Affine::splat(&Point::GENERATOR).to_sum(), scalars),
    }
}

pub(super) fn base_mul_vartime<F: Base>(scalars: &[Scalar]) -> Jacobian<F> {
    match GENERATOR_TABLE.after_uses(1, build_generator_table) {
        Some(table) => table.sum_vartime::<Affine<F>, _>(scalars),
        None => mul(&Affine::splat(&Point::GENERATOR).to_sum(), scalars),
    }
}

pub(super) fn cross_lane_base_mul(isa: Isa, scalars: &[Scalar]) -> Option<PerLane<Jacobian<Fp>>> {
    if_few!(isa, P, scalars.len(), |F, i| match GENERATOR_TABLE.after_uses(1, build_generator_table) {
        Some(table) => super::cross_lane::base_mul::<F>(table, &scalars[i]),
        None => super::ladder::mul::<F>(&Point::GENERATOR, &scalars[i]),
    })
}

#[cfg_attr(not(any(target_arch = "x86_64", feature = "test-hooks")), allow(unused_variables))]
fn ladder_mul(isa: Isa, bases: &[Point], scalars: &[Scalar]) -> Option<PerLane<Jacobian<Fp>>> {
    if_few!(isa, P, scalars.len(), |F, i| super::ladder::mul::<F>(&bases[i], &scalars[i]))
}

/// `[k]G` for each scalar.
pub fn base_mul_each(isa: Isa, scalars: &[Scalar]) -> PerLane<Point> {
    if let Some(multiples) = cross_lane_base_mul(isa, scalars) {
        return multiples.into_iter().map(Jacobian::to_affine).collect();
    }
    across_sm2_lanes!(isa, scalars.len(), |F, items| {
        base_mul::<F>(&scalars[items.clone()]).to_affine().unpack::<Point>(items.len())
    })
}

/// `[k]base` for each pair.
pub fn mul_each(isa: Isa, bases: &[Point], scalars: &[Scalar]) -> PerLane<Point> {
    if let Some(multiples) = ladder_mul(isa, bases, scalars) {
        return multiples.into_iter().map(Jacobian::to_affine).collect();
    }
    across_sm2_lanes!(isa, bases.len(), |F, items| {
        let base = Affine::<F>::pack(&bases[items.clone()]).to_sum();
        mul(&base, &scalars[items.clone()]).to_affine().unpack::<Point>(items.len())
    })
}

/// Whether `[s]G + [t]point` is finite, and has an x that is `x` modulo N. All inputs are public.
pub fn sum_has_x_each(isa: Isa, s: &[Scalar], t: &[Scalar], points: &[Point], x: &[Scalar]) -> PerLane<bool> {
    if let Some((first, second)) = cross_lane_base_mul(isa, s).zip(ladder_mul(isa, points, t)) {
        return each(x.len(), |i| has_x_vartime(&first[i].add(&second[i]), &x[i].to_integer()));
    }
    let sums = across_sm2_lanes!(isa, points.len(), |F, items| {
        let base = Affine::<F>::pack(&points[items.clone()]).to_sum();
        // Lanes cannot each follow their own NAF.
        let multiple = match &t[items.clone()] {
            [t] => mul_digits_vartime::<F, { 1 << (NAF_WIDTH - 2) }>(
                &base,
                &naf_vartime::<257>(&t.to_integer(), NAF_WIDTH),
            ),
            several => mul(&base, several),
        };
        multiple.add(&base_mul_vartime(&s[items.clone()])).unpack::<Jacobian<Fp>>(items.len())
    });
    sums.iter().zip(x).map(|(sum, x)| has_x_vartime(sum, &x.to_integer())).collect()
}

/// Tries both coordinates that reduce to `x`, scaled by z², which spares an inversion.
pub(super) fn has_x_vartime(point: &Jacobian<Fp>, x: &[u64; 4]) -> bool {
    let is_x = |candidate: &[u64; 4]| Fp::from_integer(candidate).mul(&point.z.square()) == point.x;
    let (wrapped, overflows) = limbs::add(x, &N::P);
    !point.z.is_zero() && (is_x(x) || !overflows && limbs::sub(&wrapped, &P::P).1 && is_x(&wrapped))
}

/// The key exchange's `[t](key + [x̄]ephemeral)`, or (0, 0) if that is infinite.
pub fn shared_point_each(isa: Isa, t: &[Scalar], keys: &[Point], ephemerals: &[Point]) -> PerLane<Point> {
    across_sm2_lanes!(isa, t.len(), |F, items| {
        // x̄ has 128 bits. Odd digits give [x̄ | 1], so an even one takes the point away again.
        let (mut digits, mut even): (Digits<HALF_WINDOWS>, Mask) = Default::default();
        for (lane, x) in ephemerals[items.clone()].iter().map(Point::truncated_x).enumerate() {
            digits.set_odd::<WINDOW_BITS>(lane, &x, 0);
            even |= Mask::from(x[0] & 1 == 0) << lane;
        }
        let ephemeral = Affine::<F>::pack(&ephemerals[items.clone()]);
        let multiple = sum_windows(&ephemeral.to_sum(), &digits.0);
        let multiple = multiple.select(&multiple.add_distinct_affine(&ephemeral.neg()), even);
        let base = multiple.add_affine(&Affine::pack(&keys[items.clone()]));
        mul(&base, &t[items.clone()]).to_affine().unpack::<Point>(items.len())
    })
}
