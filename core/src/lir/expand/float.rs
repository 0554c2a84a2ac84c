//! Floating-point operations in terms of integer ones, simpler float ones or the C library.

use crate::lir::builder::Builder;
use crate::lir::wide::Int;
use crate::lir::{Cond, Effects, FloatCond, MathFn, Op, Type, Value};

const TWO_TO_32: f64 = 4_294_967_296.0;

pub(super) fn expand(b: &mut Builder<'_>, op: Op, ty: Type, args: &[Value]) -> Value {
    let (x, y) = (args[0], args[args.len() - 1]);
    let library = |b: &mut Builder<'_>, name: &str| b.call_math(name, args, ty, Effects::None);
    match op {
        Op::Bitcast => {
            let halves = b.halves(x);
            b.op(Op::Pair, ty, &halves)
        }
        Op::Select => {
            let arms = [b.as_int(args[1]), b.as_int(args[2])];
            let chosen = b.select(x, arms[0], arms[1]);
            b.bitcast(chosen, ty)
        }
        Op::FNeg | Op::FAbs | Op::CopySign => change_sign(b, op, x, y),
        Op::FMin | Op::FMax => {
            let wins = b.fcmp(if op == Op::FMin { FloatCond::LT } else { FloatCond::GT }, x, y);
            let other_is_nan = b.fcmp(FloatCond::UNORDERED, y, y);
            let wins = b.binary(Op::Or, wins, other_is_nan);
            b.select(wins, x, y)
        }
        Op::FCmp(cond) if ![FloatCond::EQ, FloatCond::GT, FloatCond::GE, FloatCond::UNORDERED].contains(&cond) => {
            compare(b, cond, x, y)
        }
        Op::HalfToFloat => half_to_float(b, x),
        Op::FloatToHalf => float_to_half(b, x),
        Op::FloatToSigned | Op::FloatToUnsigned if ty == Type::I64 => float_to_i64(b, x, op == Op::FloatToSigned),
        Op::SignedToFloat | Op::UnsignedToFloat if b.ty(x) == Type::I64 => {
            i64_to_float(b, x, ty, op == Op::SignedToFloat)
        }
        Op::FRem => library(b, "fmod"),
        Op::Sqrt => library(b, "sqrt"),
        Op::Fma => library(b, "fma"),
        Op::Math(MathFn::Round) if b.is_native(Op::Math(MathFn::Trunc), ty, ty) => round(b, x),
        Op::Math(function) => library(b, &format!("{function:?}").to_ascii_lowercase()),
        _ => super::refuse(b, op, ty),
    }
}

/// Works on the word that holds the sign.
fn change_sign(b: &mut Builder<'_>, op: Op, x: Value, source: Value) -> Value {
    let ty = b.ty(x);
    let [bits, source] = [x, source].map(|value| b.as_int(value));
    let [word, source] = [bits, source].map(|bits| if ty == Type::F64 { b.high(bits) } else { bits });
    let (magnitude, sign) = (b.imm(Op::And, word, i32::MAX.into()), b.imm(Op::And, source, i32::MIN.into()));
    let mut changed = match op {
        Op::FNeg => b.imm(Op::Xor, word, i32::MIN.into()),
        Op::FAbs => magnitude,
        _ => b.binary(Op::Or, magnitude, sign),
    };
    if ty == Type::F64 {
        let low = b.low(bits);
        changed = b.pair(low, changed);
    }
    b.bitcast(changed, ty)
}

fn compare(b: &mut Builder<'_>, cond: FloatCond, x: Value, y: Value) -> Value {
    match cond {
        FloatCond::LT | FloatCond::LE => b.fcmp(cond.swapped(), y, x),
        _ if cond.0 == FloatCond::GT.0 | FloatCond::LT.0 => {
            let (above, below) = (b.fcmp(FloatCond::GT, x, y), b.fcmp(FloatCond::GT, y, x));
            b.binary(Op::Or, above, below)
        }
        _ => {
            let opposite = b.fcmp(cond.inverse(), x, y);
            b.not(opposite)
        }
    }
}

fn round(b: &mut Builder<'_>, x: Value) -> Value {
    let ty = b.ty(x);
    let whole = b.unary(Op::Math(MathFn::Trunc), x);
    let fraction = b.binary(Op::FSub, x, whole);
    let (fraction, half) = (b.unary(Op::FAbs, fraction), b.float(ty, 0.5));
    let (goes_on, one, zero) = (b.fcmp(FloatCond::GE, fraction, half), b.float(ty, 1.0), b.float(ty, 0.0));
    let step = b.select(goes_on, one, zero);
    let step = b.binary(Op::CopySign, step, x);
    b.binary(Op::FAdd, whole, step)
}

