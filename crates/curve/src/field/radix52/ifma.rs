//! The lane vector in AVX-512 IFMA registers.
//!
//! Every `unsafe` block here needs only that the CPU has the instructions. The type is private to this
//! crate, and the macros of `isa` name it only for an `Isa` made after [`is_available`].

use core::arch::x86_64::*;

use bytemuck::{Pod, Zeroable};

use super::{CrossLaneVector, LIMB_MASK, Vector};
use crate::field::{COLUMN_LEN, Indices, Mask};
use crate::items::MAX_LANES;

cpufeatures::new!(detected, "avx512f", "avx512dq", "avx512ifma", "bmi2");

pub fn is_available() -> bool {
    detected::get()
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Ifma(__m512i);

#[target_feature(enable = "avx512f,avx512dq,avx512ifma,bmi2")]
#[inline(never)]
fn outline<T>(body: impl FnOnce() -> T) -> T {
    body()
}

#[target_feature(enable = "avx512f,avx512dq,avx512ifma,bmi2")]
#[inline]
fn inline<T>(body: impl FnOnce() -> T) -> T {
    body()
}

macro_rules! with_ifma {
    ($call:expr) => {
        // SAFETY: the CPU has the instructions; see the top of this file.
        unsafe { $call }
    };
}

impl Vector for Ifma {
    #[inline(always)]
    fn outline<T>(body: impl FnOnce() -> T) -> T {
        with_ifma!(outline(body))
    }

    #[inline(always)]
    fn inline<T>(body: impl FnOnce() -> T) -> T {
        with_ifma!(inline(body))
    }

    #[inline(always)]
    fn splat(word: u64) -> Self {
        Self(with_ifma!(_mm512_set1_epi64(word as i64)))
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(with_ifma!(_mm512_add_epi64(self.0, other.0)))
    }

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(with_ifma!(_mm512_sub_epi64(self.0, other.0)))
    }

    #[inline(always)]
    fn times(self, factor: u8) -> Self {
        Self(with_ifma!(_mm512_mullo_epi64(self.0, Self::splat(factor.into()).0)))
    }

    #[inline(always)]
    fn low_limb(self) -> Self {
        Self(with_ifma!(_mm512_and_si512(self.0, Self::splat(LIMB_MASK).0)))
    }

    #[inline(always)]
    fn carry(self) -> Self {
        Self(with_ifma!(_mm512_srai_epi64::<52>(self.0)))
    }

    #[inline(always)]
    fn add_low_product(self, a: Self, b: Self) -> Self {
        Self(with_ifma!(_mm512_madd52lo_epu64(self.0, a.0, b.0)))
    }

    #[inline(always)]
    fn add_high_product(self, a: Self, b: Self) -> Self {
        Self(with_ifma!(_mm512_madd52hi_epu64(self.0, a.0, b.0)))
    }

    #[inline(always)]
    fn blend(self, other: Self, mask: Mask) -> Self {
        // A mask register would invite masked loads, which may skip memory by the secret mask.
        let mut chosen = with_ifma!(_mm512_movm_epi64(mask));
        with_ifma!(hide(&mut chosen));
        // 0xCA is the truth table of "the second operand where the first has a one, and otherwise the third".
        Self(with_ifma!(_mm512_ternarylogic_epi64::<0xCA>(chosen, other.0, self.0)))
    }

    #[inline(always)]
    fn lookup(entries: &[u64; COLUMN_LEN], indices: &Indices) -> Self {
        let [a, b, c, d]: [__m512i; 4] = bytemuck::must_cast(*entries);
        Self(with_ifma!({
            let indices = _mm512_cvtepu8_epi64(_mm_cvtsi64_si128(i64::from_le_bytes(*indices)));
            let upper_half = _mm512_test_epi64_mask(indices, _mm512_set1_epi64(16));
            // By the low four bits of its index i, a lane of `low` takes entry i, and a lane of `high` entry 16 + i.
            let (low, high) =
                (_mm512_permutex2var_epi64(a, indices, b), _mm512_permutex2var_epi64(c, indices, d));
            _mm512_mask_blend_epi64(upper_half, low, high)
        }))
    }
}

impl CrossLaneVector for Ifma {
    #[inline(always)]
    fn permute(self, from: &Indices) -> Self {
        let from = with_ifma!(_mm512_cvtepu8_epi64(_mm_cvtsi64_si128(i64::from_le_bytes(*from))));
        Self(with_ifma!(_mm512_permutexvar_epi64(from, self.0)))
    }

    #[inline(always)]
    fn times_each(self, factors: [i8; MAX_LANES]) -> Self {
        Self(with_ifma!(_mm512_mullo_epi64(
            self.0,
            _mm512_cvtepi8_epi64(_mm_cvtsi64_si128(bytemuck::must_cast(factors)))
        )))
    }
}

#[target_feature(enable = "avx512f")]
#[inline]
fn hide(vector: &mut __m512i) {
    // SAFETY: the block holds no instruction.
    unsafe {
        core::arch::asm!("/* {0} */", inout(zmm_reg) * vector, options(pure, nomem, nostack, preserves_flags))
    };
}
