//! What the page says of an ARM instruction.

use crate::diagnostics::Span;
use crate::mir::{OpFlags, Opcode, Operand};
use crate::report::Fact;
use crate::targets::arm::instr::{Alu, Cc, Operand2};
use crate::targets::arm::isa::{self, ISA, op};
use crate::targets::arm::subtarget::Cpu;

/// The opcode of a line of our own assembly. Of the forms that share a mnemonic, it is the likeliest.
pub(crate) fn opcode_of_line(line: &str) -> Option<Opcode> {
    let (word, operands) = line.trim().split_once(char::is_whitespace).unwrap_or((line.trim(), ""));
    let (word, types) = word.split_once('.').unwrap_or((word, ""));
    let conditions = (0..=Cc::Al as i64).rev().filter_map(Cc::from_number);
    let stems = conditions.filter_map(|cc| word.strip_suffix(cc.suffix()));
    // A condition goes before the `s` that sets flags: `bls` is `b` with `ls`, not `bl` with `s`.
    let without_s = stems.clone().filter_map(|stem| stem.strip_suffix('s'));
    stems.chain(without_s).find_map(|stem| opcode_of(stem, types, operands))
}

fn opcode_of(stem: &str, types: &str, operands: &str) -> Option<Opcode> {
    let last = operands.rsplit(',').next().unwrap_or_default().trim();
    let (has_index, is_double) =
        (last.starts_with(['r', 'l', '-']), types.contains("64") || operands.trim().starts_with('d'));
    let named = match stem {
        "" => return None,
        "push" => op::STMDB_UPD,
        "pop" => op::LDMIA_UPD,
        "vpush" => op::VSTMDDB_UPD,
        "vpop" => op::VLDMDIA_UPD,
        "bx" if last == "lr" => op::BX_RET,
        "lsl" | "lsr" | "asr" | "ror" => [op::MOVsr, op::MOVsi][usize::from(last.starts_with('#'))],
        "ldr" => [op::LDRi12, op::LDRrs][usize::from(has_index)],
        "ldrb" => [op::LDRBi12, op::LDRBrs][usize::from(has_index)],
        "str" => [op::STRi12, op::STRrs][usize::from(has_index)],
        "strb" => [op::STRBi12, op::STRBrs][usize::from(has_index)],
        _ => {
            let is_real =
                |&opcode: &Opcode| isa::mnemonic(opcode) == stem && !ISA.flags(opcode).contains(OpFlags::PSEUDO);
            let forms = || (0..ISA.opcode_count() as u16).map(Opcode).filter(is_real);
            let suffix = if is_double { 'D' } else { 'S' };
            forms()
                .find(|&opcode| stem.starts_with('v') && ISA.opcode_name(opcode).ends_with(suffix))
                .or_else(|| forms().next())?
        }
    };
    let alu = match Alu::of(named) {
        Some(alu) if isa::mnemonic(named) == stem => alu,
        _ => return Some(named),
    };
    let operand2 = match (last.contains(' '), last.contains('#')) {
        (false, true) => Operand2::Imm(0),
        (false, false) => Operand2::Reg(Operand::NO_REG),
        (true, true) => Operand2::ByImm(Operand::NO_REG, crate::targets::arm::instr::Shift::Lsl, 1),
        (true, false) => Operand2::ByReg(Operand::NO_REG, crate::targets::arm::instr::Shift::Lsl, Operand::NO_REG),
    };
    Some(alu.opcode(operand2))
}

/// How long a plain `add` waits for the first result, on this core.
pub(crate) fn latency(opcode: Opcode, name: &str) -> Option<Fact> {
    if ISA.num_defs(opcode) == 0 {
        return None;
    }
    let Cpu { tuning, .. } = Cpu::named(name)?;
    let [writer, reader] = [opcode, op::ADDrr].map(|opcode| crate::targets::arm::instr::build(opcode, &[], Span::NONE));
    let cycles = crate::diagnostics::counted(tuning.latency(&writer, 0, &reader, 1), "cycle");
    Some(Fact::new("Latency", format!("{cycles} on {}", tuning.name)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_lead_to_opcodes() {
        let lines = [
            ("\taddseq\tr0, r1, #4", op::ADDri),
            ("eor r1, r1, r2, lsr #15", op::EORrsi),
            ("ldrb r0, [r1, r2]", op::LDRBrs),
            ("bls .LBB0_1", op::Bcc),
            ("mls r0, r1, r2, r3", op::MLS),
            ("vmul.f64 d0, d1, d2", op::VMULD),
        ];
        for (line, opcode) in lines {
            assert_eq!(opcode_of_line(line), Some(opcode), "{line}");
        }
        assert_eq!(opcode_of_line(".LBB0_1:"), None);
    }

    #[test]
    fn latency_depends_on_the_core() {
        assert_eq!(latency(op::MUL, "cortex-a8").unwrap().value, "5 cycles on cortex-a8");
        assert_eq!(latency(op::MUL, "cortex-a9").unwrap().value, "4 cycles on cortex-a9");
    }
}
