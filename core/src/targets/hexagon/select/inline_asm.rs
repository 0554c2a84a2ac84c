//! Inline assembly with register, constant and memory operands.

use super::{Selector, class_for};
use crate::codegen::inline_asm::AsmBuilder;
use crate::diagnostics::Diagnostic;
use crate::lir::{AsmRole, InlineAsm, Type, Value};
use crate::mir::{Operand, PhysReg, op as generic};
use crate::targets::hexagon::isa::{self, ISA};

/// The register that a clobber or a constraint such as `{r7}` names.
fn register_named(name: &str) -> Option<PhysReg> {
    let name = name.trim_matches(['{', '}']).to_ascii_lowercase();
    isa::reg_spellings().find(|(text, _)| *text == name).map(|(_, reg)| reg).or_else(|| ISA.reg_named(&name))
}

impl Selector<'_> {
    pub(super) fn select_inline_asm(&mut self, node: Value, asm: &InlineAsm) {
        if let Err(what) = self.emit_inline_asm(node, asm) {
            self.log.report(Diagnostic::unsupported(self.origin, format!("inline assembly with {what}")));
        }
    }

    fn emit_inline_asm(&mut self, node: Value, asm: &InlineAsm) -> Result<(), String> {
        let mut builder = AsmBuilder::new(&mut self.func, &asm.text, asm.operands.len())?;
        let (mut results, mut inputs) = (self.legal.results(node), self.legal.args(node).iter().copied());
        let mut fixed_outputs = Vec::new();
        for operand in &asm.operands {
            let is_output = matches!(operand.role, AsmRole::Output { .. });
            let value = if is_output { results.next() } else { inputs.next() };
            let value = value.filter(|&value| operand.parts == 1 && self.legal.ty(value) != Type::I1);
            let value = value.ok_or("an operand that does not fit a register or a pair")?;
            let constraint = operand.constraint.as_str();
            let is_right_size = |&reg: &PhysReg| ISA.contains(class_for(self.legal.ty(value)), reg);
            let fixed = constraint.starts_with('{').then(|| register_named(constraint).filter(is_right_size)).flatten();
            let constant = self.immediate(value).filter(|_| constraint.contains(['i', 'n', 's', 'X']));
            match (operand.role, fixed, constant) {
                (AsmRole::Memory, ..) => builder.memory(self.reg(value)),
                (AsmRole::Tied(output), ..) => {
                    let value = self.reg(value);
                    if let Some(reg) = builder.tied(output.into(), value)? {
                        self.emit(generic::COPY, &[Operand::def(reg), value]);
                    }
                }
                (AsmRole::Output { early_clobber }, Some(reg), _) => {
                    builder.output(reg.into(), early_clobber);
                    fixed_outputs.push((value, reg));
                }
                (AsmRole::Input, Some(reg), _) => {
                    let value = self.reg(value);
                    self.emit(generic::COPY, &[Operand::def(reg), value]);
                    builder.input(Operand::read(reg));
                }
                (AsmRole::Input, None, Some(constant)) => builder.input(constant),
                _ if constraint.starts_with('{') || !constraint.contains(['r', 'X']) => {
                    return Err(format!("the constraint `{constraint}`"));
                }
                (AsmRole::Output { early_clobber }, ..) => builder.output(self.vreg(value).into(), early_clobber),
                (AsmRole::Input, ..) => builder.input(self.reg(value)),
            }
        }
        for reg in asm.clobbers.iter().filter_map(|name| register_named(name)) {
            builder.clobber(reg);
        }
        self.func.frame.needs_frame_pointer |=
            asm.clobbers.iter().any(|name| register_named(name) == Some(isa::reg::R31));
        self.func.insert(self.place, builder.finish(self.origin));
        for (value, reg) in fixed_outputs {
            self.define_copy(value, Operand::read(reg));
        }
        Ok(())
    }
}
