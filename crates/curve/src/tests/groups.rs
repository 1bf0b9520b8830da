use std::sync::LazyLock;

use num_bigint::{BigInt, BigUint};
use proptest::collection::vec;
use proptest::prelude::*;
use smaccel_base::Error;

use super::{big, element, isas, value};
use crate::field::{Coords, Modulus, Ring};
use crate::isa::Isa;
use crate::multiply::Group;
use crate::multiply::fixed_base::Table;
use crate::sm9::cyclotomic::{Cyclotomic, Gt};
use crate::sm9::element::Element;
use crate::sm9::fq::{Fq, Q, T};
use crate::sm9::fq12::Fq12;
use crate::sm9::g1::{G1, G1Sum};
use crate::sm9::g2::G2;
use crate::sm9::lattice::{GLS, GLV, Lattice};
use crate::sm9::pairing::pairing_each;
use crate::sm9::point::Projective;
use crate::sm9::scalar::{N, Scalar};

pub fn gt_generator() -> Gt {
    pairing_each(Isa::PORTABLE, &[G1::GENERATOR], &[G2::GENERATOR])[0]
}

static TABLES: LazyLock<[Table<Q>; 3]> =
    LazyLock::new(|| [G1::GENERATOR.table(), G2::GENERATOR.table(), gt_generator().table()]);

/// Binary multiplication that uses the addition law alone.
fn repeated_addition<G: Group>(base: &G, scalar: &Scalar) -> G {
    let integer = value(scalar);
    (0..256).rev().fold(base.add(&base.neg()), |sum, bit| {
        let doubled = sum.add(&sum);
        if integer.bit(bit) { doubled.add(base) } else { doubled }
    })
}

fn multiplication_laws<E: Element>(
    base: E,
    table: &Table<Q>,
    plain: impl Fn(&Scalar) -> E,
    scalars: &[Scalar],
) {
    let bytes = |elements: &[E]| elements.iter().map(|e| e.to_bytes().as_ref().to_vec()).collect::<Vec<_>>();
    let expected: Vec<E> = scalars.iter().map(&plain).collect();
    let shifted: Vec<Scalar> = scalars.iter().map(|k| k.square().add(&Scalar::ONE.times(2))).collect();
    let products: Vec<Scalar> = scalars.iter().zip(&shifted).map(|(a, b)| a.mul(b)).collect();
    for isa in isas() {
        assert_eq!(bytes(&E::mul_table_each(isa, table, scalars)), bytes(&expected), "{isa:?}");
        assert_eq!(
            bytes(&E::mul_each(isa, &vec![base; scalars.len()], scalars)),
            bytes(&expected),
            "{isa:?}"
        );
        let one_by_one: Vec<E> = scalars.chunks(1).flat_map(|k| E::mul_table_each(isa, table, k)).collect();
        assert_eq!(bytes(&one_by_one), bytes(&expected), "{isa:?}");
        let twice = E::mul_each(isa, &E::mul_table_each(isa, table, &shifted), scalars);
        assert_eq!(bytes(&twice), bytes(&E::mul_table_each(isa, table, &products)), "{isa:?}");
    }
    for (element, _) in expected.iter().zip(scalars).filter(|(_, k)| !k.is_zero()) {
        assert!(E::from_bytes(element.to_bytes().as_ref()).unwrap().equals(element));
    }
}

