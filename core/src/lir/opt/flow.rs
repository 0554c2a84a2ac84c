//! The analyses of a function's graph, kept until the graph changes.

use std::sync::Arc;

use crate::diagnostics::Span;
use crate::graph::{Block, Cfg, Dominators, Frequencies, Loop, Loops};
use crate::lir::builder::Values;
use crate::lir::{Function, Op, Type};

/// Loops around deeper nests than this are left alone, which keeps the work linear.
const MAX_HEIGHT: u32 = 4;

pub(in crate::lir) struct Flow {
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub loops: Loops,
}

/// A loop that is entered from one block, which goes nowhere else.
#[derive(Clone, Copy)]
pub(super) struct SimpleLoop {
    pub id: Loop,
    pub preheader: Block,
    pub header: Block,
    /// The block that goes back to the header, if there is only one.
    pub latch: Option<Block>,
}

impl Flow {
    pub fn of(func: &mut Function) -> Arc<Flow> {
        if let Some(known) = &func.flow {
            return known.clone();
        }
        let cfg = func.cfg();
        let dominators = Dominators::new(&cfg);
        let loops = Loops::new(&cfg, &dominators);
        func.flow.insert(Arc::new(Flow { cfg, dominators, loops })).clone()
    }

    /// The same, after giving each loop a preheader where that can be done.
    pub(super) fn with_preheaders(func: &mut Function) -> Arc<Flow> {
        let (flow, block_count) = (Flow::of(func), func.blocks.len());
        let lacking: Vec<Loop> =
            flow.loops.inner_first().filter(|&this| flow.preheader(func, this).is_none()).collect();
        for this in lacking {
            add_preheader(func, flow.loops.header(this), |from| !flow.loops.contains(this, from));
        }
        if func.blocks.len() > block_count {
            func.reorder();
        }
        Flow::of(func)
    }

    fn preheader(&self, func: &Function, this: Loop) -> Option<Block> {
        let entries =
            func[self.loops.header(this)].predecessors.iter().filter(|&&from| !self.loops.contains(this, from));
        only(entries.copied()).filter(|&entry| func.op(func.terminator(entry)) == Op::Jump)
    }

    /// Inner loops come first.
    pub(super) fn simple_loops(&self, func: &Function) -> Vec<SimpleLoop> {
        let describe = |id| {
            let header = self.loops.header(id);
            let latch = only(func[header].predecessors.iter().copied().filter(|&from| self.loops.contains(id, from)));
            Some(SimpleLoop { id, preheader: self.preheader(func, id)?, header, latch })
        };
        self.loops.inner_first().filter(|&this| self.loops.height(this) <= MAX_HEIGHT).filter_map(describe).collect()
    }

    /// The blocks of a loop that are in no inner one.
    pub(super) fn own_blocks(&self, this: Loop) -> impl Iterator<Item = Block> {
        self.loops.blocks(this).iter().copied().filter(move |&block| self.loops.innermost(block) == Some(this))
    }

    pub(super) fn is_invariant(&self, func: &Function, this: Loop, value: crate::lir::Value) -> bool {
        func.block_of(value).is_none_or(|block| !self.loops.contains(this, block))
    }

    pub(super) fn frequencies(&self, func: &Function) -> Frequencies {
        Frequencies::new(&self.cfg, &self.loops, &|block, nth| func[block].successors[nth].probability)
    }
}

impl SimpleLoop {
    /// The place that remarks about the loop point at.
    pub fn span(&self, func: &Function) -> Span {
        func[func.terminator(self.latch.unwrap_or(self.header))].span
    }
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}

fn add_preheader(func: &mut Function, header: Block, enters: impl Fn(Block) -> bool) {
    let predecessors = func[header].predecessors.clone();
    let entries = || predecessors.iter().copied().filter(|&from| enters(from));
    if entries().any(|from| func.op(func.terminator(from)) == Op::JumpIndirect) {
        return;
    }
    let preheader = func.new_block();
    for phi in func[header].phis.clone() {
        let (outer, inner): (Vec<_>, Vec<_>) =
            func.args(phi).iter().zip(&predecessors).partition(|(_, from)| enters(**from));
        let [outer, mut inner] =
            [outer, inner].map(|pairs| pairs.into_iter().map(|(&value, _)| value).collect::<Values>());
        if outer.iter().all(|&value| value == outer[0]) {
            inner.push(outer[0]);
        } else {
            let merged = func.add(Op::Phi, func.ty(phi), &outer, Some(preheader), func[phi].span);
            func[preheader].phis.push(merged);
            inner.push(merged);
        }
        func.set_args(phi, &inner);
    }
    entries().for_each(|from| func.rename_successor(from, header, preheader));
    func[preheader].predecessors = entries().collect();
    func[header].predecessors.retain(|from| !enters(*from));
    let jump = func.add(Op::Jump, Type::Void, &[], Some(preheader), Span::NONE);
    func[preheader].body.push(jump);
    func.add_edge(preheader, header, None);
}
