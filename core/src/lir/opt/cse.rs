//! Uses a value that is already there in the place of an operation or a load that would make it again.

use std::collections::hash_map::Entry;

use cranelift_entity::packed_option::ReservedValue;
use rustc_hash::FxHashMap;

use super::memory::{Location, may_write_anything};
use crate::diagnostics::Remark;
use crate::graph::{Block, CfgAnalyses, side_table};
use crate::lir::{Builder, Effects, Extension, Function, LirPassCx, Op, Type, Value};

/// How many loads and stores are remembered.
const MAX_REMEMBERED: usize = 12;

type Key = (Op, Type, [Value; 5]);

pub(crate) fn run(func: &mut Function, cx: &mut LirPassCx<'_>) {
    let analyses = func.analyses();
    let mut seen = FxHashMap::<Key, Value>::with_capacity_and_hasher(func.value_count() / 2, Default::default());
    // The accesses whose bytes have not changed by the end of each block.
    let mut remembered = side_table::<Block, Vec<(Value, Location)>>(func.blocks.len());
    let mut b = Builder::new(func, cx.subtarget);
    let mut has_changed = false;
    for &block in analyses.dominators.preorder() {
        let mut accesses = match b.func[block].predecessors[..] {
            [only] => remembered[only].clone(),
            _ => Vec::new(),
        };
        b.rewrite_block(block, &mut |b, node| {
            let found = match key(b.func, node) {
                Some(key) => same_operation(b.func, &analyses, seen.entry(key), node).map(|earlier| (earlier, earlier)),
                None => same_bytes(b, &mut accesses, node),
            };
            let Some((earlier, value)) = found else { return true };
            cx.log.remark(|| {
                let message = match (b.func.op(node), b.func.op(earlier)) {
                    (Op::Load(..), Op::Store(_)) => "forwarded a stored value to its load",
                    (Op::Load(..), _) => "removed a redundant load",
                    _ => "removed a common subexpression",
                };
                Remark::done(b.span, message).label(b.func[earlier].span, "the value comes from here").routine()
            });
            for (index, result) in b.func.results(node).enumerate() {
                b.func.replace(result, b.func.result(value, index));
            }
            has_changed = true;
            false
        });
        if b.func.successors(block).any(|to| b.func[to].predecessors.len() == 1) {
            remembered[block] = accesses;
        }
    }
    if has_changed {
        func.sweep();
    }
}

/// What tells one pure operation from another.
fn key(func: &Function, node: Value) -> Option<Key> {
    let op = match func.op(node) {
        // Calls of one routine have different ids, but the same callee and the same signature.
        Op::Call(call) if func.calls[call].effects == Effects::None => Op::Undef,
        op @ Op::Intrinsic(call) if func.calls[call].effects == Effects::None => {
            let same = func.calls.iter().take(64).find(|(_, other)| other.intrinsic == func.calls[call].intrinsic);
            same.map_or(op, |(first, _)| Op::Intrinsic(first))
        }
        op if op.is_pure() => op,
        _ => return None,
    };
    let mut args = [Value::reserved_value(); 5];
    for (index, &arg) in func.args(node).iter().enumerate() {
        *args.get_mut(index)? = arg;
    }
    if op.is_commutative() && args[0] > args[1] {
        args.swap(0, 1);
    }
    Some((op, func.ty(node), args))
}

fn same_operation(
    func: &mut Function,
    analyses: &CfgAnalyses,
    entry: Entry<'_, Key, Value>,
    node: Value,
) -> Option<Value> {
    let earlier = entry.or_insert(node);
    let (from, to) = (func.block_of(*earlier)?, func.block_of(node)?);
    if *earlier == node || !analyses.dominators.dominates(from, to) {
        // In a walk down the dominator tree, what does not dominate this block dominates no later one.
        *earlier = node;
        return None;
    }
    let flags = func[node].flags;
    func[*earlier].flags &= flags;
    Some(*earlier)
}

/// For a load, an earlier access to its bytes and the value that it would load. Keeps `accesses` true.
fn same_bytes(b: &mut Builder<'_>, accesses: &mut Vec<(Value, Location)>, node: Value) -> Option<(Value, Value)> {
    let Some(location) = Location::of(b.func, node) else {
        if may_write_anything(b.func, node) {
            accesses.clear();
        }
        return None;
    };
    if let Op::Load(_, extension) = b.func.op(node) {
        let is_same = |(_, other): &&(Value, Location)| {
            other.distance_to(&location) == Some(0) && other.memory.size == location.memory.size
        };
        if let Some(&(earlier, _)) = accesses.iter().find(is_same)
            && let Some(value) = value_of(b, earlier, b.ty(node), location.memory.size, extension)
        {
            return Some((earlier, value));
        }
    } else {
        accesses.retain(|(_, other)| !other.may_overlap(&location));
    }
    if accesses.len() == MAX_REMEMBERED {
        accesses.remove(0);
    }
    accesses.push((node, location));
    None
}

fn value_of(b: &mut Builder<'_>, access: Value, ty: Type, size: u32, extension: Extension) -> Option<Value> {
    let value = if matches!(b.func.op(access), Op::Store(_)) { b.func.arg(access, 1) } else { access };
    match b.ty(value) {
        other if other != ty => None,
        _ if ty.is_vector() => Some(value),
        _ => Some(b.extend_low(value, 8 * size, extension)),
    }
}
