//! The SM9 rows. Those that sign, decrypt or answer use one private key; the rest meet a new identity in every
//! item.

use anyhow::Result;
use smaccel::ops;
use smaccel::sm9::group::{FixedBase, G1, G2, GroupElement, Gt, Scalar, pairing};
use smaccel::sm9::{Encryption, Exchange, MasterKey, Scheme, Signing, encrypt, exchange, sign};

use super::timer::Timer;
use super::{KEY_LEN, Workload, unwrapped};

pub const WORKLOADS: &[Workload] = &[
    ("sm9-pairing", bare_pairing),
    ("sm9-sign-keygen", extract::<Signing>),
    ("sm9-sign", sign),
    ("sm9-verify", verify),
    ("sm9-enc-keygen", extract::<Encryption>),
    ("sm9-encap", encapsulate),
    ("sm9-decap", decapsulate),
    ("sm9-encrypt", encrypt),
    ("sm9-decrypt", decrypt),
    ("sm9-exchange-keygen", extract::<Exchange>),
    ("sm9-exchange-message", exchange_message),
    ("sm9-exchange-key", exchange_key),
    ("sm9-exchange", whole_exchange),
    ("sm9-g1-mul", |timer| mul(timer, G1::GENERATOR)),
    ("sm9-g2-mul", |timer| mul(timer, G2::GENERATOR)),
    ("sm9-gt-mul", |timer| mul(timer, gt_generator())),
    ("sm9-g1-mul-fixed", |timer| mul_fixed(timer, G1::GENERATOR)),
    ("sm9-g2-mul-fixed", |timer| mul_fixed(timer, G2::GENERATOR)),
    ("sm9-gt-mul-fixed", |timer| mul_fixed(timer, gt_generator())),
];

const SERVER: &[u8] = b"server.example";
const CLIENT: &[u8] = b"client.example";

fn extract<S: Scheme>(timer: &mut Timer<'_>) -> Result<()> {
    let master = MasterKey::<S>::generate();
    let operation = ops::Sm9Extract::new(&master);
    timer.rounds(|timer, identities| {
        let keys =
            timer.time(identities, |id| master.extract(id), |engine, ids| engine.run(&operation, ids))?;
        // A batch checks single calls, and the reverse.
        let engine = timer.engine;
        timer.check(keys, |i, key| {
            Ok(key == master.extract(&identities[i])?
                && engine.run(&operation, &identities[i..=i]) == [Ok(key)])
        })
    })
}

fn sign(timer: &mut Timer<'_>) -> Result<()> {
    let master = sign::MasterKey::generate();
    let (key, messages) = (master.extract(SERVER)?, timer.messages());
    let operation = ops::Sm9Sign::new(master.public_key());
    let items: Vec<_> = messages.iter().map(|message| (&key, message)).collect();
    timer.rounds(|timer, _| {
        let signatures =
            timer.time(&items, |item| Ok(key.sign(item.1)), |engine, items| engine.run(&operation, items))?;
        timer.check(signatures, |i, signature| {
            Ok(master.public_key().verify(SERVER, items[i].1, &signature).is_ok())
        })
    })
}

fn verify(timer: &mut Timer<'_>) -> Result<()> {
    let (master, messages) = (sign::MasterKey::generate(), timer.messages());
    let public = master.public_key();
    let operation = ops::Sm9Verify::new(public);
    timer.rounds(|timer, identities| {
        let keys = unwrapped(timer.engine.run(&ops::Sm9Extract::new(&master), identities))?;
        let signatures = unwrapped(
            timer
                .engine
                .run(&ops::Sm9Sign::new(public), &keys.iter().zip(messages.iter()).collect::<Vec<_>>()),
        )?;
        let mut items: Vec<_> = identities
            .iter()
            .zip(messages.iter())
            .zip(&signatures)
            .map(|((id, message), signature)| (id, message, signature))
            .collect();

        let forged = items.len() - 1;
        items[forged].1 = b"";
        let single =
            |&(id, message, signature): &(&[u8; 16], _, _)| Ok(public.verify(id, message, signature));
        let verdicts = timer.time(&items, single, |engine, items| {
            engine.run(&operation, items).into_iter().map(Ok).collect()
        })?;
        Timer::check_only_last_refused(&verdicts)
    })
}

