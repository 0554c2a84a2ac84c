//! Inline assembly: gives its operands the registers that their constraints ask for.

use smallvec::SmallVec;

use super::Selector;
use super::materialize::address;
use crate::codegen::inline_asm::AsmBuilder;
use crate::diagnostics::Diagnostic;
use crate::lir::{AsmOperand, AsmRole, InlineAsm, Op, Type, Value};
use crate::mir::{Operand, PhysReg, Reg};
use crate::targets::arm::instr::{GPRS, WORD, imm};
use crate::targets::arm::isa::{ISA, class, reg};

fn named_register(name: &str) -> Option<PhysReg> {
    let name = name.to_ascii_lowercase();
    let numbered = name.strip_prefix('r').and_then(|number| GPRS.get(number.parse::<usize>().ok()?).copied());
    match &*name {
        "cc" => Some(reg::CPSR),
        "fp" => Some(reg::R11),
        "ip" => Some(reg::R12),
        other => numbered.or_else(|| ISA.reg_named(other)),
    }
}

fn allows(operand: &AsmOperand, letters: &str) -> bool {
    !operand.constraint.starts_with('{') && operand.constraint.contains(|letter| letters.contains(letter))
}

impl Selector<'_> {
    pub fn inline_asm(&mut self, node: Value, asm: &InlineAsm) {
        if let Err(what) = self.try_inline_asm(node, asm) {
            self.log.report(Diagnostic::unsupported(self.span, format!("inline assembly with {what}")));
        }
    }

    fn try_inline_asm(&mut self, node: Value, asm: &InlineAsm) -> Result<(), String> {
        let mut builder = AsmBuilder::new(self.func, &asm.text, asm.operands.len())?;
        let (mut inputs, mut next_result) = (self.legal.args(node), 0);
        let mut outputs: SmallVec<[(Value, Reg, u8); 4]> = SmallVec::new();
        for operand in &asm.operands {
            if let AsmRole::Output { early_clobber } = operand.role {
                let value = self.legal.result(node, next_result);
                next_result += usize::from(operand.parts);
                let holder = self.asm_register(operand, self.legal.ty(value))?;
                builder.output(holder, early_clobber);
                outputs.push((value, holder, operand.parts));
                continue;
            }
            let values;
            (values, inputs) = inputs.split_at(operand.parts.into());
            match (operand.role, self.legal.op(values[0])) {
                (AsmRole::Memory, _) => builder.memory(self.reg(values[0])),
                (AsmRole::Tied(output), _) if asm.operands[usize::from(output)].parts != operand.parts => {
                    return Err("tied operands of different sizes".to_owned());
                }
                (AsmRole::Tied(output), _) => {
                    let source = self.asm_source(values);
                    if let Some(fixed) = builder.tied(output.into(), source)? {
                        self.copy(Operand::def(fixed), source);
                    }
                }
                (_, Op::Const(value)) if allows(operand, "inIJKLMjg") => builder.input(imm(value)),
                (_, Op::Symbol(symbol, offset)) if allows(operand, "isg") => {
                    builder.input(Operand::Address(address(symbol, offset)))
                }
                _ => {
                    let (holder, source) =
                        (self.asm_register(operand, self.legal.ty(values[0]))?, self.asm_source(values));
                    self.copy(Operand::def(holder), source);
                    builder.input(Operand::read(holder));
                }
            }
        }
        asm.clobbers
            .iter()
            .filter_map(|name| named_register(name))
            .filter(|&reg| reg != reg::SP)
            .for_each(|reg| builder.clobber(reg));
        self.insert(builder.finish(self.span));
        for (value, holder, parts) in outputs {
            if parts == 2 {
                self.take_pair(Operand::read(holder), value);
            } else {
                let result = self.def(value);
                self.copy(result, Operand::read(holder));
            }
        }
        Ok(())
    }

    fn asm_source(&mut self, values: &[Value]) -> Operand {
        if let [low, high] = *values { self.register_pair(low, high) } else { self.reg(values[0]) }
    }

    /// A register that meets the operand's constraint.
    fn asm_register(&mut self, operand: &AsmOperand, ty: Type) -> Result<Reg, String> {
        let name = operand.constraint.strip_prefix('{').and_then(|name| name.strip_suffix('}'));
        let fits = |&reg: &PhysReg| operand.parts == 1 && reg != reg::SP && ISA.contains(self.class_for(ty), reg);
        let class = match (name.and_then(named_register).filter(fits), ty, operand.parts) {
            (Some(fixed), ..) => return Ok(fixed.into()),
            (_, Type::I32, 2) if allows(operand, "rlg") => class::GPRPair,
            (_, Type::I32 | Type::F32, 1) if allows(operand, "rlg") => WORD,
            (_, Type::I32 | Type::F32, 1) if allows(operand, "wt") => class::SPR,
            (_, Type::F64, _) if allows(operand, "wt") => class::DPR_VFP2,
            _ => return Err(format!("the constraint `{}` for such an operand", operand.constraint)),
        };
        Ok(self.func.new_vreg(class).into())
    }
}
