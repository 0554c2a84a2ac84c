//! Replaces a phi that differs from another by the same constant on every edge, such as `p + 4` beside `p`, by a sum.
//! An access adds the constant for free, and one register does the work of many.
//!
//! It also replaces a phi that equals another wherever it is defined. Unrolling a loop leaves such pairs.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::diagnostics::Remark;
use crate::lir::{Builder, Function, LirPassCx, Op, Type, Value};

/// What a value is, but for a constant that is added to it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Root {
    Value(Value),
    Leaf(Op),
}

/// For each edge the root, and the constant less that of the first edge.
type Shape = SmallVec<[(Root, i32); 4]>;

pub(crate) fn run(func: &mut Function, cx: &mut LirPassCx<'_>) {
    let mut has_changed = false;
    for position in 0..func.order.len() {
        let block = func.order[position];
        if func[block].phis.len() < 2 {
            continue;
        }
        let twins = find_twins(func, &func[block].phis);
        for &(phi, twin) in &twins {
            func.replace(phi, twin);
            cx.log.remark(|| {
                let message = "replaced a phi by another one that has the same value wherever this one is defined";
                Remark::done(func[phi].span, message).label(func[twin].span, "this phi stays").routine()
            });
            has_changed = true;
        }
        let mut sums = find_sums(func, &func[block].phis);
        if sums.is_empty() {
            continue;
        }
        has_changed = true;
        Builder::new(func, cx.subtarget).rewrite_block(block, &mut |b, _| {
            for (phi, base, offset) in sums.drain(..) {
                let sum = b.imm(Op::Add, base, offset.into());
                b.func.replace(phi, sum);
                cx.log.remark(|| {
                    let message = format!("replaced a phi by another one plus {offset}");
                    Remark::done(b.func[phi].span, message).label(b.func[base].span, "this phi stays").routine()
                });
            }
            true
        });
    }
    if has_changed {
        func.sweep();
    }
}

fn is_partly_undefined(func: &Function, phi: Value) -> bool {
    func.args(phi).iter().any(|&arg| func.op(arg) == Op::Undef)
}

/// Each phi that is undefined on some edges, with one that is defined on all and agrees with it.
fn find_twins(func: &Function, phis: &[Value]) -> Vec<(Value, Value)> {
    if !phis.iter().any(|&phi| is_partly_undefined(func, phi)) {
        return Vec::new();
    }
    let (partial, whole): (Vec<Value>, Vec<Value>) = phis.iter().partition(|&&phi| is_partly_undefined(func, phi));
    let defined_edges = |phi| func.args(phi).iter().copied().enumerate().filter(|&(_, arg)| func.op(arg) != Op::Undef);
    let by_edge: FxHashMap<_, _> =
        whole.iter().flat_map(|&phi| defined_edges(phi).map(move |edge| (edge, phi))).collect();
    let twin_of = |phi| {
        let twin = *by_edge.get(&defined_edges(phi).next()?)?;
        defined_edges(phi).all(|(edge, arg)| func.arg(twin, edge) == arg).then_some((phi, twin))
    };
    partial.into_iter().filter_map(twin_of).collect()
}

/// Each phi that can go, the one that stays for it, and their difference.
fn find_sums(func: &Function, phis: &[Value]) -> Vec<(Value, Value, i32)> {
    let hash = |phi| shape(func, phi).map(|(shape, _)| FxBuildHasher.hash_one(shape) << 32);
    let mut keys: Vec<u64> = phis.iter().zip(0..).filter_map(|(&phi, nth)| Some(hash(phi)? | nth)).collect();
    keys.sort_unstable();
    let mut sums = Vec::new();
    for group in keys.chunk_by(|a, b| a >> 32 == b >> 32).filter(|group| group.len() > 1) {
        let members =
            || group.iter().map(|&key| phis[key as u32 as usize]).filter_map(|phi| Some((phi, shape(func, phi)?)));
        let Some((base, (wanted, start))) = members().min_by_key(|(_, (_, offset))| offset.unsigned_abs()) else {
            continue;
        };
        let others = members().filter(|(phi, (shape, _))| *phi != base && *shape == wanted);
        sums.extend(others.map(|(phi, (_, offset))| (phi, base, offset.wrapping_sub(start))));
    }
    sums
}

/// The shape of a phi of words, and the constant on its first edge.
fn shape(func: &Function, phi: Value) -> Option<(Shape, i32)> {
    let split = |&value: &Value| {
        let (base, offset) = func.split_offset(value);
        let (root, own) = match func.op(base) {
            Op::Slot(slot, own) => (Root::Leaf(Op::Slot(slot, 0)), own),
            Op::Symbol(symbol, own) => (Root::Leaf(Op::Symbol(symbol, 0)), own),
            _ => (Root::Value(base), 0),
        };
        (root, own.wrapping_add(offset as i32))
    };
    if func.ty(phi) != Type::I32 || is_partly_undefined(func, phi) {
        return None;
    }
    let (_, first) = split(func.args(phi).first()?);
    Some((func.args(phi).iter().map(split).map(|(root, offset)| (root, offset.wrapping_sub(first))).collect(), first))
}
