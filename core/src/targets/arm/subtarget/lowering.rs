//! What the legalizer and the target-independent optimizations are told about ARM.

use crate::lir::{Action, Op, TargetLowering, TargetProperties, Type};
use crate::targets::arm::ArmSubtarget;
use crate::targets::arm::instr::{Alu, Cc, Width, is_modified_imm};
use crate::targets::arm::select::{is_bit_field_mask, multiplier_steps};

const PROPERTIES: TargetProperties = TargetProperties {
    has_i64: false,
    has_library: true,
    has_jump_tables: true,
    unaligned_words: true,
    double_word_align: 4,
    inline_stores: 16,
    inline_stores_for_size: 4,
    result_bytes: 16,
    float_results: 4,
    stack_align: 8,
    registers: 14,
    hardware_loops: 0,
    speculation_budget: 2,
};

/// The most demanding width that an access of this type and size can have.
fn width_of(ty: Type, size: u32) -> Width {
    match size {
        _ if ty.is_float() => Width::Double,
        1 => Width::Byte,
        2 => Width::Half,
        _ => Width::Word,
    }
}

impl TargetLowering for ArmSubtarget {
    fn properties(&self) -> &TargetProperties {
        &PROPERTIES
    }

    fn action(&self, op: Op, result: Type, operand: Type) -> Action {
        use Op::*;
        if result == Type::I64 || operand == Type::I64 {
            return wide_action(op, result, operand);
        }
        let is_native = match op {
            SDiv if !self.cpu.divides => return Action::Routine("__aeabi_idiv"),
            UDiv if !self.cpu.divides => return Action::Routine("__aeabi_uidiv"),
            SRem if !self.cpu.divides => return Action::DivRemRoutine("__aeabi_idivmod"),
            URem if !self.cpu.divides => return Action::DivRemRoutine("__aeabi_uidivmod"),
            Select => result != Type::I1,
            FCmp(cond) => Cc::of_float(cond).is_some(),
            Fma | HalfToFloat | FloatToHalf => self.cpu.has_vfp4,
            SDiv | UDiv | RotL | RotR | FunnelL | FunnelR | SMin | SMax | UMin | UMax | Abs | SAddSat | SSubSat => true,
            SMulHigh | UMulHigh | LeadingZeros | TrailingZeros | ByteSwap | BitReverse | SignExtendLow(_) => true,
            AddPair | SubPair | CmpPair(_) | LoadLinked(_) | StoreConditional(_) | Prefetch => true,
            FAdd | FSub | FMul | FDiv | FNeg | FAbs | Sqrt | FloatToFloat => true,
            FloatToSigned | FloatToUnsigned | SignedToFloat | UnsignedToFloat => true,
            _ => false,
        };
        if is_native { Action::Native } else { Action::Expand }
    }

    fn callee_saved_count(&self) -> u32 {
        8
    }

    fn is_free_immediate(&self, op: Op, ty: Type, value: i64) -> bool {
        let word = value as u32;
        let fits = |alu: Alu| alu.with_constant(word).is_some();
        match op {
            Op::FCmp(_) => value == 0,
            _ if ty.is_float() => false,
            Op::Add | Op::Sub | Op::AddPair | Op::SubPair => fits(Alu::Add),
            Op::Cmp(cond) if !cond.is_equality() => [word, word.wrapping_add(1), word.wrapping_sub(1)]
                .iter()
                .any(|&near| Alu::Cmp.with_constant(near).is_some()),
            Op::Cmp(_) | Op::CmpPair(_) | Op::SMin | Op::SMax | Op::UMin | Op::UMax => fits(Alu::Cmp),
            Op::And => fits(Alu::And) || is_bit_field_mask(!word) || word & word.wrapping_add(1) == 0,
            Op::Or => is_modified_imm(word),
            Op::Xor => is_modified_imm(word) || word == u32::MAX,
            Op::Select => crate::targets::arm::instr::is_single_move_imm(word),
            Op::Mul => multiplier_steps(word).is_some(),
            Op::Shl | Op::LShr | Op::AShr | Op::RotL | Op::RotR | Op::FunnelL | Op::FunnelR => true,
            _ => false,
        }
    }

    fn is_free_offset(&self, ty: Type, size: u32, offset: i64) -> bool {
        width_of(ty, size).reaches(offset)
    }

    fn later_merging_pass(&self) -> Option<&'static str> {
        Some("arm-ldst-opt")
    }

    fn is_free_index(&self, ty: Type, size: u32, shift: u32) -> bool {
        !ty.is_float() && (shift == 0 || width_of(ty, size).scales_index())
    }

    fn has_post_increment(&self, ty: Type, size: u32, step: Option<i64>) -> bool {
        let width = width_of(ty, size);
        width.writes_back() && step.is_none_or(|step| width.reaches(step))
    }
}

/// The run-time ABI's routines take floats in core registers, even where other functions do not.
fn wide_action(op: Op, result: Type, operand: Type) -> Action {
    match (op, result, operand) {
        (Op::SMulWide | Op::UMulWide, ..) => Action::Native,
        (Op::SDiv | Op::SRem, ..) => Action::DivRemRoutine("__aeabi_ldivmod"),
        (Op::UDiv | Op::URem, ..) => Action::DivRemRoutine("__aeabi_uldivmod"),
        (Op::FloatToSigned, _, Type::F32) => Action::IntegerRoutine("__aeabi_f2lz"),
        (Op::FloatToSigned, ..) => Action::IntegerRoutine("__aeabi_d2lz"),
        (Op::FloatToUnsigned, _, Type::F32) => Action::IntegerRoutine("__aeabi_f2ulz"),
        (Op::FloatToUnsigned, ..) => Action::IntegerRoutine("__aeabi_d2ulz"),
        (Op::SignedToFloat, Type::F32, _) => Action::IntegerRoutine("__aeabi_l2f"),
        (Op::UnsignedToFloat, Type::F32, _) => Action::IntegerRoutine("__aeabi_ul2f"),
        _ => Action::Expand,
    }
}
