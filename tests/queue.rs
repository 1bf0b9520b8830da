//! Queues. A gate in the items holds batches still, so that no test depends on timing.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, RwLock};
use std::time::{Duration, Instant};

use smaccel::queue::Limits;
use smaccel::scheduler::{Always, Batch, Load, Observation, Placement, Scheduler, Threshold};
use smaccel::sm2::exchange::Initiator;
use smaccel::sm2::{PrivateKey, Signature};
use smaccel::{BackendKind, Engine, Error, Input, Queue, ops};

#[derive(Default)]
struct Gate {
    lock: RwLock<()>,
    arrivals: AtomicUsize,
}

/// Signing it waits at the gate, if there is one. A message of "panic" does, and one of "slow" takes a millisecond.
struct Item(Arc<PrivateKey>, Vec<u8>, Option<Arc<Gate>>);

impl Input<ops::Sm2Sign> for Item {
    fn item(&self) -> (&PrivateKey, &[u8]) {
        if std::thread::current().name() == Some("smaccel-queue") {
            assert_ne!(self.1, b"panic");
            if self.1 == b"slow" {
                std::thread::sleep(Duration::from_millis(1));
            }
            if let Some(gate) = &self.2 {
                gate.arrivals.fetch_add(1, SeqCst);
                drop(gate.lock.read());
            }
        }
        (&self.0, &self.1)
    }
}

struct Rig {
    engine: Engine,
    queue: Queue<ops::Sm2Sign, Item>,
    key: Arc<PrivateKey>,
    gate: Arc<Gate>,
}

impl Rig {
    fn new(limits: Limits) -> Self {
        Self::on(Engine::builder().cpu_only().threads(1).build().unwrap(), limits)
    }

    fn on(engine: Engine, limits: Limits) -> Self {
        let queue = engine.queue_with(ops::Sm2Sign::new().deterministic(), limits);
        Self { engine, queue, key: Arc::new(PrivateKey::generate()), gate: Arc::default() }
    }

    fn item(&self, message: impl ToString) -> Item {
        Item(self.key.clone(), message.to_string().into(), None)
    }

    fn signature(&self, message: impl ToString) -> Result<Signature, Error> {
        Ok(self.key.sign_deterministic(message.to_string().as_bytes()))
    }

    /// Runs `body` while as many batches as can start are held, with one item in each.
    fn while_busy<T>(&self, body: impl FnOnce() -> T) -> T {
        let closed = self.gate.lock.write().unwrap();
        let hold = |count| {
            let pending = self.queue.submit(Item(self.key.clone(), Vec::new(), Some(self.gate.clone())));
            while self.gate.arrivals.load(SeqCst) < count {
                std::thread::yield_now();
            }
            pending
        };
        let held: Vec<_> = (1..=HELD).map(hold).collect();
        let outcome = body();
        drop(closed);
        held.into_iter().for_each(|pending| assert_eq!(pending.wait(), self.signature("")));
        outcome
    }
}

const HELD: usize = 4;

#[test]
fn requests_gather_while_it_is_busy_and_each_gets_its_own_answer() {
    let rig = Rig::on(Engine::builder().threads(1).host_kernels().build().unwrap(), Limits::default());
    let (singles, many) = rig.while_busy(|| {
        let singles: Vec<_> = (0..100).map(|n| rig.queue.submit(rig.item(n))).collect();
        (singles, rig.queue.submit_many(vec![rig.item("a"), rig.item("b")]))
    });
    singles.into_iter().enumerate().for_each(|(n, pending)| assert_eq!(pending.wait(), rig.signature(n)));
    assert_eq!(many.wait(), Ok(vec![rig.signature("a"), rig.signature("b")]));
    assert_eq!(rig.queue.status().batches, HELD as u64 + 1);
    assert_eq!(rig.queue.submit_many(Vec::new()).wait(), Ok(Vec::new()));
}

#[test]
fn without_a_gpu_that_it_may_use_slow_work_runs_a_group_of_lanes_at_a_time() {
    for builder in [
        Engine::builder().cpu_only(),
        Engine::builder().host_kernels().keep_secrets_off_gpus(),
        Engine::builder().host_kernels().scheduler(Always::new(BackendKind::Cpu)),
    ] {
        let rig = Rig::on(builder.threads(1).build().unwrap(), Limits::default());
        let crowd: Vec<_> = rig.while_busy(|| {
            std::thread::sleep(Duration::from_millis(1));
            (0..5 * 8).map(|_| rig.queue.submit(rig.item("slow"))).collect()
        });
        crowd.into_iter().for_each(|pending| assert_eq!(pending.wait(), rig.signature("slow")));
        assert_eq!(rig.queue.status().batches, HELD as u64 + 5);
    }
}

#[test]
fn a_lone_request_runs_on_the_cpu_and_a_crowd_on_the_gpu() {
    let engine = Engine::builder().threads(1).host_kernels().scheduler(Threshold::new(50)).build().unwrap();
    let rig = Rig::on(engine, Limits::default());
    let crowd: Vec<_> = rig.while_busy(|| (0..64).map(|n| rig.queue.submit(rig.item(n))).collect());
    crowd.into_iter().enumerate().for_each(|(n, pending)| assert_eq!(pending.wait(), rig.signature(n)));
    assert!(rig.engine.backends().iter().map(|backend| backend.items).eq([HELD as u64, 64]));
}

