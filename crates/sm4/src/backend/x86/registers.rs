//! Vectors of words in AVX2's and AVX-512's registers.

use core::arch::x86_64::*;

use bytemuck::{Pod, Zeroable, must_cast};

use crate::XtsStandard;
use crate::backend::interface::Words;

const SWAP_BYTES: [u8; 16] = [3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12];

/// Implements `Words` for a register of `$groups` times 128 bits, given its intrinsics.
macro_rules! register {
    ($name:ident($type:ty), $groups:literal, $splat:ident, $xor:ident, $or:ident, $add:ident, $left:ident, $right:ident,
     $shuffle:ident, $low32:ident, $high32:ident, $low64:ident, $high64:ident, |$words:ident, $indices:ident| $pick:expr, { $($faster:item)* }) => {
        #[derive(Clone, Copy, Pod, Zeroable)]
        #[repr(transparent)]
        pub struct $name(pub $type);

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
                    // ab_low is [a0 b0 a1 b1], ab_high is [a2 b2 a3 b3], and cd likewise.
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
            fn permute(self, indices: Self) -> Self {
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
        fn previous_blocks(self, before: Self) -> Self {
            // Blocks [p0 p1 p2 p3] and [s0 s1 s2 s3] give [p3 s0 s1 s2].
            Self(detected!(_mm512_alignr_epi64::<6>(self.0, before.0)))
        }

        /// GB/T 17964 numbers the bits of each byte the other way.
        #[inline(always)]
        fn next_tweaks(self, standard: XtsStandard) -> Self {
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
        fn previous_blocks(self, before: Self) -> Self {
            // Blocks [p0 p1] and [s0 s1] give [p1 s0].
            Self(detected!(_mm256_permute2x128_si256::<0x21>(before.0, self.0)))
        }

        #[inline(always)]
        fn next_tweaks(self, standard: XtsStandard) -> Self {
            match standard {
                XtsStandard::Ieee => self.times_x2(),
                XtsStandard::Gb => self.times_x2_reflected(),
            }
        }
    }
}

/// A mask of the first `len` of 64 bytes.
#[inline(always)]
pub fn first_bytes(len: usize) -> u64 {
    if len < 64 { (1 << len) - 1 } else { u64::MAX }
}

pub const REVERSE_BYTES: [u8; 16] = [15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0];
/// GFNI's matrix that reverses the bits of each byte.
pub const REVERSE_BITS: u64 = 0x8040_2010_0804_0201;

impl Ymm {
    /// Multiplies each block by x².
    #[inline(always)]
    fn times_x2(self) -> Self {
        Self(detected!({
            // Swapping a block's halves puts each one's top bits under the other. The high half's are then reduced.
            let carries = _mm256_srli_epi64::<62>(_mm256_shuffle_epi32::<0x4E>(self.0));
            let reduced = Self(carries).choose([0, 0x87, 0x87 << 1, 0x87 << 1 ^ 0x87]).0;
            _mm256_xor_si256(_mm256_slli_epi64::<2>(self.0), _mm256_blend_epi32::<0x11>(carries, reduced))
        }))
    }

    /// The same, where each byte's highest bit comes first.
    #[inline(always)]
    fn times_x2_reflected(self) -> Self {
        detected!({
            // Each byte's two low bits move to the top of the next byte. The last byte's are reduced.
            let carries = _mm256_and_si256(self.0, _mm256_set1_epi8(3));
            let kept = _mm256_srli_epi16::<2>(_mm256_xor_si256(self.0, carries));
            let moved = _mm256_bslli_epi128::<1>(_mm256_slli_epi16::<6>(carries));
            let reduced = Self(_mm256_bsrli_epi128::<15>(carries)).choose([0, 0x8070, 0xE1, 0x8070 ^ 0xE1]);
            Self(kept).xor3(Self(moved), reduced)
        })
    }

    /// Each word's low two bits choose an entry. The table is in a register, so they may be secret.
    #[inline(always)]
    fn choose(self, table: [u32; 4]) -> Self {
        must_cast(detected!(_mm256_permutevar_ps(must_cast([table; 2]), self.0)))
    }
}

impl Zmm {
    #[inline(always)]
    pub fn broadcast_block(bytes: [u8; 16]) -> Self {
        Self(detected!(_mm512_broadcast_i32x4(must_cast(bytes))))
    }

    /// Reverses the sixteen bytes of each block.
    #[inline(always)]
    pub fn reverse_blocks(self) -> Self {
        let from = Self::broadcast_block(REVERSE_BYTES);
        Self(detected!(_mm512_shuffle_epi8(self.0, from.0)))
    }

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
            // Swapping a block's halves puts each one's top bits under the other. The high half's are then reduced.
            let carries = _mm512_srli_epi64::<60>(_mm512_shuffle_epi32::<0x4E>(self.0));
            let reduced = _mm512_mask_permutexvar_epi32(carries, 0x1111, carries, must_cast(REDUCTIONS));
            _mm512_xor_si512(_mm512_slli_epi64::<4>(self.0), reduced)
        }))
    }
}
