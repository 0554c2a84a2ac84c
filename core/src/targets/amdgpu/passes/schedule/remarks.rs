//! Says what the scheduler has gained, and what keeps the latency of a load exposed.

use super::loads::{Blocker, Hoisted};
use super::order::Order;
use super::pressure::Pressure;
use super::{Goal, Schedule};
use crate::diagnostics::{Remark, counted};
use crate::mir::Function;
use crate::pass::Log;
use crate::targets::amdgpu::isa::op;
use crate::targets::amdgpu::passes::resource_usage::Occupancy;
use crate::targets::amdgpu::registers::RegFile;
use crate::targets::amdgpu::subtarget::AmdgpuSubtarget;

/// `before` is the peak of the input's order.
pub(super) fn explain(
    func: &Function,
    log: &mut Log,
    subtarget: &AmdgpuSubtarget,
    goal: &Goal,
    before: Pressure,
    schedule: &Schedule<'_>,
) {
    let (old, new) = (before.vectors(), schedule.peak.vectors());
    if new < old {
        let (old_waves, new_waves) = (Occupancy::new(subtarget, before.usage(func)).waves, goal.waves);
        let mut message =
            format!("reordered the code so that {new} vector registers are live at once instead of {old}");
        if new_waves > old_waves {
            message += &format!(", which leaves room for {new_waves} waves per SIMD instead of {old_waves}");
        }
        log.remark(|| Remark::done(func.origin, message).routine_if(new_waves <= old_waves));
    }
    for load in &schedule.loads {
        if let Some(blocker) = load.blocker
            && 2 * load.covered < load.latency
        {
            log.remark(|| exposed(func, goal, load, blocker));
        } else if load.distance > 0 {
            let message = format!("this load starts {} earlier", counted(load.distance as u32, "instruction"));
            log.remark(|| Remark::done(func[load.id].origin, message).routine());
        }
    }
    for order in &schedule.orders {
        explain_groups(func, log, order);
    }
    if let Some(id) = func.all_insts().find(|&id| func[id].opcode == op::IGLP_OPT) {
        let remark = Remark::missed(func[id].origin, "`llvm.amdgcn.iglp.opt` has no effect on the order");
        log.remark(|| remark.help("list the groups with `llvm.amdgcn.sched.group.barrier`"));
    }
}

fn exposed(func: &Function, goal: &Goal, load: &Hoisted, blocker: Blocker) -> Remark {
    let remark = |reason: &str| {
        let message =
            format!("other work covers only {} of this load's {} cycles: {reason}", load.covered, load.latency);
        Remark::missed(func[load.id].origin, message).routine_outside_loops()
    };
    match blocker {
        Blocker::Registers(RegFile::Scalar) => remark("no SGPRs are free earlier"),
        Blocker::Registers(_) => {
            let waves = counted(goal.waves, "wave");
            remark(&format!("starting it earlier takes more registers than fit with {waves} per SIMD"))
                .help("a lower maximum in `amdgpu-waves-per-eu` gives each wave more")
        }
        Blocker::MayAlias(store) => remark("it must follow a store that may alias it")
            .label(func[store].origin, "this may change the loaded memory")
            .help("if the pointers never overlap, declare them `restrict`"),
        // Whoever writes a barrier means it.
        Blocker::Barrier(barrier) => {
            remark("it may not pass a barrier").label(func[barrier].origin, "the load stays below this").routine()
        }
    }
}

/// The members of a group stand between its barrier and that of the group before.
fn explain_groups(func: &Function, log: &mut Log, order: &Order<'_>) {
    let mut start = 0;
    for group in &order.graph.groups {
        let (end, origin) = (order.position(group.node), func[order.graph.nodes[group.node].id].origin);
        let members = (start..end).filter(|&position| order.at(position).class.is_in(group.mask)).count();
        if members < group.size {
            let message = format!(
                "this group has only {members} of its {}: no more of its classes are ready",
                counted(group.size as u32, "instruction")
            );
            log.remark(|| Remark::missed(origin, message));
        }
        start = end;
    }
}
