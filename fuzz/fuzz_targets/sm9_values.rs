//! SM9's keys, signatures, ciphertexts and group elements: raw, in DER and in serde.

#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use smaccel::sm3::{Digest, Sm3};
use smaccel::sm4::{CbcDecryptor, Ecb, Sm4};
use smaccel::sm9::encrypt::{Cipher, Ciphertext, Encapsulation};
use smaccel::sm9::exchange::EphemeralPoint;
use smaccel::sm9::group::{G1, G2, Gt, Scalar};
use smaccel::sm9::sign::Signature;
use smaccel::sm9::{Encryption, MasterKey, MasterPublicKey, Scheme, Signing, UserKey};
use smaccel::{Error, SharedKey};
use smaccel_fuzz::round_trip::{same_bytes, same_value, through_serde};
use smaccel_fuzz::{seeds, vectors};

const CIPHERS: [Cipher; 6] =
    [Cipher::Sm4Ecb, Cipher::Sm4Cbc, Cipher::Sm4Ofb, Cipher::Sm4Cfb, Cipher::Stream, Cipher::StreamHmac];
const BLOCK_CIPHERS: &[Cipher] = CIPHERS.split_at(4).0;

/// Leads a cipher's number and a C2, to be given a right tag. Few inputs have it, since each costs a pairing.
const TAGGED_MARK: &[u8] = b"tagged:";

const IDENTITY: &[u8] = b"alice";

static SIGNING: LazyLock<MasterKey<Signing>> = LazyLock::new(|| MasterKey::from_bytes(&[1; 32]).unwrap());
static ENCRYPTION: LazyLock<MasterKey<Encryption>> =
    LazyLock::new(|| MasterKey::from_bytes(&[1; 32]).unwrap());
static USER: LazyLock<UserKey<Encryption>> = LazyLock::new(|| ENCRYPTION.extract(IDENTITY).unwrap());

/// A fixed C1, and its K1 ‖ K2.
static SENT: LazyLock<(Encapsulation, SharedKey)> = LazyLock::new(|| {
    let c1 = Encapsulation::from_bytes(&G1::GENERATOR.to_bytes()).unwrap();
    (c1, USER.decapsulate(IDENTITY, &c1, 16 + 32).unwrap())
});

fuzz_target!(init: seeds::plant(make_seeds), |input: &[u8]| {
    if let Some([number, c2 @ ..]) = input.strip_prefix(TAGGED_MARK) {
        check_tagged(BLOCK_CIPHERS[usize::from(*number) % BLOCK_CIPHERS.len()], c2);
    }
    check_groups(input);
    check_keys(input, SIGNING.public_key());
    check_keys(input, ENCRYPTION.public_key());
    check_messages(input);
});

fn check_groups(input: &[u8]) {
    same_bytes(input, Scalar::from_bytes, Scalar::to_bytes);
    same_value(input, G1::from_bytes, G1::to_bytes);
    same_bytes(input, G2::from_bytes, G2::to_bytes);
    same_bytes(input, Gt::from_bytes, Gt::to_bytes);
    through_serde::<G1>(input);
    through_serde::<G2>(input);
    through_serde::<Gt>(input);
}

fn check_keys<S: Scheme>(input: &[u8], master: &MasterPublicKey<S>) {
    same_bytes(input, MasterKey::<S>::from_bytes, MasterKey::to_bytes);
    same_bytes(input, MasterKey::<S>::from_der, MasterKey::to_der);
    same_value(input, MasterPublicKey::<S>::from_bytes, MasterPublicKey::to_bytes);
    same_value(input, MasterPublicKey::<S>::from_der, MasterPublicKey::to_der);
    through_serde::<MasterPublicKey<S>>(input);
    same_value(input, |bytes| UserKey::from_bytes(bytes, master), UserKey::to_bytes);
    same_value(input, |der| UserKey::from_der(der, master), UserKey::to_der);
}

fn check_messages(input: &[u8]) {
    same_value(input, Signature::from_bytes, Signature::to_bytes);
    same_value(input, Signature::from_der, Signature::to_der);
    through_serde::<Signature>(input);

    for cipher in CIPHERS {
        same_value(input, |bytes| Ciphertext::from_bytes_with_cipher(bytes, cipher), Ciphertext::to_bytes);
        same_value(input, |der| Ciphertext::from_der_with_cipher(der, cipher), Ciphertext::to_der);
    }
    through_serde::<Ciphertext>(input);

    same_value(input, Encapsulation::from_bytes, Encapsulation::to_bytes);
    same_value(input, Encapsulation::from_der, Encapsulation::to_der);
    same_value(input, Encapsulation::from_key_package, |(key, sent)| sent.to_key_package(key));
    through_serde::<Encapsulation>(input);

    same_value(input, EphemeralPoint::from_bytes, EphemeralPoint::to_bytes);
    through_serde::<EphemeralPoint>(input);
}

/// Any sender can tag any C2, so the IV and the padding behind the tag are untrusted too.
fn check_tagged(cipher: Cipher, c2: &[u8]) {
    let (c1, (k1, k2)) = (SENT.0.to_bytes(), SENT.1.as_bytes().split_at(16));
    let raw = [&c1[..], &Sm3::digest([c2, k2].concat()), c2].concat();
    let Ok(ciphertext) = Ciphertext::from_bytes_with_cipher(&raw, cipher) else {
        return assert!(c2.is_empty());
    };
    let (key, message) = (Sm4::from_bytes(k1).unwrap(), USER.decrypt(IDENTITY, &ciphertext));
    let expected = match (cipher, c2.split_at_checked(16)) {
        (_, None) => Err(Error::DataLength),
        (Cipher::Sm4Ecb, _) => Ecb::new(&key).decrypt_padded(c2),
        (Cipher::Sm4Cbc, Some((iv, blocks))) => CbcDecryptor::new(&key, iv).unwrap().finish_padded(blocks),
        (_, Some((_, text))) => return assert_eq!(message.unwrap().len(), text.len()),
    };
    assert_eq!(message, expected.map_err(|_| Error::DecryptionFailed));
}

fn make_seeds() -> Vec<Vec<u8>> {
    let c2 = Ecb::new(&Sm4::from_bytes(&SENT.1.as_bytes()[..16]).unwrap()).encrypt_padded(&[0; 20]);
    let public = ENCRYPTION.public_key().clone().with_hid(9);
    let numbered = [vec![0], public.encrypt(IDENTITY, b"close").unwrap().to_bytes()].concat();
    [
        vectors::bytes("sm9_pairing", &["p", "q", "out"]),
        vectors::bytes("sm9_keys", &["der", "key"]),
        vectors::bytes("sm9_sign", &["sig"]),
        vectors::bytes("sm9_kem", &["c", "package"]),
        vectors::bytes("sm9_encrypt", &["ct"]),
        (0..4).map(|number| [TAGGED_MARK, &[number], &c2].concat()).collect(),
        vec![serde_json::to_vec(&public).unwrap(), [public.to_bytes(), vec![9]].concat(), numbered],
    ]
    .concat()
}
