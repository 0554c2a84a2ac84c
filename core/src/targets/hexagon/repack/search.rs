//! Searches for the order of packets that takes the fewest cycles, and of those the fewest packets.
//!
//! This is a beam search, one packet at a time, that drops what cannot beat the best order so far. It runs with a wider
//! beam each time, until the result meets the lower bound or the budget is spent. A run that has dropped nothing else
//! was exhaustive.

use std::cmp::Reverse;
use std::rc::Rc;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::builder::{Builder, Legal};
use super::graph::{Graph, Nodes, members};
use crate::report::Cost;
use crate::targets::hexagon::isa::{self, Attrs, Core};
use crate::targets::hexagon::packet::{MAX_INSTRS, slot_count};
use crate::targets::hexagon::timing::Scoreboard;

/// For each run, how many orders are kept at each length, and how many packets are tried after each.
const BEAMS: [(usize, usize); 2] = [(1, 24), (6, 64)];
/// Blocks of at most this many instructions are then searched in full, unless that tries more packets than the budget.
const MAX_EXHAUSTIVE: usize = 16;
const BUDGET: usize = 20_000;

pub(super) struct Found {
    /// Each is better than the one before, as far as one pass through the block tells.
    pub orders: Vec<Vec<Nodes>>,
    /// No order takes fewer cycles.
    pub least_cycles: u32,
}

/// The first packets of an order.
#[derive(Clone)]
struct Prefix {
    packets: Vec<Nodes>,
    done: Nodes,
    scoreboard: Scoreboard,
    words: u32,
    /// The nodes whose results are not ready yet, with how many cycles ago they started.
    pending: Pending,
    /// The least cycles that any order with this start takes.
    bound: u32,
}

type Pending = SmallVec<[(u8, u8); 4]>;

/// A prefix with one more packet, before it is worth making.
struct Step {
    /// The least cycles and packets, then the work that is left, then the words.
    rank: (u32, u32, u32, u32),
    parent: usize,
    set: Nodes,
    packet: Rc<Legal>,
}

struct Search<'s, 'g, 'a> {
    graph: &'g Graph<'a>,
    builder: &'s mut Builder<'g, 'a>,
    /// For each node, those that must be in its packet, itself included.
    groups: Vec<Nodes>,
    /// For each node, the least cycles and the least packets from its packet to the end.
    heights: Vec<(u32, u32)>,
    /// For each node, the most cycles that another waits for it.
    latencies: Vec<u32>,
    /// Nodes that compete for some slots, and how many of them fit in a packet.
    resources: Vec<(Nodes, u32)>,
    /// The cycles and packets to beat, and the most packets allowed.
    best: (u32, u32),
    max_packets: u32,
    tries_left: usize,
    is_exhaustive: bool,
}

/// `before` is what the block costs as it is.
pub(super) fn search<'g, 'a>(graph: &'g Graph<'a>, builder: &mut Builder<'g, 'a>, before: Cost, core: Core) -> Found {
    let mut latencies = vec![1; graph.nodes.len()];
    for &(writer, cycles) in graph.nodes.iter().flat_map(|node| &node.waits.latencies) {
        latencies[writer] = cycles.max(latencies[writer]);
    }
    let mut search = Search {
        graph,
        builder,
        groups: groups(graph),
        heights: heights(graph),
        latencies,
        resources: resources(graph, core),
        best: (before.cycles, before.packets),
        max_packets: before.packets,
        tries_left: 0,
        is_exhaustive: false,
    };
    let least = search.least_for(graph.all());
    let mut found = Found { orders: Vec::new(), least_cycles: least.0 };
    let exhaustive = (graph.nodes.len() <= MAX_EXHAUSTIVE).then_some((usize::MAX, BUDGET));
    for (width, tries) in BEAMS.into_iter().chain(exhaustive) {
        if search.best <= least {
            break;
        }
        found.orders.extend(search.run(width, tries));
        if search.is_exhaustive {
            found.least_cycles = search.best.0;
        }
    }
    found
}

