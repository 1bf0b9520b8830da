//! The optimal ate ("R-ate") pairing of GM/T 0044.1.

use arrayvec::ArrayVec;

use super::cyclotomic::{Cyclotomic, Gt, hard_part};
use super::element::FixedBase;
use super::fq::{Base, Fq, Q};
use super::fq12::Fq12;
use super::g1::{G1, G1Sum};
use super::g2::G2;
use super::line::{LineArgument, LineWalk, MonicLine, STEPS, Sparse, Step, mul_by_line_pair};
use super::miller_powers::{MillerPowers, Powers};
use super::point::Affine;
use super::scalar::Scalar;
use super::stored_lines::StoredLines;
use crate::field::{Coords, Ring, invert_all};
use crate::isa::Isa;
use crate::items::{MAX_LANES, PerLane, each};
use crate::multiply::prefetch_vartime;

/// `e(p, q)` for each pair.
pub fn pairing_each(isa: Isa, p: &[G1], q: &[G2]) -> PerLane<Gt> {
    if let Some(values) = if_few!(isa, Q, p.len(), |F, i| super::cross_lane::pairing::<F>(&p[i], &q[i])) {
        return values;
    }
    across_lanes!(isa, Q, p.len(), |F, items| {
        let point = Affine::<F>::pack(&p[items.clone()]);
        let mut walk = LineWalk::new(Affine::pack(&q[items.clone()]));
        let value = miller_loop(1, None, |step, _| walk.next(STEPS[step]).at(&point));
        value.final_exponentiation().unpack::<Gt>(items.len())
    })
}

/// `e(p, q)` for each point, and the lines of each `q`.
pub fn stored_pairing_each(isa: Isa, p: &[G1Sum], q: &[&StoredLines]) -> PerLane<Gt> {
    product_each(isa, &[(p, q)], None)
}

/// `e(p, q) · base^exponent` for each point, the lines of each `q`, and each exponent. All are public.
pub fn stored_pairing_times_power_each(
    isa: Isa,
    p: &[G1Sum],
    q: &[&StoredLines],
    (base, powers): (&FixedBase<Gt>, &MillerPowers),
    exponents: &[Scalar],
) -> PerLane<Gt> {
    product_each(isa, &[(p, q)], Some(Power { base, powers, exponents }))
}

/// A public power for each item.
#[derive(Clone, Copy)]
struct Power<'a> {
    base: &'a FixedBase<Gt>,
    powers: &'a MillerPowers,
    exponents: &'a [Scalar],
}

/// `e(a, qa) · e(b, qb)` for each `a` and `b`, with one loop and one final exponentiation.
pub fn pairing_product_each(isa: Isa, [a, b]: [&[G1Sum]; 2], [qa, qb]: [&StoredLines; 2]) -> PerLane<Gt> {
    product_each(isa, &[(a, &[qa; MAX_LANES][..a.len()]), (b, &[qb; MAX_LANES][..b.len()])], None)
}

