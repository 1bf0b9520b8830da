//! What the server logs at start. It is a program of its own, because a log's subscriber is global.

use smaccel::Engine;
use smaccel::interop::{KeyFile, Profile};
use smaccel::sm9::encrypt::MasterKey;
use smaccel_server::{Config, Server};

/// Each key's name, identity, settings and grant.
const KEYS: [(&str, &str, &str, &str); 7] = [
    ("unset", "a", "", "sm9-decrypt"),
    ("stream", "b", "cipher = 'stream-hmac'", "sm9-decrypt"),
    ("block", "c", "cipher = 'sm4-cbc'", "sm9-decrypt"),
    ("sized", "d", "length = 36", "sm9-decrypt"),
    ("sender", "e", "", "sm9-encrypt"),
    ("short", "f", "length = 4", "sm9-decrypt"),
    ("long", "f", "length = 40", "sm9-encrypt"),
];

#[tokio::test]
async fn only_keys_that_can_leak_are_warned_of() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    let log = std::fs::File::create(path("log")).unwrap();
    tracing_subscriber::fmt().with_max_level(tracing::Level::WARN).with_writer(log).init();

    let tables = KEYS.map(|(name, identity, settings, operation)| {
        format!(
            "[keys.{name}]\nkind = 'sm9-encrypt'\nfile = 'master'\nidentity = '{identity}'\n{settings}\n\
             [[clients.c.grants]]\nkey = '{name}'\noperations = ['{operation}']\n"
        )
    });
    let config = format!("listen = '127.0.0.1:0'\n[clients.c]\nanonymous = true\n{}", tables.concat());
    std::fs::write(path("config"), config).unwrap();
    std::fs::write(path("master"), KeyFile::new(&MasterKey::generate(), Profile::Standard).to_text())
        .unwrap();
    Server::bind(Config::load(path("config")).unwrap(), Engine::builder().cpu_only().build().unwrap())
        .await
        .unwrap();

    let log = std::fs::read_to_string(path("log")).unwrap();
    let expected =
        [("unset", "leaks plaintext"), ("stream", "leaks plaintext"), ("short", "two ciphers or lengths")];
    assert_eq!(log.lines().count(), expected.len(), "{log}");
    for (line, (name, cause)) in log.lines().zip(expected) {
        assert!(line.contains(&format!("key={name:?}")) && line.contains(cause), "{log}");
    }
}
