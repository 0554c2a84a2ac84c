//! Pieces of the remarks of the passes on SSA form.

use super::bits::{RegRef, length};
use crate::mir::text::{operand_text, register_name};
use crate::mir::{Function, Inst, Opcode, SubReg};
use crate::targets::hexagon::isa;

/// What assembly calls the operation, such as `zxth`.
pub(crate) fn operation(opcode: Opcode) -> &'static str {
    let syntax = isa::syntax(opcode);
    let mut words = syntax.split(|next: char| !next.is_ascii_alphanumeric() && next != '.');
    let name = words.find(|word| word.starts_with(|first: char| first.is_ascii_alphabetic()) && *word != "if");
    name.unwrap_or(isa::ISA.opcode_name(opcode))
}

/// An instruction as assembly with virtual registers, without a plain `result =`.
pub(crate) fn show(func: &Function, inst: &Inst) -> String {
    let mut text = String::new();
    for (piece, operand) in isa::pieces(inst.opcode) {
        text.push_str(piece);
        match operand.map(|position| inst.operands[position]) {
            Some(operand) => match operand.as_reg().and_then(|reg| Some(RegRef { reg: reg.reg.virt()?, sub: reg.sub }))
            {
                Some(part) => text.push_str(&part_name(func, part)),
                None => text.push_str(&operand_text(func, operand)),
            },
            None if text.is_empty() => return operation(inst.opcode).to_owned(),
            None => {}
        }
    }
    let result = inst.result().map(|reg| format!("{} = ", register_name(func, reg)));
    result.and_then(|result| text.strip_prefix(&result).map(str::to_owned)).unwrap_or(text)
}

/// `%5` or `%5.isub_lo`.
pub(crate) fn part_name(func: &Function, part: RegRef) -> String {
    let whole = register_name(func, part.reg);
    if part.sub == SubReg(0) { whole } else { format!("{whole}.{}", func.isa.sub_reg_name(part.sub)) }
}

/// `bit 3` or `bits 0-7 and 16-31`. The mask is not empty.
pub(crate) fn bit_ranges(mut mask: u64) -> String {
    let noun = if mask.is_power_of_two() { "bit" } else { "bits" };
    let mut ranges = Vec::new();
    while mask != 0 {
        let run = mask & !mask.wrapping_add(1 << mask.trailing_zeros());
        let (first, last) = (run.trailing_zeros(), length(run) - 1);
        ranges.push(if first == last { first.to_string() } else { format!("{first}-{last}") });
        mask &= !run;
    }
    match ranges.split_last() {
        Some((last, others @ [_, ..])) => format!("{noun} {} and {last}", others.join(", ")),
        _ => format!("{noun} {}", ranges.concat()),
    }
}

/// The form of "to be" that goes with [`bit_ranges`].
pub(crate) fn are(mask: u64) -> &'static str {
    if mask.is_power_of_two() { "is" } else { "are" }
}