fn scaled(b: &mut Builder<'_>, x: Value, factor: f64) -> Value {
    let factor = b.float(b.ty(x), factor);
    b.binary(Op::FMul, x, factor)
}

fn float_to_i64(b: &mut Builder<'_>, x: Value, is_signed: bool) -> Value {
    let ty = b.ty(x);
    let magnitude = if is_signed { b.unary(Op::FAbs, x) } else { x };
    let upper = scaled(b, magnitude, 1.0 / TWO_TO_32);
    let high = b.op(Op::FloatToUnsigned, Type::I32, &[upper]);
    // Both steps are exact: the high half holds no more bits than the float.
    let taken = b.op(Op::UnsignedToFloat, ty, &[high]);
    let taken = scaled(b, taken, TWO_TO_32);
    let rest = b.binary(Op::FSub, magnitude, taken);
    let low = b.op(Op::FloatToUnsigned, Type::I32, &[rest]);
    let (whole, zero) = (b.pair(low, high), b.float(ty, 0.0));
    let is_negative = b.fcmp(FloatCond::LT, x, zero);
    if is_signed { Int::of(whole, b).negated_if(b, is_negative).top() } else { whole }
}

fn i64_to_float(b: &mut Builder<'_>, x: Value, ty: Type, is_signed: bool) -> Value {
    if ty == Type::F64 {
        let [low, high] = b.halves(x);
        let upper = b.op(if is_signed { Op::SignedToFloat } else { Op::UnsignedToFloat }, ty, &[high]);
        let (upper, lower) = (scaled(b, upper, TWO_TO_32), b.op(Op::UnsignedToFloat, ty, &[low]));
        return b.binary(Op::FAdd, upper, lower);
    }
    let magnitude = if is_signed { b.unary(Op::Abs, x) } else { x };
    let unsigned = Int::of(magnitude, b).to_float(b, ty, ty.bits());
    let (is_negative, negated) = (b.cmp_imm(Cond::Slt, x, 0), b.unary(Op::FNeg, unsigned));
    if is_signed { b.select(is_negative, negated, unsigned) } else { unsigned }
}

fn half_to_float(b: &mut Builder<'_>, half: Value) -> Value {
    let (magnitude, sign) = (b.imm(Op::And, half, 0x7fff), b.imm(Op::And, half, 0x8000));
    let moved = b.imm(Op::Shl, magnitude, 13);
    let (normal, special) = (b.imm(Op::Add, moved, (127 - 15) << 23), b.imm(Op::Or, moved, 0xff << 23));
    let tiny = b.op(Op::SignedToFloat, Type::F32, &[magnitude]);
    let tiny = scaled(b, tiny, 1.0 / f64::from(1 << 24));
    let tiny = b.as_int(tiny);
    let (is_special, is_tiny) = (b.cmp_imm(Cond::Ugt, magnitude, 0x7bff), b.cmp_imm(Cond::Ult, magnitude, 0x400));
    let bits = b.select(is_special, special, normal);
    let (bits, sign) = (b.select(is_tiny, tiny, bits), b.imm(Op::Shl, sign, 16));
    let bits = b.binary(Op::Or, bits, sign);
    b.bitcast(bits, Type::F32)
}

fn float_to_half(b: &mut Builder<'_>, x: Value) -> Value {
    let bits = b.as_int(x);
    let magnitude = b.imm(Op::And, bits, i32::MAX.into());
    // Adding nearly half a unit, and one more if the result is odd, rounds ties to even.
    let kept = b.imm(Op::LShr, magnitude, 13);
    let (odd, rebased) = (b.imm(Op::And, kept, 1), b.imm(Op::Add, magnitude, 0xfff - ((127 - 15) << 23)));
    let normal = b.binary(Op::Add, rebased, odd);
    let normal = b.imm(Op::LShr, normal, 13);
    let normal = b.imm(Op::UMin, normal, 0x7c00);
    // Beside 0.5, the last bit of an `f32` is worth as much as that of a subnormal `half`.
    let (positive, anchor) = (b.bitcast(magnitude, Type::F32), b.float(Type::F32, 0.5));
    let tiny = b.binary(Op::FAdd, positive, anchor);
    let tiny = b.as_int(tiny);
    let tiny = b.imm(Op::And, tiny, 0x7ff);
    let (is_nan, is_tiny) =
        (b.cmp_imm(Cond::Ugt, magnitude, 0xff << 23), b.cmp_imm(Cond::Ult, magnitude, (127 - 14) << 23));
    let half = b.select(is_tiny, tiny, normal);
    let (half, sign) = (b.select_imm(is_nan, 0x7e00, half), b.imm(Op::LShr, bits, 16));
    let sign = b.imm(Op::And, sign, 0x8000);
    b.binary(Op::Or, half, sign)
}
