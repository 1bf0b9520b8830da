//! One element of Fq12 = Fq2\[w\] / (w⁶ − u), shared among lanes: lane k has the coefficient of wᵏ.
//!
//! A product then takes six rounds of products in Fq2, where a lane by itself takes eighteen.

use alloc::vec::Vec;

use super::cyclotomic::{Cyclotomic, Gt, hard_part};
use super::fq::{Base, Fq, GAMMA};
use super::fq2::Fq2;
use super::fq6::Fq6;
use super::fq12::Fq12;
use super::g1::G1;
use super::g2::G2;
use super::line::{LineArgument, LineWalk, MonicLine, STEPS, Step};
use super::point::Affine;
use super::scalar::Scalar;
use super::stored_lines::StoredLines;
use super::variable_base::{Endomorphism, mul_gls};
use crate::field::{Coords, CrossLane, Indices, Mask, Ring, Wide};
use crate::items::MAX_LANES;
use crate::multiply::Group;
use crate::wiped::Wiped;

pub trait CrossLaneBase: Base + CrossLane {}

impl<F: Base + CrossLane> CrossLaneBase for F {}

/// As a [`Group`] it must be in the cyclotomic subgroup.
#[derive(Clone, Copy)]
#[repr(C)]
struct PackedFq12<F>(Fq2<F>);

made_of_field_elements!(PackedFq12<F: CrossLaneBase>);

const ODD_POWERS: Mask = 0b10_1010;

/// For each power of w, a coefficient of each factor, and whether their product wraps past w⁶ and so gains a u.
struct Round {
    left: Indices,
    right: Indices,
    wraps: Mask,
}

const fn round(pairs: [(u8, u8); 6]) -> Round {
    let (mut round, mut lane) = (Round { left: [0; MAX_LANES], right: [0; MAX_LANES], wraps: 0 }, 0);
    while lane < 6 {
        (round.left[lane], round.right[lane]) = pairs[lane];
        round.wraps |= ((pairs[lane].0 + pairs[lane].1 >= 6) as Mask) << lane;
        lane += 1;
    }
    round
}

/// The round that multiplies by the left factor's coefficient of this power.
const fn shift(power: u8) -> Round {
    let (mut pairs, mut lane) = ([(power, 0); 6], 0);
    while lane < 6 {
        pairs[lane].1 = (lane as u8 + 6 - power) % 6;
        lane += 1;
    }
    round(pairs)
}

const PRODUCT: [Round; 6] = [shift(0), shift(1), shift(2), shift(3), shift(4), shift(5)];

/// The last two rounds count twice.
const SQUARE: [Round; 4] = [
    round([(0, 0), (0, 1), (1, 1), (0, 3), (2, 2), (0, 5)]),
    round([(3, 3), (1, 0), (4, 4), (3, 0), (5, 5), (5, 0)]),
    round([(1, 5), (2, 5), (0, 2), (1, 2), (0, 4), (1, 4)]),
    round([(2, 4), (3, 4), (3, 5), (4, 5), (1, 3), (2, 3)]),
];

/// The three squares in Fq4 of Granger and Scott's squaring, each in the lanes that need it.
const SQUARES_IN_FQ4: [Round; 2] = [
    round([(0, 0), (2, 5), (1, 1), (0, 3), (2, 2), (1, 4)]),
    round([(3, 3), (5, 2), (4, 4), (3, 0), (5, 5), (4, 1)]),
];

/// Lane k takes the coefficient in lane `from[k]`.
#[inline(always)]
fn permute<F: CrossLaneBase>(value: &Fq2<F>, from: &Indices) -> Fq2<F> {
    inlined!(F, Fq2 { c0: value.c0.permute(from), c1: value.c1.permute(from) })
}

/// A right factor, and its product with u.
struct Factor<'a, F>(&'a Fq2<F>, Fq2<F>);

impl<'a, F: CrossLaneBase> Factor<'a, F> {
    #[inline(always)]
    fn of(value: &'a PackedFq12<F>) -> Self {
        Self(&value.0, value.0.mul_by_u())
    }

    /// Lane k takes the coefficient `round.right[k]`, times u where the round wraps.
    #[inline(always)]
    fn arranged(&self, round: &Round) -> Fq2<F> {
        permute(self.0, &round.right).select(&permute(&self.1, &round.right), round.wraps)
    }

    #[inline(always)]
    fn sum_of_rounds(&self, left: &Fq2<F>, rounds: &[Round]) -> Fq2<F::Wide> {
        let mut sum = permute(left, &rounds[0].left).mul_wide(&self.arranged(&rounds[0]));
        for round in &rounds[1..] {
            sum = sum.add(&permute(left, &round.left).mul_wide(&self.arranged(round)));
        }
        sum
    }
}

impl<F: CrossLaneBase> PackedFq12<F> {
    /// The even powers of w come from `c0`, and the odd from `c1`. Lanes 6 and 7 are spare.
    fn of(Fq12 { c0: even, c1: odd }: &Fq12<Fq>) -> Self {
        Self(Fq2::pack(&[even.c0, odd.c0, even.c1, odd.c1, even.c2, odd.c2]))
    }

