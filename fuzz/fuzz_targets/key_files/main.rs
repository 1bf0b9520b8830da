//! Key files in PEM, DER, Base64, hexadecimal and raw bytes, with and without a password.

#![no_main]

#[allow(dead_code, reason = "the program uses the rest")]
#[path = "../../../crates/cli/src/any_key.rs"]
mod any_key;
mod locked;

use any_key::{AnyKey, Sm9Key};
use base64ct::{Base64, Encoding};
use libfuzzer_sys::fuzz_target;
use smaccel::interop::{Key, KeyFile, Profile};
use smaccel::sm9::{MasterKey, Scheme};
use smaccel_fuzz::{seeds, vectors};

fuzz_target!(init: seeds::plant(make_seeds), |input: &[u8]| check(input));

fn check(input: &[u8]) {
    let Ok(file) = KeyFile::parse(input) else { return };
    let contents = |text: &str| KeyFile::parse(text.as_bytes()).map(|file| (file.form(), file.to_bytes()));
    let expected = Ok((file.form(), file.to_bytes()));
    assert_eq!(contents(&file.to_text()), expected);
    if let Ok(text) = str::from_utf8(input)
        && text.chars().all(|character| character.is_whitespace() || !character.is_control())
    {
        assert_eq!(contents(&format!("\u{FEFF}{text}")), expected, "with a byte-order mark");
        assert_eq!(contents(&text.replace('\n', "\r\n")), expected, "with CRLF");
    }

    let Some(file) = locked::open(&file) else { return };
    // Reading a private key is slow, so the length picks one profile to write it for.
    let profile = Profile::ALL[input.len() % Profile::ALL.len()];
    for key in AnyKey::all_in(&file) {
        match key {
            AnyKey::Sm2Private(key) => assert_eq!(saved(&key, profile).key(), Ok(key)),
            AnyKey::Sm2Public(key) => assert_eq!(saved(&key, profile).key(), Ok(key)),
            AnyKey::Signing(key) => check_sm9(key, profile),
            AnyKey::Encryption(key) => check_sm9(key, profile),
            AnyKey::Exchange(key) => check_sm9(key, profile),
        }
    }
}

fn saved(key: &impl Key, profile: Profile) -> KeyFile {
    KeyFile::parse(KeyFile::new(key, profile).to_text().as_bytes()).unwrap()
}

fn check_sm9<S: Scheme>(key: Sm9Key<S>, profile: Profile) {
    match key {
        Sm9Key::Master(key) => {
            assert_eq!(saved(&key, profile).key::<MasterKey<S>>().unwrap().to_bytes(), key.to_bytes())
        }
        Sm9Key::MasterPublic(key) => assert_eq!(saved(&key, profile).key(), Ok(key)),
        Sm9Key::User(key) | Sm9Key::LoneUser(key) => {
            assert_eq!(saved(&key, profile).user_key_under(key.master_public_key()), Ok(key))
        }
    }
}

fn make_seeds() -> Vec<Vec<u8>> {
    let mut seeds = locked::make_seeds();
    for file in ["sm2_keys", "sm9_keys"] {
        let ders = vectors::bytes(file, &["der"]);
        for der in ders.iter().step_by(8) {
            let digits = hex::encode(der);
            let texts = [Base64::encode_string(der), format!("key = 0x{digits}\n"), digits];
            seeds.extend(texts.map(String::into_bytes));
        }
        seeds.extend(ders);
        seeds.extend(vectors::texts(file, &["pem", "text"]).into_iter().map(String::into_bytes));
    }
    seeds
}
