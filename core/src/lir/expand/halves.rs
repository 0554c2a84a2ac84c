//! Operations on `i64`, in terms of the two halves.

use crate::lir::builder::Builder;
use crate::lir::{Cond, Op, Type, Value};

/// None for an operation that is not done by halves.
pub(super) fn expand(b: &mut Builder<'_>, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
    let &first = args.first()?;
    let [low, high] = match op {
        Op::SExt => [first, b.sign_mask(first)],
        Op::Select if ty == Type::I64 => {
            let (x, y) = (b.halves(args[1]), b.halves(args[2]));
            [0, 1].map(|half| b.select(first, x[half], y[half]))
        }
        Op::SMulWide | Op::UMulWide => {
            let high = if op == Op::SMulWide { Op::SMulHigh } else { Op::UMulHigh };
            [b.binary(Op::Mul, first, args[1]), b.binary(high, first, args[1])]
        }
        _ if b.ty(first) != Type::I64 => return None,
        Op::Cmp(cond) => return Some(compare(b, cond, first, args[1])),
        Op::LeadingZeros | Op::TrailingZeros | Op::CountOnes => return Some(count(b, op, first)),
        Op::And | Op::Or | Op::Xor => {
            let (x, y) = (b.halves(first), b.halves(args[1]));
            [0, 1].map(|half| b.binary(op, x[half], y[half]))
        }
        Op::Add | Op::Sub => sum(b, op, first, args[1]),
        Op::Mul => product(b, first, args[1]),
        Op::Shl | Op::LShr | Op::AShr => shift(b, op, first, args[1]),
        Op::RotL | Op::RotR if !b.is_native(Op::Shl, ty, ty) || b.splits_i64() => {
            funnel(b, op == Op::RotL, first, first, args[1])
        }
        Op::FunnelL | Op::FunnelR if b.splits_i64() => funnel(b, op == Op::FunnelL, first, args[1], args[2]),
        Op::ByteSwap | Op::BitReverse => {
            let [low, high] = b.halves(first);
            [b.unary(op, high), b.unary(op, low)]
        }
        Op::SignExtendLow(width @ 33..) => {
            let [low, high] = b.halves(first);
            [low, b.unary(Op::SignExtendLow(width - 32), high)]
        }
        _ => return None,
    };
    // Not simplified, which could give back the operation itself.
    Some(b.emit(Op::Pair, Type::I64, &[low, high]))
}

fn sum(b: &mut Builder<'_>, op: Op, x: Value, y: Value) -> [Value; 2] {
    let ([x_low, x_high], [y_low, y_high]) = (b.halves(x), b.halves(y));
    let paired = if op == Op::Add { Op::AddPair } else { Op::SubPair };
    let is_zero = |value| b.func.constant(value) == Some(0);
    if is_zero(y_low) || (op == Op::Add && is_zero(x_low)) {
        return [b.binary(op, x_low, y_low), b.binary(op, x_high, y_high)];
    } else if b.is_native(paired, Type::I32, Type::I32) {
        let node = b.emit_many(paired, &[Type::I32; 2], &[x_low, x_high, y_low, y_high]);
        return [node, b.func.result(node, 1)];
    }
    let (low, high) = (b.binary(op, x_low, y_low), b.binary(op, x_high, y_high));
    let carries = if op == Op::Add { b.cmp(Cond::Ult, low, x_low) } else { b.cmp(Cond::Ult, x_low, y_low) };
    let carry = b.zext(carries, Type::I32);
    [low, b.binary(op, high, carry)]
}

fn product(b: &mut Builder<'_>, x: Value, y: Value) -> [Value; 2] {
    let ([x_low, x_high], [y_low, y_high]) = (b.halves(x), b.halves(y));
    let of_lows = b.op(Op::UMulWide, Type::I64, &[x_low, y_low]);
    let [low, mut high] = b.halves(of_lows);
    for (first, second) in [(x_low, y_high), (x_high, y_low)] {
        let cross = b.binary(Op::Mul, first, second);
        high = b.binary(Op::Add, high, cross);
    }
    [low, high]
}

