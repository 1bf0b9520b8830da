//! The schedulers that learn nothing.

use super::{Batch, Load, Placement, Scheduler};
use crate::BackendKind;

/// The backend of this kind with the fewest items in hand, or the CPU if none is offered.
fn least_loaded(kind: BackendKind, loads: &[Load]) -> Placement {
    let queued_items = |load: &&Load| load.queued.iter().map(|batch| batch.items).sum::<usize>();
    Placement::on(
        loads.iter().filter(|load| load.kind == kind).min_by_key(queued_items).map_or(0, |load| load.backend),
    )
}

/// Runs every batch on one kind of backend. An engine without that kind does not build.
///
/// The CPU still takes what a GPU must not or cannot: secrets under
/// [`keep_secrets_off_gpus`](crate::EngineBuilder::keep_secrets_off_gpus), items of over 1 MiB, SM4 in GCM
/// and XTS, CBC encryption of a packet of over 64 KiB, and everything after a fault. [`Engine::backends`](crate::Engine::backends) counts those.
///
/// ```
/// use smaccel::{BackendKind, Engine, scheduler::Always};
///
/// match Engine::builder().scheduler(Always::new(BackendKind::Cuda)).build() {
///     Ok(engine) => println!("batches run on {}", engine.backends()[1].description),
///     Err(error) => println!("{error}"),
/// }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Always(BackendKind);

impl Always {
    /// The scheduler for `kind`.
    pub fn new(kind: BackendKind) -> Self {
        Self(kind)
    }
}

impl Scheduler for Always {
    fn place(&self, _: &Batch, loads: &[Load]) -> Placement {
        least_loaded(self.0, loads)
    }

    fn requires(&self) -> Option<BackendKind> {
        Some(self.0)
    }
}

/// Runs large batches on a GPU, if there is one, and small ones on the CPU.
#[derive(Clone, Copy, Debug)]
pub struct Threshold(usize);

impl Threshold {
    /// The scheduler for which a batch of `items` or more is large. Packets count as items, whatever their lengths.
    pub fn new(items: usize) -> Self {
        Self(items)
    }
}

impl Scheduler for Threshold {
    fn place(&self, batch: &Batch, loads: &[Load]) -> Placement {
        least_loaded(if batch.items >= self.0 { BackendKind::Cuda } else { BackendKind::Cpu }, loads)
    }
}
