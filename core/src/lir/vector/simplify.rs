//! The builder's rules for vectors. Most of them look through the operations that only move lanes about.

use crate::lir::simplify::{fold, settled_arm, with_constant};
use crate::lir::{Builder, Cond, Extension, Function, Op, Type, Value, Values};

pub(in crate::lir) fn simplify(b: &mut Builder<'_>, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
    use Op::*;
    match (op, args) {
        (Concat, &[low, high]) => concat(b, ty, low, high),
        (LowLanes | HighLanes, &[x]) => half(b, op, ty, x),
        (Bitcast, &[x]) => bitcast(b, ty, x),
        (Splat, &[x]) if b.func.op(x) == Undef => Some(b.undef(ty)),
        (Splat, &[x]) => Some(b.int(ty, b.func.constant(x)?)),
        (ExtractLane, &[x, index]) => extract(b, x, b.func.constant(index)? as u32),
        (InsertLane, &[x, scalar, index]) => insert(b, x, scalar, index),
        (Shuffle(list), _) => super::shuffle::simplify(b, ty, args, &b.func.picks(list)),
        (Select | Blend, &[condition, x, y]) => select(b, op, condition, x, y),
        (ZExt | SExt | Truncate, &[x]) => resize(b, op, ty, x),
        (ShlLanes | LShrLanes | AShrLanes, &[x, counts]) => {
            let count = splat_of(b, counts)?;
            let count = b.extend_low(count, ty.lane_bits(), Extension::Zero);
            let count = b.zext(count, Type::I32);
            Some(b.binary(op.with_one_count(), x, count))
        }
        (Shl | LShr | AShr, &[x, count]) => match u32::try_from(b.func.constant(count)?) {
            Ok(0) => Some(x),
            Ok(count) if count < ty.lane_bits() => None,
            _ => Some(b.int(ty, 0)),
        },
        (Cmp(cond), &[x, y]) => compare(b, cond, ty, x, y),
        (Add | Sub | Mul | And | Or | Xor | SMin | SMax | UMin | UMax, &[x, y]) => binary(b, op, ty, x, y),
        _ => None,
    }
}

/// The scalar that is in every lane.
fn splat_of(b: &mut Builder<'_>, vector: Value) -> Option<Value> {
    match b.func.op(vector) {
        Op::Splat => Some(b.func.arg(vector, 0)),
        Op::Const(bits) => Some(b.int(b.ty(vector).scalar(), bits)),
        _ => None,
    }
}

fn concat(b: &mut Builder<'_>, ty: Type, low: Value, high: Value) -> Option<Value> {
    match (b.func.op(low), b.func.op(high)) {
        (Op::Undef, Op::Undef) => Some(b.undef(ty)),
        (Op::LowLanes, Op::Undef) => Some(b.func.arg(low, 0)),
        (Op::LowLanes, Op::HighLanes) if b.func.args(low) == b.func.args(high) => Some(b.func.arg(low, 0)),
        (Op::Const(_) | Op::ConstVector(_), Op::Const(_) | Op::ConstVector(_) | Op::Undef) => {
            let first = b.func.lane_constants(low)?;
            let lanes = [&first[..], b.func.lane_constants(high).as_ref().unwrap_or(&first)].concat();
            Some(b.vector_constant(ty, |index| lanes[index as usize]))
        }
        _ => None,
    }
}

fn half(b: &mut Builder<'_>, op: Op, ty: Type, x: Value) -> Option<Value> {
    let which = usize::from(op == Op::HighLanes);
    match b.func.op(x) {
        Op::Undef => Some(b.undef(ty)),
        Op::Concat => Some(b.func.arg(x, which)),
        _ => {
            let lanes = b.func.lane_constants(x)?;
            Some(b.vector_constant(ty, |index| lanes[which * lanes.len() / 2 + index as usize]))
        }
    }
}

