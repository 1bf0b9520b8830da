//! Several threads feed one GPU, as one could not check and describe short packets as fast as the link carries them.
//!
//! A batch is cut into pieces of about a chunk. Each feeder takes the next piece when it has room, plans it, and runs
//! it through a pipeline of its own.

use std::collections::VecDeque;
use std::iter;
use std::sync::Mutex;

use crate::backend::Fault;
use crate::cuda::CudaBackend;
use crate::status::lock;

/// For all feeders together: one going up, one coming down, and the rest to hide the kernel and the planning.
pub const CHUNKS_IN_FLIGHT: usize = 6;

/// One feeder's planned packets.
pub struct Backlog<'s, T> {
    supply: &'s (dyn Fn() -> Option<Vec<T>> + Sync),
    pub chunks_in_flight: usize,
    pub waiting: VecDeque<T>,
    pub left_to_cpu: Vec<T>,
}

impl<T> Backlog<'_, T> {
    /// Plans another piece, if there is one. None may be waiting.
    pub fn refill(&mut self) -> Option<()> {
        (self.supply)().map(|planned| self.waiting = planned.into())
    }

    /// Plans pieces until a packet is waiting.
    pub fn await_packet(&mut self) -> Option<()> {
        while self.waiting.is_empty() {
            self.refill()?;
        }
        Some(())
    }
}

impl CudaBackend {
    /// Adds to `left` what `run` left to the CPU, and after a fault, all else that is not done.
    pub(super) fn feed<P: Send, T: Send>(
        &self,
        pieces: Vec<P>,
        plan: impl Fn(P) -> Vec<T> + Sync,
        run: impl Fn(&mut Backlog<'_, T>) -> Result<(), Fault> + Sync,
        left: &mut Vec<T>,
    ) -> Result<(), Fault> {
        let most = pieces.len().min(self.packers.count());
        let feeders = (1..=most).rfind(|&count| CHUNKS_IN_FLIGHT.is_multiple_of(count)).unwrap_or(1);
        let pieces = Mutex::new(pieces.into_iter());
        let next_piece = || lock(&pieces).next();
        let supply = || next_piece().map(&plan);
        let backlog = |_| Backlog {
            supply: &supply,
            chunks_in_flight: CHUNKS_IN_FLIGHT / feeders,
            waiting: VecDeque::new(),
            left_to_cpu: Vec::new(),
        };
        let mut feeders: Vec<_> = (0..feeders).map(backlog).map(|backlog| (backlog, Ok(()))).collect();
        self.packers.for_each_chunk(&mut feeders, 1, |_, feeder| feeder[0].1 = run(&mut feeder[0].0));

        let mut first_fault = Ok(());
        for (backlog, outcome) in feeders {
            left.extend(backlog.left_to_cpu.into_iter().chain(backlog.waiting));
            first_fault = first_fault.and(outcome);
        }
        left.extend(iter::from_fn(supply).flatten());
        first_fault
    }
}
