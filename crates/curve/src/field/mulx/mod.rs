//! The portable field's values, with products by MULX and ADX, and table scans in AVX2.
//!
//! Every `unsafe` block here needs only that the CPU has those instructions. The type is private to this
//! crate, and the macros of `isa` name it only for an `Isa` made after [`is_available`].

mod assembly;

use core::arch::asm;
use core::arch::x86_64::*;

use bytemuck::must_cast;

use super::{Columns, Field, Indices, Mask, Modulus, PlainColumn, Residue, Ring, Wide};
use crate::limbs;

cpufeatures::new!(detected, "adx", "avx2", "bmi2");

pub fn is_available() -> bool {
    // Valgrind runs ADX, but does not admit to it.
    #[cfg(feature = "test-hooks")]
    if smaccel_base::internals::memcheck::is_running() {
        cpufeatures::new!(all_but_adx, "avx2", "bmi2");
        return all_but_adx::get();
    }
    detected::get()
}

#[target_feature(enable = "adx,avx2,bmi2")]
#[inline(never)]
fn outline<T>(body: impl FnOnce() -> T) -> T {
    body()
}

#[target_feature(enable = "adx,avx2,bmi2")]
#[inline]
fn inline<T>(body: impl FnOnce() -> T) -> T {
    body()
}

