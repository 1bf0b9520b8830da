//! Notices a connection whose client is idle, or does not read.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use bytes::Bytes;

use crate::budget::{Budget, Charge};
use crate::lock;

struct Activity {
    /// When each piece of a response that is not yet sent was ready, in that order.
    unsent: BTreeMap<u64, Instant>,
    next_piece: u64,
    last_used: Instant,
}

#[derive(Clone)]
pub struct Watch {
    activity: Arc<Mutex<Activity>>,
    open_calls: Budget,
}

/// A piece of a response. HTTP/2 drops it only once it is written, however it buffers it meanwhile.
struct Unsent {
    bytes: Bytes,
    number: u64,
    watch: Watch,
}

impl AsRef<[u8]> for Unsent {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Drop for Unsent {
    fn drop(&mut self) {
        self.watch.activity().unsent.remove(&self.number);
    }
}

impl Watch {
    pub fn new() -> Self {
        let activity = Activity { unsent: BTreeMap::new(), next_piece: 0, last_used: Instant::now() };
        Self { activity: Arc::new(Mutex::new(activity)), open_calls: Budget::new(usize::MAX) }
    }

    fn activity(&self) -> MutexGuard<'_, Activity> {
        lock(&self.activity)
    }

    pub fn open_call(&self) -> Charge {
        self.activity().last_used = Instant::now();
        self.open_calls.charge(1)
    }

    pub fn until_sent(&self, bytes: Bytes) -> Bytes {
        let mut activity = self.activity();
        let number = activity.next_piece;
        activity.next_piece += 1;
        activity.unsent.insert(number, Instant::now());
        Bytes::from_owner(Unsent { bytes, number, watch: self.clone() })
    }

    /// How long it has had no authenticated call, and how long its oldest response has waited.
    pub fn ages(&self) -> (Duration, Duration) {
        let mut activity = self.activity();
        if self.open_calls.used() > 0 {
            activity.last_used = Instant::now();
        }
        (
            activity.last_used.elapsed(),
            activity.unsent.values().next().map(Instant::elapsed).unwrap_or_default(),
        )
    }
}
