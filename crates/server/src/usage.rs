//! Counts the packets of each GCM key, whose random nonces are safe for 2^32 of them.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU64};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use prometheus_client::collector::Collector;
use prometheus_client::encoding::DescriptorEncoder;
use prometheus_client::metrics::MetricType;
use smaccel::sm3::{Digest, Sm3};

pub const MAX_PACKETS: u64 = 1 << 32;

/// What the configuration lets one version of a key encrypt.
#[derive(Clone, Copy)]
pub struct Allowance {
    pub limit: u64,
    /// By earlier runs and other replicas.
    pub elsewhere: u64,
}

/// It outlives reloads. Clones share their counts.
#[derive(Clone, Default)]
pub struct Usage(Arc<Mutex<Ledger>>);

#[derive(Default)]
struct Ledger {
    /// By a digest of the key, so that neither a new name nor a spell out of the configuration resets one.
    counts: BTreeMap<[u8; 32], Arc<AtomicU64>>,
    /// Oldest first. One shows in the metrics for as long as an endpoint holds it.
    meters: Vec<Weak<Meter>>,
}

/// A count, under the name and the allowance that one configuration gives it.
pub struct Meter {
    key: String,
    version: u32,
    allowance: Allowance,
    count: Arc<AtomicU64>,
    warnings: AtomicU8,
}

impl Usage {
    pub fn meter(&self, key: &str, version: u32, bytes: &[u8], allowance: Allowance) -> Arc<Meter> {
        let digest = Sm3::new().chain_update("smaccel GCM usage").chain_update(bytes).finalize().0;
        let mut ledger = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        ledger.meters.retain(|meter| meter.strong_count() > 0);
        ledger.counts.retain(|_, count| Arc::get_mut(count).is_none_or(|unheld| *unheld.get_mut() > 0));
        let count = Arc::clone(ledger.counts.entry(digest).or_default());
        let meter = Arc::new(Meter { key: key.into(), version, allowance, count, warnings: 0.into() });
        ledger.meters.push(Arc::downgrade(&meter));
        meter
    }
}

impl Meter {
    fn left_after(&self, count: u64) -> u64 {
        self.allowance.limit.saturating_sub(self.allowance.elsewhere).saturating_sub(count)
    }

    /// Counts as many of `wanted` packets as the limit allows, and says how many that is.
    pub fn take(&self, wanted: usize) -> usize {
        let allowed = |count| self.left_after(count).min(wanted as u64);
        let (Ok(before) | Err(before)) =
            self.count.fetch_update(Relaxed, Relaxed, |count| Some(count + allowed(count)));
        self.warn(self.left_after(before + allowed(before)));
        allowed(before) as usize
    }

    /// Once each at a half, at nine tenths and at the whole of the limit.
    fn warn(&self, left: u64) {
        let (key, version, limit) = (&self.key, self.version, self.allowance.limit);
        let due = [limit / 2, limit / 10, 0].into_iter().map(|mark| u8::from(left <= mark)).sum();
        if due > 0 && self.warnings.fetch_max(due, Relaxed) < due {
            let state = if left == 0 { "has reached" } else { "is nearing" };
            tracing::warn!(key, version, left, limit, "a GCM key {state} its packet limit: add a version");
        }
    }
}

impl Collector for Usage {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        // During a reload two configurations have the same labels, and the later one shows.
        let meters: BTreeMap<_, _> = (self.0.lock().unwrap_or_else(PoisonError::into_inner).meters.iter())
            .filter_map(Weak::upgrade)
            .map(|meter| ([("key", meter.key.clone()), ("version", meter.version.to_string())], meter))
            .collect();
        let help = "Packets that this process has encrypted";
        let mut family = encoder.encode_descriptor("gcm_packets", help, None, MetricType::Counter)?;
        for (labels, meter) in &meters {
            let count = meter.count.load(Relaxed);
            family.encode_family(labels)?.encode_counter::<[(&str, &str); 0], u64, u64>(&count, None)?;
        }
        let help = "Packets that this process may still encrypt";
        let mut family = encoder.encode_descriptor("gcm_packets_left", help, None, MetricType::Gauge)?;
        for (labels, meter) in &meters {
            let left = meter.left_after(meter.count.load(Relaxed));
            family.encode_family(labels)?.encode_gauge(&left.cast_signed())?;
        }
        Ok(())
    }
}

/// It shows no digest of a key.
impl fmt::Debug for Usage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Usage").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEN: Allowance = Allowance { limit: 10, elsewhere: 0 };

    fn shown(usage: &Usage) -> Vec<String> {
        let (mut registry, mut text) = (prometheus_client::registry::Registry::default(), String::new());
        registry.register_collector(Box::new(usage.clone()));
        prometheus_client::encoding::text::encode(&mut text, &registry).unwrap();
        text.lines().filter(|line| line.starts_with("gcm_packets_total")).map(Into::into).collect()
    }

    #[test]
    fn a_count_follows_the_bytes_through_reloads() {
        let usage = Usage::default();
        assert_eq!(usage.meter("a", 1, &[1; 16], TEN).take(7), 7);
        assert_eq!(usage.meter("a", 1, &[2; 16], TEN).take(7), 7);
        let renamed = usage.meter("b", 5, &[1; 16], TEN);
        assert_eq!(renamed.take(7), 3);
        assert_eq!(shown(&usage), [r#"gcm_packets_total{key="b",version="5"} 10"#]);
    }

    #[test]
    fn a_configuration_that_is_thrown_away_leaves_no_trace() {
        let usage = Usage::default();
        let serving = usage.meter("a", 1, &[1; 16], TEN);
        let spent = Allowance { elsewhere: 10, ..TEN };
        let rejected = [usage.meter("a", 1, &[1; 16], spent), usage.meter("b", 1, &[2; 16], TEN)];
        assert_eq!((serving.take(4), shown(&usage).len()), (4, 2));
        drop(rejected);
        assert_eq!(shown(&usage), [r#"gcm_packets_total{key="a",version="1"} 4"#]);
    }

    #[test]
    fn each_warning_comes_once() {
        let log = tempfile::NamedTempFile::new().unwrap();
        tracing_subscriber::fmt().with_writer(log.reopen().unwrap()).init();
        let meter = Usage::default().meter("warned", 1, &[1; 16], Allowance { limit: 100, elsewhere: 0 });
        assert_eq!((0..120).map(|_| meter.take(1)).sum::<usize>(), 100);
        let log = std::fs::read_to_string(log.path()).unwrap();
        let lines = log.lines().filter_map(|line| line.split_once("key=\"warned\" version=1 "));
        let left: Vec<_> = lines.map(|(_, fields)| fields).collect();
        assert_eq!(left, ["left=50 limit=100", "left=10 limit=100", "left=0 limit=100"]);
    }

    #[test]
    fn threads_and_configurations_share_a_limit_exactly() {
        let (usage, allowance) = (Usage::default(), Allowance { limit: 100_000, elsewhere: 1 });
        let threads = [(); 4].map(|()| {
            let meter = usage.meter("a", 1, &[1; 16], allowance);
            std::thread::spawn(move || (0..10_000).map(|_| meter.take(7)).sum::<usize>())
        });
        assert_eq!(threads.map(|thread| thread.join().unwrap()).iter().sum::<usize>(), 99_999);
    }
}
