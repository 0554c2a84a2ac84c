//! Reads one function. Whatever it returns has passed [`check`], so passes need not distrust it.

mod access;
mod body;
mod check;
mod dump;
mod fields;
mod operand;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::outline::{FunctionText, Shape};
use super::scanner::Scanner;
use super::{Notes, invalid};
use crate::diagnostics::{Diagnostic, Span};
use crate::mir::{Block, FrameIndex, Function, Isa, RegClass, Text, VReg, VRegData};

/// How far the number of a block or register may pass the length of its function's text. Tables are indexed by these
/// numbers, so this keeps their size in step with the input.
const SPARE_NUMBERS: usize = 1 << 15;

/// What the reader must know about a target.
#[derive(Clone, Copy)]
pub(crate) struct Dialect {
    pub isa: &'static Isa,
    /// Register operands may hold constants, and their width may depend on the core.
    pub loose_operands: bool,
}

/// Gives None after an error. Notes and warnings may come with a function.
pub(crate) fn read_function(
    dialect: Dialect,
    source: &str,
    text: &FunctionText,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Function> {
    let mut reader = Reader {
        source,
        func: Function::new(dialect.isa, &text.name, text.origin),
        notes: Notes { has_loose_operands: dialect.loose_operands, ..Notes::default() },
        stated: Stated::default(),
        is_fragment: text.shape != Shape::Document,
        number_limit: text.span.bytes().len() + SPARE_NUMBERS,
        named_regs: FxHashMap::default(),
        objects: FxHashMap::default(),
        table_numbers: [FxHashMap::default(), FxHashMap::default()],
        block_references: Vec::new(),
        class_names: FxHashMap::default(),
        unknown_opcodes: Vec::new(),
    };
    let outcome = reader.read(text).and_then(|()| {
        let Reader { mut func, notes, stated, unknown_opcodes, .. } = reader;
        diagnostics.extend(unknown_opcode_note(&unknown_opcodes));
        func.notes = Some(Box::new(notes));
        check::check(&mut func, dialect, stated).map(|()| func)
    });
    outcome.map_err(|diagnostic| diagnostics.push(diagnostic)).ok()
}

fn unknown_opcode_note(unknown: &[Scanner<'_>]) -> Option<Diagnostic> {
    let first = unknown.first()?;
    let others = if unknown.len() > 1 { format!(" (and {} more)", unknown.len() - 1) } else { String::new() };
    let note = Diagnostic::note("unknown-opcode", first.span(), format!("unknown opcode `{}`{others}", first.rest()));
    Some(note.with_note("such an instruction is kept as it is, and passes assume that it may do anything"))
}

/// What the input claims about the function's form.
#[derive(Clone, Copy, Default)]
struct Stated {
    is_ssa: Option<bool>,
    no_virtual_registers: Option<bool>,
}

/// The two kinds of table whose entries operands name by number.
#[derive(Clone, Copy)]
enum Table {
    Constants,
    Jumps,
}

struct Reader<'a> {
    source: &'a str,
    func: Function,
    notes: Notes,
    stated: Stated,
    /// Without YAML, stack objects and tables may be used that nothing declares.
    is_fragment: bool,
    number_limit: usize,
    named_regs: FxHashMap<&'a str, VReg>,
    /// By whether the object is fixed, and its id.
    objects: FxHashMap<(bool, u32), FrameIndex>,
    /// For each [`Table`], the position of the entry with an id.
    table_numbers: [FxHashMap<u32, u32>; 2],
    block_references: Vec<(Block, Span)>,
    class_names: FxHashMap<Text, Option<RegClass>>,
    unknown_opcodes: Vec<Scanner<'a>>,
}

impl<'a> Reader<'a> {
    fn read(&mut self, text: &FunctionText) -> Result<(), Diagnostic> {
        let all = Scanner::new(self.source, text.span);
        match text.shape {
            Shape::Document => self.document(text.span),
            Shape::Body => self.body(all),
            Shape::Dump => {
                let body = self.dump_heading(&self.source[text.origin.bytes()], all)?;
                self.body(body)
            }
        }
    }

    fn text(&mut self, text: &str) -> Text {
        self.func.symbols.intern_text(text)
    }

    fn bounded(&self, number: usize, span: Span) -> Result<usize, Diagnostic> {
        if number < self.number_limit {
            return Ok(number);
        }
        Err(invalid(span, format!("the number {number} is too high for a function of this size")))
    }

    fn numbered_reg(&mut self, number: usize, span: Span) -> Result<VReg, Diagnostic> {
        let number = self.bounded(number, span)?;
        while self.func.vregs.len() <= number {
            self.func.vregs.push(VRegData { class: None, name: None });
        }
        Ok(VReg::new(number))
    }

    /// The block whose number comes next.
    fn numbered_block(&mut self, text: &mut Scanner<'a>) -> Result<Block, Diagnostic> {
        let start = *text;
        let number = text.number("the number of a block")?;
        let span = text.since(start).span();
        let block = Block::new(self.bounded(number, span)?);
        while self.func.blocks.len() <= number {
            self.func.new_block();
        }
        self.block_references.push((block, span));
        Ok(block)
    }

    /// `%bb.3` or `%bb.3.name`.
    fn block_reference(&mut self, text: &mut Scanner<'a>) -> Result<Block, Diagnostic> {
        text.expect("%bb.")?;
        let block = self.numbered_block(text)?;
        if text.eat_tight(".") {
            text.name();
        }
        Ok(block)
    }

    fn set_class(&mut self, reg: VReg, name: &str, span: Span) -> Result<(), Diagnostic> {
        let (isa, text) = (self.func.isa, self.text(name));
        let class = *self.class_names.entry(text).or_insert_with(|| isa.class_named(name));
        if let Some(earlier) = self.func[reg].class.filter(|&earlier| Some(earlier) != class) {
            return Err(invalid(span, format!("this register already has class `{}`", isa.class_name(earlier))));
        }
        self.func[reg].class = class;
        if class.is_none() {
            self.notes.registers.entry(reg).or_default().class = Some(text);
        }
        Ok(())
    }
}
