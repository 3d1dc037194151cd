//! The last resort against running out of memory: ending the process with status 3.
//!
//! The library refuses work by forecasts and by looking at its budget, and can then go on another way.
//! This catches what grows where it cannot look, such as one large allocation or another crate's work.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::{process, thread};

use firstpass::Budget;

use super::output::exit_status;

/// Whether the process is a command. The Python package shares the allocator, but not the process.
static IS_WATCHING: AtomicBool = AtomicBool::new(false);

/// Watches the job of `budget` from a thread of its own.
pub fn start(budget: Budget) {
    IS_WATCHING.store(true, Ordering::Relaxed);
    let watch = move || {
        let status = exit_status(Err(budget.wait_for_overrun().into()));
        process::exit(status.into())
    };
    // Without the thread the library's own checks remain, so the work goes on.
    let _ = thread::Builder::new().stack_size(1 << 18).spawn(watch);
}

/// Ends a command whose allocation the system has refused, which would otherwise abort. It allocates nothing.
#[cfg(target_os = "linux")]
#[cold]
pub fn allocation_failed() {
    if IS_WATCHING.load(Ordering::Relaxed) {
        let _ = io::stderr().write_all(b"error: the work outgrows the memory that is available\n");
        process::exit(3);
    }
}
