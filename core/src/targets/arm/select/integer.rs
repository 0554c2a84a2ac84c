//! Sums and shifts, and the flexible second operand into which shifts are folded.

use super::Selector;
use super::patterns::{BIT_FIELDS, SHIFTED_OPERANDS};
use crate::lir::{Op, Value};
use crate::mir::{InstId, Opcode, Operand};
use crate::targets::arm::instr::{self, Alu, Operand2, Shift, WORD, imm};
use crate::targets::arm::isa::op;

/// How far a value is shifted.
#[derive(Clone, Copy)]
pub(super) enum Count {
    Fixed(u32),
    Variable(Value),
}

impl Selector<'_> {
    /// What `value` shifts, and how, if one operand can say that.
    fn as_shift(&self, value: Value) -> Option<(Value, Shift, Count)> {
        let shift = match self.legal.op(value) {
            Op::Shl => Shift::Lsl,
            Op::LShr => Shift::Lsr,
            Op::AShr => Shift::Asr,
            Op::RotL | Op::RotR => Shift::Ror,
            _ => return None,
        };
        let (source, count) = self.operands(value);
        let count = match (self.word(count), self.legal.op(value) == Op::RotL) {
            (Some(count), true) => Count::Fixed(count.wrapping_neg() & 31),
            (Some(count), false) => Count::Fixed(count & 31),
            (None, true) => return None,
            (None, false) => Count::Variable(count),
        };
        Some((source, shift, count))
    }

    /// The same, if it is better folded. A shift by a constant is free, so several users may each fold it.
    pub fn foldable_shift(&self, value: Value) -> Option<(Value, Shift, Count)> {
        self.as_shift(value).filter(|(.., count)| match count {
            _ if !self.cx.patterns.has(SHIFTED_OPERANDS) => false,
            Count::Fixed(_) => self.cx.use_count(value) == 1 || self.legal.block_of(value) == Some(self.cx.block),
            Count::Variable(_) => !self.set.is_thumb() && self.cx.is_foldable(value),
        })
    }

    fn shifted(&mut self, (source, shift, count): (Value, Shift, Count)) -> Operand2 {
        match count {
            Count::Fixed(count) => Operand2::ByImm(self.reg(source), shift, count),
            Count::Variable(count) => Operand2::ByReg(self.reg(source), shift, self.reg(count)),
        }
    }

    pub fn operand2(&mut self, value: Value) -> Operand2 {
        match (self.word(value), self.foldable_shift(value)) {
            (Some(word), _) if self.set.is_modified_imm(word) => Operand2::Imm(word),
            (_, Some(shift)) => self.shifted(shift),
            _ => Operand2::Reg(self.reg(value)),
        }
    }

    /// How much is saved by making `value` the second operand.
    pub fn gain_as_operand2(&self, value: Value) -> u32 {
        match self.word(value) {
            Some(word) => 2 * u32::from(self.set.is_modified_imm(word)),
            None => self.foldable_shift(value).map_or(0, |_| 1 + u32::from(self.cx.use_count(value) == 1)),
        }
    }

    /// `left alu right`, with the operands exchanged if that folds more. `result` is empty for a compare.
    pub fn emit_binary(&mut self, alu: Alu, result: &[Operand], left: Value, right: Value) -> InstId {
        let alternative = self.word(right).and_then(|word| self.set.with_constant(alu, word));

        let (alu, first, operand2) = match (alternative, self.set.reversed(alu)) {
            (Some((alternative, operand2)), _) => (alternative, self.reg(left), operand2),
            (None, Some(reversed)) if self.gain_as_operand2(left) > self.gain_as_operand2(right) => {
                (reversed, self.reg(right), self.operand2(left))
            }
            (None, _) => (alu, self.reg(left), self.operand2(right)),
        };
        match *result {
            [result] => self.alu(alu, &[result, first], operand2),
            _ => self.alu(alu, &[first], operand2),
        }
    }

    /// `first alu word`, with the constant in a register if need be.
    pub fn emit_with_imm(&mut self, alu: Alu, result: Operand, first: Operand, word: u32) {
        let immediate = if alu == Alu::Add { self.set.addition_of(word) } else { self.set.with_constant(alu, word) };
        let (alu, operand2) = immediate.unwrap_or_else(|| match alu {
            Alu::Add if word.wrapping_neg() <= 0xffff => {
                (Alu::Sub, Operand2::Reg(self.materialize_word(word.wrapping_neg())))
            }
            Alu::And if !word <= 0xffff => (Alu::Bic, Operand2::Reg(self.materialize_word(!word))),
            _ => (alu, Operand2::Reg(self.materialize_word(word))),
        });
        self.alu(alu, &[result, first], operand2);
    }

    pub fn add(&mut self, node: Value) {
        let ((left, right), result) = (self.operands(node), self.def(node));
        if let Some(word) = self.word(right) {
            let first = self.reg(left);
            return self.emit_with_imm(Alu::Add, result, first, word);
        }
        for (sum, term) in [(left, right), (right, left)] {
            if self.multiply_add_part(node, sum, term)
                || self.multiply_add(node, sum, term)
                || self.extend_add(node, sum, term)
            {
                return;
            }
        }
        if !self.emit_conditional_binary(Alu::Add, node, left, right)
            && !self.emit_conditional_binary(Alu::Add, node, right, left)
        {
            self.emit_binary(Alu::Add, &[result], left, right);
        }
    }

    pub fn subtract(&mut self, node: Value) {
        let ((left, right), result) = (self.operands(node), self.def(node));
        if let Some((a, b)) = self.general_product(right) {
            self.emit_node(op::MLS, node, &[a, b, left]);
        } else if !self.emit_conditional_binary(Alu::Sub, node, left, right) {
            self.emit_binary(Alu::Sub, &[result], left, right);
        }
    }

    /// `uxtab`, `uxtah`, `sxtab` and `sxtah`.
    fn extend_add(&mut self, node: Value, sum: Value, term: Value) -> bool {
        let opcode = match (self.legal.op(term), self.with_constant(term, Op::And)) {
            _ if !self.cx.patterns.has(BIT_FIELDS) || !self.subtarget.has_dsp() => return false,
            _ if !self.cx.is_foldable(term) || self.gain_as_operand2(sum) > 1 => return false,
            (Op::SignExtendLow(8), _) => op::SXTAB,
            (Op::SignExtendLow(16), _) => op::SXTAH,
            (_, Some((_, 0xff))) => op::UXTAB,
            (_, Some((_, 0xffff))) => op::UXTAH,
            _ => return false,
        };
        let width = if matches!(opcode, op::SXTAB | op::UXTAB) { 8 } else { 16 };
        let (source, rotation) = self.rotated_source(self.legal.arg(term, 0), width);
        let operands = [self.def(node), self.reg(sum), source, rotation];
        self.emit(opcode, &operands);
        true
    }

    /// The register and the rotation in bytes that bring the low `width` bits of `value` to the bottom.
    fn rotated_source(&mut self, value: Value, width: u32) -> (Operand, Operand) {
        match self.field_start(value, width) {
            (source, start) if start % 8 == 0 => (self.reg(source), imm(start / 8)),
            _ => (self.reg(value), imm(0)),
        }
    }

    /// Where the low `width` bits of `value` come from: a value, and a position in it.
    pub fn field_start(&self, value: Value, width: u32) -> (Value, u32) {
        match self.foldable_shift(value) {
            Some((source, Shift::Lsr | Shift::Asr | Shift::Ror, Count::Fixed(count))) if count + width <= 32 => {
                (source, count)
            }
            _ => (value, 0),
        }
    }

    pub fn extract(&mut self, node: Value, (source, start): (Value, u32), width: u32, is_signed: bool) {
        let (result, source) = (self.def(node), self.reg(source));
        let pick = |signed: Opcode, unsigned: Opcode| if is_signed { signed } else { unsigned };
        let down = if is_signed { Shift::Asr } else { Shift::Lsr };
        match (width, start % 8) {
            _ if start + width == 32 => self.alu(Alu::Mov, &[result], Operand2::ByImm(source, down, start)),
            (8, 0) => self.emit(pick(op::SXTB, op::UXTB), &[result, source, imm(start / 8)]),
            (16, 0) => self.emit(pick(op::SXTH, op::UXTH), &[result, source, imm(start / 8)]),
            _ if !self.cx.patterns.has(BIT_FIELDS) => {
                let raised = self.alu_temporary(Alu::Mov, &[], Operand2::ByImm(source, Shift::Lsl, 32 - start - width));
                self.alu(Alu::Mov, &[result], Operand2::ByImm(raised, down, 32 - width))
            }
            _ => self.emit(pick(op::SBFX, op::UBFX), &[result, source, imm(start), imm(width - 1)]),
        };
    }

    pub fn sign_extend(&mut self, node: Value, width: u32) {
        self.extract(node, self.field_start(self.legal.arg(node, 0), width), width, true);
    }

    pub fn shift(&mut self, node: Value) {
        let result = self.def(node);
        let Some(shift) = self.as_shift(node) else {
            let (source, count) = self.operands(node);
            let (source, count) = (self.reg(source), self.reg(count));
            let opposite = self.alu_temporary(Alu::Rsb, &[count], Operand2::Imm(32));
            self.alu(Alu::Mov, &[result], Operand2::ByReg(source, Shift::Ror, opposite));
            return;
        };
        if let (inner, kind @ (Shift::Lsr | Shift::Asr), Count::Fixed(down)) = shift {
            if let Some((source, up)) = self.with_constant(inner, Op::Shl).filter(|&(_, up)| up <= down) {
                return self.extract(node, (source, down - up), 32 - down, kind == Shift::Asr);
            }
            if let Some((source, mask)) = self.with_constant(inner, Op::And)
                && let field @ 1..0x7fff_ffff = mask >> down
                && field & (field + 1) == 0
                && (kind == Shift::Lsr || mask >> 31 == 0)
            {
                return self.extract(node, (source, down), field.count_ones(), false);
            }
            if let (Some(&[source]), 16) = (self.foldable_operands(inner, Op::ByteSwap), down)
                && kind == Shift::Asr
            {
                return self.emit_node(op::REVSH, node, &[source]);
            }
        }
        if let (inner, Shift::Ror, Count::Fixed(16)) = shift
            && let Some(&[source]) = self.foldable_operands(inner, Op::ByteSwap)
        {
            return self.emit_node(op::REV16, node, &[source]);
        }
        let operand2 = self.shifted(shift);
        self.alu(Alu::Mov, &[result], operand2);
    }

    /// A shift by a register gives 0 for a count of 32, so a count of 0 needs no special case.
    pub fn funnel(&mut self, node: Value) {
        let &[high, low, count] = self.legal.args(node) else { return };
        let result = self.def(node);
        let sides = [(high, Shift::Lsl), (low, Shift::Lsr)];
        let [near, far] = if self.legal.op(node) == Op::FunnelL { sides } else { [sides[1], sides[0]] };
        let is_alone = self.word(near.0) == Some(0) && self.word(count).is_none();
        let far = (self.reg(far.0), far.1);
        let near = (if is_alone { far.0 } else { self.reg(near.0) }, near.1);
        let (first, second) = match self.word(count).map(|count| count & 31) {
            Some(0) => return self.copy(result, near.0),
            Some(count) => (Operand2::ByImm(near.0, near.1, count), Operand2::ByImm(far.0, far.1, 32 - count)),
            None => {
                let mut amount = self.reg(count);
                if self.legal.bits(count).unsigned_width(self.legal.ty(count)) > 5 {
                    amount = self.alu_temporary(Alu::And, &[amount], Operand2::Imm(31));
                }
                let rest = self.alu_temporary(Alu::Rsb, &[amount], Operand2::Imm(32));
                (Operand2::ByReg(near.0, near.1, amount), Operand2::ByReg(far.0, far.1, rest))
            }
        };
        if is_alone {
            self.alu(Alu::Mov, &[result], second);
        } else {
            let first = self.alu_temporary(Alu::Mov, &[], first);
            self.alu(Alu::Orr, &[result, first], second);
        }
    }

    pub fn set_s_bit(&mut self, id: InstId) {
        instr::set_s_bit(&mut self.cx.func[id]);
        if !self.flags.writers.contains(&id) {
            self.flags.writers.push(id);
        }
    }

    /// `base + offset` in a register.
    pub fn add_offset(&mut self, base: Operand, offset: i32) -> Operand {
        if let Operand::Frame(_) = base {
            return self.temporary(op::ADDri, WORD, &[base, imm(offset)]);
        } else if offset == 0 {
            return base;
        }
        let result = self.fresh(WORD);
        self.emit_with_imm(Alu::Add, result, base, offset as u32);
        result.as_read()
    }
}
