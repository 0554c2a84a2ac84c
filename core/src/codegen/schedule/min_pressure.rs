//! Reorders a region whose own order needs more registers than there are.
//!
//! LLVM's `reassociate` leaves an unrolled filter with all its products first and all its sums last. Scheduling from the
//! bottom up, for register pressure alone, puts each product next to its sum again.

use std::ops::Range;

use cranelift_entity::{EntityRef, SecondaryMap};

use super::Region;
use crate::codegen::Subtarget;
use crate::codegen::lanes::{class_of, lane_count};
use crate::mir::{Function, RegClass, RegUnit, VReg};

/// A shorter region can hardly fill a register file with its own results.
pub(super) const MIN_LENGTH: usize = 32;
/// The excess only estimates the spills, so a small gain is no reason to give up the order.
const MAX_REMAINING_EXCESS: f32 = 0.75;
/// A region is overfull if, at its average point, more than so many lanes do not fit.
const MAX_MEAN_EXCESS: usize = 3;
/// How many ready instructions are weighed at each step.
const MAX_CANDIDATES: usize = 32;

/// The registers that some classes compete for.
struct RegisterFile {
    /// Classes whose registers start at the same unit are of one file.
    first_unit: Option<RegUnit>,
    lanes: u32,
}

/// A virtual register that the region refers to.
#[derive(Clone, Copy)]
struct Value {
    reg: VReg,
    file: usize,
    lanes: u32,
    /// How many operands of the region name it.
    references: u32,
    /// It is read before it is written, so it has a register before the region starts.
    is_input: bool,
}

#[derive(Default)]
pub(super) struct Outcome {
    /// A new order of the movable positions, if the present one needs too many registers and that one needs fewer.
    pub order: Option<Vec<usize>>,
    /// Whether the better of the two orders still spills throughout.
    pub is_overfull: bool,
}

/// One value serves all regions of a function.
pub(super) struct MinPressure {
    /// How many operands of the whole function name each register.
    references: Vec<u32>,
    files: Vec<RegisterFile>,
    /// The file of each class that has been met.
    classes: Vec<(RegClass, usize)>,
    values: Vec<Value>,
    /// For each register, its position among `values`.
    numbers: SecondaryMap<VReg, Option<u32>>,
    /// The values of each instruction's operands, and for each position where those start.
    operands: Vec<u32>,
    starts: Vec<u32>,
}

impl MinPressure {
    pub fn new(func: &Function) -> MinPressure {
        let mut references = vec![0; func.vregs.len()];
        for id in func.all_insts() {
            for reg in func[id].regs().filter_map(|operand| operand.reg.virt()) {
                references[reg.index()] += 1;
            }
        }
        let (files, classes, values, numbers, operands, starts) = Default::default();
        MinPressure { references, files, classes, values, numbers, operands, starts }
    }

    pub fn reorder(
        &mut self,
        func: &Function,
        subtarget: &dyn Subtarget,
        region: &Region,
        movable: Range<usize>,
    ) -> Outcome {
        self.take_values(func, subtarget, region, movable.clone());
        let before = self.excess(movable.clone());
        if before == 0 {
            return Outcome::default();
        }
        let order = self.schedule_bottom_up(region, movable);
        let after = self.excess(order.iter().copied());
        let is_better = after as f32 <= MAX_REMAINING_EXCESS * before as f32;
        let excess = if is_better { after } else { before };
        Outcome { is_overfull: excess as usize > MAX_MEAN_EXCESS * order.len(), order: is_better.then_some(order) }
    }

    fn take_values(&mut self, func: &Function, subtarget: &dyn Subtarget, region: &Region, movable: Range<usize>) {
        for value in self.values.drain(..) {
            self.numbers[value.reg] = None;
        }
        self.operands.clear();
        self.starts.clear();
        self.starts.resize(movable.start + 1, 0);
        for &id in &region.insts[movable] {
            // Backwards, so that the reads come before the writes.
            for operand in func[id].operands.iter().rev().filter_map(|operand| operand.as_reg()) {
                let Some(reg) = operand.reg.virt() else { continue };
                let number = *self.numbers[reg].get_or_insert(self.values.len() as u32);
                if number as usize == self.values.len() {
                    let class = class_of(func, reg);
                    let (file, lanes) = (self.file_of(func, subtarget, class), lane_count(func.isa, class));
                    self.values.push(Value { reg, file, lanes, references: 0, is_input: !operand.is_def() });
                }
                self.values[number as usize].references += 1;
                self.operands.push(number);
            }
            self.starts.push(self.operands.len() as u32);
        }
    }

