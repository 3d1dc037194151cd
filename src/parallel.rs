//! Sharing work among threads.
//!
//! Each closure that is given to `rayon` compiles to thousands of lines, once for each arithmetic. So
//! the functions here give it trait objects, wherever a call costs little beside the work.

use std::iter::successors;
use std::ops::Range;
use std::sync::Mutex;

use rayon::prelude::*;

use crate::pages::with_room;

/// WebAssembly cannot start threads, so there `rayon` works on the calling one.
pub(crate) const HAS_THREADS: bool = !cfg!(target_family = "wasm");

/// A pass over fewer states or transitions than this is not worth sharing.
pub(crate) const PARALLEL_STATES: usize = 1 << 16;

/// The results of `work` on each of the `pieces`, in their order. Each should take a microsecond or more.
pub(crate) fn map_pieces<P: Send, T: Send>(
    pieces: impl IntoIterator<Item = P>,
    work: impl Fn(P) -> T + Sync,
) -> Vec<T> {
    if !HAS_THREADS {
        return pieces.into_iter().map(work).collect();
    }
    let mut slots = Vec::new();
    for piece in pieces {
        slots.push(Mutex::new((Some(piece), None)));
    }
    for_each_index(slots.len(), &|index| {
        let mut slot = slots[index].lock().expect("one thread takes each piece");
        slot.1 = slot.0.take().map(&work);
    });
    let mut results = Vec::with_capacity(slots.len());
    for slot in slots {
        results.push(slot.into_inner().ok().and_then(|slot| slot.1).expect("each piece is done"));
    }
    results
}

fn for_each_index(len: usize, work: &(dyn Fn(usize) + Sync)) {
    if len > 1 { (0..len).into_par_iter().for_each(work) } else { (0..len).for_each(work) }
}

/// The values of `of` at `0..len`, computed on all threads if there are many.
#[inline(always)]
pub(crate) fn tabulated<T: Send>(len: usize, of: impl Fn(usize) -> T + Sync + Send) -> Vec<T> {
    by_rows(len, len, of)
}

/// Like [`tabulated`], for rows that have so many `entries` in all.
#[inline(always)]
pub(crate) fn by_rows<T: Send>(
    len: usize,
    entries: usize,
    of: impl Fn(usize) -> T + Sync + Send,
) -> Vec<T> {
    // Only the loops that make doubles gain from inlining.
    if const { size_of::<T>() == size_of::<f64>() } {
        collect_rows(len, entries, of)
    } else {
        collect_rows(len, entries, &of as &(dyn Fn(usize) -> T + Sync))
    }
}

fn collect_rows<T: Send>(
    len: usize,
    entries: usize,
    of: impl Fn(usize) -> T + Sync + Send,
) -> Vec<T> {
    if !HAS_THREADS || entries <= PARALLEL_STATES {
        return (0..len).map(of).collect();
    }
    let mut table = with_room(len);
    shared_rows(len, entries).map(of).collect_into_vec(&mut table);
    table
}

/// [`by_rows`], for two tables at once.
#[inline(always)]
pub(crate) fn pairs_by_rows<T: Send>(
    len: usize,
    entries: usize,
    of: impl Fn(usize) -> (T, T) + Sync + Send,
) -> (Vec<T>, Vec<T>) {
    if !HAS_THREADS || entries <= PARALLEL_STATES {
        return (0..len).map(of).unzip();
    }
    let mut tables = (with_room(len), with_room(len));
    shared_rows(len, entries).map(of).unzip_into_vecs(&mut tables.0, &mut tables.1);
    tables
}

fn shared_rows(len: usize, entries: usize) -> impl IndexedParallelIterator<Item = usize> {
    (0..len).into_par_iter().with_min_len(len.div_ceil(entries / (PARALLEL_STATES / 2)))
}

/// Does `work`, which makes many short passes over so many `entries`, on a thread of the pool. From
/// outside, each pass would first have to wake one.
pub(crate) fn in_pool<T: Send>(entries: usize, work: impl FnOnce() -> T + Send) -> T {
    fn run(entries: usize, work: &mut (dyn FnMut() + Send)) {
        if entries <= PARALLEL_STATES { work() } else { rayon::scope(|_| work()) }
    }
    if !HAS_THREADS {
        return work();
    }
    let mut work = Some(work);
    let mut result = None;
    run(entries, &mut || result = work.take().map(|work| work()));
    result.expect("the work is done")
}

/// The results of two jobs, which run side by side if they pass over many `entries`.
pub(crate) fn both<A: Send, B: Send>(
    entries: usize,
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    if HAS_THREADS && entries > PARALLEL_STATES {
        rayon::join(first, second)
    } else {
        (first(), second())
    }
}

/// Runs `work` on consecutive pieces of `values`, each with the index of its first, on all threads.
/// The pieces are the same however many threads there are.
pub(crate) fn map_chunks<T: Send, R: Send>(
    values: &mut [T],
    work: impl Fn(usize, &mut [T]) -> R + Sync,
) -> Vec<R> {
    const LEN: usize = PARALLEL_STATES / 8;
    map_pieces(values.chunks_mut(LEN).enumerate(), |(index, piece)| work(index * LEN, piece))
}

/// Pieces of the rows that these `starts` delimit, each with about as many entries as are worth sharing.
pub(crate) fn row_pieces(starts: &[usize]) -> impl Iterator<Item = Range<usize>> + Clone {
    let rows = starts.len() - 1;
    let piece = move |first: usize| {
        let within = starts[first + 1..rows.max(first + 1)]
            .partition_point(|&start| start < starts[first] + PARALLEL_STATES);
        first..first + 1 + within
    };
    successors((rows > 0).then(|| piece(0)), move |last| (last.end < rows).then(|| piece(last.end)))
}

/// The parts of `values` that have these `lengths`, one after another.
pub(crate) fn parts<T>(
    mut values: &mut [T],
    lengths: impl Iterator<Item = usize>,
) -> impl Iterator<Item = &mut [T]> {
    lengths.map(move |len| values.split_off_mut(..len).expect("the values suffice"))
}

/// Runs `work` on each of the [`row_pieces`] with its part of the `entries`, on all threads.
pub(crate) fn map_rows<T: Send, R: Send>(
    starts: &[usize],
    entries: &mut [T],
    work: impl Fn(Range<usize>, &mut [T]) -> R + Sync,
) -> Vec<R> {
    let lengths = row_pieces(starts).map(|rows| starts[rows.end] - starts[rows.start]);
    map_pieces(row_pieces(starts).zip(parts(entries, lengths)), |(rows, own)| work(rows, own))
}
