//! Public values through `serde`. What these tests pin is stored by users, and must not change.

use std::fmt::Debug;

use serde::Serialize;
use serde::de::DeserializeOwned;
use smaccel::sm9::encrypt::Cipher;
use smaccel::{sm2, sm9};

fn assert_stored_as<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: &T, parts: &[&[u8]]) {
    let json = serde_json::to_string(value).unwrap();
    assert_eq!(json, format!("\"{}\"", hex::encode(parts.concat())));
    assert_eq!(&serde_json::from_str::<T>(&json).unwrap(), value);
    assert!(serde_json::from_str::<T>(&format!("\"{}\"", "ff".repeat(json.len() / 2 - 1))).is_err());
}

#[test]
fn sm2_values_keep_their_identity() {
    let key = sm2::PrivateKey::generate();
    let (public, named) = (key.public_key(), key.public_key().with_identity(b"alice").unwrap());
    assert_stored_as(public, &[&public.to_bytes()]);
    assert_stored_as(&named, &[&public.to_bytes(), &named.identity_hash()]);
    let (signature, ciphertext) = (key.sign(b"m"), public.encrypt(b"m").unwrap());
    assert_stored_as(&signature, &[&signature.to_bytes()]);
    assert_stored_as(&ciphertext, &[&ciphertext.to_bytes(sm2::Layout::C1C3C2)]);
}

#[test]
fn sm9_values_keep_their_hid_and_cipher() {
    let master = sm9::sign::MasterKey::generate();
    let signature = master.extract(b"alice").unwrap().sign(b"m");
    assert_stored_as(&signature, &[&signature.to_bytes()]);
    assert_stored_as(master.public_key(), &[&master.public_key().to_bytes()]);

    let public = sm9::encrypt::MasterKey::generate().public_key().clone().with_hid(7);
    assert_stored_as(&public, &[&public.to_bytes(), &[7]]);
    let ciphers =
        [Cipher::Stream, Cipher::Sm4Ecb, Cipher::Sm4Cbc, Cipher::Sm4Ofb, Cipher::Sm4Cfb, Cipher::StreamHmac];
    for (number, cipher) in (0..).zip(ciphers) {
        let ciphertext = public.encrypt_with_cipher(cipher, b"alice", b"m").unwrap();
        assert_stored_as(&ciphertext, &[&[number], &ciphertext.to_bytes()]);
    }
}
