//! The block-cipher forms of GM/T 0044.4: C2 is SM4 with PKCS#7 under K1, and in CBC an IV leads it.

use alloc::vec::Vec;

use smaccel_hash::internals::{Digest, Sm3};
use smaccel_sm4::{BLOCK_LEN, CbcDecryptor, CbcEncryptor, Ecb, Sm4};
use subtle::ConstantTimeEq;

use crate::Error;
use crate::encrypt::{Cipher, Ciphertext, Encapsulation};

/// K1 ‖ K2, then 16 more bytes of the KDF's stream. Those serve as the IV, so every backend picks the same.
pub const BLOCK_KEYS_LEN: usize = 64;

fn split(keys: &[u8]) -> Result<(Sm4, &[u8], &[u8]), Error> {
    Ok((Sm4::from_bytes(&keys[..16])?, &keys[16..48], &keys[48..]))
}

fn tag(c2: &[u8], tag_key: &[u8]) -> [u8; 32] {
    Sm3::new().chain_update(c2).chain_update(tag_key).finalize().0
}

pub fn seal_blocks(
    cipher: Cipher,
    c1: Encapsulation,
    keys: &[u8],
    message: &[u8],
) -> Result<Ciphertext, Error> {
    let (key, tag_key, iv) = split(keys)?;
    let c2 = match cipher {
        Cipher::Sm4Cbc => [iv, &CbcEncryptor::new(&key, iv)?.finish_padded(message)].concat(),
        _ => Ecb::new(&key).encrypt_padded(message),
    };
    Ok(Ciphertext { c1, c3: tag(&c2, tag_key), c2, cipher })
}

/// Checks the tag before it looks at the padding, and gives one error for both.
pub fn open_blocks(ciphertext: &Ciphertext, keys: &[u8]) -> Result<Vec<u8>, Error> {
    let (key, tag_key, _) = split(keys)?;
    if !bool::from(tag(&ciphertext.c2, tag_key).ct_eq(&ciphertext.c3)) {
        return Err(Error::DecryptionFailed);
    }
    let message = match (ciphertext.cipher, ciphertext.c2.split_at_checked(BLOCK_LEN)) {
        (Cipher::Sm4Cbc, Some((iv, blocks))) => CbcDecryptor::new(&key, iv)?.finish_padded(blocks),
        _ => Ecb::new(&key).decrypt_padded(&ciphertext.c2),
    };
    message.map_err(|_| Error::DecryptionFailed)
}
