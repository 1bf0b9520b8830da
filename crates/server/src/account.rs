//! What each client holds. An account lasts through reloads, for as long as anything refers to it.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};

use crate::budget::Budget;
use crate::limits::Limits;
use crate::lock;
use crate::throttle::Throttle;

pub struct Account {
    pub name: String,
    /// For the queues, which serve clients in turn.
    pub number: u64,
    pub budgets: Budgets,
    pub items: Throttle,
}

#[derive(Default)]
pub struct Budgets {
    pub memory: Budget,
    pub streams: Budget,
    pub connections: Budget,
}

impl Budgets {
    pub fn named(&self) -> [(&'static str, &Budget); 3] {
        [("memory_bytes", &self.memory), ("streams", &self.streams), ("connections", &self.connections)]
    }

    pub fn set(&self, limits: &Limits) {
        self.memory.set(limits.memory_bytes, limits.percent(), limits.largest_charge());
        self.streams.set(limits.streams, limits.percent(), 1);
        self.connections.set(limits.connections, limits.percent(), 1);
    }
}

#[derive(Default)]
pub struct Accounts {
    pub budgets: Budgets,
    by_name: Mutex<BTreeMap<String, Weak<Account>>>,
    last_number: AtomicU64,
}

impl Accounts {
    pub fn of(&self, name: &str) -> Arc<Account> {
        let mut by_name = lock(&self.by_name);
        by_name.get(name).and_then(Weak::upgrade).unwrap_or_else(|| {
            let Budgets { memory, streams, connections } = &self.budgets;
            let account = Arc::new(Account {
                name: name.into(),
                number: self.last_number.fetch_add(1, Relaxed) + 1,
                budgets: Budgets {
                    memory: memory.share(),
                    streams: streams.share(),
                    connections: connections.share(),
                },
                items: Throttle::default(),
            });
            by_name.retain(|_, known| known.strong_count() > 0);
            by_name.insert(name.into(), Arc::downgrade(&account));
            account
        })
    }

    pub fn all(&self) -> Vec<Arc<Account>> {
        lock(&self.by_name).values().filter_map(Weak::upgrade).collect()
    }
}
