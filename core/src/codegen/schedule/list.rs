//! Reorders each region so that the longest chains of latency start first, before or after register allocation.
//! Before it, the schedule must not need many more registers than the order that it replaces.

use cranelift_entity::EntityRef;

use super::{DependenceKind, Region};
use crate::codegen::Machine;
use crate::codegen::lanes::{class_of, lane_count};
use crate::graph::Lists;
use crate::mir::{Form, Function, Inst, Place, VReg};
use crate::pipeline::PassCx;
use crate::report::{Reason, counted};

/// Shorter regions have nothing to gain.
const SHORTEST_REGION: usize = 3;
/// How many ready instructions are weighed at each step.
const WINDOW: usize = 24;

pub(crate) fn run(func: &mut Function, cx: &mut PassCx<'_>) {
    let (mut region, mut pressure) = (Region::default(), Pressure::new(func, cx.machine));
    for position in 0..func.layout.len() {
        let block = func.layout[position];
        let mut upcoming = func.first(block);
        while let Some(first) = upcoming {
            upcoming = region.fill(func, cx.machine, first);
            let movable = movable_part(func, &region);
            if movable.len() < SHORTEST_REGION {
                continue;
            }
            let scheduler = Scheduler::new(func, cx.machine, &region, movable.clone());
            let written: Vec<usize> = movable.clone().collect();
            let before = scheduler.cycles(&written);
            if before <= scheduler.least_cycles() {
                continue;
            }
            let order = scheduler.order(&mut pressure);
            let after = scheduler.cycles(&order);
            if after >= before {
                continue;
            }
            let saved = || format!("reordered: {} instead of {before}", counted(after, "cycle"));
            cx.log.remark(|| Reason::done(func[region.insts[movable.start]].origin, saved()));
            let end = func.next(region.insts[movable.end - 1]).map_or(Place::End(block), Place::Before);
            order.into_iter().for_each(|position| func.move_to(region.insts[position], end));
        }
    }
}

/// Before allocation, what takes values from fixed registers stays first and what puts them there stays last.
fn movable_part(func: &Function, region: &Region) -> std::ops::Range<usize> {
    let body = &region.insts[..region.first_closer];
    if func.form == Form::Allocated {
        return 0..body.len();
    }
    let start = body.iter().take_while(|&&id| func[id].is_copy() && func[id].operands[1].phys().is_some()).count();
    let sets_fixed = |inst: &Inst| inst.defs().next().is_some_and(|def| !def.is_implicit() && def.reg.phys().is_some());
    start..body.len() - body[start..].iter().rev().take_while(|&&id| sets_fixed(&func[id])).count()
}

struct Scheduler<'a> {
    func: &'a Function,
    machine: &'a dyn Machine,
    region: &'a Region,
    movable: std::ops::Range<usize>,
    /// For each position, those that wait for it, with the cycles that they wait.
    followers: Lists<(u32, u32)>,
    /// The cycles from each instruction to the end of the region.
    heights: Vec<u32>,
}

impl<'a> Scheduler<'a> {
    fn new(func: &'a Function, machine: &'a dyn Machine, region: &'a Region, movable: std::ops::Range<usize>) -> Self {
        let (mut heights, mut edges) = (vec![0; region.insts.len()], Vec::with_capacity(2 * region.insts.len()));
        for position in (movable.start..region.insts.len()).rev() {
            for dependence in region.dependences(position).iter().filter(|dependence| dependence.on >= movable.start) {
                let (earlier, later) = (&func[region.insts[dependence.on]], &func[region.insts[position]]);
                let wait = match dependence.kind {
                    DependenceKind::Data { written, read } => {
                        machine.issue_delay(earlier, written.into(), later, read.into())
                    }
                    DependenceKind::Output => 1,
                    DependenceKind::Anti | DependenceKind::Memory => 0,
                };
                heights[dependence.on] = heights[dependence.on].max(heights[position] + wait);
                edges.push((dependence.on as u32, (position as u32, wait)));
            }
        }
        Scheduler { func, machine, region, movable, followers: Lists::group(heights.len(), &edges), heights }
    }

    fn inst(&self, position: usize) -> &'a Inst {
        &self.func[self.region.insts[position]]
    }

    /// No order can do better.
    fn least_cycles(&self) -> u32 {
        let longest_chain = self.heights.iter().max().map_or(0, |height| height + 1);
        longest_chain.max((self.movable.len() as u32).div_ceil(self.machine.issue_width()))
    }

    /// How long the region takes on a core that starts instructions in this order.
    fn cycles(&self, order: &[usize]) -> u32 {
        let mut clock = Clock::new(self);
        order.iter().for_each(|&position| clock.issue(self, position));
        clock.earliest[self.movable.end..].iter().fold(clock.cycle, |end, &start| end.max(start)) + 1
    }

    fn order(&self, pressure: &mut Pressure) -> Vec<usize> {
        let limits = pressure.limits(self.movable.clone().map(|position| self.inst(position)));
        let mut waiting = vec![0; self.heights.len()];
        for position in self.movable.clone() {
            self.followers.get(position).iter().for_each(|&(follower, _)| waiting[follower as usize] += 1);
        }
        // In the order of the text, so that the first is what the old order would do next.
        let mut ready: Vec<usize> = self.movable.clone().filter(|&position| waiting[position] == 0).collect();
        let (mut clock, mut order) = (Clock::new(self), Vec::with_capacity(self.movable.len()));
        while !ready.is_empty() {
            let allowed =
                (0..ready.len().min(WINDOW)).filter(|&nth| nth == 0 || pressure.allows(self.inst(ready[nth]), limits));
            let urgency =
                |&nth: &usize| (clock.start_of(self, ready[nth]), std::cmp::Reverse(self.heights[ready[nth]]));
            let position = ready.remove(allowed.min_by_key(urgency).unwrap_or(0));
            clock.issue(self, position);
            pressure.step(self.inst(position));
            order.push(position);
            for follower in self.followers.get(position).iter().map(|&(follower, _)| follower as usize) {
                waiting[follower] -= 1;
                if waiting[follower] == 0 && follower < self.movable.end {
                    ready.insert(ready.partition_point(|&other| other < follower), follower);
                }
            }
        }
        order
    }
}

