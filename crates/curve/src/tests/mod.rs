//! One suite of laws for every field and group, on every field implementation.

pub mod fields;
mod groups;
#[path = "../../../../tests/common/hardware.rs"]
mod hardware;
mod isa;
mod layers;
mod pairing;
mod tables;

use std::sync::LazyLock;

use num_bigint::BigUint;
use proptest::prelude::*;

use crate::field::{Modulus, Residue};
use crate::isa::Isa;

pub fn isas() -> Vec<Isa> {
    static HERE: LazyLock<Vec<Isa>> =
        LazyLock::new(|| hardware::present(Isa::all().map(|(name, _, isa)| (name, isa))));
    HERE.clone()
}

pub fn big(limbs: &[u64]) -> BigUint {
    BigUint::from_bytes_le(&limbs.iter().flat_map(|limb| limb.to_le_bytes()).collect::<Vec<_>>())
}

pub fn value<M: Modulus>(residue: &Residue<M>) -> BigUint {
    big(&residue.to_integer())
}

fn residue<M: Modulus>(integer: &BigUint) -> Residue<M> {
    Residue::from_integer(&crate::limbs::resize(&(integer % big(&M::P)).to_u64_digits()))
}

/// Biased to the limbs and values where carries go wrong, both as stored and as integers.
pub fn element<M: Modulus>() -> impl Strategy<Value = Residue<M>> + Clone {
    let limb = prop_oneof![3 => any::<u64>(), 1 => Just(0), 2 => Just(u64::MAX), 1 => Just((1 << 52) - 1)];
    let integer = prop_oneof![
        4 => prop::array::uniform4(limb).prop_map(|limbs| big(&limbs) % big(&M::P)),
        1 => (0..3u8).prop_map(BigUint::from),
        1 => (1..4u8).prop_map(|below| big(&M::P) - below),
    ];
    (integer, any::<bool>()).prop_map(|(integer, as_stored)| match as_stored {
        true => Residue::from_montgomery(crate::limbs::resize(&integer.to_u64_digits())),
        false => residue(&integer),
    })
}

impl<M: Modulus> core::fmt::Debug for Residue<M> {
    fn fmt(&self, formatter: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(formatter, "{:#x}", value(self))
    }
}
