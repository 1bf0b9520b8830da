//! Operations that take one GPU thread an item.

mod chunk;
mod operation;
mod plan;
pub mod sm2;
pub mod sm9;

use chunk::ItemWork;
pub use operation::{DeviceOperation, Items, Launch, agreement};

use super::CudaBackend;
use crate::backend::{Fault, Job};
use crate::cpu::CpuBackend;
use crate::operation::Outcome;

impl CudaBackend {
    /// Runs the items from `first` on, one for each result. Returns how many it left to `cpu`.
    pub fn run_items<O: DeviceOperation>(
        &self,
        job: &Job<'_, '_, O>,
        cpu: &CpuBackend,
        first: usize,
        results: &mut [Outcome<O>],
    ) -> Result<usize, Fault> {
        let (workers, chunk_items) = (&*self.packers, self.chunk_items.unwrap_or(self.device.chunk_items()));
        let pieces = &plan::pieces(job, workers, first..first + results.len(), chunk_items);
        let mut work = ItemWork { job, workers, cpu, chunk_items, pieces, results, left_to_cpu: 0 };
        self.run_pipeline(&mut work).map(|()| work.left_to_cpu)
    }
}
