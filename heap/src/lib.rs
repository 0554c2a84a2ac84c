//! Serves blocks of up to a megabyte from a free list for each size, and leaves the others to the system.
//!
//! The compiler makes many short-lived blocks, and a run often takes only milliseconds. General allocators lose that
//! race: by their bookkeeping, and by a fault for each fresh page that they touch.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr;
use std::sync::{Mutex, PoisonError};

/// The step between two small sizes, and the alignment of every listed block.
const GRAIN: usize = 16;
/// Beyond this, the sizes are powers of two.
const SMALL: usize = 512;
const LARGEST: usize = 1 << 20;
const CLASSES: usize = SMALL / GRAIN + (LARGEST / SMALL).ilog2() as usize;
/// A thread takes this much at a time from the region that all share.
const SHARE: usize = 32 << 10;
const HUGE_PAGE: usize = 2 << 20;
/// Listed blocks are cut from regions like this one, which are never given back.
const REGION: Layout = match Layout::from_size_align(4 * HUGE_PAGE, HUGE_PAGE) {
    Ok(layout) => layout,
    Err(_) => panic!("a huge page is a power of two"),
};

/// For `#[global_allocator]`.
pub struct Allocator;

/// Memory that no block has been cut from yet.
#[derive(Clone, Copy)]
struct Rest {
    start: *mut u8,
    length: usize,
}

// SAFETY: it is the only way to its bytes.
unsafe impl Send for Rest {}

impl Rest {
    const EMPTY: Rest = Rest { start: ptr::null_mut(), length: 0 };

    /// Starts again with `renew` if too little is left. Null if that fails.
    fn cut(&mut self, size: usize, renew: impl FnOnce() -> Rest) -> *mut u8 {
        if self.length < size {
            *self = Some(renew()).filter(|rest| !rest.start.is_null()).unwrap_or(Rest::EMPTY);
        }
        let block = self.start;
        if !block.is_null() {
            *self = Rest { start: block.wrapping_add(size), length: self.length - size };
        }
        block
    }
}

fn cut_from_region(size: usize) -> *mut u8 {
    static SHARED: Mutex<Rest> = Mutex::new(Rest::EMPTY);
    SHARED.lock().unwrap_or_else(PoisonError::into_inner).cut(size, new_region)
}

fn new_region() -> Rest {
    // SAFETY: a region is not empty.
    Rest { start: in_huge_pages(unsafe { System.alloc(REGION) }, REGION.size()), length: REGION.size() }
}

/// Asks for huge pages behind a block from the system. One costs less than a fifth of the small ones that it replaces.
fn in_huge_pages(block: *mut u8, size: usize) -> *mut u8 {
    if size >= HUGE_PAGE && !block.is_null() {
        #[cfg(target_os = "linux")]
        // SAFETY: the advice is about pages that are mapped, and changes none of their bytes. It may be ignored.
        unsafe {
            let before = block.addr() % 4096;
            libc::madvise(block.wrapping_sub(before).cast(), before + size, libc::MADV_HUGEPAGE);
        }
    }
    block
}

/// A block joins the lists of whichever thread frees it.
struct Heap {
    /// For each size, the first free block. That holds the address of the next.
    free: [Cell<*mut u8>; CLASSES],
    rest: Cell<Rest>,
}

thread_local! {
    static HEAP: Heap = const { Heap { free: [const { Cell::new(ptr::null_mut()) }; _], rest: Cell::new(Rest::EMPTY) } };
}

/// The list for a block, unless the system serves it.
fn class_of(layout: Layout) -> Option<usize> {
    match layout.size().wrapping_sub(1) {
        _ if layout.align() > GRAIN => None,
        last @ ..SMALL => Some(last / GRAIN),
        last @ ..LARGEST => Some(SMALL / GRAIN + (last / SMALL).ilog2() as usize),
        _ => None,
    }
}

fn size_of_class(class: usize) -> usize {
    class.checked_sub(SMALL / GRAIN).map_or((class + 1) * GRAIN, |doublings| (2 * SMALL) << doublings)
}

impl Heap {
    #[inline(never)]
    fn cut(&self, class: usize) -> *mut u8 {
        let (size, mut rest) = (size_of_class(class), self.rest.get());
        if size > SMALL {
            return cut_from_region(size);
        }
        let block = rest.cut(size, || Rest { start: cut_from_region(SHARE), length: SHARE });
        self.rest.set(rest);
        block
    }
}

// SAFETY: a listed block is a part of a region that lives for ever, is as large as its class, is aligned to `GRAIN`, and
// is either in one list or with one owner. A block's layout tells its class, and the caller keeps that the same.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let Some(class) = class_of(layout) else {
            return in_huge_pages(unsafe { System.alloc(layout) }, layout.size());
        };
        HEAP.with(|heap| {
            let block = heap.free[class].get();
            if block.is_null() {
                return heap.cut(class);
            }
            heap.free[class].set(unsafe { block.cast::<*mut u8>().read() });
            block
        })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match class_of(layout) {
            Some(class) => HEAP.with(|heap| unsafe { block.cast::<*mut u8>().write(heap.free[class].replace(block)) }),
            None => unsafe { System.dealloc(block, layout) },
        }
    }

    unsafe fn realloc(&self, block: *mut u8, old: Layout, size: usize) -> *mut u8 {
        let new = unsafe { Layout::from_size_align_unchecked(size, old.align()) };
        match (class_of(old), class_of(new)) {
            (None, None) => in_huge_pages(unsafe { System.realloc(block, old, size) }, size),
            (from, to) if from == to => block,
            _ => unsafe {
                let moved = self.alloc(new);
                if !moved.is_null() {
                    ptr::copy_nonoverlapping(block, moved, size.min(old.size()));
                    self.dealloc(block, old);
                }
                moved
            },
        }
    }
}

/// Once glibc has seen a block this large freed, it reuses smaller ones instead of mapping fresh pages for each.
pub fn prefer_reuse() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(16 << 20)));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[global_allocator]
    static ALLOCATOR: Allocator = Allocator;

    #[test]
    fn a_block_gets_the_smallest_class_that_holds_it() {
        for size in 1..=LARGEST {
            let class = class_of(Layout::from_size_align(size, 1).unwrap()).unwrap();
            assert!(class < CLASSES && size <= size_of_class(class));
            assert!(class == 0 || size > size_of_class(class - 1));
        }
        assert_eq!(class_of(Layout::from_size_align(LARGEST + 1, 1).unwrap()), None);
    }

    #[test]
    fn blocks_keep_their_bytes_as_they_grow_shrink_and_change_threads() {
        let mut blocks: Vec<Vec<u8>> = vec![Vec::new(); 250];
        for round in 0..40 {
            let resize = move || {
                for (nth, block) in blocks.iter_mut().enumerate() {
                    assert!(block.iter().all(|&byte| usize::from(byte) == nth));
                    let limit = if nth < 4 { 3 * LARGEST } else { 8 * SMALL };
                    block.resize((nth * 31 + round * 97) * 499 % limit, nth as u8);
                    block.shrink_to_fit();
                    assert!(block.is_empty() || block.as_ptr().addr().is_multiple_of(8));
                }
                blocks
            };
            blocks = std::thread::spawn(resize).join().unwrap();
        }
    }
}
