//! Everything in SM9 that handles a secret.

use std::sync::LazyLock;

use smaccel::ops;
use smaccel::sm9::encrypt::Cipher;
use smaccel::sm9::group::{FixedBase, G1, G2, GroupElement, Gt, Scalar, pairing};
use smaccel::sm9::{Encryption, Exchange, MasterKey, Scheme, Signing, UserKey};
use smaccel_base::internals::declassify;
use smaccel_curve::internals::Element;
use smaccel_sm9::internals::{fixed_base, initiator_parts, user_point};

use crate::case::{Case, Run, Setting, joined};
use crate::secrets::Secrets;

pub const CASES: &[Case] = &[
    ("sm9-g1-key-encodings", encodings::<Signing>),
    ("sm9-g2-key-encodings", encodings::<Encryption>),
    ("sm9-g1-extract", extract::<Signing>),
    ("sm9-g2-extract", extract::<Encryption>),
    ("sm9-g1-key-check", check::<Signing>),
    ("sm9-g2-key-check", check::<Encryption>),
    ("sm9-sign", sign::<false>),
    ("sm9-sign-by-table", sign::<true>),
    ("sm9-sign-wire", sign_wire),
    ("sm9-encapsulate", encapsulate),
    ("sm9-decapsulate", decapsulate::<false>),
    ("sm9-decapsulate-by-lines", decapsulate::<true>),
    ("sm9-encrypt", |secrets, setting| encrypt(Cipher::Stream, secrets, setting)),
    ("sm9-encrypt-hmac", |secrets, setting| encrypt(Cipher::StreamHmac, secrets, setting)),
    ("sm9-encrypt-cbc", |secrets, setting| encrypt(Cipher::Sm4Cbc, secrets, setting)),
    ("sm9-decrypt", decrypt),
    ("sm9-decrypt-wire", decrypt_wire),
    ("sm9-initiate", initiate),
    ("sm9-respond", respond),
    ("sm9-finish", finish),
    ("sm9-pairing", pair),
    ("sm9-g1-mul", |secrets, setting| mul(G1::GENERATOR, secrets, setting)),
    ("sm9-g2-mul", |secrets, setting| mul(G2::GENERATOR, secrets, setting)),
    ("sm9-gt-mul", |secrets, setting| mul(*GT, secrets, setting)),
    ("sm9-g1-mul-fixed", |secrets, setting| mul_fixed(&TABLES.0, secrets, setting)),
    ("sm9-g2-mul-fixed", |secrets, setting| mul_fixed(&TABLES.1, secrets, setting)),
    ("sm9-gt-mul-fixed", |secrets, setting| mul_fixed(&TABLES.2, secrets, setting)),
];

const USER: &[u8] = b"meter-0017";
const PEER: &[u8] = b"gateway";

static GT: LazyLock<Gt> = LazyLock::new(|| pairing(&G1::GENERATOR, &G2::GENERATOR));
static TABLES: LazyLock<(FixedBase<G1>, FixedBase<G2>, FixedBase<Gt>)> =
    LazyLock::new(|| (FixedBase::new(&G1::GENERATOR), FixedBase::new(&G2::GENERATOR), FixedBase::new(&GT)));

fn master<S: Scheme>(secrets: &Secrets) -> MasterKey<S> {
    MasterKey::from_bytes(&secrets.scalar()).unwrap()
}

fn user<S: Scheme>(secrets: &Secrets) -> UserKey<S> {
    master(secrets).extract(USER).unwrap()
}

fn scalar(secrets: &Secrets) -> Scalar {
    Scalar::from_bytes(&secrets.scalar()).unwrap()
}

fn encoded<G: GroupElement>(element: G) -> Vec<u8> {
    element.inner().to_bytes().as_ref().to_vec()
}

fn encodings<'s, S: Scheme>(secrets: &Secrets, _: &Setting) -> Run<'s> {
    let (bytes, key) = (secrets.scalar(), user::<S>(secrets));
    Box::new(move || {
        let read = UserKey::from_bytes(&key.to_bytes(), key.master_public_key()).unwrap();
        [&MasterKey::<S>::from_bytes(&bytes).unwrap().to_bytes()[..], &[u8::from(read == key)]].concat()
    })
}

fn extract<'s, S: Scheme>(secrets: &Secrets, setting: &'s Setting) -> Run<'s> {
    let operation = ops::Sm9Extract::<S>::new(&master(secrets));
    Box::new(move || joined(setting.engine.run(&operation, &setting.each(|| USER)), |key| key.to_bytes()))
}

fn check<'s, S: Scheme>(secrets: &Secrets, _: &Setting) -> Run<'s> {
    let key = user::<S>(secrets);
    Box::new(move || {
        assert!(key.check(USER).is_ok() && key.check(PEER).is_err());
        key.to_bytes().to_vec()
    })
}

/// Items that borrow one key use its table, and items with clones of it cannot.
fn borrowed<const SHARED: bool, K>(keys: &[K]) -> impl Iterator<Item = &K> {
    keys.iter().map(|key| if SHARED { &keys[0] } else { key })
}

fn sign<'s, const SHARED: bool>(secrets: &Secrets, setting: &'s Setting) -> Run<'s> {
    let (keys, message) = (vec![user::<Signing>(secrets); setting.items], secrets.bytes(40));
    if SHARED {
        user_point(&keys[0]).table_bytes();
    }
    Box::new(move || {
        let items: Vec<_> = borrowed::<SHARED, _>(&keys).map(|key| (key, &message)).collect();
        joined(setting.engine.run(&ops::Sm9Sign::new(keys[0].master_public_key()), &items), |signed| {
            signed.to_bytes()
        })
    })
}

