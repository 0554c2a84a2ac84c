//! Tidies control flow after allocation: bypasses empty blocks, and joins a block to its only predecessor.
//! Needs explicit jumps.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::branches::{Branches, analyze_branches, remove_unreachable, retarget};
use super::{BranchKind, Subtarget};
use crate::codegen::MirPassCx;
use crate::diagnostics::{Remark, counted};
use crate::mir::{Block, Edge, Function, Operand, Place, Walk};

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let before = func.layout.len();
    tidy(func, cx.subtarget);
    let removed = (before - func.layout.len()) as u32;
    if removed > 0 {
        cx.log.remark(|| {
            Remark::done(func.origin, format!("bypassed or merged {}", counted(removed, "block"))).routine()
        });
    }
}

pub(crate) fn tidy(func: &mut Function, subtarget: &dyn Subtarget) {
    if func.layout.len() > 1 {
        bypass_empty_blocks(func, subtarget);
        remove_unreachable(func);
        join_blocks(func, subtarget);
    }
}

/// The blocks that must stay where they are reached: the program, a jump table or a hardware loop names them.
pub(crate) fn pinned_blocks(func: &Function, subtarget: &dyn Subtarget) -> Vec<bool> {
    let mut is_pinned = required_blocks(func, subtarget);
    for block in func.jump_tables.iter().flatten() {
        is_pinned[block.index()] = true;
    }
    is_pinned
}

/// The pinned blocks that must stay even if they are empty. A jump table could name another block.
fn required_blocks(func: &Function, subtarget: &dyn Subtarget) -> Vec<bool> {
    let mut is_pinned = vec![false; func.blocks.len()];
    is_pinned[func.entry().index()] = true;
    if let Some(save_point) = func.frame.save_point {
        is_pinned[save_point.index()] = true;
    }
    for &block in &func.layout {
        is_pinned[block.index()] |= func[block].address.is_some();
        let end = func.first_terminator(block).map(|id| &func[id]);
        if let Some(end) = end.filter(|end| subtarget.branch_kind(end) == Some(BranchKind::LoopEnd)) {
            for header in end.operands.iter().filter_map(Operand::block) {
                is_pinned[header.index()] = true;
            }
        }
    }
    is_pinned
}

fn bypass_empty_blocks(func: &mut Function, subtarget: &dyn Subtarget) {
    let is_required = required_blocks(func, subtarget);
    let mut destinations: Vec<Block> = func.blocks.keys().collect();
    // Later blocks first, so that a chain of empty blocks is mostly resolved when it is met.
    for &block in func.layout.iter().rev().filter(|block| !is_required[block.index()]) {
        let only = func.first(block).filter(|&id| subtarget.branch_kind(&func[id]) == Some(BranchKind::Always));
        if let Some(next) = only.and_then(|jump| func[jump].target()) {
            destinations[block.index()] = destinations[next.index()];
        }
    }
    for entry in func.jump_tables.iter_mut().flatten() {
        *entry = destinations[entry.index()];
    }
    for position in 0..func.layout.len() {
        let block = func.layout[position];
        let Some(exit) = analyze_branches(func, subtarget, block) else {
            if !func.jump_tables.is_empty() {
                redirect_edges(func, block, &destinations);
            }
            continue;
        };
        for id in [exit.branch, exit.jump].into_iter().flatten() {
            if let Some(old) = func[id].target().filter(|old| destinations[old.index()] != *old) {
                retarget(func, block, old, destinations[old.index()]);
            }
        }
        if let Branches { branch: Some(branch), jump: Some(jump) } = exit
            && func[branch].target() == func[jump].target()
            && subtarget.branch_kind(&func[branch]) == Some(BranchKind::Conditional)
        {
            func.remove(branch);
        }
    }
}

/// For a block with any number of successors, such as one that jumps through a table.
fn redirect_edges(func: &mut Function, from: Block, destinations: &[Block]) {
    if func.successors(from).all(|to| destinations[to.index()] == to) {
        return;
    }
    let mut cursor = func.first_terminator(from);
    while let Some(id) = cursor {
        for operand in &mut func[id].operands {
            if let Operand::Block(to) = operand {
                *to = destinations[to.index()];
            }
        }
        cursor = func.next(id);
    }
    let (edges, mut positions) = (&mut func[from].successors, FxHashMap::default());
    for Edge { to, probability } in std::mem::take(edges) {
        let to = destinations[to.index()];
        let position = *positions.entry(to).or_insert(edges.len());
        match edges.get_mut(position) {
            Some(same) => same.add_probability(probability),
            None => edges.push(Edge { to, probability }),
        }
    }
}

fn join_blocks(func: &mut Function, subtarget: &dyn Subtarget) {
    let (cfg, is_pinned) = (func.cfg(), pinned_blocks(func, subtarget));
    let mut is_joined = vec![false; func.blocks.len()];
    for &block in cfg.reverse_postorder() {
        while let Some(Branches { branch: None, jump: Some(jump) }) = analyze_branches(func, subtarget, block) {
            let is_private = |next: &Block| cfg.predecessors(*next).len() == 1 && !is_pinned[next.index()];
            let Some(next) = func[jump].target().filter(is_private) else { break };
            func.remove(jump);
            let mut walk = Walk::block(func, next);
            while let Some(id) = walk.next(func) {
                func.move_to(id, Place::End(block));
            }
            func[block].successors = std::mem::take(&mut func[next].successors);
            is_joined[next.index()] = true;
        }
    }
    func.layout.retain(|block| !is_joined[block.index()]);
}
