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
        let forms: Vec<ShortForm> = (0..liveness.index_count()).map(form).collect();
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
                moves.iter().for_each(|&(moved, _)| self.vacate(moved));
                moves.iter().for_each(|&(moved, candidate)| self.occupy(moved, candidate));
            }
        }
    }

    /// The interval has left `old`, where it had this cost. It goes back there unless something is better.
    fn best_moves(&self, id: usize, cost: f32, old: usize, forms: &[ShortForm]) -> Moves {
        let order = self.order_of(&self.intervals.list[id]);
        let (mut best, mut best_gain) = (Moves::from_slice(&[(id, old)]), 0.0);
        let is_used = |candidate: usize| order.rows(candidate).iter().all(|&row| self.is_used[usize::from(row)]);
        let saves_any = (0..order.regs.len()).any(|candidate| order.is_callee_saved[candidate] && is_used(candidate));
        for candidate in (0..order.preferred).filter(|&candidate| candidate != old) {
            let needs_saving = order.is_callee_saved[candidate] && !is_used(candidate);
            let extra = if needs_saving { SAVING_COST } else { 0.0 };
            if needs_saving && !saves_any || cost - extra - self.cost_after(&[(id, candidate)], forms) <= best_gain {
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
    fn cost_after(&self, moves: &[(usize, usize)], forms: &[ShortForm]) -> f32 {
        let list = &self.intervals.list;
        let new: SmallVec<[_; MAX_DISPLACED + 1]> =
            moves.iter().map(|&(id, candidate)| (list[id].reg, self.order_of(&list[id]).regs[candidate])).collect();
        let register = |operand: &Operand| match operand.virt() {
            Some(reg) => new.iter().find(|moved| moved.0 == reg).map(|moved| moved.1).or(self.latest[reg.index()]),
            None => operand.phys(),
        };
        let mut cost = 0.0;
        for reference in moves.iter().flat_map(|&(id, _)| self.intervals.references(&list[id])) {
            let Some(inst) = self.intervals.liveness.inst_at(reference.index).map(|id| &self.func[id]) else {
                continue;
            };
            if reference.is_copy && register(&inst.operands[0]) != register(&inst.operands[1]) {
                cost += 1.0 + COPY_COST * self.intervals.frequency(reference.index);
            } else if self.misses(forms[reference.index as usize], inst, &register) {
                cost += 1.0;
            }
        }
        cost
    }

    fn misses(&self, form: ShortForm, inst: &Inst, register: &impl Fn(&Operand) -> Option<PhysReg>) -> bool {
        let is_compact = || {
            let mut virtuals = inst.operands.iter().filter(|operand| operand.virt().is_some());
            virtuals.all(|operand| register(operand).is_none_or(|reg| self.subtarget.is_compact(reg)))
        };
        let overwrites = |index: usize| register(&inst.operands[0]) == register(&inst.operands[index]);
        match form {
            ShortForm::None => false,
            ShortForm::Compact => !is_compact(),
            ShortForm::InPlace { commutes } => !(is_compact() && (overwrites(1) || commutes && overwrites(2))),
            ShortForm::CompactOrInPlace => !(is_compact() || overwrites(1) || overwrites(2)),
        }
    }
}