/// A core that starts instructions in order, as many in a cycle as it has units for.
struct Clock {
    cycle: u32,
    /// The units that are taken in this cycle.
    busy: u32,
    earliest: Vec<u32>,
}

impl Clock {
    fn new(scheduler: &Scheduler<'_>) -> Clock {
        Clock { cycle: 0, busy: 0, earliest: vec![0; scheduler.heights.len()] }
    }

    /// Units are shared out first come, first served, but an instruction that could use any does not hold one.
    fn has_room(&self, scheduler: &Scheduler<'_>, units: u32) -> bool {
        units == 0 || (self.busy.count_ones() < scheduler.machine.issue_width() && units & 0xffff & !self.busy != 0)
    }

    fn start_of(&self, scheduler: &Scheduler<'_>, position: usize) -> u32 {
        let has_room = self.has_room(scheduler, scheduler.machine.issue_units(scheduler.inst(position)));
        self.earliest[position].max(self.cycle + u32::from(!has_room))
    }

    fn issue(&mut self, scheduler: &Scheduler<'_>, position: usize) {
        let start = self.start_of(scheduler, position);
        if start > self.cycle {
            (self.cycle, self.busy) = (start, 0);
        }
        let units = scheduler.machine.issue_units(scheduler.inst(position));
        let is_flexible = units.count_ones() >= scheduler.machine.issue_width();
        let free = if is_flexible { 0xffff_0000 } else { units } & !self.busy;
        self.busy |= free & free.wrapping_neg();
        for &(follower, wait) in scheduler.followers.get(position) {
            self.earliest[follower as usize] = self.earliest[follower as usize].max(start + wait);
        }
    }
}

/// Counts the lanes of the values that a region makes: ordinary ones, and those of a scarce class such as predicates.
struct Pressure {
    values: Vec<Tracked>,
    /// The values made since counting started.
    made: Vec<VReg>,
    live: [u32; 2],
    allowance: [u32; 2],
}

#[derive(Clone, Copy, Default)]
struct Tracked {
    reads: u32,
    /// 0 until the region has made the value.
    reads_left: u32,
    lanes: u8,
    kind: u8,
}

impl Pressure {
    fn new(func: &Function, machine: &dyn Machine) -> Pressure {
        let mut values = vec![Tracked::default(); if func.form == Form::Allocated { 0 } else { func.vregs.len() }];
        for operand in
            func.all_insts().take(if values.is_empty() { 0 } else { usize::MAX }).flat_map(|id| func[id].regs())
        {
            let Some(reg) = operand.reg.virt() else { continue };
            let value = &mut values[reg.index()];
            if !operand.is_def() {
                value.reads += 1;
            } else if value.lanes == 0 {
                let class = class_of(func, reg);
                (value.lanes, value.kind) =
                    (lane_count(func.isa, class) as u8, u8::from(machine.spill_class(class).is_some()));
            }
        }
        Pressure { values, made: Vec::new(), live: [0; 2], allowance: machine.scheduling_allowance() }
    }

    /// The most that the old order needs, or the target's allowance if that is more. Starts counting afresh.
    fn limits<'a>(&mut self, insts: impl Iterator<Item = &'a Inst>) -> [u32; 2] {
        let mut limits = self.allowance;
        self.reset();
        for inst in insts {
            self.step(inst);
            limits = [0, 1].map(|kind| limits[kind].max(self.live[kind]));
        }
        self.reset();
        limits
    }

    fn reset(&mut self) {
        self.made.drain(..).for_each(|reg| self.values[reg.index()].reads_left = 0);
        self.live = [0; 2];
    }

    /// Whether the instruction keeps within the limits, or at least frees what it takes.
    fn allows(&self, inst: &Inst, limits: [u32; 2]) -> bool {
        let mut live = self.live;
        for operand in inst.regs() {
            let Some(value) = operand.reg.virt().map(|reg| self.values[reg.index()]) else { continue };
            let live = &mut live[usize::from(value.kind)];
            match (operand.is_def(), value.reads_left) {
                (true, 0) => *live += u32::from(value.lanes),
                (false, 1) => *live = live.saturating_sub(value.lanes.into()),
                _ => {}
            }
        }
        // The old order may need the last few registers itself, so others must stop short of the limit.
        [0, 1].into_iter().all(|kind| live[kind] <= self.live[kind] || live[kind] < limits[kind])
    }

    fn step(&mut self, inst: &Inst) {
        for reg in inst.regs().filter(|operand| !operand.is_def()).filter_map(|operand| operand.reg.virt()) {
            let value = &mut self.values[reg.index()];
            if value.reads_left == 1 {
                self.live[usize::from(value.kind)] -= u32::from(value.lanes);
            }
            value.reads_left = value.reads_left.saturating_sub(1);
        }
        for reg in inst.defs().filter_map(|operand| operand.reg.virt()) {
            let value = &mut self.values[reg.index()];
            if value.reads_left == 0 && value.reads > 0 && !self.made.contains(&reg) {
                value.reads_left = value.reads;
                self.live[usize::from(value.kind)] += u32::from(value.lanes);
                self.made.push(reg);
            }
        }
    }
}
