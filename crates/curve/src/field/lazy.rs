//! Sums that skip their reduction, because they are about to be multiplied.

use super::{Ring, Wide};

/// The sum of two elements, which a field with spare bits leaves unreduced. It can only be multiplied.
///
/// A formula cannot add to one, so it holds two terms. Karatsuba's product in an extension adds its operands'
/// coefficients once more at each level. A prime field's [`mul_wide`](Ring::mul_wide) must therefore take operands
/// of two terms for SM2, and of eight for SM9, whose tower has three levels.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Lazy<R>(R);

/// An element of `R`, or a lazy sum of two.
pub trait Operand<R> {
    /// The value, for a product and for nothing else.
    fn unreduced(&self) -> &R;
}

impl<R: Ring> Operand<R> for R {
    #[inline(always)]
    fn unreduced(&self) -> &R {
        self
    }
}

impl<R: Ring> Operand<R> for Lazy<R> {
    #[inline(always)]
    fn unreduced(&self) -> &R {
        &self.0
    }
}

impl<R: Ring> Lazy<R> {
    #[inline(always)]
    pub(super) fn sum(a: &R, b: &R) -> Self {
        Self(a.add_unreduced(b))
    }

    #[inline(always)]
    pub fn mul_wide(&self, other: &impl Operand<R>) -> R::Wide {
        self.0.mul_wide(other.unreduced())
    }

    #[inline(always)]
    pub fn square_wide(&self) -> R::Wide {
        self.0.square_wide()
    }

    /// `other` must be reduced: a prime field's [`mul`](Ring::mul) has room for only one lazy operand.
    #[inline(always)]
    pub fn mul(&self, other: &R) -> R {
        self.0.mul(other)
    }
}

/// Karatsuba's cross term `a0·b1 + a1·b0 = (a0 + a1)(b0 + b1) − a0·b0 − a1·b1`, given the last two products.
#[inline(always)]
pub fn cross_term<R: Ring>(a: [&R; 2], b: [&R; 2], products: [&R::Wide; 2]) -> R::Wide {
    a[0].add_unreduced(a[1]).mul_wide(&b[0].add_unreduced(b[1])).sub(products[0]).sub(products[1])
}
