//! Sharing a pass over the states among threads.

use rayon::prelude::*;

/// A pass over fewer states or transitions than this is not worth sharing.
pub(crate) const PARALLEL_STATES: usize = 1 << 16;

/// The values of `of` at `0..len`, computed on all threads if there are many.
#[inline(always)]
pub(crate) fn tabulated<T: Send>(len: usize, of: impl Fn(usize) -> T + Sync + Send) -> Vec<T> {
    by_rows(len, len, of)
}

/// The same, for rows that have so many `entries` in all.
#[inline(always)]
pub(crate) fn by_rows<T: Send>(
    len: usize,
    entries: usize,
    of: impl Fn(usize) -> T + Sync + Send,
) -> Vec<T> {
    if entries <= PARALLEL_STATES {
        return (0..len).map(of).collect();
    }
    (0..len)
        .into_par_iter()
        .with_min_len(len.div_ceil(entries / (PARALLEL_STATES / 2)))
        .map(of)
        .collect()
}

/// [`by_rows`], for two tables at once.
#[inline(always)]
pub(crate) fn pairs_by_rows<T: Send>(
    len: usize,
    entries: usize,
    of: impl Fn(usize) -> (T, T) + Sync + Send,
) -> (Vec<T>, Vec<T>) {
    if entries <= PARALLEL_STATES {
        return (0..len).map(of).unzip();
    }
    let mut tables = (Vec::new(), Vec::new());
    let rows = (0..len).into_par_iter().with_min_len(len.div_ceil(entries / (PARALLEL_STATES / 2)));
    rows.map(of).unzip_into_vecs(&mut tables.0, &mut tables.1);
    tables
}

/// Does `work`, which makes many short passes over so many `entries`, on a thread of the pool. From
/// outside, each pass would first have to wake one.
pub(crate) fn in_pool<T: Send>(entries: usize, work: impl FnOnce() -> T + Send) -> T {
    if entries <= PARALLEL_STATES { work() } else { rayon::scope(|_| work()) }
}
