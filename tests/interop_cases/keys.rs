//! Key files. Each case is read from all of its encodings, which must agree.

use smaccel::Error;
use smaccel::interop::{KeyFile, Profile, decode_hex_integer};
use smaccel::sm2::{PrivateKey, PublicKey};
use smaccel::sm9::{Encryption, MasterKey, MasterPublicKey, Scheme, Signing};

use super::{Case, Outputs, Route};

fn in_each_encoding(
    case: &Case<'_>,
    read: impl Fn(&KeyFile) -> Result<Outputs, Error>,
) -> Result<Outputs, Error> {
    let texts =
        ["pem", "text"].into_iter().filter_map(|field| case.text(field)).map(|text| text.as_bytes().to_vec());
    let password = if case.has("password") { case.bytes("password") } else { Vec::new() };
    let files = texts.chain(case.has("der").then(|| case.bytes("der")));
    let mut results: Vec<_> = files.map(|bytes| read(&KeyFile::parse(&bytes)?.decrypt(&password)?)).collect();
    let first = results.remove(0);
    assert!(results.iter().all(|other| other.as_ref().ok() == first.as_ref().ok()), "case {}", case.0["id"]);
    first
}

pub fn sm2(case: &Case<'_>, _: &Route<'_>) -> Result<Outputs, Error> {
    let public = |key: PublicKey| vec![("public", key.to_bytes().to_vec())];
    let private =
        |key: PrivateKey| [vec![("private", key.to_bytes().to_vec())], public(*key.public_key())].concat();
    match case.text("format").unwrap() {
        "hex_xy" => {
            let coordinate = |field| decode_hex_integer(case.text(field).unwrap());
            PublicKey::from_integer_coordinates(&coordinate("x_text")?, &coordinate("y_text")?).map(public)
        }
        "spki" | "certificate" | "hex_point" => in_each_encoding(case, |file| file.key().map(public)),
        // A file this short was more likely cut, so only a caller who knows better can read it.
        "hex_private" if case.text("text").unwrap().len() < 56 => {
            assert_eq!(in_each_encoding(case, |file| file.key().map(private)), Err(Error::ShortKey));
            PrivateKey::from_integer_bytes(&decode_hex_integer(case.text("text").unwrap())?).map(private)
        }
        _ => in_each_encoding(case, |file| file.key().map(private)),
    }
}

pub fn sm9(case: &Case<'_>, _: &Route<'_>) -> Result<Outputs, Error> {
    let read = if case.text("type") == Some("sign") { read_sm9::<Signing> } else { read_sm9::<Encryption> };
    in_each_encoding(case, |file| read(case, file))
}

/// It also writes the key again, wherever a profile has the case's form.
fn read_sm9<S: Scheme>(case: &Case<'_>, file: &KeyFile) -> Result<Outputs, Error> {
    let source = case.text("source").unwrap();
    let profile = if source.starts_with("Bouncy") { Profile::BouncyCastle } else { Profile::GmSsl };
    let (key, bare, written) = match case.text("kind").unwrap() {
        "master_private" => {
            let key: MasterKey<S> = file.key()?;
            (key.to_bytes().to_vec(), key.to_der().to_vec(), KeyFile::new(&key, profile))
        }
        "master_public" => {
            let key: MasterPublicKey<S> = file.key()?;
            (key.to_bytes(), key.to_der(), KeyFile::new(&key, profile))
        }
        _ => {
            let any_master = MasterKey::<S>::generate().public_key().to_bytes();
            let master = if case.has("master_public") { case.bytes("master_public") } else { any_master };
            let key = file.user_key_under(&MasterPublicKey::<S>::from_bytes(&master).unwrap())?;
            (key.to_bytes().to_vec(), key.to_der().to_vec(), KeyFile::new(&key, profile))
        }
    };
    match case.text("format").unwrap() {
        "bare" => assert_eq!(bare, case.bytes("der")),
        // gmsm adds a NULL that GmSSL does not.
        _ if source.starts_with("gmsm") && case.text("kind") == Some("user_private") => {}
        _ => assert_eq!(written.to_bytes(), file.to_bytes(), "case {}", case.0["id"]),
    }
    Ok(vec![("key", key)])
}
