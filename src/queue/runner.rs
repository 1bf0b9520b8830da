//! The threads that an engine's queues share.

use std::cell::Cell;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use futures_channel::oneshot;

use super::backlog::Backlog;
use super::order::{AnyOrder, Ending, despite_panics};
use super::pace::{LARGE_BATCHES, Pace, Width};
use super::request::{Client, Request};
use super::roster::{Drained, QueueId, Roster, RunBatch};
use super::{Limits, Pending, QueueStatus, Refused};
use crate::process::Process;
use crate::status::lock;
use crate::{Engine, Error};

/// Beyond the threads that one queue can keep busy, so that another starts at once.
const SPARE_THREADS: usize = 2;

const THREAD_IDLE_TIME: Duration = Duration::from_secs(10);

/// Requests are numbered from 1.
const NO_REQUEST: u64 = 0;

thread_local! {
    static IS_QUEUE_THREAD: Cell<bool> = const { Cell::new(false) };
}

/// No caller's code runs under its lock.
pub struct Runner {
    process: Process,
    state: Mutex<State>,
    has_work: Condvar,
}

#[derive(Default)]
struct State {
    roster: Roster,
    /// Those that may still get requests. Threads do not linger without one.
    open_queues: usize,
    most_threads: usize,
    threads: usize,
    busy_threads: usize,
    sleeping_threads: usize,
    /// Batches whose items' code waits for an answer of its own. Each is allowed a thread to stand in for it.
    blocked_batches: usize,
}

impl State {
    fn thread_limit(&self) -> usize {
        self.most_threads + self.blocked_batches
    }
}

type Guard<'a> = MutexGuard<'a, State>;

impl Runner {
    pub fn new() -> Arc<Self> {
        Arc::new(Self { process: Process::current(), state: Mutex::default(), has_work: Condvar::new() })
    }

