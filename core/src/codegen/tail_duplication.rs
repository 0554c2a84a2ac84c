//! Copies a short block into the predecessors that would otherwise have to jump to it. Needs physical registers and
//! explicit jumps.

use cranelift_entity::EntityRef;

use super::branch_folding::pinned_blocks;
use super::branches::{Branches, analyze_branches, remove_unreachable};
use super::{BranchKind, Subtarget};
use crate::codegen::MirPassCx;
use crate::diagnostics::Remark;
use crate::mir::{Block, Function, OpFlags, Place};

/// A predecessor that runs less often than this, for each run of the function, is not worth any growth.
const MIN_FREQUENCY: f32 = 0.2;

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    if func.layout.len() <= 2 {
        return;
    }
    let (analyses, is_pinned) = (func.analyses(), pinned_blocks(func, cx.subtarget));
    let mut has_changed = false;
    for &block in analyses.cfg.reverse_postorder().iter().rev() {
        let predecessors = analyses.cfg.predecessors(block);
        if predecessors.len() < 2 || is_pinned[block.index()] || analyses.loops.is_header(block) {
            continue;
        }
        let Some(size) = copied_size(func, cx.subtarget, block) else { continue };
        let is_profitable = |from: Block| {
            size <= 1 || (!func.attributes.optimize_size && analyses.frequencies.of(from) >= MIN_FREQUENCY)
        };
        let origin = func.first(block).map_or(func.origin, |id| func[id].origin);
        let chosen: Vec<Block> = predecessors.iter().copied().filter(|&from| is_profitable(from)).collect();
        let mut copies = 0;
        for from in chosen {
            copies += u32::from(duplicate_into(func, cx.subtarget, block, from));
        }
        if copies > 0 {
            has_changed = true;
            cx.log.remark(|| Remark::done(origin, "duplicated a short block, which saves a jump to it").routine());
        }
    }
    if has_changed {
        remove_unreachable(func);
    }
}

/// The instructions that a copy of the block adds, its final jump aside, if it is short and may be copied.
fn copied_size(func: &Function, subtarget: &dyn Subtarget, block: Block) -> Option<u32> {
    let mut size = 0;
    for id in func.insts(block) {
        let (effects, kind) = (func.effects(id), subtarget.branch_kind(&func[id]));
        size += u32::from(kind != Some(BranchKind::Always));
        let is_unique = effects.contains(OpFlags::NOT_DUPLICABLE) || kind == Some(BranchKind::LoopEnd);
        let is_call = effects.contains(OpFlags::CALL) && !effects.contains(OpFlags::RETURN);
        // What sets up a hardware loop names a block without branching to it.
        if is_unique
            || is_call
            || size > subtarget.tail_duplication_limit()
            || (kind.is_none() && func[id].target().is_some())
        {
            return None;
        }
    }
    if func[block].successors.len() <= 2 { Some(size) } else { None }
}

/// Replaces the jump from `from` to `block`, if that is all that ends `from`, by a copy of `block`.
pub(crate) fn duplicate_into(func: &mut Function, subtarget: &dyn Subtarget, block: Block, from: Block) -> bool {
    let Some(Branches { branch: None, jump: Some(jump) }) = analyze_branches(func, subtarget, from) else {
        return false;
    };
    if from == block || func[jump].target() != Some(block) {
        return false;
    }
    func.remove(jump);
    for id in func.insts(block).collect::<Vec<_>>() {
        func.insert(Place::End(from), func[id].clone());
    }
    func[from].successors = func[block].successors.clone();
    true
}
