//! The round by AESENCLAST with a zero key, between affine maps that are byte shuffles.
//!
//! The S-box is computed as in Saarinen's sm4ni; see [`sbox`](crate::backend::sbox).

use core::arch::x86_64::*;
use core::marker::PhantomData;

use bytemuck::must_cast;

use super::basis::{DIFFUSIONS, ROUND_BASIS, byte_rotation};
use super::registers::Ymm;
use crate::backend::interface::Words;
use crate::backend::rounds::Substitution;
use crate::backend::sbox::aes::{AFTER_SBOX, BEFORE_SBOX, UNDO_AFFINE, UNSHIFT_ROWS, nibble_tables};

/// AES's ShiftRows and SubBytes, on both halves of a register.
pub trait LastRound {
    fn apply(bytes: Ymm) -> Ymm;
}

/// AES-NI, 128 bits at a time.
pub struct ByHalves;

impl LastRound for ByHalves {
    #[inline(always)]
    fn apply(bytes: Ymm) -> Ymm {
        let [low, high]: [__m128i; 2] = must_cast(bytes);
        Ymm(detected!(_mm256_set_m128i(
            _mm_aesenclast_si128(high, _mm_setzero_si128()),
            _mm_aesenclast_si128(low, _mm_setzero_si128()),
        )))
    }
}

/// VAES, all 256 bits at once.
pub struct Whole;

impl LastRound for Whole {
    #[inline(always)]
    fn apply(bytes: Ymm) -> Ymm {
        Ymm(detected!(_mm256_aesenclast_epi128(bytes.0, _mm256_setzero_si256())))
    }
}

/// An affine map on each byte, from its [`nibble_tables`]. They are in registers, so no secret chooses an address.
#[inline(always)]
fn map(bytes: Ymm, [low, high]: [[u8; 16]; 2]) -> Ymm {
    Ymm(detected!({
        let mask = _mm256_set1_epi8(0x0F);
        let from_low = _mm256_shuffle_epi8(must_cast([low; 2]), _mm256_and_si256(bytes.0, mask));
        let high_nibbles = _mm256_and_si256(_mm256_srli_epi32::<4>(bytes.0), mask);
        _mm256_xor_si256(from_low, _mm256_shuffle_epi8(must_cast([high; 2]), high_nibbles))
    }))
}

/// Undoes ShiftRows, and rotates each word left by `BYTES`.
#[inline(always)]
fn unshift<const BYTES: usize>(bytes: Ymm) -> Ymm {
    let from = const {
        let (mut from, mut i) = (byte_rotation(BYTES), 0);
        while i < 16 {
            from[i] = UNSHIFT_ROWS[from[i] as usize];
            i += 1;
        }
        from
    };
    Ymm(detected!(_mm256_shuffle_epi8(bytes.0, must_cast([from; 2]))))
}

pub struct Aes<R>(PhantomData<R>);

impl<R: LastRound> Substitution for Aes<R> {
    type Words = Ymm;

    #[inline(always)]
    fn substitute(bytes: Ymm) -> Ymm {
        unshift::<0>(map(R::apply(map(bytes, BEFORE_SBOX)), AFTER_SBOX))
    }

    #[inline(always)]
    fn to_round_basis(words: Ymm) -> Ymm {
        map(words, const { nibble_tables(ROUND_BASIS) })
    }

    #[inline(always)]
    fn from_round_basis(words: Ymm) -> Ymm {
        map(words, const { nibble_tables(ROUND_BASIS.inverse()) })
    }

    #[inline(always)]
    fn key_to_round_basis(key: Ymm) -> Ymm {
        map(key, BEFORE_SBOX)
    }

    /// L as in [`DIFFUSIONS`], with D2 as D0 ^ D1.
    #[inline(always)]
    fn add_round_function(sum: Ymm, input: Ymm) -> Ymm {
        let shifted = R::apply(input);
        let own = map(shifted, const { nibble_tables(UNDO_AFFINE.then(DIFFUSIONS[0])) });
        let next = map(shifted, const { nibble_tables(UNDO_AFFINE.then(DIFFUSIONS[1])) });
        sum.xor3(unshift::<0>(own), unshift::<1>(next))
            .xor(unshift::<2>(next).xor(unshift::<3>(own.xor(next))))
    }
}