macro_rules! with_mulx {
    ($call:expr) => {
        // SAFETY: the CPU has the instructions; see the top of this file.
        unsafe { $call }
    };
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Mulx<M>(Residue<M>);

// SAFETY: a transparent wrapper of a `Pod` type.
unsafe impl<M: Modulus> bytemuck::Zeroable for Mulx<M> {}
// SAFETY: as above.
unsafe impl<M: Modulus> bytemuck::Pod for Mulx<M> {}

/// Nine limbs in two's complement, of magnitude below `64 · P · 2^256`.
#[derive(Clone, Copy)]
pub struct WideMulx([u64; 9]);

#[inline(always)]
fn add<const N: usize>(a: &[u64; N], b: &[u64; N]) -> [u64; N] {
    let (mut out, mut carry) = ([0; N], 0);
    for i in 0..N {
        carry = _addcarry_u64(carry, a[i], b[i], &mut out[i]);
    }
    out
}

/// The element of `column` whose index fills the eight words of `wanted`.
#[target_feature(enable = "avx2")]
#[inline]
fn scan<M: Modulus>(column: &PlainColumn<M>, wanted: __m256i) -> __m256i {
    let (mut found, mut index) = (_mm256_setzero_si256(), _mm256_setzero_si256());
    for entry in column {
        let mut mask = _mm256_cmpeq_epi32(index, wanted);
        // SAFETY: the block holds no instruction. It keeps the optimiser from turning the mask into a branch.
        unsafe {
            asm!("/* {0} {1} */", inout(ymm_reg) mask, inout(ymm_reg) index, options(pure, nomem, nostack, preserves_flags))
        };
        found = _mm256_or_si256(found, _mm256_and_si256(must_cast(*entry), mask));
        index = _mm256_add_epi32(index, _mm256_set1_epi32(1));
    }
    found
}

impl Wide for WideMulx {
    #[inline(always)]
    fn add(&self, other: &Self) -> Self {
        Self(add(&self.0, &other.0))
    }

    #[inline(always)]
    fn sub(&self, other: &Self) -> Self {
        let (mut out, mut borrow) = ([0; 9], 0);
        for (i, limb) in out.iter_mut().enumerate() {
            borrow = _subborrow_u64(borrow, self.0[i], other.0[i], limb);
        }
        Self(out)
    }
}

impl<M: Modulus> Mulx<M> {
    #[inline(always)]
    fn from_below_double(value: [u64; 5]) -> Self {
        Self(Residue::from_montgomery(assembly::from_below_double::<M>(value)))
    }

    /// Reduces a value below 2^264.
    #[inline(always)]
    fn from_small_multiple(value: [u64; 5]) -> Self {
        let quotient = Residue::<M>::small_quotient(&value);
        if M::IS_SPARSE {
            // The top limb's worth modulo P: 2^256 − P = 2^224 + 2^96 − 2^64 + 1.
            let excess = [quotient, (quotient << 32) - quotient, 0, quotient << 32, 0];
            return Self::from_below_double(add(&limbs::resize(&value[..4]), &excess));
        }
        Self::from_below_double(with_mulx!(assembly::sub_multiple::<M>(value, quotient)))
    }

    #[inline(always)]
    fn from_product(product: [u64; 8]) -> Self {
        let low = with_mulx!(assembly::divide_by_radix::<M>(limbs::resize(&product)));
        Self::from_below_double(add(&limbs::resize(&low), &limbs::resize(&product[4..])))
    }
}

impl<M: Modulus> Ring for Mulx<M> {
    type Wide = WideMulx;

    #[inline(always)]
    fn one() -> Self {
        Self(Residue::ONE)
    }

    #[inline(always)]
    fn add(&self, other: &Self) -> Self {
        Self::from_below_double(add(&limbs::resize(&self.0.0), &limbs::resize(&other.0.0)))
    }

    #[inline(always)]
    fn sub(&self, other: &Self) -> Self {
        Self(Residue::from_montgomery(assembly::sub::<M>(self.0.0, other.0.0)))
    }

    #[inline(always)]
    fn times(&self, factor: u8) -> Self {
        Self::from_small_multiple(limbs::mul(&self.0.0, &[factor.into()]))
    }

    #[inline(always)]
    fn add_unreduced(&self, other: &Self) -> Self {
        self.add(other)
    }

    #[inline(always)]
    fn mul_wide(&self, other: &Self) -> WideMulx {
        WideMulx(limbs::resize(&with_mulx!(assembly::mul(&self.0.0, &other.0.0))))
    }

    #[inline(always)]
    fn square_wide(&self) -> WideMulx {
        WideMulx(limbs::resize(&with_mulx!(assembly::square(&self.0.0))))
    }

    #[inline(always)]
    fn widen(&self) -> WideMulx {
        let [a, b, c, d] = self.0.0;
        WideMulx([0, 0, 0, 0, a, b, c, d, 0])
    }

    #[inline(always)]
    fn reduce(wide: &WideMulx) -> Self {
        let low = with_mulx!(assembly::divide_by_radix::<M>(limbs::resize(&wide.0)));
        let high = add(&limbs::resize(&wide.0[4..]), &const { limbs::mul(&M::P, &[64]) });
        Self::from_small_multiple(add(&high, &limbs::resize(&low)))
    }

    fn invert(&self) -> Self {
        Self(self.0.invert())
    }

    #[inline(always)]
    fn mul(&self, other: &Self) -> Self {
        Self::from_product(with_mulx!(assembly::mul(&self.0.0, &other.0.0)))
    }

    #[inline(always)]
    fn square(&self) -> Self {
        Self::from_product(with_mulx!(assembly::square(&self.0.0)))
    }
}

impl<M: Modulus> Field for Mulx<M> {
    type Modulus = M;
    type Column = <Residue<M> as Field>::Column;

    const LANES: usize = 1;

    #[inline(always)]
    fn outline<T>(body: impl FnOnce() -> T) -> T {
        with_mulx!(outline(body))
    }

    #[inline(always)]
    fn inline<T>(body: impl FnOnce() -> T) -> T {
        with_mulx!(inline(body))
    }

    #[inline(always)]
    fn broadcast(value: &Residue<M>) -> Self {
        Self(*value)
    }

    #[inline(always)]
    fn gather<'a>(value: impl Fn(usize) -> &'a Residue<M>) -> Self {
        Self(*value(0))
    }

    #[inline(always)]
    fn scatter(&self, _count: usize, mut store: impl FnMut(usize, Residue<M>)) {
        store(0, self.0);
    }

    #[inline(always)]
    fn blend(&self, other: &Self, mask: Mask) -> Self {
        let mask = with_mulx!(_mm256_set1_epi64x(limbs::mask(mask & 1 == 1) as i64));
        must_cast(with_mulx!(_mm256_blendv_epi8(must_cast(*self), must_cast(*other), mask)))
    }

    fn columns(columns: &Columns<M>) -> &[Self::Column] {
        columns.plain()
    }

    fn lookup(columns: &[Self::Column], indices: &Indices, out: &mut [Self]) {
        outlined!(Self, {
            let wanted = with_mulx!(_mm256_set1_epi32(indices[0].into()));
            for (column, out) in columns.iter().zip(out) {
                *out = must_cast(with_mulx!(scan(column, wanted)));
            }
        });
    }
}
