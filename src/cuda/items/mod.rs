//! Operations that take one GPU thread an item.

mod chunk;
mod key_tables;
mod operation;
mod plan;
pub mod sm2;
pub mod sm9;

use std::mem::MaybeUninit;

use chunk::ItemWork;
pub use operation::{DeviceOperation, Items, Launch, agreement};

use super::CudaBackend;
use crate::backend::{Fault, Job};
use crate::cpu::CpuBackend;
use crate::operation::Outcome;

impl CudaBackend {
    /// Runs the items from `first` on, and writes each result. Returns how many it left to `cpu`, or after a fault,
    /// how many results at the end it has not written.
    pub fn run_items<O: DeviceOperation>(
        &self,
        job: &Job<'_, '_, O>,
        cpu: &CpuBackend,
        first: usize,
        results: &mut [MaybeUninit<Outcome<O>>],
    ) -> Result<usize, (Fault, usize)> {
        let (workers, chunk_items) = (&*self.packers, self.chunk_items.unwrap_or(self.device.chunk_items()));
        let pieces = &plan::pieces(job, workers, first..first + results.len(), chunk_items);
        let mut work = ItemWork { job, workers, cpu, chunk_items, pieces, results, left_to_cpu: 0 };
        self.run_pipeline(&mut work).map(|()| work.left_to_cpu).map_err(|fault| (fault, work.results.len()))
    }
}
