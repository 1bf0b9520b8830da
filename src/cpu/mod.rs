//! The CPU backend: groups of eight items across SIMD lanes, and tasks of groups across threads.

mod calibrate;
mod sm2;
mod sm4;
mod sm9;
mod sm9_verify;
mod workers;

use arrayvec::ArrayVec;
pub use calibrate::batch_isa;
use smaccel_base::internals::Streams;
use smaccel_curve::internals::{Isa, MAX_LANES, PerLane};
pub use workers::Workers;

use crate::BackendKind;
use crate::backend::Job;
use crate::identity_cache::IdentityCache;
use crate::operation::{Described, Outcome};
use crate::status::Ledger;

/// The most items that a thread takes at once.
const TASK_ITEMS: usize = 8 * MAX_LANES;

pub trait CpuOperation: Described {
    /// Runs up to eight items.
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], streams: Streams<'_>) -> PerLane<Outcome<Self>>;

    /// Runs up to [`TASK_ITEMS`] items.
    fn run_task(
        &self,
        cpu: &CpuBackend,
        items: &[Self::Item<'_>],
        streams: Streams<'_>,
        results: &mut [Outcome<Self>],
    ) {
        for (group, (items, results)) in
            items.chunks(MAX_LANES).zip(results.chunks_mut(MAX_LANES)).enumerate()
        {
            for (result, outcome) in
                results.iter_mut().zip(self.run_lanes(cpu.isa, items, streams.skip(group * MAX_LANES)))
            {
                *result = outcome;
            }
        }
    }
}

fn map<T: Copy, U>(items: &[T], part: impl Fn(T) -> U) -> PerLane<U> {
    items.iter().copied().map(part).collect()
}

pub struct CpuBackend {
    pub isa: Isa,
    pub workers: Workers,
    pub cache: IdentityCache,
}

impl CpuBackend {
    pub fn new(isa: Isa, threads: usize, cache: IdentityCache) -> Result<Self, rayon::ThreadPoolBuildError> {
        let workers =
            if threads == 0 { Workers::ambient("smaccel")? } else { Workers::new("smaccel", threads)? };
        Ok(Self { isa, workers, cache })
    }

    pub fn ledger(&self) -> Ledger {
        let description = match self.workers.count() {
            1 => "1 thread".into(),
            threads => format!("{threads} threads"),
        };
        Ledger::new(BackendKind::Cpu, "cpu".into(), description, self.isa.name().into())
    }

    /// Runs the items from `first` on, one for each result.
    pub fn run<O: CpuOperation>(&self, job: &Job<'_, '_, O>, first: usize, results: &mut [Outcome<O>]) {
        // Several tasks a thread, so that none waits long for the last.
        let task_items = (results.len() / (4 * self.workers.count()))
            .next_multiple_of(MAX_LANES)
            .clamp(MAX_LANES, TASK_ITEMS);
        self.workers.for_each_chunk(results, task_items, |task, results| {
            let first = first + task * task_items;
            let items: ArrayVec<_, TASK_ITEMS> = (first..first + results.len()).map(job.item).collect();
            job.operation.run_task(self, &items, job.seed.streams(first), results);
        });
    }
}
