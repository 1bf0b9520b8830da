use crate::folder::Folder;

/// `master`, `pub` and alice's `key`.
pub fn with_keys(kind: &str, profile: &str) -> Folder {
    let folder = Folder::new();
    folder.write("m", "42 kWh");
    folder.ok(&format!("sm9 setup --kind {kind} --profile {profile} --out master"));
    folder.ok(&format!("sm9 pubkey --key master --profile {profile} --out pub"));
    folder.ok(&format!("sm9 extract --key master --profile {profile} --id alice --out key"));
    folder
}

#[test]
fn signatures_verify_only_for_their_signer() {
    let folder = with_keys("sign", "standard");
    folder.ok("sm9 sign --key key --id alice --out sig m");
    folder.ok("sm9 verify --key pub --id alice --signature sig m");
    folder.fails(1, "sm9 verify --key pub --id bob --signature sig m", "does not match");
    folder.fails(1, "sm9 verify --key pub --id alice --hid 2 --signature sig m", "does not match");
    folder.fails(2, "sm9 verify --key pub --signature sig m", "--id");
    folder.fails(2, "sm9 verify --key pub --id alice --layout raw --signature sig m", "the bytes are DER");
    folder.fails(2, "sm9 sign --key key --id bob m", "not issued to this identity");
    folder.fails(2, "sm9 sign --key master m", "holds an SM9 signing master key");
    folder.fails(2, "sm9 encrypt --key pub --id alice m", "holds an SM9 signing master public key");
}

#[test]
fn a_bare_key_needs_its_master_public_key_or_its_kind() {
    let folder = with_keys("sign", "bouncycastle");
    folder.ok("sm9 extract --key master --id alice --format hex --out hex");
    for key in ["key", "hex"] {
        folder.fails(2, &format!("sm9 sign --key {key} m"), "--master");
        folder.ok(&format!("sm9 sign --key {key} --master pub --force --out sig m"));
        folder.ok("sm9 verify --key pub --id alice --signature sig m");
    }
    folder.ok("sm9 setup --kind exchange --format hex --out bare");
    folder.fails(2, "sm9 pubkey --key bare", "--kind");
    assert_eq!(folder.text("sm9 pubkey --key bare --kind exchange --format hex").trim().len(), 130);
}

#[test]
fn every_cipher_round_trips_and_none_passes_for_another() {
    let folder = with_keys("encrypt", "bouncycastle");
    let ciphers =
        ["sm4-ecb", "sm4-cbc", "sm4-ofb", "sm4-cfb --layout raw"].map(|name| format!("--cipher {name}"));
    for options in ciphers.iter().map(String::as_str).chain(["", "--profile gmssl"]) {
        folder.ok(&format!("sm9 encrypt --key pub --id alice {options} --force --out enc m"));
        assert_eq!(folder.ok(&format!("sm9 decrypt --key key --id alice {options} enc")), b"42 kWh");
        folder.fails(
            1,
            &format!("sm9 decrypt --key key --id bob {options} --out plain enc"),
            "another identity",
        );
    }
    folder.fails(1, "sm9 decrypt --key key --id alice enc", "altered");
    folder.fails(2, "sm9 decrypt --key key --id alice --cipher sm4-cbc enc", "another cipher");
}
