//! Where blocks end in the same instructions and then go to the same place, keeps one copy of that tail.
//! Needs physical registers and explicit jumps.

use rustc_hash::FxHashMap;

use super::branch_folding::tidy;
use super::branches::{Branches, analyze_branches};
use super::{Subtarget, live_regs};
use crate::codegen::MirPassCx;
use crate::diagnostics::{Remark, counted};
use crate::mir::{Block, Edge, Function, InstId, OpFlags, Place};

/// A shorter tail does not pay for the jump to it, unless size is all that counts or the code seldom runs.
const MIN_TAIL_LENGTH: usize = 4;
/// A block that runs more often than this, for each run of the function, keeps its tail.
const MAX_FREQUENCY: f32 = 4.0;
/// A block that runs less often than this counts as running seldom.
const MAX_COLD_FREQUENCY: f32 = 0.1;
/// Some of the blocks that share a tail may share more of it, which the next round finds.
const MAX_ROUNDS: usize = 3;

/// A block's last instructions, to be compared from the end.
struct Tail {
    block: Block,
    last: InstId,
}

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    for _ in 0..MAX_ROUNDS {
        if func.layout.len() <= 2 || !merge_tails(func, cx) {
            break;
        }
        tidy(func, cx.subtarget);
    }
}

/// Groups of blocks that lead to the same place and end in the same two instructions.
fn similar_tails(func: &Function, subtarget: &dyn Subtarget) -> Vec<Vec<Tail>> {
    let (mut groups, mut numbers) = (Vec::<Vec<Tail>>::new(), FxHashMap::default());
    let text = |id: InstId| (func[id].opcode, &func[id].operands[..]);
    for &block in &func.layout {
        let Some((next, last)) = tail_of(func, subtarget, block) else { continue };
        let key = (next, text(last), func.previous(last).map(text));
        let number = *numbers.entry(key).or_insert(groups.len());
        groups.resize_with(groups.len().max(number + 1), Vec::new);
        groups[number].push(Tail { block, last });
    }
    groups.retain(|group| group.len() > 1);
    groups
}

/// Returns whether it has merged any.
fn merge_tails(func: &mut Function, cx: &mut MirPassCx<'_>) -> bool {
    let groups = similar_tails(func, cx.subtarget);
    if groups.is_empty() {
        return false;
    }
    let (analyses, mut has_changed) = (func.analyses(), false);
    for mut group in groups {
        let optimizes_size = func.attributes.optimize_size;
        group.retain(|tail| optimizes_size || analyses.frequencies.of(tail.block) <= MAX_FREQUENCY);
        let Some((leader, others)) = group.split_first() else { continue };
        let is_profitable = |tail: &Tail, length| {
            let is_cold = optimizes_size || analyses.frequencies.of(tail.block) < MAX_COLD_FREQUENCY;
            // Nothing remains of a block that is all tail, so no jump is added.
            let is_whole_block = backward(func, tail.last).nth(length).is_none();
            is_whole_block || length >= if is_cold { 2 } else { MIN_TAIL_LENGTH }
        };
        let lengths = others.iter().map(|other| (other, common_length(func, leader.last, other.last)));
        let sharers: Vec<(&Tail, usize)> = lengths.filter(|&(other, length)| is_profitable(other, length)).collect();
        let Some(length) = sharers.iter().map(|&(_, length)| length).min() else { continue };
        let shared = split_off(func, cx.subtarget, leader, length);
        live_regs::record_for_block(func, cx.subtarget, shared);
        for (other, _) in &sharers {
            replace_tail(func, cx.subtarget, other, leader, length, shared);
        }
        let message = || {
            format!(
                "{} blocks share one copy of their last {}",
                sharers.len() + 1,
                counted(length as u32, "instruction")
            )
        };
        cx.log.remark(|| Remark::done(func[leader.last].origin, message()).routine());
        has_changed = true;
    }
    has_changed
}

/// Where the block goes (nowhere if it returns), and its last instruction apart from a jump.
fn tail_of(func: &Function, subtarget: &dyn Subtarget, block: Block) -> Option<(Option<Block>, InstId)> {
    match analyze_branches(func, subtarget, block) {
        Some(Branches { branch: None, jump: Some(jump) }) => Some((func[jump].target(), func.previous(jump)?)),
        _ if func[block].successors.is_empty() => Some((None, func.last(block)?)),
        _ => None,
    }
}

fn backward(func: &Function, last: InstId) -> impl Iterator<Item = InstId> {
    std::iter::successors(Some(last), |&id| func.previous(id))
}

fn common_length(func: &Function, first: InstId, second: InstId) -> usize {
    let are_equal = |&(a, b): &(InstId, InstId)| {
        (func[a].opcode, func[a].flags, &func[a].operands) == (func[b].opcode, func[b].flags, &func[b].operands)
            && !func.effects(a).contains(OpFlags::NOT_DUPLICABLE)
    };
    backward(func, first).zip(backward(func, second)).take_while(are_equal).count()
}

/// Moves the tail into a block of its own.
fn split_off(func: &mut Function, subtarget: &dyn Subtarget, tail: &Tail, length: usize) -> Block {
    let shared = func.new_block();
    func.layout.push(shared);
    let mut cursor = backward(func, tail.last).nth(length - 1);
    while let Some(id) = cursor {
        cursor = func.next(id);
        func.move_to(id, Place::End(shared));
    }
    func[shared].successors = std::mem::take(&mut func[tail.block].successors);
    go_to(func, subtarget, tail, shared);
    shared
}

fn replace_tail(
    func: &mut Function,
    subtarget: &dyn Subtarget,
    tail: &Tail,
    kept: &Tail,
    length: usize,
    shared: Block,
) {
    let pairs: Vec<(InstId, InstId)> = backward(func, tail.last).zip(backward(func, kept.last)).take(length).collect();
    if let Some(jump) = func.next(tail.last) {
        func.remove(jump);
    }
    for (dropped, kept) in pairs {
        // What was known of one access need not hold for the other.
        if func.access(dropped) != func.access(kept) {
            func[kept].accesses.clear();
        }
        func.remove(dropped);
    }
    go_to(func, subtarget, tail, shared);
}

fn go_to(func: &mut Function, subtarget: &dyn Subtarget, tail: &Tail, shared: Block) {
    func.append(tail.block, subtarget.jump(func, shared, func[tail.last].origin));
    func[tail.block].successors = [Edge::to(shared)].into_iter().collect();
}
