//! Estimates of how often each block runs.

use cranelift_entity::EntityRef;

use super::{Block, Cfg, Loops};

/// How often each block runs for each time that the function does.
#[derive(Clone, Debug)]
pub(crate) struct Frequencies {
    of_blocks: Vec<f32>,
    /// For each edge, the probability that its block is left by it.
    probabilities: Vec<f32>,
}

/// The most trips that any loop is believed to make.
const MAX_TRIPS: f32 = 64.0;
/// Loops with deeper nests inside are not measured, which keeps the work linear.
const MAX_MEASURED_HEIGHT: u32 = 8;
const MAX_FREQUENCY: f32 = 1e12;
/// The weight of an edge that leaves a loop, against 1 for an edge that stays.
const EXIT_WEIGHT: f32 = 1.0 / 15.0;

impl Frequencies {
    /// `known` has an entry for each edge, block by block: its probability, where the input or a pass has given one.
    pub fn new(cfg: &Cfg, loops: &Loops, known: &[Option<f32>]) -> Frequencies {
        let mut probabilities = Vec::with_capacity(known.len());
        for block in (0..cfg.block_count()).map(Block::new) {
            let edges = cfg.successors.positions(block.index());
            for (&to, known) in cfg.successors(block).iter().zip(&known[edges.clone()]) {
                probabilities.push(known.unwrap_or_else(|| guessed_weight(loops, block, to)).max(1e-6));
            }
            let total: f32 = probabilities[edges.clone()].iter().sum();
            for probability in &mut probabilities[edges] {
                *probability /= total;
            }
        }
        let mut propagation = Propagation {
            cfg,
            probabilities: &probabilities,
            trips: vec![1.0; cfg.block_count()],
            frequency: vec![0.0; cfg.block_count()],
        };
        for this in loops.inner_first().filter(|&this| loops.height(this) <= MAX_MEASURED_HEIGHT) {
            let returning = propagation.spread(loops.blocks(this));
            propagation.trips[loops.header(this).index()] = 1.0 / (1.0 - returning).max(1.0 / MAX_TRIPS);
        }
        propagation.spread(loops.order());
        Frequencies { of_blocks: propagation.frequency, probabilities }
    }

    pub fn of(&self, block: Block) -> f32 {
        self.of_blocks[block.index()]
    }

    /// The probability of each of the block's successors.
    pub fn probabilities(&self, cfg: &Cfg, block: Block) -> &[f32] {
        &self.probabilities[cfg.successors.positions(block.index())]
    }
}

struct Propagation<'a> {
    cfg: &'a Cfg,
    probabilities: &'a [f32],
    /// For a loop's header, how often it runs each time that the loop is entered.
    trips: Vec<f32>,
    frequency: Vec<f32>,
}

impl Propagation<'_> {
    /// Sends one unit of flow from the first block through the others, and returns how much comes back to it.
    fn spread(&mut self, blocks: &[Block]) -> f32 {
        for block in blocks {
            self.frequency[block.index()] = 0.0;
        }
        self.frequency[blocks[0].index()] = 1.0;
        let mut returning = 0.0;
        for &block in blocks {
            let here = (self.frequency[block.index()] * self.trips[block.index()]).clamp(1e-6, MAX_FREQUENCY);
            self.frequency[block.index()] = here;
            let probabilities = &self.probabilities[self.cfg.successors.positions(block.index())];
            for (&to, probability) in self.cfg.successors(block).iter().zip(probabilities) {
                let share = here * probability;
                if to == blocks[0] {
                    returning += share;
                } else if self.cfg.rank(to) > self.cfg.rank(block) {
                    self.frequency[to.index()] += share;
                }
            }
        }
        returning
    }
}

fn guessed_weight(loops: &Loops, from: Block, to: Block) -> f32 {
    if loops.is_exit_edge(from, to) { EXIT_WEIGHT } else { 1.0 }
}
