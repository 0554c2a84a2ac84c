//! The analyses of a function's control-flow graph, kept from pass to pass while the graph stays the same.

use std::cell::{RefCell, RefMut};
use std::rc::Rc;

use super::{Block, Edge, Function};
use crate::graph::{Cfg, Dominators, Frequencies, Loops};

/// The analyses that most passes want together.
pub(crate) struct Flow {
    pub cfg: Rc<Cfg>,
    pub dominators: Dominators,
    pub loops: Loops,
    pub frequencies: Frequencies,
}

impl Flow {
    /// The probability that the block is left for its nth successor.
    pub fn edge_probability(&self, from: Block, nth: usize) -> f32 {
        self.frequencies.probabilities(&self.cfg, from)[nth]
    }
}

/// Comparing the edges costs little, and spares every pass from saying when it has changed them.
#[derive(Clone, Default)]
pub(super) struct KnownFlow(RefCell<Known>);

#[derive(Clone, Default)]
struct Known {
    edges: Vec<(Block, Edge)>,
    cfg: Option<Rc<Cfg>>,
    flow: Option<Rc<Flow>>,
}

impl Function {
    /// A block that leaves the layout must lose its successors, or it would still count as a predecessor.
    pub fn cfg(&self) -> Rc<Cfg> {
        let make = || Cfg::new(self.blocks.len(), self.entry(), |block, out| out.extend(self.successors(block)));
        self.known().cfg.get_or_insert_with(|| Rc::new(make())).clone()
    }

    pub fn flow(&self) -> Rc<Flow> {
        let cfg = self.cfg();
        let make = || {
            let dominators = Dominators::new(&cfg);
            let loops = Loops::new(&cfg, &dominators);
            let frequencies = Frequencies::new(&cfg, &loops, &|block, nth| self[block].successors[nth].probability());
            Rc::new(Flow { cfg, dominators, loops, frequencies })
        };
        self.known_flow.0.borrow_mut().flow.get_or_insert_with(make).clone()
    }

    /// Forgets what no longer holds.
    fn known(&self) -> RefMut<'_, Known> {
        let mut known = self.known_flow.0.borrow_mut();
        let mut is_same =
            known.cfg.as_ref().is_some_and(|cfg| (cfg.block_count(), cfg.entry()) == (self.blocks.len(), self.entry()));
        let mut count = 0;
        for (block, data) in &self.blocks {
            for &edge in &data.successors {
                if known.edges.get(count) != Some(&(block, edge)) {
                    is_same = false;
                    known.edges.truncate(count);
                    known.edges.push((block, edge));
                }
                count += 1;
            }
        }
        if !is_same || count < known.edges.len() {
            known.edges.truncate(count);
            (known.cfg, known.flow) = (None, None);
        }
        known
    }
}
