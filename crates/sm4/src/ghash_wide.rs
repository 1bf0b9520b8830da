//! GHASH with 512-bit carry-less multiplication: sixteen blocks for each reduction.
//!
//! Blocks are byte-reversed, which turns GHASH into POLYVAL (RFC 8452, appendix A). A product there is
//! a · b / x¹²⁸, and reducing it takes two more multiplications. The comment on `_ghash_mul_step`, in Linux's
//! `arch/x86/crypto/aes-gcm-avx10-x86_64.S`, derives that reduction.
//!
//! In this file a lane is 128 bits: one block.

use core::arch::x86_64::*;

use bytemuck::{must_cast, pod_read_unaligned};
use smaccel_base::internals::wipe;

use crate::backend::{REVERSE_BYTES, first_bytes};
use crate::{BLOCK_LEN, Block};

cpufeatures::new!(detected, "vpclmulqdq", "pclmulqdq", "avx512f", "avx512bw");

const STRIDE: usize = 16;
const STRIDE_LEN: usize = STRIDE * BLOCK_LEN;
const VECTOR_LEN: usize = size_of::<__m512i>();

/// x¹²⁷ + x¹²⁶ + x¹²¹, as a high half: the part of the modulus between its ends.
const MODULUS_MIDDLE: u64 = 0xC2 << 56;

/// The hash key's powers from the sixteenth down, then zeros, so that a short last stride can read whole vectors.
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
        // POLYVAL's key is GHASH's, reversed, times x.
        let overflow = (reversed >> 127).wrapping_neg() & (u128::from(MODULUS_MIDDLE) << 64 | 1);
        let first = in_every_lane(reversed << 1 ^ overflow);
        let second = reduce(products(first, first));
        // From lane 0: pairs is [H² H H² H], to_4 is [H⁴ H³ H² H], and to_8 is [H⁸ H⁷ H⁶ H⁵].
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

    /// The state after one more block. It stays in registers, where `update` would wait for it to reach memory.
    pub fn absorb(&self, state: u128, block: u128) -> u128 {
        // SAFETY: a `WideKey` exists only if the CPU has the instructions.
        unsafe { self.times_key(state ^ block) }
    }

    #[target_feature(enable = "vpclmulqdq,pclmulqdq,avx512f,avx512bw")]
    fn times_key(&self, block: u128) -> u128 {
        first_lane(reduce(products(in_every_lane(block), self.power(1))))
    }

    #[target_feature(enable = "vpclmulqdq,pclmulqdq,avx512f,avx512bw")]
    fn update_strides(&self, state: u128, bytes: &[u8]) -> u128 {
        // A whole vector must follow these, to take in the sums of all four lanes.
        let (strides, rest) =
            bytes.split_at(bytes.len().saturating_sub(VECTOR_LEN) / STRIDE_LEN * STRIDE_LEN);
        let mut state = _mm512_zextsi128_si512(must_cast(state));
        if !strides.is_empty() {
            let powers = [self.power(16), self.power(12), self.power(8), self.power(4)];
            for stride in strides.as_chunks().0 {
                state = sums_by_lane(state, stride, powers);
            }
        }
        for blocks in rest.chunks(STRIDE_LEN) {
            state = sum_of_products(state, blocks, &self.0[STRIDE - blocks.len().div_ceil(BLOCK_LEN)..]);
        }
        first_lane(state)
    }

    #[target_feature(enable = "avx512f")]
    #[inline]
    fn power(&self, exponent: usize) -> __m512i {
        in_every_lane(self.0[STRIDE - exponent])
    }
}

impl Drop for WideKey {
    fn drop(&mut self) {
        wipe(&mut self.0);
    }
}

/// Each lane hashes every fourth block by itself, with Karatsuba's three multiplications for a product.
#[target_feature(enable = "vpclmulqdq,avx512f,avx512bw")]
#[inline]
fn sums_by_lane(state: __m512i, stride: &[u8; STRIDE_LEN], powers: [__m512i; 4]) -> __m512i {
    let [mut low, mut mixed, mut high] = [_mm512_setzero_si512(); 3];
    for i in (0..4).rev() {
        let mut a = reversed_blocks(pod_read_unaligned(&stride[VECTOR_LEN * i..][..VECTOR_LEN]));
        if i == 0 {
            a = _mm512_xor_si512(a, state);
        }
        let b = powers[i];
        low = _mm512_xor_si512(low, _mm512_clmulepi64_epi128::<0x00>(a, b));
        high = _mm512_xor_si512(high, _mm512_clmulepi64_epi128::<0x11>(a, b));
        mixed = _mm512_xor_si512(mixed, _mm512_clmulepi64_epi128::<0x00>(sum_of_halves(a), sum_of_halves(b)));
    }
    reduce([low, _mm512_xor_si512(mixed, _mm512_xor_si512(low, high)), high])
}

/// The state that it returns is all in the first lane.
#[target_feature(enable = "vpclmulqdq,pclmulqdq,avx512f,avx512bw")]
#[inline]
fn sum_of_products(state: __m512i, blocks: &[u8], powers: &[u128]) -> __m512i {
    let mut sums = [_mm512_setzero_si512(); 3];
    // The state joins the first vector, so that goes last, when the state is ready.
    for i in (0..blocks.len().div_ceil(VECTOR_LEN)).rev() {
        let bytes = &blocks[VECTOR_LEN * i..];
        // SAFETY: the mask covers only `bytes`.
        let loaded = unsafe { _mm512_maskz_loadu_epi8(first_bytes(bytes.len()), bytes.as_ptr().cast()) };
        let mut a = reversed_blocks(loaded);
        if i == 0 {
            a = _mm512_xor_si512(a, state);
        }
        let parts = products(a, pod_read_unaligned(bytemuck::cast_slice(&powers[4 * i..][..4])));
        for (sum, part) in sums.iter_mut().zip(parts) {
            *sum = _mm512_xor_si512(*sum, part);
        }
    }
    _mm512_zextsi128_si512(sum_of_lanes(reduce(sums)))
}

#[target_feature(enable = "avx512f")]
#[inline]
fn in_every_lane(block: u128) -> __m512i {
    _mm512_broadcast_i32x4(must_cast(block))
}

#[target_feature(enable = "avx512f")]
#[inline]
fn first_lane(lanes: __m512i) -> u128 {
    must_cast(_mm512_castsi512_si128(lanes))
}

#[target_feature(enable = "avx512bw")]
#[inline]
fn reversed_blocks(blocks: __m512i) -> __m512i {
    _mm512_shuffle_epi8(blocks, must_cast([REVERSE_BYTES; 4]))
}

/// Each lane's 64-bit halves `[low high]` become `[low^high low^high]`.
#[target_feature(enable = "avx512f")]
#[inline]
fn sum_of_halves(lanes: __m512i) -> __m512i {
    _mm512_xor_si512(lanes, _mm512_shuffle_epi32::<0x4E>(lanes))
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
///
/// Adding the modulus times the lowest 64 bits clears them. Dividing by x⁶⁴ then leaves `sum` with its halves
/// swapped, plus those bits times [`MODULUS_MIDDLE`].
#[target_feature(enable = "vpclmulqdq,avx512f")]
#[inline]
fn reduce([mut sum, middle, high]: [__m512i; 3]) -> __m512i {
    for next in [middle, high] {
        let multiple = _mm512_clmulepi64_epi128::<0x00>(sum, must_cast([MODULUS_MIDDLE; 8]));
        sum = _mm512_xor_si512(_mm512_xor_si512(_mm512_shuffle_epi32::<0x4E>(sum), next), multiple);
    }
    sum
}
