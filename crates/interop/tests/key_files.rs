//! Key files as they are written, as people save them, and as they go wrong.

use base64ct::{Base64, Encoding};
use smaccel_interop::{Error, Key, KeyFile, Profile, Sm4KeyFile, decode_hex, unarmor};
use smaccel_sm2::{PrivateKey, PublicKey};
use smaccel_sm9::{Encryption, Exchange, MasterKey, MasterPublicKey, Scheme, Signing, UserKey};

fn read<K: Key>(file: impl AsRef<[u8]>) -> Result<K, Error> {
    KeyFile::parse(file.as_ref())?.key()
}

fn pem<K: Key>(key: &K) -> String {
    KeyFile::new(key, Profile::Standard).to_text().to_string()
}

fn hex(bytes: &[u8]) -> String {
    base16ct::lower::encode_string(bytes)
}

fn wrapped(text: &str, width: usize, separator: &str) -> String {
    text.as_bytes()
        .chunks(width)
        .map(|line| str::from_utf8(line).unwrap())
        .collect::<Vec<_>>()
        .join(separator)
}

fn as_saved(clean: &str) -> Vec<String> {
    vec![
        clean.into(),
        clean.trim_end().into(),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        format!("\u{FEFF}{clean}"),
        format!("\n\n  {}", clean.replace('\n', " \n  ")),
        format!("# 私钥, made 2026-12-25\nOur key:\n{clean}\nKeep it safe.\n"),
    ]
}

#[test]
fn every_profile_reads_back_what_it_writes() {
    fn sm9<S: Scheme>(profile: Profile) {
        let master = MasterKey::<S>::generate();
        let (public, user) = (master.public_key(), master.extract(b"alice").unwrap());
        let text = KeyFile::new(&master, profile).to_text();
        assert_eq!(read::<MasterKey<S>>(&*text).unwrap().to_bytes(), master.to_bytes());
        assert_eq!(
            read::<MasterPublicKey<S>>(&*KeyFile::new(public, profile).to_text()).as_ref(),
            Ok(public)
        );
        let file = KeyFile::parse(&KeyFile::new(&user, profile).to_bytes()).unwrap();
        assert_eq!(file.user_key_under(public).as_ref(), Ok(&user));
        let alone =
            if profile == Profile::BouncyCastle { Err(Error::MasterPublicKeyNeeded) } else { Ok(user) };
        assert_eq!(file.key(), alone);
    }
    for &profile in Profile::ALL {
        let key = PrivateKey::generate();
        assert_eq!(read(&*KeyFile::new(key.public_key(), profile).to_text()), Ok(*key.public_key()));
        assert_eq!(read(&*KeyFile::new(&key, profile).to_text()), Ok(key));
        assert_eq!(profile.to_string().to_uppercase().parse(), Ok(profile));
        [sm9::<Signing>, sm9::<Encryption>, sm9::<Exchange>].iter().for_each(|check| check(profile));
    }
}