fn decomposition_is_short_and_right<const D: usize>(lattice: &Lattice<D>, lambda: BigInt, scalar: &Scalar) {
    let signed = |limbs: [u64; 3]| BigInt::from_signed_bytes_le(&limbs.map(u64::to_le_bytes).concat());
    let parts = lattice.decompose(scalar).map(signed);
    let sum = parts.iter().rev().fold(BigInt::ZERO, |sum, part| sum * &lambda + part);
    assert_eq!((sum - BigInt::from(value(scalar))) % BigInt::from(big(&N::P)), BigInt::ZERO);
    assert!(parts[0].bit(0));
    for part in &parts[1..] {
        assert!(part.magnitude() * 2u8 + parts[0].magnitude() < BigUint::from(1u8) << lattice.columns);
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(24))]

    #[test]
    fn g1_multiples_agree(scalars in vec(element::<N>(), 1..=8)) {
        let plain = |k: &Scalar| repeated_addition(&G1Sum::from(G1::GENERATOR), k).to_affine();
        multiplication_laws(G1::GENERATOR, &TABLES[0], plain, &scalars);
    }

    #[test]
    fn g2_multiples_agree(scalars in vec(element::<N>(), 1..=8)) {
        let plain = |k: &Scalar| repeated_addition(&Projective::from(G2::GENERATOR), k).to_affine();
        multiplication_laws(G2::GENERATOR, &TABLES[1], plain, &scalars);
    }

    #[test]
    fn gt_powers_agree(scalars in vec(element::<N>(), 1..=8)) {
        let base = gt_generator();
        multiplication_laws(base, &TABLES[2], |k| repeated_addition(&base, k), &scalars);
    }

    #[test]
    fn addition_is_complete_and_associative(scalars in prop::array::uniform3(element::<N>())) {
        let [a, b, c] = scalars.map(|k| repeated_addition(&G1Sum::from(G1::GENERATOR), &k));
        let same = |left: G1Sum, right: G1Sum| !left.y.is_zero() && left.to_affine().equals(&right.to_affine());
        let infinity = a.add(&a.neg());
        prop_assert!(infinity.z.is_zero() && same(infinity.double(), infinity));
        prop_assert!(same(a.add(&b).add(&c), c.add(&b).add(&a)));
        prop_assert!(same(a.add(&a), a.double()) && same(a.add(&infinity), a));
        prop_assert!(same(infinity.add_affine(&G1::GENERATOR), G1::GENERATOR.into()));
    }

    #[test]
    fn compressed_points_parse(scalar in element::<N>().prop_filter("zero", |k| !k.is_zero())) {
        let point = G1::mul_each(Isa::PORTABLE, &[G1::GENERATOR], &[scalar])[0];
        let mut bytes = point.to_bytes();
        bytes[0] = 2 + (bytes[64] & 1);
        prop_assert!(G1::from_bytes(&bytes[..33]).unwrap().equals(&point));
    }

    #[test]
    fn gt_refuses_the_rest_of_fq12(coordinates in vec(any::<[u64; 4]>(), 12)) {
        let element = Fq12::<Fq>::from_coords(|i| Fq::from_integer(&coordinates[i]));
        let unitary = element.conjugate_over_self();
        let cyclotomic = unitary.frobenius(2).mul(&unitary);
        for outsider in [element, unitary, cyclotomic, bytemuck::Zeroable::zeroed()] {
            prop_assert_eq!(Gt::from_bytes(&Cyclotomic(outsider).to_bytes()).err(), Some(Error::NotInSubgroup));
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(5000))]

    #[test]
    fn decompositions_are_short_and_right(scalar in element::<N>()) {
        let (t, n) = (BigInt::from(T), BigInt::from(big(&N::P)));
        let cube_root = -(&t * &t * 6u8 + &t * 4u8 + 1u8) * (&t * 2u8 + 1u8).modinv(&n).unwrap();
        decomposition_is_short_and_right(&GLV, cube_root, &scalar);
        decomposition_is_short_and_right(&GLS, big(&Q::P).into(), &scalar);
    }
}

#[test]
fn gt_refuses_one_and_elements_of_order_thirteen() {
    use super::fields::Polynomial;
    assert_eq!(Gt::from_bytes(&Gt::one().to_bytes()).err(), Some(Error::Infinity));

    let seed = Polynomial(core::array::from_fn(|i| BigUint::from(i * i + 3)));
    let small = seed.pow(&((big(&Q::P).pow(12) - 1u8) / 13u8));
    assert!(small != Polynomial::one() && small.pow(&13u8.into()) == Polynomial::one());
    let small = Gt::from_coords(|i| super::residue(&small.0[crate::sm9::fq12::POWER_OF_W[i]]));
    for outsider in [small, small.mul(&gt_generator())] {
        assert_eq!(Gt::from_bytes(&outsider.to_bytes()).err(), Some(Error::NotInSubgroup));
    }
}
