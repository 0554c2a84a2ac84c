//! An order of a region's instructions that knows its register pressure, and keeps it right as they move up.

use std::ops::Range;

use super::graph::{Graph, Node};
use super::pressure::{Pressure, Value};
use crate::targets::amdgpu::registers::RegFile;

#[derive(Clone)]
pub(super) struct Order<'a> {
    pub graph: &'a Graph,
    nodes: Vec<usize>,
    positions: Vec<usize>,
    /// The pressure before each position, and after the last.
    live: Vec<Pressure>,
    /// For each value, the node that reads it last.
    last_readers: Vec<usize>,
}

impl<'a> Order<'a> {
    pub fn of_source(graph: &'a Graph) -> Order<'a> {
        Order::new(graph, (0..graph.nodes.len()).collect())
    }

    pub fn new(graph: &'a Graph, nodes: Vec<usize>) -> Order<'a> {
        let count = nodes.len();
        let (live, last_readers) = (vec![graph.values.live_in; count + 1], vec![0; graph.values.count]);
        let mut order = Order { graph, nodes, positions: vec![0; count], live, last_readers };
        order.refresh(0..count);
        order
    }

    pub fn nodes(&self) -> &[usize] {
        &self.nodes
    }

    pub fn at(&self, position: usize) -> &'a Node {
        &self.graph.nodes[self.nodes[position]]
    }

    pub fn position(&self, node: usize) -> usize {
        self.positions[node]
    }

    pub fn peak(&self) -> Pressure {
        (0..self.nodes.len()).map(|position| self.during(position)).fold(self.live[0], Pressure::max)
    }

    /// Whether all that the node must follow stands before this position.
    pub fn is_ready_at(&self, node: usize, position: usize) -> bool {
        self.graph.predecessors.get(node).iter().all(|edge| self.positions[edge.node] < position)
    }

    /// Moves one node up to a position where it is ready, if that keeps within the limits.
    pub fn try_to_lift(&mut self, node: usize, to: usize, limits: Pressure) -> bool {
        let mut lift = Lift::default();
        lift.join(self, node);
        let fits = (to..self.positions[node]).rev().all(|position| lift.pass(self, position, limits).is_ok());
        if fits {
            self.lift(&lift.members, to);
        }
        fits
    }

    /// Moves nodes up so that they start at `to`. They are given from the last to the first.
    pub fn lift(&mut self, members: &[usize], to: usize) {
        let end = self.positions[members[0]] + 1;
        for (position, &member) in (to..).zip(members.iter().rev()) {
            self.nodes[position..=self.positions[member]].rotate_right(1);
        }
        self.refresh(to..end);
    }

    /// The pressure as the instruction at this position writes its results.
    pub fn during(&self, position: usize) -> Pressure {
        self.live[position + 1] + self.graph.values.transient[self.nodes[position]]
    }

    pub fn last_reads(&self, node: usize) -> impl Iterator<Item = &Value> {
        self.graph.values.reads.get(node).iter().filter(move |value| self.last_readers[value.number] == node)
    }

    fn growth(&self, node: usize) -> Pressure {
        self.last_reads(node).fold(self.graph.values.results[node], |growth, value| growth - Pressure::one(value.file))
    }

    /// After the nodes at these positions have changed places among themselves.
    fn refresh(&mut self, positions: Range<usize>) {
        for position in positions.clone() {
            self.positions[self.nodes[position]] = position;
        }
        for &node in &self.nodes[positions.clone()] {
            for value in self.graph.values.reads.get(node) {
                let last_reader = &mut self.last_readers[value.number];
                if self.positions[*last_reader] < positions.end {
                    *last_reader = node;
                }
            }
        }
        for position in positions {
            self.live[position + 1] = self.live[position] + self.growth(self.nodes[position]);
        }
    }
}

/// Some nodes on their way up an order, which does not change meanwhile. Each node in their way joins or is passed.
#[derive(Default)]
pub(super) struct Lift {
    /// From the last to the first.
    pub members: Vec<usize>,
    /// What they would add to the pressure where they now are.
    growth: Pressure,
    /// The values that they would then be the last to read.
    freed: Vec<Value>,
}

impl Lift {
    pub fn join(&mut self, order: &Order<'_>, node: usize) {
        self.members.push(node);
        self.growth = self.growth + order.growth(node);
        self.freed.extend(order.last_reads(node));
    }

    /// Fails with the file that would overflow.
    pub fn pass(&mut self, order: &Order<'_>, position: usize, limits: Pressure) -> Result<(), RegFile> {
        order.during(position).overflow(self.growth, limits).map_or(Ok(()), Err)?;
        for value in order.graph.values.reads.get(order.nodes[position]) {
            if let Some(index) = self.freed.iter().position(|freed| freed == value) {
                self.freed.swap_remove(index);
                self.growth[value.file] += 1;
            }
        }
        order.live[position].overflow(self.growth, limits).map_or(Ok(()), Err)
    }
}
