//! Schedules each region into packets. Needs physical registers and the final order of blocks.
//!
//! It fills one packet at a time with the ready instructions that have the longest critical path, and asks the packet
//! model whether each one fits. One whose operand is late waits for a later packet, unless the stall costs nothing.
//! The kernel of a pipelined loop keeps the cycles that the pipeliner gave it.

mod builder;
mod dot_new;
mod hoist;
mod new_value_jump;
mod vector_loads;

use cranelift_entity::EntityRef;

use self::builder::PacketBuilder;
pub(crate) use self::dot_new::may_share_packet;
use self::hoist::Hoisting;
pub(crate) use self::new_value_jump::split_new_value_jump;
pub(crate) use self::vector_loads::can_forward;
use super::patterns::{CURRENT_LOADS, GLOBAL_SCHEDULING, NEW_PREDICATES, NEW_VALUE_JUMPS, NEW_VALUE_STORES};
use crate::codegen::MirPassCx;
use crate::codegen::branch_folding::pinned_blocks;
use crate::codegen::schedule::{DependenceKind, Region};
use crate::codegen::{Subtarget, live_regs};
use crate::diagnostics::{Remark, counted};
use crate::graph::Lists;
use crate::mir::{Block, Function, Place, op as generic};
use crate::pass::{Log, Patterns};
use crate::targets::hexagon::HexagonSubtarget;
use crate::targets::hexagon::instructions::Bundle;
use crate::targets::hexagon::isa::{self, Attrs};

/// How many ready instructions are tried for a packet before it is closed.
const MAX_ATTEMPTS: usize = 16;
/// A stall is free only if the critical path would take longer than the rest of the region does at this rate.
const INSTRUCTIONS_PER_CYCLE: u32 = 2;

pub(super) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    let subtarget = HexagonSubtarget::of(cx);
    if !subtarget.has_packets {
        return;
    }
    // The blocks that instructions may be hoisted from: each has one predecessor, and no packets yet.
    let mut can_hoist_from = vec![false; func.blocks.len()];
    if func.layout.len() > 1 {
        live_regs::record_live_in(func, cx.subtarget);
        let (cfg, is_pinned) = (func.cfg(), pinned_blocks(func, cx.subtarget));
        let may_hoist = cx.patterns.has(GLOBAL_SCHEDULING);
        for &block in &func.layout {
            can_hoist_from[block.index()] =
                may_hoist && cfg.predecessors(block).len() == 1 && !is_pinned[block.index()];
        }
    }
    let mut region = Region::default();
    let mut scheduler = Scheduler {
        subtarget,
        patterns: cx.patterns,
        log: cx.log,
        packet: PacketBuilder::new(subtarget, cx.patterns),
        nodes: Vec::new(),
        successors: Lists::group(0, &[]),
        ready: Vec::new(),
        own_count: 0,
        cycle: 0,
        is_kernel: false,
    };
    for position in 0..func.layout.len() {
        let block = func.layout[position];
        can_hoist_from[block.index()] = false;
        set_hints(func, block);
        scheduler.is_kernel = func.is_kernel(block);
        let mut upcoming = func.first(block);
        while let Some(first) = upcoming {
            upcoming = region.fill(func, cx.subtarget, first);
            scheduler.own_count = region.insts.len();
            let hoisting = match upcoming {
                Some(_) => None,
                None => Hoisting::plan(func, cx.subtarget, &mut region, block, &can_hoist_from),
            };
            scheduler.schedule(func, &region, hoisting.as_ref(), upcoming.map_or(Place::End(block), Place::Before));
        }
    }
    if cx.log.wants_remarks() {
        report_loops(func, cx.log);
    }
}

