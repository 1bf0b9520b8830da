//! Scalars as digits. The recodings for secrets have no zero digit and a fixed length.

use zeroize::Zeroize;

use crate::field::{Indices, Mask, Modulus, Residue};
use crate::limbs;

/// One signed table index for each lane.
#[derive(Clone, Copy, Default)]
pub struct Digit {
    pub indices: Indices,
    pub negative: Mask,
}

impl zeroize::DefaultIsZeroes for Digit {}

impl Digit {
    pub fn set(&mut self, lane: usize, index: u64, negative: u64) {
        self.indices[lane] = index as u8;
        self.negative |= (negative as u8 & 1) << lane;
    }

    /// The lanes, among the first `lanes`, whose index is `index`.
    #[inline(always)]
    pub fn lanes_at(&self, index: u8, lanes: usize) -> Mask {
        (0..lanes).fold(0, |mask, lane| mask | u8::from(self.indices[lane] == index) << lane)
    }
}

/// The digits of one scalar a lane, least significant first, wiped on drop.
pub struct Digits<const N: usize>(pub [Digit; N]);

impl<const N: usize> Default for Digits<N> {
    fn default() -> Self {
        Self([Digit::default(); N])
    }
}

impl<const N: usize> Drop for Digits<N> {
    fn drop(&mut self) {
        self.0.zeroize();
    }
}

/// Odd digits ±(2·index + 1), one for each window of `BITS` bits. For an even k this recodes P − k, and flips
/// every sign.
pub fn odd_windows<M: Modulus, const BITS: usize, const COUNT: usize>(
    scalars: &[Residue<M>],
) -> Digits<COUNT> {
    let mut digits = Digits::default();
    for (lane, scalar) in scalars.iter().enumerate() {
        let integer = scalar.to_integer();
        let even = limbs::mask(integer[0] & 1 == 0);
        digits.set_odd::<BITS>(lane, &limbs::select(&integer, &limbs::sub(&M::P, &integer).0, even), even);
    }
    digits
}

impl<const N: usize> Digits<N> {
    /// Recodes `integer | 1`, negated if `flip` is set. An odd k is Σ ±2^i over L bits, with the signs given
    /// by the bits of (k + 2^L − 1)/2.
    pub fn set_odd<const BITS: usize>(&mut self, lane: usize, integer: &[u64], flip: u64) {
        let mut signs: [u64; 5] = limbs::split(integer, 1, 64);
        signs[(N * BITS - 1) / 64] |= 1 << ((N * BITS - 1) % 64);
        for (window, digit) in self.0.iter_mut().enumerate() {
            let bits = limbs::bits(&signs, window * BITS);
            let negative = (bits >> (BITS - 1) & 1).wrapping_sub(1);
            digit.set(lane, (bits ^ negative) & ((1 << (BITS - 1)) - 1), negative ^ flip);
        }
    }
}

/// The width-`width` non-adjacent form of a public integer, least significant digit first: odd digits below
/// 2^(width − 1) in magnitude, at least `width` places apart. Width 2 is the plain NAF.
pub const fn naf_vartime<const N: usize>(integer: &[u64], width: usize) -> [i8; N] {
    let mut digits = [0; N];
    let (mut place, mut carry) = (0, 0);
    while place < N {
        let window = (limbs::bits(integer, place) & ((1 << width) - 1)) as i16 + carry;
        if window & 1 == 0 {
            place += 1;
        } else {
            carry = window >> (width - 1);
            digits[place] = (window - (carry << width)) as i8;
            place += width;
        }
    }
    digits
}