    fn file_of(&mut self, func: &Function, subtarget: &dyn Subtarget, class: RegClass) -> usize {
        if let Some(&(_, file)) = self.classes.iter().find(|(known, _)| *known == class) {
            return file;
        }
        let regs = subtarget.allocation_order(func, class);
        let first_unit = regs.iter().map(|&reg| func.isa.units(reg)[0]).min();
        let file = self.files.iter().position(|file| file.first_unit == first_unit).unwrap_or(self.files.len());
        if file == self.files.len() {
            self.files.push(RegisterFile { first_unit, lanes: 0 });
        }
        self.files[file].lanes = self.files[file].lanes.max(regs.len() as u32 * lane_count(func.isa, class));
        self.classes.push((class, file));
        file
    }

    fn values_of(&self, position: usize) -> &[u32] {
        &self.operands[self.starts[position] as usize..self.starts[position + 1] as usize]
    }

    /// The lanes that do not fit their register files, summed over the points of this order.
    fn excess(&self, order: impl DoubleEndedIterator<Item = usize>) -> u32 {
        let (mut live, mut excess) = (LiveValues::at_end(self), 0);
        for position in order.rev() {
            live.step_back(position);
            for (lanes, file) in live.lanes.iter().zip(&self.files) {
                excess += lanes.saturating_sub(file.lanes);
            }
        }
        excess
    }

    /// Each step takes the instruction that adds least to what is live. Among equals it takes the one with the shortest
    /// chain before it, so a long chain is computed first and waits in one register, as in Sethi-Ullman numbering.
    fn schedule_bottom_up(&self, region: &Region, movable: Range<usize>) -> Vec<usize> {
        let earlier = |position| region.dependences(position).iter().map(|dependence| dependence.on);
        let earlier = |position| earlier(position).filter(|&on| on >= movable.start);
        let (mut depths, mut waiting) = (vec![0u32; movable.end], vec![0u32; movable.end]);
        for position in movable.clone() {
            for on in earlier(position) {
                depths[position] = depths[position].max(depths[on] + 1);
                waiting[on] += 1;
            }
        }
        let mut ready: Vec<usize> = movable.clone().filter(|&position| waiting[position] == 0).collect();
        let (mut live, mut order) = (LiveValues::at_end(self), Vec::with_capacity(movable.len()));
        loop {
            let latest = (0..ready.len()).rev().take(MAX_CANDIDATES);
            let Some(best) = latest.min_by_key(|&nth| (live.growth(ready[nth]), depths[ready[nth]])) else { break };
            let position = ready.remove(best);
            live.step_back(position);
            order.push(position);
            for on in earlier(position) {
                waiting[on] -= 1;
                if waiting[on] == 0 {
                    ready.push(on);
                }
            }
        }
        order.reverse();
        order
    }
}

/// What is live at a point of a walk up the region. A value is live from its first reference to its last, and on to the
/// end if other code names it too. An input is live throughout.
struct LiveValues<'a> {
    region: &'a MinPressure,
    is_live: Vec<bool>,
    references_left: Vec<u32>,
    /// For each register file.
    lanes: Vec<u32>,
}

impl<'a> LiveValues<'a> {
    fn at_end(region: &'a MinPressure) -> LiveValues<'a> {
        let (mut is_live, mut lanes) = (Vec::with_capacity(region.values.len()), vec![0; region.files.len()]);
        for value in &region.values {
            let is_live_out = value.is_input || value.references < region.references[value.reg.index()];
            lanes[value.file] += if is_live_out { value.lanes } else { 0 };
            is_live.push(is_live_out);
        }
        let references_left = region.values.iter().map(|value| value.references).collect();
        LiveValues { region, is_live, references_left, lanes }
    }

    /// How many more lanes would be live before the instruction than after it.
    fn growth(&self, position: usize) -> i32 {
        let of_value = |&number: &u32| {
            let value = &self.region.values[number as usize];
            let is_live_before = value.is_input || self.references_left[number as usize] > 1;
            value.lanes as i32 * (i32::from(is_live_before) - i32::from(self.is_live[number as usize]))
        };
        self.region.values_of(position).iter().map(of_value).sum()
    }

    fn step_back(&mut self, position: usize) {
        for number in self.region.values_of(position).iter().map(|&number| number as usize) {
            let value = &self.region.values[number];
            self.references_left[number] -= 1;
            let is_live = value.is_input || self.references_left[number] > 0;
            match (std::mem::replace(&mut self.is_live[number], is_live), is_live) {
                (false, true) => self.lanes[value.file] += value.lanes,
                (true, false) => self.lanes[value.file] -= value.lanes,
                _ => {}
            }
        }
    }
}