/// Gives the length of each loop that has one block.
fn report_loops(func: &Function, log: &mut Log) {
    for &block in &func.layout {
        let Some(latch) = func.insts_backward(block).find(|&id| func[id].target() == Some(block)) else { continue };
        let (mut packets, mut instructions) = (0, 0);
        for bundle in Bundle::all(func, block) {
            packets += 1;
            instructions += bundle.ids.len() as u32;
            // What follows runs only when the loop is left.
            if bundle.flags.ends_loop() || bundle.ids.contains(&latch) {
                break;
            }
        }
        let has_unknown_length = func.insts(block).any(|id| func[id].opcode == generic::INLINEASM);
        let message = || {
            format!(
                "an iteration of this loop takes {} for {}",
                counted(packets, "packet"),
                counted(instructions, "instruction")
            )
        };
        if !has_unknown_length {
            log.remark(|| Remark::analysis(func[latch].origin, message()));
        }
    }
}

/// Tells the core which way the block's branch is likely to go.
fn set_hints(func: &mut Function, block: Block) {
    let Some(branch) = func.first_terminator(block) else { return };
    let edge = func[block].successors.iter().find(|edge| Some(edge.to) == func[branch].target());
    let is_likely = edge.and_then(|edge| edge.probability()).is_some_and(|probability| probability > 0.5);
    let is_latch = func[branch].target() == Some(block);
    func[branch].opcode = isa::with_hint(func[branch].opcode, is_likely || is_latch);
}

#[derive(Clone, Copy, Default)]
struct Node {
    /// How many of its dependences are not yet scheduled.
    unscheduled_predecessors: u32,
    is_scheduled: bool,
    /// The fewest packets that must follow its own.
    height: u32,
    /// The same in cycles, counting stalls.
    cycles: u32,
    /// The first cycle in which it has its operands from earlier packets.
    ready_at: u32,
}

/// An instruction that depends on another, and the cycles that it must start after it unless they share a packet.
#[derive(Clone, Copy)]
struct Successor {
    position: u16,
    latency: u16,
}

struct Scheduler<'a> {
    subtarget: &'a HexagonSubtarget,
    patterns: &'a Patterns,
    log: &'a mut Log,
    packet: PacketBuilder<'a>,
    nodes: Vec<Node>,
    successors: Lists<Successor>,
    /// Positions with their priorities, the most urgent last.
    ready: Vec<(u64, usize)>,
    /// The region's instructions from here on belong to the successor, and may be hoisted.
    own_count: usize,
    /// The cycle of the region in which the packet starts.
    cycle: u32,
    is_kernel: bool,
}

