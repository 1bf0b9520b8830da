//! Points as they are stored and sent.

use smaccel_base::Error;

use super::{B, Base, Fp, P};
use crate::field::{Coords, Modulus, Ring, read_coordinates};
use crate::limbs;

/// A point, or (0, 0) for infinity where a function says so.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub struct Affine<F> {
    pub x: F,
    pub y: F,
}

made_of_field_elements!(Affine<F: Base>);

pub type Point = Affine<Fp>;

impl Point {
    pub const GENERATOR: Self = Self {
        x: Fp::from_hex("32C4AE2C1F1981195F9904466A39C9948FE30BBFF2660BE1715A4589334C74C7"),
        y: Fp::from_hex("BC3736A2F4F6779C59BDCEE36B692153D0A9877CC62A474002DF32E52139F0A0"),
    };

    /// Reads any form of GM/T 0003.1, or `x ‖ y` with no form byte. The length tells them apart.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        match (bytes.len(), bytes) {
            (1, [0]) => Err(Error::Infinity),
            (64, coordinates) | (65, [4, coordinates @ ..]) => Self::from_coordinates(coordinates),
            (65, [form @ (6 | 7), coordinates @ ..]) if (form ^ bytes[64]) & 1 == 0 => {
                Self::from_coordinates(coordinates)
            }
            (33, [form @ (2 | 3), x @ ..]) => Self::decompress(x, form & 1),
            (33 | 65, _) => Err(Error::UnknownPointForm),
            _ => Err(Error::WrongLength),
        }
    }

    fn from_coordinates(bytes: &[u8]) -> Result<Self, Error> {
        let [x, y] = read_coordinates(bytes)?;
        let point = Self { x, y };
        if x.is_zero() && y.is_zero() { Err(Error::Infinity) } else { point.on_curve() }
    }

    fn decompress(x: &[u8], odd: u8) -> Result<Self, Error> {
        let [x] = read_coordinates(x)?;
        // As p = 3 mod 4, a square's root is its power (p + 1)/4.
        let root = y_squared_at(&x).pow_vartime(&limbs::split(&limbs::add(&P::P, &[1, 0, 0, 0]).0, 2, 64));
        Self { x, y: root.select(&root.neg(), root.to_integer()[0] as u8 ^ odd) }.on_curve()
    }

    fn on_curve(self) -> Result<Self, Error> {
        (self.y.square() == y_squared_at(&self.x)).then_some(self).ok_or(Error::NotOnCurve)
    }

    /// `x` and `y`, big-endian.
    pub fn to_coordinates(self) -> [[u8; 32]; 2] {
        [self.x.to_bytes(), self.y.to_bytes()]
    }

    /// `04 ‖ x ‖ y`.
    pub fn to_bytes(self) -> [u8; 65] {
        let mut bytes = [4; 65];
        bytes[1..].copy_from_slice(self.to_coordinates().as_flattened());
        bytes
    }

    /// `02` or `03`, then `x`.
    pub fn to_compressed_bytes(self) -> [u8; 33] {
        let [x, y] = self.to_coordinates();
        let mut bytes = [2 | y[31] & 1; 33];
        bytes[1..].copy_from_slice(&x);
        bytes
    }

    /// The curve has no point with y = 0.
    pub fn is_infinite(&self) -> bool {
        self.y.is_zero()
    }

    /// The key exchange's x̄: the low 127 bits of x, with bit 127 set.
    pub fn truncated_x(&self) -> [u64; 4] {
        let [low, high, ..] = self.x.to_integer();
        [low, high | 1 << 63, 0, 0]
    }
}

fn y_squared_at(x: &Fp) -> Fp {
    x.square().mul(x).sub(&x.times(3)).add(&B)
}
