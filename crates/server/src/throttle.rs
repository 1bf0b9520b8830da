//! Limits on how often something happens.

use std::sync::Mutex;
use std::time::Instant;

use crate::lock;

/// Lines a second, about callers that were turned away.
const LINE_RATE: u32 = 20;

/// A token bucket that holds one second's worth.
#[derive(Default)]
pub struct Throttle(Mutex<Bucket>);

#[derive(Default)]
struct Bucket {
    spent: f64,
    updated: Option<Instant>,
    refused: u64,
}

impl Throttle {
    /// If `amount` is allowed, the number of refusals since the last that was. An amount of more than a second's
    /// worth passes when the bucket is full, and is paid off afterwards.
    pub fn take(&self, amount: usize, per_second: u32) -> Option<u64> {
        let (mut bucket, rate) = (lock(&self.0), f64::from(per_second));
        let now = Instant::now();
        let elapsed = bucket.updated.replace(now).map(|then| now - then).unwrap_or_default();
        bucket.spent = (bucket.spent - elapsed.as_secs_f64() * rate).max(0.0);
        if bucket.spent + rate.min(amount as f64) > rate {
            bucket.refused += 1;
            return None;
        }
        bucket.spent += amount as f64;
        Some(std::mem::take(&mut bucket.refused))
    }

    /// If a line may be written, the number that were left out before it.
    pub fn take_line(&self) -> Option<u64> {
        self.take(1, LINE_RATE)
    }
}
