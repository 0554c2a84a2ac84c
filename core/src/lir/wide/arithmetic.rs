//! Sums and products of integers that have several limbs.

use smallvec::smallvec;

use super::Int;
use crate::lir::{Builder, Cond, Op, Type, Value, Values};

impl Int {
    pub(super) fn sum(&self, b: &mut Builder<'_>, op: Op, other: &Int) -> Int {
        let last = self.limbs.len() - 1;
        let chain = if op == Op::Add { Op::AddChain } else { Op::SubChain };
        let is_constant = |int: &Int| int.limbs.iter().all(|&limb| b.func.constant(limb).is_some());
        if last > 0 && !(is_constant(self) && is_constant(other)) && b.is_native(chain, Type::I32, Type::I32) {
            return self.carry_chain(b, chain, other);
        }
        let mut result = self.clone();
        let mut carry = None;
        for (index, (&x, &y)) in self.limbs.iter().zip(&other.limbs).enumerate() {
            let partial = b.binary(op, x, y);
            let carried = carry.map(|carry| b.zext(carry, Type::I64));
            let total = carried.map_or(partial, |carried| b.binary(op, partial, carried));
            result.limbs[index] = total;
            if index < last {
                let cond = if op == Op::Add { Cond::Ult } else { Cond::Ugt };
                let (first, second) = (b.cmp(cond, partial, x), b.cmp(cond, total, partial));
                carry = Some(b.binary(Op::Or, first, second));
            }
        }
        result
    }

    /// Words at either end that nothing changes stay out of the chain.
    fn carry_chain(&self, b: &mut Builder<'_>, chain: Op, other: &Int) -> Int {
        let (mut x, y) = (self.words(b), other.words(b));
        let Some(start) = y.iter().position(|&word| !is_zero(b, word)) else { return self.clone() };
        let end = match (0..x.len()).rfind(|&at| !is_zero(b, x[at]) || !is_zero(b, y[at])) {
            Some(highest) if chain == Op::AddChain => x.len().min(highest + 2),
            _ => x.len(),
        };
        let node = b.emit_many(chain, &vec![Type::I32; end - start], &[&x[start..end], &y[start..end]].concat());
        for (nth, word) in x[start..end].iter_mut().enumerate() {
            *word = b.func.result(node, nth);
        }
        self.with_words(b, &x)
    }

    /// Long multiplication by words. A product of two words plus two more words always fits in 64 bits.
    pub(super) fn product(&self, b: &mut Builder<'_>, other: &Int) -> Int {
        if self.limbs.len() == 1 {
            return self.with([b.binary(Op::Mul, self.top(), other.top())]);
        }
        let (x, y, zero) = (self.words(b), other.words(b), b.word(0));
        let last = x.len() - 1;
        let mut total: Values = smallvec![zero; x.len()];
        for (row, &factor) in y.iter().enumerate() {
            if is_zero(b, factor) {
                continue;
            }
            let (wide_factor, mut carry) = (b.zext(factor, Type::I64), zero);
            for at in row..last {
                let [word, earlier, carried] = [x[at - row], total[at], carry].map(|word| b.zext(word, Type::I64));
                let product = b.binary(Op::Mul, word, wide_factor);
                let sum = [earlier, carried].into_iter().fold(product, |sum, term| b.binary(Op::Add, sum, term));
                [total[at], carry] = b.halves(sum);
            }
            let product = b.binary(Op::Mul, x[last - row], factor);
            total[last] = [total[last], carry].into_iter().fold(product, |sum, term| b.binary(Op::Add, sum, term));
        }
        self.with_words(b, &total)
    }

    /// The words that hold some of its bits, lowest first.
    fn words(&self, b: &mut Builder<'_>) -> Values {
        self.limbs.iter().flat_map(|&limb| b.halves(limb)).take(self.bits.div_ceil(32) as usize).collect()
    }

    fn with_words(&self, b: &mut Builder<'_>, words: &[Value]) -> Int {
        let spare = b.word(0);
        self.with(words.chunks(2).map(|halves| b.pair(halves[0], halves.get(1).copied().unwrap_or(spare))))
    }
}

fn is_zero(b: &Builder<'_>, word: Value) -> bool {
    b.func.constant(word) == Some(0)
}
