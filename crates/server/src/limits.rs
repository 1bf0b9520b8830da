//! The configuration's `[limits]`.

use std::time::Duration;

use serde::Deserialize;

use crate::config::{StartError, ensure};

/// About what an item takes once it is decoded, queued and answered, beyond its own bytes.
pub const BYTES_PER_ITEM: usize = 1024;

/// More than any ciphertext, with its IV and its version, adds to its message.
pub const CIPHERTEXT_OVERHEAD: usize = 256;

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub message_bytes: usize,
    pub items: usize,
    pub streams: usize,
    pub connections: usize,
    pub unauthenticated_connections: usize,
    pub auxiliary_calls: usize,
    pub memory_bytes: usize,
    pub queue_items: usize,
    pub unqueued_bytes: usize,
    pub client_percent: Option<usize>,
    pub client_seconds: u32,
    pub notice_seconds: u32,
    pub drain_seconds: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            message_bytes: 4 << 20,
            items: 4096,
            streams: 4096,
            connections: 256,
            unauthenticated_connections: 256,
            auxiliary_calls: 256,
            memory_bytes: 1 << 30,
            queue_items: 1 << 18,
            unqueued_bytes: 512 << 10,
            client_percent: None,
            client_seconds: 30,
            notice_seconds: 1,
            drain_seconds: 20,
        }
    }
}

impl Limits {
    /// A server's only client has nobody to leave room for.
    pub fn among(self, clients: usize) -> Self {
        Self { client_percent: self.client_percent.or((clients == 1).then_some(100)), ..self }
    }

    pub fn percent(&self) -> usize {
        self.client_percent.unwrap_or(75)
    }

    /// What one client may hold of a limit, of which its largest request needs `least`.
    pub fn share(&self, limit: usize, least: usize) -> usize {
        ((limit as u128 * self.percent() as u128).div_ceil(100) as usize).max(least).min(limit)
    }

    /// The most that one request is charged: its bytes twice, to leave room for its response, and its items.
    pub fn largest_charge(&self) -> usize {
        2 * self.longest_message() + self.items * BYTES_PER_ITEM
    }

    /// Only ciphertexts may pass `message_bytes`, so that whatever was encrypted can be decrypted.
    pub fn longest_message(&self) -> usize {
        self.message_bytes + self.items * CIPHERTEXT_OVERHEAD
    }

    pub fn client_time(&self) -> Duration {
        Duration::from_secs(self.client_seconds.into())
    }

    pub fn check(&self) -> Result<(), StartError> {
        let counts = [
            self.message_bytes,
            self.items,
            self.streams,
            self.connections,
            self.unauthenticated_connections,
            self.auxiliary_calls,
            self.client_seconds as usize,
        ];
        ensure(
            counts.iter().all(|count| (1..=1 << 30).contains(count)),
            "each limit must be from 1 to 2^30",
        )?;
        ensure((1..=100).contains(&self.percent()), "client_percent must be from 1 to 100")?;
        ensure(self.queue_items >= self.items, "queue_items must be at least items")?;
        let largest_request = self.message_bytes + self.items * BYTES_PER_ITEM;
        ensure(self.memory_bytes >= 2 * largest_request, "memory_bytes must hold two of the largest requests")
    }
}
