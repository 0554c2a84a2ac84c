//! Finds the loops among Hexagon packets.
//!
//! A loop is a strongly connected part of the control-flow graph, so a jump back to a place from which the jump is never
//! reached again is none. What stays strongly connected without the edges to a loop's header are its inner loops.

use std::collections::HashMap;

use backlit_api::report::{Packet, PacketInstruction};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

/// Each level takes another walk over its packets. Deeper loops count as part of the loop around them.
const MAX_DEPTH: usize = 16;

/// Packets are given by their indices.
#[derive(Debug, PartialEq)]
pub(crate) struct Loop {
    pub header: usize,
    pub has_inner_loops: bool,
}

pub(crate) struct Loops {
    /// An outer loop comes before its inner ones.
    pub loops: Vec<Loop>,
    /// For each packet, the index of the innermost loop that holds it.
    pub innermost: Vec<Option<usize>>,
}

#[derive(Clone, Copy)]
struct Edge {
    from: usize,
    to: usize,
    /// Whether `endloop1` takes it. That loop is the outer one where both hardware loops start at one packet.
    ends_loop1: bool,
}

/// Some packets in which to look for loops, and the edges between them.
struct Region {
    edges: Vec<Edge>,
    parent: Option<usize>,
    depth: usize,
}

pub(crate) fn find(packets: &[Packet]) -> Loops {
    let mut found = Loops { loops: Vec::new(), innermost: vec![None; packets.len()] };
    let mut regions = vec![Region { edges: edges(packets), parent: None, depth: 0 }];
    while let Some(Region { edges, parent, depth }) = regions.pop() {
        for (header, mut inside) in cycles(&edges) {
            let index = found.loops.len();
            found.loops.push(Loop { header, has_inner_loops: false });
            if let Some(parent) = parent {
                found.loops[parent].has_inner_loops = true;
            }
            for edge in &inside {
                found.innermost[edge.from] = Some(index);
            }
            let is_loop1 = inside.iter().any(|edge| edge.to == header && edge.ends_loop1);
            inside.retain(|edge| edge.to != header || (is_loop1 && !edge.ends_loop1));
            if depth + 1 < MAX_DEPTH {
                regions.push(Region { edges: inside, parent: Some(index), depth: depth + 1 });
            }
        }
    }
    found
}

/// The header and the inner edges of each strongly connected component that has a cycle. The header is the first packet
/// at which the component is entered.
fn cycles(edges: &[Edge]) -> Vec<(usize, Vec<Edge>)> {
    let base = edges.iter().map(|edge| edge.from.min(edge.to)).min().unwrap_or(0);
    let ends = edges.iter().map(|edge| ((edge.from - base) as u32, (edge.to - base) as u32));
    let graph = DiGraph::<(), ()>::from_edges(ends);
    let components = kosaraju_scc(&graph);
    let mut component_of = vec![0; graph.node_count()];
    for (component, nodes) in components.iter().enumerate() {
        for node in nodes {
            component_of[node.index()] = component;
        }
    }

    let mut entries = vec![usize::MAX; components.len()];
    let mut inside = vec![Vec::new(); components.len()];
    for &edge in edges {
        let component = component_of[edge.to - base];
        if component == component_of[edge.from - base] {
            inside[component].push(edge);
        } else {
            entries[component] = entries[component].min(edge.to);
        }
    }
    let mut cycles = Vec::new();
    for (entry, inside) in entries.into_iter().zip(inside) {
        if let Some(first) = inside.iter().map(|edge| edge.to).min() {
            cycles.push((if entry == usize::MAX { first } else { entry }, inside));
        }
    }
    cycles
}

