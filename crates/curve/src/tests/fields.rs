use num_bigint::BigUint;
use proptest::collection::vec;
use proptest::prelude::*;

use super::{big, element, isas, residue, value};
use crate::field::{Coords, Field, Modulus, Residue, Ring, Wide, invert_all};
use crate::items::PerLane;
use crate::sm9::fq::{Base, Fq, GAMMA, Q};
use crate::sm9::fq2::Fq2;
use crate::sm9::fq6::Fq6;
use crate::sm9::fq12::{Fq12, POWER_OF_W};
use crate::sm9::scalar::{N, Scalar};

/// Fq12 as plain polynomials modulo w¹² + 2: the reference for the whole tower.
#[derive(Clone, Debug, PartialEq)]
pub struct Polynomial(pub [BigUint; 12]);

impl Polynomial {
    /// Embeds an element of any storey of the tower.
    pub fn of<T: Coords<Field = Fq>>(element: &T) -> Self {
        let mut coefficients: [BigUint; 12] = Default::default();
        for (coordinate, power) in element.coords().iter().zip(POWER_OF_W) {
            coefficients[power] = value(coordinate);
        }
        Self(coefficients)
    }

    pub fn one() -> Self {
        Self::of(&Fq::ONE)
    }

    pub fn mul(&self, other: &Self) -> Self {
        let q = big(&Q::P);
        let mut product: [BigUint; 24] = Default::default();
        for (i, a) in self.0.iter().enumerate() {
            for (j, b) in other.0.iter().enumerate() {
                product[i + j] += a * b;
            }
        }
        Self(core::array::from_fn(|i| (&product[i] + &product[i + 12] * (&q - 2u8)) % &q))
    }

    pub fn pow(&self, exponent: &BigUint) -> Self {
        (0..exponent.bits()).rev().fold(Self::one(), |power, bit| {
            let square = power.mul(&power);
            if exponent.bit(bit) { square.mul(self) } else { square }
        })
    }
}

pub fn prime_field_laws<F: Field>(a: &[Residue<F::Modulus>], b: &[Residue<F::Modulus>]) -> PerLane<()> {
    let p = big(&F::Modulus::P);
    let (x, y) = (F::pack(a), F::pack(b));
    let lazy = outlined!(F, {
        let product = x.add_lazy(&y).mul_wide(&y.add_lazy(&y)).double();
        F::reduce(&x.square_wide().sub(&product).add(&y.widen()))
    });
    let [large, negative] = outlined!(F, {
        let large = x.mul_wide(&y).double().double().double().double();
        [F::reduce(&large), F::reduce(&F::zeroed().widen().sub(&large))]
    });
    let results =
        [x.add(&y), x.sub(&y), x.neg(), x.mul(&y), x.square(), x.times(8), x.invert(), lazy, large, negative];
    let results = results.map(|result| result.unpack::<Residue<F::Modulus>>(a.len()));
    let check_lane = |lane: usize| {
        let (x, y) = (value(&a[lane]), value(&b[lane]));
        let inverse = x.modinv(&p).unwrap_or_default();
        let lazy = &x * &x + (&p - 4u8) * (&x + &y) * &y + &y;
        let (large, negative) = (&x * &y * 16u8, &x * &y * (&p - 16u8));
        let expected =
            [&x + &y, &x + &p - &y, &p - &x, &x * &y, &x * &x, &x * 8u8, inverse, lazy, large, negative];
        assert_eq!(results.each_ref().map(|result| result[lane]), expected.each_ref().map(residue));
    };
    (0..a.len()).map(check_lane).collect()
}

fn extension_laws<R: Ring<Field: Base>, S: Coords<Field = Fq>>(a: &[Fq], b: &[Fq]) {
    let (a, b) = (S::from_coords(|i| a[i]), S::from_coords(|i| b[i]));
    let (x, y) = (R::splat(&a), R::splat(&b));
    let plain = |element: R| Polynomial::of(&element.unpack::<S>(1)[0]);
    assert_eq!(plain(x.mul(&y)), Polynomial::of(&a).mul(&Polynomial::of(&b)));
    assert_eq!(plain(x.square()), plain(x.mul(&x)));
    assert_eq!(plain(x.add(&y).mul(&x.sub(&y))), plain(x.square().sub(&y.square())));
    assert_eq!(plain(x.times(3)), plain(x.double().add(&x)));
    assert_eq!(plain(x.mul(&x.invert()).mul(&x)), plain(x));
}

