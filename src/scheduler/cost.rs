//! What one operation costs on one backend.
//!
//! No line fits: a GPU's time is flat until it is full, and the CPU's climbs in steps of lanes, cores and caches. So
//! each size of batch has an estimate of its own, kept as a factor on a guess that gives the shape between them.

use std::collections::BTreeMap;

use super::Batch;
use crate::BackendKind;

/// Hashing this many bytes takes about as long as one item's arithmetic.
const BYTES_PER_UNIT: f64 = 4096.0;

/// A packet's key and checks take about as long as this many of its bytes.
const BYTES_PER_PACKET: f64 = 64.0;

/// The most by which each of a size's first batches may raise its estimate. They also build tables, load kernels and
/// pin memory, so a slow one is believed only once it has been repeated.
const FIRST_RISES: [f64; 3] = [1.25, 4.0, f64::INFINITY];

/// A trial may raise it by this much, as it only confirms what was expected, and another would cost as much.
const TRIAL_RISE: f64 = 2.0;

/// A later batch's weight, and the most that it counts for, as a stall may be noise.
const LATER_WEIGHT: f64 = 0.3;
const LATER_RISE: f64 = 2.0;

/// A batch that took under this share of its estimate cannot be noise, and replaces it.
const CLEAR_FALL: f64 = 0.75;

/// A batch's size: its items, with long ones counting for more.
pub fn units(batch: &Batch) -> f64 {
    let item = if batch.is_bulk { BYTES_PER_PACKET } else { BYTES_PER_UNIT };
    (batch.items as f64 * item + batch.bytes as f64) / BYTES_PER_UNIT
}

/// Sizes share an estimate within half an octave.
fn class(units: f64) -> i32 {
    (2.0 * units.max(1.0 / BYTES_PER_UNIT).log2()).round() as i32
}

/// Seconds, before anything is measured. They send batches of some hundreds of items to a GPU, and no packets.
#[derive(Debug)]
struct Guess {
    fixed: f64,
    per_unit: f64,
    /// What the operation's first batch takes besides.
    start: f64,
}

#[derive(Debug)]
struct Estimate {
    factor: f64,
    /// The least factor of its first batches.
    least: f64,
    samples: usize,
}

/// A backend's dealings with one size.
#[derive(Debug, Default)]
pub struct History {
    pub batches: usize,
    /// The seconds of such work that went elsewhere since it last had some.
    pub passed_over: f64,
    pub is_on_trial: bool,
}

#[derive(Debug)]
pub struct Cost {
    guess: Guess,
    estimates: BTreeMap<i32, Estimate>,
    histories: BTreeMap<i32, History>,
    /// Until it is measured, the sizes at which it looks promising share one, so that a mixed load soon tries it.
    pub untried: History,
    has_run: bool,
}

impl Cost {
    pub fn new(kind: BackendKind, batch: &Batch) -> Self {
        let (fixed, per_unit, start) = match (kind, batch.is_bulk) {
            (BackendKind::Cpu, false) => (300e-6, 10e-6, 2e-3),
            (BackendKind::Cuda, false) => (4e-3, 0.3e-6, 20e-3),
            (BackendKind::Cpu, true) => (2e-6, 0.2e-6, 0.0),
            (BackendKind::Cuda, true) => (200e-6, 0.25e-6, 5e-3),
        };
        let guess = Guess { fixed, per_unit, start };
        Self {
            guess,
            estimates: BTreeMap::new(),
            histories: BTreeMap::new(),
            untried: History::default(),
            has_run: false,
        }
    }

    pub fn guess(&self, units: f64) -> f64 {
        self.guess.fixed + self.guess.per_unit * units
    }

    pub fn is_measured(&self) -> bool {
        !self.estimates.is_empty()
    }

    /// What the next batch should take beyond its estimate.
    pub fn start(&self) -> f64 {
        if self.has_run { 0.0 } else { self.guess.start }
    }

    /// The time as a multiple of the guess, from the nearest sizes that were measured.
    pub fn factor(&self, units: f64) -> Option<f64> {
        let class = class(units);
        match (self.estimates.range(..=class).next_back(), self.estimates.range(class..).next()) {
            (Some((&low, below)), Some((&high, above))) if low < high => {
                let way = f64::from(class - low) / f64::from(high - low);
                Some(below.factor * (above.factor / below.factor).powf(way))
            }
            (below, above) => below.or(above).map(|(_, nearest)| nearest.factor),
        }
    }

    pub fn history(&mut self, units: f64) -> &mut History {
        self.histories.entry(class(units)).or_default()
    }

    /// Takes in a batch that took `seconds`, where `expected` was its estimate.
    pub fn observe(&mut self, units: f64, seconds: f64, expected: f64, overlapped: bool) {
        // The very first says little of the next, and the estimate of every other size would rest on it.
        if !std::mem::replace(&mut self.has_run, true) {
            return;
        }
        let history = self.history(units);
        (history.batches, history.passed_over) = (history.batches.saturating_add(1), 0.0);
        let was_trial = std::mem::take(&mut history.is_on_trial);
        // A time that includes waiting for other batches is only an upper bound.
        if !overlapped || seconds < expected {
            self.learn(units, seconds, expected, was_trial);
        }
    }

    fn learn(&mut self, units: f64, seconds: f64, expected: f64, was_trial: bool) {
        let (seen, factor) = (seconds.max(1e-9) / self.guess(units), expected / self.guess(units));
        let estimate =
            self.estimates.entry(class(units)).or_insert(Estimate { factor, least: seen, samples: 0 });
        estimate.factor = if let Some(&rise) = FIRST_RISES.get(estimate.samples) {
            estimate.least = estimate.least.min(seen);
            estimate.least.min(factor * if was_trial { rise.max(TRIAL_RISE) } else { rise })
        } else if seen < CLEAR_FALL * factor {
            seen
        } else {
            factor * (seen / factor).min(LATER_RISE).powf(LATER_WEIGHT)
        };
        estimate.samples = estimate.samples.saturating_add(1);
    }
}