fn bitcast(b: &mut Builder<'_>, ty: Type, x: Value) -> Option<Value> {
    match b.func.op(x) {
        Op::Undef => Some(b.undef(ty)),
        Op::Bitcast => Some(b.bitcast(b.func.arg(x, 0), ty)),
        _ => Some(b.constant_of_bytes(ty, &b.func.constant_bytes(x)?)),
    }
}

/// Follows a lane back through what only moves it, to the vector and the lane that it comes from.
fn trace(func: &Function, mut vector: Value, mut lane: u32) -> (Value, u32) {
    loop {
        let (args, lanes) = (func.args(vector), func.ty(vector).lanes());
        (vector, lane) = match func.op(vector) {
            Op::Concat => (args[(2 * lane / lanes) as usize], lane % (lanes / 2)),
            Op::LowLanes => (args[0], lane),
            Op::HighLanes => (args[0], lane + lanes),
            Op::InsertLane if func.constant(args[2]).is_some_and(|index| index != lane.into()) => (args[0], lane),
            Op::Shuffle(list) if let Ok(pick) = u32::try_from(func.lane_list(list)[lane as usize]) => {
                let each = func.ty(args[0]).lanes();
                (args[(pick / each) as usize], pick % each)
            }
            _ => return (vector, lane),
        };
    }
}

/// The scalar in a lane, if it is at hand without an operation.
pub(super) fn known_lane(b: &mut Builder<'_>, vector: Value, lane: u32) -> Option<Value> {
    let ((source, lane), ty) = (trace(b.func, vector, lane), b.ty(vector).scalar());
    match b.func.op(source) {
        Op::Undef | Op::Shuffle(_) => Some(b.undef(ty)),
        Op::ConstVector(list) => Some(b.int(ty, b.func.lane_list(list)[lane as usize])),
        Op::InsertLane => b.func.constant(b.func.arg(source, 2)).map(|_| b.func.arg(source, 1)),
        _ => splat_of(b, source),
    }
}

fn extract(b: &mut Builder<'_>, vector: Value, lane: u32) -> Option<Value> {
    if lane >= b.ty(vector).lanes() {
        return Some(b.undef(b.ty(vector).scalar()));
    } else if let Some(known) = known_lane(b, vector, lane) {
        return Some(known);
    }
    // Expansion takes a lane of a pair from its half, so the half is not given up for the pair again.
    let (source, within) = trace(b.func, vector, lane);
    let is_half = b.ty(source).lanes() > b.ty(vector).lanes() && super::is_legal(b.subtarget, b.ty(vector));
    if source == vector || (is_half && b.func.is_expanded) { None } else { Some(b.extract(source, within)) }
}

fn insert(b: &mut Builder<'_>, vector: Value, scalar: Value, index: Value) -> Option<Value> {
    let (ty, lane) = (b.ty(vector), b.func.constant(index)? as u32);
    if lane >= ty.lanes() || b.func.op(scalar) == Op::Undef {
        return Some(vector);
    } else if let (Op::InsertLane, &[before, _, earlier]) = (b.func.op(vector), b.func.args(vector))
        && earlier == index
    {
        return Some(b.insert_at(before, scalar, index));
    }
    let (bits, lanes) = (b.func.constant(scalar)?, b.func.lane_constants(vector)?);
    Some(b.vector_constant(ty, |index| if index == lane { bits } else { lanes[index as usize] }))
}

fn select(b: &mut Builder<'_>, op: Op, condition: Value, x: Value, y: Value) -> Option<Value> {
    let ty = b.ty(x);
    if let Some(arm) = settled_arm(b.func, condition, x, y) {
        return Some(arm);
    } else if let Some((negated, 1 | -1)) = with_constant(b.func, condition, Op::Xor) {
        return Some(b.op(op, ty, &[negated, y, x]));
    }
    let is_extension = (b.func.constant(x), b.func.constant(y)) == (Some(-1), Some(0)) && ty.has_int_lanes();
    (op == Op::Blend && is_extension && !b.func.is_expanded).then(|| b.unmasked(condition))
}

