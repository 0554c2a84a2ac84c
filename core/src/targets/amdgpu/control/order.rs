//! The order in which a wave goes through the blocks. Every edge but a loop's own leads forward, the blocks of a
//! loop stand together, and so do all that one block dominates.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use crate::graph::{Block, Cfg, Dominators, Lists, Loop, Loops};

/// An index into [`Order::steps`].
pub(crate) type Position = usize;

/// A block, or a point where edges meet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Step {
    Block(Block),
    /// Where the edges from outside to a loop's header arrive. The header is the next step.
    Entry(Loop),
    /// Where the edges back to a loop's header arrive. It is the loop's last step.
    Latch(Loop),
    /// Where the blocks without successors lead.
    End,
}

pub(crate) struct Order {
    pub steps: Vec<Step>,
    pub loops: Loops,
    /// In the order of the block's successors. A latch has none.
    pub targets: Vec<SmallVec<[Position; 2]>>,
    /// The last step that every lane passes on its way to this one, outside any loop that this one is not in.
    pub anchors: Vec<Position>,
    /// Whether all lanes that pass the anchor go on to this step.
    pub reconverges: Vec<bool>,
    /// Of blocks, then of the entry and latch of each loop, then of the end.
    positions: Vec<Position>,
    block_count: usize,
}

/// An edge that leads back, but not to the header of a loop.
pub(crate) fn side_entry(cfg: &Cfg, dominators: &Dominators) -> Option<(Block, Block)> {
    let mut edges =
        cfg.reverse_postorder().iter().flat_map(|&from| cfg.successors(from).iter().map(move |&to| (from, to)));
    edges.find(|&(from, to)| cfg.rank(to) <= cfg.rank(from) && !dominators.dominates(to, from))
}

impl Order {
    /// Fails with a block that enters a cycle other than through its header.
    pub fn new(cfg: &Cfg) -> Result<Order, Block> {
        let dominators = Dominators::new(cfg);
        if let Some((from, _)) = side_entry(cfg, &dominators) {
            return Err(from);
        }
        let loops = Loops::new(cfg, &dominators);
        let block_count = cfg.block_count();
        let mut all: Vec<Step> = (0..block_count).map(|index| Step::Block(Block::new(index))).collect();
        all.extend((0..loops.count()).map(Loop::new).flat_map(|this| [Step::Entry(this), Step::Latch(this)]));
        all.push(Step::End);
        let (steps, targets, anchors, reconverges) = Default::default();
        let mut order =
            Order { steps, loops, targets, anchors, reconverges, positions: vec![0; all.len()], block_count };
        let forward = Cfg::new(all.len(), cfg.entry(), |node, out| order.push_targets(cfg, all[node.index()], out));
        order.arrange(&all, &forward);
        order.find_reconvergence();
        Ok(order)
    }

    pub fn position(&self, step: Step) -> Position {
        self.positions[self.node(step).index()]
    }

    /// The innermost loop that a step is in.
    pub fn loop_of(&self, step: Step) -> Option<Loop> {
        match step {
            Step::Block(block) => self.loops.innermost(block),
            Step::Entry(this) => self.loops.parent(this),
            Step::Latch(this) => Some(this),
            Step::End => None,
        }
    }

    /// The loop whose header the block is.
    pub fn loop_at(&self, block: Block) -> Option<Loop> {
        self.loops.innermost(block).filter(|&this| self.loops.header(this) == block)
    }

    /// The step that an edge leads to.
    pub fn arrival(&self, from: Block, to: Block) -> Step {
        match self.loop_at(to) {
            Some(this) if self.loops.contains(this, from) => Step::Latch(this),
            Some(this) => Step::Entry(this),
            None => Step::Block(to),
        }
    }

    /// The step as a node of the graph without back edges.
    fn node(&self, step: Step) -> Block {
        Block::new(match step {
            Step::Block(block) => block.index(),
            Step::Entry(this) => self.block_count + 2 * this.index(),
            Step::Latch(this) => self.block_count + 2 * this.index() + 1,
            Step::End => self.positions.len() - 1,
        })
    }

    fn push_targets(&self, cfg: &Cfg, step: Step, out: &mut Vec<Block>) {
        match step {
            Step::Block(block) if !cfg.is_reachable(block) => {}
            Step::Block(block) if cfg.successors(block).is_empty() => out.push(self.node(Step::End)),
            Step::Block(block) => {
                out.extend(cfg.successors(block).iter().map(|&to| self.node(self.arrival(block, to))))
            }
            Step::Entry(this) => out.push(self.loops.header(this)),
            Step::Latch(_) | Step::End => {}
        }
    }

    fn is_in(&self, step: Step, this: Loop) -> bool {
        self.loop_of(step).is_some_and(|inner| self.loops.contains(this, self.loops.header(inner)))
    }

    /// Lists the tree of anchors in preorder.
    fn arrange(&mut self, all: &[Step], forward: &Cfg) {
        let dominators = Dominators::new(forward);
        let anchor = |node: Block| match all[node.index()] {
            Step::Latch(this) => Some(self.loops.header(this)),
            Step::End => Some(forward.entry()),
            step => {
                let mut anchor = dominators.parent(node)?;
                while let Some(left) = self.loop_of(all[anchor.index()]).filter(|&this| !self.is_in(step, this)) {
                    anchor = self.node(Step::Entry(left));
                }
                Some(anchor)
            }
        };
        let mut nodes = forward.reverse_postorder().to_vec();
        nodes.sort_by_key(|node| match all[node.index()] {
            Step::Latch(_) | Step::End => 2,
            Step::Block(block) if self.loop_at(block).is_some() => 0,
            _ => 1,
        });
        let edges: Vec<(u32, Block)> = nodes.iter().filter_map(|&node| Some((anchor(node)?.as_u32(), node))).collect();
        let children = Lists::group(all.len(), &edges);
        let (mut stack, mut placed) = (vec![(forward.entry(), 0)], Vec::new());
        while let Some((node, anchor)) = stack.pop() {
            let position = self.steps.len();
            self.positions[node.index()] = position;
            self.steps.push(all[node.index()]);
            self.anchors.push(anchor);
            placed.push(node);
            stack.extend(children.get(node.index()).iter().rev().map(|&child| (child, position)));
        }
        let targets = |&node: &Block| forward.successors(node).iter().map(|to| self.positions[to.index()]).collect();
        self.targets = placed.iter().map(targets).collect();
    }

    /// A step is reached by all lanes of its anchor if no edge from between the two leads past it.
    fn find_reconvergence(&mut self) {
        let own: Vec<Position> =
            self.targets.iter().map(|targets| targets.iter().copied().max().unwrap_or(0)).collect();
        let mut of_subtree = own.clone();
        for position in (1..self.steps.len()).rev() {
            let anchor = self.anchors[position];
            of_subtree[anchor] = of_subtree[anchor].max(of_subtree[position]);
        }
        let mut so_far = own;
        self.reconverges = vec![true; self.steps.len()];
        for position in 1..self.steps.len() {
            let furthest = &mut so_far[self.anchors[position]];
            self.reconverges[position] = *furthest <= position;
            *furthest = of_subtree[position].max(*furthest);
        }
    }
}
