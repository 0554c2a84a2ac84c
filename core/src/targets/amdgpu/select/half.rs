//! Scalar halves. The legal IR computes with them as `f32`, between conversions that these patterns take back.

use smallvec::SmallVec;

use super::Selector;
use super::float::{Fma, negated};
use super::operands::SrcOperand;
use super::tuples::without_bitcasts;
use crate::lir::{Flags, Op, Type, Value};
use crate::mir::{Opcode, Operand};
use crate::targets::amdgpu::instructions::source_modifier::{NEGATE, OP_SEL_0, OP_SEL_1};
use crate::targets::amdgpu::isa;
use crate::targets::amdgpu::isa::op::*;

/// An `f32` that is a converted half.
#[derive(Clone, Copy)]
struct Half {
    /// The dword that holds it in its low bits.
    bits: Value,
    modifiers: i64,
}

/// The bits of the half that equals an `f32`, if that is zero or a normal one.
fn exact_half(single: u32) -> Option<i64> {
    let (sign, exponent, fraction) = (single >> 31 << 15, single >> 23 & 0xff, single & 0x7f_ffff);
    match exponent {
        0 if fraction == 0 => Some(sign.into()),
        113..=142 if fraction.trailing_zeros() >= 13 => Some((sign | (exponent - 112) << 10 | fraction >> 13).into()),
        _ => None,
    }
}

