//! The dominator tree, by the semi-NCA algorithm.

use cranelift_entity::EntityRef;

use super::{Block, Cfg, Lists, UNREACHED};

/// Which blocks lie on every path from the entry to another block.
#[derive(Clone, Debug)]
pub(crate) struct Dominators {
    nodes: Vec<Node>,

    preorder: Vec<Block>,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    parent: Option<Block>,
    /// The node's subtree is `preorder[start..start + size]`.
    start: u32,
    size: u32,
}

impl Dominators {
    pub fn new(cfg: &Cfg) -> Dominators {
        let mut nodes = vec![Node { parent: None, start: UNREACHED, size: 1 }; cfg.block_count()];
        for (block, parent) in immediate_dominators(cfg) {
            nodes[block.index()].parent = Some(parent);
        }
        let order = cfg.reverse_postorder();
        let edges: Vec<_> =
            order.iter().filter_map(|&block| Some((nodes[block.index()].parent?.as_u32(), block))).collect();
        for &(parent, block) in edges.iter().rev() {
            nodes[parent as usize].size += nodes[block.index()].size;
        }
        let children = Lists::group(nodes.len(), &edges);
        let mut preorder = order.to_vec();
        nodes[cfg.entry().index()].start = 0;
        for &block in order {
            let start = nodes[block.index()].start;
            preorder[start as usize] = block;
            let mut next = start + 1;
            for child in children.get(block.index()) {
                nodes[child.index()].start = next;
                next += nodes[child.index()].size;
            }
        }
        Dominators { nodes, preorder }
    }

    /// The immediate dominator. The entry and unreachable blocks have none.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nodes[block.index()].parent
    }

    /// The reachable blocks, each directly followed by all that it dominates.
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// A block dominates itself, and every block dominates an unreachable one.
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (above, below) = (self.nodes[above.index()], self.nodes[below.index()]);
        below.start == UNREACHED || (above.start <= below.start && below.start - above.start < above.size)
    }

    /// The nearest block that dominates both.
    pub fn common(&self, mut first: Block, second: Block) -> Block {
        while !self.dominates(first, second) {
            match self.parent(first) {
                Some(parent) => first = parent,
                None => return second,
            }
        }
        first
    }
}

/// Each reachable block but the entry, with its immediate dominator. Works on depth-first numbers.
fn immediate_dominators(cfg: &Cfg) -> impl Iterator<Item = (Block, Block)> {
    let mut number = vec![UNREACHED; cfg.block_count()];
    let (mut blocks, mut dominator) = (Vec::new(), Vec::new());
    let mut stack = vec![(cfg.entry(), 0)];
    while let Some((block, parent)) = stack.pop() {
        if number[block.index()] == UNREACHED {
            number[block.index()] = blocks.len() as u32;
            stack.extend(cfg.successors(block).iter().map(|&next| (next, blocks.len())));
            blocks.push(block);
            dominator.push(parent);
        }
    }

    let mut ancestor = dominator.clone();
    let mut semi: Vec<usize> = (0..blocks.len()).collect();
    let mut lowest = semi.clone();
    let mut path = Vec::new();
    for node in (1..blocks.len()).rev() {
        for &from in cfg.predecessors(blocks[node]).iter().filter(|&&from| cfg.is_reachable(from)) {
            let from = number[from.index()] as usize;
            let mut top = from;
            while top > node && ancestor[top] > node {
                path.push(top);
                top = ancestor[top];
            }
            while let Some(step) = path.pop() {
                lowest[step] = lowest[step].min(lowest[ancestor[step]]);
                ancestor[step] = ancestor[ancestor[step]];
            }
            semi[node] = semi[node].min(lowest[from]);
        }
        lowest[node] = semi[node];
    }
    for node in 1..blocks.len() {
        while dominator[node] > semi[node] {
            dominator[node] = dominator[dominator[node]];
        }
    }
    (1..blocks.len()).map(move |node| (blocks[node], blocks[dominator[node]]))
}
