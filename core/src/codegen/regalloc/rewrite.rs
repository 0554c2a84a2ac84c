//! Writes an assignment into the code, with the loads and stores that split intervals need.

use rustc_hash::FxHashMap;

use super::checker::Move;
use super::interval::{Interval, Intervals, Scope};
use super::liveness::{Reference, read_point, write_point};
use super::rematerializable_def;
use crate::codegen::lanes::class_of;
use crate::codegen::{SpillSlot, Subtarget};
use crate::diagnostics::{Remark, Span, counted};
use crate::graph::{CfgAnalyses, Loop};
use crate::mir::{
    Block, Function, Inst, InstId, MemAccess, MemFlags, MemObject, ObjectKind, Operand, PhysReg, Place, RegFlags,
    SubReg, VReg,
};
use crate::pass::Log;

/// Returns the instructions that it added.
pub(super) fn rewrite(
    func: &mut Function,
    subtarget: &dyn Subtarget,
    intervals: &Intervals<'_>,
    log: &mut Log,
) -> Vec<(InstId, Move)> {
    let assigned = || intervals.list.iter().filter_map(|interval| Some((interval, interval.assigned?)));
    let mut rewriter = Rewriter { func, subtarget, intervals, spills: FxHashMap::default(), moves: Vec::new() };
    // Loads go in first, so that a store at the start of a block comes before them.
    let split = || assigned().filter(|(interval, _)| interval.scope != Scope::Whole);
    for (interval, reg) in split() {
        rewriter.add_loads(interval, reg);
    }
    for (interval, reg) in split() {
        rewriter.add_stores(interval, reg);
    }
    if log.wants_remarks() {
        rewriter.explain(log);
    }
    for (interval, reg) in assigned() {
        rewriter.rename(interval, reg);
    }
    rewriter.moves
}

/// What became of a register that was split.
struct Spill {
    strategy: Strategy,
    loads: u32,
    stores: u32,
}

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
    spills: FxHashMap<VReg, Spill>,
    moves: Vec<(InstId, Move)>,
}

impl Rewriter<'_> {
    fn inst(&self, reference: &Reference) -> InstId {
        self.intervals.liveness.inst_at(reference.index).expect("a reference is an instruction")
    }

    fn spill_of(&mut self, value: VReg) -> &mut Spill {
        let Rewriter { func, subtarget, intervals, spills, .. } = self;
        spills.entry(value).or_insert_with(|| {
            let class = class_of(func, value);
            let strategy =
                match (rematerializable_def(func, *subtarget, intervals.liveness, value), subtarget.spill_class(class))
                {
                    (Some(def), _) => Strategy::Rematerialize(func[def].clone()),
                    (None, Some(slot_class)) => Strategy::SpillSlot(SpillSlot::Reg(func.new_vreg(slot_class))),
                    (None, None) => {
                        let size = func.isa.class_bits(class).div_ceil(8).max(4);
                        let align = if size.is_multiple_of(8) { 8 } else { 4 };
                        Strategy::SpillSlot(SpillSlot::Stack(func.frame.add(ObjectKind::SpillSlot, size.into(), align)))
                    }
                };
            Spill { strategy, loads: 0, stores: 0 }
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
        let Strategy::SpillSlot(slot) = self.spill_of(value).strategy else {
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
            _ if self.intervals.liveness.is_live(value, write_point(references[references.len() - 1].index)) => {
                vec![Place::After(last_write)]
            }
            _ => Vec::new(),
        };
        for place in places {
            let store = self.subtarget.spill(self.func, reg, class_of(self.func, value), slot);
            self.insert(place, Inst { origin, ..store }, Move::Store { reg, slot, value });
            self.spill_of(value).stores += 1;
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
        let spill = self.spill_of(value);
        spill.loads += 1;
        match spill.strategy.clone() {
            Strategy::Rematerialize(mut def) => {
                def.operands.set(0, Operand::def(reg));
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

    fn explain(&self, log: &mut Log) {
        for interval in self.intervals.list.iter().filter(|interval| interval.assigned.is_some()) {
            let (value, references) = (interval.reg, self.intervals.references(interval));
            let extent = match interval.scope {
                Scope::Loop(_) => "throughout this loop".to_owned(),
                Scope::Local if references.len() > 1 => format!("for {} instructions that use it", references.len()),
                _ => continue,
            };
            let origin = self.func[self.inst(&references[0])].origin;
            log.remark(|| super::SPLITTING.done(origin, format!("{value} is spilled, but has a register {extent}")));
        }
        let mut spills: Vec<_> = self.spills.iter().collect();
        spills.sort_by_key(|(value, _)| **value);
        for (&value, Spill { strategy, loads, stores }) in spills {
            let origin = self.func[self.inst(&self.intervals.liveness.references(value)[0])].origin;
            let class = self.func.isa.class_name(class_of(self.func, value));
            let fate = match strategy {
                Strategy::Rematerialize(_) => format!("it is computed again in {}", counted(*loads, "place")),
                Strategy::SpillSlot(slot) => {
                    let slot = if matches!(slot, SpillSlot::Stack(_)) {
                        "on the stack"
                    } else {
                        "in another kind of register"
                    };
                    format!("it lives {slot}, with {} and {}", counted(*stores, "store"), counted(*loads, "load"))
                }
            };
            log.remark(|| Remark::missed(origin, format!("no `{class}` register is free for all of {value}: {fate}")));
        }
    }
}
