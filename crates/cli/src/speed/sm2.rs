//! The SM2 rows. Those that sign or decrypt use one private key; those that verify or encrypt have a different
//! public key in every item, as parsed from bytes, so its Z is hashed inside the timed call.

use anyhow::Result;
use smaccel::ops;
use smaccel::sm2::exchange::Initiator;
use smaccel::sm2::{PrivateKey, PublicKey};

use super::timer::Timer;
use super::{KEY_LEN, Workload, unwrapped};

pub const WORKLOADS: &[Workload] = &[
    ("sm2-keygen", generate),
    ("sm2-sign", sign),
    ("sm2-verify", verify),
    ("sm2-encrypt", encrypt),
    ("sm2-decrypt", decrypt),
    ("sm2-exchange", whole_exchange),
];

/// A key for each item of a round, and its public key as a partner would read it.
fn key_pairs(timer: &Timer<'_>) -> Result<(Vec<PrivateKey>, Vec<PublicKey>)> {
    let keys = unwrapped(timer.engine.run(&ops::Sm2Generate::new(), &vec![(); timer.round_items()]))?;
    let parsed =
        unwrapped(keys.iter().map(|key| PublicKey::from_bytes(&key.public_key().to_bytes())).collect())?;
    Ok((keys, parsed))
}

fn generate(timer: &mut Timer<'_>) -> Result<()> {
    let items = vec![(); timer.round_items()];
    timer.rounds(|timer, _| {
        let keys = timer.time(
            &items,
            |()| Ok(PrivateKey::generate()),
            |engine, items| engine.run(&ops::Sm2Generate::new(), items),
        )?;
        timer.check(keys, |_, key| {
            Ok(PublicKey::from_bytes(&key.public_key().to_bytes())?.verify(b"", &key.sign(b"")).is_ok())
        })
    })
}

fn sign(timer: &mut Timer<'_>) -> Result<()> {
    let (key, messages) = (PrivateKey::generate(), timer.messages());
    let items: Vec<_> = messages.iter().map(|message| (&key, message)).collect();
    timer.rounds(|timer, _| {
        let signatures = timer.time(
            &items,
            |item| Ok(key.sign(item.1)),
            |engine, items| engine.run(&ops::Sm2Sign::new(), items),
        )?;
        timer.check(signatures, |i, signature| Ok(key.public_key().verify(items[i].1, &signature).is_ok()))
    })
}

fn verify(timer: &mut Timer<'_>) -> Result<()> {
    let ((keys, public_keys), messages) = (key_pairs(timer)?, timer.messages());
    let signatures = unwrapped(
        timer.engine.run(&ops::Sm2Sign::new(), &keys.iter().zip(messages.iter()).collect::<Vec<_>>()),
    )?;
    let mut items: Vec<_> = public_keys
        .iter()
        .zip(messages.iter())
        .zip(&signatures)
        .map(|((key, message), signature)| (key, message, signature))
        .collect();

    let forged = items.len() - 1;
    items[forged].1 = b"";
    timer.rounds(|timer, _| {
        let verdicts = timer.time(
            &items,
            |(key, message, signature)| Ok(key.verify(message, signature)),
            |engine, items| engine.run(&ops::Sm2Verify::new(), items).into_iter().map(Ok).collect(),
        )?;
        Timer::check_only_last_refused(&verdicts)
    })
}

fn encrypt(timer: &mut Timer<'_>) -> Result<()> {
    let ((keys, public_keys), messages) = (key_pairs(timer)?, timer.messages());
    let items: Vec<_> = public_keys.iter().zip(messages.iter()).collect();
    timer.rounds(|timer, _| {
        let sent = timer.time(
            &items,
            |(key, message)| key.encrypt(message),
            |engine, items| engine.run(&ops::Sm2Encrypt::new(), items),
        )?;
        timer.check(sent, |i, ciphertext| Ok(keys[i].decrypt(&ciphertext)? == items[i].1))
    })
}

fn decrypt(timer: &mut Timer<'_>) -> Result<()> {
    let (key, messages) = (PrivateKey::generate(), timer.messages());
    let requests: Vec<_> = messages.iter().map(|message| (key.public_key(), message)).collect();
    let sent = unwrapped(timer.engine.run(&ops::Sm2Encrypt::new(), &requests))?;
    let items: Vec<_> = sent.iter().map(|ciphertext| (&key, ciphertext)).collect();
    timer.rounds(|timer, _| {
        let opened = timer.time(
            &items,
            |item| key.decrypt(item.1),
            |engine, items| engine.run(&ops::Sm2Decrypt::new(), items),
        )?;
        timer.check(opened, |i, message| Ok(message == requests[i].1))
    })
}

/// Both parties' work, with both confirmations.
fn whole_exchange(timer: &mut Timer<'_>) -> Result<()> {
    let (client, server, units) =
        (PrivateKey::generate(), PrivateKey::generate(), vec![(); timer.round_items()]);
    timer.rounds(|timer, _| {
        let initiators = timer.time(
            &units,
            |()| Ok(Initiator::generate()),
            |engine, units| engine.run(&ops::Sm2Initiate::new(), units),
        )?;
        let hellos: Vec<_> = initiators
            .iter()
            .map(|initiator| (&server, client.public_key(), *initiator.point(), KEY_LEN))
            .collect();
        let responders = timer.time(
            &hellos,
            |hello| server.respond(hello.1, &hello.2, KEY_LEN),
            |engine, hellos| engine.run(&ops::Sm2Respond::new(), hellos),
        )?;
        let replies = initiators.into_iter().zip(&responders).map(|(initiator, responder)| {
            (initiator, &client, server.public_key(), responder.point(), KEY_LEN)
        });
        let finished = timer.time_owned(
            replies,
            |reply| reply.0.finish(&client, reply.2, reply.3, KEY_LEN),
            |engine, replies| engine.run_owned(&ops::Sm2Finish::new(), replies),
        )?;
        timer.check(finished.into_iter().zip(responders).collect(), |_, (finished, responder)| {
            let (key, confirmation) = finished.confirm(responder.confirmation())?;
            Ok(responder.confirm(&confirmation)? == key)
        })
    })
}
