//! Where blocks end in the same instructions and then go to the same place, keeps one copy of that ending.
//! Needs physical registers and explicit jumps.

use rustc_hash::FxHashMap;

use super::branches::{Exit, exit_of};
use super::{Subtarget, live_regs};
use crate::codegen::MirPassCx;
use crate::diagnostics::{Remark, counted};
use crate::mir::{Block, Edge, Function, InstId, OpFlags, Opcode, Operand, Place};

/// A shorter ending does not pay for the jump to it, unless size is all that counts or the code seldom runs.
const SHORTEST_TAIL: usize = 4;
/// A block that runs more often than this, for each run of the function, keeps its ending.
const HOT: f32 = 4.0;
const COLD: f32 = 0.1;

/// A block's last instructions, to be compared from the end.
struct Ending {
    block: Block,
    last: InstId,
}

/// What endings must share to be worth comparing: where they lead, their last two opcodes and their last result.
type Likeness = (Option<Block>, Opcode, Option<Opcode>, Option<Operand>);

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let mut groups: Vec<Vec<Ending>> = Vec::new();
    let mut numbers: FxHashMap<Likeness, usize> = FxHashMap::default();
    for &block in func.layout.iter().skip(if func.layout.len() > 2 { 0 } else { usize::MAX }) {
        let Some((next, last)) = ending_of(func, cx.subtarget, block) else { continue };
        let key = (
            next,
            func[last].opcode,
            func.previous(last).map(|id| func[id].opcode),
            func[last].operands.first().copied(),
        );
        let number = *numbers.entry(key).or_insert(groups.len());
        groups.resize_with(groups.len().max(number + 1), Vec::new);
        groups[number].push(Ending { block, last });
    }
    groups.retain(|group| group.len() > 1);
    if groups.is_empty() {
        return;
    }
    let analyses = func.analyses();
    for mut group in groups {
        let is_small = func.attributes.optimize_size;
        group.retain(|ending| is_small || analyses.frequencies.of(ending.block) <= HOT);
        let Some((leader, others)) = group.split_first() else { continue };
        let pays = |ending: &Ending, length| {
            length >= if is_small || analyses.frequencies.of(ending.block) < COLD { 2 } else { SHORTEST_TAIL }
        };
        let lengths = others.iter().map(|other| (other, common_length(func, leader.last, other.last)));
        let sharers: Vec<(&Ending, usize)> = lengths.filter(|&(other, length)| pays(other, length)).collect();
        let Some(length) = sharers.iter().map(|&(_, length)| length).min() else { continue };
        let shared = split_off(func, cx.subtarget, leader, length);
        live_regs::record_for_block(func, cx.subtarget, shared);
        sharers.iter().for_each(|(other, _)| replace_ending(func, cx.subtarget, other, leader, length, shared));
        let message = || {
            format!(
                "{} blocks share one copy of their last {}",
                sharers.len() + 1,
                counted(length as u32, "instruction")
            )
        };
        cx.log.remark(|| Remark::done(func[leader.last].origin, message()));
    }
}

/// Where the block goes (nowhere if it returns), and its last instruction apart from a jump.
fn ending_of(func: &Function, subtarget: &dyn Subtarget, block: Block) -> Option<(Option<Block>, InstId)> {
    match exit_of(func, subtarget, block) {
        Some(Exit { branch: None, jump: Some(jump) }) => Some((func[jump].target(), func.previous(jump)?)),
        _ => func.last(block).filter(|_| func[block].successors.is_empty()).map(|last| (None, last)),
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

/// Moves the ending into a block of its own.
fn split_off(func: &mut Function, subtarget: &dyn Subtarget, ending: &Ending, length: usize) -> Block {
    let shared = func.new_block();
    func.layout.push(shared);
    let mut cursor = backward(func, ending.last).nth(length - 1);
    while let Some(id) = cursor {
        cursor = func.next(id);
        func.move_to(id, Place::End(shared));
    }
    func[shared].successors = std::mem::take(&mut func[ending.block].successors);
    go_to(func, subtarget, ending, shared);
    shared
}

fn replace_ending(
    func: &mut Function,
    subtarget: &dyn Subtarget,
    ending: &Ending,
    kept: &Ending,
    length: usize,
    shared: Block,
) {
    let pairs: Vec<(InstId, InstId)> =
        backward(func, ending.last).zip(backward(func, kept.last)).take(length).collect();
    if let Some(jump) = func.next(ending.last) {
        func.remove(jump);
    }
    for (dropped, kept) in pairs {
        // What was known of one access need not hold for the other.
        if func.access(dropped) != func.access(kept) {
            func[kept].accesses.clear();
        }
        func.remove(dropped);
    }
    go_to(func, subtarget, ending, shared);
}

fn go_to(func: &mut Function, subtarget: &dyn Subtarget, ending: &Ending, shared: Block) {
    func.append(ending.block, subtarget.jump(func, shared, func[ending.last].origin));
    func[ending.block].successors = [Edge::to(shared)].into_iter().collect();
}
