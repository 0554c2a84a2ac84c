//! Moves operations down to where they are used, if that runs less often, and repeats each comparison in the blocks
//! that test it: flags and predicates are scarce, and a comparison joins with the branch beside it.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use rustc_hash::FxHashMap;

use crate::diagnostics::Remark;
use crate::graph::{Block, CfgAnalyses, Frequencies, side_table};
use crate::lir::{Function, LirPassCx, Op, Value, Values};

/// How far up the dominator tree a block above all uses is looked for.
const MAX_CLIMB: usize = 12;

pub(crate) fn run(func: &mut Function, cx: &mut LirPassCx<'_>) {
    if func.order.len() == 1 {
        return;
    }
    if repeat_comparisons(func) {
        func.sweep();
    }
    let analyses = func.analyses();
    let frequencies = &analyses.frequencies;
    // For each value, a block that dominates the uses seen so far.
    let mut above_uses = side_table::<Value, PackedOption<Block>>(func.value_count());
    let note_use =
        |above_uses: &mut SecondaryMap<Value, PackedOption<Block>>, func: &Function, value: Value, block: Block| {
            let Some(def_block) = func.block_of(value) else { return };
            let node = if let Op::Result(_) = func.op(value) { func.arg(value, 0) } else { value };
            if above_uses[node].expand().is_none_or(|above| above == block) {
                above_uses[node] = block.into();
                return;
            }
            let climb = std::iter::successors(above_uses[node].expand(), |&at| analyses.dominators.parent(at));
            above_uses[node] =
                climb.take(MAX_CLIMB).find(|&at| analyses.dominators.dominates(at, block)).unwrap_or(def_block).into();
        };
    for &block in &func.order {
        for &phi in &func[block].phis {
            for (&arg, &from) in func.args(phi).iter().zip(&func[block].predecessors) {
                note_use(&mut above_uses, func, arg, from);
            }
        }
    }
    let mut arrivals = SecondaryMap::<Block, Vec<Value>>::new();
    for block in func.order.clone().into_iter().rev() {
        let mut body = std::mem::take(&mut func[block].body);
        for &node in body.iter().rev() {
            let wanted = above_uses[node]
                .expand()
                .filter(|&to| to != block && func.op(node).is_pure() && func.op(node) != Op::Materialize);
            let to = wanted.and_then(|to| coldest_between(&analyses, frequencies, block, to)).unwrap_or(block);
            if to != block {
                cx.log.remark(|| {
                    Remark::done(func[node].span, "sank an operation into a colder block, where it is used").routine()
                });
                func[node].block = to.into();
                arrivals[to].push(node);
            }
            for &arg in func.args(node) {
                note_use(&mut above_uses, func, arg, to);
            }
        }
        body.retain(|&node| func.block_of(node) == Some(block));
        func[block].body = body;
    }
    for (block, nodes) in arrivals.iter().filter(|(_, nodes)| !nodes.is_empty()) {
        func[block].body.splice(..0, nodes.iter().rev().copied());
    }
}

/// The block that runs least often on the way from `to` up to `from`, if it is clearly rarer and in no other loop.
fn coldest_between(analyses: &CfgAnalyses, frequencies: &Frequencies, from: Block, to: Block) -> Option<Block> {
    let climb = std::iter::successors(Some(to), |&at| analyses.dominators.parent(at)).take_while(|&at| at != from);
    let stays_out_of_loops =
        |&at: &Block| analyses.loops.innermost(at).is_none_or(|this| analyses.loops.contains(this, from));
    let coldest = climb
        .take(MAX_CLIMB)
        .filter(stays_out_of_loops)
        .min_by(|&x, &y| frequencies.of(x).total_cmp(&frequencies.of(y)));
    coldest.filter(|&at| frequencies.of(at) < 0.9 * frequencies.of(from))
}

fn repeat_comparisons(func: &mut Function) -> bool {
    let (mut copies, mut has_changed) = (FxHashMap::default(), false);
    let is_foreign =
        |func: &Function, block, arg| matches!(func.op(arg), Op::Cmp(_)) && func.block_of(arg) != Some(block);
    for block in func.order.clone() {
        if !func[block].body.iter().any(|&node| func.args(node).iter().any(|&arg| is_foreign(func, block, arg))) {
            continue;
        }
        copies.clear();
        for node in std::mem::take(&mut func[block].body) {
            for index in 0..func.args(node).len() {
                let arg = func.arg(node, index);
                if is_foreign(func, block, arg) {
                    func.args_mut(node)[index] = *copies.entry(arg).or_insert_with(|| {
                        let operands = Values::from_slice(func.args(arg));
                        let copy = func.add(func.op(arg), func.ty(arg), &operands, Some(block), func[arg].span);
                        func[block].body.push(copy);
                        copy
                    });
                }
            }
            func[block].body.push(node);
        }
        has_changed = true;
    }
    has_changed
}
