//! Runs batches on the backends that the scheduler chooses, and keeps their counters.

mod items;
mod packets;

use std::convert::Infallible;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Mutex;
use std::time::Instant;

use crate::backend::Fault;
use crate::cpu::{CpuBackend, Workers};
use crate::cuda::CudaBackend;
use crate::process::Process;
use crate::scheduler::{Batch, Load, Observation, Placement, Scheduler};
use crate::status::{Ledger, lock};
use crate::{BackendKind, MissingBackend};

/// The CPU's place among the backends.
const CPU: usize = 0;

/// A batch's size in bytes is estimated from this many items.
const SAMPLED_ITEMS: usize = 256;

/// A batch, or the part of one that a backend runs.
trait Share: Send + Sized {
    /// What a GPU that fails leaves for the CPU.
    type Unfinished: Send;

    fn len(&self) -> usize;
    fn split_front(&mut self, items: usize) -> Self;
    fn run_on_cpu(self, cpu: &CpuBackend);

    /// Returns how many items it left to the CPU, which has run them.
    fn run_on_gpu(self, gpu: &CudaBackend, cpu: &CpuBackend) -> Result<usize, (Fault, Self::Unfinished)>;

    fn finish_on_cpu(unfinished: Self::Unfinished, cpu: &CpuBackend);
}

pub struct Dispatcher {
    pub cpu: CpuBackend,
    pub gpus: Vec<CudaBackend>,
    /// The CPU's, then each GPU's.
    pub ledgers: Vec<Ledger>,
    pub missing: Vec<MissingBackend>,
    pub secrets_on_gpus: bool,
    pub process: Process,
    scheduler: Box<dyn Scheduler>,
}

impl Dispatcher {
    pub fn new(
        cpu: CpuBackend,
        found: Vec<Result<CudaBackend, Fault>>,
        scheduler: Box<dyn Scheduler>,
        secrets_on_gpus: bool,
    ) -> Self {
        let (mut gpus, mut missing) = (Vec::new(), Vec::new());
        for gpu in found {
            match gpu {
                Ok(gpu) => gpus.push(gpu),
                Err(reason) => missing.push(MissingBackend { kind: BackendKind::Cuda, reason }),
            }
        }
        let ledgers = [cpu.ledger()].into_iter().chain(gpus.iter().map(CudaBackend::ledger)).collect();
        Self { cpu, gpus, ledgers, missing, secrets_on_gpus, process: Process::current(), scheduler }
    }

    /// The GPUs that can expect batches of an operation with a kernel.
    pub fn usable_gpus(&self, holds_secrets: bool) -> usize {
        if holds_secrets && !self.secrets_on_gpus || self.scheduler.requires() == Some(BackendKind::Cpu) {
            return 0;
        }
        self.ledgers[CPU + 1..].iter().filter(|ledger| ledger.status().fault.is_none()).count()
    }

    /// Shares `whole` out as the scheduler says, and has the CPU finish the share of any GPU that fails.
    fn run<S: Share>(&self, mut whole: S, may_use_gpus: bool, batch_of: impl Fn(usize) -> Batch + Sync) {
        let counts = self.place(&batch_of(whole.len()), may_use_gpus);
        let shares = counts.into_iter().map(|(backend, items)| (backend, whole.split_front(items)));
        let failed = together(shares, |(backend, share)| {
            let batch = batch_of(share.len());
            if backend == CPU {
                self.record_on_cpu(batch, || share.run_on_cpu(&self.cpu));
                return None;
            }
            let outcome =
                self.record(backend, batch, || share.run_on_gpu(&self.gpus[backend - 1], &self.cpu));
            let (fault, unfinished) = outcome.err()?;
            self.ledgers[backend].set_aside(fault);
            Some((batch, unfinished))
        });
        for (batch, unfinished) in failed {
            self.record_on_cpu(batch, || S::finish_on_cpu(unfinished, &self.cpu));
        }
    }

    /// Each backend that gets a share of `batch`, and how many items.
    fn place(&self, batch: &Batch, may_use_gpus: bool) -> Vec<(usize, usize)> {
        let eligible = if may_use_gpus { &self.ledgers } else { &self.ledgers[..=CPU] };
        let loads: Vec<Load> =
            eligible.iter().enumerate().filter_map(|(index, ledger)| ledger.load(index)).collect();
        let placement = despite_panics(|| self.scheduler.place(batch, &loads));
        placement.unwrap_or(Placement::on(CPU)).counts(batch.items, &loads)
    }

    /// Counts and times `work`, which returns how many of the items it left to the CPU.
    fn record<E>(
        &self,
        backend: usize,
        batch: Batch,
        work: impl FnOnce() -> Result<usize, E>,
    ) -> Result<(), E> {
        let ledger = &self.ledgers[backend];
        let (entry, start) = (ledger.enter(batch), Instant::now());
        let outcome = work();
        let (elapsed, overlapped) = (start.elapsed(), entry.overlapped());
        drop(entry);

        let left_to_cpu = outcome?;
        ledger.update(|status| status.count(batch.items - left_to_cpu, elapsed));
        if left_to_cpu > 0 {
            self.ledgers[CPU].update(|status| status.items += left_to_cpu as u64);
        }
        despite_panics(|| self.scheduler.observe(&Observation::new(batch, backend, elapsed, overlapped)));
        Ok(())
    }

    fn record_on_cpu(&self, batch: Batch, work: impl FnOnce()) {
        let Ok(()) = self.record::<Infallible>(CPU, batch, || {
            work();
            Ok(0)
        });
    }
}

/// A scheduler only advises, so a batch goes on without one that panics.
fn despite_panics<T>(call: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(call)).inspect_err(|_| log::error!("the scheduler panicked")).ok()
}

/// The mean of `bytes` over a sample of `count` items, which is not 0.
fn mean_bytes(count: usize, bytes: impl Fn(usize) -> usize) -> f64 {
    let samples = (0..count).step_by(count.div_ceil(SAMPLED_ITEMS));
    samples.clone().map(|index| bytes(index) as f64).sum::<f64>() / samples.len() as f64
}

/// Runs the shares at once, and collects what they leave for the CPU.
fn together<S: Send, Left: Send>(
    shares: impl ExactSizeIterator<Item = S>,
    run: impl Fn(S) -> Option<Left> + Sync,
) -> Vec<Left> {
    if shares.len() == 1 {
        return shares.filter_map(run).collect();
    }
    let (shares, left): (Vec<_>, _) = (shares.map(Some).map(Mutex::new).collect(), Mutex::new(Vec::new()));
    on_threads(shares.len(), &|index| {
        let unfinished = lock(&shares[index]).take().and_then(&run);
        lock(&left).extend(unfinished);
    });
    std::mem::take(&mut lock(&left))
}

/// Runs task 0 on this thread, and the others on one each.
///
/// All the CPU's work starts from this thread. If it is one of rayon's, it must help that pool rather than wait
/// for it.
fn on_threads(count: usize, task: &(dyn Fn(usize) + Sync)) {
    std::thread::scope(|scope| {
        let others: Vec<_> = (1..count).map(|index| scope.spawn(move || task(index))).collect();
        task(0);
        others.into_iter().for_each(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)));
    });
}

impl Drop for Dispatcher {
    /// A forked child leaves its parent's pools and pinned memory alone: it has neither the threads nor the pages.
    fn drop(&mut self) {
        if !self.process.is_current() {
            std::mem::forget(std::mem::replace(&mut self.cpu.workers, Workers::Caller));
            std::mem::forget(std::mem::take(&mut self.gpus));
        }
    }
}
