//! Once every interval has a register, moves those whose instructions would be shorter in another one.
//!
//! An interval may take a register from a few others, if those find one that is free and the code shrinks as a whole.
//! Nothing is spilled for that.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::{Allocator, MAX_ORDINARY_SIZE, collides};
use crate::codegen::ShortForm;
use crate::mir::{Inst, Operand, PhysReg};

/// How many ranges of other intervals may give way to one interval.
const MAX_DISPLACED: usize = 6;
/// An interval with more ranges or references stays where it is, or each of many short ones would pay for looking at it.
const MAX_DISPLACED_LENGTH: usize = 256;
/// Costs count the instructions that miss their short form. A copy that stays also takes time whenever it runs.
const COPY_COST: f32 = 4.0;
/// That of one more register to save and restore.
const SAVING_COST: f32 = 1.5;

/// Intervals, each with its new candidate.
type Moves = SmallVec<[(usize, usize); MAX_DISPLACED + 1]>;

impl Allocator<'_, '_> {
    pub(super) fn compact(&mut self) {
        let liveness = self.intervals.liveness;
        let form =
            |index| liveness.inst_at(index).map_or(ShortForm::None, |id| self.subtarget.short_form(&self.func[id]));
        let mut forms = ShortForms {
            of_insts: (0..liveness.index_count()).map(form).collect(),
            is_compact: vec![false; self.func.isa.reg_count()],
        };
        for reg in self.orders.iter().flat_map(|order| &order.regs[..order.preferred]) {
            forms.is_compact[usize::from(reg.0)] = true;
        }
        for id in 0..self.intervals.list.len() {
            let interval = &self.intervals.list[id];
            let Some(old) = self.assigned_candidate(id) else { continue };
            if self.order_of(interval).preferred == 0 || interval.size > MAX_ORDINARY_SIZE {
                continue;
            }
            let cost = self.cost_after(&[(id, old)], &forms);
            if cost > 0.0 {
                self.ensure_interval_map();
                self.vacate(id);
                let moves = self.best_moves(id, cost, old, &forms);
                for &(moved, _) in &moves {
                    self.vacate(moved);
                }
                for (moved, candidate) in moves {
                    self.occupy(moved, candidate);
                }
            }
        }
    }

    /// The interval has left `old`, where it had this cost. It goes back there unless something is better.
    fn best_moves(&self, id: usize, cost: f32, old: usize, forms: &ShortForms) -> Moves {
        let order = self.order_of(&self.intervals.list[id]);
        let (mut best, mut best_gain) = (Moves::from_slice(&[(id, old)]), 0.0);
        let is_used = |candidate: usize| order.rows(candidate).iter().all(|&row| self.is_used[usize::from(row)]);
        let saves_any = (0..order.regs.len()).any(|candidate| order.is_callee_saved[candidate] && is_used(candidate));
        // All compact registers cost the same, except those that the interval's instructions name anyway.
        let (neighbours, mut usual_cost) = (self.neighbours(id), None);
        for candidate in (0..order.preferred).filter(|&candidate| candidate != old) {
            let needs_saving = order.is_callee_saved[candidate] && !is_used(candidate);
            let extra = if needs_saving { SAVING_COST } else { 0.0 };
            if needs_saving && !saves_any {
                continue;
            }
            let own_cost = || self.cost_after(&[(id, candidate)], forms);
            let is_neighbour = neighbours.contains(&order.regs[candidate]);
            let new_cost = if is_neighbour { own_cost() } else { *usual_cost.get_or_insert_with(own_cost) };
            if cost - extra - new_cost <= best_gain {
                continue;
            }
            let Some(moves) = self.moves_to(id, candidate) else { continue };
            let present = |&(moved, _): &(usize, usize)| (moved, self.assigned_candidate(moved).unwrap_or(old));
            let before: Moves = moves.iter().map(present).collect();
            let gain = self.cost_after(&before, forms) - self.cost_after(&moves, forms) - extra;
            if gain > best_gain {
                (best, best_gain) = (moves, gain);
            }
        }
        best
    }

