//! Finds one lane's segments at a time, by walking back from its reads.

use std::ops::Range;

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;

use super::{Reference, Segment, read_point, write_point};
use crate::graph::CfgAnalyses;
use crate::mir::{Block, InstId};

/// How many blocks the walks of a function may visit: at least, and for each of its instructions.
const MIN_VISITS: usize = 1 << 16;
const VISITS_PER_INSTRUCTION: usize = 8;
/// How many blocks a walk may visit once those are used up.
const MAX_SHORT_WALK: usize = 16;

/// What is known of a block for the lane in hand. A field holds if it equals the builder's stamp.
#[derive(Clone, Copy, Default)]
struct Marks {
    touched: u32,
    writes: u32,
    live_in: u32,
    live_out: u32,
}

pub(super) struct Builder<'a> {
    analyses: &'a CfgAnalyses,
    numbered: &'a [(PackedOption<InstId>, Block)],
    block_indices: &'a [Range<u32>],
    may_be_unwritten: bool,
    marks: Vec<Marks>,
    stamp: u32,
    /// The blocks where the lane is referenced or live, as positions in the order of the numbering.
    touched: Vec<u32>,
    work: Vec<Block>,
    /// A bit for each position, all clear between two lanes.
    sorting_bits: Vec<u64>,
    visits_left: usize,
    back_edges: Option<BackEdges>,
    pub segments: Vec<Segment>,
    pub value_count: u32,
}

impl<'a> Builder<'a> {
    pub fn new(
        analyses: &'a CfgAnalyses,
        numbered: &'a [(PackedOption<InstId>, Block)],
        block_indices: &'a [Range<u32>],
        may_be_unwritten: bool,
    ) -> Builder<'a> {
        Builder {
            analyses,
            numbered,
            block_indices,
            may_be_unwritten,
            marks: vec![Marks::default(); block_indices.len()],
            stamp: 0,
            touched: Vec::with_capacity(block_indices.len()),
            work: Vec::with_capacity(block_indices.len()),
            sorting_bits: vec![0; block_indices.len().div_ceil(64)],
            visits_left: MIN_VISITS.max(VISITS_PER_INSTRUCTION * numbered.len()),
            back_edges: None,
            segments: Vec::with_capacity(numbered.len()),
            value_count: 0,
        }
    }

    pub fn add_lane(&mut self, references: &[Reference], lane: u32) {
        let (first, last) = (&references[0], &references[references.len() - 1]);
        if first.writes & !first.reads & lane != 0 && self.block_of(first) == self.block_of(last) {
            let mut next_written = self.value_count;
            for reference in references {
                self.add_reference(reference, lane, &mut next_written);
            }
            self.value_count = next_written;
            return;
        }

        let (write_count, writing_blocks) = self.mark_references(references, lane);
        let is_exact = self.spread_backward();
        if !is_exact {
            self.mark_references(references, lane);
            self.mark_conservatively();
        }
        // If one block holds every write and lies on every path, other blocks see the value of its last write.
        let is_always_written = self.marks[self.analyses.cfg.entry().index()].live_in != self.stamp;
        let mut next_written = self.value_count;
        self.value_count += write_count;
        let shared_value = if writing_blocks == 1 && is_always_written { Some(self.value_count - 1) } else { None };

        let (first, mut upcoming, mut previous_end) = (self.segments.len(), references, None);
        for nth in 0..self.touched.len() {
            let block = self.analyses.loops.order()[self.touched[nth] as usize];
            let (marks, Range { start, end }) = (self.marks[block.index()], self.block_indices[block.index()].clone());
            if let Some(gap) = previous_end.replace(end).filter(|&gap| !is_exact && gap < start) {
                self.carry_over(first, gap..start, shared_value);
            }
            if marks.live_in == self.stamp {
                self.carry_over(first, start..start, shared_value);
            }
            while let [reference, later @ ..] = upcoming
                && reference.index < end
            {
                self.add_reference(reference, lane, &mut next_written);
                upcoming = later;
            }
            if marks.live_out == self.stamp
                && let Some(current) = self.segments.last_mut()
            {
                current.end = read_point(end);
            }
        }
    }

    fn block_of(&self, reference: &Reference) -> Block {
        self.numbered[reference.index as usize].1
    }

    fn add_reference(&mut self, reference: &Reference, lane: u32, next_written: &mut u32) {
        let mut start = reference.first_write_point();
        if reference.reads & lane != 0
            && let Some(current) = self.segments.last_mut()
        {
            // An early write in place ends the old value at once, so that no other operand can share its register.
            current.end = if reference.writes & lane != 0 { start } else { write_point(reference.index) };
            start = current.end;
        }
        if reference.writes & lane != 0 {
            self.segments.push(Segment { start, end: write_point(reference.index) + 1, value: *next_written });
            *next_written += 1;
        }
    }

    /// Adds a segment for a value that comes from earlier blocks. The lane's own segments start at `first`.
    fn carry_over(&mut self, first: usize, indices: Range<u32>, shared_value: Option<u32>) {
        let (start, end, value) =
            (read_point(indices.start), read_point(indices.end), shared_value.unwrap_or(self.value_count));
        self.value_count += u32::from(shared_value.is_none());
        match self.segments[first..].last_mut() {
            Some(last) if last.end == start && last.value == value => last.end = end,
            _ => self.segments.push(Segment { start, end, value }),
        }
    }

    /// Starts afresh. Returns how many instructions write the lane, and in how many blocks.
    fn mark_references(&mut self, references: &[Reference], lane: u32) -> (u32, u32) {
        self.stamp += 1;
        self.touched.clear();
        self.work.clear();
        let (mut write_count, mut writing_blocks) = (0, 0);
        for reference in references.iter().filter(|reference| (reference.reads | reference.writes) & lane != 0) {
            let (block, stamp) = (self.block_of(reference), self.stamp);
            let marks = self.touch(block);
            let is_exposed = reference.reads & lane != 0 && marks.writes != stamp && marks.live_in != stamp;
            if reference.writes & lane != 0 {
                write_count += 1;
                writing_blocks += u32::from(std::mem::replace(&mut marks.writes, stamp) != stamp);
            }
            if is_exposed {
                marks.live_in = stamp;
                self.work.push(block);
            }
        }
        (write_count, writing_blocks)
    }

    /// Returns false if it gave up.
    fn spread_backward(&mut self) -> bool {
        let (cfg, stamp, referenced) = (&*self.analyses.cfg, self.stamp, self.touched.len());
        let limit = MAX_SHORT_WALK * referenced + self.visits_left;
        while let Some(block) = self.work.pop() {
            for &before in cfg.predecessors(block).iter().filter(|&&before| cfg.is_reachable(before)) {
                let marks = self.touch(before);
                marks.live_out = stamp;
                if marks.writes != stamp && std::mem::replace(&mut marks.live_in, stamp) != stamp {
                    self.work.push(before);
                }
                if self.touched.len() > limit {
                    self.visits_left = 0;
                    return false;
                }
            }
        }
        self.visits_left = self.visits_left.saturating_sub(self.touched.len() - referenced);
        if self.touched.len() > referenced {
            self.sort_touched();
        }
        true
    }

    fn sort_touched(&mut self) {
        if self.sorting_bits.len() > 4 * self.touched.len() {
            return self.touched.sort_unstable();
        }
        for position in self.touched.drain(..) {
            self.sorting_bits[position as usize / 64] |= 1 << (position % 64);
        }
        for (nth, word) in (0..).zip(&mut self.sorting_bits) {
            while *word != 0 {
                self.touched.push(64 * nth + word.trailing_zeros());
                *word &= *word - 1;
            }
        }
    }

    /// Makes the lane live from the block that dominates its references to the last block that can lead back to one.
    fn mark_conservatively(&mut self) {
        let (CfgAnalyses { cfg, dominators, loops, .. }, stamp) = (self.analyses, self.stamp);
        let blocks = self.touched.iter().map(|&position| loops.order()[position as usize]);
        let mut start = blocks.reduce(|a, b| dominators.common(a, b)).unwrap_or(cfg.entry());
        let marks = self.marks[start.index()];
        if marks.live_in == stamp || (self.may_be_unwritten && marks.writes != stamp) {
            start = cfg.entry();
            if self.marks[start.index()].writes != stamp {
                self.marks[start.index()].live_in = stamp;
            }
        }
        let referenced = loops.position(start)..self.touched.last().copied().unwrap_or(0);
        let last = self.back_edges.get_or_insert_with(|| BackEdges::new(self.analyses)).last_reaching(referenced);
        self.touch(start);
        self.touch(loops.order()[last as usize]);
        self.sort_touched();
        for block in self.touched.iter().map(|&position| loops.order()[position as usize]) {
            let marks = &mut self.marks[block.index()];
            if block != start {
                marks.live_in = stamp;
            }
            if marks.live_in == stamp || marks.writes == stamp {
                marks.live_out = stamp;
            }
        }
    }

    fn touch(&mut self, block: Block) -> &mut Marks {
        let marks = &mut self.marks[block.index()];
        if std::mem::replace(&mut marks.touched, self.stamp) != self.stamp {
            self.touched.push(self.analyses.loops.position(block));
        }
        marks
    }
}

