//! Intervals: the stretches of a virtual register's life that each get one physical register, and how they split.
//!
//! A register that does not fit gets a home, and its interval splits into smaller ones: one for each loop that
//! mentions it, and one for each run of mentions in a block. Those can split again. Outside its intervals the value
//! is at home, so each interval loads and stores for itself and no two need to agree.

use std::ops::Range;

use super::liveness::{Liveness, Mention, Point, read_point, write_point};
use crate::graph::{CfgAnalyses, Loop};
use crate::mir::{Block, Function, OpFlags, PhysReg, VReg};

/// Points at which an interval needs one lane of its register.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stretch {
    pub lane: u32,
    pub start: Point,
    pub end: Point,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Scope {
    /// The register's whole life.
    Whole,
    Loop(Loop),
    /// From the first mention to the last, within one block.
    Run,
}

#[derive(Clone, Debug)]
pub(super) struct Interval {
    pub reg: VReg,
    pub scope: Scope,
    /// Positions among the register's mentions.
    pub mentions: Range<u32>,
    /// Positions in [`Intervals::stretches`].
    stretches: Range<u32>,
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
/// A longer run is cut in the middle, since looking for its widest gap again and again would take quadratic time.
const LONG_RUN: usize = 16;
/// A loop with more levels inside it gets no interval, or each value of a deep nest would be split once per level.
const TALL_LOOP: u32 = 8;

pub(super) struct Intervals<'a> {
    pub analyses: &'a CfgAnalyses,
    pub liveness: &'a Liveness,
    pub list: Vec<Interval>,
    stretches: Vec<Stretch>,
}

