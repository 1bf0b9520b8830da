//! XTS's tweaks, sixteen at a time, by carry-less multiplication.
//!
//! Multiplying by xⁿ is a shift by n bits. What overflows is multiplied by x¹²⁸ = x⁷ + x² + x + 1, and added back.

use core::arch::x86_64::*;

use bytemuck::{Zeroable, must_cast};

use super::registers::{REVERSE_BITS, Zmm};
use crate::backend::interface::Words;
use crate::{Block, XtsStandard};

/// x¹²⁸, reduced.
const REDUCTION: i64 = 0x87;

/// The next sixteen, in IEEE's order of bits. Each vector steps by x¹⁶, so that none waits for its neighbour.
#[derive(Zeroable)]
pub struct Tweaks([Zmm; 4]);

impl Tweaks {
    #[inline(always)]
    pub fn new(standard: XtsStandard, first: Block) -> Self {
        let first = reorder_bits(standard, Zmm::broadcast_block(first));
        let mut next = [first; 4];
        for (tweaks, exponent) in next.iter_mut().zip([0, 4, 8, 12]) {
            *tweaks = times_powers_of_x(first, exponent);
        }
        Self(next)
    }

    #[inline(always)]
    pub fn next(&mut self, standard: XtsStandard) -> [Zmm; 4] {
        let mut tweaks = self.0;
        for (tweaks, next) in tweaks.iter_mut().zip(&mut self.0) {
            (*tweaks, *next) = (reorder_bits(standard, *next), times_x16(*next));
        }
        tweaks
    }
}

/// From a standard's order of bits to IEEE's, or back. GB/T 17964 numbers the bits of each byte the other way.
#[inline(always)]
fn reorder_bits(standard: XtsStandard, blocks: Zmm) -> Zmm {
    if standard == XtsStandard::Gb { blocks.map::<0>(REVERSE_BITS) } else { blocks }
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

/// Shifts each block up by two bytes, and reduces the two that overflow.
#[inline(always)]
fn times_x16(Zmm(blocks): Zmm) -> Zmm {
    detected!({
        let carries = _mm512_bsrli_epi128::<14>(blocks);
        let reduced = _mm512_clmulepi64_epi128::<0x00>(carries, _mm512_set1_epi64(REDUCTION));
        Zmm(_mm512_bslli_epi128::<2>(blocks)).xor(Zmm(reduced))
    })
}
