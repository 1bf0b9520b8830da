//! Constant-time inversion by Bernstein and Yang's division steps ("safegcd").
//!
//! libsecp256k1's `doc/safegcd_implementation.md` derives the method. With δ starting at one half, 590 steps suffice
//! for 256 bits, as its `secp256k1_modinv32` says. This takes 600, sixty at a time.

use super::{Modulus, Residue};
use crate::limbs;

const STEPS: usize = 60;
const PACKED_STEPS: usize = 15;
const ROUNDS: usize = 10;
const LIMB_MASK: i64 = (1 << STEPS) - 1;

/// Limbs of 60 bits; the last carries the sign.
type Signed = [i64; 5];

/// How sixty steps combine `f` and `g` into the new `f`, or the new `g`, times 2^60.
type Row = [i64; 2];

pub fn invert<M: Modulus>(value: &Residue<M>) -> Residue<M> {
    let signed = |limbs: &[u64; 4]| -> Signed { limbs::split::<5>(limbs, 0, STEPS).map(|limb| limb as i64) };
    let prime = signed(&M::P);

    // Invariant: d · value = f · R² and e · value = g · R², so the result is in Montgomery form.
    let (mut f, mut g) = (prime, signed(&value.0));
    let (mut d, mut e) = ([0; 5], signed(&M::R2));
    // ζ = −(δ + ½), whose sign bit says whether δ is positive.
    let mut zeta = -1;
    for _ in 0..ROUNDS {
        let rows = division_steps(&mut zeta, f[0], g[0]);
        [f, g] = [combine(rows[0], &f, &g, 0, &prime), combine(rows[1], &f, &g, 0, &prime)];
        let multiples =
            rows.map(|row| apply(row, d[0], e[0]).wrapping_mul(M::NEG_INVERSE as i64) & LIMB_MASK);
        [d, e] =
            [combine(rows[0], &d, &e, multiples[0], &prime), combine(rows[1], &d, &e, multiples[1], &prime)];
    }

    // Now f = ±1. Each round added at most P to |d|, so 16P makes ±d positive.
    let sign = (f[4] >> 63) | 1;
    let positive = combine([sign << STEPS, 0], &d, &e, 0, &prime);
    let mut integer = limbs::join(&positive.map(|limb| limb as u64), STEPS);
    integer[4] = (positive[4] >> (256 - 4 * STEPS)) as u64;
    Residue::from_small_multiple(&limbs::add(&integer, &limbs::mul(&M::P, &[16])).0)
}

fn apply(row: Row, a: i64, b: i64) -> i64 {
    row[0].wrapping_mul(a).wrapping_add(row[1].wrapping_mul(b))
}

fn division_steps(zeta: &mut i64, mut f: i64, mut g: i64) -> [Row; 2] {
    let mut rows = [[1, 0], [0, 1]];
    for _ in 0..STEPS / PACKED_STEPS {
        let next = packed_steps(zeta, f, g);
        [f, g] = next.map(|row| apply(row, f, g) >> PACKED_STEPS);
        rows = next.map(|row| [0, 1].map(|column| apply(row, rows[0][column], rows[1][column])));
    }
    rows
}

/// One word holds the low bits of `f` and, above them, both entries of its row; and likewise for `g`. The entries
/// start large enough that every halving is exact.
#[inline(always)]
fn packed_steps(zeta: &mut i64, f: i64, g: i64) -> [Row; 2] {
    const FIELD_BITS: usize = 20;
    let pack = |value: i64, field: usize| {
        (value & ((1 << PACKED_STEPS) - 1)) + (1 << (field * FIELD_BITS + PACKED_STEPS))
    };
    let (mut f, mut g) = (pack(f, 1), pack(g, 2));
    for _ in 0..PACKED_STEPS {
        [*zeta, f, g] = step([*zeta, f, g]);
    }
    let without_lowest = |word: i64| word.wrapping_add(1 << (FIELD_BITS - 1)) >> FIELD_BITS;
    [f, g]
        .map(without_lowest)
        .map(|row| [row.wrapping_sub(without_lowest(row) << FIELD_BITS), without_lowest(row)])
}

/// An odd g gains f, or, if δ is positive, loses f and takes its place. Then g is halved.
#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn step([zeta, f, g]: [i64; 3]) -> [i64; 3] {
    let positive = limbs::opaque((zeta >> 63) as u64) as i64;
    let odd = limbs::mask(g & 1 == 1) as i64;
    let (swap, sum) = (positive & odd, g.wrapping_add((f ^ positive).wrapping_sub(positive) & odd));
    [(zeta ^ swap).wrapping_sub(1), f.wrapping_add(sum & swap), sum >> 1]
}

/// The same by conditional moves, which make a shorter chain than masks.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn step([mut zeta, mut f, g]: [i64; 3]) -> [i64; 3] {
    let mut sum = g.wrapping_add(f);
    // SAFETY: it touches only its operands.
    unsafe {
        core::arch::asm!(
            "shl {odd}, 63", "cmovz {sum}, {g}",
            "test {odd}, {zeta}", "cmovs {sum}, {difference}", "cmovs {f}, {g}", "cmovs {zeta}, {flipped}",
            odd = inout(reg) g => _, sum = inout(reg) sum, f = inout(reg) f, zeta = inout(reg) zeta,
            g = in(reg) g, difference = in(reg) g.wrapping_sub(f), flipped = in(reg) !zeta,
            options(pure, nomem, nostack),
        );
    }
    [zeta.wrapping_sub(1), f, sum >> 1]
}

/// `(row · (a, b) + multiple · prime) / 2^60`, which must be exact.
#[inline(always)]
fn combine(row: Row, a: &Signed, b: &Signed, multiple: i64, prime: &Signed) -> Signed {
    let product = |x: i64, y: i64| i128::from(x) * i128::from(y);
    let column = |i: usize| product(row[0], a[i]) + product(row[1], b[i]) + product(multiple, prime[i]);
    let mut out = [0; 5];
    let mut carry = column(0) >> STEPS;
    for i in 1..5 {
        carry += column(i);
        out[i - 1] = carry as i64 & LIMB_MASK;
        carry >>= STEPS;
    }
    out[4] = carry as i64;
    out
}
