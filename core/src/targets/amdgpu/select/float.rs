//! Floating point, all of which the vector unit does.

use smallvec::SmallVec;

use super::Selector;
use super::fields::Field;
use super::intrinsics::Intrinsic;
use super::operands::SrcOperand;
use crate::lir::{Flags, FloatCond, MathFn, Op, Type, Value};
use crate::mir::{Opcode, Operand, op};
use crate::targets::amdgpu::instructions::operand_dwords;
use crate::targets::amdgpu::instructions::source_modifier::{ABSOLUTE, NEGATE};
use crate::targets::amdgpu::isa::op::*;
use crate::targets::amdgpu::registers::RegFile;
use crate::targets::amdgpu::subtarget::DenormalMode;

const SIGN: i64 = i32::MIN as i64;
/// Hardware register 1, the mode, from bit 4 on for 2 bits, as `s_getreg` and `s_setreg` name it.
const F32_DENORMAL_FIELD: i64 = 1 | 4 << 6 | (2 - 1) << 11;

/// In the order of [`FloatCond`], for `f32` and `f64`.
#[rustfmt::skip]
const COMPARES: [[Opcode; 16]; 2] = [
    [V_CMP_F_F32_e64, V_CMP_EQ_F32_e64, V_CMP_GT_F32_e64, V_CMP_GE_F32_e64, V_CMP_LT_F32_e64, V_CMP_LE_F32_e64,
     V_CMP_LG_F32_e64, V_CMP_O_F32_e64, V_CMP_U_F32_e64, V_CMP_NLG_F32_e64, V_CMP_NLE_F32_e64, V_CMP_NLT_F32_e64,
     V_CMP_NGE_F32_e64, V_CMP_NGT_F32_e64, V_CMP_NEQ_F32_e64, V_CMP_TRU_F32_e64],
    [V_CMP_F_F64_e64, V_CMP_EQ_F64_e64, V_CMP_GT_F64_e64, V_CMP_GE_F64_e64, V_CMP_LT_F64_e64, V_CMP_LE_F64_e64,
     V_CMP_LG_F64_e64, V_CMP_O_F64_e64, V_CMP_U_F64_e64, V_CMP_NLG_F64_e64, V_CMP_NLE_F64_e64, V_CMP_NLT_F64_e64,
     V_CMP_NGE_F64_e64, V_CMP_NGT_F64_e64, V_CMP_NEQ_F64_e64, V_CMP_TRU_F64_e64],
];

const MULTIPLY: [Opcode; 2] = [V_MUL_F32_e64, V_MUL_F64_e64];
const FMA: [Opcode; 2] = [V_FMA_F32_e64, V_FMA_F64_e64];
const MAX: [Opcode; 2] = [V_MAX_F32_e64, V_MAX_F64_e64];
/// How many moves a value is followed through, to find that it is no signalling NaN.
const MAX_QUIET_DEPTH: u32 = 4;
const RECIPROCAL: [Opcode; 2] = [V_RCP_F32_e64, V_RCP_F64_e64];

/// The instructions of an operation whose float, be it operand or result, is an `f32` and an `f64`.
fn plain_opcodes(op: Op) -> Option<[Opcode; 2]> {
    Some(match op {
        Op::FAdd => [V_ADD_F32_e64, V_ADD_F64_e64],
        Op::FSub => [V_SUB_F32_e64, V_ADD_F64_e64],
        Op::FMul => MULTIPLY,
        Op::Fma => FMA,
        Op::FMin => [V_MIN_F32_e64, V_MIN_F64_e64],
        Op::FMax => MAX,
        Op::Math(MathFn::Floor) => [V_FLOOR_F32_e64, V_FLOOR_F64_e64],
        Op::Math(MathFn::Ceil) => [V_CEIL_F32_e64, V_CEIL_F64_e64],
        Op::Math(MathFn::Trunc) => [V_TRUNC_F32_e64, V_TRUNC_F64_e64],
        Op::Math(MathFn::Rint) => [V_RNDNE_F32_e64, V_RNDNE_F64_e64],
        Op::Math(MathFn::Ldexp) => [V_LDEXP_F32_e64, V_LDEXP_F64_e64],
        Op::FloatToFloat => [V_CVT_F32_F64_e64, V_CVT_F64_F32_e64],
        Op::FloatToSigned => [V_CVT_I32_F32_e64, V_CVT_I32_F64_e64],
        Op::FloatToUnsigned => [V_CVT_U32_F32_e64, V_CVT_U32_F64_e64],
        Op::SignedToFloat => [V_CVT_F32_I32_e64, V_CVT_F64_I32_e64],
        Op::UnsignedToFloat => [V_CVT_F32_U32_e64, V_CVT_F64_U32_e64],
        Op::HalfToFloat => [V_CVT_F32_F16_fake16_e64; 2],
        Op::FloatToHalf => [V_CVT_F16_F32_fake16_e64; 2],
        Op::FCmp(FloatCond(outcomes)) => COMPARES.map(|row| row[usize::from(outcomes)]),
        _ => return None,
    })
}

