//! The tables and records that SM2's kernels share. `kernels/sm2/` says what each kernel takes and gives.

use bytemuck::must_cast;
use smaccel_curve::internals::sm2::generator_table_bytes;
use smaccel_sm2::{PrivateKey, PublicKey, internals as parts};

use super::Launch;
use crate::cuda::abi::{AbiDigest, Sm2PrivateKey, Sm2PublicKey, TABLE_BASE};

pub fn with_generator(modes: &[(u32, bool)]) -> Launch<'static> {
    let mode = modes.iter().filter(|mode| mode.1).map(|mode| mode.0).sum();
    Launch::new().table(TABLE_BASE, generator_table_bytes()).header(|header| header.mode = mode)
}

pub fn public_record(key: &PublicKey) -> Sm2PublicKey {
    let (point, z) = parts::public_key_parts(key);
    Sm2PublicKey { point: must_cast(*point), z: AbiDigest { bytes: z.copied().unwrap_or_default() } }
}

pub fn private_record(key: &PrivateKey) -> Sm2PrivateKey {
    let (d, signing_factor) = parts::private_key_parts(key);
    Sm2PrivateKey {
        d: must_cast(*d),
        signing_factor: must_cast(*signing_factor),
        public_key: public_record(key.public_key()),
    }
}
