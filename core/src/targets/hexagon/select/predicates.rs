//! Compares, logic on predicates, and selects.
//!
//! Only the positive compares (`eq`, `gt`, `gtu`) can join a jump or feed it as a new value. So a predicate register
//! may hold the opposite of its value, and its readers invert their own sense.

use cranelift_entity::EntityRef;

use super::{Selector, by_width, imm};
use crate::lir::{Cond, FloatCond, Op, Type, Value};
use crate::mir::{Opcode, Operand, op as generic};
use crate::targets::hexagon::instructions::fits;
use crate::targets::hexagon::isa::{self, op};

/// An input of an instruction that is planned but not emitted.
#[derive(Clone, Copy)]
enum PlannedOperand {
    Reg(Value),
    Fixed(Operand),
}

/// An instruction that computes a comparison, or its opposite.
struct Compare {
    opcode: Opcode,
    inputs: [PlannedOperand; 2],
    is_inverted: bool,
}

impl Selector<'_> {
    pub(super) fn find_inverted_predicates(&mut self) {
        let legal = self.legal;
        for &block in &legal.order {
            self.cx.block = block;
            for &node in legal[block].body.iter().filter(|&&node| legal.ty(node) == Type::I1) {
                let inverted = |nth| self.is_inverted[legal.arg(node, nth).index()];
                self.is_inverted[node.index()] = match legal.op(node) {
                    Op::Cmp(cond) => self.integer_compare(node, cond).is_inverted,
                    Op::FCmp(cond) => float_cond_is_inverted(cond),
                    Op::And | Op::Or => inverted(0) && inverted(1),
                    Op::Xor => inverted(0) ^ inverted(1) ^ self.is_negation(node),
                    _ => false,
                };
            }
        }
    }

    fn is_negation(&self, node: Value) -> bool {
        self.legal.op(node) == Op::Xor && self.constant(self.legal.arg(node, 1)) == Some(1)
    }

    /// The register of an `i1`, and whether it is true when the value is.
    pub(super) fn predicate(&mut self, mut value: Value) -> (Operand, bool) {
        let sense = !self.is_inverted[value.index()];
        while self.is_negation(value) {
            value = self.legal.arg(value, 0);
        }
        (self.reg(value), sense)
    }

    /// A register that is true exactly when the value is.
    pub(super) fn true_predicate(&mut self, value: Value) -> Operand {
        match self.predicate(value) {
            (reg, true) => reg,
            (reg, false) => self.compute(op::C2_not, &[reg]),
        }
    }

    fn inputs<const N: usize>(&mut self, inputs: [PlannedOperand; N]) -> [Operand; N] {
        inputs.map(|input| match input {
            PlannedOperand::Reg(value) => self.reg(value),
            PlannedOperand::Fixed(operand) => operand,
        })
    }

    pub(super) fn select_compare(&mut self, node: Value) {
        match self.legal.op(node) {
            Op::FCmp(cond) => self.compare_floats(node, cond),
            Op::Cmp(cond) => {
                let test = self.integer_compare(node, cond);
                let inputs = self.inputs(test.inputs);
                self.define(node, test.opcode, &inputs);
            }
            _ => {}
        }
    }

    fn integer_compare(&self, node: Value, cond: Cond) -> Compare {
        use Cond::*;
        let [a, b] = self.args(node);
        let ty = self.legal.ty(a);
        if ty == Type::I32
            && let Some(test) = self.masked_compare(a, b, cond)
        {
            return test;
        }
        let (with_constant, with_word, with_pair) = match cond {
            Eq | Ne => (op::C2_cmpeqi, op::C2_cmpeq, op::C2_cmpeqp),
            _ if cond.is_signed() => (op::C2_cmpgti, op::C2_cmpgt, op::C2_cmpgtp),
            _ => (op::C2_cmpgtui, op::C2_cmpgtu, op::C2_cmpgtup),
        };
        // `a >= c` is `a > c - 1`, unless that wraps.
        let least = if cond.is_signed() { i64::from(i32::MIN) } else { 0 };
        let constant = match (cond, self.immediate(b)) {
            (Eq | Ne | Sgt | Sle | Ugt | Ule, constant) => constant,
            (_, Some(Operand::Imm(number))) if number != least => Some(imm((number as i32).wrapping_sub(1))),
            _ => None,
        };
        if let Some(constant) = constant {
            let is_inverted = matches!(cond, Ne | Sle | Ule | Slt | Ult);
            return Compare {
                opcode: with_constant,
                inputs: [PlannedOperand::Reg(a), PlannedOperand::Fixed(constant)],
                is_inverted,
            };
        }
        let inputs = if matches!(cond, Slt | Ult | Sge | Uge) { [b, a] } else { [a, b] }.map(PlannedOperand::Reg);
        let is_inverted = matches!(cond, Ne | Sle | Ule | Sge | Uge);
        Compare { opcode: by_width(ty, with_word, with_pair), inputs, is_inverted }
    }

    /// A test of some bits of a register: `(x & mask) == b`, or an unsigned compare of its low byte or half.
    fn masked_compare(&self, masked: Value, b: Value, cond: Cond) -> Option<Compare> {
        let [x, mask] = self.folded_pair(masked, Op::And)?;
        let test = |opcode, x, second, holds_if_equal: bool| {
            Some(Compare {
                opcode,
                inputs: [PlannedOperand::Reg(x), second],
                is_inverted: holds_if_equal != (cond == Cond::Eq),
            })
        };
        let number = |number: i64| PlannedOperand::Fixed(imm(number));
        let shifted_one = |value| self.folded_pair(value, Op::Shl).filter(|&[one, _]| self.constant(one) == Some(1));
        let shifted_down = self.folded_pair(x, Op::LShr).filter(|&[_, count]| self.constant(count).is_none());
        match (cond, self.constant(mask), self.constant(b)) {
            (Cond::Ugt | Cond::Ult, Some(mask @ (0xff | 0xffff)), Some(limit @ 1..128)) => {
                let opcode = if mask == 0xff { op::A4_cmpbgtui } else { op::A4_cmphgtui };
                let is_inverted = cond == Cond::Ult;
                Some(Compare {
                    opcode,
                    inputs: [PlannedOperand::Reg(x), number(limit - i64::from(is_inverted))],
                    is_inverted,
                })
            }
            _ if !cond.is_equality() => None,
            (_, Some(1), Some(0)) if shifted_down.is_some() => {
                shifted_down.and_then(|[x, bit]| test(op::S2_tstbit_r, x, PlannedOperand::Reg(bit), false))
            }
            (_, Some(mask), Some(wanted)) if (mask as u32).is_power_of_two() && (wanted == 0 || wanted == mask) => {
                test(op::S2_tstbit_i, x, number(mask.trailing_zeros().into()), wanted != 0)
            }
            (_, Some(mask @ 0..64), Some(0)) => test(op::C2_bitsclri, x, number(mask), true),
            (_, Some(0xff), Some(wanted @ 0..256)) => test(op::A4_cmpbeqi, x, number(wanted), true),
            (_, Some(0xffff), Some(wanted @ 0..128)) => test(op::A4_cmpheqi, x, number(wanted), true),
            (_, None, Some(0)) => match (shifted_one(mask), shifted_one(x)) {
                (Some([_, bit]), _) => test(op::S2_tstbit_r, x, PlannedOperand::Reg(bit), false),
                (_, Some([_, bit])) => test(op::S2_tstbit_r, mask, PlannedOperand::Reg(bit), false),
                _ => test(op::C2_bitsclr, x, PlannedOperand::Reg(mask), true),
            },
            (_, _, Some(0)) => test(op::C2_bitsclr, x, PlannedOperand::Reg(mask), true),
            _ if b == mask => test(op::C2_bitsset, x, PlannedOperand::Reg(mask), true),
            _ => None,
        }
    }

    fn compare_floats(&mut self, node: Value, cond: FloatCond) {
        let ty = self.legal.ty(self.legal.arg(node, 0));
        let [a, b] = self.regs(self.args(node));
        let equal = (by_width(ty, op::F2_sfcmpeq, op::F2_dfcmpeq), [a, b]);
        let unordered = (by_width(ty, op::F2_sfcmpuo, op::F2_dfcmpuo), [a, b]);
        let (greater, at_least) = by_width(ty, (op::F2_sfcmpgt, op::F2_sfcmpge), (op::F2_dfcmpgt, op::F2_dfcmpge));
        let (opcode, inputs) = match if float_cond_is_inverted(cond) { cond.inverse() } else { cond } {
            FloatCond::EQ => equal,
            FloatCond::GT => (greater, [a, b]),
            FloatCond::GE => (at_least, [a, b]),
            FloatCond::LT => (greater, [b, a]),
            FloatCond::LE => (at_least, [b, a]),
            FloatCond::UNORDERED => unordered,
            FloatCond(0) => {
                self.define(node, op::PS_false, &[]);
                return;
            }
            _ => (op::C2_or, [[a, b], [b, a]].map(|inputs| self.compute(greater, &inputs))),
        };
        self.define(node, opcode, &inputs);
    }

    pub(super) fn select_predicate_logic(&mut self, node: Value) {
        let logic = self.legal.op(node);
        let [(a, a_sense), (b, b_sense)] = self.args(node).map(|value| self.predicate(value));
        let (plain, with_not, dual) =
            if logic == Op::And { (op::C2_and, op::C2_andn, op::C2_or) } else { (op::C2_or, op::C2_orn, op::C2_and) };
        let (opcode, inputs) = match (a_sense, b_sense) {
            _ if logic == Op::Xor => (op::C2_xor, [a, b]),
            (true, true) => (plain, [a, b]),
            (true, false) => (with_not, [a, b]),
            (false, true) => (with_not, [b, a]),
            (false, false) => (dual, [a, b]),
        };
        self.define(node, opcode, &inputs);
    }

    /// `node` is `if_true` where the predicate `value` holds, and else 0.
    pub(super) fn widen_predicate(&mut self, node: Value, value: Value, if_true: i64) {
        if let (1, Some((Op::Cmp(cond @ (Cond::Eq | Cond::Ne)), &[a, b]))) = (if_true, self.folded(value))
            && self.legal.ty(a) == Type::I32
        {
            let forms = [[op::A4_rcmpeq, op::A4_rcmpeqi], [op::A4_rcmpneq, op::A4_rcmpneqi]];
            let constant = self.immediate(b);
            let inputs = [self.reg(a), constant.unwrap_or_else(|| self.reg(b))];
            self.define(node, forms[usize::from(cond == Cond::Ne)][usize::from(constant.is_some())], &inputs);
            return;
        }
        let (predicate, sense) = self.predicate(value);
        let [first, second] = if sense { [if_true, 0] } else { [0, if_true] }.map(imm);
        self.define(node, op::C2_muxii, &[predicate, first, second]);
    }

    pub(super) fn select_conditional(&mut self, node: Value) {
        let [condition, if_true, if_false] = self.args(node);
        let (predicate, sense) = self.predicate(condition);
        let (first, second) = if sense { (if_true, if_false) } else { (if_false, if_true) };
        match self.legal.ty(node) {
            Type::I1 => {
                let [first, second] = [first, second].map(|value| self.true_predicate(value));
                let kept = self.compute(op::C2_and, &[predicate, first]);
                self.define(node, op::C4_or_andn, &[kept, second, predicate]);
            }
            Type::I64 | Type::F64 => {
                let [first, second] = self.regs([first, second]);
                self.define(node, op::C2_vmux, &[predicate, first, second]);
            }
            _ => {
                let sides = [(true, first, second), (false, second, first)];
                for wants_operation in [true, false] {
                    for side in sides {
                        if self.select_predicated(node, predicate, side, wants_operation).is_some() {
                            return;
                        }
                    }
                }
                self.mux(node, predicate, first, second);
            }
        }
    }

    /// Starts from `otherwise`, if this is its last use, and overwrites it under the predicate. Unlike a `mux`, that can
    /// do the work of `chosen` too, and can share a packet with its compare.
    fn select_predicated(
        &mut self,
        node: Value,
        predicate: Operand,
        (sense, chosen, otherwise): (bool, Value, Value),
        wants_operation: bool,
    ) -> Option<()> {
        let operation = if wants_operation { self.conditional_operation(chosen) } else { None };
        let own_reads = operation.iter().flat_map(|(_, inputs)| inputs);
        let own_reads =
            own_reads.filter(|input| matches!(input, PlannedOperand::Reg(value) if *value == otherwise)).count();
        let is_local = self.legal.block_of(otherwise) == Some(self.cx.block);
        let is_carried = self.legal.op(otherwise) == Op::Phi && self.feeds_phi[node.index()];
        let dies = is_carried || (is_local && self.cx.use_count(otherwise) as usize == 1 + own_reads);
        let (opcode, inputs): (Opcode, &[Operand]) = match (operation, self.immediate(chosen)) {
            (Some((opcode, inputs)), _) if dies || own_reads > 0 => (opcode, &self.inputs(inputs)),
            _ if wants_operation || !dies => return None,
            (_, Some(constant)) => (op::A2_tfrsi, &[constant]),
            (_, None) => (op::A2_tfr, &[self.reg(chosen)]),
        };
        let operands: Vec<Operand> = std::iter::once(predicate).chain(inputs.iter().copied()).collect();
        let id = self.define(node, isa::predicated(opcode, sense)?, &operands);
        let otherwise = self.reg(otherwise);
        self.tie_false_value(id, otherwise);
        Some(())
    }

    /// The instruction for a value, if it can be folded and has a conditional form.
    fn conditional_operation(&self, value: Value) -> Option<(Opcode, [PlannedOperand; 2])> {
        let (operation, &[a, b]) = self.folded(value)? else { return None };
        let opcode = match (operation, self.constant(b)) {
            (Op::Add, Some(number)) if fits(op::A2_paddit, 3, number) => {
                return Some((op::A2_addi, [PlannedOperand::Reg(a), PlannedOperand::Fixed(imm(number))]));
            }
            _ if self.legal.op(a).is_leaf() => return None,
            (Op::Xor, _) => op::A2_xor,
            _ if self.legal.op(b).is_leaf() => return None,
            (Op::Add, _) => op::A2_add,
            (Op::Sub, _) => op::A2_sub,
            (Op::And, _) => op::A2_and,
            (Op::Or, _) => op::A2_or,
            _ => return None,
        };
        Some((opcode, [PlannedOperand::Reg(a), PlannedOperand::Reg(b)]))
    }

    fn mux(&mut self, node: Value, predicate: Operand, first: Value, second: Value) {
        let is_short = |constant: &Operand| constant.imm().is_some_and(|number| fits(op::C2_muxii, 3, number));
        let (opcode, first, second) = match (self.immediate(first), self.immediate(second)) {
            (Some(first), Some(second)) if is_short(&second) => (op::C2_muxii, first, second),
            (_, Some(second)) => (op::C2_muxir, self.reg(first), second),
            (Some(first), None) => (op::C2_muxri, first, self.reg(second)),
            (None, None) => (op::C2_mux, self.reg(first), self.reg(second)),
        };
        self.define(node, opcode, &[predicate, first, second]);
    }

    /// Computes the constants and predicates that the phis of the block's successors take from it.
    pub(super) fn emit_phi_inputs(&mut self) {
        for (value, reg) in std::mem::take(&mut self.phi_inputs[self.cx.block]) {
            if self.legal.op(value).is_leaf() {
                self.materialize(Operand::def(reg), value);
            } else {
                let (predicate, sense) = self.predicate(value);
                self.emit(if sense { generic::COPY } else { op::C2_not }, &[Operand::def(reg), predicate]);
            }
        }
    }
}

/// The compares of floats are false for a NaN, but for the one that asks for it.
fn float_cond_is_inverted(cond: FloatCond) -> bool {
    cond == FloatCond::UNORDERED.inverse() || (cond.holds_unordered() && cond != FloatCond::UNORDERED)
}
