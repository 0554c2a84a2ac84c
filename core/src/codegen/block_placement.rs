//! Orders blocks so that the likeliest edges fall through, and then drops the jumps that became needless.
//! Needs explicit jumps.

use cranelift_entity::EntityRef;

use super::branches::{Branches, analyze_branches};
use super::{BranchKind, Subtarget};
use crate::codegen::MirPassCx;
use crate::diagnostics::Remark;
use crate::graph::CfgAnalyses;
use crate::mir::{Block, Function, Inst, Operand};

/// What falling through saves on an edge of a conditional branch, against 1 on the edge of a lone jump.
/// Either edge of the branch can be the one that falls through, so little is lost if this one does not.
const CONDITIONAL_GAIN: f32 = 0.5;

pub(crate) fn place_blocks(func: &mut Function, cx: &mut MirPassCx<'_>) {
    if func.layout.len() <= 2 {
        return;
    }
    let analyses = func.analyses();
    let mut chains = Chains::new(func.blocks.len());
    for (_, from, to) in edges_by_gain(func, cx.subtarget, &analyses) {
        chains.link(from, to);
    }
    let unreachable = func.layout.iter().filter(|&&block| !analyses.cfg.is_reachable(block));
    let mut layout = Vec::with_capacity(func.layout.len());
    let mut is_placed = vec![false; func.blocks.len()];
    for &block in analyses.loops.order().iter().chain(unreachable) {
        let head = chains.head_of(block);
        if !std::mem::replace(&mut is_placed[head.index()], true) {
            layout.extend(std::iter::successors(Some(head), |block| chains.next[block.index()]));
        }
    }
    if layout != func.layout {
        cx.log.remark(|| {
            Remark::done(func.origin, "reordered the blocks, so that the likelier paths fall through").routine()
        });
    }
    func.layout = layout;
}

/// The edges that could fall through, the most valuable first.
fn edges_by_gain(func: &Function, subtarget: &dyn Subtarget, analyses: &CfgAnalyses) -> Vec<(f32, Block, Block)> {
    let mut edges = Vec::new();
    for &from in analyses.loops.order() {
        let Some(Branches { branch, jump: Some(_) }) = analyze_branches(func, subtarget, from) else { continue };
        let loop_end = branch.filter(|&branch| subtarget.branch_kind(&func[branch]) != Some(BranchKind::Conditional));
        for (nth, to) in func.successors(from).enumerate() {
            if to == from || to == func.entry() || loop_end.is_some_and(|end| func[end].target() == Some(to)) {
                continue;
            }
            let gain = match (branch, loop_end) {
                (None, _) | (_, Some(_)) => 1.0,
                _ => CONDITIONAL_GAIN,
            };
            edges.push((gain * analyses.frequencies.of(from) * analyses.edge_probability(from, nth), from, to));
        }
    }
    edges.sort_by(|a, b| b.0.total_cmp(&a.0));
    edges
}

/// Runs of blocks that fall into each other.
struct Chains {
    next: Vec<Option<Block>>,
    /// An earlier block of the same chain; the block itself for the first.
    earlier: Vec<Block>,
}

impl Chains {
    fn new(block_count: usize) -> Chains {
        Chains { next: vec![None; block_count], earlier: (0..block_count).map(Block::new).collect() }
    }

    fn head_of(&mut self, mut block: Block) -> Block {
        while self.earlier[block.index()] != block {
            self.earlier[block.index()] = self.earlier[self.earlier[block.index()].index()];
            block = self.earlier[block.index()];
        }
        block
    }

    /// Puts `to` after `from`, if the one starts a chain and the other ends another.
    fn link(&mut self, from: Block, to: Block) {
        if self.next[from.index()].is_none() && self.earlier[to.index()] == to && self.head_of(from) != to {
            self.next[from.index()] = Some(to);
            self.earlier[to.index()] = from;
        }
    }
}

/// Removes each jump to the next block, inverting a branch where that lets it.
pub(crate) fn use_fallthrough(func: &mut Function, cx: &mut MirPassCx<'_>) {
    for position in 0..func.layout.len() {
        let (block, next) = (func.layout[position], func.layout.get(position + 1).copied());
        let Some(Branches { branch, jump: Some(jump) }) = analyze_branches(func, cx.subtarget, block) else { continue };
        let Some(far) = func[jump].target() else { continue };
        let is_invertible = |&branch: &_| cx.subtarget.branch_kind(&func[branch]) == Some(BranchKind::Conditional);
        let probability = |to: Block| func[block].successors.iter().find(|edge| edge.to == to)?.probability();
        if Some(far) == next {
            func.remove(jump);
            continue;
        }
        let Some(branch) = branch.filter(is_invertible) else { continue };
        let Some(near) = func[branch].target() else { continue };
        // Where both must be taken, the likelier target goes first.
        if Some(near) == next || far == block || (near != block && probability(far) > probability(near)) {
            cx.subtarget.invert_branch(&mut func[branch]);
            set_target(&mut func[branch], far);
            set_target(&mut func[jump], near);
        }
        if Some(near) == next {
            func.remove(jump);
        }
    }
}

fn set_target(branch: &mut Inst, to: Block) {
    for target in branch.operands.iter_mut().filter(|operand| operand.block().is_some()) {
        *target = Operand::Block(to);
    }
}
