//! Moves each load up, with the instructions that make its address, until other work covers its latency. It goes as far
//! again to join the load before it in a clause. Registers are thus spent only on latency that there is to hide.

use super::graph::{Kind, MemoryKind, Node};
use super::order::{Lift, Order};
use super::pressure::Pressure;
use crate::mir::InstId;
use crate::targets::amdgpu::registers::RegFile;

/// The most instructions that move with a load, and the most that it passes. They keep the work linear.
const MAX_MEMBERS: usize = 48;
const MAX_DISTANCE: usize = 512;
/// The first load of a clause waits for the addresses of no more than so many others.
const MAX_CLAUSE: usize = 8;
const MAX_SHORT_ADDRESS: usize = 3;

/// What became of a load.
#[derive(Clone, Copy)]
pub(super) struct Hoisted {
    pub id: InstId,
    pub latency: u32,
    /// How many instructions it has passed.
    pub distance: usize,
    /// The cycles of the instructions between it and the first use of its result.
    pub covered: u32,
    pub blocker: Option<Blocker>,
}

/// What kept a load from going further up.
#[derive(Clone, Copy)]
pub(super) enum Blocker {
    Registers(RegFile),
    MayAlias(InstId),
    Barrier(InstId),
}

pub(super) fn hoist(order: &mut Order<'_>, limits: Pressure, hoisted: &mut Vec<Hoisted>) {
    let graph = order.graph;
    let is_load = |node: &usize| matches!(graph.nodes[*node].kind, Kind::Load(_));
    let loads: Vec<usize> = order.nodes().iter().copied().filter(is_load).collect();
    let mut needed_by = vec![usize::MAX; graph.nodes.len()];
    let mut last_of_clause: Option<(usize, Option<Blocker>)> = None;
    for load in loads {
        let (from, plan) = (order.position(load), plan(order, load, limits, &mut needed_by));
        order.lift(&plan.members, plan.position);
        let mut blocker = plan.blocker;
        if let Some(partner) = plan.partner {
            close_up_clause(order, &plan.members, plan.position, limits);
            blocker = last_of_clause.filter(|&(last, _)| last == partner).and_then(|(_, blocker)| blocker);
        }
        last_of_clause = Some((load, blocker));
        let (node, distance) = (&graph.nodes[load], from - order.position(load));
        hoisted.push(Hoisted { id: node.id, latency: node.latency, distance, covered: plan.covered, blocker });
    }
}

/// Where a load goes.
struct Plan {
    /// The load, and then those that move with it.
    members: Vec<usize>,
    position: usize,
    covered: u32,
    /// The load that it then follows in a clause.
    partner: Option<usize>,
    blocker: Option<Blocker>,
}

/// `needed_by` is room to mark the nodes that the load must follow.
fn plan(order: &Order<'_>, load: usize, limits: Pressure, needed_by: &mut [usize]) -> Plan {
    let (graph, from, this) = (order.graph, order.position(load), &order.graph.nodes[load]);
    let join = |lift: &mut Lift, needed_by: &mut [usize], node: usize| {
        lift.join(order, node);
        for edge in graph.predecessors.get(node) {
            needed_by[edge.node] = load;
        }
    };
    // A wait for one scalar load is a wait for all, and for LDS too. So they go as far up as they can.
    let enough = if this.kind == Kind::Load(MemoryKind::Scalar) { u32::MAX } else { this.latency };
    let (mut lift, mut covered) = (Lift::default(), cycles_until_use(order, load));
    join(&mut lift, needed_by, load);
    let (mut plan, mut moved) =
        (Plan { members: Vec::new(), position: from, covered, partner: None, blocker: None }, 1);
    for position in (from.saturating_sub(MAX_DISTANCE)..from).rev() {
        let (node, other) = (order.nodes()[position], order.at(position));
        let is_load = matches!(other.kind, Kind::Load(_));
        if covered / 2 >= enough || (is_load && would_delay(this, lift.members.len(), other)) {
            break;
        } else if other.kind == this.kind && other.depth <= this.depth {
            (plan.position, plan.covered, plan.partner, moved) =
                (position + 1, covered, Some(node), lift.members.len());
            break;
        } else if needed_by[node] == load {
            match other.kind {
                Kind::Alu if lift.members.len() < MAX_MEMBERS => {
                    join(&mut lift, needed_by, node);
                    continue;
                }
                Kind::Store if other.depth + other.latency > this.depth => {
                    plan.blocker = Some(Blocker::MayAlias(other.id))
                }
                Kind::Barrier => plan.blocker = Some(Blocker::Barrier(other.id)),
                _ => {}
            }
            break;
        } else if let Err(file) = lift.pass(order, position, limits) {
            plan.blocker = Some(Blocker::Registers(file));
            break;
        }
        covered += other.cycles;
        let splits_clause = is_load && position > 0 && order.at(position - 1).kind == other.kind;
        if plan.covered < enough && !splits_clause {
            (plan.position, plan.covered, moved) = (position, covered, lift.members.len());
        }
    }
    lift.members.truncate(moved);
    Plan { members: lift.members, ..plan }
}

/// Whether a load that moves with so many instructions had better stay below an earlier one: since that can start while
/// it waits for its address, or takes longer and would have to wait for all those instructions.
fn would_delay(load: &Node, members: usize, earlier: &Node) -> bool {
    earlier.depth + earlier.latency <= load.depth
        || (earlier.latency > load.latency && earlier.depth <= load.depth && members > MAX_SHORT_ADDRESS)
}

/// Counts no further than to twice the load's latency.
fn cycles_until_use(order: &Order<'_>, load: usize) -> u32 {
    let users = order.graph.successors.get(load).iter().filter(|edge| edge.is_data);
    let first_use = users.map(|edge| order.position(edge.node)).min().unwrap_or(order.nodes().len());
    let mut cycles = 0;
    for position in (order.position(load) + 1..first_use).take(MAX_DISTANCE) {
        cycles += order.at(position).cycles;
        if cycles >= 2 * order.graph.nodes[load].latency {
            break;
        }
    }
    cycles
}

/// `members` start at `clause_end`. Moves all but their load above the clause, as far as they do not hold it up.
fn close_up_clause(order: &mut Order<'_>, members: &[usize], clause_end: usize, limits: Pressure) {
    let kind = order.graph.nodes[members[0]].kind;
    let length = (0..clause_end).rev().take(MAX_CLAUSE).take_while(|&position| order.at(position).kind == kind).count();
    let (start, depth) = (clause_end - length, order.at(clause_end - length).depth);
    for (to, &node) in (start..).zip(members[1..].iter().rev()) {
        let may_move = length < MAX_CLAUSE && order.graph.nodes[node].depth <= depth && order.is_ready_at(node, to);
        if !may_move || !order.try_to_lift(node, to, limits) {
            return;
        }
    }
}
