//! The pass `fold-constants`: restores the forms that selectors rely on, where an operand has turned into a constant
//! since its user was built.

use super::{Builder, Function, Op, Value, Values};
use crate::lir::LirPassCx;

pub(crate) fn run(func: &mut Function, cx: &mut LirPassCx<'_>) {
    if func.order.iter().all(|&block| func[block].body.iter().all(|&node| is_canonical(func, node))) {
        return;
    }
    let mut b = Builder::new(func, cx.subtarget);
    for block in b.func.order.clone() {
        b.rewrite_block(block, &mut |b, node| {
            if is_canonical(b.func, node) {
                return true;
            }
            let args = Values::from_slice(b.func.args(node));
            let Some(simpler) = b.simplified(b.func.op(node), b.ty(node), &args) else { return true };
            b.func.replace(node, simpler);
            false
        });
    }
    func.sweep();
}

fn is_canonical(func: &Function, node: Value) -> bool {
    let (op, args) = (func.op(node), func.args(node));
    let (Some(&first), Some(&last)) = (args.first(), args.last()) else { return true };
    let (first, last) = (func.constant(first), func.constant(last));
    let is_count = |count: i64| (1..func.ty(node).bits().into()).contains(&count);
    match op {
        _ if first.is_none() && last.is_none() => true,
        Op::Sub | Op::RotR | Op::FunnelR => last.is_none(),
        Op::Shl | Op::LShr | Op::AShr | Op::RotL | Op::FunnelL => last.is_none_or(is_count),
        Op::Cmp(_) | Op::Select => first.is_none(),
        _ => !op.is_pure() || op == Op::Materialize || first.is_none() || (last.is_none() && !op.is_commutative()),
    }
}
