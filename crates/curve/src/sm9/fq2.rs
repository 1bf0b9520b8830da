//! Fq2 = Fq\[u\] / (u² + 2).

use super::fq::Base;
use crate::field::{Ring, Wide};

/// `c0 + c1·u`, reduced or wide.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Fq2<T> {
    pub c0: T,
    pub c1: T,
}

made_of_field_elements!(Fq2<F: Base>);

impl<F: Base> Fq2<F> {
    #[inline(always)]
    pub fn conjugate(&self) -> Self {
        Self { c0: self.c0, c1: self.c1.neg() }
    }

    #[inline(always)]
    pub fn mul_by_u(&self) -> Self {
        inlined!(F, Self { c0: self.c1.double().neg(), c1: self.c0 })
    }

    #[inline(always)]
    pub fn scale(&self, factor: &F) -> Self {
        Self { c0: self.c0.mul(factor), c1: self.c1.mul(factor) }
    }
}

impl<W: Wide> Fq2<W> {
    /// `self + u · other`.
    #[inline(always)]
    pub fn add_times_u(&self, other: &Self) -> Self {
        Self { c0: self.c0.sub(&other.c1.double()), c1: self.c1.add(&other.c0) }
    }
}

impl<W: Wide> Wide for Fq2<W> {
    #[inline(always)]
    fn add(&self, other: &Self) -> Self {
        Self { c0: self.c0.add(&other.c0), c1: self.c1.add(&other.c1) }
    }

    #[inline(always)]
    fn sub(&self, other: &Self) -> Self {
        Self { c0: self.c0.sub(&other.c0), c1: self.c1.sub(&other.c1) }
    }
}

impl<F: Base> Ring for Fq2<F> {
    type Wide = Fq2<F::Wide>;

    fn one() -> Self {
        Self { c0: F::one(), c1: F::zeroed() }
    }

    #[inline(always)]
    fn add(&self, other: &Self) -> Self {
        outlined!(F, Self { c0: self.c0.add(&other.c0), c1: self.c1.add(&other.c1) })
    }

    #[inline(always)]
    fn sub(&self, other: &Self) -> Self {
        outlined!(F, Self { c0: self.c0.sub(&other.c0), c1: self.c1.sub(&other.c1) })
    }

    #[inline(always)]
    fn times(&self, factor: u8) -> Self {
        outlined!(F, Self { c0: self.c0.times(factor), c1: self.c1.times(factor) })
    }

    #[inline(always)]
    fn add_unreduced(&self, other: &Self) -> Self {
        inlined!(F, Self { c0: self.c0.add_unreduced(&other.c0), c1: self.c1.add_unreduced(&other.c1) })
    }

    /// Karatsuba, in three products: (a + bu)(c + du) = (ac − 2bd) + ((a + b)(c + d) − ac − bd)u.
    ///
    /// The operands may be sums of four terms, which makes eight in `both`.
    #[inline(always)]
    fn mul_wide(&self, other: &Self) -> Self::Wide {
        outlined!(F, {
            let (low, high) = (self.c0.mul_wide(&other.c0), self.c1.mul_wide(&other.c1));
            let both = self.c0.add_lazy(&self.c1).mul_wide(&other.c0.add_lazy(&other.c1));
            Fq2 { c0: low.sub(&high.double()), c1: both.sub(&low).sub(&high) }
        })
    }

    #[inline(always)]
    fn square_wide(&self) -> Self::Wide {
        outlined!(F, {
            let c0 = self.c0.square_wide().sub(&self.c1.square_wide().double());
            Fq2 { c0, c1: self.c0.mul_wide(&self.c1).double() }
        })
    }

    #[inline(always)]
    fn widen(&self) -> Self::Wide {
        Fq2 { c0: self.c0.widen(), c1: self.c1.widen() }
    }

    #[inline(always)]
    fn reduce(wide: &Self::Wide) -> Self {
        outlined!(F, Self { c0: F::reduce(&wide.c0), c1: F::reduce(&wide.c1) })
    }

    /// The conjugate over the norm c0² + 2·c1².
    fn invert(&self) -> Self {
        self.conjugate().scale(&self.c0.square().add(&self.c1.square().double()).invert())
    }
}
