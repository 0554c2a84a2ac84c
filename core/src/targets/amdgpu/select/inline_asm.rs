//! Inline assembly, with the constraints `v`, `s` and `a`, named registers and constants.

use super::Selector;
use crate::codegen::inline_asm::{self, AsmBuilder};
use crate::lir::{AsmOperand, AsmRole, Function, InlineAsm, Value, Values};
use crate::mir::{Operand, PhysReg, op};
use crate::targets::amdgpu::instructions::is_inline_constant;
use crate::targets::amdgpu::isa::{ISA, reg};
use crate::targets::amdgpu::registers::{self, RegFile, dwords_index, register_named};

/// How a constraint is met.
#[derive(Clone, Copy)]
enum Placement {
    AnyRegister(RegFile),
    Named(PhysReg),
    Constant(i64),
}

/// The register file that a constraint asks for.
pub(super) fn file_of(constraint: &str) -> Option<RegFile> {
    if constraint.starts_with('{') {
        return register_named(constraint).map(RegFile::of_reg);
    } else if constraint == "^VA" {
        return Some(RegFile::Vector);
    }
    constraint.chars().find_map(|letter| match letter {
        'v' => Some(RegFile::Vector),
        's' | 'r' => Some(RegFile::Scalar),
        'a' => Some(RegFile::Accumulator),
        _ => None,
    })
}

/// The results or inputs of each operand.
pub(super) fn operand_values(func: &Function, node: Value, asm: &InlineAsm) -> Vec<Values> {
    let (mut results, mut inputs) = (func.results(node), func.args(node).iter().copied());
    let values = |operand: &AsmOperand| match operand.role {
        AsmRole::Output { .. } => results.by_ref().take(operand.parts.into()).collect(),
        _ => inputs.by_ref().take(operand.parts.into()).collect(),
    };
    asm.operands.iter().map(values).collect()
}

pub(super) fn dwords_of(func: &Function, values: &[Value]) -> u32 {
    values.iter().map(|&value| func.ty(value).bits().div_ceil(32)).sum()
}

