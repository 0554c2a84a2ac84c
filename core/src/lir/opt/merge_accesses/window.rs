//! The latest loads and stores of a block, among which a new one looks for a partner.

use smallvec::SmallVec;

use crate::lir::opt::memory::Location;
use crate::lir::{Function, Op, Value};

pub(super) const MAX_WINDOW: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Seen {
    pub node: Value,
    pub location: Location,
    /// Where it stands in its block's body.
    pub position: usize,
}

#[derive(Default)]
pub(super) struct Window {
    /// The oldest comes first.
    pub seen: SmallVec<[Seen; MAX_WINDOW]>,
}

impl Window {
    pub fn push(&mut self, access: Seen) {
        if self.seen.len() == MAX_WINDOW {
            self.seen.remove(0);
        }
        self.seen.push(access);
    }
}

pub(super) fn is_store(func: &Function, node: Value) -> bool {
    matches!(func.op(node), Op::Store(_))
}
