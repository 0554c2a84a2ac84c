//! Which vectors Hexagon has registers for, and which instructions work on them lane by lane.

use crate::lir::{Cond, Extension, LaneType, Op, Type};
use crate::mir::{MemAccess, Opcode};
use crate::targets::hexagon::HexagonSubtarget;
use crate::targets::hexagon::isa::op::*;

/// For lanes of 8, 16 and 32 bits.
type ByLane = [Opcode; 3];

/// Stands where there is no instruction.
const NONE: Opcode = A2_nop;

/// A shorter access to an HVX register takes fewer instructions word by word.
const MIN_PARTIAL_BYTES: u32 = 16;

/// A vector goes to HVX if it fills half a register, or if it is so long that it does once its lanes are extended.
pub(in crate::targets::hexagon) fn register_type(subtarget: &HexagonSubtarget, ty: Type) -> Option<Type> {
    let lane = ty.lane().filter(|lane| lane.bits() <= 32 && ty.lanes() > 1)?;
    let with_bytes = |bytes: u32| Some(Type::vector(lane, 8 * bytes / lane.bits()));
    match subtarget.hvx_bytes {
        Some(length) if 2 * ty.bytes() >= length || (4 * ty.bytes() >= length && ty.lanes() >= 16) => match lane {
            LaneType::F16 | LaneType::F32 if !subtarget.has_hvx_floats() => None,
            _ if ty.bytes() > length && !ty.is_mask() => with_bytes(2 * length),
            _ => with_bytes(length),
        },
        _ if ty.has_float_lanes() => None,
        _ if ty.bytes() <= 4 && !ty.is_mask() => with_bytes(4),
        _ => with_bytes(8),
    }
}

pub(in crate::targets::hexagon) fn is_whole_access(subtarget: &HexagonSubtarget, ty: Type, access: &MemAccess) -> bool {
    let is_full = access.size == ty.bytes();
    match ty.bytes() {
        // Two aligned loads and `valignb` are shorter than the loads of all the pieces.
        8 if access.align <= 2 && !access.is_ordered() => is_full && access.flags.contains(crate::mir::MemFlags::LOAD),
        ..=8 => is_full && access.align >= access.size,
        length => {
            length == subtarget.vector_bytes()
                && (is_full || (access.size >= MIN_PARTIAL_BYTES && !access.is_ordered()))
        }
    }
}

/// The types are legal.
pub(in crate::targets::hexagon) fn is_native(
    subtarget: &HexagonSubtarget,
    op: Op,
    result: Type,
    operand: Type,
) -> bool {
    use Op::*;
    let length = subtarget.vector_bytes();
    let (is_hvx, bits) = (result.bits().max(operand.bits()) > 64, result.lane_bits());
    match op {
        ExtractLane | InsertLane => operand.bytes() == length && operand.lane() == Some(LaneType::I32),
        Shuffle(_) => result.bytes() <= length,
        MaskedLoad(_) | MaskedStore(_) => result.bytes() == length,
        Splat => result.bytes() == length || (!is_hvx && (bits, result.bits()) != (8, 64)),
        Select if result.is_mask() => false,
        // The halves of a pair are worked on one by one.
        _ if result.bytes() > length && (result == operand || op == Select) => {
            is_native(subtarget, op, result.halved(), operand.halved())
        }
        And | Or | Xor | Select => true,
        FAdd | FSub | FMul => on_floats(subtarget, op, result).is_some(),
        SExt if operand.is_mask() => true,
        Mul => is_hvx || bits == 16,
        SMulHigh if bits == 32 => is_hvx && subtarget.has(V6_vmpyewuh_64),
        SMulHigh | UMulHigh => is_hvx && bits < 32,
        Truncate if result.bits() == 32 => operand.bits() == 64,
        _ => direct(subtarget, op, result, operand).is_some(),
    }
}

/// The instruction that takes the operands of `op`. On HVX, a widening product has its even lanes in the low register,
/// and a truncation takes the halves of its operand.
pub(super) fn direct(subtarget: &HexagonSubtarget, op: Op, result: Type, operand: Type) -> Option<Opcode> {
    let (narrow, wide) =
        if operand.is_vector() && operand.bits() < result.bits() { (operand, result) } else { (result, operand) };
    let is_resize = wide.is_vector() && wide.bits() != narrow.bits();
    let forms = match narrow.bytes() {
        4 if is_resize => resizing_words(op),
        4 => on_words(op),
        8 if !is_resize => on_double_words(op, result.is_mask()),
        length if length == subtarget.vector_bytes() => on_hvx(op, result.is_mask()),
        _ => return None,
    };
    let moves_floats = matches!(op, Op::Blend | Op::Select) || !(result.has_float_lanes() || operand.has_float_lanes());
    let opcode = *forms.get(narrow.lane_bits().ilog2() as usize - 3)?;
    (opcode != NONE && moves_floats && subtarget.has(opcode)).then_some(opcode)
}

