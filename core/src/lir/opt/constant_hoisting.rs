//! Puts the constants and addresses that a loop cannot use as immediates in registers before it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::loops::{add_preheaders, simple_loops};
use super::pressure::{Pressure, RegisterFile, SpareRegisters, registers_for};
use crate::diagnostics::Remark;
use crate::graph::Block;
use crate::lir::{Builder, Clamp, Function, LirPassCx, Op, TargetLowering, Type, Value};

/// An operand that needs a register, and how far it is from the leaf that will be in that register.
struct ConstantUse {
    node: Value,
    index: usize,
    offset: i32,
}

/// The uses of one leaf, and how often they run for each time that the loop is entered.
struct Group {
    leaf: Value,
    uses: Vec<ConstantUse>,
    weight: f32,
}

pub(crate) fn run(func: &mut Function, cx: &mut LirPassCx<'_>) {
    let analyses = add_preheaders(func);
    let loops = simple_loops(func, &analyses.loops);
    if loops.is_empty() {
        return;
    }
    let frequencies = &analyses.frequencies;
    let (mut pressure, mut b) = (Pressure::default(), Builder::new(func, cx.subtarget));
    let mut has_replaced = false;
    for this in loops {
        let entries = frequencies.of(this.preheader);
        let mut groups = find_uses(
            &mut b,
            &mut analyses.loops.own_blocks(this.id).map(|block| (block, frequencies.of(block) / entries)),
        );
        groups.retain(|group| group.weight > 1.5);
        if groups.is_empty() {
            continue;
        }
        groups.sort_by(|first, second| second.weight.total_cmp(&first.weight));
        let mut spare = SpareRegisters::default();
        // Hoisting changes the count, so it is taken first.
        for group in &groups {
            let file = RegisterFile::of(b.subtarget, b.ty(group.leaf));
            spare.of(file, || pressure.spare(b.func, b.subtarget, &analyses, this.id, file));
        }
        for Group { leaf, uses, .. } in groups {
            b.span = b.func[uses[0].node].span;
            let file = RegisterFile::of(b.subtarget, b.ty(leaf));
            let (spare, needed) = (spare.of(file, || 0), registers_for(b.subtarget, b.ty(leaf), file));
            *spare -= needed;
            if *spare < 0 && needed > 0 {
                cx.log.remark(|| {
                    Remark::missed(b.span, "a constant is materialized inside its loop: no register is left to hold it")
                        .routine()
                });
                continue;
            }
            cx.log.remark(|| Remark::done(b.span, "hoisted a constant into a register before its loop").routine());
            let hoisted = b.at_end_of(this.preheader, |b| b.emit(Op::Materialize, b.ty(leaf), &[leaf]));
            for ConstantUse { node, index, offset } in uses {
                if b.func.op(node) == Op::Materialize {
                    b.func.replace(node, hoisted);
                    has_replaced = true;
                } else {
                    // The access adds the offset at no cost, wherever the sum stands.
                    b.func.args_mut(node)[index] =
                        b.at_end_of(this.preheader, |b| b.imm(Op::Add, hoisted, offset.into()));
                }
            }
        }
    }
    if has_replaced {
        func.sweep();
    }
}

fn find_uses(b: &mut Builder<'_>, blocks: &mut dyn Iterator<Item = (Block, f32)>) -> Vec<Group> {
    let (mut groups, mut group_of) = (Vec::<Group>::new(), FxHashMap::default());
    for (block, weight) in blocks {
        let saturating = saturating_nodes(b, block);
        for position in 0..b.func[block].body.len() {
            let node = b.func[block].body[position];
            if saturating.contains(&node) {
                continue;
            }
            for index in 0..b.func.args(node).len() {
                let operand = b.func.arg(node, index);
                if !b.func.op(operand).is_leaf() || !needs_register(b.func, b.subtarget, node, index) {
                    continue;
                }
                let (leaf, offset) = match (b.func.op(operand), accessed(b.func, node, index)) {
                    (Op::Symbol(symbol, offset), Some((ty, size)))
                        if b.subtarget.is_free_offset(ty, size, offset.into()) =>
                    {
                        (b.func.leaf(Op::Symbol(symbol, 0), b.ty(operand)), offset)
                    }
                    _ => (operand, 0),
                };
                let number = *group_of.entry(leaf).or_insert(groups.len());
                if number == groups.len() {
                    groups.push(Group { leaf, uses: Vec::new(), weight: 0.0 });
                }
                groups[number].uses.push(ConstantUse { node, index, offset });
                groups[number].weight += weight;
            }
        }
    }
    groups
}

/// The minima and maxima that become saturating instructions, in which their limits are implied.
fn saturating_nodes(b: &Builder<'_>, block: Block) -> FxHashSet<Value> {
    let mut nodes = FxHashSet::default();
    for &node in &b.func[block].body {
        if let Some(clamp) = Clamp::of(b.func, node)
            && clamp.range().is_some_and(|(bits, is_signed)| b.subtarget.can_saturate(b.ty(node), bits, is_signed))
        {
            nodes.extend([clamp.inner, node]);
        }
    }
    nodes
}

/// The type and size of the access, if the operand is the address of a plain load or store.
fn accessed(func: &Function, node: Value, index: usize) -> Option<(Type, u32)> {
    match func.op(node) {
        Op::Load(access, _) if index == 0 => Some((func.ty(node), func[access].size)),
        Op::Store(access) if index == 0 => Some((func.ty(func.arg(node, 1)), func[access].size)),
        _ => None,
    }
}

/// Whether it costs an instruction or an extender to have the leaf as this operand.
fn needs_register(func: &Function, subtarget: &dyn TargetLowering, node: Value, index: usize) -> bool {
    let (op, leaf) = (func.op(node), func.arg(node, index));
    let ty = func.ty(leaf);
    if ty.is_vector() && !op.is_terminator() && !matches!(op, Op::Call(_)) {
        return func.op(leaf) != Op::Undef;
    }
    // The number of a lane is a part of its instruction.
    if matches!((op, index), (Op::ExtractLane, 1) | (Op::InsertLane, 2)) {
        return false;
    }
    // What goes to a call or a phi has to be put in a certain register anyway.
    if ty == Type::I1
        || op.is_terminator()
        || matches!(op, Op::Call(_) | Op::Intrinsic(_) | Op::Asm(_) | Op::LoopStart(_) | Op::Pair)
    {
        return false;
    }
    match (func.op(leaf), op) {
        (Op::Undef, _) => false,
        (_, Op::Materialize) | (Op::Symbol(..), _) => true,
        (Op::Slot(..), _) => accessed(func, node, index).is_none(),
        (_, Op::Shl | Op::LShr | Op::AShr | Op::RotL) => index == 0,
        (_, Op::FunnelL | Op::LoadStep(..) | Op::StoreStep(_)) if index + 1 == func.args(node).len() => false,
        (Op::Const(value), Op::StoreStep(_)) => index == 1 || value != 0,
        (Op::Const(value), Op::AddPair | Op::SubPair | Op::CmpPair(_) | Op::AddChain | Op::SubChain) => {
            !subtarget.is_free_immediate(Op::Add, ty, value)
        }
        (Op::Const(value), _) => accessed(func, node, index).is_some() || !subtarget.is_free_immediate(op, ty, value),
        _ => false,
    }
}
