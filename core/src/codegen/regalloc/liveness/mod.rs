//! Where each lane of each virtual register is live, as segments of a numbering of the function.
//!
//! Instruction `i` reads at point `2i` and writes at point `2i + 1`. A block's label takes a number too, so that no
//! block is empty, and the blocks of each loop have adjacent numbers.
//!
//! Exact answers take time for each value in each block that it lives through. Where that would outgrow the size of the
//! function, the remaining long-lived values count as live over a whole range of the numbering.

mod builder;

use std::ops::Range;

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;

use self::builder::Builder;
use crate::codegen::lanes::{class_of, lane_count, lane_mask};
use crate::graph::{CfgAnalyses, Lists};
use crate::mir::{Block, Function, InstId, Isa, RegFlags, RegOperand, VReg};

pub(crate) type Point = u32;

pub(crate) fn read_point(index: u32) -> Point {
    2 * index
}

pub(super) fn write_point(index: u32) -> Point {
    2 * index + 1
}

/// The points `start..end`, over which a lane holds one value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Segment {
    pub start: Point,
    pub end: Point,
    /// Where two segments with the same number overlap, they hold the same bits.
    pub value: u32,
}

/// What one instruction does with a register. The masks have a bit for each lane.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reference {
    pub index: u32,
    pub reads: u32,
    pub writes: u32,
    pub early_clobber: bool,
    pub is_copy: bool,
}

impl Reference {
    fn of(isa: &Isa, operand: &RegOperand, index: u32, is_copy: bool) -> Reference {
        let lanes = lane_mask(isa, operand);
        let writes = if operand.is_def() { lanes } else { 0 };
        let reads = if !operand.is_def() && operand.reads() { lanes } else { 0 };
        Reference {
            index,
            reads,
            writes,
            is_copy,
            early_clobber: writes != 0 && operand.flags.contains(RegFlags::EARLY_CLOBBER),
        }
    }

    pub fn first_write_point(&self) -> Point {
        if self.early_clobber { read_point(self.index) } else { write_point(self.index) }
    }
}

pub(crate) struct Liveness {
    /// For each number, the instruction (none for a label) and its block.
    numbered: Vec<(PackedOption<InstId>, Block)>,
    block_indices: Vec<Range<u32>>,
    references: Lists<Reference>,
    /// For each register, the only instruction that writes it.
    only_writers: Vec<PackedOption<InstId>>,
    first_lanes: Vec<u32>,
    lane_starts: Vec<u32>,
    segments: Vec<Segment>,
    value_count: u32,
}

/// What may be assumed of a function, and which registers matter.
#[derive(Clone, Copy)]
pub(crate) enum Request<'a> {
    All,
    /// The others count as never referenced.
    Only(&'a [bool]),
    /// All, though some may be read before they are written.
    Unwritten,
}

