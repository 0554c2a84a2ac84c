//! Integers of any width, as operations on legal values.

mod arithmetic;

use smallvec::{SmallVec, smallvec};

use super::builder::{Builder, Values};
use super::{Cond, Extension, Op, Type, Value};

/// An integer in one `i32`, or in `i64` limbs from the lowest up. The bits above its width hold anything.
#[derive(Clone, Debug)]
pub(super) struct Int {
    pub bits: u32,
    pub limbs: SmallVec<[Value; 2]>,
}

impl Int {
    /// The type of each limb, and how many there are.
    pub fn shape(bits: u32) -> (Type, usize) {
        if bits <= 32 { (Type::I32, 1) } else { (Type::I64, bits.div_ceil(64) as usize) }
    }

    pub fn of(value: Value, b: &Builder<'_>) -> Int {
        Int { bits: b.ty(value).bits(), limbs: smallvec![value] }
    }

    pub fn constant(b: &mut Builder<'_>, bits: u32, value: i128) -> Int {
        let (ty, count) = Int::shape(bits);
        Int { bits, limbs: (0..count).map(|index| b.int(ty, (value >> (64 * index).min(127)) as i64)).collect() }
    }

    /// Only the sign bit set.
    pub fn signed_min(b: &mut Builder<'_>, bits: u32) -> Int {
        let mut least = Int::constant(b, bits, 0);
        *least.top_mut() = b.int(Int::shape(bits).0, -1 << ((bits - 1) % 64));
        least
    }

    /// The one value that holds it, if it has the exact width of a legal type.
    pub fn whole(&self) -> Option<Value> {
        if matches!(self.bits, 32 | 64) { Some(self.limbs[0]) } else { None }
    }

    pub fn top(&self) -> Value {
        self.limbs[self.limbs.len() - 1]
    }

    fn top_mut(&mut self) -> &mut Value {
        let last = self.limbs.len() - 1;
        &mut self.limbs[last]
    }

    /// How many bits of the highest limb count.
    fn top_bits(&self) -> u32 {
        (self.bits - 1) % 64 + 1
    }

    /// The bits of all limbs.
    pub fn room(&self) -> u32 {
        if self.bits <= 32 { 32 } else { 64 * self.limbs.len() as u32 }
    }

    fn with(&self, limbs: impl IntoIterator<Item = Value>) -> Int {
        Int { bits: self.bits, limbs: limbs.into_iter().collect() }
    }

    /// Whether the spare bits are known to be filled in this way.
    pub fn is_extended(&self, b: &Builder<'_>, extension: Extension) -> bool {
        let (ty, known) = (b.ty(self.top()), b.func.bits(self.top()));
        self.top_bits() >= if extension == Extension::Zero { known.unsigned_width(ty) } else { known.signed_width(ty) }
    }

    /// The same number with its spare bits filled.
    pub fn extended(&self, b: &mut Builder<'_>, extension: Extension) -> Int {
        let mut filled = self.clone();
        *filled.top_mut() = b.extend_low(self.top(), self.top_bits(), extension);
        filled
    }

    pub fn resized(&self, b: &mut Builder<'_>, bits: u32, extension: Extension) -> Int {
        let (ty, count) = Int::shape(bits);
        let mut limbs = if bits > self.bits { self.extended(b, extension).limbs } else { self.limbs.clone() };
        limbs[0] = b.resize(limbs[0], ty, extension);
        if count > limbs.len() {
            let fill = if extension == Extension::Sign { b.sign_mask(limbs[limbs.len() - 1]) } else { b.int(ty, 0) };
            limbs.resize(count, fill);
        }
        limbs.truncate(count);
        Int { bits, limbs }
    }

    /// The low 32 bits, zero-extended if there are fewer.
    pub fn to_word(&self, b: &mut Builder<'_>) -> Value {
        self.resized(b, 32, Extension::Zero).limbs[0]
    }

    pub fn is_negative(&self, b: &mut Builder<'_>) -> Value {
        let top = self.extended(b, Extension::Sign).top();
        b.cmp_imm(Cond::Slt, top, 0)
    }

    pub fn compare(&self, b: &mut Builder<'_>, cond: Cond, other: &Int) -> Value {
        // Sign extension keeps the unsigned order too, so it serves where it is free.
        let is_free = |int: &Int, extension| b.func.constant(int.top()).is_some() || int.is_extended(b, extension);
        let are_free = |extension| is_free(self, extension) && is_free(other, extension);
        let signed = cond.is_signed() || (!are_free(Extension::Zero) && are_free(Extension::Sign));
        let extension = if signed { Extension::Sign } else { Extension::Zero };
        let (x, y) = (self.extended(b, extension), other.extended(b, extension));
        let last = x.limbs.len() - 1;
        let mut outcome = b.cmp(if last == 0 { cond } else { cond.unsigned() }, x.limbs[0], y.limbs[0]);
        for index in 1..=last {
            let (x, y) = (x.limbs[index], y.limbs[index]);
            let here = b.cmp(if index == last { cond } else { cond.unsigned() }, x, y);
            outcome = match cond {
                Cond::Eq => b.binary(Op::And, outcome, here),
                Cond::Ne => b.binary(Op::Or, outcome, here),
                _ => {
                    let same = b.cmp(Cond::Eq, x, y);
                    b.select(same, outcome, here)
                }
            };
        }
        outcome
    }

