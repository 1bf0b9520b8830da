//! Slices, clients' turns and their shares. Gates hold all of an engine's threads while requests are submitted, and
//! then let one go, so the order in which items run does not depend on timing.

use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

use pollster::block_on;
use smaccel::queue::{Limits, OwnedPacket, Pending};
use smaccel::sm2::{PrivateKey, Signature};
use smaccel::sm4::{Mode, Packet};
use smaccel::{Engine, Error, Input, Queue, ops};

/// Those of an engine with one core.
const THREADS: usize = 6;

/// The items in a slice before anything is measured, and while they are slow.
const SLICE: usize = 8;

/// Runs once, when a queue's thread first looks at its item.
#[derive(Default)]
struct Hook(Mutex<Option<Box<dyn FnOnce() + Send>>>);

impl Hook {
    fn new(action: impl FnOnce() + Send + 'static) -> Self {
        Self(Mutex::new(Some(Box::new(action))))
    }

    fn fire(&self) {
        if std::thread::current().name() == Some("smaccel-queue") {
            let action = self.0.lock().unwrap().take();
            action.into_iter().for_each(|action| action());
        }
    }
}

/// Holds the thread that fires its hook, until it is dropped.
struct Gate(mpsc::Receiver<()>, #[expect(dead_code)] mpsc::Sender<()>);

impl Gate {
    fn new() -> (Self, Hook) {
        let ((arrive, arrival), (opener, opening)) = (mpsc::channel(), mpsc::channel());
        (Self(arrival, opener), Hook::new(move || _ = (arrive.send(()), opening.recv())))
    }

    fn await_arrival(&self) {
        self.0.recv().unwrap();
    }
}

struct Item(Arc<PrivateKey>, String, Hook);

impl Input<ops::Sm2Sign> for Item {
    fn item(&self) -> (&PrivateKey, &[u8]) {
        self.2.fire();
        (&self.0, self.1.as_bytes())
    }
}

type Signer = Queue<ops::Sm2Sign, Item>;

struct Rig {
    engine: Engine,
    key: Arc<PrivateKey>,
    gates: Vec<Gate>,
    log: Arc<Mutex<String>>,
}

impl Rig {
    fn idle() -> Self {
        let engine = Engine::builder().cpu_only().threads(1).build().unwrap();
        Self { engine, key: Arc::new(PrivateKey::generate()), gates: Vec::new(), log: Arc::default() }
    }

    fn held() -> Self {
        let mut rig = Self::idle();
        for _ in 0..THREADS {
            let (gate, hook) = Gate::new();
            let _running = rig.queue(Limits::default()).submit(rig.item("", hook));
            gate.await_arrival();
            rig.gates.push(gate);
        }
        rig
    }

    fn free_a_thread(&mut self) {
        self.gates.pop();
    }

    fn queue(&self, limits: Limits) -> Signer {
        self.engine.queue_with(ops::Sm2Sign::new().deterministic(), limits)
    }

    fn item(&self, message: impl ToString, hook: Hook) -> Item {
        Item(self.key.clone(), message.to_string(), hook)
    }

    /// Logs `mark`, and takes long enough that slices do not grow.
    fn logging(&self, mark: char) -> Hook {
        let log = self.log.clone();
        Hook::new(move || {
            log.lock().unwrap().push(mark);
            std::thread::sleep(Duration::from_millis(1));
        })
    }

    /// Their messages are their places.
    fn items(&self, mark: char, count: usize) -> Vec<Item> {
        (0..count).map(|place| self.item(place, self.logging(mark))).collect()
    }

    fn check(&self, pending: Pending<Vec<Result<Signature, Error>>>, count: usize) {
        let expected = (0..count).map(|place| Ok(self.key.sign_deterministic(place.to_string().as_bytes())));
        assert_eq!(block_on(pending), Ok(expected.collect()));
    }

    fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }
}

#[test]
fn a_lone_item_waits_one_slice_of_a_flood_whose_requests_keep_their_order() {
    let mut rig = Rig::held();
    let (queue, (gate, hook)) = (rig.queue(Limits::default()), Gate::new());
    let mut first = rig.items('a', 21);
    first[0].2 = hook;
    let flood = [first, rig.items('b', 21)].map(|items| queue.for_client(1).submit_many(items));
    rig.free_a_thread();
    gate.await_arrival();
    let lone = queue.for_client(2).submit_many(rig.items('!', 1));
    drop(gate);

    rig.check(lone, 1);
    flood.into_iter().for_each(|pending| rig.check(pending, 21));
    assert!(rig.log().find('!').unwrap() < 2 * SLICE, "{}", rig.log());
    assert_eq!(rig.log().replace('!', ""), "a".repeat(20) + &"b".repeat(21));
    // Every slice but the last filled its lanes.
    assert_eq!(queue.status().batches, 43_u64.div_ceil(SLICE as u64));
}

