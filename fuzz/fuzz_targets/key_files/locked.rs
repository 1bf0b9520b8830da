//! Key files under a password, without the work that real ones ask for.

use der::asn1::{AnyRef, ObjectIdentifier};
use der::{Decode, Encode, Tag};
use smaccel::interop::{KeyFile, Profile};
use smaccel::sm2::PrivateKey;
use smaccel::sm3::Sm3;
use smaccel::sm4::{CbcEncryptor, Sm4};

const PASSWORD: &[u8] = b"correct horse";

/// Counts that the library accepts, and that would stall the fuzzer. Larger ones are tried, so the fuzzer's time
/// limit shows if they are not refused at once.
const SLOW_ITERATIONS: std::ops::RangeInclusive<u64> = 17..=10_000_000;

const PBES2: &str = "1.2.840.113549.1.5.13";
const PBKDF2: &str = "1.2.840.113549.1.5.12";
const HASHES: [&str; 3] = ["1.2.156.10197.1.401.2", "1.2.840.113549.2.9", "1.2.840.113549.2.11"];
const CIPHERS: [&str; 3] = ["1.2.156.10197.1.104.2", "2.16.840.1.101.3.4.1.2", "2.16.840.1.101.3.4.1.42"];

/// The file without its password, if that is quick to find out.
pub fn open(file: &KeyFile) -> Option<KeyFile> {
    let iterations = iterations(&file.to_bytes()).filter(|_| file.is_encrypted());
    if iterations.is_some_and(|count| SLOW_ITERATIONS.contains(&count)) {
        return None;
    }
    let opened = file.decrypt(PASSWORD).ok()?;
    assert!(iterations < Some(*SLOW_ITERATIONS.start()) && !opened.is_encrypted());
    Some(opened)
}

fn iterations(der: &[u8]) -> Option<u64> {
    // The scheme, its parameters, their derivation, its parameters, and their count.
    let count = [0, 1, 0, 1, 1].into_iter().try_fold(AnyRef::from_der(der).ok()?, |outer, index| {
        outer.decode_as::<Vec<AnyRef<'_>>>().ok()?.get(index).copied()
    });
    count?.decode_as().ok()
}

fn tagged(tag: Tag, contents: &[u8]) -> Vec<u8> {
    AnyRef::new(tag, contents).unwrap().to_der().unwrap()
}

fn sequence(fields: &[Vec<u8>]) -> Vec<u8> {
    tagged(Tag::Sequence, &fields.concat())
}

fn algorithm(oid: &str, parameters: Vec<u8>) -> Vec<u8> {
    sequence(&[ObjectIdentifier::new_unwrap(oid).to_der().unwrap(), parameters])
}

/// Only the one with SM3, SM4 and one iteration opens.
pub fn make_seeds() -> Vec<Vec<u8>> {
    let (salt, iv, mut key) = ([1; 16], [2; 16], [0; 16]);
    pbkdf2::pbkdf2_hmac::<Sm3>(PASSWORD, &salt, 1, &mut key);
    let plain = KeyFile::new(&PrivateKey::generate(), Profile::Standard).to_bytes();
    let data = CbcEncryptor::new(&Sm4::from_bytes(&key).unwrap(), &iv).unwrap().finish_padded(&plain);
    let [salt, iv, data] = [&salt[..], &iv, &data].map(|bytes| tagged(Tag::OctetString, bytes));

    let mut seeds = Vec::new();
    for count in [1, SLOW_ITERATIONS.end() + 1, 1 << 32 | 1, u64::MAX] {
        for (hash, cipher) in HASHES.into_iter().flat_map(|hash| CIPHERS.map(|cipher| (hash, cipher))) {
            let derivation = sequence(&[salt.clone(), count.to_der().unwrap(), algorithm(hash, Vec::new())]);
            let scheme = sequence(&[algorithm(PBKDF2, derivation), algorithm(cipher, iv.clone())]);
            seeds.push(sequence(&[algorithm(PBES2, scheme), data.clone()]));
        }
    }
    assert!(open(&KeyFile::parse(&seeds[0]).unwrap()).is_some());
    seeds
}