fn tower_laws<F: Base>(a: &[Fq], b: &[Fq]) {
    extension_laws::<Fq2<F>, Fq2<Fq>>(a, b);
    extension_laws::<Fq6<F>, Fq6<Fq>>(a, b);

    let [x, y] = [a, b].map(|coordinates| Fq12::<F>::splat(&Fq12::<Fq>::from_coords(|i| coordinates[i])));
    let plain = |element: Fq12<F>| Polynomial::of(&element.unpack::<Fq12<Fq>>(1)[0]);
    assert_eq!(plain(x.mul(&y)), plain(x).mul(&plain(y)));
    assert_eq!(plain(x.square()), plain(x).mul(&plain(x)));
    assert_eq!(plain(x.conjugate_over_self().mul(&x)), plain(x.conjugate()));
    assert_eq!(plain(x.frobenius(1).frobenius(2).frobenius(3)), plain(x.conjugate()));
    assert_eq!(plain(x.mul(&y).frobenius(1)), plain(x.frobenius(1).mul(&y.frobenius(1))));
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(1000))]

    #[test]
    fn base_field_matches_big_integers(a in vec(element::<Q>(), 1..=8), b in vec(element::<Q>(), 8)) {
        for isa in isas() {
            across_lanes!(isa, Q, a.len(), |F, items| prime_field_laws::<F>(&a[items.clone()], &b[items]));
        }
    }

    #[test]
    fn scalar_field_matches_big_integers(a in vec(element::<N>(), 1..=8), b in vec(element::<N>(), 8)) {
        for isa in isas() {
            across_lanes!(isa, N, a.len(), |F, items| prime_field_laws::<F>(&a[items.clone()], &b[items]));
        }
    }

    #[test]
    fn a_zero_spoils_no_shared_inversion(mut values in vec(element::<Q>(), 1..=16), zero: prop::sample::Index) {
        *zero.get_mut(&mut values) = Fq::ZERO;
        let expected: Vec<_> = values.iter().map(Fq::invert).collect();
        invert_all(&mut values);
        prop_assert_eq!(values, expected);
    }

    #[test]
    fn wide_integers_reduce(limbs in prop::array::uniform8(prop_oneof![any::<u64>(), Just(u64::MAX)])) {
        prop_assert_eq!(Scalar::from_wide_integer(&limbs), residue(&big(&limbs)));
    }

    #[test]
    fn hashes_reduce_into_one_to_n(multiple: u64, rest in element::<N>(), noise: [u8; 40]) {
        let modulus = big(&N::P) - 1u8;
        let near_a_multiple = (&modulus * multiple + value(&rest)).to_bytes_be();
        let mut padded = [0; 40];
        padded[40 - near_a_multiple.len()..].copy_from_slice(&near_a_multiple);
        for hash in [padded, noise, [0xFF; 40]] {
            prop_assert_eq!(value(&Scalar::from_hash(&hash)), BigUint::from_bytes_be(&hash) % &modulus + 1u8);
        }
    }
}

proptest! {
    #[test]
    fn the_tower_matches_polynomials(a in vec(element::<Q>(), 12), b in vec(element::<Q>(), 12)) {
        for isa in isas() {
            across_lanes!(isa, Q, 1, |F, items| items.map(|_| tower_laws::<F>(&a, &b)).collect::<PerLane<_>>());
        }
    }
}

#[test]
fn the_primes_are_the_standards() {
    assert_eq!(
        format!("{:X}", big(&Q::P)),
        "B640000002A3A6F1D603AB4FF58EC74521F2934B1A7AEEDBE56F9B27E351457D"
    );
    assert_eq!(
        format!("{:X}", big(&N::P)),
        "B640000002A3A6F1D603AB4FF58EC74449F2934B18EA8BEEE56EE19CD69ECF25"
    );
}

#[test]
fn gamma_is_the_frobenius_constant() {
    let q = big(&Q::P);
    assert_eq!(value(&GAMMA[1]), (&q - 2u8).modpow(&((&q - 1u8) / 12u8), &q));
}

#[test]
fn only_integers_below_the_modulus_parse() {
    let bytes = |integer: BigUint| <[u8; 32]>::try_from(integer.to_bytes_be()).unwrap();
    assert_eq!(Fq::from_bytes(&bytes(big(&Q::P) - 1u8)), Some(Fq::ONE.neg()));
    assert_eq!(Fq::from_bytes(&bytes(big(&Q::P))), None);
    assert_eq!(Fq::from_bytes(&[0xFF; 32]), None);
}
