//! Tables that are built once their key has been used often enough to repay them.

use alloc::boxed::Box;
use core::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use once_cell::race::OnceBox;

/// A table costs about as much as it saves in this many calls.
const USES_BEFORE_BUILDING: u32 = 16;

/// A limit on the tables alive at once, so that a million busy keys do not each grow one.
pub struct Budget {
    limit: usize,
    used: AtomicUsize,
}

impl Budget {
    pub const fn of_tables(limit: usize) -> Self {
        Self { limit, used: AtomicUsize::new(0) }
    }

    fn has_room(&self) -> bool {
        self.used.load(Relaxed) < self.limit
    }
}

pub struct Precomputed<T> {
    table: OnceBox<T>,
    uses: AtomicU32,
    budget: &'static Budget,
}

impl<T> Precomputed<T> {
    pub const fn new(budget: &'static Budget) -> Self {
        Self { table: OnceBox::new(), uses: AtomicU32::new(0), budget }
    }

    /// Counts `uses`, and returns the table if it exists or is now worth building.
    pub fn after_uses(&self, uses: u32, build: impl FnOnce() -> T) -> Option<&T> {
        self.table.get().or_else(|| {
            if !cfg!(feature = "tables") || !self.budget.has_room() {
                return None;
            }
            // Only the call that crosses the threshold builds; other threads carry on without the table.
            let before = self.uses.fetch_add(uses.min(USES_BEFORE_BUILDING), Relaxed);
            let crosses = before < USES_BEFORE_BUILDING && uses >= USES_BEFORE_BUILDING - before;
            crosses.then(|| self.force(build))
        })
    }

    /// The table, whatever the budget.
    pub fn force(&self, build: impl FnOnce() -> T) -> &T {
        if self.table.get().is_none() && self.table.set(Box::new(build())).is_ok() {
            self.budget.used.fetch_add(1, Relaxed);
        }
        self.table.get_or_init(|| unreachable!("the table was just set"))
    }
}

impl<T> Drop for Precomputed<T> {
    fn drop(&mut self) {
        if self.table.get().is_some() {
            self.budget.used.fetch_sub(1, Relaxed);
        }
    }
}
