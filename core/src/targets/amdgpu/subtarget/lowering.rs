//! What the legalizer and the passes on legal IR ask of the subtarget.

use super::AmdgpuSubtarget;
use crate::ir::CallingConvention;
use crate::lir::{Action, Effects, MathFn, Op, TargetLowering, TargetProperties, Type};
use crate::lir::{Part, VectorLayout, VectorType};
use crate::mir::MemAccess;
use crate::targets::amdgpu::abi::{self, space};
use crate::targets::amdgpu::passes::packed_math;
use crate::targets::amdgpu::registers::RegFile;
use crate::targets::amdgpu::select::intrinsics::{Intrinsic, PREFIX};

pub(super) fn properties(allows_unaligned: bool) -> TargetProperties {
    TargetProperties {
        has_i64: true,
        has_library: false,
        has_jump_tables: false,
        unaligned_words: allows_unaligned,
        double_word_align: if allows_unaligned { 4 } else { 8 },
        inline_stores: 32,
        inline_stores_for_size: 8,
        result_bytes: 4 * abi::RESULT_VGPRS,
        float_results: 0,

        stack_align: abi::STACK_ALIGN,
        registers: 96,
        hardware_loops: 0,
        speculation_budget: 6,
    }
}

impl TargetLowering for AmdgpuSubtarget {
    fn properties(&self) -> &TargetProperties {
        &self.properties
    }

    /// What `amdgpu-codegenprepare` expands counts as native.
    fn action(&self, op: Op, result: Type, operand: Type) -> Action {
        use MathFn::*;
        use Op::*;
        let is_wide = result == Type::I64 || operand == Type::I64;
        let is_native = match op {
            _ if result.is_vector() || operand.is_vector() => packed_math::is_native(op, result, operand),
            Add | Sub | Shl | LShr | AShr | Cmp(_) | SMulWide | UMulWide | CompareSwap(_) => true,
            SDiv | UDiv | SRem | URem => true,
            Select => result.bits() == 32,
            // `amdgpu-lower-intrinsics` has expanded those that no instruction does.
            AtomicRmw(..) => true,
            Math(Floor | Ceil | Trunc | Rint | Ldexp) => true,
            Math(Exp | Exp2 | Exp10 | Log | Log2 | Log10 | Sin | Cos | Tan | Tanh | Pow) => result == Type::F32,
            Math(_) | FunnelL | Prefetch | LoadLinked(_) | StoreConditional(_) => false,
            _ => !is_wide && !op.takes_words(),
        };
        if is_native { Action::Native } else { Action::Expand }
    }

    fn is_free_immediate(&self, _op: Op, _ty: Type, _value: i64) -> bool {
        true
    }

    fn is_free_offset(&self, _ty: Type, _size: u32, offset: i64) -> bool {
        self.global_offsets().contains(&offset)
    }

    fn is_free_index(&self, _ty: Type, _size: u32, _shift: u32) -> bool {
        false
    }

    fn explains_unmerged_accesses(&self) -> bool {
        true
    }

    fn vector_register_type(&self, ty: Type) -> Option<Type> {
        packed_math::register_type(self, ty)
    }

    /// Any other vector is accessed as dwords, which `si-load-store-opt` merges.
    fn is_whole_vector_access(&self, ty: Type, access: &MemAccess) -> bool {
        ty.bytes() == 8 && access.size == 8 && access.align >= self.properties.double_word_align
    }

    fn intrinsics_take_whole_vectors(&self) -> bool {
        false
    }

    /// Narrow lanes go in whole dwords, and floats in the pairs that packed instructions take.
    fn operand_layout(&self, vector: VectorType) -> VectorLayout {
        let bits = vector.lanes * vector.lane_bits;
        let piece = match vector.lane_bits {
            8 | 16 if bits.is_multiple_of(32) => Some(Type::I32),
            32 if vector.is_float && !self.is_rdna() && bits.is_multiple_of(64) => Some(Type::I64),
            _ => None,
        };
        VectorLayout { vector, piece }
    }

    /// The calling convention pairs up lanes of 16 bits.
    fn vector_layout(&self, vector: VectorType, convention: CallingConvention) -> Result<VectorLayout, &'static str> {
        let is_paired = vector.lane_bits == 16 && vector.lanes > 1;
        let is_in_dwords = match convention {
            // A kernel's arguments lie in memory, from where a whole dword can be loaded.
            CallingConvention::AmdgpuKernel => {
                matches!(vector.lane_bits, 8 | 16) && (vector.lanes * vector.lane_bits).is_multiple_of(32)
            }
            _ => is_paired,
        };
        Ok(VectorLayout { vector, piece: is_in_dwords.then_some(Type::I32) })
    }

    fn has_saturating_conversion(&self, _from: Type) -> bool {
        true
    }

    fn can_lower_return(&self, results: &[Part]) -> bool {
        abi::result_dwords(results) <= abi::RESULT_VGPRS
    }

    fn pointer_bits(&self, address_space: u32) -> u32 {
        match address_space {
            space::REGION | space::LOCAL | space::PRIVATE | space::CONSTANT_32_BIT => 32,
            space::BUFFER_FAT_POINTER => 160,
            space::BUFFER_RESOURCE => 128,
            space::BUFFER_STRIDED_POINTER => 192,
            _ => 64,
        }
    }

    fn stack_space(&self) -> u32 {
        space::PRIVATE
    }

    fn shares_addresses(&self, from: u32, to: u32) -> bool {
        self.pointer_bits(from) == 64 && self.pointer_bits(to) == 64
    }

    fn check_intrinsic(&self, name: &str) -> Result<(), String> {
        match (Intrinsic::named(name), name.strip_prefix(PREFIX)) {
            (Some(Intrinsic::Matrix(_)), Some(name)) if self.matrix_opcode(name, RegFile::Vector).is_none() => {
                Err(format!("`{}` does not have this matrix instruction", self.gpu.name))
            }
            _ => Ok(()),
        }
    }

    fn intrinsic(&self, name: &str) -> Option<Effects> {
        Intrinsic::named(name).map(Intrinsic::effects)
    }
}
