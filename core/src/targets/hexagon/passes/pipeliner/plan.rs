//! Finds the shortest interval at which the iterations of a loop can start, and decides whether that pays.
//!
//! The search starts at the bound that resources and recurrences set. At each interval, values that are in the way
//! move on to further registers, for as long as the packets have room for the copies.

use super::body::{Body, Operation};
use super::graph::{Cause, Graph};
use super::kernel::{Kernel, Shortage};
use super::memory::{self, MemoryEdge};
use super::{HardwareLoop, counters, search};
use crate::graph::{LoopEdge, earliest_starts, slowest_recurrence};
use crate::mir::Function;
use crate::pass::Patterns;
use crate::targets::hexagon::HexagonSubtarget;
use crate::targets::hexagon::timing::{Bottleneck, Usage};

/// What a loop with an unknown trip count is taken to run.
const ASSUMED_TRIPS: i64 = 24;
const ASSUMED_VECTOR_TRIPS: i64 = 12;
/// So many more instructions weigh as much as a cycle.
const INSTRUCTIONS_PER_CYCLE: i64 = 4;
/// The share of its cycles, in percent, that a loop must save.
const MIN_GAIN: i64 = 8;
/// The cycles that it takes to test and adjust the trip count.
const SETUP_CYCLES: i64 = 2;
/// How many operations may be placed again at one interval. A short loop gets several attempts for that.
const REPAIR_BUDGET: usize = 96;
/// A recurrence near its bound leaves little slack, so it gets this many more for each operation.
const RECURRENCE_BUDGET: usize = 4;
/// How many copies are added at one interval only to widen a window.
const MAX_EASING_COPIES: u32 = 2;

/// What no schedule of a loop can beat.
#[derive(Clone)]
pub(super) struct Bounds {
    pub resource: Bottleneck,
    /// The cycles of the slowest recurrence and its positions in the body, if it is slower than the resources.
    pub recurrence: Option<(i32, Vec<usize>)>,
    /// Two accesses that may alias, without which the bound would be this.
    pub aliasing: Option<(LoopEdge, i32)>,
    /// An estimate of the cycles of an iteration without pipelining.
    pub unpipelined: i32,
}

impl Bounds {
    pub fn cycles(&self) -> i32 {
        self.recurrence.as_ref().map_or(self.resource.packets().max(1) as i32, |(cycles, _)| *cycles)
    }
}

/// Why there is no schedule at some interval.
#[derive(Clone, Copy)]
pub(super) enum Obstacle {
    /// The packets have no room for the copies that keep values alive.
    Copies,
    Registers(Shortage),
    /// The prologue and the epilogue take what the kernel saves.
    ShortTrips,
    NotFound,
}

pub(super) struct Plan {
    pub bounds: Bounds,
    pub kernel: Option<Kernel>,
    /// The last interval that was given up, and why.
    pub obstacle: Option<(i32, Obstacle)>,
}

struct Planner<'a> {
    func: &'a mut Function,
    subtarget: &'a HexagonSubtarget,
    patterns: &'a Patterns,
    memory: Vec<MemoryEdge>,
    capacity: Usage,
    budget: usize,
}

/// `explains` asks for the parts of the bounds that only a remark needs.
pub(super) fn plan(
    func: &mut Function,
    subtarget: &HexagonSubtarget,
    patterns: &Patterns,
    this: &HardwareLoop,
    explains: bool,
) -> Plan {
    let body = Body::new(func, subtarget, &this.insts);
    let memory = memory::dependences(func, subtarget, &body, &counters::find(&body));
    let mut planner =
        Planner { func, subtarget, patterns, memory, capacity: Usage::capacity(subtarget.core), budget: 0 };
    let mut plan = Plan { bounds: planner.bounds(&body, explains), kernel: None, obstacle: None };

    let is_vector = body.operations.iter().any(Operation::is_vector);
    let trips = this.trip_count.unwrap_or(if is_vector { ASSUMED_VECTOR_TRIPS } else { ASSUMED_TRIPS });
    let setup = if this.trip_count.is_some() { 0 } else { SETUP_CYCLES };
    let cycles = |interval: i32, length: i32| (trips - 1) * i64::from(interval) + i64::from(length) + setup;
    let Bounds { unpipelined, .. } = plan.bounds;
    let pays = |cycles: i64| 100 * cycles <= (100 - MIN_GAIN) * trips * i64::from(unpipelined);
    // Each stage after the second adds a copy of the body, and the third also needs the plain loop for short trips.
    let growth = |stages: i32| {
        let copies = (stages - 2).max(0) + i32::from(stages > 2 && this.trip_count.is_none());
        i64::from(copies) * this.insts.len() as i64 / INSTRUCTIONS_PER_CYCLE
    };
    let (mut least_cost, mut obstacle) = (i64::MAX, None);
    let bound = plan.bounds.cycles();
    let longest = (bound..unpipelined).rev().find(|&interval| pays(cycles(interval, unpipelined))).unwrap_or(bound);
    // Trying only a few intervals limits the work on a loop that has no good schedule.
    for interval in [bound, bound + 1, (bound + 2).max((bound + 2 * longest) / 3)] {
        let at_best = cycles(interval, unpipelined);
        if !pays(at_best) || at_best >= least_cost {
            break;
        }
        let is_tight = interval <= bound + 1 && plan.bounds.recurrence.is_some();
        planner.budget = REPAIR_BUDGET + if is_tight { RECURRENCE_BUDGET * this.insts.len() } else { 0 };
        match planner.schedule_at(body.clone(), interval) {
            Ok(kernel) => {
                let own = cycles(interval, kernel.length());
                let cost = own + growth(kernel.stages());
                if pays(own) && i64::from(kernel.stages()) <= trips && cost < least_cost {
                    (least_cost, plan.kernel, plan.obstacle) = (cost, Some(kernel), obstacle);
                }
                obstacle = Some((interval, Obstacle::ShortTrips));
            }
            Err(found) => obstacle = Some((interval, found)),
        }
    }
    if plan.kernel.is_none() {
        plan.obstacle = obstacle;
    }
    plan
}

