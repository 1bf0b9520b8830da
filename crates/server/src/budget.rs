//! Counts what calls hold, against a limit.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// About what an item takes once it is decoded, queued and answered, beyond its own bytes.
pub const BYTES_PER_ITEM: usize = 1024;

#[derive(Clone)]
pub struct Budget {
    used: Arc<AtomicUsize>,
    limit: usize,
}

/// A part of a budget, which is returned on drop.
pub struct Charge {
    budget: Budget,
    amount: usize,
}

impl Budget {
    pub fn new(limit: usize) -> Self {
        Self { used: Arc::default(), limit }
    }

    pub fn used(&self) -> usize {
        self.used.load(Relaxed)
    }

    pub fn try_charge(&self, amount: usize) -> Option<Charge> {
        let mut charge = self.charge(0);
        charge.try_add(amount).then_some(charge)
    }

    /// For what exists already. It may overdraw the budget, which then refuses others.
    pub fn charge(&self, amount: usize) -> Charge {
        self.used.fetch_add(amount, Relaxed);
        Charge { budget: self.clone(), amount }
    }
}

impl Charge {
    pub fn try_add(&mut self, amount: usize) -> bool {
        let Budget { used, limit } = &self.budget;
        let fits = used
            .fetch_update(Relaxed, Relaxed, |used| used.checked_add(amount).filter(|sum| sum <= limit))
            .is_ok();
        self.amount += if fits { amount } else { 0 };
        fits
    }

    pub fn split_off(&mut self, amount: usize) -> Self {
        let amount = amount.min(self.amount);
        self.amount -= amount;
        Self { budget: self.budget.clone(), amount }
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.budget.used.fetch_sub(self.amount, Relaxed);
    }
}
