//! SM3 in the eight 32-bit lanes of a 256-bit register.

use core::arch::x86_64::*;

use crate::LANES;
use crate::compress::{Pending, Word, compress, words};

cpufeatures::new!(avx2, "avx2");
cpufeatures::new!(avx512, "avx2", "avx512f", "avx512vl");

type CompressLanes = fn(&mut [Pending<'_>]);

pub fn best() -> Option<CompressLanes> {
    with_avx512().or_else(with_avx2)
}

fn with_avx2() -> Option<CompressLanes> {
    #[target_feature(enable = "avx2")]
    fn run(pending: &mut [Pending<'_>]) {
        compress_lanes(pending);
    }
    // SAFETY: the function is handed out only if the CPU has the instructions.
    avx2::get().then_some(|pending| unsafe { run(pending) })
}

/// The same source: the compiler forms the rotations and three-input logic.
fn with_avx512() -> Option<CompressLanes> {
    #[target_feature(enable = "avx2,avx512f,avx512vl")]
    fn run(pending: &mut [Pending<'_>]) {
        compress_lanes(pending);
    }
    // SAFETY: the function is handed out only if the CPU has the instructions.
    avx512::get().then_some(|pending| unsafe { run(pending) })
}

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
        // SAFETY: a `Vector` exists only under the two `run` functions above.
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

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn each_instruction_set_matches_the_scalar_code() {
        let blocks: [[u8; 64]; 7] =
            core::array::from_fn(|lane| core::array::from_fn(|i| (lane * 67 + i * i) as u8));
        let start: [[u32; 8]; 7] = core::array::from_fn(|lane| [0xFFFF_FFF0 + lane as u32; 8]);
        let mut expected = start;
        expected.iter_mut().zip(&blocks).for_each(|(state, block)| compress(state, &words(block)));
        for (name, compress_lanes) in [("AVX2", with_avx2()), ("AVX-512", with_avx512())] {
            let Some(compress_lanes) = compress_lanes else {
                writeln!(std::io::stderr().lock(), "NOT RUN: SM3 with {name}, which this CPU lacks").unwrap();
                continue;
            };
            let mut states = start;
            compress_lanes(&mut states.iter_mut().zip(&blocks).collect::<Vec<_>>());
            assert_eq!(states, expected, "{name}");
        }
    }
}
