//! Removes copies by making their two registers one, or one a part of the other. The hottest copies go first.
//!
//! Two registers can merge if, lane by lane, they hold the same value wherever both are live.
//!
//! After `setjmp`, a value that looks dead may be read again when the call returns for the second time. Its spill slot
//! must then still hold it, so in such a function a register that lives across a call merges with no other.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::liveness::{Liveness, Request, Segment, read_point, segment_at, write_point};
use super::rematerializable_def;
use super::runs::Runs;
use crate::codegen::lanes::{class_of, lane_count, lanes_of, sub_reg_for};
use crate::codegen::{MirPassCx, Subtarget};
use crate::diagnostics::Remark;
use crate::graph::CfgAnalyses;
use crate::mir::{
    Function, InstId, Isa, OpFlags, Operand, PhysReg, RegClass, RegFlags, RegOperand, SubReg, VReg, Walk,
};

const MIN_NARROWED_REGISTERS: usize = 4;

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    run_on(func, cx, |_| true);
}

/// Looks only at the copies between registers of some classes.
pub(crate) fn run_on(func: &mut Function, cx: &mut MirPassCx<'_>, is_wanted: fn(RegClass) -> bool) {
    let mut is_copied = vec![false; func.vregs.len()];
    for id in func.all_insts() {
        if func[id].is_copy()
            && let [Some(to), Some(from)] = [0, 1].map(|index| func[id].operands[index].virt())
            && is_wanted(class_of(func, to))
            && is_wanted(class_of(func, from))
        {
            (is_copied[to.index()], is_copied[from.index()]) = (true, true);
        }
    }
    let analyses = func.analyses();
    let mut liveness = Liveness::new(func, &analyses, Request::Only(&is_copied));
    let mut copies = find_copies(func, &analyses, &liveness);
    trace_copies(&mut liveness, &copies);
    if func.attributes.exposes_returns_twice {
        let crosses_call = live_across_calls(func, &liveness);
        copies.retain(|copy| !crosses_call[copy.to.reg.index()] && !crosses_call[copy.from.reg.index()]);
    }
    let mut webs = Webs::new(func, &liveness);
    copies.sort_by(|a, b| b.frequency.total_cmp(&a.frequency));

    let mut kept = Vec::new();
    for copy in &copies {
        if webs.merge(func, copy.to, copy.from) {
            func.remove(copy.id);
        } else {
            kept.push(copy);
        }
    }
    if kept.len() < copies.len() {
        cx.log.remark(|| {
            Remark::done(func.origin, format!("coalesced {} of {} copies", copies.len() - kept.len(), copies.len()))
                .routine()
        });
    }
    for copy in kept {
        if !rematerialize_source(func, cx.subtarget, &liveness, copy)
            && analyses.loops.depth(liveness.block_at(copy.index)) > 0
        {
            let message = "a copy stays in this loop: its two registers interfere, or their classes do not fit";
            cx.log.remark(|| Remark::missed(func[copy.id].origin, message).routine());
        }
    }
    webs.rename(func);
}

/// Some adjacent lanes of a register.
#[derive(Clone, Copy)]
struct Part {
    reg: VReg,
    first_lane: u32,
    lanes: u32,
}

#[derive(Clone, Copy)]
struct CopyInst {
    id: InstId,
    index: u32,
    frequency: f32,
    to: Part,
    from: Part,
}

fn find_copies(func: &Function, analyses: &CfgAnalyses, liveness: &Liveness) -> Vec<CopyInst> {
    let part = |operand: &Operand| {
        let (reg, sub) = (operand.virt().filter(|&reg| liveness.lane_count(reg) > 0)?, operand.as_reg()?.sub);
        let lanes = lanes_of(func, reg, sub);
        Some(Part { reg, first_lane: lanes.start, lanes: lanes.len() as u32 })
    };
    let copy = |index| {
        let id = liveness.inst_at(index).filter(|&id| func[id].is_copy())?;
        let (to, from) = (part(&func[id].operands[0])?, part(&func[id].operands[1])?);
        let frequency = analyses.frequencies.of(liveness.block_at(index));
        if to.lanes == from.lanes { Some(CopyInst { id, index, frequency, to, from }) } else { None }
    };
    (0..liveness.index_count()).filter_map(copy).collect()
}

