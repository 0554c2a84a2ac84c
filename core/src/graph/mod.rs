//! Control-flow graphs and their analyses, for every kind of IR. Nothing here recurses.

mod cache;
pub(crate) mod coloring;
mod dominators;
mod frequency;
mod loops;
mod recurrence;

use std::ops::Range;

use cranelift_entity::{EntityRef, SecondaryMap, entity_impl};

pub(crate) use self::cache::{CfgAnalyses, CfgCache, ControlFlow};
pub(crate) use self::dominators::Dominators;
pub(crate) use self::frequency::Frequencies;
pub(crate) use self::loops::{Loop, Loops};
pub(crate) use self::recurrence::{LoopEdge, earliest_starts, slowest_recurrence};

/// A basic block.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Block(u32);
entity_impl!(Block, "bb.");

impl Block {
    /// The first block of a function in LLVM IR.
    pub const ENTRY: Block = Block(0);
}

/// Lets a function be indexed by the ids of its tables.
macro_rules! index_by {
    ($owner:ty: $($id:ty => $field:ident: $data:ty),*) => {$(
        impl std::ops::Index<$id> for $owner {
            type Output = $data;

            #[inline]
            fn index(&self, id: $id) -> &$data {
                &self.$field[id]
            }
        }

        impl std::ops::IndexMut<$id> for $owner {
            #[inline]
            fn index_mut(&mut self, id: $id) -> &mut $data {
                &mut self.$field[id]
            }
        }
    )*};
}
pub(crate) use index_by;

/// A side table that already has its default for so many ids, and so need not grow one id at a time.
pub(crate) fn side_table<K: EntityRef, V: Clone + Default>(count: usize) -> SecondaryMap<K, V> {
    let mut table = SecondaryMap::new();
    table.resize(count);
    table
}

/// A list for each of a number of keys, all in one allocation.
#[derive(Clone, Debug)]
pub(crate) struct Lists<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy> Lists<T> {
    /// Groups `pairs` by their key, which is below `key_count`. Each list keeps the order of `pairs`.
    pub fn group(key_count: usize, pairs: &[(u32, T)]) -> Self {
        let mut starts = vec![0u32; key_count + 2];
        for &(key, _) in pairs {
            starts[key as usize + 2] += 1;
        }
        for key in 2..starts.len() {
            starts[key] += starts[key - 1];
        }
        let mut items: Vec<T> = pairs.iter().map(|&(_, item)| item).collect();
        for &(key, item) in pairs {
            let next = &mut starts[key as usize + 1];
            items[*next as usize] = item;
            *next += 1;
        }
        Lists { starts, items }
    }

    #[inline(always)]
    pub fn get(&self, key: usize) -> &[T] {
        &self.items[self.positions(key)]
    }

    /// Where a key's list lies among the items of all lists.
    #[inline(always)]
    fn positions(&self, key: usize) -> Range<usize> {
        self.starts[key] as usize..self.starts[key + 1] as usize
    }
}

/// A snapshot of the edges between blocks.
#[derive(Clone, Debug)]
pub(crate) struct Cfg {
    successors: Lists<Block>,
    predecessors: Lists<Block>,
    reverse_postorder: Vec<Block>,
    rank: Vec<u32>,
}

const UNREACHED: u32 = u32::MAX;

impl Cfg {
    /// `successors` appends the successors of a block to a list, and leaves the rest of that list alone.
    /// An edge that is given twice is listed twice.
    pub fn new(block_count: usize, entry: Block, mut successors: impl FnMut(Block, &mut Vec<Block>)) -> Cfg {
        let (mut starts, mut targets) = (Vec::with_capacity(block_count + 1), Vec::with_capacity(2 * block_count));
        let mut edges = Vec::with_capacity(2 * block_count);
        starts.push(0);
        for from in (0..block_count).map(Block::new) {
            successors(from, &mut targets);
            edges.extend(targets[edges.len()..].iter().map(|to| (to.as_u32(), from)));
            starts.push(targets.len() as u32);
        }

        let successors = Lists { starts, items: targets };
        let mut rank = vec![UNREACHED; block_count];
        let mut order = Vec::with_capacity(block_count);
        let mut stack = Vec::with_capacity(block_count);
        stack.push((entry, successors.get(entry.index()).len()));
        rank[entry.index()] = 0;
        // Last successor first, so that the first successor comes first in the reverse order.
        while let Some((block, left)) = stack.last_mut() {
            if *left == 0 {
                order.push(*block);
                stack.pop();
                continue;
            }
            *left -= 1;
            let next = successors.get(block.index())[*left];
            if std::mem::replace(&mut rank[next.index()], 0) == UNREACHED {
                stack.push((next, successors.get(next.index()).len()));
            }
        }
        order.reverse();
        for (position, block) in order.iter().enumerate() {
            rank[block.index()] = position as u32;
        }
        Cfg { successors, predecessors: Lists::group(block_count, &edges), reverse_postorder: order, rank }
    }

    pub fn block_count(&self) -> usize {
        self.rank.len()
    }

    pub fn entry(&self) -> Block {
        self.reverse_postorder[0]
    }

    pub fn successors(&self, block: Block) -> &[Block] {
        self.successors.get(block.index())
    }

    /// Unreachable predecessors are listed too.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        self.predecessors.get(block.index())
    }

    /// The reachable blocks, each before its successors except along back edges.
    pub fn reverse_postorder(&self) -> &[Block] {
        &self.reverse_postorder
    }

    /// The block's position in [`Cfg::reverse_postorder`].
    pub fn rank(&self, block: Block) -> u32 {
        self.rank[block.index()]
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank(block) != UNREACHED
    }
}

#[cfg(test)]
mod tests;
