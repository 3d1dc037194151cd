//! The last resort against running out of memory: ending the process with status 3.
//!
//! The library refuses work by forecasts and by looking at its budget, and can then go on another way.
//! This catches what grows where it cannot look, such as one large allocation or another crate's work.

use std::{process, thread};

use crate::Budget;

use super::output::exit_status;

/// Watches the job of `budget` from a thread of its own.
pub fn start(budget: Budget) {
    let watch = move || {
        let status = exit_status(Err(budget.wait_for_overrun().into()));
        process::exit(status.into())
    };
    // Without the thread the library's own checks remain, so the work goes on.
    let _ = thread::Builder::new().stack_size(1 << 18).spawn(watch);
}