    pub fn compare_imm(&self, b: &mut Builder<'_>, cond: Cond, value: i128) -> Value {
        let other = Int::constant(b, self.bits, value);
        self.compare(b, cond, &other)
    }

    /// `condition ? self : other`.
    pub fn select(&self, b: &mut Builder<'_>, condition: Value, other: &Int) -> Int {
        self.with(self.limbs.iter().zip(&other.limbs).map(|(&x, &y)| b.select(condition, x, y)))
    }

    pub fn negated(&self, b: &mut Builder<'_>) -> Int {
        Int::constant(b, self.bits, 0).binary(b, Op::Sub, self)
    }

    pub fn negated_if(&self, b: &mut Builder<'_>, condition: Value) -> Int {
        self.negated(b).select(b, condition, self)
    }

    /// Any operation of LLVM on two integers of one width, or a minimum or maximum.
    pub fn binary(&self, b: &mut Builder<'_>, op: Op, other: &Int) -> Int {
        let is_signed = matches!(op, Op::SDiv | Op::SRem | Op::SMin | Op::SMax);
        let extension = if is_signed { Extension::Sign } else { Extension::Zero };
        match op {
            Op::Shl | Op::LShr | Op::AShr => {
                let count = other.to_word(b);
                self.shift(b, op, count)
            }
            Op::And | Op::Or | Op::Xor => {
                self.with((0..self.limbs.len()).map(|at| b.binary(op, self.limbs[at], other.limbs[at])))
            }
            Op::Add | Op::Sub => self.sum(b, op, other),
            Op::Mul => self.product(b, other),
            _ if self.limbs.len() == 1 => {
                let (x, y) = (self.extended(b, extension), other.extended(b, extension));
                self.with([b.binary(op, x.top(), y.top())])
            }
            _ if op.is_division() => self.divide_bit_by_bit(b, op, other),
            _ => {
                let cond = if matches!(op, Op::SMin | Op::UMin) { Cond::Slt } else { Cond::Sgt };
                let wins = self.compare(b, if is_signed { cond } else { cond.unsigned() }, other);
                self.select(b, wins, other)
            }
        }
    }

    pub fn imm(&self, b: &mut Builder<'_>, op: Op, value: i128) -> Int {
        let other = Int::constant(b, self.bits, value);
        self.binary(b, op, &other)
    }

    /// `count` is an `i32`.
    pub fn shift(&self, b: &mut Builder<'_>, op: Op, count: Value) -> Int {
        let extension = if op == Op::AShr { Extension::Sign } else { Extension::Zero };
        let mut x = if op == Op::Shl { self.clone() } else { self.extended(b, extension) };
        let length = x.limbs.len();
        if length == 1 {
            return self.with([b.binary(op, x.top(), count)]);
        }
        let fill = if op == Op::AShr { b.sign_mask(x.top()) } else { b.int(Type::I64, 0) };
        let neighbour = |x: &Int, index: usize, distance: usize| {
            let from = if op == Op::Shl { index.wrapping_sub(distance) } else { index + distance };
            x.limbs.get(from).copied().unwrap_or(fill)
        };
        // First by whole limbs, one bit of the count at a time.
        for distance in (0..).map(|bit| 1 << bit).take_while(|&distance| distance < length) {
            let bit = b.imm(Op::And, count, 64 * distance as i64);
            let moves = b.cmp_imm(Cond::Ne, bit, 0);
            x = x.with((0..length).map(|index| b.select(moves, neighbour(&x, index, distance), x.limbs[index])));
        }
        let within = b.imm(Op::And, count, 63);
        x.with((0..length).map(|index| match (op, x.limbs[index], neighbour(&x, index, 1)) {
            (_, limb, next) if next == fill && limb != fill && (op != Op::AShr || index == length - 1) => {
                b.binary(op, limb, within)
            }
            (Op::Shl, limb, below) => b.op(Op::FunnelL, Type::I64, &[limb, below, count]),
            (_, limb, above) => b.op(Op::FunnelR, Type::I64, &[above, limb, count]),
        }))
    }

