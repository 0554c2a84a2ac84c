//! Copies the arguments that are passed by value.

use smallvec::SmallVec;

use super::Selector;
use crate::lir::ByValue;
use crate::mir::{MemAccess, MemFlags, MemObject, Operand};
use crate::targets::arm::instr::{Alu, Operand2, Shift, WORD, Width};
use crate::targets::arm::subtarget::Features;

/// The most bytes that are copied without a call.
const MAX_INLINE_COPY: u32 = 128;
/// How many words of a copy are loaded before they are stored.
const MAX_WORDS_AT_ONCE: u32 = 4;

/// A place in memory.
#[derive(Clone, Copy)]
pub(super) struct Pointer {
    /// A register or a stack object.
    pub base: Operand,
    pub offset: i32,
    /// What `base` points to the start of, if that is known.
    pub object: MemObject,
}

impl Pointer {
    pub fn new(base: Operand, offset: i32) -> Pointer {
        Pointer { base, offset, object: MemObject::Unknown }
    }

    pub fn plus(self, bytes: u32) -> Pointer {
        Pointer { offset: self.offset.wrapping_add(bytes as i32), ..self }
    }
}

impl Selector<'_> {
    /// Stores an argument at an address that is aligned to four bytes.
    pub fn store_argument(&mut self, width: Width, data: Operand, to: Pointer) {
        let mut facts = MemAccess::new(MemFlags::STORE, width.bytes(), 4);
        if to.object != MemObject::Unknown {
            facts = facts.at(to.object, to.offset);
        }
        self.emit_access(width, data, to.base, to.offset, facts);
    }

    /// The word at `position` of an argument that starts at `source`. No byte beyond its end is read.
    pub fn load_argument_word(&mut self, source: Pointer, argument: ByValue, position: u32) -> Operand {
        let size = (argument.size - position).min(4);
        let widest = if self.subtarget.has(Features::STRICT_ALIGN) { argument.align } else { 4 };
        let (mut word, mut done) = (Operand::NO_REG, 0);
        while done < size {
            let width = match (size - done).min(widest) {
                1 => Width::Byte,
                2 | 3 => Width::Half,
                _ => Width::Word,
            };
            let (piece, from) = (self.fresh(WORD), source.plus(position + done));
            let facts = MemAccess::new(MemFlags::LOAD, width.bytes(), argument.align.min(4));
            self.emit_access(width, piece, from.base, from.offset, facts);
            word = match done {
                0 => piece.as_read(),
                _ => self.alu_temporary(Alu::Orr, &[word], Operand2::ByImm(piece.as_read(), Shift::Lsl, 8 * done)),
            };
            done += width.bytes();
        }
        word
    }

    /// `to` has room for the argument, rounded up to whole words.
    pub fn copy_argument(&mut self, to: Pointer, source: Pointer, argument: ByValue) {
        if argument.size > MAX_INLINE_COPY {
            let [to, from] = [to, source].map(|pointer| self.add_offset(pointer.base, pointer.offset));
            let size = self.materialize_word(argument.size);
            return self.call_routine("memcpy", &[to, from, size], false);
        }
        for group in (0..argument.size).step_by(4 * MAX_WORDS_AT_ONCE as usize) {
            let positions = (group..argument.size.min(group + 4 * MAX_WORDS_AT_ONCE)).step_by(4);
            let words: SmallVec<[_; 4]> =
                positions.map(|position| (position, self.load_argument_word(source, argument, position))).collect();
            for (position, word) in words {
                self.store_argument(Width::Word, word, to.plus(position));
            }
        }
    }
}