/// `a * b + c`, with the position of the operand that a subtraction negates.
#[derive(Clone, Copy)]
pub(super) struct Fma {
    pub operands: [Value; 3],
    pub negated: Option<usize>,
}

pub(super) fn negated(source: impl Into<SrcOperand>) -> SrcOperand {
    let source = source.into();
    SrcOperand { modifiers: source.modifiers ^ NEGATE, ..source }
}

impl<'a> Selector<'a> {
    pub(super) fn float(&mut self, node: Value) {
        let (op, args, result) = (self.cx.legal.op(node), self.cx.legal.args(node), self.result(node));
        let float = if self.cx.legal.ty(node).is_float() { node } else { args[0] };
        let wide = usize::from(self.cx.legal.ty(float) == Type::F64);
        match op {
            Op::FNeg | Op::FAbs | Op::CopySign => return self.change_sign(node, result),
            Op::FDiv => return self.divide(node, result, wide),
            Op::Fma => return self.fma(Fma { operands: [args[0], args[1], args[2]], negated: None }, result, wide),
            Op::FAdd | Op::FSub if let Some(fma) = self.contracted(node) => {
                return self.dot_of_halves(fma, result).unwrap_or_else(|| self.fma(fma, result, wide));
            }
            Op::FMin | Op::FMax => return self.extreme(node, result, wide),
            Op::FloatToHalf if self.rounded_to_half(args[0], result).is_some() => return,
            Op::HalfToFloat if self.convert_high_half(node, result).is_some() => return,
            Op::UnsignedToFloat | Op::SignedToFloat if wide == 0 && self.convert_byte(args[0], result).is_some() => {
                return;
            }
            _ => {}
        }
        let Some(opcodes) = plain_opcodes(op) else {
            return self.refuse(format_args!("the operation `{op:?}` for AMDGPU"));
        };
        if matches!(op, Op::FCmp(_)) && self.on_halves(opcodes[0], result, args).is_some() {
            return;
        }
        let mut sources: SmallVec<[SrcOperand; 3]> = args.iter().map(|&arg| self.src_operand(arg)).collect();
        match op {
            Op::FSub if wide == 1 => sources[1] = negated(sources[1]),
            Op::HalfToFloat => sources[0] = self.in_vgpr(sources[0].operand, 1).into(),
            _ => {}
        }
        if self.is_vector(result) || matches!(op, Op::FCmp(_)) {
            self.emit_vop3(opcodes[wide], &[result], &sources);
        } else {
            let in_vgprs = self.valu_with_modifiers(opcodes[wide], &sources);
            self.emit_copy(result, in_vgprs.operand);
        }
    }

    /// An operand, with the changes of sign that an instruction makes for free.
    pub(super) fn src_operand(&mut self, value: Value) -> SrcOperand {
        let (value, modifiers) = self.without_sign_changes(value);
        SrcOperand { operand: self.operand(value), modifiers }
    }

    pub(super) fn without_sign_changes(&self, mut value: Value) -> (Value, i64) {
        let mut modifiers = 0;
        for (op, modifier) in [(Op::FNeg, NEGATE), (Op::FAbs, ABSOLUTE)] {
            if let Some((own, &[inner])) = self.definition(value)
                && own == op
            {
                (value, modifiers) = (inner, modifiers | modifier);
            }
        }
        (value, modifiers)
    }

    pub(super) fn valu_with_modifiers(&mut self, opcode: Opcode, sources: &[SrcOperand]) -> SrcOperand {
        let dwords = operand_dwords(opcode, 0).unwrap_or(1);
        let result = self.new_def(RegFile::Vector, dwords);
        self.emit_vop3(opcode, &[result], sources);
        result.as_read().into()
    }

