//! Selects what reads the flags: choices, minima and truth values. `peephole-opt` makes their arms conditional.

use super::super::code::{self, Alu, Cc, Shifter, WORD, imm};
use super::super::isa::{class, op};
use super::Selector;
use super::compare::{Right, inverted_if};
use crate::lir::{Cond, Op, Value};
use crate::mir::{Operand, RegClass};

impl Selector<'_> {
    /// `result = cc ? chosen : otherwise`.
    fn move_if(&mut self, result: Operand, cc: Cc, chosen: Operand, otherwise: Operand, class: RegClass) {
        let opcode = match (chosen, class) {
            (Operand::Imm(word), _) => return self.move_word_if(result, cc, word as u32, otherwise),
            (_, WORD) => op::MOVCCr,
            (_, class::SPR) => op::VMOVScc,
            _ => op::VMOVDcc,
        };
        let id = self.emit(opcode, &[result, otherwise, chosen]);
        code::set_condition(&mut self.func[id], cc);
    }

    fn move_word_if(&mut self, result: Operand, cc: Cc, word: u32, otherwise: Operand) {
        let (opcode, word) = match word {
            _ if code::is_rotated(word) => (op::MOVCCi, word),
            ..=0xffff => (op::MOVCCi16, word),
            _ => (op::MVNCCi, !word),
        };
        let id = self.emit(opcode, &[result, otherwise, imm(word)]);
        code::set_condition(&mut self.func[id], cc);
    }

    /// An arm of a choice: an immediate if a move can hold it.
    fn arm(&mut self, value: Value) -> Operand {
        match self.word(value).filter(|&word| code::takes_one_word(word) && !self.legal.ty(value).is_float()) {
            Some(word) => imm(word),
            None => self.reg(value),
        }
    }

    fn choose(&mut self, node: Value, cc: Cc, chosen: Value, otherwise: Value) {
        let (result, class) = (self.def(node), self.class_for(self.legal.ty(node)));
        if self.word(otherwise).is_some() && self.word(chosen).is_none() {
            let (chosen, otherwise) = (self.arm(otherwise), self.reg(chosen));
            self.move_if(result, cc.inverse(), chosen, otherwise, class);
        } else {
            let (chosen, otherwise) = (self.arm(chosen), self.private_reg(otherwise));
            self.move_if(result, cc, chosen, otherwise, class);
        }
    }

    pub fn choice(&mut self, node: Value) {
        let &[condition, chosen, otherwise] = self.legal.args(node) else { return };
        let joined = self.binary(condition, Op::And).or_else(|| self.binary(condition, Op::Or));
        let Some((first, second)) = joined.filter(|_| !self.is_one_test(condition)) else {
            let cc = self.condition(condition);
            return self.choose(node, cc, chosen, otherwise);
        };
        // Either of two conditions can overrule the value that the result starts with.
        let needs_both = self.legal.op(condition) == Op::And;
        let (start, overruling) = if needs_both { (chosen, otherwise) } else { (otherwise, chosen) };
        let class = self.class_for(self.legal.ty(node));
        let (mut value, overruling) = (self.private_reg(start), self.arm(overruling));
        for (part, result) in [(first, self.fresh(class)), (second, self.def(node))] {
            let cc = self.condition(part);
            self.move_if(result, inverted_if(cc, needs_both), overruling, value, class);
            value = result.as_read();
        }
    }

    /// `node = condition ? word : 0`.
    pub fn truth_value(&mut self, node: Value, condition: Value, word: u32) {
        let result = self.def(node);
        if node != condition && !self.is_one_test(condition) {
            let truth = self.reg(condition);
            if word == 1 {
                self.copy(result, truth)
            } else {
                _ = self.alu(Alu::Rsb, &[result, truth], Shifter::Imm(0))
            }
            return;
        }
        let zero = self.alu_temporary(Alu::Mov, &[], Shifter::Imm(0));
        let cc = self.condition(condition);
        self.move_word_if(result, cc, word, zero);
    }

    /// `base alu term` as a choice, where the term is zero unless a condition holds.
    pub fn operate_if(&mut self, alu: Alu, node: Value, base: Value, term: Value) -> bool {
        let (condition, holds, amount) = match (self.legal.op(term), self.legal.args(term)) {
            _ if !self.is_only_use(term) || self.word(base).is_some() => return false,
            (Op::ZExt, &[condition]) if self.is_one_test(condition) => (condition, true, Right::Word(1)),
            (Op::SExt, &[condition]) if self.is_one_test(condition) => (condition, true, Right::Word(u32::MAX)),
            (Op::Select, &[condition, some, zero]) if self.word(zero) == Some(0) => {
                (condition, true, self.as_right(some))
            }
            (Op::Select, &[condition, zero, some]) if self.word(zero) == Some(0) => {
                (condition, false, self.as_right(some))
            }
            _ => return false,
        };
        let (changed, unchanged) = (self.fresh(WORD), self.reg(base));
        match amount {
            Right::Word(word) => self.with_word(alu, changed, unchanged, word),
            Right::Value(amount) => {
                let shifter = self.shifter(amount);
                self.alu(alu, &[changed, unchanged], shifter);
            }
        }
        let (cc, result) = (self.condition(condition), self.def(node));
        self.move_if(result, inverted_if(cc, !holds), changed.as_read(), unchanged, WORD);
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
            self.alu(Alu::Bic, &[result, source], Shifter::ByImm(source, code::Shift::Asr, 31));
        } else {
            let cc = self.compare_values(loses, left, right);
            self.choose(node, cc, right, left);
        }
    }

    /// `ssat` and `usat`, for a value that is clamped to a number of bits.
    fn saturate(&mut self, node: Value) -> Option<()> {
        let (inner, bound) = self.operands(node);
        let (source, least, greatest) = match self.legal.op(node) {
            Op::SMax => {
                self.with_constant(inner, Op::SMin).and_then(|(source, top)| Some((source, self.word(bound)?, top)))?
            }
            Op::SMin | Op::UMin => {
                let (source, least) = self.with_constant(inner, Op::SMax)?;
                (least == 0 || self.legal.op(node) == Op::SMin).then_some((source, least, self.word(bound)?))?
            }
            _ => return None,
        };
        let bits = greatest.checked_add(1).filter(|limit| limit.is_power_of_two())?.ilog2();
        let opcode = match least {
            0 => op::USAT,
            _ if least == !greatest => op::SSAT,
            _ => return None,
        };
        let operands = [self.def(node), imm(bits), self.reg(source), imm(0)];
        self.emit(opcode, &operands);
        Some(())
    }

    pub fn absolute(&mut self, node: Value) {
        let (result, source) = (self.def(node), self.reg(self.legal.arg(node, 0)));
        self.alu(Alu::Cmp, &[source], Shifter::Imm(0));
        let negated = self.alu_temporary(Alu::Rsb, &[source], Shifter::Imm(0));
        self.move_if(result, Cc::Mi, negated, source, WORD);
    }
}
