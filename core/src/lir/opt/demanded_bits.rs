//! Finds which bits of each value anything looks at, and drops the work that only makes the others.
//!
//! `(x & 255) + 1`, stored as a byte, needs no mask; an `i64` sum of which only the low half is used is an `i32` sum.

use cranelift_entity::EntityRef;

use crate::diagnostics::Remark;
use crate::lir::types::low_bits;
use crate::lir::{Builder, Extension, Flags, Function, LirPassCx, Op, Type, Value};

pub(crate) fn run(func: &mut Function, cx: &mut LirPassCx<'_>) {
    let demanded = demanded_bits(func);
    let needless = |func: &Function, node: Value| is_needless(func, node, demanded[node.index()]);
    let narrows = |func: &Function, node: Value| can_narrow(func, node, demanded[node.index()]);
    if !func.order.iter().any(|&block| func[block].body.iter().any(|&node| needless(func, node) || narrows(func, node)))
    {
        return;
    }
    // Bits that nothing looks at are about to change, and with them what is known and flagged.
    func.forget_bits();
    let mut b = Builder::new(func, cx.subtarget);
    for block in b.func.order.clone() {
        b.rewrite_block(block, &mut |b, node| {
            let (simpler, message) = if needless(b.func, node) {
                (b.func.arg(node, 0), "removed a mask or an extension: the bits that it changes are not used")
            } else if narrows(b.func, node) {
                (narrowed(b, node), "narrowed a 64-bit operation to 32 bits: only its low half is used")
            } else {
                if demanded[node.index()] != b.ty(node).mask() {
                    b.func[node].flags -= Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP | Flags::EXACT;
                }
                return true;
            };
            cx.log.remark(|| Remark::done(b.span, message).routine());
            b.func.replace(node, simpler);
            false
        });
    }
    func.sweep();
    func.refresh_bits();
}

fn demanded_bits(func: &Function) -> Vec<u64> {
    let mut demanded = vec![0; func.value_count()];
    // Popped last to first, so that a node comes after its users, except around loops.
    let mut work = func.nodes_in_order();
    let mut is_done = vec![false; func.value_count()];
    while let Some(node) = work.pop() {
        is_done[node.index()] = true;
        for (index, &arg) in func.args(node).iter().enumerate() {
            let all = func.ty(arg).mask();
            if demanded[arg.index()] == all {
                continue;
            }
            let wanted = demand_on(func, node, index, demanded[node.index()]) & all;
            if wanted & !demanded[arg.index()] != 0 {
                demanded[arg.index()] |= wanted;
                if std::mem::take(&mut is_done[arg.index()]) {
                    work.push(arg);
                }
            }
        }
    }
    demanded
}

/// The bits of an operand that the `wanted` bits of a node depend on.
fn demand_on(func: &Function, node: Value, index: usize, wanted: u64) -> u64 {
    let ty = func.ty(node);
    let constant = || func.constant(func.arg(node, 1));
    let count = || constant().filter(|&count| index == 0 && (0..ty.bits().into()).contains(&count));
    let up_to_highest = low_bits(64 - wanted.leading_zeros());
    let with_sign = |from: u32, bits: u64| bits & low_bits(from) | u64::from(bits >> (from - 1) != 0) << (from - 1);
    match func.op(node) {
        _ if func.has_vectors && (ty.is_vector() || func.ty(func.arg(node, index)).is_vector()) => u64::MAX,
        Op::Store(access) if index == 1 => low_bits(8 * func[access].size),
        _ if ty.is_float() => u64::MAX,
        Op::Phi | Op::Xor | Op::ZExt | Op::Low => wanted,
        Op::Select if index > 0 => wanted,
        Op::And => wanted & constant().map_or(u64::MAX, |mask| mask as u64),
        Op::Or => wanted & !constant().map_or(0, |mask| mask as u64),
        Op::Add | Op::Sub | Op::Mul => up_to_highest,
        Op::Shl if index == 0 => count().map_or(up_to_highest, |count| wanted >> count),
        Op::LShr => count().map_or(u64::MAX, |count| wanted << count),
        Op::AShr => count().map_or(u64::MAX, |count| {
            wanted << count | u64::from(wanted.leading_zeros() < count as u32 + 64 - ty.bits()) << (ty.bits() - 1)
        }),
        Op::SignExtendLow(width) => with_sign(width.into(), wanted),
        Op::SExt => with_sign(func.ty(func.arg(node, 0)).bits(), wanted),
        Op::High => wanted << 32,
        Op::Pair => wanted >> (32 * index),
        Op::HalfToFloat => 0xffff,
        _ => u64::MAX,
    }
}

/// Whether the node leaves the wanted bits of its first operand as they are.
fn is_needless(func: &Function, node: Value, wanted: u64) -> bool {
    let constant = || func.constant(func.arg(node, 1)).map(|bits| bits as u64);
    match func.op(node) {
        Op::And => constant().is_some_and(|mask| wanted & !mask == 0),
        Op::Or | Op::Xor => constant().is_some_and(|mask| wanted & mask == 0),
        Op::SignExtendLow(width) => wanted >> width == 0,
        _ => false,
    }
}

fn can_narrow(func: &Function, node: Value, wanted: u64) -> bool {
    func.ty(node) == Type::I64
        && wanted >> 32 == 0
        && match func.op(node) {
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Select | Op::SMulWide | Op::UMulWide => true,
            Op::Shl => {
                func.bits(func.arg(node, 1)).unsigned_max(Type::I32) < 32 && func.op(func.arg(node, 1)).is_leaf()
            }
            Op::Load(access, _) => !func[access].is_ordered(),
            _ => false,
        }
}

fn narrowed(b: &mut Builder<'_>, node: Value) -> Value {
    let low = match b.func.op(node) {
        Op::Load(access, _) => {
            let (address, memory) = b.piece(b.func.arg(node, 0), b.func[access], 0, 4);
            b.load(Type::I32, address, memory, Extension::Zero)
        }
        op => {
            let mut args = crate::lir::builder::Values::from_slice(b.func.args(node));
            for arg in &mut args {
                *arg = if b.ty(*arg) == Type::I64 { b.low(*arg) } else { *arg };
            }
            b.op(if matches!(op, Op::SMulWide | Op::UMulWide) { Op::Mul } else { op }, Type::I32, &args)
        }
    };
    let high = b.undef(Type::I32);
    b.pair(low, high)
}
