//! Guesses which way the branches go that the input says nothing about. Exits from loops are left to the shared
//! estimate of block frequencies.

use cranelift_entity::EntitySet;

use crate::diagnostics::Remark;
use crate::graph::Block;
use crate::lir::{Cond, FloatCond, Function, LirPassCx, Op, Value};

const ALMOST_NEVER: f32 = 0.001;
const LESS_OFTEN: f32 = 0.375;

pub(crate) fn run(func: &mut Function, cx: &mut LirPassCx<'_>) {
    let analyses = func.analyses();
    let mut never_returns = EntitySet::<Block>::with_capacity(func.blocks.len());
    for &block in analyses.cfg.reverse_postorder().iter().rev() {
        let terminator = func.terminator(block);
        if func.op(terminator) != Op::Return && func.successors(block).all(|to| never_returns.contains(to)) {
            never_returns.insert(block);
        }
        let [first, second] = func[block].successors[..] else { continue };
        if func.op(terminator) != Op::Branch || first.probability.is_some() {
            continue;
        }
        let leaves_loop = |to| analyses.loops.is_exit_edge(block, to);
        let probability = match [first, second].map(|edge| never_returns.contains(edge.block)) {
            [true, false] => ALMOST_NEVER,
            [false, true] => 1.0 - ALMOST_NEVER,
            _ if leaves_loop(first.block) != leaves_loop(second.block) => continue,
            _ => match is_likely(func, func.arg(terminator, 0)) {
                Some(true) => 1.0 - LESS_OFTEN,
                Some(false) => LESS_OFTEN,
                None => continue,
            },
        };
        if probability.min(1.0 - probability) < LESS_OFTEN / 2.0 {
            cx.log.remark(|| {
                Remark::analysis(func[terminator].span, "one side of this branch never returns, so it counts as cold")
                    .routine()
            });
        }
        (func[block].successors[0].probability, func[block].successors[1].probability) =
            (Some(probability), Some(1.0 - probability));
    }
}

/// Numbers are seldom zero, negative or NaN, which mostly stand for failures.
fn is_likely(func: &Function, condition: Value) -> Option<bool> {
    match func.op(condition) {
        // A test of one flag can go either way.
        Op::Cmp(_)
            if func.bits(func.arg(condition, 0)).unsigned_max(func.ty(func.arg(condition, 0))).is_power_of_two() =>
        {
            None
        }
        Op::Cmp(cond) => match (cond, func.constant(func.arg(condition, 1))?) {
            (Cond::Eq, 0 | -1) | (Cond::Slt, 0 | 1) => Some(false),
            (Cond::Ne, 0 | -1) | (Cond::Sgt, 0 | -1) => Some(true),
            _ => None,
        },
        Op::FCmp(FloatCond::EQ | FloatCond::UNORDERED) => Some(false),
        _ => None,
    }
}
