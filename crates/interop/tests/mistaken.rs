//! Files that look like a key and are not one, or may be another.

use base64ct::{Base64, Encoding};
use der::asn1::BitStringRef;
use der::{Decode, Encode};
use pkcs8::{DecodePrivateKey, PrivateKeyInfoRef};
use smaccel_interop::{Doubt, Error, Key, KeyFile, Profile, Sm4KeyFile, describe, unarmor};
use smaccel_sm2::{Ciphertext, Layout, PrivateKey, PublicKey};
use smaccel_sm9::sign::MasterKey;

const DIGITS: &str = "3945208f7b2144b13f36e38ac6d39f95889393692860b51a42fb81ef4df7c5b8";

fn read<K: Key>(file: impl AsRef<[u8]>) -> Result<K, Error> {
    KeyFile::parse(file.as_ref())?.key()
}

fn doubt(file: impl AsRef<[u8]>) -> Option<Doubt> {
    KeyFile::parse(file.as_ref()).unwrap().doubt()
}

fn hex(bytes: &[u8]) -> String {
    base16ct::lower::encode_string(bytes)
}

#[test]
fn a_bare_integer_has_at_least_56_digits() {
    for len in 1..=64 {
        let cut = &DIGITS[..len];
        let expected = if len < 56 { Err(Error::ShortKey) } else { Ok(format!("{cut:0>64}")) };
        assert_eq!(read(cut).map(|key: PrivateKey| hex(&*key.to_bytes())), expected);
        assert_eq!(read(cut).map(|key: MasterKey| hex(&*key.to_bytes())), expected);
        assert_eq!(doubt(cut), (56..64).contains(&len).then_some(Doubt::ShortInteger));
    }
    assert_eq!(read::<MasterKey>("020105").err(), Some(Error::ShortKey));
    assert_eq!(read::<PrivateKey>(Base64::encode_string(&[7; 16])), Err(Error::ShortKey));
    assert!(PrivateKey::from_integer_bytes(&[1]).is_ok());
}

#[test]
fn cut_der_is_no_key_in_any_encoding() {
    let (key, master) = (PrivateKey::generate(), MasterKey::generate());
    let user = master.extract(b"alice").unwrap();
    let files = [
        KeyFile::sec1(&key),
        KeyFile::new(&key, Profile::Standard),
        KeyFile::new(key.public_key(), Profile::Standard),
        KeyFile::new(&master, Profile::BouncyCastle),
        KeyFile::new(&user, Profile::Standard),
    ];
    for der in files.iter().map(KeyFile::to_bytes).chain([user.to_der()]) {
        for cut in [der[..32].to_vec(), hex(&der[..30]).into(), Base64::encode_string(&der[..32]).into()] {
            assert_eq!(read::<PrivateKey>(&cut), Err(Error::TruncatedDer));
            assert_eq!(read::<MasterKey>(&cut).err(), Some(Error::TruncatedDer));
        }
        assert_eq!(Sm4KeyFile::parse(&der[..16]).err(), Some(Error::TruncatedDer));
    }
    assert_eq!(doubt(format!("0220{}", &DIGITS[..60])), Some(Doubt::StartOfDer));
    let wide: Vec<u8> = DIGITS[..16].encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read::<PrivateKey>(wide), Err(Error::NoKey));
}

#[test]
fn pkcs8_version_2_must_state_its_own_public_key() {
    fn stating(file: &KeyFile, public: &[u8]) -> Vec<u8> {
        let der = file.to_bytes();
        let mut info = PrivateKeyInfoRef::from_der(&der).unwrap();
        info.public_key = Some(BitStringRef::from_bytes(public).unwrap());
        info.to_der().unwrap()
    }
    let (key, other) = (PrivateKey::generate(), PrivateKey::generate());
    let file = KeyFile::new(&key, Profile::Standard);
    assert_eq!(read(stating(&file, &key.public_key().to_compressed_bytes())), Ok(key));
    let mismatched = stating(&file, &other.public_key().to_bytes());
    assert_eq!(read::<PublicKey>(&mismatched), Err(Error::KeyMismatch));
    assert!(PrivateKey::from_pkcs8_der(&mismatched).is_err());

    let (master, other) = (MasterKey::generate(), MasterKey::generate());
    for file in [Profile::Standard, Profile::BouncyCastle].map(|profile| KeyFile::new(&master, profile)) {
        assert!(read::<MasterKey>(stating(&file, &master.public_key().to_bytes())).is_ok());
        assert_eq!(
            read::<MasterKey>(stating(&file, &other.public_key().to_bytes())).err(),
            Some(Error::KeyMismatch)
        );
    }
}

