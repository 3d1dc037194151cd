//! The system's allocator, asking for huge pages under large blocks.
//!
//! Faulting in small pages takes a quarter to a third of a large solve where the kernel gives huge
//! ones only on request.

#![expect(unsafe_code, reason = "an allocator cannot be written without it")]

use std::alloc::{GlobalAlloc, Layout, System};

use rustix::mm::{Advice, madvise};

const PAGE: usize = 1 << 12;
/// Neighbouring blocks of this size share a huge page.
const LARGE: usize = 1 << 19;

struct HugePages;

#[global_allocator]
static ALLOCATOR: HugePages = HugePages;

fn advised(block: *mut u8, size: usize) -> *mut u8 {
    if size >= LARGE && !block.is_null() {
        let before = block.addr() % PAGE;
        // SAFETY: the range is the pages that hold the block, so it is mapped, and this advice changes
        // neither what they hold nor who may use them. If it is refused, the pages stay small.
        let _ = unsafe {
            madvise(block.wrapping_sub(before).cast(), before + size, Advice::LinuxHugepage)
        };
    }
    block
}

// SAFETY: every call goes to `System` unchanged, and its result comes back unchanged.
unsafe impl GlobalAlloc for HugePages {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        advised(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        advised(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        advised(unsafe { System.realloc(block, layout, size) }, size)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}
