//! Schedules each region into packets. Needs physical registers and the final order of blocks.
//!
//! It fills one packet at a time with the ready instructions that have the longest way to go, and asks the packet
//! model whether each one fits.

mod draft;
mod new_value_jump;

pub(super) use self::draft::may_share_packet;
use self::draft::{Draft, Refusal};
pub(super) use self::new_value_jump::take_apart;
use super::isa::{self, Core, op};
use crate::codegen::schedule::{DependenceKind, Region};
use crate::codegen::{Machine, live_regs};
use crate::graph::Lists;
use crate::mir::{Block, Function, InstId, OpFlags, Place};
use crate::pipeline::{Log, PassCx};
use crate::report::{Reason, counted};

/// How many ready instructions are tried for a packet before it is closed.
const MOST_ATTEMPTS: usize = 16;

pub(super) fn run(func: &mut Function, cx: &mut PassCx<'_>) {
    live_regs::record_live_in(func, cx.machine);
    let (core, mut region) = (super::core_of(cx.cpu), Region::default());
    let mut scheduler =
        Scheduler { machine: cx.machine, core, log: &mut cx.log, nodes: Vec::new(), ready: Vec::new(), counts: (0, 0) };
    for position in 0..func.layout.len() {
        let block = func.layout[position];
        set_hints(func, block);
        let mut upcoming = func.first(block);
        while let Some(first) = upcoming {
            upcoming = region.fill(func, cx.machine, first);
            scheduler.schedule(func, &region, upcoming.map_or(Place::End(block), Place::Before));
        }
    }
    let (instructions, packets) = scheduler.counts;
    let summary = || format!("{} in {}", counted(instructions, "instruction"), counted(packets, "packet"));
    cx.log.remark(|| Reason::done(func.origin, summary()));
}

/// Tells the core which way the block's branch is likely to go.
fn set_hints(func: &mut Function, block: Block) {
    let Some(branch) = func.first_terminator(block) else { return };
    let edge = func[block].successors.iter().find(|edge| Some(edge.to) == func[branch].target());
    let is_likely = edge.and_then(|edge| edge.chance()).is_some_and(|chance| chance > 0.5);
    let is_latch = func[branch].target() == Some(block);
    func[branch].opcode = isa::with_hint(func[branch].opcode, is_likely || is_latch);
}

#[derive(Clone, Copy, Default)]
struct Node {
    /// How many of its dependences are not yet scheduled.
    waiting: u32,
    /// The fewest packets that must follow its own.
    height: u32,
    /// The same in cycles, counting stalls.
    cycles: u32,
    /// Why it was last left out of a packet.
    refusal: Option<Refusal>,
}

struct Scheduler<'a> {
    machine: &'a dyn Machine,
    core: Core,
    log: &'a mut Log,
    nodes: Vec<Node>,
    /// Positions with their priorities, the most urgent last.
    ready: Vec<(u64, usize)>,
    /// Instructions and packets so far.
    counts: (u32, u32),
}

