//! Keys with several versions, before, during and after a rotation.

use smaccel::interop::{KeyFile, Profile};
use smaccel::sm4::Gcm;
use smaccel::{sm2, sm9};
use smaccel_server::Client;
use smaccel_server::proto::Operation::{self, *};
use smaccel_server::proto::Status::{FailedCheck, Invalid, Ok as Done, Unavailable};
use smaccel_server::proto::{Answer, Item, Request, Status};
use smaccel_server::tonic::Code;

use crate::rig::{Conversation, Rig, ask, bind, data, from};

const RELEASED: &str = "file = '1'";
const LISTED: &str = "versions = [{ version = 1, file = '1' }]";
const STAGED: &str = "current = 1\nversions = [{ version = 1, file = '1' }, { version = 2, file = '2' }]";
const ROTATED: &str = "versions = [{ version = 2, file = '2' }, { version = 1, file = '1' }]";
const RETIRED: &str = "versions = [{ version = 2, file = '2' }]";
const MESSAGE: &str = "sixteen bytes...";

/// The key `k`, with the files `1`, `2` and `3`.
struct Key {
    settings: String,
    operations: &'static str,
    files: [String; 3],
}

impl Key {
    fn sm4(mode: &str) -> Self {
        let operations = "operations = ['sm4-encrypt', 'sm4-decrypt', 'sm4-rewrap']";
        Self {
            settings: format!("kind = 'sm4-{mode}'"),
            operations,
            files: ["11", "22", "33"].map(|byte| byte.repeat(16)),
        }
    }

    fn sm2() -> Self {
        let operations = "operations = ['public-key', 'sm2-sign', 'sm2-verify', 'sm2-encrypt', 'sm2-decrypt', \
                          'sm2-rewrap', 'sm2-respond']";
        let file = |()| KeyFile::new(&sm2::PrivateKey::generate(), Profile::Standard).to_text().to_string();
        Self { settings: "kind = 'sm2'".into(), operations, files: [(); 3].map(file) }
    }

    fn sm9<S: sm9::Scheme>(settings: &str, operations: &'static str) -> Self {
        let file =
            |()| KeyFile::new(&sm9::MasterKey::<S>::generate(), Profile::Standard).to_text().to_string();
        Self { settings: format!("identity = 'own'\n{settings}"), operations, files: [(); 3].map(file) }
    }

    fn sm9_sign() -> Self {
        let operations = "extract_prefix = '', operations = ['public-key', 'sm9-sign', 'sm9-verify']";
        Self::sm9::<sm9::Signing>("kind = 'sm9-sign'", operations)
    }

    fn sm9_encrypt(form: &str) -> Self {
        let operations =
            "operations = ['sm9-encrypt', 'sm9-decrypt', 'sm9-rewrap', 'sm9-encapsulate', 'sm9-decapsulate']";
        Self::sm9::<sm9::Encryption>(&format!("kind = 'sm9-encrypt'\n{form}"), operations)
    }

    fn config(&self, versions: &str) -> (String, Vec<(&str, &[u8])>) {
        let Self { settings, operations, files } = self;
        let client = format!("clients.c = {{ anonymous = true, grants = [{{ key = 'k', {operations} }}] }}");
        let files = ["1", "2", "3"].into_iter().zip(files.iter().map(String::as_bytes));
        (format!("{client}\n[keys.k]\n{settings}\n{versions}"), files.collect())
    }

    async fn serve(&self, versions: &str) -> (Rig, Client) {
        let (config, files) = self.config(versions);
        let rig = Rig::new(&config, &files).await;
        let client = rig.client().await;
        (rig, client)
    }

    async fn refusal(&self, versions: &str) -> String {
        let (config, files) = self.config(versions);
        bind(&config, &files, "127.0.0.1:0").await.unwrap_err().to_string()
    }
}

fn at(version: u32, item: &Item) -> Item {
    Item { version, ..item.clone() }
}

/// The item that opens a ciphertext, as a client that knows nothing of versions sends it.
fn stored(sent: &Answer) -> Item {
    Item { iv: sent.iv.clone(), ..data(&sent.data) }
}

