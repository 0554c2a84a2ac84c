//! Reorders each region so that the longest chains of latency start first. Needs virtual registers.
//! The schedule must not need many more registers than the order that it replaces. If that order needs more than there
//! are, [`min_pressure`] gives a better one to start from.

use std::ops::Range;

use super::min_pressure::{self, MinPressure, Outcome};
use super::pressure::Pressure;
use super::{DependenceKind, Region};
use crate::codegen::{MirPassCx, Subtarget};
use crate::diagnostics::{Remark, counted};
use crate::graph::Lists;
use crate::mir::{Block, Function, Inst, InstId, OpFlags, Place};

/// Shorter regions have nothing to gain.
const MIN_REGION_LENGTH: usize = 3;
/// How many ready instructions are weighed at each step.
const MAX_CANDIDATES: usize = 24;
/// A block that runs less often than this share of the hottest one is left as it is: its cycles do not show.
const MIN_RELATIVE_FREQUENCY: f32 = 1.0 / 32.0;

pub(crate) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let (mut region, mut pressure, mut min_pressure) = (Region::default(), None, None);
    let mut scheduler = Scheduler { width: cx.subtarget.issue_width(), ..Scheduler::default() };
    let analyses = func.analyses();
    let hottest = func.layout.iter().map(|&block| analyses.frequencies.of(block)).fold(0.0, f32::max);
    for position in 0..func.layout.len() {
        let block = func.layout[position];
        let is_short = func
            .insts(block)
            .nth(MIN_REGION_LENGTH - 1)
            .is_none_or(|id| func.effects(id).contains(OpFlags::TERMINATOR));
        if is_short || func.is_kernel(block) || analyses.frequencies.of(block) < MIN_RELATIVE_FREQUENCY * hottest {
            continue;
        }
        let mut upcoming = func.first(block);
        while let Some(first) = upcoming {
            upcoming = region.fill(func, cx.subtarget, first);
            let mut movable = movable_part(func, &region.insts[..region.first_boundary]);
            let mut outcome = Outcome::default();
            if movable.len() >= min_pressure::MIN_LENGTH {
                let min_pressure = min_pressure.get_or_insert_with(|| MinPressure::new(func));
                outcome = min_pressure.reorder(func, cx.subtarget, &region, movable.clone());
            }
            if let Some(order) = &outcome.order {
                movable = take_lighter_order(func, cx, block, &mut region, movable, order);
            }
            if movable.len() < MIN_REGION_LENGTH {
                continue;
            }
            let before = scheduler.analyze(func, cx.subtarget, &region, movable.clone());
            if before <= scheduler.least_cycles() {
                continue;
            }
            let pressure = pressure.get_or_insert_with(|| Pressure::new(func, cx.subtarget));
            pressure.start(func, &region.insts, movable.clone());
            if outcome.is_overfull {
                pressure.keep_low();
            } else if outcome.order.is_some() || analyses.loops.depth(block) > 0 {
                // Elsewhere, saving and restoring more registers would cost more than the stalls.
                pressure.allow_spare_registers(cx.subtarget.properties().registers);
            }
            let Some(after) = scheduler.reorder(pressure, before) else { continue };
            cx.log.remark(|| {
                let message = format!(
                    "reordered {} instructions, which take an estimated {} instead of {before}",
                    movable.len(),
                    counted(after, "cycle")
                );
                Remark::done(func[region.insts[movable.start]].origin, message).routine()
            });
            move_into_order(func, block, &region.insts[..movable.end], &scheduler.order);
        }
    }
}

/// Brings the region up to date, and returns its new movable part.
fn take_lighter_order(
    func: &mut Function,
    cx: &mut MirPassCx<'_>,
    block: Block,
    region: &mut Region,
    movable: Range<usize>,
    order: &[usize],
) -> Range<usize> {
    cx.log.remark(|| {
        let message = format!("reordered {} instructions, so that they need fewer registers", order.len());
        Remark::done(func[region.insts[movable.start]].origin, message).routine()
    });
    move_into_order(func, block, &region.insts[..movable.end], order);
    region.fill(func, cx.subtarget, region.insts[if movable.start > 0 { 0 } else { order[0] }]);
    movable_part(func, &region.insts[..region.first_boundary])
}

/// Puts the last of `insts` in the order of these positions.
fn move_into_order(func: &mut Function, block: Block, insts: &[InstId], order: &[usize]) {
    let end = func.next(insts[insts.len() - 1]).map_or(Place::End(block), Place::Before);
    for &position in order {
        func.move_to(insts[position], end);
    }
}

/// What takes values from fixed registers stays first and what puts them there stays last.
pub(crate) fn movable_part(func: &Function, body: &[InstId]) -> Range<usize> {
    let start = body.iter().take_while(|&&id| func[id].is_copy() && func[id].operands[1].phys().is_some()).count();
    let sets_fixed = |inst: &Inst| inst.defs().next().is_some_and(|def| !def.is_implicit() && def.reg.phys().is_some());
    start..body.len() - body[start..].iter().rev().take_while(|&&id| sets_fixed(&func[id])).count()
}

#[derive(Clone, Copy, Default)]
struct Node {
    units: u32,
    /// The cycles from here to the end of the region.
    height: u32,
    /// The cycle in which it starts in the old order; in the new one, the first in which it could.
    start: u32,
    /// How many of its dependences are not met yet.
    waiting: u32,
}

