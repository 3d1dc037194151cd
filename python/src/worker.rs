//! Running the library without the interpreter's lock, so that Ctrl-C and other threads get through.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use firstpass::{Error, ErrorKind, Options, Result};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;

use crate::keywords::Keywords;

const BETWEEN_SIGNAL_CHECKS: Duration = Duration::from_millis(50);
/// What the command's main thread has.
const STACK_BYTES: usize = 8 << 20;

pyo3::create_exception!(
    firstpass._native,
    Refusal,
    PyException,
    "An error of the library: whether the input is at fault, and the message."
);

thread_local! {
    /// A budget's flag must last for ever, so one is reused until a cancelled job keeps it.
    static CANCELLED: Cell<&'static AtomicBool> = Cell::new(Box::leak(Box::default()));
}

pub fn refusal(error: Error) -> PyErr {
    let is_input = matches!(error.kind(), ErrorKind::Input | ErrorKind::Unsupported);
    Refusal::new_err((is_input, error.to_string()))
}

/// Runs `job` on a pool of its own, which unlike a global one survives `fork`. If a signal's handler
/// raises, this returns at once, and the job stops when it next looks at its budget.
pub fn run<T: Send + 'static>(
    py: Python<'_>,
    keywords: Keywords,
    job: impl FnOnce(&Keywords, Options) -> Result<T> + Send + 'static,
) -> PyResult<T> {
    let mut options = keywords.options().map_err(refusal)?;
    options.budget = options.budget.with_cancel_flag(CANCELLED.get());
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(keywords.threads().map_err(refusal)?.unwrap_or(0))
        .stack_size(STACK_BYTES)
        .build()
        .map_err(|error| Refusal::new_err((false, format!("cannot start threads: {error}"))))?;
    let (sender, receiver) = mpsc::channel();
    pool.spawn(move || {
        let _ = sender.send(panic::catch_unwind(AssertUnwindSafe(|| job(&keywords, options))));
    });
    let result = py.detach(move || {
        loop {
            match receiver.recv_timeout(BETWEEN_SIGNAL_CHECKS) {
                Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals())?,
                result => return PyResult::Ok(result.expect("the job sends even its panic")),
            }
        }
    });
    let result = result.inspect_err(|_| {
        CANCELLED.replace(Box::leak(Box::default())).store(true, Ordering::Relaxed);
    })?;
    result.unwrap_or_else(|panic| panic::resume_unwind(panic)).map_err(refusal)
}
