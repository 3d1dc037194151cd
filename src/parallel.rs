//! Sharing a pass over the states among threads.

use rayon::prelude::*;

/// A pass over fewer states than this is not worth sharing.
pub(crate) const PARALLEL_STATES: usize = 1 << 16;

/// The values of `of` at `0..len`, computed on all threads if there are many.
#[inline(always)]
pub(crate) fn tabulated<T: Send>(len: usize, of: impl Fn(usize) -> T + Sync + Send) -> Vec<T> {
    if len <= PARALLEL_STATES {
        return (0..len).map(of).collect();
    }
    (0..len).into_par_iter().with_min_len(PARALLEL_STATES / 2).map(of).collect()
}

/// [`tabulated`], for two tables at once.
#[inline(always)]
pub(crate) fn tabulated_pairs<T: Send>(
    len: usize,
    of: impl Fn(usize) -> (T, T) + Sync + Send,
) -> (Vec<T>, Vec<T>) {
    if len <= PARALLEL_STATES {
        return (0..len).map(of).unzip();
    }
    (0..len).into_par_iter().with_min_len(PARALLEL_STATES / 2).map(of).unzip()
}
