//! PBES2 (RFC 8018). The `pkcs5` crate lacks SM3 and SM4.

use alloc::vec::Vec;

use aes::{Aes128, Aes192, Aes256};
use cbc::cipher::block_padding::Pkcs7;
use cbc::cipher::{
    BlockCipherDecrypt, BlockCipherEncrypt, BlockModeDecrypt, BlockModeEncrypt, KeyInit, KeyIvInit,
};
use der::asn1::{AnyRef, ObjectIdentifier as Oid, OctetStringRef};
use der::{Decode, Encode, Sequence};
use pbkdf2::pbkdf2_hmac;
use pkcs8::spki::AlgorithmIdentifierRef;
use sha1::Sha1;
use sha2::{Sha224, Sha256, Sha384, Sha512};
use sm3::Sm3;
use smaccel_sm4::Sm4;

use crate::{ALWAYS_ENCODES, Bytes, Error, Profile, malformed};

const WRITTEN_ITERATIONS: u32 = 600_000;

/// Some seconds' work. A file may not ask for hours.
const MAX_ITERATIONS: u64 = 10_000_000;

const PBES2: Oid = Oid::new_unwrap("1.2.840.113549.1.5.13");
const PBKDF2: Oid = Oid::new_unwrap("1.2.840.113549.1.5.12");

type Derive = fn(&[u8], &[u8], u32, &mut [u8]);

const HMAC_SM3: (Oid, Derive) = (Oid::new_unwrap("1.2.156.10197.1.401.2"), pbkdf2_hmac::<Sm3>);
const HMAC_SHA256: (Oid, Derive) = (Oid::new_unwrap("1.2.840.113549.2.9"), pbkdf2_hmac::<Sha256>);
/// What a file means when it names no hash. It is never written.
const HMAC_SHA1: (Oid, Derive) = (Oid::new_unwrap("1.2.840.113549.2.7"), pbkdf2_hmac::<Sha1>);
const HASHES: [(Oid, Derive); 7] = [
    HMAC_SHA1,
    HMAC_SM3,
    // OpenSSL's name for it.
    (Oid::new_unwrap("1.2.156.10197.1.401.3.1"), pbkdf2_hmac::<Sm3>),
    (Oid::new_unwrap("1.2.840.113549.2.8"), pbkdf2_hmac::<Sha224>),
    HMAC_SHA256,
    (Oid::new_unwrap("1.2.840.113549.2.10"), pbkdf2_hmac::<Sha384>),
    (Oid::new_unwrap("1.2.840.113549.2.11"), pbkdf2_hmac::<Sha512>),
];

/// From a key, an IV and data.
type Crypt = fn(&[u8], &[u8], &[u8]) -> Option<Bytes>;

struct Cbc {
    oid: Oid,
    key_len: u8,
    encrypt: Crypt,
    decrypt: Crypt,
}

impl Cbc {
    const fn of<C: BlockCipherEncrypt + BlockCipherDecrypt + KeyInit>(oid: &str, key_len: u8) -> Self {
        Self {
            oid: Oid::new_unwrap(oid),
            key_len,
            encrypt: |key, iv, data| {
                Some(
                    cbc::Encryptor::<C>::new_from_slices(key, iv)
                        .ok()?
                        .encrypt_padded_vec::<Pkcs7>(data)
                        .into(),
                )
            },
            decrypt: |key, iv, data| {
                let (cipher, mut data) =
                    (cbc::Decryptor::<C>::new_from_slices(key, iv).ok()?, Bytes::new(data.into()));
                let len = cipher.decrypt_padded::<Pkcs7>(&mut data).ok()?.len();
                data.truncate(len);
                Some(data)
            },
        }
    }
}

const SM4_CBC: Cbc = Cbc::of::<Sm4>("1.2.156.10197.1.104.2", 16);
const AES256_CBC: Cbc = Cbc::of::<Aes256>("2.16.840.1.101.3.4.1.42", 32);
const CIPHERS: [Cbc; 4] = [
    SM4_CBC,
    Cbc::of::<Aes128>("2.16.840.1.101.3.4.1.2", 16),
    Cbc::of::<Aes192>("2.16.840.1.101.3.4.1.22", 24),
    AES256_CBC,
];

#[derive(Sequence)]
struct EncryptedKey<'a> {
    scheme: AlgorithmIdentifierRef<'a>,
    data: &'a OctetStringRef,
}

