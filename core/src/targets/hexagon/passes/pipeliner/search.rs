//! Gives each operation a cycle, such that a new iteration can start every `interval` cycles.
//!
//! Each operation has a window of cycles that its dependences allow, which shrinks as others are placed. The one with
//! the narrowest window goes next, to a cycle whose packet has room. That keeps iterations and lifetimes short. Those
//! that find no room are then forced in, as in Rau's iterative modulo scheduling: each evicts what is in its way, and
//! the evicted ones are placed again.

use super::MAX_STAGES;
use super::graph::{Cause, Graph};
use super::table::Table;
use crate::graph::{Lists, LoopEdge};
use crate::targets::hexagon::isa::Core;

/// How many operations may be placed again, for each one in the loop.
const REPAIRS_PER_OPERATION: usize = 2;
const ATTEMPTS: usize = 2;
/// How many more stages than its longest chain needs an iteration may take.
const EXTRA_STAGES: i32 = 2;

struct Search<'a> {
    graph: &'a Graph,
    interval: i32,
    /// The edges out of each node, and those into it.
    successors: Lists<u32>,
    predecessors: Lists<u32>,
    table: Table<'a>,
    /// The windows.
    earliest: Vec<i32>,
    latest: Vec<i32>,
    work: Vec<usize>,
    /// The operations that found no room in their windows in an earlier attempt.
    goes_first: Vec<bool>,
    /// How often each edge has evicted an operation.
    conflicts: Vec<u32>,
}

/// The cycle of each operation, from 0. `starts` has the earliest ones that the edges allow. Each operation that is placed again takes one from `budget`.
/// On failure, gives the edge
/// that was most in the way, of those that another register would lift.
pub(super) fn schedule(
    graph: &Graph,
    core: Core,
    interval: i32,
    starts: &[i32],
    budget: &mut usize,
) -> Result<Vec<i32>, Option<usize>> {
    let (count, min_stages) = (graph.nodes.len(), starts.iter().max().map_or(1, |last| last / interval + 1));
    let by = |end: fn(&LoopEdge) -> usize| {
        let pairs: Vec<(u32, u32)> = graph.edges.iter().zip(0..).map(|(edge, nth)| (end(edge) as u32, nth)).collect();
        Lists::group(count, &pairs)
    };
    let mut search = Search {
        graph,
        interval,
        successors: by(|edge| edge.from),
        predecessors: by(|edge| edge.to),
        table: Table::new(&graph.nodes, core, interval),
        earliest: Vec::new(),
        latest: Vec::new(),
        work: Vec::new(),
        goes_first: vec![false; count],
        conflicts: vec![0; graph.edges.len()],
    };
    let max_stages = (min_stages + EXTRA_STAGES).min(MAX_STAGES);
    for stages in (min_stages..=max_stages).take(ATTEMPTS) {
        if let Some(cycles) = search.attempt(starts, [stages, max_stages], budget) {
            return Ok(cycles);
        } else if *budget < count {
            break;
        }
        *budget -= count;
    }
    let reuses = (0..graph.edges.len()).filter(|&nth| matches!(graph.causes[nth], Cause::Reuse(_)));
    Err(reuses.filter(|&nth| search.conflicts[nth] > 0).max_by_key(|&nth| search.conflicts[nth]))
}

