//! What the operations on encoded items share.

use arrayvec::ArrayVec;
use smaccel_base::internals::Streams;

use crate::Error;
use crate::cpu::{CpuBackend, CpuOperation, TASK_ITEMS};
use crate::operation::Outcome;

pub type PerTask<T> = ArrayVec<T, TASK_ITEMS>;

/// Runs the items that parse, so that a malformed one takes no lane. Each of the others gets its parser's error.
pub fn run_parsed<I: Copy, P, T>(
    items: &[I],
    parse: impl Fn(I) -> Result<P, Error>,
    run: impl FnOnce(&[P]) -> PerTask<Result<T, Error>>,
) -> PerTask<Result<T, Error>> {
    let mut parsed = PerTask::new();
    let parses: PerTask<_> = items.iter().map(|&item| parse(item).map(|item| parsed.push(item))).collect();
    let mut results = if parsed.is_empty() { PerTask::new() } else { run(&parsed) }.into_iter();
    parses
        .into_iter()
        .map(|parse| parse.and_then(|()| results.next().expect("each item has a result")))
        .collect()
}

/// A task of a verification, which may use the engine's cache.
pub fn verdicts<O: CpuOperation<Output = ()>>(
    operation: &O,
    cpu: &CpuBackend,
    items: &[O::Item<'_>],
    streams: Streams<'_>,
) -> PerTask<Outcome<O>> {
    let mut verdicts: PerTask<_> = items.iter().map(|_| Err(Error::BatchAborted)).collect();
    operation.run_task(cpu, items, streams, &mut verdicts);
    verdicts
}