async fn answers(client: &Client, operation: Operation, items: &[Item]) -> Vec<Answer> {
    client.call(Request::new(operation, "k", items.into())).await.unwrap().answers
}

fn ends(answers: &[Answer]) -> Vec<(Status, u32)> {
    answers.iter().map(|answer| (answer.status(), answer.version)).collect()
}

#[tokio::test]
async fn authenticated_ciphertexts_open_at_every_stage_and_move_to_the_newest() {
    for (key, [encrypt, decrypt, rewrap], plain) in [
        (Key::sm4("gcm"), [Sm4Encrypt, Sm4Decrypt, Sm4Rewrap], data(MESSAGE)),
        (Key::sm2(), [Sm2Encrypt, Sm2Decrypt, Sm2Rewrap], data(MESSAGE)),
        (
            Key::sm9_encrypt("cipher = 'sm4-cbc'"),
            [Sm9Encrypt, Sm9Decrypt, Sm9Rewrap],
            from("own", data(MESSAGE)),
        ),
        (Key::sm9_encrypt("length = 16"), [Sm9Encrypt, Sm9Decrypt, Sm9Rewrap], from("own", data(MESSAGE))),
    ] {
        let (released, staged) = (key.serve(RELEASED).await, key.serve(STAGED).await);
        let (rotated, retired) = (key.serve(ROTATED).await, key.serve(RETIRED).await);
        let old = stored(&ask(&released.1, encrypt, "k", plain.clone()).await);
        let new = stored(&ask(&rotated.1, encrypt, "k", plain.clone()).await);
        let mut forged = new.data.to_vec();
        *forged.last_mut().unwrap() ^= 1;
        let forged = Item { data: forged.into(), ..new.clone() };

        let items = [old.clone(), at(2, &new), at(2, &old), forged, at(3, &old), new, at(1, &old)];
        let opens =
            [(Done, 1), (Done, 2), (FailedCheck, 0), (FailedCheck, 0), (Invalid, 0), (Done, 2), (Done, 1)];
        for (client, current) in [(&staged.1, 1), (&rotated.1, 2)] {
            let opened = answers(client, decrypt, &items).await;
            assert_eq!(ends(&opened), opens, "{decrypt:?}");
            assert!(opened.iter().all(|answer| answer.data == if answer.version > 0 { MESSAGE } else { "" }));
            let made = answers(client, encrypt, &[0, 3 - current, current].map(|n| at(n, &plain))).await;
            assert_eq!(ends(&made), [(Done, current), (Invalid, 0), (Done, current)]);
        }

        let moved = answers(&rotated.1, rewrap, &items).await;
        assert_eq!(ends(&moved), opens.map(|(status, version)| (status, if version > 0 { 2 } else { 0 })));
        for answer in moved.iter().filter(|answer| answer.status() == Done) {
            assert!(answer.key.is_empty() && !answer.data.windows(16).any(|part| part == MESSAGE.as_bytes()));
            assert_eq!(ask(&retired.1, decrypt, "k", stored(answer)).await.data, MESSAGE);
        }
        let gone = answers(&retired.1, decrypt, &[at(1, &old), old]).await;
        assert_eq!(ends(&gone), [(Invalid, 0), (FailedCheck, 0)]);
    }
}

