//! Where the wave would wait for a result, lets later arithmetic go first. That makes waits for memory later, and never
//! adds one.

use super::barriers::Class;
use super::graph::{Kind, MemoryKind};
use super::order::Order;
use super::pressure::Pressure;
use crate::targets::amdgpu::registers::RegFile;

/// How many instructions are looked at to fill a stall: at least, for each of its cycles, and at most.
const MIN_WINDOW: usize = 8;
const WINDOW_PER_CYCLE: usize = 2;
const MAX_WINDOW: usize = 64;

pub(super) fn fill(order: &mut Order<'_>, limits: Pressure) {
    let mut wave = Wave { now: 0, finishes: vec![0; order.nodes().len()], completed: [0; 3] };
    for position in 0..order.nodes().len() {
        let (kind, start) = (order.at(position).kind, wave.start_of(order, order.nodes()[position]));
        let continues_clause = position > 0 && kind != Kind::Alu && order.at(position - 1).kind == kind;
        if start > wave.now && !continues_clause {
            let window = (MIN_WINDOW + WINDOW_PER_CYCLE * (start - wave.now) as usize).min(MAX_WINDOW);
            fill_one(order, &wave, position, window, limits);
        }
        wave.issue(order, position);
    }
}

/// Brings up an instruction that can start at once, or else one that can start before the one at `position`.
fn fill_one(order: &mut Order<'_>, wave: &Wave, position: usize, window: usize, limits: Pressure) {
    let stalled_until = wave.start_of(order, order.nodes()[position]);
    let mut sooner = Vec::new();
    for later in (position + 1..order.nodes().len()).take(window) {
        let node = order.nodes()[later];
        if order.at(later).kind != Kind::Alu || !order.is_ready_at(node, position) || wave.needs_wait(order, node) {
            continue;
        }
        let start = wave.start_of(order, node);
        if start == wave.now && lift(order, node, position, limits) {
            return;
        } else if wave.now < start && start < stalled_until {
            sooner.push((start, node));
        }
    }
    if let Some(&(_, node)) = sooner.iter().min() {
        lift(order, node, position, limits);
    }
}

/// Two kinds of scalar result move only if they take no further SGPR. A lane mask near its reader can have `vcc`, and a
/// value that is copied, such as a loop's next counter, can then be made in place.
fn lift(order: &mut Order<'_>, node: usize, to: usize, mut limits: Pressure) -> bool {
    let graph = order.graph;
    let is_copy = |node: usize| graph.nodes[node].cycles == 0;
    let is_copied = is_copy(node) || graph.successors.get(node).iter().any(|edge| edge.is_data && is_copy(edge.node));
    if is_copied || !matches!(graph.nodes[node].class, Class::Salu) {
        limits[RegFile::Scalar] = 0;
    }
    order.try_to_lift(node, to, limits)
}

/// A wave that has a SIMD to itself, and has come to some position of the order.
struct Wave {
    now: u32,
    /// For each node that has started, when its result is ready.
    finishes: Vec<u32>,
    /// For each kind of memory, the position before which all its loads have been waited for.
    completed: [usize; 3],
}

impl Wave {
    fn start_of(&self, order: &Order<'_>, node: usize) -> u32 {
        let sources = order.graph.predecessors.get(node).iter().filter(|edge| edge.is_data);
        sources.map(|edge| self.finishes[edge.node]).fold(self.now, u32::max)
    }

    /// A load may take far longer than its latency, so only a wait shows that it has finished.
    fn needs_wait(&self, order: &Order<'_>, node: usize) -> bool {
        let mut sources = order.graph.predecessors.get(node).iter().filter(|edge| edge.is_data);
        sources.any(|edge| match order.graph.nodes[edge.node].kind {
            Kind::Load(memory) => order.position(edge.node) >= self.completed[memory as usize],
            kind => kind != Kind::Alu,
        })
    }

    fn issue(&mut self, order: &Order<'_>, position: usize) {
        let node = order.nodes()[position];
        let start = self.start_of(order, node);
        (self.now, self.finishes[node]) = (start + order.at(position).cycles, start + order.at(position).latency);
        for edge in order.graph.predecessors.get(node).iter().filter(|edge| edge.is_data) {
            let (Kind::Load(memory), load) = (order.graph.nodes[edge.node].kind, order.position(edge.node)) else {
                continue;
            };
            // Scalar loads finish in any order, so a wait is for all of them.
            let completed = &mut self.completed[memory as usize];
            if load >= *completed {
                *completed = if memory == MemoryKind::Scalar { position } else { load + 1 };
            }
        }
    }
}
