//! Tells a process from the children that `fork` makes of it.
//!
//! A process ID would cost a system call for each packet, and a descendant can be given its ancestor's.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The forks between the first process to ask and this one.
static FORKS: AtomicU64 = AtomicU64::new(0);

#[derive(Clone, Copy)]
pub struct Process(u64);

impl Process {
    pub fn current() -> Self {
        #[cfg(unix)]
        {
            extern "C" fn count_fork() {
                FORKS.fetch_add(1, Relaxed);
            }
            static WATCHING: std::sync::Once = std::sync::Once::new();
            // SAFETY: the handler only adds to an atomic, which a forked child may do.
            let watch = || unsafe { libc::pthread_atfork(None, None, Some(count_fork)) };
            WATCHING.call_once(|| assert_eq!(watch(), 0, "out of memory for a fork handler"));
        }
        Self(FORKS.load(Relaxed))
    }

    #[inline]
    pub fn is_current(self) -> bool {
        self.0 == FORKS.load(Relaxed)
    }
}
