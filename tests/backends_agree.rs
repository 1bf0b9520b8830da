//! Under one seed, every backend gives the same bytes and the same errors, at every batch size.

mod common;

use common::{BACKENDS, CHUNK_ITEMS, assert_ran_on_its_own_backend, on_gpu, real_gpu, with_seed};
use proptest::prelude::*;
use rand_core::Rng;
use smaccel::sm9::group::{FixedBase, G1, G2, GroupElement, Scalar, pairing};
use smaccel::sm9::{MasterKey, Scheme, UserKey, encrypt, exchange, sign};
use smaccel::{Engine, Error, ops};

/// What a step gave for each item, as bytes.
type Step = (&'static str, Vec<Result<Vec<u8>, Error>>);

/// Identities and messages of many lengths, and one key for all items or a key each.
struct Fleet {
    identities: Vec<Vec<u8>>,
    messages: Vec<Vec<u8>>,
    shares_a_key: bool,
    seed: [u8; 32],
}

impl Fleet {
    fn new(count: usize, shares_a_key: bool, seed: [u8; 32]) -> Self {
        let mut rng =
            proptest::test_runner::TestRng::from_seed(proptest::test_runner::RngAlgorithm::ChaCha, &seed);
        let mut bytes = |longest: u32| {
            (0..rng.next_u32() % (longest + 1)).map(|_| rng.next_u32() as u8).collect::<Vec<_>>()
        };
        let mut identities: Vec<_> = (0..count).map(|_| bytes(70)).collect();
        if shares_a_key {
            identities = vec![bytes(70); count];
        }
        // Every third message has at most one byte: those are refused, or often retried.
        let messages = (0..count).map(|i| bytes(if i % 3 == 2 { 1 } else { 140 })).collect();
        Self { identities, messages, shares_a_key, seed }
    }

    fn each<T>(&self, item: impl FnMut(usize) -> T) -> Vec<T> {
        (0..self.identities.len()).map(item).collect()
    }

    fn key<'k, S: Scheme>(&self, keys: &'k [UserKey<S>], item: usize) -> &'k UserKey<S> {
        &keys[if self.shares_a_key { 0 } else { item }]
    }

    /// Every fifth item claims the wrong identity.
    fn claimed_identity(&self, item: usize) -> &[u8] {
        if item % 5 == 4 {
            b"someone else, with a name longer than any that the fleet has: over 70 bytes"
        } else {
            &self.identities[item]
        }
    }

    fn enrol<S: Scheme>(
        &self,
        engine: &Engine,
        master: &MasterKey<S>,
        steps: &mut Vec<Step>,
    ) -> Vec<UserKey<S>> {
        let keys = engine.run(&ops::Sm9Extract::new(master), &self.identities);
        steps.push(step("extract", &keys, |key| key.to_bytes().to_vec()));
        keys.into_iter().map(Result::unwrap).collect()
    }
}

fn step<T, B: Into<Vec<u8>>>(
    name: &'static str,
    results: &[Result<T, Error>],
    bytes: impl Fn(&T) -> B,
) -> Step {
    (
        name,
        results
            .iter()
            .map(|result| result.as_ref().map(|value| bytes(value).into()).map_err(|error| *error))
            .collect(),
    )
}

fn signatures(fleet: &Fleet, engine: &Engine) -> Vec<Step> {
    let (master, mut steps) = (sign::MasterKey::generate(), Vec::new());
    let keys = fleet.enrol(engine, &master, &mut steps);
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

fn encryption(fleet: &Fleet, engine: &Engine) -> Vec<Step> {
    let (master, mut steps) = (encrypt::MasterKey::generate(), Vec::new());
    let (keys, public) = (fleet.enrol(engine, &master, &mut steps), master.public_key());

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

fn key_exchange(fleet: &Fleet, engine: &Engine) -> Vec<Step> {
    let (master, mut steps) = (exchange::MasterKey::generate(), Vec::new());
    let (keys, public) = (fleet.enrol(engine, &master, &mut steps), master.public_key());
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
    let confirm = |(finished, responder): (
        Result<exchange::FinishedInitiator, Error>,
        Result<exchange::Responder, Error>,
    )| {
        let responder = responder.unwrap();
        let (key, confirmation) = finished.unwrap().confirm(responder.confirmation()).unwrap();
        assert_eq!(responder.confirm(&confirmation).as_ref(), Ok(&key));
        Ok([key.as_bytes(), &confirmation.to_bytes()].concat())
    };
    let finished = engine.run_owned(&ops::Sm9Finish::new(public), replies);
    steps.push(("finish", finished.into_iter().zip(responders).map(confirm).collect()));
    steps
}

fn groups(fleet: &Fleet, engine: &Engine) -> Vec<Step> {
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

type Scenario = fn(&Fleet, &Engine) -> Vec<Step>;

const SCENARIOS: [Scenario; 4] = [signatures, encryption, key_exchange, groups];

fn assert_engines_agree(fleet: &Fleet, scenario: Scenario, engines: &[&Engine]) {
    let expected = with_seed(fleet.seed, || scenario(fleet, engines[0]));
    for engine in &engines[1..] {
        for ((name, results), (_, expected)) in
            with_seed(fleet.seed, || scenario(fleet, engine)).iter().zip(&expected)
        {
            let differing = (0..expected.len()).find(|&i| results[i] != expected[i]);
            assert_eq!(
                differing,
                None,
                "{name} of {} items on {:?}",
                expected.len(),
                engine.backends().last()
            );
        }
        assert_ran_on_its_own_backend(engine);
    }
}

/// Around the lanes, a warp, a CPU task, a block and a chunk.
fn assert_agreement_at_boundaries(scenario: Scenario, seed: [u8; 32]) {
    let engines: Vec<&Engine> = BACKENDS.iter().map(|backend| &backend.engine).collect();
    let sizes = [1, 8, 32, 64, 128, CHUNK_ITEMS].into_iter().flat_map(|size| [size - 1, size, size + 1]);
    for count in sizes.collect::<std::collections::BTreeSet<_>>() {
        let seed = seed.map(|byte| byte ^ count as u8);
        assert_engines_agree(&Fleet::new(count, seed[0] % 2 == 0, seed), scenario, &engines);
    }
}

proptest! {
    // A failure reports its seed, and there is nothing smaller to shrink it to.
    #![proptest_config(ProptestConfig { cases: 1, max_shrink_iters: 0, failure_persistence: None, ..Default::default() })]

    #[test]
    fn on_signatures(seed: [u8; 32]) {
        assert_agreement_at_boundaries(signatures, seed);
    }

    #[test]
    fn on_encryption(seed: [u8; 32]) {
        assert_agreement_at_boundaries(encryption, seed);
    }

    #[test]
    fn on_key_exchange(seed: [u8; 32]) {
        assert_agreement_at_boundaries(key_exchange, seed);
    }

    #[test]
    fn on_groups(seed: [u8; 32]) {
        assert_agreement_at_boundaries(groups, seed);
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn across_a_gpus_full_sized_chunks(seed: [u8; 32]) {
        let Some(gpu) = real_gpu(on_gpu()) else { return Ok(()) };
        let cpu = Engine::builder().cpu_only().build().unwrap();
        // More chunks than are ever in flight, on any card of up to 140 multiprocessors.
        for (count, shares_a_key) in [(290_001, false), (72_001, true)] {
            let fleet = Fleet::new(count, shares_a_key, seed);
            SCENARIOS.into_iter().for_each(|scenario| assert_engines_agree(&fleet, scenario, &[&cpu, &gpu]));
        }
    }
}