#[derive(Sequence)]
struct Pbes2<'a> {
    derivation: AlgorithmIdentifierRef<'a>,
    cipher: AlgorithmIdentifierRef<'a>,
}

#[derive(Sequence)]
struct Pbkdf2<'a> {
    salt: &'a OctetStringRef,
    iterations: u64,
    key_len: Option<u8>,
    hash: Option<AlgorithmIdentifierRef<'a>>,
}

fn algorithm(oid: Oid, parameters: AnyRef<'_>) -> AlgorithmIdentifierRef<'_> {
    AlgorithmIdentifierRef { oid, parameters: Some(parameters) }
}

fn parameters<'a>(algorithm: AlgorithmIdentifierRef<'a>, oid: Oid) -> Result<AnyRef<'a>, Error> {
    algorithm.parameters.filter(|_| algorithm.oid == oid).ok_or(Error::UnsupportedEncryption)
}

pub fn decrypt(der: &[u8], password: &[u8]) -> Result<Bytes, Error> {
    let encrypted = EncryptedKey::from_der(der).map_err(malformed)?;
    let scheme: Pbes2<'_> = parameters(encrypted.scheme, PBES2)?.decode_as().map_err(malformed)?;
    let derivation: Pbkdf2<'_> = parameters(scheme.derivation, PBKDF2)?.decode_as().map_err(malformed)?;
    let named = derivation.hash.map_or(HMAC_SHA1.0, |hash| hash.oid);
    let hash = HASHES.into_iter().find(|(oid, _)| *oid == named);
    let cipher = CIPHERS.into_iter().find(|cipher| cipher.oid == scheme.cipher.oid);
    let ((_, derive), cipher) = hash.zip(cipher).ok_or(Error::UnsupportedEncryption)?;
    let iv: &OctetStringRef = parameters(scheme.cipher, cipher.oid)?.decode_as().map_err(malformed)?;
    match (derivation.iterations, derivation.key_len.unwrap_or(cipher.key_len) == cipher.key_len) {
        (0, _) | (_, false) => return Err(Error::MalformedDer),
        (1..=MAX_ITERATIONS, _) => {}
        _ => return Err(Error::TooManyIterations),
    }

    let mut key = Bytes::new(alloc::vec![0; cipher.key_len.into()]);
    derive(password, derivation.salt.as_bytes(), derivation.iterations as u32, &mut key);
    (cipher.decrypt)(&key, iv.as_bytes(), encrypted.data.as_bytes()).ok_or(Error::WrongPassword)
}

pub fn encrypt(pkcs8: &[u8], password: &[u8], profile: Profile, [salt, iv]: [[u8; 16]; 2]) -> Vec<u8> {
    // OpenSSL reads nobody else's SM3, and GmSSL none with parameters. Java's providers lack SM4-CBC's identifier.
    let ((hash, derive), hash_parameters, cipher) = match profile {
        Profile::OpenSsl3 | Profile::OpenSsl4 | Profile::BouncyCastle => {
            (HMAC_SHA256, Some(AnyRef::NULL), AES256_CBC)
        }
        _ => (HMAC_SM3, None, SM4_CBC),
    };
    let mut key = Bytes::new(alloc::vec![0; cipher.key_len.into()]);
    derive(password, &salt, WRITTEN_ITERATIONS, &mut key);
    let data = (cipher.encrypt)(&key, &iv, pkcs8).expect(ALWAYS_ENCODES);

    let encode = || {
        let derivation = Pbkdf2 {
            salt: OctetStringRef::new(&salt)?,
            iterations: WRITTEN_ITERATIONS.into(),
            key_len: Some(cipher.key_len),
            hash: Some(AlgorithmIdentifierRef { oid: hash, parameters: hash_parameters }),
        }
        .to_der()?;
        let scheme = Pbes2 {
            derivation: algorithm(PBKDF2, AnyRef::from_der(&derivation)?),
            cipher: algorithm(cipher.oid, OctetStringRef::new(&iv)?.into()),
        }
        .to_der()?;
        EncryptedKey {
            scheme: algorithm(PBES2, AnyRef::from_der(&scheme)?),
            data: OctetStringRef::new(&data)?,
        }
        .to_der()
    };
    encode().expect(ALWAYS_ENCODES)
}