#[tokio::test]
async fn an_unauthenticated_mode_never_guesses_a_version() {
    for mode in ["ctr", "cbc", "cbc-padded", "ecb", "ecb-padded"] {
        let key = Key::sm4(mode);
        let plain = [MESSAGE.as_bytes(), if mode.ends_with("padded") { &[16; 16] } else { &[] }].concat();
        let (released, listed) = (key.serve(RELEASED).await, key.serve(LISTED).await);
        let (rotated, retired) = (key.serve(ROTATED).await, key.serve(RETIRED).await);
        let old = stored(&ask(&released.1, Sm4Encrypt, "k", data(MESSAGE)).await);
        assert_eq!(ask(&listed.1, Sm4Decrypt, "k", old.clone()).await.data, plain);
        assert_eq!(ask(&rotated.1, Sm4Decrypt, "k", at(1, &old)).await.data, plain);
        for (client, operation) in
            [(&rotated.1, Sm4Decrypt), (&rotated.1, Sm4Rewrap), (&retired.1, Sm4Decrypt)]
        {
            assert_eq!(ends(&answers(client, operation, &[at(0, &old)]).await), [(Invalid, 0)]);
        }
        let moved = ask(&rotated.1, Sm4Rewrap, "k", at(1, &old)).await;
        assert_eq!(ask(&retired.1, Sm4Decrypt, "k", at(moved.version, &stored(&moved))).await.data, plain);

        // Neither a status nor a length tells which of these are well padded.
        let garbage: Vec<_> =
            (0..=255).map(|byte| Item { data: vec![byte; 16].into(), ..at(1, &old) }).collect();
        let moved = answers(&rotated.1, Sm4Rewrap, &garbage).await;
        assert!(moved.iter().all(|answer| answer.status() == Done && answer.data.len() == 16));
    }

    let (_rig, client) = Key::sm9_encrypt("length = 16").serve(ROTATED).await;
    let sent = ask(&client, Sm9Encapsulate, "k", Item { key_len: 16, ..from("own", data("")) }).await;
    let item = Item { key_len: 16, ..data(&sent.data) };
    let opened = answers(&client, Sm9Decapsulate, &[at(sent.version, &item), item]).await;
    assert_eq!((ends(&opened), &opened[0].key), (vec![(Done, 2), (Invalid, 0)], &sent.key));
}

#[tokio::test]
async fn a_rewrap_keeps_associated_data_and_its_reader_and_needs_its_own_grant() {
    let (nonce, old) = ([7; 12], Gcm::from_bytes(&[0x11; 16]).unwrap());
    let long = vec![5; 600 << 10];
    let sealed = Item { iv: nonce.to_vec().into(), ..data(old.seal(&nonce, b"row 7", &long).unwrap()) };
    let items = [sealed.clone(), Item { associated: "row 7".into(), ..sealed }];
    let (_rig, client) = Key::sm4("gcm").serve(ROTATED).await;
    let moved = answers(&client, Sm4Rewrap, &items).await;
    assert_eq!(ends(&moved), [(FailedCheck, 0), (Done, 2)]);
    assert!(
        Gcm::from_bytes(&[0x22; 16]).unwrap().open(&moved[1].iv, b"row 7", &moved[1].data).unwrap() == long
    );

    for (operations, denied) in [
        ("operations = ['sm4-encrypt', 'sm4-decrypt']", Sm4Rewrap),
        ("operations = ['sm4-rewrap']", Sm4Decrypt),
    ] {
        let (_rig, client) = Key { operations, ..Key::sm4("gcm") }.serve(ROTATED).await;
        let refused = client.call(Request::new(denied, "k", items.to_vec())).await.unwrap_err();
        assert_eq!(refused.code(), Code::PermissionDenied);
    }

    let (_rig, client) = Key::sm2().serve(ROTATED).await;
    let public_key = sm2::PrivateKey::generate().public_key().to_bytes().to_vec().into();
    let item = Item { public_key, ..stored(&ask(&client, Sm2Encrypt, "k", data(MESSAGE)).await) };
    assert_eq!(ends(&answers(&client, Sm2Rewrap, &[item]).await), [(Invalid, 0)]);

    let (_rig, client) = Key::sm9_encrypt("length = 16").serve(ROTATED).await;
    let item = from("other", stored(&ask(&client, Sm9Encrypt, "k", from("own", data(MESSAGE))).await));
    assert_eq!(ends(&answers(&client, Sm9Rewrap, &[item]).await), [(Invalid, 0)]);
    assert!(Key::sm9_encrypt("").refusal(ROTATED).await.contains("a block cipher or a length"));
}