#[test]
fn floods_share_each_batch_and_plain_handles_are_one_client() {
    let mut rig = Rig::held();
    let queue = rig.queue(Limits::default());
    let far = Instant::now() + Duration::from_secs(3600);
    let handles = [queue.clone(), queue.with_deadline(far), queue.for_client(0).with_deadline(far)];
    let floods = [(0, 'a', 8), (1, 'b', 8), (2, 'c', 16)]
        .map(|(handle, mark, count)| (handles[handle].submit_many(rig.items(mark, count)), count));
    rig.free_a_thread();
    floods.into_iter().for_each(|(pending, count)| rig.check(pending, count));
    let log = rig.log();
    assert!(
        log.as_bytes().chunks(SLICE).all(|batch| batch.iter().filter(|&&mark| mark == b'c').count() == 4)
    );
    assert_eq!(log.replace('c', ""), "aaaaaaaabbbbbbbb");
}

#[test]
fn queues_take_turns_and_many_queues_gain_a_client_none() {
    let mut rig = Rig::held();
    let submit = |client, mark, count| {
        (rig.queue(Limits::default()).for_client(client).submit_many(rig.items(mark, count)), count)
    };
    let mut requests: Vec<_> = ['a', 'b', 'c'].map(|mark| submit(1, mark, 2 * SLICE)).into();
    requests.push(submit(2, 'x', 2 * SLICE));
    rig.free_a_thread();
    requests.into_iter().for_each(|(pending, count)| rig.check(pending, count));
    assert_eq!(rig.log().chars().step_by(SLICE).collect::<String>(), "axbxcabc");
}

#[test]
fn slices_that_end_out_of_order_give_one_answer_in_order() {
    let rig = Rig::idle();
    let (queue, mut items) = (rig.queue(Limits::default()), rig.items('a', 4 * SLICE));
    let mut gates = Vec::new();
    for item in items.iter_mut().step_by(SLICE) {
        let (gate, hook) = Gate::new();
        gates.push(Some(gate));
        item.2 = hook;
    }
    let pending = queue.submit_many(items);
    gates.iter().flatten().for_each(Gate::await_arrival);
    for (ended, slice) in (0..).zip([3, 1, 0, 2]) {
        assert_eq!(queue.status().items, 4 * SLICE);
        gates[slice] = None;
        while queue.status().batches == ended {
            std::thread::yield_now();
        }
    }
    rig.check(pending, 4 * SLICE);
}

#[test]
fn a_drop_a_deadline_or_a_panic_stops_a_request_at_its_next_slice() {
    for cause in ["drop", "deadline", "panic"] {
        let mut rig = Rig::held();
        let (queue, (gate, hook)) = (rig.queue(Limits::default().items(100)), Gate::new());
        let mut items = rig.items('a', 100);
        items[0].2 = hook;
        if cause == "panic" {
            items[SLICE - 1].2 = Hook::new(|| panic!("as the test intends"));
        }
        let deadline = Instant::now() + Duration::from_secs(if cause == "deadline" { 2 } else { 3600 });
        let pending = queue.with_deadline(deadline).for_client(1).submit_many(items);
        let next = queue.submit_many(rig.items('b', 20));
        rig.free_a_thread();
        gate.await_arrival();
        assert_eq!((queue.status().items, queue.status().waiting), (100, 20));

        if cause == "drop" {
            drop(pending);
            assert_eq!((queue.status().items, queue.status().waiting), (SLICE + 20, 0));
            drop(gate);
        } else if cause == "deadline" {
            std::thread::sleep(deadline.saturating_duration_since(Instant::now()));
            drop(gate);
            assert_eq!(block_on(pending), Err(Error::DeadlinePassed));
        } else {
            drop(gate);
            assert_eq!(block_on(pending), Err(Error::BatchAborted));
        }
        rig.check(next, 20);
        let status = queue.status();
        assert_eq!((status.items, status.bytes, status.abandoned), (0, 0, 100 - SLICE as u64), "{cause}");
        assert!(rig.log().matches('a').count() < SLICE, "{cause}");
    }
}

