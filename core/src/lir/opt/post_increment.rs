//! Joins a load or store at `p` with the sum `p + step` that is all that remains of `p` afterwards.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use super::pressure::is_folded_address;
use crate::diagnostics::Remark;
use crate::graph::{CfgAnalyses, side_table};
use crate::lir::{Builder, Function, LirPassCx, Op, Type, Value, Values};

#[derive(Clone, Copy, Default)]
struct Pointer {
    uses: u32,
    /// The uses that the walk has passed.
    passed: u32,
    /// Whether something needs it in a register, not just as an address with an offset.
    is_needed: bool,
    is_passed: bool,
    /// A sum of it that is needed.
    advanced: PackedOption<Value>,
}

pub(crate) fn run(func: &mut Function, cx: &mut LirPassCx<'_>) {
    if !cx.subtarget.has_post_increment(Type::I32, 4, Some(4)) {
        return;
    }
    let analyses = func.analyses();
    let mut values = side_table::<Value, Pointer>(func.value_count());
    let nodes = func.nodes_in_order();
    for &node in &nodes {
        for (index, &arg) in func.args(node).iter().enumerate() {
            let value = &mut values[arg];
            value.uses += 1;
            value.is_needed = value.is_needed || !is_folded_address(func, cx.subtarget, node, index);
        }
    }
    for node in nodes {
        if values[node].is_needed && func.op(node) == Op::Add {
            values[func.arg(node, 0)].advanced = node.into();
        }
    }
    let b = Builder::new(func, cx.subtarget);
    let mut has_changed = false;
    for block in b.func.order.clone() {
        for position in 0..b.func[block].body.len() {
            let node = b.func[block].body[position];
            for &arg in b.func.args(node) {
                values[arg].passed += 1;
            }
            values[node].is_passed = true;
            let Some(sum) = partner(&b, &analyses, &values, node) else { continue };
            let mut args = Values::from_slice(b.func.args(node));
            values[args[0]].advanced = None.into();
            args.push(b.func.arg(sum, 1));
            let (op, ty) = match b.func.op(node) {
                Op::Load(access, extension) => (Op::LoadStep(access, extension), b.ty(node)),
                op => (Op::StoreStep(op.access().expect("the partner is that of a load or store")), b.ty(sum)),
            };
            let stepping = b.func.add(op, ty, &args, Some(block), b.func[node].span);
            b.func[block].body[position] = stepping;
            let mut advanced = stepping;
            if let Op::LoadStep(..) = op {
                advanced = b.func.add(Op::Result(1), b.ty(sum), &[stepping], None, b.func[sum].span);
                b.func.replace(node, stepping);
            }
            b.func.replace(sum, advanced);
            cx.log.remark(|| {
                Remark::done(b.func[node].span, "folded the step of a pointer into a post-increment access").routine()
            });
            has_changed = true;
        }
    }
    if has_changed {
        func.sweep();
    }
}

/// The sum that an access can make on the side.
fn partner(
    b: &Builder<'_>,
    analyses: &CfgAnalyses,
    values: &SecondaryMap<Value, Pointer>,
    node: Value,
) -> Option<Value> {
    let func = &*b.func;
    let (ty, access) = match func.op(node) {
        Op::Load(access, _) => (func.ty(node), access),
        Op::Store(access) if func.arg(node, 0) != func.arg(node, 1) => (func.ty(func.arg(node, 1)), access),
        _ => return None,
    };
    let (pointer, block) = (func.arg(node, 0), func.block_of(node)?);
    let sum = values[pointer].advanced.expand()?;
    let (step, sum_block) = (func.arg(sum, 1), func.block_of(sum)?);
    let is_last_use = values[pointer].uses == values[pointer].passed + u32::from(!values[sum].is_passed);
    let comes_first = analyses.dominators.dominates(block, sum_block) && values[sum].passed == 0;
    let has_step = match func.block_of(step) {
        Some(def_block) => def_block != block && analyses.dominators.dominates(def_block, block),
        None => func.constant(step).is_some(),
    };
    // A pointer from outside the loop is needed again in the next iteration.
    let is_local = analyses.loops.innermost(func.block_of(pointer)?) == analyses.loops.innermost(block);
    let exists =
        !func[access].is_ordered() && b.subtarget.has_post_increment(ty, func[access].size, func.constant(step));
    if is_last_use && comes_first && has_step && is_local && exists { Some(sum) } else { None }
}
