//! The dominator tree, by the semi-NCA algorithm.

use cranelift_entity::EntityRef;

use super::{Block, Cfg, UNREACHED};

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
        // A later child is met first, so for now `start` counts back from the end of the parent's subtree.
        for &block in order.iter().rev() {
            let Node { parent: Some(parent), size, .. } = nodes[block.index()] else { continue };
            nodes[parent.index()].size += size;
            nodes[block.index()].start = nodes[parent.index()].size - 1;
        }
        let mut preorder = order.to_vec();
        for &block in order {
            let Node { parent, start: from_end, .. } = nodes[block.index()];
            let start = parent.map_or(0, |parent| nodes[parent.index()].start + nodes[parent.index()].size - from_end);
            nodes[block.index()].start = start;
            preorder[start as usize] = block;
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
    let (mut blocks, mut dominator) = (Vec::with_capacity(number.len()), Vec::with_capacity(number.len()));
    let mut stack = Vec::with_capacity(number.len());
    stack.push((cfg.entry(), 0));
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
