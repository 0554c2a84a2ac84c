//! Registers and the other operands of an instruction.

use bitflags::bitflags;
use cranelift_entity::entity_impl;

use super::{Block, FrameIndex, PhysReg, RegMask, SubReg, Symbol, Text};

/// A virtual register.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct VReg(u32);
entity_impl!(VReg, "%");

/// A physical register, a virtual one, or `$noreg`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Reg(u32);

const VIRTUAL: u32 = 1 << 31;

impl Reg {
    pub const NONE: Reg = Reg(0);

    pub fn virt(self) -> Option<VReg> {
        if self.0 & VIRTUAL != 0 { Some(VReg(self.0 & !VIRTUAL)) } else { None }
    }

    pub fn phys(self) -> Option<PhysReg> {
        if self.0 & VIRTUAL == 0 && self != Reg::NONE { Some(PhysReg(self.0 as u16)) } else { None }
    }
}

impl From<VReg> for Reg {
    fn from(reg: VReg) -> Reg {
        Reg(reg.0 | VIRTUAL)
    }
}

impl From<PhysReg> for Reg {
    fn from(reg: PhysReg) -> Reg {
        Reg(reg.0.into())
    }
}

bitflags! {
    /// The words before a register operand. Our passes never rely on `KILLED`, and clear it where they make it stale.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub(crate) struct RegFlags: u16 {
        const DEF = 1 << 0;
        const IMPLICIT = 1 << 1;
        const KILLED = 1 << 2;
        const DEAD = 1 << 3;
        /// On a use, the value does not matter. On a def of a subregister, the rest of the register does not.
        const UNDEF = 1 << 4;
        const INTERNAL = 1 << 5;
        const EARLY_CLOBBER = 1 << 6;
        const DEBUG_USE = 1 << 7;
        const RENAMABLE = 1 << 8;
    }
}

/// A register that an instruction reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct RegOperand {
    pub reg: Reg,
    pub sub: SubReg,
    pub flags: RegFlags,
    /// `(tied-def N)`, where the opcode's description does not already say so.
    pub tied: Option<u8>,
}

impl RegOperand {
    pub fn new(reg: impl Into<Reg>, sub: SubReg, flags: RegFlags) -> RegOperand {
        RegOperand { reg: reg.into(), sub, flags, tied: None }
    }

    pub fn is_def(&self) -> bool {
        self.flags.contains(RegFlags::DEF)
    }

    pub fn is_implicit(&self) -> bool {
        self.flags.contains(RegFlags::IMPLICIT)
    }

    /// Whether the register's old value matters. A write to one part keeps the others, and so reads them.
    pub fn reads(&self) -> bool {
        !self.flags.intersects(RegFlags::UNDEF | RegFlags::DEBUG_USE) && (!self.is_def() || self.sub != SubReg(0))
    }
}

/// What an [`Address`] counts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Base {
    /// `@name`, `&name`, `blockaddress(...)` or `<mcsymbol name>`.
    Symbol(Symbol),
    /// `%const.N`
    ConstantPool(u32),
    /// `%jump-table.N`
    JumpTable(u32),
}

/// An address that the linker fills in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Address {
    pub base: Base,
    pub offset: i32,
    /// What stands inside `target-flags(...)`, as an index into [`Symbols::target_flags`](super::Symbols); 0 for none.
    pub flags: u8,
}

impl Address {
    pub fn new(base: Base, offset: i32) -> Address {
        Address { base, offset, flags: 0 }
    }
}

/// An operand of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operand {
    Reg(RegOperand),
    Imm(i64),
    Block(Block),
    Frame(FrameIndex),
    Address(Address),
    /// `%subreg.isub_lo`
    SubReg(SubReg),
    /// The registers that a call keeps.
    RegMask(RegMask),
    /// Something that no pass understands, such as metadata, as it was written.
    Opaque(Text),
}

impl Operand {
    pub const NO_REG: Operand =
        Operand::Reg(RegOperand { reg: Reg::NONE, sub: SubReg(0), flags: RegFlags::empty(), tied: None });

    pub fn def(reg: impl Into<Reg>) -> Operand {
        Operand::flagged(reg, RegFlags::DEF)
    }

    pub fn read(reg: impl Into<Reg>) -> Operand {
        Operand::flagged(reg, RegFlags::empty())
    }

    pub fn read_part(reg: impl Into<Reg>, sub: SubReg) -> Operand {
        Operand::Reg(RegOperand::new(reg, sub, RegFlags::empty()))
    }

    pub fn implicit_def(reg: impl Into<Reg>) -> Operand {
        Operand::flagged(reg, RegFlags::DEF | RegFlags::IMPLICIT)
    }

    pub fn implicit_read(reg: impl Into<Reg>) -> Operand {
        Operand::flagged(reg, RegFlags::IMPLICIT)
    }

    pub fn flagged(reg: impl Into<Reg>, flags: RegFlags) -> Operand {
        Operand::Reg(RegOperand::new(reg, SubReg(0), flags))
    }

    pub fn as_reg(&self) -> Option<&RegOperand> {
        if let Operand::Reg(reg) = self { Some(reg) } else { None }
    }

    pub fn as_reg_mut(&mut self) -> Option<&mut RegOperand> {
        if let Operand::Reg(reg) = self { Some(reg) } else { None }
    }

    /// The virtual register, of which the operand may name only a part.
    pub fn virt(&self) -> Option<VReg> {
        self.as_reg()?.reg.virt()
    }

    /// The virtual register, if the operand names all of it.
    pub fn whole_virt(&self) -> Option<VReg> {
        self.as_reg().filter(|reg| reg.sub == SubReg(0))?.reg.virt()
    }

    pub fn phys(&self) -> Option<PhysReg> {
        self.as_reg()?.reg.phys()
    }

    pub fn imm(&self) -> Option<i64> {
        if let Operand::Imm(value) = *self { Some(value) } else { None }
    }

    pub fn block(&self) -> Option<Block> {
        if let Operand::Block(block) = *self { Some(block) } else { None }
    }

    /// The operand as a plain read, without the flags that belong to its present place.
    pub fn as_read(&self) -> Operand {
        match *self {
            Operand::Reg(RegOperand { reg, sub, flags, .. }) if !flags.contains(RegFlags::DEF) => {
                Operand::Reg(RegOperand::new(reg, sub, flags & RegFlags::UNDEF))
            }
            Operand::Reg(RegOperand { reg, sub, .. }) => Operand::read_part(reg, sub),
            other => other,
        }
    }
}
