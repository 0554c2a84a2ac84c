//! The intrinsics that Hexagon selects itself. Most of the scalar `llvm.hexagon.*` are named after their opcode, and
//! take that opcode's inputs in order.

use super::circular::CircularAccess;
use super::hvx_intrinsics::HvxIntrinsic;
use super::{Selector, imm};
use crate::diagnostics::Diagnostic;
use crate::lir::{Call, Effects, Type, Value};
use crate::mir::{OpFlags, Opcode, Operand, Operands};
use crate::targets::hexagon::isa::{self, Attrs, Core, ISA, Reach, class, op};
use crate::targets::hexagon::{HexagonSubtarget, words};

pub(super) const WRONG_TYPE: &str = "its type is not that of its instruction";

#[derive(Clone, Copy)]
enum Intrinsic {
    Instruction(Opcode),
    Circular(CircularAccess),
    Hvx(HvxIntrinsic),
    /// The register is named by the intrinsic itself, or else by its metadata.
    ReadRegister(Option<&'static str>),
    WriteRegister,
    /// The frame address or the return address of a caller.
    OuterFrame {
        is_return_address: bool,
    },
    VaStart,
    VaCopy,
    VaArg,
}

impl Intrinsic {
    fn named(subtarget: &HexagonSubtarget, name: &str) -> Option<Intrinsic> {
        if let Some(own) = name.strip_prefix("llvm.hexagon.") {
            let own = if own == "prefetch" { "Y2_dcfetch".to_owned() } else { own.replace('.', "_") };
            if own.starts_with("V6_") {
                return HvxIntrinsic::named(&own).map(Intrinsic::Hvx);
            }
            return CircularAccess::named(&own)
                .map(Intrinsic::Circular)
                .or_else(|| scalar_opcode(&own).map(Intrinsic::Instruction));
        }
        // The names of overloaded intrinsics end in their types.
        let mut words = name.strip_prefix("llvm.")?.split('.');
        Some(match (words.next()?, words.next()) {
            ("read_register" | "read_volatile_register", _) => Intrinsic::ReadRegister(None),
            ("write_register" | "write_volatile_register", _) => Intrinsic::WriteRegister,
            ("readcyclecounter", None) => Intrinsic::ReadRegister(Some("upcycle")),
            ("readsteadycounter", None) if subtarget.core.version() >= 62 => Intrinsic::ReadRegister(Some("utimer")),
            ("thread", Some("pointer")) => Intrinsic::ReadRegister(Some("ugp")),
            ("frameaddress", _) => Intrinsic::OuterFrame { is_return_address: false },
            ("returnaddress", _) => Intrinsic::OuterFrame { is_return_address: true },
            ("va_start", _) => Intrinsic::VaStart,
            ("va_copy", _) => Intrinsic::VaCopy,
            ("va_arg", None) => Intrinsic::VaArg,
            _ => return None,
        })
    }
}

fn scalar_opcode(name: &str) -> Option<Opcode> {
    let opcode = ISA.opcode_named(name).filter(|&opcode| !isa::syntax(opcode).is_empty())?;
    let scalar = [class::IntRegs, class::DoubleRegs, class::PredRegs];
    let is_scalar =
        ISA.operands(opcode).iter().all(|operand| operand.class.is_none_or(|class| scalar.contains(&class)));
    let is_plain = !isa::info(opcode).has(Attrs::HVX | Attrs::BRANCHES | Attrs::NEW_CONSUMER | Attrs::PREDICATED);
    (is_scalar && is_plain && opcode.0 >= crate::mir::op::GENERIC_COUNT).then_some(opcode)
}

/// What an intrinsic does besides giving its result, if it can be compiled.
pub(crate) fn effects_of_intrinsic(subtarget: &HexagonSubtarget, name: &str) -> Option<Effects> {
    let touches = OpFlags::MAY_LOAD | OpFlags::MAY_STORE | OpFlags::SIDE_EFFECTS;
    Some(match Intrinsic::named(subtarget, name)? {
        Intrinsic::Instruction(opcode) if !ISA.flags(opcode).intersects(touches) => Effects::None,
        Intrinsic::Hvx(intrinsic) => intrinsic.effects(),
        _ => Effects::Any,
    })
}

/// Why an intrinsic cannot be used in this function, where that does not depend on its arguments.
pub(crate) fn check_intrinsic(subtarget: &HexagonSubtarget, name: &str) -> Result<(), String> {
    match Intrinsic::named(subtarget, name) {
        Some(Intrinsic::Hvx(intrinsic)) => intrinsic.check(subtarget),
        _ => Ok(()),
    }
}

/// Says that `core` lacks an instruction, and which is the first to have it.
pub(super) fn lacking(core: Core, opcode: Opcode) -> String {
    match Core::all(true).find(|first| first.has(opcode)) {
        Some(first) if first.version() > core.version() => {
            format!("{} does not have it; the first CPU that does is {}", core.name(), first.name())
        }
        _ => format!("{} does not have it; it is in {}", core.name(), words::cores_with(opcode)),
    }
}

impl Selector<'_> {
    pub(super) fn select_intrinsic(&mut self, node: Value, call: &Call) {
        if let Err(why) = self.emit_intrinsic(node, call) {
            self.cx.log.report(Diagnostic::unsupported(self.cx.origin, format!("`{}`: {why}", call.intrinsic)));
        }
    }