fn encapsulate(timer: &mut Timer<'_>) -> Result<()> {
    let master = encrypt::MasterKey::generate();
    let (public, operation) = (master.public_key(), ops::Sm9Encapsulate::new(master.public_key()));
    timer.rounds(|timer, identities| {
        let items: Vec<_> = identities.iter().map(|id| (id, KEY_LEN)).collect();
        let sent = timer.time(
            &items,
            |item| public.encapsulate(item.0, KEY_LEN),
            |engine, items| engine.run(&operation, items),
        )?;
        timer.check(sent, |i, (key, c)| {
            Ok(master.extract(items[i].0)?.decapsulate(items[i].0, &c, KEY_LEN)? == key)
        })
    })
}

fn decapsulate(timer: &mut Timer<'_>) -> Result<()> {
    let master = encrypt::MasterKey::generate();
    let key = master.extract(SERVER)?;
    let requests = vec![(SERVER, KEY_LEN); timer.round_items()];
    let sent = unwrapped(timer.engine.run(&ops::Sm9Encapsulate::new(master.public_key()), &requests))?;
    let items: Vec<_> = sent.iter().map(|(_, c)| (&key, SERVER, c, KEY_LEN)).collect();
    timer.rounds(|timer, _| {
        let single = |item: &(_, _, _, _)| key.decapsulate(SERVER, item.2, KEY_LEN);
        let keys =
            timer.time(&items, single, |engine, items| engine.run(&ops::Sm9Decapsulate::new(), items))?;
        timer.check(keys, |i, key| Ok(key == sent[i].0))
    })
}

fn encrypt(timer: &mut Timer<'_>) -> Result<()> {
    let (master, messages) = (encrypt::MasterKey::generate(), timer.messages());
    let (public, operation) = (master.public_key(), ops::Sm9Encrypt::new(master.public_key()));
    timer.rounds(|timer, identities| {
        let items: Vec<_> = identities.iter().zip(messages.iter()).collect();
        let sent = timer.time(
            &items,
            |item| public.encrypt(item.0, item.1),
            |engine, items| engine.run(&operation, items),
        )?;
        timer.check(sent, |i, ciphertext| {
            Ok(master.extract(items[i].0)?.decrypt(items[i].0, &ciphertext)? == items[i].1)
        })
    })
}

fn decrypt(timer: &mut Timer<'_>) -> Result<()> {
    let (master, messages) = (encrypt::MasterKey::generate(), timer.messages());
    let key = master.extract(SERVER)?;
    let requests: Vec<_> = messages.iter().map(|message| (SERVER, message)).collect();
    let sent = unwrapped(timer.engine.run(&ops::Sm9Encrypt::new(master.public_key()), &requests))?;
    let items: Vec<_> = sent.iter().map(|ciphertext| (&key, SERVER, ciphertext)).collect();
    timer.rounds(|timer, _| {
        let opened = timer.time(
            &items,
            |item| key.decrypt(SERVER, item.2),
            |engine, items| engine.run(&ops::Sm9Decrypt::new(), items),
        )?;
        timer.check(opened, |i, message| Ok(message == requests[i].1))
    })
}

fn exchange_message(timer: &mut Timer<'_>) -> Result<()> {
    let master = exchange::MasterKey::generate();
    let (key, public) = (master.extract(SERVER)?, master.public_key());
    let operation = ops::Sm9Initiate::new(public);
    timer.rounds(|timer, peers| {
        let initiators =
            timer.time(peers, |peer| public.initiate(peer), |engine, peers| engine.run(&operation, peers))?;
        timer.check(initiators, |i, initiator| {
            let responder =
                master.extract(&peers[i])?.respond(&peers[i], SERVER, initiator.point(), KEY_LEN)?;
            Ok(initiator
                .finish(&key, SERVER, responder.point(), KEY_LEN)?
                .confirm(responder.confirmation())
                .is_ok())
        })
    })
}

/// The paper's "exchange key": deriving the key, given both sides' points.
fn exchange_key(timer: &mut Timer<'_>) -> Result<()> {
    exchange_rounds(timer, false)
}

/// Both parties' work, with both confirmations.
fn whole_exchange(timer: &mut Timer<'_>) -> Result<()> {
    exchange_rounds(timer, true)
}

