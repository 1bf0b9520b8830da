//! Helpers for protocols that run up to eight items at once.

use arrayvec::ArrayVec;
use zeroize::{Zeroize, Zeroizing};

/// The most items that one `_each` call takes. A field with fewer lanes takes them in several turns.
pub const MAX_LANES: usize = 8;

/// One value for each item of an `_each` call.
pub type PerLane<T> = ArrayVec<T, MAX_LANES>;

/// One secret an item, wiped on drop.
pub type Secrets<T> = Zeroizing<PerLane<T>>;

pub fn secrets<T: Zeroize>(count: usize, value: impl FnMut(usize) -> T) -> Secrets<T> {
    Zeroizing::new(each(count, value))
}

/// The result of a group of one.
pub fn only<T>(mut results: PerLane<T>) -> T {
    results.remove(0)
}

/// `value(i)` for each `i` below `count`.
pub fn each<T>(count: usize, value: impl FnMut(usize) -> T) -> PerLane<T> {
    (0..count).map(value).collect()
}

/// Repeats `attempt` for the items that it answers with `None`. It is told their indices, and its count.
pub fn with_retries<T>(
    count: usize,
    mut attempt: impl FnMut(&[usize], u32) -> PerLane<Option<T>>,
) -> PerLane<T> {
    let mut results = each(count, |_| None);
    for number in 0.. {
        let pending: PerLane<usize> = (0..count).filter(|&item| results[item].is_none()).collect();
        if pending.is_empty() {
            break;
        }
        for (&item, result) in pending.iter().zip(attempt(&pending, number)) {
            results[item] = result;
        }
    }
    results.into_iter().flatten().collect()
}