/// One value serves all regions of a function.
#[derive(Default)]
struct Scheduler {
    width: u32,
    movable: Range<usize>,
    nodes: Vec<Node>,
    /// A position, one that waits for it, and the cycles that it waits. In the order of the waiting ones.
    edges: Vec<(u32, (u32, u32))>,
    /// In the order of the text, so that the first is what the old order would do next.
    ready: Vec<usize>,
    order: Vec<usize>,
}

impl Scheduler {
    /// Takes a region, and returns how long that takes as it stands.
    fn analyze(&mut self, func: &Function, subtarget: &dyn Subtarget, region: &Region, movable: Range<usize>) -> u32 {
        self.nodes.clear();
        self.nodes.resize(movable.start, Node::default());
        self.edges.clear();
        let (mut clock, mut end) = (Clock::new(self.width), 0);
        for position in movable.start..region.insts.len() {
            let (later, mut node) = (&func[region.insts[position]], Node::default());
            for dependence in region.dependences(position).iter().filter(|dependence| dependence.on >= movable.start) {
                let wait = match dependence.kind {
                    DependenceKind::Data { written, read } => {
                        subtarget.issue_delay(&func[region.insts[dependence.on]], written.into(), later, read.into())
                    }
                    DependenceKind::Output => 1,
                    DependenceKind::Anti | DependenceKind::Memory => 0,
                };
                if dependence.on < movable.end {
                    node.start = node.start.max(self.nodes[dependence.on].start + wait);
                }
                node.waiting += 1;
                self.edges.push((dependence.on as u32, (position as u32, wait)));
            }
            if position < movable.end {
                node.units = subtarget.issue_units(later);
                node.start = clock.issue(&node);
            }
            end = end.max(node.start);
            self.nodes.push(node);
        }
        for &(earlier, (later, wait)) in self.edges.iter().rev() {
            let height = self.nodes[later as usize].height + wait;
            self.nodes[earlier as usize].height = self.nodes[earlier as usize].height.max(height);
        }
        self.movable = movable;
        end + 1
    }

    /// No order can do better.
    fn least_cycles(&self) -> u32 {
        let longest_chain = self.nodes.iter().map(|node| node.height + 1).max().unwrap_or(0);
        longest_chain.max((self.movable.len() as u32).div_ceil(self.width))
    }

    /// Leaves a new order in `order`, and returns how long it takes, if that is below `limit`.
    fn reorder(&mut self, pressure: &mut Pressure, limit: u32) -> Option<u32> {
        let Scheduler { movable, nodes, ready, order, .. } = self;
        let (successors, mut clock) = (Lists::group(nodes.len(), &self.edges), Clock::new(self.width));
        for node in nodes.iter_mut() {
            node.start = 0;
        }
        order.clear();
        ready.clear();
        ready.extend(movable.clone().filter(|&position| nodes[position].waiting == 0));
        while !ready.is_empty() {
            let (mut best, mut best_rank) = (0, u64::MAX);
            for (nth, &position) in ready.iter().take(MAX_CANDIDATES).enumerate() {
                let rank = u64::from(clock.start_of(&nodes[position])) << 32 | u64::from(!nodes[position].height);
                if nth == 0 || (rank < best_rank && pressure.allows(position)) {
                    (best, best_rank) = (nth, rank);
                }
            }
            let position = ready.remove(best);
            let start = clock.issue(&nodes[position]);
            if start + 1 >= limit {
                return None;
            }
            pressure.step(position);
            order.push(position);
            for &(successor, wait) in successors.get(position) {
                let (successor, node) = (successor as usize, &mut nodes[successor as usize]);
                node.start = node.start.max(start + wait);
                node.waiting -= 1;
                if node.waiting == 0 && successor < movable.end {
                    ready.insert(ready.partition_point(|&other| other < successor), successor);
                }
            }
        }
        let cycles = nodes[movable.end..].iter().fold(clock.cycle, |end, node| end.max(node.start)) + 1;
        if cycles < limit { Some(cycles) } else { None }
    }
}

/// A core that starts instructions in order, as many in a cycle as it has units for.
struct Clock {
    width: u32,
    cycle: u32,
    /// The units that are taken in this cycle, and how many those are.
    busy: u32,
    started: u32,
}

impl Clock {
    fn new(width: u32) -> Clock {
        Clock { width, cycle: 0, busy: 0, started: 0 }
    }

    /// Units are shared out first come, first served, but an instruction that could use any does not hold one.
    fn start_of(&self, node: &Node) -> u32 {
        let has_room = node.units == 0 || (self.started < self.width && node.units & 0xffff & !self.busy != 0);
        node.start.max(self.cycle + u32::from(!has_room))
    }

    /// Returns the cycle in which the instruction starts.
    fn issue(&mut self, node: &Node) -> u32 {
        let start = self.start_of(node);
        if start > self.cycle {
            (self.cycle, self.busy, self.started) = (start, 0, 0);
        }
        let is_flexible = node.units.count_ones() >= self.width;
        let free = if is_flexible { 0xffff_0000 } else { node.units } & !self.busy;
        self.busy |= free & free.wrapping_neg();
        self.started += u32::from(free != 0);
        start
    }
}
