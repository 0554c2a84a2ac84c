//! Sums and shifts of integers that take several registers.

use super::Selector;
use crate::lir::Value;
use crate::mir::Operand;
use crate::targets::arm::instr::{Alu, Cc, Operand2, Shift, WORD};

impl Selector<'_> {
    /// `first` is for the lowest word, and `later` takes the carry in. Unused words at the top are left out.
    pub fn carry_chain(&mut self, node: Value, [first, later]: [Alu; 2]) {
        let legal = self.legal;
        let (x, y) = legal.args(node).split_at(legal.args(node).len() / 2);
        let last = (0..x.len()).rfind(|&at| self.is_used(legal.result(node, at))).unwrap_or(0);
        for at in 0..=last {
            let result = self.def(legal.result(node, at));
            let id = self.emit_binary(if at == 0 { first } else { later }, &[result], x[at], y[at]);
            if at < last {
                self.set_s_bit(id);
            }
        }
    }

    /// Bits leave the `source` word for the `receiver`. A shift by a register takes the low byte of its count, and moves
    /// every bit out if that is 32 or more. So of the shifts by `32 - count` and `count - 32`, the negative one gives 0.
    pub fn shift_pair(&mut self, node: Value, shift: Shift) {
        let &[low, high, count] = self.legal.args(node) else { return };
        let words = [(low, node), (high, self.legal.result(node, 1))];
        let ([(source, emptied), (receiver, filled)], along, back) = match shift {
            Shift::Lsl => (words, Shift::Lsl, Shift::Lsr),
            _ => ([words[1], words[0]], Shift::Lsr, Shift::Lsl),
        };
        let (source, count) = (self.reg(source), self.reg(count));
        if self.is_used(filled) {
            let rest = self.alu_temporary(Alu::Rsb, &[count], Operand2::Imm(32));
            let crossing = Operand2::ByReg(source, back, rest);
            let near = if self.word(receiver) == Some(0) {
                self.alu_temporary(Alu::Mov, &[], crossing)
            } else {
                let receiver = self.reg(receiver);
                let own = self.alu_temporary(Alu::Mov, &[], Operand2::ByReg(receiver, along, count));
                self.alu_temporary(Alu::Orr, &[own], crossing)
            };
            self.shift_beyond_word(filled, near, source, shift, count);
        }
        if self.is_used(emptied) {
            let result = self.def(emptied);
            self.alu(Alu::Mov, &[result], Operand2::ByReg(source, shift, count));
        }
    }

    /// `near` is the result for a count of up to 32.
    fn shift_beyond_word(&mut self, value: Value, near: Operand, source: Operand, shift: Shift, count: Operand) {
        let (excess, result) = (self.fresh(WORD), self.def(value));
        let subtraction = self.alu(Alu::Sub, &[excess, count], Operand2::Imm(32));
        let far = Operand2::ByReg(source, shift, excess.as_read());
        if shift == Shift::Asr {
            // For a negative count this shift gives the sign, not 0.
            self.set_s_bit(subtraction);
            let far = self.alu_temporary(Alu::Mov, &[], far);
            self.conditional_move(result, Cc::Pl, far, near, WORD);
        } else {
            self.alu(Alu::Orr, &[result, near], far);
        }
    }
}