/// The instruction for floats in an HVX register, and the one that converts its result if that is a qfloat. Since qfloat
/// does not round as IEEE 754 does, it is used only where the input asks for it.
pub(super) fn on_floats(subtarget: &HexagonSubtarget, op: Op, ty: Type) -> Option<(Opcode, Option<Opcode>)> {
    let [ieee, qfloat] = match op {
        Op::FAdd => [[V6_vadd_hf_hf, V6_vadd_sf_sf], [V6_vadd_hf, V6_vadd_sf]],
        Op::FSub => [[V6_vsub_hf_hf, V6_vsub_sf_sf], [V6_vsub_hf, V6_vsub_sf]],
        _ => [[V6_vmpy_hf_hf, V6_vmpy_sf_sf], [V6_vmpy_qf16_hf, V6_vmpy_qf32_sf]],
    };
    let format = usize::from(ty.lane_bits() == 32);
    if subtarget.has_hvx_ieee {
        return Some((ieee[format], None));
    }
    subtarget.asks_for_qfloat.then_some((qfloat[format], Some([V6_vconv_hf_qf16, V6_vconv_sf_qf32][format])))
}

pub(super) fn short_shift_by_constant(op: Op, ty: Type) -> Opcode {
    let forms = match op {
        Op::Shl => [S2_asl_i_vh, S2_asl_i_vw],
        Op::LShr => [S2_lsr_i_vh, S2_lsr_i_vw],
        _ => [S2_asr_i_vh, S2_asr_i_vw],
    };
    forms[usize::from(ty.lane_bits() == 32)]
}

fn on_words(op: Op) -> ByLane {
    let on_halves = match op {
        Op::Add => A2_svaddh,
        Op::Sub => A2_svsubh,
        Op::SAddSat => A2_svaddhs,
        Op::UAddSat => A2_svadduhs,
        Op::SSubSat => A2_svsubhs,
        Op::USubSat => A2_svsubuhs,
        Op::FixedPointMul => M2_vmpy2s_s1pack,
        _ => NONE,
    };
    [NONE, on_halves, NONE]
}

/// Between a register and a pair, by the narrower lanes.
fn resizing_words(op: Op) -> ByLane {
    match op {
        Op::ZExt => [S2_vzxtbh, S2_vzxthw, NONE],
        Op::SExt => [S2_vsxtbh, S2_vsxthw, NONE],
        Op::Truncate => [S2_vtrunehb, NONE, NONE],
        Op::TruncateSat(Extension::Sign) => [S2_vsathb, S2_vsatwh, NONE],
        Op::TruncateSat(Extension::Zero) => [S2_vsathub, S2_vsatwuh, NONE],
        Op::UMulWide => [M5_vmpybuu, NONE, NONE],
        Op::SMulWide => [NONE, M2_vmpy2s_s0, NONE],
        Op::MixedMulWide => [M5_vmpybsu, M2_vmpy2su_s0, NONE],
        _ => [NONE; 3],
    }
}

fn on_double_words(op: Op, gives_mask: bool) -> ByLane {
    use Extension::{Sign, Zero};
    match op {
        Op::And if gives_mask => [C2_and; 3],
        Op::Or if gives_mask => [C2_or; 3],
        Op::Xor if gives_mask => [C2_xor; 3],
        Op::Cmp(Cond::Eq) => [A2_vcmpbeq, A2_vcmpheq, A2_vcmpweq],
        Op::Cmp(Cond::Sgt) => [A4_vcmpbgt, A2_vcmphgt, A2_vcmpwgt],
        Op::Cmp(Cond::Ugt) => [A2_vcmpbgtu, A2_vcmphgtu, A2_vcmpwgtu],
        Op::Blend => [C2_vmux; 3],
        Op::SExt => [C2_mask; 3],
        Op::Add => [A2_vaddub, A2_vaddh, A2_vaddw],
        Op::Sub => [A2_vsubub, A2_vsubh, A2_vsubw],
        Op::SAddSat => [NONE, A2_vaddhs, A2_vaddws],
        Op::UAddSat => [A2_vaddubs, A2_vadduhs, NONE],
        Op::SSubSat => [NONE, A2_vsubhs, A2_vsubws],
        Op::USubSat => [A2_vsububs, A2_vsubuhs, NONE],
        Op::SMin => [A2_vminb, A2_vminh, A2_vminw],
        Op::SMax => [A2_vmaxb, A2_vmaxh, A2_vmaxw],
        Op::UMin => [A2_vminub, A2_vminuh, A2_vminuw],
        Op::UMax => [A2_vmaxub, A2_vmaxuh, A2_vmaxuw],
        Op::Abs => [NONE, A2_vabsh, A2_vabsw],
        Op::AbsDiff(Sign) => [M6_vabsdiffb, M2_vabsdiffh, M2_vabsdiffw],
        Op::AbsDiff(Zero) => [M6_vabsdiffub, NONE, NONE],
        Op::Average { extension: Sign, rounds_up: false } => [NONE, A2_vavgh, A2_vavgw],
        Op::Average { extension: Sign, rounds_up: true } => [NONE, A2_vavghr, A2_vavgwr],
        Op::Average { extension: Zero, rounds_up: false } => [A2_vavgub, A2_vavguh, A2_vavguw],
        Op::Average { extension: Zero, rounds_up: true } => [A2_vavgubr, A2_vavguhr, A2_vavguwr],
        Op::Shl => [NONE, S2_asl_r_vh, S2_asl_r_vw],
        Op::LShr => [NONE, S2_lsr_r_vh, S2_lsr_r_vw],
        Op::AShr => [NONE, S2_asr_r_vh, S2_asr_r_vw],
        _ => [NONE; 3],
    }
}

