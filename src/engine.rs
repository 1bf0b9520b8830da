//! Runs batches on the backends that the scheduler chooses.

use std::fmt;
use std::time::Instant;

use smaccel_base::internals::Seed;

use crate::backend::{Backend, Fault, Job, Runnable};
use crate::cpu::CpuBackend;
use crate::operation::sealed::Repeatable;
use crate::operation::{ItemAt, Outcome, Results};
use crate::scheduler::{Batch, Load, Observation, Scheduler};
use crate::status::Ledger;
use crate::{
    BackendKind, BackendStatus, EngineBuilder, Error, IdentityCacheStatus, Input, MissingBackend, Operation,
    OwnedInput,
};

/// The CPU's place among the backends.
const CPU: usize = 0;

/// A batch's size in bytes is estimated from this many items.
const SAMPLED_ITEMS: usize = 256;

/// Runs batches on the CPU and on every usable GPU.
///
/// Build one, and share it: any number of threads may run batches at once.
pub struct Engine {
    cpu: CpuBackend,
    #[cfg(kernels)]
    gpus: Vec<crate::cuda::CudaBackend>,
    /// The CPU's, then each GPU's.
    ledgers: Vec<Ledger>,
    missing: Vec<MissingBackend>,
    scheduler: Box<dyn Scheduler>,
    secrets_on_gpus: bool,
}

impl Engine {
    /// An engine with the CPU, every usable GPU, and the [`Learning`](crate::scheduler::Learning) scheduler.
    /// It never fails for want of a GPU; [`missing_backends`](Self::missing_backends) says why there is none.
    pub fn new() -> Self {
        Self::builder().build().expect("the default options start no pool and require no GPU")
    }

    /// Options for an engine.
    pub fn builder() -> EngineBuilder {
        EngineBuilder::default()
    }

    /// Runs `operation` on every item, and gives one result an item, in order. An item that fails changes no
    /// other.
    pub fn run<O: Operation + Repeatable, T: Input<O>>(
        &self,
        operation: &O,
        items: &[T],
    ) -> Vec<Result<O::Output, Error>> {
        operation.run_on(self, items.len(), &|index| items[index].item())
    }

    /// [`run`](Self::run) for items that must not be used twice, such as the states of key exchanges.
    pub fn run_owned<O: Operation, T: OwnedInput<O>>(
        &self,
        operation: &O,
        items: Vec<T>,
    ) -> Vec<Result<O::Output, Error>> {
        let results = operation.run_on(self, items.len(), &|index| items[index].item());
        self.cpu.workers.drop_all(items);
        results
    }

    /// The backends and their counters. The CPU is first.
    pub fn backends(&self) -> Vec<BackendStatus> {
        self.ledgers.iter().map(Ledger::status).collect()
    }

    /// The backends that this engine does not have, and why.
    pub fn missing_backends(&self) -> &[MissingBackend] {
        &self.missing
    }

    /// The counters of the cache of returning signers.
    pub fn identity_cache(&self) -> IdentityCacheStatus {
        self.cpu.cache.status()
    }

    pub(crate) fn on_cpu(cpu: CpuBackend, scheduler: Box<dyn Scheduler>, secrets_on_gpus: bool) -> Self {
        Self {
            ledgers: vec![cpu.ledger()],
            cpu,
            #[cfg(kernels)]
            gpus: Vec::new(),
            missing: Vec::new(),
            scheduler,
            secrets_on_gpus,
        }
    }

    #[cfg(kernels)]
    pub(crate) fn add_gpu(&mut self, found: Result<crate::cuda::CudaBackend, Fault>) {
        match found {
            Ok(gpu) => {
                self.ledgers.push(gpu.ledger());
                self.gpus.push(gpu);
            }
            Err(reason) => self.note_missing(reason),
        }
    }

    pub(crate) fn note_missing(&mut self, reason: String) {
        self.missing.push(MissingBackend { kind: BackendKind::Cuda, reason });
    }

    pub(crate) fn execute<O: Runnable>(
        &self,
        operation: &O,
        count: usize,
        item: &ItemAt<'_, '_, O>,
    ) -> Results<O> {
        let mut results = self.cpu.workers.filled(count, || Err(Error::NoRandomness));
        let seed = if O::DRAWS_NONCES { Seed::from_os() } else { Ok(Seed::default()) };
        let (Ok(seed), 1..) = (seed, count) else { return results };
        let job = Job { operation, item, seed: &seed };

        let samples = (0..count).step_by(count.div_ceil(SAMPLED_ITEMS));
        let mean_bytes = samples.clone().map(|i| operation.payload(item(i)).bytes() as f64).sum::<f64>()
            / samples.len() as f64;
        let batch_of =
            |items: usize| Batch::new(operation.name(), items, (mean_bytes * items as f64) as usize);
        let loads = self.loads(O::HOLDS_SECRETS);
        let shares = self.scheduler.place(&batch_of(count), &loads).counts(count, &loads);

        // The last share runs on this thread, so a batch that is not split starts no other.
        std::thread::scope(|scope| {
            let mut rest = &mut results[..];
            for (backend, items) in shares {
                let first = count - rest.len();
                let share = rest.split_off_mut(..items).expect("the shares sum to the count");
                let (job, batch) = (&job, batch_of(items));
                let mut run = move || self.run_share(backend, batch, job, first, share);
                if rest.is_empty() {
                    run();
                } else {
                    scope.spawn(run);
                }
            }
        });
        results
    }

    fn loads(&self, holds_secrets: bool) -> Vec<Load> {
        let eligible =
            if holds_secrets && !self.secrets_on_gpus { &self.ledgers[..=CPU] } else { &self.ledgers };
        eligible.iter().enumerate().filter_map(|(index, ledger)| ledger.load(index)).collect()
    }

    fn run_share<O: Runnable>(
        &self,
        backend: usize,
        batch: Batch,
        job: &Job<'_, '_, O>,
        first: usize,
        results: &mut [Outcome<O>],
    ) {
        let ledger = &self.ledgers[backend];
        let (entry, start) = (ledger.enter(batch), Instant::now());
        let outcome: Result<usize, Fault> = match backend {
            #[cfg(kernels)]
            1.. => self.gpus[backend - 1].run(job, &self.cpu, first, results),
            _ => self.cpu.run(job, &self.cpu, first, results),
        };
        let (elapsed, overlapped) = (start.elapsed(), entry.overlapped());
        drop(entry);

        match outcome {
            Ok(left_to_cpu) => {
                ledger.update(|status| {
                    status.batches += 1;
                    status.items += (batch.items - left_to_cpu) as u64;
                    status.busy += elapsed;
                });
                self.ledgers[CPU].update(|status| status.items += left_to_cpu as u64);
                self.scheduler.observe(&Observation::new(batch, backend, elapsed, overlapped));
            }
            Err(fault) => {
                ledger.update(|status| status.fault = Some(fault));
                self.run_share(CPU, batch, job, first, results);
            }
        }
    }
}

impl Default for Engine {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Engine").field("backends", &self.backends()).finish_non_exhaustive()
    }
}
