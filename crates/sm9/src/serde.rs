//! The public values in `serde`.

use alloc::vec::Vec;

use smaccel_base::serde_as_bytes;

use crate::encrypt::{Cipher, Ciphertext, Encapsulation};
use crate::exchange::EphemeralPoint;
use crate::group::{G1, G2, Gt};
use crate::sign::Signature;
use crate::{Error, MasterPublicKey, Scheme};

serde_as_bytes!(Signature);
serde_as_bytes!(Encapsulation);
serde_as_bytes!(EphemeralPoint);
serde_as_bytes!(G1);
serde_as_bytes!(G2);
serde_as_bytes!(Gt);
serde_as_bytes!(<S: Scheme> MasterPublicKey<S>, write_key, read_key);

serde_as_bytes!(<> Ciphertext, write_ciphertext, read_ciphertext);

/// A cipher's place here is its number in stored data, so add only at the end.
const CIPHERS: [Cipher; 6] =
    [Cipher::Stream, Cipher::Sm4Ecb, Cipher::Sm4Cbc, Cipher::Sm4Ofb, Cipher::Sm4Cfb, Cipher::StreamHmac];

fn write_ciphertext(ciphertext: &Ciphertext) -> Vec<u8> {
    let number =
        (0..).zip(CIPHERS).filter(|(_, cipher)| *cipher == ciphertext.cipher).map(|(number, _)| number);
    number.chain(ciphertext.to_bytes()).collect()
}

fn read_ciphertext(bytes: &[u8]) -> Result<Ciphertext, Error> {
    let (&number, raw) = bytes.split_first().ok_or(Error::WrongLength)?;
    Ciphertext::from_bytes_with_cipher(raw, *CIPHERS.get(usize::from(number)).ok_or(Error::WrongCipher)?)
}

/// The point, then `hid` unless it is the default.
fn write_key<S: Scheme>(key: &MasterPublicKey<S>) -> Vec<u8> {
    key.to_bytes().into_iter().chain(Some(key.hid()).filter(|&hid| hid != S::DEFAULT_HID)).collect()
}

/// A point has an odd length.
fn read_key<S: Scheme>(bytes: &[u8]) -> Result<MasterPublicKey<S>, Error> {
    match bytes {
        [point @ .., hid] if point.len() % 2 == 1 => Ok(MasterPublicKey::from_bytes(point)?.with_hid(*hid)),
        _ => MasterPublicKey::from_bytes(bytes),
    }
}
