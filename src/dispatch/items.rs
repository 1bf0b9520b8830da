//! Batches of items that each give a value.

use smaccel_base::internals::Seed;

use super::{Dispatcher, Share, mean_bytes};
use crate::Error;
use crate::backend::{Fault, Job, Runnable};
use crate::cpu::CpuBackend;
use crate::cuda::CudaBackend;
use crate::operation::{ItemAt, Outcome, Results};
use crate::scheduler::Batch;

/// The job's items from `first` on, one for each result.
struct Items<'s, 'j, 'a, O: Runnable> {
    job: &'s Job<'j, 'a, O>,
    first: usize,
    results: &'s mut [Outcome<O>],
}

impl<O: Runnable> Share for Items<'_, '_, '_, O> {
    /// Items are only read, so the CPU can run them all again.
    type Unfinished = Self;

    fn len(&self) -> usize {
        self.results.len()
    }

    fn split_front(&mut self, items: usize) -> Self {
        let results = self.results.split_off_mut(..items).expect("the shares sum to the count");
        self.first += items;
        Self { job: self.job, first: self.first - items, results }
    }

    fn run_on_cpu(self, cpu: &CpuBackend) {
        cpu.run(self.job, self.first, self.results);
    }

    fn run_on_gpu(self, gpu: &CudaBackend, cpu: &CpuBackend) -> Result<usize, (Fault, Self)> {
        let run = O::ON_GPU.expect("only an operation with a kernel is offered a GPU");
        run(gpu, self.job, cpu, self.first, self.results).map_err(|fault| (fault, self))
    }

    fn finish_on_cpu(unfinished: Self, cpu: &CpuBackend) {
        unfinished.run_on_cpu(cpu);
    }
}

impl Dispatcher {
    pub fn execute<O: Runnable>(&self, operation: &O, count: usize, item: &ItemAt<'_, '_, O>) -> Results<O> {
        if !self.process.is_current() {
            return (0..count).map(|_| Err(Error::Forked)).collect();
        }
        let mut results = self.cpu.workers.filled(count, || Err(Error::NoRandomness));
        let seed = if O::DESCRIPTOR.draws_nonces { Seed::from_os() } else { Ok(Seed::default()) };
        let (Ok(seed), 1..) = (seed, count) else { return results };
        let job = &Job { operation, item, seed: &seed };

        let mean_bytes = mean_bytes(count, |index| operation.payload(item(index)).bytes());
        let may_use_gpus = O::ON_GPU.is_some() && (self.secrets_on_gpus || !O::DESCRIPTOR.holds_secrets);
        self.run(Items { job, first: 0, results: &mut results }, may_use_gpus, |items| {
            Batch::new(O::DESCRIPTOR.label, items, (mean_bytes * items as f64) as usize)
        });
        results
    }
}
