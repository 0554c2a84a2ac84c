//! Which physical registers are live, once registers are allocated.

use std::collections::VecDeque;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::Machine;
use crate::mir::{Block, Function, Inst, Isa, PhysReg};

/// A set of register units.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct UnitSet(SmallVec<[u64; 6]>);

impl UnitSet {
    pub fn new(isa: &Isa) -> UnitSet {
        UnitSet(SmallVec::from_elem(0, isa.unit_count().div_ceil(64)))
    }

    /// The registers that are live where `block` ends, by the `live_in` of its successors.
    pub fn live_out(func: &Function, block: Block) -> UnitSet {
        let mut live = UnitSet::new(func.isa);
        func.successors(block).flat_map(|next| &func[next].live_in).for_each(|&reg| live.insert(func.isa, reg));
        live
    }

    pub fn insert(&mut self, isa: &Isa, reg: PhysReg) {
        isa.units(reg).iter().for_each(|unit| self.0[usize::from(unit.0 / 64)] |= 1 << (unit.0 % 64));
    }

    pub fn remove(&mut self, isa: &Isa, reg: PhysReg) {
        isa.units(reg).iter().for_each(|unit| self.0[usize::from(unit.0 / 64)] &= !(1 << (unit.0 % 64)));
    }

    /// Whether any part of `reg` is in the set.
    pub fn overlaps(&self, isa: &Isa, reg: PhysReg) -> bool {
        isa.units(reg).iter().any(|unit| self.0[usize::from(unit.0 / 64)] >> (unit.0 % 64) & 1 != 0)
    }

    /// From what is live after `inst` to what is live before it. A write that may not happen has an implicit read.
    /// What a call clobbers cannot be live after it, so its mask changes nothing.
    pub fn step_back(&mut self, isa: &Isa, inst: &Inst) {
        inst.defs().filter_map(|def| def.reg.phys()).for_each(|reg| self.remove(isa, reg));
        inst.reads().filter_map(|read| read.reg.phys()).for_each(|reg| self.insert(isa, reg));
    }

    fn combine(&mut self, other: &UnitSet, operation: impl Fn(u64, u64) -> u64) {
        self.0.iter_mut().zip(&other.0).for_each(|(word, &other)| *word = operation(*word, other));
    }
}

/// Sets every block's `live_in`.
pub(crate) fn record_live_in(func: &mut Function, machine: &dyn Machine) {
    let isa = func.isa;
    let empty = UnitSet::new(isa);
    let (mut live_in, mut written) = (vec![empty.clone(); func.blocks.len()], vec![empty.clone(); func.blocks.len()]);
    for &block in &func.layout {
        for id in func.insts_backward(block) {
            live_in[block.index()].step_back(isa, &func[id]);
            func[id].defs().filter_map(|def| def.reg.phys()).for_each(|reg| written[block.index()].insert(isa, reg));
        }
    }
    let cfg = func.cfg();
    // First in, first out, so that a block with many successors is not visited again for each of them.
    let mut work: VecDeque<_> = cfg.reverse_postorder().iter().rev().copied().collect();
    let mut is_queued = vec![true; func.blocks.len()];
    while let Some(block) = work.pop_front() {
        is_queued[block.index()] = false;
        let mut live = empty.clone();
        cfg.successors(block).iter().for_each(|next| live.combine(&live_in[next.index()], |a, b| a | b));
        live.combine(&written[block.index()], |live, written| live & !written);
        live.combine(&live_in[block.index()], |a, b| a | b);
        if live != live_in[block.index()] {
            live_in[block.index()] = live;
            let before = cfg.predecessors(block).iter();
            work.extend(before.filter(|before| !std::mem::replace(&mut is_queued[before.index()], true)));
        }
    }
    let tracked = machine.tracked_registers();
    for &block in cfg.reverse_postorder() {
        let live = &live_in[block.index()];
        func[block].live_in = tracked.iter().copied().filter(|&reg| live.overlaps(isa, reg)).collect();
    }
}
