//! Rules for comparisons and selects.

use super::{halves, with_constant};
use crate::lir::{Builder, Cond, Extension, Function, Op, Type, Value};

/// The outcome of a comparison, where the known bits of its operands settle it.
fn settled(func: &Function, cond: Cond, x: Value, y: Value) -> Option<bool> {
    let (ty, of_x, of_y) = (func.ty(x), func.bits(x), func.bits(y));
    if x == y {
        return Some(cond.holds(0, 0));
    } else if cond.is_equality() {
        return if of_x.zero & of_y.one | of_x.one & of_y.zero != 0 { Some(cond == Cond::Ne) } else { None };
    }
    let range = |bits: crate::lir::KnownBits| match cond.is_signed() {
        true => bits.signed_range(ty),
        false => (bits.one as i64, bits.unsigned_max(ty) as i64),
    };
    let ((x_least, x_most), (y_least, y_most)) = (range(of_x), range(of_y));
    let outcome = cond.holds(x_least, y_most);
    if outcome == cond.holds(x_most, y_least) { Some(outcome) } else { None }
}

pub(super) fn compare(b: &mut Builder<'_>, cond: Cond, x: Value, y: Value) -> Option<Value> {
    if let Some(outcome) = settled(b.func, cond, x, y) {
        return Some(b.int(Type::I1, outcome.into()));
    }
    if let Some(extension) = halves::common_extension(b, x, y) {
        let (x, y) = (b.low(x), b.low(y));
        return Some(b.cmp(if extension == Extension::Zero { cond.unsigned() } else { cond }, x, y));
    }
    let constant = b.func.constant(y)?;
    match (cond, constant) {
        (Cond::Ult, 1) | (Cond::Ule, 0) => return Some(b.cmp_imm(Cond::Eq, x, 0)),
        (Cond::Uge, 1) | (Cond::Ugt, 0) => return Some(b.cmp_imm(Cond::Ne, x, 0)),
        (Cond::Slt, 0) | (Cond::Sgt, -1) if b.ty(x) == Type::I64 => {
            let high = b.high(x);
            return Some(b.cmp_imm(cond, high, constant));
        }
        _ => {}
    }
    match (b.func.op(x), b.func.args(x)) {
        (op @ (Op::ZExt | Op::SExt), &[truth]) if b.ty(truth) == Type::I1 => {
            let outcomes = [if op == Op::ZExt { 1 } else { -1 }, 0].map(|value| cond.holds(value, constant));
            Some(by_truth(b, truth, outcomes))
        }
        (Op::CountOnes, &[value]) if !b.is_native(Op::CountOnes, b.ty(x), b.ty(value)) => {
            power_of_two_test(b, cond, value, constant)
        }
        (Op::Select, &[truth, first, second]) => {
            let values = [b.func.constant(first)?, b.func.constant(second)?];
            Some(by_truth(b, truth, values.map(|value| cond.holds(value, constant))))
        }
        _ => None,
    }
}

/// Whether a value has one set bit, or at most one, needs no count: subtracting one clears the lowest.
fn power_of_two_test(b: &mut Builder<'_>, cond: Cond, value: Value, count: i64) -> Option<Value> {
    let (op, cond) = match (cond, count) {
        (Cond::Ult, 2) | (Cond::Ule, 1) => (Op::And, Cond::Eq),
        (Cond::Uge, 2) | (Cond::Ugt, 1) => (Op::And, Cond::Ne),
        (Cond::Eq, 1) => (Op::Xor, Cond::Ugt),
        (Cond::Ne, 1) => (Op::Xor, Cond::Ule),
        _ => return None,
    };
    let below = b.imm(Op::Add, value, -1);
    let combined = b.binary(op, value, below);
    Some(if op == Op::And { b.cmp_imm(cond, combined, 0) } else { b.cmp(cond, combined, below) })
}

/// The first outcome if `truth` holds, else the second.
fn by_truth(b: &mut Builder<'_>, truth: Value, outcomes: [bool; 2]) -> Value {
    match outcomes {
        [true, false] => truth,
        [false, true] => b.not(truth),
        [both, _] => b.int(Type::I1, both.into()),
    }
}

pub(super) fn extreme(b: &mut Builder<'_>, op: Op, x: Value, y: Value) -> Option<Value> {
    let cond = match op {
        Op::SMin => Cond::Sle,
        Op::SMax => Cond::Sge,
        Op::UMin => Cond::Ule,
        _ => Cond::Uge,
    };
    settled(b.func, cond, x, y).map(|first_wins| if first_wins { x } else { y })
}

/// The arm that a select or a blend can always give.
pub(in crate::lir) fn settled_arm(func: &Function, condition: Value, x: Value, y: Value) -> Option<Value> {
    match func.constant(condition) {
        Some(holds) => Some(if holds != 0 { x } else { y }),
        None if x == y || func.op(y) == Op::Undef => Some(x),
        None => (func.op(x) == Op::Undef).then_some(y),
    }
}

pub(super) fn select(b: &mut Builder<'_>, condition: Value, x: Value, y: Value) -> Option<Value> {
    let ty = b.ty(x);
    if let Some(arm) = settled_arm(b.func, condition, x, y) {
        return Some(arm);
    } else if let Some((negated, _)) = with_constant(b.func, condition, Op::Xor) {
        return Some(b.select(negated, y, x));
    }
    match (ty, b.func.constant(x), b.func.constant(y)) {
        (Type::I1, Some(1), _) => Some(b.binary(Op::Or, condition, y)),
        (Type::I1, _, Some(0)) => Some(b.binary(Op::And, condition, x)),
        (Type::I1, Some(_), _) | (Type::I1, _, Some(_)) => {
            let opposite = b.not(condition);
            Some(if b.func.constant(x).is_some() {
                b.binary(Op::And, opposite, y)
            } else {
                b.binary(Op::Or, opposite, x)
            })
        }
        (Type::I32, Some(1), Some(0)) => Some(b.zext(condition, ty)),
        _ => None,
    }
}
