//! Times rounds of work. Making inputs and checking results are left out of the time.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use smaccel::{BackendKind, BackendStatus, Engine, Error};

use super::report::Row;
use crate::wrong_result;

/// A round of small batches has about this many items, within the next two limits.
const ROUND_ITEMS: usize = 256;
const ROUND_BATCHES: usize = 16;
const ROUND_BYTES: usize = 1 << 24;

/// The timed work between one sample of checks and the next.
const CHECK_INTERVAL: Duration = Duration::from_millis(100);

/// An engine, and its GPUs' time in copies and in kernels if that is being counted.
pub struct Bench {
    pub engine: Engine,
    pub phases: Arc<Mutex<[Duration; 2]>>,
}

impl Bench {
    fn phases(&self) -> [Duration; 2] {
        *self.phases.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub type Identity = [u8; 16];

pub struct Timer<'e> {
    pub engine: &'e Engine,
    bench: &'e Bench,
    phases: [Duration; 2],
    /// `None` for single calls.
    batch: Option<usize>,
    message_len: usize,
    wanted: Duration,
    elapsed: Duration,
    items: usize,
    next_check: Duration,
    items_by_backend: Vec<u64>,
}

impl<'e> Timer<'e> {
    pub fn new(bench: &'e Bench, batch: Option<usize>, message_len: usize, wanted: Duration) -> Self {
        let (elapsed, next_check) = (Duration::ZERO, Duration::ZERO);
        let (engine, phases) = (&bench.engine, Default::default());
        let items_by_backend = vec![0; engine.backends().len()];
        Self {
            engine,
            bench,
            phases,
            batch,
            message_len,
            wanted,
            elapsed,
            items: 0,
            next_check,
            items_by_backend,
        }
    }

    /// A timer with the same settings, for work that is not to count.
    pub fn uncounted(&self) -> Self {
        Self::new(self.bench, self.batch, self.message_len, self.wanted)
    }

    pub fn round_items(&self) -> usize {
        let items = self.batch.map_or(ROUND_ITEMS, |batch| ROUND_ITEMS.min(ROUND_BATCHES * batch));
        items.min(ROUND_BYTES / self.message_len).max(1).next_multiple_of(self.batch.unwrap_or(1))
    }

    /// A different message for each item of a round, end to end.
    pub fn messages(&self) -> Messages {
        let bytes = (0..self.round_items() * self.message_len).map(|i| (i % 251) as u8).collect();
        Messages { bytes, len: self.message_len }
    }

    pub fn has_enough(&self) -> bool {
        self.items > 0 && self.elapsed >= self.wanted
    }

    /// Runs one round to warm up, then timed ones. No identity is given twice.
    pub fn rounds(&mut self, mut round: impl FnMut(&mut Self, &[Identity]) -> Result<()>) -> Result<()> {
        let count = self.round_items();
        let identities = |round: usize| -> Vec<Identity> {
            (0..count).map(|i| ((round * count + i) as u128).to_be_bytes()).collect()
        };
        round(&mut self.uncounted(), &identities(0))?;
        while !self.has_enough() {
            round(self, &identities(1 + self.items / count))?;
            self.items += count;
        }
        Ok(())
    }

    /// Warms up, then times `call`, which runs this many items, until there is enough.
    pub fn repeat(&mut self, items: usize, mut call: impl FnMut() -> Result<()>) -> Result<()> {
        call()?;
        // Short calls are timed several at once.
        let calls = (ROUND_BYTES / 16 / (items * self.message_len)).clamp(1, ROUND_ITEMS);
        while !self.has_enough() {
            self.once(calls * items, || (0..calls).try_for_each(|_| call()))?;
        }
        Ok(())
    }

    pub fn once(&mut self, items: usize, call: impl FnOnce() -> Result<()>) -> Result<()> {
        self.items += items;
        self.measured(|_| call())
    }

    /// Times `single` on each item, or `many` on each batch of them.
    pub fn time<I, O>(
        &mut self,
        items: &[I],
        single: impl Fn(&I) -> Result<O, Error>,
        many: impl Fn(&Engine, &[I]) -> Vec<Result<O, Error>>,
    ) -> Result<Vec<O>> {
        match self.batch {
            None => self.time_calls(items, single),
            Some(batch) => {
                self.timed(|engine| items.chunks(batch).map(|items| many(engine, items)).collect())
            }
        }
    }

