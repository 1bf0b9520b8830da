//! The public values in `serde`.

use alloc::vec::Vec;

use smaccel_base::serde_as_bytes;

use crate::exchange::EphemeralPoint;
use crate::{Ciphertext, Error, Layout, PublicKey, Signature};

serde_as_bytes!(Signature);
serde_as_bytes!(EphemeralPoint);
serde_as_bytes!(<> PublicKey, write_key, read_key);
serde_as_bytes!(
    <> Ciphertext,
    |ciphertext: &Ciphertext| ciphertext.to_bytes(Layout::C1C3C2),
    |bytes| Ciphertext::from_bytes(bytes, Layout::C1C3C2)
);

/// The point, then Z unless the identity is the default.
fn write_key(key: &PublicKey) -> Vec<u8> {
    let z = key.z.filter(|_| *key != PublicKey { z: None, ..*key });
    key.to_bytes().into_iter().chain(z.into_iter().flatten()).collect()
}

fn read_key(bytes: &[u8]) -> Result<PublicKey, Error> {
    match bytes.split_last_chunk() {
        Some((point, z)) if point.len() == 65 => {
            Ok(PublicKey { z: Some(*z), ..PublicKey::from_bytes(point)? })
        }
        _ => PublicKey::from_bytes(bytes),
    }
}
