//! The x86 back ends: GFNI inverts bytes directly, and AES-NI does so inside its last round.

use core::arch::x86_64::*;

use bytemuck::{Pod, Zeroable, must_cast};

use super::Functions;
use super::driver::Words;
use super::sbox::Affine;
use super::sbox::aes::{AFTER_SBOX, AROUND_INVERSION, BEFORE_SBOX, UNSHIFT_ROWS};
use super::sliced::Substitution;
use crate::XtsStandard;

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
     $shuffle:ident, $low32:ident, $high32:ident, $low64:ident, $high64:ident, |$words:ident, $indices:ident| $pick:expr, { $($faster:item)* }) => {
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

            $($faster)*
        }
    };
}

register! {
    Zmm(__m512i), 4, _mm512_set1_epi32, _mm512_xor_si512, _mm512_or_si512, _mm512_add_epi32, _mm512_sllv_epi32,
    _mm512_srlv_epi32, _mm512_shuffle_epi8, _mm512_unpacklo_epi32, _mm512_unpackhi_epi32, _mm512_unpacklo_epi64,
    _mm512_unpackhi_epi64, |words, indices| _mm512_permutexvar_epi32(indices, words), {
        #[inline(always)]
        fn xor3(self, second: Self, third: Self) -> Self {
            Self(detected!(_mm512_ternarylogic_epi32::<0x96>(self.0, second.0, third.0)))
        }

        #[inline(always)]
        fn load_part(bytes: &[u8]) -> Self {
            // SAFETY: the mask covers only `bytes`.
            Self(unsafe { _mm512_maskz_loadu_epi8(first_bytes(bytes.len()), bytes.as_ptr().cast()) })
        }

        #[inline(always)]
        fn store_part(self, bytes: &mut [u8]) {
            // SAFETY: the mask covers only `bytes`.
            unsafe { _mm512_mask_storeu_epi8(bytes.as_mut_ptr().cast(), first_bytes(bytes.len()), self.0) }
        }

        #[inline(always)]
        fn after(self, before: Self) -> Self {
            Self(detected!(_mm512_alignr_epi64::<6>(self.0, before.0)))
        }

        /// GB/T 17964 numbers the bits of each byte the other way.
        #[inline(always)]
        fn next_masks(self, standard: XtsStandard) -> Self {
            match standard {
                XtsStandard::Ieee => self.times_x4(),
                XtsStandard::Gb => self.map::<0>(REVERSE_BITS).times_x4().map::<0>(REVERSE_BITS),
            }
        }
    }
}
register! {
    Ymm(__m256i), 2, _mm256_set1_epi32, _mm256_xor_si256, _mm256_or_si256, _mm256_add_epi32, _mm256_sllv_epi32,
    _mm256_srlv_epi32, _mm256_shuffle_epi8, _mm256_unpacklo_epi32, _mm256_unpackhi_epi32, _mm256_unpacklo_epi64,
    _mm256_unpackhi_epi64, |words, indices| _mm256_permutevar8x32_epi32(words, indices), {
        #[inline(always)]
        fn after(self, before: Self) -> Self {
            Self(detected!(_mm256_permute2x128_si256::<0x21>(before.0, self.0)))
        }
    }
}

/// A mask of the first `len` of 64 bytes.
#[inline(always)]
pub fn first_bytes(len: usize) -> u64 {
    if len < 64 { (1 << len) - 1 } else { u64::MAX }
}

const REVERSE_BITS: u64 = 0x8040_2010_0804_0201;

