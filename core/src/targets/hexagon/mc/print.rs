//! Prints Hexagon assembly, and measures it.

use std::fmt::Write;

use cranelift_entity::EntityRef;

use crate::codegen::data::Syntax;
use crate::codegen::inline_asm::{self, Mentioned};
use crate::codegen::labels::Labels;
use crate::diagnostics::{LineIndex, Span};
use crate::ir::FunctionRef;
use crate::listing::Listing;
use crate::mir::{Function, Operand};
use crate::pass::Log;
use crate::report::Range;
use crate::targets::hexagon::HexagonSubtarget;
use crate::targets::hexagon::asm;
use crate::targets::hexagon::instructions::halves;
use crate::targets::hexagon::instructions::{Bundle, instr_of};
use crate::targets::hexagon::isa;
use crate::targets::{AsmPrinter, Resources};
use crate::{CompileOptions, Report, ir};

const SYNTAX: Syntax = Syntax { type_sigil: '@', function_align: 4, address_bytes: 4, holds_space: |_| true };

impl AsmPrinter for HexagonSubtarget {
    fn print_function(&self, func: &Function, source: FunctionRef<'_>) -> Listing {
        let (global, labels) = (&source.module[source.id], Labels::new(func, source));
        let mut out = Listing::default();
        out.text.reserve(40 * func.inst_capacity());
        SYNTAX.print_function_header(global, 4, &mut out);
        for &block in &func.layout {
            labels.print_labels(block, &mut out);
            Bundle::all(func, block).for_each(|bundle| print_packet(func, &bundle, &labels, &mut out));
        }
        labels.print_lost_addresses(&mut out);
        SYNTAX.print_function_footer(global, &mut out);
        labels.print_jump_tables(&mut out);
        out
    }

    fn print_opening(&self, module: &ir::Module, out: &mut Listing) {
        SYNTAX.print_opening(module, out);
    }

    fn print_closing(
        &self,
        module: &ir::Module,
        _: &[(ir::GlobalId, Resources<'_>)],
        out: &mut Listing,
        log: &mut Log,
    ) {
        SYNTAX.print_globals(module, out, log);
    }

    /// Reads our own output as if it were pasted, so the packets in the report are those that the assembler will make.
    fn review(&self, report: &mut Report, options: &CompileOptions) {
        if !options.packets && !options.verify {
            return;
        }
        let (packets, diagnostics) = asm::review(&report.output, self.core);
        if options.packets {
            report.packets = packets;
        }
        let lines = LineIndex::new(&report.output);
        for found in diagnostics.into_iter().filter(|diagnostic| options.verify && diagnostic.is_error()) {
            let mut fault = found.locate(&lines);
            fault.message = format!("line {} of the output is not legal: {}", fault.range.line, fault.message);
            let line = report.origins.get(fault.range.line as usize - 1).map_or(1, |&line| line.max(1));
            fault.range = Range::new((line, 1), (line, 1));
            fault.code = "internal".to_owned();
            report.diagnostics.push(fault);
        }
    }
}

fn print_packet(func: &Function, bundle: &Bundle, labels: &Labels<'_>, out: &mut Listing) {
    if let Some(asm) = bundle.inline_asm(func) {
        let unique = labels.unique(bundle.ids[0].index());
        return inline_asm::print(func, asm, &unique, out, &|operand, out| {
            print_asm_operand(func, labels, operand, out)
        });
    }
    if bundle.ids.is_empty() {
        out.push("\t{ nop");
    }
    for (nth, &id) in bundle.ids.iter().enumerate() {
        out.push(if nth == 0 { "\t{ " } else { "\t  " });
        instr_of(&func[id])
            .print(&mut out.text, |text, operand| print_symbolic(func, labels, func[id].operands[operand], text));
        if nth + 1 < bundle.ids.len() {
            out.end_line(func[id].origin);
        }
    }
    out.push(" }");
    let flags = [(bundle.flags.endloop0, ":endloop0"), (bundle.flags.endloop1, ":endloop1")];
    flags.into_iter().filter(|(has, _)| *has).for_each(|(_, text)| out.push(text));
    out.end_line(bundle.ids.last().copied().or(bundle.first).map_or(Span::NONE, |id| func[id].origin));
}

fn print_symbolic(func: &Function, labels: &Labels<'_>, operand: Operand, text: &mut String) {
    match operand {
        Operand::Block(block) => labels.push_block(block, text),
        Operand::Address(address) => {
            labels.push_base(address.base, text);
            if func.symbols.target_flags(address.flags) == "hexagon-tprel" {
                text.push_str("@TPREL");
            }
            if address.offset != 0 {
                _ = write!(text, "{:+}", address.offset);
            }
        }
        _ => {}
    }
}

fn print_asm_operand(func: &Function, labels: &Labels<'_>, mentioned: Mentioned<'_>, out: &mut Listing) {
    let Mentioned { operand, modifier, is_memory } = mentioned;
    match (modifier, operand.phys()) {
        // For `add${2:I}`, which is `addi` with a constant.
        ("I", reg) => out.push(if reg.is_none() { "i" } else { "" }),
        (_, Some(reg)) => {
            let half = halves(reg)
                .filter(|_| matches!(modifier, "L" | "H"))
                .map(|halves| halves[usize::from(modifier == "H")]);
            out.push(isa::reg_text(half.unwrap_or(reg)));
            out.push(if is_memory { "+#0" } else { "" });
        }
        (_, None) => match operand {
            Operand::Imm(value) => out.push_number(value),
            _ => print_symbolic(func, labels, operand, &mut out.text),
        },
    }
}
