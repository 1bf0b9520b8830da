//! Batches of SM2 and SM9 items.

use smaccel_base::internals::Seed;

use super::{Dispatcher, mean_bytes, together};
use crate::Error;
use crate::backend::{Job, Runnable};
use crate::operation::{ItemAt, Results};
use crate::scheduler::Batch;

impl Dispatcher {
    pub fn execute<O: Runnable>(&self, operation: &O, count: usize, item: &ItemAt<'_, '_, O>) -> Results<O> {
        if !self.process.is_current() {
            return (0..count).map(|_| Err(Error::Forked)).collect();
        }
        let mut results = self.cpu.workers.filled(count, || Err(Error::NoRandomness));
        let seed = if O::DRAWS_NONCES { Seed::from_os() } else { Ok(Seed::default()) };
        let (Ok(seed), 1..) = (seed, count) else { return results };
        let job = &Job { operation, item, seed: &seed };

        let mean_bytes = mean_bytes(count, |index| operation.payload(item(index)).bytes());
        let batch_of =
            |items: usize| Batch::new(operation.name(), items, (mean_bytes * items as f64) as usize);
        let shares = self.place(&batch_of(count), !O::HOLDS_SECRETS || self.secrets_on_gpus);

        let mut rest = &mut results[..];
        let shares = shares.into_iter().map(|(backend, items)| {
            (backend, count - rest.len(), rest.split_off_mut(..items).expect("the shares sum to the count"))
        });
        let on_cpu = |first: usize, results: &mut [_]| {
            self.record_on_cpu(batch_of(results.len()), || self.cpu.run(job, first, results));
        };
        let failed = together(shares, |(backend, first, results)| {
            let is_done = match backend {
                #[cfg(kernels)]
                1.. => self.record(backend, batch_of(results.len()), || {
                    self.gpus[backend - 1].run(job, &self.cpu, first, results)
                }),
                _ => {
                    on_cpu(first, results);
                    true
                }
            };
            (!is_done).then_some((first, results))
        });
        failed.into_iter().for_each(|(first, results)| on_cpu(first, results));
        results
    }
}
