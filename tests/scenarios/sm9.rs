use smaccel::sm9::group::{FixedBase, G1, G2, GroupElement, Scalar, pairing};
use smaccel::sm9::{MasterKey, Scheme, UserKey, encrypt, exchange, sign};
use smaccel::{Engine, Error, ops};

use super::{Fleet, Step, confirmed, step};
use crate::common::with_seed;

fn enrol<S: Scheme>(
    fleet: &Fleet,
    engine: &Engine,
    master: &MasterKey<S>,
    steps: &mut Vec<Step>,
) -> Vec<UserKey<S>> {
    let keys = engine.run(&ops::Sm9Extract::new(master), &fleet.identities);
    steps.push(step("extract", &keys, |key| key.to_bytes().to_vec()));
    keys.into_iter().map(Result::unwrap).collect()
}

pub fn signatures(fleet: &Fleet, engine: &Engine) -> Vec<Step> {
    let (master, mut steps) = (sign::MasterKey::generate(), Vec::new());
    let keys = enrol(fleet, engine, &master, &mut steps);
    let signed = engine.run(
        &ops::Sm9Sign::new(master.public_key()),
        &fleet.each(|i| (fleet.key(&keys, i), &fleet.messages[i])),
    );
    let claims = fleet.each(|i| (fleet.claimed_identity(i), &fleet.messages[i], signed[i].unwrap()));
    let verdicts = engine.run(&ops::Sm9Verify::new(master.public_key()), &claims);
    assert!(verdicts == fleet.each(|i| if i % 5 == 4 { Err(Error::BadSignature) } else { Ok(()) }));
    steps.push(step("sign", &signed, |signature| signature.to_bytes()));
    steps
}

pub fn encryption(fleet: &Fleet, engine: &Engine) -> Vec<Step> {
    let (master, mut steps) = (encrypt::MasterKey::generate(), Vec::new());
    let (keys, public) = (enrol(fleet, engine, &master, &mut steps), master.public_key());

    let sent = engine.run(
        &ops::Sm9Encapsulate::new(public),
        &fleet.each(|i| (&fleet.identities[i], fleet.messages[i].len())),
    );
    let (_, spare) = public.encapsulate(b"spare", 1).unwrap();
    let received = fleet.each(|i| {
        (
            fleet.key(&keys, i),
            &fleet.identities[i],
            sent[i].as_ref().map_or(spare, |sent| sent.1),
            fleet.messages[i].len(),
        )
    });
    let opened = engine.run(&ops::Sm9Decapsulate::new(), &received);
    assert!(opened == fleet.each(|i| sent[i].clone().map(|sent| sent.0)));
    steps.push(step("encapsulate", &sent, |(key, c)| [key.as_bytes(), &c.to_bytes()].concat()));

    let sent = engine
        .run(&ops::Sm9Encrypt::new(public), &fleet.each(|i| (&fleet.identities[i], &fleet.messages[i])));
    let spare = public.encrypt(b"spare", b"spare").unwrap();
    let received =
        fleet.each(|i| (fleet.key(&keys, i), fleet.claimed_identity(i), sent[i].as_ref().unwrap_or(&spare)));
    let expected = |i: usize| {
        if i % 5 == 4 || sent[i].is_err() {
            Err(Error::DecryptionFailed)
        } else {
            Ok(fleet.messages[i].clone())
        }
    };
    assert!(engine.run(&ops::Sm9Decrypt::new(), &received) == fleet.each(expected));
    steps.push(step("encrypt", &sent, |ciphertext| ciphertext.to_bytes()));
    steps
}

pub fn key_exchange(fleet: &Fleet, engine: &Engine) -> Vec<Step> {
    let (master, mut steps) = (exchange::MasterKey::generate(), Vec::new());
    let (keys, public) = (enrol(fleet, engine, &master, &mut steps), master.public_key());
    // Each item's peer is the mirror image of it in the fleet.
    let peer = |i: usize| fleet.identities.len() - 1 - i;
    let key_len = |i: usize| fleet.messages[i].len() + 1;

    let initiators = engine.run(&ops::Sm9Initiate::new(public), &fleet.each(|i| &fleet.identities[peer(i)]));
    steps.push(step("initiate", &initiators, |initiator| initiator.point().to_bytes()));
    let hellos = fleet.each(|i| {
        let point = initiators[i].as_ref().unwrap().point();
        (fleet.key(&keys, peer(i)), &fleet.identities[peer(i)], &fleet.identities[i], point, key_len(i))
    });
    let responders =
        with_seed(fleet.seed.map(|byte| !byte), || engine.run(&ops::Sm9Respond::new(public), &hellos));
    steps.push(step("respond", &responders, |r| {
        [&r.point().to_bytes()[..], &r.confirmation().to_bytes()].concat()
    }));

    let mut initiators = initiators.into_iter().map(Result::unwrap);
    let replies = fleet.each(|i| {
        let point = *responders[i].as_ref().unwrap().point();
        (initiators.next().unwrap(), fleet.key(&keys, i), &fleet.identities[i], point, key_len(i))
    });
    steps.push(confirmed(engine.run_owned(&ops::Sm9Finish::new(public), replies), responders));
    steps
}

pub fn groups(fleet: &Fleet, engine: &Engine) -> Vec<Step> {
    fn multiples<G: GroupElement>(engine: &Engine, base: G, scalars: &[Scalar]) -> Vec<Result<G, Error>> {
        let fixed = engine.run(&ops::Sm9MulFixed::new(&FixedBase::new(&base)), scalars);
        let items: Vec<_> = fixed.into_iter().map(Result::unwrap).zip(scalars.iter().rev()).collect();
        engine.run(&ops::Sm9Mul::<G>::new(), &items)
    }
    // Short scalars, and those with long runs of ones, are among these.
    let scalars = fleet.each(|i| {
        let mut bytes = [[0, 0xFF][i % 2]; 32];
        bytes.iter_mut().rev().zip(&fleet.messages[i]).for_each(|(byte, random)| *byte = *random);
        bytes[0] &= 0x7F;
        Scalar::from_bytes(&bytes).unwrap_or_else(|_| Scalar::generate())
    });
    let (p, q) = (multiples(engine, G1::GENERATOR, &scalars), multiples(engine, G2::GENERATOR, &scalars));
    let powers = multiples(engine, pairing(&G1::GENERATOR, &G2::GENERATOR), &scalars);
    let paired = engine.run(&ops::Sm9Pairing::new(), &fleet.each(|i| (p[i].unwrap(), q[i / 2].unwrap())));
    vec![
        step("g1", &p, |point| point.to_bytes()),
        step("g2", &q, |point| point.to_bytes()),
        step("gt", &powers, |element| element.to_bytes()),
        step("pairing", &paired, |element| element.to_bytes()),
    ]
}
