//! Prometheus metrics. Every label comes from the configuration, never from a request.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};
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

use crate::budget::Budget;
use crate::operations::QueueProbe;
use crate::proto::{Operation, Status};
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

pub struct Metrics {
    pub usage: Usage,
    registry: Registry,
    requests: Counters,
    refusals: Counters,
    latency: Family<Labels, Histogram>,
    queues: Arc<Mutex<Sources<QueueProbe>>>,
}

pub struct EndpointMetrics {
    labels: Labels,
    requests: Counters,
    succeeded: Counter,
    latency: Histogram,
}

fn with_status(labels: &Labels, status: Status) -> Labels {
    let status = status.as_str_name().trim_start_matches("STATUS_").to_lowercase();
    labels.iter().cloned().chain([("status", status)]).collect()
}

impl EndpointMetrics {
    pub fn record(&self, status: Status, elapsed: Duration) {
        if status == Status::Ok {
            self.succeeded.inc();
            self.latency.observe(elapsed.as_secs_f64());
        } else {
            self.requests.get_or_create(&with_status(&self.labels, status)).inc();
        }
    }
}

impl Metrics {
    pub fn new(engine: &Engine) -> Self {
        let latency: Family<_, _> =
            Family::new_with_constructor(|| Histogram::new(exponential_buckets(50e-6, 2.0, 18)));
        let (requests, refusals, mut registry) =
            (Counters::default(), Counters::default(), Registry::with_prefix("smaccel"));
        registry.register("requests", "Granted requests, by how they ended", requests.clone());
        registry.register("refusals", "Calls and connections that were turned away", refusals.clone());
        registry.register("request_seconds", "From a request's arrival to its answers", latency.clone());

        let usage = Usage::default();
        registry.register_collector(Box::new(usage.clone()));
        let (mut metrics, engine) =
            (Self { usage, registry, requests, refusals, latency, queues: Arc::default() }, engine.clone());
        let labelled = |backend: BackendStatus| (vec![("backend", backend.name.clone())], vec![backend]);
        metrics.poll(BACKEND_READINGS, move || engine.backends().into_iter().map(labelled).collect());
        let queues = Arc::clone(&metrics.queues);
        metrics.poll(QUEUE_READINGS, move || {
            let read = |(labels, probes): &(Labels, Vec<QueueProbe>)| {
                (labels.clone(), probes.iter().map(|probe| probe()).collect())
            };
            queues.lock().unwrap_or_else(PoisonError::into_inner).iter().map(read).collect()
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
        self.queues.lock().unwrap_or_else(PoisonError::into_inner).push((labels.clone(), queues));
        let succeeded = self.requests.get_or_create(&with_status(&labels, Status::Ok)).clone();
        let latency = self.latency.get_or_create(&labels).clone();
        EndpointMetrics { labels, requests: self.requests.clone(), succeeded, latency }
    }

    pub fn watch_budgets(&mut self, budgets: [(&'static str, &Budget); 3]) {
        let budgets = budgets.map(|(limit, budget)| (vec![("limit", limit.to_owned())], budget.clone()));
        self.poll(BUDGET_READINGS, move || {
            budgets.iter().map(|(labels, budget)| (labels.clone(), vec![budget.used()])).collect()
        });
    }

    pub fn count_refusal(&self, reason: &str) {
        self.refusals.get_or_create(&vec![("reason", reason.to_owned())]).inc();
    }

    pub fn render(&self) -> String {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)
            .expect("a string takes any text");
        text
    }
}
