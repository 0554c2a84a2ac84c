//! Gives an access such as `a[i * n]` a pointer that steps by `n` elements, so that the loop needs no product.
//!
//! The accesses of an unrolled loop, `a[(i + 1) * n]` and so on, add a distance from outside the loop to that pointer.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::induction::{Induction, InductionVariable};
use super::loops::{SimpleLoop, is_invariant};
use crate::diagnostics::Remark;
use crate::graph::CfgAnalyses;
use crate::lir::{Builder, Function, Op, Type, Value};
use crate::pass::Log;

/// How many sums and shifts may lie between the product and the address.
const MAX_DEPTH: usize = 4;

/// The address `terms + counter * scale * factor`, where only the counter changes in the loop.
#[derive(Clone, PartialEq)]
struct Walk {
    /// Values times factors.
    terms: SmallVec<[(Value, i64); 2]>,
    counter: Value,
    scale: Value,
    factor: i64,
}

/// An access at `walk`, with the counter `ahead` and then `offset` bytes further.
struct Strided {
    walk: Walk,
    ahead: i64,
    offset: i64,
}

/// Returns whether it changed the loop. The products are left for a sweep.
pub(super) fn reduce(b: &mut Builder<'_>, analyses: &CfgAnalyses, this: SimpleLoop, log: &mut Log) -> bool {
    let mut nodes = analyses.loops.own_blocks(this.id).flat_map(|block| &b.func[block].body);
    let has_product = nodes.any(|&node| b.func.op(node) == Op::Mul && b.func.constant(b.func.arg(node, 1)).is_none());
    let Some(induction) = has_product.then(|| Induction::of(b.func, analyses, this)).flatten() else { return false };
    let mut pointers: Vec<(Walk, Value)> = Vec::new();
    let mut distances = FxHashMap::default();
    for block in
        analyses.loops.own_blocks(this.id).filter(|&block| analyses.dominators.dominates(block, induction.latch))
    {
        let mut addresses = Vec::new();
        for node in b.func[block].body.clone() {
            let Some(Strided { walk, ahead, offset }) = strided(b.func, analyses, this, node) else { continue };
            let Some(&counter) = induction.counters.iter().find(|counter| counter.phi == walk.counter) else {
                continue;
            };
            b.span = b.func[node].span;
            let times = ahead.wrapping_mul(walk.factor);
            let distance = *distances
                .entry((walk.scale, times))
                .or_insert_with(|| b.at_end_of(this.preheader, |b| b.imm(Op::Mul, walk.scale, times)));
            let pointer = pointers.iter().find(|(known, _)| *known == walk).map(|&(_, pointer)| pointer);
            let pointer = pointer.unwrap_or_else(|| {
                log.remark(|| Remark::done(b.span, "replaced a product by a pointer with a variable step").routine());
                let pointer = new_pointer(b, this, &induction, &walk, counter);
                pointers.push((walk, pointer));
                pointer
            });
            addresses.push((node, pointer, distance, offset));
        }
        let mut addresses = addresses.into_iter().peekable();
        if addresses.peek().is_some() {
            b.rewrite_block(block, &mut |b, node| {
                if let Some((_, pointer, distance, offset)) = addresses.next_if(|address| address.0 == node) {
                    let row = b.binary(Op::Add, pointer, distance);
                    b.func.args_mut(node)[0] = b.imm(Op::Add, row, offset);
                }
                true
            });
        }
    }
    !pointers.is_empty()
}

/// Takes the address of a load or store apart.
fn strided(func: &Function, analyses: &CfgAnalyses, this: SimpleLoop, node: Value) -> Option<Strided> {
    let (Op::Load(..) | Op::Store(_)) = func.op(node) else { return None };
    let is_fixed = |value| is_invariant(func, &analyses.loops, this.id, value);
    let (mut value, offset) = func.split_offset(func.arg(node, 0));
    let (mut terms, mut factor) = (SmallVec::new(), 1i64);
    for _ in 0..=MAX_DEPTH {
        let &[left, right] = func.args(value) else { return None };
        let (varying, fixed) = if is_fixed(right) { (left, right) } else { (right, left) };
        if func.ty(value) != Type::I32 || is_fixed(varying) || !is_fixed(fixed) {
            return None;
        }
        match (func.op(value), func.constant(right)) {
            (Op::Add, _) => terms.push((fixed, factor)),
            (Op::Shl, Some(count @ 0..32)) => factor = factor.wrapping_shl(count as u32),
            (Op::Mul, Some(times)) => factor = factor.wrapping_mul(times),
            (Op::Mul, None) => {
                let (counter, ahead) = func.split_offset(varying);
                return Some(Strided { walk: Walk { terms, counter, scale: fixed, factor }, ahead, offset });
            }
            _ => return None,
        }
        value = varying;
    }
    None
}

fn new_pointer(
    b: &mut Builder<'_>,
    this: SimpleLoop,
    induction: &Induction,
    walk: &Walk,
    counter: InductionVariable,
) -> Value {
    let (start, step) = b.at_end_of(this.preheader, |b| {
        let unit = b.imm(Op::Mul, walk.scale, walk.factor);
        let mut start = b.binary(Op::Mul, unit, counter.start);
        for &(value, factor) in &walk.terms {
            let term = b.imm(Op::Mul, value, factor);
            start = b.binary(Op::Add, start, term);
        }
        (start, b.imm(Op::Mul, unit, counter.step))
    });
    b.block = this.header;
    let pointer = b.phi(Type::I32);
    let next = b.at_end_of(induction.latch, |b| b.emit(Op::Add, Type::I32, &[pointer, step]));
    let is_latch_first = b.func[this.header].predecessors[0] == induction.latch;
    b.func.set_args(pointer, &if is_latch_first { [next, start] } else { [start, next] });
    pointer
}
