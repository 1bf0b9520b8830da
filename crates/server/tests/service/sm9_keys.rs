//! The settings of SM9 keys, and the checks on them at start.

use smaccel::interop::{KeyFile, Profile};
use smaccel::sm3::{Digest, Sm3};
use smaccel::sm9::encrypt::{Cipher, Ciphertext, MasterKey};
use smaccel_server::Client;
use smaccel_server::proto::Operation::{Sm9Decrypt, Sm9Encrypt};
use smaccel_server::proto::{Request, Status};

use crate::rig::{Rig, ask, bind, data, from, statuses};

const MESSAGE: &[u8] = br#"{"type":"payment","v":1,"pin":  4711"#;
const KNOWN_LEN: usize = 32;
const CIPHERS: [(&str, Cipher); 6] = [
    ("stream", Cipher::Stream),
    ("stream-hmac", Cipher::StreamHmac),
    ("sm4-ecb", Cipher::Sm4Ecb),
    ("sm4-cbc", Cipher::Sm4Cbc),
    ("sm4-ofb", Cipher::Sm4Ofb),
    ("sm4-cfb", Cipher::Sm4Cfb),
];

async fn serve(master: &MasterKey, settings: &str) -> (Rig, Client) {
    let config = format!(
        "[clients.c]\nanonymous = true\ngrants = [{{ key = 'k', operations = ['sm9-encrypt', 'sm9-decrypt'] }}]\n\
         [keys.k]\nkind = 'sm9-encrypt'\nfile = 'user'\nidentity = 'till'\n{settings}"
    );
    let user = KeyFile::new(&master.extract(b"till").unwrap(), Profile::Standard).to_text();
    let rig = Rig::new(&config, &[("user", user.as_bytes())]).await;
    let client = rig.client().await;
    (rig, client)
}

/// The digits that a caller learns from statuses alone, by cutting `sent` so that the tag's key lies on a guess.
/// Each forgery goes under the name of the stream, and under that of `sent`'s own cipher.
async fn attack(client: &Client, sent: &Ciphertext) -> String {
    let (bytes, mut known) = (sent.to_bytes(), MESSAGE[..KNOWN_LEN].to_vec());
    let (point, body) = (&bytes[..64], &bytes[96..]);
    for cut in 1..=MESSAGE.len() - KNOWN_LEN {
        let forge = |digit: u8| {
            let guess = known.iter().copied().chain([digit]);
            let tag_key: Vec<u8> = guess.zip(body).skip(cut).map(|(plain, hidden)| plain ^ hidden).collect();
            let tag = Sm3::new().chain_update(&body[..cut]).chain_update(tag_key).finalize();
            let forged = [point, &tag[..], &body[..cut]].concat();
            [Cipher::Stream, sent.cipher()]
                .map(|cipher| data(Ciphertext::from_bytes_with_cipher(&forged, cipher).unwrap().to_der()))
        };
        let request = Request::new(Sm9Decrypt, "k", (b'0'..=b'9').flat_map(forge).collect());
        let seen = statuses(client, request).await;
        let Some(odd_one) = seen.chunks(2).position(|pair| pair != &seen[..2]) else { break };
        known.push(b'0' + odd_one as u8);
    }
    String::from_utf8(known.split_off(KNOWN_LEN)).unwrap()
}

#[tokio::test]
async fn a_block_cipher_or_a_length_stops_a_caller_reading_a_pin_through_statuses() {
    let master = MasterKey::generate();
    for (settings, cipher, learnt) in [
        ("", Cipher::Stream, "4711"),
        ("cipher = 'stream'", Cipher::Stream, "4711"),
        ("length = 36", Cipher::Stream, ""),
        ("cipher = 'sm4-ecb'", Cipher::Sm4Ecb, ""),
        ("cipher = 'sm4-cbc'", Cipher::Sm4Cbc, ""),
        ("cipher = 'sm4-ofb'", Cipher::Sm4Ofb, ""),
        ("cipher = 'sm4-cfb'", Cipher::Sm4Cfb, ""),
    ] {
        let (_rig, client) = serve(&master, settings).await;
        let sent = ask(&client, Sm9Encrypt, "k", from("till", data(MESSAGE))).await.data;
        assert_eq!(ask(&client, Sm9Decrypt, "k", data(&sent)).await.data, MESSAGE);
        let streamed = master.public_key().encrypt(b"till", MESSAGE).unwrap();
        for sent in [Ciphertext::from_der_with_cipher(&sent, cipher).unwrap(), streamed] {
            assert_eq!(attack(&client, &sent).await, learnt, "{settings}");
        }
    }
}

