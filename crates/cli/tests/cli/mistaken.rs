//! Files that could be mistaken for a key, a digest or a ciphertext.

use crate::folder::Folder;
use crate::{sm2, sm9};

#[test]
fn a_cut_key_is_refused_or_warned_of() {
    let folder = sm2::with_keys();
    let digits = folder.text("sm2 convert --key key --format hex");
    for command in ["sm2 sign --key cut m", "sm9 extract --kind sign --id a --key cut", "inspect cut"] {
        folder.write("cut", format!("1{}\n", &digits[..54]));
        folder.fails(2, command, "too short");
        folder.write("cut", format!("1{}\n", &digits[..55]));
        folder.warns(command, "cut short");
        folder.write("cut", &folder.ok("sm2 convert --key key --format der")[..32]);
        folder.fails(2, command, "DER that is cut short");
    }
    folder.write("key", "0123456789abcdef\n");
    folder.warns("sm4 encrypt --key key m", "half of an SM4 key");
    folder.fails(2, "sm4 encrypt --key pub m", "not an SM4 key");
}

#[test]
fn only_32_bytes_are_signed_as_a_digest() {
    let folder = sm2::with_keys();
    folder.write("e.hex", &folder.ok("sm3 m")[..64]);
    folder.write("e.bin", hex::decode(folder.read("e.hex")).unwrap());
    let signature = folder.ok("sm2 sign --key key --deterministic --without-z m");
    for file in ["e.hex", "e.bin"] {
        assert_eq!(folder.ok(&format!("sm2 sign --key key --deterministic --digest {file}")), signature);
    }
    folder.write("sig", signature);
    folder.fails(2, "sm2 sign --key key --digest m", "32 bytes");
    folder.fails(2, "sm2 verify --key pub --signature sig --digest m", "32 bytes");
    folder.fails(2, "sm2 sign --key key --without-z --id alice m", "cannot be used with");

    // A longer message, taken as an integer, is e modulo the group's order.
    let order = hex::decode("fffffffeffffffffffffffffffffffff7203df6b21c6052b53bbf40939d54123").unwrap();
    folder.write("long", [order, folder.read("e.bin")].concat());
    folder.warns("sm2 verify --key pub --signature sig --digest long", "forged");
}

#[test]
fn a_ciphertext_in_text_needs_its_encoding() {
    let folder = Folder::new();
    folder.ok("sm4 keygen --out key");
    folder.write("m", [7; 100]);
    for encoding in ["hex", "base64"] {
        let text = folder.text(&format!("sm4 encrypt --key key --mode ctr --encoding {encoding} m"));
        let lines: Vec<&[u8]> = text.trim().as_bytes().chunks(64).collect();
        for saved in [lines.join(&b"\r\n"[..]), format!("\u{FEFF}\"{}\"\r\n", text.trim()).into()] {
            folder.write("enc", saved);
            folder.fails(2, "sm4 decrypt --key key --mode ctr enc", &format!("--encoding {encoding}"));
            assert_eq!(
                folder.ok(&format!("sm4 decrypt --key key --mode ctr --encoding {encoding} enc")),
                [7; 100]
            );
        }
        folder.write(
            "wide",
            [0xFEFF].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
        );
        folder.fails(2, "sm4 decrypt --key key --mode ctr wide", "UTF-16");
        folder.fails(2, &format!("sm4 decrypt --key key --mode ctr --encoding {encoding} wide"), "UTF-16");
    }
    folder.write("digits", "0123456789abcdef".repeat(2));
    folder.fails(2, "sm4 decrypt --key key --mode ctr --encoding base64 digits", "--encoding hex");
    assert_eq!(folder.ok("sm4 decrypt --key key --mode ctr --encoding binary digits").len(), 16);
}

#[test]
fn inspect_proves_whose_key_it_is() {
    for kind in ["sign", "encrypt", "exchange"] {
        let folder = sm9::with_keys(kind, "standard");
        assert!(folder.text("inspect --id alice key").contains("it was issued to this identity"));
        folder.fails(1, "inspect --id bob key", "not issued to this identity");
        folder.ok(&format!("sm9 setup --kind {kind} --out other"));
        folder.fails(1, "inspect --id alice --key other key", "master key");
    }
    let folder = sm9::with_keys("encrypt", "bc");
    folder.fails(2, "inspect --id alice key", "--key");
    assert!(folder.text("inspect --id alice --key pub key").ends_with("--hid 3\n"));
}

#[test]
fn sm9_can_insist_on_a_length() {
    let folder = sm9::with_keys("encrypt", "standard");
    folder.ok("sm9 encrypt --key pub --id alice --out enc m");
    let (message, decrypt) = (folder.read("m"), "sm9 decrypt --key key --id alice enc --length");
    assert_eq!(folder.ok(&format!("{decrypt} {}", message.len())), message);
    assert!(folder.fails(2, &format!("{decrypt} {}", message.len() + 1), "another length").is_empty());
}