impl<'a> Intervals<'a> {
    pub fn new(analyses: &'a CfgAnalyses, liveness: &'a Liveness) -> Intervals<'a> {
        Intervals {
            analyses,
            liveness,
            list: Vec::new(),
            stretches: Vec::with_capacity(liveness.index_count() as usize),
        }
    }

    pub fn stretches(&self, interval: &Interval) -> &[Stretch] {
        &self.stretches[interval.stretches.start as usize..interval.stretches.end as usize]
    }

    pub fn mentions(&self, interval: &Interval) -> &'a [Mention] {
        &self.liveness.mentions(interval.reg)[interval.mentions.start as usize..interval.mentions.end as usize]
    }

    pub fn frequency(&self, index: u32) -> f32 {
        self.analyses.frequencies.of(self.liveness.block_at(index))
    }

    /// `is_cheap` says that the value can be made again instead of loaded.
    pub fn add_whole(&mut self, reg: VReg, is_cheap: bool) {
        let first = self.stretches.len();
        self.add_live_stretches(reg, 0..Point::MAX);
        self.finish(reg, Scope::Whole, 0..self.liveness.mentions(reg).len(), first, is_cheap);
    }

    /// Adds the intervals that take the place of one. `calls` are the numbers of the function's calls.
    pub fn split(&mut self, func: &Function, whole: usize, calls: &[u32], into_single_mentions: bool, is_cheap: bool) {
        let Interval { reg, scope, .. } = self.list[whole];
        let (mentions, base) = (self.mentions(&self.list[whole]), self.list[whole].mentions.start as usize);
        if scope == Scope::Run {
            let gap = |&nth: &usize| mentions[nth].index - mentions[nth - 1].index;
            let widest = (1..mentions.len()).filter(|_| mentions.len() <= LONG_RUN).max_by_key(gap);
            let cut = base + widest.unwrap_or(mentions.len() / 2);
            self.add_run(reg, base..cut, is_cheap);
            return self.add_run(reg, cut..base + mentions.len(), is_cheap);
        }
        let around = if let Scope::Loop(around) = scope { Some(around) } else { None };
        let mut first = 0;
        while let Some(mention) = mentions.get(first) {
            let block = self.liveness.block_at(mention.index);
            let inner = self.loop_inside(around, block).filter(|_| !into_single_mentions);
            let end = match inner {
                Some(inner) => self.loop_points(inner).end / 2,
                None if into_single_mentions => mention.index + 1,
                None => {
                    let call = calls.get(calls.partition_point(|&call| call < mention.index));
                    self.liveness.indices(block).end.min(call.map_or(u32::MAX, |call| call + 1))
                }
            };
            let after = first + mentions[first..].partition_point(|mention| mention.index < end);
            match inner {
                Some(inner) => self.add_loop(func, reg, inner, base + first..base + after, is_cheap),
                None => self.add_run(reg, base + first..base + after, is_cheap),
            }
            first = after;
        }
    }

    /// The largest loop inside `around` that holds `block`, and is not too tall.
    fn loop_inside(&self, around: Option<Loop>, block: Block) -> Option<Loop> {
        let loops = &self.analyses.loops;
        let outward = std::iter::successors(loops.innermost(block), |&this| loops.parent(this));
        outward.take_while(|&this| Some(this) != around && loops.height(this) <= TALL_LOOP).last()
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

    /// Whether a run must load its value before its first mention.
    pub fn loads_before(&self, reg: VReg, first: &Mention) -> bool {
        self.liveness.is_live(reg, read_point(first.index) - 1)
    }

    fn add_loop(&mut self, func: &Function, reg: VReg, this: Loop, mentions: Range<usize>, is_cheap: bool) {
        let first = self.stretches.len();
        self.add_live_stretches(reg, self.loop_points(this));
        for entry in self.loading_entries(reg, this) {
            let end = self.liveness.indices(entry).end;
            let ending = func.insts_backward(entry).take_while(|&id| func.effects(id).contains(OpFlags::TERMINATOR));
            self.add_all_lanes(reg, read_point(end - ending.count().max(1) as u32)..read_point(end));
        }
        self.finish(reg, Scope::Loop(this), mentions, first, is_cheap);
    }

    fn add_run(&mut self, reg: VReg, mentions: Range<usize>, is_cheap: bool) {
        let all = self.liveness.mentions(reg);
        let (first, last) = (&all[mentions.start], &all[mentions.end - 1]);
        let only_writes = first.writes != 0 && !self.loads_before(reg, first);
        let start = if only_writes { first.first_write_point() } else { read_point(first.index) };
        let first_stretch = self.stretches.len();
        self.add_all_lanes(reg, start..write_point(last.index) + u32::from(last.writes != 0));
        self.finish(reg, Scope::Run, mentions, first_stretch, is_cheap);
    }

    fn add_all_lanes(&mut self, reg: VReg, Range { start, end }: Range<Point>) {
        self.stretches.extend((0..self.liveness.lane_count(reg)).map(|lane| Stretch { lane, start, end }));
    }

    fn add_live_stretches(&mut self, reg: VReg, within: Range<Point>) {
        for lane in 0..self.liveness.lane_count(reg) {
            let first = self.stretches.len();
            let segments = self.liveness.segments(reg, lane);
            let later = &segments[segments.partition_point(|segment| segment.end <= within.start)..];
            for segment in later.iter().take_while(|segment| segment.start < within.end) {
                let (start, end) = (segment.start.max(within.start), segment.end.min(within.end));
                match self.stretches[first..].last_mut() {
                    Some(last) if last.end == start => last.end = end,
                    _ => self.stretches.push(Stretch { lane, start, end }),
                }
            }
        }
    }

    fn finish(&mut self, reg: VReg, scope: Scope, mentions: Range<usize>, first_stretch: usize, is_cheap: bool) {
        let (mut size, mut extent) = (0, Range { start: Point::MAX, end: 0 });
        for stretch in &self.stretches[first_stretch..] {
            size += stretch.end - stretch.start;
            extent = extent.start.min(stretch.start)..extent.end.max(stretch.end);
        }
        let accesses = |mention: &Mention| f32::from(u8::from(mention.reads != 0) + u8::from(mention.writes != 0));
        let own = &self.liveness.mentions(reg)[mentions.clone()];
        let cost: f32 = own.iter().map(|mention| accesses(mention) * self.frequency(mention.index)).sum();
        let weight = match scope {
            Scope::Run if own.len() == 1 => f32::INFINITY,
            _ => cost * if is_cheap { 0.5 } else { 1.0 } / (size as f32 + SIZE_BIAS),
        };
        let mentions = mentions.start as u32..mentions.end as u32;
        let stretches = first_stretch as u32..self.stretches.len() as u32;
        self.list.push(Interval { reg, scope, mentions, stretches, extent, size, weight, assigned: None });
    }
}
