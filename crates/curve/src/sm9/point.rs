//! Points of y² = x³ + b, for G1 and G2 alike.
//!
//! The formulas are Renes, Costello and Batina's complete ones: both curves have odd order, so no input is
//! exceptional, whether it is infinite, repeated or outside the subgroup. They are Algorithms 7 to 9 of
//! ePrint 2015/1060, as Botan's BLS12-381 gives them, regrouped so that sums of products are reduced once.

use alloc::vec;
use alloc::vec::Vec;

use smaccel_base::internals::wipe;

use super::variable_base::Endomorphism;
use crate::field::{Ring, Wide, cross_term, invert_nonzero};
use crate::multiply::Group;
use crate::multiply::fixed_base::Entry;

/// The field of a curve's coordinates, with what sets that curve apart.
pub trait Coordinate: Ring {
    fn mul_by_b(&self) -> Self;

    fn endomorphism(point: &Projective<Self>) -> Projective<Self>;
}

/// A point, or (0, 0) for infinity where a function says so.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Affine<R> {
    pub x: R,
    pub y: R,
}

/// The point (x/z, y/z). Infinity is (0, y, 0) with y ≠ 0.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Projective<R> {
    pub x: R,
    pub y: R,
    pub z: R,
}

made_of_field_elements!(Affine<R: Coordinate>);
made_of_field_elements!(Projective<R: Coordinate>);

/// What a doubling computes that its tangent line needs too.
pub struct DoublingTerms<R> {
    pub yy: R,
    pub yz: R,
    pub three_b_zz: R,
}

impl<R: Coordinate> Affine<R> {
    /// x³ + b.
    pub fn y_squared_at(x: &R) -> R {
        x.square().mul(x).add(&R::one().mul_by_b())
    }
}

impl<R: Coordinate> From<Affine<R>> for Projective<R> {
    fn from(point: Affine<R>) -> Self {
        Self { x: point.x, y: point.y, z: R::one() }
    }
}

impl<R: Coordinate> Projective<R> {
    /// Infinity becomes (0, 0).
    pub fn to_affine(self) -> Affine<R> {
        self.scaled(&self.z.invert())
    }

    pub fn scaled(&self, inverse_z: &R) -> Affine<R> {
        Affine { x: self.x.mul(inverse_z), y: self.y.mul(inverse_z) }
    }

    /// None of the points may be infinite.
    pub fn all_to_affine(points: &[Self]) -> Vec<Affine<R>> {
        let mut inverses: Vec<R> = points.iter().map(|point| point.z).collect();
        invert_nonzero(&mut inverses, &mut vec![R::zeroed(); points.len()]);
        let affine = points.iter().zip(&inverses).map(|(point, inverse)| point.scaled(inverse)).collect();
        wipe(&mut inverses);
        affine
    }

    /// Algorithm 8: the addition, with z = 1 in `other`.
    pub fn add_affine(&self, other: &Affine<R>) -> Self {
        outlined!(R::Field, {
            let (xx, yy) = (self.x.mul_wide(&other.x), self.y.mul_wide(&other.y));
            let xy = R::reduce(&cross_term([&self.x, &self.y], [&other.x, &other.y], [&xx, &yy]));
            let yz = R::reduce(&other.y.mul_wide(&self.z).add(&self.y.widen()));
            let xz = R::reduce(&other.x.mul_wide(&self.z).add(&self.x.widen()));
            Self::finish_addition([&xx, &yy], &self.z, [&xy, &yz, &xz])
        })
    }

    /// From the products of like coordinates, and the sums of products of unlike ones, such as xy = x1·y2 + x2·y1:
    ///
    /// ```text
    /// x = xy(yy − 3b·zz) − 3b·yz·xz
    /// y = (yy + 3b·zz)(yy − 3b·zz) + 9b·xx·xz
    /// z = yz(yy + 3b·zz) + 3xx·xy
    /// ```
    fn finish_addition([xx, yy]: [&R::Wide; 2], zz: &R, [xy, yz, xz]: [&R; 3]) -> Self {
        outlined!(R::Field, {
            let (three_xx, yy) = (R::reduce(&xx.double().add(xx)), R::reduce(yy));
            let (three_b_zz, three_b_xz) = (zz.mul_by_b().times(3), xz.mul_by_b().times(3));
            let (sum, difference) = (yy.add_lazy(&three_b_zz), yy.sub(&three_b_zz));
            Self {
                x: R::reduce(&xy.mul_wide(&difference).sub(&yz.mul_wide(&three_b_xz))),
                y: R::reduce(&sum.mul_wide(&difference).add(&three_xx.mul_wide(&three_b_xz))),
                z: R::reduce(&sum.mul_wide(yz).add(&three_xx.mul_wide(xy))),
            }
        })
    }

    /// Algorithm 9: (2xy(y² − 9bz²), (y² + 9bz²)² − 108b²z⁴, 8y³z).
    pub fn double_with_terms(&self) -> (Self, DoublingTerms<R>) {
        outlined!(R::Field, {
            let (yy, yz, xy) = (self.y.square(), self.y.mul(&self.z), self.x.mul(&self.y));
            let three_b_zz = self.z.square().mul_by_b().times(3);
            let nine_b_zz = three_b_zz.times(3);
            let correction = three_b_zz.add_lazy(&three_b_zz).square_wide();
            let doubled = Self {
                x: xy.add_lazy(&xy).mul(&yy.sub(&nine_b_zz)),
                y: R::reduce(
                    &yy.add_lazy(&nine_b_zz).square_wide().sub(&correction.double().add(&correction)),
                ),
                z: yy.times(8).mul(&yz),
            };
            (doubled, DoublingTerms { yy, yz, three_b_zz })
        })
    }
}

impl<R: Coordinate> Group for Projective<R> {
    /// Algorithm 7.
    fn add(&self, other: &Self) -> Self {
        let (a, b) = (self, other);
        outlined!(R::Field, {
            let (xx, yy, zz) = (a.x.mul_wide(&b.x), a.y.mul_wide(&b.y), a.z.mul_wide(&b.z));
            let xy = R::reduce(&cross_term([&a.x, &a.y], [&b.x, &b.y], [&xx, &yy]));
            let yz = R::reduce(&cross_term([&a.y, &a.z], [&b.y, &b.z], [&yy, &zz]));
            let xz = R::reduce(&cross_term([&a.x, &a.z], [&b.x, &b.z], [&xx, &zz]));
            Self::finish_addition([&xx, &yy], &R::reduce(&zz), [&xy, &yz, &xz])
        })
    }

    fn double(&self) -> Self {
        self.double_with_terms().0
    }

    fn neg(&self) -> Self {
        Self { y: self.y.neg(), ..*self }
    }
}

impl<R: Coordinate> Endomorphism for Projective<R> {
    fn endomorphism(&self) -> Self {
        R::endomorphism(self)
    }
}

impl<R: Coordinate> Entry for Affine<R> {
    type Sum = Projective<R>;

    fn neg(&self) -> Self {
        Self { x: self.x, y: self.y.neg() }
    }

    fn to_sum(&self) -> Projective<R> {
        (*self).into()
    }

    fn add_to(&self, sum: &Projective<R>) -> Projective<R> {
        sum.add_affine(self)
    }
}
