//! What passes need to know of an opcode beyond the instruction table, and how instructions are made.

use crate::diagnostics::Span;
use crate::mir::{Inst, OpFlags, Opcode, Operand, RegFlags};
use crate::targets::amdgpu::isa::{ISA, op, reg};

/// The bits of a memory instruction's cache policy.
pub(crate) mod policy {
    /// Also asks an atomic for the old value.
    pub const GLC: i64 = 1;
    pub const SLC: i64 = 2;
    pub const DLC: i64 = 4;
}

/// The bits of the operand that precedes a float source.
pub(crate) mod modifier {
    pub const NEGATE: i64 = 1;
    pub const ABSOLUTE: i64 = 2;
}

/// The part of the GPU that runs an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unit {
    Scalar,
    Vector,
    ScalarMemory,
    Lds,
    Global,
    Flat,
    Scratch,
    Buffer,
    /// A pseudo-instruction.
    None,
}

impl Unit {
    pub fn of(opcode: Opcode) -> Unit {
        match ISA.opcode_name(opcode).as_bytes() {
            [b'V', b'_', ..] => Unit::Vector,
            [b'S', b'_', b'L', b'O', ..] | [b'S', b'_', b'B', b'U', ..] => Unit::ScalarMemory,
            [b'S', b'_', ..] => Unit::Scalar,
            _ if !ISA.flags(opcode).intersects(OpFlags::MAY_LOAD | OpFlags::MAY_STORE) && !is_permute(opcode) => {
                Unit::None
            }
            [b'D', b'S', b'_', ..] => Unit::Lds,
            [b'G', b'L', ..] => Unit::Global,
            [b'F', b'L', ..] => Unit::Flat,
            [b'S', b'C', b'R', ..] => Unit::Scratch,
            [b'B', b'U', b'F', ..] | [b'T', b'B', ..] => Unit::Buffer,
            _ => Unit::None,
        }
    }
}

fn is_permute(opcode: Opcode) -> bool {
    matches!(opcode, op::DS_PERMUTE_B32 | op::DS_BPERMUTE_B32)
}

/// An instruction for a wave of 32 lanes, whose write to `scc` nothing reads.
pub(crate) fn make(opcode: Opcode, operands: &[Operand], origin: Span) -> Inst {
    let mut inst = Inst::new(&ISA, opcode, operands, origin);
    for operand in inst.regs_mut().filter(|operand| operand.is_implicit()) {
        match operand.reg.phys() {
            Some(reg::VCC) => operand.reg = reg::VCC_LO.into(),
            Some(reg::SCC) if operand.is_def() => operand.flags |= RegFlags::DEAD,
            _ => {}
        }
    }
    inst
}

/// The floats that an instruction holds for free, as it does the integers from -16 to 64.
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

/// The spelling of the float that an operand of one or two dwords stands for, if it is one of the free ones.
pub(crate) fn inline_float_constant(bits: i64, dwords: u32) -> Option<&'static str> {
    let value = if dwords == 1 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits as u64) };
    INLINE_FLOATS.iter().find(|(float, _)| *float == value).map(|&(_, spelling)| spelling)
}

/// Whether a constant needs no dword of its own.
pub(crate) fn is_inline_constant(bits: i64, dwords: u32) -> bool {
    (-16..=64).contains(&bits) || inline_float_constant(bits, dwords).is_some()
}

/// How many dwords the operand at this position has, unless it is only a setting of the instruction.
pub(crate) fn operand_dwords(opcode: Opcode, position: usize) -> Option<u32> {
    Some(ISA.class_bits(ISA.operands(opcode).get(position)?.class?).div_ceil(32))
}

/// The size of an instruction in bytes, with its literal.
pub(crate) fn size(inst: &Inst) -> u32 {
    let is_literal = |(position, operand): (usize, &Operand)| {
        operand
            .imm()
            .zip(operand_dwords(inst.opcode, position))
            .is_some_and(|(bits, dwords)| !is_inline_constant(bits, dwords))
    };
    match Unit::of(inst.opcode) {
        Unit::Scalar | Unit::Vector => {
            ISA.size(inst.opcode).max(4) + 4 * u32::from(inst.explicit().iter().enumerate().any(is_literal))
        }
        Unit::None if inst.opcode == op::SI_PC_ADD_REL_OFFSET => 20,
        Unit::None if ISA.flags(inst.opcode).contains(OpFlags::META) || inst.is_phi() => 0,
        Unit::None => ISA.size(inst.opcode).max(4),
        _ => 8,
    }
}

/// The 32-bit encoding of a vector instruction in the 64-bit one, if gfx1100 has it for all registers.
pub(crate) fn short_form(opcode: Opcode) -> Option<Opcode> {
    let stem = ISA.opcode_name(opcode).strip_suffix("_e64")?;
    let is_long_only = ["BCNT", "LDEXP", "_CO_", "fake16"].iter().any(|word| stem.contains(word));
    ISA.opcode_named(&format!("{stem}_e32")).filter(|_| !is_long_only)
}

/// The conditional branch that goes exactly when this one does not.
pub(crate) fn inverse_branch(opcode: Opcode) -> Option<Opcode> {
    let pairs = [[op::S_CBRANCH_SCC0, op::S_CBRANCH_SCC1], [op::S_CBRANCH_EXECZ, op::S_CBRANCH_EXECNZ]];
    pairs.into_iter().find_map(|pair| Some(pair[1 - pair.iter().position(|&own| own == opcode)?]))
}