impl Zmm {
    /// Multiplies each block by x⁴. The four bits that overflow choose their reduction from a register.
    #[inline(always)]
    fn times_x4(self) -> Self {
        const REDUCTIONS: [u32; 16] = {
            let (mut products, mut bits) = ([0; 16], 0);
            while bits < 16 {
                products[bits as usize] = bits ^ bits << 1 ^ bits << 2 ^ bits << 7;
                bits += 1;
            }
            products
        };
        Self(detected!({
            let carries = _mm512_srli_epi64::<60>(_mm512_shuffle_epi32::<0x4E>(self.0));
            let reduced = _mm512_mask_permutexvar_epi32(carries, 0x1111, carries, must_cast(REDUCTIONS));
            _mm512_xor_si512(_mm512_slli_epi64::<4>(self.0), reduced)
        }))
    }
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

/// A linear map on bytes, and then a constant.
macro_rules! affine {
    ($words:ident.$method:ident($map:expr)) => {
        $words.$method::<{ $map.constant as i32 }>(const { gfni_matrix($map) })
    };
}

/// Words are kept under the linear part of the map that precedes the inversion, and round keys under all of it.
const OWN_FORM: Affine = Affine::linear(AROUND_INVERSION[0].columns);

/// L sends each byte of the S-box to all four bytes of the word: through the first map to its own, the second to
/// the next two, and the third to the last. Each map here includes the S-box's end, and returns to the own form.
const DIFFUSIONS: [Affine; 3] =
    [diffusion(true, true, false), diffusion(false, true, true), diffusion(true, false, true)];

/// The sum of a choice of three parts: the byte, its rotation by two within the byte, and what that carries out.
const fn diffusion(itself: bool, within: bool, carried: bool) -> Affine {
    let (mut columns, mut i) = ([0; 8], 0);
    while i < 8 {
        let bit = 1u8 << i;
        columns[i] = (bit * itself as u8) ^ ((bit << 2) * within as u8) ^ ((bit >> 6) * carried as u8);
        i += 1;
    }
    AROUND_INVERSION[1].then(Affine::linear(columns)).then(OWN_FORM)
}

/// The shuffle that rotates each word left by whole bytes.
const fn byte_rotation(bytes: usize) -> [u8; 16] {
    let (mut from, mut i) = ([0; 16], 0);
    while i < 16 {
        from[i] = (i / 4 * 4 + (i + 4 - bytes) % 4) as u8;
        i += 1;
    }
    from
}

macro_rules! gfni {
    ($name:ident, $words:ident, $groups:literal, $class:ident, $features:literal, $map:ident, $map_inverse:ident, $shuffle:ident) => {
        struct $name;

        impl $words {
            #[inline(always)]
            fn map<const CONSTANT: i32>(self, matrix: u64) -> Self {
                Self(detected!($map::<CONSTANT>(self.0, must_cast([matrix; 2 * $groups]))))
            }

            #[inline(always)]
            fn map_inverse<const CONSTANT: i32>(self, matrix: u64) -> Self {
                Self(detected!($map_inverse::<CONSTANT>(self.0, must_cast([matrix; 2 * $groups]))))
            }

            #[inline(always)]
            fn rotate_bytes<const BYTES: usize>(self) -> Self {
                let from = detected!(Self(must_cast([const { byte_rotation(BYTES) }; $groups])).hidden());
                Self(detected!($shuffle(self.0, from.0)))
            }

            /// The compiler would make a known shuffle a rotation, which on Intel's cores shares GFNI's one port.
            #[target_feature(enable = $features)]
            #[inline]
            fn hidden(mut self) -> Self {
                // SAFETY: the block holds no instruction.
                unsafe { core::arch::asm!("/* {0} */", inout($class) self.0, options(pure, nomem, nostack, preserves_flags)) };
                self
            }
        }

        impl Substitution for $name {
            type Words = $words;

            #[inline(always)]
            fn substitute(bytes: $words) -> $words {
                let mapped = affine!(bytes.map(AROUND_INVERSION[0]));
                affine!(mapped.map_inverse(AROUND_INVERSION[1]))
            }

            #[inline(always)]
            fn to_own_form(words: $words) -> $words {
                affine!(words.map(OWN_FORM))
            }

            #[inline(always)]
            fn from_own_form(words: $words) -> $words {
                affine!(words.map(OWN_FORM.inverse()))
            }

            #[inline(always)]
            fn key_in_own_form(key: $words) -> $words {
                affine!(key.map(AROUND_INVERSION[0]))
            }

            #[inline(always)]
            fn add_round_function(sum: $words, input: $words) -> $words {
                let next = affine!(input.map_inverse(DIFFUSIONS[1]));
                let (last, own) = (affine!(input.map_inverse(DIFFUSIONS[2])), affine!(input.map_inverse(DIFFUSIONS[0])));
                sum.xor3(own, next.rotate_bytes::<1>()).xor3(next.rotate_bytes::<2>(), last.rotate_bytes::<3>())
            }
        }
    };
}

gfni! {
    Gfni512, Zmm, 4, zmm_reg, "avx512f", _mm512_gf2p8affine_epi64_epi8, _mm512_gf2p8affineinv_epi64_epi8, _mm512_shuffle_epi8
}
gfni! {
    Gfni256, Ymm, 2, ymm_reg, "avx2", _mm256_gf2p8affine_epi64_epi8, _mm256_gf2p8affineinv_epi64_epi8, _mm256_shuffle_epi8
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
