//! Integer operations in terms of simpler ones of the same width.

use crate::lir::builder::Builder;
use crate::lir::wide::Int;
use crate::lir::{Action, Cond, Extension, Op, Type, Value};

pub(super) fn expand(b: &mut Builder<'_>, op: Op, ty: Type, args: &[Value]) -> Value {
    let Some(&x) = args.first() else { return super::refuse(b, op, ty) };
    let y = args.get(1).copied().unwrap_or(x);
    let saturate =
        |b: &mut Builder<'_>, op, extension| Int::of(x, b).saturating(b, op, extension, &Int::of(y, b)).top();
    let choose = |b: &mut Builder<'_>, cond| {
        let wins = b.cmp(cond, x, y);
        b.select(wins, x, y)
    };
    match op {
        Op::Select => {
            let otherwise = b.not(x);
            let (first, second) = (b.binary(Op::And, x, y), b.binary(Op::And, otherwise, args[2]));
            b.binary(Op::Or, first, second)
        }
        Op::SMin => choose(b, Cond::Slt),
        Op::SMax => choose(b, Cond::Sgt),
        Op::UMin => choose(b, Cond::Ult),
        Op::UMax => choose(b, Cond::Ugt),
        Op::Abs => {
            let sign = b.sign_mask(x);
            let flipped = b.binary(Op::Xor, x, sign);
            b.binary(Op::Sub, flipped, sign)
        }
        Op::USubSat if b.is_native(Op::UMax, ty, ty) => {
            let enough = b.binary(Op::UMax, x, y);
            b.binary(Op::Sub, enough, y)
        }
        Op::SAddSat => saturate(b, Op::Add, Extension::Sign),
        Op::UAddSat => saturate(b, Op::Add, Extension::Zero),
        Op::SSubSat => saturate(b, Op::Sub, Extension::Sign),
        Op::USubSat => saturate(b, Op::Sub, Extension::Zero),
        Op::SDiv | Op::UDiv | Op::SRem | Op::URem => divide(b, op, x, y),
        Op::SMulHigh | Op::UMulHigh => multiply_high(b, op, x, y),
        Op::RotL | Op::RotR => funnel(b, op, x, x, y),
        Op::FunnelL | Op::FunnelR => funnel(b, op, x, y, args[2]),
        Op::SignExtendLow(width) => {
            let spare = b.word(i64::from(ty.bits()) - i64::from(width));
            let raised = b.binary(Op::Shl, x, spare);
            b.binary(Op::AShr, raised, spare)
        }
        Op::LeadingZeros => {
            let smear = |filled, count| {
                let lower = b.imm(Op::LShr, filled, count);
                b.binary(Op::Or, filled, lower)
            };
            let filled = [1, 2, 4, 8, 16].into_iter().fold(x, smear);
            let leading = b.not(filled);
            b.unary(Op::CountOnes, leading)
        }
        Op::TrailingZeros => trailing_zeros(b, x),
        Op::CountOnes => count_ones(b, x),
        Op::ByteSwap => {
            let swapped = swap_groups(b, x, 8, 0x00ff_00ff);
            b.imm(Op::RotL, swapped, 16)
        }
        Op::BitReverse => {
            let groups = [(1, 0x5555_5555), (2, 0x3333_3333), (4, 0x0f0f_0f0f)];
            let within_bytes = groups.into_iter().fold(x, |x, (width, mask)| swap_groups(b, x, width, mask));
            b.unary(Op::ByteSwap, within_bytes)
        }
        _ => super::refuse(b, op, ty),
    }
}

fn divide(b: &mut Builder<'_>, op: Op, x: Value, y: Value) -> Value {
    let ty = b.ty(x);
    let division = if matches!(op, Op::SDiv | Op::SRem) { Op::SDiv } else { Op::UDiv };
    if op == division || b.subtarget.action(division, ty, ty) == Action::Expand {
        return Int::of(x, b).divide_bit_by_bit(b, op, &Int::of(y, b)).top();
    }
    let quotient = b.binary(division, x, y);
    let multiple = b.binary(Op::Mul, quotient, y);
    b.binary(Op::Sub, x, multiple)
}

