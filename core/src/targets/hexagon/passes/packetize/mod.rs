//! Schedules each region into packets. Needs physical registers and the final order of blocks.
//!
//! It fills one packet at a time with the ready instructions that have the longest way to go, and asks the packet
//! model whether each one fits.

mod draft;
mod guests;
mod new_value_jump;

use cranelift_entity::EntityRef;

pub(crate) use self::draft::may_share_packet;
use self::draft::{Draft, Refusal};
use self::guests::Visit;
pub(crate) use self::new_value_jump::take_apart;
use super::patterns::{ACROSS_BLOCKS, NEW_PREDICATES, NEW_VALUE_JUMPS, NEW_VALUE_STORES};
use crate::codegen::MirPassCx;
use crate::codegen::branch_folding::pinned_blocks;
use crate::codegen::schedule::{DependenceKind, Region};
use crate::codegen::{Subtarget, live_regs};
use crate::diagnostics::{Remark, counted};
use crate::graph::Lists;
use crate::mir::{Block, Function, InstId, OpFlags, Place};
use crate::pass::{Log, Patterns};
use crate::targets::hexagon::isa::{self, Attrs, Core, op};

/// How many ready instructions are tried for a packet before it is closed.
const MAX_ATTEMPTS: usize = 16;

pub(super) fn run(func: &mut Function, cx: &mut MirPassCx<'_>) {
    // The blocks that may send instructions up: only one block leads to each, and it has no packets yet.
    let mut is_open = vec![false; func.blocks.len()];
    if func.layout.len() > 1 {
        live_regs::record_live_in(func, cx.subtarget);
        let (cfg, is_pinned) = (func.cfg(), pinned_blocks(func, cx.subtarget));
        for &block in func.layout.iter().filter(|_| cx.patterns.has(ACROSS_BLOCKS)) {
            is_open[block.index()] = cfg.predecessors(block).len() == 1 && !is_pinned[block.index()];
        }
    }
    let (core, mut region) = (crate::targets::hexagon::HexagonSubtarget::of(cx).core, Region::default());
    let mut scheduler = Scheduler {
        subtarget: cx.subtarget,
        core,
        patterns: cx.patterns,
        log: cx.log,
        draft: Draft::new(core, cx.patterns),
        nodes: Vec::new(),
        followers: Lists::group(0, &[]),
        ready: Vec::new(),
        own_count: 0,
        counts: (0, 0),
    };
    for position in 0..func.layout.len() {
        let block = func.layout[position];
        is_open[block.index()] = false;
        set_hints(func, block);
        let mut upcoming = func.first(block);
        while let Some(first) = upcoming {
            upcoming = region.fill(func, cx.subtarget, first);
            scheduler.own_count = region.insts.len();
            let visit =
                upcoming.is_none().then(|| Visit::plan(func, cx.subtarget, &mut region, block, &is_open)).flatten();
            scheduler.schedule(func, &region, visit.as_ref(), upcoming.map_or(Place::End(block), Place::Before));
        }
    }
    let (instructions, packets) = scheduler.counts;
    let summary = || format!("{} in {}", counted(instructions, "instruction"), counted(packets, "packet"));
    cx.log.remark(|| Remark::done(func.origin, summary()));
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
    waiting: u32,
    is_scheduled: bool,
    /// The fewest packets that must follow its own.
    height: u32,
    /// The same in cycles, counting stalls.
    cycles: u32,
    /// Why it was last left out of a packet.
    refusal: Option<Refusal>,
}

struct Scheduler<'a> {
    subtarget: &'a dyn Subtarget,
    core: Core,
    patterns: &'a Patterns,
    log: &'a mut Log,
    draft: Draft<'a>,
    nodes: Vec<Node>,
    followers: Lists<u32>,
    /// Positions with their priorities, the most urgent last.
    ready: Vec<(u64, usize)>,
    /// The region's instructions from here on are guests.
    own_count: usize,
    /// Instructions and packets so far.
    counts: (u32, u32),
}

