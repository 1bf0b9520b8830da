use crate::folder::{Folder, succeeds};

pub fn with_keys() -> Folder {
    let folder = Folder::new();
    folder.write("m", "pay 42");
    folder.ok("sm2 keygen --out key");
    folder.ok("sm2 pubkey --key key --out pub");
    folder
}

#[test]
fn signatures_verify_only_with_their_message_and_identity() {
    let folder = with_keys();
    folder.write("other", "pay 43");
    for options in ["", "--profile openssl", "--profile sm-crypto", "--id 张三", "--id-hex ff00 --layout raw"]
    {
        folder.ok(&format!("sm2 sign --key key {options} --force --out sig m"));
        folder.ok(&format!("sm2 verify --key pub {options} --signature sig m"));
        assert!(
            folder
                .piped(&format!("sm2 verify --key pub {options} --signature sig"), b"pay 42")
                .status
                .success()
        );
        folder.fails(1, &format!("sm2 verify --key pub {options} --signature sig other"), "does not match");
    }
    folder.fails(1, "sm2 verify --key pub --layout raw --signature sig m", "does not match");
    folder.fails(2, "sm2 verify --key pub --signature sig m", "DER was named");
    folder.fails(2, "sm2 sign --key pub m", "holds an SM2 public key, but this needs an SM2 private key");
    folder.fails(2, "sm2 sign --key key missing", "\"missing\"");
    folder.fails(2, "sm2 sign --key -", "only one file");
    assert_eq!(
        folder.ok("sm2 sign --key key --deterministic m"),
        folder.ok("sm2 sign --key key --deterministic m")
    );
}

#[test]
fn ciphertexts_convert_between_profiles_and_a_mismatch_is_named() {
    let folder = with_keys();
    folder.ok("sm2 encrypt --key pub --encoding base64 --out standard m");
    for profile in ["openssl", "bc", "sm-crypto"] {
        folder.ok(&format!("sm2 convert --from standard --profile {profile} --out {profile} standard"));
        assert_eq!(folder.ok(&format!("sm2 decrypt --key key --profile {profile} {profile}")), b"pay 42");
    }
    folder.fails(2, "sm2 decrypt --key key --out plain bc", "other order");
    folder.fails(2, "sm2 decrypt --key key --out plain openssl", "the bytes are DER");
    folder.ok("sm2 keygen --out stranger");
    assert!(folder.fails(1, "sm2 decrypt --key stranger standard", "another identity or key").is_empty());
    folder.fails(2, "sm2 encrypt --key pub", "empty message");

    std::fs::File::create(folder.path("huge")).unwrap().set_len(1 << 40).unwrap();
    folder.fails(2, "sm2 encrypt --key pub huge", "larger than 256 MiB");
    folder.fails(2, "sm2 decrypt --key huge m", "larger than 1 MiB");
}

#[test]
fn keys_convert_to_every_form_and_back() {
    let folder = with_keys();
    for form in [
        "--sec1",
        "--format der",
        "--sec1 --format der",
        "--format hex",
        "--format raw",
        "--profile sm-crypto",
    ] {
        folder.ok(&format!("sm2 convert --key key {form} --force --out converted"));
        assert_eq!(folder.ok("sm2 convert --key converted"), folder.read("key"), "{form}");
        assert_eq!(folder.ok("sm2 pubkey --key converted"), folder.read("pub"));
    }
    folder.ok("sm2 convert --key pub --format hex --out pub.hex");
    assert_eq!(folder.ok("sm2 convert --key pub.hex"), folder.read("pub"));
}

#[test]
fn passwords_come_from_a_file_or_the_environment() {
    let folder = with_keys();
    folder.write("password", "\u{FEFF}口令 one\r\n");
    folder.ok("sm2 convert --key key --profile gmssl --out-password-file password --out locked");
    folder.fails(2, "sm2 pubkey --key locked", "--password-file");
    folder.fails(2, "sm2 pubkey --key locked --password-file m", "password is wrong");
    folder.fails(2, "sm2 keygen --format hex --password-file password", "only PKCS#8");
    for (options, variable) in [("", "SMACCEL_PASSWORD"), ("--password-env MINE", "MINE")] {
        let mut command = folder.smaccel(&format!("sm2 pubkey --key locked {options}"));
        command.env(variable, "口令 one");
        assert_eq!(succeeds(command), folder.read("pub"));
    }
}

#[test]
fn secret_files_are_private_and_never_replaced_unasked() {
    let folder = with_keys();
    let key = folder.read("key");
    folder.fails(2, "sm2 keygen --out key", "--force");
    folder.fails(2, "sm2 pubkey --key key --out key", "--force");
    folder.fails(2, "sm2 keygen --out missing/key", "writing");
    assert_eq!(folder.read("key"), key);
    folder.ok("sm2 keygen --force --out m");
    #[cfg(unix)]
    for name in ["key", "m"] {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(folder.path(name).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}
