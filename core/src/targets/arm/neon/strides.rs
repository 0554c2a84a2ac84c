//! The pass `neon-strides`: finds each row of an image by adding the stride to the row before.
//!
//! NEON's accesses take no index, so `p + 2 * stride`, `p + 3 * stride` and so on would each need a register and an
//! `add`. An access can add a register to its own base, however, which `neon-post-increment` later makes it do.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Structure;
use crate::diagnostics::Remark;
use crate::graph::Block;
use crate::lir::{Builder, Function, LirPassCx, Op, Type, Value};

/// How many earlier accesses are tried as the row before. Those of other images may lie between.
const MAX_LOOK_BACK: usize = 4;
/// How many levels of sums and products of an address are taken apart.
const MAX_DEPTH: u32 = 5;
/// A stride that needs an instruction of its own must serve this many rows.
const MIN_ROWS: usize = 3;

/// A value times a factor. Without a value, it is the factor alone.
type Term = (Option<Value>, i32);

/// A sum of terms. Each value occurs once, and no factor is zero.
#[derive(Clone, Default)]
struct LinearForm(SmallVec<[Term; 4]>);

impl LinearForm {
    fn add_term(&mut self, (value, factor): Term) {
        match self.0.iter_mut().find(|term| term.0 == value) {
            Some(term) => term.1 = term.1.wrapping_add(factor),
            None => self.0.push((value, factor)),
        }
        self.0.retain(|term| term.1 != 0);
    }

    fn add(&mut self, func: &Function, value: Value, factor: i32, depth: u32) {
        let constant = || func.constant(func.arg(value, 1));
        let mut add_operand =
            |index, by: i32| self.add(func, func.arg(value, index), factor.wrapping_mul(by), depth + 1);
        match func.op(value) {
            Op::Const(constant) => self.add_term((None, factor.wrapping_mul(constant as i32))),
            _ if depth == MAX_DEPTH => self.add_term((Some(value), factor)),
            op @ (Op::Add | Op::Sub) => {
                add_operand(0, 1);
                add_operand(1, if op == Op::Add { 1 } else { -1 });
            }
            Op::Shl if let Some(count @ 0..32) = constant() => add_operand(0, 1 << count),
            Op::Mul if let Some(times) = constant() => add_operand(0, times as i32),
            _ => self.add_term((Some(value), factor)),
        }
    }

    /// `self - earlier`, if that is at most one term.
    fn stride_from(&self, earlier: &LinearForm) -> Option<Term> {
        let mut difference = self.clone();
        for &(value, factor) in &earlier.0 {
            difference.add_term((value, factor.wrapping_neg()));
        }
        match difference.0[..] {
            [] => Some((None, 0)),
            [stride] => Some(stride),
            _ => None,
        }
    }
}

struct Row {
    access: Value,
    address: LinearForm,
    /// The next row's access, and the stride to it.
    next: Option<(Value, Term)>,
}

/// How the address of an access follows from that of the one before.
#[derive(Clone, Copy)]
enum Step {
    Register(Term),
    Offset(i32),
}

pub(in crate::targets::arm) fn run(func: &mut Function, cx: &mut LirPassCx<'_>) {
    if !func.has_vectors {
        return;
    }
    let mut b = Builder::new(func, cx.subtarget);
    let mut has_changed = false;
    for block in b.func.order.clone() {
        let steps = steps(b.func, &rows(b.func, block));
        if !steps.iter().any(|(_, _, step)| matches!(step, Step::Register(_))) {
            continue;
        }
        has_changed = true;
        let mut steps = steps.into_iter().peekable();
        let (mut registers, mut addends) = (FxHashMap::default(), FxHashMap::default());
        b.rewrite_block(block, &mut |b, node| {
            if let Some((before, addend)) = addends.remove(&node) {
                b.func.args_mut(node)[0] = b.binary(Op::Add, before, addend);
                cx.log.remark(|| Remark::done(b.span, "this address now follows from an earlier one").routine());
            }
            // A stride must be in its register before the access that is to add it.
            if let Some((_, next, step)) = steps.next_if(|&(access, ..)| access == node) {
                let addend = match step {
                    Step::Register(stride) => *registers.entry(stride).or_insert_with(|| in_register(b, stride)),
                    Step::Offset(offset) => b.word(offset.into()),
                };
                addends.insert(next, (b.func.arg(node, 0), addend));
            }
            true
        });
    }
    if has_changed {
        func.sweep();
    }
}

fn in_register(b: &mut Builder<'_>, (value, factor): Term) -> Value {
    match value {
        Some(value) => b.imm(Op::Mul, value, factor.into()),
        None => {
            let constant = b.word(factor.into());
            b.emit(Op::Materialize, Type::I32, &[constant])
        }
    }
}

/// The accesses of a block, in order.
fn rows(func: &Function, block: Block) -> Vec<Row> {
    let mut rows: Vec<Row> = Vec::new();
    // For each value that is made from the first access on, how many accesses have run by then.
    let mut made_after = FxHashMap::default();
    for &node in &func[block].body {
        if is_neon_access(func, node) {
            let mut address = LinearForm::default();
            address.add(func, func.arg(node, 0), 1, 0);
            for (index, row) in rows.iter_mut().enumerate().rev().take(MAX_LOOK_BACK) {
                let is_known = |value: Value| made_after.get(&value).is_none_or(|&count| count <= index);
                if row.next.is_none()
                    && let Some(stride) = address.stride_from(&row.address)
                    && stride.0.is_none_or(is_known)
                {
                    row.next = Some((node, stride));
                    break;
                }
            }
            rows.push(Row { access: node, address, next: None });
        }
        if !rows.is_empty() {
            made_after.extend(func.results(node).map(|value| (value, rows.len())));
        }
    }
    rows
}

/// Each access that should lead to a later one, with that one and the step to it.
fn steps(func: &Function, rows: &[Row]) -> Vec<(Value, Value, Step)> {
    let mut counts = FxHashMap::<Term, usize>::default();
    for (_, stride) in rows.iter().filter_map(|row| row.next) {
        *counts.entry(stride).or_default() += 1;
    }
    let step = |row: &Row| {
        let (next, stride) = row.next?;
        let is_common = counts[&stride] >= MIN_ROWS;
        let step = match stride {
            (None, offset) if !is_common || is_free_step(func, row.access, offset) => Step::Offset(offset),
            (_, factor) if is_common || factor == 1 => Step::Register(stride),
            _ => return None,
        };
        Some((row.access, next, step))
    };
    rows.iter().filter_map(step).collect()
}

/// Its address is its first operand.
fn is_neon_access(func: &Function, node: Value) -> bool {
    match func.op(node) {
        Op::Load(..) => func.ty(node).is_vector(),
        Op::Store(_) => func.ty(func.arg(node, 1)).is_vector() || func.op(func.arg(node, 1)) == Op::ExtractLane,
        Op::Intrinsic(call) => {
            Structure::named(&func.calls[call].intrinsic).is_some()
                && func.args(node).first().is_some_and(|&address| func.ty(address) == Type::I32)
        }
        _ => false,
    }
}

/// An access can step by its own size without a register, and a `vldr` or a scalar store has an offset.
fn is_free_step(func: &Function, node: Value, offset: i32) -> bool {
    let Some(access) = func.op(node).access().map(|access| func[access]) else { return true };
    offset == 0 || offset == access.size as i32 || access.size < 8 || (access.size == 8 && access.align >= 4)
}
