//! The YAML around a function's body.

use rustc_hash::FxHashSet;

use super::super::notes::CallNote;
use super::super::scanner::Scanner;
use super::super::words::{CALL_LISTS, OBJECT_KINDS, meaning};
use super::super::yaml::{self, Field, Kind, Node};
use super::super::{invalid, syntax_error};
use super::{Reader, Table};
use crate::diagnostics::{Diagnostic, Span};
use crate::mir::{Block, FrameObject, InstId, ObjectKind, PoolEntry, PoolValue};

/// The fields of one entry of a list, from which those that are understood are taken out.
struct Entry {
    span: Span,
    fields: Vec<Field>,
}

impl Entry {
    fn all(list: &mut Node) -> Result<Vec<Entry>, Diagnostic> {
        list.take_items()?.iter_mut().map(Entry::new).collect()
    }

    fn new(node: &mut Node) -> Result<Entry, Diagnostic> {
        Ok(Entry { span: node.span, fields: node.take_fields()? })
    }

    fn take(&mut self, key: &str) -> Option<Node> {
        let position = self.fields.iter().position(|field| &*field.key == key)?;
        Some(self.fields.remove(position).value)
    }

    fn required(&mut self, key: &str) -> Result<Node, Diagnostic> {
        self.take(key).ok_or_else(|| syntax_error(self.span, format!("this entry has no `{key}`")))
    }

    fn number_or_zero<T: std::str::FromStr + Default>(&mut self, key: &str) -> Result<T, Diagnostic> {
        self.take(key).map_or(Ok(T::default()), |node| node.number())
    }
}

impl<'a> Reader<'a> {
    pub(super) fn document(&mut self, span: Span) -> Result<(), Diagnostic> {
        let mut fields = yaml::read(self.source, span)?;
        let mut keys = FxHashSet::default();
        if let Some(again) = fields.iter().find(|field| !keys.insert(&field.key)) {
            return Err(syntax_error(again.value.span, format!("`{}` is given twice", again.key)));
        }
        self.is_fragment = !fields.iter().any(|field| &*field.key == "name");
        let mut body = Span { start: span.end, ..span };
        for Field { key, value } in &mut fields {
            match &**key {
                "isSSA" => self.stated.is_ssa = Some(value.is_true()),
                "noVRegs" => self.stated.no_virtual_registers = Some(value.is_true()),
                "exposesReturnsTwice" => self.func.attributes.exposes_returns_twice = value.is_true(),
                "registers" => Entry::all(value)?.into_iter().try_for_each(|entry| self.register_entry(entry))?,
                "frameInfo" => self.frame_info(value)?,
                "fixedStack" => Entry::all(value)?.into_iter().try_for_each(|entry| self.object_entry(entry, true))?,
                "stack" => Entry::all(value)?.into_iter().try_for_each(|entry| self.object_entry(entry, false))?,
                "constants" => Entry::all(value)?.into_iter().try_for_each(|entry| self.constant_entry(entry))?,
                "jumpTable" => self.jump_tables(Entry::new(value)?)?,
                "body" if matches!(value.kind, Kind::Literal(_)) => body = value.span,
                "body" => return Err(syntax_error(value.span, "expected `|`, and the blocks on the lines below")),
                _ => {}
            }
        }
        self.body(Scanner::new(self.source, body))?;
        for Field { key, value } in &mut fields {
            if let Some(list) = CALL_LISTS.into_iter().find(|list| **list == **key) {
                self.call_entries(list, Entry::all(value)?)?;
            }
        }
        self.notes.fields = fields;
        Ok(())
    }

