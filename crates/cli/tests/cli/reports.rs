//! Forms that people have reported to other SM libraries. Each folder of `tests/reports` has one, and its right value.

use crate::folder::Folder;

const MESSAGE: &str = "sample message";
const VALID: &str = "the signature is valid\n";
const IV: &str = "--iv faa574bc5bc2c30b3917dacd1399b718";
const IV_TEXT: &str = "--iv-text v8Hc1tGd5JsA6eUo";

fn report(name: &str) -> Folder {
    let folder = Folder::copy_of(&format!("tests/reports/{name}"));
    folder.write("password", "test-password");
    folder
}

/// The command must print a public key that `expected.txt` has.
#[track_caller]
fn gives_expected_key(folder: &Folder, arguments: &str) {
    let (key, expected) = (folder.text(&format!("{arguments} --format hex")), folder.read("expected.txt"));
    assert!(key.len() > 128 && str::from_utf8(&expected).unwrap().contains(key.trim()), "{key}");
}

#[track_caller]
fn says(folder: &Folder, arguments: &str, words: &str) {
    let said = folder.text(arguments);
    assert!(said.contains(words), "{arguments}: {said}");
}

#[test]
fn base64_may_be_url_safe_or_unpadded() {
    let folder = report("base64-url-and-unpadded");
    for signature in ["url.sig", "unpadded.sig"] {
        assert_eq!(folder.text(&format!("sm2 verify --key pub.txt --signature {signature} msg.txt")), VALID);
    }
    assert_eq!(folder.text("sm2 decrypt --key key.txt url.ct"), MESSAGE);
}

#[test]
fn keys_may_come_from_json() {
    let folder = report("pem-from-json");
    gives_expected_key(&folder, "sm2 pubkey --key escaped.txt");
    gives_expected_key(&folder, "sm2 pubkey --key quoted.txt");
}

#[test]
fn containers_are_named() {
    for (name, file, format) in [
        ("cfca-sm2-file", "key.sm2", "CFCA"),
        ("pfx-csr-p7b", "key.pfx", "PKCS#12"),
        ("pfx-csr-p7b", "request.csr", "certificate request"),
        ("pfx-csr-p7b", "chain.p7b", "PKCS#7"),
        ("pkcs7-signature", "sig.p7", "PKCS#7"),
        ("sm9-gmssl2-key", "master-public.pem", "GmSSL 2"),
        ("wrong-key-kind", "p256.pem", "this is a P-256 key"),
    ] {
        for command in
            ["sm2 pubkey --key", "sm9 pubkey --kind sign --key", "sm4 encrypt password --key", "inspect"]
        {
            report(name).fails(2, &format!("{command} {file}"), format);
        }
    }
    report("pkcs7-signature").fails(2, "sm2 verify --key cert.pem --signature sig.p7 msg.txt", "PKCS#7");
    report("wrong-key-kind").fails(2, "sm2 sign --key pub.hex msg.txt", "this is a public key");
}

#[test]
fn der_may_have_c2_before_c3() {
    let folder = report("der-c1c2c3");
    for (key, file, message) in
        [("v2-key.hex", "v2.hex", MESSAGE), ("key.hex", "long.hex", "a message of thirty-two bytes...")]
    {
        let decrypt = format!("sm2 decrypt --key {key} {file} --layout");
        assert_eq!(folder.quiet(&format!("{decrypt} der-c1c2c3")), message.as_bytes());
        assert_eq!(folder.warns(&format!("{decrypt} der"), "--layout der-c1c2c3"), message.as_bytes());
        says(&folder, &format!("inspect --key {key} {file}"), "it fits --layout der-c1c2c3");
    }
}

#[test]
fn inspect_tries_the_message_without_its_newline() {
    let folder = report("inspect-hint-loop");
    says(&folder, "inspect --key pub.pem --message msg.txt sig.der", "without its last newline");
    folder.fails(1, "sm2 verify --key pub.pem --signature sig.der msg.txt", "smaccel inspect");
    let failed = folder.piped("inspect --key pub.pem --signature sig.der", b"another message");
    assert!(
        failed.status.code() == Some(1) && !String::from_utf8(failed.stderr).unwrap().contains("inspect")
    );
}

