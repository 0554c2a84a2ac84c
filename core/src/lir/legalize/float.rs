//! Floating point. `half` and `bfloat` are kept as bits, and computed with as `f32`.

use smallvec::smallvec;

use super::types::Lane;
use super::{Legalizer, Lowered};
use crate::ir::{self, FloatKind};
use crate::lir::builder::{Builder, Values};
use crate::lir::types::low_bits;
use crate::lir::wide::Int;
use crate::lir::{Cond, Extension, Flags, FloatCond, LaneType, Op, Type, Value};

impl Legalizer<'_> {
    fn computable_kind(&self, ty: ir::Type) -> Lowered<FloatKind> {
        match self.pool.float_kind(ty) {
            Some(kind) if kind.bits() <= 64 => Ok(kind),
            kind => self.unsupported(format_args!("arithmetic on `{}`", kind.map_or("this type", FloatKind::name))),
        }
    }

    /// The lane as an `f32` or `f64`.
    pub fn float_of(&mut self, lane: Lane<'_>) -> Lowered<Value> {
        Ok(match self.computable_kind(lane.ty)? {
            FloatKind::Half => self.b.op(Op::HalfToFloat, Type::F32, lane.parts),
            FloatKind::BFloat => {
                let bits = self.b.imm(Op::Shl, lane.parts[0], 16);
                self.b.bitcast(bits, Type::F32)
            }
            _ => lane.parts[0],
        })
    }

    /// An `f32` or `f64`, rounded to `ty`.
    pub fn parts_of_float(&mut self, value: Value, ty: ir::Type) -> Lowered {
        let kind = self.computable_kind(ty)?;
        let b = &mut self.b;
        if kind.bits() >= 32 {
            return Ok(smallvec![convert(b, value, if kind == FloatKind::Float { Type::F32 } else { Type::F64 })]);
        }
        let single = if b.ty(value) == Type::F64 { narrow_to_odd(b, value) } else { value };
        if kind == FloatKind::Half {
            return Ok(smallvec![b.op(Op::FloatToHalf, Type::I32, &[single])]);
        }
        let bits = b.as_int(single);
        let kept = b.imm(Op::LShr, bits, 16);
        let (odd, nearly_half) = (b.imm(Op::And, kept, 1), b.imm(Op::Add, bits, 0x7fff));
        let rounded = b.binary(Op::Add, nearly_half, odd);
        let (quiet, is_nan) = (b.imm(Op::Or, bits, 0x40_0000), b.fcmp(FloatCond::UNORDERED, single, single));
        let in_high_half = b.select(is_nan, quiet, rounded);
        Ok(smallvec![b.imm(Op::LShr, in_high_half, 16)])
    }

    /// An operation whose operands and result are floats of one type.
    pub fn float_operation(&mut self, op: Op, lanes: &[Lane<'_>], flags: Flags) -> Lowered {
        let pair = Type::vector(LaneType::F16, 2);
        let is_half = self.pool.float_kind(lanes[0].ty) == Some(FloatKind::Half);
        if op == Op::Fma
            && is_half
            && self.b.subtarget.vector_register_type(pair) == Some(pair)
            && self.b.is_native(op, pair, pair)
        {
            let args: Values = lanes.iter().map(|lane| self.b.splat(pair, lane.parts[0])).collect();
            let both = self.b.op(op, pair, &args);
            return Ok(smallvec![self.b.extract(both, 0)]);
        }
        let mut args = Values::new();
        for &lane in lanes {
            let value = self.float_of(lane)?;
            // An `f32` cannot hold enough of the sum of a 16-bit product.
            let needs_double = op == Op::Fma && self.scalar(lane.ty).bits == 16;
            args.push(if needs_double { convert(&mut self.b, value, Type::F64) } else { value });
        }
        let result = match args[..] {
            [x] => self.b.flagged(op, [x], flags),
            [x, y] => self.b.flagged(op, [x, y], flags),
            _ => self.b.op(op, self.b.ty(args[0]), &args),
        };
        self.parts_of_float(result, lanes[0].ty)
    }

    /// `FNeg`, `FAbs` or `CopySign`, which work on any float and leave its other bits alone.
    pub fn change_sign(&mut self, op: Op, lanes: &[Lane<'_>]) -> Values {
        let scalar = self.scalar(lanes[0].ty);
        if scalar.part.is_float() {
            let args: Values = lanes.iter().map(|lane| lane.parts[0]).collect();
            return smallvec![self.b.op(op, scalar.part, &args)];
        }
        let (x, source) = (self.int_of(lanes[0]), self.int_of(lanes[lanes.len() - 1]));
        let b = &mut self.b;
        let sign = Int::signed_min(b, scalar.bits);
        let flip = match op {
            Op::FNeg => sign,
            Op::FAbs => x.binary(b, Op::And, &sign),
            _ => x.binary(b, Op::Xor, &source).binary(b, Op::And, &sign),
        };
        Values::from_slice(&x.binary(b, Op::Xor, &flip).limbs)
    }

    pub fn float_to_int(&mut self, value: Value, bits: u32, is_signed: bool) -> Int {
        let b = &mut self.b;
        if bits <= 64 {
            let (ty, _) = Int::shape(bits);
            let op = if is_signed || bits < ty.bits() { Op::FloatToSigned } else { Op::FloatToUnsigned };
            return Int { bits, limbs: smallvec![b.op(op, ty, &[value])] };
        }
        let double = convert(b, value, Type::F64);
        let raw = b.as_int(double);
        let fraction = b.extend_low(raw, 52, Extension::Zero);
        let significand = b.imm(Op::Or, fraction, 1 << 52);
        let high = b.high(raw);
        let exponent = b.imm(Op::LShr, high, 20);
        let exponent = b.imm(Op::And, exponent, 0x7ff);
        let (up, down) = (b.imm(Op::Add, exponent, -1075), b.subtract_from(1075, exponent));
        let (up, down) = (b.imm(Op::SMax, up, 0), b.imm(Op::SMax, down, 0));
        let down = b.imm(Op::SMin, down, 63);
        let whole = b.binary(Op::LShr, significand, down);
        let magnitude = Int::of(whole, b).resized(b, bits, Extension::Zero).shift(b, Op::Shl, up);
        let is_negative = b.cmp_imm(Cond::Slt, high, 0);
        if is_signed { magnitude.negated_if(b, is_negative) } else { magnitude }
    }

    pub fn int_to_float(&mut self, int: &Int, to: ir::Type, is_signed: bool) -> Lowered {
        let kind = self.computable_kind(to)?;
        // Through `f32`, a `bfloat` could be rounded twice. A `half` is infinite before an `f32` is inexact.
        let ty = if matches!(kind, FloatKind::Double | FloatKind::BFloat) { Type::F64 } else { Type::F32 };
        let b = &mut self.b;
        // So could one through an `f64` that is inexact.
        let (max_direct_bits, kept) = if kind == FloatKind::BFloat { (53, 32) } else { (64, ty.bits()) };
        let value = if int.bits <= max_direct_bits {
            let word = int.extended(b, if is_signed { Extension::Sign } else { Extension::Zero }).top();
            b.op(if is_signed || int.bits < int.room() { Op::SignedToFloat } else { Op::UnsignedToFloat }, ty, &[word])
        } else if is_signed {
            let is_negative = int.is_negative(b);
            let magnitude = int.negated_if(b, is_negative);
            let magnitude = magnitude.to_float(b, ty, kept);
            let negated = b.unary(Op::FNeg, magnitude);
            b.select(is_negative, negated, magnitude)
        } else {
            int.to_float(b, ty, kept)
        };
        self.parts_of_float(value, to)
    }

    /// `llvm.fptosi.sat` and `llvm.fptoui.sat`.
    pub fn float_to_int_saturating(&mut self, value: Value, bits: u32, is_signed: bool) -> Int {
        if (2..=32).contains(&bits) && self.b.subtarget.has_saturating_conversion(self.b.ty(value)) {
            let mut word = self.float_to_int(value, 32, is_signed).top();
            let greatest = low_bits(bits - u32::from(is_signed)) as i64;
            word = self.b.imm(if is_signed { Op::SMin } else { Op::UMin }, word, greatest);
            if is_signed {
                word = self.b.imm(Op::SMax, word, !greatest);
            }
            return Int { bits, limbs: smallvec![word] };
        }
        let converted = self.float_to_int(value, bits, is_signed);
        let b = &mut self.b;
        let zero = Int::constant(b, bits, 0);
        let least = if is_signed { Int::signed_min(b, bits) } else { zero.clone() };
        let greatest = least.imm(b, Op::Xor, -1);
        let limit = 2f64.powi((bits - u32::from(is_signed)).min(1024) as i32);
        let (above, below) = (b.float(b.ty(value), limit), b.float(b.ty(value), if is_signed { -limit } else { 0.0 }));
        let (too_big, too_small) = (b.fcmp(FloatCond::GE, value, above), b.fcmp(FloatCond::LE, value, below));
        let is_nan = b.fcmp(FloatCond::UNORDERED, value, value);
        let clamped = greatest.select(b, too_big, &converted);
        let clamped = least.select(b, too_small, &clamped);
        zero.select(b, is_nan, &clamped)
    }

    /// `llvm.minimum` and `llvm.maximum`, where a NaN wins, and their `num` forms. In all, -0 is less than +0.
    pub fn ordered_extreme(&mut self, op: Op, nan_wins: bool, x: Lane<'_>, y: Lane<'_>) -> Lowered {
        let (first, second) = (self.float_of(x)?, self.float_of(y)?);
        let b = &mut self.b;
        let bits = [b.as_int(first), b.as_int(second)];
        let of_equals = b.binary(if op == Op::FMin { Op::Or } else { Op::And }, bits[0], bits[1]);
        let of_equals = b.bitcast(of_equals, b.ty(first));
        let (equal, plain) = (b.fcmp(FloatCond::EQ, first, second), b.binary(op, first, second));
        let mut result = b.select(equal, of_equals, plain);
        if nan_wins {
            let (has_nan, nan) = (b.fcmp(FloatCond::UNORDERED, first, second), b.binary(Op::FAdd, first, second));
            result = b.select(has_nan, nan, result);
        }
        self.parts_of_float(result, x.ty)
    }

    /// `llvm.is.fpclass`.
    pub fn is_of_class(&mut self, x: Lane<'_>, classes: u32) -> Lowered<Value> {
        let fraction_bits = match self.pool.float_kind(x.ty) {
            Some(FloatKind::Fp128) => 112,
            _ => [10, 7, 23, 52][self.computable_kind(x.ty)? as usize],
        };
        let x = self.int_of(x);
        let b = &mut self.b;
        let all = i128::MAX >> (128 - x.bits);
        let (magnitude, is_negative) = (x.imm(b, Op::And, all), x.is_negative(b));
        let (normal, infinite) = (1 << fraction_bits, all >> fraction_bits << fraction_bits);
        let quiet = infinite + normal / 2;
        // Each range of magnitudes, with the bits that ask for its negative and its positive members.
        let ranges = [
            (infinite + 1, quiet - 1, 0, 0),
            (quiet, all, 1, 1),
            (infinite, infinite, 2, 9),
            (normal, infinite - 1, 3, 8),
            (1, normal - 1, 4, 7),
            (0, 0, 5, 6),
        ];
        let mut found = b.int(Type::I1, 0);
        for (first, last, negative, positive) in ranges {
            let wanted = [negative, positive].map(|bit| b.int(Type::I1, (classes >> bit).into()));
            let has_sign = b.select(is_negative, wanted[0], wanted[1]);
            let within = magnitude.imm(b, Op::Add, -first).compare_imm(b, Cond::Ule, last - first);
            let matches = b.binary(Op::And, within, has_sign);
            found = b.binary(Op::Or, found, matches);
        }
        Ok(found)
    }

    /// `llvm.powi`, by repeated squaring.
    pub fn integer_power(&mut self, base: Value, exponent: Value) -> Value {
        let b = &mut self.b;
        let (one, count) = (b.float(b.ty(base), 1.0), b.unary(Op::Abs, exponent));
        let step = &mut |b: &mut Builder<'_>, state: &[Value]| {
            let (is_odd, more) = (b.zext(state[2], Type::I1), b.binary(Op::FMul, state[0], state[1]));
            let left = b.imm(Op::LShr, state[2], 1);
            let next = smallvec![b.select(is_odd, more, state[0]), b.binary(Op::FMul, state[1], state[1]), left];
            (next, b.cmp_imm(Cond::Ne, left, 0))
        };
        let mut state: Values = smallvec![one, base, count];
        if b.func.constant(count).is_none() {
            state = b.repeat(&state, step);
        } else {
            while b.func.constant(state[2]) != Some(0) {
                state = step(b, &state).0;
            }
        }
        let (is_negative, inverse) = (b.cmp_imm(Cond::Slt, exponent, 0), b.binary(Op::FDiv, one, state[0]));
        b.select(is_negative, inverse, state[0])
    }
}

fn convert(b: &mut Builder<'_>, value: Value, ty: Type) -> Value {
    if b.ty(value) == ty { value } else { b.op(Op::FloatToFloat, ty, &[value]) }
}

/// An `f64` as an `f32` whose last bit tells whether it is inexact, so that rounding it again does no harm.
fn narrow_to_odd(b: &mut Builder<'_>, double: Value) -> Value {
    let single = convert(b, double, Type::F32);
    let back = convert(b, single, Type::F64);
    let (exact, rounded) = (b.unary(Op::FAbs, double), b.unary(Op::FAbs, back));
    let (went_up, went_down) = (b.fcmp(FloatCond::GT, rounded, exact), b.fcmp(FloatCond::LT, rounded, exact));
    let is_inexact = b.binary(Op::Or, went_up, went_down);
    let (bits, excess, sticky) = (b.as_int(single), b.zext(went_up, Type::I32), b.zext(is_inexact, Type::I32));
    let cut = b.binary(Op::Sub, bits, excess);
    let odd = b.binary(Op::Or, cut, sticky);
    b.bitcast(odd, Type::F32)
}