    pub fn shift_imm(&self, b: &mut Builder<'_>, op: Op, count: u32) -> Int {
        let count = b.word(count.into());
        self.shift(b, op, count)
    }

    /// Long division, in a loop that makes one bit of the quotient in each iteration.
    pub fn divide_bit_by_bit(&self, b: &mut Builder<'_>, op: Op, divisor: &Int) -> Int {
        let is_quotient = matches!(op, Op::SDiv | Op::UDiv);
        if matches!(op, Op::SDiv | Op::SRem) {
            let signs = [self.is_negative(b), divisor.is_negative(b)];
            let (x, y) = (self.negated_if(b, signs[0]), divisor.negated_if(b, signs[1]));
            let magnitude = x.divide_bit_by_bit(b, if is_quotient { Op::UDiv } else { Op::URem }, &y);
            let is_negative = if is_quotient { b.binary(Op::Xor, signs[0], signs[1]) } else { signs[0] };
            return magnitude.negated_if(b, is_negative);
        }
        let (bits, length) = (self.room(), self.limbs.len());
        let divisor = divisor.resized(b, bits, Extension::Zero);
        let mut start = Values::from_slice(&self.extended(b, Extension::Zero).limbs);
        start.extend(Int::constant(b, bits, 0).limbs);
        start.push(b.word(bits.into()));
        let end = b.repeat(&start, &mut |b, state| {
            // The quotient's bits come in as the dividend's go out.
            let (dividend, rest) = (Int { bits, limbs: state[..length].into() }, &state[length..2 * length]);
            let brought_down = dividend.shift_imm(b, Op::LShr, bits - 1);
            let rest = Int { bits, limbs: rest.into() }.shift_imm(b, Op::Shl, 1).binary(b, Op::Or, &brought_down);
            let fits = rest.compare(b, Cond::Uge, &divisor);
            let digit = Int { bits: 32, limbs: smallvec![b.zext(fits, Type::I32)] }.resized(b, bits, Extension::Zero);
            let mut next = Values::from_slice(&dividend.shift_imm(b, Op::Shl, 1).binary(b, Op::Or, &digit).limbs);
            next.extend(rest.binary(b, Op::Sub, &divisor).select(b, fits, &rest).limbs);
            let left = b.imm(Op::Add, state[2 * length], -1);
            next.push(left);
            (next, b.cmp_imm(Cond::Ne, left, 0))
        });
        self.with(end[if is_quotient { 0 } else { length }..][..length].iter().copied())
    }

    /// `LeadingZeros`, `TrailingZeros` or `CountOnes`, as an `i32`.
    pub fn count(&self, b: &mut Builder<'_>, op: Op) -> Value {
        let spare = self.room() - self.bits;
        let mut x = if op == Op::TrailingZeros { self.clone() } else { self.extended(b, Extension::Zero) };
        if op == Op::TrailingZeros {
            if spare > 0 {
                *x.top_mut() = b.imm(Op::Or, x.top(), 1 << self.top_bits());
            }
            x.limbs.reverse();
        }
        let mut total = b.op(op, Type::I32, &[x.limbs[0]]);
        for &limb in &x.limbs[1..] {
            let here = b.op(op, Type::I32, &[limb]);
            total = if op == Op::CountOnes {
                b.binary(Op::Add, total, here)
            } else {
                let (is_zero, beyond) = (b.cmp_imm(Cond::Eq, limb, 0), b.imm(Op::Add, total, 64));
                b.select(is_zero, beyond, here)
            };
        }
        b.imm(Op::Add, total, if op == Op::LeadingZeros { -i64::from(spare) } else { 0 })
    }

    /// An unsigned integer as a float, by a conversion of only its leading `kept` bits, which are 32 or 64. With more
    /// of them than `ty` has, that gives the nearest float. With fewer, it gives one that a narrower type rounds rightly.
    pub fn to_float(&self, b: &mut Builder<'_>, ty: Type, kept: u32) -> Value {
        let (fraction_bits, bias) = if ty == Type::F32 { (23, 127) } else { (52, 1023) };
        let x = self.resized(b, self.room(), Extension::Zero);
        let zeros = x.count(b, Op::LeadingZeros);
        let excess = b.subtract_from(i64::from(x.bits - kept), zeros);
        let excess = b.imm(Op::SMax, excess, 0);
        let leading = x.shift(b, Op::LShr, excess);
        // The lowest bit stands for all that were cut off, which is enough to round rightly.
        let is_inexact = leading.shift(b, Op::Shl, excess).compare(b, Cond::Ne, &x);
        let leading = leading.resized(b, kept, Extension::Zero).top();
        let sticky = b.zext(is_inexact, b.ty(leading));
        let leading = b.binary(Op::Or, leading, sticky);
        let unscaled = b.op(Op::UnsignedToFloat, ty, &[leading]);
        let exponent = b.imm(Op::UMin, excess, bias);
        let exponent = b.imm(Op::Add, exponent, bias);
        let exponent = b.zext(exponent, ty.as_int());
        let scale = b.imm(Op::Shl, exponent, fraction_bits);
        let scale = b.bitcast(scale, ty);
        b.binary(Op::FMul, unscaled, scale)
    }