impl Search<'_> {
    /// The windows are those of so many `stages`.
    fn attempt(&mut self, starts: &[i32], [stages, max_stages]: [i32; 2], budget: &mut usize) -> Option<Vec<i32>> {
        self.table.clear();
        (self.earliest, self.latest) = (starts.to_vec(), vec![stages * self.interval - 1; starts.len()]);
        self.work.extend(0..starts.len());
        self.lower_latest();
        let deadlines = self.latest.clone();
        self.place_in_windows();
        if self.table.cycles.contains(&None) {
            self.repair(starts, &deadlines, (max_stages + 1) * self.interval, budget).then(|| self.tighten())?;
        }
        let first = *self.table.cycles.iter().flatten().min()?;
        self.table
            .cycles
            .iter()
            .map(|&cycle| Some(cycle? - first).filter(|&cycle| cycle < max_stages * self.interval))
            .collect()
    }

    /// A packet that has members already is preferred, so that cycles which must stall stay empty.
    fn place_in_windows(&mut self) {
        let mut waiting: Vec<usize> = (0..self.latest.len()).collect();
        while let Some(nth) = (0..waiting.len()).min_by_key(|&nth| self.freedom(waiting[nth])) {
            let node = waiting.remove(nth);
            if self.table.cycles[node].is_some() {
                continue;
            }
            let (first, last) = (self.earliest[node], self.latest[node]);
            let goes_late = self.placed_neighbours(node, true) > self.placed_neighbours(node, false);
            let cycles =
                (0..self.interval.min(last - first + 1)).map(|nth| if goes_late { last - nth } else { first + nth });
            let mut with_room = cycles.filter(|&cycle| self.table.has_room(node, cycle));
            let Some(nearest) = with_room.next() else {
                self.goes_first[node] = true;
                continue;
            };
            let is_shared = |&cycle: &i32| !self.table.members(cycle).is_empty();
            let cycle = [nearest].into_iter().chain(with_room.take(1)).find(is_shared).unwrap_or(nearest);
            self.table.insert(node, cycle);
            for own in self.table.unit(node) {
                (self.earliest[own], self.latest[own]) = (cycle, cycle);
            }
            self.work.extend(self.table.unit(node));
            self.raise_earliest();
            self.work.extend(self.table.unit(node));
            self.lower_latest();
        }
    }

    fn freedom(&self, node: usize) -> i32 {
        self.latest[node] - self.earliest[node] - i32::from(self.goes_first[node]) * self.interval
    }

    /// How many of the operations that read its results, or of those whose results it reads, have their place.
    fn placed_neighbours(&self, node: usize, are_readers: bool) -> usize {
        let edges = if are_readers { &self.successors } else { &self.predecessors }.get(node);
        let is_placed = |&&nth: &&u32| {
            let edge = &self.graph.edges[nth as usize];
            self.graph.causes[nth as usize] == Cause::Data
                && self.table.cycles[if are_readers { edge.to } else { edge.from }].is_some()
        };
        edges.iter().filter(is_placed).count()
    }

    fn raise_earliest(&mut self) {
        while let Some(node) = self.work.pop() {
            for edge in self.successors.get(node).iter().map(|&nth| &self.graph.edges[nth as usize]) {
                let cycle = self.earliest[node] + edge.weight(self.interval);
                if cycle > self.earliest[edge.to] {
                    self.earliest[edge.to] = cycle;
                    self.work.push(edge.to);
                }
            }
        }
    }

    fn lower_latest(&mut self) {
        while let Some(node) = self.work.pop() {
            for edge in self.predecessors.get(node).iter().map(|&nth| &self.graph.edges[nth as usize]) {
                let cycle = self.latest[node] - edge.weight(self.interval);
                if cycle < self.latest[edge.from] {
                    self.latest[edge.from] = cycle;
                    self.work.push(edge.from);
                }
            }
        }
    }

    /// Places the operations that have no cycle, those with the earliest deadline first. Returns whether it could,
    /// before the evictions pushed one past `end`.
    fn repair(&mut self, starts: &[i32], deadlines: &[i32], end: i32, budget: &mut usize) -> bool {
        let mut tried: Vec<Option<i32>> = self.table.cycles.clone();
        for _ in 0..(REPAIRS_PER_OPERATION * starts.len()).min(*budget) {
            let waiting = (0..starts.len()).filter(|&node| self.table.cycles[node].is_none());
            let Some(node) = waiting.min_by_key(|&node| deadlines[node]) else { return true };
            let first = self.first_cycle(node).max(starts[node]);
            if first >= end {
                return false;
            }
            *budget -= 1;
            let with_room = (first..first + self.interval).find(|&cycle| self.table.has_room(node, cycle));
            // Never the same cycle twice in a row, or two operations could evict each other for ever.
            let cycle = with_room.unwrap_or_else(|| tried[node].map_or(first, |last| first.max(last + 1)));
            if with_room.is_none() {
                self.make_room(node, cycle, deadlines);
            }
            self.table.insert(node, cycle);
            tried[node] = Some(cycle);
            for &nth in self.table.unit(node).flat_map(|own| self.successors.get(own)) {
                let edge = &self.graph.edges[nth as usize];
                if self.table.cycles[edge.to].is_some_and(|start| start < cycle + edge.weight(self.interval)) {
                    self.conflicts[nth as usize] += 1;
                    self.table.remove(edge.to);
                }
            }
        }
        !self.table.cycles.contains(&None)
    }

    /// The first cycle that the placed operations allow one that is not placed.
    fn first_cycle(&self, node: usize) -> i32 {
        let edges = self
            .table
            .unit(node)
            .flat_map(|own| self.predecessors.get(own))
            .map(|&nth| &self.graph.edges[nth as usize]);
        edges.filter_map(|edge| Some(self.table.cycles[edge.from]? + edge.weight(self.interval))).fold(0, i32::max)
    }

    /// The last one, up to `end`.
    fn last_cycle(&self, node: usize, end: i32) -> i32 {
        let edges =
            self.table.unit(node).flat_map(|own| self.successors.get(own)).map(|&nth| &self.graph.edges[nth as usize]);
        edges.filter_map(|edge| Some(self.table.cycles[edge.to]? - edge.weight(self.interval))).fold(end, i32::min)
    }

    /// Evictions only ever delay. This moves each operation as early as it can go, which shortens the iteration, and
    /// then those with one input or none as late, which shortens lifetimes.
    fn tighten(&mut self) {
        let mut order: Vec<usize> = (0..self.graph.nodes.len()).collect();
        order.sort_by_key(|&node| self.table.cycles[node]);
        for &node in &order {
            self.shift(node, None);
        }
        let end = self.table.cycles.iter().flatten().max().copied();
        for &node in order.iter().rev() {
            let inputs = self.table.unit(node).flat_map(|own| self.predecessors.get(own));
            let is_input = |&&nth: &&u32| {
                let edge = &self.graph.edges[nth as usize];
                self.graph.causes[nth as usize] == Cause::Data && edge.from != edge.to
            };
            if inputs.filter(is_input).count() <= 1 && self.placed_neighbours(node, true) > 0 {
                self.shift(node, end);
            }
        }
    }

    /// Moves a placed operation as early as it can go, or, given the `end` of the iteration, as late.
    fn shift(&mut self, node: usize, end: Option<i32>) {
        let Some(old) = self.table.cycles[node] else { return };
        if self.table.feeds_new_value(node) {
            return;
        }
        self.table.remove(node);
        let limit = end.map_or_else(|| self.first_cycle(node), |end| self.last_cycle(node, end));
        let cycles = (0..(old - limit).abs().min(self.interval)).map(|nth| limit + nth * (old - limit).signum());
        let mut in_use = cycles.filter(|&cycle| !self.table.members(cycle).is_empty());
        let cycle = in_use.find(|&cycle| self.table.has_room(node, cycle)).unwrap_or(old);
        self.table.insert(node, cycle);
    }

    /// Evicts the least urgent member that makes enough room, or else the least urgent ones until there is.
    fn make_room(&mut self, node: usize, cycle: i32, deadlines: &[i32]) {
        while !self.table.has_room(node, cycle) {
            let members = self.table.members(cycle).iter().copied();
            let rank = |&member: &usize| (self.table.has_room_without(node, cycle, Some(member)), deadlines[member]);
            let Some(victim) = members.max_by_key(rank) else { return };
            self.table.remove(victim);
        }
    }
}
