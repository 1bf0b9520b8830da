//! XTS's masks in AVX-512's vectors, by carry-less multiplication.

use core::arch::x86_64::*;

use bytemuck::must_cast;

use super::registers::{REVERSE_BITS, Zmm};
use crate::backend::driver::Words;
use crate::{Block, XtsStandard};

const SAME_BITS: u64 = 0x0102_0408_1020_4080;

/// x¹²⁸, reduced.
const REDUCTION: i64 = 0x87;

/// Four vectors of masks are made side by side, so that none waits for the one before.
pub struct Masks {
    /// In IEEE's order of bits.
    next: [Zmm; 4],
    /// GB/T 17964 numbers the bits of each byte the other way.
    order: u64,
}

impl Masks {
    #[inline(always)]
    pub fn new(standard: XtsStandard, first: Block) -> Self {
        let order = if standard == XtsStandard::Gb { REVERSE_BITS } else { SAME_BITS };
        let first = Zmm::in_every_group(first).map::<0>(order);
        let mut next = [first; 4];
        for (masks, exponent) in next.iter_mut().zip([0, 4, 8, 12]) {
            *masks = times_powers_of_x(first, exponent);
        }
        Self { next, order }
    }

    #[inline(always)]
    pub fn next(&mut self) -> Zmm {
        let [a, b, c, d] = self.next;
        self.next = [b, c, d, times_x16(a)];
        a.map::<0>(self.order)
    }
}

/// Multiplies block i by x to the power of `exponent` + i.
#[inline(always)]
fn times_powers_of_x(Zmm(blocks): Zmm, exponent: i64) -> Zmm {
    detected!({
        let shifts = _mm512_add_epi64(_mm512_set1_epi64(exponent), must_cast([0u64, 0, 1, 1, 2, 2, 3, 3]));
        let carries = _mm512_srlv_epi64(blocks, _mm512_sub_epi64(_mm512_set1_epi64(64), shifts));
        let reduced = _mm512_clmulepi64_epi128::<0x01>(carries, _mm512_set1_epi64(REDUCTION));
        Zmm(_mm512_sllv_epi64(blocks, shifts)).xor3(Zmm(_mm512_bslli_epi128::<8>(carries)), Zmm(reduced))
    })
}

#[inline(always)]
fn times_x16(Zmm(blocks): Zmm) -> Zmm {
    detected!({
        let carries = _mm512_bsrli_epi128::<14>(blocks);
        let reduced = _mm512_clmulepi64_epi128::<0x00>(carries, _mm512_set1_epi64(REDUCTION));
        Zmm(_mm512_bslli_epi128::<2>(blocks)).xor(Zmm(reduced))
    })
}
