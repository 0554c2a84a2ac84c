//! Fixed-point arithmetic on vectors of words, for a target that has no 64-bit lanes.
//!
//! C writes a Q31 product as `(int64_t)a * b >> 31`, so the vectorizer makes a vector of `i64` and truncates it. Here the
//! low and the high words of such a sum of products are two whole vectors. The code for its single lanes is then dead.

use super::{Legalizer, Lowered};
use crate::ir::{self, BinaryOp, CastOp};
use crate::lir::{Cond, Extension, Op, Type, Value};

/// How deeply additions may nest.
const MAX_DEPTH: u32 = 5;

/// The low and the high word of each lane.
type Words = [Value; 2];

impl Legalizer<'_> {
    /// The truncation of `shifted` to `result`, if it is a sum of products that is shifted right by a constant.
    pub fn truncated_products(&mut self, shifted: ir::Value, result: Type) -> Lowered<Option<Value>> {
        let (wide, ty) = (self.source.type_of(shifted), result.with_lane_bits(32));
        let Some(shift) = self.source.definition(shifted) else { return Ok(None) };
        let op = match shift.op {
            ir::Op::Binary(BinaryOp::LShr) => Op::LShr,
            ir::Op::Binary(BinaryOp::AShr) => Op::AShr,
            _ => return Ok(None),
        };
        if self.pool.int_bits(self.pool.scalar(wide)) != Some(64)
            || result.is_mask()
            || result.lane_bits() > 32
            || !self.b.has_vector_op(Op::SMulHigh, ty, ty)
        {
            return Ok(None);
        }
        let count = self.splat_scalar(shift.args[1])?.and_then(|count| self.b.func.constant(count));
        let Some(count @ 1..64) = count else { return Ok(None) };
        let Some([low, high]) = self.words(shift.args[0], ty, MAX_DEPTH)? else { return Ok(None) };
        let b = &mut self.b;
        let word = if count >= 32 {
            b.imm(op, high, count - 32)
        } else {
            let (low, high) = (b.imm(Op::LShr, low, count), b.imm(Op::Shl, high, 32 - count));
            b.binary(Op::Or, low, high)
        };
        Ok(Some(b.resize_lanes(word, result.lane_bits(), Extension::Zero)))
    }

    fn words(&mut self, value: ir::Value, ty: Type, depth: u32) -> Lowered<Option<Words>> {
        if let Some(scalar) = self.splat_scalar(value)? {
            return Ok(Some(self.b.halves(scalar).map(|half| self.b.splat(ty, half))));
        }
        let Some(data) = self.source.definition(value) else { return Ok(None) };
        match data.op {
            ir::Op::Binary(BinaryOp::Mul) => self.product([data.args[0], data.args[1]], ty),
            ir::Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub)) if depth > 0 => {
                let Some(x) = self.words(data.args[0], ty, depth - 1)? else { return Ok(None) };
                let Some(y) = self.words(data.args[1], ty, depth - 1)? else { return Ok(None) };
                Ok(Some(self.sum(op == BinaryOp::Sub, x, y)))
            }
            _ => Ok(match self.narrow_value(value, ty, Extension::Sign)? {
                Some(low) => Some([low, self.b.sign_mask(low)]),
                None => self.narrow_value(value, ty, Extension::Zero)?.map(|low| [low, self.b.int(ty, 0)]),
            }),
        }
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

    fn sum(&mut self, subtracts: bool, x: Words, y: Words) -> Words {
        let (op, opposite) = if subtracts { (Op::Sub, Op::Add) } else { (Op::Add, Op::Sub) };
        let [low, high] = [0, 1].map(|word| self.b.binary(op, x[word], y[word]));
        let carries = if subtracts { self.b.cmp(Cond::Ult, x[0], y[0]) } else { self.b.cmp(Cond::Ult, low, x[0]) };
        // A true lane is -1.
        let carries = self.b.unmasked(carries);
        [low, self.b.binary(opposite, high, carries)]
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
