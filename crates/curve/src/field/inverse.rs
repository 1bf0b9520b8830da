//! Constant-time inversion by Bernstein and Yang's division steps ("safegcd").
//!
//! With δ starting at one half, 590 steps suffice for 256 bits. This takes 600, sixty at a time.

use super::{Modulus, Residue};
use crate::limbs;

const STEPS: usize = 60;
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
    let mut twice_delta = 1;
    for _ in 0..ROUNDS {
        let rows = division_steps(&mut twice_delta, f[0], g[0]);
        [f, g] = rows.map(|row| combine(row, &f, &g, 0, &prime));
        [d, e] = rows.map(|row| {
            let low = row[0].wrapping_mul(d[0]).wrapping_add(row[1].wrapping_mul(e[0]));
            combine(row, &d, &e, low.wrapping_mul(M::NEG_INVERSE as i64) & LIMB_MASK, &prime)
        });
    }

    // Now f = ±1. Each round added at most P to |d|, so 16P makes ±d positive.
    let sign = (f[4] >> 63) | 1;
    let positive = combine([sign << STEPS, 0], &d, &e, 0, &prime);
    let mut integer = limbs::join(&positive.map(|limb| limb as u64), STEPS);
    integer[4] = (positive[4] >> (256 - 4 * STEPS)) as u64;
    Residue::from_small_multiple(&limbs::add(&integer, &limbs::mul(&M::P, &[16])).0)
}

fn division_steps(twice_delta: &mut i64, mut f: i64, mut g: i64) -> [Row; 2] {
    let (mut f_row, mut g_row) = ([1i64, 0], [0i64, 1]);
    for _ in 0..STEPS {
        let positive = limbs::opaque((twice_delta.wrapping_neg() >> 63) as u64) as i64;
        let odd = limbs::mask(g & 1 == 1) as i64;
        let swap = positive & odd;
        // An odd g gains f, or loses it and then swaps: f + (g − f) is the old g.
        let step = |f: &mut i64, g: &mut i64| {
            *g = g.wrapping_add((*f ^ positive).wrapping_sub(positive) & odd);
            *f = f.wrapping_add(*g & swap);
        };
        step(&mut f, &mut g);
        step(&mut f_row[0], &mut g_row[0]);
        step(&mut f_row[1], &mut g_row[1]);
        *twice_delta = (*twice_delta ^ swap).wrapping_sub(swap).wrapping_add(2);
        g >>= 1;
        f_row = f_row.map(|entry| entry << 1);
    }
    [f_row, g_row]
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