impl Selector<'_> {
    fn half_of(&self, value: Value) -> Option<Half> {
        let (value, modifiers) = self.without_sign_changes(value);
        let (Op::HalfToFloat, &[bits]) = self.definition(value)? else { return None };
        Some(match self.definition(bits) {
            Some((Op::Xor, &[inner, sign]))
                if modifiers == 0 && self.constant(sign).is_some_and(|sign| sign as u16 == 0x8000) =>
            {
                Half { bits: inner, modifiers: NEGATE }
            }
            _ => Half { bits, modifiers },
        })
    }

    /// The dword that a half is a part of, and whether it is the high part.
    fn place_of_half(&self, half: Half) -> (Value, bool) {
        match self.shifted(half.bits, Op::LShr) {
            Some((whole, 16)) => (whole, true),
            _ => (half.bits, false),
        }
    }

    /// The sources of an instruction on halves, if each of these `f32` is a half.
    fn half_sources(&mut self, values: &[Value]) -> Option<SmallVec<[SrcOperand; 3]>> {
        let constant = |this: &Self, value| {
            if this.cx.legal.ty(value) == Type::F32 { exact_half(this.constant(value)? as u32) } else { None }
        };
        if !values.iter().all(|&value| self.half_of(value).is_some() || constant(self, value).is_some()) {
            return None;
        }
        let source = |&value: &Value| match self.half_of(value) {
            Some(Half { bits, modifiers }) => {
                let operand = self.operand(bits);
                Some(SrcOperand {
                    operand: operand.imm().map_or(operand, |bits| Operand::Imm(bits & 0xffff)),
                    modifiers,
                })
            }
            None => constant(self, value).map(|bits| Operand::Imm(bits).into()),
        };
        values.iter().map(source).collect()
    }

    /// The instruction that does on halves what this one does on `f32`.
    fn half_opcode(&self, single: Opcode) -> Option<Opcode> {
        isa::f16(single, self.subtarget.encoding()).filter(|&opcode| self.subtarget.has_opcode(opcode))
    }

    /// Does what the instruction for `f32` would, if all operands are halves.
    pub(super) fn on_halves(&mut self, single: Opcode, result: Operand, args: &[Value]) -> Option<()> {
        args.iter().find(|&&arg| self.half_of(arg).is_some())?;
        let opcode = self.half_opcode(single)?;
        let mut sources = self.half_sources(args)?;
        if [V_MIN_F32_e64, V_MAX_F32_e64].contains(&single) && self.subtarget.float_mode.ieee {
            for (source, &arg) in sources.iter_mut().zip(args) {
                if self.half_of(arg).is_some_and(|half| self.cx.legal.op(half.bits) != Op::FloatToHalf) {
                    *source = self.valu_with_modifiers(self.half_opcode(V_MAX_F32_e64)?, &[*source; 2]);
                }
            }
        }
        self.emit_vop3(opcode, &[result], &sources);
        Some(())
    }

    /// An operation on halves whose result is rounded to a half. An `f32` is so exact that it rounds no differently.
    pub(super) fn rounded_to_half(&mut self, single: Value, result: Operand) -> Option<()> {
        let (op, args) = self.definition(single)?;
        let opcode = match op {
            Op::FAdd | Op::FSub if self.contract_halves(single, result).is_some() => return Some(()),
            Op::FAdd => V_ADD_F32_e64,
            Op::FSub => V_SUB_F32_e64,
            Op::FMul => V_MUL_F32_e64,
            Op::FMin => V_MIN_F32_e64,
            Op::FMax => V_MAX_F32_e64,
            _ => return None,
        };
        self.on_halves(opcode, result, args)
    }

    /// A sum with a product of halves, which need not be rounded on the way.
    fn contract_halves(&mut self, sum: Value, result: Operand) -> Option<()> {
        let may_fuse = |node: Value| self.cx.legal[node].flags.contains(Flags::CONTRACT);
        let factors = |term: Value| {
            let product = self.foldable(self.foldable(term, Op::HalfToFloat)?[0], Op::FloatToHalf)?[0];
            if may_fuse(product) && may_fuse(sum) { self.foldable(product, Op::FMul) } else { None }
        };
        let fma = self.fma_of(sum, &factors)?;
        let (opcode, mut sources) = (self.half_opcode(V_FMA_F32_e64)?, self.half_sources(&fma.operands)?);
        self.emit_fma(opcode, fma, result, &mut sources);
        Some(())
    }

    /// `v_fma_mix_f32` converts each of its sources that is a half, from either part of a dword.
    fn mixed_source(&mut self, value: Value) -> SrcOperand {
        let Some(half) = self.half_of(value).filter(|half| self.constant(half.bits).is_none()) else {
            // It would read a constant as a half.
            let source = self.src_operand(value);
            let is_constant = source.operand.imm().is_some_and(|bits| bits != 0);
            return if is_constant {
                SrcOperand { operand: self.in_sgpr(source.operand, 1), ..source }
            } else {
                source
            };
        };
        let (dword, is_high) = self.place_of_half(half);
        SrcOperand {
            operand: self.operand(dword),
            modifiers: half.modifiers | OP_SEL_1 | if is_high { OP_SEL_0 } else { 0 },
        }
    }

    /// A multiply-add of `f32`, if one of its operands is a half.
    pub(super) fn mixed_fma(&mut self, fma: Fma, result: Operand) -> Option<()> {
        fma.operands.iter().find(|&&operand| self.half_of(operand).is_some())?;
        let mut sources = fma.operands.map(|operand| self.mixed_source(operand));
        self.emit_fma(V_FMA_MIX_F32, fma, result, &mut sources);
        Some(())
    }

    /// RDNA3 has no SDWA, so it converts a high half as `half * 1.0 + -0.0`.
    pub(super) fn convert_high_half(&mut self, node: Value, result: Operand) -> Option<()> {
        let half = self.half_of(node).filter(|&half| self.subtarget.is_rdna() && self.place_of_half(half).1);
        half.filter(|half| self.constant(half.bits).is_none())?;
        let one = SrcOperand { operand: Operand::Imm(exact_half(1f32.to_bits())?), modifiers: OP_SEL_1 };
        let sources = [self.mixed_source(node), one, negated(Operand::Imm(0))];
        self.emit_vop3(V_FMA_MIX_F32, &[result], &sources);
        Some(())
    }

    /// Two contracted multiply-adds in a row, of the low and of the high halves of two dwords.
    pub(super) fn dot_of_halves(&mut self, outer: Fma, result: Operand) -> Option<()> {
        let place = |value: Value| {
            let (dword, is_high) = self.place_of_half(self.half_of(value).filter(|half| half.modifiers == 0)?);
            self.definition(dword).map(|_| (without_bitcasts(self.cx.legal, dword), is_high))
        };
        let (a, b) = (place(outer.operands[0])?, place(outer.operands[1])?);
        self.foldable(outer.operands[2], Op::FAdd)?;
        let inner = self.contracted(outer.operands[2])?;
        let (c, d) = (place(inner.operands[0])?, place(inner.operands[1])?);
        let others = [(a.0, !a.1), (b.0, !a.1)];
        if outer.negated.is_some() || a.1 != b.1 || (others != [c, d] && others != [d, c]) {
            return None;
        }
        let operands = [a.0, b.0, inner.operands[2]].map(|value| self.operand(value));
        self.emit_dot((V_DOT2_F32_F16, [false; 2]), result, operands);
        Some(())
    }
}
