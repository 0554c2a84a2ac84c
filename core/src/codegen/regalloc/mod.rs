//! The register allocator that all targets share.
//!
//! It takes code without phis ([`leave_ssa`]), in which every virtual register has a class and is written on every
//! path to a read. Physical registers may be live within a block, and across blocks where `live_in` says so. No
//! terminator writes a virtual register, and only a block's first terminator reads one.
//!
//! It leaves only physical registers and stack objects. Copies stay copies, for the target to expand.

mod assign;
mod checker;
pub(crate) mod coalesce;
mod explain;
mod interval;
pub(crate) mod leave_ssa;
pub(crate) mod liveness;
mod occupancy;
pub(crate) mod order_updates;
mod rewrite;
mod runs;

use self::interval::Intervals;
use self::liveness::{Liveness, Request};
use super::Subtarget;
use super::lanes::class_of;
use crate::codegen::MirPassCx;
use crate::diagnostics::Diagnostic;
use crate::mir::{Form, Function, InstId, Operand, RegClass, VReg, Walk, op};
use crate::pass::Pattern;

pub(crate) const SPLITTING: Pattern = Pattern::new("live-range-splitting");
pub(crate) const COMPACT_REGISTERS: Pattern = Pattern::new("compact-registers");

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    run_on(func, cx, |_| true);
    if !cx.log.diagnostics.iter().any(Diagnostic::is_error) {
        func.form = Form::Allocated;
        super::live_regs::record_live_in(func, cx.subtarget);
    }
}

/// Allocates only the registers of some classes. The others stay virtual.
pub(crate) fn run_on(func: &mut Function, cx: &mut MirPassCx<'_>, is_wanted: fn(RegClass) -> bool) {
    if let Err(diagnostic) = allocate(func, cx, is_wanted) {
        return cx.log.report(diagnostic);
    }
    let mut walk = Walk::all();
    while let Some(id) = walk.next(func) {
        let inst = &func[id];
        if inst.is_copy() && inst.operands[0].phys().is_some_and(|to| inst.operands[1].phys() == Some(to)) {
            func.remove(id);
        }
    }
}

/// Gives an undefined value to each register that some path reads before it is written, as the allocator requires.
/// It is for a graph that has gained paths which never run.
pub(crate) fn define_at_entry(func: &mut Function) {
    let liveness = Liveness::new(func, &func.analyses(), Request::Unwritten);
    let place = func.start_of(func.entry());
    for reg in func.vregs.keys().filter(|&reg| liveness.is_live(reg, 0)) {
        func.emit(place, op::IMPLICIT_DEF, &[Operand::def(reg)], func.origin);
    }
}

/// Classes that spill into other registers go first, since their spills are values for the others to allocate.
fn allocate(func: &mut Function, cx: &mut MirPassCx<'_>, is_wanted: fn(RegClass) -> bool) -> Result<(), Diagnostic> {
    let analyses = func.analyses();
    let mut liveness = Liveness::new(func, &analyses, Request::All);
    for spills_to_registers in [true, false] {
        let is_due = |&reg: &VReg| {
            liveness.lane_count(reg) > 0
                && is_wanted(class_of(func, reg))
                && cx.subtarget.spill_class(class_of(func, reg)).is_some() == spills_to_registers
        };
        let regs: Vec<VReg> = func.vregs.keys().filter(is_due).collect();
        if regs.is_empty() {
            continue;
        }
        let mut intervals = Intervals::new(&analyses, &liveness);
        assign::assign(func, cx.subtarget, cx.patterns, &mut intervals, &regs)?;
        if cx.patterns.has(COMPACT_REGISTERS) && !spills_to_registers {
            cx.log.remark(|| explain::compact_share(func, cx.subtarget, &intervals));
        }
        let before = if cfg!(feature = "verify") && cx.verify { Some(func.clone()) } else { None };
        let moves = rewrite::rewrite(func, cx.subtarget, &intervals);
        if cx.log.wants_remarks() {
            explain::spill_code(func, cx, &intervals, &moves);
        }
        if let Some(before) = before {
            checker::check(&before, func, &moves.into_iter().collect())?;
        }
        if spills_to_registers && intervals.list.len() > regs.len() {
            cx.subtarget.complete_register_spills(func);
            liveness = Liveness::new(func, &analyses, Request::All);
        }
    }
    Ok(())
}

/// The only def of a register, if it can be rematerialized anywhere.
fn rematerializable_def(func: &Function, subtarget: &dyn Subtarget, liveness: &Liveness, reg: VReg) -> Option<InstId> {
    let id = liveness.only_writer(reg)?;
    let inst = &func[id];
    let is_rematerializable = inst.opcode == op::IMPLICIT_DEF || subtarget.is_rematerializable(func, id);
    let stands_alone = || inst.regs().skip(1).all(|other| other.reg.virt().is_none() && !other.is_def());
    if is_rematerializable && inst.result() == Some(reg) && stands_alone() { Some(id) } else { None }
}
