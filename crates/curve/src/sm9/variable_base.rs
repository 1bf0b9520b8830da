//! Multiples of a base that has no table, for G1, G2 and GT alike. GT too is written additively here.

use smaccel_base::internals::wipe;

use super::fq::T;
use super::lattice::{gls_columns, glv_column_pairs};
use super::scalar::Scalar;
use crate::multiply::recode::{Digit, naf_vartime};
use crate::multiply::{Group, scan};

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
    sum_columns(&mut table, &glv_column_pairs(scalars).0, 2)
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
    sum_columns(&mut table, &gls_columns(scalars).0, 1)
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

/// The curve's parameter t, in digits 0, ±1 and ±3. The top one is 3.
pub const T_DIGITS: [i8; 62] = naf_vartime(&[T], 3);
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
/// (ePrint 2022/348, sections 3 and 5.1, as gnark-crypto's `IsInSubGroup` for BN254 gives it).
pub fn subgroup_residue<G: Endomorphism>(element: &G) -> G {
    let multiple = mul_by_t(element);
    let mut sum = multiple.double().neg();
    for _ in 0..3 {
        sum = sum.endomorphism().add(&multiple);
    }
    sum.add(element)
}