#[test]
fn tjfocs_key_is_public_only_under_its_profile() {
    for _ in 0..16 {
        let public = *PrivateKey::generate().public_key();
        let mut compressed = public.to_compressed_bytes();
        compressed[0] -= 2;
        assert_eq!(Profile::Tjfoc.read_sm2_public_key(&compressed), Ok(public));
        assert_eq!(Profile::Standard.read_sm2_public_key(&compressed), Err(Error::UnknownPointForm));
        assert_eq!(doubt(compressed), (compressed[0] == 0).then_some(Doubt::TjfocPublicKey));
    }
}

#[test]
fn an_sm4_key_is_never_made_up_with_its_line_ending() {
    let key =
        |file: &str| Sm4KeyFile::parse(file.as_bytes()).map(|key| (key.as_bytes().to_vec(), key.doubt()));
    for file in [
        "\u{FEFF}k3Yq7wPz9LmN2xRb\r\n",
        "'k3Yq7wPz9LmN2xRb'\n",
        "azNZcTd3UHo5TG1OMnhSYg",
        "key: 6b3359713777507a394c6d4e32785262",
    ] {
        assert_eq!(key(file), Ok((b"k3Yq7wPz9LmN2xRb".into(), None)), "{file}");
    }
    for file in ["k3Yq7wPz9LmN2xR\n", "k3Yq7wPz9LmN2x\r\n", "\u{FEFF}k3Yq7wPz9LmN2"] {
        assert_eq!(key(file), Err(Error::ShortTextKey), "{file}");
    }
    for file in ["k3Yq7wPz9LmN2xR\r\n", "k3Yq7wPz9LmN2xR \n", &DIGITS[..22], &DIGITS[..31], DIGITS, ""] {
        assert_eq!(key(file), Err(Error::CipherKeyLength), "{file}");
    }
    assert_eq!(key("1234567812345678\n"), Ok((b"1234567812345678".into(), Some(Doubt::HalfSm4Key))));
    assert_eq!(key(&hex(b"1234567812345678")), Ok((b"1234567812345678".into(), None)));
}

#[test]
fn devices_structures_vary() {
    let key = PrivateKey::generate();
    let private = [&256u32.to_be_bytes()[..], &[0; 32], &*key.to_bytes()].concat();
    assert_eq!(read(&private).as_ref(), Ok(&key));

    let sent = Profile::Sdf.write_sm2_ciphertext(&key.public_key().encrypt(b"pin\0").unwrap());
    let mut filled = [&sent[..], &[0; 132]].concat();
    filled[160..164].reverse();
    assert_eq!(key.decrypt(&Profile::Sdf.read_sm2_ciphertext(&filled).unwrap()).unwrap(), b"pin\0");
    assert_eq!(Ciphertext::from_bytes(&[&sent[..], &[1]].concat(), Layout::Sdf), Err(Error::WrongLength));
    assert_eq!(Ciphertext::from_bytes(&sent[..sent.len() - 1], Layout::Sdf), Err(Error::WrongLength));

    // In Base64, their zeros are a long run of what could be hexadecimal.
    let signature = [[0; 32], [0xFF; 32], [0; 32], [0xFF; 32]].concat();
    assert_eq!(unarmor(Base64::encode_string(&signature).as_bytes()).unwrap(), signature);
}

#[test]
fn ders_two_orders_are_told_apart() {
    let key = PrivateKey::generate();
    for len in [1, 32, 33] {
        let ciphertext = key.public_key().encrypt(&vec![7; len]).unwrap();
        let open =
            |written, named| key.decrypt(&Ciphertext::from_bytes(&ciphertext.to_bytes(written), named)?);
        assert_eq!(open(Layout::DerC1C2C3, Layout::DerC1C2C3), Ok(vec![7; len]));
        assert_eq!(open(Layout::DerC1C2C3, Layout::Der), Err(Error::SwappedLayout));
        assert_eq!(open(Layout::Der, Layout::DerC1C2C3), Err(Error::SwappedLayout));
    }
}

#[test]
fn refused_files_are_described() {
    let key = PrivateKey::generate();
    let der = KeyFile::new(&key, Profile::Standard).to_bytes();
    for (file, words) in [
        (hex(&der).replace("2a811ccf5501822d", "2a8648ce3d030107"), "a P-256 key"),
        (format!("302e020100300506032b657004220420{DIGITS}"), "an Ed25519 key"),
        (hex(&der) + "0000", "a key, in DER with 2 trailing bytes"),
        (hex(&der[..60]), "DER that is cut short"),
        (
            format!("3045022100{DIGITS}0220{DIGITS}"),
            "an SM2 signature, in DER with an integer that has needless",
        ),
        (format!("308006092a864886f70d010703a080{DIGITS}"), "a PKCS#7 message"),
        (format!("3080020103308006092a864886f70d010701{DIGITS}"), "a PKCS#12 file"),
        ("ssh-ed25519 AAAA".into(), "an OpenSSH key"),
    ] {
        let description = describe(file.as_bytes()).unwrap_or_default();
        assert!(description.starts_with(words), "{words}: {description}");
    }
    assert_eq!(describe(b"hello, world"), None);
}
