//! The threads of an engine's queues. This is the program's only test, so no other starts any.

#![cfg(target_os = "linux")]

use smaccel::{Engine, ops};

fn threads() -> usize {
    std::fs::read_dir("/proc/self/task").unwrap().count()
}

#[test]
fn hundreds_of_queues_share_a_few_threads_which_leave_with_them() {
    let before = threads();
    let engine = Engine::builder().cpu_only().threads(1).build().unwrap();
    let queues: Vec<_> = (0..400).map(|_| engine.queue(ops::Sm2Generate::new())).collect();
    assert_eq!(threads(), before);

    let requests: Vec<_> = queues.iter().map(|queue| queue.submit_many(vec![(); 20])).collect();
    for pending in requests {
        assert!((1..=6).contains(&(threads() - before)));
        assert_eq!(pollster::block_on(pending).unwrap().iter().flatten().count(), 20);
    }

    let last = queues[0].submit_many(vec![(); 100]);
    drop((queues, engine));
    assert_eq!(pollster::block_on(last).unwrap().len(), 100);
    while threads() > before {
        std::thread::yield_now();
    }
}
