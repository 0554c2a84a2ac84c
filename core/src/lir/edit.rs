//! Edits of a function's graph, and the replacement of values.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntitySet, SecondaryMap};

use super::{BlockData, Function, Op, Successor, Value};
use crate::graph::Block;

/// The predecessors of a block with more than these are looked up in an index.
const MAX_SEARCHED_PREDECESSORS: usize = 32;

/// For a value, another that takes its place.
#[derive(Clone, Default)]
pub(super) struct Replacements(SecondaryMap<Value, PackedOption<Value>>);

impl Replacements {
    /// What stands for `value` after all replacements so far.
    #[inline]
    pub fn resolve(&mut self, value: Value) -> Value {
        self.0[value].expand().map_or(value, |next| self.shorten_chain(value, next))
    }

    #[inline(never)]
    fn shorten_chain(&mut self, first: Value, mut last: Value) -> Value {
        while let Some(next) = self.0[last].expand() {
            last = next;
        }
        let mut step = first;
        while step != last {
            step = std::mem::replace(&mut self.0[step], last.into()).unwrap();
        }
        last
    }
}

impl Function {
    pub(crate) fn new_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    /// The caller gives the phis of `to` their operands.
    pub(super) fn add_edge(&mut self, from: Block, to: Block, probability: Option<f32>) {
        self[from].successors.push(Successor { block: to, probability });
        self[to].predecessors.push(from);
    }

    /// Which operand of the block's phis comes from `from`.
    pub fn predecessor_index(&self, block: Block, from: Block) -> usize {
        let predecessors = &self[block].predecessors;
        if predecessors.len() <= MAX_SEARCHED_PREDECESSORS {
            return predecessors.iter().position(|&other| other == from).expect("the edge exists");
        }
        // Edits leave the index stale, so each answer is checked, and a wrong one has the block indexed again.
        let mut index = self.edge_index.borrow_mut();
        if index.get(&(from, block)).is_none_or(|&position| predecessors.get(position) != Some(&from)) {
            index.extend(predecessors.iter().enumerate().map(|(position, &other)| ((other, block), position)));
        }
        index[&(from, block)]
    }

    /// Drops the predecessors for which `keep` is false, and their operands of the block's phis.
    pub(super) fn retain_predecessors(&mut self, block: Block, keep: impl Fn(Block) -> bool) {
        let predecessors = std::mem::take(&mut self[block].predecessors);
        for index in 0..self[block].phis.len() {
            let phi = self[block].phis[index];
            let kept = self.args(phi).iter().zip(&predecessors).filter(|(_, from)| keep(**from));
            self.set_args(phi, &kept.map(|(&value, _)| value).collect::<Vec<_>>());
        }
        self[block].predecessors = predecessors.into_iter().filter(|&from| keep(from)).collect();
    }

    /// Makes the edges that came to `block` from `old` come from `new`.
    pub(super) fn rename_predecessor(&mut self, block: Block, old: Block, new: Block) {
        let index = self.predecessor_index(block, old);
        self[block].predecessors[index] = new;
        if self[block].predecessors.len() > MAX_SEARCHED_PREDECESSORS {
            self.edge_index.get_mut().insert((new, block), index);
        }
    }

    /// Makes the terminator of `block` go to `new` in the place of `old`. Predecessor lists are left to the caller.
    pub(crate) fn rename_successor(&mut self, block: Block, old: Block, new: Block) {
        for edge in self[block].successors.iter_mut().filter(|edge| edge.block == old) {
            edge.block = new;
        }
        if let Op::JumpTable(table) = self.op(self.terminator(block)) {
            for to in self.tables[table].iter_mut().filter(|to| **to == old) {
                *to = new;
            }
        }
    }

    /// Every use of `old` is to be one of `new`. Operands change when they are resolved, at the latest in a sweep.
    pub fn replace(&mut self, old: Value, new: Value) {
        if self.resolve(new) != old {
            if self.replacements.0.capacity() < self.value_count() {
                self.replacements.0.resize(self.value_count());
            }
            self.replacements.0[old] = new.into();
            self.has_replacements = true;
        }
    }

    pub(super) fn resolve(&mut self, value: Value) -> Value {
        self.replacements.resolve(value)
    }

    #[inline]
    pub fn resolve_args(&mut self, node: Value) {
        // A later result stays with its node, even if the first one is replaced.
        if self.has_replacements && !matches!(self.op(node), Op::Result(_)) {
            let (args, replacements) = self.args_and_replacements(node);
            for arg in args.iter_mut() {
                *arg = replacements.resolve(*arg);
            }
        }
    }

    /// Resolves the operands of the block's phis and instructions.
    pub fn resolve_block(&mut self, block: Block) {
        for index in 0..self[block].phis.len() {
            self.resolve_args(self[block].phis[index]);
        }
        for index in 0..self[block].body.len() {
            self.resolve_args(self[block].body[index]);
        }
    }

    /// Brings `order` up to date, and empties the blocks that cannot be reached.
    pub fn reorder(&mut self) {
        let mut reached = EntitySet::with_capacity(self.blocks.len());
        let mut order = std::mem::take(&mut self.order);
        order.clear();
        reached.insert(self.entry());
        let mut stack = vec![(self.entry(), self[self.entry()].successors.len())];
        // The last successor is visited first, so that the first one comes first in the reversed order.
        while let Some((block, left)) = stack.last_mut() {
            let Some(index) = left.checked_sub(1) else {
                order.push(*block);
                stack.pop();
                continue;
            };
            *left = index;
            let next = self[*block].successors[index].block;
            if reached.insert(next) {
                stack.push((next, self[next].successors.len()));
            }
        }
        order.reverse();
        self.order = order;
        if self.order.len() == self.blocks.len() {
            return;
        }
        for block in self.blocks.keys() {
            if !reached.contains(block) {
                self[block] = BlockData { address: self[block].address, ..BlockData::default() };
            } else if self[block].predecessors.iter().any(|&from| !reached.contains(from)) {
                self.retain_predecessors(block, |from| reached.contains(from));
            }
        }
    }
}
