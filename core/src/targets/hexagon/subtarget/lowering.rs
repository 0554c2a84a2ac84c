//! What Hexagon does natively, for the legalizer and the optimizations on legal IR.

use crate::ir::CallingConvention;
use crate::lir::{self, Action, Effects, Op, Part, RegisterNeed, TargetProperties, Type, VectorLayout, VectorType};
use crate::mir::MemAccess;
use crate::targets::hexagon::abi::STACK_ALIGN;
use crate::targets::hexagon::instructions::fits;
use crate::targets::hexagon::isa::op;
use crate::targets::hexagon::{HexagonSubtarget, vectors};

static PROPERTIES: TargetProperties = TargetProperties {
    has_i64: true,
    has_library: true,
    has_jump_tables: true,
    unaligned_words: false,
    double_word_align: 8,
    inline_stores: 8,
    inline_stores_for_size: 4,
    result_bytes: 8,
    float_results: 0,
    stack_align: STACK_ALIGN,
    registers: 28,
    hardware_loops: 2,
    speculation_budget: 6,
};

impl lir::TargetLowering for HexagonSubtarget {
    fn properties(&self) -> &TargetProperties {
        &PROPERTIES
    }

    fn action(&self, operation: Op, result: Type, operand: Type) -> Action {
        use Action::{Expand, Native, Routine};
        use Op::*;
        use Type::{F32, F64, I32, I64};
        let natively_with = |opcode, otherwise| if self.core.has(opcode) { Native } else { otherwise };
        match (operation, result) {
            _ if result.is_vector() || operand.is_vector() => {
                if vectors::is_native(self, operation, result, operand) {
                    Native
                } else {
                    Expand
                }
            }
            (SDiv, I32) => Routine("__hexagon_divsi3"),
            (UDiv, I32) => Routine("__hexagon_udivsi3"),
            (SRem, I32) => Routine("__hexagon_modsi3"),
            (URem, I32) => Routine("__hexagon_umodsi3"),
            (SDiv, _) => Routine("__hexagon_divdi3"),
            (UDiv, _) => Routine("__hexagon_udivdi3"),
            (SRem, _) => Routine("__hexagon_moddi3"),
            (URem, _) => Routine("__hexagon_umoddi3"),
            (FAdd, F64) => natively_with(op::F2_dfadd, Routine("__hexagon_adddf3")),
            (FSub, F64) => natively_with(op::F2_dfsub, Routine("__hexagon_subdf3")),
            (FMul, F64) => natively_with(op::F2_dfmpyhh, Routine("__hexagon_muldf3")),
            (FMin | FMax, F64) => natively_with(op::F2_dfmin, Expand),
            (FDiv, F64) => Routine("__hexagon_divdf3"),
            (Sqrt, F32) => Routine("__hexagon_sqrtf"),
            (Sqrt, _) => Routine("__hexagon_sqrtdf2"),
            (Mul | SMulHigh | UMulHigh | SSubSat | FunnelL | FunnelR, I64) | (Fma, F64) => Expand,
            (SMulWide | UMulWide, _) if operand != I32 => Expand,
            (UAddSat | USubSat | FRem | Math(_) | CopySign | HalfToFloat | FloatToHalf, _) => Expand,
            (AtomicRmw(..) | CompareSwap(_), _) => Expand,
            _ if operation.takes_words() => Expand,
            _ => Native,
        }
    }

    fn vector_register_type(&self, ty: Type) -> Option<Type> {
        vectors::register_type(self, ty)
    }

    fn is_whole_vector_access(&self, ty: Type, access: &MemAccess) -> bool {
        vectors::is_whole_access(self, ty, access)
    }

    fn vector_registers(&self, ty: Type) -> Option<RegisterNeed> {
        match ty.bytes() / self.vector_bytes() {
            _ if ty.is_mask() => Some(RegisterNeed { taken: 1, available: 4 }),
            0 => None,
            taken => Some(RegisterNeed { taken, available: 32 }),
        }
    }

    fn vector_layout(&self, vector: VectorType, _: CallingConvention) -> Result<VectorLayout, &'static str> {
        self.pass_vector(vector)
    }

    fn can_lower_return(&self, results: &[Part]) -> bool {
        self.result_regs(results).len() == results.len()
    }

    fn is_free_immediate(&self, operation: Op, ty: Type, value: i64) -> bool {
        let is_one_bit = |bits: i64| (bits as u32).is_power_of_two();
        let is_low_mask = (value as u64 & ty.mask()).wrapping_add(1).is_power_of_two();
        match (operation, ty) {
            (_, Type::Vector(..)) => false,
            (Op::Shl | Op::LShr | Op::AShr | Op::RotL | Op::RotR | Op::FunnelL | Op::FunnelR, _) => true,
            (Op::And, _) if is_low_mask => true,
            (Op::Xor, _) if value == -1 => true,
            (_, Type::I64 | Type::F64) => false,
            (Op::Add, _) => fits(op::A2_addi, 2, value),
            (Op::Mul, _) => (-255..256).contains(&value),
            (Op::And, _) => fits(op::A2_andir, 2, value) || is_one_bit(!value),
            (Op::Or, _) => fits(op::A2_orir, 2, value) || is_one_bit(value),
            (Op::Xor, _) => is_one_bit(value),
            (Op::Cmp(cond), _) if cond.is_signed() || cond.is_equality() => fits(op::C2_cmpeqi, 2, value),
            (Op::Cmp(_), _) => fits(op::C2_cmpgtui, 2, value),
            (Op::Select | Op::Store(_), _) => fits(op::C2_muxir, 3, value),
            _ => false,
        }
    }

    fn can_saturate(&self, ty: Type, bits: u32, is_signed: bool) -> bool {
        matches!((ty, bits, is_signed), (Type::I32, 8 | 16, _) | (Type::I64, 32, true))
    }

    fn is_free_offset(&self, _ty: Type, size: u32, offset: i64) -> bool {
        if size > 8 {
            return self.fits_vector_offset(op::V6_vL32b_ai, offset);
        }
        offset % i64::from(size) == 0 && fits(op::L2_loadrb_io, 2, offset / i64::from(size))
    }

    fn is_free_index(&self, _ty: Type, size: u32, shift: u32) -> bool {
        size <= 8 && shift <= 3
    }

    fn has_post_increment(&self, _ty: Type, size: u32, step: Option<i64>) -> bool {
        if size > 8 {
            return step.is_some_and(|step| self.fits_vector_offset(op::V6_vL32b_pi, step));
        }
        step.is_some_and(|step| step % i64::from(size) == 0 && fits(op::L2_loadrb_pi, 3, step / i64::from(size)))
    }

    fn callee_saved_count(&self) -> u32 {
        12 - self.reserved.len() as u32
    }

    fn has_packets(&self) -> bool {
        self.has_packets
    }

    fn copy_routine(&self, size: Option<u64>, align: u32) -> &'static str {
        if align >= 4 && size.is_some_and(|size| size >= 32 && size.is_multiple_of(8)) {
            "__hexagon_memcpy_likely_aligned_min32bytes_mult8bytes"
        } else {
            "memcpy"
        }
    }

    fn has_register_save_area(&self) -> bool {
        self.is_musl
    }

    fn check_intrinsic(&self, name: &str) -> Result<(), String> {
        crate::targets::hexagon::select::check_intrinsic(self, name)
    }

    fn intrinsic(&self, name: &str) -> Option<Effects> {
        crate::targets::hexagon::select::effects_of_intrinsic(self, name)
    }
}
