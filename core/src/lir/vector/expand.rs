//! Rebuilds a vector operation from ones that the target has.
//!
//! An operation that works lane by lane is split or widened to the length at which it is native. Without one, it is
//! [composed](super::compose) of other vector operations, and failing that done on scalars.

use super::{compose, is_legal, lanes, memory, native_lanes, register_type, shuffle};
use crate::diagnostics::{Remark, Span};
use crate::lir::{Builder, Extension, Flags, Op, Type, Value, Values};

/// What takes the place of a node, unless it stays. Its pieces keep what it allows of floats.
pub(in crate::lir) fn expand_node(b: &mut Builder<'_>, node: Value) -> Option<Value> {
    let (op, ty, args) = (b.func.op(node), b.ty(node), Values::from_slice(b.func.args(node)));
    let (first_new, flags) = (b.func.value_count() as u32, b.func[node].flags & (Flags::CONTRACT | Flags::APPROXIMATE));
    let expanded = b.simplified(op, ty, &args).or_else(|| expand(b, op, ty, &args))?;
    for piece in (first_new..b.func.value_count() as u32).map(Value::from_u32) {
        if b.func.op(piece) == op {
            b.func[piece].flags |= flags;
        }
    }
    Some(expanded)
}

pub(in crate::lir) fn explain_scalarized(span: Span, ty: impl std::fmt::Display) -> Remark {
    let message = format!("this vector operation is done lane by lane: the target has no instruction for it on `{ty}`");
    Remark::missed(span, message).routine_outside_loops()
}

/// The value of an operation that is not native, or `None` if it is.
pub(in crate::lir) fn expand(b: &mut Builder<'_>, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
    use Op::*;
    match op {
        Call(_) | Intrinsic(_) | Asm(_) | Return | Materialize | Machine(..) | LoadStep(..) | StoreStep(_) => None,
        Concat | LowLanes | HighLanes | Shuffle(_) => shuffle::expand(b, op, ty, args),
        Bitcast => lanes::bitcast(b, ty, args[0]),
        ExtractLane => lanes::extract(b, args[0], args[1]),
        InsertLane => lanes::insert(b, args[0], args[1], args[2]),
        Load(access, _) => memory::load(b, ty, args[0], b.func[access]),
        Store(access) => memory::store(b, args[0], args[1], b.func[access]),
        MaskedLoad(_) | MaskedStore(_) => memory::masked(b, op, args),
        _ => lane_by_lane(b, op, ty, args),
    }
}

fn lane_by_lane(b: &mut Builder<'_>, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
    let Some(lanes) = native_lanes(b.subtarget, op, ty, b.ty(args[0])) else {
        return Some(compose::compose(b, op, ty, args).unwrap_or_else(|| scalarize(b, op, ty, args)));
    };
    if lanes == ty.lanes() {
        return None;
    }
    let mut pieces = Values::new();
    for index in 0..ty.lanes().div_ceil(lanes) {
        let cut = |&arg: &Value| if b.ty(arg).is_vector() { b.piece_of(arg, lanes, index) } else { arg };
        let args: Values = args.iter().map(cut).collect();
        let is_repeated = op == Op::Splat && index > 0;
        pieces.push(if is_repeated { pieces[0] } else { b.op(op, ty.with_lanes(lanes), &args) });
    }
    let joined = b.join(&pieces);
    Some(b.with_lanes(joined, ty.lanes()))
}

fn scalarize(b: &mut Builder<'_>, op: Op, ty: Type, args: &[Value]) -> Value {
    let from = b.ty(args[0]);
    let zero = b.int(ty, 0);
    let mut result = b.unmasked(zero);
    for lane in 0..ty.lanes() {
        let scalars: Values =
            args.iter().map(|&arg| if b.ty(arg).is_vector() { b.extract(arg, lane) } else { arg }).collect();
        let mut scalar = on_scalars(b, op, ty, from, scalars);
        if ty.is_mask() {
            scalar = b.resize(scalar, ty.as_int().scalar(), Extension::Sign);
        }
        result = b.insert(result, scalar, lane);
    }
    if ty.lanes() > 2 && op != Op::Splat {
        b.scalarized = Some(ty);
    }
    b.remasked(result, ty)
}

/// One lane of an operation from vectors of type `from` to one of type `ty`.
fn on_scalars(b: &mut Builder<'_>, op: Op, ty: Type, from: Type, mut args: Values) -> Value {
    use Op::*;
    let (scalar, bits) = (ty.scalar(), from.lane_bits());
    if op != op.with_one_count() {
        let count = b.extend_low(args[1], bits, Extension::Zero);
        args[1] = b.zext(count, Type::I32);
    }
    let op = op.with_one_count();
    let extension = match op {
        AShr | SMin | SMax | Abs | SDiv | SRem | SMulHigh | SExt => Some(Extension::Sign),
        Cmp(cond) if cond.is_signed() => Some(Extension::Sign),
        LShr | UMin | UMax | UDiv | URem | UMulHigh | ZExt | Cmp(_) => Some(Extension::Zero),
        _ => None,
    };
    if let Some(extension) = extension {
        let operands = if matches!(op, AShr | LShr) { 1 } else { args.len() };
        for arg in &mut args[..operands] {
            *arg = b.extend_low(*arg, bits, extension);
        }
    }
    match op {
        Splat => args[0],
        Blend => b.op(Select, scalar, &args),
        ZExt | SExt | Truncate => b.resize(args[0], scalar, extension.unwrap_or(Extension::Zero)),
        SMulHigh | UMulHigh if bits < 32 => {
            let product = b.op(Mul, scalar, &args);
            b.imm(LShr, product, bits.into())
        }
        LeadingZeros | TrailingZeros | CountOnes => {
            let count = b.op(op, Type::I32, &args);
            b.zext(count, scalar)
        }
        _ => b.op(op, scalar, &args),
    }
}

/// Phis of a legal type in the current block, and the value of type `ty` that they stand for.
pub(in crate::lir) fn legal_phi(b: &mut Builder<'_>, ty: Type) -> (Values, Value) {
    let register = register_type(b.subtarget, ty);
    debug_assert!(is_legal(b.subtarget, register));
    let phis: Values = (0..ty.lanes().div_ceil(register.lanes())).map(|_| b.phi(register)).collect();
    let joined = b.join(&phis);
    (phis, b.with_lanes(joined, ty.lanes()))
}

/// Gives the phis that [`legal_phi`] made the pieces of the operands of the one that they replace.
pub(in crate::lir) fn fill_phi(b: &mut Builder<'_>, old: Value, phis: &[Value]) {
    let Some(block) = b.func.block_of(old) else { return };
    b.func.resolve_args(old);
    b.span = b.func[old].span;
    let incoming: Vec<_> = b.func.args(old).iter().copied().zip(b.func[block].predecessors.clone()).collect();
    for (&phi, index) in phis.iter().zip(0..) {
        let lanes = b.ty(phi).lanes();
        let cut = |&(value, from)| b.at_end_of(from, |b| b.piece_of(value, lanes, index));
        let args: Values = incoming.iter().map(cut).collect();
        b.func.set_args(phi, &args);
    }
}
