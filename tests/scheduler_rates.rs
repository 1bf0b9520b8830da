//! The default scheduler against the better backend, on a simulated H200 with 16 cores and a simulated clock.

use std::time::Duration;

use smaccel::BackendKind::{Cpu, Cuda};
use smaccel::scheduler::{Batch, Learning, Load, Observation, Scheduler};

const TARGET: f64 = 0.85;
const CORES: usize = 16;
const LANES: usize = 8;
const PACKET_BYTES: usize = 1440;
const SEEDS: u64 = 2;

/// A name, items a second on the whole CPU and on the GPU, and the GPU's least milliseconds for a batch.
type Operation = (&'static str, f64, f64, f64);

const SM9_SIGN: Operation = ("sm9-sign", 550e3, 19e6, 1.3);

const OPERATIONS: [Operation; 18] = [
    ("sm9-pairing", 130e3, 3.2e6, 7.0),
    ("sm9-verify", 105e3, 3e6, 8.2),
    ("sm9-verify-returning", 115e3, 2.2e6, 8.2),
    ("sm9-decap", 155e3, 4.2e6, 5.5),
    ("sm9-exchange-key", 85e3, 2.2e6, 10.0),
    SM9_SIGN,
    ("sm9-encap", 520e3, 17e6, 1.5),
    ("sm9-sign-keygen", 2.5e6, 65e6, 0.35),
    ("sm9-enc-keygen", 780e3, 28e6, 0.8),
    ("sm9-exchange-message", 1.3e6, 40e6, 0.6),
    ("sm2-keygen", 3e6, 60e6, 0.1),
    ("sm2-sign", 2.4e6, 65e6, 0.4),
    ("sm2-verify", 770e3, 16.5e6, 2.0),
    ("sm2-verify-returning", 1.5e6, 30e6, 1.0),
    ("sm2-decrypt", 920e3, 17e6, 1.8),
    ("sm4-ctr", 23e6, 8.7e6, 0.15),
    ("sm4-ctr-pinned", 23e6, 32e6, 0.1),
    ("sm4-gcm-pinned", 15e6, 26e6, 0.15),
];

struct Machine {
    operation: Operation,
    scheduler: Learning,
    random: u64,
    /// The seconds that each backend's next batches take besides, last first.
    one_offs: [Vec<f64>; 2],
    /// The items for which the GPU has pinned buffers.
    pinned: usize,
}

impl Machine {
    /// The GPU's first launch loads the kernel and reserves its stacks.
    fn new(operation: Operation, seed: u64) -> Self {
        Self {
            operation,
            scheduler: Learning::new(),
            random: seed,
            one_offs: [vec![], vec![0.04]],
            pinned: 0,
        }
    }

    fn is_bulk(&self) -> bool {
        self.operation.0.starts_with("sm4")
    }

    fn batch(&self, items: usize) -> Batch {
        match self.operation.0 {
            name if self.is_bulk() => Batch::bulk(name, items, items * PACKET_BYTES),
            name => Batch::new(name, items, items * 32),
        }
    }

    /// A warm backend's seconds, without noise.
    fn usual(&self, backend: usize, items: usize) -> f64 {
        let ((_, cpu_rate, gpu_rate, floor), count) = (self.operation, items as f64);
        let (group, waking) = ((CORES * LANES) as f64 / cpu_rate, 60e-6);
        match backend {
            0 if self.is_bulk() => (count * CORES as f64 / cpu_rate).min(waking + count / cpu_rate),
            0 if items <= LANES => group * (count / 4.0).min(1.0),
            0 => waking + group * items.div_ceil(CORES * LANES) as f64,
            _ if self.is_bulk() => floor / 1e3 + count / gpu_rate,
            _ => (floor / 1e3).max(count / gpu_rate) + count.min(65536.0) * 20e-9,
        }
    }

    fn uniform(&mut self) -> f64 {
        self.random = self.random.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.random >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Runs a batch, and gives its seconds.
    fn run(&mut self, items: usize) -> f64 {
        let loads = [Load::new(0, Cpu, vec![]), Load::new(1, Cuda, vec![])];
        let shares = self.scheduler.place(&self.batch(items), &loads).counts(items, &loads);
        let contention = if shares.len() > 1 { 1.3 } else { 1.0 };
        let mut longest = 0f64;
        for (backend, items) in shares {
            let noise = 1.0 + [0.3, 0.06][backend] * (self.uniform() - 0.5);
            let usual = self.usual(backend, items);
            let stall = if self.uniform() < 0.01 { (3.0 * usual).min(2e-3) } else { 0.0 };
            let mut seconds =
                usual * noise * contention + stall + self.one_offs[backend].pop().unwrap_or(0.0);
            let buffers = items.next_power_of_two().clamp(4096, 1 << 17);
            if backend == 1 && buffers > self.pinned {
                (seconds, self.pinned) = (seconds + buffers as f64 * 0.2e-6, buffers);
            }
            let elapsed = Duration::from_secs_f64(seconds);
            self.scheduler.observe(&Observation::new(self.batch(items), backend, elapsed, false));
            longest = longest.max(seconds);
        }
        longest
    }

    /// Runs batches for this long, or until they are many, and gives their share of the better backend's rate.
    fn share(&mut self, items: usize, seconds: f64) -> f64 {
        let (mut elapsed, mut batches) = (0.0, 0);
        while elapsed < seconds && batches < 2000 {
            (elapsed, batches) = (elapsed + self.run(items), batches + 1);
        }
        f64::from(batches) * self.usual(0, items).min(self.usual(1, items)) / elapsed
    }

    /// A row of `smaccel speed --seconds 0.2`. Its key is new, so the CPU builds tables in the round that warms up.
    fn speed_row(&mut self, items: usize) -> f64 {
        self.one_offs[0] = if self.is_bulk() { vec![] } else { vec![0.015] };
        for _ in 0..(256 / items).clamp(1, 16) {
            self.run(items);
        }
        self.one_offs[0].clear();
        self.share(items, 0.2)
    }
}

fn sizes() -> impl DoubleEndedIterator<Item = usize> {
    (0..=20).map(|power| 1 << power)
}

/// `shares` gives a share for each of some sizes.
fn assert_on_target(operations: &[Operation], shares: impl Fn(Operation, u64) -> Vec<(usize, f64)>) {
    let mut misses = Vec::new();
    for &operation in operations {
        for seed in 0..SEEDS {
            let low = shares(operation, seed).into_iter().filter(|(_, share)| *share < TARGET);
            misses.extend(low.map(|(items, share)| format!("{} at {items}: {share:.2}", operation.0)));
        }
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

#[test]
fn a_new_engine_signs_small_batches_on_the_cpu_despite_its_tables() {
    for sizes in [&[64][..], &[256], &[64, 256], &[1, 16, 64, 256]] {
        assert_on_target(&[SM9_SIGN], |operation, seed| {
            let mut machine = Machine::new(operation, seed);
            sizes.iter().map(|&items| (items, machine.speed_row(items))).collect()
        });
    }
}

#[test]
fn every_short_row_of_a_second_pass_is_on_target() {
    for order in [sizes().collect::<Vec<_>>(), sizes().rev().collect()] {
        assert_on_target(&OPERATIONS, |operation, seed| {
            let mut machine = Machine::new(operation, seed);
            let mut pass =
                || order.iter().map(|&items| (items, machine.speed_row(items))).collect::<Vec<_>>();
            pass();
            pass()
        });
    }
}

#[test]
fn a_steady_load_of_any_size_is_on_target() {
    assert_on_target(&OPERATIONS, |operation, seed| {
        let warm_share = |items| {
            let mut machine = Machine::new(operation, seed);
            machine.share(items, 1.0);
            // The shortest batches are too few here to spread a first launch over.
            machine.one_offs[1].clear();
            (items, machine.share(items, 2.0))
        };
        sizes().chain([3, 100, 400, 700, 1500, 3000, 50_000]).map(warm_share).collect()
    });
}

#[test]
fn a_mixture_of_sizes_is_on_target() {
    assert_on_target(&OPERATIONS, |operation, seed| {
        let mut machine = Machine::new(operation, seed);
        let mut share = |batches| {
            let (mut best, mut taken) = (0.0, 0.0);
            for _ in 0..batches {
                let items = (14.0 * machine.uniform()).exp2() as usize;
                best += machine.usual(0, items).min(machine.usual(1, items));
                taken += machine.run(items);
            }
            best / taken
        };
        share(4000);
        vec![(0, share(2000))]
    });
}

#[test]
fn slow_first_batches_lock_no_backend_out() {
    for (backend, items) in [(0, 64), (0, 256), (1, 4096), (1, 1 << 16)] {
        // However slow one is, it costs nothing later. Several in a row are believed, but not for ever.
        for (one_offs, settling) in [(vec![60.0], 0.0), (vec![0.1; 2], 2.0), (vec![0.03; 5], 8.0)] {
            assert_on_target(&[SM9_SIGN], |operation, seed| {
                let mut machine = Machine::new(operation, seed);
                machine.one_offs[backend] = one_offs.clone();
                machine.run(items);
                let mut elapsed = 0.0;
                while elapsed < settling {
                    elapsed += machine.run(items);
                }
                vec![(items, machine.share(items, 1.0))]
            });
        }
    }
}
