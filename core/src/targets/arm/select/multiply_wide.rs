//! Products of 64 bits, and the parts of them that fixed-point code keeps.

use super::Selector;
use super::patterns::MULTIPLY_ACCUMULATE;
use crate::lir::{Op, Value};
use crate::mir::Opcode;
use crate::targets::arm::instr::WORD;
use crate::targets::arm::isa::op;

/// Adding this to a product rounds its high word to the nearest value.
const HALF_OF_HIGH_WORD: u32 = 1 << 31;

/// The low word and the high word of a 64-bit value.
type Words = [Value; 2];

/// The high word of `(addend << 32) ± a * b`, rounded.
struct RoundedProduct {
    factors: [Value; 2],
    addend: Value,
    subtracts: bool,
}

impl Selector<'_> {
    pub fn multiply_wide(&mut self, node: Value) {
        let (op, (a, b)) = (self.legal.op(node), self.operands(node));
        let (is_signed, has_low) =
            (matches!(op, Op::SMulWide | Op::SMulHigh), matches!(op, Op::SMulWide | Op::UMulWide));
        let high = if has_low { self.legal.result(node, 1) } else { node };
        if !self.is_used(high) {
            return self.emit_simple(op::MUL, node);
        } else if is_signed && !(has_low && self.is_used(node)) && self.subtarget.has_dsp() {
            return self.emit_node(op::SMMUL, high, &[a, b]);
        }
        let low = if has_low { self.def(node) } else { self.fresh(WORD) };
        let operands = [low, self.def(high), self.reg(a), self.reg(b)];
        self.emit(if is_signed { op::SMULL } else { op::UMULL }, &operands);
    }

    fn folds_dsp_products(&self) -> bool {
        self.cx.patterns.has(MULTIPLY_ACCUMULATE) && self.subtarget.has_dsp()
    }

    /// The operands of the node whose two results these are, if it is an `op` and they have no other user.
    fn foldable_pair(&self, [low, high]: Words, op: Op) -> Option<&'_ [Value]> {
        let args = self.foldable_operands(low, op)?;
        (high == self.legal.result(low, 1) && self.cx.is_foldable(high)).then_some(args)
    }

    /// The same, for the two factors of a product.
    fn factors(&self, words: Words, op: Op) -> Option<[Value; 2]> {
        self.foldable_pair(words, op)?.try_into().ok()
    }

    /// The node that `value` is the high word of, if the two have no other user.
    fn only_high_word_of(&self, value: Value) -> Option<Value> {
        self.foldable_operands(value, Op::Result(1)).map(|args| args[0]).filter(|&node| self.cx.use_count(node) == 0)
    }

    fn rounded_product(&self, pair: Value) -> Option<RoundedProduct> {
        let subtracts = match self.legal.op(pair) {
            Op::AddPair => false,
            Op::SubPair => true,
            _ => return None,
        };
        let orders = both_orders(self.legal.args(pair));
        orders[..if subtracts { 1 } else { 2 }].iter().find_map(|&([low, addend], product)| {
            let factors = self.factors(product, Op::SMulWide)?;
            (self.word(low) == Some(HALF_OF_HIGH_WORD)).then_some(RoundedProduct { factors, addend, subtracts })
        })
    }

    fn emit_rounded(&mut self, result: Value, RoundedProduct { factors: [a, b], addend, subtracts }: RoundedProduct) {
        match (subtracts, self.word(addend)) {
            (true, _) => self.emit_node(op::SMMLSR, result, &[a, b, addend]),
            (false, Some(0)) => self.emit_node(op::SMMULR, result, &[a, b]),
            (false, _) => self.emit_node(op::SMMLAR, result, &[a, b, addend]),
        }
    }

    /// A word and a half of another, if `value` is their product without its lowest 16 bits. The flag says whether the
    /// half is the top one.
    fn word_by_half(&self, value: Value) -> Option<(Value, Value, bool)> {
        let &[high, low, count] = self.legal.args(value) else { return None };
        if self.legal.op(value) != Op::FunnelL || self.word(count) != Some(16) {
            return None;
        }
        let [a, b] = self.factors([low, high], Op::SMulWide)?;
        [(a, b), (b, a)].into_iter().find_map(|(word, half)| {
            let (half, is_top) = self.as_half(half)?;
            Some((word, half, is_top))
        })
    }

    /// `smulwb` and `smulwt`.
    pub fn multiply_word_by_half(&mut self, node: Value) -> bool {
        if self.folds_dsp_products()
            && let Some((word, half, is_top)) = self.word_by_half(node)
        {
            self.emit_node(if is_top { op::SMULWT } else { op::SMULWB }, node, &[word, half]);
            return true;
        }
        false
    }

    /// Adds `term` to `sum`, if it is 32 bits of a wide product.
    pub fn multiply_add_part(&mut self, node: Value, sum: Value, term: Value) -> bool {
        if !self.folds_dsp_products() || !self.cx.is_foldable(term) {
            return false;
        }
        let wide = self.only_high_word_of(term);
        if let Some(product) = wide.filter(|&wide| self.legal.op(wide) == Op::SMulWide) {
            let (a, b) = self.operands(product);
            self.emit_node(op::SMMLA, node, &[a, b, sum]);
        } else if let Some((a, b)) = self.binary(term, Op::SMulHigh) {
            self.emit_node(op::SMMLA, node, &[a, b, sum]);
        } else if let Some(rounded) = wide.and_then(|pair| self.rounded_product(pair))
            && self.word(rounded.addend) == Some(0)
        {
            self.emit_rounded(node, RoundedProduct { addend: sum, ..rounded });
        } else if let Some((word, half, is_top)) = self.word_by_half(term) {
            self.emit_node(if is_top { op::SMLAWT } else { op::SMLAWB }, node, &[word, half, sum]);
        } else {
            return false;
        }
        true
    }

    /// Selects a 64-bit sum or difference together with a product in it.
    pub fn multiply_add_wide(&mut self, node: Value) -> bool {
        let high = self.legal.result(node, 1);
        if self.folds_dsp_products()
            && self.cx.use_count(node) == 0
            && let Some(rounded) = self.rounded_product(node)
        {
            self.emit_rounded(high, rounded);
            return true;
        } else if self.legal.op(node) != Op::AddPair || !self.cx.patterns.has(MULTIPLY_ACCUMULATE) {
            return false;
        }
        let found = both_orders(self.legal.args(node)).into_iter().find_map(|(sum, term)| self.accumulation(sum, term));
        let Some((opcode, [a, b], [first, second])) = found else { return false };
        let results = [self.def(node), self.def(high)];
        let sources = [self.reg(a), self.reg(b), self.unshared_reg(first), self.unshared_reg(second)];
        self.emit(opcode, &[&results[..], &sources].concat());
        true
    }

    /// The instruction that adds `term` to `sum`, its factors, and the two words that it overwrites.
    fn accumulation(&self, sum: Words, term: Words) -> Option<(Opcode, [Value; 2], Words)> {
        const OF_HALVES: [Opcode; 4] = [op::SMLALBB, op::SMLALBT, op::SMLALTB, op::SMLALTT];
        if let Some((factors, addends)) = self.product_and_two_words(sum, term) {
            return Some((op::UMAAL, factors, addends));
        } else if let Some(factors) = self.factors(term, Op::UMulWide) {
            return Some((op::UMLAL, factors, sum));
        }
        let wide = self.factors(term, Op::SMulWide);
        let [a, b] = wide.or_else(|| self.factors_before_extension(term))?;
        match self.halves_of(a, b) {
            Some((a, b, halves)) => Some((OF_HALVES[halves], [a, b], sum)),
            None => Some((op::SMLAL, wide?, sum)),
        }
    }

    /// The factors of a 32-bit product that is only sign-extended to these words.
    fn factors_before_extension(&self, [low, high]: Words) -> Option<[Value; 2]> {
        let is_only_extended = self.legal.op(low) == Op::Mul
            && self.with_constant(high, Op::AShr) == Some((low, 31))
            && self.cx.use_count(low) == 2
            && self.legal.block_of(low) == Some(self.cx.block);
        is_only_extended.then(|| self.operands(low).into())
    }

    /// The factors and the addends of `a * b + c + d`, where all four are unsigned words. It cannot overflow.
    fn product_and_two_words(&self, outer: Words, inner: Words) -> Option<([Value; 2], Words)> {
        if !self.subtarget.has_dsp() {
            return None;
        }
        let [(x, y), _] = both_orders(self.foldable_pair(inner, Op::AddPair)?);
        let as_word = |[low, high]: Words| (self.word(high) == Some(0)).then_some(low);
        [[outer, x, y], [x, y, outer], [y, x, outer]]
            .into_iter()
            .find_map(|[product, c, d]| Some((self.factors(product, Op::UMulWide)?, [as_word(c)?, as_word(d)?])))
    }
}

/// The two operands of an `AddPair` or a `SubPair`, as they stand and exchanged.
fn both_orders(args: &[Value]) -> [(Words, Words); 2] {
    let (left, right) = ([args[0], args[1]], [args[2], args[3]]);
    [(left, right), (right, left)]
}
