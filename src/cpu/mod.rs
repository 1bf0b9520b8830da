//! The CPU backend: groups of items across SIMD lanes, and tasks of groups across threads.

mod calibrate;
mod sm4;
mod workers;

use arrayvec::ArrayVec;
pub use calibrate::batch_isa;
use smaccel_base::internals::Streams;
use smaccel_curve::internals::{Isa, PerLane};
pub use workers::Workers;

use crate::backend::Job;
use crate::identity_cache::IdentityCache;
use crate::operation::{Described, Outcome};
use crate::status::Ledger;
use crate::{BackendKind, Error, Operation};

/// The most items that a thread takes at once.
pub const TASK_ITEMS: usize = 64;

/// One group's results, in order.
pub trait Outcomes<O: Operation>: IntoIterator<Item = Outcome<O>> {}

impl<O: Operation, I: IntoIterator<Item = Outcome<O>>> Outcomes<O> for I {}

pub trait CpuOperation: Described {
    /// Runs one group: no more items than the operation has lanes.
    fn run_lanes(&self, isa: Isa, items: &[Self::Item<'_>], streams: Streams<'_>) -> impl Outcomes<Self>;

    /// Runs up to [`TASK_ITEMS`] items.
    fn run_task(
        &self,
        cpu: &CpuBackend,
        items: &[Self::Item<'_>],
        streams: Streams<'_>,
        results: &mut [Outcome<Self>],
    ) {
        let lanes = Self::DESCRIPTOR.lanes;
        for (group, (items, results)) in items.chunks(lanes).zip(results.chunks_mut(lanes)).enumerate() {
            for (result, outcome) in
                results.iter_mut().zip(self.run_lanes(cpu.isa, items, streams.skip(group * lanes)))
            {
                *result = outcome;
            }
        }
    }
}

pub fn all_ok<T>(values: PerLane<T>) -> PerLane<Result<T, Error>> {
    values.into_iter().map(Ok).collect()
}

pub fn map<T: Copy, U>(items: &[T], part: impl Fn(T) -> U) -> PerLane<U> {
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
        const { assert!(TASK_ITEMS.is_multiple_of(O::DESCRIPTOR.lanes), "a task is whole groups") };
        let lanes = O::DESCRIPTOR.lanes;
        // Several tasks a thread, so that none waits long for the last.
        let task_items =
            (results.len() / (4 * self.workers.count())).next_multiple_of(lanes).clamp(lanes, TASK_ITEMS);
        self.workers.for_each_chunk(results, task_items, |task, results| {
            let first = first + task * task_items;
            let items: ArrayVec<_, TASK_ITEMS> = (first..first + results.len()).map(job.item).collect();
            job.operation.run_task(self, &items, job.seed.streams(first), results);
        });
    }
}
