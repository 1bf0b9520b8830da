//! SIGINT, SIGTERM and SIGHUP.

use anyhow::Result;

#[cfg(unix)]
const STOPS: [libc::c_int; 3] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP];

const INTERRUPTED: u8 = 130;

fn interrupt() {
    crate::unfinished::abandon("smaccel: interrupted\n", INTERRUPTED)
}

/// From now on, a signal that ends the program deletes the unfinished file.
///
/// Ctrl-C ends a pipeline's producer too, which looks like the end of the input. So the handler itself ends the
/// program, on the thread that would otherwise go on to put a truncated file in place.
#[cfg(unix)]
pub fn abandon_on_stop() -> Result<()> {
    extern "C" fn stop(_: libc::c_int) {
        interrupt()
    }
    extern "C" fn die(signal: libc::c_int) {
        crate::unfinished::delete();
        // SAFETY: both may be called in a handler.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
    // SAFETY: the handlers call only what a handler may, and ignoring a signal runs no code.
    unsafe {
        let handle = |signal, handler: extern "C" fn(libc::c_int), may_be_ignored: bool| {
            if libc::signal(signal, handler as libc::sighandler_t) == libc::SIG_IGN && may_be_ignored {
                libc::signal(signal, libc::SIG_IGN);
            }
        };
        STOPS.into_iter().for_each(|signal| handle(signal, stop, signal == libc::SIGHUP));
        [libc::SIGQUIT, libc::SIGABRT, libc::SIGXCPU]
            .into_iter()
            .for_each(|signal| handle(signal, die, true));
        // A write past `ulimit -f` then fails as one to a full disk does.
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
    Ok(())
}

#[cfg(not(unix))]
pub fn abandon_on_stop() -> Result<()> {
    Ok(ctrlc::set_handler(interrupt)?)
}

/// Delays them until `work` is done. Threads that it starts never take them, and so leave them to this one.
#[cfg(unix)]
pub fn held<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: zeros are a valid set, and each call is given valid sets.
    let before = unsafe {
        let (mut stops, mut before) = (std::mem::zeroed(), std::mem::zeroed());
        libc::sigemptyset(&mut stops);
        STOPS.into_iter().for_each(|signal| _ = libc::sigaddset(&mut stops, signal));
        libc::pthread_sigmask(libc::SIG_BLOCK, &stops, &mut before);
        before
    };
    let result = work();
    // SAFETY: the set is the one that the thread had.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut()) };
    result
}

#[cfg(not(unix))]
pub fn held<T>(work: impl FnOnce() -> T) -> T {
    work()
}
