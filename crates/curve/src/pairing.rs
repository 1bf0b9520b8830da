//! The optimal ate ("R-ate") pairing of GM/T 0044.1.

use arrayvec::ArrayVec;

use crate::coords::Coords;
use crate::field::{Ring, invert_all};
use crate::fq::{Base, Fq, Q};
use crate::fq12::Fq12;
use crate::g1::{G1, G1Sum};
use crate::g2::G2;
use crate::gt::{Cyclotomic, Gt};
use crate::isa::{Isa, MAX_LANES, PerLane};
use crate::line::{LineArgument, LineWalk, MonicLine, STEPS, Sparse, Step, mul_by_line_pair};
use crate::point::Affine;
use crate::stored_lines::StoredLines;
use crate::variable_base::{Group, mul_by_t};

/// `e(p, q)` for each pair.
pub fn pairing_each(isa: Isa, p: &[G1], q: &[G2]) -> PerLane<Gt> {
    if let Some(values) = if_few!(isa, Q, p.len(), |F, i| crate::spread::pairing::<F>(&p[i], &q[i])) {
        return values;
    }
    across_lanes!(isa, Q, p.len(), |F, items| {
        let point = Affine::<F>::pack(&p[items.clone()]);
        let mut walk = LineWalk::new(Affine::pack(&q[items.clone()]));
        let value = miller_loop(1, |step, _| walk.next(STEPS[step]).at(&point));
        value.final_exponentiation().unpack::<Gt>(items.len())
    })
}

/// `e(p, q)` for each point, and the lines of each `q`.
pub fn stored_pairing_each(isa: Isa, p: &[G1Sum], q: &[&StoredLines]) -> PerLane<Gt> {
    product_each(isa, &[(p, q)])
}

/// `e(a, qa) · e(b, qb)` for each `a` and `b`, with one loop and one final exponentiation.
pub fn pairing_product_each(isa: Isa, [a, b]: [&[G1Sum]; 2], [qa, qb]: [&StoredLines; 2]) -> PerLane<Gt> {
    product_each(isa, &[(a, &[qa; MAX_LANES][..a.len()]), (b, &[qb; MAX_LANES][..b.len()])])
}

/// Takes one or two factors.
fn product_each(isa: Isa, factors: &[(&[G1Sum], &[&StoredLines])]) -> PerLane<Gt> {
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

    let spread = if_few!(isa, Q, count, |F, i| {
        let arguments = arguments[i..].iter().step_by(count).copied();
        crate::spread::stored_pairing::<F>(arguments.zip(factors.iter().map(|factor| factor.1[i])))
    });
    if let Some(values) = spread {
        return values;
    }
    across_lanes!(isa, Q, count, |F, items| {
        let arguments: ArrayVec<LineArgument<F>, 2> =
            arguments.chunks(count).map(|arguments| Coords::pack(&arguments[items.clone()])).collect();
        let value = miller_loop(factors.len(), |step, factor| {
            stored_line::<F>(&factors[factor].1[items.clone()], step).at(&arguments[factor])
        });
        value.final_exponentiation().unpack::<Gt>(items.len())
    })
}

fn stored_line<F: Base>(lines: &[&StoredLines], step: usize) -> MonicLine<F> {
    if lines.iter().all(|other| core::ptr::eq(*other, lines[0])) {
        MonicLine::splat(&lines[0].0[step])
    } else {
        MonicLine::pack(&lines.iter().map(|lines| lines.0[step]).collect::<PerLane<_>>())
    }
}

/// The value of a Miller loop: a pairing, but for the final exponentiation.
struct MillerValue<F>(Fq12<F>);

/// Multiplies `factors` lines a step. Those between two squarings are first multiplied in pairs.
fn miller_loop<F: Base, L: Sparse<F>>(
    factors: usize,
    mut line: impl FnMut(usize, usize) -> L,
) -> MillerValue<F> {
    // The first step is a lone doubling, and would only square and multiply one.
    let first = line(0, 0);
    let mut value = if factors == 2 { first.mul_sparse(&line(0, 1)) } else { first.to_dense() };

    let mut step = 1;
    for run in STEPS[1..].chunk_by(|_, next| *next != Step::Double) {
        value = value.square();
        let mut places =
            (step..step + run.len()).flat_map(|step| (0..factors).map(move |factor| (step, factor)));
        while let Some((step, factor)) = places.next() {
            let one = line(step, factor);
            value = match places.next() {
                Some((step, factor)) => mul_by_line_pair(&value, &one.mul_sparse(&line(step, factor))),
                None => one.mul_dense(&value),
            };
        }
        step += run.len();
    }
    MillerValue(value)
}

const _: () = assert!(matches!(STEPS, [Step::Double, Step::Double, ..]));

impl<F: Base> MillerValue<F> {
    /// The power (q¹² − 1)/N exactly, not a multiple of it: the standard hashes the result's bytes.
    fn final_exponentiation(&self) -> Cyclotomic<F> {
        let unitary = self.0.conjugate_over_self();
        hard_part(&Cyclotomic(unitary.frobenius(2).mul(&unitary)), |element, times| {
            Cyclotomic(element.0.frobenius(times))
        })
    }
}

/// The power (q⁴ − q² + 1)/N, as y0 · y1² · y2⁶ · y3¹² · y4¹⁸ · y5³⁰ · y6³⁶ (Scott, Benger, Charlemagne, Dominguez
/// Perez and Kachisa), written additively.
pub(crate) fn hard_part<G: Group>(f: &G, frobenius: impl Fn(&G, usize) -> G) -> G {
    let ft = mul_by_t(f);
    let ft2 = mul_by_t(&ft);
    let ft3 = mul_by_t(&ft2);
    let y0 = frobenius(f, 1).add(&frobenius(f, 2)).add(&frobenius(f, 3));
    let y1 = f.neg();
    let y2 = frobenius(&ft2, 2);
    let y3 = frobenius(&ft, 1).neg();
    let y4 = ft.add(&frobenius(&ft2, 1)).neg();
    let y5 = ft2.neg();
    let y6 = ft3.add(&frobenius(&ft3, 1)).neg();

    let a = y6.double().add(&y4).add(&y5);
    let b = y3.add(&y5).add(&a).double().add(&a).add(&y2).double();
    b.add(&y1).double().add(&b).add(&y0)
}
