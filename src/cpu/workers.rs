//! The threads that share a batch. Work that cannot be shared stays on the caller's thread.

use std::mem::MaybeUninit;
use std::sync::{LazyLock, Mutex};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};
use smaccel_base::internals::wipe;

use crate::process::Process;
use crate::status::lock;

/// Below this many values, waking threads costs more than filling or dropping them.
const BULK: usize = 1 << 15;

const WIPED_PER_TASK: usize = 1 << 18;

pub enum Workers {
    Caller,
    /// Rayon's global pool, or the one that the caller is in.
    Ambient,
    Pool(ThreadPool),
}

impl Workers {
    pub fn new(name: &'static str, threads: usize) -> Result<Self, ThreadPoolBuildError> {
        if threads == 1 {
            return Ok(Self::Caller);
        }
        ThreadPoolBuilder::new()
            .num_threads(threads)
            .thread_name(move |i| format!("{name}-{i}"))
            .build()
            .map(Self::Pool)
    }

    /// Rayon's pool, unless this process was forked after an engine took it, and so lacks its threads.
    pub fn ambient(name: &'static str) -> Result<Self, ThreadPoolBuildError> {
        static FIRST_USER: LazyLock<Process> = LazyLock::new(Process::current);
        if FIRST_USER.is_current() { Ok(Self::Ambient) } else { Self::new(name, 0) }
    }

    pub fn count(&self) -> usize {
        match self {
            Self::Caller => 1,
            Self::Ambient => rayon::current_num_threads(),
            Self::Pool(pool) => pool.current_num_threads(),
        }
    }

    /// Calls `task` with each number below `count`. It is not generic, as each copy of rayon's code is slow to compile.
    fn share(&self, count: usize, task: &(dyn Fn(usize) + Sync)) {
        let work = || (0..count).into_par_iter().with_max_len(1).for_each(task);
        match self {
            // A thread of another pool would run that pool's tasks while it waited. If those run batches too,
            // they nest until its stack overflows.
            Self::Pool(pool)
                if rayon::current_thread_index().is_some() && pool.current_thread_index().is_none() =>
            {
                let outcome = std::thread::scope(|scope| scope.spawn(|| pool.install(work)).join());
                outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            }
            Self::Pool(pool) => pool.install(work),
            _ => work(),
        }
    }

    fn shares(&self, tasks: usize) -> bool {
        tasks > 1 && !matches!(self, Self::Caller)
    }

    /// Calls `work` with the number and the contents of each chunk.
    pub fn for_each_chunk<T: Send>(
        &self,
        values: &mut [T],
        size: usize,
        work: impl Fn(usize, &mut [T]) + Sync,
    ) {
        if self.shares(values.len().div_ceil(size)) {
            let chunks: Vec<_> = values.chunks_mut(size).map(Mutex::new).collect();
            self.share(chunks.len(), &|index| work(index, &mut lock(&chunks[index])));
        } else {
            values.chunks_mut(size).enumerate().for_each(|(index, chunk)| work(index, chunk));
        }
    }

    /// Writes each slot, so that new pages are first touched in parallel.
    pub fn fill<'s, T: Send>(
        &self,
        slots: &'s mut [MaybeUninit<T>],
        value: impl Fn() -> T + Sync,
    ) -> &'s mut [T] {
        self.for_each_chunk(slots, bulk_chunk(slots.len()), |_, slots| {
            slots.iter_mut().for_each(|slot| _ = slot.write(value()))
        });
        // SAFETY: the chunks covered the slots.
        unsafe { slots.assume_init_mut() }
    }

    pub fn wipe(&self, buffers: [&mut [u8]; 2]) {
        let mut parts: Vec<_> =
            buffers.into_iter().flat_map(|buffer| buffer.chunks_mut(WIPED_PER_TASK)).collect();
        self.for_each_chunk(&mut parts, 4, |_, parts| parts.iter_mut().for_each(|part| wipe(part)));
    }

    /// Drops each value where it lies: a secret that was moved first would wipe only its copy.
    pub fn drop_all<T: Send>(&self, mut values: Vec<T>) {
        let len = values.len();
        // SAFETY: a vector may always forget its values.
        unsafe { values.set_len(0) };
        self.for_each_chunk(&mut values.spare_capacity_mut()[..len], bulk_chunk(len), |_, forgotten| {
            // SAFETY: each is one of those values, and is visited once.
            forgotten.iter_mut().for_each(|value| unsafe { value.assume_init_drop() })
        });
    }
}

fn bulk_chunk(count: usize) -> usize {
    if count < BULK { BULK } else { BULK / 8 }
}
