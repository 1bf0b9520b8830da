use num_bigint::BigInt;
use proptest::collection::vec;
use proptest::prelude::*;

use super::affine::Affine;
use super::jacobian::Jacobian;
use super::steps::{Recoding, multiple};
use super::*;
use crate::field::{Coords, Ring};
use crate::isa::Isa;
use crate::items::PerLane;
use crate::multiply::Group;
use crate::multiply::fixed_base::Entry;
use crate::multiply::recode::naf_vartime;
use crate::tests::fields::prime_field_laws;
use crate::tests::{big, element, isas, value};

const INFINITY: Point = Point { x: Fp::ZERO, y: Fp::ZERO };

/// The textbook's affine law, with its special cases.
fn plain_add(a: Point, b: Point) -> Point {
    let slope = match () {
        _ if a == INFINITY => return b,
        _ if b == INFINITY => return a,
        _ if a == b => a.x.square().sub(&Fp::ONE).times(3).mul(&a.y.double().invert()),
        _ if a.x == b.x => return INFINITY,
        _ => b.y.sub(&a.y).mul(&b.x.sub(&a.x).invert()),
    };
    let x = slope.square().sub(&a.x).sub(&b.x);
    Point { x, y: slope.mul(&a.x.sub(&x)).sub(&a.y) }
}

fn plain_mul(base: Point, scalar: &Scalar) -> Point {
    let integer = value(scalar);
    (0..256).rev().fold(INFINITY, |sum, bit| {
        plain_add(plain_add(sum, sum), if integer.bit(bit) { base } else { INFINITY })
    })
}

fn assert_multiples_are_right(base: Point, scalars: &[Scalar]) {
    let expected = |base| scalars.iter().map(|k| plain_mul(base, k)).collect::<PerLane<_>>();
    let (of_base, of_generator) = (expected(base), expected(Point::GENERATOR));
    generator_table_bytes();
    for isa in isas() {
        assert!(base_mul_each(isa, scalars) == of_generator, "{isa:?} {scalars:?}");
        assert!(mul_each(isa, &vec![base; scalars.len()], scalars) == of_base, "{isa:?} {scalars:?}");
    }
    for recoding in [Recoding::Binary, Recoding::Naf, Recoding::WidthFiveNaf, Recoding::ConstantTimeWindows] {
        for (scalar, expected) in scalars.iter().zip(&of_base) {
            assert!(multiple(Isa::PORTABLE, recoding, &base, scalar) == *expected, "{recoding:?} {scalar:?}");
        }
    }
}

fn point() -> impl Strategy<Value = Point> {
    any::<[u8; 32]>().prop_map(|bytes| base_mul_each(Isa::PORTABLE, &[Scalar::from_any_bytes(&bytes)])[0])
}

fn addition_is_complete<F: Base>(a: Point, b: Point) {
    let jacobian = |point: Point, z: &Fp| {
        let z = if point == INFINITY { Fp::ZERO } else { *z };
        Jacobian::<F>::splat(&Jacobian {
            x: point.x.mul(&z.square()),
            y: point.y.mul(&z.square()).mul(&z),
            z,
        })
    };
    let affine = |sum: Jacobian<F>| sum.to_affine().unpack::<Point>(1)[0];
    for left in [a, INFINITY] {
        for right in [a, a.neg(), b, INFINITY] {
            let expected = plain_add(left, right);
            assert!(affine(jacobian(left, &a.x).add(&jacobian(right, &b.y))) == expected);
            assert!(
                right == INFINITY
                    || affine(jacobian(left, &a.x).add_affine(&Affine::splat(&right))) == expected
            );
        }
        assert!(affine(jacobian(left, &b.x).double()) == plain_add(left, left));
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(2000))]

    #[test]
    fn the_fields_match_big_integers(a in vec(element::<P>(), 1..=8), b in vec(element::<P>(), 8)) {
        for isa in isas() {
            across_sm2_lanes!(isa, a.len(), |F, items| prime_field_laws::<F>(&a[items.clone()], &b[items]));
        }
    }

    #[test]
    fn scalars_match_big_integers(a in element::<N>(), b in element::<N>()) {
        prime_field_laws::<Scalar>(&[a], &[b]);
    }

    #[test]
    fn nafs_are_sparse_and_right(scalar in element::<N>(), width in 2..=7usize) {
        let digits: [i8; 257] = naf_vartime(&scalar.to_integer(), width);
        prop_assert_eq!(digits.iter().rev().fold(BigInt::ZERO, |sum, &digit| 2 * sum + digit), value(&scalar).into());
        prop_assert!(digits.iter().all(|&digit| digit == 0 || digit % 2 != 0 && digit.unsigned_abs() < 1 << (width - 1)));
        prop_assert!(digits.windows(width).all(|window| window.iter().filter(|&&digit| digit != 0).count() <= 1));
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(24))]

    #[test]
    fn multiples_match_the_affine_law(base in point(), scalars in vec(element::<N>(), 1..=8)) {
        assert_multiples_are_right(base, &scalars);
    }

    #[test]
    fn addition_is_right_in_every_exceptional_case(a in point(), b in point()) {
        for isa in isas() {
            across_sm2_lanes!(isa, 1, |F, items| items.map(|_| addition_is_complete::<F>(a, b)).collect::<PerLane<_>>());
        }
    }

    #[test]
    fn every_form_of_a_point_parses(point in point()) {
        let (bytes, mut hybrid) = (point.to_bytes(), point.to_bytes());
        hybrid[0] = 6 + (bytes[64] & 1);
        for form in [&bytes[..], &bytes[1..], &hybrid, &point.to_compressed_bytes()] {
            prop_assert!(Point::from_bytes(form) == Ok(point));
        }
        hybrid[0] ^= 1;
        prop_assert!(Point::from_bytes(&hybrid).is_err());
    }
}

impl core::fmt::Debug for Point {
    fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(formatter, "({:?}, {:?})", self.x, self.y)
    }
}

/// These are where a last addition meets an equal or an opposite point.
#[test]
fn scalars_that_wrap_around_the_order_are_right() {
    let small = (0..=66).map(|k| Scalar::from_integer(&[k, 0, 0, 0]));
    let top_windows =
        (1..32u64).step_by(2).map(|digit| Scalar::from_integer(&[0, 0, 0, 1 << 61]).times(digit as u8));
    let scalars: Vec<_> = small.chain(top_windows).flat_map(|k| [k, k.neg()]).collect();
    // A pair takes the ladder and the cross-lane sums.
    let groups = scalars.chunks(8).chain(scalars.chunks(2));
    groups.for_each(|scalars| assert_multiples_are_right(Point::GENERATOR, scalars));
}

#[test]
fn an_x_above_the_order_is_compared_modulo_the_order() {
    let compressed = |excess: u8| [&[2][..], &(big(&N::P) + excess).to_bytes_be()].concat();
    let (excess, point) =
        (0..).find_map(|excess| Some((excess, Point::from_bytes(&compressed(excess)).ok()?))).unwrap();
    let x = [excess, excess + 1].map(|x| Scalar::ONE.times(x));
    for isa in isas() {
        assert_eq!(
            sum_has_x_each(isa, &[Scalar::ZERO; 2], &[Scalar::ONE; 2], &[point; 2], &x)[..],
            [true, false]
        );
    }
}
