//! G1: the curve y² = x³ + 5 over Fq, which has prime order.

use smaccel_base::Error;
use smaccel_base::internals::declassify;

use super::element::{Element, FixedBase, write_coordinates};
use super::fq::{Base, Fq, GAMMA, Q};
use super::point::{Affine, Coordinate, Projective};
use super::scalar::Scalar;
use super::variable_base::mul_glv;
use crate::field::{Coords, Modulus, Ring, invert_all, read_coordinates};
use crate::isa::Isa;
use crate::items::PerLane;
use crate::limbs;
use crate::multiply::Group;
use crate::multiply::fixed_base::Table;

pub type G1 = Affine<Fq>;

/// A sum of points of G1, which may be infinite.
pub type G1Sum = Projective<Fq>;

impl<F: Base> Coordinate for F {
    #[inline(always)]
    fn mul_by_b(&self) -> Self {
        self.times(5)
    }

    /// Multiplies x by a cube root of one.
    fn endomorphism(point: &Projective<F>) -> Projective<F> {
        Projective { x: point.x.mul(&F::broadcast(&GAMMA[4])), ..*point }
    }
}

impl G1 {
    /// P1.
    pub const GENERATOR: Self = Self {
        x: Fq::from_hex("93de051d62bf718ff5ed0704487d01d6e1e4086909dc3280e8c4e4817c66dddd"),
        y: Fq::from_hex("21fe8dda4f21e607631065125c395bbc1c1c00cbfa6024350c464cd70a3ea616"),
    };

    /// Reads `x ‖ y`, with no leading form byte.
    pub fn from_coordinates(bytes: &[u8]) -> Result<Self, Error> {
        let [x, y] = read_coordinates(bytes)?;
        if declassify(x.is_zero() & y.is_zero()) {
            return Err(Error::Infinity);
        }
        declassify(y.square() == Self::y_squared_at(&x)).then_some(Self { x, y }).ok_or(Error::NotOnCurve)
    }

    /// `x ‖ y`, as the standard hashes a point.
    pub fn to_coordinates(self) -> [u8; 64] {
        bytemuck::must_cast([self.x.to_bytes(), self.y.to_bytes()])
    }

    fn decompress(x: &[u8], odd: u8) -> Result<Self, Error> {
        let [x] = read_coordinates(x)?;
        let square = Self::y_squared_at(&x);
        let root = square_root(&square);
        let y = root.select(&root.neg(), root.to_integer()[0] as u8 ^ odd);
        (y.square() == square).then_some(Self { x, y }).ok_or(Error::NotOnCurve)
    }
}

/// A root of `square`, if it has one, by Atkin's method for q = 5 mod 8: with t = (2a)^((q − 5)/8), the value
/// i = 2at² is a root of −1, and at(i − 1) is a root of a.
fn square_root(square: &Fq) -> Fq {
    let twice = square.double();
    let power = twice.pow_vartime(&limbs::split(&Q::P, 3, 64));
    square.mul(&power).mul(&twice.mul(&power.square()).sub(&Fq::ONE))
}

impl G1Sum {
    /// `[k]base` for each pair, without the inversion that an affine result costs.
    pub fn multiple_each(isa: Isa, bases: &[G1], scalars: &[Scalar]) -> PerLane<Self> {
        across_lanes!(isa.for_items(bases.len()), Q, bases.len(), |F, items| {
            let base = Projective::from(Affine::<F>::pack(&bases[items.clone()]));
            mul_glv(&base, &scalars[items.clone()]).unpack::<Self>(items.len())
        })
    }

    /// Infinity becomes (0, 0).
    pub fn to_affine_each(sums: &[Self]) -> PerLane<G1> {
        let mut inverses: PerLane<Fq> = sums.iter().map(|sum| sum.z).collect();
        invert_all(&mut inverses);
        sums.iter().zip(&inverses).map(|(sum, inverse)| sum.scaled(inverse)).collect()
    }
}

impl FixedBase<G1> {
    /// `[k]base` for each scalar, added to the matching one of `starts` if there are any.
    pub fn accumulate_each(&self, isa: Isa, starts: Option<&[G1Sum]>, scalars: &[Scalar]) -> PerLane<G1Sum> {
        if let Some(table) = self.table_after_uses(1) {
            return accumulate_each(isa, table, starts, scalars);
        }
        let mut sums = G1Sum::multiple_each(isa, &self.repeated(scalars.len()), scalars);
        for (sum, start) in sums.iter_mut().zip(starts.unwrap_or_default()) {
            *sum = sum.add(start);
        }
        sums
    }
}

fn accumulate_each(
    isa: Isa,
    table: &Table<Q>,
    starts: Option<&[G1Sum]>,
    scalars: &[Scalar],
) -> PerLane<G1Sum> {
    let cross_lane = if_few!(isa, Q, scalars.len(), |F, i| {
        let sum =
            crate::multiply::cross_lane::multiple::<Affine<F>, _, _>(table, &scalars[i], Projective::add);
        starts.map_or(sum, |starts| sum.add(&Projective::splat(&starts[i]))).unpack::<G1Sum>(1)[0]
    });
    if let Some(sums) = cross_lane {
        return sums;
    }
    across_lanes!(isa, Q, scalars.len(), |F, items| {
        let start = starts.map(|starts| Projective::pack(&starts[items.clone()]));
        table.sum::<Affine<F>, _>(start, &scalars[items.clone()]).unpack::<G1Sum>(items.len())
    })
}

impl Element for G1 {
    type Bytes = [u8; 65];

    const GROUP: usize = 0;

    fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        match bytes {
            [0] => Err(Error::Infinity),
            [4, coordinates @ ..] => Self::from_coordinates(coordinates),
            [form @ (2 | 3), x @ ..] => Self::decompress(x, form & 1),
            _ if matches!(bytes.len(), 33 | 65) => Err(Error::UnknownPointForm),
            _ => Err(Error::WrongLength),
        }
    }

    fn to_bytes(&self) -> [u8; 65] {
        let mut bytes = [4; 65];
        write_coordinates(self.coords(), &mut bytes[1..]);
        bytes
    }

    fn mul_each(isa: Isa, bases: &[Self], scalars: &[Scalar]) -> PerLane<Self> {
        G1Sum::to_affine_each(&G1Sum::multiple_each(isa, bases, scalars))
    }

    fn table(&self) -> Table<Q> {
        Table::new(&G1Sum::from(*self), Projective::all_to_affine)
    }

    fn mul_table_each(isa: Isa, table: &Table<Q>, scalars: &[Scalar]) -> PerLane<Self> {
        G1Sum::to_affine_each(&accumulate_each(isa, table, None, scalars))
    }
}