/// Takes one or two factors.
fn product_each(isa: Isa, factors: &[(&[G1Sum], &[&StoredLines])], power: Option<Power<'_>>) -> PerLane<Gt> {
    let count = factors[0].0.len();
    let points = || factors.iter().flat_map(|factor| factor.0);
    let mut inverses: ArrayVec<Fq, { 2 * MAX_LANES }> = points().map(|point| point.y).collect();
    invert_all(&mut inverses);
    let arguments: ArrayVec<_, { 2 * MAX_LANES }> = points()
        .zip(&inverses)
        .map(|(point, inverse)| LineArgument {
            x_over_y: point.x.mul(inverse),
            inverse_y: point.z.mul(inverse),
        })
        .collect();

    let cross_lane = if_few!(isa, Q, count, |F, i| {
        let arguments = arguments[i..].iter().step_by(count).copied();
        super::cross_lane::stored_pairing::<F>(arguments.zip(factors.iter().map(|factor| factor.1[i])))
    });
    let times_power = |values: PerLane<Gt>| match power.map(|power| power.base.mul_each(isa, power.exponents))
    {
        Some(powers) => each(count, |i| values[i].mul(&powers[i])),
        None => values,
    };
    if let Some(values) = cross_lane {
        return times_power(values);
    }
    let comb =
        power.and_then(|power| Some((power.powers.comb_after_use(isa, power.base.base())?, power.exponents)));
    let values = across_lanes!(isa, Q, count, |F, items| {
        let powers = comb.map(|(comb, exponents)| Powers::new_vartime(comb, &exponents[items.clone()]));
        let arguments: ArrayVec<LineArgument<F>, 2> =
            arguments.chunks(count).map(|arguments| Coords::pack(&arguments[items.clone()])).collect();
        let value = miller_loop(factors.len(), powers, |step, factor| {
            stored_line::<F>(&factors[factor].1[items.clone()], step).at(&arguments[factor])
        });
        value.final_exponentiation().unpack::<Gt>(items.len())
    });
    if comb.is_some() { values } else { times_power(values) }
}

fn stored_line<F: Base>(lines: &[&StoredLines], step: usize) -> MonicLine<F> {
    lines.iter().filter_map(|lines| lines.0.get(step + 2)).for_each(prefetch_vartime);
    if lines.iter().all(|other| core::ptr::eq(*other, lines[0])) {
        return MonicLine::splat(&lines[0].0[step]);
    }
    let lines: [&MonicLine<Fq>; MAX_LANES] =
        core::array::from_fn(|lane| &lines[lane.min(lines.len() - 1)].0[step]);
    MonicLine::from_coords(|i| F::gather(|lane| &lines[lane].coords()[i]))
}

/// The value of a Miller loop: a pairing, but for the final exponentiation.
struct MillerValue<F>(Fq12<F>);

/// Multiplies `factors` lines a step. Those between two squarings are first multiplied in pairs.
fn miller_loop<F: Base, L: Sparse<F>>(
    factors: usize,
    powers: Option<Powers<'_>>,
    mut line: impl FnMut(usize, usize) -> L,
) -> MillerValue<F> {
    // The first step is a lone doubling, and would only square and multiply one.
    let first = line(0, 0);
    let mut value = if factors == 2 { first.mul_sparse(&line(0, 1)) } else { first.to_dense() };

    let (mut step, mut squarings) = (1, STEPS[1..].iter().filter(|&&step| step == Step::Double).count());
    for group in STEPS[1..].chunk_by(|_, next| *next != Step::Double) {
        value = value.square();
        let mut places =
            (step..step + group.len()).flat_map(|step| (0..factors).map(move |factor| (step, factor)));
        while let Some((step, factor)) = places.next() {
            let one = line(step, factor);
            value = match places.next() {
                Some((step, factor)) => mul_by_line_pair(&value, &one.mul_sparse(&line(step, factor))),
                None => one.mul_dense(&value),
            };
        }
        (step, squarings) = (step + group.len(), squarings - 1);
        if let Some(powers) = &powers {
            powers.multiply_vartime(&mut value, squarings);
        }
    }
    MillerValue(value)
}

const _: () = assert!(matches!(STEPS, [Step::Double, Step::Double, ..]));

impl<F: Base> MillerValue<F> {
    /// The power (q¹² − 1)/N exactly, not a multiple of it: the standard hashes the result's bytes.
    fn final_exponentiation(&self) -> Cyclotomic<F> {
        // (q¹² − 1)/N = (q⁶ − 1)(q² + 1) · (q⁴ − q² + 1)/N.
        let unitary = self.0.conjugate_over_self();
        hard_part(&Cyclotomic(unitary.frobenius(2).mul(&unitary)), |element, times| {
            Cyclotomic(element.0.frobenius(times))
        })
    }
}
