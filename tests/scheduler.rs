//! The schedulers, on a simulated machine, so that no assertion depends on a clock.

use std::time::Duration;

use smaccel::BackendKind::{Cpu, Cuda};
use smaccel::scheduler::{Always, Batch, Learning, Load, Observation, Placement, Scheduler, Threshold};

/// Each backend's true fixed cost and cost per item, in microseconds. The CPU is first.
struct Machine {
    scheduler: Learning,
    costs: Vec<(f64, f64)>,
}

fn idle(backends: usize) -> Vec<Load> {
    (0..backends).map(|backend| Load::new(backend, if backend == 0 { Cpu } else { Cuda }, vec![])).collect()
}

fn batch(items: usize) -> Batch {
    Batch::new("verify", items, 0)
}

fn counts(scheduler: &impl Scheduler, items: usize, loads: &[Load]) -> Vec<(usize, usize)> {
    scheduler.place(&batch(items), loads).counts(items, loads)
}

impl Machine {
    fn trained(costs: &[(f64, f64)]) -> Self {
        let machine = Self { scheduler: Learning::new(), costs: costs.to_vec() };
        (0..40)
            .for_each(|_| [4, 300, 3000, 1_000_000].into_iter().for_each(|items| drop(machine.run(items))));
        machine
    }

    fn run(&self, items: usize) -> Vec<(usize, usize)> {
        let shares = counts(&self.scheduler, items, &idle(self.costs.len()));
        for &(backend, items) in &shares {
            let elapsed =
                Duration::from_secs_f64((self.costs[backend].0 + self.costs[backend].1 * items as f64) / 1e6);
            self.scheduler.observe(&Observation::new(batch(items), backend, elapsed, false));
        }
        shares
    }

    /// The fraction of the items of 100 such batches that go to `backend`.
    fn share(&self, items: usize, backend: usize) -> f64 {
        let placed: usize = (0..100)
            .flat_map(|_| self.run(items))
            .filter(|share| share.0 == backend)
            .map(|share| share.1)
            .sum();
        placed as f64 / (100 * items) as f64
    }
}

#[test]
fn large_batches_move_to_the_faster_backend_and_small_ones_stay() {
    let machine = Machine::trained(&[(400.0, 5.0), (9000.0, 0.5)]);
    assert_eq!(machine.share(4, 0), 1.0);
    assert!(machine.share(600, 0) > 0.9, "the first guess sent these to the GPU");
    assert!(machine.share(1_000_000, 1) > 0.9);
}

#[test]
fn a_gpu_that_proves_slow_loses_its_work() {
    let machine = Machine::trained(&[(400.0, 5.0), (9000.0, 300.0)]);
    assert!(machine.share(3000, 0) > 0.95 && machine.share(1_000_000, 0) > 0.95);
}

#[test]
fn a_backend_that_recovers_wins_its_work_back() {
    let mut machine = Machine::trained(&[(400.0, 5.0), (9000.0, 30.0)]);
    assert!(machine.share(100_000, 0) > 0.8);
    machine.costs[1].1 = 0.2;
    (0..1000).for_each(|_| drop(machine.run(100_000)));
    assert!(machine.share(100_000, 1) > 0.9);
}

#[test]
fn a_large_batch_is_split_in_proportion_to_speed() {
    let machine = Machine::trained(&[(400.0, 1000.0), (9000.0, 0.5), (9000.0, 1.0)]);
    assert!((machine.share(1_000_000, 1) - 2.0 / 3.0).abs() < 0.03);
}

#[test]
fn queued_work_counts() {
    let machine = Machine::trained(&[(400.0, 5.0), (9000.0, 0.5)]);
    let mut loads = idle(2);
    loads[1].queued.push(batch(1_000_000));
    assert_eq!(counts(&machine.scheduler, 20_000, &loads), [(0, 20_000)]);
}

#[test]
fn the_fixed_schedulers_follow_their_rules() {
    let mut loads = idle(3);
    loads[1].queued.push(batch(5));
    assert_eq!(counts(&Threshold::new(20), 19, &loads), [(0, 19)]);
    assert_eq!(counts(&Threshold::new(20), 20, &loads), [(2, 20)]);
    assert_eq!(counts(&Threshold::new(20), 20, &idle(1)), [(0, 20)]);
    assert_eq!(counts(&Always::new(Cuda), 1, &loads), [(2, 1)]);
    assert_eq!(counts(&Always::new(Cpu), 1 << 20, &loads), [(0, 1 << 20)]);
}

#[test]
fn any_placement_covers_the_batch_exactly() {
    let counts = |weights: &[(usize, f64)]| Placement::split(weights.iter().copied()).counts(10, &idle(3));
    assert_eq!(counts(&[(0, 1.0), (1, 1.0), (2, 1.0)]), [(0, 3), (1, 4), (2, 3)]);
    assert_eq!(counts(&[(1, f64::INFINITY), (2, f64::MAX), (0, 1.0)]), [(1, 5), (2, 5)]);
    for useless in [&[][..], &[(7, 1.0)], &[(1, f64::NAN)], &[(1, -1.0)], &[(1, 0.0)]] {
        assert_eq!(counts(useless), [(0, 10)]);
    }
}

#[test]
fn packets_go_to_a_gpu_only_once_it_has_measured_faster() {
    // Gigabytes a second on the CPU, and on the GPU after a first batch that is slowed by allocating.
    for (rates, winner) in [([60.0, 12.0], 0), ([8.0, 45.0], 1)] {
        let (scheduler, batch) = (Learning::new(), Batch::bulk("sm4-ctr", 1, 64 << 20));
        let mut chosen = Vec::new();
        for _ in 0..2000 {
            let backend = scheduler.place(&batch, &idle(2)).counts(1, &idle(2))[0].0;
            let allocating = if backend == 1 && !chosen.contains(&1) { 0.03 } else { 0.0 };
            let elapsed = Duration::from_secs_f64(allocating + batch.bytes as f64 / 1e9 / rates[backend]);
            scheduler.observe(&Observation::new(batch, backend, elapsed, false));
            chosen.push(backend);
        }
        assert_eq!(chosen[0], 0);
        assert!(chosen[1000..].iter().filter(|&&backend| backend == winner).count() > 970, "{rates:?}");
        assert_eq!(scheduler.place(&Batch::bulk("sm4-ctr", 64, 4096), &idle(2)), Placement::on(0));
    }
}
