//! Asks the packet model about the bundles of a stream, for the report and for verification.

use super::{STAGE_SHIFT, flags_of, instr_of};
use crate::diagnostics::{Diagnostic, Span};
use crate::mc::{Bundle, Inst, InstPrinter, Item, Operand, Stream};
use crate::report::{self, PacketInstruction};
use crate::targets::AsmReview;
use crate::targets::hexagon::isa::{self, ISA, Reach};
use crate::targets::hexagon::packet::{self, Instr, Packet};
use crate::targets::hexagon::report::PacketList;
use crate::targets::hexagon::{HexagonSubtarget, asm};

/// `lines` has the line on which each item of the stream is printed.
pub(super) fn describe(
    subtarget: &HexagonSubtarget,
    stream: &Stream,
    lines: &[u32],
) -> (Vec<report::Packet>, Vec<report::Loop>) {
    let (mut inline_loops, mut list) = (Vec::new(), PacketList::default());
    let (mut function, mut labels) = (None, Vec::new());
    let mut index = 0;
    for items in
        stream.items.chunk_by(|first, second| matches!((first, second), (Item::InlineAsm(..), Item::InlineAsm(..))))
    {
        match &items[0] {
            Item::Label(symbol, _) => {
                function.get_or_insert_with(|| symbol.to_string());
                labels.push(symbol.to_string());
            }
            Item::Bundle(bundle) => {
                let mut described = describe_text(subtarget, bundle, lines[index]);
                (described.function, described.labels) = (function.clone(), std::mem::take(&mut labels));
                let (instrs, flags) = (instrs_of(bundle), flags_of(bundle));
                let layout = packet::lay_out(&instrs, flags, subtarget.core);
                list.push(described, Packet::new(&instrs, flags, subtarget.core), Some(layout));
                list.set_stages(bundle.insts.iter().map(|inst| (inst.flags >> STAGE_SHIFT).checked_sub(1)));
            }
            Item::InlineAsm(..) => {
                // The text may hold anything, so no hazard is given across its ends.
                let review = read_inline_asm(subtarget, items);
                for mut described in review.packets {
                    described.move_down(lines[index] - 1);
                    described.labels.splice(0..0, labels.drain(..));
                    described.function = function.clone().or(described.function);
                    list.push_finished(described);
                }
                for mut found in review.loops {
                    found.move_down(lines[index] - 1);
                    found.function = function.clone().or(found.function);
                    inline_loops.push(found);
                }
            }
            _ => {}
        }
        index += items.len();
    }
    let (packets, mut loops) = list.finish();
    loops.extend(inline_loops);
    loops.sort_by_key(|found| found.line);
    (packets, loops)
}

fn instrs_of(bundle: &Bundle) -> Vec<Instr> {
    bundle.insts.iter().map(instr_of).collect()
}

fn text_of(subtarget: &HexagonSubtarget, inst: &Inst) -> String {
    let mut text = String::new();
    subtarget.print_inst(inst, &mut text);
    text
}

fn describe_text(subtarget: &HexagonSubtarget, bundle: &Bundle, first_line: u32) -> report::Packet {
    let mut described = report::Packet::default();
    for (inst, line) in bundle.insts.iter().zip(first_line..) {
        let mut instruction = PacketInstruction::default();
        (instruction.line, instruction.text) = (line, text_of(subtarget, inst));
        if let Some(field) = isa::info(inst.opcode).immediates().find(|field| field.is_target)
            && let Operand::Expr(target) = &inst.operands[usize::from(field.operand)]
        {
            instruction.target = Some(target.to_string());
        }
        described.instructions.push(instruction);
        (described.line, described.end_line) = (first_line, line);
    }
    described
}

fn read_inline_asm(subtarget: &HexagonSubtarget, items: &[Item]) -> AsmReview {
    let mut text = String::new();
    for item in items {
        if let Item::InlineAsm(line, _) = item {
            text.extend([line, "\n"]);
        }
    }
    asm::inline_packets(&text, subtarget.core)
}

/// Checks that an assembler would accept each packet. Inline assembly is its author's to answer for.
pub(super) fn verify(subtarget: &HexagonSubtarget, stream: &Stream) -> Result<(), Diagnostic> {
    for item in &stream.items {
        let Item::Bundle(bundle) = item else { continue };
        for inst in &bundle.insts {
            if let Err(problem) = verify_operands(subtarget, inst) {
                return Err(Diagnostic::internal(
                    inst.origin.span,
                    format!("`{}` {problem}", ISA.opcode_name(inst.opcode)),
                ));
            }
        }
        if let Err(violation) = packet::lay_out(&instrs_of(bundle), flags_of(bundle), subtarget.core) {
            let texts: Vec<String> = bundle.insts.iter().map(|inst| text_of(subtarget, inst)).collect();
            let origin = bundle.insts.first().map_or(Span::NONE, |inst| inst.origin.span);
            return Err(Diagnostic::internal(
                origin,
                format!("`{{ {} }}` is not a legal packet: {violation:?}", texts.join("; ")),
            ));
        }
    }
    Ok(())
}

fn verify_operands(subtarget: &HexagonSubtarget, inst: &Inst) -> Result<(), String> {
    let declared = ISA.operands(inst.opcode);
    if isa::syntax(inst.opcode).is_empty() || !subtarget.core.has(inst.opcode) {
        return Err(format!("is not an instruction of {}", subtarget.core.name()));
    } else if inst.operands.len() != declared.len() {
        return Err(format!("has {} operands, not {}", inst.operands.len(), declared.len()));
    }
    for (position, (operand, desc)) in inst.operands.iter().zip(declared).enumerate() {
        let fits = match (desc.class, isa::info(inst.opcode).immediate(position)) {
            (Some(class), _) => operand.reg().is_some_and(|reg| ISA.contains(class, reg)),
            (None, Some(field)) if field.reach == Reach::Fixed && !field.is_target => {
                operand.imm().is_some_and(|value| field.fits(value))
            }
            (None, _) => operand.reg().is_none(),
        };
        if !fits {
            return Err(format!("cannot take {operand:?} as operand {position}"));
        }
    }
    Ok(())
}