    /// `ByteSwap` or `BitReverse`.
    pub fn reversed(&self, b: &mut Builder<'_>, op: Op) -> Int {
        let whole = Int { bits: self.room(), limbs: self.limbs.iter().rev().map(|&limb| b.unary(op, limb)).collect() };
        self.with(whole.shift_imm(b, Op::LShr, self.room() - self.bits).limbs)
    }

    /// `self:low` shifted by `count` modulo the width: the high half for a left shift, else the low half.
    pub fn funnel(&self, b: &mut Builder<'_>, is_left: bool, low: &Int, count: &Int) -> Int {
        if let (Some(high), Some(low)) = (self.whole(), low.whole()) {
            let args = [high, low, count.to_word(b)];
            return self.with([b.op(if is_left { Op::FunnelL } else { Op::FunnelR }, b.ty(high), &args)]);
        }
        let count = match self.bits.is_power_of_two() {
            true => count.imm(b, Op::And, i128::from(self.bits) - 1).to_word(b),
            false => count.imm(b, Op::URem, self.bits.into()).to_word(b),
        };
        // In two steps, because the other count may be the whole width.
        let rest = b.subtract_from(i64::from(self.bits) - 1, count);
        let (upper, lower) = match is_left {
            true => (self.shift(b, Op::Shl, count), low.shift_imm(b, Op::LShr, 1).shift(b, Op::LShr, rest)),
            false => (self.shift_imm(b, Op::Shl, 1).shift(b, Op::Shl, rest), low.shift(b, Op::LShr, count)),
        };
        upper.binary(b, Op::Or, &lower)
    }

    /// The wrapped result of `Add`, `Sub` or `Mul`, and whether it wrapped.
    pub fn overflowing(&self, b: &mut Builder<'_>, op: Op, extension: Extension, other: &Int) -> (Int, Value) {
        if op == Op::Mul {
            let (x, y) = (self.resized(b, 2 * self.bits, extension), other.resized(b, 2 * self.bits, extension));
            let exact = x.binary(b, op, &y);
            let low = exact.resized(b, self.bits, extension);
            let high = exact.shift_imm(b, Op::LShr, self.bits).resized(b, self.bits, extension);
            let expected = match extension {
                Extension::Zero => Int::constant(b, self.bits, 0),
                Extension::Sign => low.shift_imm(b, Op::AShr, self.bits - 1),
            };
            return (low, high.compare(b, Cond::Ne, &expected));
        }
        let result = self.binary(b, op, other);
        let wrapped = match (extension, op) {
            (Extension::Zero, Op::Add) => result.compare(b, Cond::Ult, self),
            (Extension::Zero, _) => self.compare(b, Cond::Ult, other),
            _ => {
                let flipped = self.binary(b, Op::Xor, &result);
                let could = other.binary(b, Op::Xor, if op == Op::Add { &result } else { self });
                flipped.binary(b, Op::And, &could).is_negative(b)
            }
        };
        (result, wrapped)
    }

    /// `Add`, `Sub` or `Shl`, giving the nearest number that fits.
    pub fn saturating(&self, b: &mut Builder<'_>, op: Op, extension: Extension, other: &Int) -> Int {
        let is_signed = extension == Extension::Sign;
        if op != Op::Shl && self.bits < 31 {
            let (x, y) = (self.extended(b, extension), other.extended(b, extension));
            let exact = b.binary(op, x.top(), y.top());
            let limit = 1 << (self.bits - u32::from(is_signed));
            let below = if is_signed || op == Op::Add { b.imm(Op::SMin, exact, limit - 1) } else { exact };
            return self.with([b.imm(Op::SMax, below, if is_signed { -limit } else { 0 })]);
        }
        let (result, wrapped) = if op == Op::Shl {
            let result = self.binary(b, op, other);
            let back = result.binary(b, if is_signed { Op::AShr } else { Op::LShr }, other);
            (result, back.compare(b, Cond::Ne, self))
        } else {
            self.overflowing(b, op, extension, other)
        };
        let limit = if is_signed {
            let greatest = Int::signed_min(b, self.bits).imm(b, Op::Xor, -1);
            self.shift_imm(b, Op::AShr, self.bits - 1).binary(b, Op::Xor, &greatest)
        } else {
            Int::constant(b, self.bits, if op == Op::Sub { 0 } else { -1 })
        };
        limit.select(b, wrapped, &result)
    }
}
