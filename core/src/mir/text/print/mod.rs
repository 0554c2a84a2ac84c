//! Prints functions as MIR that LLVM reads.

mod access;
mod fields;
mod instruction;

use cranelift_entity::EntityRef;

pub(crate) use self::fields::print_function;
pub(crate) use self::instruction::{operand_text, register_name};
use super::words::{is_name_byte, quoted};
use super::{implied_successors, yaml};
use crate::diagnostics::Span;
use crate::listing::Listing;
use crate::mir::{Block, Form, Function, InstId, PhysReg};
use crate::report::StageBlock;

/// Prints the document that starts a `.mir` file. With a `triple`, that of `ir` is replaced.
pub(crate) fn print_module(ir: &str, triple: Option<&str>, out: &mut Listing) {
    out.line("--- |");
    if let Some(triple) = triple {
        out.line(format_args!("  target triple = \"{triple}\""));
    }
    let kept = yaml::dedented(ir).filter(|line| triple.is_none() || !line.trim_start().starts_with("target triple"));
    for line in kept.skip_while(|line| line.is_empty()) {
        out.push("  ");
        out.push(line);
        out.end_line(Span::NONE);
    }
    out.line("...");
}

/// The blocks of a function, each instruction on a line of its own, with the origin of each line and the graph.
/// Also gives the line of each instruction.
pub(crate) fn print_body(func: &Function) -> (Listing, Vec<(InstId, u32)>) {
    let mut out = Listing::default();
    let mut printer = Printer::new(func, &mut out, "");
    let blocks = printer.blocks();
    let lines = printer.lines;
    (Listing { blocks, ..out }, lines)
}

/// The physical registers that the first block reads before it writes them: the function's arguments.
fn read_on_entry(func: &Function) -> Vec<PhysReg> {
    let (mut read, mut written) = (Vec::new(), Vec::new());
    let end = func.first_terminator(func.entry());
    for inst in func.insts(func.entry()).take_while(|&id| Some(id) != end).map(|id| &func[id]) {
        for source in inst.reads().filter(|read| !read.is_implicit()).filter_map(|read| read.reg.phys()) {
            if !read.contains(&source) && !written.iter().any(|&other| func.isa.overlap(source, other)) {
                read.push(source);
            }
        }
        for def in inst.defs().filter_map(|def| def.reg.phys()) {
            if !written.contains(&def) {
                written.push(def);
            }
        }
    }
    read
}

struct Printer<'a> {
    func: &'a Function,
    out: &'a mut Listing,
    margin: &'static str,
    /// The registers that some instruction defines, and so gives a class.
    defined: Vec<bool>,
    lines: Vec<(InstId, u32)>,
}

impl<'a> Printer<'a> {
    fn new(func: &'a Function, out: &'a mut Listing, margin: &'static str) -> Self {
        let mut defined = vec![false; func.vregs.len()];
        for reg in func.all_insts().flat_map(|id| func[id].defs()).filter_map(|def| def.reg.virt()) {
            defined[reg.index()] = true;
        }
        Printer { func, out, margin, defined, lines: Vec::new() }
    }

    fn blocks(&mut self) -> Vec<StageBlock> {
        let func = self.func;
        let mut positions = vec![0; func.blocks.len()];
        for (position, block) in func.layout.iter().enumerate() {
            positions[block.index()] = position as u32;
        }
        let mut blocks = Vec::with_capacity(func.layout.len());
        for (position, &block) in func.layout.iter().enumerate() {
            if position > 0 {
                self.out.end_line(Span::NONE);
            }
            let line = self.out.current_line();
            self.label(block);
            let has_lists = self.successors(block, func.layout.get(position + 1).copied()) | self.live_ins(block);
            if has_lists && func.first(block).is_some() {
                self.out.end_line(Span::NONE);
            }
            self.instructions(block);
            let successors = func.successors(block).map(|to| positions[to.index()]).collect();
            blocks.push(StageBlock::new(block.to_string(), line, self.out.current_line() - 1, successors));
        }
        blocks
    }