impl Scheduler<'_> {
    /// Moves the region's instructions, packet by packet, to `end`.
    fn schedule(&mut self, func: &mut Function, region: &Region, visit: Option<&Visit>, end: Place) {
        self.analyze(func, region);
        let mut left = region.first_closer;
        let mut closers = region.first_closer..self.own_count;
        while left > 0 {
            while let Some(position) = self.add_one(func, region) {
                left -= 1;
                self.release_followers(func, region, position);
            }
            if let ([(_, compare)], 1, true) = (&self.ready[..], left, self.patterns.has(NEW_VALUE_JUMPS))
                && new_value_jump::try_add(func, region, &mut self.draft, *compare, self.followers.get(*compare))
            {
                (left, closers.start) = (0, closers.start + 1);
                self.ready.clear();
            }
            if left > 0 {
                self.add_guests(func, region, visit);
                self.finish(func, end);
            }
        }
        for closer in closers {
            if let Err(refusal) = self.draft.add(func, region, closer, false) {
                self.nodes[closer].refusal = Some(refusal);
                self.add_guests(func, region, visit);
                self.finish(func, end);
                self.draft.start_with(func, region, closer);
                // A guest must not come after the branch that it is taken across.
                if closer > region.first_closer {
                    self.own_count = region.insts.len();
                }
            }
        }
        self.add_guests(func, region, visit);
        self.finish(func, end);
    }

    /// Finds the height of each instruction, and those that depend on each.
    fn analyze(&mut self, func: &Function, region: &Region) {
        self.nodes.clear();
        self.nodes.resize(region.insts.len(), Node::default());
        let mut edges = Vec::with_capacity(2 * region.insts.len());
        for position in (0..region.insts.len()).rev() {
            let (inst, Node { height, cycles, .. }) = (&func[region.insts[position]], self.nodes[position]);
            self.nodes[position].waiting = region.dependences(position).len() as u32;
            for dependence in region.dependences(position) {
                edges.push((dependence.on as u32, position as u32));
                if position >= self.own_count {
                    continue;
                }
                let earlier = &func[region.insts[dependence.on]];
                let packets = u32::from(!may_share_packet(earlier, inst, dependence.kind));
                let stall = match dependence.kind {
                    DependenceKind::Data { written, read } => {
                        self.subtarget.latency(earlier, written.into(), inst, read.into())
                    }
                    _ => packets,
                };
                let node = &mut self.nodes[dependence.on];
                (node.height, node.cycles) = (node.height.max(height + packets), node.cycles.max(cycles + stall));
            }
        }
        self.followers = Lists::group(region.insts.len(), &edges);
        (0..region.first_closer).for_each(|position| self.offer(func, region, position));
    }

    fn release_followers(&mut self, func: &Function, region: &Region, position: usize) {
        self.nodes[position].is_scheduled = true;
        for nth in 0..self.followers.get(position).len() {
            let follower = self.followers.get(position)[nth] as usize;
            self.nodes[follower].waiting -= 1;
            self.offer(func, region, follower);
        }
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
    fn add_one(&mut self, func: &mut Function, region: &Region) -> Option<usize> {
        let tallest = self.nodes[self.ready.last()?.1].height;
        for nth in (0..self.ready.len()).rev().take(if self.draft.is_full() { 0 } else { MAX_ATTEMPTS }) {
            let position = self.ready[nth].1;
            if self.draft.has_refused(position) {
                continue;
            }
            match self.draft.add(func, region, position, self.nodes[position].height == tallest) {
                Ok(()) => return Some(self.ready.remove(nth).1),
                Err(refusal) => self.nodes[position].refusal = Some(refusal),
            }
        }
        None
    }

    /// Fills what is left of the packet from the successor.
    fn add_guests(&mut self, func: &mut Function, region: &Region, visit: Option<&Visit>) {
        let Some(visit) = visit else { return };
        for position in self.own_count..region.insts.len() {
            let (id, node) = (region.insts[position], self.nodes[position]);
            if node.waiting > 0 || node.is_scheduled || self.draft.is_full() {
                continue;
            }
            let is_harmless = visit.is_harmless(func, id);
            let has_joined = if is_harmless {
                self.draft.add(func, region, position, false).is_ok()
            } else {
                let is_decided = visit.compare.is_none_or(|compare| self.nodes[compare].is_scheduled);
                let is_new = visit.compare.is_some_and(|compare| self.draft.holds(compare));
                let mut inside =
                    region.dependences(position).iter().filter(|dependence| self.draft.holds(dependence.on));
                let may_try = is_decided && inside.all(|dependence| dependence.kind == DependenceKind::Anti);
                let guarded = (may_try && (!is_new || self.patterns.has(NEW_PREDICATES)))
                    .then(|| visit.guarded(&func[id], is_new));
                guarded.flatten().is_some_and(|guarded| self.draft.add_instead(func, region, position, guarded))
            };
            if has_joined {
                visit.note_arrival(func, id);
                self.release_followers(func, region, position);
                let how = if is_harmless {
                    "its result does no harm on the other path"
                } else {
                    "it takes the branch's condition"
                };
                self.log.remark(|| {
                    ACROSS_BLOCKS.done(func[id].origin, format!("fills a free slot before the branch: {how}"))
                });
            }
        }
    }

    fn finish(&mut self, func: &mut Function, end: Place) {
        if self.log.wants_remarks() {
            self.explain(func);
        }
        let members = self.draft.commit(func, end);
        self.counts = (self.counts.0 + members, self.counts.1 + u32::from(members > 0));
    }

    /// Says why the first instruction of a packet did not go in the one before, and how the others joined it.
    fn explain(&mut self, func: &Function) {
        let is_named = |id: InstId| {
            !matches!(func[id].opcode, op::ENDLOOP0 | op::ENDLOOP1) && !func.effects(id).contains(OpFlags::META)
        };
        for (nth, (position, id)) in self.draft.members().enumerate().filter(|(_, (_, id))| is_named(*id)) {
            let (info, origin) = (isa::info(func[id].opcode), func[id].origin);
            if let Some(refusal) = self.nodes[position].refusal.filter(|_| nth == 0) {
                self.log.remark(|| refusal.explain(func, id));
            }
            let uses = [
                (
                    info.has(Attrs::PREDICATE_NEW),
                    NEW_PREDICATES,
                    "takes its predicate from the compare in the same packet",
                ),
                (info.has(Attrs::NEW_STORE), NEW_VALUE_STORES, "stores a value in the packet that computes it"),
                (
                    info.kind == isa::Kind::Ncj,
                    NEW_VALUE_JUMPS,
                    "compares and jumps in the packet that computes the operand",
                ),
            ];
            for (_, pattern, message) in uses.into_iter().filter(|(is_used, ..)| *is_used) {
                self.log.remark(|| pattern.done(origin, message));
            }
        }
    }
}
