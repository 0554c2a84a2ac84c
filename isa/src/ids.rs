//! The numbers that name opcodes, registers and the like, and the plain facts about an opcode.

use bitflags::bitflags;

/// An instruction. LLVM's target-independent opcodes have the same number on every target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Opcode(pub u16);

/// A register of the machine. Number 0 is `$noreg`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PhysReg(pub u16);

/// A smallest piece of register. Two registers overlap exactly when they share a unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RegUnit(pub u16);

/// A set of registers that an operand may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RegClass(pub u16);

/// A subregister index, such as `isub_lo`. Number 0 is the whole register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SubReg(pub u16);

/// A named set of registers that a call keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RegMask(pub u16);

bitflags! {
    /// What LLVM's instruction descriptions say on every target.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct OpFlags: u32 {
        const VARIADIC = 1 << 0;
        const PSEUDO = 1 << 1;
        /// Emits no code: debug values, labels, `KILL`, `IMPLICIT_DEF`.
        const META = 1 << 2;
        const RETURN = 1 << 3;
        const CALL = 1 << 4;
        /// Control never falls through it.
        const BARRIER = 1 << 5;
        const TERMINATOR = 1 << 6;
        const BRANCH = 1 << 7;
        const INDIRECT_BRANCH = 1 << 8;
        const COMPARE = 1 << 9;
        const MOVE_IMM = 1 << 10;
        const MAY_LOAD = 1 << 11;
        const MAY_STORE = 1 << 12;
        const PREDICABLE = 1 << 13;
        const NOT_DUPLICABLE = 1 << 14;
        const SIDE_EFFECTS = 1 << 15;
        const COMMUTABLE = 1 << 16;
        const REMATERIALIZABLE = 1 << 17;
        const CHEAP_AS_MOVE = 1 << 18;
        const CONVERGENT = 1 << 19;
        /// Some declared operand is tied to a def.
        const TIED = 1 << 31;
    }
}

/// A declared operand of an opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OperandDesc {
    /// The class of a register operand.
    pub class: Option<RegClass>,
    /// For a use, the def that must get the same register.
    pub tied: Option<u8>,
    pub early_clobber: bool,
    /// Part of ARM's condition.
    pub predicate: bool,
    /// ARM's `s` bit: `$noreg`, or a def of `$cpsr`.
    pub optional_def: bool,
}
