//! Writes an assignment into the code, with the loads and stores that split intervals need.

use rustc_hash::FxHashMap;

use super::checker::Move;
use super::interval::{Interval, Intervals, Scope};
use super::liveness::{Reference, read_point};
use super::rematerializable_def;
use crate::codegen::lanes::class_of;
use crate::codegen::{SpillSlot, Subtarget};
use crate::diagnostics::Span;
use crate::graph::{CfgAnalyses, Loop};
use crate::mir::{
    Block, Function, Inst, InstId, MemAccess, MemFlags, MemObject, ObjectKind, Operand, PhysReg, Place, RegFlags,
    SubReg, VReg,
};

/// Returns the instructions that it added.
pub(super) fn rewrite(
    func: &mut Function,
    subtarget: &dyn Subtarget,
    intervals: &Intervals<'_>,
) -> Vec<(InstId, Move)> {
    let assigned = || intervals.list.iter().filter_map(|interval| Some((interval, interval.assigned?)));
    let mut rewriter = Rewriter { func, subtarget, intervals, strategies: FxHashMap::default(), moves: Vec::new() };
    // Loads go in first, so that a store at the start of a block comes before them.
    let split = || assigned().filter(|(interval, _)| interval.scope != Scope::Whole);
    for (interval, reg) in split() {
        rewriter.add_loads(interval, reg);
    }
    for (interval, reg) in split() {
        rewriter.add_stores(interval, reg);
    }

    for (interval, reg) in assigned() {
        rewriter.rename(interval, reg);
    }
    rewriter.moves
}

/// How a register that was split gets its value back.
#[derive(Clone)]
enum Strategy {
    SpillSlot(SpillSlot),
    /// The value is rematerialized by this instruction.
    Rematerialize(Inst),
}

struct Rewriter<'a> {
    func: &'a mut Function,
    subtarget: &'a dyn Subtarget,
    intervals: &'a Intervals<'a>,
    strategies: FxHashMap<VReg, Strategy>,
    moves: Vec<(InstId, Move)>,
}

impl Rewriter<'_> {
    fn inst(&self, reference: &Reference) -> InstId {
        self.intervals.liveness.inst_at(reference.index).expect("a reference is an instruction")
    }

    fn strategy_for(&mut self, value: VReg) -> &Strategy {
        let Rewriter { func, subtarget, intervals, strategies, .. } = self;
        strategies.entry(value).or_insert_with(|| {
            let class = class_of(func, value);
            match (rematerializable_def(func, *subtarget, intervals.liveness, value), subtarget.spill_class(class)) {
                (Some(def), _) => Strategy::Rematerialize(func[def].clone()),
                (None, Some(slot_class)) => Strategy::SpillSlot(SpillSlot::Reg(func.new_vreg(slot_class))),
                (None, None) => {
                    let (size, align) = subtarget.spill_slot_layout(func, class);
                    Strategy::SpillSlot(SpillSlot::Stack(func.frame.add(ObjectKind::SpillSlot, size.into(), align)))
                }
            }
        })
    }

    fn add_loads(&mut self, interval: &Interval, reg: PhysReg) {
        let first = &self.intervals.references(interval)[0];
        let origin = self.func[self.inst(first)].origin;
        if let Scope::Loop(this) = interval.scope {
            for entry in self.intervals.loading_entries(interval.reg, this) {
                self.load(interval.reg, reg, self.func.exit_of(entry), origin);
            }
        } else if self.intervals.loads_before(interval.reg, first) {
            self.load(interval.reg, reg, Place::Before(self.inst(first)), origin);
        }
    }

    fn add_stores(&mut self, interval: &Interval, reg: PhysReg) {
        let (value, references) = (interval.reg, self.intervals.references(interval));
        let mut writes = references.iter().filter(|reference| reference.writes != 0);
        let Some(last_write) = writes.clone().next_back().map(|reference| self.inst(reference)) else { return };
        let origin = self.func[last_write].origin;
        let Strategy::SpillSlot(slot) = *self.strategy_for(value) else {
            if references.len() == 1 {
                self.func.remove(last_write);
            }
            return;
        };
        let places: Vec<Place> = match interval.scope {
            Scope::Loop(this) => match self.own_exits(value, this) {
                Some(exits) => exits.into_iter().map(|exit| self.func.start_of(exit)).collect(),
                None => writes.by_ref().map(|reference| Place::After(self.inst(reference))).collect(),
            },
            _ if self.intervals.liveness.is_live_after(value, references[references.len() - 1].index) => {
                vec![Place::After(last_write)]
            }
            _ => Vec::new(),
        };
        for place in places {
            let store = self.subtarget.spill(self.func, reg, class_of(self.func, value), slot);
            self.insert(place, Inst { origin, ..store }, Move::Store { reg, slot, value });
        }
    }

    /// The blocks after a loop that need the value, if only the loop leads to them.
    fn own_exits(&self, value: VReg, this: Loop) -> Option<Vec<Block>> {
        let (CfgAnalyses { cfg, loops, .. }, liveness) = (self.intervals.analyses, self.intervals.liveness);
        let after = loops.blocks(this).iter().flat_map(|&block| cfg.successors(block)).copied();
        let needs_value = |&exit: &Block| liveness.is_live(value, read_point(liveness.indices(exit).start));
        let mut exits: Vec<Block> = after.filter(|&exit| !loops.contains(this, exit)).filter(needs_value).collect();
        exits.sort_unstable();
        exits.dedup();
        if exits.iter().flat_map(|&exit| cfg.predecessors(exit)).all(|&from| loops.contains(this, from)) {
            Some(exits)
        } else {
            None
        }
    }

    fn load(&mut self, value: VReg, reg: PhysReg, place: Place, origin: Span) {
        match self.strategy_for(value).clone() {
            Strategy::Rematerialize(mut def) => {
                def.operands[0] = Operand::def(reg);
                self.insert(place, def, Move::Rematerialize { reg, value });
            }
            Strategy::SpillSlot(slot) => {
                let load = self.subtarget.reload(self.func, reg, class_of(self.func, value), slot);
                self.insert(place, Inst { origin, ..load }, Move::Load { reg, slot, value });
            }
        }
    }

    fn insert(&mut self, place: Place, inst: Inst, what: Move) {
        let id = self.func.insert(place, inst);
        self.moves.push((id, what));
        let (slot, flags) = match what {
            Move::Load { slot: SpillSlot::Stack(slot), .. } => (slot, MemFlags::LOAD | MemFlags::DEREFERENCEABLE),
            Move::Store { slot: SpillSlot::Stack(slot), .. } => (slot, MemFlags::STORE),
            _ => return,
        };
        let object = &self.func.frame.objects[slot];
        let access = MemAccess::new(flags, object.size as u32, object.align).at(MemObject::Private(slot), 0);
        self.func.add_access(id, access);
    }

    fn rename(&mut self, interval: &Interval, reg: PhysReg) {
        let isa = self.func.isa;
        for reference in self.intervals.references(interval) {
            let id = self.inst(reference);
            for operand in self.func[id].regs_mut().filter(|operand| operand.reg == interval.reg.into()) {
                operand.reg = isa.sub_reg(reg, operand.sub).expect("a class has the parts that its users name").into();
                operand.sub = SubReg(0);
                if operand.is_def() {
                    operand.flags -= RegFlags::UNDEF;
                }
            }
        }
    }
}
