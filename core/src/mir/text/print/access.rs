//! Memory operands. One that a pass has made or resized is printed from its fields alone.

use super::super::notes::AccessNote;
use super::super::words::MEM_FLAGS;
use super::Printer;
use crate::mir::{Address, Base, MemAccess, MemFlags, MemObject, Text};

impl Printer<'_> {
    pub(super) fn access(&mut self, access: &MemAccess) {
        let func = self.func;
        let noted = access.written.and_then(|note| func.notes.as_ref()?.accesses.get(note));
        let blank = AccessNote::default();
        let note = noted.filter(|note| note.size == access.size).unwrap_or(&blank);
        let text = |text: Option<Text>| text.map(|text| func.symbols.text(text));

        let flags = access.flags - note.implied;
        let plain_flags = MEM_FLAGS.iter().filter(|(_, flag)| flags.contains(*flag)).map(|&(word, _)| word);
        let (action, preposition) = match (flags.contains(MemFlags::LOAD), flags.contains(MemFlags::STORE)) {
            (true, true) => ("load store", " on "),
            (false, true) => ("store", " into "),
            _ => ("load", " from "),
        };
        let ordering = text(note.ordering).or(flags.contains(MemFlags::ATOMIC).then_some("seq_cst"));
        self.out.push("(");
        for word in plain_flags.chain(text(note.target_flags)).chain([action]).chain(ordering) {
            self.out.push(word);
            self.out.push(" ");
        }
        match (text(note.ty), access.size) {
            (Some(ty), _) => self.out.push(ty),
            (None, 0) => self.out.push("unknown-size"),
            (None, size) => write!(self.out, "(s{})", u64::from(size) * 8),
        }
        if let Some(pointer) = text(note.pointer) {
            write!(self.out, "{preposition}{pointer}");
            self.offset(note.offset);
        } else {
            self.object(access, preposition);
        }
        let align = access.align.max(1);
        if align != access.size {
            write!(self.out, ", align {align}");
        }
        if note.base_align > align.into() {
            write!(self.out, ", basealign {}", note.base_align);
        }
        if let Some(metadata) = text(note.metadata) {
            write!(self.out, ", {metadata}");
        }
        if access.address_space != 0 {
            write!(self.out, ", addrspace {}", access.address_space);
        }
        self.out.push(")");
    }

    fn object(&mut self, access: &MemAccess, preposition: &str) {
        // LLVM takes `align` for that of the object, and refuses an offset that contradicts it.
        let Some(offset) = access.offset.filter(|offset| offset.unsigned_abs() % access.align.max(1) == 0) else {
            return;
        };
        match access.object {
            MemObject::Global(symbol) => {
                self.out.push(preposition);
                self.address(Address::new(Base::Symbol(symbol), 0));
            }
            MemObject::Stack(object) | MemObject::Private(object) => {
                self.out.push(preposition);
                self.stack_object(object);
            }
            MemObject::Outgoing => write!(self.out, "{preposition}stack"),
            _ => return,
        }
        self.offset(offset.into());
    }
}
