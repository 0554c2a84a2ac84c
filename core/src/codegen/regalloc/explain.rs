//! The allocator's remarks. Spill code is summed up for each loop, since that is where a programmer can avoid it.

use std::collections::BTreeMap;

use super::checker::Move;
use super::interval::{Intervals, Scope};
use super::{COMPACT_REGISTERS, SPLITTING};
use crate::codegen::lanes::class_of;
use crate::codegen::{MirPassCx, SpillSlot, Subtarget};
use crate::diagnostics::{Remark, Span, counted};
use crate::graph::{CfgAnalyses, Loop};
use crate::mir::{Function, InstId, VReg};

/// How many of the spilled values a remark points at.
const MAX_LABELS: usize = 4;

/// The spill code of one register class in one loop, without that of its inner loops, or outside all loops.
#[derive(Default)]
struct SpillCode {
    spills: u32,
    reloads: u32,
    values: Vec<VReg>,
    is_on_stack: bool,
}

/// Takes the function once `moves` are in it.
pub(super) fn spill_code(func: &Function, cx: &mut MirPassCx<'_>, intervals: &Intervals<'_>, moves: &[(InstId, Move)]) {
    let mut sums: BTreeMap<(Option<Loop>, &str), SpillCode> = BTreeMap::new();
    for &(id, added) in moves {
        let (Move::Store { slot, value, .. } | Move::Load { slot, value, .. }) = added else {
            let message = "rematerialized a constant: no register is free for its whole live range";
            cx.log.remark(|| Remark::done(func[id].origin, message).routine());
            continue;
        };
        let innermost = func.block_of(id).and_then(|block| intervals.analyses.loops.innermost(block));
        let sum = sums.entry((innermost, func.isa.class_name(class_of(func, value)))).or_default();
        if matches!(added, Move::Store { .. }) {
            sum.spills += 1
        } else {
            sum.reloads += 1
        }
        sum.values.push(value);
        sum.is_on_stack = matches!(slot, SpillSlot::Stack(_));
    }
    for ((innermost, _), sum) in sums {
        let remark = summarize(func, cx, intervals, innermost, sum);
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

fn summarize(
    func: &Function,
    cx: &MirPassCx<'_>,
    intervals: &Intervals<'_>,
    innermost: Option<Loop>,
    mut sum: SpillCode,
) -> Remark {
    sum.values.sort_unstable();
    sum.values.dedup();
    let class = class_of(func, sum.values[0]);
    let (origin, place) = match innermost {
        Some(this) => (back_branch(func, intervals.analyses, this), "this loop has"),
        None if intervals.analyses.loops.count() > 0 => (func.origin, "outside its loops, this function has"),
        None => (func.origin, "this function has"),
    };
    let message = format!(
        "{place} {} and {} of {} {}: the {} of class `{}` are not enough",
        counted(sum.spills, "spill"),
        counted(sum.reloads, "reload"),
        counted(sum.values.len() as u32, "value"),
        if sum.is_on_stack { "on the stack" } else { "in registers of another class" },
        counted(cx.subtarget.allocation_order(func, class).len() as u32, "register"),
        func.isa.class_name(class),
    );
    let mut remark = Remark::missed(origin, message);
    let mut defs: Vec<Span> = sum
        .values
        .iter()
        .map(|&value| origin_at(func, intervals, intervals.liveness.references(value)[0].index))
        .collect();
    defs.retain(|&def| def != func.origin && def != origin);
    defs.sort_unstable();
    defs.dedup();
    for def in defs.into_iter().take(MAX_LABELS) {
        remark = remark.label(def, format!("{} is spilled", cx.names().of(def, "this value")));
    }
    match innermost {
        Some(_) => remark.help("keep fewer values live at once or across calls: split the loop, or unroll it less"),
        None => remark,
    }
}

fn origin_at(func: &Function, intervals: &Intervals<'_>, index: u32) -> Span {
    intervals.liveness.inst_at(index).map_or(func.origin, |id| func[id].origin)
}

/// The origin of the branch that starts the loop's next iteration.
fn back_branch(func: &Function, CfgAnalyses { cfg, loops, .. }: &CfgAnalyses, this: Loop) -> Span {
    let latch = cfg.predecessors(loops.header(this)).iter().rfind(|&&from| loops.contains(this, from));
    latch.and_then(|&latch| func.first_terminator(latch)).map_or(func.origin, |branch| func[branch].origin)
}

pub(super) fn compact_share(func: &Function, subtarget: &dyn Subtarget, intervals: &Intervals<'_>) -> Remark {
    let assigned = intervals.list.iter().filter_map(|interval| interval.assigned);
    let (compact, all) = (assigned.clone().filter(|&reg| subtarget.is_compact(reg)).count(), assigned.count());
    let message = format!("{compact} of {all} live intervals are in registers that short encodings can name");
    COMPACT_REGISTERS.done(func.origin, message).routine()
}
