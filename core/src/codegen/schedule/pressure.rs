//! Counts the lanes of the values that a region makes: ordinary ones, and those of a scarce class such as predicates.

use std::ops::Range;

use cranelift_entity::EntityRef;

use crate::codegen::Subtarget;
use crate::codegen::lanes::{class_of, lane_count};
use crate::mir::{Function, InstId, VReg};

/// The registers that are left to the values which only pass through a loop's region.
const RESERVE: u32 = 3;

pub(super) struct Pressure {
    values: Vec<Tracked>,
    /// The virtual registers of the region's instructions, each with whether it is written.
    operands: Vec<(VReg, bool)>,
    /// For each position, where its operands start.
    starts: Vec<u32>,
    live: [u32; 2],
    target_limits: [u32; 2],
    /// The most that the old order needs, or the target's limit if that is more.
    limits: [u32; 2],
    /// The ordinary lanes that the old order needs, and those that the region takes from outside.
    needed: u32,
    inputs: u32,
}

#[derive(Clone, Copy, Default)]
struct Tracked {
    reads: u32,
    /// 0 until the region has made the value.
    reads_left: u32,
    is_made: bool,
    is_input: bool,
    lanes: u8,
    kind: u8,
}

impl Pressure {
    pub fn new(func: &Function, subtarget: &dyn Subtarget) -> Pressure {
        let mut values = vec![Tracked::default(); func.vregs.len()];
        for id in func.all_insts() {
            for operand in func[id].regs() {
                let Some(reg) = operand.reg.virt() else { continue };
                let value = &mut values[reg.index()];
                if !operand.is_def() {
                    value.reads += 1;
                } else if value.lanes == 0 {
                    let class = class_of(func, reg);
                    value.lanes = lane_count(func.isa, class) as u8;
                    value.kind = u8::from(subtarget.spill_class(class).is_some());
                }
            }
        }
        let target_limits = subtarget.pressure_limits();
        Pressure {
            values,
            operands: Vec::new(),
            starts: Vec::new(),
            live: [0; 2],
            target_limits,
            limits: target_limits,
            needed: 0,
            inputs: 0,
        }
    }

    /// Starts counting for some positions of a region.
    pub fn start(&mut self, func: &Function, insts: &[InstId], positions: Range<usize>) {
        self.reset();
        self.operands.clear();
        self.starts.clear();
        self.starts.resize(positions.start + 1, 0);
        for position in positions.clone() {
            for operand in func[insts[position]].regs() {
                if let Some(reg) = operand.reg.virt() {
                    self.operands.push((reg, operand.is_def()));
                }
            }
            self.starts.push(self.operands.len() as u32);
        }
        self.find_inputs(positions.clone());
        let mut peak = [0; 2];
        for position in positions {
            self.step(position);
            peak = [0, 1].map(|kind| peak[kind].max(self.live[kind]));
        }
        self.reset();
        self.limits = [0, 1].map(|kind| self.target_limits[kind].max(peak[kind]));
        self.needed = peak[0];
    }

    /// A value that is read before it is written has its register already, so a write to it takes no other.
    fn find_inputs(&mut self, positions: Range<usize>) {
        self.inputs = 0;
        for (reg, _) in &self.operands {
            self.values[reg.index()].is_input = false;
        }
        for position in positions {
            for &(reg, is_def) in self.operands[self.operands_of(position)].iter().rev() {
                let value = &mut self.values[reg.index()];
                if !std::mem::replace(&mut value.is_made, true) && !is_def {
                    value.is_input = true;
                    self.inputs += if value.kind == 0 { value.lanes.into() } else { 0 };
                }
            }
        }
        self.reset();
    }

    /// What the region takes from outside stays live. The rest of the `registers` is there for its results.
    pub fn allow_spare_registers(&mut self, registers: u32) {
        let (spare, usual) = (registers.saturating_sub(self.inputs + RESERVE), self.target_limits[0]);
        self.limits[0] = spare.clamp(usual / 2, 2 * usual).max(self.needed);
    }

    /// For a region that spills anyway. The old order's peak is no limit there, since to stay at it spills more.
    pub fn keep_low(&mut self) {
        self.limits[0] = self.target_limits[0];
    }

    fn reset(&mut self) {
        for (reg, _) in &self.operands {
            let value = &mut self.values[reg.index()];
            (value.reads_left, value.is_made) = (0, false);
        }
        self.live = [0; 2];
    }

    fn operands_of(&self, position: usize) -> Range<usize> {
        self.starts[position] as usize..self.starts[position + 1] as usize
    }

    /// Whether the instruction keeps within the limits, or at least frees what it takes.
    pub fn allows(&self, position: usize) -> bool {
        let mut live = self.live;
        for &(reg, is_def) in &self.operands[self.operands_of(position)] {
            let value = &self.values[reg.index()];
            let live = &mut live[usize::from(value.kind)];
            match (is_def, value.reads_left) {
                (true, 0) if !value.is_input => *live += u32::from(value.lanes),
                (false, 1) => *live = live.saturating_sub(value.lanes.into()),
                _ => {}
            }
        }
        // The old order may need the last few registers itself, so others must stop short of the limit.
        (0..2).all(|kind| live[kind] <= self.live[kind] || live[kind] < self.limits[kind])
    }

    pub fn step(&mut self, position: usize) {
        // Backwards, so that the reads come before the writes.
        for &(reg, is_def) in self.operands[self.operands_of(position)].iter().rev() {
            let value = &mut self.values[reg.index()];
            let live = &mut self.live[usize::from(value.kind)];
            if !is_def {
                *live -= if value.reads_left == 1 { value.lanes.into() } else { 0 };
                value.reads_left = value.reads_left.saturating_sub(1);
            } else if value.reads > 0 && !value.is_input && !std::mem::replace(&mut value.is_made, true) {
                value.reads_left = value.reads;
                *live += u32::from(value.lanes);
            }
        }
    }
}
