//! What a memory opcode does, in a form from which its relatives can be found.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::{MEMORY_OPS, look_up};
use crate::Opcode;

/// A memory opcode, by its properties. No two opcodes have the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryOp {
    pub kind: MemoryKind,
    pub action: Action,
    /// The size of the data. An LDS instruction with two addresses moves this much at each.
    pub bytes: u8,
    pub addressing: Addressing,
    pub variant: Variant,
}

/// A family of memory instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MemoryKind {
    Lds,
    Scalar,
    ScalarBuffer,
    Buffer,
    TypedBuffer,
    Global,
    Flat,
    Scratch,
    /// These have no opcodes in the table: see [`ImageOp`](super::ImageOp).
    Image,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    /// Less than a dword is extended with zeros.
    Load,
    LoadSigned,
    /// Into one half of a register, leaving the other as it is.
    LoadLow16,
    LoadHigh16,
    /// The buffer's descriptor says how the data is converted.
    LoadFormat,
    /// From two addresses in LDS.
    Load2,
    /// The same, with offsets that count 64 elements.
    Load2Stride64,
    Store,
    StoreHigh16,
    StoreFormat,
    Store2,
    Store2Stride64,
    Atomic(AtomicOp),
    /// An atomic that gives the old value.
    AtomicReturn(AtomicOp),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    Swap,
    CompareSwap,
    Add,
    Sub,
    And,
    Or,
    Xor,
    SMin,
    SMax,
    UMin,
    UMax,
    Inc,
    Dec,
    FAdd,
    FMin,
    FMax,
}

/// The registers that an address is made of, besides a descriptor or a scalar load's base.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Addressing {
    /// None: there is only the constant offset.
    Offset,
    /// An address in VGPRs.
    Vaddr,
    /// An address in SGPRs. A global instruction adds an unsigned offset in a VGPR.
    Saddr,
    /// A scratch address that is the sum of an SGPR and a VGPR.
    Svs,
    /// A scalar load's offset in an SGPR.
    Soffset,
    /// A buffer offset in a VGPR.
    Offen,
    /// A buffer index in a VGPR.
    Idxen,
    /// A buffer index and offset in two VGPRs.
    Bothen,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Variant {
    Plain,
    /// A scalar load whose result shares no register with its address, so that it can be replayed.
    EarlyClobber,
    /// An LDS instruction of the GPUs before gfx9, where `m0` holds the size of LDS.
    ReadsM0,
    /// A buffer access that a pixel shader's helper lanes must not run.
    Exact,
    /// The data is in a 16-bit register.
    True16,
}

impl MemoryOp {
    /// None for an opcode that is no plain load, store or atomic.
    pub fn of(op: Opcode) -> Option<MemoryOp> {
        look_up(MEMORY_OPS, op)
    }

    pub fn opcode(self) -> Option<Opcode> {
        static OPCODES: OnceLock<FxHashMap<MemoryOp, Opcode>> = OnceLock::new();
        let index = || MEMORY_OPS.iter().map(|&(number, memory_op)| (memory_op, Opcode(number))).collect();
        OPCODES.get_or_init(index).get(&self).copied()
    }

    /// Rounded up.
    pub fn dwords(self) -> u32 {
        u32::from(self.bytes).div_ceil(4)
    }

    pub fn is_store(self) -> bool {
        use Action::*;
        matches!(self.action, Store | StoreHigh16 | StoreFormat | Store2 | Store2Stride64)
    }
}

impl MemoryKind {
    pub fn is_scalar(self) -> bool {
        matches!(self, MemoryKind::Scalar | MemoryKind::ScalarBuffer)
    }
}