/// For each register, whether it is live both before and after some call.
fn live_across_calls(func: &Function, liveness: &Liveness) -> Vec<bool> {
    let is_call = |&index: &u32| liveness.inst_at(index).is_some_and(|id| func.effects(id).contains(OpFlags::CALL));
    let calls: Vec<u32> = (0..liveness.index_count()).filter(is_call).collect();
    let holds_call = |segment: &Segment| {
        let next_call = calls.get(calls.partition_point(|&call| read_point(call) < segment.start));
        next_call.is_some_and(|&call| write_point(call) < segment.end)
    };
    let crosses = |reg| (0..liveness.lane_count(reg)).any(|lane| liveness.segments(reg, lane).iter().any(holds_call));
    func.vregs.keys().map(crosses).collect()
}

/// Gives each value the number of the earliest one that it is a copy of. `copies` are in the order of the numbering,
/// where a value's source comes before it.
fn trace_copies(liveness: &mut Liveness, copies: &[CopyInst]) {
    let mut originals: Vec<u32> = (0..liveness.value_count()).collect();
    for CopyInst { index, to, from, .. } in copies {
        for lane in 0..to.lanes {
            let written = segment_at(liveness.segments(to.reg, to.first_lane + lane), write_point(*index));
            let read = segment_at(liveness.segments(from.reg, from.first_lane + lane), read_point(*index));
            if let (Some(written), Some(read)) = (written, read) {
                originals[written.value as usize] = originals[read.value as usize];
            }
        }
    }
    liveness.renumber_values(&originals);
}

/// Replaces a copy of a cheap constant by the constant.
fn rematerialize_source(func: &mut Function, subtarget: &dyn Subtarget, liveness: &Liveness, copy: &CopyInst) -> bool {
    let [to, from] = [0, 1].map(|index| func[copy.id].operands[index]);
    let def = from.whole_virt().and_then(|from| rematerializable_def(func, subtarget, liveness, from));
    let Some(def) = def.filter(|&def| func.effects(def).contains(OpFlags::CHEAP_AS_MOVE)) else { return false };
    if to.whole_virt().is_none_or(|to| func[to].class != func[copy.from.reg].class) {
        return false;
    }
    func[copy.id] = func[def].clone();
    func[copy.id].operands[0] = to;
    true
}

/// Whether `class` is `outer`, or lies in it and still leaves the allocator a choice.
fn is_roomy_subclass(isa: &Isa, outer: RegClass, class: RegClass) -> bool {
    let count = isa.members(class).len();
    class == outer || (isa.has_subclass(outer, class) && count >= MIN_NARROWED_REGISTERS)
}

/// Sets of merged registers. Each is named by its widest member, in which the others lie at some lane.
struct Webs<'a> {
    liveness: &'a Liveness,
    /// A register that each one lies in, and at which lane; itself for the name of a web.
    parents: Vec<(VReg, u32)>,
    /// Those of each lane of each web, at the places that liveness gives to the web's name.
    segments: Vec<Runs<'a>>,
    fits: FxHashMap<(RegClass, u32, RegClass), Option<RegClass>>,
}

