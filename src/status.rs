//! What an engine reports of its backends.

use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::scheduler::{Batch, Load};

/// A kind of hardware.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BackendKind {
    /// SIMD lanes on a pool of threads.
    Cpu,
    /// One CUDA GPU.
    Cuda,
}

impl fmt::Display for BackendKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Cpu => "cpu",
            Self::Cuda => "cuda",
        })
    }
}

/// One of an engine's backends, and its counters since the engine was built.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BackendStatus {
    /// Its kind.
    pub kind: BackendKind,
    /// `cpu`, or `cuda:0` and so on.
    pub name: String,
    /// The number of threads, or the card's model.
    pub description: String,
    /// The instruction set, such as `avx512-ifma` or `sm_90`.
    pub isa: String,
    /// The batches, or shares of batches, that it has finished.
    pub batches: u64,
    /// The items that it has run, whatever their results.
    pub items: u64,
    /// The sum of the times that those batches took.
    pub busy: Duration,
    /// The batches that it failed, and that the CPU finished.
    pub fallbacks: u64,
    /// The failure that made the engine set it aside.
    pub fault: Option<String>,
}

impl BackendStatus {
    pub(crate) fn count(&mut self, items: usize, elapsed: Duration) {
        self.batches += 1;
        self.items += items as u64;
        self.busy += elapsed;
    }
}

/// A backend that an engine does not have.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MissingBackend {
    /// Its kind.
    pub kind: BackendKind,
    /// Why not.
    pub reason: String,
}

impl fmt::Display for MissingBackend {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "no {} backend: {}", self.kind, self.reason)
    }
}

/// Locks state that no panic can leave half updated.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A backend's counters, and the work that it has in hand.
pub(crate) struct Ledger(Mutex<(BackendStatus, Vec<Batch>)>);

impl Ledger {
    pub fn new(kind: BackendKind, name: String, description: String, isa: String) -> Self {
        let status = BackendStatus {
            kind,
            name,
            description,
            isa,
            batches: 0,
            items: 0,
            busy: Duration::ZERO,
            fallbacks: 0,
            fault: None,
        };
        Self(Mutex::new((status, Vec::new())))
    }

    pub fn status(&self) -> BackendStatus {
        lock(&self.0).0.clone()
    }

    /// `None` once the backend is set aside.
    pub fn load(&self, index: usize) -> Option<Load> {
        let (status, queued) = &*lock(&self.0);
        status.fault.is_none().then(|| Load::new(index, status.kind, queued.clone()))
    }

    /// Counts `batch` as queued until the entry is dropped.
    pub fn enter(&self, batch: Batch) -> Entry<'_> {
        let queued = &mut lock(&self.0).1;
        queued.push(batch);
        Entry { ledger: self, batch, started_alone: queued.len() == 1 }
    }

    pub fn set_aside(&self, fault: String) {
        log::warn!("{} failed and is set aside; the CPU finishes its batch: {fault}", self.status().name);
        self.update(|status| {
            status.fallbacks += 1;
            status.fault.get_or_insert(fault);
        });
    }

    pub fn update(&self, change: impl FnOnce(&mut BackendStatus)) {
        change(&mut lock(&self.0).0);
    }
}

pub(crate) struct Entry<'a> {
    ledger: &'a Ledger,
    batch: Batch,
    started_alone: bool,
}

impl Entry<'_> {
    /// Whether other work was in hand at the start, or is now.
    pub fn overlapped(&self) -> bool {
        !self.started_alone || lock(&self.ledger.0).1.len() > 1
    }
}

impl Drop for Entry<'_> {
    fn drop(&mut self) {
        let queued = &mut lock(&self.ledger.0).1;
        if let Some(position) = queued.iter().position(|batch| *batch == self.batch) {
            queued.swap_remove(position);
        }
    }
}
