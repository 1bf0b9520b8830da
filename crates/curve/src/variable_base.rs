//! Multiples of a base that has no table, for G1, G2 and GT alike. GT too is written additively here.

use crate::coords::{Coords, wipe};
use crate::field::Field;
use crate::fq::T;
use crate::recode::{self, Digit};
use crate::scalar::Scalar;

pub trait Group: Coords {
    fn add(&self, other: &Self) -> Self;
    fn double(&self) -> Self;
    fn neg(&self) -> Self;
}

/// A group with a cheap map that acts on its subgroup of prime order as a known scalar.
pub trait Endomorphism: Group {
    fn endomorphism(&self) -> Self;
}

/// `[k]base` in G1, by the two-dimensional split: 128 doublings.
pub fn mul_glv<G: Endomorphism>(base: &G, scalars: &[Scalar]) -> G {
    // Two columns are worth P + {0, −1, 2, 1}·λP if their signs differ, and 3P + {0, 1, 2, 3}·λP if not.
    let twice = base.double();
    let thrice = twice.add(base);
    let [one, two, three] = [base, &twice, &thrice].map(G::endomorphism);
    let mut table = [
        *base,
        base.add(&one.neg()),
        base.add(&two),
        base.add(&one),
        thrice,
        thrice.add(&one),
        thrice.add(&two),
        thrice.add(&three),
    ];
    sum_columns(&mut table, &recode::glv_column_pairs(scalars).0, 2)
}

/// `[k]base` in G2 or GT, by the four-dimensional split: 65 doublings.
pub fn mul_gls<G: Endomorphism>(base: &G, scalars: &[Scalar]) -> G {
    let mut table = [*base; 8];
    let mut image = *base;
    for half in [1, 2, 4] {
        image = image.endomorphism();
        for i in 0..half {
            table[half + i] = table[i].add(&image);
        }
    }
    sum_columns(&mut table, &recode::gls_columns(scalars).0, 1)
}

fn sum_columns<G: Group>(table: &mut [G; 8], digits: &[Digit], doublings: usize) -> G {
    let mut sum = signed_entry(table, &digits[digits.len() - 1]);
    for digit in digits.iter().rev().skip(1) {
        for _ in 0..doublings {
            sum = sum.double();
        }
        sum = sum.add(&signed_entry(table, digit));
    }
    wipe(table);
    sum
}

fn signed_entry<G: Group>(table: &[G; 8], digit: &Digit) -> G {
    let entry = scan(table, digit);
    entry.select(&entry.neg(), digit.negative)
}

/// The entry at the digit's index. It reads every entry.
pub fn scan<G: Coords, const N: usize>(table: &[G; N], digit: &Digit) -> G {
    let masks: [_; N] = core::array::from_fn(|index| digit.lanes_at(index as u8, G::Field::LANES));
    outlined!(G::Field, {
        let mut entry = table[0];
        for (i, found) in entry.coords_mut().iter_mut().enumerate() {
            for index in 1..N {
                *found = found.blend(&table[index].coords()[i], masks[index]);
            }
        }
        entry
    })
}

/// The curve's parameter t, in digits 0, ±1 and ±3. The top one is 3.
pub const T_DIGITS: [i8; 62] = recode::naf_vartime(&[T], 3);
const _: () = assert!(T_DIGITS[61] == 3);

/// `[t]base`.
pub fn mul_by_t<G: Group>(base: &G) -> G {
    let thrice = base.double().add(base);
    let mut sum = thrice;
    for digit in T_DIGITS.iter().rev().skip(1) {
        sum = sum.double();
        let multiple = if digit.abs() == 3 { &thrice } else { base };
        match digit.signum() {
            1 => sum = sum.add(multiple),
            -1 => sum = sum.add(&multiple.neg()),
            _ => {}
        }
    }
    sum
}

/// `(t + 1) + t·ψ + t·ψ² − 2t·ψ³` applied to `element`.
///
/// On the twist, and in the cyclotomic subgroup, this is the identity for exactly the elements of order N
/// (Dai, Lin, Zhao and Zhou).
pub fn subgroup_residue<G: Endomorphism>(element: &G) -> G {
    let multiple = mul_by_t(element);
    let mut sum = multiple.double().neg();
    for _ in 0..3 {
        sum = sum.endomorphism().add(&multiple);
    }
    sum.add(element)
}
