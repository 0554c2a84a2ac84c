//! The three register files, their classes, and the parts of tuples.

use crate::codegen::lanes::sub_reg_for;
use crate::mir::{Function, Opcode, Operand, PhysReg, RegClass, RegOperand, SubReg};
use crate::targets::amdgpu::isa::{self, ISA, OperandName, class, reg, sub};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RegFile {
    Scalar,
    Vector,
    /// AGPRs, which CDNA has for its matrix instructions.
    Accumulator,
}

impl RegFile {
    pub fn of_reg(reg: PhysReg) -> RegFile {
        let first = ISA.sub_reg(reg, sub::sub0).unwrap_or(reg);
        if ISA.contains(class::VGPR_32, first) {
            RegFile::Vector
        } else if ISA.contains(class::AGPR_32, first) {
            RegFile::Accumulator
        } else {
            RegFile::Scalar
        }
    }

    /// A class that holds both vector and accumulator registers counts as vector.
    pub fn of_class(class: RegClass) -> RegFile {
        ISA.members(class).first().map_or(RegFile::Scalar, |&first| RegFile::of_reg(first))
    }

    /// None for an operand that is not a register.
    pub fn of(func: &Function, operand: &Operand) -> Option<RegFile> {
        match operand.virt() {
            Some(reg) => func[reg].class.map(RegFile::of_class),
            None => operand.phys().map(RegFile::of_reg),
        }
    }

    /// The class of tuples of this many dwords. `aligned` asks for those that start at even numbers.
    pub fn class(self, dwords: u32, aligned: bool) -> RegClass {
        use class::*;
        let vector_classes = match (self, aligned) {
            (RegFile::Scalar, _) => return [SGPR_32, SGPR_64, SGPR_128, SGPR_256, SGPR_512][dwords.ilog2() as usize],
            (RegFile::Vector, false) => [VGPR_32, VReg_64, VReg_96, VReg_128, VReg_256, VReg_512, VReg_1024],
            (RegFile::Vector, true) => [
                VGPR_32,
                VReg_64_Align2,
                VReg_96_Align2,
                VReg_128_Align2,
                VReg_256_Align2,
                VReg_512_Align2,
                VReg_1024_Align2,
            ],
            (RegFile::Accumulator, false) => [AGPR_32, AReg_64, AReg_96, AReg_128, AReg_256, AReg_512, AReg_1024],
            (RegFile::Accumulator, true) => [
                AGPR_32,
                AReg_64_Align2,
                AReg_96_Align2,
                AReg_128_Align2,
                AReg_256_Align2,
                AReg_512_Align2,
                AReg_1024_Align2,
            ],
        };
        vector_classes[VECTOR_TUPLES.partition_point(|&size| size < dwords)]
    }

    /// Whether there is a [class](Self::class) of exactly so many dwords.
    pub fn has_tuple(self, dwords: u32) -> bool {
        if self == RegFile::Scalar { dwords.is_power_of_two() && dwords <= 16 } else { VECTOR_TUPLES.contains(&dwords) }
    }

    /// The letter of its registers in assembly.
    pub fn letter(self) -> char {
        match self {
            RegFile::Scalar => 's',
            RegFile::Vector => 'v',
            RegFile::Accumulator => 'a',
        }
    }
}

/// The dwords that a tuple of VGPRs or AGPRs can have.
pub(crate) const VECTOR_TUPLES: [u32; 7] = [1, 2, 3, 4, 8, 16, 32];

/// The bit of [`Function::target_state`] that lies above the preloaded values.
const HAS_AGPRS: u32 = 1 << 31;

/// Notes that the selector has put values in AGPRs.
pub(crate) fn note_agprs(func: &mut Function) {
    func.target_state |= HAS_AGPRS;
}

pub(crate) fn has_agprs(func: &Function) -> bool {
    func.target_state & HAS_AGPRS != 0
}

/// A register as inline assembly names it: `v1`, `{s[4:5]}`, `vcc` or `m0`.
pub(crate) fn register_named(name: &str) -> Option<PhysReg> {
    let name = name.trim_matches(['{', '}']).to_ascii_lowercase();
    if matches!(&*name, "vcc" | "vcc_lo" | "vcc_hi" | "exec" | "exec_lo" | "exec_hi" | "m0" | "scc") {
        return ISA.reg_named(&name);
    }
    let (letter, numbers) = name.split_at_checked(1)?;
    let numbers = numbers.trim_start_matches("gpr").trim_matches(['[', ']']);
    let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
    let dwords = (first.parse::<u8>().ok()?..=last.parse().ok()?).map(|number| format!("{letter}gpr{number}"));
    ISA.reg_named(&dwords.collect::<Vec<_>>().join("_"))
}

pub(crate) fn vgpr(number: u32) -> PhysReg {
    ISA.members(class::VGPR_32)[number as usize]
}

pub(crate) fn sgpr(number: u32) -> PhysReg {
    ISA.members(class::SGPR_32)[number as usize]
}

/// The pair that starts at an even scalar register.
pub(crate) fn sgpr_pair(number: u32) -> PhysReg {
    ISA.members(class::SGPR_64)[number as usize / 2]
}

/// The index of one dword of a tuple.
pub(crate) fn dword_index(dword: u32) -> SubReg {
    use sub::*;
    const INDICES: [SubReg; 32] = [
        sub0, sub1, sub2, sub3, sub4, sub5, sub6, sub7, sub8, sub9, sub10, sub11, sub12, sub13, sub14, sub15, sub16,
        sub17, sub18, sub19, sub20, sub21, sub22, sub23, sub24, sub25, sub26, sub27, sub28, sub29, sub30, sub31,
    ];
    INDICES[dword as usize]
}

/// The index of some dwords of a tuple, if the class has such a part.
pub(crate) fn dwords_index(class: RegClass, first: u32, dwords: u32) -> Option<SubReg> {
    sub_reg_for(&ISA, class, first..first + dwords)
}

/// One dword of a virtual register of several, or of a part of it.
pub(crate) fn dword_of(operand: RegOperand, dword: u32) -> Operand {
    Operand::read_part(operand.reg, dword_index(ISA.sub_reg_bits(operand.sub).start / 32 + dword))
}

/// The 32-bit registers that make up a register.
pub(crate) fn dwords(reg: PhysReg) -> impl Iterator<Item = PhysReg> + Clone {
    let parts = (0..32).map_while(move |dword| ISA.sub_reg(reg, dword_index(dword)));
    let itself = if ISA.sub_reg(reg, sub::sub0).is_none() { Some(reg) } else { None };
    parts.chain(itself)
}

/// The file and number of a 32-bit register, unless it is a special one such as `vcc_lo`.
pub(crate) fn hardware_number(dword: PhysReg) -> Option<(RegFile, u32)> {
    [
        (RegFile::Vector, class::VGPR_32, reg::VGPR0),
        (RegFile::Scalar, class::SGPR_32, reg::SGPR0),
        (RegFile::Accumulator, class::AGPR_32, reg::AGPR0),
    ]
    .into_iter()
    .find(|&(_, class, _)| ISA.contains(class, dword))
    .map(|(file, _, first)| (file, u32::from(dword.0 - first.0)))
}

/// Whether an operand of a vector instruction is a lane mask: a compare's result, a carry or a select's condition.
pub(crate) fn is_lane_mask(opcode: Opcode, position: usize) -> bool {
    match isa::operand_names(opcode)[position] {
        OperandName::Sdst => true,
        OperandName::Src2 => ISA.operands(opcode)[position].class == Some(class::SReg_32_XM0_XEXEC),
        _ => false,
    }
}
