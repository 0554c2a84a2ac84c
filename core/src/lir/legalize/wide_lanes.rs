//! Fixed-point arithmetic on vectors of words, for a target that has no 64-bit lanes.
//!
//! C writes a Q31 product as `(int64_t)a * b >> 31`, so the vectorizer makes a vector of `i64` and truncates it. Here the
//! low and the high words of such arithmetic are two whole vectors. The code for its single lanes is then dead.

use super::scalar::operation;
use super::{Legalizer, Lowered};
use crate::ir::{self, CastOp, Intrinsic};
use crate::lir::{Cond, Extension, Op, Type, Value};

/// How deeply operations may nest.
const MAX_DEPTH: u32 = 8;

/// The low and the high word of each lane.
type Words = [Value; 2];

impl Legalizer<'_> {
    /// The truncation of `wide` to `result`, if all that leads to it can be done on words.
    pub fn truncated_words(&mut self, wide: ir::Value, result: Type) -> Lowered<Option<Value>> {
        let (lane, ty) = (self.pool.scalar(self.source.type_of(wide)), result.with_lane_bits(32));
        if self.pool.int_bits(lane) != Some(64)
            || result.is_mask()
            || result.lane_bits() > 32
            || !self.b.has_vector_op(Op::SMulHigh, ty, ty)
        {
            return Ok(None);
        }
        let words = self.words(wide, ty, MAX_DEPTH)?;
        Ok(words.map(|[low, _]| self.b.resize_lanes(low, result.lane_bits(), Extension::Zero)))
    }

    fn words(&mut self, value: ir::Value, ty: Type, depth: u32) -> Lowered<Option<Words>> {
        if let Some(scalar) = self.splat_scalar(value)? {
            return Ok(Some(self.b.halves(scalar).map(|half| self.b.splat(ty, half))));
        } else if let Some(low) = self.narrow_value(value, ty, Extension::Sign)? {
            return Ok(Some([low, self.b.sign_mask(low)]));
        } else if let Some(low) = self.narrow_value(value, ty, Extension::Zero)? {
            return Ok(Some([low, self.b.int(ty, 0)]));
        }
        let (Some(data), 1..) = (self.source.definition(value), depth) else { return Ok(None) };
        let (op, &[x, y]) = (&data.op, &data.args[..]) else { return Ok(None) };
        let op = match (op, op.intrinsic()) {
            (&ir::Op::Binary(op), _) => operation(op),
            (_, Some(Intrinsic::SMin)) => Op::SMin,
            (_, Some(Intrinsic::SMax)) => Op::SMax,
            _ => return Ok(None),
        };
        match op {
            Op::Mul => self.product([x, y], ty),
            Op::LShr | Op::AShr => {
                let count = self.splat_scalar(y)?.and_then(|count| self.b.func.constant(count));
                let Some(count @ 1..64) = count else { return Ok(None) };
                Ok(self.words(x, ty, depth - 1)?.map(|words| self.shifted_right(op, words, count)))
            }
            Op::Add | Op::Sub | Op::SMin | Op::SMax => {
                let Some(x) = self.words(x, ty, depth - 1)? else { return Ok(None) };
                let Some(y) = self.words(y, ty, depth - 1)? else { return Ok(None) };
                Ok(Some(if matches!(op, Op::Add | Op::Sub) { self.sum(op, x, y) } else { self.extreme(op, x, y) }))
            }
            _ => Ok(None),
        }
    }

    fn shifted_right(&mut self, op: Op, [low, high]: Words, count: i64) -> Words {
        let b = &mut self.b;
        if count >= 32 {
            let fill = if op == Op::AShr { b.sign_mask(high) } else { b.int(b.ty(high), 0) };
            return [b.imm(op, high, count - 32), fill];
        }
        let (kept, entering) = (b.imm(Op::LShr, low, count), b.imm(Op::Shl, high, 32 - count));
        [b.binary(Op::Or, kept, entering), b.imm(op, high, count)]
    }

    /// `SMin` or `SMax`.
    fn extreme(&mut self, op: Op, x: Words, y: Words) -> Words {
        let b = &mut self.b;
        let (low_is_less, high_is_less) = (b.cmp(Cond::Ult, x[0], y[0]), b.cmp(Cond::Slt, x[1], y[1]));
        let is_tie = b.cmp(Cond::Eq, x[1], y[1]);
        let low_decides = b.binary(Op::And, is_tie, low_is_less);
        let is_less = b.binary(Op::Or, high_is_less, low_decides);
        let (if_less, otherwise) = if op == Op::SMin { (x, y) } else { (y, x) };
        [0, 1].map(|word| b.blend(is_less, if_less[word], otherwise[word]))
    }

    fn product(&mut self, [x, y]: [ir::Value; 2], ty: Type) -> Lowered<Option<Words>> {
        for (extension, high) in [(Extension::Sign, Op::SMulHigh), (Extension::Zero, Op::UMulHigh)] {
            if let Some(x) = self.narrow_value(x, ty, extension)?
                && let Some(y) = self.narrow_value(y, ty, extension)?
            {
                return Ok(Some([Op::Mul, high].map(|op| self.b.binary(op, x, y))));
            }
        }
        Ok(None)
    }

    /// `Add` or `Sub`.
    fn sum(&mut self, op: Op, x: Words, y: Words) -> Words {
        let [low, high] = [0, 1].map(|word| self.b.binary(op, x[word], y[word]));
        let carries = if op == Op::Sub { self.b.cmp(Cond::Ult, x[0], y[0]) } else { self.b.cmp(Cond::Ult, low, x[0]) };
        // A true lane is -1.
        let carries = self.b.unmasked(carries);
        [low, self.b.binary(if op == Op::Sub { Op::Add } else { Op::Sub }, high, carries)]
    }

    /// The words of which a vector of `i64` is such an extension.
    fn narrow_value(&mut self, value: ir::Value, ty: Type, extension: Extension) -> Lowered<Option<Value>> {
        if let Some(scalar) = self.splat_scalar(value)? {
            let bits = self.b.func.bits(scalar);
            let is_signed = extension == Extension::Sign;
            let width = if is_signed { bits.signed_width(Type::I64) } else { bits.unsigned_width(Type::I64) };
            let low = self.b.low(scalar);
            return Ok((width <= 32).then(|| self.b.splat(ty, low)));
        }
        let Some(data) = self.source.definition(value) else { return Ok(None) };
        let own = match data.op {
            ir::Op::Cast(CastOp::SExt) => Extension::Sign,
            ir::Op::Cast(CastOp::ZExt) => Extension::Zero,
            _ => return Ok(None),
        };
        let Some(from) = self.whole_type(self.source.type_of(data.args[0])) else { return Ok(None) };
        // A zero-extended halfword is also a sign-extended word.
        let fits = own == extension || (own == Extension::Zero && from.lane_bits() < 32);
        if !fits || from.is_mask() || from.lane_bits() > 32 {
            return Ok(None);
        }
        let narrow = self.single(data.args[0])?;
        Ok(Some(self.b.resize_lanes(narrow, 32, own)))
    }

    /// The value that every lane has.
    fn splat_scalar(&mut self, vector: ir::Value) -> Lowered<Option<Value>> {
        let lanes = self.lanes_of(vector)?;
        Ok(lanes.first().copied().filter(|&first| lanes.iter().all(|&lane| lane == first)))
    }
}
