//! The allocator's remarks. Spill code is summed up for each loop, since that is where a programmer can avoid it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::checker::Move;
use super::interval::{Intervals, Scope};
use super::{COMPACT_REGISTERS, SPLITTING};
use crate::codegen::lanes::class_of;
use crate::codegen::{MirPassCx, Subtarget};
use crate::diagnostics::{Remark, Span, counted};
use crate::graph::{CfgAnalyses, Loop};
use crate::mir::{Block, Function, InstId, RegClass, VReg};

/// How many of the spilled values a remark points at.
const MAX_LABELS: usize = 4;

/// The spill code of one register class in one loop, without that of its inner loops, or outside all loops.
struct SpillCode {
    innermost: Option<Loop>,
    class: RegClass,
    spills: u32,
    reloads: u32,
    /// Each once.
    values: Vec<VReg>,
}

/// Takes the function once `moves` are in it.
pub(super) fn spill_code(func: &Function, cx: &mut MirPassCx<'_>, intervals: &Intervals<'_>, moves: &[(InstId, Move)]) {
    let (mut sums, mut positions, mut listed) = (Vec::new(), FxHashMap::default(), FxHashSet::default());
    for &(id, added) in moves {
        let (Move::Store { value, .. } | Move::Load { value, .. }) = added else {
            let message = "rematerialized a constant: no register is free for its whole live range";
            cx.log.remark(|| Remark::done(func[id].origin, message).routine());
            continue;
        };
        let innermost = func.block_of(id).and_then(|block| intervals.analyses.loops.innermost(block));
        let class = class_of(func, value);
        let position = *positions.entry((innermost, class)).or_insert(sums.len());
        if position == sums.len() {
            sums.push(SpillCode { innermost, class, spills: 0, reloads: 0, values: Vec::new() });
        }
        let sum = &mut sums[position];
        if matches!(added, Move::Store { .. }) {
            sum.spills += 1
        } else {
            sum.reloads += 1
        }
        if listed.insert((position, value)) {
            sum.values.push(value);
        }
    }
    for sum in &sums {
        let remark = summarize(func, cx, intervals, sum);
        cx.log.remark(|| remark);
    }
    for interval in intervals.list.iter().filter(|interval| interval.assigned.is_some()) {
        let references = intervals.references(interval);
        let message = match interval.scope {
            Scope::Loop(_) => "a spilled value keeps a register throughout a loop",
            Scope::Local if references.len() > 1 => "a spilled value keeps a register for a series of uses",
            _ => continue,
        };
        cx.log.remark(|| SPLITTING.done(origin_at(func, intervals, references[0].index), message).routine());
    }
}

fn summarize(func: &Function, cx: &MirPassCx<'_>, intervals: &Intervals<'_>, sum: &SpillCode) -> Remark {
    let has_loops = intervals.analyses.loops.count() > 0;
    let (origin, place) = match sum.innermost {
        Some(this) => (loop_test(func, intervals.analyses, this), "this loop has"),
        None if has_loops => (func.origin, "outside its loops, this function has"),
        None => (func.origin, "this function has"),
    };
    let message = format!(
        "{place} {} and {} of {} {}: {} are not enough",
        counted(sum.spills, "spill"),
        counted(sum.reloads, "reload"),
        counted(sum.values.len() as u32, "value"),
        if cx.subtarget.spill_class(sum.class).is_some() { "in registers of another class" } else { "on the stack" },
        describe_registers(func, cx.subtarget, sum.class),
    );
    let (mut remark, mut labelled) = (Remark::missed(origin, message), Vec::new());
    for &value in &sum.values {
        let def = origin_at(func, intervals, intervals.liveness.references(value)[0].index);
        if labelled.len() < MAX_LABELS && def != func.origin && def != origin && !labelled.contains(&def) {
            labelled.push(def);
            remark = remark.label(def, format!("{} is spilled", cx.names().of(def, "this value")));
        }
    }
    match sum.innermost {
        Some(_) => remark.help("keep fewer values live at once or across calls: split the loop, or unroll it less"),
        None => remark.routine_if(has_loops),
    }
}

fn describe_registers(func: &Function, subtarget: &dyn Subtarget, class: RegClass) -> String {
    let order = subtarget.allocation_order(func, class);
    let all = format!("the {} of class `{}`", counted(order.len() as u32, "register"), func.isa.class_name(class));
    if !func.frame.has_calls {
        return all;
    }
    format!("{all}, of which a call keeps {},", order.iter().filter(|&&reg| subtarget.is_callee_saved(reg)).count())
}

fn origin_at(func: &Function, intervals: &Intervals<'_>, index: u32) -> Span {
    intervals.liveness.inst_at(index).map_or(func.origin, |id| func[id].origin)
}

/// The origin of the loop's test, if that is at its bottom or its top.
fn loop_test(func: &Function, CfgAnalyses { cfg, loops, .. }: &CfgAnalyses, this: Loop) -> Span {
    let header = loops.header(this);
    let is_test = |&&from: &&Block| loops.contains(this, from) && cfg.successors(from).len() > 1;
    let block = cfg.predecessors(header).iter().rfind(is_test).copied().unwrap_or(header);
    func.first_terminator(block).map_or(func.origin, |branch| func[branch].origin)
}

pub(super) fn compact_share(func: &Function, subtarget: &dyn Subtarget, intervals: &Intervals<'_>) -> Remark {
    let assigned = intervals.list.iter().filter_map(|interval| interval.assigned);
    let (compact, all) = (assigned.clone().filter(|&reg| subtarget.is_compact(reg)).count(), assigned.count());
    let message = format!("{compact} of {all} live intervals are in registers that short encodings can name");
    COMPACT_REGISTERS.done(func.origin, message).routine()
}