#[test]
fn a_full_queue_refuses_or_waits_in_items_and_in_bytes() {
    for limits in [Limits::default().items(HELD + 2), Limits::default().bytes(2)] {
        let rig = Rig::new(limits);
        let (accepted, waiting) = rig.while_busy(|| {
            let accepted = ["a", "b"].map(|message| rig.queue.try_submit(rig.item(message)).unwrap());
            let refused = rig.queue.try_submit(rig.item("c")).unwrap_err();
            assert_eq!(refused.error(), Error::QueueFull);
            let waiting = rig.queue.submit(refused.into_inner());
            let status = rig.queue.status();
            assert_eq!((status.items, status.bytes, status.waiting, status.refused), (HELD + 2, 2, 1, 1));
            (accepted, waiting)
        });
        assert_eq!(accepted.map(|pending| pending.wait()), ["a", "b"].map(|message| rig.signature(message)));
        assert_eq!(waiting.wait(), rig.signature("c"));
        let too_many = (0..HELD + 3).map(|n| rig.item(n)).collect();
        assert_eq!(rig.queue.submit_many(too_many).wait(), Err(Error::RequestTooLarge));
    }
}

#[test]
fn dropped_and_expired_requests_do_not_run() {
    let rig = Rig::new(Limits::default().items(HELD + 2));
    let (expired, timely) = rig.while_busy(|| {
        let dropped = rig.queue.submit(rig.item("dropped"));
        let expired = rig.queue.with_deadline(Instant::now()).submit(rig.item("expired"));
        let timely =
            rig.queue.with_deadline(Instant::now() + Duration::from_secs(3600)).submit(rig.item("timely"));
        drop(dropped);
        assert_eq!((rig.queue.status().items, rig.queue.status().waiting), (HELD + 2, 0));
        (expired, timely)
    });
    assert_eq!((expired.wait(), timely.wait()), (Err(Error::DeadlinePassed), rig.signature("timely")));
    assert_eq!((rig.engine.backends()[0].items, rig.queue.status().abandoned), (HELD as u64 + 1, 2));
}

#[test]
fn shutdown_answers_what_was_accepted_and_refuses_the_rest() {
    let rig = Rig::new(Limits::default().items(HELD + 1));
    let (accepted, drained) = rig.while_busy(|| {
        let (accepted, waiting) = (rig.queue.submit(rig.item("a")), rig.queue.submit(rig.item("b")));
        let drained = rig.queue.shutdown();
        assert_eq!(waiting.wait(), Err(Error::QueueClosed));
        assert_eq!(rig.queue.submit(rig.item("c")).wait(), Err(Error::QueueClosed));
        (accepted, drained)
    });
    drained.wait().unwrap();
    assert_eq!(rig.queue.status().completed, HELD as u64 + 1);
    assert_eq!(accepted.wait(), rig.signature("a"));
}

#[test]
fn a_flooded_queue_does_not_hold_up_another_even_one_that_was_dropped() {
    let rig = Rig::new(Limits::default());
    rig.while_busy(|| {
        let _flood: Vec<_> = (0..1000).map(|n| rig.queue.submit(rig.item(n))).collect();
        let (peer, initiator) = (PrivateKey::generate(), Initiator::generate());
        let responder = peer.respond(rig.key.public_key(), initiator.point(), 16).unwrap();
        let item = (initiator, rig.key.clone(), *peer.public_key(), *responder.point(), 16);
        let pending = rig.engine.queue(ops::Sm2Finish::new()).submit(item);
        assert_eq!(pending.wait().unwrap().without_confirmation(), responder.without_confirmation());
    });
}

#[test]
fn threads_that_wait_while_it_shuts_down_are_all_answered() {
    for _ in 0..200 {
        let rig = Rig::new(Limits::default());
        let call_until_closed = || {
            let answers = std::iter::repeat_with(|| rig.queue.submit(rig.item("m")).wait());
            let answers = answers.take_while(|answer| *answer != Err(Error::QueueClosed));
            answers.map(|answer| assert_eq!(answer, rig.signature("m"))).count() as u64
        };
        std::thread::scope(|scope| {
            let callers = [(); 2].map(|()| scope.spawn(call_until_closed));
            while rig.queue.status().completed < 3 {
                std::thread::yield_now();
            }
            assert_eq!(rig.queue.shutdown().wait(), Ok(()));
            let completed = rig.queue.status().completed;
            assert_eq!(callers.map(|caller| caller.join().unwrap()).iter().sum::<u64>(), completed);
        });
    }
}

#[test]
fn a_panic_in_an_item_or_a_scheduler_hangs_nobody() {
    struct Panicking;
    impl Scheduler for Panicking {
        fn place(&self, _: &Batch, _: &[Load]) -> Placement {
            panic!("as the test intends")
        }

        fn observe(&self, _: &Observation) {
            panic!("as the test intends")
        }
    }
    let rig = Rig::on(Engine::builder().threads(1).scheduler(Panicking).build().unwrap(), Limits::default());
    assert_eq!(pollster::block_on(rig.queue.submit(rig.item("panic"))), Err(Error::BatchAborted));
    assert_eq!(rig.queue.submit(rig.item("next")).wait(), rig.signature("next"));
}

#[tokio::test(flavor = "multi_thread")]
async fn many_tasks_that_wait_cancel_and_retry_all_get_right_answers() {
    let rig = Arc::new(Rig::on(Engine::builder().cpu_only().build().unwrap(), Limits::default().items(50)));
    let mut tasks = tokio::task::JoinSet::new();
    for task in 0..200 {
        let rig = rig.clone();
        tasks.spawn(async move {
            for n in 0..10 {
                drop(rig.queue.submit(rig.item("dropped")));
                assert_eq!(rig.queue.submit(rig.item(task * n)).await, rig.signature(task * n));
            }
        });
    }
    tasks.join_all().await;
    rig.queue.shutdown().await.unwrap();
    assert_eq!((rig.queue.status().items, rig.queue.status().waiting), (0, 0));
}