#[tokio::test]
async fn the_current_version_signs_and_every_version_verifies() {
    for (key, sign, verify, plain) in [
        (Key::sm2(), Sm2Sign, Sm2Verify, data(MESSAGE)),
        (Key::sm9_sign(), Sm9Sign, Sm9Verify, from("own", data(MESSAGE))),
    ] {
        let (released, rotated) = (key.serve(RELEASED).await, key.serve(ROTATED).await);
        let old = Item { signature: ask(&released.1, sign, "k", plain.clone()).await.data, ..plain.clone() };
        let signed = answers(&rotated.1, sign, &[at(1, &plain), plain.clone()]).await;
        assert_eq!(ends(&signed), [(Invalid, 0), (Done, 2)]);
        let new = Item { signature: signed[1].data.clone(), ..plain };
        let verdicts = answers(&rotated.1, verify, &[at(2, &old), at(1, &old), old, new]).await;
        assert_eq!(ends(&verdicts), [(FailedCheck, 0), (Done, 1), (Done, 1), (Done, 2)]);

        let points = answers(&rotated.1, PublicKey, &[1, 0].map(|version| at(version, &data("")))).await;
        assert_eq!(ends(&points), [(Done, 1), (Done, 2)]);
        assert_eq!(points[0].data, ask(&released.1, PublicKey, "k", data("")).await.data);
        assert_ne!(points[0].data, points[1].data);
    }
}

#[tokio::test]
async fn a_version_that_keeps_only_its_public_key_verifies_and_does_not_decrypt() {
    let (mut key, old) = (Key::sm2(), sm2::PrivateKey::generate());
    key.files[0] = KeyFile::new(old.public_key(), Profile::Standard).to_text().to_string();
    let (_rig, client) = key.serve(ROTATED).await;
    let signed = Item { signature: old.sign(b"m").to_der().into(), ..data("m") };
    assert_eq!(ask(&client, Sm2Verify, "k", signed).await.version, 1);
    assert!(answers(&client, Sm2Decrypt, &[at(1, &data("m"))]).await[0].error.contains("private key"));
    assert!(key.refusal(STAGED).await.contains("cannot do sm2-sign"));
}

#[tokio::test]
async fn extraction_takes_a_staged_version_but_no_old_one_and_no_stored_identity() {
    let other = "[keys.other]\nkind = 'sm9-sign'\nfile = '1'\nidentity = 'lagging'";
    let versions =
        "versions = [{ version = 1, file = '1' }, { version = 2, file = '2' }, { version = 3, file = '3' }]";
    let (_rig, client) = Key::sm9_sign().serve(&format!("current = 2\n{versions}\n{other}")).await;
    let asked = [("a", 0), ("a", 3), ("a", 1), ("own", 3), ("lagging", 2)];
    let issued = answers(&client, Sm9Extract, &asked.map(|(user, n)| at(n, &from(user, data(""))))).await;
    assert_eq!(ends(&issued), [(Done, 2), (Done, 3), (Invalid, 0), (Status::Denied, 0), (Status::Denied, 0)]);
    for issued in &issued[..2] {
        let point = ask(&client, PublicKey, "k", at(issued.version, &data(""))).await.data;
        let master = sm9::sign::MasterPublicKey::from_bytes(&point).unwrap();
        sm9::UserKey::from_bytes(&issued.key, &master).unwrap().check(b"a").unwrap();
    }
}

#[tokio::test]
async fn one_exchange_may_mix_versions() {
    let ((_rig, client), peer) = (Key::sm2().serve(ROTATED).await, sm2::PrivateKey::generate());
    let asked = [1, 9, 0, 1].map(|version| (version, sm2::exchange::Initiator::generate()));
    let item = |(version, initiator): &(u32, sm2::exchange::Initiator)| Item {
        version: *version,
        key_len: 16,
        public_key: peer.public_key().to_bytes().to_vec().into(),
        ..data(initiator.point().to_bytes())
    };
    let mut call = Conversation::open(&client, true).await.unwrap();
    let first = call.say(Request::new(Sm2Respond, "k", asked.iter().map(item).collect())).await.answers;
    assert_eq!(ends(&first), [(Done, 1), (Invalid, 0), (Done, 2), (Done, 1)]);
    let items = [0, 0, 2, 2].map(|version| at(version, &data(""))).into();
    let last = call.say(Request { items, without_confirmation: true, ..Request::default() }).await.answers;
    assert_eq!(ends(&last), [(Done, 1), (Invalid, 0), (Done, 2), (Invalid, 0)]);
    for (((_, initiator), first), last) in asked.into_iter().zip(first).zip(last).step_by(2) {
        let servers = ask(&client, PublicKey, "k", at(last.version, &data(""))).await.data;
        let point = sm2::exchange::EphemeralPoint::from_bytes(&first.data).unwrap();
        let finished = initiator.finish(&peer, &sm2::PublicKey::from_bytes(&servers).unwrap(), &point, 16);
        assert_eq!(last.key, finished.unwrap().without_confirmation().as_bytes());
    }
}

