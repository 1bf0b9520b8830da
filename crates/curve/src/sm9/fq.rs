//! The base field of SM9_P256, the Barreto–Naehrig curve of GM/T 0044.5.

use crate::field::{Field, Modulus, Residue};
use crate::limbs;

/// The curve's parameter.
pub const T: u64 = 0x6000_0000_0058_F98A;

/// `36t⁴ + 36t³ + quadratic · t² + 6t + 1`, the shape of both of the curve's primes.
pub const fn bn_prime(quadratic: u64) -> [u64; 4] {
    let coefficients = [36, 36, quadratic, 6, 1];
    let mut value = [0; 4];
    let mut i = 0;
    while i < coefficients.len() {
        value = limbs::add(&limbs::mul(&value, &[T]), &[coefficients[i], 0, 0, 0]).0;
        i += 1;
    }
    value
}

#[derive(Clone, Copy)]
pub struct Q;

impl Modulus for Q {
    const P: [u64; 4] = bn_prime(24);
}

pub type Fq = Residue<Q>;

/// Any implementation of the base field.
pub trait Base: Field<Modulus = Q> {}

impl<F: Field<Modulus = Q>> Base for F {}

/// The powers of γ = (−2)^((q − 1)/12). As w¹² = −2, the Frobenius map sends w to γw.
pub const GAMMA: [Fq; 12] = {
    let gamma = Fq::from_hex("3f23ea58e5720bdb843c6cfa9c08674947c5c86e0ddd04eda91d8354377b698b");
    let mut powers = [Fq::ONE; 12];
    let mut i = 1;
    while i < 12 {
        powers[i] = powers[i - 1].mul_vartime(&gamma);
        i += 1;
    }
    powers
};
