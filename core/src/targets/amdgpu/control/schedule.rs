//! Where lanes may be waiting as a wave goes through its [`Order`], and so where it goes after each step.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::{Order, Position, Step};
use crate::graph::Loop;

/// Positions in ascending order.
type Set = SmallVec<[Position; 4]>;

/// Each place where lanes wait needs a mask, and there are registers for only a few thousand.
pub(crate) const MAX_WAITING: usize = 4096;

pub(crate) struct Schedule<'a> {
    pub order: &'a Order,
    /// Whether lanes reach the step at different times, or only some of those that came to a branch.
    pub is_masked: Vec<bool>,
    /// Where the wave goes if it finds no lane at the step.
    pub skips: Vec<Option<Position>>,
    /// Where the wave goes for each target of the step. After a divergent branch both are the same.
    pub routes: Vec<SmallVec<[Position; 2]>>,
    /// For each step, the later ones where lanes may be waiting when it starts.
    waiting: Vec<Set>,
    /// For each loop, where lanes may wait that have left it while others go on.
    escapes: Vec<Set>,
    has_grown: bool,
    /// Whether lanes wait at more than [`MAX_WAITING`] steps. Then the schedule is of no use.
    pub is_too_wide: bool,
}

impl<'a> Schedule<'a> {
    pub fn new(order: &'a Order) -> Schedule<'a> {
        let count = order.steps.len();
        Schedule {
            order,
            is_masked: vec![false; count],
            skips: vec![None; count],
            routes: vec![SmallVec::new(); count],
            waiting: vec![Set::new(); count],
            escapes: vec![Set::new(); order.loops.count()],
            has_grown: false,
            is_too_wide: false,
        }
    }

    /// Whether lanes may leave the loop on different trips.
    pub fn is_divergent(&self, this: Loop) -> bool {
        !self.escapes[this.index()].is_empty()
    }

    /// Whether anything was learnt since the last call. If so, all steps must be gone through again.
    pub fn take_growth(&mut self) -> bool {
        std::mem::take(&mut self.has_grown)
    }

    /// Goes through one step. Steps are taken in order.
    pub fn pass(&mut self, position: Position, branch_diverges: bool) {
        let order = self.order;
        let mut waiting = std::mem::take(&mut self.waiting[position]);
        let may_be_empty = self.is_masked[position] && !order.reconverges[position] && !waiting.is_empty();
        self.skips[position] = may_be_empty.then(|| self.hand_over(&waiting));
        if let Step::Block(block) = order.steps[position]
            && let Some(this) = order.loop_at(block)
        {
            unite(&mut waiting, &self.escapes[this.index()]);
        }
        self.routes[position].clear();
        let targets = &order.targets[position];
        for taken in targets.chunks(if branch_diverges { 2 } else { 1 }) {
            let mut all = waiting.clone();
            unite(&mut all, taken);
            let next = self.hand_over(&all);
            for &target in taken {
                if branch_diverges || target != next {
                    self.has_grown |= !std::mem::replace(&mut self.is_masked[target], true);
                    self.note_escape(position, target, next);
                }
                self.routes[position].push(next);
            }
        }
    }

    /// The first of the steps, which learns that lanes wait at the others.
    fn hand_over(&mut self, steps: &[Position]) -> Position {
        self.is_too_wide |= steps.len() > MAX_WAITING;
        if !self.is_too_wide {
            unite(&mut self.waiting[steps[0]], &steps[1..]);
        }
        steps[0]
    }

    fn note_escape(&mut self, from: Position, target: Position, next: Position) {
        let order = self.order;
        for this in std::iter::successors(order.loop_of(order.steps[from]), |&this| order.loops.parent(this)) {
            let latch = order.position(Step::Latch(this));
            if target <= latch {
                break;
            }
            let escapes = &mut self.escapes[this.index()];
            if next <= latch && escapes.binary_search(&target).is_err() {
                unite(escapes, &[target]);
                self.has_grown = true;
            }
        }
    }
}

/// `more` is ascending too, unless it has just one or two.
fn unite(set: &mut Set, more: &[Position]) {
    if more.len() > 2 {
        let mut fewer = std::mem::replace(set, Set::from_slice(more));
        fewer.retain(|position| more.binary_search(position).is_err());
        return fewer.iter().for_each(|&position| unite(set, &[position]));
    }
    for &position in more {
        if let Err(place) = set.binary_search(&position) {
            set.insert(place, position);
        }
    }
}
