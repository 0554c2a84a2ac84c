//! Looks for an order with lower register pressure: from the end of the region backwards, the next instruction is the
//! one that makes the fewest values live.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::graph::Graph;
use super::order::Order;
use super::pressure::Pressure;
use crate::graph::Lists;
use crate::targets::amdgpu::registers::RegFile;

/// What decides between instructions that change the pressure alike.
#[derive(Clone, Copy)]
enum TieBreak {
    SourceOrder,
    /// Finishes one expression before it starts another.
    DepthFirst,
}

/// The source order stays unless another needs fewer vector registers, and no more SGPRs than it or than `max_sgprs`.
pub(super) fn lowest_pressure<'a>(source: &Order<'a>, max_sgprs: i32) -> Order<'a> {
    let (graph, peak) = (source.graph, source.peak());
    let (mut best, mut fewest) = (source.clone(), peak.vectors());
    if fewest <= graph.values.live_in.vectors() + 1 {
        return best;
    }
    let reads = |node: usize| graph.values.reads.get(node).iter().map(move |value| (value.number as u32, node));
    let readers = Lists::group(graph.values.count, &(0..graph.nodes.len()).flat_map(reads).collect::<Vec<_>>());
    for tie_break in [TieBreak::SourceOrder, TieBreak::DepthFirst] {
        let order = Order::new(graph, bottom_up(graph, &readers, tie_break));
        let own = order.peak();
        if own.vectors() < fewest && own[RegFile::Scalar] <= max_sgprs.max(peak[RegFile::Scalar]) {
            (best, fewest) = (order, own.vectors());
        }
    }
    best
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

fn bottom_up(graph: &Graph, readers: &Lists<usize>, tie_break: TieBreak) -> Vec<usize> {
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
        (waiting == 0 && !is_placed).then(|| (Reverse((growth.vectors(), growth[RegFile::Scalar])), rank, node))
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
            if matches!(tie_break, TieBreak::DepthFirst) {
                candidate.rank = order.len();
            }
            ready.extend(entry(edge.node, *candidate));
        }
    }
    order.reverse();
    order
}