fn compare(b: &mut Builder<'_>, cond: Cond, x: Value, y: Value) -> Value {
    let ([x_low, x_high], [y_low, y_high]) = (b.halves(x), b.halves(y));
    if cond.is_equality() {
        let differences = [b.binary(Op::Xor, x_low, y_low), b.binary(Op::Xor, x_high, y_high)];
        let any = b.binary(Op::Or, differences[0], differences[1]);
        return b.cmp_imm(cond, any, 0);
    }
    let by_low = b.cmp(cond.unsigned(), x_low, y_low);
    if b.func.constant(by_low) == Some(cond.holds(0, 0).into()) {
        return b.cmp(cond, x_high, y_high);
    } else if b.is_native(Op::CmpPair(cond), Type::I1, Type::I32) {
        return b.emit(Op::CmpPair(cond), Type::I1, &[x_low, x_high, y_low, y_high]);
    }
    let (same_high, by_high) = (b.cmp(Cond::Eq, x_high, y_high), b.cmp(cond, x_high, y_high));
    b.select(same_high, by_low, by_high)
}

fn count(b: &mut Builder<'_>, op: Op, x: Value) -> Value {
    let [low, high] = b.halves(x);
    let (near, far) = if op == Op::LeadingZeros { (high, low) } else { (low, high) };
    let (of_near, of_far) = (b.unary(op, near), b.unary(op, far));
    if op == Op::CountOnes {
        return b.binary(Op::Add, of_near, of_far);
    }
    let (is_empty, beyond) = (b.cmp_imm(Cond::Eq, near, 0), b.imm(Op::Add, of_far, 32));
    b.select(is_empty, beyond, of_near)
}

fn crosses_halves(b: &mut Builder<'_>, count: Value) -> Value {
    let bit = b.imm(Op::And, count, 32);
    b.cmp_imm(Cond::Ne, bit, 0)
}

fn shift(b: &mut Builder<'_>, op: Op, x: Value, count: Value) -> [Value; 2] {
    let [low, high] = b.halves(x);
    let (crosses, within) = (crosses_halves(b, count), b.imm(Op::And, count, 31));
    let paired = match op {
        Op::Shl => Op::ShlPair,
        Op::LShr => Op::LShrPair,
        _ => Op::AShrPair,
    };
    if b.func.constant(crosses).is_none() && b.is_native(paired, Type::I32, Type::I32) {
        let node = b.emit_many(paired, &[Type::I32; 2], &[low, high, count]);
        return [node, b.func.result(node, 1)];
    }
    let mixed = b.op(if op == Op::Shl { Op::FunnelL } else { Op::FunnelR }, Type::I32, &[high, low, within]);
    let alone = b.binary(op, if op == Op::Shl { low } else { high }, within);
    let fill = if op == Op::AShr { b.sign_mask(high) } else { b.word(0) };
    let (receiving, emptied) = (b.select(crosses, alone, mixed), b.select(crosses, fill, alone));
    if op == Op::Shl { [emptied, receiving] } else { [receiving, emptied] }
}

fn funnel(b: &mut Builder<'_>, is_left: bool, high: Value, low: Value, count: Value) -> [Value; 2] {
    let ([first, second], [third, fourth]) = (b.halves(low), b.halves(high));
    let crosses = crosses_halves(b, count);
    let (lower, upper) = ([first, second, third], [second, third, fourth]);
    let (far, near) = if is_left { (lower, upper) } else { (upper, lower) };
    let words = [0, 1, 2].map(|index| b.select(crosses, far[index], near[index]));
    let op = if is_left { Op::FunnelL } else { Op::FunnelR };
    [0, 1].map(|index| b.op(op, Type::I32, &[words[index + 1], words[index], count]))
}