fn exchange_rounds(timer: &mut Timer<'_>, times_all_steps: bool) -> Result<()> {
    let master = exchange::MasterKey::generate();
    let (client, server, public) = (master.extract(CLIENT)?, master.extract(SERVER)?, master.public_key());
    let (initiate, respond, finish) =
        (ops::Sm9Initiate::new(public), ops::Sm9Respond::new(public), ops::Sm9Finish::new(public));
    let peers = vec![SERVER; timer.round_items()];
    timer.rounds(|timer, _| {
        let mut untimed = timer.uncounted();
        let early = if times_all_steps { &mut *timer } else { &mut untimed };
        let initiators =
            early.time(&peers, |peer| public.initiate(peer), |engine, peers| engine.run(&initiate, peers))?;
        let hellos: Vec<_> = initiators
            .iter()
            .map(|initiator| (&server, SERVER, CLIENT, *initiator.point(), KEY_LEN))
            .collect();
        let responders = early.time(
            &hellos,
            |hello| server.respond(SERVER, CLIENT, &hello.3, KEY_LEN),
            |engine, hellos| engine.run(&respond, hellos),
        )?;

        let replies = initiators
            .into_iter()
            .zip(&responders)
            .map(|(initiator, responder)| (initiator, &client, CLIENT, responder.point(), KEY_LEN));
        let finished = timer.time_owned(
            replies,
            |reply| reply.0.finish(&client, CLIENT, reply.3, KEY_LEN),
            |engine, replies| engine.run_owned(&finish, replies),
        )?;
        timer.check(finished.into_iter().zip(responders).collect(), |_, (finished, responder)| {
            let (key, confirmation) = finished.confirm(responder.confirmation())?;
            Ok(responder.confirm(&confirmation)? == key)
        })
    })
}

fn gt_generator() -> Gt {
    pairing(&G1::GENERATOR, &G2::GENERATOR)
}

fn scalars(timer: &Timer<'_>) -> Vec<Scalar> {
    (0..timer.round_items()).map(|_| Scalar::generate()).collect()
}

fn multiples<G: GroupElement>(timer: &Timer<'_>, base: G, scalars: &[Scalar]) -> Result<Vec<G>> {
    unwrapped(timer.engine.run(&ops::Sm9MulFixed::new(&FixedBase::new(&base)), scalars))
}

fn bare_pairing(timer: &mut Timer<'_>) -> Result<()> {
    let scalars = scalars(timer);
    let items: Vec<_> = multiples(timer, G1::GENERATOR, &scalars)?
        .into_iter()
        .zip(multiples(timer, G2::GENERATOR, &scalars)?)
        .collect();
    timer.rounds(|timer, _| {
        let values = timer.time(
            &items,
            |(p, q)| Ok(pairing(p, q)),
            |engine, items| engine.run(&ops::Sm9Pairing::new(), items),
        )?;
        timer.check(values, |i, value| Ok(value == gt_generator().mul(&scalars[i]).mul(&scalars[i])))
    })
}

fn mul<G: GroupElement>(timer: &mut Timer<'_>, generator: G) -> Result<()> {
    let scalars = scalars(timer);
    let items: Vec<_> =
        multiples(timer, generator, &scalars)?.into_iter().zip(scalars.iter().rev()).collect();
    timer.rounds(|timer, _| {
        let values = timer.time(
            &items,
            |(base, k)| Ok(base.mul(k)),
            |engine, items| engine.run(&ops::Sm9Mul::<G>::new(), items),
        )?;
        timer.check(values, |i, value| Ok(value == generator.mul(items[i].1).mul(&scalars[i])))
    })
}

fn mul_fixed<G: GroupElement>(timer: &mut Timer<'_>, generator: G) -> Result<()> {
    let (scalars, base) = (scalars(timer), FixedBase::new(&generator));
    let operation = ops::Sm9MulFixed::new(&base);
    timer.rounds(|timer, _| {
        let values =
            timer.time(&scalars, |k| Ok(base.mul(k)), |engine, scalars| engine.run(&operation, scalars))?;
        timer.check(values, |i, value| Ok(value == generator.mul(&scalars[i])))
    })
}
