//! The 32-bit values that a region's instructions make and read, from which the pressure of any order follows.

use std::ops::{Add, Index, IndexMut, Range, Sub};

use cranelift_entity::EntityRef;

use crate::codegen::lanes::{class_of, lanes_of};
use crate::codegen::regalloc::liveness::{Liveness, read_point, segment_at};
use crate::graph::Lists;
use crate::mir::{Function, RegFlags, VReg};
use crate::targets::amdgpu::passes::resource_usage::Usage;
use crate::targets::amdgpu::registers::RegFile;

/// A number of registers in each file, or a change in that.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Pressure([i32; 3]);

impl Pressure {
    pub fn one(file: RegFile) -> Pressure {
        let mut pressure = Pressure::default();
        pressure[file] = 1;
        pressure
    }

    /// VGPRs and AGPRs, which share their room.
    pub fn vectors(self) -> i32 {
        self[RegFile::Vector] + self[RegFile::Accumulator]
    }

    pub fn max(self, other: Pressure) -> Pressure {
        self.combine(other, i32::max)
    }

    pub fn min(self, other: Pressure) -> Pressure {
        self.combine(other, i32::min)
    }

    /// The file, if any, in which `growth` takes the pressure above `limits`.
    pub fn overflow(self, growth: Pressure, limits: Pressure) -> Option<RegFile> {
        let files = [RegFile::Vector, RegFile::Accumulator, RegFile::Scalar];
        files.into_iter().find(|&file| growth[file] > 0 && self[file] + growth[file] > limits[file])
    }

    /// What the function would take with so many vector registers.
    pub fn usage(self, func: &Function) -> Usage {
        let [vgprs, agprs] = [RegFile::Vector, RegFile::Accumulator].map(|file| self[file].max(0) as u32);
        Usage { vgprs, agprs, ..Usage::reported(&func.resources) }
    }

    fn combine(self, other: Pressure, operation: impl Fn(i32, i32) -> i32) -> Pressure {
        Pressure([0, 1, 2].map(|file| operation(self.0[file], other.0[file])))
    }
}

impl Add for Pressure {
    type Output = Pressure;

    fn add(self, other: Pressure) -> Pressure {
        self.combine(other, i32::add)
    }
}

impl Sub for Pressure {
    type Output = Pressure;

    fn sub(self, other: Pressure) -> Pressure {
        self.combine(other, i32::sub)
    }
}

impl Index<RegFile> for Pressure {
    type Output = i32;

    fn index(&self, file: RegFile) -> &i32 {
        &self.0[file as usize]
    }
}

impl IndexMut<RegFile> for Pressure {
    fn index_mut(&mut self, file: RegFile) -> &mut i32 {
        &mut self.0[file as usize]
    }
}

/// What one lane of a virtual register holds between two writes.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Value {
    pub number: usize,
    pub file: RegFile,
}

/// The values of one region.
pub(super) struct Values {
    pub count: usize,
    pub live_in: Pressure,
    /// For each node, the values that it reads and that die within the region.
    pub reads: Lists<Value>,
    /// For each node, its results that something reads.
    pub results: Vec<Pressure>,
    /// For each node, the registers that it needs only while it runs: unread results, and early-clobber ones.
    pub transient: Vec<Pressure>,
}

/// Finds the [`Values`] of each region of a function.
pub(super) struct ValueFinder<'a> {
    func: &'a Function,
    liveness: &'a Liveness,
    files: Vec<RegFile>,
    /// The pressure at each point of the numbering.
    live: Vec<Pressure>,
    /// For each lane of the function, the value that it holds in the region at hand.
    current: Vec<Option<usize>>,
}

struct Found {
    reg: VReg,
    lane: u32,
    writer: Option<usize>,
    last_reader: Option<usize>,
    is_live_out: bool,
}

impl<'a> ValueFinder<'a> {
    pub fn new(func: &'a Function, liveness: &'a Liveness) -> ValueFinder<'a> {
        let mut live = vec![Pressure::default(); read_point(liveness.index_count()) as usize + 1];
        let mut files = vec![RegFile::Scalar; func.vregs.len()];
        for reg in func.vregs.keys().filter(|&reg| liveness.lane_count(reg) > 0) {
            let file = RegFile::of_class(class_of(func, reg));
            files[reg.index()] = file;
            for segment in (0..liveness.lane_count(reg)).flat_map(|lane| liveness.segments(reg, lane)) {
                live[segment.start as usize][file] += 1;
                live[segment.end as usize][file] -= 1;
            }
        }
        for point in 1..live.len() {
            live[point] = live[point] + live[point - 1];
        }
        ValueFinder { func, liveness, files, live, current: vec![None; liveness.all_lanes().count()] }
    }

    /// `indices` are the numbers of the region's instructions.
    pub fn find(&mut self, indices: Range<u32>) -> Values {
        let (func, liveness) = (self.func, self.liveness);
        let (mut found, mut reads) = (Vec::<Found>::new(), Vec::new());
        let mut transient = vec![Pressure::default(); indices.len()];
        for (node, id) in indices.clone().filter_map(|index| liveness.inst_at(index)).enumerate() {
            let operands = func[id].reads().filter(|operand| !operand.is_def()).chain(func[id].defs());
            for (operand, reg) in operands.filter_map(|operand| Some((operand, operand.reg.virt()?))) {
                let (file, writer) = (self.files[reg.index()], operand.is_def().then_some(node));
                for lane in lanes_of(func, reg, operand.sub) {
                    let current = &mut self.current[liveness.lane_places(reg).start + lane as usize];
                    let number = if writer.is_some() { found.len() } else { current.unwrap_or(found.len()) };
                    if current.replace(number) != Some(number) {
                        found.push(Found { reg, lane, writer, last_reader: None, is_live_out: false });
                    }
                    if writer.is_none() && found[number].last_reader.replace(node) != Some(node) {
                        reads.push((node as u32, Value { number, file }));
                    }
                    if operand.flags.contains(RegFlags::EARLY_CLOBBER) && !func[id].has_ties(func.isa) {
                        transient[node][file] += 1;
                    }
                }
            }
        }

        let mut results = vec![Pressure::default(); indices.len()];
        for value in found.iter_mut().rev() {
            let is_last = self.current[liveness.lane_places(value.reg).start + value.lane as usize].take().is_some();
            let segments = liveness.segments(value.reg, value.lane);
            value.is_live_out = is_last && segment_at(segments, read_point(indices.end)).is_some();
            if let Some(writer) = value.writer {
                let is_read = value.is_live_out || value.last_reader.is_some();
                let counts = if is_read { &mut results } else { &mut transient };
                counts[writer][self.files[value.reg.index()]] += 1;
            }
        }
        reads.retain(|(_, value)| !found[value.number].is_live_out);
        let (live_in, reads) = (self.live[read_point(indices.start) as usize], Lists::group(indices.len(), &reads));
        Values { count: found.len(), live_in, reads, results, transient }
    }
}