fn edges(packets: &[Packet]) -> Vec<Edge> {
    let labels = Labels::new(packets);
    let mut edges = Vec::new();
    let mut loop_starts = [None; 2];
    let mut indirect_jumps = Vec::new();
    for (from, packet) in packets.iter().enumerate() {
        let mut add = |to: Option<usize>, ends_loop1| edges.extend(to.map(|to| Edge { from, to, ends_loop1 }));
        for &level in &packet.ends_loops {
            add(loop_starts[usize::from(level)], level == 1);
        }
        let mut falls_through = true;
        for instruction in &packet.instructions {
            let target = instruction.target.as_ref().and_then(|label| labels.find(label, from));
            match Transfer::of(instruction) {
                Some(Transfer::LoopSetup(level)) => loop_starts[level] = target,
                Some(Transfer::Jump { conditional, indirect }) => {
                    add(target, false);
                    falls_through &= conditional;
                    if indirect {
                        indirect_jumps.push(from);
                    }
                }
                None => {}
            }
        }
        if falls_through && from + 1 < packets.len() {
            add(Some(from + 1), false);
        }
    }
    add_jump_tables(packets, &indirect_jumps, &mut edges);
    edges
}

/// A label that nothing else leads to is taken to be a case of the nearest indirect jump in its function.
fn add_jump_tables(packets: &[Packet], jumps: &[usize], edges: &mut Vec<Edge>) {
    let mut reached = vec![false; packets.len()];
    for edge in edges.iter() {
        reached[edge.to] = true;
    }
    for (to, pair) in (1..).zip(packets.windows(2)) {
        let function = &pair[1].function;
        if reached[to] || pair[1].labels.is_empty() || pair[0].function != *function {
            continue;
        }
        let next = jumps.partition_point(|&jump| jump < to);
        let mut neighbours = jumps[next.saturating_sub(1)..].iter().take(2);
        if let Some(&from) = neighbours.find(|&&jump| packets[jump].function == *function) {
            edges.push(Edge { from, to, ends_loop1: false });
        }
    }
}

/// Whether control can go anywhere but to the next packet.
pub(crate) fn ends_block(packet: &Packet) -> bool {
    let is_jump = |instruction| matches!(Transfer::of(instruction), Some(Transfer::Jump { .. }));
    !packet.ends_loops.is_empty() || packet.instructions.iter().any(is_jump)
}

enum Transfer {
    LoopSetup(usize),
    /// A return is a direct jump without a target.
    Jump {
        conditional: bool,
        indirect: bool,
    },
}

impl Transfer {
    fn of(instruction: &PacketInstruction) -> Option<Transfer> {
        let text = instruction.text.to_ascii_lowercase();
        let mut words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && !"_.#$".contains(letter));
        let mut conditional = false;
        while let Some(word) = words.next() {
            match word {
                "if" => conditional = true,
                "call" => return None,
                "loop0" | "sp1loop0" | "sp2loop0" | "sp3loop0" => return Some(Transfer::LoopSetup(0)),
                "loop1" => return Some(Transfer::LoopSetup(1)),
                "jump" | "dealloc_return" => return Some(Transfer::Jump { conditional, indirect: false }),
                "jumpr" | "jumprh" => {
                    let returns = words.any(|word| word == "r31" || word == "lr");
                    return Some(Transfer::Jump { conditional, indirect: !returns });
                }
                _ => {}
            }
        }
        None
    }
}

/// The packets at which each label stands. Only a numeric label stands at more than one.
struct Labels<'a>(HashMap<&'a str, Vec<usize>>);

impl<'a> Labels<'a> {
    fn new(packets: &'a [Packet]) -> Labels<'a> {
        let mut places: HashMap<&str, Vec<usize>> = HashMap::new();
        for (index, packet) in packets.iter().enumerate() {
            for label in &packet.labels {
                places.entry(label).or_default().push(index);
            }
        }
        Labels(places)
    }

    /// `1b` is the nearest label `1` up to the packet `from`, and `1f` the nearest after it.
    fn find(&self, label: &str, from: usize) -> Option<usize> {
        if let Some(places) = self.0.get(label) {
            return places.first().copied();
        }
        let places = self.0.get(label.strip_suffix(['b', 'f'])?)?;
        let (before, after) = places.split_at(places.partition_point(|&place| place <= from));
        if label.ends_with('b') { before.last().copied() } else { after.first().copied() }
    }
}
