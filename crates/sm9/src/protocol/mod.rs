//! The standard's algorithms, each for up to eight items at once. A single call is a group of one.
//!
//! An item that must be refused still runs, with nothing to derive, and gets its error at the end. So it
//! changes neither its neighbours' results nor their nonces.

pub mod encrypt;
pub mod exchange;
pub mod extract;
pub mod nonce;
pub mod parts;
pub mod sign;

mod steps;

use smaccel_curve::internals::PerLane;

/// The result of a group of one.
pub fn only<T>(mut results: PerLane<T>) -> T {
    results.remove(0)
}

/// `value(i)` for each `i` below `count`.
fn each<T>(count: usize, value: impl FnMut(usize) -> T) -> PerLane<T> {
    (0..count).map(value).collect()
}

/// Repeats `attempt` for the items that it answers with `None`. It is told their indices, and its count.
fn with_retries<T>(count: usize, mut attempt: impl FnMut(&[usize], u32) -> PerLane<Option<T>>) -> PerLane<T> {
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
