//! Whose turn it is.

use std::collections::BTreeMap;

/// A line in which each key stands once, with a value. Nothing is kept of a key that has left.
pub struct Turns<K, V = ()> {
    by_ticket: BTreeMap<u64, K>,
    by_key: BTreeMap<K, (u64, V)>,
    last_ticket: u64,
}

impl<K, V> Default for Turns<K, V> {
    fn default() -> Self {
        Self { by_ticket: BTreeMap::new(), by_key: BTreeMap::new(), last_ticket: 0 }
    }
}

impl<K: Copy + Ord, V: Default> Turns<K, V> {
    pub fn len(&self) -> usize {
        self.by_key.len()
    }

    pub fn is_empty(&self) -> bool {
        self.by_key.is_empty()
    }

    pub fn first(&self) -> Option<K> {
        self.by_ticket.values().next().copied()
    }

    pub fn iter(&self) -> impl Iterator<Item = (K, &V)> {
        self.by_ticket.values().map(|key| (*key, &self.by_key[key].1))
    }

    /// Joins at the back, unless it has a place.
    pub fn join(&mut self, key: K) -> &mut V {
        let place = self.by_key.entry(key).or_insert_with(|| {
            self.last_ticket += 1;
            self.by_ticket.insert(self.last_ticket, key);
            (self.last_ticket, V::default())
        });
        &mut place.1
    }

    pub fn leave(&mut self, key: K) -> Option<V> {
        let (ticket, value) = self.by_key.remove(&key)?;
        self.by_ticket.remove(&ticket);
        Some(value)
    }

    /// Joins or leaves, and says whether that changed anything.
    pub fn set(&mut self, key: K, is_in_line: bool) -> bool {
        let before = self.len();
        if is_in_line {
            self.join(key);
        } else {
            self.leave(key);
        }
        self.len() != before
    }

    /// Ends the key's turn, if it is in line.
    pub fn send_back(&mut self, key: K) -> Option<&mut V> {
        let value = self.leave(key)?;
        let place = self.join(key);
        *place = value;
        Some(place)
    }

    pub fn get_mut(&mut self, key: K) -> Option<&mut V> {
        self.by_key.get_mut(&key).map(|place| &mut place.1)
    }
}
