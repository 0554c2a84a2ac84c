//! What a dump from `-print-after-all` says before its first block.

use super::super::scanner::Scanner;
use super::super::yaml::{Field, Kind, Node, Style};
use super::body::is_label;
use super::{Reader, Table};
use crate::diagnostics::Diagnostic;
use crate::mir::{FrameObject, ObjectKind, PoolEntry, PoolValue};

impl<'a> Reader<'a> {
    /// Reads up to the first block, and returns the rest.
    pub(super) fn dump_heading(&mut self, title: &str, mut text: Scanner<'a>) -> Result<Scanner<'a>, Diagnostic> {
        let properties = title.rsplit(':').next().unwrap_or_default();
        self.stated.is_ssa = Some(properties.contains("IsSSA"));
        self.stated.no_virtual_registers = Some(properties.contains("NoVRegs"));
        self.notes.fields.push(Field::plain("tracksRegLiveness", properties.contains("TracksLiveness")));
        let mut ahead = text;
        while let Some(mut line) = ahead.line().map(Scanner::trimmed).filter(|&line| !is_label(line)) {
            text = ahead;
            if line.eat("fi#") {
                self.dumped_object(line)?;
            } else if line.eat("cp#") {
                self.declare_entry(Table::Constants, line.number("a number")?, line.span())?;
                let written = line.rest().trim_start_matches([':', ' ']);
                let (value, align) = written.rsplit_once(", align=").unwrap_or((written, ""));
                let value = PoolValue::Written(self.text(value));
                self.func.constant_pool.push(PoolEntry { value, align: align.parse().unwrap_or(0) });
            } else if line.eat("%jump-table.") {
                self.dumped_jump_table(line)?;
            } else if line.eat("Function Live Ins:") {
                self.dumped_live_ins(line);
            }
        }
        Ok(text)
    }

    /// `-1: size=4, align=4, fixed, at location [SP+8]`
    fn dumped_object(&mut self, mut line: Scanner<'a>) -> Result<(), Diagnostic> {
        let fixed = line.eat("-");
        let number = line.number("the number of a stack object")?;
        let value_after = |key: &str| {
            let rest = line.rest().split_once(key)?.1;
            rest[..rest.find([',', ']']).unwrap_or(rest.len())].parse::<i64>().ok()
        };
        let is_sized = !line.rest().contains("variable sized");
        let object = FrameObject {
            // Fixed objects are listed first, from the one that operands call `%fixed-stack.0`.
            id: if fixed { self.objects.len() as u32 } else { number },
            fixed,
            kind: if is_sized { ObjectKind::Variable } else { ObjectKind::VariableSized },
            size: value_after("size=").map_or(0, i64::unsigned_abs),
            align: value_after("align=").map(|align| align as u32).filter(|align| align.is_power_of_two()).unwrap_or(1),
            offset: value_after("[SP").unwrap_or(0),
            name: None,
            saved_register: None,
            other_fields: Vec::new(),
        };
        self.declare_object(object, line.span())
    }

    /// `0: %bb.2 %bb.3`
    fn dumped_jump_table(&mut self, mut line: Scanner<'a>) -> Result<(), Diagnostic> {
        self.declare_entry(Table::Jumps, line.number("a number")?, line.span())?;
        line.expect(":")?;
        let mut blocks = Vec::new();
        while !line.is_empty() {
            blocks.push(self.block_reference(&mut line)?);
            line.skip_blanks();
        }
        self.func.jump_tables.push(blocks);
        Ok(())
    }

    /// `$r0 in %2, $r1`
    fn dumped_live_ins(&mut self, line: Scanner<'a>) {
        let entry = |item: &str| {
            let (physical, virtual_reg) = item.split_once(" in ").unwrap_or((item, ""));
            let fields = vec![Field::text("reg", physical), Field::text("virtual-reg", virtual_reg)];
            Node::new(Kind::Mapping(fields, Style::Flow))
        };
        let entries = line.rest().split(", ").map(entry).collect();
        self.notes.fields.retain(|field| &*field.key != "liveins");
        self.notes.fields.push(Field::new("liveins", Node::new(Kind::Sequence(entries, Style::Block))));
    }
}
