//! G2: the points of order N on the twist y² = x³ + 5u over Fq2.

use smaccel_base::Error;
use smaccel_base::internals::declassify;

use super::element::{Element, write_coordinates};
use super::fq::{Base, Fq, GAMMA, Q};
use super::fq2::Fq2;
use super::point::{Affine, Coordinate, Projective};
use super::scalar::Scalar;
use super::variable_base::{mul_gls, subgroup_residue};
use crate::field::{Coords, Ring, read_coordinates};
use crate::isa::Isa;
use crate::items::PerLane;
use crate::multiply::fixed_base::Table;

pub type G2 = Affine<Fq2<Fq>>;

impl<F: Base> Affine<Fq2<F>> {
    /// The Frobenius map of the curve, seen on the twist, whose (x, y) is the curve's (x/w², y/w³).
    pub fn frobenius(&self) -> Self {
        let twisted =
            |value: &Fq2<F>, power: usize| value.conjugate().scale(&F::broadcast(&GAMMA[12 - power]));
        Self { x: twisted(&self.x, 2), y: twisted(&self.y, 3) }
    }
}

impl<F: Base> Coordinate for Fq2<F> {
    #[inline(always)]
    fn mul_by_b(&self) -> Self {
        outlined!(F, Self { c0: self.c1.times(10).neg(), c1: self.c0.times(5) })
    }

    fn endomorphism(point: &Projective<Self>) -> Projective<Self> {
        let Affine { x, y } = Affine { x: point.x, y: point.y }.frobenius();
        Projective { x, y, z: point.z.conjugate() }
    }
}

impl G2 {
    /// P2.
    pub const GENERATOR: Self = Self {
        x: Fq2 {
            c0: Fq::from_hex("3722755292130b08d2aab97fd34ec120ee265948d19c17abf9b7213baf82d65b"),
            c1: Fq::from_hex("85aef3d078640c98597b6027b441a01ff1dd2c190f5e93c454806c11d8806141"),
        },
        y: Fq2 {
            c0: Fq::from_hex("a7cf28d519be3da65f3170153d278ff247efba98a71a08116215bba5c999a7c7"),
            c1: Fq::from_hex("17509b092e845c1266ba0d262cbee6ed0736a96fa347c8bd856dc76b84ebeb96"),
        },
    };

    /// `a + b` for each `a`. Infinity becomes (0, 0).
    pub fn add_each(points: &[Self], addend: &Self) -> PerLane<Self> {
        points.iter().map(|&point| Projective::from(point).add_affine(addend).to_affine()).collect()
    }
}

impl Element for G2 {
    type Bytes = [u8; 129];

    const GROUP: usize = 1;

    fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let coordinates @ [x1, x0, y1, y0] = match bytes {
            [0] => Err(Error::Infinity),
            [4, coordinates @ ..] => read_coordinates(coordinates),
            _ if bytes.len() == 129 => Err(Error::UnknownPointForm),
            _ => Err(Error::WrongLength),
        }?;
        let is_zero =
            |coordinates: &[Fq]| declassify(coordinates.iter().fold(true, |all, c| all & c.is_zero()));
        let point = Self { x: Fq2 { c0: x0, c1: x1 }, y: Fq2 { c0: y0, c1: y1 } };
        if is_zero(&coordinates) {
            Err(Error::Infinity)
        } else if !is_zero(point.y.square().sub(&Self::y_squared_at(&point.x)).coords()) {
            Err(Error::NotOnCurve)
        } else if !is_zero(subgroup_residue(&Projective::from(point)).z.coords()) {
            Err(Error::NotInSubgroup)
        } else {
            Ok(point)
        }
    }

    fn to_bytes(&self) -> [u8; 129] {
        let mut bytes = [4; 129];
        write_coordinates(&[self.x.c1, self.x.c0, self.y.c1, self.y.c0], &mut bytes[1..]);
        bytes
    }

    fn mul_each(isa: Isa, bases: &[Self], scalars: &[Scalar]) -> PerLane<Self> {
        across_lanes!(isa.for_items(bases.len()), Q, bases.len(), |F, items| {
            let base = Projective::from(Affine::<Fq2<F>>::pack(&bases[items.clone()]));
            mul_gls(&base, &scalars[items.clone()]).to_affine().unpack::<Self>(items.len())
        })
    }

    fn table(&self) -> Table<Q> {
        Table::new(&Projective::from(*self), Projective::all_to_affine)
    }

    fn mul_table_each(isa: Isa, table: &Table<Q>, scalars: &[Scalar]) -> PerLane<Self> {
        let cross_lane = if_few!(isa, Q, scalars.len(), |F, i| {
            let add = crate::multiply::Group::add;
            let sum = crate::multiply::cross_lane::multiple::<Affine<Fq2<F>>, _, _>(table, &scalars[i], add);
            sum.unpack::<Projective<Fq2<Fq>>>(1)[0].to_affine()
        });
        if let Some(points) = cross_lane {
            return points;
        }
        across_lanes!(isa, Q, scalars.len(), |F, items| {
            table
                .sum::<Affine<Fq2<F>>, _>(None, &scalars[items.clone()])
                .to_affine()
                .unpack::<Self>(items.len())
        })
    }
}
