//! The *thread frontier* of a node is the set of later nodes at which inactive lanes may be waiting when the wave
//! gets there. The frontiers say which nodes run under a mask, and where the wave goes after each.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::{BlockOrder, Node, Position};
use crate::graph::Loop;

/// Positions in ascending order.
type Set = SmallVec<[Position; 4]>;

/// Each node of a frontier needs a mask, and there are registers for only a few thousand.
pub(crate) const MAX_FRONTIER: usize = 4096;

pub(crate) struct ThreadFrontiers<'a> {
    pub order: &'a BlockOrder,
    /// Whether lanes reach the node at different times, or only some of those that came to a branch.
    pub is_masked: Vec<bool>,
    /// Where the wave goes if it finds no lane at the node.
    pub execz_targets: Vec<Option<Position>>,
    /// Where the wave goes for each target of the node. After a divergent branch both are the same.
    pub wave_successors: Vec<SmallVec<[Position; 2]>>,
    /// The frontier of each node.
    waiting: Vec<Set>,
    /// For each loop, where lanes may wait that have left it while others go on.
    divergent_exits: Vec<Set>,
    has_changed: bool,
    /// Whether lanes wait at more than [`MAX_FRONTIER`] nodes. The other results are then of no use.
    pub exceeds_limit: bool,
}

impl<'a> ThreadFrontiers<'a> {
    pub fn new(order: &'a BlockOrder) -> ThreadFrontiers<'a> {
        let count = order.nodes.len();
        ThreadFrontiers {
            order,
            is_masked: vec![false; count],
            execz_targets: vec![None; count],
            wave_successors: vec![SmallVec::new(); count],
            waiting: vec![Set::new(); count],
            divergent_exits: vec![Set::new(); order.loops.count()],
            has_changed: false,
            exceeds_limit: false,
        }
    }

    /// Whether lanes may leave the loop in different iterations.
    pub fn is_divergent(&self, this: Loop) -> bool {
        !self.divergent_exits[this.index()].is_empty()
    }

    /// Whether anything has changed since the last call. If so, all nodes must be visited again.
    pub fn take_changed(&mut self) -> bool {
        std::mem::take(&mut self.has_changed)
    }

    /// Nodes must be visited in order.
    pub fn visit(&mut self, position: Position, branch_diverges: bool) {
        let order = self.order;
        let mut waiting = std::mem::take(&mut self.waiting[position]);
        let may_be_empty = self.is_masked[position] && !order.reconverges[position] && !waiting.is_empty();
        self.execz_targets[position] = if may_be_empty { Some(self.continue_at_first(&waiting)) } else { None };
        if let Node::Block(block) = order.nodes[position]
            && let Some(this) = order.loop_at(block)
        {
            insert_all(&mut waiting, &self.divergent_exits[this.index()]);
        }
        self.wave_successors[position].clear();
        let targets = &order.targets[position];
        for taken in targets.chunks(if branch_diverges { 2 } else { 1 }) {
            let mut all = waiting.clone();
            insert_all(&mut all, taken);
            let next = self.continue_at_first(&all);
            for &target in taken {
                if branch_diverges || target != next {
                    self.has_changed |= !std::mem::replace(&mut self.is_masked[target], true);
                    self.record_divergent_exit(position, target, next);
                }
                self.wave_successors[position].push(next);
            }
        }
    }

    /// Returns the first of the nodes, and adds the others to its frontier.
    fn continue_at_first(&mut self, nodes: &[Position]) -> Position {
        self.exceeds_limit |= nodes.len() > MAX_FRONTIER;
        if !self.exceeds_limit {
            insert_all(&mut self.waiting[nodes[0]], &nodes[1..]);
        }
        nodes[0]
    }

    fn record_divergent_exit(&mut self, from: Position, target: Position, next: Position) {
        let order = self.order;
        for this in std::iter::successors(order.loop_of(order.nodes[from]), |&this| order.loops.parent(this)) {
            let latch = order.position(Node::Latch(this));
            if target <= latch {
                break;
            }
            let divergent_exits = &mut self.divergent_exits[this.index()];
            if next <= latch && divergent_exits.binary_search(&target).is_err() {
                insert_all(divergent_exits, &[target]);
                self.has_changed = true;
            }
        }
    }
}

/// `more` is ascending too, unless it has just one or two.
fn insert_all(set: &mut Set, more: &[Position]) {
    if more.len() > 2 {
        let mut fewer = std::mem::replace(set, Set::from_slice(more));
        fewer.retain(|position| more.binary_search(position).is_err());
        for position in fewer {
            insert_all(set, &[position]);
        }
        return;
    }
    for &position in more {
        if let Err(place) = set.binary_search(&position) {
            set.insert(place, position);
        }
    }
}
