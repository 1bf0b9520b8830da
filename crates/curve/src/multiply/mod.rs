//! The parts of scalar multiplication that serve any group.

pub mod comb;
#[cfg(any(target_arch = "x86_64", feature = "test-hooks"))]
pub mod cross_lane;
pub mod fixed_base;
pub mod precomputed;
mod prefetch;
pub mod recode;
mod scan;

pub use prefetch::prefetch_vartime;
pub use scan::scan;

use crate::field::Coords;

pub trait Group: Coords {
    fn add(&self, other: &Self) -> Self;
    fn double(&self) -> Self;
    fn neg(&self) -> Self;
}
