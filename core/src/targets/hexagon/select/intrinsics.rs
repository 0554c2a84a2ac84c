//! The scalar `llvm.hexagon.*` intrinsics. Each is named after its opcode, and takes that opcode's inputs in order.

use super::{Selector, imm};
use crate::diagnostics::Diagnostic;
use crate::lir::{Call, Effects, Value};
use crate::mir::{OpFlags, Opcode, Operand, Operands};
use crate::targets::hexagon::isa::{self, Attrs, ISA, Reach, class, op};

fn opcode_of(intrinsic: &str) -> Option<Opcode> {
    let name = intrinsic.strip_prefix("llvm.hexagon.")?.replace('.', "_");
    let opcode = ISA.opcode_named(&name).filter(|&opcode| !isa::syntax(opcode).is_empty())?;
    let scalar = [class::IntRegs, class::DoubleRegs, class::PredRegs];
    let is_scalar =
        ISA.operands(opcode).iter().all(|operand| operand.class.is_none_or(|class| scalar.contains(&class)));
    let is_plain = !isa::info(opcode).has(Attrs::HVX | Attrs::BRANCHES | Attrs::NEW_CONSUMER | Attrs::PREDICATED);
    (is_scalar && is_plain && opcode.0 >= crate::mir::op::GENERIC_COUNT).then_some(opcode)
}

/// What an intrinsic does besides giving its result, if it can be compiled.
pub(crate) fn effects_of_intrinsic(name: &str) -> Option<Effects> {
    let touches = OpFlags::MAY_LOAD | OpFlags::MAY_STORE | OpFlags::SIDE_EFFECTS;
    opcode_of(name).map(|opcode| if ISA.flags(opcode).intersects(touches) { Effects::Any } else { Effects::None })
}

impl Selector<'_> {
    pub(super) fn select_intrinsic(&mut self, node: Value, call: &Call) {
        if let Err(why) = self.emit_intrinsic(node, call) {
            self.log.report(Diagnostic::unsupported(self.origin, format!("`{}`: {why}", call.intrinsic)));
        }
    }

    fn emit_intrinsic(&mut self, node: Value, call: &Call) -> Result<(), String> {
        let opcode = opcode_of(&call.intrinsic).ok_or("it is not a scalar instruction")?;
        if !self.subtarget.core.has(opcode) {
            return Err(format!("{} does not have it", self.subtarget.core.name()));
        }
        let (declared, def_count) = (ISA.operands(opcode), ISA.num_defs(opcode));
        let values: Vec<Value> = self.legal.results(node).chain(self.legal.args(node).iter().copied()).collect();
        let bits_fit = |nth: usize| {
            declared[nth].class.map_or(32, |class| ISA.class_bits(class)) == self.legal.ty(values[nth]).bits()
        };
        if self.legal.results(node).count() != def_count
            || values.len() != declared.len()
            || !(0..values.len()).all(bits_fit)
        {
            return Err("its type is not that of its instruction".to_owned());
        }

        // C has no predicates, so they are passed as integers.
        let (mut operands, mut predicate_results) = (Operands::new(), Vec::new());
        for (nth, (&value, operand)) in values.iter().zip(declared).enumerate() {
            operands.push(match (nth < def_count, operand.class) {
                (true, Some(class::PredRegs)) => {
                    let predicate = self.func.new_vreg(class::PredRegs);
                    predicate_results.push((value, predicate));
                    Operand::def(predicate)
                }
                (true, _) => Operand::def(self.vreg(value)),
                (false, Some(class::PredRegs)) => {
                    let bits = self.reg(value);
                    self.compute(op::C2_tfrrp, &[bits])
                }
                (false, Some(_)) => self.reg(value),
                (false, None) => {
                    let field = isa::info(opcode).immediate(nth);
                    let fits =
                        |&number: &i64| field.is_some_and(|field| field.reach != Reach::Fixed || field.fits(number));
                    let number = self.constant(value).filter(fits);
                    imm(number
                        .ok_or_else(|| format!("argument {} must be a constant in range", nth - def_count + 1))?)
                }
            });
        }
        self.emit(opcode, &operands);
        for (value, predicate) in predicate_results {
            self.define(value, op::C2_tfrpr, &[Operand::read(predicate)]);
        }
        Ok(())
    }
}
