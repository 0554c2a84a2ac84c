//! Which vectors, and which operations on them, NEON has.

use crate::lir::{Cond, FloatCond, LaneType, MathFn, Op, Type};
use crate::mir::MemAccess;
use crate::targets::arm::ArmSubtarget;
use crate::targets::arm::subtarget::Features;

/// A vector lies in `d` or `q` registers, unless its lanes are `double` or it is one narrow lane.
pub(in crate::targets::arm) fn register_type(subtarget: &ArmSubtarget, ty: Type) -> Option<Type> {
    let is_scalar = ty.lane() == Some(LaneType::F64) || (ty.lanes() == 1 && ty.bits() < 64);
    let has_unit = subtarget.has(Features::NEON) && subtarget.has(Features::VFP2);
    (has_unit && !is_scalar).then(|| ty.with_lanes(ty.bits().clamp(64, 128) / ty.lane_bits()))
}

/// A whole register or its first lanes. Bytes have any address, but a wider lane may have to be aligned.
pub(in crate::targets::arm) fn is_whole_access(subtarget: &ArmSubtarget, ty: Type, access: &MemAccess) -> bool {
    let is_aligned = access.align >= access.size || !subtarget.has(Features::STRICT_ALIGN);
    access.size == ty.bytes() || (ty.bits() == 64 && matches!(access.size, 1 | 2 | 4) && is_aligned)
}

/// Both types are legal, if they are vectors.
pub(in crate::targets::arm) fn is_native(subtarget: &ArmSubtarget, op: Op, result: Type, operand: Type) -> bool {
    use Op::*;
    let (bits, has_v8) = (operand.lane_bits(), subtarget.has(Features::V8));
    let is_float = operand.lane() == Some(LaneType::F32);
    match op {
        Blend | Shuffle(_) | And | Or | Xor => true,
        Splat => result.lane_bits() < 64,
        // The lanes of a `q` register are those of its halves.
        ExtractLane | InsertLane => operand.bits() == 64 && bits < 64,
        Select => result.bits() == 64,
        SExt if operand.is_mask() => true,

        FAdd | FSub | FMul | FNeg | FAbs | FCmp(_) if is_float => !matches!(op, FCmp(FloatCond(0 | 8..))),
        Fma => is_float && subtarget.has(Features::VFP4),
        FMin | FMax | Math(MathFn::Floor | MathFn::Ceil | MathFn::Trunc | MathFn::Rint | MathFn::Round) => {
            is_float && has_v8
        }
        FloatToSigned | FloatToUnsigned => is_float && result.lane_bits() == 32,
        SignedToFloat | UnsignedToFloat => bits == 32 && result.lane() == Some(LaneType::F32),

        _ if !operand.has_int_lanes() => false,
        Cmp(cond) if bits == 64 => matches!(cond, Cond::Eq | Cond::Slt | Cond::Ugt),
        Cmp(cond) => cond != Cond::Ne,
        Add | Sub | SAddSat | UAddSat | SSubSat | USubSat | CountOnes => true,
        Shl | LShr | AShr | ShlLanes | LShrLanes | AShrLanes => true,
        ZExt | SExt | SMulWide | UMulWide | Truncate | TruncateSat(_) => true,
        Mul | SMin | SMax | UMin | UMax | Abs | LeadingZeros | Average { .. } | AbsDiff(_) => bits < 64,
        FixedPointMul => matches!(bits, 16 | 32),
        _ => false,
    }
}