    /// The text of a scalar, inside its quotes.
    fn scan(&self, node: &Node) -> Scanner<'a> {
        let mut text = Scanner::new(self.source, node.span);
        for quote in ["'", "\""] {
            if text.eat(quote) {
                text.eat_last(quote);
            }
        }
        text
    }

    fn register_entry(&mut self, mut entry: Entry) -> Result<(), Diagnostic> {
        let reg = self.numbered_reg(entry.required("id")?.number()?, entry.span)?;
        let class = entry.required("class")?;
        self.set_class(reg, &class.text()?, class.span)?;
        entry.fields.retain(|field| !field.value.is_empty());
        if !entry.fields.is_empty() {
            self.notes.registers.entry(reg).or_default().fields = entry.fields;
        }
        Ok(())
    }

    fn frame_info(&mut self, info: &Node) -> Result<(), Diagnostic> {
        let Kind::Mapping(fields, _) = &info.kind else { return Ok(()) };
        let frame = &mut self.func.frame;
        for Field { key, value } in fields {
            match &**key {
                "stackSize" => frame.stack_size = value.number()?,
                "hasCalls" => frame.has_calls = value.is_true(),
                "isFrameAddressTaken" | "isReturnAddressTaken" => frame.needs_frame_pointer |= value.is_true(),
                // All ones says that it is not known yet.
                "maxCallFrameSize" if value.number::<u64>()? < u32::MAX.into() => {
                    frame.max_call_frame_size = value.number()?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn object_entry(&mut self, mut entry: Entry, fixed: bool) -> Result<(), Diagnostic> {
        let kind = match entry.take("type") {
            Some(kind) => meaning(OBJECT_KINDS, &kind.text()?)
                .ok_or_else(|| self.scan(&kind).expected("`default`, `spill-slot` or `variable-sized`"))?,
            None => ObjectKind::Variable,
        };
        let name = entry.take("name").filter(|name| !name.is_empty());
        let saved = entry.take("callee-saved-register").filter(|saved| !saved.is_empty());
        let mut object = FrameObject {
            id: entry.required("id")?.number()?,
            fixed,
            kind,
            size: entry.number_or_zero("size")?,
            align: entry.number_or_zero::<u32>("alignment")?.max(1),
            offset: entry.number_or_zero("offset")?,
            name: name.map(|name| name.text().map(|name| self.text(&name))).transpose()?,
            saved_register: saved.map(|saved| self.physical_register(&mut self.scan(&saved))).transpose()?,
            other_fields: Vec::new(),
        };
        if !object.align.is_power_of_two() {
            return Err(invalid(entry.span, "an alignment must be a power of two"));
        }
        for Field { key, value } in &entry.fields {
            object.other_fields.push((self.text(key), self.text(&value.flow_text())));
        }
        self.declare_object(object, entry.span)
    }

    pub(super) fn declare_object(&mut self, object: FrameObject, span: Span) -> Result<(), Diagnostic> {
        let key = (object.fixed, object.id);
        match self.objects.insert(key, self.func.frame.insert(object)) {
            Some(_) => Err(invalid(span, format!("stack object {} is declared twice", key.1))),
            None => Ok(()),
        }
    }

    /// Gives the next entry of a table its id.
    pub(super) fn declare_entry(&mut self, table: Table, id: u32, span: Span) -> Result<(), Diagnostic> {
        let numbers = &mut self.table_numbers[table as usize];
        match numbers.insert(id, numbers.len() as u32) {
            Some(_) => Err(invalid(span, format!("entry {id} is declared twice"))),
            None => Ok(()),
        }
    }

    fn constant_entry(&mut self, mut entry: Entry) -> Result<(), Diagnostic> {
        self.declare_entry(Table::Constants, entry.required("id")?.number()?, entry.span)?;
        let value = PoolValue::Written(self.text(&entry.required("value")?.text()?));
        self.func.constant_pool.push(PoolEntry { value, align: entry.number_or_zero("alignment")? });
        self.notes.constants.push(entry.fields);
        Ok(())
    }

    fn jump_tables(&mut self, mut tables: Entry) -> Result<(), Diagnostic> {
        self.notes.jump_table_kind = Some(self.text(&tables.required("kind")?.text()?));
        let Some(mut entries) = tables.take("entries") else { return Ok(()) };
        for mut entry in Entry::all(&mut entries)? {
            self.declare_entry(Table::Jumps, entry.required("id")?.number()?, entry.span)?;
            let blocks = entry.required("blocks")?.take_items()?;
            let blocks = blocks.iter().map(|block| self.block_reference(&mut self.scan(block)));
            let blocks = blocks.collect::<Result<_, _>>()?;
            self.func.jump_tables.push(blocks);
        }
        Ok(())
    }

    fn call_entries(&mut self, list: &'static str, entries: Vec<Entry>) -> Result<(), Diagnostic> {
        if entries.is_empty() {
            return Ok(());
        }
        let insts_of = |block: Block| self.func.insts(block).collect();
        let blocks: Vec<Vec<InstId>> = self.func.blocks.keys().map(insts_of).collect();
        for mut entry in entries {
            let block: usize = entry.required("bb")?.number()?;
            let offset: usize = entry.required("offset")?.number()?;
            let found = blocks.get(block).and_then(|insts| insts.get(offset));
            let &inst = found.ok_or_else(|| invalid(entry.span, "there is no instruction at this position"))?;
            self.notes.calls.push(CallNote { list, inst, fields: entry.fields });
        }
        Ok(())
    }
}
