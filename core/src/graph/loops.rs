//! Natural loops and how they nest. A cycle with several entries is not a loop.

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};

use super::{Block, Cfg, Dominators};

/// A natural loop.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Loop(u32);
entity_impl!(Loop, "loop");

#[derive(Clone, Debug)]
struct LoopData {
    header: Block,
    parent: Option<Loop>,
    depth: u32,
    /// 0 for a loop that holds no other.
    height: u32,
    /// The loop's blocks are `order[start..start + size]`.
    start: u32,
    size: u32,
}

/// The loops of a function.
#[derive(Clone, Debug)]
pub(crate) struct Loops {
    loops: PrimaryMap<Loop, LoopData>,
    innermost: Vec<Option<Loop>>,
    order: Vec<Block>,
    position: Vec<u32>,
}

impl Loops {
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Loops {
        let count = cfg.block_count();
        let mut found = Loops {
            loops: PrimaryMap::new(),
            innermost: vec![None; count],
            order: cfg.reverse_postorder().to_vec(),
            position: vec![u32::MAX; count],
        };
        found.discover(cfg, dominators);
        found.arrange(cfg);
        found
    }

    /// Walks back from each header's latches, inner headers first, stepping over the loops already found.
    fn discover(&mut self, cfg: &Cfg, dominators: &Dominators) {
        let mut outermost: Vec<Loop> = Vec::new();
        let mut work = Vec::new();
        let predecessors = |block| cfg.predecessors(block).iter().copied().filter(|&from| cfg.is_reachable(from));
        for &header in cfg.reverse_postorder().iter().rev() {
            work.extend(predecessors(header).filter(|&from| dominators.dominates(header, from)));
            if work.is_empty() {
                continue;
            }
            let this = self.loops.push(LoopData { header, parent: None, depth: 1, height: 0, start: 0, size: 1 });
            outermost.push(this);
            self.innermost[header.index()] = Some(this);
            while let Some(block) = work.pop() {
                let Some(mut inner) = self.innermost[block.index()] else {
                    self.innermost[block.index()] = Some(this);
                    self.loops[this].size += 1;
                    work.extend(predecessors(block));
                    continue;
                };
                while outermost[inner.index()] != inner {
                    inner = std::mem::replace(&mut outermost[inner.index()], this);
                }
                if inner != this {
                    outermost[inner.index()] = this;
                    self.loops[inner].parent = Some(this);
                    self.loops[this].size += self.loops[inner].size;
                    self.loops[this].height = self.loops[this].height.max(self.loops[inner].height + 1);
                    work.extend(predecessors(self.loops[inner].header));
                }
            }
        }
    }

    fn arrange(&mut self, cfg: &Cfg) {
        // The next free position inside each loop; the last entry is for the function itself.
        let mut next = vec![0; self.loops.len() + 1];
        let outside = self.loops.len();
        for &block in cfg.reverse_postorder() {
            let innermost = self.innermost(block);
            if let Some(this) = innermost.filter(|&this| self.header(this) == block) {
                let parent = self.parent(this);
                let around = parent.map_or(outside, Loop::index);
                self.loops[this].depth = parent.map_or(1, |parent| self.loops[parent].depth + 1);
                self.loops[this].start = next[around];
                next[this.index()] = next[around];
                next[around] += self.loops[this].size;
            }
            let position = &mut next[innermost.map_or(outside, Loop::index)];
            self.order[*position as usize] = block;
            self.position[block.index()] = *position;
            *position += 1;
        }
    }

    /// Every loop, each before the loops around it.
    pub fn inner_first(&self) -> impl DoubleEndedIterator<Item = Loop> + use<> {
        self.loops.keys()
    }

    pub fn count(&self) -> usize {
        self.loops.len()
    }

    /// A reverse postorder in which the blocks of each loop stand together.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// The block's position in [`Loops::order`].
    pub fn position(&self, block: Block) -> u32 {
        self.position[block.index()]
    }

    /// Blocks made after the analysis are in no loop.
    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost.get(block.index()).copied().flatten()
    }

    /// How many loops hold the block.
    pub fn depth(&self, block: Block) -> u32 {
        self.innermost(block).map_or(0, |this| self.loops[this].depth)
    }

    pub fn header(&self, this: Loop) -> Block {
        self.loops[this].header
    }

    pub fn is_header(&self, block: Block) -> bool {
        self.innermost(block).is_some_and(|this| self.header(this) == block)
    }

    pub fn parent(&self, this: Loop) -> Option<Loop> {
        self.loops[this].parent
    }

    /// How deeply other loops nest inside this one.
    pub fn height(&self, this: Loop) -> u32 {
        self.loops[this].height
    }

    /// The blocks of the loop and of the loops inside it, in reverse postorder.
    pub fn blocks(&self, this: Loop) -> &[Block] {
        let LoopData { start, size, .. } = self.loops[this];
        &self.order[start as usize..(start + size) as usize]
    }

    /// The blocks of the loop that are in no inner one.
    pub fn own_blocks(&self, this: Loop) -> impl Iterator<Item = Block> {
        self.blocks(this).iter().copied().filter(move |&block| self.innermost(block) == Some(this))
    }

    /// Whether going from one block to the other leaves a loop.
    pub fn is_exit_edge(&self, from: Block, to: Block) -> bool {
        self.innermost(from).is_some_and(|this| !self.contains(this, to))
    }

    pub fn contains(&self, this: Loop, block: Block) -> bool {
        let LoopData { start, size, .. } = self.loops[this];
        self.position.get(block.index()).is_some_and(|position| (start..start + size).contains(position))
    }
}
