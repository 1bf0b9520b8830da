//! Running out of memory is an error like any other, and not an abort.

use std::alloc::{GlobalAlloc, Layout, System};
use std::{io, panic};

use crate::{UNUSABLE_INPUT, unfinished};

/// The system's allocator. Large buffers are made in the library too, so only here can every failure be seen.
struct Reporting;

#[global_allocator]
static ALLOCATOR: Reporting = Reporting;

fn granted(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        unfinished::abandon("smaccel: out of memory\n", UNUSABLE_INPUT);
    }
    block
}

// SAFETY: every call goes to `System` as it came, and none unwinds.
unsafe impl GlobalAlloc for Reporting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are the same.
        granted(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        granted(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        granted(unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

/// A thread's stack does not come from the allocator. Without one, std, rayon and tokio panic with the system's error.
pub fn report_failed_threads() {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        let message = panic.payload_as_str().unwrap_or_default();
        let names = |code| {
            let error = io::Error::from_raw_os_error(code);
            message.contains(&format!("{error}")) || message.contains(&format!("{error:?}"))
        };
        if names(libc::EAGAIN) || names(libc::ENOMEM) {
            unfinished::abandon("smaccel: out of memory or threads\n", UNUSABLE_INPUT);
        }
        usual(panic)
    }));
}
