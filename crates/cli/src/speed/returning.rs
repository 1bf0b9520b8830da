//! The rows of signers that return: a thousand of them, in random order, once warm.

use std::hash::{BuildHasher, RandomState};

use anyhow::Result;
use smaccel::sm2::PreparedPublicKey;
use smaccel::{Error, ops, sm9};

use super::timer::Timer;
use super::{Workload, unwrapped};

pub const WORKLOADS: &[Workload] =
    &[("sm2-verify-returning", sm2_verify), ("sm9-verify-returning", sm9_verify)];

const SIGNERS: usize = 1000;

fn random_signers(count: usize) -> Vec<usize> {
    let random = RandomState::new();
    (0..count).map(|item| random.hash_one(item) as usize % SIGNERS).collect()
}

/// Each message with its signer and signature. The last is forged.
fn claims<'a, K, S>(
    known: &'a [K],
    signers: &[usize],
    messages: impl Iterator<Item = &'a [u8]>,
    signatures: &'a [S],
) -> Vec<(&'a K, &'a [u8], &'a S)> {
    let claim = |((&signer, message), signature)| (&known[signer], message, signature);
    let mut claims: Vec<_> = signers.iter().zip(messages).zip(signatures).map(claim).collect();
    claims[signers.len() - 1].1 = b"";
    claims
}

fn sm2_verify(timer: &mut Timer<'_>) -> Result<()> {
    let (engine, messages) = (timer.engine, timer.messages());
    let keys = unwrapped(engine.run(&ops::Sm2Generate::new(), &[(); SIGNERS]))?;
    let prepared: Vec<_> = keys.iter().map(|key| PreparedPublicKey::new(key.public_key())).collect();
    timer.rounds(|timer, round| {
        let signers = random_signers(round.len());
        let to_sign: Vec<_> = signers.iter().map(|&signer| &keys[signer]).zip(messages.iter()).collect();
        let signatures = unwrapped(engine.run(&ops::Sm2Sign::new(), &to_sign))?;
        let verdicts = timer.time(
            &claims(&prepared, &signers, messages.iter(), &signatures),
            |(key, message, signature)| Ok(key.verify(message, signature)),
            |engine, items| engine.run(&ops::Sm2VerifyPrepared::new(), items).into_iter().map(Ok).collect(),
        )?;
        Timer::check_only_last_refused(&verdicts)
    })
}

/// The cache is the engine's, so a single call is a batch of one.
fn sm9_verify(timer: &mut Timer<'_>) -> Result<()> {
    let (engine, messages, master) = (timer.engine, timer.messages(), sm9::sign::MasterKey::generate());
    let (signing, verifying) =
        (ops::Sm9Sign::new(master.public_key()), ops::Sm9Verify::new(master.public_key()));
    let identities: Vec<_> = (0..SIGNERS as u128).map(u128::to_be_bytes).collect();
    let keys = unwrapped(engine.run(&ops::Sm9Extract::new(&master), &identities))?;

    // A signer's second valid signature fills its place in the cache.
    let greetings = unwrapped(engine.run(&signing, &keys.iter().map(|key| (key, "")).collect::<Vec<_>>()))?;
    let visits: Vec<_> =
        identities.iter().zip(greetings).map(|(signer, hello)| (signer, "", hello)).collect();
    for _ in 0..2 {
        engine.run(&verifying, &visits).into_iter().collect::<Result<(), Error>>()?;
    }

    timer.rounds(|timer, round| {
        let signers = random_signers(round.len());
        let to_sign: Vec<_> = signers.iter().map(|&signer| &keys[signer]).zip(messages.iter()).collect();
        let signatures = unwrapped(engine.run(&signing, &to_sign))?;
        let verdicts = timer.time(
            &claims(&identities, &signers, messages.iter(), &signatures),
            |item| Ok(engine.run(&verifying, &[*item])[0]),
            |engine, items| engine.run(&verifying, items).into_iter().map(Ok).collect(),
        )?;
        Timer::check_only_last_refused(&verdicts)
    })
}
