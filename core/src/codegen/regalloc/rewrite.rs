//! Writes an assignment into the code, with the loads and stores that split intervals need.

use rustc_hash::FxHashMap;

use super::checker::Move;
use super::interval::{Interval, Intervals, Scope};
use super::liveness::{Mention, read_point, write_point};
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
    split().for_each(|(interval, reg)| rewriter.add_loads(interval, reg));
    split().for_each(|(interval, reg)| rewriter.add_stores(interval, reg));
    if log.wants_remarks() {
        rewriter.explain(log);
    }
    assigned().for_each(|(interval, reg)| rewriter.rename(interval, reg));
    rewriter.moves
}

/// What became of a register that was split.
struct Spill {
    source: Source,
    loads: u32,
    stores: u32,
}

#[derive(Clone)]
enum Source {
    SpillSlot(SpillSlot),
    /// The value is made again by this instruction.
    Repeat(Inst),
}

struct Rewriter<'a> {
    func: &'a mut Function,
    subtarget: &'a dyn Subtarget,
    intervals: &'a Intervals<'a>,
    spills: FxHashMap<VReg, Spill>,
    moves: Vec<(InstId, Move)>,
}

impl Rewriter<'_> {
    fn inst(&self, mention: &Mention) -> InstId {
        self.intervals.liveness.inst_at(mention.index).expect("a mention is an instruction")
    }

    fn spill_of(&mut self, value: VReg) -> &mut Spill {
        let Rewriter { func, subtarget, intervals, spills, .. } = self;
        spills.entry(value).or_insert_with(|| {
            let class = class_of(func, value);
            let source =
                match (rematerializable_def(func, *subtarget, intervals.liveness, value), subtarget.spill_class(class))
                {
                    (Some(def), _) => Source::Repeat(func[def].clone()),
                    (None, Some(home_class)) => Source::SpillSlot(SpillSlot::Reg(func.new_vreg(home_class))),
                    (None, None) => {
                        let size = func.isa.class_bits(class).div_ceil(8).max(4);
                        let align = if size.is_multiple_of(8) { 8 } else { 4 };
                        Source::SpillSlot(SpillSlot::Stack(func.frame.add(ObjectKind::SpillSlot, size.into(), align)))
                    }
                };
            Spill { source, loads: 0, stores: 0 }
        })
    }

    fn add_loads(&mut self, interval: &Interval, reg: PhysReg) {
        let first = &self.intervals.mentions(interval)[0];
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
        let (value, mentions) = (interval.reg, self.intervals.mentions(interval));
        let mut writes = mentions.iter().filter(|mention| mention.writes != 0);
        let Some(last_write) = writes.clone().next_back().map(|mention| self.inst(mention)) else { return };
        let origin = self.func[last_write].origin;
        let Source::SpillSlot(home) = self.spill_of(value).source else {
            if mentions.len() == 1 {
                self.func.remove(last_write);
            }
            return;
        };
        let places: Vec<Place> = match interval.scope {
            Scope::Loop(this) => match self.own_exits(value, this) {
                Some(exits) => exits.into_iter().map(|exit| self.func.start_of(exit)).collect(),
                None => writes.by_ref().map(|mention| Place::After(self.inst(mention))).collect(),
            },
            _ if self.intervals.liveness.is_live(value, write_point(mentions[mentions.len() - 1].index)) => {
                vec![Place::After(last_write)]
            }
            _ => Vec::new(),
        };
        for place in places {
            let store = self.subtarget.spill(self.func, reg, class_of(self.func, value), home);
            self.insert(place, Inst { origin, ..store }, Move::Store { reg, home, value });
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
        exits.iter().flat_map(|&exit| cfg.predecessors(exit)).all(|&from| loops.contains(this, from)).then_some(exits)
    }

    fn load(&mut self, value: VReg, reg: PhysReg, place: Place, origin: Span) {
        let spill = self.spill_of(value);
        spill.loads += 1;
        match spill.source.clone() {
            Source::Repeat(mut def) => {
                def.operands.set(0, Operand::def(reg));
                self.insert(place, def, Move::Repeat { reg, value });
            }
            Source::SpillSlot(home) => {
                let load = self.subtarget.reload(self.func, reg, class_of(self.func, value), home);
                self.insert(place, Inst { origin, ..load }, Move::Load { reg, home, value });
            }
        }
    }

    fn insert(&mut self, place: Place, inst: Inst, what: Move) {
        let id = self.func.insert(place, inst);
        self.moves.push((id, what));
        let (slot, flags) = match what {
            Move::Load { home: SpillSlot::Stack(slot), .. } => (slot, MemFlags::LOAD | MemFlags::DEREFERENCEABLE),
            Move::Store { home: SpillSlot::Stack(slot), .. } => (slot, MemFlags::STORE),
            _ => return,
        };
        let object = &self.func.frame.objects[slot];
        let access = MemAccess::new(flags, object.size as u32, object.align).at(MemObject::Private(slot), 0);
        self.func.add_access(id, access);
    }

    fn rename(&mut self, interval: &Interval, reg: PhysReg) {
        let isa = self.func.isa;
        for mention in self.intervals.mentions(interval) {
            let id = self.inst(mention);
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
            let (value, mentions) = (interval.reg, self.intervals.mentions(interval));
            let extent = match interval.scope {
                Scope::Loop(_) => "throughout this loop".to_owned(),
                Scope::Run if mentions.len() > 1 => format!("for {} instructions that use it", mentions.len()),
                _ => continue,
            };
            let origin = self.func[self.inst(&mentions[0])].origin;
            log.remark(|| super::SPLITTING.done(origin, format!("{value} is spilled, but has a register {extent}")));
        }
        let mut spills: Vec<_> = self.spills.iter().collect();
        spills.sort_by_key(|(value, _)| **value);
        for (&value, Spill { source, loads, stores }) in spills {
            let origin = self.func[self.inst(&self.intervals.liveness.mentions(value)[0])].origin;
            let class = self.func.isa.class_name(class_of(self.func, value));
            let fate = match source {
                Source::Repeat(_) => format!("it is computed again in {}", counted(*loads, "place")),
                Source::SpillSlot(home) => {
                    let home = if matches!(home, SpillSlot::Stack(_)) {
                        "on the stack"
                    } else {
                        "in another kind of register"
                    };
                    format!("it lives {home}, with {} and {}", counted(*stores, "store"), counted(*loads, "load"))
                }
            };
            log.remark(|| Remark::missed(origin, format!("no `{class}` register is free for all of {value}: {fate}")));
        }
    }
}