    fn to_dense(self) -> Fq12<Fq> {
        let powers = self.0.unpack::<Fq2<Fq>>(6);
        let [c0, c1] =
            [0, 1].map(|first| Fq6 { c0: powers[first], c1: powers[first + 2], c2: powers[first + 4] });
        Fq12 { c0, c1 }
    }

    fn square(&self) -> Self {
        outlined!(F, {
            let factor = Factor::of(self);
            let cross = factor.sum_of_rounds(&self.0, &SQUARE[2..]).double();
            Self(Fq2::reduce(&factor.sum_of_rounds(&self.0, &SQUARE[..2]).add(&cross)))
        })
    }

    /// The product with `w0 + w2·w² + w3·w³`, whose coefficients fill their lanes. A monic line has no `w3`.
    fn mul_by_line(&self, w0: &Fq2<F>, w2: &Fq2<F>, w3: Option<&Fq2<F>>) -> Self {
        outlined!(F, {
            let factor = Factor::of(self);
            let shifted = factor.arranged(&PRODUCT[3]);
            let last = match w3 {
                Some(w3) => w3.mul_wide(&shifted),
                None => shifted.widen(),
            };
            Self(Fq2::reduce(
                &w0.mul_wide(&self.0).add(&w2.mul_wide(&factor.arranged(&PRODUCT[2]))).add(&last),
            ))
        })
    }

    fn frobenius(&self, times: usize) -> Self {
        let constants = |first: usize| F::gather(|lane| &GAMMA[(first + lane) * times % 12]);
        Self(Fq2 { c0: self.0.c0.mul(&constants(0)), c1: self.0.c1.mul(&constants(6)) })
    }

    fn final_exponentiation(self) -> Gt {
        let unitary = Self::of(&self.to_dense().conjugate_over_self());
        Cyclotomic(hard_part(&unitary.frobenius(2).add(&unitary), Self::frobenius).to_dense())
    }
}

impl<F: CrossLaneBase> Group for PackedFq12<F> {
    fn add(&self, other: &Self) -> Self {
        outlined!(F, Self(Fq2::reduce(&Factor::of(other).sum_of_rounds(&self.0, &PRODUCT))))
    }

    fn double(&self) -> Self {
        outlined!(F, {
            let squares = Factor::of(self).sum_of_rounds(&self.0, &SQUARES_IN_FQ4);
            Self(Fq2::reduce(&squares.sub(&self.neg().0.widen()).double().add(&squares)))
        })
    }

    #[inline(always)]
    fn neg(&self) -> Self {
        Self(self.0.select(&self.0.neg(), ODD_POWERS))
    }
}

impl<F: CrossLaneBase> Endomorphism for PackedFq12<F> {
    fn endomorphism(&self) -> Self {
        self.frobenius(1)
    }
}

fn pair_by<F: CrossLaneBase>(mut mul_by_lines: impl FnMut(PackedFq12<F>, usize) -> PackedFq12<F>) -> Gt {
    let mut value = mul_by_lines(PackedFq12::of(&Gt::one().0), 0);
    for (number, step) in STEPS.iter().enumerate().skip(1) {
        value = mul_by_lines(if *step == Step::Double { value.square() } else { value }, number);
    }
    value.final_exponentiation()
}

pub fn pairing<F: CrossLaneBase>(p: &G1, q: &G2) -> Gt {
    let (point, mut walk) = (Affine::<F>::splat(p), LineWalk::new(Affine::splat(q)));
    pair_by::<F>(|value, step| {
        let line = walk.next(STEPS[step]).at(&point);
        value.mul_by_line(&line.w0, &line.w2, Some(&line.w3))
    })
}

/// The product of each argument's pairing with its lines, which are evaluated eight at a time.
pub fn stored_pairing<'a, F: CrossLaneBase>(
    factors: impl Iterator<Item = (LineArgument<Fq>, &'a StoredLines)>,
) -> Gt {
    let evaluate = |(argument, lines): (LineArgument<Fq>, &StoredLines)| {
        let argument = LineArgument::<F>::splat(&argument);
        Wiped(lines.0.chunks(MAX_LANES).map(|lines| MonicLine::pack(lines).at(&argument)).collect())
    };
    let factors: Vec<Wiped<MonicLine<F>>> = factors.map(evaluate).collect();
    pair_by::<F>(|value, step| {
        // This step's line moves from its own lane into all eight.
        let lane = [(step % MAX_LANES) as u8; MAX_LANES];
        factors.iter().map(|lines| &lines[step / MAX_LANES]).fold(value, |value, lines| {
            value.mul_by_line(&permute(&lines.w0, &lane), &permute(&lines.w2, &lane), None)
        })
    })
}

pub fn power<F: CrossLaneBase>(base: &Gt, scalar: &Scalar) -> Gt {
    let in_every_lane = zeroize::Zeroizing::new([*scalar; MAX_LANES]);
    Cyclotomic(mul_gls(&PackedFq12::<F>::of(&base.0), &*in_every_lane).to_dense())
}
