//! Runs of each algorithm's operations, whose results any two backends must share.

mod edges;
pub mod sm2;
pub mod sm4;
pub mod sm9;

use proptest::test_runner::{RngAlgorithm, TestRng};
use rand_core::Rng;
use smaccel::{Engine, Error};
use smaccel_base::internals::Seed;
use smaccel_base::{FinishedInitiator, Responder};
use smaccel_curve::internals::Modulus;

use crate::common::assert_ran_on_its_own_backend;

pub type Scenario = fn(&Fleet, &Engine) -> Vec<Step>;

#[allow(dead_code, reason = "the soak takes each algorithm's apart")]
pub fn all() -> impl Iterator<Item = Scenario> {
    sm2::SCENARIOS.iter().chain(sm4::SCENARIOS).chain(sm9::SCENARIOS).copied()
}

/// A scenario puts operations that have no kernel last, and leaves them out on an engine with a GPU.
pub fn assert_engines_agree(fleet: &Fleet, scenario: Scenario, engines: &[&Engine]) {
    let run = |engine| Seed::with_chosen(fleet.seed, &[], || scenario(fleet, engine));
    let expected = run(engines[0]);
    for engine in &engines[1..] {
        for ((name, results), (_, expected)) in run(engine).iter().zip(&expected) {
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

/// What a step gave for each item, as bytes.
pub type Step = (&'static str, Vec<Result<Vec<u8>, Error>>);

/// Identities and messages of many lengths, and one key for all items or a key each.
pub struct Fleet {
    identities: Vec<Vec<u8>>,
    messages: Vec<Vec<u8>>,
    shares_a_key: bool,
    seed: [u8; 32],
}

impl Fleet {
    pub fn new(count: usize, shares_a_key: bool, seed: [u8; 32]) -> Self {
        let mut rng = TestRng::from_seed(RngAlgorithm::ChaCha, &seed);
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

    fn seed_of(&self, purpose: u8) -> [u8; 32] {
        self.seed.map(|byte| byte.wrapping_add(purpose))
    }

    /// An integer an item, biased to carry edges. Each `purpose` has its own.
    fn integers<M: Modulus>(&self, purpose: u8) -> Vec<[u8; 32]> {
        edges::integers::<M>(&mut self.rng(purpose), self.identities.len())
    }

    fn points<M: Modulus, P: Clone>(&self, purpose: u8, parse: fn(&[u8]) -> Result<P, Error>) -> Vec<P> {
        edges::points::<M, _, _>(&mut self.rng(purpose), self.identities.len(), parse)
    }

    fn rng(&self, purpose: u8) -> TestRng {
        TestRng::from_seed(RngAlgorithm::ChaCha, &self.seed_of(purpose))
    }

    /// Runs `body` with such integers as the nonces and new keys of most items. The rest come from the seed.
    fn with_nonces<M: Modulus, T>(&self, purpose: u8, body: impl FnOnce() -> T) -> T {
        let nonces = edges::integers::<M>(&mut self.rng(purpose), self.identities.len() * 3 / 4);
        Seed::with_chosen(self.seed_of(purpose), &nonces, body)
    }

    fn each<T>(&self, item: impl FnMut(usize) -> T) -> Vec<T> {
        (0..self.identities.len()).map(item).collect()
    }

    fn key<'k, K>(&self, keys: &'k [K], item: usize) -> &'k K {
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

/// The last item of each `period` has one bit changed, in a place that moves along.
fn damaged(mut bytes: Vec<u8>, item: usize, period: usize) -> Vec<u8> {
    if item % period == period - 1 && !bytes.is_empty() {
        let place = item / period * 11 % bytes.len();
        bytes[place] ^= 0x10;
    }
    bytes
}

/// Confirms both sides of each exchange.
fn confirmed<P>(
    finished: Vec<Result<FinishedInitiator, Error>>,
    responders: Vec<Result<Responder<P>, Error>>,
) -> Step {
    let confirm = |(finished, responder): (FinishedInitiator, Responder<P>)| {
        let (key, confirmation) = finished.confirm(responder.confirmation()).unwrap();
        assert_eq!(responder.confirm(&confirmation).as_ref(), Ok(&key));
        Ok([key.as_bytes(), &confirmation.to_bytes()].concat())
    };
    let pairs = finished.into_iter().map(Result::unwrap).zip(responders.into_iter().map(Result::unwrap));
    ("finish", pairs.map(confirm).collect())
}
