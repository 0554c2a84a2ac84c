//! The pass `expand-ops`: replaces what the target lacks by what it has.
//!
//! An expansion is built through the builder, which expands in turn whatever it uses. Each one uses only operations
//! that are narrower or simpler than its own, so that ends.

mod atomics;
mod float;
mod halves;
mod integer;
mod memory;

pub(super) use self::atomics::updated_integer;
#[cfg(feature = "amdgpu")]
pub(crate) use self::atomics::{expand as atomic_as_loop, without_atomicity};
pub(super) use self::memory::is_whole;
use super::builder::{Builder, Values};
use super::{Action, Cond, Effects, Function, Op, Type, Value, vector};
use crate::diagnostics::Remark;
use crate::lir::LirPassCx;

pub(crate) fn run(func: &mut Function, cx: &mut LirPassCx<'_>) {
    let (subtarget, log) = (cx.subtarget, &mut *cx.log);
    func.is_expanded = true;
    let (order, block_count) = (func.order.clone(), func.blocks.len());
    let mut b = Builder::new(func, subtarget);
    let (mut split_phis, mut vector_phis) = (Vec::new(), Vec::new());
    let mut has_changed = false;
    for block in order {
        let mut wide_phis = Vec::new();
        if b.func[block].phis.iter().any(|&phi| b.ty(phi) != Type::I32) && (b.splits_i64() || b.func.has_vectors) {
            let (phis, splits_i64) = (std::mem::take(&mut b.func[block].phis), b.splits_i64());
            let has_no_register =
                |ty| (ty == Type::I64 && splits_i64) || b.is_soft_float(ty) || !vector::is_legal(subtarget, ty);
            (wide_phis, b.func[block].phis) = phis.into_iter().partition(|&phi| has_no_register(b.ty(phi)));
        }
        b.rewrite_block(block, &mut |b, node| {
            for phi in wide_phis.drain(..) {
                if b.ty(phi).is_vector() {
                    let (pieces, whole) = vector::legal_phi(b, b.ty(phi));
                    b.func.replace(phi, whole);
                    vector_phis.push((phi, pieces));
                } else {
                    let pair = b.merged(b.ty(phi));
                    b.func.replace(phi, pair);
                    split_phis.push((phi, pair));
                }
                b.func.resolve_args(node);
            }
            let calls = b.func.calls.len();
            let Some(expanded) = expand_node(b, node) else { return true };
            if b.func.calls.len() > calls && b.func.op(node).is_division() {
                let message = "the division became a call: this core has no instruction for it";
                log.remark(|| Remark::analysis(b.span, message).help("a constant divisor needs no call"));
            }
            if let Some(ty) = b.scalarized.take() {
                log.remark(|| vector::explain_scalarized(b.span, ty));
            }
            b.func.replace(node, expanded);
            has_changed = true;
            false
        });
    }
    for &(phi, pair) in &split_phis {
        b.func.resolve_args(phi);
        b.set_merged(pair, &Values::from_slice(b.func.args(phi)));
    }
    for (phi, pieces) in &vector_phis {
        vector::fill_phi(&mut b, *phi, pieces);
    }
    if let Some(diagnostic) = b.diagnostic {
        log.report(diagnostic);
    }
    if func.blocks.len() > block_count {
        func.reorder();
    }
    if has_changed || !split_phis.is_empty() || !vector_phis.is_empty() {
        func.sweep();
    }
}

fn expand_node(b: &mut Builder<'_>, node: Value) -> Option<Value> {
    let (op, ty) = (b.func.op(node), b.ty(node));
    if vector::involves_vector(b.func, ty, b.func.args(node)) {
        return vector::expand_node(b, node);
    } else if (is_always_native(op) && !matches!(op, Op::Low | Op::High)) || is_basic(b, op, ty, b.func.args(node)) {
        return None;
    }
    let args = Values::from_slice(b.func.args(node));
    match op {
        Op::Low | Op::High => b.simplified(op, ty, &args),
        Op::Bitcast if b.is_soft_float(b.ty(args[0])) => Some(b.op(op, ty, &args)),
        _ => expand(b, op, ty, &args),
    }
}