#[tokio::test]
async fn gcm_stops_at_its_limit_and_goes_on_decrypting() {
    let versions =
        "versions = [{ version = 1, file = '1' }, { version = 2, file = '2', packets_elsewhere = 50 }]";
    let (rig, client) = Key::sm4("gcm").serve(&format!("packet_limit = 150\n{versions}")).await;
    let sent = answers(&client, Sm4Encrypt, &[data(MESSAGE), at(1, &data(MESSAGE))]).await.remove(0);
    let sent = stored(&sent);
    ask(&client, Sm4Rewrap, "k", sent.clone()).await;
    rig.wait_for_metric(r#"smaccel_gcm_packets_total{key="k",version="2"}"#, |count| count == 2.0).await;
    rig.wait_for_metric(r#"smaccel_gcm_packets_left{key="k",version="2"}"#, |left| left == 98.0).await;
    rig.wait_for_metric(r#"smaccel_gcm_packets_left{key="k",version="1"}"#, |left| left == 150.0).await;

    let items = vec![data(MESSAGE); 9];
    let all =
        futures_util::future::join_all((0..20).map(|_| answers(&client, Sm4Encrypt, &items))).await.concat();
    let (made, refused): (Vec<_>, Vec<_>) = all.iter().partition(|answer| answer.status() == Done);
    assert_eq!(made.len(), 98);
    assert!(refused.iter().all(|answer| answer.error.contains("packet limit") && answer.data.is_empty()));
    assert_eq!(ends(&answers(&client, Sm4Rewrap, &[at(2, &sent)]).await), [(Unavailable, 0)]);
    assert_eq!(ask(&client, Sm4Decrypt, "k", sent).await.data, MESSAGE);
}

#[tokio::test]
async fn a_mistaken_list_is_refused_with_the_cause() {
    let second = |rest| format!("versions = [{{ version = 1, file = '1' }}, {{ {rest} }}]");
    for (versions, cause) in [
        ("versions = []".into(), "from 1 to 64"),
        (format!("{RELEASED}\n{RETIRED}"), "go in each"),
        (format!("current = 1\n{RETIRED}"), "not one of its versions"),
        (format!("packet_limit = 4294967297\n{RELEASED}"), "2^32"),
        (format!("{ROTATED}\n[keys.twin]\nkind = 'sm4-ecb'\nfile = '1'"), "another name"),
        (second("version = 0, file = '2'"), "numbered from 1"),
        (second("version = 1, file = '2'"), "twice"),
        (second("file = '2'"), "`version`"),
        (second("version = 2"), "version 2: it needs a file"),
        (second("version = 2, file = '1'"), "the same key"),
    ] {
        let refusal = Key::sm4("gcm").refusal(&versions).await;
        assert!(refusal.contains(cause), "{versions}: {refusal}");
    }
    for key in [Key::sm2(), Key::sm9_sign()] {
        assert!(key.refusal(&second("version = 2, file = '1'")).await.contains("the same key"));
    }
    assert!(Key::sm4("ctr").refusal("file = '1'\npacket_limit = 9").await.contains("only sm4-gcm"));
    assert!(Key::sm4("ctr").refusal("file = '1'\nkeystream_bytes = 9").await.contains("keystream_bytes"));
}
