//! The cyclotomic subgroup of Fq12, of order q⁴ − q² + 1, and the power that takes it onto GT.

use bytemuck::Zeroable;

use super::fq::{Base, Fq};
use super::fq2::Fq2;
use super::fq6::Fq6;
use super::fq12::Fq12;
use super::variable_base::{Endomorphism, mul_by_t};
use crate::field::{Ring, Wide};
use crate::multiply::Group;

pub type Gt = Cyclotomic<Fq>;

/// An element of the cyclotomic subgroup, where inverses are conjugates and squares are cheap.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Cyclotomic<F>(pub(crate) Fq12<F>);

made_of_field_elements!(Cyclotomic<F: Base>);

impl Gt {
    pub fn one() -> Self {
        Self(Fq12 { c0: Fq6::one(), c1: Fq6::zeroed() })
    }

    pub fn mul(&self, other: &Self) -> Self {
        self.add(other)
    }
}

impl<F: Base> Group for Cyclotomic<F> {
    fn add(&self, other: &Self) -> Self {
        Self(self.0.mul(&other.0))
    }

    /// Granger and Scott's squaring (ePrint 2009/565). Over Fq4 = Fq2\[s\], s = w³, the square of A + Bw + Cw² is
    /// (3A² − 2Ā) + (3sC² + 2B̄)w + (3B² − 2C̄)w².
    fn double(&self) -> Self {
        let Fq12 { c0: even, c1: odd } = &self.0;
        outlined!(F, {
            let (a0, a1) = square_in_fq4(&even.c0, &odd.c1);
            let (b0, b1) = square_in_fq4(&odd.c0, &even.c2);
            let (c0, c1) = square_in_fq4(&even.c1, &odd.c2);
            let c1_times_u = Fq2::<F>::zeroed().widen().add_times_u(&c1);
            Self(Fq12 {
                c0: Fq6 {
                    c0: thrice_less_twice(&a0, &even.c0),
                    c1: thrice_less_twice(&b0, &even.c1),
                    c2: thrice_less_twice(&c0, &even.c2),
                },
                c1: Fq6 {
                    c0: thrice_plus_twice(&c1_times_u, &odd.c0),
                    c1: thrice_plus_twice(&a1, &odd.c1),
                    c2: thrice_plus_twice(&b1, &odd.c2),
                },
            })
        })
    }

    fn neg(&self) -> Self {
        Self(self.0.conjugate())
    }
}

impl<F: Base> Endomorphism for Cyclotomic<F> {
    fn endomorphism(&self) -> Self {
        Self(self.0.frobenius(1))
    }
}

/// (a + bs)² = (a² + ub²) + ((a + b)² − a² − b²)s.
#[inline(always)]
fn square_in_fq4<F: Base>(a: &Fq2<F>, b: &Fq2<F>) -> (Fq2<F::Wide>, Fq2<F::Wide>) {
    let (aa, bb) = (a.square_wide(), b.square_wide());
    (aa.add_times_u(&bb), a.add_lazy(b).square_wide().sub(&aa).sub(&bb))
}

#[inline(always)]
fn thrice_less_twice<F: Base>(square: &Fq2<F::Wide>, old: &Fq2<F>) -> Fq2<F> {
    Fq2::reduce(&square.sub(&old.widen()).double().add(square))
}

#[inline(always)]
fn thrice_plus_twice<F: Base>(square: &Fq2<F::Wide>, old: &Fq2<F>) -> Fq2<F> {
    Fq2::reduce(&square.add(&old.widen()).double().add(square))
}

/// The power (q⁴ − q² + 1)/N, as y0 · y1² · y2⁶ · y3¹² · y4¹⁸ · y5³⁰ · y6³⁶, written additively. The terms
/// and the addition chain are those of Scott and others, ePrint 2008/490, as gmsm's `finalExponentiation` gives them.
pub fn hard_part<G: Group>(f: &G, frobenius: impl Fn(&G, usize) -> G) -> G {
    let ft = mul_by_t(f);
    let ft2 = mul_by_t(&ft);
    let ft3 = mul_by_t(&ft2);
    let y0 = frobenius(f, 1).add(&frobenius(f, 2)).add(&frobenius(f, 3));
    let y1 = f.neg();
    let y2 = frobenius(&ft2, 2);
    let y3 = frobenius(&ft, 1).neg();
    let y4 = ft.add(&frobenius(&ft2, 1)).neg();
    let y5 = ft2.neg();
    let y6 = ft3.add(&frobenius(&ft3, 1)).neg();

    let a = y6.double().add(&y4).add(&y5);
    let b = y3.add(&y5).add(&a).double().add(&a).add(&y2).double();
    b.add(&y1).double().add(&b).add(&y0)
}
