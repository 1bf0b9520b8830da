//! Everything in SM2 that handles a secret.

use smaccel::interop::SignatureFormat;
use smaccel::ops;
use smaccel::sm2::exchange::Initiator;
use smaccel::sm2::pkcs8::{DecodePrivateKey, EncodePrivateKey};
use smaccel::sm2::{Layout, PrivateKey};
use smaccel_base::internals::declassify;
use smaccel_sm2::internals::initiator_nonce;

use crate::case::{Case, Run, Setting, joined};
use crate::secrets::Secrets;

pub const CASES: &[Case] = &[
    ("sm2-key-encodings", encodings),
    ("sm2-generate", generate),
    ("sm2-sign", |secrets, setting| sign(ops::Sm2Sign::new(), secrets, setting)),
    ("sm2-sign-deterministic", |secrets, setting| {
        sign(ops::Sm2Sign::new().deterministic(), secrets, setting)
    }),
    ("sm2-sign-wire", sign_wire),
    ("sm2-encrypt", encrypt),
    ("sm2-decrypt", decrypt),
    ("sm2-decrypt-wire", decrypt_wire),
    ("sm2-initiate", initiate),
    ("sm2-respond", respond),
    ("sm2-finish", finish),
];

pub fn key(secrets: &Secrets) -> PrivateKey {
    PrivateKey::from_bytes(&secrets.scalar()).unwrap()
}

fn encodings<'s>(secrets: &Secrets, _: &Setting) -> Run<'s> {
    let bytes = secrets.scalar();
    Box::new(move || {
        let key = PrivateKey::from_bytes(&bytes).unwrap();
        let read = PrivateKey::from_pkcs8_der(key.to_pkcs8_der().unwrap().as_bytes()).unwrap();
        [&read.to_bytes()[..], &[u8::from(read == key)]].concat()
    })
}

fn generate<'s>(_: &Secrets, setting: &'s Setting) -> Run<'s> {
    Box::new(|| {
        joined(setting.engine.run(&ops::Sm2Generate::new(), &setting.each(|| ())), |key| *key.to_bytes())
    })
}

fn sign<'s>(operation: ops::Sm2Sign, secrets: &Secrets, setting: &'s Setting) -> Run<'s> {
    let items = setting.each(|| (key(secrets), secrets.bytes(40)));
    Box::new(move || joined(setting.engine.run(&operation, &items), |signature| signature.to_bytes()))
}

/// Not in DER, whose length rightly depends on the finished signature, which is public.
fn sign_wire<'s>(secrets: &Secrets, setting: &'s Setting) -> Run<'s> {
    let items = setting.each(|| (key(secrets), secrets.bytes(40), SignatureFormat::Raw));
    Box::new(move || joined(setting.engine.run(&ops::Sm2SignWire::new(), &items), |signature| signature))
}

fn encrypt<'s>(secrets: &Secrets, setting: &'s Setting) -> Run<'s> {
    let recipient = *PrivateKey::generate().public_key();
    let items = setting.each(|| (recipient, secrets.bytes(40)));
    Box::new(move || {
        joined(setting.engine.run(&ops::Sm2Encrypt::new(), &items), |sent| sent.to_bytes(Layout::C1C3C2))
    })
}

/// Every other ciphertext is for someone else.
fn decrypt<'s>(secrets: &Secrets, setting: &'s Setting) -> Run<'s> {
    let (stranger, mut is_own) = (PrivateKey::generate(), false);
    let items = setting.each(|| {
        let key = key(secrets);
        is_own = !is_own;
        let sent = if is_own { &key } else { &stranger }.public_key().encrypt(&secrets.bytes(40)).unwrap();
        (key, sent)
    });
    Box::new(move || joined(setting.engine.run(&ops::Sm2Decrypt::new(), &items), |message| message))
}

fn decrypt_wire<'s>(secrets: &Secrets, setting: &'s Setting) -> Run<'s> {
    let items = setting.each(|| {
        let key = key(secrets);
        let sent = key.public_key().encrypt(&secrets.bytes(40)).unwrap().to_bytes(Layout::C1C3C2);
        (key, sent.into_iter().map(declassify).collect::<Vec<_>>(), Layout::C1C3C2)
    });
    Box::new(move || joined(setting.engine.run(&ops::Sm2DecryptWire::new(), &items), |message| message))
}

fn initiate<'s>(_: &Secrets, setting: &'s Setting) -> Run<'s> {
    let nonce = |initiator: Initiator| initiator_nonce(&initiator).to_bytes();
    Box::new(move || joined(setting.engine.run(&ops::Sm2Initiate::new(), &setting.each(|| ())), nonce))
}

/// The peer's point is public and indexes a table, so both classes get the same one.
fn as_peer<T>(step: impl FnOnce() -> T) -> T {
    crate::common::with_seed([1; 32], step)
}

fn respond<'s>(secrets: &Secrets, setting: &'s Setting) -> Run<'s> {
    let (peer, point) = (*PrivateKey::generate().public_key(), *as_peer(Initiator::generate).point());
    let items = setting.each(|| (key(secrets), peer, point, 40));
    Box::new(move || {
        joined(setting.engine.run(&ops::Sm2Respond::new(), &items), |side| side.without_confirmation())
    })
}

fn finish<'s>(secrets: &Secrets, setting: &'s Setting) -> Run<'s> {
    let peer = PrivateKey::generate();
    let exchanges = setting.each(|| {
        let (key, initiator) = (key(secrets), secrets.as_randomness(1, Initiator::generate));
        let responder = as_peer(|| peer.respond(key.public_key(), initiator.point(), 40)).unwrap();
        ((initiator, key, *peer.public_key(), *responder.point(), 40), *responder.confirmation())
    });
    let (mut items, confirmations): (Vec<_>, Vec<_>) = exchanges.into_iter().unzip();
    Box::new(move || {
        let finished = setting.engine.run_owned(&ops::Sm2Finish::new(), std::mem::take(&mut items));
        let confirmed =
            finished.into_iter().zip(&confirmations).map(|(side, received)| side?.confirm(received));
        joined(confirmed.collect(), |(key, _)| key)
    })
}
