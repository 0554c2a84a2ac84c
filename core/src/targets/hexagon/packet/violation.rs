//! The ways in which a packet can be illegal. Instructions are named by their index in the packet.

use super::{InstrMask, Write};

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
    /// Operand `operand` of `consumer` is `.new`, and the packet has no value for it.
    NewOperand {
        consumer: u8,
        operand: u8,
        producer: Option<Write>,
        error: NewValueError,
    },
    /// A `.tmp` load is accumulated into.
    TmpAccumulated {
        load: u8,
        accumulator: u8,
    },
    TmpResults(InstrMask),
    ReversedPair {
        instr: u8,
        operand: u8,
    },
    /// The instruction must be alone, and shares its packet with others or with padding.
    Solo(u8),
    /// `instr` goes only with integer arithmetic, which `other` is not.
    SoloAx {
        instr: u8,
        other: u8,
    },
    TooManyBranches(InstrMask),
    /// `instr` cannot be where it is among two branches.
    BranchPair {
        instr: u8,
        other: u8,
    },
    BranchAtLoopEnd(u8),
    /// `:mem_noshuf` is too new for the core.
    NoShufUnavailable,
    TooManyInstrs,
    TooManyWords,
    Memory(MemoryConflict, InstrMask),
    /// These have fewer slots than they need.
    Slots(InstrMask),
    /// These cannot all have their HVX lanes.
    Lanes(InstrMask),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NewValueError {
    NoProducer,
    /// The predicate is written too late.
    Late,
    /// The packet writes `p3:0`.
    WholePredicates,
    /// The producer is conditional, and the consumer does not have the same condition.
    Condition,
    /// The register is a part of what is written.
    Part,
    /// The register is an updated base address.
    Base,
    /// A floating-point result is too late for a jump.
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MemoryConflict {
    /// More than two accesses that must be in order.
    TooMany,
    /// A store beside a memop, such as `memw(r0) += r1`.
    StoreWithMemop,
    VectorLoads,
    VectorStores,
}

impl Violation {
    /// The instructions that take part.
    pub fn members(self, count: usize) -> InstrMask {
        let of = |indices: &[u8]| indices.iter().copied().collect();
        match self {
            Violation::DoubleWrite { first, second } => of(&[first.instr, second.instr]),
            Violation::ThirdWrite { first, second, third } => of(&[first.instr, second.instr, third.instr]),
            Violation::OverflowWrite { write, setter } => of(&[write.instr, setter]),
            Violation::PredicateWrites { special, other } => of(&[special.instr, other.instr]),
            Violation::ReadOnly(write) | Violation::LoopRegister(write) => InstrMask::one(write.instr),
            Violation::NewOperand { consumer, producer, .. } => {
                of(&[consumer, producer.map_or(consumer, |write| write.instr)])
            }
            Violation::TmpAccumulated { load: a, accumulator: b }
            | Violation::SoloAx { instr: a, other: b }
            | Violation::BranchPair { instr: a, other: b } => of(&[a, b]),
            Violation::ReversedPair { instr, .. } | Violation::Solo(instr) | Violation::BranchAtLoopEnd(instr) => {
                InstrMask::one(instr)
            }
            Violation::TmpResults(members)
            | Violation::TooManyBranches(members)
            | Violation::Memory(_, members)
            | Violation::Slots(members)
            | Violation::Lanes(members) => members,
            Violation::NoShufUnavailable => InstrMask::default(),
            Violation::TooManyInstrs | Violation::TooManyWords => (0..count.min(8) as u8).collect(),
        }
    }
}