    fn emit_intrinsic(&mut self, node: Value, call: &Call) -> Result<(), String> {
        match (Intrinsic::named(self.subtarget, &call.intrinsic), self.legal.args(node)) {
            // The assembler's `cmp.ge` stands for `cmp.gt` with one less, but lacks the least value of the intrinsic.
            (Some(Intrinsic::Instruction(op::C2_cmpgei)), &[value, limit])
                if self.constant(limit) == Some(i8::MIN.into())
                    && [node, value].map(|each| self.legal.ty(each)) == [Type::I32; 2] =>
            {
                let inputs = [self.reg(value), imm(i64::from(i8::MIN) - 1)];
                let predicate = self.compute(op::C2_cmpgti, &inputs);
                self.define(node, op::C2_tfrpr, &[predicate]);
            }
            (Some(Intrinsic::Instruction(opcode)), _) => self.emit_instruction(node, opcode)?,
            (Some(Intrinsic::Hvx(intrinsic)), _) => self.select_hvx_intrinsic(node, intrinsic)?,
            (Some(Intrinsic::Circular(access)), _) => self.select_circular(node, access)?,
            (Some(Intrinsic::ReadRegister(name)), _) if self.legal.results(node).count() == 1 => {
                self.select_read_register(node, name.unwrap_or(&call.metadata))?
            }
            (Some(Intrinsic::WriteRegister), &[.., value]) if self.legal.ty(node) == Type::Void => {
                self.select_write_register(value, &call.metadata)?
            }
            (Some(Intrinsic::OuterFrame { is_return_address }), &[depth]) if self.legal.ty(node) == Type::I32 => {
                self.select_outer_frame(node, depth, is_return_address)?
            }
            (Some(Intrinsic::VaStart), &[list]) => self.select_va_start(list),
            (Some(Intrinsic::VaCopy), &[to, from]) => self.select_va_copy(to, from),
            (Some(Intrinsic::VaArg), &[list, size, align])
                if self.legal.ty(node) == Type::I32
                    && let (Some(size), Some(align)) = (self.constant(size), self.constant(align)) =>
            {
                self.select_va_arg(node, list, size, align)
            }
            _ => return Err("it has the wrong type".to_owned()),
        }
        Ok(())
    }

    fn emit_instruction(&mut self, node: Value, opcode: Opcode) -> Result<(), String> {
        if !self.subtarget.core.has(opcode) {
            return Err(lacking(self.subtarget.core, opcode));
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
            return Err(WRONG_TYPE.to_owned());
        }

        // C has no predicates, so they are passed as integers.
        let (mut operands, mut predicate_results) = (Operands::new(), Vec::new());
        for (nth, (&value, operand)) in values.iter().zip(declared).enumerate() {
            operands.push(match (nth < def_count, operand.class) {
                (true, Some(class::PredRegs)) => {
                    let predicate = self.cx.func.new_vreg(class::PredRegs);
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
