//! GT: the elements of order N in Fq12, inside the cyclotomic subgroup of order q⁴ − q² + 1.

use alloc::vec;
use alloc::vec::Vec;

use bytemuck::Zeroable;
use smaccel_base::Error;

use super::cyclotomic::{Cyclotomic, Gt};
use super::element::{Element, write_coordinates};
use super::fq::{Base, Fq, Q};
use super::fq6::Fq6;
use super::fq12::Fq12;
use super::scalar::Scalar;
use super::variable_base::{mul_gls, subgroup_residue};
use crate::field::{Coords, Ring, Wide, invert_nonzero, read_coordinates};
use crate::isa::Isa;
use crate::items::PerLane;
use crate::multiply::fixed_base::{Entry, Table};
use crate::wiped::Wiped;

/// The element (c + w)/(c − w), held as c: half the size, and a third cheaper to multiply by.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Torus<F>(Fq6<F>);

made_of_field_elements!(Torus<F: Base>);

/// Which coordinate stands at each place of the standard's encoding, with its 1-2-4-12 tower.
pub const ENCODING_ORDER: [usize; 12] = [11, 10, 3, 2, 5, 4, 7, 6, 9, 8, 1, 0];

/// A sum z stands for z over its conjugate.
impl<F: Base> Entry for Torus<F> {
    type Sum = Fq12<F>;

    fn neg(&self) -> Self {
        Self(self.0.neg())
    }

    fn to_sum(&self) -> Fq12<F> {
        Fq12 { c0: self.0, c1: Fq6::one() }
    }

    /// (x + yw)(c + w) = (xc + yv) + (x + yc)w: two products in Fq6.
    fn add_to(&self, sum: &Fq12<F>) -> Fq12<F> {
        outlined!(F, {
            let (x, y) = (&sum.c0, &sum.c1);
            Fq12::reduce(&x.mul_wide(&self.0).add_times_v(&y.widen()), &y.mul_wide(&self.0).add(&x.widen()))
        })
    }
}

impl Torus<Fq> {
    /// c = (1 + a)/b for each a + bw. In GT only the identity has b = 0, and no table holds it.
    pub(super) fn compress_all(elements: &[Gt]) -> Vec<Self> {
        let mut inverses = Wiped(elements.iter().map(|element| element.0.c1).collect());
        invert_nonzero(&mut inverses, &mut vec![Fq6::zeroed(); elements.len()]);
        elements
            .iter()
            .zip(inverses.iter())
            .map(|(g, inverse)| Self(g.0.c0.add(&Fq6::one()).mul(inverse)))
            .collect()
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
            if_few!(isa, Q, bases.len(), |F, i| super::cross_lane::power::<F>(&bases[i], &scalars[i]))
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
        let cross_lane = if_few!(isa, Q, scalars.len(), |F, i| {
            let sum = crate::multiply::cross_lane::multiple::<Torus<F>, _, _>(table, &scalars[i], Fq12::mul);
            sum.conjugate().conjugate_over_self().unpack::<Self>(1)[0]
        });
        if let Some(powers) = cross_lane {
            return powers;
        }
        across_lanes!(isa, Q, scalars.len(), |F, items| {
            let sum = table.sum::<Torus<F>, _>(None, &scalars[items.clone()]);
            sum.conjugate().conjugate_over_self().unpack::<Self>(items.len())
        })
    }
}
