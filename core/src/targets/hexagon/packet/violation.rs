//! The ways in which a packet can be illegal. Instructions are named by their place in the packet.

use super::{Members, Write};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Violation {
    /// Two writes of one register that may both happen.
    DoubleWrite {
        first: Write,
        second: Write,
    },
    /// One of `first` and `second` always happens, so there is no room for `third`.
    ThirdWrite {
        first: Write,
        second: Write,
        third: Write,
    },
    /// `usr` is written beside an instruction that may set its overflow bit.
    OverflowWrite {
        write: Write,
        setter: u8,
    },
    /// Writes of one predicate that cannot be ANDed, because `special` is late or writes all of `p3:0`.
    PredicateWrites {
        special: Write,
        other: Write,
    },
    ReadOnly(Write),
    /// The end of a hardware loop writes that loop's registers.
    LoopRegister(Write),
    /// Operand `operand` of `reader` is `.new`, and the packet has no value for it.
    NewOperand {
        reader: u8,
        operand: u8,
        writer: Option<Write>,
        fault: NewFault,
    },
    /// A `.tmp` load is accumulated into.
    TmpAccumulated {
        load: u8,
        accumulator: u8,
    },
    TmpResults(Members),
    ReversedPair {
        instr: u8,
        operand: u8,
    },
    /// The instruction must be alone, and has company or padding.
    Solo(u8),
    /// `instr` goes only with integer arithmetic, which `other` is not.
    SoloAx {
        instr: u8,
        other: u8,
    },
    TooManyBranches(Members),
    /// `instr` cannot be where it is among two branches.
    BranchPair {
        instr: u8,
        other: u8,
    },
    BranchAtLoopEnd(u8),
    /// `:mem_noshuf` is too new for the core.
    InOrderUnavailable,
    TooManyInstrs,
    TooManyWords,
    Memory(MemoryFault, Members),
    /// These have fewer slots open than they need.
    Slots(Members),
    /// These cannot all have their HVX lanes.
    Lanes(Members),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NewFault {
    NoWriter,
    /// The predicate is written too late.
    Late,
    /// The packet writes `p3:0`.
    WholePredicates,
    /// The writer is conditional, and the reader does not have the same condition.
    Condition,
    /// The register is a part of what is written.
    Part,
    /// The register is an updated base address.
    Base,
    /// A floating-point result is too late for a jump.
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MemoryFault {
    /// More than two accesses that must be in order.
    TooMany,
    /// A store beside a memory update.
    StoreWithUpdate,
    VectorLoads,
    VectorStores,
}

impl Violation {
    /// The instructions that take part.
    pub fn members(self, count: usize) -> Members {
        let of = |places: &[u8]| places.iter().copied().collect();
        match self {
            Violation::DoubleWrite { first, second } => of(&[first.instr, second.instr]),
            Violation::ThirdWrite { first, second, third } => of(&[first.instr, second.instr, third.instr]),
            Violation::OverflowWrite { write, setter } => of(&[write.instr, setter]),
            Violation::PredicateWrites { special, other } => of(&[special.instr, other.instr]),
            Violation::ReadOnly(write) | Violation::LoopRegister(write) => Members::one(write.instr),
            Violation::NewOperand { reader, writer, .. } => of(&[reader, writer.map_or(reader, |write| write.instr)]),
            Violation::TmpAccumulated { load: a, accumulator: b }
            | Violation::SoloAx { instr: a, other: b }
            | Violation::BranchPair { instr: a, other: b } => of(&[a, b]),
            Violation::ReversedPair { instr, .. } | Violation::Solo(instr) | Violation::BranchAtLoopEnd(instr) => {
                Members::one(instr)
            }
            Violation::TmpResults(members)
            | Violation::TooManyBranches(members)
            | Violation::Memory(_, members)
            | Violation::Slots(members)
            | Violation::Lanes(members) => members,
            Violation::InOrderUnavailable => Members::default(),
            Violation::TooManyInstrs | Violation::TooManyWords => (0..count.min(8) as u8).collect(),
        }
    }
}