    /// Whether a float, or an integer that holds its bits, is no signalling NaN.
    fn is_quiet(&self, value: Value, depth: u32) -> bool {
        let (legal, args) = (self.cx.legal, self.cx.legal.args(value));
        let moved = match legal.op(value) {
            Op::Const(bits) if self.dwords(value) == 1 => return !f32::from_bits(bits as u32).is_nan(),
            Op::Const(bits) => return !f64::from_bits(bits as u64).is_nan(),
            Op::Undef => return true,
            Op::Bitcast | Op::FNeg | Op::FAbs | Op::Phi => args,
            Op::Select => &args[1..],
            Op::Intrinsic(call) => match self.intrinsics[call] {
                Some(Intrinsic::Permute(_)) => args.get(1..).unwrap_or(args),
                Some(Intrinsic::Dpp { has_old: true } | Intrinsic::PermuteRows(_)) => args.get(..2).unwrap_or(args),
                Some(Intrinsic::Dpp { .. } | Intrinsic::Swizzle) => args.get(..1).unwrap_or(args),
                _ => return false,
            },
            op => return legal.ty(value).is_float() && (op == Op::FDiv || plain_opcodes(op).is_some()),
        };
        depth < MAX_QUIET_DEPTH && moved.len() <= 2 && moved.iter().all(|&arg| self.is_quiet(arg, depth + 1))
    }

    /// A minimum or a maximum, of three `f32` if an operand is another.
    fn extreme(&mut self, node: Value, result: Operand, wide: usize) {
        let (op, args) = (self.cx.legal.op(node), self.cx.legal.args(node));
        let inner = (0..2).find(|&side| wide == 0 && self.foldable(args[side], op).is_some());
        let operands = match inner {
            Some(side) => [self.cx.legal.args(args[side]), &[args[1 - side]]].concat(),
            None => args.to_vec(),
        };
        let has_no_nans = |node: Value| self.cx.legal[node].flags.contains(Flags::NO_NANS);
        let takes_numbers = has_no_nans(node) && inner.is_none_or(|side| has_no_nans(args[side]));
        let mut sources = SmallVec::<[SrcOperand; 3]>::new();
        for operand in operands {
            let source = self.src_operand(operand);
            // In IEEE mode a signalling NaN would win over a number.
            let is_safe = takes_numbers || !self.subtarget.float_mode.ieee || self.is_quiet(operand, 0);
            sources.push(if is_safe { source } else { self.valu_with_modifiers(MAX[wide], &[source; 2]) });
        }
        let opcode = match (op, inner) {
            (Op::FMin, Some(_)) => V_MIN3_F32_e64,
            (_, Some(_)) => V_MAX3_F32_e64,
            (Op::FMin, None) => [V_MIN_F32_e64, V_MIN_F64_e64][wide],
            (_, None) => MAX[wide],
        };
        self.emit_vop3(opcode, &[result], &sources);
    }

    /// An unsigned byte of a dword becomes an `f32` in one instruction.
    fn convert_byte(&mut self, value: Value, result: Operand) -> Option<()> {
        let Field { source, first, width: 8, is_signed: false } = self.field(value)? else { return None };
        let opcodes = [V_CVT_F32_UBYTE0_e64, V_CVT_F32_UBYTE1_e64, V_CVT_F32_UBYTE2_e64, V_CVT_F32_UBYTE3_e64];
        if first % 8 != 0 {
            return None;
        }
        let opcode = *opcodes.get(first as usize / 8)?;
        let source = self.operand(source);
        self.emit_valu(opcode, result, &[source]);
        Some(())
    }

    fn change_sign(&mut self, node: Value, result: Operand) {
        let args = self.cx.legal.args(node);
        let mut dwords = self.all_dwords(&args[..1]);
        let top = dwords.len() - 1;
        dwords[top] = match self.cx.legal.op(node) {
            Op::FNeg => self.valu(V_XOR_B32_e64, &[Operand::Imm(SIGN), dwords[top]]),
            Op::FAbs => self.valu(V_AND_B32_e64, &[Operand::Imm(!SIGN), dwords[top]]),
            _ => {
                let sign = if self.dwords(args[1]) == 1 { self.operand(args[1]) } else { self.half(args[1], 1) };
                self.valu(V_BFI_B32_e64, &[Operand::Imm(!SIGN), dwords[top], sign])
            }
        };
        self.reg_sequence(result, &dwords);
    }

    /// A sum or a difference, if it may be fused with a product that nothing else uses.
    pub(super) fn contracted(&self, sum: Value) -> Option<Fma> {
        let may_fuse = |value: Value| self.cx.legal[value].flags.contains(Flags::CONTRACT);
        self.fma_of(sum, &|term| if may_fuse(term) && may_fuse(sum) { self.foldable(term, Op::FMul) } else { None })
    }

    /// `factors` gives those of a term that is a product.
    pub(super) fn fma_of(&self, sum: Value, factors: &dyn Fn(Value) -> Option<&'a [Value]>) -> Option<Fma> {
        let terms = self.cx.legal.args(sum);
        let (side, factors) = (0..2).find_map(|side| Some((side, factors(terms[side])?)))?;
        let negated = (self.cx.legal.op(sum) == Op::FSub).then_some(if side == 0 { 2 } else { 0 });
        Some(Fma { operands: [factors[0], factors[1], terms[1 - side]], negated })
    }

