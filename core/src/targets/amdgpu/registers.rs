//! The three register files, their classes, and the parts of tuples.

use super::isa::{ISA, class, reg, sub};
use crate::codegen::lanes::sub_reg_for;
use crate::mir::{Function, Operand, PhysReg, RegClass, RegOperand, SubReg};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum File {
    Scalar,
    Vector,
    /// gfx90a's registers for matrix instructions.
    Accumulator,
}

impl File {
    pub fn of_reg(reg: PhysReg) -> File {
        let first = ISA.sub_reg(reg, sub::sub0).unwrap_or(reg);
        if ISA.contains(class::VGPR_32, first) {
            File::Vector
        } else if ISA.contains(class::AGPR_32, first) {
            File::Accumulator
        } else {
            File::Scalar
        }
    }

    /// A class that holds both vector and accumulator registers counts as vector.
    pub fn of_class(class: RegClass) -> File {
        ISA.members(class).first().map_or(File::Scalar, |&first| File::of_reg(first))
    }

    /// None for an operand that is not a register.
    pub fn of(func: &Function, operand: &Operand) -> Option<File> {
        match operand.virt() {
            Some(reg) => func[reg].class.map(File::of_class),
            None => operand.phys().map(File::of_reg),
        }
    }

    /// The class of tuples of this many words. `aligned` asks for gfx90a's even-numbered ones.
    pub fn class(self, words: u32, aligned: bool) -> RegClass {
        use class::*;
        let narrow = match (self, aligned) {
            (File::Scalar, _) => return [SGPR_32, SGPR_64, SGPR_128, SGPR_256, SGPR_512][words.ilog2() as usize],
            (File::Vector, false) => [VGPR_32, VReg_64, VReg_96, VReg_128],
            (File::Vector, true) => [VGPR_32, VReg_64_Align2, VReg_96_Align2, VReg_128_Align2],
            (File::Accumulator, false) => [AGPR_32, AReg_64, AReg_96, AReg_128],
            (File::Accumulator, true) => [AGPR_32, AReg_64_Align2, AReg_96_Align2, AReg_128_Align2],
        };
        narrow[words as usize - 1]
    }
}

pub(super) fn vgpr(number: u32) -> PhysReg {
    ISA.members(class::VGPR_32)[number as usize]
}

pub(super) fn sgpr(number: u32) -> PhysReg {
    ISA.members(class::SGPR_32)[number as usize]
}

/// The pair that starts at an even scalar register.
pub(super) fn sgpr_pair(number: u32) -> PhysReg {
    ISA.members(class::SGPR_64)[number as usize / 2]
}

/// The index of one word of a tuple.
pub(super) fn word_index(word: u32) -> SubReg {
    use sub::*;
    [sub0, sub1, sub2, sub3, sub4, sub5, sub6, sub7, sub8, sub9, sub10, sub11, sub12, sub13, sub14, sub15]
        [word as usize]
}

/// The index of some words of a tuple, if the class has such a part.
pub(super) fn words_index(class: RegClass, first: u32, words: u32) -> Option<SubReg> {
    sub_reg_for(&ISA, class, first..first + words)
}

/// One word of a virtual register of several, or of a part of it.
pub(super) fn word_of(operand: RegOperand, word: u32) -> Operand {
    Operand::read_part(operand.reg, word_index(ISA.sub_reg_bits(operand.sub).start / 32 + word))
}

/// The 32-bit registers that make up a register.
pub(super) fn words(reg: PhysReg) -> impl Iterator<Item = PhysReg> + Clone {
    let parts = (0..16).map_while(move |word| ISA.sub_reg(reg, word_index(word)));
    parts.chain(ISA.sub_reg(reg, sub::sub0).is_none().then_some(reg))
}

/// The file and number of a 32-bit register, unless it is a special one such as `vcc_lo`.
pub(super) fn numbered(word: PhysReg) -> Option<(File, u32)> {
    [(File::Vector, class::VGPR_32, reg::VGPR0), (File::Scalar, class::SGPR_32, reg::SGPR0)]
        .into_iter()
        .find(|&(_, class, _)| ISA.contains(class, word))
        .map(|(file, _, first)| (file, u32::from(word.0 - first.0)))
}
