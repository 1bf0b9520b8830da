//! The x86 back ends: GFNI inverts bytes directly, and AES-NI does so inside its last round.

use core::arch::x86_64::*;

use bytemuck::{Pod, Zeroable, must_cast};

use super::Functions;
use super::driver::Words;
use super::sbox::Affine;
use super::sbox::aes::{AFTER_SBOX, AROUND_INVERSION, BEFORE_SBOX, UNSHIFT_ROWS};
use super::sliced::Substitution;

cpufeatures::new!(gfni_avx512, "gfni", "avx512f", "avx512bw");
cpufeatures::new!(gfni_avx2, "gfni", "avx2");
cpufeatures::new!(aes_avx2, "aes", "avx2");

pub(super) static GFNI_AVX512: Functions =
    functions!("gfni-avx512", Gfni512, gfni_avx512::get, #[target_feature(enable = "gfni,avx512f,avx512bw")]);
pub(super) static GFNI_AVX2: Functions =
    functions!("gfni-avx2", Gfni256, gfni_avx2::get, #[target_feature(enable = "gfni,avx2")]);
pub(super) static AES_AVX2: Functions =
    functions!("aesni-avx2", Aes256, aes_avx2::get, #[target_feature(enable = "aes,avx2")]);

macro_rules! detected {
    ($call:expr) => {
        // SAFETY: these types are private, and used only by the tables above, which test for the instructions.
        unsafe { $call }
    };
}

const SWAP_BYTES: [u8; 16] = [3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12];

/// Implements `Words` for a register of `$groups` groups, given its intrinsics.
macro_rules! register {
    ($name:ident($type:ty), $groups:literal, $splat:ident, $xor:ident, $or:ident, $add:ident, $left:ident, $right:ident,
     $shuffle:ident, $low32:ident, $high32:ident, $low64:ident, $high64:ident, |$words:ident, $indices:ident| $pick:expr) => {
        #[derive(Clone, Copy, Pod, Zeroable)]
        #[repr(transparent)]
        struct $name($type);

        impl Words for $name {
            #[inline(always)]
            fn splat(word: u32) -> Self {
                Self(detected!($splat(word as i32)))
            }

            #[inline(always)]
            fn xor(self, other: Self) -> Self {
                Self(detected!($xor(self.0, other.0)))
            }

            #[inline(always)]
            fn add(self, other: Self) -> Self {
                Self(detected!($add(self.0, other.0)))
            }

            /// The compiler makes this one rotation, or a byte shuffle, where it can.
            #[inline(always)]
            fn rotate(self, bits: u32) -> Self {
                Self(detected!($or(
                    $left(self.0, Self::splat(bits).0),
                    $right(self.0, Self::splat(32 - bits).0)
                )))
            }

            #[inline(always)]
            fn swap_bytes(self) -> Self {
                Self(detected!($shuffle(self.0, must_cast([SWAP_BYTES; $groups]))))
            }

            #[inline(always)]
            fn transpose([a, b, c, d]: [Self; 4]) -> [Self; 4] {
                detected!({
                    let (ab_low, ab_high) = ($low32(a.0, b.0), $high32(a.0, b.0));
                    let (cd_low, cd_high) = ($low32(c.0, d.0), $high32(c.0, d.0));
                    must_cast([
                        $low64(ab_low, cd_low),
                        $high64(ab_low, cd_low),
                        $low64(ab_high, cd_high),
                        $high64(ab_high, cd_high),
                    ])
                })
            }

            #[inline(always)]
            fn pick(self, indices: Self) -> Self {
                let ($words, $indices) = (self.0, indices.0);
                Self(detected!($pick))
            }
        }
    };
}

register! {
    Zmm(__m512i), 4, _mm512_set1_epi32, _mm512_xor_si512, _mm512_or_si512, _mm512_add_epi32, _mm512_sllv_epi32,
    _mm512_srlv_epi32, _mm512_shuffle_epi8, _mm512_unpacklo_epi32, _mm512_unpackhi_epi32, _mm512_unpacklo_epi64,
    _mm512_unpackhi_epi64, |words, indices| _mm512_permutexvar_epi32(indices, words)
}
register! {
    Ymm(__m256i), 2, _mm256_set1_epi32, _mm256_xor_si256, _mm256_or_si256, _mm256_add_epi32, _mm256_sllv_epi32,
    _mm256_srlv_epi32, _mm256_shuffle_epi8, _mm256_unpacklo_epi32, _mm256_unpackhi_epi32, _mm256_unpacklo_epi64,
    _mm256_unpackhi_epi64, |words, indices| _mm256_permutevar8x32_epi32(words, indices)
}

/// GFNI takes row i of a matrix in byte 7 − i.
const fn gfni_matrix(map: Affine) -> u64 {
    let (mut matrix, mut i) = (0, 0);
    while i < 64 {
        matrix |= ((map.columns[i % 8] >> (i / 8) & 1) as u64) << (8 * (7 - i / 8) + i % 8);
        i += 1;
    }
    matrix
}

const MATRICES: [u64; 2] = [gfni_matrix(AROUND_INVERSION[0]), gfni_matrix(AROUND_INVERSION[1])];
const BEFORE: i32 = AROUND_INVERSION[0].constant as i32;
const AFTER: i32 = AROUND_INVERSION[1].constant as i32;

struct Gfni512;

impl Substitution for Gfni512 {
    type Words = Zmm;

    #[inline(always)]
    fn substitute(bytes: Zmm) -> Zmm {
        let mapped = detected!(_mm512_gf2p8affine_epi64_epi8::<BEFORE>(bytes.0, must_cast([MATRICES[0]; 8])));
        Zmm(detected!(_mm512_gf2p8affineinv_epi64_epi8::<AFTER>(mapped, must_cast([MATRICES[1]; 8]))))
    }
}

struct Gfni256;

impl Substitution for Gfni256 {
    type Words = Ymm;

    #[inline(always)]
    fn substitute(bytes: Ymm) -> Ymm {
        let mapped = detected!(_mm256_gf2p8affine_epi64_epi8::<BEFORE>(bytes.0, must_cast([MATRICES[0]; 4])));
        Ymm(detected!(_mm256_gf2p8affineinv_epi64_epi8::<AFTER>(mapped, must_cast([MATRICES[1]; 4]))))
    }
}

struct Aes256;

#[inline(always)]
fn map_by_halves(bytes: __m256i, [low, high]: [[u8; 16]; 2]) -> __m256i {
    detected!({
        let mask = _mm256_set1_epi8(0x0F);
        let from_low = _mm256_shuffle_epi8(must_cast([low; 2]), _mm256_and_si256(bytes, mask));
        let high_halves = _mm256_and_si256(_mm256_srli_epi32::<4>(bytes), mask);
        _mm256_xor_si256(from_low, _mm256_shuffle_epi8(must_cast([high; 2]), high_halves))
    })
}

impl Substitution for Aes256 {
    type Words = Ymm;

    #[inline(always)]
    fn substitute(bytes: Ymm) -> Ymm {
        let [low, high]: [__m128i; 2] = must_cast(map_by_halves(bytes.0, BEFORE_SBOX));
        let shifted = detected!(_mm256_set_m128i(
            _mm_aesenclast_si128(high, _mm_setzero_si128()),
            _mm_aesenclast_si128(low, _mm_setzero_si128()),
        ));
        Ymm(detected!(_mm256_shuffle_epi8(map_by_halves(shifted, AFTER_SBOX), must_cast([UNSHIFT_ROWS; 2]))))
    }
}
