//! What the legalizer and the target-independent optimizations are told about ARM.

use super::{ArmSubtarget, Features, STACK_ALIGN};
use crate::ir::CallingConvention;
use crate::lir::{
    Action, Effects, FloatCond, MathFn, Op, Part, RegisterNeed, Signature, TargetLowering, TargetProperties, Type,
    VectorLayout, VectorType,
};
use crate::mir::MemAccess;
use crate::targets::arm::abi::{self, Assignment};
use crate::targets::arm::instr::{Alu, Cc, Shift, Width};
use crate::targets::arm::neon;
use crate::targets::arm::select::{intrinsic_effects, is_bit_field_mask, multiplier_steps};

pub(super) fn properties(features: Features) -> TargetProperties {
    TargetProperties {
        has_i64: false,
        has_library: true,
        has_jump_tables: true,
        unaligned_words: !features.contains(Features::STRICT_ALIGN),
        double_word_align: 4,
        inline_stores: 16,
        inline_stores_for_size: 4,
        result_bytes: 16,
        float_results: if features.contains(Features::VFP2) { 4 } else { 0 },

        stack_align: STACK_ALIGN,
        registers: 14 - u32::from(features.contains(Features::RESERVE_R9)),
        hardware_loops: 0,
        speculation_budget: 2,
    }
}

/// The most demanding width that an access of this type and size can have.
fn width_of(ty: Type, size: u32) -> Width {
    match size {
        _ if ty.is_float() || ty.is_vector() => Width::Double,
        1 => Width::Byte,
        2 => Width::Half,
        _ => Width::Word,
    }
}

impl TargetLowering for ArmSubtarget {
    fn properties(&self) -> &TargetProperties {
        &self.properties
    }

    fn has_soft_float(&self) -> bool {
        !self.has(Features::VFP2)
    }

    fn passes_floats_as_integers(&self, signature: &Signature) -> bool {
        let wants_vfp = match signature.convention {
            CallingConvention::ArmAapcs => false,
            CallingConvention::ArmAapcsVfp | CallingConvention::Fast => true,
            _ => self.is_hard_float,
        };
        !wants_vfp || signature.variadic || self.has_soft_float()
    }

    fn can_lower_return(&self, results: &[Part]) -> bool {
        Assignment::results(results).stack_bytes == 0
    }

    fn vector_layout(&self, vector: VectorType, _: CallingConvention) -> Result<VectorLayout, &'static str> {
        if self.has(Features::NEON) {
            Ok(abi::neon_layout(vector, self.has(Features::HALF_VECTORS)))
        } else {
            Ok(VectorLayout::lane_by_lane(vector))
        }
    }

    fn vector_register_type(&self, ty: Type) -> Option<Type> {
        neon::register_type(self, ty)
    }

    fn is_whole_vector_access(&self, ty: Type, access: &MemAccess) -> bool {
        neon::is_whole_access(self, ty, access)
    }

    fn vector_registers(&self, ty: Type) -> Option<RegisterNeed> {
        Some(RegisterNeed { taken: ty.bits() / 64, available: 32 })
    }

    fn action(&self, op: Op, result: Type, operand: Type) -> Action {
        use Op::*;
        if result.is_vector() || operand.is_vector() {
            return if neon::is_native(self, op, result, operand) { Action::Native } else { Action::Expand };
        } else if [result, operand].iter().any(|&ty| ty.is_float() && !self.has_fp_arithmetic(ty)) {
            return soft_float_routine(op, result, operand).map_or(Action::Expand, Action::IntegerRoutine);
        } else if result == Type::I64 || operand == Type::I64 {
            return i64_action(op, result, operand);
        }
        let divides = self.divides();
        let is_native = match op {
            SDiv if !divides => return Action::Routine("__aeabi_idiv"),
            UDiv if !divides => return Action::Routine("__aeabi_uidiv"),
            SRem if !divides => return Action::DivRemRoutine("__aeabi_idivmod"),
            URem if !divides => return Action::DivRemRoutine("__aeabi_uidivmod"),
            Select => true,
            FCmp(cond) => Cc::of_float(cond).is_some(),
            Fma => self.has(Features::VFP4),
            FMin | FMax => self.has(Features::FP_ARMV8),
            Math(MathFn::Floor | MathFn::Ceil | MathFn::Trunc | MathFn::Rint | MathFn::Round) => {
                self.has(Features::FP_ARMV8)
            }
            HalfToFloat | FloatToHalf => self.has(Features::FP16),
            SAddSat | SSubSat => self.has_dsp(),
            SDiv | UDiv | RotL | RotR | FunnelL | FunnelR | SMin | SMax | UMin | UMax | Abs => true,
            SMulHigh | UMulHigh | LeadingZeros | TrailingZeros | ByteSwap | BitReverse | SignExtendLow(_) => true,
            LoadLinked(_) | StoreConditional(_) | Prefetch => true,
            FAdd | FSub | FMul | FDiv | FNeg | FAbs | Sqrt | FloatToFloat => true,
            FloatToSigned | FloatToUnsigned | SignedToFloat | UnsignedToFloat => true,
            _ => op.takes_words(),
        };
        if is_native { Action::Native } else { Action::Expand }
    }

    fn callee_saved_count(&self) -> u32 {
        8 - u32::from(self.has(Features::RESERVE_R9))
    }

    fn can_saturate(&self, ty: Type, _bits: u32, _is_signed: bool) -> bool {
        ty == Type::I32
    }

    fn has_saturating_conversion(&self, from: Type) -> bool {
        self.has_fp_arithmetic(from)
    }

    fn copies_floats_as_integers(&self) -> bool {
        true
    }

    fn is_free_immediate(&self, op: Op, ty: Type, value: i64) -> bool {
        let (set, word) = (self.set, value as u32);
        let fits = |alu: Alu| set.with_constant(alu, word).is_some();
        match op {
            Op::FCmp(_) => value == 0,
            _ if ty.is_float() => false,
            Op::Add | Op::Sub => set.addition_of(word).is_some(),
            Op::AddPair | Op::SubPair => fits(Alu::Add),
            Op::Cmp(cond) if !cond.is_equality() => [word, word.wrapping_add(1), word.wrapping_sub(1)]
                .iter()
                .any(|&near| set.with_constant(Alu::Cmp, near).is_some()),
            Op::Cmp(_) | Op::CmpPair(_) | Op::SMin | Op::SMax | Op::UMin | Op::UMax => fits(Alu::Cmp),
            Op::And => fits(Alu::And) || is_bit_field_mask(!word) || word & word.wrapping_add(1) == 0,
            Op::Or => fits(Alu::Orr),
            Op::Xor => set.is_modified_imm(word) || word == u32::MAX,
            Op::Select => set.is_single_move_imm(word),
            Op::Mul => multiplier_steps(word).is_some(),
            Op::Shl | Op::LShr | Op::AShr | Op::RotL | Op::RotR | Op::FunnelL | Op::FunnelR => true,
            _ => false,
        }
    }

    fn check_intrinsic(&self, name: &str) -> Result<(), String> {
        neon::check_intrinsic(name, self)
    }

    fn intrinsic(&self, name: &str) -> Option<Effects> {
        intrinsic_effects(name, self)
    }

    fn is_free_offset(&self, ty: Type, size: u32, offset: i64) -> bool {
        self.set.reaches(width_of(ty, size), offset)
    }

    fn prefers_positive_offsets(&self) -> bool {
        self.set.is_thumb()
    }

    /// The M profile has no `ldrexd`.
    fn max_atomic_bytes(&self) -> u32 {
        if self.has(Features::M_PROFILE) { 4 } else { 8 }
    }

    fn later_merging_pass(&self) -> Option<&'static str> {
        Some("arm-ldst-opt")
    }

    fn is_free_index(&self, ty: Type, size: u32, shift: u32) -> bool {
        !ty.is_float() && !ty.is_vector() && (shift == 0 || self.set.can_scale(width_of(ty, size), Shift::Lsl, shift))
    }

    fn has_post_increment(&self, ty: Type, size: u32, step: Option<i64>) -> bool {
        if ty.is_vector() {
            return step.is_none_or(|step| step == size.into());
        }
        self.set.can_step(width_of(ty, size), step)
    }
}

