//! `smaccel serve` and `smaccel load`.

pub mod load;
pub mod serve;

mod workloads;

use anyhow::Result;
use tokio::runtime::Runtime;

fn runtime() -> Result<Runtime> {
    keep_freed_memory();
    Ok(Runtime::new()?)
}

/// By default glibc hands each large message's pages back to the kernel, and faults them in again for the next.
fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: these only set thresholds, and no other thread is allocating yet.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 16 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 64 << 20);
        libc::mallopt(libc::M_TOP_PAD, 16 << 20);
    }
}
