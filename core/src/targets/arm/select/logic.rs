//! `and`, `or` and `xor`, with the instructions for bit fields.

use super::Selector;
use super::patterns::BIT_FIELDS;
use crate::lir::{Op, Type, Value};
use crate::targets::arm::instr::{Alu, Operand2, Shift, imm};
use crate::targets::arm::isa::op;

/// Whether the set bits are adjacent.
pub(crate) fn is_bit_field_mask(mask: u32) -> bool {
    mask != 0 && (mask >> mask.trailing_zeros()).wrapping_add(1) & mask >> mask.trailing_zeros() == 0
}

impl Selector<'_> {
    /// The bits of `value` that can be set.
    fn possible_bits(&self, value: Value) -> u32 {
        self.legal.bits(value).unsigned_max(self.legal.ty(value)) as u32
    }

    pub fn and(&mut self, node: Value) {
        let ((left, right), result) = (self.operands(node), self.def(node));
        if self.legal.ty(node) == Type::I1 && self.fits_in_flags(node) {
            return self.set_cc(node, node, 1);
        } else if let Some(mask) = self.word(right) {
            return self.mask(node, left, mask);
        }
        if !self.emit_with_complement(Alu::Bic, node) {
            self.emit_binary(Alu::And, &[result], left, right);
        }
    }

    /// `bic` or `orn`, if one operand of the node is a complement.
    fn emit_with_complement(&mut self, alu: Alu, node: Value) -> bool {
        let ((left, right), result) = (self.operands(node), self.def(node));
        for (kept, other) in [(left, right), (right, left)] {
            let is_near = self.legal.block_of(other) == Some(self.cx.block);
            if self.legal.op(other) == Op::Xor && is_near && self.word(self.legal.arg(other, 1)) == Some(u32::MAX) {
                self.emit_binary(alu, &[result], kept, self.legal.arg(other, 0));
                return true;
            }
        }
        false
    }

    fn mask(&mut self, node: Value, source: Value, mask: u32) {
        let result = self.def(node);
        // The mask is free to keep or to clear the bits that are known to be zero.
        let zeros = !self.possible_bits(source);
        let fitting = [mask, mask & !zeros, mask | zeros]
            .into_iter()
            .find(|&mask| self.set.with_constant(Alu::And, mask).is_some());
        let width = 32 - (mask & !zeros).leading_zeros();
        let is_low_field = (1..32).contains(&width) && (mask | zeros).trailing_ones() >= width;
        let field = self.field_start(source, width);
        match fitting {
            _ if is_low_field && (field.1 > 0 || fitting.is_none()) => self.extract(node, field, width, false),
            _ if let Some((source, rotation)) = self.even_bytes(source, mask)
                && (rotation > 0 || fitting.is_none()) =>
            {
                let source = self.reg(source);
                self.emit(op::UXTB16, &[result, source, imm(rotation)]);
            }
            None if is_bit_field_mask(!mask) && self.cx.patterns.has(BIT_FIELDS) => {
                let source = self.reg(source);
                self.emit(op::BFC, &[result, source, imm(mask)]);
            }
            None if self.gain_as_operand2(source) > 1 => {
                let (mask, operand2) = (self.materialize_word(mask), self.operand2(source));
                self.alu(Alu::And, &[result, mask], operand2);
            }
            _ => {
                let source = self.reg(source);
                self.emit_with_imm(Alu::And, result, source, fitting.unwrap_or(mask));
            }
        }
    }

    /// The source and the rotation in bytes of an `uxtb16`, if the mask keeps the low byte of each half.
    fn even_bytes(&self, value: Value, mask: u32) -> Option<(Value, u32)> {
        if mask != 0x00ff_00ff || !self.subtarget.has_dsp() || !self.cx.patterns.has(BIT_FIELDS) {
            return None;
        }
        Some(match self.field_start(value, 24) {
            (source, 8) => (source, 1),
            _ => (value, 0),
        })
    }

    pub fn or(&mut self, node: Value) {
        let ((left, right), result) = (self.operands(node), self.def(node));
        let alu = if self.legal.op(node) == Op::Or { Alu::Orr } else { Alu::Eor };
        if self.legal.ty(node) == Type::I1 && self.fits_in_flags(node) {
            return self.set_cc(node, node, 1);
        } else if alu == Alu::Eor && self.word(right) == Some(u32::MAX) {
            let operand2 = self.operand2(left);
            self.alu(Alu::Mvn, &[result], operand2);
            return;
        }
        let may_insert = alu == Alu::Orr && self.cx.patterns.has(BIT_FIELDS);
        if may_insert && (self.pack_halves(node, left, right) || self.pack_halves(node, right, left)) {
            return;
        }
        for (first, second) in [(left, right), (right, left)] {
            if (may_insert && self.insert_field(node, first, second))
                || self.emit_conditional_binary(alu, node, first, second)
            {
                return;
            }
        }
        let has_orn = alu == Alu::Orr && self.set.is_thumb() && self.word(right).is_none();
        if !(has_orn && self.emit_with_complement(Alu::Orn, node)) {
            self.emit_binary(alu, &[result], left, right);
        }
    }

    /// `pkhbt` and `pkhtb`, where `top` gives the upper half and `bottom` the lower one. One of them may be shifted.
    fn pack_halves(&mut self, node: Value, top: Value, bottom: Value) -> bool {
        let under = |value, mask| Some(self.with_constant(value, Op::And).filter(|masked| masked.1 == mask)?.0);
        let by_half = |value, op| self.with_constant(value, op).filter(|&(_, count)| count == 16);
        let (masked_top, masked_bottom) = (under(top, 0xffff_0000), under(bottom, 0xffff));
        let upper = match masked_top {
            Some(source) => Some(self.with_constant(source, Op::Shl).unwrap_or((source, 0))),
            None => by_half(top, Op::Shl),
        };
        let lower = match masked_bottom {
            Some(source) => Some(self.field_start(source, 16)),
            None => by_half(bottom, Op::LShr),
        };
        let (opcode, first, second, count) = match (upper, lower, masked_top, masked_bottom) {
            _ if !self.subtarget.has_dsp() => return false,
            (_, Some((bottom, count @ 1..)), Some(top), _) => (op::PKHTB, top, bottom, count),
            (Some((top, count)), _, _, Some(bottom)) => (op::PKHBT, bottom, top, count),
            _ => return false,
        };
        let operands = [self.def(node), self.reg(first), self.reg(second), imm(count)];
        self.emit(opcode, &operands);
        true
    }

    /// `bfi`, where `part` is a field that fills a gap in `whole`.
    fn insert_field(&mut self, node: Value, whole: Value, part: Value) -> bool {
        let cleared = self.with_constant(whole, Op::And).filter(|&(_, kept)| is_bit_field_mask(!kept));
        let masked = self.with_constant(part, Op::And);
        let raised = self.with_constant(part, Op::Shl);
        // The field, and the value whose bits from the position on fill it.
        let (field, source, position) = match (masked, raised.and_then(|(low, _)| self.with_constant(low, Op::And))) {
            (Some((source, field)), _) => match self.with_constant(source, Op::Shl) {
                Some((source, count)) if count <= field.trailing_zeros() => {
                    (field, source, field.trailing_zeros() - count)
                }
                _ => (field, source, field.trailing_zeros()),
            },
            (_, Some((source, low))) if low & 1 != 0 => (low << raised.map_or(0, |raised| raised.1 & 31), source, 0),
            _ => match (cleared, raised) {
                (Some((_, kept)), Some((source, count))) if count == kept.trailing_ones() => (!kept, source, 0),
                (Some((_, kept)), None) if kept & 1 == 0 && self.word(part).is_none() => (!kept, part, 0),
                _ => return false,
            },
        };
        let target = match cleared {
            Some((target, kept)) if kept == !field => target,
            _ if position == 0 && self.possible_bits(whole) & field == 0 && self.word(whole).is_none() => whole,
            _ => return false,
        };
        if !is_bit_field_mask(field) || field == u32::MAX || self.possible_bits(part) & !field != 0 {
            return false;
        }
        let (result, target, mut source) = (self.def(node), self.reg(target), self.reg(source));
        if position > 0 {
            source = self.alu_temporary(Alu::Mov, &[], Operand2::ByImm(source, Shift::Lsr, position));
        }
        self.emit(op::BFI, &[result, target, source, imm(!field)]);
        true
    }
}