fn on_hvx(op: Op, gives_mask: bool) -> ByLane {
    use Extension::{Sign, Zero};
    match op {
        Op::And => [if gives_mask { V6_pred_and } else { V6_vand }; 3],
        Op::Or => [if gives_mask { V6_pred_or } else { V6_vor }; 3],
        Op::Xor => [if gives_mask { V6_pred_xor } else { V6_vxor }; 3],
        Op::Cmp(Cond::Eq) => [V6_veqb, V6_veqh, V6_veqw],
        Op::Cmp(Cond::Sgt) => [V6_vgtb, V6_vgth, V6_vgtw],
        Op::Cmp(Cond::Ugt) => [V6_vgtub, V6_vgtuh, V6_vgtuw],
        Op::Blend => [V6_vmux; 3],
        Op::Select => [PS_vselect; 3],
        Op::Add => [V6_vaddb, V6_vaddh, V6_vaddw],
        Op::Sub => [V6_vsubb, V6_vsubh, V6_vsubw],
        Op::Mul => [NONE, V6_vmpyih, NONE],
        Op::SAddSat => [V6_vaddbsat, V6_vaddhsat, V6_vaddwsat],
        Op::UAddSat => [V6_vaddubsat, V6_vadduhsat, V6_vadduwsat],
        Op::SSubSat => [V6_vsubbsat, V6_vsubhsat, V6_vsubwsat],
        Op::USubSat => [V6_vsububsat, V6_vsubuhsat, V6_vsubuwsat],
        Op::SMin => [V6_vminb, V6_vminh, V6_vminw],
        Op::SMax => [V6_vmaxb, V6_vmaxh, V6_vmaxw],
        Op::UMin => [V6_vminub, V6_vminuh, NONE],
        Op::UMax => [V6_vmaxub, V6_vmaxuh, NONE],
        Op::Abs => [V6_vabsb, V6_vabsh, V6_vabsw],
        Op::AbsDiff(Sign) => [NONE, V6_vabsdiffh, V6_vabsdiffw],
        Op::AbsDiff(Zero) => [V6_vabsdiffub, V6_vabsdiffuh, NONE],
        Op::Average { extension: Sign, rounds_up: false } => [V6_vavgb, V6_vavgh, V6_vavgw],
        Op::Average { extension: Sign, rounds_up: true } => [V6_vavgbrnd, V6_vavghrnd, V6_vavgwrnd],
        Op::Average { extension: Zero, rounds_up: false } => [V6_vavgub, V6_vavguh, V6_vavguw],
        Op::Average { extension: Zero, rounds_up: true } => [V6_vavgubrnd, V6_vavguhrnd, V6_vavguwrnd],
        Op::FixedPointMul => [NONE, V6_vmpyhvsrs, NONE],
        Op::Shl => [NONE, V6_vaslh, V6_vaslw],
        Op::LShr => [V6_vlsrb, V6_vlsrh, V6_vlsrw],
        Op::AShr => [NONE, V6_vasrh, V6_vasrw],
        Op::ShlLanes => [NONE, V6_vaslhv, V6_vaslwv],
        Op::LShrLanes => [NONE, V6_vlsrhv, V6_vlsrwv],
        Op::AShrLanes => [NONE, V6_vasrhv, V6_vasrwv],
        Op::LeadingZeros => [NONE, V6_vcl0h, V6_vcl0w],
        Op::CountOnes => [NONE, V6_vpopcounth, NONE],
        Op::ZExt => [V6_vunpackub, V6_vunpackuh, NONE],
        Op::SExt => [V6_vunpackb, V6_vunpackh, NONE],
        Op::Truncate => [V6_vpackeb, V6_vpackeh, NONE],
        Op::TruncateSat(Sign) => [V6_vpackhb_sat, V6_vpackwh_sat, NONE],
        Op::TruncateSat(Zero) => [V6_vpackhub_sat, V6_vpackwuh_sat, NONE],
        Op::UMulWide => [V6_vmpyubv, V6_vmpyuhv, NONE],
        Op::SMulWide => [V6_vmpybv, V6_vmpyhv, NONE],
        Op::MixedMulWide => [V6_vmpybusv, V6_vmpyhus, NONE],
        _ => [NONE; 3],
    }
}
