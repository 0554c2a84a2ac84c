//! 32-bit ARM: the instruction sets A32 and Thumb.

include!(concat!(env!("OUT_DIR"), "/arm.rs"));

/// One of LLVM's descriptions of an ARMv7-A pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Model {
    CortexA8,
    CortexA9,
}

/// The mnemonic without condition, `s` and data type. Empty for MVE and for most pseudo-instructions.
pub fn mnemonic(op: crate::Opcode) -> &'static str {
    MNEMONICS.get(MNEMONIC_ROWS[usize::from(op.0)])
}

/// Whether only Thumb has the opcode. Those of VFP and NEON serve both instruction sets.
#[inline]
pub fn is_thumb(op: crate::Opcode) -> bool {
    op.0 >= op::t2ADCri.0
}

/// The opcode that does the same in the other instruction set. Its operands may differ.
#[inline]
pub fn twin(op: crate::Opcode) -> Option<crate::Opcode> {
    match TWINS[usize::from(op.0)] {
        0 => None,
        twin => Some(crate::Opcode(twin)),
    }
}

/// The A32 twin of a Thumb opcode that has one, and otherwise the opcode itself.
#[inline]
pub fn as_a32(op: crate::Opcode) -> crate::Opcode {
    if is_thumb(op) { twin(op).unwrap_or(op) } else { op }
}

/// The position of the condition among the operands. The register that it reads follows it.
pub fn predicate_index(op: crate::Opcode) -> Option<usize> {
    let index = PREDICATE_INDICES[usize::from(op.0)];
    (index != u8::MAX).then_some(index.into())
}

/// The position of the `s` bit among the operands.
pub fn s_bit_index(op: crate::Opcode) -> Option<usize> {
    let index = S_BIT_INDICES[usize::from(op.0)];
    (index != u8::MAX).then_some(index.into())
}

/// For the leading operands, the pipeline stage in which each is written or read.
pub fn operand_cycles(op: crate::Opcode, model: Model) -> &'static [u8] {
    CYCLES[model as usize].get(TIMING_ROWS[usize::from(op.0)].into())
}
