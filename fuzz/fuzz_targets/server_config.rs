//! The server's configuration file, as far as a server that has its keys, its grants and a port on loopback.

#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use smaccel::Engine;
use smaccel::interop::{KeyFile, Profile};
use smaccel::sm9::sign::MasterKey;
use smaccel_fuzz::seeds;
use smaccel_fuzz::server_folder::{ServerFolder, engine, runtime, secret};
use smaccel_server::{Config, Server};
use tokio::runtime::Runtime;

const TOKEN: &str = "a-token-that-no-error-may-show";
const PASSWORD_VARIABLE: &str = "SMACCEL_FUZZ_PASSWORD";

/// A larger pool is allowed, but would spend the fuzzer's time and memory.
const MAX_KEYSTREAM_BYTES: usize = 1 << 20;

static ENGINE: LazyLock<Engine> = LazyLock::new(engine);
static RUNTIME: LazyLock<Runtime> = LazyLock::new(runtime);
static FOLDER: LazyLock<ServerFolder> = LazyLock::new(|| {
    let (folder, master) = (ServerFolder::create(), MasterKey::from_bytes(&secret("sm9-sign")).unwrap());
    folder.write("token", TOKEN.as_bytes());
    folder.write("public", &KeyFile::new(master.public_key(), Profile::Standard).to_bytes());
    folder.write("user", &KeyFile::new(&master.extract(b"a").unwrap(), Profile::BouncyCastle).to_bytes());
    folder
});

fuzz_target!(init: seeds::plant(make_seeds), |text: &[u8]| check(text));

fn check(text: &[u8]) {
    let Ok(config) = FOLDER.load(text) else { return };
    if let Ok(text) = str::from_utf8(text)
        && !text.contains('\r')
    {
        let saved = format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
        // TOML keeps the line endings within a string.
        let shown = |config: &Config| format!("{config:?}").replace("\\r", "");
        assert_eq!(shown(&FOLDER.load(saved.as_bytes()).unwrap()), shown(&config));
    }
    if !stays_within_bounds(&config) {
        return;
    }
    if let Err(error) = RUNTIME.block_on(Server::bind(config, ENGINE.clone())) {
        let is_in_text = |secret: &str| String::from_utf8_lossy(text).contains(secret);
        for secret in [TOKEN.into(), hex::encode(secret("sm2")), hex::encode(secret("sm4-gcm"))] {
            assert!(is_in_text(&secret) || !error.to_string().contains(&secret), "{error}");
        }
    }
}

/// Whether it names only this target's files and variable, and small pools. `Debug` is the one view of its fields,
/// and has TOML's escapes undone.
fn stays_within_bounds(config: &Config) -> bool {
    let shown = format!("{config:?}");
    let (fields, _own_folder) = shown.rsplit_once("files: Files").unwrap();
    let values = |field| fields.split(field).skip(1).map(|rest| rest.split(')').next().unwrap());
    let is_small = |len: &str| len.parse().is_ok_and(|len: usize| len <= MAX_KEYSTREAM_BYTES);
    !fields.contains('/')
        && !fields.contains("..")
        && values("password_env: Some(").all(|name| name == format!("{PASSWORD_VARIABLE:?}"))
        && values("keystream_bytes: Some(").all(is_small)
}

fn make_seeds() -> Vec<Vec<u8>> {
    let with_key = |key: &str, grant: &str| {
        format!("[keys.k]\n{key}\n[clients.c]\ntoken_file = 'token'\ngrants = [{{ key = 'k', {grant} }}]\n")
    };
    let sm4 = with_key("kind = 'sm4-cbc'\nfile = 'sm4-gcm'", "operations = ['sm4-decrypt']");
    let sm2 =
        |more: &str| with_key(&format!("kind = 'sm2'\nfile = 'sm2'\n{more}"), "operations = ['sm2-sign']");
    let seeds = [
        FOLDER.dev_config.clone(),
        sm2("identity = 'a'\npassword_file = 'token'"),
        sm2(&format!("password_env = '{PASSWORD_VARIABLE}'")),
        with_key("kind = 'sm9-encrypt'\nfile = 'sm9-encrypt'\nhid = 2", "extract_prefix = 'meter-'"),
        with_key(
            "kind = 'sm9-encrypt'\nfile = 'sm9-encrypt'\nidentity = 'a'\ncipher = 'sm4-cbc'\nlength = 36",
            "operations = ['sm9-encrypt', 'sm9-decrypt']",
        ),
        with_key(
            "kind = 'sm9-sign'\nfile = 'user'\nmaster = 'public'\nidentity = 'a'",
            "operations = ['sm9-sign']",
        ),
        with_key(
            "kind = 'sm4-ctr'\nfile = 'sm4-ctr'\nkeystream_bytes = 65536",
            "operations = ['sm4-encrypt']",
        ),
        format!("listen = '127.0.0.1:0'\n{sm4}[limits]\nmessage_bytes = 4096\nitems = 8\nqueue_items = 8\n"),
        format!("{sm4}[limits]\nstreams = 1\nconnections = 1\nclient_seconds = 1\ndrain_seconds = 0\n"),
        format!("{sm4}[limits]\nmemory_bytes = 9223372036854775807\n"),
        format!(
            "{sm4}[clients.d]\ncertificate_name = 'd.example'\n\
             [tls]\ncertificate = 'public'\nkey = 'token'\nclient_ca = 'token'\n"
        ),
    ];
    seeds.map(String::into_bytes).into()
}
