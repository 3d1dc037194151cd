//! Solving variants of a board in parallel.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use serde::ser::SerializeMap;

use crate::budget::Budget;
use crate::engine::Options;
use crate::error::{ErrorKind, Result};
use crate::study::solution::Solution;

/// Does the `work` for each of the `indices`, which are some of `count`, in parallel. One's failure is its own.
pub(super) fn each_variant<T: Send>(
    indices: Range<usize>,
    count: usize,
    options: &Options,
    work: impl Fn(usize, &Options) -> Result<T> + Sync,
) -> Result<Vec<Result<T>>> {
    let attempt = |index: usize, budget: Budget| {
        let budget = budget.begin();
        budget.check_time().and_then(|()| work(index, &Options { budget, ..options.clone() }))
    };
    let threads = rayon::current_num_threads().min(indices.len()).max(1);
    let share = options.budget.with_memory(options.budget.memory() / threads as u64);
    let share = share.with_progress(&|_, _| ());
    let done = AtomicUsize::new(indices.start);
    let in_share = |index: usize| {
        let result = attempt(index, share);
        let done = done.fetch_add(1, Ordering::Relaxed) + 1;
        options.budget.report("solving variants", done as f64 / count as f64);
        result
    };
    let results: Vec<_> = indices.clone().into_par_iter().with_max_len(1).map(in_share).collect();
    // What did not fit in a thread's share of the memory gets all of it, alone.
    let second_try = |(index, result): (usize, Result<T>)| match result {
        Err(error) if threads > 1 && error.kind() == ErrorKind::Limit => {
            attempt(index, options.budget)
        }
        result => result,
    };
    let results = indices.zip(results).map(second_try).collect();
    options.budget.check_cancelled().map(|()| results)
}

/// Serializes as the solution's own keys, or as `error`.
pub(super) fn flat_result<S: serde::Serializer>(
    result: &Result<Solution>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    match result {
        Ok(solution) => serde::Serialize::serialize(solution, serializer),
        Err(error) => {
            let mut map = serializer.serialize_map(Some(1))?;
            map.serialize_entry("error", &error.to_string())?;
            map.end()
        }
    }
}