fn resize(b: &mut Builder<'_>, op: Op, ty: Type, x: Value) -> Option<Value> {
    let from = b.ty(x);
    if let Some(lanes) = b.func.lane_constants(x) {
        let kept = if op == Op::ZExt { from.mask() as i64 } else { -1 };
        return Some(b.vector_constant(ty, |index| lanes[index as usize] & kept));
    }
    match (op, b.func.op(x), b.func.args(x)) {
        (Op::Truncate, Op::Undef, _) => Some(b.undef(ty)),
        (_, Op::Undef, _) => Some(b.int(ty, 0)),
        (Op::Truncate, Op::ZExt | Op::SExt, &[narrow]) if b.ty(narrow) == ty => Some(narrow),
        (Op::SExt, Op::ZExt, _) if !b.func.is_expanded => Some(b.op(Op::ZExt, ty, &[x])),
        (Op::SExt, Op::Cmp(Cond::Slt), &[filled, zero]) if b.func.constant(zero) == Some(0) => {
            (b.func.bits(filled).signed_width(ty) == 1).then_some(filled)
        }
        (_, Op::Splat, &[scalar]) => {
            let extension = if op == Op::SExt { Extension::Sign } else { Extension::Zero };
            let filled = if op == Op::Truncate { scalar } else { b.extend_low(scalar, from.lane_bits(), extension) };
            let resized = b.resize(filled, ty.scalar(), extension);
            Some(b.splat(ty, resized))
        }
        _ => None,
    }
}

fn compare(b: &mut Builder<'_>, cond: Cond, ty: Type, x: Value, y: Value) -> Option<Value> {
    if let (Op::SExt, &[mask], Some(0)) = (b.func.op(x), b.func.args(x), b.func.constant(y))
        && b.ty(mask) == ty
        && matches!(cond, Cond::Slt | Cond::Ne)
    {
        return Some(mask);
    }
    folded(b, Op::Cmp(cond), ty, x, y)
}

fn folded(b: &mut Builder<'_>, op: Op, ty: Type, x: Value, y: Value) -> Option<Value> {
    let (from, left, right) = (b.ty(x), b.func.lane_constants(x)?, b.func.lane_constants(y)?);
    let lanes: Option<Vec<i64>> = left.iter().zip(&right).map(|(&x, &y)| fold(op, ty, from, &[x, y])).collect();
    lanes.map(|lanes| b.vector_constant(ty, |index| lanes[index as usize]))
}

fn binary(b: &mut Builder<'_>, op: Op, ty: Type, x: Value, y: Value) -> Option<Value> {
    if b.func.op(x).is_leaf() {
        if op.is_commutative() && !b.func.op(y).is_leaf() {
            return Some(b.binary(op, y, x));
        } else if b.func.op(x) == Op::Undef || b.func.op(y) == Op::Undef {
            let zero = b.int(ty, 0);
            let args: Values = [x, y].iter().map(|&arg| if b.func.op(arg) == Op::Undef { zero } else { arg }).collect();
            return Some(b.op(op, ty, &args));
        }
        return folded(b, op, ty, x, y);
    }
    let constant = b.func.constant(y)?;
    let unsigned = constant as u64 & ty.mask();
    match (op, constant) {
        (Op::Add | Op::Sub | Op::Or | Op::Xor, 0) | (Op::Mul, 1) => Some(x),
        (Op::Mul | Op::And, 0) | (Op::Or, -1) => Some(y),
        (Op::And, _) if unsigned | b.func.bits(x).zero == ty.mask() => Some(x),
        (Op::Xor, _) if let Some((inner, same)) = with_constant(b.func, x, Op::Xor) => {
            (same == constant).then_some(inner)
        }
        (Op::Mul, 2) => Some(b.binary(Op::Add, x, x)),
        (Op::Mul, _) if unsigned.is_power_of_two() => Some(b.imm(Op::Shl, x, unsigned.ilog2().into())),
        _ => None,
    }
}
