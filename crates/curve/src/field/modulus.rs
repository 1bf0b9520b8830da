//! A prime, and the constants that Montgomery arithmetic derives from it.

use crate::limbs;

/// An odd prime of exactly 256 bits.
pub trait Modulus: Copy + Send + Sync + 'static {
    const P: [u64; 4];

    /// Whether P is SM2's 2^256 − 2^224 − 2^96 + 2^64 − 1, whose multiples are a few shifts.
    const IS_SPARSE: bool = false;

    /// −1/P modulo 2^64.
    const NEG_INVERSE: u64 = negated_inverse(Self::P[0]);

    /// 2^319 / P, rounded down: multiplying by it estimates a small quotient.
    const RECIPROCAL: u64 = ((1 << 127) / (Self::P[3] as u128 + 1)) as u64;

    /// 2^256, 2^512 and 2^768 modulo P.
    const R: [u64; 4] = power_of_two(256, &Self::P);
    const R2: [u64; 4] = power_of_two(512, &Self::P);
    const R3: [u64; 4] = power_of_two(768, &Self::P);
}

const fn negated_inverse(odd: u64) -> u64 {
    // Each Newton step doubles the number of correct bits.
    let mut inverse = odd;
    while inverse.wrapping_mul(odd) != 1 {
        inverse = inverse.wrapping_mul(2u64.wrapping_sub(inverse.wrapping_mul(odd)));
    }
    inverse.wrapping_neg()
}

const fn power_of_two(mut exponent: u32, prime: &[u64; 4]) -> [u64; 4] {
    let mut power = [1, 0, 0, 0];
    while exponent > 0 {
        power = add_vartime(&power, &power, prime);
        exponent -= 1;
    }
    power
}

const fn add_vartime(a: &[u64; 4], b: &[u64; 4], prime: &[u64; 4]) -> [u64; 4] {
    let (sum, carry) = limbs::add(a, b);
    let (reduced, borrow) = limbs::sub(&sum, prime);
    if carry || !borrow { reduced } else { sum }
}