fn sign_wire<'s>(secrets: &Secrets, setting: &'s Setting) -> Run<'s> {
    let (key, message) = (user::<Signing>(secrets), secrets.bytes(40));
    let operation = ops::Sm9SignWire::new(key.master_public_key());
    let items = setting.each(|| (key.clone(), message.clone()));
    Box::new(move || joined(setting.engine.run(&operation, &items), |signature| signature))
}

fn encapsulate<'s>(_: &Secrets, setting: &'s Setting) -> Run<'s> {
    let operation = ops::Sm9Encapsulate::new(MasterKey::generate().public_key());
    Box::new(move || joined(setting.engine.run(&operation, &setting.each(|| (USER, 40))), |(key, _)| key))
}

fn decapsulate<'s, const SHARED: bool>(secrets: &Secrets, setting: &'s Setting) -> Run<'s> {
    let keys = vec![user::<Encryption>(secrets); setting.items];
    let (_, sent) = keys[0].master_public_key().encapsulate(USER, 40).unwrap();
    if SHARED {
        user_point(&keys[0]).lines();
    }
    Box::new(move || {
        let items: Vec<_> = borrowed::<SHARED, _>(&keys).map(|key| (key, USER, sent, 40)).collect();
        joined(setting.engine.run(&ops::Sm9Decapsulate::new(), &items), |key| key)
    })
}

fn encrypt<'s>(cipher: Cipher, secrets: &Secrets, setting: &'s Setting) -> Run<'s> {
    let operation = ops::Sm9Encrypt::new(MasterKey::generate().public_key()).with_cipher(cipher);
    let items = setting.each(|| (USER, secrets.bytes(40)));
    Box::new(move || joined(setting.engine.run(&operation, &items), |sent| sent.to_bytes()))
}

/// Each cipher in turn, and then a ciphertext that is for someone else.
fn decrypt<'s>(secrets: &Secrets, setting: &'s Setting) -> Run<'s> {
    use Cipher::*;
    let key = user::<Encryption>(secrets);
    let own = [Stream, StreamHmac, Sm4Ecb, Sm4Cbc, Sm4Cfb, Sm4Ofb].map(|cipher| (cipher, USER));
    let kinds = own.into_iter().chain([(Stream, PEER)]).take(setting.items);
    let sent =
        kinds.map(|(cipher, to)| key.master_public_key().encrypt_with_cipher(cipher, to, &secrets.bytes(40)));
    let sent: Vec<_> = sent.map(|sent| (key.clone(), USER, sent.unwrap())).collect();
    let items: Vec<_> = sent.into_iter().cycle().take(setting.items).collect();
    Box::new(move || joined(setting.engine.run(&ops::Sm9Decrypt::new(), &items), |message| message))
}

fn decrypt_wire<'s>(secrets: &Secrets, setting: &'s Setting) -> Run<'s> {
    let (key, operation) = (user::<Encryption>(secrets), ops::Sm9DecryptWire::new(Cipher::Stream));
    let sent = key.master_public_key().encrypt(USER, &secrets.bytes(40)).unwrap().to_der();
    let sent: Vec<u8> = sent.into_iter().map(declassify).collect();
    let items = setting.each(|| (key.clone(), USER, sent.clone()));
    Box::new(move || joined(setting.engine.run(&operation, &items), |message| message))
}

fn initiate<'s>(_: &Secrets, setting: &'s Setting) -> Run<'s> {
    let operation = ops::Sm9Initiate::new(MasterKey::generate().public_key());
    Box::new(move || {
        joined(setting.engine.run(&operation, &setting.each(|| PEER)), |side| {
            initiator_parts(&side).0.to_bytes()
        })
    })
}

fn respond<'s>(secrets: &Secrets, setting: &'s Setting) -> Run<'s> {
    let key = user::<Exchange>(secrets);
    let point = *key.master_public_key().initiate(USER).unwrap().point();
    let items = setting.each(|| (key.clone(), USER, PEER, point, 40));
    let operation = ops::Sm9Respond::new(key.master_public_key());
    Box::new(move || joined(setting.engine.run(&operation, &items), |side| side.without_confirmation()))
}

fn finish<'s>(secrets: &Secrets, setting: &'s Setting) -> Run<'s> {
    let key = user::<Exchange>(secrets);
    let (master, operation) = (key.master_public_key(), ops::Sm9Finish::new(key.master_public_key()));
    let point = *master.initiate(USER).unwrap().point();
    let initiator = || secrets.as_randomness(1, || master.initiate(PEER).unwrap());
    let mut items = setting.each(|| (initiator(), key.clone(), USER, point, 40));
    Box::new(move || {
        joined(setting.engine.run_owned(&operation, std::mem::take(&mut items)), |side| {
            side.without_confirmation()
        })
    })
}

fn pair<'s>(secrets: &Secrets, setting: &'s Setting) -> Run<'s> {
    let items = setting.each(|| (TABLES.0.mul(&scalar(secrets)), TABLES.1.mul(&scalar(secrets))));
    Box::new(move || joined(setting.engine.run(&ops::Sm9Pairing::new(), &items), encoded))
}

fn mul<'s, G: GroupElement>(generator: G, secrets: &Secrets, setting: &'s Setting) -> Run<'s> {
    let base = generator.mul(&scalar(secrets));
    let items = setting.each(|| (base, scalar(secrets)));
    Box::new(move || joined(setting.engine.run(&ops::Sm9Mul::<G>::new(), &items), encoded))
}

fn mul_fixed<'s, G: GroupElement>(base: &FixedBase<G>, secrets: &Secrets, setting: &'s Setting) -> Run<'s> {
    fixed_base(base).table_bytes();
    let (operation, scalars) = (ops::Sm9MulFixed::new(base), setting.each(|| scalar(secrets)));
    Box::new(move || joined(setting.engine.run(&operation, &scalars), encoded))
}
