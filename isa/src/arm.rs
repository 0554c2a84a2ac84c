//! ARMv7-A.

include!(concat!(env!("OUT_DIR"), "/arm.rs"));

/// One of LLVM's descriptions of an ARMv7-A pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Model {
    CortexA8,
    CortexA9,
}

/// The mnemonic without condition, `s` and data type. Empty for Thumb and for most pseudo-instructions.
pub fn mnemonic(op: crate::Opcode) -> &'static str {
    MNEMONICS.get(MNEMONIC_ROWS[usize::from(op.0)])
}

/// The position of the condition among the operands. The register that it reads follows it.
pub fn predicate_index(op: crate::Opcode) -> Option<usize> {
    let index = PREDICATE_INDICES[usize::from(op.0)];
    (index != u8::MAX).then_some(index.into())
}

/// For the leading operands, the pipeline stage in which each is written or read.
pub fn operand_cycles(op: crate::Opcode, model: Model) -> &'static [u8] {
    CYCLES[model as usize].get(TIMING_ROWS[usize::from(op.0)].into())
}
