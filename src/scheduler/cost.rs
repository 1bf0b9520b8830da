//! What one operation costs on one backend.

use super::Batch;
use crate::BackendKind;

/// Hashing this many bytes takes about as long as one item's arithmetic.
const BYTES_PER_UNIT: f64 = 4096.0;

/// A packet's key and checks take about as long as this many of its bytes.
const BYTES_PER_PACKET: f64 = 64.0;

/// A batch's size: its items, with long ones counting for more.
pub fn units(batch: &Batch) -> f64 {
    let item = if batch.is_bulk { BYTES_PER_PACKET } else { BYTES_PER_UNIT };
    (batch.items as f64 * item + batch.bytes as f64) / BYTES_PER_UNIT
}

/// Seconds = `fixed` + `per_unit` · units.
#[derive(Clone, Copy, Debug)]
pub struct Cost {
    pub fixed: f64,
    pub per_unit: f64,
    pub observations: u32,
}

impl Cost {
    /// A guess that sends batches of some hundreds of items to a GPU, until measurements replace it.
    pub fn guess(kind: BackendKind, batch: &Batch) -> Self {
        let (fixed, per_unit) = match (kind, batch.is_bulk) {
            (BackendKind::Cpu, false) => (300e-6, 10e-6),
            (BackendKind::Cuda, false) => (4e-3, 0.3e-6),
            (BackendKind::Cpu, true) => (2e-6, 0.2e-6),
            (BackendKind::Cuda, true) => (200e-6, 0.25e-6),
        };
        Self { fixed, per_unit, observations: 0 }
    }

    /// The first batch also allocates, and builds tables.
    pub fn is_measured(&self) -> bool {
        self.observations >= 2
    }

    pub fn seconds(&self, units: f64) -> f64 {
        self.fixed + self.per_unit * units
    }

    /// Corrects the two costs by factors, each in proportion to its part in the prediction. So small batches
    /// teach the fixed cost, large ones the cost per unit, and neither can become negative.
    pub fn learn(&mut self, units: f64, seconds: f64) {
        let predicted = self.seconds(units);
        let mut error = (seconds.max(1e-9) / predicted).ln();
        // The second batch may overrule the first. Later, a stall may be noise,
        // but a batch that took under half its time cannot be.
        if self.is_measured() && error > -2f64.ln() {
            error = 0.4 * error.min(2f64.ln());
        }
        let (fixed_part, unit_part) = (self.fixed / predicted, 1.0 - self.fixed / predicted);
        let step = error / (fixed_part * fixed_part + unit_part * unit_part);
        self.fixed *= (step * fixed_part).exp();
        self.per_unit *= (step * unit_part).exp();
        // A large step overshoots, so scale both back onto the target.
        let scale = predicted * error.exp() / self.seconds(units);
        (self.fixed, self.per_unit) = ((self.fixed * scale).max(1e-6), (self.per_unit * scale).max(1e-10));
        self.observations = self.observations.saturating_add(1);
    }
}
