//! Room for what no client answers for. A newcomer always gets in, and the oldest leaves.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use tokio_util::sync::CancellationToken;

use crate::lock;

#[derive(Clone, Default)]
pub struct Lobby(Arc<Mutex<Seats>>);

#[derive(Default)]
struct Seats {
    taken: BTreeMap<u64, CancellationToken>,
    next_number: u64,
}

/// It is given up on drop.
pub struct Seat {
    lobby: Lobby,
    number: u64,
}

impl Lobby {
    /// `eviction` is cancelled once `capacity` others have entered after it, and stayed.
    pub fn enter(&self, capacity: usize, eviction: &CancellationToken) -> Seat {
        let mut seats = lock(&self.0);
        while seats.taken.len() >= capacity
            && let Some((_, oldest)) = seats.taken.pop_first()
        {
            oldest.cancel();
        }
        let number = seats.next_number;
        seats.next_number += 1;
        seats.taken.insert(number, eviction.clone());
        Seat { lobby: self.clone(), number }
    }

    pub fn used(&self) -> usize {
        lock(&self.0).taken.len()
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        lock(&self.lobby.0).taken.remove(&self.number);
    }
}