#[test]
fn loose_der_is_refused_by_its_defect() {
    let folder = report("loose-der");
    folder.fails(2, "sm2 verify --key pub.pem --signature sig.hex msg.txt", "missing its 00 sign byte");
    folder.fails(2, "sm2 decrypt --key key.hex --layout der ct.hex", "trailing bytes");
    says(&folder, "inspect --key key.hex ct.hex", "once mended it is valid");
    let said = folder.text("inspect --key pub.pem --signature sig.hex msg.txt");
    assert!(said.contains("sign byte") && said.contains("once mended it is valid"), "{said}");
    folder.write("mended", said.lines().find_map(|line| line.strip_prefix("  mended: ")).unwrap());
    assert_eq!(folder.text("sm2 verify --key pub.pem --signature mended msg.txt"), VALID);
}

#[test]
fn pbkdf2_may_use_sha1() {
    let folder = report("pkcs8-pbkdf2-sha1");
    gives_expected_key(&folder, "sm2 pubkey --password-file password --key tjfoc.pem");
    gives_expected_key(&folder, "sm2 pubkey --password-file password --key bc.pem");
}

#[test]
fn signatures_may_lack_z() {
    for (name, arguments, option) in [
        ("signature-of-digest", "--key pub.pem --signature sig.der e.bin", "--digest"),
        ("signature-without-z", "--key pub.pem --signature sm3-as-e.hex msg.txt", "--without-z"),
        (
            "signature-without-z",
            "--key v2-pub.hex --signature message-as-e.hex msg.txt",
            "--layout raw --digest",
        ),
    ] {
        let (folder, (layout, flag)) = (report(name), option.rsplit_once(' ').unwrap_or(("", option)));
        folder.fails(1, &format!("sm2 verify {arguments} {layout}"), flag);
        says(&folder, &format!("inspect {arguments}"), option);
        assert_eq!(folder.text(&format!("sm2 verify {arguments} {option}")), VALID);
    }
}

#[test]
fn sm4_takes_text() {
    let folder = report("sm4-base64-gcm");
    let texts = "--iv-text Qw7eR2tY9uI4 --aad-text transaction";
    folder.fails(2, "sm4 decrypt --key key.hex --iv Qw7eR2tY9uI4 ct.b64", "--iv-text");
    folder.fails(2, "sm4 decrypt --key key.hex --aad transaction ct.b64", "--aad-text");
    folder.fails(2, &format!("sm4 decrypt --key key.hex {texts} ct.b64"), "--encoding base64");
    assert_eq!(folder.text(&format!("sm4 decrypt --key key.hex {texts} --encoding base64 ct.b64")), MESSAGE);

    let folder = report("sm4-hex-ciphertext");
    for arguments in ["--mode ecb ecb.hex".into(), format!("--mode ctr {IV} ctr.hex")] {
        assert!(
            folder.fails(2, &format!("sm4 decrypt --key key.hex {arguments}"), "--encoding hex").is_empty()
        );
        assert_eq!(folder.text(&format!("sm4 decrypt --key key.hex --encoding hex {arguments}")), MESSAGE);
    }

    let folder = report("sm4-text-key-and-iv");
    for key in ["key.txt", "key.b64", "key.raw"] {
        assert_eq!(
            folder.quiet(&format!("sm4 decrypt --key {key} --mode cbc {IV_TEXT} ct.bin")),
            MESSAGE.as_bytes()
        );
    }
    folder.fails(2, "sm4 decrypt --key key.raw --mode cbc --iv 9081726354091827 ct-digits.bin", "--iv-text");
    assert_eq!(
        folder.text("sm4 decrypt --key key.raw --mode cbc --iv-text 9081726354091827 ct-digits.bin"),
        MESSAGE
    );
}

