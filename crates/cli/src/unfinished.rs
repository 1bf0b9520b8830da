//! The file that is being written. A signal handler or the allocator can delete it: that takes no lock or memory.

use std::ffi::{CString, c_char};
use std::fs::File;
use std::io;
use std::path::Path;
use std::ptr::null_mut;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::SeqCst;

use anyhow::Result;
use tempfile::{Builder, NamedTempFile};

use crate::signals;

/// It is never freed, as a handler may be reading it.
static NAME: AtomicPtr<c_char> = AtomicPtr::new(null_mut());

/// Dropping the file deletes it too.
pub fn create_beside(path: &Path, mode: u32) -> Result<NamedTempFile> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, mode);
    let create = |path: &Path| -> io::Result<File> {
        let name = CString::new(path.as_os_str().as_encoded_bytes())?;
        let file = options.write(true).create_new(true).open(path)?;
        NAME.store(name.into_raw(), SeqCst);
        Ok(file)
    };
    signals::held(|| {
        signals::abandon_on_stop()?;
        Ok(Builder::new().prefix(".smaccel-").make_in(path.parent().unwrap_or(path), create)?)
    })
}

/// Once the file has its final name, this finds nothing to delete.
pub fn delete() {
    let name = NAME.load(SeqCst);
    if !name.is_null() {
        // SAFETY: it is a C string that is never freed.
        unsafe { libc::unlink(name) };
    }
}

/// Deletes the file, and ends the program at once.
pub fn abandon(message: &str, status: u8) -> ! {
    delete();
    if takes_message() {
        // SAFETY: the pointer and the length are the message's.
        unsafe { libc::write(2, message.as_ptr().cast(), message.len() as _) };
    }
    // SAFETY: it runs no more of the program.
    unsafe { libc::_exit(status.into()) }
}

/// A standard error that nobody reads must not keep the program from ending.
fn takes_message() -> bool {
    #[cfg(unix)]
    // SAFETY: it is given one valid entry.
    return unsafe { libc::poll(&mut libc::pollfd { fd: 2, events: libc::POLLOUT, revents: 0 }, 1, 0) } != 0;
    #[cfg(not(unix))]
    true
}
