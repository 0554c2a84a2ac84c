//! Rules for bitwise operations and shifts.

use super::{halves, with_constant};
use crate::lir::types::low_bits;
use crate::lir::{Builder, Function, Op, Value};

pub(super) fn and(b: &mut Builder<'_>, x: Value, y: Value) -> Option<Value> {
    let ty = b.ty(x);
    let (of_x, of_y) = (b.func.bits(x), b.func.bits(y));
    if x == y || of_x.zero | of_y.one == ty.mask() {
        return Some(x);
    } else if of_y.zero | of_x.one == ty.mask() {
        return Some(y);
    }
    if let Some(mask) = b.func.constant(y) {
        let kept = mask as u64 & ty.mask();
        match (b.func.op(x), b.func.args(x)) {
            (Op::SignExtendLow(width), &[inner]) if kept >> width == 0 => return Some(b.binary(Op::And, inner, y)),
            // A Q31 product is shifted up by one bit, and the bit that comes from the low word is often cleared.
            (Op::FunnelL, &[high, _, count])
                if b.func.constant(count).is_some_and(|count| (1..=kept.trailing_zeros().into()).contains(&count)) =>
            {
                let raised = b.binary(Op::Shl, high, count);
                return Some(b.binary(Op::And, raised, y));
            }
            (op @ (Op::And | Op::Or | Op::Xor), &[inner, other]) => match b.func.constant(other) {
                Some(other) if op == Op::And => return Some(b.imm(Op::And, inner, mask & other)),
                Some(other) if mask & other == 0 => return Some(b.binary(Op::And, inner, y)),
                _ => {}
            },
            _ => {}
        }
    }
    halves::bitwise(b, Op::And, x, y)
}

pub(super) fn or_xor(b: &mut Builder<'_>, op: Op, x: Value, y: Value) -> Option<Value> {
    let ty = b.ty(x);
    let (of_x, of_y) = (b.func.bits(x), b.func.bits(y));
    let absorbed = |ones: u64| if op == Op::Or { ones } else { 0 };
    if x == y {
        return Some(if op == Op::Or { x } else { b.int(ty, 0) });
    } else if of_y.zero | absorbed(of_x.one) == ty.mask() {
        return Some(x);
    } else if of_x.zero | absorbed(of_y.one) == ty.mask() {
        return Some(y);
    }
    if let (Some(second), Some((inner, first))) = (b.func.constant(y), with_constant(b.func, x, op)) {
        return Some(b.imm(op, inner, if op == Op::Or { first | second } else { first ^ second }));
    }
    // A word that was taken apart is put together again.
    if let Some((whole, first)) = part_in_place(b.func, x)
        && let Some((_, second)) = part_in_place(b.func, y).filter(|&(other, _)| other == whole)
    {
        return Some(b.imm(Op::And, whole, if op == Op::Or { first | second } else { first ^ second }));
    }
    halves::bitwise(b, op, x, y)
}

/// The source and the mask of a value that is some bits of another, each still in its place.
fn part_in_place(func: &Function, value: Value) -> Option<(Value, i64)> {
    let Some((field, count)) = with_constant(func, value, Op::Shl) else { return with_constant(func, value, Op::And) };
    let (lowered, mask) = with_constant(func, field, Op::And).unwrap_or((field, -1));
    let (source, _) = with_constant(func, lowered, Op::LShr).filter(|&(_, down)| down == count)?;
    Some((source, mask.wrapping_shl(count as u32)))
}

pub(super) fn shift(b: &mut Builder<'_>, op: Op, x: Value, count: Value) -> Option<Value> {
    let ty = b.ty(x);
    let width = i64::from(ty.bits());
    if b.func.constant(x) == Some(0) || (op == Op::AShr && i64::from(b.func.bits(x).signs) == width) {
        return Some(x);
    }
    let count = b.func.constant(count)?;
    if count == 0 {
        return Some(x);
    } else if !(0..width).contains(&count) {
        return Some(b.int(ty, 0));
    }
    if let Some((inner, first)) = with_constant(b.func, x, op) {
        let total = first + count;
        return Some(b.imm(op, inner, if op == Op::AShr { total.min(width - 1) } else { total }));
    }
    if op != Op::Shl
        && let Some((inner, _)) = with_constant(b.func, x, Op::Shl).filter(|&(_, first)| first == count)
    {
        let (kept, extend) = ((width - count) as u32, Op::SignExtendLow((width - count) as u8));
        if op == Op::LShr && b.subtarget.is_free_immediate(Op::And, ty, low_bits(kept) as i64) {
            return Some(b.imm(Op::And, inner, low_bits(kept) as i64));
        } else if op == Op::AShr && (b.is_native(extend, ty, ty) || i64::from(b.func.bits(inner).signs) > count) {
            return Some(b.unary(extend, inner));
        }
    }
    halves::shift(b, op, x, count)
}

/// Rotates and funnel shifts.
pub(super) fn funnel(b: &mut Builder<'_>, op: Op, high: Value, low: Value, count: Value) -> Option<Value> {
    let ty = b.ty(high);
    let width = i64::from(ty.bits());
    let is_left = matches!(op, Op::RotL | Op::FunnelL);
    let is_rotate = matches!(op, Op::RotL | Op::RotR);
    let make = |b: &mut Builder<'_>, is_left: bool, count: Value| match high == low {
        true => b.binary(if is_left { Op::RotL } else { Op::RotR }, high, count),
        false => b.op(if is_left { Op::FunnelL } else { Op::FunnelR }, ty, &[high, low, count]),
    };
    let Some(given) = b.func.constant(count) else {
        let unmasked = with_constant(b.func, count, Op::And).filter(|&(_, mask)| !mask & (width - 1) == 0);
        return if unmasked.is_some() || is_rotate != (high == low) {
            Some(make(b, is_left, unmasked.map_or(count, |(inner, _)| inner)))
        } else {
            None
        };
    };
    let amount = given & (width - 1);
    if amount == 0 {
        return Some(if is_left { high } else { low });
    }
    let left = b.word(if is_left { amount } else { width - amount });
    if !is_left || left != count || is_rotate != (high == low) { Some(make(b, true, left)) } else { None }
}

pub(super) fn sign_extend(b: &mut Builder<'_>, x: Value, width: u8) -> Option<Value> {
    let ty = b.ty(x);
    if b.func.bits(x).signed_width(ty) <= width.into() {
        return Some(x);
    }
    let keeps_low_bits = matches!(b.func.op(x), Op::SignExtendLow(_))
        || with_constant(b.func, x, Op::And).is_some_and(|(_, mask)| mask.trailing_ones() >= width.into());
    if keeps_low_bits {
        return Some(b.unary(Op::SignExtendLow(width), b.func.arg(x, 0)));
    }
    if ty.bits() != 64 || width > 32 {
        return None;
    }
    let low = b.low(x);
    let low = b.extend_low(low, width.into(), crate::lir::Extension::Sign);
    Some(b.op(Op::SExt, ty, &[low]))
}
