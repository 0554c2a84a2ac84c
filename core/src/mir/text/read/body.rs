//! Blocks and instructions.

use cranelift_entity::{EntityRef, EntitySet};
use smallvec::SmallVec;

use super::super::scanner::Scanner;
use super::super::words::{INST_FLAGS, meaning, unquoted};
use super::super::{implied_successors, invalid, syntax_error};
use super::Reader;
use crate::diagnostics::{Diagnostic, Span};
use crate::mir::{Block, Edge, Inst, InstFlags, OpFlags, Operand, RegFlags, SymbolKind, op};

/// Words that start what follows the operands. An instruction with one of the first two must stay as it is.
const TRAILERS: [&str; 9] = [
    "pre-instr-symbol",
    "post-instr-symbol",
    "heap-alloc-marker",
    "pcsections",
    "mmra",
    "cfi-type",
    "deactivation-symbol",
    "debug-instr-number",
    "debug-location",
];

/// Attributes of a block that control can reach other than by a branch.
const ENTERED_FROM_OUTSIDE: [&str; 3] = ["address-taken", "landing-pad", "inlineasm-br-indirect-target"];

/// Drops the slot index, such as `48B`, that starts each line in a dump of a late pass.
fn without_slot(line: Scanner<'_>) -> Scanner<'_> {
    let mut rest = line;
    if !rest.take_while(|byte| byte.is_ascii_digit()).is_empty() && rest.eat("B") { rest } else { line }
}

pub(super) fn is_label(line: Scanner<'_>) -> bool {
    without_slot(line).rest().starts_with("bb.")
}

impl<'a> Reader<'a> {
    pub(super) fn body(&mut self, mut text: Scanner<'a>) -> Result<(), Diagnostic> {
        self.reserve_numbered_regs(text)?;
        let mut defined = EntitySet::new();
        let mut lists_successors = EntitySet::new();
        let mut open_bundle: Option<Span> = None;
        while let Some(line) = text.line() {
            let mut line = without_slot(line.without_comment());
            if matches!(line.peek(), None | Some(b'#')) || line.rest() == "..." {
                continue;
            }
            if is_label(line) {
                check_closed(open_bundle)?;
                let block = self.label(line)?;
                if defined.contains(block) {
                    return Err(invalid(line.span(), format!("`bb.{}` is defined twice", block.index())));
                }
                defined.insert(block);
                self.func.layout.push(block);
                continue;
            }
            if self.func.layout.is_empty() {
                if !self.is_fragment {
                    return Err(line.expected("a label, such as `bb.0:`"));
                }
                let entry = self.func.new_block();
                defined.insert(entry);
                self.func.layout.push(entry);
            }
            let block = self.func.layout[self.func.layout.len() - 1];
            if line.eat("successors:") {
                lists_successors.insert(block);
                self.successors(block, line)?;
            } else if line.eat("liveins:") {
                self.live_ins(block, line)?;
            } else if line.rest() == "}" {
                open_bundle.take().ok_or_else(|| syntax_error(line.span(), "this `}` closes no bundle"))?;
            } else {
                let opens = line.eat_last("{");
                let mut inst = self.instruction(line)?;
                inst.flags.set(InstFlags::BUNDLED, open_bundle.is_some());
                if opens {
                    check_closed(open_bundle.replace(line.span()))?;
                }
                self.func.append(block, inst);
            }
        }
        check_closed(open_bundle)?;
        if self.func.layout.is_empty() {
            return Err(invalid(self.func.origin, format!("function `{}` has no blocks", self.func.name)));
        }
        if let Some((block, span)) = self.block_references.iter().find(|&&(block, _)| !defined.contains(block)) {
            return Err(invalid(*span, format!("there is no block `bb.{}`", block.index())));
        }
        self.settle_successors(&lists_successors);
        Ok(())
    }

    /// Makes room for every `%N`, so that registers with names can be numbered after them.
    fn reserve_numbered_regs(&mut self, text: Scanner<'a>) -> Result<(), Diagnostic> {
        for at in memchr::memchr_iter(b'%', text.rest().as_bytes()) {
            let mut rest = text;
            rest.take(at + 1);
            let number = rest.take_while(|byte| byte.is_ascii_digit()).parse().ok();
            if let Some(number) = number.filter(|&number| number < self.number_limit) {
                self.numbered_reg(number, rest.span())?;
            }
        }
        Ok(())
    }

    /// `bb.3.name (attributes):`
    fn label(&mut self, mut line: Scanner<'a>) -> Result<Block, Diagnostic> {
        if !line.eat_last(":") {
            return Err(syntax_error(line.span(), "expected `:` at the end of this label"));
        }
        line.expect("bb.")?;
        let block = self.numbered_block(&mut line)?;
        if line.eat_tight(".") {
            // LLVM prints the name without quotes even where it needs them.
            let length = if line.rest().ends_with(')') { line.find("(") } else { None };
            let name = line.take(length.unwrap_or(line.rest().len())).trimmed().rest();
            self.func[block].name = unquoted(name).map(|name| self.text(&name));
        }
        line.skip_blanks();
        if line.eat("(") {
            let attributes = line.until_closed()?.rest();
            self.func[block].attributes = Some(self.text(attributes));
            if ENTERED_FROM_OUTSIDE.iter().any(|word| attributes.contains(word)) {
                self.take_address(block);
            }
        }
        line.expect_end("`:`").map(|()| block)
    }

    /// Makes the passes keep the block, and keep it apart.
    fn take_address(&mut self, block: Block) {
        let label = format!("bb.{}", block.index());
        self.func[block].address = Some(self.func.symbols.intern(SymbolKind::Label, &label));
    }

    fn successors(&mut self, block: Block, mut line: Scanner<'a>) -> Result<(), Diagnostic> {
        while let Some(mut item) = line.item() {
            let mut edge = Edge::to(self.block_reference(&mut item)?);
            if item.eat("(") {
                edge.probability = Some(item.number::<u32>("a probability")?.min(Edge::CERTAIN));
                item.expect(")")?;
            }
            item.expect_end("`,`")?;
            self.func[block].successors.push(edge);
        }
        Ok(())
    }

    fn live_ins(&mut self, block: Block, mut line: Scanner<'a>) -> Result<(), Diagnostic> {
        while let Some(mut item) = line.item() {
            let reg = self.physical_register(&mut item)?;
            if item.eat(":") {
                let lanes = self.text(item.word());
                self.notes.lanes.insert((block, self.func[block].live_in.len()), (reg, lanes));
            }
            item.expect_end("`,`")?;
            self.func[block].live_in.push(reg);
        }
        Ok(())
    }

    /// Gives a block that lists no successors those that its code reaches, and keeps each successor once.
    fn settle_successors(&mut self, listed: &EntitySet<Block>) {
        let func = &mut self.func;
        let mut last_source = vec![None; func.blocks.len()];
        for (position, &block) in func.layout.iter().enumerate() {
            let mut edges = std::mem::take(&mut func.blocks[block].successors);
            if !listed.contains(block) {
                let next = func.layout.get(position + 1).copied();
                edges.extend(implied_successors(func, block, next).map(Edge::to));
            }
            edges.retain(|edge| last_source[edge.to.index()].replace(block) != Some(block));
            func.blocks[block].successors = edges;
        }
    }

    fn instruction(&mut self, mut line: Scanner<'a>) -> Result<Inst, Diagnostic> {
        let (origin, isa) = (line.span(), self.func.isa);
        let mut inst = Inst {
            opcode: op::UNKNOWN,
            flags: InstFlags::empty(),
            operands: Default::default(),
            accesses: SmallVec::new(),
            origin,
            written: None,
        };
        if let Some(mut defs) = line.before("=") {
            while let Some(def) = defs.item() {
                inst.operands.push(self.register(def, RegFlags::DEF)?);
            }
        }
        while let Some(flag) = line.keyword(|word| meaning(INST_FLAGS, word)) {
            inst.flags |= flag;
        }
        let start = line;
        if !line.word().starts_with(|first: char| first.is_ascii_alphabetic()) {
            return Err(start.expected("an opcode"));
        }
        let name = line.since(start);
        if line.peek() == Some(b':') && !line.rest().starts_with("::") {
            return Err(start.expected("`successors:`, `liveins:` or an instruction"));
        }
        inst.opcode = isa.opcode_named(name.rest()).unwrap_or(op::UNKNOWN);
        line.skip_blanks();

        let mut operands = line.before("::").unwrap_or_else(|| line.take(line.rest().len()));
        let trailer = self.operands(&mut inst, &mut operands)?;
        if inst.opcode == op::UNKNOWN {
            // AMDGPU's image opcodes are too many for its table. Its passes know them by their names.
            if !name.rest().starts_with("IMAGE_") {
                self.unknown_opcodes.push(name);
            }
            // No pass could make it name another block.
            for block in inst.operands.iter().filter_map(Operand::block) {
                self.take_address(block);
            }
            inst.flags |= InstFlags::UNKNOWN_EFFECTS;
            inst.written = Some(self.text(&format!("{} {trailer}", name.rest())));
        } else if !trailer.is_empty() {
            inst.written = Some(self.text(trailer));
        }
        while let Some(item) = line.item() {
            let access = self.access(item)?;
            inst.accesses.push(self.func.accesses.push(access));
        }
        Ok(inst)
    }

    /// Reads the operands after the opcode, and returns what follows them.
    fn operands(&mut self, inst: &mut Inst, text: &mut Scanner<'a>) -> Result<&'a str, Diagnostic> {
        if inst.opcode == op::CFI_INSTRUCTION {
            let directive = text.take(text.find(", debug-location").unwrap_or(text.rest().len()));
            inst.operands.push(Operand::Opaque(self.text(directive.rest())));
            text.eat(",");
        }
        loop {
            let rest = text.rest();
            if text.keyword(|word| TRAILERS.contains(&word).then_some(())).is_some() {
                if TRAILERS[..2].iter().any(|label| rest.starts_with(label)) {
                    inst.flags |= InstFlags::UNKNOWN_EFFECTS;
                }
                return Ok(rest);
            }
            let Some(item) = text.item() else { return Ok("") };
            let mut operand = self.operand(item, inst)?;
            match &mut operand {
                Operand::Reg(reg) if inst.is_debug() => reg.flags |= RegFlags::DEBUG_USE,
                Operand::Opaque(_) if !self.func.isa.flags(inst.opcode).contains(OpFlags::META) => {
                    inst.flags |= InstFlags::UNKNOWN_EFFECTS;
                }
                _ => {}
            }
            inst.operands.push(operand);
        }
    }
}

fn check_closed(open_bundle: Option<Span>) -> Result<(), Diagnostic> {
    open_bundle.map_or(Ok(()), |start| Err(syntax_error(start, "this bundle is never closed").help("end it with `}`")))
}
