//! The signers that were verified lately, with the stored lines of those that have returned.
//!
//! Lines cost a third of a verification to make, so a signer earns them with a second valid signature. A
//! fleet too large for the cache then never pays for lines that it would lose before it used them.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex};

use lru::LruCache;
use smaccel_curve::internals::{Isa, PerLane, StoredLines};
use smaccel_hash::internals::{Hasher, finalize_each, update_each};
use smaccel_sm9::internals::fingerprint;
use smaccel_sm9::sign::MasterPublicKey;

use crate::status::lock;

/// The counters of an engine's cache of returning signers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct IdentityCacheStatus {
    /// The signers that it holds.
    pub len: usize,
    /// Items whose signer's lines were found.
    pub hits: u64,
    /// Items whose signer's were not.
    pub misses: u64,
    /// Signers dropped to make room.
    pub evictions: u64,
}

/// SM3(master public key's fingerprint ‖ hid ‖ identity), so that a long identity costs no more room.
pub(crate) type Key = [u8; 32];

#[derive(Clone)]
pub(crate) enum Known {
    Never,
    Once,
    Lines(Arc<StoredLines>),
}

pub(crate) struct IdentityCache(Option<Mutex<(LruCache<Key, Known>, IdentityCacheStatus)>>);

impl IdentityCache {
    pub fn new(capacity: usize) -> Self {
        Self(NonZeroUsize::new(capacity).map(|capacity| {
            // Grows as it fills, where `LruCache::new` would allocate everything now.
            let mut entries = LruCache::unbounded();
            entries.resize(capacity);
            Mutex::new((entries, IdentityCacheStatus::default()))
        }))
    }

    pub fn is_enabled(&self) -> bool {
        self.0.is_some()
    }

    pub fn keys(isa: Isa, master: &MasterPublicKey, identities: &[&[u8]]) -> PerLane<Key> {
        let hid = [master.hid()];
        let mut hashers = Hasher::many(isa.sm3(), identities.len(), fingerprint(master));
        update_each(&mut hashers, |_| &hid);
        update_each(&mut hashers, |i| identities[i]);
        finalize_each(hashers)
    }

    pub fn find(&self, keys: &[Key], mut found: impl FnMut(Known)) {
        let Some(state) = &self.0 else { return };
        let (entries, status) = &mut *lock(state);
        for key in keys {
            let known = entries.get(key).cloned().unwrap_or(Known::Never);
            *(if matches!(known, Known::Lines(_)) { &mut status.hits } else { &mut status.misses }) += 1;
            found(known);
        }
    }

    pub fn remember(&self, signers: impl IntoIterator<Item = (Key, Known)>) {
        let Some(state) = &self.0 else { return };
        let (entries, status) = &mut *lock(state);
        for (key, known) in signers {
            // Another thread may have stored lines since this one looked.
            if !matches!(entries.peek(&key), Some(Known::Lines(_))) {
                status.evictions += u64::from(entries.push(key, known).is_some_and(|(old, _)| old != key));
            }
        }
        status.len = entries.len();
    }

    pub fn status(&self) -> IdentityCacheStatus {
        self.0.as_ref().map(|state| lock(state).1).unwrap_or_default()
    }
}
