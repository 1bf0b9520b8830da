//! The keys and signatures of tokens and HSMs (GM/T 0016 and 0018).

use alloc::vec::Vec;

use smaccel_sm2::internals::{narrowed, widened};
use smaccel_sm2::{PublicKey, Signature};

use crate::Error;

const BITS: u32 = 256;
const PRIVATE_LEN: usize = 64;
const PUBLIC_LEN: usize = 128;

/// What follows a key's length in bits, which is in the byte order of the device's host.
fn key_fields(bytes: &[u8]) -> Option<&[u8]> {
    let fields = bytes.strip_prefix(&BITS.to_le_bytes()).or(bytes.strip_prefix(&BITS.to_be_bytes()))?;
    (matches!(fields.len(), PRIVATE_LEN | PUBLIC_LEN) && fields[..32] == [0; 32]).then_some(fields)
}

pub fn is_key(bytes: &[u8]) -> bool {
    key_fields(bytes).is_some()
}

pub fn private_integer(bytes: &[u8]) -> Option<&[u8]> {
    key_fields(bytes).filter(|fields| fields.len() == PRIVATE_LEN).map(|fields| &fields[32..])
}

pub fn read_public_key(bytes: &[u8]) -> Result<PublicKey, Error> {
    PublicKey::from_bytes(read_pair(key_fields(bytes).ok_or(Error::WrongLength)?)?.as_flattened())
}

pub fn write_public_key(key: &PublicKey) -> Vec<u8> {
    [&BITS.to_le_bytes()[..], &write_pair(&key.to_bytes()[1..])].concat()
}

pub fn read_signature(bytes: &[u8]) -> Result<Signature, Error> {
    match read_pair(bytes) {
        Err(_) if Signature::from_der(bytes).is_ok() => Err(Error::UnexpectedDer),
        pair => Signature::from_bytes(pair?.as_flattened()),
    }
}

pub fn write_signature(signature: &Signature) -> [u8; 128] {
    write_pair(&signature.to_bytes())
}

fn read_pair(bytes: &[u8]) -> Result<[[u8; 32]; 2], Error> {
    narrowed(bytes.try_into().map_err(|_| Error::WrongLength)?)
}

fn write_pair(integers: &[u8]) -> [u8; 128] {
    widened([0, 1].map(|index| integers.as_chunks().0[index]))
}
