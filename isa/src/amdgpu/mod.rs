//! AMD's GPUs.

mod image;
mod matrix;
mod memory;

use bitflags::bitflags;

pub use self::image::{ImageModifiers, ImageOp};
pub use self::matrix::{Mfma, MfmaKind, agpr, in_place, matrix_intrinsic, wave64};
pub use self::memory::{Action, Addressing, AtomicOp, MemoryKind, MemoryOp, Variant};
use crate::Opcode;

include!(concat!(env!("OUT_DIR"), "/amdgpu.rs"));

/// The part of the GPU that runs an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Scalar,
    Vector,
    ScalarMemory,
    Lds,
    Global,
    Flat,
    Scratch,
    Buffer,
    /// A pseudo-instruction, or one that only invalidates a cache.
    None,
}

impl Unit {
    #[inline]
    pub fn of(op: Opcode) -> Unit {
        UNITS[usize::from(kind(op))]
    }

    /// Whether it is one of the kinds of access that AMD calls VMEM.
    #[inline]
    pub fn is_vector_memory(self) -> bool {
        matches!(self, Unit::Global | Unit::Flat | Unit::Scratch | Unit::Buffer)
    }
}

bitflags! {
    /// The encoding of a vector instruction, and the classes of instruction that hazards are about.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u16 {
        const VOP3 = 1 << 0;
        const VOP3P = 1 << 1;
        const SDWA = 1 << 2;
        const DPP = 1 << 3;
        const TRANSCENDENTAL = 1 << 4;
        const MFMA = 1 << 5;
        const DOT = 1 << 6;
        const WMMA = 1 << 7;
        /// A form that only gfx12 and later have, where older GPUs have another.
        const GFX12 = 1 << 8;
    }
}

impl Traits {
    #[inline]
    pub fn of(op: Opcode) -> Traits {
        Traits::from_bits_retain(TRAITS[usize::from(kind(op))])
    }
}

/// LLVM's name for an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandName {
    Vdst,
    Sdst,
    Old,
    Src0Modifiers,
    Src0,
    Src1Modifiers,
    Src1,
    Src2Modifiers,
    Src2,
    VdstIn,
    Clamp,
    Omod,
    OpSel,
    OpSelHi,
    NegLo,
    NegHi,
    DppCtrl,
    RowMask,
    BankMask,
    BoundCtrl,
    Cbsz,
    Abid,
    Blgp,
    Simm16,
    Sbase,
    Soffset,
    Offset,
    Cpol,
    Addr,
    Data0,
    Data1,
    Offset0,
    Offset1,
    Gds,
    Vaddr,
    Vdata,
    VdataIn,
    Saddr,
    Srsrc,
    Format,
    Swz,
    Other,
}

/// A set of encodings, named after a GPU that has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Gfx1100,
    Gfx90a,
    Gfx942,
}

#[inline]
fn kind(op: Opcode) -> u16 {
    KINDS[usize::from(op.0)]
}

/// The cycles until the result can be read, on gfx1100.
#[inline]
pub fn latency(op: Opcode) -> u32 {
    LATENCIES[usize::from(kind(op))].into()
}

/// The names of the declared operands. Empty for an opcode that is no [`MemoryOp`] and has no [`mnemonic`].
#[inline]
pub fn operand_names(op: Opcode) -> &'static [OperandName] {
    OPERAND_NAMES.get(kind(op))
}

#[inline]
pub fn operand_index(op: Opcode, name: OperandName) -> Option<usize> {
    operand_names(op).iter().position(|&own| own == name)
}

/// The mnemonic as a stem and a suffix such as `_e32`. None if the opcode has no such encoding.
pub fn mnemonic(op: Opcode, encoding: Encoding) -> Option<[&'static str; 2]> {
    let number = MNEMONICS[encoding as usize][usize::from(op.0)];
    if number / 8 == 0 {
        return None;
    }
    Some([STEMS.get(number / 8), SUFFIXES[usize::from(number % 8)]])
}

/// The 32-bit form of a vector instruction in the 64-bit form. Not every GPU can encode it.
pub fn e32(op: Opcode) -> Option<Opcode> {
    look_up(E32, op).map(Opcode)
}

/// The opcode that does the same with its first two sources exchanged.
pub fn commuted(op: Opcode) -> Option<Opcode> {
    look_up(COMMUTED, op).map(Opcode)
}

/// The SDWA form of a vector instruction in the 64-bit form, unless it is a compare. Not every GPU can encode it.
pub fn sdwa(op: Opcode) -> Option<Opcode> {
    look_up(SDWA, op).map(Opcode)
}

/// The DPP form of a vector instruction in the 64-bit form, unless it is a compare. Not every GPU can encode it.
pub fn dpp(op: Opcode) -> Option<Opcode> {
    look_up(DPP, op).map(Opcode)
}

/// The opcode that does on halves what one in the 64-bit form does on `f32`. Not every GPU can encode it.
pub fn f16(op: Opcode, encoding: Encoding) -> Option<Opcode> {
    look_up(if encoding == Encoding::Gfx1100 { FAKE16 } else { F16 }, op).map(Opcode)
}

fn look_up<T: Copy>(column: &[(u16, T)], op: Opcode) -> Option<T> {
    let row = column.binary_search_by_key(&op.0, |&(number, _)| number).ok()?;
    Some(column[row].1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mnemonic_depends_on_the_encoding() {
        let text = |op, encoding| mnemonic(op, encoding).map(|parts| parts.concat());
        assert_eq!(text(op::V_ADD_U32_e32, Encoding::Gfx1100).as_deref(), Some("v_add_nc_u32_e32"));
        assert_eq!(text(op::V_ADD_U32_e32, Encoding::Gfx942).as_deref(), Some("v_add_u32_e32"));
        assert_eq!(text(op::V_BCNT_U32_B32_e32, Encoding::Gfx1100), None);
        assert_eq!(text(crate::op::COPY, Encoding::Gfx1100), None);
    }

    #[test]
    fn operands_and_related_opcodes() {
        assert_eq!(operand_index(op::V_FMA_F32_e64, OperandName::Clamp), Some(7));
        assert_eq!(e32(op::V_SUB_F32_e64), Some(op::V_SUB_F32_e32));
        assert_eq!(commuted(op::V_SUB_F32_e64), Some(op::V_SUBREV_F32_e64));
        assert_eq!(sdwa(op::V_SUB_F32_e64), Some(op::V_SUB_F32_sdwa));
        assert_eq!(dpp(op::V_SUB_F32_e64), Some(op::V_SUB_F32_dpp));
        assert_eq!(f16(op::V_SUB_F32_e64, Encoding::Gfx942), Some(op::V_SUB_F16_e64));
        assert_eq!(f16(op::V_FMA_F32_e64, Encoding::Gfx1100), Some(op::V_FMA_F16_gfx9_fake16_e64));
        assert_eq!(Unit::of(op::SCRATCH_LOAD_DWORD), Unit::Scratch);
        assert!(Traits::of(op::V_RCP_F32_e32).contains(Traits::TRANSCENDENTAL));
    }

    #[test]
    fn a_memory_operation_leads_back_to_its_opcode() {
        for &(number, memory_op) in MEMORY_OPS {
            assert_eq!(memory_op.opcode(), Some(Opcode(number)), "{memory_op:?}");
        }
        let load = MemoryOp::of(op::GLOBAL_LOAD_DWORD_SADDR).unwrap();
        assert_eq!(MemoryOp { bytes: 12, ..load }.opcode(), Some(op::GLOBAL_LOAD_DWORDX3_SADDR));
    }
}
