//! Prometheus metrics. Every label comes from the configuration, never from a request.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::DescriptorEncoder;
use prometheus_client::metrics::MetricType;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use smaccel::queue::QueueStatus;
use smaccel::{BackendStatus, Engine};

use crate::account::Accounts;
use crate::lobby::Lobby;
use crate::lock;
use crate::operations::QueueProbe;
use crate::proto::{Answer, Operation, Status};
use crate::refusal::Refusal;
use crate::usage::Usage;

type Labels = Vec<(&'static str, String)>;
type Counters = Family<Labels, Counter>;

/// A name, a type, its help, and how to read it.
type Reading<T> = (&'static str, MetricType, &'static str, fn(&T) -> f64);

const QUEUE_READINGS: &[Reading<QueueStatus>] = &[
    ("queue_items", MetricType::Gauge, "Items accepted and not yet answered", |queue| queue.items as f64),
    ("queue_bytes", MetricType::Gauge, "The bytes of those items", |queue| queue.bytes as f64),
    ("batches", MetricType::Counter, "Batches run", |queue| queue.batches as f64),
    ("batch_items", MetricType::Counter, "Items in those batches", |queue| queue.completed as f64),
    ("abandoned_items", MetricType::Counter, "Items whose callers left", |queue| queue.abandoned as f64),
];

const BACKEND_READINGS: &[Reading<BackendStatus>] = &[
    ("backend_batches", MetricType::Counter, "Batches run", |backend| backend.batches as f64),
    ("backend_items", MetricType::Counter, "Items run", |backend| backend.items as f64),
    ("backend_busy_seconds", MetricType::Counter, "Time in batches", |backend| backend.busy.as_secs_f64()),
    ("backend_fallbacks", MetricType::Counter, "Batches that the CPU had to finish", |backend| {
        backend.fallbacks as f64
    }),
    ("backend_up", MetricType::Gauge, "0 once it is set aside", |backend| backend.fault.is_none().into()),
];

const BUDGET_READINGS: &[Reading<usize>] =
    &[("in_use", MetricType::Gauge, "What counts against a limit", |used| *used as f64)];

const SHARE_READINGS: &[Reading<usize>] =
    &[("client_in_use", MetricType::Gauge, "What one client holds of a limit", |held| *held as f64)];

type Sources<T> = Vec<(Labels, Vec<T>)>;

/// Values that are read when they are asked for. Each set of labels gets the sum of its sources.
struct Polled<T: 'static> {
    readings: &'static [Reading<T>],
    poll: Box<dyn Fn() -> Sources<T> + Send + Sync>,
}

impl<T> fmt::Debug for Polled<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Polled").finish_non_exhaustive()
    }
}

impl<T> Collector for Polled<T> {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        let polled = (self.poll)();
        for &(name, kind, help, read) in self.readings {
            let mut family = encoder.encode_descriptor(name, help, None, kind)?;
            for (labels, sources) in &polled {
                let (mut metric, value) = (
                    family.encode_family(labels)?,
                    sources.iter().map(read).fold(0.0, |sum, value| sum + value),
                );
                match kind {
                    MetricType::Counter => metric.encode_counter::<Labels, f64, f64>(&value, None)?,
                    _ => metric.encode_gauge(&value)?,
                }
            }
        }
        Ok(())
    }
}

/// The queues that one operation and key has had. A reload replaces them, and their counters must not go back.
#[derive(Default)]
struct QueueHistory {
    live: Vec<Weak<[QueueProbe]>>,
    retired: QueueStatus,
}

type QueueHistories = Arc<Mutex<BTreeMap<Labels, QueueHistory>>>;

pub struct Metrics {
    pub usage: Usage,
    registry: Registry,
    requests: Counters,
    failed_items: Counters,
    refusals: Counters,
    denials: Counters,
    reloads: Counters,
    latency: Family<Labels, Histogram>,
    queues: QueueHistories,
}

pub struct EndpointMetrics {
    labels: Labels,
    requests: Counters,
    failed_items: Counters,
    succeeded: Counter,
    latency: Histogram,
    probes: Arc<[QueueProbe]>,
    queues: QueueHistories,
}

fn with_status(labels: &Labels, status: Status) -> Labels {
    let status = status.as_str_name().trim_start_matches("STATUS_").to_lowercase();
    labels.iter().cloned().chain([("status", status)]).collect()
}

impl EndpointMetrics {
    /// Counts a request, and gives the status that it counts as: denied, if any of its items was.
    pub fn record(&self, outcome: Result<&[Answer], &Refusal>, elapsed: Duration) -> Status {
        let mut failures = BTreeMap::new();
        for answer in outcome.unwrap_or_default().iter().filter(|answer| answer.status() != Status::Ok) {
            *failures.entry(answer.status()).or_default() += 1;
        }
        let status = match outcome {
            Err(refusal) => refusal.status,
            Ok(_) if failures.contains_key(&Status::Denied) => Status::Denied,
            Ok(_) => Status::Ok,
        };
        for (status, count) in failures {
            self.failed_items.get_or_create(&with_status(&self.labels, status)).inc_by(count);
        }
        if status == Status::Ok {
            self.succeeded.inc();
            self.latency.observe(elapsed.as_secs_f64());
        } else {
            self.requests.get_or_create(&with_status(&self.labels, status)).inc();
        }
        status
    }
}