/// A tree of maxima over the positions of blocks, whose leaves are the last predecessor of each.
struct BackEdges(Vec<u32>);

impl BackEdges {
    fn new(CfgAnalyses { cfg, loops, .. }: &CfgAnalyses) -> BackEdges {
        let mut tree = vec![0; loops.order().len()];
        tree.extend(loops.order().iter().map(|&block| {
            let before = cfg.predecessors(block).iter().filter(|&&before| cfg.is_reachable(before));
            before.map(|&before| loops.position(before)).max().unwrap_or(0)
        }));
        for node in (1..loops.order().len()).rev() {
            tree[node] = tree[2 * node].max(tree[2 * node + 1]);
        }
        BackEdges(tree)
    }

    /// The last position from which a path leads to one of `start + 1..=end` without passing `start`.
    fn last_reaching(&self, Range { start, mut end }: Range<u32>) -> u32 {
        /// Loops nest, so one round does for them. Only cycles with several entries can form chains.
        const MAX_ROUNDS: usize = 4;
        let count = self.0.len() / 2;
        for _ in 0..MAX_ROUNDS {
            let (mut low, mut high, mut last) = (count + start as usize + 1, count + end as usize + 1, end);
            while low < high {
                last = last.max(self.0[low] * (low % 2) as u32).max(self.0[high - 1] * (high % 2) as u32);
                (low, high) = (low.div_ceil(2), high / 2);
            }
            if std::mem::replace(&mut end, last) == last {
                return end;
            }
        }
        count as u32 - 1
    }
}
