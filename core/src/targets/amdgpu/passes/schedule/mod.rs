//! `machine-scheduler` for a GPU: other waves hide most latency, so occupancy comes first.
//!
//! 1. Each region takes the order with the lowest register pressure that is found. That decides how many waves fit.
//! 2. Loads move up and into clauses, with the registers that cost none of those waves.
//! 3. Where an instruction would still stall, others go first, with the registers that the function has by then.
//!
//! Needs virtual registers, the vector ones coalesced. Keeps each instruction in its block.

mod barriers;
mod check;
mod graph;
mod groups;
mod loads;
mod order;
mod pressure;
mod reduce;
mod remarks;
mod replay;
mod stalls;

use self::check::DataFlow;
use self::loads::Hoisted;
use self::order::Order;
use self::pressure::Pressure;
use super::resource_usage::{Occupancy, Usage};
use crate::codegen::{MirPassCx, Subtarget, regalloc};
use crate::mir::{Function, MemObject};
use crate::pass::{Log, PassCx};
use crate::targets::amdgpu::isa::class;
use crate::targets::amdgpu::registers::RegFile;
use crate::targets::amdgpu::subtarget::AmdgpuSubtarget;

/// How often the schedule is made again with fewer registers, if the allocator needs more than it counted on.
const MAX_RETRIES: usize = 2;

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let subtarget = AmdgpuSubtarget::of(cx);
    let graphs = graph::regions(func, subtarget);
    let source = Schedule::new(graphs.iter().map(Order::of_source).collect());
    let ample = ample_pressure(func, subtarget);
    let lowest = Schedule::new(source.orders.iter().map(|order| reduce::lowest_pressure(order, ample)).collect());
    let goal_of = |max_waves| Goal::new(func, subtarget, lowest.peak, ample[RegFile::Scalar], max_waves);
    let mut goal = goal_of(u32::MAX);
    let (mut chosen, loss) = pursue(func, cx, &goal, &lowest, &[&lowest, &source]);
    if loss.waves > 0 {
        // The waves that remain have more registers each.
        goal = goal_of(goal.waves - loss.waves);
        chosen = pursue(func, cx, &goal, &lowest, &[&chosen]).0;
    }
    let before = if cx.verify { Some(DataFlow::of(func)) } else { None };
    chosen.apply(func, subtarget);
    if let Some(Err(diagnostic)) = before.map(|before| before.check_is_kept_by(func)) {
        cx.log.report(diagnostic);
    }
    if cx.log.wants_remarks() {
        remarks::explain(func, cx.log, subtarget, &goal, source.peak, &chosen);
    }
}

/// An order for each region of the function.
#[derive(Clone)]
struct Schedule<'a> {
    orders: Vec<Order<'a>>,
    peak: Pressure,
    /// The registers that it may spend on latency.
    limits: Pressure,
    loads: Vec<Hoisted>,
}

impl<'a> Schedule<'a> {
    fn new(orders: Vec<Order<'a>>) -> Schedule<'a> {
        let peak = orders.iter().map(Order::peak).fold(Pressure::default(), Pressure::max);
        Schedule { orders, peak, limits: Pressure::default(), loads: Vec::new() }
    }

    fn hide_latency(&self, limits: Pressure) -> Schedule<'a> {
        let (mut orders, mut loads) = (self.orders.clone(), Vec::new());
        for order in &mut orders {
            if order.graph.groups.is_empty() {
                loads::hoist(order, limits, &mut loads);
            } else {
                *order = groups::arrange(order);
            }
        }
        let mut schedule = Schedule { limits, loads, ..Schedule::new(orders) };
        for order in schedule.orders.iter_mut().filter(|order| order.graph.groups.is_empty()) {
            stalls::fill(order, schedule.peak.min(limits));
        }
        schedule
    }

    fn apply(&self, func: &mut Function, subtarget: &AmdgpuSubtarget) {
        for order in &self.orders {
            for &node in order.nodes() {
                func.move_to(order.graph.nodes[node].id, order.graph.end);
            }
            if subtarget.may_replay {
                replay::keep_addresses(func, order, self.limits);
            }
        }
    }
}

/// The waves that the lowest pressure leaves room for, and the registers that each of them may have.
struct Goal {
    waves: u32,
    limits: Pressure,
    /// Whether even the lowest pressure is more than there are registers.
    must_spill: bool,
}

