//! The order in which a wave goes through the blocks. Every edge but a loop's own leads forward, the blocks of a
//! loop stand together, and so do all that one block dominates.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use crate::graph::{Block, Cfg, Dominators, Lists, Loop, Loops};

/// An index into [`BlockOrder::nodes`].
pub(crate) type Position = usize;

/// A block, or a point where edges meet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Node {
    Block(Block),
    /// Where the edges from outside to a loop's header arrive. The header is the next node.
    Preheader(Loop),
    /// Where the edges back to a loop's header arrive. It is the loop's last node.
    Latch(Loop),
    /// Where the blocks without successors lead.
    Exit,
}

pub(crate) struct BlockOrder {
    pub nodes: Vec<Node>,
    pub loops: Loops,
    /// In the order of the block's successors. A latch has none.
    pub targets: Vec<SmallVec<[Position; 2]>>,
    /// The nearest dominator of each node that lies in no loop which the node itself is outside of.
    pub idoms: Vec<Position>,
    /// Whether all lanes that pass the dominator go on to this node.
    pub reconverges: Vec<bool>,
    /// Of blocks, then of the preheader and latch of each loop, then of the exit.
    positions: Vec<Position>,
    block_count: usize,
}

/// An edge that leads back, but not to the header of a loop.
pub(crate) fn irreducible_edge(cfg: &Cfg, dominators: &Dominators) -> Option<(Block, Block)> {
    let mut edges =
        cfg.reverse_postorder().iter().flat_map(|&from| cfg.successors(from).iter().map(move |&to| (from, to)));
    edges.find(|&(from, to)| cfg.rank(to) <= cfg.rank(from) && !dominators.dominates(to, from))
}

impl BlockOrder {
    /// Fails with a block that enters a cycle other than through its header.
    pub fn new(cfg: &Cfg) -> Result<BlockOrder, Block> {
        let dominators = Dominators::new(cfg);
        if let Some((from, _)) = irreducible_edge(cfg, &dominators) {
            return Err(from);
        }
        let loops = Loops::new(cfg, &dominators);
        let block_count = cfg.block_count();
        let mut all: Vec<Node> = (0..block_count).map(|index| Node::Block(Block::new(index))).collect();
        all.extend((0..loops.count()).map(Loop::new).flat_map(|this| [Node::Preheader(this), Node::Latch(this)]));
        all.push(Node::Exit);
        let (nodes, targets, idoms, reconverges) = Default::default();
        let mut order =
            BlockOrder { nodes, loops, targets, idoms, reconverges, positions: vec![0; all.len()], block_count };
        let forward = Cfg::new(all.len(), cfg.entry(), |vertex, out| order.push_targets(cfg, all[vertex.index()], out));
        order.linearize(&all, &forward);
        order.find_reconvergence();
        Ok(order)
    }

    pub fn position(&self, node: Node) -> Position {
        self.positions[self.vertex(node).index()]
    }

    /// The innermost loop that a node is in.
    pub fn loop_of(&self, node: Node) -> Option<Loop> {
        match node {
            Node::Block(block) => self.loops.innermost(block),
            Node::Preheader(this) => self.loops.parent(this),
            Node::Latch(this) => Some(this),
            Node::Exit => None,
        }
    }

    /// The loop whose header the block is.
    pub fn loop_at(&self, block: Block) -> Option<Loop> {
        self.loops.innermost(block).filter(|&this| self.loops.header(this) == block)
    }

    /// The node that an edge leads to.
    pub fn edge_target(&self, from: Block, to: Block) -> Node {
        match self.loop_at(to) {
            Some(this) if self.loops.contains(this, from) => Node::Latch(this),
            Some(this) => Node::Preheader(this),
            None => Node::Block(to),
        }
    }

    /// The node as a vertex of the graph without back edges.
    fn vertex(&self, node: Node) -> Block {
        Block::new(match node {
            Node::Block(block) => block.index(),
            Node::Preheader(this) => self.block_count + 2 * this.index(),
            Node::Latch(this) => self.block_count + 2 * this.index() + 1,
            Node::Exit => self.positions.len() - 1,
        })
    }

    fn push_targets(&self, cfg: &Cfg, node: Node, out: &mut Vec<Block>) {
        match node {
            Node::Block(block) if !cfg.is_reachable(block) => {}
            Node::Block(block) if cfg.successors(block).is_empty() => out.push(self.vertex(Node::Exit)),
            Node::Block(block) => {
                out.extend(cfg.successors(block).iter().map(|&to| self.vertex(self.edge_target(block, to))))
            }
            Node::Preheader(this) => out.push(self.loops.header(this)),
            Node::Latch(_) | Node::Exit => {}
        }
    }

    fn is_in(&self, node: Node, this: Loop) -> bool {
        self.loop_of(node).is_some_and(|inner| self.loops.contains(this, self.loops.header(inner)))
    }

    /// Lists the tree of dominators in preorder.
    fn linearize(&mut self, all: &[Node], forward: &Cfg) {
        let dominators = Dominators::new(forward);
        let idom = |vertex: Block| match all[vertex.index()] {
            Node::Latch(this) => Some(self.loops.header(this)),
            Node::Exit => Some(forward.entry()),
            node => {
                let mut idom = dominators.parent(vertex)?;
                while let Some(left) = self.loop_of(all[idom.index()]).filter(|&this| !self.is_in(node, this)) {
                    idom = self.vertex(Node::Preheader(left));
                }
                Some(idom)
            }
        };
        let mut vertices = forward.reverse_postorder().to_vec();
        vertices.sort_by_key(|vertex| match all[vertex.index()] {
            Node::Latch(_) | Node::Exit => 2,
            Node::Block(block) if self.loop_at(block).is_some() => 0,
            _ => 1,
        });
        let edges: Vec<(u32, Block)> =
            vertices.iter().filter_map(|&vertex| Some((idom(vertex)?.as_u32(), vertex))).collect();
        let children = Lists::group(all.len(), &edges);
        let (mut stack, mut placed) = (vec![(forward.entry(), 0)], Vec::new());
        while let Some((vertex, idom)) = stack.pop() {
            let position = self.nodes.len();
            self.positions[vertex.index()] = position;
            self.nodes.push(all[vertex.index()]);
            self.idoms.push(idom);
            placed.push(vertex);
            stack.extend(children.get(vertex.index()).iter().rev().map(|&child| (child, position)));
        }
        let targets =
            |&vertex: &Block| forward.successors(vertex).iter().map(|to| self.positions[to.index()]).collect();
        self.targets = placed.iter().map(targets).collect();
    }

    /// A node is reached by all lanes of its dominator if no edge from between the two leads past it.
    fn find_reconvergence(&mut self) {
        let own: Vec<Position> =
            self.targets.iter().map(|targets| targets.iter().copied().max().unwrap_or(0)).collect();
        let mut of_subtree = own.clone();
        for position in (1..self.nodes.len()).rev() {
            let idom = self.idoms[position];
            of_subtree[idom] = of_subtree[idom].max(of_subtree[position]);
        }
        let mut so_far = own;
        self.reconverges = vec![true; self.nodes.len()];
        for position in 1..self.nodes.len() {
            let furthest = &mut so_far[self.idoms[position]];
            self.reconverges[position] = *furthest <= position;
            *furthest = of_subtree[position].max(*furthest);
        }
    }
}
