//! Batches of items that each give a value.

use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use smaccel_base::internals::{Seed, take_all};

use super::{Dispatcher, Share, mean_bytes};
use crate::Error;
use crate::backend::{Fault, Job, Runnable};
use crate::cpu::CpuBackend;
use crate::cuda::CudaBackend;
use crate::operation::{ItemAt, Outcome, Results};
use crate::scheduler::Batch;

/// The job's items from `first` on, one for each result.
///
/// The results start unwritten. Touching a large vector's new pages takes nearly as long as the fastest kernels, so
/// it is done a chunk at a time while they run.
struct Items<'s, 'j, 'a, O: Runnable> {
    job: &'s Job<'j, 'a, O>,
    first: usize,
    results: &'s mut [MaybeUninit<Outcome<O>>],
    written: &'s AtomicUsize,
}

impl<O: Runnable> Share for Items<'_, '_, '_, O> {
    /// Items are only read, so the CPU can run any that did not commit.
    type Unfinished = Self;

    fn len(&self) -> usize {
        self.results.len()
    }

    fn split_front(&mut self, items: usize) -> Self {
        let results = self.results.split_off_mut(..items).expect("the shares sum to the count");
        self.first += items;
        Self { first: self.first - items, results, ..*self }
    }

    fn run_on_cpu(self, cpu: &CpuBackend) {
        let results = cpu.workers.fill(self.results, || Err(Error::BatchAborted));
        self.written.fetch_add(results.len(), Relaxed);
        cpu.run(self.job, self.first, results);
    }

    fn run_on_gpu(mut self, gpu: &CudaBackend, cpu: &CpuBackend) -> Result<usize, (Fault, Self)> {
        let run = O::ON_GPU.expect("only an operation with a kernel is offered a GPU");
        let outcome = run(gpu, self.job, cpu, self.first, self.results);
        let committed =
            self.split_front(self.len() - outcome.as_ref().err().map_or(0, |(_, unwritten)| *unwritten));
        self.written.fetch_add(committed.len(), Relaxed);
        outcome.map_err(|(fault, _)| (fault, self))
    }

    fn finish_on_cpu(unfinished: Self, cpu: &CpuBackend) {
        unfinished.run_on_cpu(cpu);
    }
}

impl Dispatcher {
    pub fn execute<O: Runnable>(&self, operation: &O, count: usize, item: &ItemAt<'_, '_, O>) -> Results<O> {
        let all_fail = |error| (0..count).map(|_| Err(error)).collect();
        if !self.process.is_current() {
            return all_fail(Error::Forked);
        }
        let seed = if O::DESCRIPTOR.draws_nonces { Seed::from_os() } else { Ok(Seed::default()) };
        let (Ok(seed), 1..) = (seed, count) else { return all_fail(Error::NoRandomness) };
        let job = &Job { operation, item, seed: &seed };

        let mean_bytes = mean_bytes(count, |index| operation.payload(item(index)).bytes());
        let may_use_gpus = O::ON_GPU.is_some() && (self.secrets_on_gpus || !O::DESCRIPTOR.holds_secrets);
        let (mut results, written) = (Vec::with_capacity(count), &AtomicUsize::new(0));
        let items = Items { job, first: 0, results: &mut results.spare_capacity_mut()[..count], written };
        let ran = catch_unwind(AssertUnwindSafe(|| {
            self.run(items, may_use_gpus, |items| {
                Batch::new(O::DESCRIPTOR.label, items, (mean_bytes * items as f64) as usize)
            })
        }));
        if written.load(Relaxed) == count {
            // SAFETY: the shares do not overlap, and each counts its results once it has written them.
            unsafe { results.set_len(count) };
        }
        if let Err(panic) = ran {
            // An item's own code panicked. Keys that cannot be dropped must still be wiped.
            results.clear();
            take_all(results, |_| ());
            resume_unwind(panic);
        }
        assert_eq!(results.len(), count, "every share runs");
        results
    }
}
