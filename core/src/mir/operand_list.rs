//! The operands of an instruction, with a note of which are worth looking at. Nearly every pass goes through them.

use std::ops::{Deref, DerefMut, Index, IndexMut};
use std::slice::SliceIndex;

use smallvec::SmallVec;

use super::{Operand, Reg, RegOperand};

/// Six hold nearly every ARM instruction, with its condition and its `s` bit.
pub(crate) type Operands = SmallVec<[Operand; 6]>;

/// Reads and edits like [`Operands`]. An edit can only make the outline wider, and so never wrong.
#[derive(Clone, Debug, Default)]
pub(crate) struct OperandList {
    all: Operands,
    outline: Outline,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Outline {
    /// From here on there is no register but a plain `$noreg`.
    regs_end: u32,
    /// From here on there is no def. Where it would be larger, it is [`u16::MAX`], which stands for no end.
    defs_end: u16,
    /// Whether there may be a tie, or an operand that is neither a register nor an immediate.
    has_others: bool,
}

impl Outline {
    const UNKNOWN: Outline = Outline { regs_end: u32::MAX, defs_end: u16::MAX, has_others: true };

    fn of(operands: &[Operand]) -> Outline {
        let mut outline = Outline::default();
        (1..).zip(operands).for_each(|(end, operand)| outline.add(end, operand));
        outline
    }

    /// Takes in the operand before `end`.
    #[inline]
    fn add(&mut self, end: u32, operand: &Operand) {
        match operand {
            Operand::Reg(reg) => {
                self.regs_end = self.regs_end.max(if reg.reg != Reg::NONE || !reg.flags.is_empty() { end } else { 0 });
                self.defs_end = self.defs_end.max(if reg.is_def() { end.try_into().unwrap_or(u16::MAX) } else { 0 });
                self.has_others |= reg.tied.is_some();
            }
            other => self.has_others |= other.imm().is_none(),
        }
    }
}

impl OperandList {
    /// Leaves out the `$noreg`s at the end, or some of them.
    #[inline]
    pub fn regs(&self) -> impl Iterator<Item = &RegOperand> {
        self.up_to_last_reg().iter().filter_map(Operand::as_reg)
    }

    /// The caller makes no use a def, ties none, and leaves each `$noreg` as it is.
    #[inline]
    pub fn regs_mut(&mut self) -> impl Iterator<Item = &mut RegOperand> {
        self.all.iter_mut().take(self.outline.regs_end as usize).filter_map(Operand::as_reg_mut)
    }

    #[inline]
    pub fn defs(&self) -> impl Iterator<Item = &RegOperand> {
        self.up_to_last_def().iter().filter_map(Operand::as_reg).filter(|reg| reg.is_def())
    }

    /// The first operands, as far as the last register or further.
    #[inline]
    pub fn up_to_last_reg(&self) -> &[Operand] {
        self.all.get(..self.outline.regs_end as usize).unwrap_or(&self.all)
    }

    /// The first operands, as far as the last def or further.
    #[inline]
    pub fn up_to_last_def(&self) -> &[Operand] {
        self.all.get(..self.outline.defs_end.into()).filter(|_| self.outline.defs_end < u16::MAX).unwrap_or(&self.all)
    }

    /// Where to look for ties, blocks, stack slots, addresses and masks: in all operands or in none.
    #[inline]
    pub fn unusual(&self) -> &[Operand] {
        if self.outline.has_others { &self.all } else { &[] }
    }

    pub fn push(&mut self, operand: Operand) {
        self.all.push(operand);
        self.outline.add(self.all.len() as u32, &operand);
    }

    /// As an assignment does, but keeps the outline narrow.
    pub fn set(&mut self, index: usize, operand: Operand) {
        self.all[index] = operand;
        self.outline.add(index as u32 + 1, &operand);
    }

    /// Whether the callers of [`OperandList::regs_mut`] have kept their word.
    pub fn outline_holds(&self) -> bool {
        let (kept, exact) = (self.outline, Outline::of(&self.all));
        kept.regs_end >= exact.regs_end && kept.defs_end >= exact.defs_end && (kept.has_others || !exact.has_others)
    }
}

impl From<Operands> for OperandList {
    #[inline]
    fn from(all: Operands) -> OperandList {
        OperandList { outline: Outline::of(&all), all }
    }
}

impl PartialEq for OperandList {
    fn eq(&self, other: &OperandList) -> bool {
        self.all == other.all
    }
}

impl Deref for OperandList {
    type Target = Operands;

    #[inline]
    fn deref(&self) -> &Operands {
        &self.all
    }
}

impl DerefMut for OperandList {
    fn deref_mut(&mut self) -> &mut Operands {
        self.outline = Outline::UNKNOWN;
        &mut self.all
    }
}

impl<I: SliceIndex<[Operand]>> Index<I> for OperandList {
    type Output = I::Output;

    #[inline]
    fn index(&self, index: I) -> &I::Output {
        &self.all[index]
    }
}

impl IndexMut<usize> for OperandList {
    fn index_mut(&mut self, index: usize) -> &mut Operand {
        let Outline { regs_end, defs_end, .. } = self.outline;
        let defs_end = defs_end.max((index + 1).try_into().unwrap_or(u16::MAX));
        self.outline = Outline { regs_end: regs_end.max(index as u32 + 1), defs_end, has_others: true };
        &mut self.all[index]
    }
}

impl<'a> IntoIterator for &'a OperandList {
    type Item = &'a Operand;
    type IntoIter = std::slice::Iter<'a, Operand>;

    fn into_iter(self) -> Self::IntoIter {
        self.all.iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mir::{Block, PhysReg};

    #[test]
    fn no_edit_hides_an_operand() {
        let samples = [
            Operand::def(PhysReg(1)),
            Operand::read(PhysReg(2)),
            Operand::Imm(14),
            Operand::NO_REG,
            Operand::Block(Block::from_u32(0)),
        ];
        for seed in 0..2000usize {
            let mut random = seed;
            let mut below = |limit: usize| {
                random = (random * 1103 + 12345) % 65521;
                random % limit
            };
            let mut list = OperandList::from((0..=below(7)).map(|_| samples[below(5)]).collect::<Operands>());
            for _ in 0..4 {
                let (operand, index) = (samples[below(5)], below(list.len()));
                match below(6) {
                    0 => list.insert(index, operand),
                    1 => list.swap(0, index),
                    2 => list.push(operand),
                    3 => list.set(index, operand),
                    _ => list[index] = operand,
                }
                let regs = || list.iter().filter_map(Operand::as_reg).filter(|reg| reg.reg != Reg::NONE);
                assert!(list.regs().filter(|reg| reg.reg != Reg::NONE).eq(regs()), "{list:?}");
                assert!(list.defs().eq(regs().filter(|reg| reg.is_def())), "{list:?}");
                assert_eq!(list.unusual().iter().find_map(Operand::block), list.iter().find_map(Operand::block));
            }
        }
    }
}