impl Scheduler<'_> {
    /// Moves the region's instructions, packet by packet, to `end`.
    fn schedule(&mut self, func: &mut Function, region: &Region, end: Place) {
        let followers = self.analyze(func, region);
        let mut draft = Draft::new(self.core);
        let mut left = region.first_closer;
        let mut closers = region.first_closer..region.insts.len();
        while left > 0 {
            while let Some(position) = self.add_one(func, region, &mut draft) {
                left -= 1;
                for &follower in followers.get(position) {
                    self.nodes[follower as usize].waiting -= 1;
                    self.offer(func, region, follower as usize);
                }
            }
            if let [(_, compare)] = self.ready[..]
                && left == 1
                && new_value_jump::try_add(func, region, &mut draft, compare, followers.get(compare))
            {
                (left, closers.start) = (0, closers.start + 1);
                self.ready.clear();
            }
            if left > 0 {
                self.finish(func, &mut draft, end);
            }
        }
        for closer in closers {
            if let Err(refusal) = draft.add(func, region, closer, false) {
                self.nodes[closer].refusal = Some(refusal);
                self.finish(func, &mut draft, end);
                draft.start_with(func, region, closer);
            }
        }
        self.finish(func, &mut draft, end);
    }

    /// Finds the height of each instruction, and returns those that depend on each.
    fn analyze(&mut self, func: &Function, region: &Region) -> Lists<u32> {
        self.nodes.clear();
        self.nodes.resize(region.insts.len(), Node::default());
        let mut edges = Vec::with_capacity(2 * region.insts.len());
        for position in (0..region.insts.len()).rev() {
            let (inst, Node { height, cycles, .. }) = (&func[region.insts[position]], self.nodes[position]);
            for dependence in region.dependences(position) {
                let earlier = &func[region.insts[dependence.on]];
                let packets = u32::from(!draft::may_share_packet(earlier, inst, dependence.kind));
                let stall = match dependence.kind {
                    DependenceKind::Data { written, read } => {
                        self.machine.latency(earlier, written.into(), inst, read.into())
                    }
                    _ => packets,
                };
                let node = &mut self.nodes[dependence.on];
                (node.height, node.cycles) = (node.height.max(height + packets), node.cycles.max(cycles + stall));
                edges.push((dependence.on as u32, position as u32));
            }
            self.nodes[position].waiting = region.dependences(position).len() as u32;
        }
        (0..region.first_closer).for_each(|position| self.offer(func, region, position));
        Lists::group(region.insts.len(), &edges)
    }

    /// Makes an instruction ready, if it waits for nothing.
    fn offer(&mut self, func: &Function, region: &Region, position: usize) {
        let Node { waiting, height, cycles, .. } = self.nodes[position];
        if waiting == 0 && position < region.first_closer {
            let info = isa::info(func[region.insts[position]].opcode);
            let scarcity = 4 - info.slots(self.core).count_ones();
            let fields = [height.min(0xfff), scarcity, cycles.min(0xfff), 0xfff - position as u32];
            let priority = fields.into_iter().fold(0, |priority, field| priority << 12 | u64::from(field));
            self.ready.insert(self.ready.partition_point(|entry| entry.0 < priority), (priority, position));
        }
    }

    /// Adds the most urgent instruction that fits.
    fn add_one(&mut self, func: &mut Function, region: &Region, draft: &mut Draft) -> Option<usize> {
        if draft.is_empty() {
            let (_, position) = self.ready.pop()?;
            draft.start_with(func, region, position);
            return Some(position);
        }
        let tallest = self.nodes[self.ready.last()?.1].height;
        for nth in (0..self.ready.len()).rev().take(if draft.is_full() { 0 } else { MOST_ATTEMPTS }) {
            let position = self.ready[nth].1;
            if draft.has_refused(position) {
                continue;
            }
            match draft.add(func, region, position, self.nodes[position].height == tallest) {
                Ok(()) => return Some(self.ready.remove(nth).1),
                Err(refusal) => self.nodes[position].refusal = Some(refusal),
            }
        }
        None
    }

    fn finish(&mut self, func: &mut Function, draft: &mut Draft, end: Place) {
        if self.log.wants_remarks() {
            self.explain(func, draft);
        }
        let members = draft.commit(func, end);
        self.counts = (self.counts.0 + members, self.counts.1 + u32::from(members > 0));
    }

    /// Says why the first instruction of a packet did not go in the one before.
    fn explain(&mut self, func: &Function, draft: &Draft) {
        let Some((position, id)) = draft.leader() else { return };
        let is_named = |id: InstId| {
            !matches!(func[id].opcode, op::ENDLOOP0 | op::ENDLOOP1) && !func.effects(id).contains(OpFlags::META)
        };
        if let Some(refusal) = self.nodes[position].refusal.filter(|_| is_named(id)) {
            self.log.remark(|| refusal.explain(func, id));
        }
    }
}
