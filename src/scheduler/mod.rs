//! Policies that place batches on backends.
//!
//! [`Learning`] is the default, [`Threshold`] and [`Always`] are fixed, and you can supply your own:
//!
//! ```
//! use smaccel::scheduler::{Batch, Load, Placement, Scheduler};
//!
//! /// Sends each batch to the backend with the fewest batches in hand.
//! struct ShortestQueue;
//!
//! impl Scheduler for ShortestQueue {
//!     fn place(&self, _: &Batch, loads: &[Load]) -> Placement {
//!         Placement::on(loads.iter().min_by_key(|load| load.queued.len()).map_or(0, |load| load.backend))
//!     }
//! }
//!
//! let engine = smaccel::Engine::builder().scheduler(ShortestQueue).build()?;
//! # Ok::<(), smaccel::BuildError>(())
//! ```

mod cost;
mod fixed;
mod learning;

use std::time::Duration;

pub use fixed::{Always, Threshold};
pub use learning::Learning;

use crate::BackendKind;

/// Chooses where each batch runs. It sees sizes and loads, never an item. If it panics, that batch runs on the CPU.
pub trait Scheduler: Send + Sync {
    /// Places `batch` on some of `loads`: the backends that may run it, of which the first is the CPU.
    fn place(&self, batch: &Batch, loads: &[Load]) -> Placement;

    /// Hears of each batch, or share of one, that a backend has finished.
    fn observe(&self, _observation: &Observation) {}

    /// A kind of backend without which the engine must not start.
    fn requires(&self) -> Option<BackendKind> {
        None
    }
}

/// A batch, as a scheduler sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Batch {
    /// The operation's name, such as `sm9-verify`.
    pub operation: &'static str,
    /// The number of items.
    pub items: usize,
    /// The bytes of its identities, messages and derived keys, estimated from a sample.
    pub bytes: usize,
    /// Whether its time goes on its bytes, as a cipher's does, rather than on each item's arithmetic.
    pub is_bulk: bool,
}

impl Batch {
    /// A batch, for testing a scheduler.
    pub fn new(operation: &'static str, items: usize, bytes: usize) -> Self {
        Self { operation, items, bytes, is_bulk: false }
    }

    /// A batch of packets, for testing a scheduler.
    pub fn bulk(operation: &'static str, items: usize, bytes: usize) -> Self {
        Self { operation, items, bytes, is_bulk: true }
    }
}

/// A backend, as a scheduler sees it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Load {
    /// Its place in [`Engine::backends`](crate::Engine::backends).
    pub backend: usize,
    /// Its kind.
    pub kind: BackendKind,
    /// The batches that it has been given and has not finished.
    pub queued: Vec<Batch>,
}

impl Load {
    /// A load, for testing a scheduler.
    pub fn new(backend: usize, kind: BackendKind, queued: Vec<Batch>) -> Self {
        Self { backend, kind, queued }
    }
}

/// How long a backend took.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Observation {
    /// The batch, or this backend's share of it.
    pub batch: Batch,
    /// The backend's place in [`Engine::backends`](crate::Engine::backends).
    pub backend: usize,
    /// From the first item's packing to the last one's result.
    pub elapsed: Duration,
    /// Whether the backend had other work at the same time.
    pub overlapped: bool,
}

impl Observation {
    /// An observation, for testing a scheduler.
    pub fn new(batch: Batch, backend: usize, elapsed: Duration, overlapped: bool) -> Self {
        Self { batch, backend, elapsed, overlapped }
    }
}

/// Where a batch runs. If it names no backend that was offered, the batch runs on the CPU.
#[derive(Clone, Debug, PartialEq)]
pub struct Placement(Vec<(usize, f64)>);

impl Placement {
    /// The whole batch on one backend.
    pub fn on(backend: usize) -> Self {
        Self(vec![(backend, 1.0)])
    }

    /// Shares for several backends, in proportion to their weights.
    pub fn split(weights: impl IntoIterator<Item = (usize, f64)>) -> Self {
        Self(weights.into_iter().collect())
    }

    /// Each backend that gets some of a batch of `items`, and how many.
    pub fn counts(&self, items: usize, loads: &[Load]) -> Vec<(usize, usize)> {
        let weight_of = |backend: usize| -> f64 {
            let usable = self.0.iter().filter(|share| share.0 == backend && share.1 > 0.0);
            usable.map(|share| share.1).sum::<f64>().min(f64::from(f32::MAX))
        };
        let total: f64 = loads.iter().map(|load| weight_of(load.backend)).sum();
        if total == 0.0 {
            return vec![(0, items)];
        }
        // The running sum ends at `total` exactly, so the last boundary is `items`.
        let (mut weight, mut placed) = (0.0, 0);
        let shares = loads.iter().map(|load| {
            weight += weight_of(load.backend);
            let boundary = (weight / total * items as f64).round() as usize;
            (load.backend, boundary - std::mem::replace(&mut placed, boundary))
        });
        shares.filter(|share| share.1 > 0).collect()
    }
}
