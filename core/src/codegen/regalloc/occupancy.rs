//! Which register is taken at which point: one row of bits for each register unit that can be allocated.

use std::ops::Range;

use super::liveness::{Liveness, Point, read_point, write_point};
use crate::graph::CfgAnalyses;
use crate::mir::{Function, Operand, PhysReg, RegFlags, RegMask, RegUnit};

pub(super) type Row = u16;

/// Rows of bits, with one bit for each point.
#[derive(Clone)]
pub(super) struct Grid {
    words_per_row: usize,
    words: Vec<u64>,
    /// A bit for each word that is not zero, so that a search crosses a long empty range quickly.
    filled: Vec<u64>,
}

/// The words that hold the bits from `first` to `last`, each with the mask of those bits.
fn pieces(first: usize, last: usize) -> impl DoubleEndedIterator<Item = (usize, u64)> {
    (first / 64..last / 64 + 1).map(move |word| {
        let from = if word == first / 64 { u64::MAX << (first % 64) } else { u64::MAX };
        let until = if word == last / 64 { u64::MAX >> (63 - last % 64) } else { u64::MAX };
        (word, from & until)
    })
}

fn first_bit(words: &[u64], mut first: usize, last: usize) -> Option<usize> {
    while first <= last {
        match words[first / 64] >> (first % 64) {
            0 => first = (first | 63) + 1,
            onward => return Some(first + onward.trailing_zeros() as usize).filter(|&found| found <= last),
        }
    }
    None
}

fn last_bit(words: &[u64], first: usize, last: usize) -> Option<usize> {
    pieces(first, last).rev().find_map(|(word, mask)| Some(64 * word + (words[word] & mask).checked_ilog2()? as usize))
}

impl Grid {
    pub fn new(rows: usize, points: Point) -> Grid {
        let words_per_row = points as usize / 64 + 1;
        let words = rows * words_per_row;
        Grid { words_per_row, words: vec![0; words], filled: vec![0; words / 64 + 1] }
    }

    fn bit(&self, row: Row, point: Point) -> usize {
        64 * usize::from(row) * self.words_per_row + point as usize
    }

    pub fn set(&mut self, row: Row, points: Range<Point>) {
        if points.is_empty() {
            return;
        }
        let (first, last) = (self.bit(row, points.start), self.bit(row, points.end - 1));
        let mut mask = u64::MAX << (first % 64);
        for word in first / 64..last / 64 + 1 {
            if word == last / 64 {
                mask &= u64::MAX >> (63 - last % 64);
            }
            self.words[word] |= std::mem::replace(&mut mask, u64::MAX);
            self.filled[word / 64] |= 1 << (word % 64);
        }
    }

    pub fn clear(&mut self, row: Row, points: Range<Point>) {
        for (word, mask) in pieces(self.bit(row, points.start), self.bit(row, points.end) - 1) {
            self.words[word] &= !mask;
            self.filled[word / 64] &= !(u64::from(self.words[word] == 0) << (word % 64));
        }
    }

    /// The first word mostly settles it.
    #[inline(always)]
    pub fn any(&self, row: Row, points: Range<Point>) -> bool {
        let onward = self.words[self.bit(row, points.start) / 64] >> (points.start % 64);
        match onward {
            0 => points.end > (points.start | 63) + 1 && self.first(row, points).is_some(),
            _ => points.start + onward.trailing_zeros() < points.end,
        }
    }

    /// The first set point among `points`, which may be empty.
    pub fn first(&self, row: Row, points: Range<Point>) -> Option<Point> {
        if points.is_empty() {
            return None;
        }
        let (first, last) = (self.bit(row, points.start), self.bit(row, points.end - 1));
        let found = match self.words[first / 64] >> (first % 64) {
            0 => {
                let word = first_bit(&self.filled, first / 64 + 1, last / 64)?;
                64 * word + self.words[word].trailing_zeros() as usize
            }
            onward => first + onward.trailing_zeros() as usize,
        };
        if found <= last { Some(points.start + (found - first) as Point) } else { None }
    }