impl Scheduler<'_> {
    /// Moves the region's instructions, packet by packet, to `end`.
    fn schedule(&mut self, func: &mut Function, region: &Region, hoisting: Option<&Hoisting>, end: Place) {
        self.analyze(func, region);
        let mut left = region.first_boundary;
        let mut closers = region.first_boundary..self.own_count;
        while left > 0 {
            while let Some(position) = self.add_one(func, region).or_else(|| self.add_late(func, region, left)) {
                left -= 1;
                self.release_successors(func, region, position);
            }
            if left == 1
                && self.patterns.has(NEW_VALUE_JUMPS)
                && self.subtarget.has_new_value_jumps
                && let [(_, compare)] = &self.ready[..]
                && new_value_jump::try_add(func, region, &mut self.packet, *compare, self.successors.get(*compare))
            {
                (left, closers.start) = (0, closers.start + 1);
                self.ready.clear();
            }
            if left > 0 {
                self.hoist(func, region, hoisting);
                self.finish(func, end);
            }
        }
        for closer in closers {
            if !self.packet.add(func, region, closer, false) {
                self.hoist(func, region, hoisting);
                self.finish(func, end);
                self.packet.start_with(func, region, closer);
                // A hoisted instruction must not come after the branch that it is hoisted above.
                if closer > region.first_boundary {
                    self.own_count = region.insts.len();
                }
            }
        }
        self.hoist(func, region, hoisting);
        self.finish(func, end);
    }

    /// Finds the height of each instruction, and those that depend on each.
    fn analyze(&mut self, func: &Function, region: &Region) {
        self.cycle = 0;
        self.nodes.clear();
        self.nodes.resize(region.insts.len(), Node::default());
        let mut edges = Vec::with_capacity(2 * region.insts.len());
        for position in (0..region.insts.len()).rev() {
            let (inst, Node { height, cycles, .. }) = (&func[region.insts[position]], self.nodes[position]);
            self.nodes[position].unscheduled_predecessors = region.dependences(position).len() as u32;
            for dependence in region.dependences(position) {
                let earlier = &func[region.insts[dependence.on]];
                let latency = match dependence.kind {
                    DependenceKind::Data { written, read } if !self.is_kernel => {
                        self.subtarget.latency(earlier, written.into(), inst, read.into())
                    }
                    _ => 1,
                };
                edges.push((dependence.on as u32, Successor { position: position as u16, latency: latency as u16 }));
                if position < self.own_count {
                    let packets = u32::from(!may_share_packet(earlier, inst, dependence.kind));
                    let node = &mut self.nodes[dependence.on];
                    node.height = node.height.max(height + packets);
                    node.cycles = node.cycles.max(cycles + packets * latency);
                }
            }
            if self.is_kernel
                && let Some(slot) = func.modulo_slots.get(&region.insts[position])
            {
                self.nodes[position].ready_at = slot.cycle.into();
            }
        }
        self.successors = Lists::group(region.insts.len(), &edges);
        for position in 0..region.first_boundary {
            self.release(func, region, position);
        }
    }

    fn release_successors(&mut self, func: &Function, region: &Region, position: usize) {
        self.nodes[position].is_scheduled = true;
        for nth in 0..self.successors.get(position).len() {
            let successor = usize::from(self.successors.get(position)[nth].position);
            self.nodes[successor].unscheduled_predecessors -= 1;
            self.release(func, region, successor);
        }
    }

    /// Makes an instruction ready, if it waits for nothing.
    fn release(&mut self, func: &Function, region: &Region, position: usize) {
        let Node { unscheduled_predecessors, height, cycles, .. } = self.nodes[position];
        if unscheduled_predecessors == 0 && position < region.first_boundary {
            let info = isa::info(func[region.insts[position]].opcode);
            let scarcity = 4 - info.slots(self.subtarget.core).count_ones();
            let urgency = if self.is_kernel { [0; 3] } else { [cycles.min(0xfff), scarcity, height.min(0xfff)] };
            let fields = urgency.into_iter().chain([0xfff - position as u32]);
            let priority = fields.fold(0, |priority, field| priority << 12 | u64::from(field));
            self.ready.insert(self.ready.partition_point(|entry| entry.0 < priority), (priority, position));
        }
    }

    /// Adds the most urgent instruction that fits and has its operands.
    fn add_one(&mut self, func: &mut Function, region: &Region) -> Option<usize> {
        let max_cycles = self.nodes[self.ready.last()?.1].cycles;
        if self.packet.is_full() {
            return None;
        }
        for nth in (0..self.ready.len()).rev().take(MAX_ATTEMPTS) {
            let position = self.ready[nth].1;
            if self.nodes[position].ready_at > self.cycle || self.packet.has_rejected(position) {
                continue;
            }
            if self.packet.add(func, region, position, self.nodes[position].cycles == max_cycles) {
                return Some(self.ready.remove(nth).1);
            }
        }
        None
    }

    /// Lets the packet stall for one more instruction: if it is empty, or if that saves a packet and delays nothing
    /// more urgent. `left` instructions have no packet yet.
    fn add_late(&mut self, func: &mut Function, region: &Region, left: usize) -> Option<usize> {
        let is_late = |&nth: &usize| self.nodes[self.ready[nth].1].ready_at > self.cycle;
        let late = (0..self.ready.len()).rev().take(MAX_ATTEMPTS).filter(is_late);
        let nth = late.min_by_key(|&nth| self.nodes[self.ready[nth].1].ready_at)?;
        let (position, node) = (self.ready[nth].1, self.nodes[self.ready[nth].1]);
        let is_free = !self.is_kernel
            && left as u32 <= INSTRUCTIONS_PER_CYCLE * (node.cycles + 1)
            && self.packet.positions().all(|member| self.nodes[member].cycles <= node.cycles);
        let may_stall = self.packet.positions().next().is_none() || (is_free && !self.packet.is_full());
        if !may_stall || self.packet.has_rejected(position) || !self.packet.add(func, region, position, false) {
            return None;
        }
        self.cycle = node.ready_at;
        Some(self.ready.remove(nth).1)
    }

    /// Fills what is left of the packet from the successor.
    fn hoist(&mut self, func: &mut Function, region: &Region, hoisting: Option<&Hoisting>) {
        let Some(hoisting) = hoisting else { return };
        for position in self.own_count..region.insts.len() {
            let (id, node) = (region.insts[position], self.nodes[position]);
            if node.unscheduled_predecessors > 0
                || node.is_scheduled
                || node.ready_at > self.cycle
                || self.packet.is_full()
            {
                continue;
            }
            let can_speculate = hoisting.can_speculate(func, id);
            let has_joined = if can_speculate {
                self.packet.add(func, region, position, false)
            } else {
                let is_decided = hoisting.compare.is_none_or(|compare| self.nodes[compare].is_scheduled);
                let is_new = hoisting.compare.is_some_and(|compare| self.packet.contains(compare));
                let mut inside =
                    region.dependences(position).iter().filter(|dependence| self.packet.contains(dependence.on));
                let may_try = is_decided && inside.all(|dependence| dependence.kind == DependenceKind::Anti);
                if !may_try || (is_new && !self.patterns.has(NEW_PREDICATES)) {
                    continue;
                }
                let Some(conditional) = hoisting.conditional(&func[id], is_new) else { continue };
                self.packet.add_instead(func, region, position, conditional)
            };
            if has_joined {
                hoisting.add_live_ins(func, id);
                self.release_successors(func, region, position);
                let how = if can_speculate {
                    "its result is dead on the other path"
                } else {
                    "it is predicated on the branch's condition"
                };
                self.log.remark(|| {
                    GLOBAL_SCHEDULING
                        .done(func[id].origin, format!("hoisted into a free slot before the branch: {how}"))
                        .routine()
                });
            }
        }
    }

    fn finish(&mut self, func: &mut Function, end: Place) {
        if self.log.wants_remarks() {
            self.explain(func);
        }
        for successor in self.packet.positions().flat_map(|member| self.successors.get(member)) {
            let ready_at = &mut self.nodes[usize::from(successor.position)].ready_at;
            *ready_at = (*ready_at).max(self.cycle + u32::from(successor.latency));
        }
        self.cycle += 1;
        self.packet.commit(func, end);
    }

    /// Tells of the `.new` operands. Why an instruction is not in an earlier packet is in the report's packets.
    fn explain(&mut self, func: &Function) {
        for id in self.packet.members() {
            let info = isa::info(func[id].opcode);
            let (pattern, message) = if info.kind == isa::Kind::Ncj {
                (NEW_VALUE_JUMPS, "new-value jump: it compares and jumps in the packet that computes its operand")
            } else if info.has(Attrs::NEW_STORE) {
                (NEW_VALUE_STORES, "new-value store: it is in the packet that computes its value")
            } else if vector_loads::is_temporary(func[id].opcode) {
                (CURRENT_LOADS, "`.tmp` load: only its own packet uses the value, so it needs no vector resource")
            } else if info.has(Attrs::HVX_CUR) {
                (CURRENT_LOADS, "`.cur` load: it is in the packet that first uses its value")
            } else if info.has(Attrs::PREDICATE_NEW) {
                (NEW_PREDICATES, "`.new` predicate: it is in the packet of its compare")
            } else {
                continue;
            };
            self.log.remark(|| pattern.done(func[id].origin, message).routine());
        }
    }
}
