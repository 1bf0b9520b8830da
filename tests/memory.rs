//! A batch of a million needs bounded memory beyond its inputs and results.

#![cfg(target_os = "linux")]

mod common;

use common::{assert_ran_on_its_own_backend, on_gpu, real_gpu, say};
use smaccel::sm9::{encrypt, exchange, sign};
use smaccel::{Engine, ops};

const ITEMS: usize = 1_000_000;
const MIB: usize = 1 << 20;

fn status_bytes(field: &str) -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix(field)).unwrap();
    line.trim().trim_end_matches(" kB").parse::<usize>().unwrap() * 1024
}

/// Fails if the process's peak grows by a gibibyte more than the results take.
fn bounded<T>(name: &str, batch: impl FnOnce() -> Vec<Result<T, smaccel::Error>>) -> Vec<T> {
    std::fs::write("/proc/self/clear_refs", "5").unwrap();
    let before = status_bytes("VmRSS:");
    let results = batch();
    let extra = (status_bytes("VmHWM:") - before).saturating_sub(size_of_val(&results[..]));
    say(&format!("{name}: {} MiB beyond {ITEMS} inputs and results", extra / MIB));
    assert!(extra < 1024 * MIB);
    results.into_iter().map(Result::unwrap).collect()
}

fn identities() -> Vec<[u8; 8]> {
    (0..ITEMS as u64).map(u64::to_be_bytes).collect()
}

#[test]
#[ignore = "takes several seconds, and more without IFMA"]
fn a_million_items() {
    let (cpu, identities) = (Engine::builder().cpu_only().build().unwrap(), identities());
    let signing = sign::MasterKey::generate();
    let keys = bounded("cpu, extract", || cpu.run(&ops::Sm9Extract::new(&signing), &identities));
    let Some(gpu) = real_gpu(on_gpu()) else { return };

    let items: Vec<_> = keys.iter().map(|key| (key, [7; 32])).collect();
    let signatures = bounded("gpu, sign", || gpu.run(&ops::Sm9Sign::new(signing.public_key()), &items));
    let items: Vec<_> =
        identities.iter().zip(signatures).map(|(id, signature)| (id, [7; 32], signature)).collect();
    bounded("gpu, verify", || gpu.run(&ops::Sm9Verify::new(signing.public_key()), &items));

    let encryption = encrypt::MasterKey::generate();
    let items: Vec<_> = identities.iter().map(|id| (id, 32)).collect();
    bounded("gpu, encapsulate", || gpu.run(&ops::Sm9Encapsulate::new(encryption.public_key()), &items));

    let exchange = exchange::MasterKey::generate();
    let (key, initiator) = (exchange.extract(b"id").unwrap(), exchange.public_key().initiate(b"id").unwrap());
    let items: Vec<_> = identities.iter().map(|peer| (&key, "id", peer, initiator.point(), 32)).collect();
    bounded("gpu, respond", || gpu.run(&ops::Sm9Respond::new(exchange.public_key()), &items));
    assert_ran_on_its_own_backend(&gpu);
}
