//! SM3 in the eight 32-bit lanes of a 256-bit register.

use core::arch::x86_64::*;

use crate::LANES;
use crate::compress::{Pending, Word, compress, words};

cpufeatures::new!(avx2, "avx2");
cpufeatures::new!(avx512, "avx2", "avx512f", "avx512vl");

pub fn has_avx2() -> bool {
    avx2::get()
}

pub fn has_avx512() -> bool {
    avx512::get()
}

#[target_feature(enable = "avx2")]
pub fn compress_avx2(pending: &mut [Pending<'_>]) {
    compress_lanes(pending);
}

/// The same source: the compiler forms the rotations and three-input logic.
#[target_feature(enable = "avx2,avx512f,avx512vl")]
pub fn compress_avx512(pending: &mut [Pending<'_>]) {
    compress_lanes(pending);
}

/// Transposes on the way in and out: lane i of vector j holds word j of the i-th state, or of its block.
#[inline(always)]
fn compress_lanes(pending: &mut [Pending<'_>]) {
    let (mut states, mut blocks) = ([[0; LANES]; 8], [[0; LANES]; 16]);
    for (lane, (state, block)) in pending.iter().enumerate().take(LANES) {
        states.iter_mut().zip(**state).for_each(|(lanes, word)| lanes[lane] = word);
        blocks.iter_mut().zip(words(block)).for_each(|(lanes, word)| lanes[lane] = word);
    }
    let mut vectors: [Vector; 8] = bytemuck::must_cast(states);
    compress(&mut vectors, &bytemuck::must_cast(blocks));
    states = bytemuck::must_cast(vectors);
    for (lane, (state, _)) in pending.iter_mut().enumerate().take(LANES) {
        **state = states.each_ref().map(|lanes| lanes[lane]);
    }
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
struct Vector(__m256i);

macro_rules! with_avx2 {
    ($call:expr) => {
        // SAFETY: a `Vector` exists only under the two functions above that enable AVX2.
        Vector(unsafe { $call })
    };
}

impl Word for Vector {
    #[inline(always)]
    fn splat(word: u32) -> Self {
        with_avx2!(_mm256_set1_epi32(word as i32))
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        with_avx2!(_mm256_add_epi32(self.0, other.0))
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        with_avx2!(_mm256_xor_si256(self.0, other.0))
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        with_avx2!(_mm256_and_si256(self.0, other.0))
    }

    #[inline(always)]
    fn rotate(self, bits: u32) -> Self {
        let (left, right) = (Self::splat(bits).0, Self::splat(32 - bits).0);
        with_avx2!(_mm256_or_si256(_mm256_sllv_epi32(self.0, left), _mm256_srlv_epi32(self.0, right)))
    }
}
