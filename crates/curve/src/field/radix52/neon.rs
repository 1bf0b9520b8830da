//! The lane vector in NEON registers: two lanes, multiplied two ways at once in halves of 26 bits.
//!
//! Values stay in vectors from the first multiplication to the last. Every `unsafe` block needs only NEON,
//! without which this file is not compiled.

use core::arch::aarch64::*;

use bytemuck::{Pod, Zeroable};

use super::{LIMB_MASK, Vector};
use crate::field::{COLUMN_LEN, Indices, Mask};
use crate::limbs;

const HALF_MASK: u32 = (1 << 26) - 1;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Neon(uint64x2_t);

macro_rules! with_neon {
    ($call:expr) => {
        // SAFETY: the target has NEON.
        unsafe { $call }
    };
}

impl Neon {
    /// Bits 0 to 25 of each lane, and bits 26 to 51, each narrowed to 32 bits.
    #[inline(always)]
    fn halves(self) -> (uint32x2_t, uint32x2_t) {
        with_neon!({
            let mask = vdup_n_u32(HALF_MASK);
            (vand_u32(vmovn_u64(self.0), mask), vand_u32(vshrn_n_u64::<26>(self.0), mask))
        })
    }

    /// The part of a product that straddles its two limbs. The compiler shares it between them.
    #[inline(always)]
    fn cross_product(a: Self, b: Self) -> uint64x2_t {
        let ((a_low, a_high), (b_low, b_high)) = (a.halves(), b.halves());
        with_neon!(vmlal_u32(vmull_u32(a_low, b_high), a_high, b_low))
    }

    #[inline(always)]
    fn masks(is_set: impl Fn(usize) -> bool) -> uint64x2_t {
        bytemuck::must_cast([limbs::mask(is_set(0)), limbs::mask(is_set(1))])
    }
}

impl Vector for Neon {
    #[inline(never)]
    fn outline<T>(body: impl FnOnce() -> T) -> T {
        body()
    }

    #[inline]
    fn inline<T>(body: impl FnOnce() -> T) -> T {
        body()
    }

    #[inline(always)]
    fn splat(word: u64) -> Self {
        Self(with_neon!(vdupq_n_u64(word)))
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(with_neon!(vaddq_u64(self.0, other.0)))
    }

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(with_neon!(vsubq_u64(self.0, other.0)))
    }

    #[inline(always)]
    fn times(self, factor: u8) -> Self {
        let (low, high) = self.halves();
        Self(with_neon!(vmlal_n_u32(vshlq_n_u64::<26>(vmull_n_u32(high, factor.into())), low, factor.into())))
    }

    #[inline(always)]
    fn low_limb(self) -> Self {
        Self(with_neon!(vandq_u64(self.0, Self::splat(LIMB_MASK).0)))
    }

    #[inline(always)]
    fn carry(self) -> Self {
        Self(with_neon!(vreinterpretq_u64_s64(vshrq_n_s64::<52>(vreinterpretq_s64_u64(self.0)))))
    }

    #[inline(always)]
    fn add_low_product(self, a: Self, b: Self) -> Self {
        let cross = Self(with_neon!(vshlq_n_u64::<26>(Self::cross_product(a, b)))).low_limb();
        Self(with_neon!(vmlal_u32(self.add(cross).0, a.halves().0, b.halves().0)))
    }

    #[inline(always)]
    fn add_high_product(self, a: Self, b: Self) -> Self {
        Self(with_neon!(vmlal_u32(
            vsraq_n_u64::<26>(self.0, Self::cross_product(a, b)),
            a.halves().1,
            b.halves().1
        )))
    }

    #[inline(always)]
    fn blend(self, other: Self, mask: Mask) -> Self {
        Self(with_neon!(vbslq_u64(Self::masks(|lane| mask >> lane & 1 == 1), other.0, self.0)))
    }

    #[inline(always)]
    fn lookup(entries: &[u64; COLUMN_LEN], indices: &Indices) -> Self {
        (0..).zip(entries).fold(Self::zeroed(), |found, (index, &entry)| {
            Self(with_neon!(vbslq_u64(
                Self::masks(|lane| indices[lane] == index),
                Self::splat(entry).0,
                found.0
            )))
        })
    }
}
