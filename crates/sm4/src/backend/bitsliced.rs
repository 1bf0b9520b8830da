//! The portable back end: the S-box as logic on the eight bit planes of 64 bytes.
//!
//! It inverts in GF(16)\[y\] / (y² + y + x³), over GF(16) = GF(2)\[x\] / (x⁴ + x + 1). There
//! (h·y + l)⁻¹ = (h·y + h + l) / (x³·h² + l·(h + l)), which needs only an inversion in GF(16).
//!
//! Abbasi and Afzal, "A Compact S-Box Design for SMS4 Block Cipher", also invert in a composite field. Their tower
//! and bases differ: this circuit follows from the identity above.

use core::array::from_fn;

use bytemuck::{Pod, Zeroable, must_cast};

use super::Functions;
use super::interface::Words;
use super::rounds::Substitution;
use super::sbox::{Affine, around_inversion};

pub(super) static BITSLICED: Functions = functions!("bitsliced", Bitsliced, || true);

const AROUND_INVERSION: [Affine; 2] = around_inversion([0x01, 0x83, 0xCF, 0xCD, 0xFB, 0x46, 0xFF, 0x2A]);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Array([u32; 16]);

impl Words for Array {
    #[inline(always)]
    fn splat(word: u32) -> Self {
        Self([word; 16])
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        Self(from_fn(|i| self.0[i] ^ other.0[i]))
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(from_fn(|i| self.0[i].wrapping_add(other.0[i])))
    }

    #[inline(always)]
    fn rotate(self, bits: u32) -> Self {
        Self(from_fn(|i| self.0[i].rotate_left(bits)))
    }

    #[inline(always)]
    fn swap_bytes(self) -> Self {
        Self(self.0.map(u32::from_be))
    }

    #[inline(always)]
    fn transpose(rows: [Self; 4]) -> [Self; 4] {
        from_fn(|row| Self(from_fn(|i| rows[i % 4].0[i - i % 4 + row])))
    }

    fn permute(self, indices: Self) -> Self {
        Self(indices.0.map(|index| self.0[index as usize % 16]))
    }
}

pub struct Bitsliced;

impl Substitution for Bitsliced {
    type Words = Array;

    #[inline(never)]
    fn substitute(bytes: Array) -> Array {
        let [l0, l1, l2, l3, h0, h1, h2, h3] = apply(&AROUND_INVERSION[0], transpose_bits(must_cast(bytes)));
        let (low, high) = ([l0, l1, l2, l3], [h0, h1, h2, h3]);

        // The conjugate high·y + (high + low), over the norm.
        let sum = add(low, high);
        let inverse_norm = invert(add(mul(square(high), [0, 0, 0, !0]), mul(low, sum)));
        let inverse = must_cast([mul(sum, inverse_norm), mul(high, inverse_norm)]);
        must_cast(transpose_bits(apply(&AROUND_INVERSION[1], inverse)))
    }
}

/// Bit j of byte k of word i becomes bit i of byte k of word j. So 64 bytes become eight bit planes, and back.
#[inline(always)]
fn transpose_bits(mut words: [u64; 8]) -> [u64; 8] {
    for (distance, mask) in
        [(1, 0x5555_5555_5555_5555), (2, 0x3333_3333_3333_3333), (4, 0x0F0F_0F0F_0F0F_0F0F)]
    {
        for i in 0..8 {
            if i & distance == 0 {
                let difference = (words[i] >> distance ^ words[i + distance]) & mask;
                words[i] ^= difference << distance;
                words[i + distance] ^= difference;
            }
        }
    }
    words
}

#[inline(always)]
fn apply(map: &Affine, planes: [u64; 8]) -> [u64; 8] {
    let broadcast = |byte: u8, bit: usize| u64::from(byte >> bit & 1).wrapping_neg();
    let mut image = [0; 8];
    for (bit, image) in image.iter_mut().enumerate() {
        *image = (0..8)
            .fold(broadcast(map.constant, bit), |sum, i| sum ^ (planes[i] & broadcast(map.columns[i], bit)));
    }
    image
}

/// Sixty-four elements of GF(16).
type Nibbles = [u64; 4];

#[inline(always)]
fn add(a: Nibbles, b: Nibbles) -> Nibbles {
    from_fn(|i| a[i] ^ b[i])
}

#[inline(always)]
fn mul(a: Nibbles, b: Nibbles) -> Nibbles {
    let mut c = [0; 7];
    for i in 0..16 {
        c[i / 4 + i % 4] ^= a[i / 4] & b[i % 4];
    }
    [c[0] ^ c[4], c[1] ^ c[4] ^ c[5], c[2] ^ c[5] ^ c[6], c[3] ^ c[6]]
}

#[inline(always)]
fn square([a0, a1, a2, a3]: Nibbles) -> Nibbles {
    [a0 ^ a2, a2, a1 ^ a3, a3]
}

/// a¹⁴ = a² · a⁴ · a⁸, which is the inverse since a¹⁵ = 1, and keeps 0.
#[inline(always)]
fn invert(a: Nibbles) -> Nibbles {
    let fourth = square(square(a));
    mul(mul(square(a), fourth), square(fourth))
}