    /// In a forked child the threads are gone, and one of them may have held the lock.
    fn state(&self) -> Result<Guard<'_>, Error> {
        if self.process.is_current() { Ok(lock(&self.state)) } else { Err(Error::Forked) }
    }

    /// `gpus` counts those that its operation can use.
    pub fn add_queue(
        &self,
        engine: &Engine,
        run: RunBatch,
        width: Width,
        gpus: usize,
        limits: Limits,
    ) -> QueueId {
        let cores = engine.dispatcher.cpu.workers.count();
        let Ok(mut state) = self.state() else { return QueueId::default() };
        let threads = cores.max(LARGE_BATCHES) + gpus * LARGE_BATCHES + SPARE_THREADS;
        state.most_threads = state.most_threads.max(threads);
        state.open_queues += 1;
        state.roster.add(run, Backlog::new(limits), Pace::new(cores, gpus > 0, width, limits.capacity.items))
    }

    pub fn status(&self, id: QueueId) -> QueueStatus {
        self.state().map(|mut state| state.roster.member(id).backlog.status).unwrap_or_default()
    }

    pub fn enter(
        self: &Arc<Self>,
        id: QueueId,
        request: Request,
        may_wait: bool,
    ) -> Result<u64, Refused<Arc<dyn AnyOrder>>> {
        let checked = self.state().and_then(|mut state| {
            let member = state.roster.member(id);
            if member.is_closed {
                return Err(Error::QueueClosed);
            }
            member.backlog.check(&request, may_wait)?;
            if state.threads == 0 && !self.start_thread(&mut state) {
                return Err(Error::BatchAborted);
            }
            Ok(state)
        });
        match checked {
            Ok(mut state) => {
                let number = state.roster.member(id).backlog.push(request);
                state.roster.update(id);
                self.call_for_thread(state);
                Ok(number)
            }
            Err(error) => Err(Refused { error, request: request.order }),
        }
    }

    pub fn close(self: &Arc<Self>, id: QueueId) -> Pending<()> {
        let Ok(mut state) = self.state() else { return Pending::failed(Error::Forked) };
        self.mark_closed(&mut state, id);
        let ((sender, receiver), member) = (oneshot::channel(), state.roster.member(id));
        member.await_draining.push(sender);
        let refused = member.backlog.refuse_waiting();
        self.settle(state, id, refused);
        Pending::new(receiver, Some((Arc::clone(self), id, NO_REQUEST)))
    }

    /// The queue's last handle has gone. Its requests still run.
    pub fn release(self: &Arc<Self>, id: QueueId) {
        let Ok(mut state) = self.state() else { return };
        self.mark_closed(&mut state, id);
        state.roster.member(id).has_handles = false;
        self.settle(state, id, None);
    }

    pub fn cancel(self: &Arc<Self>, id: QueueId, number: u64) {
        let Ok(mut state) = self.state() else { return };
        let stopped =
            state.roster.find(id).and_then(|member| member.backlog.stop(number, Error::BatchAborted));
        self.settle(state, id, stopped);
    }

    fn mark_closed(&self, state: &mut State, id: QueueId) {
        if !std::mem::replace(&mut state.roster.member(id).is_closed, true) {
            state.open_queues -= 1;
            if state.open_queues == 0 {
                self.has_work.notify_all();
            }
        }
    }

    /// Sees to whatever follows from a change to a queue.
    fn settle(
        self: &Arc<Self>,
        mut state: Guard<'_>,
        id: QueueId,
        endings: impl IntoIterator<Item = Ending>,
    ) {
        state.roster.update(id);
        let drained = state.roster.take_drained(id);
        self.call_for_thread(state);
        endings.into_iter().for_each(Ending::send);
        drained.into_iter().for_each(Drained::announce);
    }

    fn call_for_thread(self: &Arc<Self>, mut state: Guard<'_>) {
        let is_one_on_its_way = state.threads > state.busy_threads + state.sleeping_threads;
        if is_one_on_its_way || !state.roster.has_work(state.blocked_batches > 0) {
            return;
        }
        if state.sleeping_threads > 0 {
            drop(state);
            self.has_work.notify_one();
        } else if state.threads < state.thread_limit() {
            // If it cannot start, a running thread takes the work when it is done.
            self.start_thread(&mut state);
        }
    }

    fn start_thread(self: &Arc<Self>, state: &mut State) -> bool {
        let runner = Arc::clone(self);
        let serve = move || {
            IS_QUEUE_THREAD.set(true);
            runner.serve(lock(&runner.state), true);
        };
        let has_started = std::thread::Builder::new().name("smaccel-queue".into()).spawn(serve).is_ok();
        state.threads += usize::from(has_started);
        has_started
    }

    fn serve<'s>(self: &'s Arc<Self>, mut state: Guard<'s>, lingers: bool) {
        let mut has_idled = false;
        while state.threads <= state.thread_limit() {
            let may_be_blocked = state.blocked_batches > 0;
            if let Some((client, id)) = state.roster.next_turn(may_be_blocked) {
                state.busy_threads += 1;
                (state, has_idled) = (self.run_batch(state, client, id), false);
                state.busy_threads -= 1;
            } else if lingers && state.open_queues > 0 && !has_idled {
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
        // A stand-in may leave work behind.
        self.call_for_thread(state);
    }

    fn run_batch<'s>(self: &'s Arc<Self>, mut state: Guard<'s>, leader: Client, id: QueueId) -> Guard<'s> {
        let member = state.roster.member(id);
        let (expired, plan, run) =
            (member.backlog.stop_expired(), member.pace.plan(), Arc::clone(&member.run));
        let (batch, size) = member.backlog.take_batch(leader, &plan);
        member.pace.start(size);
        self.settle(state, id, expired);

        if !batch.is_empty() {
            let start = Instant::now();
            let has_panicked = !despite_panics(|| run(&batch));
            let elapsed = start.elapsed();

            // Room is freed before the answers go, so that a caller who submits again finds it.
            let mut state = lock(&self.state);
            let member = state.roster.member(id);
            let mut endings = member.backlog.finish(&batch, has_panicked);
            endings.append(&mut member.backlog.stop_expired());
            if !has_panicked {
                member.pace.learn(&plan, size, elapsed);
            }
            state.roster.update(id);
            drop(state);
            endings.into_iter().for_each(Ending::send);
            batch.into_iter().for_each(|slice| _ = despite_panics(|| drop(slice)));
        }
        drop(run);

        // It counts as running until now, so that callers who submit again as they are answered gather.
        let mut state = lock(&self.state);
        state.roster.member(id).pace.end(size);
        let Some(drained) = state.roster.take_drained(id) else { return state };
        drop(state);
        drained.announce();
        lock(&self.state)
    }

    /// Runs the request, or its first slice, on this thread, if its queue has nothing else.
    pub fn run_if_alone(self: &Arc<Self>, id: QueueId, number: u64) {
        let Ok(mut state) = self.state() else { return };
        let idle = state.roster.find(id).filter(|member| member.pace.is_idle());
        let Some(client) = idle.and_then(|member| member.backlog.client_if_alone(number)) else { return };
        state = self.run_batch(state, client, id);
        // The threads may have left meanwhile.
        if state.threads == 0 && state.roster.has_work(false) && !self.start_thread(&mut state) {
            state.threads += 1;
            return self.serve(state, false);
        }
        self.call_for_thread(state);
    }

    /// Waits for an answer. If items' code does so, it may hold every thread that could give one.
    pub fn block<R>(self: &Arc<Self>, wait: impl FnOnce() -> R) -> R {
        let may_be_in_batch = IS_QUEUE_THREAD.get() || rayon::current_thread_index().is_some();
        let Some(Ok(mut state)) = may_be_in_batch.then(|| self.state()) else { return wait() };
        state.blocked_batches += 1;
        self.call_for_thread(state);
        let answer = wait();
        lock(&self.state).blocked_batches -= 1;
        answer
    }
}
