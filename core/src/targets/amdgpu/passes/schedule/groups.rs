//! `llvm.amdgcn.sched.group.barrier`: the author lists groups, each of so many instructions of some classes, and they
//! run in that order. Such a region is not scheduled for latency, since the groups are there to do that.

use super::order::Order;
use crate::mir::Inst;
use crate::targets::amdgpu::isa::op;

pub(super) struct Group {
    /// The barrier. Only instructions that stand before it in the input can be members.
    pub node: usize,
    pub mask: u32,
    pub size: usize,
}

impl Group {
    pub fn of(node: usize, inst: &Inst) -> Option<Group> {
        if inst.opcode != op::SCHED_GROUP_BARRIER {
            return None;
        }
        Some(Group { node, mask: inst.operands[0].imm()? as u32, size: inst.operands[1].imm()?.max(0) as usize })
    }
}

/// How many instructions are tried for each place in a group.
const MAX_CANDIDATES: usize = 32;

/// Each group takes the first instructions of its classes that need none which another group could take. They come with
/// all that they depend on, and are followed by the group's barrier.
pub(super) fn arrange<'a>(order: &Order<'a>) -> Order<'a> {
    let graph = order.graph;
    let grouped = graph.groups.iter().fold(0, |mask, group| mask | group.mask);
    let count = graph.nodes.len();
    let mut arranger =
        Arranger { order, placed: Vec::new(), is_placed: vec![false; count], seen: vec![0; count], walks: 0 };
    for group in &graph.groups {
        let is_member = |&node: &usize| node < group.node && graph.nodes[node].class.is_in(group.mask);
        let mut left: Vec<usize> = order.nodes().iter().copied().filter(is_member).collect();
        for _ in 0..group.size {
            left.retain(|&node| !arranger.is_placed[node]);
            let mut candidates = left.iter().take(MAX_CANDIDATES);
            let Some(nodes) = candidates.find_map(|&node| arranger.with_ancestors(node, grouped)) else { break };
            arranger.place(&nodes);
        }
        arranger.place(&[group.node]);
    }
    arranger.place(order.nodes());
    Order::new(graph, arranger.placed)
}

struct Arranger<'a, 'b> {
    order: &'b Order<'a>,
    placed: Vec<usize>,
    is_placed: Vec<bool>,
    /// For each node, the last walk that has reached it.
    seen: Vec<u32>,
    walks: u32,
}

impl Arranger<'_, '_> {
    /// The node and those without a place that it must follow, in order. None if one of those is in `mask`.
    fn with_ancestors(&mut self, node: usize, mask: u32) -> Option<Vec<usize>> {
        let (graph, mut nodes, mut next) = (self.order.graph, vec![node], 0);
        self.walks += 1;
        while let Some(&later) = nodes.get(next) {
            for edge in graph.predecessors.get(later).iter().filter(|edge| !self.is_placed[edge.node]) {
                if graph.nodes[edge.node].class.is_in(mask) {
                    return None;
                } else if std::mem::replace(&mut self.seen[edge.node], self.walks) != self.walks {
                    nodes.push(edge.node);
                }
            }
            next += 1;
        }
        nodes.sort_unstable_by_key(|&node| self.order.position(node));
        Some(nodes)
    }

    fn place(&mut self, nodes: &[usize]) {
        for &node in nodes {
            if !std::mem::replace(&mut self.is_placed[node], true) {
                self.placed.push(node);
            }
        }
    }
}
