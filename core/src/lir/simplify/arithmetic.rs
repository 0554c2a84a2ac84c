//! Rules for sums, products and quotients.

use super::{halves, with_constant};
use crate::lir::{Builder, Extension, Op, Type, Value};

pub(super) fn add(b: &mut Builder<'_>, x: Value, y: Value) -> Option<Value> {
    let ty = b.ty(x);
    let Some(amount) = b.func.constant(y) else {
        return match (negated(b, x), negated(b, y)) {
            (_, Some(y)) => Some(b.binary(Op::Sub, x, y)),
            (Some(x), _) => Some(b.binary(Op::Sub, y, x)),
            _ if b.func.op(x) == Op::Sub && b.func.arg(x, 1) == y => Some(b.func.arg(x, 0)),
            _ if b.func.op(y) == Op::Sub && b.func.arg(y, 1) == x => Some(b.func.arg(y, 0)),
            _ => None,
        };
    };
    let moved = |offset: i32| i32::try_from(ty.normalize(amount.wrapping_add(offset.into()))).ok();
    match b.func.op(x) {
        _ if amount == 0 => Some(x),
        Op::Symbol(symbol, offset) => Some(b.func.leaf(Op::Symbol(symbol, moved(offset)?), ty)),
        Op::Slot(slot, offset) => Some(b.func.leaf(Op::Slot(slot, moved(offset)?), ty)),
        Op::Add => {
            let (base, offset) = with_constant(b.func, x, Op::Add)?;
            Some(b.imm(Op::Add, base, offset.wrapping_add(amount)))
        }
        Op::Sub => {
            let from = b.func.constant(b.func.arg(x, 0))?;
            Some(b.subtract_from(from.wrapping_add(amount), b.func.arg(x, 1)))
        }
        Op::Xor => {
            let (inverted, _) = with_constant(b.func, x, Op::Xor).filter(|&(_, mask)| mask == -1)?;
            Some(b.subtract_from(amount.wrapping_sub(1), inverted))
        }
        _ => None,
    }
}

fn negated(b: &Builder<'_>, value: Value) -> Option<Value> {
    if b.func.op(value) == Op::Sub && b.func.constant(b.func.arg(value, 0)) == Some(0) {
        Some(b.func.arg(value, 1))
    } else {
        None
    }
}

pub(super) fn sub(b: &mut Builder<'_>, x: Value, y: Value) -> Option<Value> {
    let ty = b.ty(x);
    if let Some(amount) = b.func.constant(y) {
        return Some(b.imm(Op::Add, x, amount.wrapping_neg()));
    }
    if let Some(y) = negated(b, y) {
        return Some(b.binary(Op::Add, x, y));
    }
    let ((x_base, x_offset), (y_base, y_offset)) = (b.func.split_offset(x), b.func.split_offset(y));
    let between = |first: i32, second: i32| i64::from(first) - i64::from(second);
    match (b.func.op(x), b.func.op(y)) {
        _ if x_base == y_base => Some(b.int(ty, x_offset.wrapping_sub(y_offset))),
        (Op::Symbol(one, first), Op::Symbol(other, second)) if one == other => Some(b.int(ty, between(first, second))),
        (Op::Slot(one, first), Op::Slot(other, second)) if one == other => Some(b.int(ty, between(first, second))),
        (Op::Const(from), Op::Add) if y_offset != 0 => Some(b.subtract_from(from.wrapping_sub(y_offset), y_base)),
        (Op::UMax, Op::UMin) | (Op::SMax, Op::SMin) if ty == Type::I32 => distance(b, x, y),
        (Op::Add, _) if b.func.arg(x, 0) == y => Some(b.func.arg(x, 1)),
        (Op::Add, _) if b.func.arg(x, 1) == y => Some(b.func.arg(x, 0)),
        _ => None,
    }
}

/// `max(a, b) - min(a, b)` is `abs(a - b)`, where that difference cannot overflow.
fn distance(b: &mut Builder<'_>, max: Value, min: Value) -> Option<Value> {
    let (&[first, second], &[one, other]) = (b.func.args(max), b.func.args(min)) else { return None };
    let both = b.func.bits(first).common(b.func.bits(second));
    let is_narrow = if b.func.op(max) == Op::UMax { both.is_non_negative(Type::I32) } else { both.signs > 1 };
    if !is_narrow || ([first, second] != [one, other] && [first, second] != [other, one]) {
        return None;
    }
    let difference = b.binary(Op::Sub, first, second);
    Some(b.op(Op::Abs, Type::I32, &[difference]))
}

pub(super) fn mul(b: &mut Builder<'_>, x: Value, y: Value) -> Option<Value> {
    let ty = b.ty(x);
    if let Some(factor) = b.func.constant(y) {
        let unsigned = factor as u64 & ty.mask();
        if factor == 0 {
            return Some(y);
        } else if factor == -1 {
            return Some(b.subtract_from(0, x));
        } else if unsigned.is_power_of_two() {
            return Some(b.imm(Op::Shl, x, unsigned.ilog2().into()));
        } else if let Some((inner, other)) = with_constant(b.func, x, Op::Mul) {
            return Some(b.imm(Op::Mul, inner, factor.wrapping_mul(other)));
        }
    }
    let Some(extension) = halves::common_extension(b, x, y) else { return product_then_shift(b, x, y) };
    let op = match extension {
        Extension::Zero => Op::UMulWide,
        Extension::Sign => Op::SMulWide,
    };
    let words = [b.low(x), b.low(y)];
    Some(b.op(op, ty, &words))
}

/// `(x << n) * y` is `(x * y) << n`, which is cheaper if only the shift keeps the factors from being words.
fn product_then_shift(b: &mut Builder<'_>, x: Value, y: Value) -> Option<Value> {
    let (factors, count) = [(x, y), (y, x)].into_iter().find_map(|(shifted, other)| {
        let (unshifted, count) = with_constant(b.func, shifted, Op::Shl)?;
        halves::common_extension(b, unshifted, other).map(|_| ([unshifted, other], count))
    })?;
    let product = b.binary(Op::Mul, factors[0], factors[1]);
    Some(b.imm(Op::Shl, product, count))
}

pub(super) fn divide(b: &mut Builder<'_>, op: Op, x: Value, y: Value) -> Option<Value> {
    let ty = b.ty(x);
    let is_quotient = matches!(op, Op::SDiv | Op::UDiv);
    if matches!(op, Op::SDiv | Op::SRem) {
        if b.func.bits(x).is_non_negative(ty) && b.func.bits(y).is_non_negative(ty) {
            return Some(b.binary(if is_quotient { Op::UDiv } else { Op::URem }, x, y));
        }
        // With a spare bit, the one quotient that overflows cannot occur.
        if ty == Type::I64 && b.func.bits(x).signs > 33 && b.func.bits(y).signs > 32 {
            return Some(halves::narrowed(b, op, x, y, Extension::Sign));
        }
        return None;
    }
    match b.func.constant(y).map(|divisor| divisor as u64 & ty.mask()) {
        Some(divisor) if divisor.is_power_of_two() && is_quotient => Some(b.imm(Op::LShr, x, divisor.ilog2().into())),
        Some(divisor) if divisor.is_power_of_two() => Some(b.imm(Op::And, x, (divisor - 1) as i64)),
        _ if halves::common_extension(b, x, y) == Some(Extension::Zero) => {
            Some(halves::narrowed(b, op, x, y, Extension::Zero))
        }
        _ => None,
    }
}
