//! Where each lane of each virtual register is live, as segments of a numbering of the function.
//!
//! Instruction `i` reads at point `2i` and writes at point `2i + 1`. A block's label takes a number too, so that no
//! block is empty, and the blocks of each loop have adjacent numbers.

use std::ops::Range;

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;

use crate::codegen::Flow;
use crate::codegen::lanes::{class_of, lane_count, lane_mask};
use crate::graph::Lists;
use crate::mir::{Block, Function, InstId, RegFlags, VReg};

pub(super) type Point = u32;

pub(super) fn read_point(index: u32) -> Point {
    2 * index
}

pub(super) fn write_point(index: u32) -> Point {
    2 * index + 1
}

/// The points `start..end`, over which a lane holds one value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Segment {
    pub start: Point,
    pub end: Point,
    /// Where two segments with the same number overlap, they hold the same bits.
    pub value: u32,
}

/// What one instruction does with a register. The masks have a bit for each lane.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mention {
    pub index: u32,
    pub reads: u32,
    pub writes: u32,
    pub early_clobber: bool,
}

impl Mention {
    pub fn first_write_point(&self) -> Point {
        if self.early_clobber { read_point(self.index) } else { write_point(self.index) }
    }
}

pub(super) struct Liveness {
    /// For each number, the instruction (none for a label) and its block.
    numbered: Vec<(PackedOption<InstId>, Block)>,
    block_indices: Vec<Range<u32>>,
    mentions: Lists<Mention>,
    first_lanes: Vec<u32>,
    lane_starts: Vec<u32>,
    segments: Vec<Segment>,
    value_count: u32,
}

impl Liveness {
    pub fn new(func: &Function, flow: &Flow) -> Liveness {
        let mut numbered = Vec::with_capacity(func.inst_capacity() + func.layout.len());
        let mut block_indices = vec![0..0; func.blocks.len()];
        let mut mentions: Vec<(u32, Mention)> = Vec::with_capacity(3 * func.inst_capacity());
        for &block in flow.loops.order() {
            let start = numbered.len() as u32;
            numbered.push((None.into(), block));
            for id in func.insts(block) {
                add_mentions(func, id, numbered.len() as u32, &mut mentions);
                numbered.push((id.into(), block));
            }
            block_indices[block.index()] = start..numbered.len() as u32;
        }
        let mentions = Lists::group(func.vregs.len(), &mentions);

        let mut builder = Builder {
            flow,
            numbered: &numbered,
            block_indices: &block_indices,
            marks: vec![Marks::default(); func.blocks.len()],
            stamp: 0,
            touched: Vec::new(),
            work: Vec::new(),
            segments: Vec::with_capacity(2 * func.vregs.len()),
            value_count: 0,
        };
        let (mut first_lanes, mut lane_starts) = (Vec::with_capacity(func.vregs.len() + 1), vec![0]);
        for reg in func.vregs.keys() {
            first_lanes.push(lane_starts.len() as u32 - 1);
            let mentions = mentions.get(reg.index());
            let lanes = if mentions.is_empty() { 0 } else { lane_count(func.isa, class_of(func, reg)) };
            for lane in 0..lanes {
                builder.add_lane(mentions, 1 << lane);
                lane_starts.push(builder.segments.len() as u32);
            }
        }
        first_lanes.push(lane_starts.len() as u32 - 1);
        let Builder { segments, value_count, .. } = builder;
        Liveness { numbered, block_indices, mentions, first_lanes, lane_starts, segments, value_count }
    }

    pub fn index_count(&self) -> u32 {
        self.numbered.len() as u32
    }

    pub fn value_count(&self) -> u32 {
        self.value_count
    }

    /// None for a label.
    pub fn inst_at(&self, index: u32) -> Option<InstId> {
        self.numbered[index as usize].0.expand()
    }

    pub fn block_at(&self, index: u32) -> Block {
        self.numbered[index as usize].1
    }

    /// The numbers of the block's label and instructions.
    pub fn indices(&self, block: Block) -> Range<u32> {
        self.block_indices[block.index()].clone()
    }

    /// In the order of the numbering.
    pub fn mentions(&self, reg: VReg) -> &[Mention] {
        self.mentions.get(reg.index())
    }

    /// 0 for a register that is never mentioned.
    pub fn lane_count(&self, reg: VReg) -> u32 {
        self.first_lanes[reg.index() + 1] - self.first_lanes[reg.index()]
    }

    /// Sorted, and apart from each other.
    pub fn segments(&self, reg: VReg, lane: u32) -> &[Segment] {
        let lane = (self.first_lanes[reg.index()] + lane) as usize;
        &self.segments[self.lane_starts[lane] as usize..self.lane_starts[lane + 1] as usize]
    }

    /// Whether any lane is live.
    pub fn is_live(&self, reg: VReg, point: Point) -> bool {
        (0..self.lane_count(reg)).any(|lane| segment_at(self.segments(reg, lane), point).is_some())
    }
}

