//! SIGINT, SIGTERM and SIGHUP.

use anyhow::Result;

/// Calls `handler` on any of them, on a thread of its own. Under `nohup`, a hang-up stays ignored.
pub fn on_stop(handler: impl FnMut() + Send + 'static) -> Result<()> {
    #[cfg(unix)]
    // SAFETY: ignoring a signal runs no code.
    let ignore_hang_up = || unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) };
    #[cfg(unix)]
    let was_ignored = ignore_hang_up() == libc::SIG_IGN;
    ctrlc::set_handler(handler)?;
    #[cfg(unix)]
    if was_ignored {
        ignore_hang_up();
    }
    Ok(())
}
