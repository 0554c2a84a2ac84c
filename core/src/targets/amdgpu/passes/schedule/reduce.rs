//! Looks for an order with lower register pressure: from the end of the region backwards, the next instruction is the
//! one that makes the fewest values live.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::graph::Graph;
use super::order::{Lift, Order};
use super::pressure::Pressure;
use crate::graph::Lists;
use crate::targets::amdgpu::registers::RegFile;

/// The most instructions that one passes in [`free_early`].
const MAX_DISTANCE: usize = 256;

/// How the next instruction is chosen. No rule is the best for all code.
#[derive(Clone, Copy, PartialEq)]
enum Rule {
    /// Of those that change the pressure alike, the last in the input.
    LeastGrowth,
    /// Of those, the one that became ready last. That finishes one expression before it starts another.
    DepthFirst,
    /// The last in the input, unless another adds nothing. That only moves values down to their first use.
    SourceOrder,
}

/// The source order stays unless another needs fewer vector registers, and no more SGPRs than it or than the limit.
/// The search goes on for longer while the pressure is above the limit.
pub(super) fn lowest_pressure<'a>(source: &Order<'a>, limits: Pressure) -> Order<'a> {
    let (graph, peak) = (source.graph, source.peak());
    let (mut best, mut fewest) = (source.clone(), peak.vectors());
    if fewest <= graph.values.live_in.vectors() + 1 {
        return best;
    }
    let max_sgprs = limits[RegFile::Scalar].max(peak[RegFile::Scalar]);
    let reads = |node: usize| graph.values.reads.get(node).iter().map(move |value| (value.number as u32, node));
    let readers = Lists::group(graph.values.count, &(0..graph.nodes.len()).flat_map(reads).collect::<Vec<_>>());
    for rule in [Rule::LeastGrowth, Rule::DepthFirst, Rule::SourceOrder] {
        let is_tight = fewest > limits.vectors();
        if rule == Rule::SourceOrder && !is_tight {
            break;
        }
        let mut order = Order::new(graph, bottom_up(graph, &readers, rule));
        if is_tight && order.peak().vectors() > limits.vectors() {
            free_early(&mut order, max_sgprs);
        }
        let own = order.peak();
        if own.vectors() < fewest && own[RegFile::Scalar] <= max_sgprs {
            (best, fewest) = (order, own.vectors());
        }
    }
    best
}

/// Moves each instruction as far up as it frees no fewer vector registers than it takes.
fn free_early(order: &mut Order<'_>, max_sgprs: i32) {
    let mut limits = Pressure::default();
    limits[RegFile::Scalar] = max_sgprs;
    for from in 0..order.nodes().len() {
        let (node, mut lift) = (order.nodes()[from], Lift::default());
        let after_predecessors = order.graph.predecessors.get(node).iter().map(|edge| order.position(edge.node) + 1);
        let highest = after_predecessors.fold(from.saturating_sub(MAX_DISTANCE), usize::max);
        lift.join(order, node);
        let passed = (highest..from).rev().take_while(|&position| lift.pass(order, position, limits).is_ok());
        if let Some(to) = passed.last() {
            order.lift(&[node], to);
        }
    }
}

#[derive(Clone, Copy)]
struct Candidate {
    /// How much more is live before it than after it, if it goes next.
    growth: Pressure,
    /// Its successors that have no place yet.
    waiting: usize,
    rank: usize,
    is_placed: bool,
}

fn bottom_up(graph: &Graph, readers: &Lists<usize>, rule: Rule) -> Vec<usize> {
    let values = &graph.values;
    let candidate = |node: usize| {
        let read =
            values.reads.get(node).iter().fold(Pressure::default(), |sum, value| sum + Pressure::one(value.file));
        let waiting = graph.successors.get(node).len();
        Candidate { growth: read - values.results[node], waiting, rank: 0, is_placed: false }
    };
    let mut candidates: Vec<Candidate> = (0..graph.nodes.len()).map(candidate).collect();
    // A node's growth only falls. It is then queued again, and its older entries come too late to count.
    let entry = |node: usize, Candidate { growth, waiting, rank, is_placed }: Candidate| {
        let cost = match rule {
            Rule::SourceOrder if growth.vectors() > 0 => (1, 0),
            _ => (growth.vectors(), growth[RegFile::Scalar]),
        };
        (waiting == 0 && !is_placed).then_some((Reverse(cost), rank, node))
    };
    let mut ready: BinaryHeap<_> = (0..candidates.len()).filter_map(|node| entry(node, candidates[node])).collect();
    let (mut is_live, mut order) = (vec![false; values.count], Vec::with_capacity(candidates.len()));
    while let Some((_, _, node)) = ready.pop() {
        if std::mem::replace(&mut candidates[node].is_placed, true) {
            continue;
        }
        order.push(node);
        for value in values.reads.get(node) {
            if !std::mem::replace(&mut is_live[value.number], true) {
                for &reader in readers.get(value.number) {
                    candidates[reader].growth[value.file] -= 1;
                    ready.extend(entry(reader, candidates[reader]));
                }
            }
        }
        for edge in graph.predecessors.get(node) {
            let candidate = &mut candidates[edge.node];
            candidate.waiting -= 1;
            if rule == Rule::DepthFirst {
                candidate.rank = order.len();
            }
            ready.extend(entry(edge.node, *candidate));
        }
    }
    order.reverse();
    order
}
