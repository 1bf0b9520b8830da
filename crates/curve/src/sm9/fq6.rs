//! Fq6 = Fq2\[v\] / (v³ − u).

use super::fq::Base;
use super::fq2::Fq2;
use crate::field::{Lazy, Operand, Ring, Wide, cross_term};

/// `c0 + c1·v + c2·v²`, reduced or wide.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Fq6<T> {
    pub c0: Fq2<T>,
    pub c1: Fq2<T>,
    pub c2: Fq2<T>,
}

made_of_field_elements!(Fq6<F: Base>);

/// Applies one expression to the three coefficients.
macro_rules! coefficientwise {
    ($($value:ident),+ => $body:expr) => {
        Fq6 {
            c0: { $(let $value = &$value.c0;)+ $body },
            c1: { $(let $value = &$value.c1;)+ $body },
            c2: { $(let $value = &$value.c2;)+ $body },
        }
    };
}

impl<F: Base> Fq6<F> {
    #[inline(always)]
    pub fn mul_by_v(&self) -> Self {
        Self { c0: self.c2.mul_by_u(), c1: self.c0, c2: self.c1 }
    }

    /// The product with `b0 + b1·v`: five products in Fq2.
    #[inline(always)]
    pub fn mul_by_linear(&self, b0: &Fq2<F>, b1: &Fq2<F>) -> Fq6<F::Wide> {
        outlined!(F, {
            let (v0, v1) = (self.c0.mul_wide(b0), self.c1.mul_wide(b1));
            Fq6 {
                c0: v0.add_times_u(&self.c2.mul_wide(b1)),
                c1: cross_term([&self.c0, &self.c1], [b0, b1], [&v0, &v1]),
                c2: v1.add(&self.c2.mul_wide(b0)),
            }
        })
    }

    #[inline(always)]
    pub fn scale_wide(&self, factor: &Fq2<F>) -> Fq6<F::Wide> {
        let a = self;
        coefficientwise!(a => a.mul_wide(factor))
    }
}

impl<F: Base> Lazy<Fq6<F>> {
    /// As [`Fq6::mul_by_linear`]. Its cross term then multiplies a sum of four terms by one of three.
    #[inline(always)]
    pub fn mul_by_linear(&self, b0: &Fq2<F>, b1: &Lazy<Fq2<F>>) -> Fq6<F::Wide> {
        self.unreduced().mul_by_linear(b0, b1.unreduced())
    }
}

impl<W: Wide> Fq6<W> {
    /// `self + v · other`.
    #[inline(always)]
    pub fn add_times_v(&self, other: &Self) -> Self {
        Self { c0: self.c0.add_times_u(&other.c2), c1: self.c1.add(&other.c0), c2: self.c2.add(&other.c1) }
    }

    /// `self + v² · other`.
    #[inline(always)]
    pub fn add_times_v_squared(&self, other: &Self) -> Self {
        Self {
            c0: self.c0.add_times_u(&other.c1),
            c1: self.c1.add_times_u(&other.c2),
            c2: self.c2.add(&other.c0),
        }
    }
}

impl<W: Wide> Wide for Fq6<W> {
    #[inline(always)]
    fn add(&self, b: &Self) -> Self {
        let a = self;
        coefficientwise!(a, b => a.add(b))
    }

    #[inline(always)]
    fn sub(&self, b: &Self) -> Self {
        let a = self;
        coefficientwise!(a, b => a.sub(b))
    }
}

impl<F: Base> Ring for Fq6<F> {
    type Wide = Fq6<F::Wide>;

    fn one() -> Self {
        Self { c0: Fq2::one(), ..bytemuck::Zeroable::zeroed() }
    }

    #[inline(always)]
    fn add(&self, b: &Self) -> Self {
        let a = self;
        coefficientwise!(a, b => a.add(b))
    }

    #[inline(always)]
    fn sub(&self, b: &Self) -> Self {
        let a = self;
        coefficientwise!(a, b => a.sub(b))
    }

    #[inline(always)]
    fn times(&self, factor: u8) -> Self {
        let a = self;
        coefficientwise!(a => a.times(factor))
    }

    #[inline(always)]
    fn add_unreduced(&self, b: &Self) -> Self {
        let a = self;
        outlined!(F, coefficientwise!(a, b => a.add_unreduced(b)))
    }

    /// Karatsuba: six products in Fq2. The operands may be sums of two terms, which makes four in a cross term.
    #[inline(always)]
    fn mul_wide(&self, b: &Self) -> Self::Wide {
        let a = self;
        outlined!(F, {
            let (v0, v1, v2) = (a.c0.mul_wide(&b.c0), a.c1.mul_wide(&b.c1), a.c2.mul_wide(&b.c2));
            Fq6 {
                c0: v0.add_times_u(&cross_term([&a.c1, &a.c2], [&b.c1, &b.c2], [&v1, &v2])),
                c1: cross_term([&a.c0, &a.c1], [&b.c0, &b.c1], [&v0, &v1]).add_times_u(&v2),
                c2: cross_term([&a.c0, &a.c2], [&b.c0, &b.c2], [&v0, &v2]).add(&v1),
            }
        })
    }

    #[inline(always)]
    fn square_wide(&self) -> Self::Wide {
        self.mul_wide(self)
    }

    #[inline(always)]
    fn widen(&self) -> Self::Wide {
        let a = self;
        coefficientwise!(a => a.widen())
    }

    #[inline(always)]
    fn reduce(wide: &Self::Wide) -> Self {
        coefficientwise!(wide => Fq2::reduce(wide))
    }

    /// The adjugate over the norm.
    fn invert(&self) -> Self {
        let Self { c0, c1, c2 } = self;
        let adjugate = Self {
            c0: c0.square().sub(&c1.mul(c2).mul_by_u()),
            c1: c2.square().mul_by_u().sub(&c0.mul(c1)),
            c2: c1.square().sub(&c0.mul(c2)),
        };
        let norm = c0.mul(&adjugate.c0).add(&c2.mul(&adjugate.c1).add(&c1.mul(&adjugate.c2)).mul_by_u());
        let inverse = norm.invert();
        coefficientwise!(adjugate => adjugate.mul(&inverse))
    }
}
