//! Counts what calls hold, against a limit and each client's share of it.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[derive(Default)]
struct Whole {
    used: AtomicUsize,
    limit: AtomicUsize,
    percent: AtomicUsize,
    least: AtomicUsize,
}

/// A limit, as one holder sees it. Clones are the same holder.
#[derive(Clone, Default)]
pub struct Budget {
    whole: Arc<Whole>,
    own: Arc<AtomicUsize>,
}

/// A part of a budget, which is returned on drop.
pub struct Charge {
    budget: Budget,
    amount: usize,
}

impl Budget {
    pub fn new(limit: usize) -> Self {
        let budget = Self::default();
        budget.set(limit, 100, 0);
        budget
    }

    /// A holder may have `percent` of what the others leave, so that however many are greedy, some is left. It may
    /// always have `least`, if that much is free.
    pub fn set(&self, limit: usize, percent: usize, least: usize) {
        self.whole.limit.store(limit, Relaxed);
        self.whole.percent.store(percent, Relaxed);
        self.whole.least.store(least, Relaxed);
    }

    /// The same limit, for another holder.
    pub fn share(&self) -> Self {
        Self { whole: Arc::clone(&self.whole), own: Arc::default() }
    }

    /// By all holders.
    pub fn used(&self) -> usize {
        self.whole.used.load(Relaxed)
    }

    pub fn held(&self) -> usize {
        self.own.load(Relaxed)
    }

    pub fn try_charge(&self, amount: usize) -> Option<Charge> {
        let mut charge = Charge { budget: self.clone(), amount: 0 };
        charge.try_add(amount).then_some(charge)
    }

    /// For what exists already. It may overdraw the holder's share, which then refuses it more.
    pub fn charge(&self, amount: usize) -> Charge {
        self.whole.used.fetch_add(amount, Relaxed);
        self.own.fetch_add(amount, Relaxed);
        Charge { budget: self.clone(), amount }
    }
}

impl Charge {
    pub fn try_add(&mut self, amount: usize) -> bool {
        let Budget { whole, own } = &self.budget;
        let limit = whole.limit.load(Relaxed);
        let within_share = |held: usize| {
            let left_by_others = limit.saturating_sub(whole.used.load(Relaxed).saturating_sub(held));
            let share = (left_by_others as u128 * whole.percent.load(Relaxed) as u128).div_ceil(100) as usize;
            held.checked_add(amount).filter(|sum| *sum <= share.max(whole.least.load(Relaxed)))
        };
        if own.fetch_update(Relaxed, Relaxed, within_share).is_err() {
            return false;
        }
        let within_limit = |used: usize| used.checked_add(amount).filter(|sum| *sum <= limit);
        if whole.used.fetch_update(Relaxed, Relaxed, within_limit).is_err() {
            own.fetch_sub(amount, Relaxed);
            return false;
        }
        self.amount += amount;
        true
    }

    /// The bytes, which hold this charge until their last part is dropped.
    pub fn attached_to(self, bytes: Vec<u8>) -> bytes::Bytes {
        struct Charged(Vec<u8>, #[allow(dead_code, reason = "it is only held")] Charge);

        impl AsRef<[u8]> for Charged {
            fn as_ref(&self) -> &[u8] {
                &self.0
            }
        }
        bytes::Bytes::from_owner(Charged(bytes, self))
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.budget.whole.used.fetch_sub(self.amount, Relaxed);
        self.budget.own.fetch_sub(self.amount, Relaxed);
    }
}
