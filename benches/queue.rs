//! What a queue adds to a lone call, how much of the batch rate many callers get, and what a flood costs others.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use smaccel::sm9::sign::{MasterKey, Signature};
use smaccel::{Engine, Queue, ops};
use tokio::runtime::Runtime;
use tokio::task::JoinSet;

const CALLERS: usize = 1000;
// A debug build's figures mean nothing, so one round shows that it runs.
const ROUNDS: usize = if cfg!(debug_assertions) { 1 } else { 5 };

type Reading = ([u8; 8], &'static str, Signature);

fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn signed_readings(engine: &Engine, master: &MasterKey, count: u64) -> Vec<Reading> {
    let identities: Vec<_> = (0..count).map(u64::to_be_bytes).collect();
    let keys = engine.run(&ops::Sm9Extract::new(master), &identities);
    let items: Vec<_> = keys.into_iter().map(|key| (key.unwrap(), "42 kWh")).collect();
    let signatures = engine.run(&ops::Sm9Sign::new(master.public_key()), &items);
    identities
        .into_iter()
        .zip(signatures)
        .map(|(identity, signed)| (identity, "42 kWh", signed.unwrap()))
        .collect()
}

async fn submit_from_many(queue: &Queue<ops::Sm9Verify, Reading>, readings: &Arc<Vec<Reading>>) {
    let (mut callers, next) = (JoinSet::new(), Arc::new(AtomicUsize::new(0)));
    for _ in 0..CALLERS {
        let (queue, readings, next) = (queue.clone(), Arc::clone(readings), Arc::clone(&next));
        callers.spawn(async move {
            while let Some(&reading) = readings.get(next.fetch_add(1, Relaxed)) {
                queue.submit(reading).await.unwrap();
            }
        });
    }
    callers.join_all().await;
}

/// Prints the rate of one client's large requests, and how long another's lone items take meanwhile.
fn flood(engine: &Engine, verify: &ops::Sm9Verify, readings: &[Reading]) {
    let queue = engine.queue(verify.clone());
    let (flooding, lone) = (queue.for_client(1), queue.for_client(2));
    let direct = timed(|| assert!(engine.run(verify, readings).iter().all(Result::is_ok)));
    let mut waits = Vec::new();
    let queued = timed(|| {
        let requests: Vec<_> =
            readings.chunks(4096).map(|items| flooding.submit_many(items.to_vec())).collect();
        while waits.is_empty() || queue.status().items > 0 {
            waits.push(1e3 * timed(|| lone.submit(readings[0]).wait().unwrap()).as_secs_f64());
            std::thread::sleep(Duration::from_millis(10));
        }
        requests.into_iter().for_each(|pending| assert!(pending.wait().unwrap().iter().all(Result::is_ok)));
    });
    let (percent, worst) =
        (100.0 * direct.div_duration_f64(queued), waits.iter().copied().fold(0.0, f64::max));
    println!("requests of 4,096 run at {percent:.0}% of one direct batch's rate");
    println!(
        "behind them, another client's lone item takes {:.1} ms, and at worst {worst:.1}",
        median(waits)
    );
}

fn main() {
    let engine = Engine::builder().cpu_only().cached_identities(0).build().unwrap();
    let (master, runtime) = (MasterKey::generate(), Runtime::new().unwrap());
    let count = 10_000 * std::thread::available_parallelism().unwrap().get() as u64;
    let readings = Arc::new(signed_readings(&engine, &master, count));
    let verify = ops::Sm9Verify::new(master.public_key());
    let queue = engine.queue(verify.clone());

    let verify_one = |(identity, message, signature): Reading| {
        master.public_key().verify(&identity, message.as_bytes(), &signature).unwrap();
    };
    let added_by = |call: &dyn Fn(Reading)| {
        let added = readings[..1000].iter().map(|&reading| {
            // Long enough for other threads to fall asleep.
            std::thread::sleep(Duration::from_micros(300));
            let direct = timed(|| verify_one(reading));
            1e6 * (timed(|| call(reading)).as_secs_f64() - direct.as_secs_f64())
        });
        median(added.collect())
    };
    let waited = added_by(&|reading| queue.submit(reading).wait().unwrap());
    let awaited = added_by(&|reading| runtime.block_on(queue.submit(reading)).unwrap());
    let handed_over = std::thread::scope(|scope| {
        let ((ask, asked), (answer, answered)) = (mpsc::channel(), mpsc::channel());
        scope.spawn(move || asked.iter().map(verify_one).try_for_each(|()| answer.send(())));
        added_by(&move |reading| ask.send(reading).map(|()| answered.recv().unwrap()).unwrap())
    });
    println!(
        "an idle queue adds {waited:.0} µs to a call that waits, and {awaited:.0} µs to one that awaits"
    );
    println!("a bare thread between two channels adds {handed_over:.0} µs");

    let rounds = (0..ROUNDS).map(|_| {
        let direct = timed(|| assert!(engine.run(&verify, &readings).iter().all(Result::is_ok)));
        let queued = timed(|| runtime.block_on(submit_from_many(&queue, &readings)));
        (count as f64 / queued.as_secs_f64(), direct.div_duration_f64(queued))
    });
    let (rates, ratios): (Vec<f64>, Vec<f64>) = rounds.unzip();
    let (rate, percent) = (median(rates), 100.0 * median(ratios));
    println!(
        "{CALLERS} callers verify {rate:.0} SM9 signatures a second: {percent:.0}% of one direct batch's rate"
    );
    flood(&engine, &verify, &readings);
}
