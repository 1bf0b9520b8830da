//! What the CPU and a GPU have in common.

use smaccel_base::internals::Seed;

use crate::cpu::CpuOperation;
use crate::operation::{ItemAt, Operation};

/// An operation that every backend in this build can run.
#[cfg(kernels)]
pub trait Runnable: CpuOperation + crate::cuda::DeviceOperation {}
#[cfg(kernels)]
impl<O: CpuOperation + crate::cuda::DeviceOperation> Runnable for O {}

/// An operation that every backend in this build can run.
#[cfg(not(kernels))]
pub trait Runnable: CpuOperation {}
#[cfg(not(kernels))]
impl<O: CpuOperation> Runnable for O {}

/// One batch, as all of its backends see it.
pub struct Job<'j, 'a, O: Operation> {
    pub operation: &'j O,
    pub item: &'j ItemAt<'j, 'a, O>,
    pub seed: &'j Seed,
}

/// Why a GPU could not finish its share. The CPU then runs it.
pub type Fault = String;