#[test]
fn sm4_has_partners_modes_and_padding() {
    let folder = report("sm4-ofb-cfb");
    for mode in ["ofb", "cfb"] {
        assert_eq!(folder.text(&format!("sm4 decrypt --key key.hex --mode {mode} {IV} {mode}.bin")), MESSAGE);
    }
    let (folder, options) = (report("sm4-zero-padding"), format!("--key key.raw --mode cbc {IV_TEXT}"));
    folder.fails(1, &format!("sm4 decrypt {options} ct.bin"), "--padding zero");
    folder.fails(2, &format!("sm4 encrypt {options} --no-padding msg.txt"), "--padding zero");
    assert_eq!(folder.text(&format!("sm4 decrypt {options} --padding zero ct.bin")), MESSAGE);
    assert_eq!(folder.ok(&format!("sm4 encrypt {options} --padding zero msg.txt")), folder.read("ct.bin"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_terminal_is_told_that_the_first_block_was_the_iv() {
    use std::io::{BufRead, BufReader};
    use std::os::fd::FromRawFd;
    use std::ptr::{null, null_mut};

    let (folder, decrypt) = (report("sm4-cbc-iv-left-out"), "sm4 decrypt --key key.hex --mode cbc ct.bin");
    assert_eq!(folder.text(&format!("{decrypt} {IV}")), "first block here second block here");
    assert!(folder.quiet(decrypt).ends_with(b"second block here"));

    let (mut screen, mut terminal) = (0, 0);
    // SAFETY: it writes only the two descriptors, which nothing else owns.
    let (screen, terminal) = unsafe {
        assert_eq!(libc::openpty(&mut screen, &mut terminal, null_mut(), null(), null()), 0);
        (std::fs::File::from_raw_fd(screen), std::fs::File::from_raw_fd(terminal))
    };
    assert!(folder.smaccel(decrypt).stderr(terminal).output().unwrap().status.success());
    let line = BufReader::new(screen).lines().next().unwrap().unwrap();
    assert!(line.contains("first block was taken as the IV") && line.contains("--iv"), "{line}");
}

#[test]
fn sm4_keys_are_not_mistaken() {
    let folder = report("sm4-key-read-as-sm2");
    assert_eq!(folder.text("inspect key.hex"), "16 bytes, perhaps an SM4 key\n");
    folder.fails(2, "sm2 sign --key key.hex msg.txt", "perhaps an SM4 key");
    report("sm4-short-key-with-newline").fails(2, "sm4 encrypt --key key.txt --mode ecb msg.txt", "newline");
}

#[test]
fn an_sm9_master_key_may_lack_its_leading_zeros() {
    let (folder, pubkey) =
        (report("sm9-master-key-without-zeros"), "sm9 pubkey --key master.hex --kind sign");
    gives_expected_key(&folder, pubkey);
    folder.warns(pubkey, "leading zeros");
}

#[test]
fn tjfocs_compressed_key_needs_its_profile() {
    let (folder, verify) =
        (report("tjfoc-compressed-public-key"), "--key pub.hex --signature sig.der msg.txt");
    gives_expected_key(&folder, "sm2 pubkey --profile tjfoc --key pub.hex");
    folder.warns("sm2 pubkey --key pub.hex", "--profile tjfoc");
    folder.fails(2, &format!("sm2 verify {verify}"), "--profile tjfoc");
    assert_eq!(folder.quiet(&format!("sm2 verify --profile tjfoc {verify}")), VALID.as_bytes());
    says(&folder, &format!("inspect {verify}"), "it fits --profile tjfoc");
    says(&folder, "inspect pub.hex", "or an SM2 public key as tjfoc");
}

#[test]
fn tokens_structures_are_read_and_written_back() {
    let (folder, verify) = (report("token-blobs"), "--key pub.blob --signature sig.blob msg.txt");
    gives_expected_key(&folder, "sm2 pubkey --key pub.blob");
    assert_eq!(folder.text(&format!("sm2 verify --profile sdf {verify}")), VALID);
    assert_eq!(folder.text("sm2 decrypt --profile sdf --key key.hex ct.blob"), MESSAGE);
    folder.fails(2, &format!("sm2 verify --layout raw {verify}"), "--profile sdf");
    folder.fails(2, "sm2 decrypt --key key.hex ct.blob", "--profile sdf");
    says(&folder, &format!("inspect {verify}"), "it fits --profile sdf");
    says(&folder, "inspect --key key.hex ct.blob", "it fits --profile sdf");

    assert_eq!(folder.ok("sm2 pubkey --profile sdf --key pub.pem"), folder.read("pub.blob"));
    for (option, file) in [("--signature", "sig.blob"), ("", "ct.blob")] {
        folder.ok(&format!("sm2 convert --from sdf --encoding base64 --force --out usual {option} {file}"));
        assert_eq!(
            folder.ok(&format!("sm2 convert --from standard --profile sdf {option} usual")),
            folder.read(file)
        );
    }
}
