//! GT: the elements of order N in Fq12, inside the cyclotomic subgroup of order q⁴ − q² + 1.

use alloc::vec;
use alloc::vec::Vec;

use bytemuck::Zeroable;
use smaccel_base::Error;

use crate::coords::{Coords, Wiped};
use crate::element::{Element, read_coordinates, write_coordinates};
use crate::field::{Ring, Wide, invert_nonzero};
use crate::fixed_base::{Entry, Table};
use crate::fq::{Base, Fq, Q};
use crate::fq2::Fq2;
use crate::fq6::Fq6;
use crate::fq12::Fq12;
use crate::isa::{Isa, PerLane};
use crate::scalar::Scalar;
use crate::variable_base::{Endomorphism, Group, mul_gls, subgroup_residue};

pub type Gt = Cyclotomic<Fq>;

/// An element of the cyclotomic subgroup, where inverses are conjugates and squares are cheap.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Cyclotomic<F>(pub(crate) Fq12<F>);

/// The element (c + w)/(c − w), held as c: half the size, and a third cheaper to multiply by.
#[derive(Clone, Copy)]
#[repr(C)]
struct Torus<F>(Fq6<F>);

made_of_field_elements!(Cyclotomic<F: Base>);
made_of_field_elements!(Torus<F: Base>);

/// Which coordinate stands at each place of the standard's encoding, with its 1-2-4-12 tower.
pub const ENCODING_ORDER: [usize; 12] = [11, 10, 3, 2, 5, 4, 7, 6, 9, 8, 1, 0];

impl<F: Base> Group for Cyclotomic<F> {
    fn add(&self, other: &Self) -> Self {
        Self(self.0.mul(&other.0))
    }

    /// Granger and Scott's squaring. Over Fq4 = Fq2\[s\], s = w³, the square of A + Bw + Cw² is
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

/// A sum z stands for z over its conjugate.
impl<F: Base> Entry for Torus<F> {
    type Sum = Fq12<F>;

    fn neg(&self) -> Self {
        Self(self.0.neg())
    }

    fn to_sum(&self) -> Fq12<F> {
        Fq12 { c0: self.0, c1: Fq6::one() }
    }

    fn add_to(&self, sum: &Fq12<F>) -> Fq12<F> {
        outlined!(F, {
            let (x, y) = (&sum.c0, &sum.c1);
            Fq12::reduce(&x.mul_wide(&self.0).add_times_v(&y.widen()), &y.mul_wide(&self.0).add(&x.widen()))
        })
    }
}

impl Torus<Fq> {
    /// c = (1 + a)/b for each a + bw. In GT only the identity has b = 0, and no table holds it.
    fn compress_all(elements: &[Gt]) -> Vec<Self> {
        let mut inverses = Wiped(elements.iter().map(|element| element.0.c1).collect());
        invert_nonzero(&mut inverses, &mut vec![Fq6::zeroed(); elements.len()]);
        elements
            .iter()
            .zip(inverses.iter())
            .map(|(g, inverse)| Self(g.0.c0.add(&Fq6::one()).mul(inverse)))
            .collect()
    }
}

impl Gt {
    pub fn one() -> Self {
        Self(Fq12 { c0: Fq6::one(), c1: Fq6::zeroed() })
    }

    pub fn mul(&self, other: &Self) -> Self {
        self.add(other)
    }
}

impl Element for Gt {
    type Bytes = [u8; 384];

    const GROUP: usize = 2;

    fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let mut element = Self::zeroed();
        for (coordinate, place) in read_coordinates::<Q, 12>(bytes)?.into_iter().zip(ENCODING_ORDER) {
            element.coords_mut()[place] = coordinate;
        }
        if element.equals(&Self::one()) {
            return Err(Error::Infinity);
        }
        // Zero passes the first test and fails the second.
        let is_cyclotomic =
            Self(element.0.frobenius(4).mul(&element.0)).equals(&Self(element.0.frobenius(2)));
        let is_member = is_cyclotomic && subgroup_residue(&element).equals(&Self::one());
        is_member.then_some(element).ok_or(Error::NotInSubgroup)
    }

    fn to_bytes(&self) -> [u8; 384] {
        let mut bytes = [0; 384];
        write_coordinates(&ENCODING_ORDER.map(|place| self.coords()[place]), &mut bytes);
        bytes
    }

    fn mul_each(isa: Isa, bases: &[Self], scalars: &[Scalar]) -> PerLane<Self> {
        if let Some(powers) =
            if_few!(isa, Q, bases.len(), |F, i| crate::spread::power::<F>(&bases[i], &scalars[i]))
        {
            return powers;
        }
        across_lanes!(isa, Q, bases.len(), |F, items| {
            let base = Cyclotomic::<F>::pack(&bases[items.clone()]);
            mul_gls(&base, &scalars[items.clone()]).unpack::<Self>(items.len())
        })
    }

    fn table(&self) -> Table<Q> {
        Table::new(self, Torus::compress_all)
    }

    fn mul_table_each(isa: Isa, table: &Table<Q>, scalars: &[Scalar]) -> PerLane<Self> {
        let spread = if_few!(isa, Q, scalars.len(), |F, i| {
            let sum = crate::window_runs::multiple::<Torus<F>, _, _>(table, &scalars[i], Fq12::mul);
            sum.conjugate().conjugate_over_self().unpack::<Self>(1)[0]
        });
        if let Some(powers) = spread {
            return powers;
        }
        across_lanes!(isa, Q, scalars.len(), |F, items| {
            let sum = table.sum::<Torus<F>, _>(None, &scalars[items.clone()]);
            sum.conjugate().conjugate_over_self().unpack::<Self>(items.len())
        })
    }
}
