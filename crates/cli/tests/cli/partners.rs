//! Keys, signatures and ciphertexts go both ways with other libraries, running live. `.ci/install` gets them.
//!
//! Each side writes the same set of files, under keys of its own, and checks the other's. The programs in
//! `tests/partners` check the files named `ours.*`, and write `theirs.*`.

use std::process::Command;

use crate::folder::{Folder, PARTNERS, installed, succeeds};

const MESSAGE: &str = "a message that is longer than one block of the KDF: 你好";

fn run_all(folder: &Folder, profile: &str, lines: &str) -> Vec<Vec<u8>> {
    lines.lines().map(|line| folder.ok(&format!("{line} --profile {profile}"))).collect()
}

fn exchange(profile: &str, has_sm9: bool, partner: impl FnOnce(&Folder)) {
    let (folder, has_passwords) = (Folder::new(), profile != "sm-crypto");
    let run = |lines: &str| run_all(&folder, profile, lines);
    folder.write("message", MESSAGE);
    folder.write("password", "secret");
    run("sm2 keygen --out ours.sm2.key
         sm2 pubkey --key ours.sm2.key --out ours.sm2.pub
         sm2 sign --key ours.sm2.key --out ours.sm2.sig message
         sm2 encrypt --key ours.sm2.pub --out ours.sm2.enc message");
    if has_passwords {
        run("sm2 convert --key ours.sm2.key --out-password-file password --out ours.sm2.locked");
    }
    if has_sm9 {
        for kind in ["sign", "encrypt"] {
            run(&format!(
                "sm9 setup --kind {kind} --out ours.{kind}.master
                 sm9 pubkey --key ours.{kind}.master --out ours.{kind}.pub
                 sm9 extract --key ours.{kind}.master --id alice --out ours.{kind}.key"
            ));
        }
        run("sm9 sign --key ours.sign.key --master ours.sign.pub --out ours.sm9.sig message
             sm9 encrypt --key ours.encrypt.pub --id alice --out ours.sm9.enc message");
    }

    partner(&folder);

    run("sm2 verify --key theirs.sm2.pub --signature theirs.sm2.sig message");
    assert_eq!(run("sm2 decrypt --key theirs.sm2.key theirs.sm2.enc"), [MESSAGE.as_bytes()]);
    if has_passwords {
        assert_eq!(
            run("sm2 decrypt --key theirs.sm2.locked --password-file password theirs.sm2.enc"),
            [MESSAGE.as_bytes()]
        );
    }
    if has_sm9 {
        run("sm9 verify --key theirs.sign.pub --id alice --signature theirs.sm9.sig message
             sm9 verify --key theirs.sign.master --id alice --signature theirs.sm9.sig message
             sm9 sign --key theirs.sign.key --master theirs.sign.pub --id alice message
             sm9 extract --key theirs.encrypt.master --id alice --out issued");
        let decrypted =
            run("sm9 decrypt --key theirs.encrypt.key --master theirs.encrypt.pub --id alice theirs.sm9.enc
                             sm9 decrypt --key issued --id alice theirs.sm9.enc");
        assert_eq!(decrypted, [MESSAGE.as_bytes(); 2]);
    }
}

fn exchange_with_openssl(program: &str, profile: &str) {
    exchange(profile, false, |folder| {
        let run = |arguments: &str| succeeds(folder.command(program, arguments));
        let signing = "pkeyutl -rawin -digest sm3 -in message";
        run(&format!("{signing} -verify -pubin -inkey ours.sm2.pub -sigfile ours.sm2.sig"));
        for key in ["ours.sm2.key", "ours.sm2.locked"] {
            let decrypted =
                run(&format!("pkeyutl -decrypt -inkey {key} -passin file:password -in ours.sm2.enc"));
            assert_eq!(decrypted, MESSAGE.as_bytes());
        }
        folder.ok("sm2 convert --key ours.sm2.key --sec1 --out sec1");
        assert_eq!(run("pkey -in sec1 -pubout"), folder.read("ours.sm2.pub"));

        run("genpkey -algorithm SM2 -out theirs.sm2.key");
        run("pkcs8 -topk8 -v2 sm4-cbc -in theirs.sm2.key -passout file:password -out theirs.sm2.locked");
        run("req -x509 -new -sm3 -subj /CN=test -key theirs.sm2.key -out theirs.sm2.pub");
        run(&format!("{signing} -sign -inkey theirs.sm2.key -out theirs.sm2.sig"));
        run("pkeyutl -encrypt -inkey theirs.sm2.key -in message -out theirs.sm2.enc");

        let (key, iv) = ("0123456789abcdeffedcba9876543210", "fffffffffffffffffffffffffffffffe");
        folder.write("sm4.key", key);
        for mode in ["cbc", "ctr"] {
            let ours = folder.ok(&format!("sm4 encrypt --key sm4.key --mode {mode} --iv {iv} message"));
            assert_eq!(run(&format!("enc -sm4-{mode} -K {key} -iv {iv} -in message")), ours);
        }
    });
}

#[test]
#[ignore = "needs OpenSSL 3"]
fn openssl_3() {
    exchange_with_openssl("openssl", "openssl3");
}

#[test]
#[ignore = "needs OpenSSL 4"]
fn openssl_4() {
    exchange_with_openssl(&installed("peers/bin/openssl"), "openssl4");
}

#[test]
#[ignore = "needs Go"]
fn gmsm() {
    exchange("gmsm", true, |folder| {
        let mut command = Command::new("go");
        command
            .args(["run", "-tags", "purego", "."])
            .arg(folder.path(""))
            .current_dir(format!("{PARTNERS}/gmsm"));
        succeeds(command);
    });
}

#[test]
#[ignore = "needs Java and Bouncy Castle"]
fn bouncy_castle() {
    exchange("bouncycastle", true, |folder| {
        let mut command = folder.command("java", "-cp");
        command.args([installed("java/*"), format!("{PARTNERS}/BouncyCastle.java")]);
        succeeds(command);
    });
}

#[test]
#[ignore = "needs Node.js and sm-crypto"]
fn sm_crypto() {
    exchange("sm-crypto", false, |folder| {
        let mut command = folder.command("node", "");
        command.arg(format!("{PARTNERS}/sm-crypto.js")).env("NODE_PATH", installed("node/node_modules"));
        succeeds(command);
    });
}