impl Selector<'_> {
    pub(super) fn inline_asm(&mut self, node: Value, asm: &InlineAsm) {
        if let Err(what) = self.try_inline_asm(node, asm) {
            self.refuse(format_args!("inline assembly with {what}"));
        }
    }

    fn try_inline_asm(&mut self, node: Value, asm: &InlineAsm) -> Result<(), String> {
        let mut builder = AsmBuilder::new(&mut self.cx.func, &asm.text, asm.operands.len())?;
        let operands = operand_values(self.cx.legal, node, asm);
        let placements = self.place_operands(asm, &operands)?;
        for (number, modifier) in inline_asm::modifiers(&asm.text) {
            if !matches!((modifier, placements[number]), ("" | "r", _) | ("c" | "n", Placement::Constant(_))) {
                return Err(format!("the modifier `{}` on operand {number}", modifier.escape_debug()));
            }
        }
        let mut outputs = Vec::new();
        for ((operand, values), placement) in asm.operands.iter().zip(&operands).zip(placements) {
            match operand.role {
                AsmRole::Output { early_clobber } => {
                    let output = self.asm_output(values, placement);
                    if let Some(def) = output.as_reg() {
                        builder.output(def.reg, early_clobber);
                    }
                    outputs.push((output, values));
                }
                AsmRole::Tied(output) => _ = builder.tied(output.into(), self.asm_input(values, placement))?,
                _ => builder.input(self.asm_input(values, placement)),
            }
        }
        for reg in asm.clobbers.iter().filter_map(|name| register_named(name)) {
            // The text must leave `exec` as it found it.
            if !ISA.overlap(reg, reg::EXEC) {
                builder.clobber(self.check_named(reg)?);
            }
        }
        builder.clobber(reg::SCC);
        self.cx.insert(builder.finish(self.cx.origin));
        for (output, values) in outputs {
            self.take_asm_output(output.as_read(), values);
        }
        Ok(())
    }

    fn place_operands(&mut self, asm: &InlineAsm, operands: &[Values]) -> Result<Vec<Placement>, String> {
        let (legal, mut placements) = (self.cx.legal, Vec::new());
        for (operand, values) in asm.operands.iter().zip(operands) {
            let (constraint, dwords) = (operand.constraint.as_str(), dwords_of(legal, values));
            let shown = constraint.escape_debug();
            let constant = if let [only] = values[..] { self.constant(only) } else { None };
            placements.push(match (operand.role, file_of(constraint)) {
                (AsmRole::Memory, _) => return Err("an operand in memory".to_owned()),
                (AsmRole::Tied(output), _) if dwords_of(legal, &operands[usize::from(output)]) == dwords => {
                    placements[usize::from(output)]
                }
                (AsmRole::Tied(_), _) => return Err("an input that is tied to no output of its width".to_owned()),
                (AsmRole::Input, _)
                    if let Some(number) = constant.filter(|&n| takes_constant(constraint, n, dwords)) =>
                {
                    Placement::Constant(number)
                }
                (_, None) => return Err(format!("the constraint `{shown}` for this operand")),
                (_, Some(file)) if !file.has_tuple(dwords) => {
                    return Err(format!("an operand of {dwords} dwords for `{shown}`"));
                }
                _ if constraint.starts_with('{')
                    && let Some(reg) = register_named(constraint) =>
                {
                    if registers::dwords(reg).count() as u32 != dwords || reg == reg::SCC {
                        return Err(format!("an operand that does not have the width of `{shown}`"));
                    } else if ISA.overlap(reg, self.subtarget.reserved_pair()) || ISA.overlap(reg, reg::EXEC) {
                        return Err(format!("an operand in `{shown}`, which is reserved"));
                    }
                    Placement::Named(self.check_named(reg)?)
                }
                (_, Some(file)) => Placement::AnyRegister(self.check_file(file)?),
            });
        }
        Ok(placements)
    }

    fn check_file(&mut self, file: RegFile) -> Result<RegFile, String> {
        if file == RegFile::Accumulator {
            if self.subtarget.is_rdna() {
                return Err("AGPRs, which this GPU does not have".to_owned());
            }
            registers::note_agprs(&mut self.cx.func);
        }
        Ok(file)
    }

    fn check_named(&mut self, reg: PhysReg) -> Result<PhysReg, String> {
        self.check_file(RegFile::of_reg(reg))?;
        match registers::dwords(reg).find(|&dword| !self.subtarget.may_write(&self.cx.func, dword)) {
            Some(dword) => Err(format!("the register `{}`, which this function may not write", ISA.reg_name(dword))),
            None => Ok(reg),
        }
    }

    fn asm_input(&mut self, values: &[Value], placement: Placement) -> Operand {
        match placement {
            Placement::Constant(number) => Operand::Imm(number),
            Placement::AnyRegister(file) => self.tuple_operand(values, file),
            Placement::Named(reg) => {
                let value = self.tuple_operand(values, RegFile::of_reg(reg));
                self.emit(op::COPY, &[Operand::def(reg), value]);
                Operand::read(reg)
            }
        }
    }

    fn asm_output(&mut self, values: &[Value], placement: Placement) -> Operand {
        match (placement, self.tuples.place_of(values[0])) {
            (Placement::Named(reg), _) => Operand::def(reg),
            (_, Some((tuple, _))) => Operand::def(self.tuple_register(tuple)),
            _ => self.new_def(RegFile::Scalar, dwords_of(self.cx.legal, values)),
        }
    }

    /// Vector outputs are tuples. Each piece of a scalar one gets a register of its own.
    fn take_asm_output(&mut self, mut output: Operand, values: &[Value]) {
        let dwords = dwords_of(self.cx.legal, values);
        if let Some(reg) = output.phys() {
            let copy = self.asm_output(values, Placement::AnyRegister(RegFile::of_reg(reg)));
            self.emit(op::COPY, &[copy, output]);
            output = copy.as_read();
        }
        let (Some(whole), None) = (output.virt(), self.tuples.place_of(values[0])) else { return };
        let (class, mut first) = (self.subtarget.class(RegFile::Scalar, dwords), 0);
        for &value in values {
            let (result, index) = (self.result(value), dwords_index(class, first, self.dwords(value)));
            self.emit(op::COPY, &[result, Operand::read_part(whole, index.unwrap_or_default())]);
            first += self.dwords(value);
        }
    }
}

/// `I` and `A` ask for an inline constant, `J` for 16 bits, and `B` and `C` for 32.
fn takes_constant(constraint: &str, number: i64, dwords: u32) -> bool {
    let takes = |letter| match letter {
        'i' | 'n' => true,
        'I' => (-16..=64).contains(&number),
        'A' => is_inline_constant(number, dwords),
        'J' => i16::try_from(number).is_ok(),
        'B' => i32::try_from(number).is_ok(),
        'C' => dwords == 1 || (-16..=u32::MAX.into()).contains(&number),
        _ => false,
    };
    !constraint.starts_with(['{', '^']) && constraint.chars().any(takes)
}