impl Planner<'_> {
    fn graph(&self, body: &Body, memory: &[MemoryEdge]) -> Graph {
        Graph::new(self.func, self.subtarget, self.patterns, body, memory)
    }

    fn bounds(&self, body: &Body, explains: bool) -> Bounds {
        let graph = self.graph(body, &self.memory);
        let (resource, edges) = (graph.usage().bottleneck(&self.capacity), graph.true_edges());
        let least = resource.packets().max(1) as i32;
        let slowest = slowest_recurrence(graph.nodes.len(), &edges, least);
        let chain: Vec<LoopEdge> = slowest.iter().flat_map(|slowest| &slowest.edges).map(|&nth| edges[nth]).collect();
        let recurrence = slowest.map(|slowest| (slowest.bound(), chain.iter().map(|edge| edge.from).collect()));
        let mut bounds = Bounds { resource, recurrence, aliasing: None, unpipelined: 0 };
        bounds.unpipelined = self.length_alone(&graph).max(bounds.cycles());

        let is_on_chain = |own: &LoopEdge| chain.iter().any(|edge| (edge.from, edge.to) == (own.from, own.to));
        let mut assumed = self.memory.iter().filter(|memory| memory.is_assumed && memory.edge.distance > 0);
        if explains && let Some(culprit) = assumed.find(|memory| is_on_chain(&memory.edge)) {
            let known: Vec<MemoryEdge> = self.memory.iter().copied().filter(|memory| !memory.is_assumed).collect();
            let without = slowest_recurrence(graph.nodes.len(), &self.graph(body, &known).true_edges(), least);
            let without = without.map_or(least, |recurrence| recurrence.bound());
            if without < bounds.cycles() {
                bounds.aliasing = Some((culprit.edge, without));
            }
        }
        bounds
    }

    /// The cycles of one iteration if each operation, in the order of the body, goes as early as it can.
    fn length_alone(&self, graph: &Graph) -> i32 {
        let mut edges: Vec<&LoopEdge> =
            graph.edges.iter().filter(|edge| edge.distance == 0 && edge.from < edge.to).collect();
        edges.sort_unstable_by_key(|edge| edge.to);
        let (mut edges, mut cycles, mut packets) = (edges.into_iter().peekable(), Vec::new(), Vec::<Usage>::new());
        for (position, node) in graph.nodes.iter().enumerate() {
            let mut cycle = 0;
            while let Some(edge) = edges.next_if(|edge| edge.to == position) {
                cycle = cycle.max(cycles[edge.from] + edge.delay as usize);
            }
            while packets.get(cycle).is_some_and(|&taken| !(taken + node.usage).fits_in(&self.capacity)) {
                cycle += 1;
            }
            packets.resize(packets.len().max(cycle + 1), Usage::default());
            packets[cycle] += node.usage;
            cycles.push(cycle);
        }
        packets.len() as i32
    }

    fn schedule_at(&mut self, mut body: Body, interval: i32) -> Result<Kernel, Obstacle> {
        let mut easing_copies = 0;
        // A split that reuses a copy adds no operation, so room alone would not end the search.
        for _ in 0..2 * body.operations.len() {
            let graph = self.graph(&body, &self.memory);
            let count = graph.nodes.len();
            if graph.usage().bottleneck(&self.capacity).packets() as i32 > interval {
                return Err(if easing_copies > 0 { Obstacle::NotFound } else { Obstacle::Copies });
            }
            let in_the_way = match earliest_starts(count, &graph.edges, interval) {
                Err(recurrence) => recurrence.edges,
                Ok(starts) => {
                    match search::schedule(&graph, self.subtarget.core, interval, &starts, &mut self.budget) {
                        Ok(cycles) => {
                            let kernel = Kernel::new(body, graph, interval, cycles);
                            return kernel
                                .shortage(self.func, self.subtarget)
                                .map_or(Ok(kernel), |it| Err(Obstacle::Registers(it)));
                        }
                        Err(Some(edge)) if easing_copies < MAX_EASING_COPIES && self.budget >= count => {
                            easing_copies += 1;
                            self.budget -= count;
                            vec![edge]
                        }
                        Err(_) => break,
                    }
                }
            };
            if !self.split_one(&mut body, &graph, &in_the_way, interval) {
                return Err(if easing_copies > 0 { Obstacle::NotFound } else { Obstacle::Copies });
            }
        }
        Err(Obstacle::NotFound)
    }

    /// Lifts the one of `edges` whose value would like to live longest. Returns whether there was one.
    fn split_one(&mut self, body: &mut Body, graph: &Graph, edges: &[usize], interval: i32) -> bool {
        let Ok(starts) = earliest_starts(graph.nodes.len(), &graph.true_edges(), interval) else { return false };
        let mut candidates = Vec::new();
        for &nth in edges {
            if let (edge, Cause::Reuse(operand)) = (graph.edges[nth], graph.causes[nth]) {
                candidates.push((starts[edge.to] - starts[edge.from] - edge.weight(interval), edge.from, operand));
            }
        }
        candidates.sort_unstable();
        candidates
            .into_iter()
            .any(|(_, node, operand)| body.split(self.func, self.subtarget, (node, operand), &starts, interval))
    }
}
