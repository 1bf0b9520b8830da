//! Splits a scalar into short parts along a group's endomorphism, and recodes them together.

use super::fq::T;
use super::scalar::Scalar;
use crate::limbs;
use crate::multiply::recode::Digits;

/// A short basis of the vectors (k0, k1, ...) with Σ kᵢ·λⁱ = 0 modulo the group order.
pub struct Lattice<const D: usize> {
    /// In two's complement. The first vector starts with an odd number.
    pub basis: [[[u64; 3]; D]; D],
    /// 2^320 times the coordinates of (1, 0, ...) in that basis.
    pub rounding: [[u64; 4]; D],
    /// Enough columns for |kᵢ| + |k0|/2 < 2^(columns − 1).
    pub columns: usize,
}

/// `a·t² + b·t + c` in two's complement.
const fn quadratic(a: i128, b: i128, c: i128) -> [u64; 3] {
    const fn extend(value: i128) -> [u64; 3] {
        [value as u64, (value >> 64) as u64, (value >> 127) as u64]
    }
    limbs::add(&limbs::mul(&extend(a * T as i128 + b), &[T]), &extend(c)).0
}

const fn linear(b: i128, c: i128) -> [u64; 3] {
    quadratic(0, b, c)
}

/// The GLV split, for G1: (x, y) ↦ (βx, y) multiplies by λ, where β and λ are cube roots of one.
pub const GLV: Lattice<2> = Lattice {
    basis: [[quadratic(6, 4, 1), linear(2, 1)], [linear(2, 1), quadratic(-6, -2, 0)]],
    rounding: [
        limbs::from_hex("00000000000000012f684bda10c41c307600f27c8b6e04a8c14bc82c22d12982"),
        limbs::from_hex("000000000000000000000000000000010db20a88f17b78d14b859af419e1930f"),
    ],
    columns: 130,
};

/// The GLS split, for G2 and GT: the Frobenius map multiplies by λ = q.
pub const GLS: Lattice<4> = Lattice {
    basis: [
        [linear(1, 1), linear(1, 0), linear(1, 0), linear(-2, 0)],
        [linear(2, 1), linear(0, 0), linear(2, 0), linear(0, 1)],
        [linear(2, 0), linear(1, 1), linear(-1, 0), linear(1, 0)],
        [linear(2, 1), linear(-1, 0), linear(-1, -1), linear(-1, 0)],
    ],
    rounding: [
        limbs::from_hex("000000000000000000000000000000010db20a88f17b78d14b859af419e1930f"),
        limbs::from_hex("71c71c71c6b2fe2d097ba41ae3ec39c47ee62e24005a094e72edbc8e210396a2"),
        limbs::from_hex("71c71c71c6b2fe2bda135840d3281d93820c3662fc2e483dbfab2dede6ed506b"),
        limbs::from_hex("71c71c71c6b2fe2d097ba41ae3ec39c3f80d28df879c4ce680f6f61a09be79ed"),
    ],
    columns: 66,
};

impl<const D: usize> Lattice<D> {
    /// Short signed kᵢ with Σ kᵢ·λⁱ = k and k0 odd: (k, 0, ...) less a nearby point of the lattice, which Babai's
    /// rounding finds.
    pub fn decompose(&self, scalar: &Scalar) -> [[u64; 3]; D] {
        let integer = scalar.to_integer();
        let mut parts = [[0; 3]; D];
        parts[0] = limbs::resize(&integer);
        let subtract = |parts: &mut [[u64; 3]; D], vector: &[[u64; 3]; D], times: &[u64; 3]| {
            for (part, entry) in parts.iter_mut().zip(vector) {
                *part = limbs::sub(part, &limbs::mul(entry, times)).0;
            }
        };
        for (i, (vector, rounding)) in self.basis.iter().zip(&self.rounding).enumerate() {
            // The first coordinate rounds down here, and up below if that makes k0 odd.
            let half = [0, 0, 0, 0, u64::from(i > 0) << 63, 0, 0, 0];
            let (scaled, _) = limbs::add(&limbs::mul(&integer, rounding), &half);
            subtract(&mut parts, vector, &limbs::resize(&scaled[5..]));
        }
        let even = !parts[0][0] & 1;
        subtract(&mut parts, &self.basis[0], &[even, 0, 0]);
        parts
    }

    /// Sign-aligned columns: kᵢ = Σ sⱼ·bᵢⱼ·2ʲ, with one sign sⱼ for a whole column.
    ///
    /// Row 0 marks the negative columns, and k0
    /// has the digit ±1 in each. Row i marks where kᵢ has that same digit rather than 0.
    pub fn align(&self, scalar: &Scalar) -> [[u64; 3]; D] {
        let mut rows = self.decompose(scalar);
        let all_columns: [u64; 3] = limbs::split(&[u64::MAX; 3], 192 - self.columns, 64);
        let negative: [u64; 3] = limbs::split(&limbs::sub(&all_columns, &rows[0]).0, 1, 64);
        for row in &mut rows[1..] {
            // Σ ±bit·2^i = (bits XOR negative) − negative.
            let (shifted, _) = limbs::add(row, &negative);
            *row = core::array::from_fn(|i| shifted[i] ^ negative[i]);
        }
        rows[0] = negative;
        rows
    }
}

/// G1's columns, two at a time. An index is 4 if their signs agree, plus the two bits of row 1.
pub fn glv_column_pairs(scalars: &[Scalar]) -> Digits<{ GLV.columns / 2 }> {
    let mut digits = Digits::default();
    for (lane, scalar) in scalars.iter().enumerate() {
        let rows = GLV.align(scalar);
        for (pair, digit) in digits.0.iter_mut().enumerate() {
            let [signs, bits] = rows.each_ref().map(|row| limbs::bits(row, 2 * pair));
            digit.set(lane, (!(signs ^ signs >> 1) & 1) << 2 | bits & 3, signs >> 1);
        }
    }
    digits
}

/// The columns for G2 and GT. An index has one bit from each of rows 1 to 3.
pub fn gls_columns(scalars: &[Scalar]) -> Digits<{ GLS.columns }> {
    let mut digits = Digits::default();
    for (lane, scalar) in scalars.iter().enumerate() {
        let rows = GLS.align(scalar);
        for (column, digit) in digits.0.iter_mut().enumerate() {
            let [sign, a, b, c] = rows.each_ref().map(|row| limbs::bits(row, column) & 1);
            digit.set(lane, a | b << 1 | c << 2, sign);
        }
    }
    digits
}