#[tokio::test]
async fn a_key_uses_its_cipher_and_refuses_the_others_under_any_profile() {
    let master = MasterKey::generate();
    let sent =
        CIPHERS.map(|(_, cipher)| master.public_key().encrypt_with_cipher(cipher, b"till", MESSAGE).unwrap());
    for (name, cipher) in CIPHERS {
        let (_rig, client) = serve(&master, &format!("cipher = '{name}'")).await;
        for profile in ["", "gmssl"] {
            let request =
                |operation, items| Request { profile: profile.into(), ..Request::new(operation, "k", items) };
            let seen =
                statuses(&client, request(Sm9Decrypt, sent.iter().map(|sent| data(sent.to_der())).collect()))
                    .await;
            let opened: Vec<bool> = seen.iter().map(|status| *status == Status::Ok).collect();
            assert_eq!(opened, CIPHERS.map(|other| other.1 == cipher), "{name}, {profile}");

            let response =
                client.call(request(Sm9Encrypt, vec![from("alice", data(MESSAGE))])).await.unwrap();
            let received = Ciphertext::from_der_with_cipher(&response.answers[0].data, cipher).unwrap();
            assert_eq!(master.extract(b"alice").unwrap().decrypt(b"alice", &received).unwrap(), MESSAGE);
        }
    }
}

#[tokio::test]
async fn a_message_of_another_length_fails_alone_in_both_directions() {
    let (master, messages) = (MasterKey::generate(), ["471", "4711", "47110"]);
    let (_rig, client) = serve(&master, "length = 4").await;
    let plain = messages.map(|message| from("till", data(message)));
    let sent = messages
        .map(|message| data(master.public_key().encrypt(b"till", message.as_bytes()).unwrap().to_der()));
    for (operation, items) in [(Sm9Encrypt, plain), (Sm9Decrypt, sent)] {
        let seen = statuses(&client, Request::new(operation, "k", items.into())).await;
        assert_eq!(seen, [Status::Invalid, Status::Ok, Status::Invalid]);
    }
}

#[tokio::test]
async fn a_key_that_does_not_fit_its_settings_is_refused_with_the_cause() {
    let (master, stranger) = (MasterKey::generate(), MasterKey::generate());
    let user = master.extract(b"till").unwrap();
    let texts = [
        ("master", KeyFile::new(&master, Profile::Standard).to_text()),
        ("public", KeyFile::new(master.public_key(), Profile::Standard).to_text()),
        ("stranger", KeyFile::new(stranger.public_key(), Profile::Standard).to_text()),
        ("user", KeyFile::new(&user, Profile::Standard).to_text()),
        ("lone", KeyFile::new(&user, Profile::BouncyCastle).to_text()),
    ];
    let files = texts.each_ref().map(|(name, text)| (*name, text.as_bytes()));
    for (kind, fields, cause) in [
        ("encrypt", "file = 'user', identity = 'till', master = 'public'", None),
        ("encrypt", "file = 'lone', identity = 'till', master = 'public'", None),
        ("encrypt", "file = 'master', master = 'public', hid = 9", None),
        ("exchange", "file = 'user', identity = 'till', hid = 3", None),
        ("exchange", "file = 'user', identity = 'till'", Some("set hid = 3")),
        ("encrypt", "file = 'user', identity = 'till', hid = 9", Some("set hid = 3")),
        ("encrypt", "file = 'user', identity = 'Till'", Some("not issued to this identity")),
        ("encrypt", "file = 'lone', identity = 'till', master = 'stranger'", Some("under this master key")),
        ("encrypt", "file = 'user', identity = 'till', master = 'stranger'", Some("another master key")),
        ("encrypt", "file = 'master', master = 'stranger'", Some("another master key")),
        ("encrypt", "file = 'public', master = 'stranger'", Some("another master key")),
        ("encrypt", "file = 'master', cipher = 'sm4-gcm'", Some("`sm4-cbc`")),
        ("encrypt", "file = 'master', length = 0", Some("at least 1")),
        ("exchange", "file = 'master', cipher = 'sm4-cbc'", Some("only sm9-encrypt")),
        ("exchange", "file = 'master', length = 4", Some("only sm9-encrypt")),
    ] {
        let config = format!("clients.c.anonymous = true\nkeys.k = {{ kind = 'sm9-{kind}', {fields} }}");
        match (bind(&config, &files, "127.0.0.1:0").await, cause) {
            (Ok(_), None) => {}
            (Err(error), Some(cause)) if error.to_string().contains(cause) => {}
            (outcome, _) => panic!("{fields}: {outcome:?}"),
        }
    }
}
