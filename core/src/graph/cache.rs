//! Keeps a function's control-flow graph and its analyses from pass to pass, while its edges stay the same.
//!
//! Comparing the edges costs little, and spares every pass from saying when it has changed them.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cranelift_entity::EntityRef;

use super::{Block, Cfg, Dominators, Frequencies, Loops};

/// A function of any IR, seen as its blocks and edges.
pub(crate) trait ControlFlow {
    fn block_count(&self) -> usize;

    fn entry_block(&self) -> Block;

    /// The successors of a block, each with its probability where that is known.
    fn edges(&self, from: Block) -> impl ExactSizeIterator<Item = (Block, Option<f32>)>;
}

/// The analyses that most passes want together.
#[derive(Clone)]
pub(crate) struct CfgAnalyses {
    pub cfg: Arc<Cfg>,
    pub dominators: Dominators,
    pub loops: Loops,
    pub frequencies: Frequencies,
}

impl CfgAnalyses {
    /// The probability that the block is left for its nth successor.
    pub fn edge_probability(&self, from: Block, nth: usize) -> f32 {
        self.frequencies.probabilities(&self.cfg, from)[nth]
    }
}

/// No two threads use one. It has a lock because the public `Compiler` keeps functions, and is `Sync`.
#[derive(Default)]
pub(crate) struct CfgCache(Mutex<Cached>);

impl Clone for CfgCache {
    fn clone(&self) -> CfgCache {
        CfgCache(Mutex::new(self.lock().clone()))
    }
}

#[derive(Clone, Default)]
struct Cached {
    /// One for each edge of `cfg`, by its source block and in the order of that block's successors.
    probabilities: Vec<Option<f32>>,
    cfg: Option<Arc<Cfg>>,
    analyses: Option<Arc<CfgAnalyses>>,
    has_stale_frequencies: bool,
}

impl CfgCache {
    pub fn cfg(&self, func: &impl ControlFlow) -> Arc<Cfg> {
        self.lock().cfg(func)
    }

    pub fn analyses(&self, func: &impl ControlFlow) -> Arc<CfgAnalyses> {
        let mut cached = self.lock();
        let cfg = cached.cfg(func);
        cached.analyses(cfg)
    }

    fn lock(&self) -> MutexGuard<'_, Cached> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Cached {
    fn cfg(&mut self, func: &impl ControlFlow) -> Arc<Cfg> {
        if let Some(cfg) = self.cfg.clone()
            && self.update_probabilities(&cfg, func)
        {
            return cfg;
        }
        self.analyses = None;
        self.probabilities.clear();
        let cfg = Cfg::new(func.block_count(), func.entry_block(), |from, successors| {
            for (to, probability) in func.edges(from) {
                successors.push(to);
                self.probabilities.push(probability);
            }
        });
        self.cfg.insert(Arc::new(cfg)).clone()
    }

    /// Returns false if the blocks or the edges themselves are no longer those of `cfg`.
    fn update_probabilities(&mut self, cfg: &Cfg, func: &impl ControlFlow) -> bool {
        if (cfg.block_count(), cfg.entry()) != (func.block_count(), func.entry_block()) {
            return false;
        }
        let mut known = cfg.successors.items.iter().zip(&mut self.probabilities);
        for (from, ends) in cfg.successors.starts.windows(2).enumerate() {
            let edges = func.edges(Block::new(from));
            if edges.len() != (ends[1] - ends[0]) as usize {
                return false;
            }
            for ((to, probability), (&known_to, known_probability)) in edges.zip(&mut known) {
                if to != known_to {
                    return false;
                } else if probability != *known_probability {
                    (*known_probability, self.has_stale_frequencies) = (probability, true);
                }
            }
        }
        true
    }

    fn analyses(&mut self, cfg: Arc<Cfg>) -> Arc<CfgAnalyses> {
        let has_stale_frequencies = std::mem::take(&mut self.has_stale_frequencies);
        if let Some(analyses) = &mut self.analyses {
            if has_stale_frequencies {
                Arc::make_mut(analyses).frequencies = Frequencies::new(&cfg, &analyses.loops, &self.probabilities);
            }
            return analyses.clone();
        }
        let dominators = Dominators::new(&cfg);
        let loops = Loops::new(&cfg, &dominators);
        let frequencies = Frequencies::new(&cfg, &loops, &self.probabilities);
        self.analyses.insert(Arc::new(CfgAnalyses { cfg, dominators, loops, frequencies })).clone()
    }
}
