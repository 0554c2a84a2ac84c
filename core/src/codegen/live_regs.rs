//! Which physical registers are live, once registers are allocated.

use std::collections::VecDeque;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::Subtarget;
use crate::mir::{Block, Function, Inst, InstId, Isa, PhysReg, Walk};

/// A set of register units.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct UnitSet(SmallVec<[u64; 4]>);

impl UnitSet {
    pub fn new(isa: &Isa) -> UnitSet {
        UnitSet(SmallVec::from_elem(0, isa.unit_count().div_ceil(64)))
    }

    /// The registers that are live where `block` ends, by the `live_in` of its successors.
    pub fn live_out(func: &Function, block: Block) -> UnitSet {
        let mut live = UnitSet::new(func.isa);
        for &reg in func.successors(block).flat_map(|next| &func[next].live_in) {
            live.insert(func.isa, reg);
        }
        live
    }

    pub fn insert(&mut self, isa: &Isa, reg: PhysReg) {
        for_each_bit(isa, reg, |word, bit| self.0[word] |= bit);
    }

    /// Whether any part of `reg` is in the set.
    pub fn overlaps(&self, isa: &Isa, reg: PhysReg) -> bool {
        let mut common = 0;
        for_each_bit(isa, reg, |word, bit| common |= self.0[word] & bit);
        common != 0
    }

    /// From what is live after `inst` to what is live before it. A write that may not happen has an implicit read.
    /// What a call clobbers cannot be live after it, so its mask changes nothing.
    pub fn step_back(&mut self, isa: &Isa, inst: &Inst) {
        self.step_back_noting(isa, inst, |_, _| {});
    }

    /// `note_write` hears the word and the bit of each unit that is written.
    #[inline(always)]
    fn step_back_noting(&mut self, isa: &Isa, inst: &Inst, mut note_write: impl FnMut(usize, u64)) {
        let live = &mut self.0[..];
        for reg in inst.defs().filter_map(|def| def.reg.phys()) {
            for_each_bit(isa, reg, |word, bit| {
                live[word] &= !bit;
                note_write(word, bit);
            });
        }
        for reg in inst.reads().filter_map(|read| read.reg.phys()) {
            for_each_bit(isa, reg, |word, bit| live[word] |= bit);
        }
    }
}

/// Sets every block's `live_in`.
pub(crate) fn record_live_in(func: &mut Function, subtarget: &dyn Subtarget) {
    let (isa, cfg) = (func.isa, func.cfg());
    let empty = UnitSet::new(isa);
    let (mut live_in, mut written) = (vec![empty.clone(); func.blocks.len()], vec![empty; func.blocks.len()]);
    for &block in cfg.reverse_postorder() {
        let (read, written) = (&mut live_in[block.index()], &mut written[block.index()].0[..]);
        for id in func.insts_backward(block) {
            read.step_back_noting(isa, &func[id], |word, bit| written[word] |= bit);
        }
    }
    // First in, first out, so that a block with many successors is not visited again for each of them.
    let mut work: VecDeque<_> = cfg.reverse_postorder().iter().rev().copied().collect();
    let mut is_queued = vec![true; func.blocks.len()];
    while let Some(block) = work.pop_front() {
        is_queued[block.index()] = false;
        let mut has_grown = false;
        for (nth, written) in written[block.index()].0.iter().enumerate() {
            let after = cfg.successors(block).iter().fold(0, |all, next| all | live_in[next.index()].0[nth]);
            let live = &mut live_in[block.index()].0[nth];
            has_grown |= after & !written & !*live != 0;
            *live |= after & !written;
        }
        if !has_grown {
            continue;
        }
        for &before in cfg.predecessors(block) {
            if !std::mem::replace(&mut is_queued[before.index()], true) {
                work.push_back(before);
            }
        }
    }
    let owners = Owners::new(isa, subtarget);
    for &block in cfg.reverse_postorder() {
        owners.list(&live_in[block.index()], &mut func[block].live_in);
    }
}

/// Sets the `live_in` of one block, given those of its successors.
pub(crate) fn record_for_block(func: &mut Function, subtarget: &dyn Subtarget, block: Block) {
    let mut live = UnitSet::live_out(func, block);
    for id in func.insts_backward(block) {
        live.step_back(func.isa, &func[id]);
    }
    Owners::new(func.isa, subtarget).list(&live, &mut func[block].live_in);
}

/// Goes back from the end of the block as far as `first`, and removes the instructions that `is_dead` picks, given the
/// registers that are live after them. Needs the `live_in` of the block's successors. Returns how many it removed.
pub(crate) fn remove_dead(
    func: &mut Function,
    block: Block,
    first: InstId,
    is_dead: impl Fn(&Function, InstId, &UnitSet) -> bool,
) -> u32 {
    let (mut live, mut removed, mut walk) = (UnitSet::live_out(func, block), 0, Walk::backward(func, block));
    while let Some(id) = walk.next(func) {
        if is_dead(func, id, &live) {
            func.remove(id);
            removed += 1;
        } else {
            live.step_back(func.isa, &func[id]);
        }
        if id == first {
            break;
        }
    }
    removed
}

/// Whether `live_in` lists the register, or its parts, where it is live.
pub(crate) fn is_tracked(isa: &Isa, subtarget: &dyn Subtarget, reg: PhysReg) -> bool {
    subtarget.tracked_registers().iter().any(|&part| isa.overlap(part, reg))
}

/// Makes `reg` live into the block. Returns whether some part of it was not yet.
pub(crate) fn add_live_in(func: &mut Function, subtarget: &dyn Subtarget, block: Block, reg: PhysReg) -> bool {
    let (isa, live_in) = (func.isa, &mut func[block].live_in);
    let count = live_in.len();
    for &part in subtarget.tracked_registers().iter().filter(|&&part| isa.overlap(part, reg)) {
        if !live_in.contains(&part) {
            live_in.insert(live_in.partition_point(|&other| isa.units(other) < isa.units(part)), part);
        }
    }
    live_in.len() > count
}

/// For each unit of a physical register, its word in a set and its bit there.
#[inline(always)]
fn for_each_bit(isa: &Isa, reg: PhysReg, mut visit: impl FnMut(usize, u64)) {
    for unit in isa.units(reg) {
        visit(usize::from(unit.0 / 64), 1 << (unit.0 % 64));
    }
}

/// For each unit, the tracked register that it belongs to.
struct Owners(Vec<Option<PhysReg>>);

impl Owners {
    fn new(isa: &Isa, subtarget: &dyn Subtarget) -> Owners {
        let mut owners = vec![None; isa.unit_count()];
        for &reg in subtarget.tracked_registers() {
            for unit in isa.units(reg) {
                owners[usize::from(unit.0)] = Some(reg);
            }
        }
        Owners(owners)
    }

    fn list(&self, live: &UnitSet, regs: &mut Vec<PhysReg>) {
        regs.clear();
        regs.reserve(live.0.iter().map(|word| word.count_ones() as usize).sum());
        for (owners, mut word) in self.0.chunks(64).zip(live.0.iter().copied()) {
            while word != 0 {
                if let Some(reg) = owners[word.trailing_zeros() as usize] {
                    regs.push(reg);
                }
                word &= word - 1;
            }
        }
        regs.dedup();
    }
}