pub(super) fn segment_at(segments: &[Segment], point: Point) -> Option<&Segment> {
    segments.get(segments.partition_point(|segment| segment.end <= point)).filter(|segment| segment.start <= point)
}

fn add_mentions(func: &Function, id: InstId, index: u32, mentions: &mut Vec<(u32, Mention)>) {
    let first = mentions.len();
    for operand in func[id].regs() {
        let Some(reg) = operand.reg.virt() else { continue };
        let known = mentions[first..].iter().position(|(other, _)| *other == reg.as_u32());
        let position = known.map_or(mentions.len(), |known| first + known);
        if known.is_none() {
            mentions.push((reg.as_u32(), Mention { index, reads: 0, writes: 0, early_clobber: false }));
        }
        let mention = &mut mentions[position].1;
        if operand.is_def() {
            mention.writes |= lane_mask(func.isa, operand);
            mention.early_clobber |= operand.flags.contains(RegFlags::EARLY_CLOBBER);
        } else if operand.reads() {
            mention.reads |= lane_mask(func.isa, operand);
        }
    }
}

/// What is known of a block for the lane in hand. A field holds if it equals the builder's stamp.
#[derive(Clone, Copy, Default)]
struct Marks {
    touched: u32,
    writes: u32,
    live_in: u32,
    live_out: u32,
}

/// Finds one lane's segments at a time by walking back from its reads, so the work follows the size of the answer.
struct Builder<'a> {
    flow: &'a Flow,
    numbered: &'a [(PackedOption<InstId>, Block)],
    block_indices: &'a [Range<u32>],
    marks: Vec<Marks>,
    stamp: u32,
    /// The labels of the blocks where the lane is mentioned or live.
    touched: Vec<u32>,
    work: Vec<Block>,
    segments: Vec<Segment>,
    value_count: u32,
}

impl Builder<'_> {
    fn add_lane(&mut self, mentions: &[Mention], lane: u32) {
        self.stamp += 1;
        self.touched.clear();
        let relevant = mentions.iter().filter(|mention| (mention.reads | mention.writes) & lane != 0);
        let (mut write_count, mut writing_blocks) = (0, 0);
        for mention in relevant.clone() {
            let block = self.numbered[mention.index as usize].1;
            self.touch(block);
            let marks = &mut self.marks[block.index()];
            if mention.reads & lane != 0 && marks.writes != self.stamp && marks.live_in != self.stamp {
                marks.live_in = self.stamp;
                self.work.push(block);
            }
            if mention.writes & lane != 0 {
                write_count += 1;
                writing_blocks += u32::from(std::mem::replace(&mut marks.writes, self.stamp) != self.stamp);
            }
        }
        self.spread_backward();

        // If one block holds every write and lies on every path, other blocks see the value of its last write.
        let is_always_written = self.marks[self.flow.cfg.entry().index()].live_in != self.stamp;
        let mut next_written = self.value_count;
        self.value_count += write_count;
        let shared_value = (writing_blocks == 1 && is_always_written).then(|| self.value_count - 1);

        let first = self.segments.len();
        let mut upcoming = relevant.peekable();
        for &label in &self.touched {
            let block = self.numbered[label as usize].1;
            let (marks, end) = (self.marks[block.index()], self.block_indices[block.index()].end);
            if marks.live_in == self.stamp {
                let value = shared_value.unwrap_or(self.value_count);
                self.value_count += u32::from(shared_value.is_none());
                let start = read_point(label);
                if !self.segments[first..].last().is_some_and(|last| last.end == start && last.value == value) {
                    self.segments.push(Segment { start, end: start, value });
                }
            }
            while let Some(mention) = upcoming.next_if(|mention| mention.index < end) {
                let mut start = mention.first_write_point();
                if let Some(current) = self.segments.last_mut().filter(|_| mention.reads & lane != 0) {
                    current.end = write_point(mention.index);
                    start = current.end;
                }
                if mention.writes & lane != 0 {
                    self.segments.push(Segment { start, end: write_point(mention.index) + 1, value: next_written });
                    next_written += 1;
                }
            }
            if let Some(current) = self.segments.last_mut().filter(|_| marks.live_out == self.stamp) {
                current.end = read_point(end);
            }
        }
    }

    fn spread_backward(&mut self) {
        if self.work.is_empty() {
            return;
        }
        let cfg = &self.flow.cfg;
        while let Some(block) = self.work.pop() {
            for &before in cfg.predecessors(block).iter().filter(|&&before| cfg.is_reachable(before)) {
                self.touch(before);
                let marks = &mut self.marks[before.index()];
                marks.live_out = self.stamp;
                if marks.writes != self.stamp && marks.live_in != self.stamp {
                    marks.live_in = self.stamp;
                    self.work.push(before);
                }
            }
        }
        self.touched.sort_unstable();
    }

    fn touch(&mut self, block: Block) {
        if std::mem::replace(&mut self.marks[block.index()].touched, self.stamp) != self.stamp {
            self.touched.push(self.block_indices[block.index()].start);
        }
    }
}
