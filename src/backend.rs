//! What the CPU and a GPU have in common.

use std::mem::MaybeUninit;

use smaccel_base::internals::Seed;

use crate::cpu::{CpuBackend, CpuOperation};
use crate::cuda::CudaBackend;
use crate::operation::{ItemAt, Operation, Outcome};

/// Runs a job's items from a place on, one for each result. It returns how many it left to the CPU, or
/// after a fault, how many results at the end it has not written.
pub type RunOnGpu<O> = fn(
    &CudaBackend,
    &Job<'_, '_, O>,
    &CpuBackend,
    usize,
    &mut [MaybeUninit<Outcome<O>>],
) -> Result<usize, (Fault, usize)>;

/// An operation, and the backends that can run it. `operation!` implements it.
pub trait Runnable: CpuOperation {
    /// `None` if the operation has no kernel, or this build has none.
    const ON_GPU: Option<RunOnGpu<Self>> = None;
}

/// One batch, as all of its backends see it.
pub struct Job<'j, 'a, O: Operation> {
    pub operation: &'j O,
    pub item: &'j ItemAt<'j, 'a, O>,
    pub seed: &'j Seed,
}

/// Why a GPU could not finish its share. The CPU then runs it.
pub type Fault = String;
