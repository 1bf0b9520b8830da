//! The default scheduler.

use std::collections::HashMap;
use std::sync::Mutex;

use super::cost::{Cost, units};
use super::{Batch, Load, Observation, Placement, Scheduler};
use crate::status::lock;

/// A split must promise at most this fraction of the best single backend's time, as the shares compete for
/// the host's cores.
const SPLIT_GAIN: f64 = 0.8;

/// Trying backends that look slower may cost this fraction of the time spent on the others.
const TRIAL_BUDGET: f64 = 0.03;

/// No batch is risked on a backend that looks more than this many times slower, unless that is its first batch's doing.
const TRIAL_LIMIT: f64 = 8.0;

/// Places each batch where it should finish first.
///
/// It keeps a fixed cost and a cost per item for each operation and backend, learns them from the batches
/// that run, counts the work already queued, and splits a batch when that is clearly faster. Now and then it
/// tries a backend that looks somewhat slower, so that a wrong estimate does not last.
#[derive(Debug, Default)]
pub struct Learning(Mutex<Models>);

type Models = HashMap<(&'static str, usize), Model>;

#[derive(Debug)]
struct Model {
    cost: Cost,
    /// The seconds of this operation's work that went elsewhere since this backend last had some.
    passed_over: f64,
}

/// One backend's prospects for the batch in hand.
struct Offer {
    backend: usize,
    cost: Cost,
    wait: f64,
}

impl Offer {
    fn finish(&self, units: f64) -> f64 {
        self.wait + self.cost.seconds(units)
    }
}

impl Learning {
    /// A scheduler that has seen nothing yet.
    pub fn new() -> Self {
        Self::default()
    }
}

fn model<'a>(models: &'a mut Models, batch: &Batch, load: &Load) -> &'a mut Model {
    models
        .entry((batch.operation, load.backend))
        .or_insert(Model { cost: Cost::guess(load.kind, batch), passed_over: 0.0 })
}

/// The time at which the backends would all finish together, and their shares. Those that could not start
/// by then get none.
fn level(mut offers: Vec<&Offer>, units: f64) -> (f64, Vec<(usize, f64)>) {
    loop {
        let rate: f64 = offers.iter().map(|offer| 1.0 / offer.cost.per_unit).sum();
        let finish =
            (units + offers.iter().map(|offer| offer.finish(0.0) / offer.cost.per_unit).sum::<f64>()) / rate;
        let before = offers.len();
        offers.retain(|offer| offer.finish(0.0) < finish);
        if offers.len() == before {
            let share = |offer: &&Offer| (offer.backend, (finish - offer.finish(0.0)) / offer.cost.per_unit);
            return (finish, offers.iter().map(share).collect());
        }
    }
}

impl Scheduler for Learning {
    fn place(&self, batch: &Batch, loads: &[Load]) -> Placement {
        if let [only] = loads {
            return Placement::on(only.backend);
        }
        let (models, size) = (&mut *lock(&self.0), units(batch));
        let mut offer = |load: &Load| Offer {
            backend: load.backend,
            wait: load
                .queued
                .iter()
                .map(|queued| model(models, queued, load).cost.seconds(units(queued)))
                .sum(),
            cost: model(models, batch, load).cost,
        };
        let offers: Vec<Offer> = loads.iter().map(&mut offer).collect();
        // The link may be slower than the cores, so packets go to a GPU only on trial until it is measured.
        let is_trusted = |offer: &&Offer| !batch.is_bulk || offer.backend == 0 || offer.cost.is_measured();
        let trusted: Vec<&Offer> = offers.iter().filter(is_trusted).collect();
        let Some(&best) = trusted.iter().min_by(|a, b| a.finish(size).total_cmp(&b.finish(size))) else {
            return Placement::on(0);
        };
        let soonest = best.finish(size);

        let (together, shares) = level(trusted, size);
        if together < SPLIT_GAIN * soonest {
            return Placement::split(shares);
        }

        let mut chosen = best.backend;
        for (offer, load) in offers.iter().zip(loads).filter(|(offer, _)| offer.backend != best.backend) {
            let model = model(models, batch, load);
            model.passed_over += soonest;
            let finish = offer.finish(size);
            if offer.wait == 0.0
                && (finish < TRIAL_LIMIT * soonest || offer.cost.observations == 1)
                && finish - soonest < TRIAL_BUDGET * model.passed_over
            {
                (chosen, model.passed_over) = (offer.backend, 0.0);
                break;
            }
        }
        Placement::on(chosen)
    }

    fn observe(&self, observation: &Observation) {
        let mut models = lock(&self.0);
        let Some(model) = models.get_mut(&(observation.batch.operation, observation.backend)) else { return };
        let (size, seconds) = (units(&observation.batch), observation.elapsed.as_secs_f64());
        // A time that includes waiting for other batches is only an upper bound.
        if !observation.overlapped || seconds < model.cost.seconds(size) {
            model.cost.learn(size, seconds);
        }
        model.passed_over = 0.0;
    }
}