impl Liveness {
    pub fn new(func: &Function, analyses: &CfgAnalyses, request: Request<'_>) -> Liveness {
        let mut numbered = Vec::with_capacity(func.inst_capacity() + func.layout.len());
        let mut block_indices = vec![0..0; func.blocks.len()];
        let mut references: Vec<(u32, Reference)> = Vec::with_capacity(3 * func.inst_capacity());
        let is_wanted = |reg: &VReg| !matches!(request, Request::Only(wanted) if !wanted[reg.index()]);
        for &block in analyses.loops.order() {
            let start = numbered.len() as u32;
            numbered.push((None.into(), block));
            for id in func.insts(block) {
                let (first, index, is_copy) = (references.len(), numbered.len() as u32, func[id].is_copy());
                for operand in func[id].regs() {
                    if let Some(reg) = operand.reg.virt().filter(is_wanted) {
                        add_reference(&mut references, first, reg, Reference::of(func.isa, operand, index, is_copy));
                    }
                }
                numbered.push((id.into(), block));
            }
            block_indices[block.index()] = start..numbered.len() as u32;
        }
        let references = Lists::group(func.vregs.len(), &references);

        let mut builder = Builder::new(analyses, &numbered, &block_indices, matches!(request, Request::Unwritten));
        let mut first_lanes = Vec::with_capacity(func.vregs.len() + 1);
        let mut lane_starts = Vec::with_capacity(2 * func.vregs.len() + 1);
        lane_starts.push(0);
        let mut only_writers = Vec::with_capacity(func.vregs.len());
        for reg in func.vregs.keys() {
            first_lanes.push(lane_starts.len() as u32 - 1);
            let references = references.get(reg.index());
            let mut writes = references.iter().filter(|reference| reference.writes != 0);
            only_writers.push(match (writes.next(), writes.next()) {
                (Some(write), None) => numbered[write.index as usize].0,
                _ => None.into(),
            });
            let lanes = if references.is_empty() { 0 } else { lane_count(func.isa, class_of(func, reg)) };
            for lane in 0..lanes {
                builder.add_lane(references, 1 << lane);
                lane_starts.push(builder.segments.len() as u32);
            }
        }
        first_lanes.push(lane_starts.len() as u32 - 1);
        let Builder { segments, value_count, .. } = builder;
        Liveness { numbered, block_indices, references, only_writers, first_lanes, lane_starts, segments, value_count }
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
    pub fn references(&self, reg: VReg) -> &[Reference] {
        self.references.get(reg.index())
    }

    pub fn only_writer(&self, reg: VReg) -> Option<InstId> {
        self.only_writers[reg.index()].expand()
    }

    /// 0 for a register that is never referenced.
    pub fn lane_count(&self, reg: VReg) -> u32 {
        self.lane_places(reg).len() as u32
    }

    /// Sorted, and apart from each other.
    pub fn segments(&self, reg: VReg, lane: u32) -> &[Segment] {
        let lane = self.lane_places(reg).start + lane as usize;
        &self.segments[self.lane_starts[lane] as usize..self.lane_starts[lane + 1] as usize]
    }

    /// Gives each value the number at its place in `numbers`.
    pub fn renumber_values(&mut self, numbers: &[u32]) {
        for segment in &mut self.segments {
            segment.value = numbers[segment.value as usize];
        }
    }

    /// The places of the register's lanes among those of all registers.
    pub fn lane_places(&self, reg: VReg) -> Range<usize> {
        self.first_lanes[reg.index()] as usize..self.first_lanes[reg.index() + 1] as usize
    }

    /// The segments of every lane, by its place.
    pub fn all_lanes(&self) -> impl Iterator<Item = &[Segment]> {
        self.lane_starts.windows(2).map(|ends| &self.segments[ends[0] as usize..ends[1] as usize])
    }

    /// Unlike the point at which the instruction writes, this excludes a def that nothing reads.
    pub fn is_live_after(&self, reg: VReg, index: u32) -> bool {
        let ends_block = self.indices(self.block_at(index)).end == index + 1;
        self.is_live(reg, if ends_block { write_point(index) } else { read_point(index + 1) })
    }

    /// Whether any lane is live.
    pub fn is_live(&self, reg: VReg, point: Point) -> bool {
        (0..self.lane_count(reg)).any(|lane| segment_at(self.segments(reg, lane), point).is_some())
    }
}

pub(crate) fn segment_at(segments: &[Segment], point: Point) -> Option<&Segment> {
    segments.get(segments.partition_point(|segment| segment.end <= point)).filter(|segment| segment.start <= point)
}

/// An instruction has one reference to each register. Its own start at `first`.
fn add_reference(references: &mut Vec<(u32, Reference)>, first: usize, reg: VReg, added: Reference) {
    match references[first..].iter_mut().find(|(other, _)| *other == reg.as_u32()) {
        Some((_, known)) => {
            known.reads |= added.reads;
            known.writes |= added.writes;
            known.early_clobber |= added.early_clobber;
        }
        None => references.push((reg.as_u32(), added)),
    }
}
