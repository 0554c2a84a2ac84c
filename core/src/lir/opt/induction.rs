//! The counters of a loop, and the test that ends it.

use smallvec::SmallVec;

use super::loops::{SimpleLoop, is_invariant};
use crate::graph::{Block, CfgAnalyses};
use crate::lir::{Cond, Flags, Function, Op, Type, Value};

/// How many counters of one loop are looked at.
const MAX_COUNTERS: usize = 16;

/// An `i32` phi of the header that grows by a constant in each iteration.
#[derive(Clone, Copy)]
pub(super) struct InductionVariable {
    pub phi: Value,
    pub start: Value,
    /// `phi + step`.
    pub next: Value,
    pub step: i64,
}

/// The loop goes round again while `counter + offset` compares with `bound` as `cond` says.
#[derive(Clone, Copy)]
pub(super) struct ExitTest {
    pub compare: Value,
    pub counter: InductionVariable,
    pub offset: i64,
    pub cond: Cond,
    pub bound: Value,
}

pub(super) struct Induction {
    pub latch: Block,
    pub counters: SmallVec<[InductionVariable; 4]>,
    /// The test at the end of the latch, if it is of a counter.
    pub test: Option<ExitTest>,
    /// Whether the loop can be left only at the latch.
    pub has_one_exit: bool,
}

impl Induction {
    pub fn of(func: &Function, analyses: &CfgAnalyses, this: SimpleLoop) -> Option<Induction> {
        let latch = this.latch?;
        let back = func.predecessor_index(this.header, latch);
        let counter = |&phi: &Value| {
            let (start, next) = (func.arg(phi, 1 - back), func.arg(phi, back));
            let (base, step) = func.split_offset(next);
            if func.ty(phi) == Type::I32 && base == phi && step != 0 {
                Some(InductionVariable { phi, start, next, step })
            } else {
                None
            }
        };
        let counters: SmallVec<_> = func[this.header].phis.iter().filter_map(counter).take(MAX_COUNTERS).collect();
        let stays =
            |&block: &Block| block == latch || func.successors(block).all(|to| analyses.loops.contains(this.id, to));
        let has_one_exit = analyses.loops.blocks(this.id).iter().all(stays);
        Some(Induction { latch, test: find_test(func, analyses, this, latch, &counters), counters, has_one_exit })
    }

    /// The longest step with which a counter is known not to come all the way round to its start, or 0.
    pub fn safe_stride(&self, func: &Function, analyses: &CfgAnalyses, this: SimpleLoop) -> i64 {
        let never_wraps = Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP | Flags::NO_FULL_CIRCLE;
        let flagged = self.counters.iter().filter(|counter| func[counter.next].flags.intersects(never_wraps));
        // No object is as big as the address space.
        let walking_memory = |&node: &Value| {
            let (Op::Load(..) | Op::Store(_), &[address, ..]) = (func.op(node), func.args(node)) else { return None };
            self.counters.iter().find(|counter| counter.phi == func.split_offset(address).0)
        };
        let every_iteration =
            analyses.loops.own_blocks(this.id).filter(|&block| analyses.dominators.dominates(block, self.latch));
        let pointers = every_iteration.flat_map(|block| &func[block].body).filter_map(walking_memory);
        flagged.chain(pointers).map(|counter| counter.step.abs()).max().unwrap_or(0)
    }
}

fn find_test(
    func: &Function,
    analyses: &CfgAnalyses,
    this: SimpleLoop,
    latch: Block,
    counters: &[InductionVariable],
) -> Option<ExitTest> {
    let branch = func.terminator(latch);
    if func.op(branch) != Op::Branch || func.successors(latch).all(|to| analyses.loops.contains(this.id, to)) {
        return None;
    }
    let compare = func.arg(branch, 0);
    let (Op::Cmp(cond), &[left, right]) = (func.op(compare), func.args(compare)) else { return None };
    let cond = if func[latch].successors[0].block == this.header { cond } else { cond.inverse() };
    [(left, cond, right), (right, cond.swapped(), left)].into_iter().find_map(|(tested, cond, bound)| {
        let (base, offset) = func.split_offset(tested);
        let counter = *counters.iter().find(|counter| counter.phi == base)?;
        if is_invariant(func, &analyses.loops, this.id, bound) {
            Some(ExitTest { compare, counter, offset, cond, bound })
        } else {
            None
        }
    })
}

impl ExitTest {
    /// For a test of inequality, how far the counter goes in all: the trips times the step.
    pub fn distance(&self, b: &mut crate::lir::builder::Builder<'_>) -> Value {
        let (end, start) =
            if self.counter.step > 0 { (self.bound, self.counter.start) } else { (self.counter.start, self.bound) };
        let apart = b.binary(Op::Sub, end, start);
        b.imm(Op::Add, apart, (self.counter.step - self.offset) * self.counter.step.signum())
    }
}
