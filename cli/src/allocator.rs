//! Serves small blocks from a free list for each size, and leaves the others to the system.
//!
//! The compiler makes many short-lived blocks, and a run often takes only milliseconds. General allocators lose that
//! race: the system's by its bookkeeping, and mimalloc by touching twice as many fresh pages.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr;

/// The step between two sizes, and the alignment of every small block.
const GRAIN: usize = 16;
const LARGEST: usize = 512;
/// Small blocks of all sizes are cut from chunks like this one, which are never given back.
const CHUNK: Layout = Layout::new::<Chunk>();

#[repr(align(16))]
struct Chunk {
    _bytes: [u8; 32 << 10],
}

pub struct Allocator;

/// A block joins the lists of whichever thread frees it.
struct Heap {
    /// For each size, the first free block. That holds the address of the next.
    free: [Cell<*mut u8>; LARGEST / GRAIN],
    /// The start and the length of what is left of the last chunk.
    rest: Cell<(*mut u8, usize)>,
}

thread_local! {
    static HEAP: Heap = const {
        Heap { free: [const { Cell::new(ptr::null_mut()) }; _], rest: Cell::new((ptr::null_mut(), 0)) }
    };
}

/// The list for a small block.
fn class_of(layout: Layout) -> Option<usize> {
    Some(layout.size().wrapping_sub(1) / GRAIN).filter(|&class| class < LARGEST / GRAIN && layout.align() <= GRAIN)
}

impl Heap {
    #[inline(never)]
    fn cut(&self, size: usize) -> *mut u8 {
        let (block, left) = match self.rest.get() {
            (block, left) if left >= size => (block, left),
            // SAFETY: a chunk is not empty.
            _ => (unsafe { System.alloc(CHUNK) }, CHUNK.size()),
        };
        if !block.is_null() {
            self.rest.set((block.wrapping_add(size), left - size));
        }
        block
    }
}

// SAFETY: a small block is a part of a chunk that lives for ever, is as large as its class, is aligned to `GRAIN`, and
// is either in one list or with one owner. A block's layout tells whether it is small, and the caller keeps that the same.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let Some(class) = class_of(layout) else { return unsafe { System.alloc(layout) } };
        HEAP.with(|heap| {
            let block = heap.free[class].get();
            if block.is_null() {
                return heap.cut((class + 1) * GRAIN);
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
            (None, None) => unsafe { System.realloc(block, old, size) },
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
    /// The tests of this crate run on the allocator.
    #[test]
    fn blocks_keep_their_bytes_as_they_grow_shrink_and_change_threads() {
        let mut blocks: Vec<Vec<u8>> = vec![Vec::new(); 250];
        for round in 0..40 {
            let resize = move || {
                for (nth, block) in blocks.iter_mut().enumerate() {
                    assert!(block.iter().all(|&byte| usize::from(byte) == nth));
                    block.resize((nth * 31 + round * 97) % 700, nth as u8);
                    block.shrink_to_fit();
                    assert!(block.is_empty() || block.as_ptr().addr().is_multiple_of(8));
                }
                blocks
            };
            blocks = std::thread::spawn(resize).join().unwrap();
        }
    }
}
