//! SM2's field without Montgomery form: a product is reduced by sums of its 32-bit words.
//!
//! The sums and the one subtraction follow Algorithms 3 and 4 of Qiao and others, DOI 10.11897/SP.J.1016.2025.00463.
//!
//! It measures slower than Montgomery's method on this prime, so only tests and benchmarks select it.

use bytemuck::{Pod, Zeroable};

use super::{Fp, P};
use crate::field::{Columns, Field, Indices, Mask, Modulus, Ring, Wide};
use crate::limbs;

/// An integer below P. Linear operations are the same in either form, so it borrows `Fp`'s.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Solinas(Fp);

impl Solinas {
    #[inline(always)]
    fn from_product(product: &[u64; 8]) -> Self {
        let c: [u64; 16] = limbs::split(product, 0, 32);

        // Sums that several columns share.
        let (c8_13, c9_14, top_two) = (c[8] + c[13], c[9] + c[14], c[14] + c[15]);
        let top_three = c[13] + top_two;
        let top_four = c[12] + top_three;
        let all_high = c[8] + c[9] + c[10] + c[11] + top_four;

        // Column 2 borrows 2^34 to stay positive, and columns 3 and 4 repay it.
        let columns = [
            c[0] + all_high + top_three,
            c[1] + all_high + top_three - c8_13,
            c[2] + (1 << 34) - c8_13 - c9_14,
            c[3] + top_four + c8_13 + c[11] + 0xFFFF_FFFC,
            (c[4] + top_four + c9_14).wrapping_sub(1),
            c[5] + top_three + c[10] + c[15],
            c[6] + c[11] + top_two,
            c[7] + all_high + top_four + c[15],
        ];
        let (mut sum, mut carry) = ([0; 5], 0i64);
        for (i, column) in columns.into_iter().enumerate() {
            carry += column as i64;
            sum[i / 2] |= u64::from(carry as u32) << (32 * (i % 2));
            carry >>= 32;
        }
        sum[4] = carry as u64;

        // One subtraction of (carry + 1)·P leaves a value between −P and P.
        let n = sum[4] + 1;
        let multiple = [n.wrapping_neg(), (n - 1).wrapping_sub(n << 32), u64::MAX, !(n << 32), n - 1];
        let (rest, negative) = limbs::sub(&sum, &multiple);
        let correction = limbs::select(&[0; 4], &P::P, limbs::mask(negative));
        Self(Fp::from_montgomery(limbs::add(&limbs::resize(&rest), &correction).0))
    }
}

/// Products are reduced at once, so a wide value is an ordinary one.
#[derive(Clone, Copy)]
pub struct Reduced(Fp);

impl Wide for Reduced {
    #[inline(always)]
    fn add(&self, other: &Self) -> Self {
        Self(self.0.add(&other.0))
    }

    #[inline(always)]
    fn sub(&self, other: &Self) -> Self {
        Self(self.0.sub(&other.0))
    }
}

impl Ring for Solinas {
    type Wide = Reduced;

    fn one() -> Self {
        Self::broadcast(&Fp::ONE)
    }

    fn add(&self, other: &Self) -> Self {
        Self(self.0.add(&other.0))
    }

    fn sub(&self, other: &Self) -> Self {
        Self(self.0.sub(&other.0))
    }

    fn times(&self, factor: u8) -> Self {
        Self(self.0.times(factor))
    }

    fn add_unreduced(&self, other: &Self) -> Self {
        self.add(other)
    }

    fn mul_wide(&self, other: &Self) -> Reduced {
        Self::from_product(&limbs::mul(&self.0.0, &other.0.0)).widen()
    }

    fn square_wide(&self) -> Reduced {
        Self::from_product(&limbs::square(&self.0.0)).widen()
    }

    fn widen(&self) -> Reduced {
        Reduced(self.0)
    }

    fn reduce(wide: &Reduced) -> Self {
        Self(wide.0)
    }

    fn invert(&self) -> Self {
        Self::broadcast(&Fp::from_integer(&self.0.0).invert())
    }
}

impl Field for Solinas {
    type Modulus = P;
    type Column = <Fp as Field>::Column;

    const LANES: usize = 1;

    fn outline<T>(body: impl FnOnce() -> T) -> T {
        Fp::outline(body)
    }

    fn inline<T>(body: impl FnOnce() -> T) -> T {
        Fp::inline(body)
    }

    fn broadcast(value: &Fp) -> Self {
        Self(Fp::from_montgomery(value.to_integer()))
    }

    fn gather<'a>(value: impl Fn(usize) -> &'a Fp) -> Self {
        Self::broadcast(value(0))
    }

    fn scatter(&self, _count: usize, mut store: impl FnMut(usize, Fp)) {
        store(0, Fp::from_integer(&self.0.0));
    }

    fn blend(&self, other: &Self, mask: Mask) -> Self {
        Self(self.0.blend(&other.0, mask))
    }

    fn columns(columns: &Columns<P>) -> &[Self::Column] {
        columns.plain()
    }

    fn lookup(columns: &[Self::Column], indices: &Indices, out: &mut [Self]) {
        Fp::lookup(columns, indices, bytemuck::cast_slice_mut(out));
        out.iter_mut().for_each(|entry| *entry = Self::broadcast(&entry.0));
    }
}
