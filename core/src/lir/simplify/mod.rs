//! Rules that give a cheaper way to a value, whoever else uses its operands. The builder tries them on every operation.
//!
//! A rule must not make what [`expand`](super::expand) would turn back into the rule's own input.

mod arithmetic;
mod compare;
mod fold;
mod halves;
mod logic;

use smallvec::SmallVec;

pub(super) use self::compare::settled_arm;
pub(super) use self::fold::fold;
use super::builder::{Builder, Values};
use super::{Function, Op, Type, Value, vector};

pub(super) fn simplify(b: &mut Builder<'_>, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
    let &first = args.first()?;
    if vector::involves_vector(b.func, ty, args) {
        return vector::simplify(b, op, ty, args);
    } else if !op.is_pure() {
        return narrow_store(b, op, args);
    }
    if matches!(op, Op::Materialize | Op::Machine(..))
        || (ty == Type::I32 && matches!(op, Op::SMulWide | Op::UMulWide | Op::AddPair | Op::SubPair))
    {
        return None;
    }
    if b.func.op(first).is_leaf()
        && let Some(simpler) = with_leaf_first(b, op, ty, args)
    {
        return Some(simpler);
    }
    match (op, args) {
        (Op::Add, &[x, y]) => arithmetic::add(b, x, y),
        (Op::Sub, &[x, y]) => arithmetic::sub(b, x, y),
        (Op::Mul, &[x, y]) => arithmetic::mul(b, x, y),
        (Op::SDiv | Op::UDiv | Op::SRem | Op::URem, &[x, y]) => arithmetic::divide(b, op, x, y),
        (Op::SMin | Op::SMax | Op::UMin | Op::UMax, &[x, y]) => compare::extreme(b, op, x, y),
        (Op::Abs, &[x]) => b.func.bits(x).is_non_negative(ty).then_some(x),
        (Op::And, &[x, y]) => logic::and(b, x, y),
        (Op::Or | Op::Xor, &[x, y]) => logic::or_xor(b, op, x, y),
        (Op::Shl | Op::LShr | Op::AShr, &[x, count]) => logic::shift(b, op, x, count),
        (Op::RotL | Op::RotR, &[x, count]) => logic::funnel(b, op, x, x, count),
        (Op::FunnelL | Op::FunnelR, &[high, low, count]) => logic::funnel(b, op, high, low, count),
        (Op::SignExtendLow(width), &[x]) => logic::sign_extend(b, x, width),
        (Op::Cmp(cond), &[x, y]) => compare::compare(b, cond, x, y),
        (Op::Select, &[condition, x, y]) => compare::select(b, condition, x, y),
        (Op::FCmp(cond), _) if cond.0 % 15 == 0 => Some(b.int(ty, cond.0.into())),
        (Op::Low | Op::High, &[x]) => halves::half(b, op, x),
        (Op::Pair, &[low, high]) => halves::pair(b, ty, low, high),
        (Op::ZExt | Op::SExt, &[x]) => halves::extend(b, op, ty, x),
        (Op::Bitcast, &[x]) if b.func.op(x) == Op::Bitcast => Some(b.bitcast(b.func.arg(x, 0), ty)),
        _ => None,
    }
}

/// Folds constants, and moves a constant to the right.
fn with_leaf_first(b: &mut Builder<'_>, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
    let first = args[0];
    let constants: Option<SmallVec<[i64; 4]>> = args.iter().map(|&arg| b.func.constant(arg)).collect();
    if let Some(result) = constants.as_ref().and_then(|known| fold(op, ty, b.ty(first), known)) {
        return Some(b.int(ty, result));
    }
    if b.func.op(first) == Op::Undef && !matches!(op, Op::Pair | Op::Low | Op::High) {
        let mut args = Values::from_slice(args);
        args[0] = b.int(b.ty(first), 0);
        return Some(b.op(op, ty, &args));
    }
    let &[x, y] = args else { return None };
    let rank = |value| match b.func.op(value) {
        Op::Const(_) => 2,
        op => u8::from(op.is_leaf()),
    };
    match op {
        _ if rank(x) <= rank(y) => None,
        Op::Cmp(cond) => Some(b.cmp(cond.swapped(), y, x)),
        _ if op.is_commutative() => Some(b.op(op, ty, &[y, x])),
        _ => None,
    }
}

/// A narrow store needs no extension of its value.
fn narrow_store(b: &mut Builder<'_>, op: Op, args: &[Value]) -> Option<Value> {
    let (Op::Store(access), &[address, value]) = (op, args) else { return None };
    let width = b.func[access].size * 8;
    let is_extension = match b.func.op(value) {
        _ if width >= b.ty(value).bits() => false,
        Op::SignExtendLow(kept) => u32::from(kept) >= width,
        _ => with_constant(b.func, value, Op::And).is_some_and(|(_, mask)| mask.trailing_ones() >= width),
    };
    if is_extension { Some(b.op(op, Type::Void, &[address, b.func.arg(value, 0)])) } else { None }
}

/// The left operand and the constant on the right, if `value` is such an `op`.
pub(super) fn with_constant(func: &Function, value: Value, op: Op) -> Option<(Value, i64)> {
    if func.op(value) != op {
        return None;
    }
    Some((func.arg(value, 0), func.constant(func.arg(value, 1))?))
}