    /// The last set point up to and including `point`.
    pub fn last(&self, row: Row, point: Point) -> Option<Point> {
        let (first, last) = (self.bit(row, 0), self.bit(row, point));
        let found = match self.words[last / 64] << (63 - last % 64) {
            0 => {
                let word = last_bit(&self.filled, first / 64, (last / 64).checked_sub(1)?)?;
                64 * word + self.words[word].ilog2() as usize
            }
            before => last - before.leading_zeros() as usize,
        };
        Some((found - first) as Point)
    }
}

/// Gives each unit that can be allocated a row.
pub(super) struct Rows {
    by_unit: Vec<Option<Row>>,
    /// For each row, the register that first asked for it.
    regs: Vec<(RegUnit, PhysReg)>,
}

impl Rows {
    pub fn new(unit_count: usize) -> Rows {
        Rows { by_unit: vec![None; unit_count], regs: Vec::new() }
    }

    pub fn count(&self) -> usize {
        self.regs.len()
    }

    pub fn add(&mut self, unit: RegUnit, reg: PhysReg) -> Row {
        *self.by_unit[usize::from(unit.0)].get_or_insert_with(|| {
            self.regs.push((unit, reg));
            self.regs.len() as Row - 1
        })
    }

    fn of(&self, func: &Function, reg: PhysReg) -> impl Iterator<Item = Row> {
        func.isa.units(reg).iter().filter_map(|unit| self.by_unit[usize::from(unit.0)])
    }

    fn clobbered_by(&self, func: &Function, mask: RegMask) -> Vec<Row> {
        let isa = func.isa;
        let is_kept = |&(unit, reg): &(RegUnit, PhysReg)| {
            let mut parts = std::iter::once(reg).chain(isa.sub_regs(reg).map(|(_, part)| part));
            parts.any(|part| isa.mask_keeps(mask, part) && isa.units(part).contains(&unit))
        };
        (0..self.regs.len()).filter(|&row| !is_kept(&self.regs[row])).map(|row| row as Row).collect()
    }
}

/// What the code itself does with physical registers.
pub(super) struct Fixed {
    pub taken: Grid,
    /// The numbers of the calls, in order.
    pub calls: Vec<u32>,
}

impl Fixed {
    pub fn new(func: &Function, analyses: &CfgAnalyses, liveness: &Liveness, rows: &Rows) -> Fixed {
        let mut taken = Grid::new(rows.count(), read_point(liveness.index_count()));
        let mut calls = Vec::new();
        let mut clobbered = (None, Vec::new());
        // Up to where each row is already marked, since its last write.
        let mut marked: Vec<Point> = vec![0; rows.count()];
        for &block in analyses.loops.order() {
            let indices = liveness.indices(block);
            let read = |taken: &mut Grid, marked: &mut [Point], reg, end: Point| {
                for row in rows.of(func, reg) {
                    let start = marked[usize::from(row)].max(read_point(indices.start)).min(end - 1);
                    taken.set(row, start..end);
                    marked[usize::from(row)] = end;
                }
            };
            for (index, id) in (indices.start + 1..).zip(func.insts(block)) {
                let point = write_point(index);
                let is_fixed = |operand: &Operand| operand.phys().is_some() || matches!(operand, Operand::RegMask(_));
                if !func[id].operands.iter().any(is_fixed) {
                    continue;
                }
                for reg in func[id].reads().filter_map(|operand| operand.reg.phys()) {
                    read(&mut taken, &mut marked, reg, point);
                }
                for operand in &func[id].operands {
                    match *operand {
                        Operand::Reg(def) if def.is_def() => {
                            let start = point - u32::from(def.flags.contains(RegFlags::EARLY_CLOBBER));
                            for row in def.reg.phys().into_iter().flat_map(|reg| rows.of(func, reg)) {
                                taken.set(row, start..point + 1);
                                marked[usize::from(row)] = point + 1;
                            }
                        }
                        Operand::RegMask(mask) => {
                            if clobbered.0 != Some(mask) {
                                clobbered = (Some(mask), rows.clobbered_by(func, mask));
                            }
                            for &row in &clobbered.1 {
                                taken.set(row, point..point + 1);
                            }
                            calls.push(index);
                        }
                        _ => {}
                    }
                }
            }
            for &reg in func.successors(block).flat_map(|next| &func[next].live_in) {
                read(&mut taken, &mut marked, reg, read_point(indices.end));
            }
        }
        Fixed { taken, calls }
    }
}
