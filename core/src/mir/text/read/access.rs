//! Memory operands.

use super::super::invalid;
use super::super::notes::AccessNote;
use super::super::scanner::Scanner;
use super::super::words::{MEM_FLAGS, meaning};
use super::Reader;
use crate::diagnostics::Diagnostic;
use crate::mir::{MemAccess, MemFlags, MemObject, ObjectKind, Text};

const ORDERINGS: [&str; 6] = ["unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"];

impl<'a> Reader<'a> {
    /// `(volatile load (s32) from %ir.p + 4, align 8, !tbaa !3, addrspace 1)`
    pub(super) fn access(&mut self, mut whole: Scanner<'a>) -> Result<MemAccess, Diagnostic> {
        whole.expect("(")?;
        let mut items = whole.until_closed()?;
        whole.expect_end("`,` after the memory operand")?;
        let mut text = items.item().unwrap_or(items);
        let mut note = AccessNote::default();
        let mut access = MemAccess::new(self.access_flags(&mut text, &mut note)?, 0, 1);

        let start = text;
        if text.eat("(") {
            access.size = size_of_type(text.until_closed()?.rest()).unwrap_or(0);
        } else if !text.eat_word("unknown-size") {
            access.size = text.number("the size of the access, such as `(s32)`")?;
            text.skip_blanks();
        }
        note.ty = self.optional_text(text.since(start).rest());
        note.size = access.size;
        note.base_align = u64::from(access.size).next_power_of_two();
        if ["from", "into", "on"].into_iter().any(|word| text.eat_word(word)) {
            self.pointer(&mut text, &mut access, &mut note)?;
        }
        text.expect_end("`,` or `)`")?;

        let mut metadata = Vec::new();
        while let Some(mut item) = items.item() {
            if item.eat_word("align") || item.eat_word("basealign") {
                let span = item.span();
                note.base_align = item.number("an alignment")?;
                if !note.base_align.is_power_of_two() {
                    return Err(invalid(span, "an alignment must be a power of two"));
                }
            } else if item.eat_word("addrspace") {
                access.address_space = item.number("an address space")?;
            } else {
                metadata.push(item.rest());
            }
        }
        note.metadata = self.optional_text(&metadata.join(", "));
        access.align = 1 << (note.base_align | note.offset as u64).trailing_zeros().min(31);
        access.written = Some(self.notes.accesses.push(note));
        Ok(access)
    }

    fn optional_text(&mut self, text: &str) -> Option<Text> {
        if text.is_empty() { None } else { Some(self.text(text)) }
    }

    /// Everything before the size.
    fn access_flags(&mut self, text: &mut Scanner<'a>, note: &mut AccessNote) -> Result<MemFlags, Diagnostic> {
        let mut flags = MemFlags::empty();
        let mut target_flags = Vec::new();
        loop {
            if let Some(flag) = text.keyword(|word| meaning(MEM_FLAGS, word)) {
                flags |= flag;
            } else if text.peek() == Some(b'"') && text.rest()[1..].contains('"') {
                target_flags.push(text.name());
                text.skip_blanks();
            } else {
                break;
            }
        }
        note.target_flags = self.optional_text(&target_flags.join(" "));
        flags.set(MemFlags::LOAD, text.eat_word("load"));
        flags.set(MemFlags::STORE, text.eat_word("store"));
        if !flags.intersects(MemFlags::LOAD | MemFlags::STORE) {
            return Err(text.expected("`load` or `store`"));
        }
        let start = *text;
        if text.eat("syncscope(") {
            text.until_closed()?;
        }
        while let Some(strength) = text.keyword(|word| ORDERINGS.iter().position(|&known| known == word)) {
            if strength > 0 {
                flags |= MemFlags::ATOMIC;
            }
        }
        note.ordering = self.optional_text(text.since(start).rest());
        Ok(flags)
    }

    /// Finds the objects that need no IR to be known.
    fn pointer(
        &mut self,
        text: &mut Scanner<'a>,
        access: &mut MemAccess,
        note: &mut AccessNote,
    ) -> Result<(), Diagnostic> {
        let length = text.find(" + ").or(text.find(" - ")).unwrap_or(text.rest().len());
        let mut pointer = text.take(length);
        note.pointer = Some(self.optional_text(pointer.rest()).ok_or_else(|| text.expected("an address"))?);
        note.offset = text.offset()?;
        match pointer.rest() {
            "constant-pool" | "jump-table" | "got" => note.implied = MemFlags::INVARIANT - access.flags,
            _ => {
                if let Some(object) = self.stack_object(&mut pointer)? {
                    let is_private = self.func.frame.objects[object].kind == ObjectKind::SpillSlot;
                    access.object = if is_private { MemObject::Private(object) } else { MemObject::Stack(object) };
                    access.offset = note.offset.try_into().ok();
                }
            }
        }
        access.flags |= note.implied;
        Ok(())
    }
}

/// The bytes of `s32` or `<4 x s16>`. The width of a pointer is not in its type.
fn size_of_type(ty: &str) -> Option<u32> {
    let (lanes, lane) = match ty.strip_prefix('<') {
        Some(vector) => vector.strip_suffix('>')?.split_once(" x ")?,
        None => ("1", ty),
    };
    Some(lanes.parse::<u32>().ok()?.checked_mul(lane.strip_prefix('s')?.parse().ok()?)?.div_ceil(8))
}