/// The cycles of waiting in the graph. Each lies within one packet of the text.
fn groups(graph: &Graph<'_>) -> Vec<Nodes> {
    let mut reached: Vec<Nodes> =
        graph.nodes.iter().enumerate().map(|(at, node)| node.waits.not_later | 1 << at).collect();
    for through in 0..reached.len() {
        let further = reached[through];
        for set in reached.iter_mut().filter(|set| **set >> through & 1 != 0) {
            *set |= further;
        }
    }
    let group = |at: usize| {
        members(reached[at]).filter(|&other| reached[other] >> at & 1 != 0).fold(0, |set, other| set | 1 << other)
    };
    (0..reached.len()).map(group).collect()
}

fn heights(graph: &Graph<'_>) -> Vec<(u32, u32)> {
    let mut heights = vec![(1, 1); graph.nodes.len()];
    // Within a packet of the text a node may wait for a later one, which one sweep misses.
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for (at, node) in graph.nodes.iter().enumerate().rev() {
            for other in members(node.waits.not_later) {
                let packets = u32::from(node.waits.earlier >> other & 1 != 0);
                let slow = node.waits.latencies.iter().filter(|&&(writer, _)| writer == other && packets > 0);
                let cycles = slow.map(|&(_, cycles)| cycles).max().unwrap_or(packets);
                let raised =
                    (heights[other].0.max(heights[at].0 + cycles), heights[other].1.max(heights[at].1 + packets));
                has_changed |= std::mem::replace(&mut heights[other], raised) != raised && other > at;
            }
        }
    }
    heights
}

/// A branch is left out, since it may share the slot of another instruction.
fn resources(graph: &Graph<'_>, core: Core) -> Vec<(Nodes, u32)> {
    let within = |slots: u8| {
        let counts = |&at: &usize| {
            let (node, info) = (&graph.nodes[at], isa::info(graph.nodes[at].instr.op));
            node.written.is_some() && !info.has(Attrs::BRANCHES) && info.slots(core) & !slots == 0
        };
        (
            members(graph.all()).filter(counts).fold(0, |set, at| set | 1 << at),
            slots.count_ones().min(slot_count(core) as u32),
        )
    };
    [0b0001, 0b1000, 0b0011, 0b1100, 0b1111].map(within).into()
}