fn i64_action(op: Op, result: Type, operand: Type) -> Action {
    match op {
        Op::SMulWide | Op::UMulWide => Action::Native,
        Op::SDiv | Op::SRem => Action::DivRemRoutine("__aeabi_ldivmod"),
        Op::UDiv | Op::URem => Action::DivRemRoutine("__aeabi_uldivmod"),
        // Each half converts to a `double` exactly, so two conversions and an addition need no call.
        Op::SignedToFloat | Op::UnsignedToFloat if result == Type::F64 => Action::Expand,
        _ => soft_float_routine(op, result, operand).map_or(Action::Expand, Action::IntegerRoutine),
    }
}

/// The routine of the run-time ABI for an operation on floats. It takes them in core registers under every float ABI.
fn soft_float_routine(op: Op, result: Type, operand: Type) -> Option<&'static str> {
    let is_wide = result == Type::I64 || operand == Type::I64;
    let [single, double] = match op {
        Op::FAdd => ["__aeabi_fadd", "__aeabi_dadd"],
        Op::FSub => ["__aeabi_fsub", "__aeabi_dsub"],
        Op::FMul => ["__aeabi_fmul", "__aeabi_dmul"],
        Op::FDiv => ["__aeabi_fdiv", "__aeabi_ddiv"],
        Op::FCmp(FloatCond::EQ) => ["__aeabi_fcmpeq", "__aeabi_dcmpeq"],
        Op::FCmp(FloatCond::LT) => ["__aeabi_fcmplt", "__aeabi_dcmplt"],
        Op::FCmp(FloatCond::LE) => ["__aeabi_fcmple", "__aeabi_dcmple"],
        Op::FCmp(FloatCond::GT) => ["__aeabi_fcmpgt", "__aeabi_dcmpgt"],
        Op::FCmp(FloatCond::GE) => ["__aeabi_fcmpge", "__aeabi_dcmpge"],
        Op::FCmp(FloatCond::UNORDERED) => ["__aeabi_fcmpun", "__aeabi_dcmpun"],
        Op::FloatToFloat => return Some(if result == Type::F64 { "__aeabi_f2d" } else { "__aeabi_d2f" }),
        Op::FloatToSigned if is_wide => ["__aeabi_f2lz", "__aeabi_d2lz"],
        Op::FloatToSigned => ["__aeabi_f2iz", "__aeabi_d2iz"],
        Op::FloatToUnsigned if is_wide => ["__aeabi_f2ulz", "__aeabi_d2ulz"],
        Op::FloatToUnsigned => ["__aeabi_f2uiz", "__aeabi_d2uiz"],
        Op::SignedToFloat if is_wide => ["__aeabi_l2f", "__aeabi_l2d"],
        Op::SignedToFloat => ["__aeabi_i2f", "__aeabi_i2d"],
        Op::UnsignedToFloat if is_wide => ["__aeabi_ul2f", "__aeabi_ul2d"],
        Op::UnsignedToFloat => ["__aeabi_ui2f", "__aeabi_ui2d"],
        _ => return None,
    };
    Some(if result == Type::F64 || operand == Type::F64 { double } else { single })
}
