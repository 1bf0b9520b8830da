//! SM2's keys, signatures, ciphertexts and exchange messages: raw, in DER and in serde.

#![no_main]

use libfuzzer_sys::fuzz_target;
use smaccel::interop::Profile;
use smaccel::sm2::exchange::{Confirmation, EphemeralPoint};
use smaccel::sm2::pkcs8::{DecodePrivateKey, DecodePublicKey, EncodePrivateKey, EncodePublicKey};
use smaccel::sm2::{Ciphertext, Layout, PointForm, PrivateKey, PublicKey, Signature};
use smaccel_fuzz::round_trip::{same_bytes, same_value, through_serde};
use smaccel_fuzz::{seeds, vectors};

const LAYOUTS: [Layout; 3] = [Layout::C1C3C2, Layout::C1C2C3, Layout::Der];
const POINT_FORMS: [PointForm; 3] = [PointForm::Uncompressed, PointForm::Compressed, PointForm::Bare];

fuzz_target!(init: seeds::plant(make_seeds), |input: &[u8]| {
    check_keys(input);
    check_signatures(input);
    check_ciphertexts(input);
    check_exchange(input);
});

fn check_keys(input: &[u8]) {
    same_value(input, PublicKey::from_bytes, PublicKey::to_bytes);
    same_value(input, PublicKey::from_bytes, PublicKey::to_compressed_bytes);
    through_serde::<PublicKey>(input);
    let (x, y) = input.split_at(input.len() / 2);
    if let Ok(key) = PublicKey::from_integer_coordinates(x, y) {
        assert_eq!(PublicKey::from_bytes(&key.to_bytes()), Ok(key));
    }
    if let Ok(key) = PublicKey::from_public_key_der(input) {
        assert_eq!(PublicKey::from_public_key_der(key.to_public_key_der().unwrap().as_bytes()), Ok(key));
    }

    same_bytes(input, PrivateKey::from_bytes, PrivateKey::to_bytes);
    same_value(input, PrivateKey::from_integer_bytes, PrivateKey::to_bytes);
    if let Ok(key) = PrivateKey::from_pkcs8_der(input) {
        assert_eq!(PrivateKey::from_pkcs8_der(key.to_pkcs8_der().unwrap().as_bytes()), Ok(key));
    }
}

fn check_signatures(input: &[u8]) {
    same_bytes(input, Signature::from_bytes, Signature::to_bytes);
    same_bytes(input, Signature::from_der, Signature::to_der);
    through_serde::<Signature>(input);
    for profile in Profile::ALL {
        same_bytes(
            input,
            |bytes| profile.read_sm2_signature(bytes),
            |read| profile.write_sm2_signature(read),
        );
    }
}

fn check_ciphertexts(input: &[u8]) {
    same_bytes(input, |der| Ciphertext::from_bytes(der, Layout::Der), |read| read.to_bytes(Layout::Der));
    through_serde::<Ciphertext>(input);
    // Decompressing is slow, so the length picks one way to write it.
    let (layout, form) = (LAYOUTS[input.len() % 3], POINT_FORMS[input.len() / 3 % 3]);
    for ciphertext in LAYOUTS.into_iter().flat_map(|layout| Ciphertext::from_bytes(input, layout)) {
        assert_eq!(
            Ciphertext::from_bytes(&ciphertext.to_bytes_with_form(layout, form), layout),
            Ok(ciphertext)
        );
    }
    let profile = Profile::ALL[input.len() % Profile::ALL.len()];
    same_value(input, |bytes| profile.read_sm2_ciphertext(bytes), |read| profile.write_sm2_ciphertext(read));
}

fn check_exchange(input: &[u8]) {
    same_value(input, EphemeralPoint::from_bytes, EphemeralPoint::to_compressed_bytes);
    through_serde::<EphemeralPoint>(input);
    same_bytes(input, Confirmation::from_bytes, Confirmation::to_bytes);
    through_serde::<Confirmation>(input);
}

fn make_seeds() -> Vec<Vec<u8>> {
    let key = PrivateKey::generate().public_key().with_identity(b"alice").unwrap();
    let (point, json) = (key.to_bytes(), serde_json::to_vec(&key).unwrap());
    let with_identity = [&point[..], &key.identity_hash()].concat();
    [
        vectors::bytes("sm2_keys", &["der", "private", "public"]),
        vectors::bytes("sm2_sign", &["sig"]),
        vectors::bytes("sm2_encrypt", &["ct"]),
        vectors::bytes("sm2_exchange", &["a_point", "b_point"]),
        vec![json, with_identity, point[1..].into(), key.to_compressed_bytes().into()],
    ]
    .concat()
}
