//! Compares every backend on operands that are biased to carry edges. `docs/testing.md` has the command.

#[path = "../tests/common/mod.rs"]
mod common;
#[path = "../tests/scenarios/mod.rs"]
mod scenarios;

use std::process::ExitCode;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use scenarios::{Fleet, Scenario, assert_engines_agree, sm2, sm4, sm9};
use smaccel::Engine;
use smaccel::sm3::{Digest, Sm3};

const LARGEST_BATCH: u64 = 8192;

/// The items that an engine has run, on its GPU if it has one.
fn items_run(engine: &Engine) -> u64 {
    engine.backends().last().unwrap().items
}

/// Each round depends only on the seed, its number and `operations`, so a failure repeats.
fn soak(name: &str, scenarios: &[Scenario], seed: u64, operations: u64, engines: &[&Engine]) {
    let (start, rounds) = (Instant::now(), AtomicU64::new(0));
    let before: Vec<u64> = engines.iter().map(|engine| items_run(engine)).collect();
    let fewest =
        || engines.iter().zip(&before).map(|(engine, before)| items_run(engine) - before).min().unwrap();
    let run_rounds = || {
        while fewest() < operations {
            let round = rounds.fetch_add(1, Relaxed);
            let seed = Sm3::digest([seed, round].map(u64::to_le_bytes).as_flattened()).0;
            let size = u64::from_le_bytes(seed.as_chunks().0[1]) % (operations / 200 + 1).min(LARGEST_BATCH);
            let fleet = Fleet::new(1 + size as usize, seed[0] < 64, seed);
            assert_engines_agree(&fleet, scenarios[round as usize % scenarios.len()], engines);
        }
    };
    std::thread::scope(|scope| (0..rayon::current_num_threads()).for_each(|_| _ = scope.spawn(run_rounds)));
    let (rounds, seconds) = (rounds.load(Relaxed), start.elapsed().as_secs());
    println!("{name}: {} operations on each backend agree ({rounds} rounds, {seconds} s)", fewest());
}

fn main() -> ExitCode {
    let numbers: Result<Vec<u64>, _> = std::env::args().skip(1).map(|number| number.parse()).collect();
    let Ok(&[seed, sm2_operations, sm4_operations, sm9_operations]) = numbers.as_deref() else {
        eprintln!("usage: soak SEED SM2_OPERATIONS SM4_OPERATIONS SM9_OPERATIONS");
        return ExitCode::from(2);
    };
    let backends = common::backends(|builder| builder.threads(1));
    assert!(backends.len() > 1, "one backend has nothing to agree with");
    let (names, engines): (Vec<&str>, Vec<_>) =
        backends.iter().map(|backend| (&*backend.name, &backend.engine)).unzip();
    println!("seed {seed}, on {}", names.join(", "));
    soak("SM2", sm2::SCENARIOS, seed, sm2_operations, &engines);
    soak("SM4", sm4::SCENARIOS, seed, sm4_operations, &engines);
    soak("SM9", sm9::SCENARIOS, seed, sm9_operations, &engines);
    ExitCode::SUCCESS
}