impl Drop for EndpointMetrics {
    fn drop(&mut self) {
        let mut queues = lock(&self.queues);
        let history = queues.entry(self.labels.clone()).or_default();
        history.live.retain(|probes| !Weak::ptr_eq(probes, &Arc::downgrade(&self.probes)));
        for last in self.probes.iter().map(|probe| probe()) {
            history.retired.batches += last.batches;
            history.retired.completed += last.completed;
            history.retired.abandoned += last.abandoned;
        }
    }
}

impl Metrics {
    pub fn new(engine: &Engine) -> Self {
        let latency: Family<_, _> =
            Family::new_with_constructor(|| Histogram::new(exponential_buckets(50e-6, 2.0, 18)));
        let (mut registry, usage) = (Registry::with_prefix("smaccel"), Usage::default());
        let [requests, failed_items, refusals, denials, reloads] = [
            ("requests", "Granted requests, by how they ended"),
            ("failed_items", "Items of answered requests that did not succeed"),
            ("refusals", "Requests, calls and connections that were turned away"),
            ("denials", "Requests that a client had no grant for, in whole or in part"),
            ("reloads", "Attempts to change the configuration"),
        ]
        .map(|(name, help)| {
            let counters = Counters::default();
            registry.register(name, help, counters.clone());
            counters
        });
        registry.register("request_seconds", "From a request's arrival to its answers", latency.clone());
        registry.register_collector(Box::new(usage.clone()));

        let (queues, engine) = (QueueHistories::default(), engine.clone());
        let mut metrics = Self {
            usage,
            registry,
            requests,
            failed_items,
            refusals,
            denials,
            reloads,
            latency,
            queues: queues.clone(),
        };
        let labelled = |backend: BackendStatus| (vec![("backend", backend.name.clone())], vec![backend]);
        metrics.poll(BACKEND_READINGS, move || engine.backends().into_iter().map(labelled).collect());
        metrics.poll(QUEUE_READINGS, move || {
            let read = |(labels, history): (&Labels, &QueueHistory)| {
                let mut statuses = vec![history.retired];
                for probes in history.live.iter().filter_map(Weak::upgrade) {
                    statuses.extend(probes.iter().map(|probe| probe()));
                }
                (labels.clone(), statuses)
            };
            lock(&queues).iter().map(read).collect()
        });
        metrics
    }

    fn poll<T>(
        &mut self,
        readings: &'static [Reading<T>],
        poll: impl Fn() -> Sources<T> + Send + Sync + 'static,
    ) {
        self.registry.register_collector(Box::new(Polled { readings, poll: Box::new(poll) }));
    }

    pub fn watch(&self, operation: Operation, key: &str, queues: Vec<QueueProbe>) -> EndpointMetrics {
        let labels = vec![("operation", operation.name()), ("key", key.to_owned())];
        let probes: Arc<[QueueProbe]> = queues.into();
        lock(&self.queues).entry(labels.clone()).or_default().live.push(Arc::downgrade(&probes));
        let succeeded = self.requests.get_or_create(&with_status(&labels, Status::Ok)).clone();
        let latency = self.latency.get_or_create(&labels).clone();
        let (requests, failed_items) = (self.requests.clone(), self.failed_items.clone());
        EndpointMetrics {
            labels,
            requests,
            failed_items,
            succeeded,
            latency,
            probes,
            queues: self.queues.clone(),
        }
    }

    pub fn watch_limits(&mut self, accounts: &Arc<Accounts>, lobbies: [(&'static str, &Lobby); 2]) {
        let (all, lobbies) = (Arc::clone(accounts), lobbies.map(|(limit, lobby)| (limit, lobby.clone())));
        self.poll(BUDGET_READINGS, move || {
            let budgets = all.budgets.named().map(|(limit, budget)| (limit, budget.used()));
            let used = budgets.into_iter().chain(lobbies.iter().map(|(limit, lobby)| (*limit, lobby.used())));
            used.map(|(limit, used)| (vec![("limit", limit.to_owned())], vec![used])).collect()
        });
        let accounts = Arc::clone(accounts);
        self.poll(SHARE_READINGS, move || {
            let shares = accounts.all().into_iter().flat_map(|account| {
                let labels =
                    |limit: &str| vec![("client", account.name.clone()), ("limit", limit.to_owned())];
                account.budgets.named().map(|(limit, budget)| (labels(limit), vec![budget.held()]))
            });
            shares.collect()
        });
    }

    pub fn refusals_for(&self, reason: &str) -> Counter {
        self.refusals.get_or_create(&vec![("reason", reason.to_owned())]).clone()
    }

    pub fn count_refusal(&self, reason: &str) {
        self.refusals_for(reason).inc();
    }

    pub fn count_denial(&self, client: &str, operation: Operation) {
        self.denials
            .get_or_create(&vec![("client", client.to_owned()), ("operation", operation.name())])
            .inc();
    }

    pub fn count_reload(&self, has_succeeded: bool) {
        self.reloads
            .get_or_create(&vec![("status", if has_succeeded { "ok" } else { "failed" }.into())])
            .inc();
    }

    pub fn render(&self) -> String {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)
            .expect("a string takes any text");
        text
    }
}
