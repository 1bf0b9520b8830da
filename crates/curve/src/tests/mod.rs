//! One suite of laws for every field and group, on every field implementation.

pub mod fields;
mod groups;
mod pairing;
mod tables;

use std::io::Write;
use std::sync::Once;

use num_bigint::BigUint;
use proptest::prelude::*;

use crate::field::{Modulus, Residue};
use crate::isa::Isa;

pub fn isas() -> Vec<Isa> {
    static NOTICE: Once = Once::new();
    NOTICE.call_once(|| {
        for (name, _) in
            [("MULX", Isa::mulx()), ("IFMA", Isa::ifma())].iter().filter(|(_, isa)| isa.is_none())
        {
            // Straight to the stream, which the test harness does not capture.
            writeln!(std::io::stderr().lock(), "NOT RUN: the {name} field, which this CPU lacks").unwrap();
        }
    });
    [Some(Isa::PORTABLE), Some(Isa::ARRAY), Isa::mulx(), Isa::ifma(), Isa::neon()]
        .into_iter()
        .flatten()
        .collect()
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