    fn start_line(&mut self, text: &str) {
        self.out.push(self.margin);
        self.out.push(text);
    }

    fn label(&mut self, block: Block) {
        let (func, data) = (self.func, &self.func[block]);
        self.start_line("bb.");
        self.out.push_number(block.index());
        let name = data.name.map(|name| func.symbols.text(name)).filter(|name| !name.is_empty());
        let mut attributes = Vec::new();
        // LLVM looks a name up in the IR, and the blocks of our own functions are no longer those of the input.
        let (name, comment) = if func.notes.is_some() { (name, None) } else { (None, name) };
        match name {
            Some(name) if name.bytes().all(is_name_byte) => write!(self.out, ".{name}"),
            Some(name) => attributes.push(format!("%ir-block.{}", quoted(name))),
            None => {}
        }
        match data.attributes {
            Some(written) => attributes.push(func.symbols.text(written).into()),
            None if data.address.is_some() && func.notes.is_none() => {
                attributes.push("machine-block-address-taken".into())
            }
            None => {}
        }
        if !attributes.is_empty() {
            write!(self.out, " ({})", attributes.join(", "));
        }
        self.out.push(":");
        if let Some(name) = comment {
            write!(self.out, " ; %{}", quoted(name));
        }
        self.out.end_line(Span::NONE);
    }

    /// Says whether it printed a line.
    fn successors(&mut self, block: Block, next: Option<Block>) -> bool {
        let edges = &self.func[block].successors;
        if edges.is_empty() && implied_successors(self.func, block, next).next().is_none() {
            return false;
        }
        self.start_line("  successors:");
        let all_known = edges.iter().all(|edge| edge.probability.is_some());
        for (nth, edge) in edges.iter().enumerate() {
            write!(self.out, "{} %{}", if nth == 0 { "" } else { "," }, edge.to);
            if all_known && let Some(probability) = edge.probability {
                write!(self.out, "({probability:#010x})");
            }
        }
        self.out.end_line(Span::NONE);
        true
    }

    /// Says whether it printed a line.
    fn live_ins(&mut self, block: Block) -> bool {
        let func = self.func;
        let lists_none = func.notes.is_none() && func.form == Form::Ssa && block == func.entry();
        let live_in = if lists_none { &read_on_entry(func) } else { &func[block].live_in };
        if live_in.is_empty() {
            return false;
        }
        self.start_line("  liveins:");
        for (nth, &reg) in live_in.iter().enumerate() {
            write!(self.out, "{} ${}", if nth == 0 { "" } else { "," }, func.isa.reg_name(reg));
            let noted = func.notes.as_ref().and_then(|notes| notes.lanes.get(&(block, nth)));
            if let Some(&(_, lanes)) = noted.filter(|(noted, _)| *noted == reg) {
                write!(self.out, ":{}", func.symbols.text(lanes));
            }
        }
        self.out.end_line(Span::NONE);
        true
    }

    fn instructions(&mut self, block: Block) {
        let func = self.func;
        let mut in_bundle = false;
        for id in func.insts(block) {
            let continues = func.next(id).is_some_and(|next| func[next].is_bundled());
            // LLVM cannot read a bundle that starts with a memory access, so our own packets get a head like its own.
            if continues && !in_bundle && func.notes.is_none() {
                self.start_line("  BUNDLE {");
                self.out.end_line(Span::NONE);
                in_bundle = true;
            }
            self.start_line(if in_bundle { "    " } else { "  " });
            self.lines.push((id, self.out.current_line()));
            self.instruction(&func[id]);
            if continues && !in_bundle {
                self.out.push(" {");
            }
            self.out.end_line(func[id].origin);
            if in_bundle && !continues {
                self.start_line("  }");
                self.out.end_line(Span::NONE);
            }
            in_bundle = continues;
        }
    }
}
