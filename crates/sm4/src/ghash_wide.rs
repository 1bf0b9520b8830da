//! GHASH with 512-bit carry-less multiplication: sixteen blocks for each reduction.
//!
//! Blocks are byte-reversed, which turns GHASH into POLYVAL (RFC 8452, appendix A). A product there is
//! a · b / x¹²⁸, and reducing it takes two more multiplications.

use core::arch::x86_64::*;

use bytemuck::{must_cast, pod_read_unaligned};

use crate::{BLOCK_LEN, Block};

cpufeatures::new!(detected, "vpclmulqdq", "pclmulqdq", "avx512f", "avx512bw");

const STRIDE: usize = 16;

/// x¹²⁷ + x¹²⁶ + x¹²¹, as a high half: the part of the modulus between its ends.
const MODULUS_MIDDLE: u64 = 0xC2 << 56;

const REVERSE_BYTES: [u8; 16] = [15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0];

/// The hash key's powers from the sixteenth down, then zeros, so that any last run can read a whole stride.
#[derive(Clone)]
pub struct WideKey([u128; 2 * STRIDE]);

impl WideKey {
    /// `None` if the CPU lacks the instructions.
    pub fn new(key: &Block) -> Option<Self> {
        // SAFETY: the CPU has the instructions.
        detected::get().then(|| unsafe { Self::with_powers_of(key) })
    }

    #[target_feature(enable = "pclmulqdq")]
    fn with_powers_of(key: &Block) -> Self {
        let reversed = u128::from_be_bytes(*key);
        let overflow = (reversed >> 127).wrapping_neg() & (u128::from(MODULUS_MIDDLE) << 64 | 1);
        let mut powers = Self([0; 2 * STRIDE]);
        powers.0[STRIDE - 1] = reversed << 1 ^ overflow;
        for exponent in 2..=STRIDE {
            let [a, b] = [exponent / 2, exponent.div_ceil(2)].map(|half| must_cast(powers.0[STRIDE - half]));
            let middle =
                _mm_xor_si128(_mm_clmulepi64_si128::<0x01>(a, b), _mm_clmulepi64_si128::<0x10>(a, b));
            powers.0[STRIDE - exponent] =
                reduce([_mm_clmulepi64_si128::<0x00>(a, b), middle, _mm_clmulepi64_si128::<0x11>(a, b)]);
        }
        powers
    }

    /// The state after `bytes`, padded with zeros to whole blocks. It is a block, read big-endian.
    pub fn update(&self, state: u128, bytes: &[u8]) -> u128 {
        // SAFETY: a `WideKey` exists only if the CPU has the instructions.
        unsafe { self.update_strides(state, bytes) }
    }

    #[target_feature(enable = "vpclmulqdq,pclmulqdq,avx512f,avx512bw")]
    fn update_strides(&self, mut state: u128, bytes: &[u8]) -> u128 {
        let (strides, rest) = bytes.as_chunks();
        for stride in strides {
            state = sum_of_products(state, stride, &self.0[..STRIDE]);
        }
        if !rest.is_empty() {
            let mut padded = [0; STRIDE * BLOCK_LEN];
            padded[..rest.len()].copy_from_slice(rest);
            state =
                sum_of_products(state, &padded, &self.0[STRIDE - rest.len().div_ceil(BLOCK_LEN)..][..STRIDE]);
        }
        state
    }
}

impl Drop for WideKey {
    fn drop(&mut self) {
        self.0.fill(0);
        zeroize::optimization_barrier(self);
    }
}

#[target_feature(enable = "vpclmulqdq,pclmulqdq,avx512f,avx512bw")]
#[inline]
fn sum_of_products(state: u128, blocks: &[u8; STRIDE * BLOCK_LEN], powers: &[u128]) -> u128 {
    let [mut low, mut middle, mut high] = [_mm512_setzero_si512(); 3];
    // The state joins the first vector, so that goes last, when the state is ready.
    for i in (0..STRIDE / 4).rev() {
        let mut a =
            _mm512_shuffle_epi8(pod_read_unaligned(&blocks[64 * i..][..64]), must_cast([REVERSE_BYTES; 4]));
        if i == 0 {
            a = _mm512_xor_si512(a, _mm512_zextsi128_si512(must_cast(state)));
        }
        let b = pod_read_unaligned(bytemuck::cast_slice(&powers[4 * i..][..4]));
        low = _mm512_xor_si512(low, _mm512_clmulepi64_epi128::<0x00>(a, b));
        middle = _mm512_xor_si512(middle, _mm512_clmulepi64_epi128::<0x01>(a, b));
        middle = _mm512_xor_si512(middle, _mm512_clmulepi64_epi128::<0x10>(a, b));
        high = _mm512_xor_si512(high, _mm512_clmulepi64_epi128::<0x11>(a, b));
    }
    reduce([sum_of_lanes(low), sum_of_lanes(middle), sum_of_lanes(high)])
}

#[target_feature(enable = "avx512f")]
#[inline]
fn sum_of_lanes(lanes: __m512i) -> __m128i {
    let halves = _mm256_xor_si256(_mm512_castsi512_si256(lanes), _mm512_extracti64x4_epi64::<1>(lanes));
    _mm_xor_si128(_mm256_castsi256_si128(halves), _mm256_extracti128_si256::<1>(halves))
}

/// (low + middle · x⁶⁴ + high · x¹²⁸) / x¹²⁸, by Montgomery's method, 64 bits at a time.
#[target_feature(enable = "pclmulqdq")]
#[inline]
fn reduce([mut sum, middle, high]: [__m128i; 3]) -> u128 {
    for next in [middle, high] {
        let multiple = _mm_clmulepi64_si128::<0x00>(sum, must_cast([MODULUS_MIDDLE, 0]));
        sum = _mm_xor_si128(_mm_xor_si128(_mm_shuffle_epi32::<0x4E>(sum), next), multiple);
    }
    must_cast(sum)
}