fn is_always_native(op: Op) -> bool {
    use Op::*;
    op.is_terminator()
        || matches!(
            op,
            Materialize | Pair | Low | High | ZExt | Call(_) | Intrinsic(_) | Asm(_) | Fence(..) | CastSpace(..)
        )
        || matches!(op, Alloca(_) | StackSave | StackRestore | VarArgs | FrameAddress | ReturnAddress | ThreadLocal(_))
        || matches!(op, Trap | DebugTrap | LoopStart(_) | LoadStep(..) | StoreStep(_) | Machine(..))
}

/// Whether it is one of the operations on words that every target has.
#[inline]
fn is_basic(b: &Builder<'_>, op: Op, ty: Type, args: &[Value]) -> bool {
    use Op::*;
    let is_word = |ty| matches!(ty, Type::I1 | Type::I32);
    let is_listed = matches!(
        (op, ty),
        (Add | Sub | Mul | And | Or | Xor | Shl | LShr | AShr | Cmp(_) | SExt, _) | (Select, Type::I32)
    );
    is_listed && is_word(ty) && is_word(b.ty(args[0]))
}

/// The value of an operation that is not native, or `None` if it is.
pub(super) fn expand(b: &mut Builder<'_>, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
    use Op::*;
    if vector::involves_vector(b.func, ty, args) {
        return vector::expand(b, op, ty, args);
    } else if is_always_native(op) || is_basic(b, op, ty, args) {
        return None;
    }
    let operand = args.first().map_or(Type::Void, |&first| b.ty(first));
    let must_split = b.splits_i64() && (ty == Type::I64 || args.iter().any(|&arg| b.ty(arg) == Type::I64));
    let action = match op {
        Load(access, extension) => return memory::load(b, ty, args[0], access, extension),
        Store(access) => return memory::store(b, args[0], args[1], access),
        AtomicRmw(access, _) | CompareSwap(access) if b.func[access].size < 4 => Action::Expand,
        Bitcast | SExt if !must_split => return None,
        Bitcast | SExt => Action::Expand,
        _ => b.subtarget.action(op, ty, operand),
    };
    Some(match action {
        Action::Native if !must_split => return None,
        Action::Native if matches!(op, SMulWide | UMulWide) => b.emit_split(op, &[ty], args)[0],
        Action::Native | Action::Expand => match op {
            AtomicRmw(..) | CompareSwap(_) => atomics::expand(b, op, ty, args),
            Prefetch => b.undef(Type::I32),
            _ if ty.is_float() || operand.is_float() => float::expand(b, op, ty, args),
            _ => halves::expand(b, op, ty, args).unwrap_or_else(|| integer::expand(b, op, ty, args)),
        },
        Action::Routine(name) => b.call_routine(name, args, &[ty], Effects::None)[0],
        Action::IntegerRoutine(name) => {
            let args: Values = args.iter().map(|&arg| b.as_int(arg)).collect();
            let returned = if ty == Type::I1 { Type::I32 } else { ty.as_int() };
            let result = b.call_routine(name, &args, &[returned], Effects::None)[0];
            if ty == Type::I1 { b.cmp_imm(Cond::Ne, result, 0) } else { b.bitcast(result, ty) }
        }
        Action::DivRemRoutine(name) => {
            b.call_routine(name, args, &[ty, ty], Effects::None)[usize::from(matches!(op, SRem | URem))]
        }
    })
}

/// For an operation that has no expansion.
fn refuse(b: &mut Builder<'_>, op: Op, ty: Type) -> Value {
    b.refuse(format_args!("the operation `{op:?}` for this target"));
    b.undef(ty)
}
