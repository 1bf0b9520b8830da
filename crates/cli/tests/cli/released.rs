//! Files that release 0.1.0 wrote.

use crate::folder::Folder;

fn released() -> Folder {
    Folder::copy_of("../../tests/released/0.1.0")
}

fn lines(folder: &Folder, name: &str) -> Vec<String> {
    let lines: Vec<String> = String::from_utf8(folder.read(name)).unwrap().lines().map(Into::into).collect();
    assert!(!lines.is_empty());
    lines
}

#[test]
fn every_key_signature_and_ciphertext_opens() {
    let folder = released();
    for line in lines(&folder, "commands.txt") {
        let (expected, arguments) = line.split_once(" <- ").unwrap();
        assert!(folder.ok(arguments) == folder.read(expected), "{line}");
    }
}

#[test]
fn enrolled_keys_decrypt() {
    let folder = released();
    let public = "sm9-encrypt-standard-public.pem";
    for line in [lines(&folder, "keys-hex.jsonl"), lines(&folder, "keys-pem.jsonl")].concat() {
        let row: serde_json::Value = serde_json::from_str(&line).unwrap();
        let id = hex::encode(row["id"].as_str().unwrap());
        folder.write("key", row["key"].as_str().unwrap());
        folder.ok(&format!("sm9 encrypt --key {public} --id-hex {id} --force --out enc message"));
        let opened = folder.ok(&format!("sm9 decrypt --key key --master {public} --id-hex {id} enc"));
        assert_eq!(opened, folder.read("message"));
    }
}

#[cfg(all(unix, feature = "service"))]
#[tokio::test]
async fn the_configuration_serves_its_keys() {
    use smaccel_server::Client;
    use smaccel_server::proto::{Item, Operation, Request};

    let folder = released();
    let (_server, address) = crate::service::serve(&folder, "--config server.toml");
    let client = Client::builder()
        .token(&lines(&folder, "token")[0])
        .connect(&format!("http://{address}"))
        .await
        .unwrap();
    for (operation, key, file, iv_len) in [
        (Operation::Sm2Decrypt, "signer", "sm2-standard.enc", 0),
        (Operation::Sm9Decrypt, "inbox", "sm9-encrypt-hex.enc", 0),
        (Operation::Sm4Decrypt, "tunnel", "sm4-gcm.enc", 12),
    ] {
        let mut iv = folder.read(file);
        let item = Item { data: iv.split_off(iv_len).into(), iv: iv.into(), ..Item::default() };
        let response = client.call(Request::new(operation, key, vec![item])).await.unwrap();
        assert_eq!(response.answers[0].data, folder.read("message"), "{file}");
    }
}
