//! Runs batches on the backends that the scheduler chooses.

use std::fmt;
use std::panic::resume_unwind;
use std::time::Instant;

use smaccel_base::internals::Seed;

use crate::backend::{Backend, Fault, Job, Runnable};
use crate::cpu::{CpuBackend, Workers};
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

/// The items of a batch that one backend runs.
struct Share<'r, O: Operation> {
    backend: usize,
    batch: Batch,
    first: usize,
    results: &'r mut [Outcome<O>],
}

/// Runs batches on the CPU and on every usable GPU.
///
/// Build one, and share it: any number of threads may run batches at once. Threads and GPU contexts do not
/// survive `fork`, so in a child an inherited engine gives [`Error::Forked`]; build a new one there.
pub struct Engine {
    cpu: CpuBackend,
    #[cfg(kernels)]
    gpus: Vec<crate::cuda::CudaBackend>,
    /// The CPU's, then each GPU's.
    ledgers: Vec<Ledger>,
    missing: Vec<MissingBackend>,
    scheduler: Box<dyn Scheduler>,
    secrets_on_gpus: bool,
    process: u32,
}

impl Engine {
    /// An engine with the CPU, every usable GPU, and the [`Learning`](crate::scheduler::Learning) scheduler.
    /// It never fails for want of a GPU; [`missing_backends`](Self::missing_backends) says why there is none.
    pub fn new() -> Self {
        Self::builder()
            .build()
            .expect("the default options require no GPU, and fail only if threads cannot start")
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
        if !self.is_inherited() {
            self.cpu.workers.drop_all(items);
        }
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
            process: std::process::id(),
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
        if self.is_inherited() {
            return (0..count).map(|_| Err(Error::Forked)).collect();
        }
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

        let mut rest = &mut results[..];
        let mut shares = shares.into_iter().map(|(backend, items)| {
            let first = count - rest.len();
            let results = rest.split_off_mut(..items).expect("the shares sum to the count");
            Share { backend, batch: batch_of(items), first, results }
        });

        // All the CPU's work starts from this thread. If it is one of rayon's, it must help that pool rather
        // than wait for it.
        let failed: Vec<_> = std::thread::scope(|scope| {
            let (own, job) = (shares.next(), &job);
            let others: Vec<_> =
                shares.map(|share| scope.spawn(move || self.run_share(job, share))).collect();
            let own = own.map(|share| self.run_share(job, share));
            let others =
                others.into_iter().map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)));
            own.into_iter().chain(others).filter_map(Result::err).collect()
        });
        for share in failed {
            // The CPU has no faults.
            let _ = self.run_share(&job, Share { backend: CPU, ..share });
        }
        results
    }

    fn is_inherited(&self) -> bool {
        self.process != std::process::id()
    }

    fn loads(&self, holds_secrets: bool) -> Vec<Load> {
        let eligible =
            if holds_secrets && !self.secrets_on_gpus { &self.ledgers[..=CPU] } else { &self.ledgers };
        eligible.iter().enumerate().filter_map(|(index, ledger)| ledger.load(index)).collect()
    }

    /// Gives the share back if its backend fails.
    fn run_share<'r, O: Runnable>(
        &self,
        job: &Job<'_, '_, O>,
        share: Share<'r, O>,
    ) -> Result<(), Share<'r, O>> {
        let Share { backend, batch, first, .. } = share;
        let ledger = &self.ledgers[backend];
        let (entry, start) = (ledger.enter(batch), Instant::now());
        let outcome: Result<usize, Fault> = match backend {
            #[cfg(kernels)]
            1.. => self.gpus[backend - 1].run(job, &self.cpu, first, share.results),
            _ => self.cpu.run(job, &self.cpu, first, share.results),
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
                Ok(())
            }
            Err(fault) => {
                ledger.update(|status| status.fault = Some(fault));
                Err(share)
            }
        }
    }
}

impl Drop for Engine {
    /// A forked child leaves its parent's pools and pinned memory alone: it has neither the threads nor the pages.
    fn drop(&mut self) {
        if self.is_inherited() {
            std::mem::forget(std::mem::replace(&mut self.cpu.workers, Workers::Caller));
            #[cfg(kernels)]
            std::mem::forget(std::mem::take(&mut self.gpus));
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