    fn fma(&mut self, fma: Fma, result: Operand, wide: usize) {
        if self.mixed_fma(fma, result).is_none() {
            let mut sources = fma.operands.map(|value| self.src_operand(value));
            self.emit_fma(FMA[wide], fma, result, &mut sources);
        }
    }

    /// `sources` are those of the operands of `fma`, without its negation.
    pub(super) fn emit_fma(&mut self, opcode: Opcode, fma: Fma, result: Operand, sources: &mut [SrcOperand]) {
        if let Some(position) = fma.negated {
            sources[position] = negated(sources[position]);
        }
        self.emit_vop3(opcode, &[result], sources);
    }

    /// The residues of a division may be subnormal. Returns the mode that was replaced, if it may flush them.
    fn enable_f32_denormals(&mut self) -> Option<Operand> {
        let saved = match self.subtarget.float_mode.f32_denormals {
            DenormalMode::KEEP => return None,
            DenormalMode::Fixed(field) => Operand::Imm(field.into()),
            DenormalMode::Dynamic => self.salu(S_GETREG_B32, &[Operand::Imm(F32_DENORMAL_FIELD)]),
        };
        self.set_f32_denormals(Operand::Imm(DenormalMode::KEEP.field().into()));
        Some(saved)
    }

    fn set_f32_denormals(&mut self, mode: Operand) {
        match (mode, self.subtarget.float_mode.f16_f64_denormals) {
            // The short instruction sets the mode of the other types too.
            (Operand::Imm(own), DenormalMode::Fixed(others)) if self.subtarget.has_opcode(S_DENORM_MODE) => {
                self.emit(S_DENORM_MODE, &[Operand::Imm(own | i64::from(others) << 2)]);
            }
            (Operand::Imm(_), _) => self.emit(S_SETREG_IMM32_B32, &[mode, Operand::Imm(F32_DENORMAL_FIELD)]),
            _ => self.emit(S_SETREG_B32, &[mode, Operand::Imm(F32_DENORMAL_FIELD)]),
        }
    }

    /// Refines the reciprocal of the scaled divisor by Newton's method. The result is correctly rounded.
    fn divide(&mut self, node: Value, result: Operand, wide: usize) {
        let (args, dwords) = (self.cx.legal.args(node), wide as u32 + 1);
        // The instruction that scales tells by its first register which of the two it is given.
        let [dividend, divisor] = [0, 1].map(|index| SrcOperand::from(self.vgpr_of(args[index])));
        let scale = [V_DIV_SCALE_F32_e64, V_DIV_SCALE_F64_e64][wide];
        let one = Operand::Imm(if wide == 1 { 1f64.to_bits() as i64 } else { 1f32.to_bits().into() }).into();
        let minus_below = negated(self.valu_with_modifiers(scale, &[divisor, divisor, dividend]));
        let mut reciprocal = self.valu_with_modifiers(RECIPROCAL[wide], &[negated(minus_below)]);
        let (above, is_scaled) = (self.new_def(RegFile::Vector, dwords), self.new_lane_mask());
        self.emit_vop3(scale, &[above, is_scaled], &[dividend, divisor, dividend]);
        let above = SrcOperand::from(above.as_read());
        let saved_mode = if wide == 0 { self.enable_f32_denormals() } else { None };
        for _ in 0..dwords {
            let error = self.valu_with_modifiers(FMA[wide], &[minus_below, reciprocal, one]);
            reciprocal = self.valu_with_modifiers(FMA[wide], &[error, reciprocal, reciprocal]);
        }
        let mut quotient = self.valu_with_modifiers(MULTIPLY[wide], &[above, reciprocal]);
        let mut rest = self.valu_with_modifiers(FMA[wide], &[minus_below, quotient, above]);
        if wide == 0 {
            quotient = self.valu_with_modifiers(FMA[wide], &[rest, reciprocal, quotient]);
            rest = self.valu_with_modifiers(FMA[wide], &[minus_below, quotient, above]);
        }
        if let Some(saved_mode) = saved_mode {
            self.set_f32_denormals(saved_mode);
        }
        self.emit(op::COPY, &[Operand::def(self.subtarget.wave.vcc), is_scaled.as_read()]);
        let rounded =
            self.valu_with_modifiers([V_DIV_FMAS_F32_e64, V_DIV_FMAS_F64_e64][wide], &[rest, reciprocal, quotient]);
        self.emit_vop3([V_DIV_FIXUP_F32_e64, V_DIV_FIXUP_F64_e64][wide], &[result], &[rounded, divisor, dividend]);
    }
}