    /// Times `call` on each item.
    pub fn time_calls<I, O>(&mut self, items: &[I], call: impl Fn(&I) -> Result<O, Error>) -> Result<Vec<O>> {
        self.timed(|_| vec![items.iter().map(call).collect()])
    }

    /// [`time`](Self::time) for calls that use their items up.
    pub fn time_owned<I, O>(
        &mut self,
        mut items: impl ExactSizeIterator<Item = I>,
        single: impl Fn(I) -> Result<O, Error>,
        many: impl Fn(&Engine, Vec<I>) -> Vec<Result<O, Error>>,
    ) -> Result<Vec<O>> {
        let size = self.batch.unwrap_or(items.len());
        let batches: Vec<Vec<I>> =
            (0..items.len() / size).map(|_| items.by_ref().take(size).collect()).collect();
        match self.batch {
            None => self.timed(|_| vec![batches.into_iter().flatten().map(single).collect()]),
            Some(_) => self.timed(|engine| batches.into_iter().map(|items| many(engine, items)).collect()),
        }
    }

    fn timed<O>(&mut self, work: impl FnOnce(&Engine) -> Vec<Vec<Result<O, Error>>>) -> Result<Vec<O>> {
        Ok(self.measured(work).into_iter().flatten().collect::<Result<_, _>>()?)
    }

    fn measured<T>(&mut self, work: impl FnOnce(&Engine) -> T) -> T {
        let (before, earlier, start) = (self.engine.backends(), self.bench.phases(), Instant::now());
        let outcome = work(self.engine);
        self.elapsed += start.elapsed();
        self.phases = [0, 1].map(|phase| self.phases[phase] + self.bench.phases()[phase] - earlier[phase]);
        for ((items, before), after) in
            self.items_by_backend.iter_mut().zip(before).zip(self.engine.backends())
        {
            *items += after.items - before.items;
        }
        outcome
    }

    /// Checks the first and the last of a round's results, and two between.
    pub fn check<O>(
        &mut self,
        results: Vec<O>,
        mut is_right: impl FnMut(usize, O) -> Result<bool, Error>,
    ) -> Result<()> {
        if self.elapsed >= self.next_check {
            self.next_check = self.elapsed + CHECK_INTERVAL;
            let last = results.len() - 1;
            for (index, result) in
                results.into_iter().enumerate().filter(|(i, _)| [0, last / 3, last / 2, last].contains(i))
            {
                ensure!(is_right(index, result) == Ok(true), wrong_result(format!("item {index}")));
            }
        }
        Ok(())
    }

    /// Checks a round of verdicts whose last item is a forgery, which shows that the timed calls can refuse.
    pub fn check_only_last_refused(verdicts: &[Result<(), Error>]) -> Result<()> {
        ensure!(
            verdicts.iter().position(Result::is_err) == Some(verdicts.len() - 1),
            wrong_result("a verdict")
        );
        Ok(())
    }

    pub fn row(&self, name: &'static str, threads: usize) -> Result<Row> {
        for backend in self.engine.backends() {
            if let Some(fault) = backend.fault {
                bail!("{} failed: {fault}", backend.name);
            }
        }
        let (backends, rate) = (self.backends_used(), self.items as f64 / self.elapsed.as_secs_f64());
        let (isa, batch, size) = (backends[0].isa.clone(), self.batch.unwrap_or(1), self.message_len);
        let phases =
            (!self.phases[1].is_zero()).then(|| self.phases.map(|time| time.div_duration_f64(self.elapsed)));
        Ok(Row { phases, name, backends, isa, threads, batch, size, rate, memory: None, link_rate: None })
    }

    /// Those that ran timed items, the busiest first. Single calls run on the CPU.
    fn backends_used(&self) -> Vec<BackendStatus> {
        let mut used: Vec<_> = self.items_by_backend.iter().zip(self.engine.backends()).collect();
        used.retain(|(items, backend)| {
            **items > 0 || self.batch.is_none() && backend.kind == BackendKind::Cpu
        });
        used.sort_by_key(|(items, _)| std::cmp::Reverse(**items));
        used.into_iter().map(|(_, backend)| backend).collect()
    }
}

pub struct Messages {
    bytes: Vec<u8>,
    len: usize,
}

impl Messages {
    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        self.bytes.chunks(self.len)
    }
}