    /// The registers that the other operands of the interval's instructions have.
    fn neighbours(&self, id: usize) -> SmallVec<[PhysReg; 16]> {
        let (interval, mut found) = (&self.intervals.list[id], SmallVec::new());
        for reference in self.intervals.references(interval) {
            let Some(inst) = self.intervals.liveness.inst_at(reference.index) else { continue };
            for operand in self.func[inst].regs().filter(|operand| operand.reg != interval.reg.into()) {
                let reg = operand.reg.virt().map_or(operand.reg.phys(), |reg| self.latest[reg.index()]);
                if let Some(reg) = reg
                    && !found.contains(&reg)
                {
                    found.push(reg);
                }
            }
        }
        found
    }

    /// What it takes to give the interval this candidate. None if another interval has nowhere to go.
    fn moves_to(&self, id: usize, candidate: usize) -> Option<Moves> {
        let interval = &self.intervals.list[id];
        let order = self.order_of(interval);
        let (mut displaced, _) =
            self.interference_below(self.intervals.ranges(interval), order.rows(candidate), f32::MAX)?;
        displaced.sort_unstable();
        displaced.dedup();
        if displaced.len() > MAX_DISPLACED || order.lanes > 1 {
            return None;
        }
        let mut moves = Moves::from_slice(&[(id, candidate)]);
        for other in displaced.into_iter().map(|other| other as usize) {
            let other_interval = &self.intervals.list[other];
            let (own, ranges) = (self.order_of(other_interval), self.intervals.ranges(other_interval));
            if ranges.len().max(other_interval.references.len()) > MAX_DISPLACED_LENGTH {
                return None;
            }
            let is_free = |&new: &usize| {
                let is_saved = !own.is_callee_saved[new] || self.is_used[usize::from(own.rows(new)[0])];
                is_saved && own.lanes == 1 && !collides(&self.taken, ranges, own.rows(new))
            };
            moves.push((other, (0..own.regs.len()).find(is_free)?));
        }
        Some(moves)
    }

    /// The cost of the instructions that refer to the moved intervals.
    fn cost_after(&self, moves: &[(usize, usize)], forms: &ShortForms) -> f32 {
        let list = &self.intervals.list;
        let new: SmallVec<[_; MAX_DISPLACED + 1]> =
            moves.iter().map(|&(id, candidate)| (list[id].reg, self.order_of(&list[id]).regs[candidate])).collect();
        let register = |operand: &Operand| match operand.virt() {
            Some(reg) => new.iter().find(|moved| moved.0 == reg).map(|moved| moved.1).or(self.latest[reg.index()]),
            None => operand.phys(),
        };
        let mut cost = 0.0;
        for reference in moves.iter().flat_map(|&(id, _)| self.intervals.references(&list[id])) {
            if !reference.is_copy && matches!(forms.of_insts[reference.index as usize], ShortForm::None) {
                continue;
            }
            let Some(inst) = self.intervals.liveness.inst_at(reference.index).map(|id| &self.func[id]) else {
                continue;
            };
            if reference.is_copy && register(&inst.operands[0]) != register(&inst.operands[1]) {
                cost += 1.0 + COPY_COST * self.intervals.frequency(reference.index);
            } else if forms.misses(reference.index, inst, &register) {
                cost += 1.0;
            }
        }
        cost
    }
}

/// The target's answers, which are needed many times.
struct ShortForms {
    /// By the number of the instruction.
    of_insts: Vec<ShortForm>,
    /// By the number of the physical register.
    is_compact: Vec<bool>,
}

impl ShortForms {
    fn misses(&self, index: u32, inst: &Inst, register: &impl Fn(&Operand) -> Option<PhysReg>) -> bool {
        let is_compact = || {
            let mut virtuals = inst.operands.iter().filter(|operand| operand.virt().is_some());
            virtuals.all(|operand| register(operand).is_none_or(|reg| self.is_compact[usize::from(reg.0)]))
        };
        let overwrites = |index: usize| register(&inst.operands[0]) == register(&inst.operands[index]);
        match self.of_insts[index as usize] {
            ShortForm::None => false,
            ShortForm::Compact => !is_compact(),
            ShortForm::InPlace { commutes } => !(is_compact() && (overwrites(1) || commutes && overwrites(2))),
            ShortForm::CompactOrInPlace => !(is_compact() || overwrites(1) || overwrites(2)),
        }
    }
}
