//! Products of 32 bits, and the sums that take them in.

use super::Selector;
use super::patterns::MULTIPLY_ACCUMULATE;
use crate::lir::{Op, Type, Value};
use crate::targets::arm::instr::{Alu, Operand2, Shift};
use crate::targets::arm::isa::op;
use crate::targets::arm::subtarget::Features;

/// How to multiply by a constant with one shifted operand: `x alu (x << count)`.
pub(crate) fn multiplier_steps(factor: u32) -> Option<(Alu, u32)> {
    let forms =
        [(Alu::Add, factor.wrapping_sub(1)), (Alu::Rsb, factor.wrapping_add(1)), (Alu::Sub, 1u32.wrapping_sub(factor))];
    forms.into_iter().find(|(_, power)| power.is_power_of_two()).map(|(alu, power)| (alu, power.ilog2()))
}

impl Selector<'_> {
    /// The factors of `value`, if it is a product that needs the multiplier and has no other user.
    pub fn general_product(&self, value: Value) -> Option<(Value, Value)> {
        if !self.cx.patterns.has(MULTIPLY_ACCUMULATE) {
            return None;
        }
        self.binary(value, Op::Mul).filter(|&(_, factor)| self.word(factor).and_then(multiplier_steps).is_none())
    }

    /// A factor as a signed half of a register, and whether that is the top half.
    pub fn as_half(&self, value: Value) -> Option<(Value, bool)> {
        match (self.legal.op(value), self.legal.args(value)) {
            (Op::SignExtendLow(16), &[source]) => Some((source, false)),
            (Op::AShr, &[source, count]) if self.word(count) == Some(16) => Some((source, true)),
            _ if self.legal.bits(value).signed_width(Type::I32) <= 16 => Some((value, false)),
            _ => None,
        }
    }

    /// The registers of two 16-bit factors, and a number for their halves: bottom and bottom, bottom and top, and so
    /// on.
    pub fn halves_of(&self, a: Value, b: Value) -> Option<(Value, Value, usize)> {
        if !self.subtarget.has_dsp() {
            return None;
        }
        let ((a, a_is_top), (b, b_is_top)) = (self.as_half(a)?, self.as_half(b)?);
        Some((a, b, 2 * usize::from(a_is_top) + usize::from(b_is_top)))
    }

    /// `mul` has a 16-bit form, and on the M profile it is no slower than a product of halves.
    fn prefers_plain_multiply(&self) -> bool {
        self.subtarget.has(Features::M_PROFILE) || self.set.is_thumb() && self.cx.func.attributes.optimize_size
    }

    pub fn multiply(&mut self, node: Value) {
        let (left, right) = self.operands(node);
        if let Some((alu, count)) = self.word(right).and_then(multiplier_steps) {
            let (result, source) = (self.def(node), self.reg(left));
            self.alu(alu, &[result, source], Operand2::ByImm(source, Shift::Lsl, count));
        } else if let Some((a, b, halves)) = self.halves_of(left, right)
            && ((a, b) != (left, right) || !self.prefers_plain_multiply())
        {
            self.emit_node([op::SMULBB, op::SMULBT, op::SMULTB, op::SMULTT][halves], node, &[a, b]);
        } else {
            self.emit_simple(op::MUL, node);
        }
    }

    pub fn multiply_add(&mut self, node: Value, sum: Value, term: Value) -> bool {
        let Some((a, b)) = self.general_product(term) else { return false };
        match self.halves_of(a, b) {
            Some((a, b, halves)) => {
                self.emit_node([op::SMLABB, op::SMLABT, op::SMLATB, op::SMLATT][halves], node, &[a, b, sum]);
            }
            None => self.emit_node(op::MLA, node, &[a, b, sum]),
        }
        true
    }
}
