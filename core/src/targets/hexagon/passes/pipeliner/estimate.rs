//! Estimates the packets of one iteration of the kernel, for any cut of a loop's body into a head and a tail.

use crate::codegen::Subtarget;
use crate::codegen::schedule::{DependenceKind, Region};
use crate::mir::{Block, Function, InstId, op as generic};
use crate::targets::hexagon::HexagonSubtarget;
use crate::targets::hexagon::instructions::instr_of;
use crate::targets::hexagon::isa::{self, Attrs};
use crate::targets::hexagon::passes::packetize::may_share_packet;

const MEMORY_SLOTS: u8 = 0b11;
/// Each value that the head hands to the tail holds a register for a whole iteration.
const MAX_CARRIED: usize = 8;

/// A dependence between two positions in the body.
#[derive(Clone, Copy)]
struct Edge {
    from: usize,
    to: usize,
    /// In packets.
    delay: u32,
    /// Whether a value flows in a register.
    is_data: bool,
}

pub(super) struct Model<'a> {
    insts: &'a [InstId],
    /// The dependences within one iteration, in the order of their targets.
    within: Vec<Edge>,
    /// The dependences from one iteration to the next.
    carried: Vec<Edge>,
    heights: Vec<u32>,
    /// The size of the body in words.
    words: usize,
    /// The packets that the busier pair of slots needs.
    slot_bound: usize,
}

impl<'a> Model<'a> {
    pub fn new(func: &Function, subtarget: &HexagonSubtarget, region: &'a Region, body: Block) -> Model<'a> {
        let insts = &region.insts[..region.first_boundary];
        let (mut within, mut heights) = (Vec::new(), vec![0; insts.len()]);
        for (to, &id) in insts.iter().enumerate().rev() {
            for dependence in region.dependences(to) {
                let (from, earlier) = (dependence.on, &func[insts[dependence.on]]);
                let (delay, is_data) = match dependence.kind {
                    DependenceKind::Data { written, read } => {
                        (subtarget.issue_delay(earlier, written.into(), &func[id], read.into()), true)
                    }
                    kind => (u32::from(!may_share_packet(earlier, &func[id], kind)), false),
                };
                heights[from] = heights[from].max(heights[to] + delay);
                within.push(Edge { from, to, delay, is_data });
            }
        }
        within.reverse();
        let (mut words, mut accesses, mut upper_slots) = (0, 0usize, 0);
        for inst in insts.iter().map(|&id| &func[id]).filter(|inst| inst.opcode.0 >= generic::GENERIC_COUNT) {
            let info = isa::info(inst.opcode);
            words += 1 + usize::from(instr_of(inst).extended);
            accesses += usize::from(info.has(Attrs::LOADS | Attrs::STORES));
            upper_slots += usize::from(info.slots(subtarget.core) & MEMORY_SLOTS == 0);
        }
        let slot_bound = accesses.max(upper_slots).div_ceil(2);
        Model { insts, within, carried: carried_edges(func, insts, body), heights, words, slot_bound }
    }

    /// For each instruction whether it is in the head, for the best cut if that saves a fifth of the packets.
    pub fn profitable_cut(&self) -> Option<Vec<bool>> {
        let max_height = self.heights.iter().copied().max().unwrap_or(0);
        let cuts = (1..=max_height).rev().map(|min_height| self.head_above(min_height));
        let (packets, is_head) =
            cuts.filter_map(|is_head| Some((self.packets(&is_head)?, is_head))).min_by_key(|(packets, _)| *packets)?;
        self.is_profitable(packets).then_some(is_head)
    }

    pub fn is_resource_bound(&self) -> bool {
        !self.is_profitable(self.resource_bound(0))
    }

    /// Assumes that no store changes what the next iteration loads. Returns one such store and load, if there was one.
    pub fn forget_memory_dependences(&mut self) -> Option<(InstId, InstId)> {
        let edge = *self.carried.iter().find(|edge| !edge.is_data)?;
        self.carried.retain(|edge| edge.is_data);
        Some((self.insts[edge.from], self.insts[edge.to]))
    }

    fn is_profitable(&self, packets: u32) -> bool {
        5 * packets <= 4 * self.packets(&vec![false; self.insts.len()]).unwrap_or(0)
    }

    fn resource_bound(&self, copies: usize) -> u32 {
        (self.words + copies).div_ceil(4).max(self.slot_bound) as u32
    }

    /// The instructions of at least this height, and the steps of the counters that they read.
    fn head_above(&self, min_height: u32) -> Vec<bool> {
        let mut is_head: Vec<bool> = self.heights.iter().map(|&height| height >= min_height).collect();
        for step in &self.carried {
            is_head[step.from] |=
                step.is_data && is_head[step.to] && self.within.iter().all(|edge| edge.to != step.from);
        }
        is_head
    }

    /// None if the cut needs too many registers.
    fn packets(&self, is_head: &[bool]) -> Option<u32> {
        let mut starts = vec![0u32; self.insts.len()];
        let mut is_carried = vec![false; self.insts.len()];
        let schedule_half = |starts: &mut [u32], half: bool| {
            for edge in self.within.iter().filter(|edge| is_head[edge.from] == half && is_head[edge.to] == half) {
                starts[edge.to] = starts[edge.to].max(starts[edge.from] + edge.delay);
            }
        };
        let feeds_tail = |edge: &&Edge| edge.is_data && is_head[edge.from] && !is_head[edge.to];
        schedule_half(&mut starts, false);
        // A value for the next tail goes in the register that this tail reads.
        for edge in self.within.iter().filter(feeds_tail) {
            is_carried[edge.from] = true;
            starts[edge.from] = starts[edge.from].max(starts[edge.to]);
        }
        for edge in self.carried.iter().filter(|edge| !is_head[edge.from] && is_head[edge.to]) {
            starts[edge.to] = starts[edge.to].max(starts[edge.from] + edge.delay);
        }
        schedule_half(&mut starts, true);
        if is_carried.iter().filter(|&&is| is).count() > MAX_CARRIED {
            return None;
        }
        // A phi that the head advances and the tail reads is needed in two generations, which takes a copy.
        let copies = self.carried.iter().filter(feeds_tail).count();
        Some(self.resource_bound(copies).max(starts.into_iter().max().map_or(0, |last| last + 1)))
    }
}

/// Through the phis, and from each store to the loads that it may alias.
fn carried_edges(func: &Function, insts: &[InstId], body: Block) -> Vec<Edge> {
    let mut edges = Vec::new();
    for phi in func.phis(body) {
        let next =
            func[phi].incoming().find(|(_, from)| *from == body).and_then(|(value, _)| Some(value.as_reg()?.reg));
        let Some(from) = insts.iter().position(|&id| func[id].defs().any(|def| Some(def.reg) == next)) else {
            continue;
        };
        for (to, &id) in insts.iter().enumerate() {
            if func[id].reads().any(|read| read.reg.virt() == func[phi].result()) {
                edges.push(Edge { from, to, delay: 1, is_data: true });
            }
        }
    }
    let with = |attrs| insts.iter().enumerate().filter(move |&(_, &id)| isa::info(func[id].opcode).has(attrs));
    for (from, &store) in with(Attrs::STORES) {
        for (to, &load) in with(Attrs::LOADS) {
            if func.access(store).zip(func.access(load)).is_none_or(|(store, load)| store.may_alias(load)) {
                edges.push(Edge { from, to, delay: 1, is_data: false });
            }
        }
    }
    edges
}
