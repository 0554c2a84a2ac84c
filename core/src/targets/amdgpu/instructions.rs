//! How instructions are made, what their immediate operands mean, and how large they are.

use super::isa::{ISA, OperandName, Unit, op, reg};
use crate::codegen::inline_asm;
use crate::diagnostics::Span;
use crate::mir::{self, Function, Inst, OpFlags, Opcode, Operand, RegFlags};

/// The bits of a memory instruction's cache policy.
pub(crate) mod cache_policy {
    /// Also asks an atomic for the old value.
    pub const GLC: i64 = 1;
    pub const SLC: i64 = 2;
    pub const DLC: i64 = 4;
    // gfx942 has these instead: two bits of scope, and one for data that is not used again.
    pub const SC0: i64 = GLC;
    pub const SC1: i64 = 16;
    pub const NT: i64 = SLC;
}

/// The bits of the operand that precedes a source.
pub(crate) mod source_modifier {
    pub const NEGATE: i64 = 1;
    pub const ABSOLUTE: i64 = 2;
    /// In a packed instruction, `NEGATE` is for the low half, and this for the high one.
    pub const NEGATE_HIGH: i64 = ABSOLUTE;
    /// These choose the halves of a source, or are flags of an instruction that has no halves.
    pub const OP_SEL_0: i64 = 4;
    pub const OP_SEL_1: i64 = 8;
    /// On the first source of an instruction that is not packed: the result goes to the high half.
    pub const DST_OP_SEL: i64 = OP_SEL_1;
    /// An SDWA instruction extends the sign of the part that it selects.
    pub const SEXT: i64 = 16;
}

/// The parts of a register that an SDWA instruction can select, in the order of their numbers.
pub(crate) mod sdwa {
    pub const NAMES: [&str; 7] = ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"];
    pub const WORD_0: i64 = 4;
    pub const DWORD: i64 = 6;
}

/// The modifiers of three sources and the clamp, as the immediate of a node of the legal IR.
#[derive(Clone, Copy)]
pub(crate) struct PackedModifiers(pub i32);

impl PackedModifiers {
    const CLAMP: i32 = 1 << 12;

    pub fn new(sources: impl Iterator<Item = i64>, clamps: bool) -> PackedModifiers {
        let fields: i64 = sources.enumerate().map(|(nth, modifiers)| modifiers << (4 * nth)).sum();
        PackedModifiers(fields as i32 | if clamps { Self::CLAMP } else { 0 })
    }

    pub fn of_source(self, nth: usize) -> i64 {
        (self.0 >> (4 * nth) & 15).into()
    }

    pub fn clamps(self) -> bool {
        self.0 & Self::CLAMP != 0
    }
}

/// An instruction whose write to `scc` nothing reads. One that may imply `vcc` is made by the subtarget's `Wave`.
pub(crate) fn make(opcode: Opcode, operands: &[Operand], origin: Span) -> Inst {
    let mut inst = Inst::new(&ISA, opcode, operands, origin);
    for operand in inst.regs_mut() {
        if operand.is_implicit() && operand.is_def() && operand.reg == reg::SCC.into() {
            operand.flags |= RegFlags::DEAD;
        }
    }
    inst
}

/// The floats that are inline constants, as are the integers from -16 to 64.
const INLINE_FLOATS: [(f64, &str); 8] = [
    (0.5, "0.5"),
    (-0.5, "-0.5"),
    (1.0, "1.0"),
    (-1.0, "-1.0"),
    (2.0, "2.0"),
    (-2.0, "-2.0"),
    (4.0, "4.0"),
    (-4.0, "-4.0"),
];

/// The spelling of the float that an operand of one or two dwords stands for, if it is an inline constant.
pub(crate) fn inline_float_constant(bits: i64, dwords: u32) -> Option<&'static str> {
    let value = if dwords == 1 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits as u64) };
    INLINE_FLOATS.iter().find(|(float, _)| *float == value).map(|&(_, spelling)| spelling)
}

/// Whether a constant needs no literal.
pub(crate) fn is_inline_constant(bits: i64, dwords: u32) -> bool {
    (-16..=64).contains(&bits) || inline_float_constant(bits, dwords).is_some()
}

/// How many dwords the operand at this position has, unless it is only a modifier of the instruction.
pub(crate) fn operand_dwords(opcode: Opcode, position: usize) -> Option<u32> {
    Some(ISA.class_bits(ISA.operands(opcode).get(position)?.class?).div_ceil(32))
}

const MAX_INSTRUCTION_BYTES: u64 = 12;

/// The size of an instruction in bytes, with its literal. That of inline assembly is an upper bound.
pub(crate) fn size(func: &Function, inst: &Inst) -> u32 {
    let is_literal =
        |(position, operand): (usize, &Operand)| match (operand.imm(), operand_dwords(inst.opcode, position)) {
            (Some(bits), Some(dwords)) => !is_inline_constant(bits, dwords),
            _ => false,
        };
    match (Unit::of(inst.opcode), inst.opcode) {
        (Unit::Scalar | Unit::Vector, opcode) => {
            ISA.size(opcode).max(4) + 4 * u32::from(inst.explicit().iter().enumerate().any(is_literal))
        }
        (Unit::None, op::SI_PC_ADD_REL_OFFSET) => 20,
        (Unit::None, op::SIMULATED_TRAP) => 44,
        (Unit::None, mir::op::INLINEASM) => {
            let most = |statement| inline_asm::statement_size(statement).clamp(MAX_INSTRUCTION_BYTES, 1 << 20) as u32;
            inline_asm::statements(func, inst).map(most).fold(0, u32::saturating_add).min(1 << 20)
        }
        (Unit::None, opcode) if ISA.flags(opcode).contains(OpFlags::META) || inst.is_phi() => 0,
        (Unit::None, opcode) => ISA.size(opcode).max(4),
        _ => 8,
    }
}

/// Whether an operand holds the negation and the like of the source after it.
pub(crate) fn is_source_modifiers(name: OperandName) -> bool {
    matches!(name, OperandName::Src0Modifiers | OperandName::Src1Modifiers | OperandName::Src2Modifiers)
}

/// The conditional branch that goes exactly when this one does not.
pub(crate) fn inverse_branch(opcode: Opcode) -> Option<Opcode> {
    match opcode {
        op::S_CBRANCH_SCC0 => Some(op::S_CBRANCH_SCC1),
        op::S_CBRANCH_SCC1 => Some(op::S_CBRANCH_SCC0),
        op::S_CBRANCH_EXECZ => Some(op::S_CBRANCH_EXECNZ),
        op::S_CBRANCH_EXECNZ => Some(op::S_CBRANCH_EXECZ),
        _ => None,
    }
}

/// The operands of `s_waitcnt_depctr` that each wait for one kind of earlier instruction, with their names.
pub(crate) mod depctr {
    /// Vector instructions that write VGPRs.
    pub const VA_VDST: i64 = 0x0f9f;
    /// Vector instructions that write numbered SGPRs.
    pub const VA_SDST: i64 = 0xf19f;
    /// Vector instructions that write `vcc`.
    pub const VA_VCC: i64 = 0xff9d;
    /// Scalar instructions that write SGPRs.
    pub const SA_SDST: i64 = 0xff9e;

    pub const NAMES: [(i64, &str); 4] =
        [(VA_VDST, "va_vdst"), (VA_SDST, "va_sdst"), (VA_VCC, "va_vcc"), (SA_SDST, "sa_sdst")];
}
