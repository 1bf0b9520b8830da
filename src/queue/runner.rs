//! A queue's threads, and when they start a batch.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use futures_channel::oneshot;
use smaccel_curve::internals::MAX_LANES;

use super::backlog::{Backlog, Request, Size};
use super::order::{Answering, Sender};
use super::parcel::Parcel;
use super::{Pending, QueueStatus, Refused};
use crate::status::lock;
use crate::{Engine, Error};

/// Enough large batches at once to keep a GPU busy while others are packed and answered.
const LARGE_BATCHES: usize = 4;

/// A full batch that ends sooner doubles the size of later ones, and any that takes four times as long halves
/// it. Another operation's batch may wait this long for the CPU's threads.
const BATCH_TIME: Duration = Duration::from_millis(30);
const FIRST_BATCH_LIMIT: usize = 512;

/// With no GPU to gather for, a group of lanes that takes this long is best run as a batch by itself. Larger batches
/// that share the cores end together, and leave them idle while their callers are answered.
const SLOW_GROUP_TIME: Duration = Duration::from_micros(250);

const THREAD_IDLE_TIME: Duration = Duration::from_secs(10);

type RunBatch = Box<dyn Fn(&Engine, Vec<Request>) -> Answering + Send + Sync>;

pub struct Shared {
    run: RunBatch,
    engine: Engine,
    cores: usize,
    /// A batch leaves room in the queue for the next to gather.
    largest_batch: usize,
    state: Mutex<State>,
    has_work: Condvar,
}

struct State {
    backlog: Backlog,
    batch_limit: usize,
    runs_groups_alone: bool,
    running_batches: usize,
    running_items: usize,
    /// The groups of lanes in those batches.
    running_groups: usize,
    threads: usize,
    sleeping_threads: usize,
    is_closed: bool,
    keeps_threads: bool,
    await_draining: Vec<Sender<()>>,
}

type Guard<'a> = MutexGuard<'a, State>;

impl Shared {
    pub fn new(engine: &Engine, run: RunBatch, capacity: Size) -> Arc<Self> {
        let largest_batch = capacity.items.div_ceil(LARGE_BATCHES).max(1);
        let state = State {
            backlog: Backlog::new(capacity),
            batch_limit: FIRST_BATCH_LIMIT.min(largest_batch),
            runs_groups_alone: false,
            running_batches: 0,
            running_items: 0,
            running_groups: 0,
            threads: 0,
            sleeping_threads: 0,
            is_closed: false,
            keeps_threads: true,
            await_draining: Vec::new(),
        };
        let (engine, cores) = (engine.clone(), engine.dispatcher.cpu.workers.count());
        Arc::new(Self {
            run,
            engine,
            cores,
            largest_batch,
            state: Mutex::new(state),
            has_work: Condvar::new(),
        })
    }

