use crate::{sm2, sm9};

#[test]
fn it_names_sm2_files_and_the_profile_that_fits() {
    let folder = sm2::with_keys();
    let secret = folder.text("sm2 convert --key key --format hex");
    let said = folder.text("inspect key");
    assert!(said.starts_with("an SM2 private key, in PKCS#8") && !said.contains(secret.trim()));
    folder.write("bare", &folder.text("sm2 convert --key pub --format hex")[2..]);
    assert!(folder.text("inspect bare").starts_with("an SM2 public key"));
    folder.fails(2, "inspect m", "not a known");

    for (profile, for_ciphertext, for_signature) in [
        ("openssl", "openssl3 or openssl4 or gmssl or gmssl3.1", "openssl3"),
        ("bc", "bouncycastle", "standard or openssl4 or gmssl or gmssl3.1 or bouncycastle"),
        ("sm-crypto", "sm-crypto", "sm-crypto"),
    ] {
        folder.ok(&format!("sm2 encrypt --key pub --profile {profile} --force --out enc m"));
        assert!(folder.text("inspect enc").starts_with("an SM2 ciphertext"));
        let said = folder.text("inspect --key key enc");
        assert!(
            said.ends_with(&format!("--profile {for_ciphertext}\n")) && !said.contains("pay 42"),
            "{said}"
        );

        folder.ok(&format!("sm2 sign --key key --profile {profile} --force --out sig m"));
        let said = folder.text("inspect --key pub --signature sig m");
        assert!(said.ends_with(&format!("--profile {for_signature}\n")), "{said}");
    }
    folder.ok("sm2 sign --key key --id alice --force --out sig m");
    folder.fails(1, "inspect --key pub --message m sig", "no known identity");
    assert!(folder.text("inspect --key pub --message m --id alice sig").ends_with("--id \"alice\"\n"));
}

#[test]
fn it_names_sm9_files_and_finds_gmssls_tag() {
    let folder = sm9::with_keys("encrypt", "gmssl");
    for (name, role) in [("master", "master key"), ("pub", "master public key"), ("key", "user key")] {
        assert!(folder.text(&format!("inspect {name}")).starts_with(&format!("an SM9 encryption {role},")));
    }
    folder.ok("sm9 encrypt --key pub --id alice --profile gmssl --out enc m");
    assert!(folder.text("inspect --key key --id alice enc").ends_with("--profile gmssl or gmssl3.1\n"));
    folder.fails(1, "inspect --key key --id bob enc", "no cipher fits");

    let folder = sm9::with_keys("sign", "standard");
    folder.ok("sm9 sign --key key --layout raw --out sig m");
    assert!(
        folder.text("inspect --key pub --id alice --signature sig m").ends_with("--layout raw --hid 1\n")
    );
}
