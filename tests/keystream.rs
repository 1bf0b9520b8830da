//! The pool of prepared key stream.

mod common;

use std::collections::HashSet;
use std::time::{Duration, Instant};

use common::{gpus, noise};
use smaccel::scheduler::{Batch, Load, Placement, Scheduler};
use smaccel::sm4::{Ctr, Sm4};
use smaccel::{Engine, Error, KeystreamPool};

const KEY: [u8; 16] = [8; 16];
const CAPACITY: usize = 1 << 18;

fn wait_until_ready(pool: &KeystreamPool, bytes: usize) {
    let start = Instant::now();
    while pool.status().ready_bytes < bytes {
        assert!(start.elapsed() < Duration::from_secs(120), "{pool:?}");
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Encrypts in place and apart by turns, checks that plain CTR decrypts, and returns the counters that were used.
fn encrypt(pool: &KeystreamPool, len: usize) -> impl Iterator<Item = u128> + use<> {
    let message = noise(len as u64, len);
    let mut data = message.clone();
    let iv =
        if len.is_multiple_of(2) { pool.encrypt(&mut data) } else { pool.encrypt((&message, &mut data)) }
            .unwrap();
    Ctr::new(&Sm4::from_bytes(&KEY).unwrap(), &iv).unwrap().apply(&mut data).unwrap();
    assert!(data == message);
    (0..len.div_ceil(16).max(1) as u128).map(move |block| u128::from_be_bytes(iv).wrapping_add(block))
}

#[test]
fn no_counter_is_used_twice_across_threads_refills_and_restarts() {
    let mut seen = HashSet::new();
    for engine in [Engine::builder().cpu_only().build().unwrap()].into_iter().chain(gpus(|builder| builder)) {
        let pool = engine.keystream_pool(&KEY, CAPACITY).unwrap();
        for _ in 0..6 {
            wait_until_ready(&pool, CAPACITY / 2);
            std::thread::scope(|scope| {
                let send = || (0..50).flat_map(|i| encrypt(&pool, i * 31)).collect::<Vec<_>>();
                for thread in [(); 8].map(|()| scope.spawn(send)) {
                    assert!(thread.join().unwrap().into_iter().all(|counter| seen.insert(counter)));
                }
            });
            assert!(pool.status().ready_bytes <= CAPACITY);
        }
        let (status, backend) = (pool.status(), engine.backends().pop().unwrap());
        assert_eq!(status.prepared + status.computed, 6 * 8 * 50);
        assert!(
            status.prepared > 0 && backend.items > 16 && backend.fault.is_none(),
            "{status:?} {backend:?}"
        );
    }
}

#[test]
fn packets_follow_each_other_on_block_boundaries() {
    let pool = Engine::new().keystream_pool(&KEY, CAPACITY).unwrap();
    wait_until_ready(&pool, CAPACITY);
    let firsts = [17, 0, 16, 1].map(|len| encrypt(&pool, len).next().unwrap());
    assert_eq!(firsts.map(|first| first.wrapping_sub(firsts[0])), [0, 2, 3, 4]);
    assert_eq!(encrypt(&pool, CAPACITY).count(), CAPACITY / 16);
    assert_eq!((pool.status().prepared, pool.status().computed), (4, 1));
}

/// Holds every batch until the barrier is reached.
struct Stalled(std::sync::Arc<std::sync::Barrier>);

impl Scheduler for Stalled {
    fn place(&self, _: &Batch, _: &[Load]) -> Placement {
        self.0.wait();
        Placement::on(0)
    }
}

#[test]
fn an_empty_pool_computes_and_does_not_wait() {
    let barrier = std::sync::Arc::new(std::sync::Barrier::new(2));
    let engine = Engine::builder().cpu_only().scheduler(Stalled(barrier.clone())).build().unwrap();
    let pool = engine.keystream_pool(&KEY, CAPACITY).unwrap();
    assert_eq!((0..20).flat_map(|_| encrypt(&pool, 32)).collect::<HashSet<_>>().len(), 40);
    assert_eq!((pool.status().prepared, pool.status().computed), (0, 20));
    barrier.wait();
}

#[test]
fn bad_input_is_refused() {
    let engine = Engine::new();
    assert_eq!(engine.keystream_pool(&KEY[1..], CAPACITY).err(), Some(Error::CipherKeyLength));
    for capacity in [0, 1000, usize::MAX] {
        assert_eq!(engine.keystream_pool(&KEY, capacity).err(), Some(Error::BufferSize));
    }
    let pool = engine.keystream_pool(&KEY, CAPACITY).unwrap();
    assert_eq!(pool.encrypt((&[0; 4], &mut [0; 5])), Err(Error::DataLength));
}
