//! How the blocks of a machine function end, and edits to its edges.

use super::Subtarget;

use crate::diagnostics::Span;
use crate::mir::{Block, Edge, Function, InstId, Operand, Walk};

/// How a block ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Branches {
    /// A conditional branch, or the end of a hardware loop.
    pub branch: Option<InstId>,
    /// The final jump. Without one, the block falls through.
    pub jump: Option<InstId>,
}

/// None if the block ends in something other than direct branches.
pub(crate) fn analyze_branches(func: &Function, subtarget: &dyn Subtarget, block: Block) -> Option<Branches> {
    use super::BranchKind::Always;
    let mut exit = Branches { branch: None, jump: None };
    let terminators = std::iter::successors(func.first_terminator(block), |&id| func.next(id));
    for id in terminators.filter(|&id| !func[id].is_debug()) {
        match (subtarget.branch_kind(&func[id])?, exit) {
            (Always, Branches { jump: None, .. }) => exit.jump = Some(id),
            (_, Branches { branch: None, jump: None }) => exit.branch = Some(id),
            _ => return None,
        }
    }
    Some(exit)
}

/// Sends the direct branches of `from` that go to `old` to `new`. Phis are the caller's matter.
pub(crate) fn retarget(func: &mut Function, from: Block, old: Block, new: Block) {
    let mut cursor = func.first_terminator(from);
    while let Some(id) = cursor {
        for operand in func[id].operands.iter_mut().filter(|operand| **operand == Operand::Block(old)) {
            *operand = Operand::Block(new);
        }
        cursor = func.next(id);
    }
    let edges = &mut func[from].successors;
    let Some(position) = edges.iter().position(|edge| edge.to == old) else { return };
    if let Some(same) = edges.iter().position(|edge| edge.to == new) {
        let probability = edges[position].probability;
        edges[same].add_probability(probability);
        edges.remove(position);
    } else {
        edges[position].to = new;
    }
}

/// Puts a new block, at the end of the layout, on an edge that a direct branch takes.
pub(crate) fn split_edge(func: &mut Function, subtarget: &dyn Subtarget, from: Block, to: Block) -> Block {
    let middle = func.new_block();
    func.layout.push(middle);
    let origin = func.last(from).map_or(Span::NONE, |last| func[last].origin);
    func.append(middle, subtarget.jump(func, to, origin));
    func[middle].successors.push(Edge::to(to));
    retarget(func, from, to, middle);
    middle
}

/// Drops the blocks that nothing reaches, unless the program has their address.
pub(crate) fn remove_unreachable(func: &mut Function) {
    let cfg = func.cfg();
    if cfg.reverse_postorder().len() == func.layout.len() {
        return;
    }
    for block in std::mem::take(&mut func.layout) {
        if !cfg.is_reachable(block) {
            func[block].successors.clear();
            let mut walk = Walk::block(func, block);
            while let Some(id) = walk.next(func) {
                func.remove(id);
            }
        }
        if cfg.is_reachable(block) || func[block].address.is_some() {
            func.layout.push(block);
        }
    }
}
