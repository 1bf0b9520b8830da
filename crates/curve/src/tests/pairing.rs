use num_bigint::BigUint;
use proptest::collection::vec;
use proptest::prelude::*;

use super::fields::Polynomial;
use super::groups::gt_generator;
use super::{big, element, isas, value};
use crate::field::{Modulus, Ring};
use crate::isa::Isa;
use crate::items::PerLane;
use crate::multiply::Group;
use crate::multiply::fixed_base::Entry;
use crate::sm9::cyclotomic::Gt;
use crate::sm9::element::Element;
use crate::sm9::fq::{Q, T};
use crate::sm9::g1::{G1, G1Sum};
use crate::sm9::g2::G2;
use crate::sm9::pairing::{pairing_each, pairing_product_each, stored_pairing_each};
use crate::sm9::scalar::{N, Scalar};
use crate::sm9::stored_lines::StoredLines;

/// The textbook pairing: affine points, binary digits, dense products and one plain power.
fn plain_pairing(p: &G1, q: &G2) -> Polynomial {
    let line = |point: &mut G2, other: G2| {
        let slope = match point.equals(&other) {
            true => point.x.square().times(3).mul(&point.y.double().invert()),
            false => other.y.sub(&point.y).mul(&other.x.sub(&point.x).invert()),
        };
        let (constant, w2) = (slope.mul(&point.x).sub(&point.y), slope.scale(&p.x).neg());
        let x = slope.square().sub(&point.x).sub(&other.x);
        *point = G2 { x, y: constant.sub(&slope.mul(&x)) };
        let mut line = Polynomial::of(&constant);
        (line.0[2], line.0[8], line.0[3]) = (value(&w2.c0), value(&w2.c1), value(&p.y));
        line
    };
    let (mut point, mut product) = (*q, Polynomial::one());
    let count = BigUint::from(T) * 6u8 + 2u8;
    for bit in (0..count.bits() - 1).rev() {
        let itself = point;
        product = product.mul(&product).mul(&line(&mut point, itself));
        if count.bit(bit) {
            product = product.mul(&line(&mut point, *q));
        }
    }
    product = product.mul(&line(&mut point, q.frobenius()));
    product = product.mul(&line(&mut point, q.frobenius().frobenius().neg()));
    product.pow(&((big(&Q::P).pow(12) - 1u8) / big(&N::P)))
}

fn nonzero() -> impl Strategy<Value = Scalar> + Clone {
    element::<N>().prop_filter("zero", |scalar| !scalar.is_zero())
}

fn multiples<E: Element>(base: E, scalars: &[Scalar]) -> PerLane<E> {
    E::mul_each(Isa::PORTABLE, &vec![base; scalars.len()], scalars)
}

fn bytes(values: &[Gt]) -> Vec<[u8; 384]> {
    values.iter().map(Gt::to_bytes).collect()
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(3))]

    #[test]
    fn matches_the_textbook_pairing(a in nonzero(), b in nonzero()) {
        let (p, q) = (multiples(G1::GENERATOR, &[a]), multiples(G2::GENERATOR, &[b]));
        prop_assert_eq!(Polynomial::of(&pairing_each(Isa::PORTABLE, &p, &q)[0]), plain_pairing(&p[0], &q[0]));
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(12))]

    #[test]
    fn is_bilinear_with_fresh_and_stored_lines(pairs in vec((nonzero(), nonzero()), 1..=8)) {
        let (a, b): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
        let products: Vec<_> = pairs.iter().map(|(a, b)| a.mul(b)).collect();
        let expected = bytes(&multiples(gt_generator(), &products));
        let (p, q) = (multiples(G1::GENERATOR, &a), multiples(G2::GENERATOR, &b));
        let sums: Vec<G1Sum> = p.iter().map(|&point| point.into()).collect();
        for isa in isas() {
            prop_assert_eq!(&bytes(&pairing_each(isa, &p, &q)), &expected);
            let lines = StoredLines::of_each(isa, &q);
            prop_assert_eq!(&bytes(&stored_pairing_each(isa, &sums, &lines.iter().collect::<Vec<_>>())), &expected);
        }
    }

    #[test]
    fn products_count_infinity_as_one(a in vec(element::<N>(), 5), b in vec(element::<N>(), 5), s in nonzero()) {
        let (mut a, mut b) = (a, b);
        (a[1], b[2], a[3], b[3]) = (Scalar::ZERO, Scalar::ZERO, Scalar::ZERO, Scalar::ZERO);
        let exponents: Vec<_> = a.iter().zip(&b).map(|(a, b)| a.add(&b.mul(&s))).collect();
        let lines = [G2::GENERATOR, multiples(G2::GENERATOR, &[s])[0]].map(|point| StoredLines::new(&point));
        let [a, b] = [a, b].map(|scalars| G1Sum::multiple_each(Isa::PORTABLE, &[G1::GENERATOR; 5], &scalars));
        for isa in isas() {
            let product = pairing_product_each(isa, [&a, &b], lines.each_ref());
            prop_assert_eq!(bytes(&product), bytes(&multiples(gt_generator(), &exponents)));
        }
    }
}

#[test]
fn is_not_degenerate() {
    let generator = gt_generator();
    assert!(!generator.equals(&Gt::one()) && generator.add(&generator.neg()).equals(&Gt::one()));
}
