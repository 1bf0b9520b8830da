//! The lane vector as a plain array, so that the lane code can be tested on any machine.

use core::array::from_fn;

use bytemuck::{Pod, Zeroable};

use super::{CrossLaneVector, LIMB_BITS, LIMB_MASK, Vector};
use crate::field::{COLUMN_LEN, Indices, Mask};
use crate::items::MAX_LANES;
use crate::limbs;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Array([u64; MAX_LANES]);

impl Array {
    fn zip(self, other: Self, operation: impl Fn(u64, u64) -> u64) -> Self {
        Self(from_fn(|lane| operation(self.0[lane], other.0[lane])))
    }
}

fn product(a: u64, b: u64) -> u128 {
    u128::from(a & LIMB_MASK) * u128::from(b & LIMB_MASK)
}

fn scan(entries: &[u64], indices: &Indices) -> Array {
    Array(indices.map(|index| {
        (0..).zip(entries).fold(0, |found, (i, entry)| found | (entry & limbs::mask(i == index)))
    }))
}

// Nothing here is inlined: unrolled into every formula, it would take minutes to compile.
impl Vector for Array {
    #[inline(never)]
    fn outline<T>(body: impl FnOnce() -> T) -> T {
        body()
    }

    #[inline(never)]
    fn inline<T>(body: impl FnOnce() -> T) -> T {
        body()
    }

    #[inline(never)]
    fn splat(word: u64) -> Self {
        Self([word; MAX_LANES])
    }

    #[inline(never)]
    fn add(self, other: Self) -> Self {
        self.zip(other, |a, b| (a as i64 + b as i64) as u64)
    }

    #[inline(never)]
    fn sub(self, other: Self) -> Self {
        self.zip(other, |a, b| (a as i64 - b as i64) as u64)
    }

    #[inline(never)]
    fn times(self, factor: u8) -> Self {
        Self(self.0.map(|word| word * u64::from(factor)))
    }

    #[inline(never)]
    fn low_limb(self) -> Self {
        Self(self.0.map(|word| word & LIMB_MASK))
    }

    #[inline(never)]
    fn carry(self) -> Self {
        Self(self.0.map(|word| (word as i64 >> LIMB_BITS) as u64))
    }

    #[inline(never)]
    fn add_low_product(self, a: Self, b: Self) -> Self {
        Self(from_fn(|i| self.0[i].wrapping_add(product(a.0[i], b.0[i]) as u64 & LIMB_MASK)))
    }

    #[inline(never)]
    fn add_high_product(self, a: Self, b: Self) -> Self {
        Self(from_fn(|i| self.0[i].wrapping_add((product(a.0[i], b.0[i]) >> LIMB_BITS) as u64)))
    }

    #[inline(never)]
    fn blend(self, other: Self, mask: Mask) -> Self {
        Self(from_fn(|i| limbs::select(&[self.0[i]], &[other.0[i]], limbs::mask(mask >> i & 1 == 1))[0]))
    }

    #[inline(never)]
    fn lookup(entries: &[u64; COLUMN_LEN], indices: &Indices) -> Self {
        scan(entries, indices)
    }

    #[inline(never)]
    fn expect_limb(self) -> Self {
        debug_assert!(self.0.iter().fold(0, |any, word| any | word) <= LIMB_MASK, "a lazy bound is broken");
        self
    }
}

impl CrossLaneVector for Array {
    #[inline(never)]
    fn permute(self, from: &Indices) -> Self {
        scan(&self.0, from)
    }

    #[inline(never)]
    fn times_each(self, factors: [i8; MAX_LANES]) -> Self {
        Self(from_fn(|lane| (self.0[lane] as i64 * i64::from(factors[lane])) as u64))
    }
}
