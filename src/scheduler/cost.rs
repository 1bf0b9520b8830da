//! What one operation costs on one backend.

use super::Batch;
use crate::BackendKind;

/// Hashing this many bytes takes about as long as one item's arithmetic.
const BYTES_PER_UNIT: f64 = 4096.0;

/// A batch's size: its items, with long ones counting for more.
pub fn units(batch: &Batch) -> f64 {
    batch.items as f64 + batch.bytes as f64 / BYTES_PER_UNIT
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
    pub fn guess(kind: BackendKind) -> Self {
        let (fixed, per_unit) = match kind {
            BackendKind::Cpu => (300e-6, 10e-6),
            BackendKind::Cuda => (4e-3, 0.3e-6),
        };
        Self { fixed, per_unit, observations: 0 }
    }

    pub fn seconds(&self, units: f64) -> f64 {
        self.fixed + self.per_unit * units
    }

    /// Corrects the two costs by factors, each in proportion to its part in the prediction. So small batches
    /// teach the fixed cost, large ones the cost per unit, and neither can become negative.
    pub fn learn(&mut self, units: f64, seconds: f64) {
        let predicted = self.seconds(units);
        let mut error = (seconds.max(1e-9) / predicted).ln();
        // The first batch also builds tables, so the second may overrule it. Later, a stall may be noise,
        // but a batch that took under half its time cannot be.
        if self.observations >= 2 && error > -2f64.ln() {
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
