//! Keeps freed memory while messages are coming, and gives it back when they stop.

/// By default glibc hands each large message's pages back to the kernel, and faults them in again for the next.
/// Each thread may now keep a few messages' worth.
pub fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: these only set thresholds, and no other thread is allocating yet.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 16 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 16 << 20);
        libc::mallopt(libc::M_TOP_PAD, 4 << 20);
    }
}

/// glibc never returns the pages between blocks that are in use, unless it is asked.
pub fn trim_from_now_on() -> std::io::Result<()> {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    std::thread::Builder::new().name("smaccel-trim".into()).spawn(|| {
        loop {
            std::thread::sleep(std::time::Duration::from_secs(2));
            // SAFETY: it touches only memory that is free.
            unsafe { libc::malloc_trim(0) };
        }
    })?;
    Ok(())
}
