//! The block-cipher forms of GM/T 0044.4: C2 is SM4 under K1, and in all but ECB an IV leads it.

use alloc::vec::Vec;

use smaccel_base::internals::declassify;
use smaccel_hash::internals::{Digest, Sm3};
use smaccel_sm4::cipher::{InnerIvInit, StreamCipher};
use smaccel_sm4::{BLOCK_LEN, CbcDecryptor, CbcEncryptor, Ecb, Sm4};
use subtle::ConstantTimeEq;
use zeroize::Zeroize;

use super::encrypt::check_message_len;
use crate::Error;
use crate::encrypt::{Cipher, Ciphertext, Encapsulation};

/// K1 ‖ K2, then 16 more bytes of the KDF's stream. Those serve as the IV, so every backend picks the same.
pub const BLOCK_KEYS_LEN: usize = 64;

fn split(keys: &[u8]) -> Result<(Sm4, &[u8], &[u8; BLOCK_LEN]), Error> {
    Ok((Sm4::from_bytes(&keys[..16])?, &keys[16..48], keys.last_chunk().ok_or(Error::SharedKeyLength)?))
}

fn apply_feedback(cipher: Cipher, decrypts: bool, key: Sm4, iv: &[u8; BLOCK_LEN], text: &[u8]) -> Vec<u8> {
    let mut data = text.to_vec();
    match (cipher, decrypts) {
        (Cipher::Sm4Ofb, _) => {
            ofb::Ofb::from_core(ofb::OfbCore::inner_iv_init(key, iv.into())).apply_keystream(&mut data)
        }
        (_, false) => cfb_mode::Encryptor::inner_iv_init(key, iv.into()).encrypt(&mut data),
        (_, true) => cfb_mode::Decryptor::inner_iv_init(key, iv.into()).decrypt(&mut data),
    }
    data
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
    check_message_len(message.len().max(1))?;
    let c2 = match cipher {
        Cipher::Sm4Cbc => [&iv[..], &CbcEncryptor::new(&key, iv)?.finish_padded(message)].concat(),
        Cipher::Sm4Ecb => Ecb::new(&key).encrypt_padded(message),
        _ => [&iv[..], &apply_feedback(cipher, false, key, iv, message)].concat(),
    };
    Ok(Ciphertext { c1, c3: tag(&c2, tag_key), c2, cipher })
}

/// Checks the tag before it looks at the padding. A wrong tag, wrong padding, and padding that leaves another length
/// than `expected_len` all get one error.
pub fn open_blocks(
    ciphertext: &Ciphertext,
    keys: &[u8],
    expected_len: Option<usize>,
) -> Result<Vec<u8>, Error> {
    let (key, tag_key, _) = split(keys)?;
    if !declassify(bool::from(tag(&ciphertext.c2, tag_key).ct_eq(&ciphertext.c3))) {
        return Err(Error::DecryptionFailed);
    }
    let message = match (ciphertext.cipher, ciphertext.c2.split_first_chunk()) {
        (Cipher::Sm4Ecb, _) => Ecb::new(&key).decrypt_padded(&ciphertext.c2),
        (Cipher::Sm4Cbc, Some((iv, blocks))) => CbcDecryptor::new(&key, iv)?.finish_padded(blocks),
        (cipher, Some((iv, text))) => Ok(apply_feedback(cipher, true, key, iv, text)),
        (_, None) => Err(Error::DataLength),
    };
    let mut message = message.map_err(|_| Error::DecryptionFailed)?;
    if expected_len.is_some_and(|len| len != message.len()) {
        message.zeroize();
        return Err(Error::DecryptionFailed);
    }
    Ok(message)
}
