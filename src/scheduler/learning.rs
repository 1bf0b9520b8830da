//! The default scheduler.

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;

use super::cost::{Cost, units};
use super::{Batch, Load, Observation, Placement, Scheduler};
use crate::BackendKind;
use crate::status::lock;

/// A split must promise at most this fraction of the best single backend's time, as the shares compete for
/// the host's cores.
const SPLIT_GAIN: f64 = 0.8;

/// A shorter batch, in seconds, would not repay the threads of a split.
const SHORTEST_SPLIT: f64 = 1e-3;

/// A split deals a batch out in this many parts.
const SPLIT_PARTS: usize = 32;

/// A backend that looks under this many times slower is soon tried, and one that has proved over that many, seldom.
const CLOSE: f64 = 3.0;
const HOPELESS: f64 = 8.0;

/// A trial that may lose more seconds than this is never hurried.
const SMALL_LOSS: f64 = 25e-3;

/// An unmeasured backend is promising if it looks under this many times slower.
const PROMISING: f64 = 2.0;

/// Places each batch where it should finish first.
///
/// It learns the time of each operation, on each backend and at each size, from the batches that run. It counts the
/// work already queued, and splits a batch when that is clearly faster. It doubts a slow first batch, and now and
/// then tries a backend that looks slower, so that no wrong estimate lasts.
#[derive(Debug, Default)]
pub struct Learning(Mutex<HashMap<&'static str, Costs>>);

/// One operation's, by backend.
#[derive(Debug, Default)]
struct Costs(BTreeMap<usize, Cost>);

impl Costs {
    fn of(&mut self, load: &Load, batch: &Batch) -> &mut Cost {
        self.0.entry(load.backend).or_insert_with(|| Cost::new(load.kind, batch))
    }

    /// An operation that beats its guess on one backend is taken to do so on those that have not run it.
    fn seconds(&self, backend: usize, units: f64) -> f64 {
        let borrowed = || self.0.values().filter_map(|cost| cost.factor(units)).fold(1.0, f64::min);
        let cost = &self.0[&backend];
        cost.guess(units) * cost.factor(units).unwrap_or_else(borrowed)
    }
}

/// One backend's prospects for the batch in hand, in seconds.
struct Offer<'l> {
    load: &'l Load,
    wait: f64,
    finish: f64,
    is_measured: bool,
}

impl Learning {
    /// A scheduler that has seen nothing yet.
    pub fn new() -> Self {
        Self::default()
    }
}

/// Deals the batch out, each part to the measured backend that would finish it first. Gives the time at which the last
/// would finish, and the shares.
fn split(costs: &Costs, offers: &[Offer<'_>], batch: &Batch) -> Option<(f64, Placement)> {
    let parts = batch.items.min(SPLIT_PARTS);
    let mut shares: Vec<_> =
        offers.iter().filter(|offer| offer.is_measured).map(|offer| (offer, 0.0)).collect();
    let mut last = 0f64;
    for _ in 0..parts {
        let with_one_more = shares.iter_mut().map(|(offer, share)| {
            let size = units(batch) * (*share + 1.0) / parts as f64;
            (offer.wait + costs.seconds(offer.load.backend, size), share)
        });
        let (finish, share) = with_one_more.min_by(|a, b| a.0.total_cmp(&b.0))?;
        *share += 1.0;
        last = last.max(finish);
    }
    shares.retain(|(_, share)| *share > 0.0);
    let weights = shares.iter().map(|(offer, share)| (offer.load.backend, *share));
    (shares.len() > 1).then(|| (last, Placement::split(weights)))
}

/// How many times the loss from trying a backend must first be spent elsewhere, given its batches of this size, and
/// how many times slower it looks. It is never infinite, so no backend is locked out.
fn patience(batches: usize, slowness: f64, loss: f64) -> f64 {
    match batches {
        ..3 if slowness < CLOSE && loss < SMALL_LOSS => 16.0,
        6.. if slowness > HOPELESS => 512.0,
        _ => 64.0,
    }
}

impl Scheduler for Learning {
    fn place(&self, batch: &Batch, loads: &[Load]) -> Placement {
        if let [only] = loads {
            return Placement::on(only.backend);
        }
        let (operations, size) = (&mut *lock(&self.0), units(batch));
        let mut estimate = |batch: &Batch, load: &Load| {
            let costs = operations.entry(batch.operation).or_default();
            (costs.of(load, batch).is_measured(), costs.seconds(load.backend, units(batch)))
        };
        let mut offers = Vec::with_capacity(loads.len());
        for load in loads {
            let wait: f64 = load.queued.iter().map(|queued| estimate(queued, load).1).sum();
            let (is_measured, seconds) = estimate(batch, load);
            // The link may be slower than the cores, so packets do not pile up on a GPU that is not yet measured.
            if is_measured || !batch.is_bulk || load.kind == BackendKind::Cpu || load.queued.is_empty() {
                offers.push(Offer { load, wait, finish: wait + seconds, is_measured });
            }
        }
        let Some(best) = offers.iter().min_by(|a, b| a.finish.total_cmp(&b.finish)) else {
            return Placement::on(0);
        };
        let costs = operations.entry(batch.operation).or_default();

        // Shares slow each other, so a split is judged against whole batches that have run.
        let may_split = best.finish > SHORTEST_SPLIT && costs.of(best.load, batch).history(size).batches > 0;
        let split = may_split.then(|| split(costs, &offers, batch)).flatten();
        let split = split.filter(|(together, _)| *together < SPLIT_GAIN * best.finish);
        let is_split = split.is_some();
        let (soonest, placement) = split.unwrap_or((best.finish, Placement::on(best.load.backend)));

        for offer in offers.iter().filter(|offer| is_split || offer.load.backend != best.load.backend) {
            let cost = costs.of(offer.load, batch);
            let loss = offer.finish + cost.start() - soonest;
            let slowness = offer.finish / soonest;
            let is_promising = !offer.is_measured && slowness < PROMISING;
            let history = if is_promising { &mut cost.untried } else { cost.history(size) };
            history.passed_over += soonest;
            if offer.load.queued.is_empty()
                && history.passed_over > loss * patience(history.batches, slowness, loss)
            {
                history.passed_over = 0.0;
                cost.history(size).is_on_trial = true;
                return Placement::on(offer.load.backend);
            }
        }
        placement
    }

    fn observe(&self, observation: &Observation) {
        let (mut operations, backend) = (lock(&self.0), observation.backend);
        let costs = operations.get_mut(observation.batch.operation);
        let Some(costs) = costs.filter(|costs| costs.0.contains_key(&backend)) else { return };
        let (size, seconds) = (units(&observation.batch), observation.elapsed.as_secs_f64());
        let expected = costs.seconds(backend, size);
        if let Some(cost) = costs.0.get_mut(&backend) {
            cost.observe(size, seconds, expected, observation.overlapped);
        }
    }
}
