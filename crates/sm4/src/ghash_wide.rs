//! GHASH with 512-bit carry-less multiplication: sixteen blocks for each reduction.
//!
//! Blocks are byte-reversed, which turns GHASH into POLYVAL (RFC 8452, appendix A). A product there is
//! a · b / x¹²⁸, and reducing it takes two more multiplications.

use core::arch::x86_64::*;

use bytemuck::{must_cast, pod_read_unaligned};

use crate::backend::{REVERSE_BYTES, first_bytes};
use crate::{BLOCK_LEN, Block};

cpufeatures::new!(detected, "vpclmulqdq", "pclmulqdq", "avx512f", "avx512bw");

const STRIDE: usize = 16;

/// x¹²⁷ + x¹²⁶ + x¹²¹, as a high half: the part of the modulus between its ends.
const MODULUS_MIDDLE: u64 = 0xC2 << 56;

/// The hash key's powers from the sixteenth down, then zeros, so that any last run can read whole vectors.
#[derive(Clone)]
pub struct WideKey([u128; STRIDE + 4]);

impl WideKey {
    /// `None` if the CPU lacks the instructions.
    pub fn new(key: &Block) -> Option<Self> {
        // SAFETY: the CPU has the instructions.
        detected::get().then(|| unsafe { Self::with_powers_of(key) })
    }

    /// Each step multiplies the known powers by the highest of them.
    #[target_feature(enable = "vpclmulqdq,pclmulqdq,avx512f,avx512bw")]
    fn with_powers_of(key: &Block) -> Self {
        let reversed = u128::from_be_bytes(*key);
        let overflow = (reversed >> 127).wrapping_neg() & (u128::from(MODULUS_MIDDLE) << 64 | 1);
        let first = _mm512_broadcast_i32x4(must_cast(reversed << 1 ^ overflow));
        let second = reduce(products(first, first));
        let pairs = _mm512_mask_blend_epi64(0xCC, second, first);
        let to_4 = _mm512_mask_blend_epi64(0xF0, reduce(products(pairs, second)), pairs);
        let to_8 = reduce(products(to_4, _mm512_shuffle_i64x2::<0>(to_4, to_4)));
        let eighth = _mm512_shuffle_i64x2::<0>(to_8, to_8);
        let (to_12, to_16) = (reduce(products(to_4, eighth)), reduce(products(to_8, eighth)));
        Self(must_cast([to_16, to_12, to_8, to_4, _mm512_setzero_si512()]))
    }

    /// The state after `bytes`, padded with zeros to whole blocks. It is a block, read big-endian.
    pub fn update(&self, state: u128, bytes: &[u8]) -> u128 {
        // SAFETY: a `WideKey` exists only if the CPU has the instructions.
        unsafe { self.update_strides(state, bytes) }
    }

    #[target_feature(enable = "vpclmulqdq,pclmulqdq,avx512f,avx512bw")]
    fn update_strides(&self, mut state: u128, bytes: &[u8]) -> u128 {
        let (strides, rest) = bytes.as_chunks::<{ STRIDE * BLOCK_LEN }>();
        for stride in strides {
            state = sum_of_products(state, stride, &self.0);
        }
        if !rest.is_empty() {
            state = sum_of_products(state, rest, &self.0[STRIDE - rest.len().div_ceil(BLOCK_LEN)..]);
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
fn sum_of_products(state: u128, blocks: &[u8], powers: &[u128]) -> u128 {
    let mut sums = [_mm512_setzero_si512(); 3];
    // The state joins the first vector, so that goes last, when the state is ready.
    for i in (0..blocks.len().div_ceil(64)).rev() {
        let bytes = &blocks[64 * i..];
        // SAFETY: the mask covers only `bytes`.
        let loaded = unsafe { _mm512_maskz_loadu_epi8(first_bytes(bytes.len()), bytes.as_ptr().cast()) };
        let mut a = _mm512_shuffle_epi8(loaded, must_cast([REVERSE_BYTES; 4]));
        if i == 0 {
            a = _mm512_xor_si512(a, _mm512_zextsi128_si512(must_cast(state)));
        }
        let parts = products(a, pod_read_unaligned(bytemuck::cast_slice(&powers[4 * i..][..4])));
        for (sum, part) in sums.iter_mut().zip(parts) {
            *sum = _mm512_xor_si512(*sum, part);
        }
    }
    must_cast(sum_of_lanes(reduce(sums)))
}

/// The low, middle and high parts of each lane's product.
#[target_feature(enable = "vpclmulqdq,avx512f")]
#[inline]
fn products(a: __m512i, b: __m512i) -> [__m512i; 3] {
    let middle =
        _mm512_xor_si512(_mm512_clmulepi64_epi128::<0x01>(a, b), _mm512_clmulepi64_epi128::<0x10>(a, b));
    [_mm512_clmulepi64_epi128::<0x00>(a, b), middle, _mm512_clmulepi64_epi128::<0x11>(a, b)]
}

#[target_feature(enable = "avx512f")]
#[inline]
fn sum_of_lanes(lanes: __m512i) -> __m128i {
    let halves = _mm256_xor_si256(_mm512_castsi512_si256(lanes), _mm512_extracti64x4_epi64::<1>(lanes));
    _mm_xor_si128(_mm256_castsi256_si128(halves), _mm256_extracti128_si256::<1>(halves))
}

/// (low + middle · x⁶⁴ + high · x¹²⁸) / x¹²⁸, by Montgomery's method, 64 bits at a time.
#[target_feature(enable = "vpclmulqdq,avx512f")]
#[inline]
fn reduce([mut sum, middle, high]: [__m512i; 3]) -> __m512i {
    for next in [middle, high] {
        let multiple = _mm512_clmulepi64_epi128::<0x00>(sum, must_cast([MODULUS_MIDDLE; 8]));
        sum = _mm512_xor_si512(_mm512_xor_si512(_mm512_shuffle_epi32::<0x4E>(sum), next), multiple);
    }
    sum
}
