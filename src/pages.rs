//! Long vectors on huge pages.
//!
//! A streaming pass over fresh memory spends most of its time in page faults; one fault per 2 MB
//! instead of one per 4 kB removes nearly all of it.

/// An empty vector with room for `capacity` items.
pub(crate) fn with_capacity<T>(capacity: usize) -> Vec<T> {
    let mut items = Vec::with_capacity(capacity);
    advise_huge_pages(items.spare_capacity_mut());
    items
}

/// `len` copies of `value`.
pub(crate) fn filled<T: Clone>(value: T, len: usize) -> Vec<T> {
    let mut items = with_capacity(len);
    items.resize(len, value);
    items
}

/// Collects `items`.
pub(crate) fn collected<T>(items: impl ExactSizeIterator<Item = T>) -> Vec<T> {
    let mut all = with_capacity(items.len());
    all.extend(items);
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
