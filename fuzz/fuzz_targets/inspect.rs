//! Signatures and ciphertexts as people save them, and the guesses of `smaccel inspect` at what they are.

#![no_main]

#[allow(dead_code, reason = "the program uses the rest")]
#[path = "../../crates/cli/src"]
mod program {
    pub mod any_key;
    pub mod digest;
    #[path = "inspect/fits.rs"]
    pub mod fits;
    pub mod hint;
    pub mod input;
    pub mod key_options;
    pub mod notice;
    pub mod options;
    pub mod output;
    pub mod password;
    pub mod signals;
    #[path = "inspect/signed.rs"]
    pub mod signed;
    pub mod streams;
    pub mod unfinished;
}

use base64ct::{Base64, Encoding};
use libfuzzer_sys::fuzz_target;
use program::fits::Value;
use program::{
    any_key, digest, hint, input, key_options, notice, options, output, password, signals, streams,
    unfinished,
};
use smaccel::interop::{Profile, Sm4KeyFile, decode_hex, decode_hex_integer, describe, unarmor};
use smaccel_fuzz::{seeds, vectors};

fuzz_target!(init: seeds::plant(make_seeds), |file: &[u8]| {
    assert!(describe(file).is_none_or(|words| words.is_ascii()));
    assert!(Sm4KeyFile::parse(file).map_or(true, |key| key.as_bytes().len() == 16));
    if let Ok(text) = str::from_utf8(file) {
        check_text(text);
    }
    if let Ok(bytes) = unarmor(file) {
        check_recognition(&bytes);
    }
});

fn check_text(text: &str) {
    if let Ok(profile) = text.parse::<Profile>() {
        assert_eq!(profile.to_string().parse(), Ok(profile));
    }
    let integer = decode_hex_integer(text);
    if let Ok(bytes) = decode_hex(text) {
        assert_eq!(integer, Ok(bytes));
    }
    let is_plain = text.chars().all(|character| character.is_whitespace() || !character.is_control());
    if is_plain && !text.is_empty() {
        for saved in [format!("\u{FEFF}{text}"), text.replace('\n', "\r\n")] {
            assert_eq!(unarmor(saved.as_bytes()), unarmor(text.as_bytes()), "{saved:?}");
        }
    }
}

fn check_recognition(bytes: &[u8]) {
    assert_eq!(unarmor(hex::encode(bytes).as_bytes()).as_deref(), Ok(bytes));
    let is_read_by = |profile: &Profile| {
        profile.read_sm2_signature(bytes).is_ok()
            || profile.read_sm2_ciphertext(bytes).is_ok()
            || profile.read_sm9_signature(bytes).is_ok()
            || profile.read_sm9_ciphertext(bytes).is_ok()
    };
    match Value::recognise(bytes) {
        Some(value) => assert!(!value.describe().contains("unknown")),
        None => assert_eq!(Profile::ALL.iter().find(|profile| is_read_by(profile)), None),
    }
}

fn make_seeds() -> Vec<Vec<u8>> {
    let files = ["sm2_sign", "sm2_encrypt", "sm9_sign", "sm9_encrypt"];
    let values = files.map(|file| vectors::bytes(file, &["sig", "ct"])).concat();
    let texts = values.iter().step_by(16).flat_map(|value| {
        let wrapped = |len, separator| value.chunks(len).map(hex::encode).collect::<Vec<_>>().join(separator);
        [Base64::encode_string(value), wrapped(1, ":"), format!("Signed today:\n0x{}\n", wrapped(30, "\n"))]
    });
    let names = Profile::ALL.iter().map(Profile::to_string);
    texts.chain(names).map(String::into_bytes).chain(values.iter().cloned()).collect()
}