impl<'a> Webs<'a> {
    fn new(func: &Function, liveness: &'a Liveness) -> Webs<'a> {
        let parents = func.vregs.keys().map(|reg| (reg, 0)).collect();
        Webs { liveness, parents, segments: liveness.all_lanes().map(Runs::new).collect(), fits: FxHashMap::default() }
    }

    /// The web of a register, and the lane where the register starts in it.
    fn find(&mut self, reg: VReg) -> (VReg, u32) {
        let (mut web, mut lane) = (reg, 0);
        while self.parents[web.index()].0 != web {
            let (parent, offset) = self.parents[web.index()];
            let (grandparent, further) = self.parents[parent.index()];
            self.parents[web.index()] = (grandparent, offset + further);
            (web, lane) = (grandparent, lane + offset + further);
        }
        (web, lane)
    }

    fn merge(&mut self, func: &mut Function, first: Part, second: Part) -> bool {
        let [mut outer, mut inner] = [first, second].map(|part| {
            let (web, lane) = self.find(part.reg);
            (web, lane + part.first_lane)
        });
        if outer.0 == inner.0 {
            return outer.1 == inner.1;
        }
        if self.liveness.lane_count(outer.0) < self.liveness.lane_count(inner.0) {
            std::mem::swap(&mut outer, &mut inner);
        }
        let Some(offset) = outer.1.checked_sub(inner.1) else { return false };
        let (outer, inner) = (outer.0, inner.0);
        let Some(class) = self.merged_class(func.isa, class_of(func, outer), offset, class_of(func, inner)) else {
            return false;
        };

        let places = self.liveness.lane_places(outer).skip(offset as usize).zip(self.liveness.lane_places(inner));
        if !places.clone().all(|(kept, added)| self.segments[kept].agrees_with(&self.segments[added])) {
            return false;
        }
        for (kept, added) in places {
            let added = std::mem::take(&mut self.segments[added]);
            self.segments[kept].absorb(added);
        }
        self.parents[inner.index()] = (outer, offset);
        func[outer].class = Some(class);
        true
    }

    /// The class of a register of class `outer` whose lanes from `offset` on are a register of class `inner`.
    fn merged_class(&mut self, isa: &Isa, outer: RegClass, offset: u32, inner: RegClass) -> Option<RegClass> {
        let lanes = lane_count(isa, inner);
        if lanes == lane_count(isa, outer) {
            return if offset == 0 { isa.common_subclass(outer, inner) } else { None };
        }
        *self.fits.entry((outer, offset, inner)).or_insert_with(|| {
            let sub = sub_reg_for(isa, outer, offset..offset + lanes)?;
            let part_fits = |&reg: &PhysReg| isa.sub_reg(reg, sub).is_some_and(|part| isa.contains(inner, part));
            let fits = |&class: &RegClass| isa.members(class).iter().all(part_fits);
            // Only some vector registers have parts of each kind. Keeping to those is cheaper than a copy.
            let all = (outer.0..isa.class_count() as u16).map(RegClass);
            all.filter(|&class| is_roomy_subclass(isa, outer, class)).find(fits)
        })
    }

    fn rename(&mut self, func: &mut Function) {
        let mut walk = Walk::all();
        while let Some(id) = walk.next(func) {
            let mut next = 0;
            while let Some((index, reg, operand)) = self.next_to_rename(&func[id].operands, next) {
                func[id].operands[index] = Operand::Reg(self.renamed(func, reg, operand));
                next = index + 1;
            }
        }
    }

    /// The first operand from `start` on that names a part of a register, or a register that was merged into another.
    fn next_to_rename(&self, operands: &[Operand], start: usize) -> Option<(usize, VReg, RegOperand)> {
        for (index, operand) in operands.iter().enumerate().skip(start) {
            if let Operand::Reg(operand) = operand
                && let Some(reg) = operand.reg.virt()
                && (operand.sub != SubReg(0) || self.parents[reg.index()].0 != reg)
            {
                return Some((index, reg, *operand));
            }
        }
        None
    }

    fn renamed(&mut self, func: &Function, reg: VReg, mut operand: RegOperand) -> RegOperand {
        let (web, offset) = self.find(reg);
        // The class of `reg` is still that of its own lanes, since only the name of a web gets a new class.
        if self.liveness.lane_count(web) != self.liveness.lane_count(reg) {
            let lanes = lanes_of(func, reg, operand.sub);
            let sub = sub_reg_for(func.isa, class_of(func, web), lanes.start + offset..lanes.end + offset);
            operand.sub = sub.expect("a part of a part has an index");
        }
        if operand.is_def() && operand.sub != SubReg(0) {
            operand.flags -= RegFlags::UNDEF;
        }
        RegOperand { reg: web.into(), ..operand }
    }
}
