//! Long vectors on huge pages.
//!
//! A streaming pass over fresh memory spends most of its time in page faults; one fault per 2 MB
//! instead of one per 4 kB removes nearly all of it.

use rayon::prelude::*;

/// A pass over fewer states than this is not worth sharing among threads.
pub(crate) const PARALLEL_STATES: usize = 1 << 16;

/// An empty vector with room for `capacity` items.
pub(crate) fn with_capacity<T>(capacity: usize) -> Vec<T> {
    let mut items = Vec::with_capacity(capacity);
    advise_huge_pages(items.spare_capacity_mut());
    items
}

/// `len` copies of `value`. Plain zeros come untouched from the system, so their pages are first
/// written by whichever thread needs them.
pub(crate) fn filled<T: Clone>(value: T, len: usize) -> Vec<T> {
    let mut items = vec![value; len];
    advise_huge_pages(&mut items);
    items
}

/// Collects `items`.
pub(crate) fn collected<T>(items: impl ExactSizeIterator<Item = T>) -> Vec<T> {
    let mut all = with_capacity(items.len());
    all.extend(items);
    all
}

/// The values of `of` at `0..len`, computed on all threads if there are many.
#[inline(always)]
pub(crate) fn tabulated<T: Send>(len: usize, of: impl Fn(usize) -> T + Sync + Send) -> Vec<T> {
    if len <= PARALLEL_STATES {
        return (0..len).map(of).collect();
    }
    let mut all = with_capacity(len);
    (0..len).into_par_iter().with_min_len(PARALLEL_STATES / 2).map(of).collect_into_vec(&mut all);
    all
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn advise_huge_pages<T>(memory: &mut [T]) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = memory.as_mut_ptr().cast::<u8>();
    let padding = start.align_offset(HUGE_PAGE);
    let len = size_of_val(memory).saturating_sub(padding) / HUGE_PAGE * HUGE_PAGE;
    if len > 0 {
        // SAFETY: the range lies inside `memory`, which is borrowed exclusively, and this advice
        // changes how pages are backed, never what they hold. A refusal costs only speed.
        let _ = unsafe {
            rustix::mm::madvise(start.add(padding).cast(), len, rustix::mm::Advice::LinuxHugepage)
        };
    }
}

#[cfg(not(target_os = "linux"))]
fn advise_huge_pages<T>(_memory: &mut [T]) {}
