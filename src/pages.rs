//! Huge pages under large vectors.
//!
//! Faulting in small pages, and giving them back, takes a quarter of a large dense solve.
//! Many Linux systems give huge pages only on request.

/// A vector with room for `len` entries, which are soon to come.
pub(crate) fn with_room<T>(len: usize) -> Vec<T> {
    on_huge_pages(Vec::with_capacity(len))
}

/// Makes room for so many `more` entries, which are soon to come.
pub(crate) fn reserve<T>(vector: &mut Vec<T>, more: usize) {
    if vector.capacity() - vector.len() < more {
        vector.reserve(more);
        *vector = on_huge_pages(std::mem::take(vector));
    }
}

/// Asks for huge pages under whatever part of a `vector` has not been written yet.
#[inline]
pub(crate) fn on_huge_pages<T>(mut vector: Vec<T>) -> Vec<T> {
    advise(vector.as_mut_ptr().cast(), vector.capacity() * size_of::<T>());
    vector
}

#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "the system call takes an address")]
fn advise(block: *mut u8, bytes: usize) {
    use rustix::mm::{Advice, madvise};

    const HUGE_PAGE: usize = 2 << 20;
    if bytes >= 2 * HUGE_PAGE {
        let before = block.align_offset(HUGE_PAGE);
        let len = (bytes - before) / HUGE_PAGE * HUGE_PAGE;
        // SAFETY: the pages lie within the block, and this advice changes neither what they hold nor who
        // may use them. If it is refused, they stay small.
        let _ = unsafe { madvise(block.wrapping_add(before).cast(), len, Advice::LinuxHugepage) };
    }
}

#[cfg(not(target_os = "linux"))]
fn advise(_: *mut u8, _: usize) {}
