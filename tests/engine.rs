//! The engine's choices and counters, with the host build of the kernels for a GPU.

mod common;

use std::sync::{Arc, Mutex};

use common::{on_gpu, on_host_kernels, real_gpu, with_seed};
use smaccel::scheduler::{Batch, Learning, Load, Observation, Placement, Scheduler, Threshold};
use smaccel::sm9::{encrypt, sign};
use smaccel::{BackendKind, BuildError, Engine, ops};

fn items_run(engine: &Engine) -> Vec<u64> {
    engine.backends().iter().map(|backend| backend.items).collect()
}

fn identities(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("device-{number}")).collect()
}

fn encrypt_to_all(engine: &Engine, count: usize) -> Vec<Result<encrypt::Ciphertext, smaccel::Error>> {
    let master = encrypt::MasterKey::from_bytes(&[5; 32]).unwrap();
    let items: Vec<_> = identities(count).into_iter().map(|identity| (identity, "hello")).collect();
    with_seed([2; 32], || engine.run(&ops::Sm9Encrypt::new(master.public_key()), &items))
}

#[test]
fn a_new_engine_has_a_gpu_or_says_why_not() {
    let engine = Engine::new();
    let backends = engine.backends();
    assert_eq!(backends[0].kind, BackendKind::Cpu);
    assert!(backends.iter().all(|backend| backend.isa != "host-kernels"));
    assert!(backends.len() > 1 || !engine.missing_backends()[0].reason.is_empty());
    assert_eq!(on_gpu().build().is_ok(), backends.len() > 1);
}

#[test]
fn asking_for_cuda_where_there_is_none_is_an_error() {
    let Err(BuildError::Missing(missing)) = on_gpu().cpu_only().build() else { panic!("it fell back") };
    assert_eq!(missing.to_string(), "no cuda backend: the engine was built for the CPU only");
}

#[test]
fn counters_follow_the_scheduler() {
    let engine = on_host_kernels().scheduler(Threshold::new(10)).build().unwrap();
    let extract = ops::Sm9Extract::new(&sign::MasterKey::generate());
    for count in [0, 3, 9, 10] {
        assert_eq!(engine.run(&extract, &identities(count)).iter().flatten().count(), count);
    }
    let counters: Vec<_> = engine.backends().iter().map(|backend| (backend.batches, backend.items)).collect();
    assert_eq!(counters, [(2, 12), (1, 10)]);
}

#[test]
fn a_policy_keeps_secrets_off_the_gpu() {
    let (engine, master) =
        (on_host_kernels().keep_secrets_off_gpus().build().unwrap(), sign::MasterKey::generate());
    let key = engine.run(&ops::Sm9Extract::new(&master), &["id"]).remove(0).unwrap();
    let signature = engine.run(&ops::Sm9Sign::new(master.public_key()), &[(key, "hi")])[0].unwrap();
    assert_eq!(encrypt_to_all(&engine, 2).len(), 2);
    assert_eq!(items_run(&engine), [4, 0]);
    assert_eq!(engine.run(&ops::Sm9Verify::new(master.public_key()), &[("id", "hi", signature)]), [Ok(())]);
    assert_eq!(items_run(&engine), [4, 1]);
}

/// Splits every batch, and records what it is told.
#[derive(Default)]
struct Splitter(Arc<Mutex<Vec<Batch>>>);

impl Scheduler for Splitter {
    fn place(&self, batch: &Batch, _: &[Load]) -> Placement {
        self.0.lock().unwrap().push(*batch);
        Placement::split([(0, 1.0), (1, 2.0)])
    }

    fn observe(&self, observation: &Observation) {
        self.0.lock().unwrap().push(observation.batch);
    }
}

#[test]
fn a_split_batch_has_the_same_bytes() {
    let splitter = Splitter::default();
    let (seen, engine) = (splitter.0.clone(), on_host_kernels().scheduler(splitter).build().unwrap());
    assert_eq!(encrypt_to_all(&engine, 9), encrypt_to_all(&Engine::new(), 9));
    assert_eq!(items_run(&engine), [3, 6]);

    let mut seen = seen.lock().unwrap().clone();
    seen.sort_by_key(|batch| batch.items);
    assert_eq!(seen, [3, 6, 9].map(|items| Batch::new("sm9-encrypt", items, items * (8 + 5 + 5))));
}

#[test]
fn many_threads_share_an_engine() {
    let engine = on_host_kernels().scheduler(Threshold::new(5)).chunk_items(2).build().unwrap();
    let expected = encrypt_to_all(&Engine::new(), 12);
    std::thread::scope(|scope| {
        for count in 1..=12 {
            let (engine, expected) = (&engine, &expected);
            scope.spawn(move || assert_eq!(encrypt_to_all(engine, count), expected[..count]));
        }
    });
    assert_eq!(items_run(&engine), [10, 68]);
}

#[test]
fn rayon_tasks_can_run_split_batches() {
    use rayon::prelude::*;
    let (initiate, items) = (ops::Sm2Initiate::new(), [(); 30]);
    for threads in [0, 2] {
        let engine = on_host_kernels()
            .scheduler(Splitter::default())
            .chunk_items(16)
            .threads(threads)
            .build()
            .unwrap();
        let tasks = (0..300).into_par_iter().with_max_len(1);
        assert_eq!(
            tasks.map(|_| engine.run(&initiate, &items).iter().flatten().count()).sum::<usize>(),
            9000
        );
    }
}

#[test]
fn the_default_scheduler_tries_a_gpu_on_a_large_batch_and_not_on_a_small_one() {
    let engine = on_host_kernels().scheduler(Learning::new()).build().unwrap();
    let extract = ops::Sm9Extract::new(&sign::MasterKey::generate());
    engine.run(&extract, &identities(3000));
    let large = items_run(&engine);
    assert!(large[1] > 2000, "{large:?}");
    engine.run(&extract, &identities(2));
    assert_eq!(items_run(&engine), [large[0] + 2, large[1]]);
}

#[test]
#[ignore = "needs a GPU"]
fn a_real_gpu_wins_the_large_batches() {
    let Some(engine) = real_gpu(on_gpu()).map(|_| Engine::new()) else { return };
    let master = encrypt::MasterKey::generate();
    let (operation, items) = (ops::Sm9Encapsulate::new(master.public_key()), vec![("id", 16); 500_000]);
    for _ in 0..10 {
        engine.run(&operation, &items[..4]);
        engine.run(&operation, &items);
    }
    let items = items_run(&engine);
    assert!(items[0] >= 8 && items[1] > 3 * items[0], "{items:?}");
}