impl Search<'_, '_, '_> {
    /// The least cycles and packets that some nodes take.
    fn least_for(&self, left: Nodes) -> (u32, u32) {
        let slots =
            self.resources.iter().map(|&(nodes, width)| (nodes & left).count_ones().div_ceil(width)).max().unwrap_or(0);
        members(left)
            .fold((slots, slots), |least, at| (least.0.max(self.heights[at].0), least.1.max(self.heights[at].1)))
    }

    /// An order that beats the best so far. Without a `width`, `tries` is for the whole run and not for each prefix.
    fn run(&mut self, width: usize, tries: usize) -> Option<Vec<Nodes>> {
        let scoreboard = Scoreboard::default();
        let mut beam =
            vec![Prefix { packets: Vec::new(), done: 0, scoreboard, words: 0, pending: Pending::new(), bound: 0 }];
        let mut found = None;
        (self.is_exhaustive, self.tries_left) = (width == usize::MAX, tries);
        while !beam.is_empty() {
            let mut steps = Vec::new();
            for (parent, prefix) in beam.iter().enumerate() {
                if width != usize::MAX {
                    self.tries_left = tries;
                }
                let mut sets = Vec::new();
                self.add_packets(prefix.done, &self.candidates(prefix), 0, 0, &mut sets);
                steps.extend(sets.into_iter().filter_map(|(set, packet)| self.step(prefix, parent, set, packet)));
            }
            steps.sort_by_key(|step| step.rank);
            let (mut next, mut seen) = (Vec::new(), FxHashSet::default());
            for step in steps {
                if next.len() == width || (step.rank.0, step.rank.1) >= self.best {
                    break;
                }
                let prefix = self.take(&beam[step.parent], &step);
                if prefix.done == self.graph.all() {
                    (self.best, found) =
                        ((prefix.scoreboard.cycles() as u32, prefix.packets.len() as u32), Some(prefix.packets));
                } else if seen.insert((prefix.done, prefix.scoreboard.cycles(), prefix.pending.clone())) {
                    next.push(prefix);
                }
            }
            beam = next;
        }
        found
    }

    /// The groups that wait for nothing in a later packet: first those that would not stall, and then the most urgent.
    fn candidates(&self, prefix: &Prefix) -> Vec<Nodes> {
        let nodes = &self.graph.nodes;
        let stall = |at: usize| {
            let left = |&(writer, cycles): &(usize, u32)| {
                let &(_, age) = prefix.pending.iter().find(|pending| usize::from(pending.0) == writer)?;
                Some(cycles.saturating_sub(age.into()))
            };
            nodes[at].waits.latencies.iter().filter_map(left).max().unwrap_or(0)
        };
        let is_ready = |&at: &usize| {
            let group = self.groups[at];
            group.trailing_zeros() as usize == at
                && members(group).all(|member| nodes[member].waits.earlier & !prefix.done == 0)
        };
        let mut ready: Vec<usize> = members(self.graph.all() & !prefix.done).filter(is_ready).collect();
        ready.sort_by_cached_key(|&at| (stall(at), Reverse(self.heights[at])));
        ready.into_iter().map(|at| self.groups[at]).collect()
    }

    /// Adds the legal packets that hold `set`, more of the `candidates`, and none of `excluded`. The depth is at most
    /// the size of a packet.
    fn add_packets(
        &mut self,
        done: Nodes,
        candidates: &[Nodes],
        set: Nodes,
        mut excluded: Nodes,
        out: &mut Vec<(Nodes, Rc<Legal>)>,
    ) {
        for &group in candidates {
            let larger = set | group;
            let may_join = |member: usize| self.graph.nodes[member].waits.not_later & !(done | larger) == 0;
            // The end of a loop is a node, but no instruction.
            if group & (set | excluded) != 0
                || larger.count_ones() as usize > MAX_INSTRS + 1
                || !members(group).all(may_join)
            {
                continue;
            }
            if self.tries_left == 0 {
                self.is_exhaustive = false;
                return;
            }
            self.tries_left -= 1;
            let packet = self.builder.legal(larger);
            // One more instruction can make a packet legal again, by forming a compound or a duplex.
            let goes_on = packet.is_some() || self.is_exhaustive && (larger.count_ones() as usize) < MAX_INSTRS;
            out.extend(packet.map(|packet| (larger, packet)));
            if goes_on {
                self.add_packets(done, candidates, larger, excluded, out);
            }
            excluded |= group;
        }
    }

    /// None if no order that starts so can be the best.
    fn step(&self, prefix: &Prefix, parent: usize, set: Nodes, packet: Rc<Legal>) -> Option<Step> {
        let start = prefix.scoreboard.cycles() as u32 + prefix.scoreboard.clone().issue(&packet.timing);
        let left = self.graph.all() & !prefix.done & !set;
        let (cycles_left, packets_left) = self.least_for(left);
        let started = members(set).map(|at| start + self.heights[at].0).fold(prefix.bound, u32::max);
        let cycles = if left == 0 { start + 1 } else { started.max(start + 1 + cycles_left) };
        let packets = prefix.packets.len() as u32 + 1 + packets_left;
        let work: u32 = members(left).map(|at| self.heights[at].0).sum();
        let rank = (cycles, packets, work, prefix.words + u32::from(packet.words));
        ((cycles, packets) < self.best && packets <= self.max_packets).then_some(Step { rank, parent, set, packet })
    }

    fn take(&self, parent: &Prefix, step: &Step) -> Prefix {
        let mut prefix =
            Prefix { done: parent.done | step.set, bound: step.rank.0, words: step.rank.3, ..parent.clone() };
        let stall = prefix.scoreboard.issue(&step.packet.timing) as u8;
        prefix.packets.push(step.set);
        for (_, age) in &mut prefix.pending {
            *age += 1 + stall;
        }
        prefix.pending.extend(members(step.set).map(|at| (at as u8, 1)));
        prefix.pending.retain(|&mut (at, age)| u32::from(age) < self.latencies[usize::from(at)]);
        prefix.pending.sort_unstable();
        prefix
    }
}
