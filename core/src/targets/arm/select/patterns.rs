//! The parts of selection that can be switched off, and their remarks.

use crate::diagnostics::Remark;
use crate::mir::Inst;
use crate::pass::Pattern;
use crate::targets::arm::instr::{self, Alu, LoadStore, Offset, Operand2};
use crate::targets::arm::isa::{as_a32, op};

pub(crate) const SHIFTED_OPERANDS: Pattern = Pattern::new("shifted-operands");
pub(crate) const MULTIPLY_ACCUMULATE: Pattern = Pattern::new("multiply-accumulate");
pub(crate) const BIT_FIELDS: Pattern = Pattern::new("bit-fields");
pub(crate) const CONDITIONAL_COMPARES: Pattern = Pattern::new("conditional-compares");
pub(crate) const CONSTANT_EDGES: Pattern = Pattern::new("constant-edges");

/// The remark for an instruction that one of the patterns made.
pub(super) fn explain(inst: &Inst) -> Option<Remark> {
    let is_shifted = match (Alu::decode(inst), LoadStore::decode(inst)) {
        (Some((alu, Operand2::ByImm(..) | Operand2::ByReg(..))), _) => alu != Alu::Mov,
        (_, Some(access)) => matches!(access.offset, Offset::Reg { count: 1.., .. }),
        _ => false,
    };
    let (pattern, effect) = match as_a32(inst.opcode) {
        _ if inst.result().is_none() && instr::is_conditional(inst) && Alu::of(inst.opcode).is_some() => (
            CONDITIONAL_COMPARES,
            "runs only if the compare before it has not decided the condition, so no branch is needed",
        ),
        _ if is_shifted => (SHIFTED_OPERANDS, "shifts its operand itself"),
        op::MLA | op::MLS | op::SMMLA | op::UMLAL | op::SMLAL | op::UMAAL => {
            (MULTIPLY_ACCUMULATE, "multiplies and adds at once")
        }
        op::SMLABB | op::SMLABT | op::SMLATB | op::SMLATT => (MULTIPLY_ACCUMULATE, "multiplies two halves and adds"),
        op::SMLALBB | op::SMLALBT | op::SMLALTB | op::SMLALTT => {
            (MULTIPLY_ACCUMULATE, "adds a product of halves to a 64-bit sum")
        }
        op::SMULWB | op::SMULWT | op::SMLAWB | op::SMLAWT => {
            (MULTIPLY_ACCUMULATE, "multiplies a word by a half and drops the low 16 bits")
        }
        op::SMMULR | op::SMMLAR | op::SMMLSR => (MULTIPLY_ACCUMULATE, "multiplies and rounds to the high word"),
        op::UBFX | op::SBFX => (BIT_FIELDS, "extracts the field"),
        op::BFI | op::BFC => (BIT_FIELDS, "replaces the field"),
        op::UXTAB | op::UXTAH | op::SXTAB | op::SXTAH => (BIT_FIELDS, "extends and adds at once"),
        _ => return None,
    };
    Some(pattern.done(inst.origin, format!("`{}` {effect}", instr::name(inst))).routine())
}
