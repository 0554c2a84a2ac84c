//! What is known about one Hexagon opcode.

use bitflags::bitflags;

use super::Core;

#[derive(Debug)]
pub struct Info {
    pub kind: Kind,
    pub attrs: Attrs,
    /// How many of the leading operands are defs.
    pub defs: u8,
    /// The operand after `if`, if that is a predicate register.
    pub predicate: Option<u8>,
    /// The operand with `.new`, unless that is the predicate.
    pub new_operand: Option<u8>,
    pub(super) immediates: [Option<Immediate>; 2],
    pub addressing: Addressing,
    /// The bytes that it loads or stores, or 0.
    pub access: u8,
    /// On v68, the clock cycles from the write of operand 0 to an add that reads it without waiting; 0 without a def.
    pub latency: u8,
    pub(super) cycles: [u8; 6],
    /// The index of each core on which `cycles` does not hold, and what does.
    pub(super) other_cycles: &'static [(u8, [u8; 6])],
    /// A bit for each core that does not have it.
    pub(super) lacking: u16,
    /// Four bits for each core.
    pub(super) slots: u64,
    pub(super) lanes: u64,
}

impl Info {
    /// Whether it has any of `attrs`.
    #[inline]
    pub fn has(&self, attrs: Attrs) -> bool {
        self.attrs.bits() & attrs.bits() != 0
    }

    /// Bit N is set if it can run in slot N. An alias runs where the instruction that it stands for does.
    #[inline]
    pub fn slots(&self, core: Core) -> u8 {
        (self.slots >> (4 * core.index)) as u8 & 15
    }

    #[inline]
    pub fn lanes(&self, core: Core) -> Lanes {
        Lanes::ALL[(self.lanes >> (4 * core.index)) as usize & 15]
    }

    /// The clock cycle in which each operand is read or written, in LLVM's itinerary; 0 if unknown.
    #[inline]
    pub fn cycles(&self, core: Core) -> &[u8; 6] {
        self.other_cycles.iter().find(|other| other.0 == core.index).map_or(&self.cycles, |other| &other.1)
    }

    #[inline]
    pub fn immediates(&self) -> impl Iterator<Item = &Immediate> {
        self.immediates.iter().flatten()
    }

    #[inline]
    pub fn immediate(&self, operand: usize) -> Option<&Immediate> {
        self.immediates().find(|immediate| usize::from(immediate.operand) == operand)
    }

    /// The one operand that can take a constant extender.
    #[inline]
    pub fn extendable(&self) -> Option<&Immediate> {
        self.immediates().find(|immediate| immediate.reach != Reach::Fixed)
    }

    pub fn is_always_extended(&self) -> bool {
        self.extendable().is_some_and(|field| field.reach == Reach::Extended)
    }
}

/// An operand that is a number, an address or a branch target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Immediate {
    pub operand: u8,
    /// Without an extender, it is a multiple of `step` from `min` to `max`. With one it is any 32 bits.
    pub min: i32,
    pub max: i32,
    pub step: u8,
    pub reach: Reach,
    /// It is written without `#`, and counts from the start of the packet.
    pub is_target: bool,
}

impl Immediate {
    /// Whether `value` needs no extender.
    #[inline]
    pub fn fits(&self, value: i64) -> bool {
        let aligned = value & (i64::from(self.step) - 1) == 0;
        self.reach != Reach::Extended && aligned && (self.min.into()..=self.max.into()).contains(&value)
    }
}

/// Whether an operand takes a constant extender.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Never.
    Fixed,
    /// If it needs one.
    Extendable,
    /// Always.
    Extended,
}

bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Attrs: u32 {
        /// Must be alone in its packet.
        const SOLO = 1 << 0;
        /// Goes only with integer arithmetic.
        const SOLO_AX = 1 << 1;
        /// Keeps all but ALU32 instructions out of slot 1.
        const SLOT1_ALU_ONLY = 1 << 2;
        const PREDICATED = 1 << 3;
        const PREDICATE_FALSE = 1 << 4;
        const PREDICATE_NEW = 1 << 5;
        /// Writes a predicate too late for `.new`.
        const PREDICATE_LATE = 1 << 6;
        const NEW_CONSUMER = 1 << 7;
        const NEW_PRODUCER = 1 << 8;
        const NEW_STORE = 1 << 9;
        /// Goes with another branch only as the next two allow.
        const ONE_BRANCH = 1 << 10;
        const MAY_BRANCH_FIRST = 1 << 11;
        const MAY_BRANCH_SECOND = 1 << 12;
        /// Keeps stores out of slot 1.
        const NO_SLOT1_STORE = 1 << 13;
        /// Has the hint `:t`.
        const TAKEN = 1 << 14;
        const FLOAT = 1 << 15;
        const NEW_PRODUCER2 = 1 << 16;
        const ACCUMULATOR = 1 << 17;
        /// Its result is `.tmp`: it lasts only for the packet.
        const HVX_TMP = 1 << 18;
        /// A `.cur` load or a `.new` vector store.
        const HVX_CUR = 1 << 19;
        const HVX = 1 << 20;
        /// Takes slot 1 besides its own.
        const BLOCKS_SLOT1 = 1 << 21;
        /// The assembler means this opcode by its syntax, and not another that is written alike.
        const WRITTEN = 1 << 22;
        /// A branch, call or return.
        const BRANCHES = 1 << 23;
        const LOADS = 1 << 24;
        const STORES = 1 << 25;
        /// May set the overflow bit of `usr`.
        const OVERFLOWS = 1 << 26;
        /// Has implicit defs besides `pc` and the overflow bit.
        const IMPLICIT_WRITES = 1 << 27;
        /// Its text stands for another opcode: see [`alias`](super::alias).
        const ALIAS = 1 << 28;
    }
}

/// LLVM's instruction types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Alu32,
    Alu64,
    /// A compound: a compare or move, and a jump.
    Cj,
    /// Uses control registers or predicates.
    Cr,
    Cvi4slotMpy,
    CviGather,
    CviGatherDv,
    CviHist,
    CviScatter,
    CviScatterDv,
    CviScatterNewRst,
    CviVa,
    CviVaDv,
    CviVmLd,
    CviVmNewSt,
    CviVmSt,
    CviVmStu,
    CviVmTmpLd,
    CviVmVpLdu,
    CviVp,
    CviVpVs,
    CviVs,
    CviVsVx,
    CviVx,
    CviVxDv,
    CviVxLate,
    CviZw,
    Duplex,
    Endloop,
    Extender,
    J,
    Ld,
    /// Multiplies.
    M,
    /// Another way to write an instruction.
    Mapping,
    /// A new-value jump.
    Ncj,
    Pseudo,
    St,
    /// Half a duplex.
    Subinsn,
    S2op,
    S3op,
    /// A load or store: conditional, absolute or relative to `gp`.
    V2ldst,
    /// A memory update, such as `memw(r0+#0) += r1`.
    V4ldst,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressing {
    None,
    /// `memw(##address)` and `memw(gp+#offset)`
    Absolute,
    /// `memw(r0=##address)`
    AbsoluteSet,
    /// `memw(r0+#offset)`
    BaseImm,
    /// `memw(r0<<#2+##address)`
    BaseLong,
    /// `memw(r0+r1<<#2)`
    BaseReg,
    /// `memw(r0++#4)`
    PostIncrement,
}

/// What an instruction needs of HVX's four lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lanes {
    None,
    Permute,
    Shift,
    PermuteOrShift,
    OneMultiplier,
    AnyOne,
    PermuteAndShift,
    BothMultipliers,
    EitherPair,
    All,
}

impl Lanes {
    const ALL: [Lanes; 10] = {
        use Lanes::*;
        [None, Permute, Shift, PermuteOrShift, OneMultiplier, AnyOne, PermuteAndShift, BothMultipliers, EitherPair, All]
    };

    /// The sets of lanes that would do. The bits are permute, shift, and the two multipliers.
    pub fn choices(self) -> &'static [u8] {
        match self {
            Lanes::None => &[0],
            Lanes::Permute => &[1],
            Lanes::Shift => &[2],
            Lanes::PermuteOrShift => &[1, 2],
            Lanes::OneMultiplier => &[4, 8],
            Lanes::AnyOne => &[1, 2, 4, 8],
            Lanes::PermuteAndShift => &[3],
            Lanes::BothMultipliers => &[12],
            Lanes::EitherPair => &[3, 12],
            Lanes::All => &[15],
        }
    }
}
