//! SM2 and SM9: one GPU thread an item.

mod chunk;
mod operation;
mod plan;
mod sm2;
mod sm9;

use std::collections::VecDeque;

use chunk::InFlight;
pub use operation::DeviceOperation;

use super::CudaBackend;
use crate::backend::{Fault, Job, Runnable};
use crate::cpu::CpuBackend;
use crate::operation::Outcome;

/// A batch has this many chunks in flight: one being packed, one running, and one to take its place.
const CHUNKS_IN_FLIGHT: usize = 3;

impl CudaBackend {
    /// Runs the items from `first` on, one for each result. Returns how many it left to `cpu`.
    pub fn run<O: Runnable>(
        &self,
        job: &Job<'_, '_, O>,
        cpu: &CpuBackend,
        first: usize,
        mut results: &mut [Outcome<O>],
    ) -> Result<usize, Fault> {
        let chunk_items = self.chunk_items.unwrap_or(self.device.chunk_items());
        let pieces = plan::pieces(job, &self.packers, first..first + results.len(), chunk_items);
        let mut chunks = plan::chunks(&pieces, chunk_items);
        let mut in_flight: VecDeque<InFlight<'_>> = VecDeque::new();
        let mut left_to_cpu = 0;
        loop {
            while in_flight.len() < CHUNKS_IN_FLIGHT
                && let Some(chunk) = chunks.next()
            {
                in_flight.push_back(InFlight::start(job, &self.packers, chunk, self.take_stream()?)?);
            }
            let Some(mut oldest) = in_flight.pop_front() else { return Ok(left_to_cpu) };
            left_to_cpu += oldest.finish(job, &self.packers, cpu, &mut results)?;
            self.keep_stream(oldest.into_stream());
        }
    }
}
