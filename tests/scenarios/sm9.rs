use smaccel::sm9::group::{FixedBase, G1, G2, GroupElement, Scalar, pairing};
use smaccel::sm9::{MasterKey, Scheme, UserKey, encrypt, exchange, sign};
use smaccel::{Engine, Error, ops};
use smaccel_curve::internals::constants::{N, Q};

use super::{Fleet, Scenario, Step, confirmed, damaged, step};

pub const SCENARIOS: &[Scenario] = &[signatures, encryption, key_exchange, groups, encoded_items];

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
    let (master, mut steps) = (fleet.with_nonces::<N, _>(1, sign::MasterKey::generate), Vec::new());
    let keys = enrol(fleet, engine, &master, &mut steps);
    let items = fleet.each(|i| (fleet.key(&keys, i), &fleet.messages[i]));
    let signed = fleet.with_nonces::<N, _>(2, || engine.run(&ops::Sm9Sign::new(master.public_key()), &items));
    let claims = fleet.each(|i| (fleet.claimed_identity(i), &fleet.messages[i], signed[i].unwrap()));
    let verdicts = engine.run(&ops::Sm9Verify::new(master.public_key()), &claims);
    assert!(verdicts == fleet.each(|i| if i % 5 == 4 { Err(Error::BadSignature) } else { Ok(()) }));
    steps.push(step("sign", &signed, |signature| signature.to_bytes()));
    steps
}

pub fn encryption(fleet: &Fleet, engine: &Engine) -> Vec<Step> {
    let (master, mut steps) = (fleet.with_nonces::<N, _>(1, encrypt::MasterKey::generate), Vec::new());
    let (keys, public) = (enrol(fleet, engine, &master, &mut steps), master.public_key());

    let items = fleet.each(|i| (&fleet.identities[i], fleet.messages[i].len()));
    let sent = fleet.with_nonces::<N, _>(2, || engine.run(&ops::Sm9Encapsulate::new(public), &items));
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

    let chosen = fleet.points::<Q, _>(3, encrypt::Encapsulation::from_bytes);
    let received = fleet.each(|i| (fleet.key(&keys, i), &fleet.identities[i], chosen[i], 16));
    let opened = engine.run(&ops::Sm9Decapsulate::new(), &received);
    steps.push(step("decapsulate chosen points", &opened, |key| key.as_bytes().to_vec()));

    let items = fleet.each(|i| (&fleet.identities[i], &fleet.messages[i]));
    let sent = fleet.with_nonces::<N, _>(4, || engine.run(&ops::Sm9Encrypt::new(public), &items));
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
    let (master, mut steps) = (fleet.with_nonces::<N, _>(1, exchange::MasterKey::generate), Vec::new());
    let (keys, public) = (enrol(fleet, engine, &master, &mut steps), master.public_key());
    // Each item's peer is the mirror image of it in the fleet.
    let peer = |i: usize| fleet.identities.len() - 1 - i;
    let key_len = |i: usize| fleet.messages[i].len() + 1;

    let peers = fleet.each(|i| &fleet.identities[peer(i)]);
    let initiators = fleet.with_nonces::<N, _>(2, || engine.run(&ops::Sm9Initiate::new(public), &peers));
    steps.push(step("initiate", &initiators, |initiator| initiator.point().to_bytes()));
    let hellos = fleet.each(|i| {
        let point = initiators[i].as_ref().unwrap().point();
        (fleet.key(&keys, peer(i)), &fleet.identities[peer(i)], &fleet.identities[i], point, key_len(i))
    });
    let responders = fleet.with_nonces::<N, _>(3, || engine.run(&ops::Sm9Respond::new(public), &hellos));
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
    let scalars: Vec<_> =
        fleet.integers::<N>(1).iter().map(|bytes| Scalar::from_bytes(bytes).unwrap()).collect();
    let (p, q) = (multiples(engine, G1::GENERATOR, &scalars), multiples(engine, G2::GENERATOR, &scalars));
    let powers = multiples(engine, pairing(&G1::GENERATOR, &G2::GENERATOR), &scalars);
    let chosen = fleet.points::<Q, _>(2, G1::from_bytes);
    let scaled = engine.run(&ops::Sm9Mul::<G1>::new(), &fleet.each(|i| (chosen[i], &scalars[i])));
    let pairs = fleet.each(|i| (if i % 2 == 0 { p[i].unwrap() } else { chosen[i] }, q[i / 2].unwrap()));
    let paired = engine.run(&ops::Sm9Pairing::new(), &pairs);
    vec![
        step("g1", &p, |point| point.to_bytes()),
        step("g1 of chosen points", &scaled, |point| point.to_bytes()),
        step("g2", &q, |point| point.to_bytes()),
        step("gt", &powers, |element| element.to_bytes()),
        step("pairing", &paired, |element| element.to_bytes()),
    ]
}

/// DER, some of it damaged.
pub fn encoded_items(fleet: &Fleet, engine: &Engine) -> Vec<Step> {
    let (master, mut steps) = (fleet.with_nonces::<N, _>(1, sign::MasterKey::generate), Vec::new());
    let (keys, public) = (enrol(fleet, engine, &master, &mut steps), master.public_key());
    let items = fleet.each(|i| (fleet.key(&keys, i), &fleet.messages[i]));
    let signed = fleet.with_nonces::<N, _>(2, || engine.run(&ops::Sm9SignWire::new(public), &items));
    steps.push(step("sign to bytes", &signed, |signature| signature.to_vec()));
    let claims = fleet
        .each(|i| (&fleet.identities[i], &fleet.messages[i], damaged(signed[i].unwrap().to_vec(), i, 5)));
    let verdicts = engine.run(&ops::Sm9VerifyWire::new(public), &claims);
    assert!(fleet.each(|i| verdicts[i].is_ok()) == fleet.each(|i| i % 5 != 4));
    steps.push(step("verify bytes", &verdicts, |()| []));

    let master = fleet.with_nonces::<N, _>(3, encrypt::MasterKey::generate);
    let (keys, encrypt) =
        (enrol(fleet, engine, &master, &mut steps), ops::Sm9Encrypt::new(master.public_key()));
    let sent = engine.run(&encrypt, &fleet.each(|i| (&fleet.identities[i], &fleet.messages[i])));
    let received = fleet.each(|i| {
        let der = sent[i].as_ref().map(|sent| sent.to_der()).unwrap_or_default();
        (fleet.key(&keys, i), &fleet.identities[i], damaged(der, i, 5))
    });
    let opened = engine.run(&ops::Sm9DecryptWire::new(encrypt::Cipher::Stream), &received);
    steps.push(step("decrypt bytes", &opened, Vec::clone));
    steps
}