fn multiply_high(b: &mut Builder<'_>, op: Op, x: Value, y: Value) -> Value {
    let wide = if op == Op::SMulHigh { Op::SMulWide } else { Op::UMulWide };
    if b.ty(x) == Type::I32 && b.is_native(wide, Type::I64, Type::I32) {
        let product = b.op(wide, Type::I64, &[x, y]);
        return b.high(product);
    } else if op == Op::SMulHigh {
        // Read as unsigned, a negative operand is too big by two to the width, and the high half by the other operand.
        let unsigned = b.binary(Op::UMulHigh, x, y);
        return [(x, y), (y, x)].into_iter().fold(unsigned, |high, (operand, other)| {
            let sign = b.sign_mask(operand);
            let excess = b.binary(Op::And, sign, other);
            b.binary(Op::Sub, high, excess)
        });
    } else if b.ty(x) == Type::I32 {
        return super::refuse(b, op, Type::I32);
    }
    let ([x_low, x_high], [y_low, y_high]) = (b.halves(x), b.halves(y));
    let multiply_add = |b: &mut Builder<'_>, x, y, addend| {
        let (product, addend) = (b.op(Op::UMulWide, Type::I64, &[x, y]), b.zext(addend, Type::I64));
        b.binary(Op::Add, product, addend)
    };
    let carried = b.binary(Op::UMulHigh, x_low, y_low);
    let first = multiply_add(b, x_high, y_low, carried);
    let [first_low, first_high] = b.halves(first);
    let second = multiply_add(b, x_low, y_high, first_low);
    let (top, second_high) = (multiply_add(b, x_high, y_high, first_high), b.imm(Op::LShr, second, 32));
    b.binary(Op::Add, top, second_high)
}

fn funnel(b: &mut Builder<'_>, op: Op, high: Value, low: Value, count: Value) -> Value {
    let (ty, is_left) = (b.ty(high), matches!(op, Op::RotL | Op::FunnelL));
    let last = i64::from(ty.bits()) - 1;
    let within = b.imm(Op::And, count, last);
    let (upper, lower) = if let Some(amount) = b.func.constant(within) {
        let left = if is_left { amount } else { last + 1 - amount };
        (b.imm(Op::Shl, high, left), b.imm(Op::LShr, low, last + 1 - left))
    } else if high == low
        && b.is_native(if is_left { Op::RotR } else { Op::RotL }, ty, ty)
        && !(b.splits_i64() && ty == Type::I64)
    {
        let opposite = b.subtract_from(0, count);
        return b.binary(if is_left { Op::RotR } else { Op::RotL }, high, opposite);
    } else if ty == Type::I32 && !b.splits_i64() && b.is_native(Op::Shl, Type::I64, Type::I64) {
        let both = b.pair(low, high);
        let shifted = b.binary(if is_left { Op::Shl } else { Op::LShr }, both, within);
        return if is_left { b.high(shifted) } else { b.low(shifted) };
    } else {
        // In two steps, because the other count may be the whole width.
        let rest = b.imm(Op::Xor, within, last);
        let (once_up, once_down) = (b.imm(Op::Shl, high, 1), b.imm(Op::LShr, low, 1));
        match is_left {
            true => (b.binary(Op::Shl, high, within), b.binary(Op::LShr, once_down, rest)),
            false => (b.binary(Op::Shl, once_up, rest), b.binary(Op::LShr, low, within)),
        }
    };
    b.binary(Op::Or, upper, lower)
}

fn trailing_zeros(b: &mut Builder<'_>, x: Value) -> Value {
    if b.is_native(Op::BitReverse, Type::I32, Type::I32) {
        let reversed = b.unary(Op::BitReverse, x);
        return b.unary(Op::LeadingZeros, reversed);
    }
    let (inverted, less_one) = (b.not(x), b.imm(Op::Add, x, -1));
    let trailing = b.binary(Op::And, inverted, less_one);
    b.unary(Op::CountOnes, trailing)
}

/// Sums neighbouring bits, then pairs, then nibbles; a multiplication sums the bytes.
fn count_ones(b: &mut Builder<'_>, x: Value) -> Value {
    if !b.splits_i64() && b.is_native(Op::CountOnes, Type::I32, Type::I64) {
        let wide = b.zext(x, Type::I64);
        return b.emit(Op::CountOnes, Type::I32, &[wide]);
    }
    let odd = shifted_field(b, x, 1, 0x5555_5555);
    let pairs = b.binary(Op::Sub, x, odd);
    let (lower, upper) = (b.imm(Op::And, pairs, 0x3333_3333), shifted_field(b, pairs, 2, 0x3333_3333));
    let nibbles = b.binary(Op::Add, lower, upper);
    let upper = b.imm(Op::LShr, nibbles, 4);
    let bytes = b.binary(Op::Add, nibbles, upper);
    let bytes = b.imm(Op::And, bytes, 0x0f0f_0f0f);
    let total = b.imm(Op::Mul, bytes, 0x0101_0101);
    b.imm(Op::LShr, total, 24)
}

fn shifted_field(b: &mut Builder<'_>, x: Value, count: i64, mask: i64) -> Value {
    let shifted = b.imm(Op::LShr, x, count);
    b.imm(Op::And, shifted, mask)
}

/// Exchanges each group of bits under `mask` with the `width` bits above it.
fn swap_groups(b: &mut Builder<'_>, x: Value, width: i64, mask: i64) -> Value {
    let (lowered, lower) = (shifted_field(b, x, width, mask), b.imm(Op::And, x, mask));
    let raised = b.imm(Op::Shl, lower, width);
    b.binary(Op::Or, lowered, raised)
}
