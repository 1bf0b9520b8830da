//! The rows whose signatures, ciphertexts and public keys come in or go out as bytes: DER, and uncompressed points.
//! They use keys as the plain rows do.

use anyhow::Result;
use smaccel::interop::internals::inline_signature;
use smaccel::interop::{Profile, SignatureFormat};
use smaccel::ops;
use smaccel::sm2::{self, DEFAULT_IDENTITY, Layout, PrivateKey, PublicKey};
use smaccel::sm9::encrypt::{self, Cipher};
use smaccel::sm9::sign;

use super::timer::Timer;
use super::{Workload, unwrapped};

pub const WORKLOADS: &[Workload] = &[
    ("sm2-sign-wire", sm2_sign),
    ("sm2-verify-wire", sm2_verify),
    ("sm2-decrypt-wire", sm2_decrypt),
    ("sm9-sign-wire", sm9_sign),
    ("sm9-verify-wire", sm9_verify),
    ("sm9-decrypt-wire", sm9_decrypt),
];

const SERVER: &[u8] = b"server.example";

fn sm2_sign(timer: &mut Timer<'_>) -> Result<()> {
    let (key, messages) = (PrivateKey::generate(), timer.messages());
    let items: Vec<_> = messages.iter().map(|message| (&key, message, SignatureFormat::Der)).collect();
    timer.rounds(|timer, _| {
        let signatures = timer.time(
            &items,
            |item| Ok(inline_signature(&key.sign(item.1).to_der())),
            |engine, items| engine.run(&ops::Sm2SignWire::new(), items),
        )?;
        timer.check(signatures, |i, der| {
            Ok(key.public_key().verify(items[i].1, &sm2::Signature::from_der(&der)?).is_ok())
        })
    })
}

fn sm2_verify(timer: &mut Timer<'_>) -> Result<()> {
    let keys = unwrapped(timer.engine.run(&ops::Sm2Generate::new(), &vec![(); timer.round_items()]))?;
    let messages = timer.messages();
    let requests: Vec<_> =
        keys.iter().zip(messages.iter()).map(|(key, message)| (key, message, SignatureFormat::Der)).collect();
    let signatures = unwrapped(timer.engine.run(&ops::Sm2SignWire::new(), &requests))?;
    let points: Vec<_> = keys.iter().map(|key| key.public_key().to_bytes()).collect();
    let mut items: Vec<_> = (0..keys.len())
        .map(|i| (&points[i][..], DEFAULT_IDENTITY, requests[i].1, &signatures[i][..], Profile::Standard))
        .collect();

    let forged = items.len() - 1;
    items[forged].2 = b"";
    timer.rounds(|timer, _| {
        let verdicts = timer.time(
            &items,
            |item| Ok(PublicKey::from_bytes(item.0)?.verify(item.2, &sm2::Signature::from_der(item.3)?)),
            |engine, items| engine.run(&ops::Sm2VerifyWire::new(), items).into_iter().map(Ok).collect(),
        )?;
        Timer::check_only_last_refused(&verdicts)
    })
}

fn sm2_decrypt(timer: &mut Timer<'_>) -> Result<()> {
    let (key, messages) = (PrivateKey::generate(), timer.messages());
    let requests: Vec<_> = messages.iter().map(|message| (key.public_key(), message)).collect();
    let sent = unwrapped(timer.engine.run(&ops::Sm2Encrypt::new(), &requests))?;
    let items: Vec<_> = sent.iter().map(|ciphertext| (&key, ciphertext.to_der(), Layout::Der)).collect();
    timer.rounds(|timer, _| {
        let opened = timer.time(
            &items,
            |item| key.decrypt(&sm2::Ciphertext::from_der(&item.1)?),
            |engine, items| engine.run(&ops::Sm2DecryptWire::new(), items),
        )?;
        timer.check(opened, |i, message| Ok(message == requests[i].1))
    })
}

fn sm9_sign(timer: &mut Timer<'_>) -> Result<()> {
    let master = sign::MasterKey::generate();
    let (key, messages) = (master.extract(SERVER)?, timer.messages());
    let operation = ops::Sm9SignWire::new(master.public_key());
    let items: Vec<_> = messages.iter().map(|message| (&key, message)).collect();
    timer.rounds(|timer, _| {
        let signatures = timer.time(
            &items,
            |item| Ok(inline_signature(&key.sign(item.1).to_der())),
            |engine, items| engine.run(&operation, items),
        )?;
        timer.check(signatures, |i, der| {
            Ok(master.public_key().verify(SERVER, items[i].1, &sign::Signature::from_der(&der)?).is_ok())
        })
    })
}

fn sm9_verify(timer: &mut Timer<'_>) -> Result<()> {
    let (master, messages) = (sign::MasterKey::generate(), timer.messages());
    let public = master.public_key();
    let operation = ops::Sm9VerifyWire::new(public);
    timer.rounds(|timer, identities| {
        let keys = unwrapped(timer.engine.run(&ops::Sm9Extract::new(&master), identities))?;
        let requests: Vec<_> = keys.iter().zip(messages.iter()).collect();
        let signatures = unwrapped(timer.engine.run(&ops::Sm9SignWire::new(public), &requests))?;
        let mut items: Vec<_> =
            (0..keys.len()).map(|i| (&identities[i], requests[i].1, &signatures[i][..])).collect();

        let forged = items.len() - 1;
        items[forged].1 = b"";
        let verdicts = timer.time(
            &items,
            |item| Ok(public.verify(item.0, item.1, &sign::Signature::from_der(item.2)?)),
            |engine, items| engine.run(&operation, items).into_iter().map(Ok).collect(),
        )?;
        Timer::check_only_last_refused(&verdicts)
    })
}

fn sm9_decrypt(timer: &mut Timer<'_>) -> Result<()> {
    let master = encrypt::MasterKey::generate();
    let (key, messages) = (master.extract(SERVER)?, timer.messages());
    let requests: Vec<_> = messages.iter().map(|message| (SERVER, message)).collect();
    let sent = unwrapped(timer.engine.run(&ops::Sm9Encrypt::new(master.public_key()), &requests))?;
    let items: Vec<_> = sent.iter().map(|ciphertext| (&key, SERVER, ciphertext.to_der())).collect();
    let operation = ops::Sm9DecryptWire::new(Cipher::Stream);
    timer.rounds(|timer, _| {
        let opened = timer.time(
            &items,
            |item| key.decrypt(SERVER, &encrypt::Ciphertext::from_der(&item.2)?),
            |engine, items| engine.run(&operation, items),
        )?;
        timer.check(opened, |i, message| Ok(message == requests[i].1))
    })
}
