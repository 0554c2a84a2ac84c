//! Rules for `i64` values that are made of, or fit in, 32-bit halves.

use super::with_constant;
use crate::lir::{Builder, Extension, Op, Type, Value};

/// How two `i64` values both follow from their low halves, if they do.
pub(super) fn common_extension(b: &Builder<'_>, x: Value, y: Value) -> Option<Extension> {
    if b.ty(x) != Type::I64 {
        return None;
    }
    let both = b.func.bits(x).common(b.func.bits(y));
    if both.unsigned_width(Type::I64) <= 32 {
        Some(Extension::Zero)
    } else {
        if both.signs > 32 { Some(Extension::Sign) } else { None }
    }
}

/// `op` on the low halves, extended again.
pub(super) fn narrowed(b: &mut Builder<'_>, op: Op, x: Value, y: Value, extension: Extension) -> Value {
    let (x, y) = (b.low(x), b.low(y));
    let result = b.binary(op, x, y);
    b.resize(result, Type::I64, extension)
}

/// Whether its halves are at hand without any operation.
pub(super) fn is_split(b: &Builder<'_>, value: Value) -> bool {
    b.ty(value) == Type::I64 && matches!(b.func.op(value), Op::Pair | Op::ZExt | Op::Const(_))
}

pub(super) fn half(b: &mut Builder<'_>, op: Op, x: Value) -> Option<Value> {
    match (b.func.op(x), op) {
        (Op::Undef, _) => Some(b.undef(Type::I32)),
        (Op::Pair | Op::ZExt | Op::SExt, Op::Low) => Some(b.func.arg(x, 0)),
        (Op::Pair, _) => Some(b.func.arg(x, 1)),
        (Op::ZExt, _) => Some(b.word(0)),
        (Op::SExt, _) => Some(b.sign_mask(b.func.arg(x, 0))),
        _ => None,
    }
}

pub(super) fn pair(b: &mut Builder<'_>, ty: Type, low: Value, high: Value) -> Option<Value> {
    if b.func.op(low) == Op::Low && b.func.op(high) == Op::High {
        let whole = b.func.arg(low, 0);
        return if whole == b.func.arg(high, 0) && b.ty(whole) == ty { Some(whole) } else { None };
    }
    if ty != Type::I64 || b.splits_i64() {
        return None;
    }
    if b.func.constant(high) == Some(0) {
        return Some(b.op(Op::ZExt, ty, &[low]));
    }
    if with_constant(b.func, high, Op::AShr) == Some((low, 31)) { Some(b.op(Op::SExt, ty, &[low])) } else { None }
}

pub(super) fn extend(b: &mut Builder<'_>, op: Op, ty: Type, x: Value) -> Option<Value> {
    if ty == Type::I32 {
        // The test of a value that is already 0 or 1.
        let (tested, _) = with_constant(b.func, x, Op::Cmp(crate::lir::Cond::Ne)).filter(|&(_, other)| other == 0)?;
        return if op == Op::ZExt && b.ty(tested) == ty && b.func.bits(tested).unsigned_max(ty) == 1 {
            Some(tested)
        } else {
            None
        };
    }
    if b.func.op(x) == Op::Low && b.ty(b.func.arg(x, 0)) == ty {
        let whole = b.func.arg(x, 0);
        let bits = b.func.bits(whole);
        if if op == Op::ZExt { bits.unsigned_width(ty) <= 32 } else { bits.signs > 32 } {
            return Some(whole);
        }
    }
    None
}

/// A bitwise operation, half by half, where that leaves at most one operation.
pub(super) fn bitwise(b: &mut Builder<'_>, op: Op, x: Value, y: Value) -> Option<Value> {
    if b.ty(x) != Type::I64 {
        return None;
    }
    let is_trivial = |half: u64| half == 0 || (half == 0xffff_ffff && op != Op::Xor);
    let trivial_halves = |value: Value| match b.func.constant(value) {
        Some(bits) => [is_trivial(bits as u64 & 0xffff_ffff), is_trivial(bits as u64 >> 32)],
        None if is_split(b, value) => {
            [b.func.bits(value).zero as u32 == u32::MAX, b.func.bits(value).zero >> 32 == 0xffff_ffff]
        }
        None => [false; 2],
    };
    let (of_x, of_y) = (trivial_halves(x), trivial_halves(y));
    let (low_free, high_free) = (of_x[0] || of_y[0], of_x[1] || of_y[1]);
    let clears_high = op == Op::And && (b.func.bits(x).zero | b.func.bits(y).zero) >> 32 == 0xffff_ffff && high_free;
    if !(clears_high || (is_split(b, x) && is_split(b, y) && (low_free || high_free))) {
        return None;
    }
    let ([x_low, x_high], [y_low, y_high]) = (b.halves(x), b.halves(y));
    let (low, high) = (b.binary(op, x_low, y_low), b.binary(op, x_high, y_high));
    Some(b.pair(low, high))
}

/// A shift of an `i64` by a constant that only one half takes part in.
pub(super) fn shift(b: &mut Builder<'_>, op: Op, x: Value, count: i64) -> Option<Value> {
    let extension = if op == Op::AShr { Extension::Sign } else { Extension::Zero };
    let word = match (op, b.func.op(x)) {
        _ if b.ty(x) != Type::I64 => return None,
        (Op::Shl, _) if count >= 32 => {
            let (zero, low) = (b.word(0), b.low(x));
            let high = b.imm(op, low, count - 32);
            return Some(b.pair(zero, high));
        }
        (_, _) if count >= 32 => {
            let high = b.high(x);
            b.imm(op, high, count - 32)
        }
        (Op::LShr, Op::ZExt) | (Op::AShr, Op::SExt) => b.imm(op, b.func.arg(x, 0), count),
        (Op::Shl, Op::ZExt) if i64::from(b.func.bits(x).unsigned_width(Type::I64)) + count <= 32 => {
            b.imm(op, b.func.arg(x, 0), count)
        }
        _ => return None,
    };
    Some(b.resize(word, Type::I64, extension))
}
