//! The operations that read the flags: selects, minima, maxima and comparisons as values. They become conditional
//! moves, which `peephole-opt` may fold into the instructions that make their operands.

use super::Selector;
use super::compare::{Rhs, inverted_if};
use super::integer::Count;
use crate::lir::{Clamp, Cond, Op, Type, Value};
use crate::mir::{Operand, RegClass};
use crate::targets::arm::instr::{self, Alu, Cc, Operand2, Shift, WORD, imm};
use crate::targets::arm::isa::{class, op};

impl Selector<'_> {
    /// `result = cc ? if_true : if_false`.
    pub fn conditional_move(&mut self, result: Operand, cc: Cc, if_true: Operand, if_false: Operand, class: RegClass) {
        let opcode = match (if_true, class) {
            (Operand::Imm(word), _) => return self.conditional_move_imm(result, cc, word as u32, if_false),
            (_, WORD) => op::MOVCCr,
            (_, class::SPR) => op::VMOVScc,
            _ => op::VMOVDcc,
        };
        let id = self.emit(opcode, &[result, if_false, if_true]);
        instr::set_condition(&mut self.cx.func[id], cc);
    }

    fn conditional_move_imm(&mut self, result: Operand, cc: Cc, word: u32, if_false: Operand) {
        let (opcode, word) = match word {
            _ if self.set.is_modified_imm(word) => (op::MOVCCi, word),
            ..=0xffff => (op::MOVCCi16, word),
            _ => (op::MVNCCi, !word),
        };
        let id = self.emit(opcode, &[result, if_false, imm(word)]);
        instr::set_condition(&mut self.cx.func[id], cc);
    }

    /// An arm of a select: an immediate if a move can hold it.
    fn arm(&mut self, value: Value) -> Operand {
        match self.word(value).filter(|&word| self.set.is_single_move_imm(word) && !self.legal.ty(value).is_float()) {
            Some(word) => imm(word),
            None => self.reg(value),
        }
    }

    fn emit_select(&mut self, node: Value, cc: Cc, if_true: Value, if_false: Value) {
        let (result, class) = (self.def(node), self.class_for(self.legal.ty(node)));
        if self.word(if_false).is_some() && self.word(if_true).is_none() {
            let (if_true, if_false) = (self.arm(if_false), self.reg(if_true));
            self.conditional_move(result, cc.inverse(), if_true, if_false, class);
        } else {
            let (if_true, if_false) = (self.arm(if_true), self.unshared_reg(if_false));
            self.conditional_move(result, cc, if_true, if_false, class);
        }
    }

    pub fn select_value(&mut self, node: Value) {
        let &[condition, if_true, if_false] = self.legal.args(node) else { return };
        let Some((first, second)) = self.split_condition(condition) else {
            let cc = self.condition(condition);
            return self.emit_select(node, cc, if_true, if_false);
        };
        // Either of two conditions can replace the value that the result starts with.
        let needs_both = self.legal.op(condition) == Op::And;
        let (start, replacement) = if needs_both { (if_true, if_false) } else { (if_false, if_true) };
        let class = self.class_for(self.legal.ty(node));
        let (mut value, replacement) = (self.unshared_reg(start), self.arm(replacement));
        for (part, result) in [(first, self.fresh(class)), (second, self.def(node))] {
            let cc = self.condition(part);
            self.conditional_move(result, inverted_if(cc, needs_both), replacement, value, class);
            value = result.as_read();
        }
    }

    /// `node = condition ? word : 0`.
    pub fn set_cc(&mut self, node: Value, condition: Value, word: u32) {
        let result = self.def(node);
        if node != condition && !self.fits_in_flags(condition) {
            let truth = self.reg(condition);
            if word == 1 {
                self.copy(result, truth)
            } else {
                _ = self.alu(Alu::Rsb, &[result, truth], Operand2::Imm(0))
            }
            return;
        } else if word == 1 && self.zero_test_as_value(result, condition) {
            return;
        }
        let zero = self.alu_temporary(Alu::Mov, &[], Operand2::Imm(0));
        let cc = self.condition(condition);
        self.conditional_move_imm(result, cc, word, zero);
    }

    /// Whether a word is zero can be worked out from the word itself, with no register that starts as 0.
    fn zero_test_as_value(&mut self, result: Operand, condition: Value) -> bool {
        let (test, is_negated) = self.without_negation(condition);
        let (Op::Cmp(cond), &[tested, zero]) = (self.legal.op(test), self.legal.args(test)) else { return false };
        if !cond.is_equality() || self.word(zero) != Some(0) {
            return false;
        }
        let (word, is_boolean) = (self.reg(tested), self.legal.bits(tested).unsigned_max(Type::I32) == 1);
        match ((cond == Cond::Ne) != is_negated, is_boolean) {
            (true, true) => self.copy(result, word),
            (false, true) => _ = self.alu(Alu::Eor, &[result, word], Operand2::Imm(1)),
            (true, false) => {
                self.alu(Alu::Cmp, &[word], Operand2::Imm(0));
                self.conditional_move_imm(result, Cc::Ne, 1, word);
            }
            (false, false) => {
                // Only 0 has 32 leading zeros.
                let zeros = self.temporary(op::CLZ, WORD, &[word]);
                self.alu(Alu::Mov, &[result], Operand2::ByImm(zeros, Shift::Lsr, 5));
            }
        }
        true
    }

    /// `base alu term` as a select, where the term is zero unless a condition holds.
    pub fn emit_conditional_binary(&mut self, alu: Alu, node: Value, base: Value, term: Value) -> bool {
        let (condition, holds, amount) = match (self.legal.op(term), self.legal.args(term)) {
            _ if !self.cx.is_foldable(term) || self.word(base).is_some() => return false,
            (Op::ZExt, &[condition]) if self.fits_in_flags(condition) => (condition, true, Rhs::Word(1)),
            (Op::SExt, &[condition]) if self.fits_in_flags(condition) => (condition, true, Rhs::Word(u32::MAX)),
            (Op::Select, &[condition, some, zero]) if self.word(zero) == Some(0) => {
                (condition, true, self.as_rhs(some))
            }
            (Op::Select, &[condition, zero, some]) if self.word(zero) == Some(0) => {
                (condition, false, self.as_rhs(some))
            }
            _ => return false,
        };
        let (changed, unchanged) = (self.fresh(WORD), self.reg(base));
        match amount {
            Rhs::Word(word) => self.emit_with_imm(alu, changed, unchanged, word),
            Rhs::Value(amount) => {
                let operand2 = self.operand2(amount);
                self.alu(alu, &[changed, unchanged], operand2);
            }
        }
        let (cc, result) = (self.condition(condition), self.def(node));
        self.conditional_move(result, inverted_if(cc, !holds), changed.as_read(), unchanged, WORD);
        true
    }

    pub fn min_or_max(&mut self, node: Value) {
        if self.saturate(node).is_some() {
            return;
        }
        let (left, right) = self.operands(node);
        let loses = match self.legal.op(node) {
            Op::SMin => Cond::Sgt,
            Op::SMax => Cond::Slt,
            Op::UMin => Cond::Ugt,
            _ => Cond::Ult,
        };
        if loses == Cond::Slt && self.word(right) == Some(0) {
            let (result, source) = (self.def(node), self.reg(left));
            self.alu(Alu::Bic, &[result, source], Operand2::ByImm(source, Shift::Asr, 31));
        } else {
            let cc = self.compare_values(loses, left, right);
            self.emit_select(node, cc, right, left);
        }
    }

    /// `ssat` and `usat`, for a value that is clamped to a number of bits.
    fn saturate(&mut self, node: Value) -> Option<()> {
        let clamp = Clamp::of(self.legal, node).filter(|clamp| self.cx.is_foldable(clamp.inner))?;
        let (bits, is_signed) = clamp.range()?;
        let (result, [source, shift]) = (self.def(node), self.saturation_source(clamp.source));
        self.emit(
            if is_signed { op::SSAT } else { op::USAT },
            &[result, imm(bits - u32::from(is_signed)), source, shift],
        );
        Some(())
    }

    /// The register that `ssat` or `usat` reads, and the operand that shifts it.
    pub fn saturation_source(&mut self, value: Value) -> [Operand; 2] {
        match self.foldable_shift(value) {
            Some((source, Shift::Lsl, Count::Fixed(count))) => [self.reg(source), imm(count)],
            Some((source, Shift::Asr, Count::Fixed(count @ 1..))) => {
                [self.reg(source), imm(instr::SATURATION_ASR | count)]
            }
            _ => [self.reg(value), imm(0)],
        }
    }

    pub fn absolute(&mut self, node: Value) {
        let (result, source) = (self.def(node), self.reg(self.legal.arg(node, 0)));
        self.alu(Alu::Cmp, &[source], Operand2::Imm(0));
        let negated = self.alu_temporary(Alu::Rsb, &[source], Operand2::Imm(0));
        self.conditional_move(result, Cc::Mi, negated, source, WORD);
    }
}
