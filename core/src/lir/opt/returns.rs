//! Gives a call that jumps to a shared return a return of its own, so that it can become a tail call.

use crate::diagnostics::Remark;
use crate::graph::Block;
use crate::lir::{Function, LirPassCx, Op, Values};

pub(crate) fn run(func: &mut Function, cx: &mut LirPassCx<'_>) {
    let mut has_changed = false;
    for block in func.order.clone() {
        let [ret] = func[block].body[..] else { continue };
        if func.op(ret) != Op::Return {
            continue;
        }
        let mut has_lost_edges = false;
        for (index, from) in func[block].predecessors.clone().into_iter().enumerate() {
            let incoming = |&value| {
                if func.op(value) == Op::Phi && func.block_of(value) == Some(block) {
                    func.arg(value, index)
                } else {
                    value
                }
            };
            let results: Values = func.args(ret).iter().map(incoming).collect();
            if ends_with_call_giving(func, from, &results) {
                let jump = func.terminator(from);
                (func[jump].op, func[jump].span) = (Op::Return, func[ret].span);
                func.set_args(jump, &results);
                func[from].successors.clear();
                let call = func[from].body[func[from].body.len() - 2];
                cx.log.remark(|| {
                    Remark::done(func[call].span, "duplicated the return, so that this can be a tail call").routine()
                });
                has_lost_edges = true;
            }
        }
        if has_lost_edges {
            let mut returning = cranelift_entity::EntitySet::<Block>::new();
            returning.extend(func[block].predecessors.iter().copied().filter(|&from| func[from].successors.is_empty()));
            func.retain_predecessors(block, |from| !returning.contains(from));
            has_changed = true;
        }
    }
    if has_changed {
        func.reorder();
        func.sweep();
    }
}

fn ends_with_call_giving(func: &Function, block: Block, results: &[crate::lir::Value]) -> bool {
    let [.., call, last] = func[block].body[..] else { return false };
    let may_be_tail = matches!(func.op(call), Op::Call(id) if func.calls[id].may_be_tail);
    may_be_tail && func.op(last) == Op::Jump && (results.is_empty() || func.results(call).eq(results.iter().copied()))
}
