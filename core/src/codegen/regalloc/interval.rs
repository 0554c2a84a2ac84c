//! Live intervals: the parts of a virtual register's life that each get one physical register, and how they split.
//!
//! A register that does not fit gets a spill slot, and its interval splits into smaller ones: one for each loop that
//! refers to it, and a local one for each series of references in a block. Those can split again. Outside its intervals
//! the value is in its slot, so each interval reloads and spills for itself, and no two need to agree.

use std::ops::Range;

use super::liveness::{Liveness, Point, Reference, read_point, write_point};
use crate::graph::{CfgAnalyses, Loop};
use crate::mir::{Block, Function, OpFlags, PhysReg, VReg};

/// Points at which an interval needs one lane of its register.
#[derive(Clone, Copy, Debug)]
pub(super) struct LaneRange {
    pub lane: u32,
    pub start: Point,
    pub end: Point,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Scope {
    /// The register's whole life.
    Whole,
    Loop(Loop),
    /// From the first reference to the last, within one block.
    Local,
}

#[derive(Clone, Debug)]
pub(super) struct Interval {
    pub reg: VReg,
    pub scope: Scope,
    /// Positions among the register's references.
    pub references: Range<u32>,
    /// Positions in [`Intervals::ranges`].
    ranges: Range<u32>,
    /// The first point, and the one after the last.
    pub extent: Range<Point>,
    /// How many points it covers.
    pub size: u32,
    /// What it would cost to split it, for each point that it holds.
    pub weight: f32,
    pub assigned: Option<PhysReg>,
}

/// Keeps short intervals from outweighing all others by their shortness alone.
const SIZE_BIAS: f32 = 40.0;
/// A local interval with more references is cut in the middle, since looking for its widest gap again and again would
/// take quadratic time.
const MAX_SEARCHED_REFERENCES: usize = 16;
/// A loop with more levels inside it gets no interval, or each value of a deep nest would be split once per level.
const MAX_LOOP_HEIGHT: u32 = 8;

pub(super) struct Intervals<'a> {
    pub analyses: &'a CfgAnalyses,
    pub liveness: &'a Liveness,
    pub list: Vec<Interval>,
    ranges: Vec<LaneRange>,
}