    /// In a forked child the threads are gone, and one of them may have held the lock.
    fn state(&self) -> Result<Guard<'_>, Error> {
        if self.engine.dispatcher.process.is_current() { Ok(lock(&self.state)) } else { Err(Error::Forked) }
    }

    pub fn status(&self) -> QueueStatus {
        self.state().map(|state| state.backlog.status).unwrap_or_default()
    }

    pub fn enter(self: &Arc<Self>, request: Request, may_wait: bool) -> Result<u64, Refused<Request>> {
        let checked = self.state().and_then(|mut state| {
            if state.is_closed {
                return Err(Error::QueueClosed);
            }
            state.backlog.check(request.size, may_wait)?;
            if state.threads == 0 && !self.start_thread(&mut state) {
                return Err(Error::BatchAborted);
            }
            Ok(state)
        });
        match checked {
            Ok(mut state) => {
                let number = state.backlog.push(request);
                self.call_for_thread(state);
                Ok(number)
            }
            Err(error) => Err(Refused { error, request }),
        }
    }

    pub fn close(&self) -> Pending<()> {
        let Ok(mut state) = self.state() else { return Pending::failed(Error::Forked) };
        let ((sender, receiver), waiting) = (oneshot::channel(), state.backlog.take_waiting());
        (state.is_closed, state.keeps_threads) = (true, false);
        if state.threads == 0 {
            let _ = sender.send(Ok(Parcel::new(())));
        } else {
            state.await_draining.push(sender);
        }
        drop(state);
        self.has_work.notify_all();
        waiting.into_iter().for_each(|request| request.order.fail(Error::QueueClosed));
        Pending::new(receiver, None)
    }

    pub fn release_threads(&self) {
        if let Ok(mut state) = self.state() {
            state.keeps_threads = false;
            self.has_work.notify_all();
        }
    }

    /// A batch starts if a core is free, or if it is not much smaller than those that are running. Otherwise
    /// a trickle of small batches would spend the cores on nearly empty lanes.
    fn should_start(&self, state: &State) -> bool {
        let is_comparable = || {
            let usual = (state.running_items / state.running_batches).min(state.batch_limit);
            state.running_batches < LARGE_BATCHES && 2 * state.backlog.ready_items >= usual
        };
        state.backlog.has_ready() && (state.running_groups < self.cores || is_comparable())
    }

    fn call_for_thread(self: &Arc<Self>, mut state: Guard<'_>) {
        let is_one_on_its_way = state.threads > state.running_batches + state.sleeping_threads;
        if is_one_on_its_way || !self.should_start(&state) {
            return;
        }
        if state.sleeping_threads > 0 {
            drop(state);
            self.has_work.notify_one();
        } else {
            // If it cannot start, a running thread takes the work when it is done.
            self.start_thread(&mut state);
        }
    }

    fn start_thread(self: &Arc<Self>, state: &mut State) -> bool {
        let shared = Arc::clone(self);
        let has_started =
            std::thread::Builder::new().name("smaccel-queue".into()).spawn(move || shared.serve()).is_ok();
        state.threads += usize::from(has_started);
        has_started
    }

    fn serve(self: Arc<Self>) {
        let (mut state, mut has_idled) = (lock(&self.state), false);
        loop {
            let expired = state.backlog.take_expired();
            if !expired.is_empty() {
                drop(state);
                expired.into_iter().for_each(|request| request.order.fail(Error::DeadlinePassed));
                state = lock(&self.state);
            } else if self.should_start(&state) {
                (state, has_idled) = (self.run_batch(state), false);
            } else if state.keeps_threads && !has_idled {
                state.sleeping_threads += 1;
                let woken = self
                    .has_work
                    .wait_timeout(state, THREAD_IDLE_TIME)
                    .unwrap_or_else(PoisonError::into_inner);
                (state, has_idled) = (woken.0, woken.1.timed_out());
                state.sleeping_threads -= 1;
            } else {
                break;
            }
        }
        state.threads -= 1;
        let drained = if state.threads == 0 { std::mem::take(&mut state.await_draining) } else { Vec::new() };
        drop(state);
        drained.into_iter().for_each(|sender| _ = sender.send(Ok(Parcel::new(()))));
    }

    fn run_batch<'s>(self: &'s Arc<Self>, mut state: Guard<'s>) -> Guard<'s> {
        let limit = state.batch_limit;
        let items = if state.runs_groups_alone { limit.min(MAX_LANES) } else { limit };
        let (batch, size) = state.backlog.take_batch(items);
        let groups = size.items.div_ceil(MAX_LANES).max(1);
        state.running_batches += 1;
        state.running_items += size.items;
        state.running_groups += groups;
        self.call_for_thread(state);

        let start = Instant::now();
        let answer = (self.run)(&self.engine, batch);
        let elapsed = start.elapsed();

        // Room is freed before the answers go, so that a caller who submits again finds it.
        let mut state = lock(&self.state);
        state.backlog.release(size);
        state.backlog.status.batches += 1;
        state.backlog.status.completed += size.items as u64;
        if size.items >= limit && elapsed < BATCH_TIME {
            state.batch_limit = limit.saturating_mul(2).min(self.largest_batch);
        } else if elapsed > 4 * BATCH_TIME && 2 * size.items > limit {
            state.batch_limit = (limit / 2).max(self.cores * MAX_LANES).min(limit);
        }
        let group_time = elapsed.div_f64(groups.div_ceil(self.cores) as f64);
        state.runs_groups_alone = self.engine.dispatcher.gpus.is_empty() && group_time >= SLOW_GROUP_TIME;
        drop(state);
        answer();

        // It counts as running until now, so that callers who submit again as they are answered gather.
        let mut state = lock(&self.state);
        state.running_batches -= 1;
        state.running_items -= size.items;
        state.running_groups -= groups;
        state
    }

    /// Any request that this lets in is behind a running batch, or has a thread on its way.
    pub fn cancel(&self, number: u64) {
        let request = self.state().ok().and_then(|mut state| state.backlog.abandon(number));
        drop(request);
    }

    /// Runs the request on this thread, if the queue has nothing else.
    pub fn run_if_alone(self: Arc<Self>, number: u64) {
        let Ok(mut state) = self.state() else { return };
        if state.running_batches > 0 || !state.backlog.holds_only(number) {
            return;
        }
        state.threads += 1;
        state = self.run_batch(state);
        // A queue's last thread sees it drained, and the others may have left meanwhile.
        if state.threads == 1 && !self.start_thread(&mut state) {
            drop(state);
            return self.serve();
        }
        state.threads -= 1;
        self.call_for_thread(state);
    }
}