#[test]
fn a_client_at_its_share_holds_up_no_other() {
    for limits in [Limits::default().client_items(4), Limits::default().client_bytes(4)] {
        let mut rig = Rig::held();
        let queue = rig.queue(limits);
        let (greedy, modest) = (queue.for_client(1), queue.for_client(2));
        assert_eq!(block_on(greedy.submit_many(rig.items('-', 5))), Err(Error::RequestTooLarge));
        let accepted = greedy.try_submit_many(rig.items('a', 4)).unwrap();
        let refused = greedy.try_submit_many(rig.items('b', 1)).unwrap_err();
        assert_eq!(refused.error(), Error::QueueFull);
        let waiting = greedy.submit_many(refused.into_inner());
        let other = modest.try_submit_many(rig.items('x', 4)).unwrap();
        assert_eq!((queue.status().items, queue.status().waiting, queue.status().refused), (8, 1, 1));
        rig.free_a_thread();
        [(accepted, 4), (waiting, 1), (other, 4)].into_iter().for_each(|(pending, n)| rig.check(pending, n));
        assert_eq!(rig.log(), "aaaaxxxxb");
    }
}

#[test]
fn clients_that_wait_for_room_get_it_in_turn() {
    let mut rig = Rig::held();
    let queue = rig.queue(Limits::default().items(2));
    let requests = [(1, 'a', 2), (1, 'b', 2), (1, 'c', 2), (1, 'd', 2), (2, 'x', 1), (2, 'y', 1)]
        .map(|(client, mark, count)| (queue.for_client(client).submit_many(rig.items(mark, count)), count));
    rig.free_a_thread();
    requests.into_iter().for_each(|(pending, count)| rig.check(pending, count));
    assert_eq!(rig.log(), "aabbxccydd");
}

struct Datagram(Vec<u8>, Hook);

impl OwnedPacket for Datagram {
    type Output = Vec<u8>;

    fn packet(&mut self) -> Packet<'_> {
        self.1.fire();
        Packet::in_place(&mut self.0).iv(&[7; 16])
    }

    fn into_output(self, _: usize) -> Vec<u8> {
        self.0
    }
}

#[test]
fn long_packets_are_sliced_by_their_bytes() {
    let mut rig = Rig::held();
    let ctr = || ops::Sm4Packets::encrypt(Mode::Ctr).with_key(&[1; 16]).unwrap();
    let (queue, plain) = (rig.engine.queue(ctr()), |fill| vec![fill; 1 << 20]);
    let long = (0..4).map(|fill| Datagram(plain(fill), rig.logging('a'))).collect();
    let flood = queue.for_client(1).submit_many(long);
    let lone = queue.for_client(2).submit(Datagram(vec![0; 16], rig.logging('!')));
    rig.free_a_thread();
    for (fill, encrypted) in (0..).zip(block_on(flood).unwrap()) {
        let mut expected = plain(fill);
        rig.engine.run_packet(&ctr(), Packet::in_place(&mut expected).iv(&[7; 16])).unwrap();
        assert!(encrypted == Ok(expected));
    }
    assert_eq!((block_on(lone).unwrap().len(), &*rig.log()), (16, "a!aaa"));
    assert!(queue.status().batches >= 4);
}

#[test]
fn items_that_wait_for_another_queue_on_every_thread_are_answered() {
    let mut rig = Rig::held();
    let inner = rig.queue(Limits::default());
    let everyone = Arc::new(std::sync::Barrier::new(THREADS));
    let outer = [(); THREADS].map(|()| {
        let (inner, everyone) = (inner.clone(), everyone.clone());
        let items = [rig.item("first", Hook::default()), rig.item("second", Hook::default())];
        let hook = Hook::new(move || {
            everyone.wait();
            // With two in the queue, neither is a lone request that this thread could run.
            items.map(|item| inner.submit(item)).into_iter().for_each(|pending| _ = pending.wait().unwrap());
        });
        rig.queue(Limits::default()).submit_many(vec![rig.item(0, hook)])
    });
    rig.gates.clear();
    outer.into_iter().for_each(|pending| rig.check(pending, 1));
}

#[test]
fn the_drop_of_an_unrun_item_may_use_its_queue_or_panic() {
    struct OnDrop(Signer);
    impl Drop for OnDrop {
        fn drop(&mut self) {
            assert_eq!(self.0.submit_many(Vec::new()).wait(), Ok(Vec::new()));
            assert_eq!(self.0.status().abandoned, 0, "as the test intends");
        }
    }
    let rig = Rig::idle();
    let queue = rig.queue(Limits::default());
    for _ in 0..2 * THREADS {
        let on_drop = OnDrop(queue.clone());
        let item = rig.item("late", Hook::new(move || drop(on_drop)));
        assert_eq!(block_on(queue.with_deadline(Instant::now()).submit(item)), Err(Error::DeadlinePassed));
        rig.check(queue.submit_many(rig.items('a', 1)), 1);
    }
}