impl<'a> Intervals<'a> {
    pub fn new(analyses: &'a CfgAnalyses, liveness: &'a Liveness) -> Intervals<'a> {
        Intervals { analyses, liveness, list: Vec::new(), ranges: Vec::with_capacity(liveness.index_count() as usize) }
    }

    pub fn ranges(&self, interval: &Interval) -> &[LaneRange] {
        &self.ranges[interval.ranges.start as usize..interval.ranges.end as usize]
    }

    pub fn references(&self, interval: &Interval) -> &'a [Reference] {
        &self.liveness.references(interval.reg)[interval.references.start as usize..interval.references.end as usize]
    }

    pub fn frequency(&self, index: u32) -> f32 {
        self.analyses.frequencies.of(self.liveness.block_at(index))
    }

    /// An interval that is rematerializable weighs less, since splitting it needs no memory.
    pub fn add_whole(&mut self, reg: VReg, is_rematerializable: bool) {
        let first = self.ranges.len();
        self.add_live_ranges(reg, 0..Point::MAX);
        self.finish(reg, Scope::Whole, 0..self.liveness.references(reg).len(), first, is_rematerializable);
    }

    /// Adds the intervals that take the place of one. `calls` are the numbers of the function's calls.
    pub fn split(
        &mut self,
        func: &Function,
        whole: usize,
        calls: &[u32],
        into_single_references: bool,
        is_rematerializable: bool,
    ) {
        let Interval { reg, scope, .. } = self.list[whole];
        let (references, base) = (self.references(&self.list[whole]), self.list[whole].references.start as usize);
        if scope == Scope::Local {
            let gap = |&nth: &usize| references[nth].index - references[nth - 1].index;
            let widest =
                if references.len() <= MAX_SEARCHED_REFERENCES { (1..references.len()).max_by_key(gap) } else { None };
            let cut = base + widest.unwrap_or(references.len() / 2);
            self.add_local(reg, base..cut, is_rematerializable);
            return self.add_local(reg, cut..base + references.len(), is_rematerializable);
        }
        let around = if let Scope::Loop(around) = scope { Some(around) } else { None };
        let mut first = 0;
        while let Some(reference) = references.get(first) {
            let block = self.liveness.block_at(reference.index);
            let inner = if into_single_references { None } else { self.loop_inside(around, block) };
            let end = match inner {
                Some(inner) => self.loop_points(inner).end / 2,
                None if into_single_references => reference.index + 1,
                None => {
                    let call = calls.get(calls.partition_point(|&call| call < reference.index));
                    self.liveness.indices(block).end.min(call.map_or(u32::MAX, |call| call + 1))
                }
            };
            let after = first + references[first..].partition_point(|reference| reference.index < end);
            match inner {
                Some(inner) => self.add_loop(func, reg, inner, base + first..base + after, is_rematerializable),
                None => self.add_local(reg, base + first..base + after, is_rematerializable),
            }
            first = after;
        }
    }

    /// The largest loop inside `around` that holds `block`, and is not too tall.
    fn loop_inside(&self, around: Option<Loop>, block: Block) -> Option<Loop> {
        let loops = &self.analyses.loops;
        let outward = std::iter::successors(loops.innermost(block), |&this| loops.parent(this));
        outward.take_while(|&this| Some(this) != around && loops.height(this) <= MAX_LOOP_HEIGHT).last()
    }

    fn loop_points(&self, this: Loop) -> Range<Point> {
        let blocks = self.analyses.loops.blocks(this);
        let [first, last] = [blocks[0], blocks[blocks.len() - 1]].map(|block| self.liveness.indices(block));
        read_point(first.start)..read_point(last.end)
    }

    /// The blocks at whose end a loop's interval must load its value.
    pub fn loading_entries(&self, reg: VReg, this: Loop) -> impl Iterator<Item = Block> + use<'a> {
        let CfgAnalyses { cfg, loops, .. } = self.analyses;
        let is_live = self.liveness.is_live(reg, self.loop_points(this).start);
        let before = cfg.predecessors(loops.header(this)).iter().copied();
        before.filter(move |&block| is_live && cfg.is_reachable(block) && !loops.contains(this, block))
    }

    /// Whether a local interval must load its value before its first reference.
    pub fn loads_before(&self, reg: VReg, first: &Reference) -> bool {
        self.liveness.is_live(reg, read_point(first.index) - 1)
    }

    fn add_loop(
        &mut self,
        func: &Function,
        reg: VReg,
        this: Loop,
        references: Range<usize>,
        is_rematerializable: bool,
    ) {
        let first = self.ranges.len();
        self.add_live_ranges(reg, self.loop_points(this));
        for entry in self.loading_entries(reg, this) {
            let end = self.liveness.indices(entry).end;
            let ending = func.insts_backward(entry).take_while(|&id| func.effects(id).contains(OpFlags::TERMINATOR));
            self.add_all_lanes(reg, read_point(end - ending.count().max(1) as u32)..read_point(end));
        }
        self.finish(reg, Scope::Loop(this), references, first, is_rematerializable);
    }

    fn add_local(&mut self, reg: VReg, references: Range<usize>, is_rematerializable: bool) {
        let all = self.liveness.references(reg);
        let (first, last) = (&all[references.start], &all[references.end - 1]);
        let only_writes = first.writes != 0 && !self.loads_before(reg, first);
        let start = if only_writes { first.first_write_point() } else { read_point(first.index) };
        let first_range = self.ranges.len();
        self.add_all_lanes(reg, start..write_point(last.index) + u32::from(last.writes != 0));
        self.finish(reg, Scope::Local, references, first_range, is_rematerializable);
    }

    fn add_all_lanes(&mut self, reg: VReg, Range { start, end }: Range<Point>) {
        self.ranges.extend((0..self.liveness.lane_count(reg)).map(|lane| LaneRange { lane, start, end }));
    }

    fn add_live_ranges(&mut self, reg: VReg, within: Range<Point>) {
        for lane in 0..self.liveness.lane_count(reg) {
            let first = self.ranges.len();
            let segments = self.liveness.segments(reg, lane);
            let later = &segments[segments.partition_point(|segment| segment.end <= within.start)..];
            for segment in later.iter().take_while(|segment| segment.start < within.end) {
                let (start, end) = (segment.start.max(within.start), segment.end.min(within.end));
                match self.ranges[first..].last_mut() {
                    Some(last) if last.end == start => last.end = end,
                    _ => self.ranges.push(LaneRange { lane, start, end }),
                }
            }
        }
    }

    fn finish(
        &mut self,
        reg: VReg,
        scope: Scope,
        references: Range<usize>,
        first_range: usize,
        is_rematerializable: bool,
    ) {
        let (mut size, mut extent) = (0, Range { start: Point::MAX, end: 0 });
        for range in &self.ranges[first_range..] {
            size += range.end - range.start;
            extent = extent.start.min(range.start)..extent.end.max(range.end);
        }
        let accesses =
            |reference: &Reference| f32::from(u8::from(reference.reads != 0) + u8::from(reference.writes != 0));
        let own = &self.liveness.references(reg)[references.clone()];
        let cost: f32 = own.iter().map(|reference| accesses(reference) * self.frequency(reference.index)).sum();
        let weight = match scope {
            Scope::Local if own.len() == 1 => f32::INFINITY,
            _ => cost * if is_rematerializable { 0.5 } else { 1.0 } / (size as f32 + SIZE_BIAS),
        };
        let references = references.start as u32..references.end as u32;
        let ranges = first_range as u32..self.ranges.len() as u32;
        self.list.push(Interval { reg, scope, references, ranges, extent, size, weight, assigned: None });
    }
}
