//! Simplifies every operation again, now that the bits of phis are known, and joins an operation with an operand that
//! nothing else uses: an extension with its load, a negation with its comparison.

use cranelift_entity::SecondaryMap;

use crate::diagnostics::Remark;
use crate::lir::simplify::with_constant;
use crate::lir::types::low_bits;
use crate::lir::{Builder, Extension, Function, KnownBits, LirPassCx, Op, Type, Value, Values, expand};
use crate::mir::MemAccess;

pub(crate) fn run(func: &mut Function, cx: &mut LirPassCx<'_>) {
    let mut uses = func.use_counts();
    let mut b = Builder::new(func, cx.subtarget);
    let mut has_changed = false;
    for block in b.func.order.clone() {
        for index in 0..b.func[block].phis.len() {
            let phi = b.func[block].phis[index];
            b.func.resolve_args(phi);
            b.func.update_bits(phi);
            if let Some(only) = sole_operand(b.func, phi) {
                uses[only] += uses[phi];
                b.func.replace(phi, only);
                has_changed = true;
            }
        }
        b.rewrite_block(block, &mut |b, node| {
            let Some(simpler) = simplified(b, node).or_else(|| joined(b, node, &uses)) else { return true };
            cx.log.remark(|| Remark::done(b.span, "simplified an operation").routine());
            uses[simpler] += uses[node];
            b.func.replace(node, simpler);
            has_changed = true;
            false
        });
    }
    if has_changed {
        func.sweep();
    }
}

/// The one value that a phi merges with itself.
fn sole_operand(func: &Function, phi: Value) -> Option<Value> {
    let mut others = func.args(phi).iter().copied().filter(|&arg| arg != phi);
    others.next().filter(|&first| others.all(|other| other == first))
}

fn simplified(b: &mut Builder<'_>, node: Value) -> Option<Value> {
    let (op, ty) = (b.func.op(node), b.ty(node));
    if !(op.is_pure() || matches!(op, Op::Store(_))) || matches!(op, Op::Materialize) {
        return None;
    }
    b.func.update_bits(node);
    match b.func.bits(node).value(ty) {
        Some(known) if ty != Type::Void => Some(b.int(ty, known)),
        _ => b.simplified(op, ty, &Values::from_slice(b.func.args(node))),
    }
}

fn joined(b: &mut Builder<'_>, node: Value, uses: &SecondaryMap<Value, u32>) -> Option<Value> {
    let (op, ty) = (b.func.op(node), b.ty(node));
    if let (Op::Store(access), &[address, value]) = (op, b.func.args(node)) {
        if uses[value] == 1 && is_float_better_loaded_as_integer(b, value) {
            b.func[value].ty = Type::I32;
            b.func.set_bits(value, KnownBits::UNKNOWN);
            return Some(b.emit(op, ty, &[address, value]));
        }
        let (Op::Bitcast, &[original]) = (b.func.op(value), b.func.args(value)) else { return None };
        let fits = b.func[access].size == b.ty(value).bytes() && expand::is_whole(b, b.ty(original), &b.func[access]);
        return if fits { Some(b.emit(op, ty, &[address, original])) } else { None };
    } else if matches!(op, Op::AddPair | Op::SubPair) && uses[b.func.result(node, 1)] == 0 {
        return Some(b.binary(
            if op == Op::AddPair { Op::Add } else { Op::Sub },
            b.func.arg(node, 0),
            b.func.arg(node, 2),
        ));
    }
    let operand = *b.func.args(node).first().filter(|&&operand| uses[operand] == 1)?;
    let constant = b.func.args(node).get(1).and_then(|&second| b.func.constant(second));
    if let Op::Load(..) = b.func.op(operand) {
        return with_load(b, node, operand, constant);
    }
    let inner: [Value; 2] = b.func.args(operand).try_into().ok()?;
    match (op, b.func.op(operand)) {
        (Op::Xor, Op::Cmp(cond)) if constant == Some(1) => Some(b.cmp(cond.inverse(), inner[0], inner[1])),
        (Op::High, wide @ (Op::SMulWide | Op::UMulWide)) => {
            let high = if wide == Op::SMulWide { Op::SMulHigh } else { Op::UMulHigh };
            if b.is_native(high, ty, ty) { Some(b.op(high, ty, &inner)) } else { None }
        }
        // A product that fits in a word is made at full width at no cost, and can then join a sum.
        (Op::SExt, Op::Mul) if ty == Type::I64 && b.func.constant(inner[1]).is_none() => {
            let width: u32 = inner.iter().map(|&factor| b.func.bits(factor).signed_width(Type::I32)).sum();
            (width <= 32 && b.is_native(Op::SMulWide, ty, Type::I32)).then(|| b.op(Op::SMulWide, ty, &inner))
        }
        (Op::Add, Op::Add) if matches!(b.func.op(inner[1]), Op::Symbol(..)) => {
            let moved = b.imm(Op::Add, inner[1], constant?);
            Some(b.binary(Op::Add, inner[0], moved))
        }
        (Op::Cmp(cond), Op::Add) if cond.is_equality() => {
            let (before, added) = with_constant(b.func, operand, Op::Add)?;
            let moved = b.ty(before).normalize(constant?.wrapping_sub(added));
            if b.subtarget.is_free_immediate(op, b.ty(before), moved) {
                Some(b.cmp_imm(cond, before, moved))
            } else {
                None
            }
        }
        _ => None,
    }
}

fn is_float_better_loaded_as_integer(b: &Builder<'_>, value: Value) -> bool {
    matches!(b.func.op(value), Op::Load(..)) && b.ty(value) == Type::F32 && b.subtarget.copies_floats_as_integers()
}

/// Changes a load, where it stands, to give what its only user makes of it.
fn with_load(b: &mut Builder<'_>, node: Value, load: Value, constant: Option<i64>) -> Option<Value> {
    let Op::Load(access, old) = b.func.op(load) else { return None };
    let (memory, ty) = (b.func[access], b.ty(node));
    let (bits, extension) = match b.func.op(node) {
        Op::SignExtendLow(bits) => (u32::from(bits), Extension::Sign),
        Op::And => {
            (constant.filter(|&mask| mask as u64 == low_bits(mask.trailing_ones()))?.trailing_ones(), Extension::Zero)
        }
        Op::Bitcast if memory.size == ty.bytes() && expand::is_whole(b, ty, &memory) => (ty.bits(), old),
        _ => return None,
    };
    let is_narrowed = bits < 8 * memory.size;
    if !(bits == ty.bits() || (ty == Type::I32 && matches!(bits, 8 | 16)))
        || bits > 8 * memory.size
        || (is_narrowed && memory.is_ordered())
    {
        return None;
    }
    let access = b.func.accesses.push(MemAccess { size: bits / 8, ..memory });
    (b.func[load].op, b.func[load].ty) = (Op::Load(access, extension), ty);
    b.func.set_bits(load, KnownBits::UNKNOWN);
    b.func.update_bits(load);
    Some(load)
}
