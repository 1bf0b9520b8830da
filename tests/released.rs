//! Values that release 0.1.0 stored through the library.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use smaccel::sm2;
use smaccel::sm3::{Digest, Sm3};
use smaccel::sm4::{Gcm, Xts, XtsStandard};
use smaccel::sm9::encrypt::{self, Cipher, Encapsulation};
use smaccel::sm9::group::{G1, G2, GroupElement, Gt, Scalar, pairing};
use smaccel::sm9::{exchange, sign};

const MESSAGE: &[u8] = include_bytes!("released/0.1.0/message");

fn stored(part: &str) -> Value {
    serde_json::from_str::<Value>(include_str!("released/0.1.0/values.json")).unwrap()[part].take()
}

fn bytes(value: &Value) -> Vec<u8> {
    hex::decode(value.as_str().unwrap()).unwrap()
}

/// It must also be written as it was.
fn read<T: Serialize + DeserializeOwned>(value: &Value) -> T {
    let read: T = serde_json::from_value(value.clone()).unwrap();
    assert_eq!(serde_json::to_value(&read).unwrap(), *value);
    read
}

#[test]
fn sm2_values_open() {
    let values = stored("sm2");
    let (key, forms) = (sm2::PrivateKey::from_bytes(&bytes(&values["private"])).unwrap(), &values["serde"]);
    assert_eq!(read::<sm2::PublicKey>(&forms["public"]), *key.public_key());
    assert_eq!(sm2::PublicKey::from_bytes(&bytes(&values["compressed_public"])), Ok(*key.public_key()));
    for (public, signature) in [("public", "signature"), ("public_of_alice", "signature_of_alice")] {
        read::<sm2::PublicKey>(&forms[public]).verify(MESSAGE, &read(&forms[signature])).unwrap();
    }
    assert_eq!(key.decrypt(&read(&forms["ciphertext"])).unwrap(), MESSAGE);
    for (name, layout) in
        [("compressed_c1c3c2", sm2::Layout::C1C3C2), ("compressed_c1c2c3", sm2::Layout::C1C2C3)]
    {
        assert_eq!(
            key.decrypt(&sm2::Ciphertext::from_bytes(&bytes(&values[name]), layout).unwrap()).unwrap(),
            MESSAGE
        );
    }
    read::<sm2::exchange::EphemeralPoint>(&forms["point"]);
    read::<sm2::exchange::Confirmation>(&forms["confirmation"]);
}

#[test]
fn sm9_values_open() {
    let values = stored("sm9");
    let forms = &values["serde"];
    let master = sign::MasterKey::from_der(&bytes(&values["sign_master_der"])).unwrap();
    let public: sign::MasterPublicKey = read(&forms["sign_public"]);
    assert_eq!(*master.public_key(), public);
    assert_eq!(sign::MasterPublicKey::from_der(&bytes(&values["sign_public_der"])).unwrap(), public);
    assert_eq!(sign::UserKey::from_der(&bytes(&values["sign_user_der"]), &public), master.extract(b"alice"));
    public.verify(b"alice", MESSAGE, &read(&forms["signature"])).unwrap();

    let master = encrypt::MasterKey::from_der(&bytes(&values["encrypt_master_der"])).unwrap().with_hid(7);
    let public: encrypt::MasterPublicKey = read(&forms["encrypt_public_with_hid_7"]);
    assert_eq!((master.public_key(), public.hid()), (&public, 7));
    let key = encrypt::UserKey::from_der(&bytes(&values["encrypt_user_der"]), &public).unwrap();
    assert_eq!(key, master.extract(b"alice").unwrap());
    let ciphers =
        [Cipher::Stream, Cipher::Sm4Ecb, Cipher::Sm4Cbc, Cipher::Sm4Ofb, Cipher::Sm4Cfb, Cipher::StreamHmac];
    for (index, cipher) in ciphers.into_iter().enumerate() {
        let ciphertext: encrypt::Ciphertext = read(&forms["ciphertexts"][index]);
        assert_eq!(
            (ciphertext.cipher(), key.decrypt(b"alice", &ciphertext).unwrap()),
            (cipher, MESSAGE.into())
        );
    }
    let (packaged, in_package) = Encapsulation::from_key_package(&bytes(&values["key_package"])).unwrap();
    assert_eq!(packaged.as_bytes(), bytes(&values["shared_key"]));
    let in_der = Encapsulation::from_der(&bytes(&values["encapsulation_der"])).unwrap();
    for encapsulation in [in_package, in_der, read(&forms["encapsulation"])] {
        assert_eq!(key.decapsulate(b"alice", &encapsulation, 32).unwrap().as_bytes(), packaged.as_bytes());
    }

    read::<exchange::MasterPublicKey>(&forms["exchange_public"]);
    read::<exchange::EphemeralPoint>(&forms["point"]);
    let scalar = Scalar::from_bytes(&bytes(&values["scalar"])).unwrap();
    assert_eq!(read::<G1>(&forms["g1"]), G1::GENERATOR.mul(&scalar));
    assert_eq!(read::<Gt>(&forms["gt"]), pairing(&G1::GENERATOR, &read::<G2>(&forms["g2"])));
}

#[test]
fn sm4_values_open() {
    let values = stored("sm4");
    let (keys, tweak) = (bytes(&values["keys"]), bytes(&values["tweak"]));
    for (name, standard) in [("gb", XtsStandard::Gb), ("ieee", XtsStandard::Ieee)] {
        let xts = Xts::from_bytes(&keys, standard).unwrap();
        let (mut sector, mut long) = (bytes(&values[name]["sector"]), vec![0x5A; (1 << 24) + 37]);
        xts.decrypt(&tweak, &mut sector).and_then(|()| xts.decrypt(&tweak, &mut long)).unwrap();
        assert_eq!(sector, MESSAGE);
        assert_eq!(Sm3::digest(long)[..], bytes(&values[name]["sm3_of_long_plaintext"]));
    }
    let gcm = Gcm::from_bytes(&keys[..16]).unwrap().with_tag_len(12).unwrap();
    assert_eq!(gcm.open(&tweak, b"header", &bytes(&values["gcm_with_12_byte_tag"])).unwrap(), MESSAGE);
}
