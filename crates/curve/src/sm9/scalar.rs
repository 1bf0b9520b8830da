//! Integers modulo the order of SM9's groups.

use super::fq::bn_prime;
use crate::field::{Modulus, Residue};
use crate::limbs;

#[derive(Clone, Copy)]
pub struct N;

impl Modulus for N {
    const P: [u64; 4] = bn_prime(18);
}

pub type Scalar = Residue<N>;

/// N − 1.
pub const HASH_MODULUS: [u64; 4] = limbs::sub(&N::P, &[1, 0, 0, 0]).0;

/// 2^320 / (N − 1), rounded down, less 2^64.
pub const HASH_RECIPROCAL: u64 = 0x6798_0E0B_EB57_59A6;

impl Scalar {
    /// `(hash mod (N − 1)) + 1`: the last step of H1 and H2 (GM/T 0044.2, section 5.4.2).
    pub fn from_hash(hash: &[u8; 40]) -> Self {
        let hash: [u64; 5] = limbs::from_be_bytes(hash);
        let modulus: [u64; 5] = limbs::resize(&HASH_MODULUS);

        // Barrett's estimate, at most one too small.
        let scaled: [u64; 7] = limbs::mul(&hash, &[HASH_RECIPROCAL, 1]);
        let (rest, _) = limbs::sub(&hash, &limbs::mul(&modulus, &[scaled[5], scaled[6]]));
        let (reduced, borrow) = limbs::sub(&rest, &modulus);
        let rest = limbs::select(&reduced, &rest, limbs::mask(borrow));
        Self::from_integer(&limbs::add(&limbs::resize(&rest), &[1, 0, 0, 0]).0)
    }
}
