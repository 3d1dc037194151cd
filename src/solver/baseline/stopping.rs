//! When a baseline iteration stops.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::advice::Advice;
use crate::budget::Budget;
use crate::error::{Error, ErrorKind, Result};

pub(super) struct Stopping<'a> {
    pub tolerance: f64,
    pub most_iterations: usize,
    pub budget: &'a Budget,
    pub iterations: &'a AtomicUsize,
}

impl Stopping<'_> {
    /// Calls `step` until it says that it is done.
    pub fn repeat(&self, mut step: impl FnMut() -> bool) -> Result<()> {
        for iteration in 0..self.most_iterations {
            self.iterations.fetch_add(1, Relaxed);
            if step() {
                return Ok(());
            }
            self.budget.check_time()?;
            self.budget.report("iterating", iteration as f64 / self.most_iterations as f64);
        }
        Err(gave_up(&format!("no convergence in {} iterations", self.most_iterations)))
    }
}

pub(super) fn gave_up(cause: &str) -> Error {
    Error::new(ErrorKind::Convergence, cause).advise(&[Advice::DIRECT])
}