#[test]
fn saved_text_reads_like_clean_text() {
    let key = PrivateKey::generate();
    let (pem, digits) = (pem(&key), hex(&*key.to_bytes()));
    let base64 = Base64::encode_string(&KeyFile::new(&key, Profile::Standard).to_bytes());
    let parameters = "-----BEGIN EC PARAMETERS-----\nBggqgRzPVQGCLQ==\n-----END EC PARAMETERS-----\n";
    let cleans = [
        pem.clone(),
        format!("{parameters}{}", *KeyFile::sec1(&key).to_text()),
        format!("{}{pem}", self::pem(key.public_key())),
        format!("-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----\n", wrapped(&base64, 76, "\n")),
        format!("{digits}\n"),
        format!("0x{}\n", digits.to_uppercase()),
        format!("d = 00{digits}\n"),
        wrapped(&digits, 60, "\n"),
    ];
    let url_safe = base64.replace('+', "-").replace('/', "_").replace('=', "");
    let in_json = |text: &str| text.replace('\n', "\\r\\n").replace('/', "\\/").replace('=', "\\u003d");
    let reply = |value: &str| {
        format!(r#"{{"RequestId": "1b580852-1e38-11e9-b129-5cb9019b4b00", "Key": "{}"}}"#, in_json(value))
    };
    let others = [
        pem.replace('\n', " "),
        reply(&pem),
        reply(&base64),
        format!("'{url_safe}',\n"),
        url_safe,
        base64,
        wrapped(&digits, 2, ":"),
        wrapped(&digits, 8, " "),
    ];
    for text in cleans.iter().flat_map(|clean| as_saved(clean)).chain(others) {
        assert_eq!(read(&text).as_ref(), Ok(&key), "{text:?}");
    }
    assert_eq!(read([b"\xCB\xBD\xD4\xBF in GBK\n", pem.as_bytes()].concat()).as_ref(), Ok(&key));
    assert_eq!(read(*key.to_bytes()), Ok(key));
}

#[test]
fn unusable_files_name_their_cause() {
    let (key, other) = (PrivateKey::generate(), PrivateKey::generate());
    let (digits, signing) = (hex(&*key.to_bytes()), MasterKey::<Signing>::generate());
    let mut mismatched = KeyFile::sec1(&key).to_bytes().to_vec();
    mismatched.splice(mismatched.len() - 65.., other.public_key().to_bytes());
    let p256 = hex(&KeyFile::sec1(&key).to_bytes()).replace("2a811ccf5501822d", "2a8648ce3d030107");
    let legacy =
        pem(&key).replacen("-----\n", "-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n\n", 1);
    for (file, error) in [
        (Vec::new(), Error::NoKey),
        (b"hello, world".into(), Error::NoKey),
        (pem(&key).encode_utf16().flat_map(u16::to_le_bytes).collect(), Error::NoKey),
        (vec![b'0'; KeyFile::MAX_LEN + 1], Error::FileTooLarge),
        (pem(&key)[..150].into(), Error::MalformedText),
        ((pem(&key) + &pem(&other)).into(), Error::AmbiguousFile),
        (format!("old: {digits}\nnew: {digits}\n").into(), Error::AmbiguousFile),
        (key.to_bytes()[..20].iter().map(|byte| byte & 7).collect(), Error::WrongLength),
        (pem(key.public_key()).into(), Error::WrongKeyType),
        (pem(&signing).into(), Error::WrongKeyType),
        (p256.into(), Error::WrongKeyType),
        (mismatched, Error::KeyMismatch),
        (legacy.into(), Error::UnsupportedEncryption),
    ] {
        assert_eq!(read::<PrivateKey>(&file), Err(error), "{}", String::from_utf8_lossy(&file));
    }
    // Encrypting to the key that an x coordinate would make as a private key would be open to all.
    assert_eq!(read::<PublicKey>(&digits), Err(Error::WrongLength));
    assert_eq!(read::<MasterKey<Encryption>>(pem(&signing)).err(), Some(Error::WrongKeyType));
    assert_eq!(read::<MasterPublicKey<Encryption>>(pem(signing.public_key())), Err(Error::WrongKeyType));
    assert_eq!(read::<UserKey<Signing>>(pem(&signing)), Err(Error::WrongKeyType));
    assert_eq!(
        read::<MasterKey<Signing>>(format!("021e{}", "11".repeat(30))).err(),
        Some(Error::AmbiguousFile)
    );
    let user = KeyFile::new(&signing.extract(b"alice").unwrap(), Profile::Standard);
    assert_eq!(
        user.user_key_under(MasterKey::<Signing>::generate().public_key()),
        Err(Error::WrongMasterKey)
    );
}

#[test]
fn passwords_lock_keys_and_absurd_work_is_refused() {
    let master = MasterKey::<Encryption>::generate();
    let locked =
        KeyFile::new(&master, Profile::GmSsl31).encrypt("口令".as_bytes(), Profile::GmSsl31).unwrap();
    assert!(locked.to_text().starts_with("-----BEGIN ENCRYPTED SM9 ENC MASTER KEY-----"));
    assert_eq!(locked.key::<MasterKey<Encryption>>().err(), Some(Error::PasswordNeeded));
    assert_eq!(locked.decrypt(b"wrong").err(), Some(Error::WrongPassword));
    let opened: MasterKey<Encryption> = locked.decrypt("口令".as_bytes()).unwrap().key().unwrap();
    assert_eq!(opened.to_bytes(), master.to_bytes());

    // Four bytes of the salt move into the count, so that no length changes.
    let der = hex(&locked.to_bytes());
    let count = der.find("02030927c0").unwrap();
    let absurd = format!(
        "{}0c{}02077fffffffffffff{}",
        &der[..count - 34],
        &der[count - 32..count - 8],
        &der[count + 10..]
    );
    assert_eq!(KeyFile::parse(absurd.as_bytes()).unwrap().decrypt(b"").err(), Some(Error::TooManyIterations));
}

#[test]
fn no_truncation_reads_as_a_key() {
    let (key, master) = (PrivateKey::generate(), MasterKey::<Signing>::generate());
    let files = [
        KeyFile::sec1(&key),
        KeyFile::new(&key, Profile::Standard),
        KeyFile::new(key.public_key(), Profile::Standard),
        KeyFile::new(&master, Profile::Standard),
        KeyFile::new(master.public_key(), Profile::Standard),
    ];
    for file in files {
        let (der, text) = (file.to_bytes(), file.to_text());
        let cuts = (0..der.len()).map(|len| &der[..len]);
        for cut in cuts.chain((0..text.find("-----END").unwrap()).map(|len| &text.as_bytes()[..len])) {
            assert!(read::<PublicKey>(cut).is_err() && read::<MasterPublicKey<Signing>>(cut).is_err());
            assert!(read::<PrivateKey>(cut).is_err() && read::<MasterKey<Signing>>(cut).is_err(), "{cut:?}");
            assert!(Sm4KeyFile::parse(cut).is_err() && Sm4KeyFile::parse_xts(cut).is_err(), "{cut:?}");
        }
    }
}

#[test]
fn signatures_are_read_from_any_encoding() {
    let signature = PrivateKey::generate().sign(b"m").to_der();
    for text in
        as_saved(&format!("{}\n", hex(&signature))).into_iter().chain([Base64::encode_string(&signature)])
    {
        assert_eq!(unarmor(text.as_bytes()).unwrap(), &signature[..], "{text:?}");
    }
    assert_eq!(unarmor(&signature).unwrap(), &signature[..]);
    assert_eq!(decode_hex("abc"), Err(Error::MalformedText));
}

#[test]
fn indented_base64_may_follow_a_byte_order_mark() {
    let key = PrivateKey::generate();
    let der = KeyFile::new(&key, Profile::Standard).to_bytes();
    let text = format!("\u{FEFF}  {}\r\n", Base64::encode_string(&der));
    assert_eq!(unarmor(text.as_bytes()).as_deref(), Ok(&der[..]));
    assert_eq!(read(&text), Ok(key));
}

#[test]
fn a_profile_writes_only_the_sm9_cipher_that_it_reads() {
    let master = MasterKey::<Encryption>::generate();
    for (profile, other) in [(Profile::Standard, Profile::GmSsl), (Profile::GmSsl, Profile::Standard)] {
        let sent = master.public_key().encrypt_with_cipher(profile.sm9_cipher(), b"alice", b"close").unwrap();
        let read = profile.read_sm9_ciphertext(&profile.write_sm9_ciphertext(&sent).unwrap()).unwrap();
        assert_eq!(master.extract(b"alice").unwrap().decrypt_exact(b"alice", &read, 5).unwrap(), b"close");
        assert_eq!(other.write_sm9_ciphertext(&sent), Err(Error::WrongCipher));
    }
}
