//! The field of GCM and XTS, modulo x¹²⁸ + x⁷ + x² + x + 1, a bit at a time. It serves only to jump over the
//! parts of a long message that other threads take. Bit i is the coefficient of xⁱ.

use subtle::{Choice, ConditionallySelectable};

pub const X: u128 = 2;

fn if_set(bit: u128, value: u128) -> u128 {
    u128::conditional_select(&0, &value, Choice::from(bit as u8 & 1))
}

pub fn mul(a: u128, b: u128) -> u128 {
    (0..128).rev().fold(0, |sum, bit| sum << 1 ^ if_set(sum >> 127, 0x87) ^ if_set(b >> bit, a))
}

/// For a first factor, and a product, with their bits in GCM's order.
pub fn mul_reflected(reflected: u128, b: u128) -> u128 {
    mul(reflected.reverse_bits(), b).reverse_bits()
}

/// The exponent is public.
pub fn pow_vartime(base: u128, exponent: usize) -> u128 {
    (0..usize::BITS - exponent.leading_zeros()).rev().fold(1, |power, bit| {
        let square = mul(power, power);
        if exponent >> bit & 1 == 1 { mul(square, base) } else { square }
    })
}