impl Goal {
    fn new(func: &Function, subtarget: &AmdgpuSubtarget, needed: Pressure, max_sgprs: i32, max_waves: u32) -> Goal {
        let usage = needed.usage(func);
        let waves = Occupancy::new(subtarget, usage).waves.min(max_waves).max(1);
        let allocatable = subtarget.allocation_order(func, class::VGPR_32).len() as u32;
        let mut limits = needed;
        limits[RegFile::Vector] = subtarget.processor.max_vgprs_beside(usage.agprs, waves).min(allocatable) as i32;
        limits[RegFile::Scalar] = max_sgprs;
        Goal { waves, limits, must_spill: usage.vgprs > allocatable }
    }

    /// Tuples leave gaps between them, so the allocator may need more registers than are live at once.
    fn may_be_missed(&self, peak: Pressure) -> bool {
        !self.must_spill && 2 * peak.vectors() > self.limits.vectors()
    }
}

/// A pressure that surely costs no wave. Tuples leave gaps, and the masks of divergent branches come later.
fn ample_pressure(func: &Function, subtarget: &AmdgpuSubtarget) -> Pressure {
    let (processor, mut pressure) = (&subtarget.processor, Pressure::default());
    let vgprs = processor.max_vgprs(processor.max_waves_per_simd).min(subtarget.budget.max_vgprs);
    pressure[RegFile::Vector] = vgprs as i32 * 3 / 4;
    pressure[RegFile::Scalar] = subtarget.allocation_order(func, class::SGPR_32).len() as i32 * 2 / 3;
    pressure
}

/// Tries ever more frugal schedules on the allocator, and then the fallbacks, until one meets the goal. If none does, the
/// best one wins.
fn pursue<'a>(
    func: &Function,
    cx: &MirPassCx<'_>,
    goal: &Goal,
    lowest: &Schedule<'a>,
    fallbacks: &[&Schedule<'a>],
) -> (Schedule<'a>, Loss) {
    let (mut best, mut limits) = (lowest.hide_latency(goal.limits), goal.limits);
    if !goal.may_be_missed(best.peak) {
        return (best, Loss::default());
    }
    let mut trial = Trial::of(func, cx, goal, &best);
    let (mut best_loss, mut peak) = (trial.loss, best.peak);
    let (mut retries, mut fallbacks) = (0, fallbacks.iter().copied());
    while best_loss != Loss::default() {
        let excess = (trial.vectors - goal.limits.vectors()).max(2) << retries;
        limits[RegFile::Vector] = limits[RegFile::Vector].min(peak[RegFile::Vector]) - excess;
        let schedule = if retries < MAX_RETRIES && peak[RegFile::Vector] > lowest.peak[RegFile::Vector] {
            retries += 1;
            lowest.hide_latency(limits)
        } else if let Some(fallback) = fallbacks.next() {
            retries = MAX_RETRIES;
            fallback.clone()
        } else {
            break;
        };
        (trial, peak) = (Trial::of(func, cx, goal, &schedule), schedule.peak);
        if trial.loss < best_loss {
            (best, best_loss) = (schedule, trial.loss);
        }
    }
    (best, best_loss)
}

/// How far a schedule falls short of the goal. Spills are worse than lost waves.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Loss {
    spills: usize,
    waves: u32,
}

/// What the allocator makes of a schedule.
struct Trial {
    loss: Loss,
    /// VGPRs and AGPRs.
    vectors: i32,
}

impl Trial {
    fn of(func: &Function, cx: &MirPassCx<'_>, goal: &Goal, schedule: &Schedule<'_>) -> Trial {
        let (mut copy, mut log) = (func.clone(), Log::default());
        schedule.apply(&mut copy, AmdgpuSubtarget::of(cx));
        let mut quiet = PassCx { verify: false, log: &mut log, ..*cx };
        regalloc::run_on(&mut copy, &mut quiet, |class| RegFile::of_class(class) != RegFile::Scalar);
        let usage = Usage { sgprs: 0, ..Usage::of_code(&copy) };
        let accesses = copy.all_insts().filter_map(|id| copy.access(id));
        let spills = accesses.filter(|access| matches!(access.object, MemObject::Private(_))).count();
        let waves = goal.waves.saturating_sub(Occupancy::new(AmdgpuSubtarget::of(cx), usage).waves);
        Trial { loss: Loss { spills, waves }, vectors: usage.total_vgprs() as i32 }
    }
}
