//! One machine instruction.

use bitflags::bitflags;
use cranelift_entity::entity_impl;
use smallvec::SmallVec;

use super::{Access, Block, Isa, OpFlags, Opcode, Operand, RegFlags, RegOperand, Text, VReg, op};
use crate::diagnostics::Span;

/// An instruction of a [`Function`](super::Function). It stays valid when the instruction moves.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct InstId(u32);
entity_impl!(InstId, "inst");

bitflags! {
    /// The words before an opcode, and the instruction's part in a bundle.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub(crate) struct InstFlags: u32 {
        /// In one bundle with the instruction before. Our own Hexagon packets have no `BUNDLE` at their head.
        const BUNDLED = 1 << 0;
        /// Has an opcode or operand that we do not model, so it may do anything.
        const UNKNOWN_EFFECTS = 1 << 1;
        const FRAME_SETUP = 1 << 2;
        const FRAME_DESTROY = 1 << 3;
        /// The branch takes a longer form to reach its target: on Hexagon, a constant extender.
        const FAR = 1 << 4;
        /// A call after which the function only returns, and which needs nothing of its frame.
        const MAY_BE_TAIL_CALL = 1 << 5;
        /// LLVM's register allocator made this copy when it split a live range.
        const LIVE_RANGE_SPLIT = 1 << 6;

        const NO_FLOAT_EXCEPTION = 1 << 12;
        const NO_MERGE = 1 << 13;
        const UNPREDICTABLE = 1 << 14;
        const NOT_CONVERGENT = 1 << 15;
        const NO_NANS = 1 << 16;
        const NO_INFINITIES = 1 << 17;
        const NO_SIGNED_ZEROS = 1 << 18;
        const ALLOW_RECIPROCAL = 1 << 19;
        const CONTRACT = 1 << 20;
        const APPROXIMATE = 1 << 21;
        const REASSOCIATE = 1 << 22;
        const NO_UNSIGNED_WRAP = 1 << 23;
        const NO_SIGNED_WRAP = 1 << 24;
        const EXACT = 1 << 25;
        const NOT_NEGATIVE = 1 << 26;
        const DISJOINT = 1 << 27;
        const NO_UNSIGNED_SIGNED_WRAP = 1 << 28;
        const SAME_SIGN = 1 << 29;
        const IN_BOUNDS = 1 << 30;
        /// The flags above that promise something about the operands, and so do not hold for another operation.
        const PROMISES = 0x7fff << 16;
    }
}

/// Six hold nearly every ARM instruction, with its condition and its `s` bit.
pub(crate) type Operands = SmallVec<[Operand; 6]>;

/// An opcode with its operands, in LLVM's order: defs, explicit uses, then implicit registers.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Inst {
    pub opcode: Opcode,
    pub flags: InstFlags,
    pub operands: Operands,
    /// Its memory operands. An instruction that touches memory and has none may touch anything.
    pub accesses: SmallVec<[Access; 2]>,
    /// Its place in the input.
    pub origin: Span,
    /// What MIR says after the operands, such as `debug-location !7`, and the name of an unknown opcode.
    pub written: Option<Text>,
}

impl Inst {
    /// `operands` are followed by the implicit ones that the opcode always has.
    pub fn new(isa: &Isa, opcode: Opcode, operands: &[Operand], origin: Span) -> Inst {
        let mut operands = Operands::from_slice(operands);
        operands.extend(isa.implicit_defs(opcode).iter().map(|&reg| Operand::implicit_def(reg)));
        operands.extend(isa.implicit_uses(opcode).iter().map(|&reg| Operand::implicit_read(reg)));
        Inst::with_operands(opcode, operands, origin)
    }

    /// Adds no operands to those given.
    #[inline]
    pub fn with_operands(opcode: Opcode, operands: Operands, origin: Span) -> Inst {
        Inst { opcode, flags: InstFlags::empty(), operands, accesses: SmallVec::new(), origin, written: None }
    }

    pub fn copy(to: Operand, from: Operand, origin: Span) -> Inst {
        Inst::with_operands(op::COPY, Operands::from_slice(&[to, from]), origin)
    }

    /// Another instruction in the place of this one: it keeps the origin, the flags and the memory operands.
    pub fn with_form(&self, isa: &Isa, opcode: Opcode, operands: &[Operand]) -> Inst {
        let accesses = self.accesses.clone();
        Inst { flags: self.flags, accesses, written: self.written, ..Inst::new(isa, opcode, operands, self.origin) }
    }

    pub fn regs(&self) -> impl Iterator<Item = &RegOperand> {
        self.operands.iter().filter_map(Operand::as_reg)
    }

    pub fn regs_mut(&mut self) -> impl Iterator<Item = &mut RegOperand> {
        self.operands.iter_mut().filter_map(Operand::as_reg_mut)
    }

    pub fn defs(&self) -> impl Iterator<Item = &RegOperand> {
        self.regs().filter(|reg| reg.is_def())
    }

    /// The register operands whose old value matters.
    pub fn reads(&self) -> impl Iterator<Item = &RegOperand> {
        self.regs().filter(|reg| reg.reads())
    }

    /// The operands before the implicit registers and the register mask.
    pub fn explicit(&self) -> &[Operand] {
        let is_implicit = |operand: &Operand| match operand {
            Operand::Reg(reg) => reg.flags.contains(RegFlags::IMPLICIT),
            other => matches!(other, Operand::RegMask(_)),
        };
        &self.operands[..self.operands.iter().position(is_implicit).unwrap_or(self.operands.len())]
    }

    /// The virtual register that the first operand defines in whole.
    pub fn result(&self) -> Option<VReg> {
        self.operands.first().filter(|first| first.as_reg().is_some_and(RegOperand::is_def))?.whole_virt()
    }

    /// The first block among the operands.
    pub fn target(&self) -> Option<Block> {
        self.operands.iter().find_map(Operand::block)
    }

    pub fn is_phi(&self) -> bool {
        self.opcode == op::PHI
    }

    pub fn is_copy(&self) -> bool {
        self.opcode == op::COPY
    }

    pub fn is_debug(&self) -> bool {
        matches!(self.opcode, op::DBG_VALUE | op::DBG_VALUE_LIST | op::DBG_INSTR_REF | op::DBG_PHI | op::DBG_LABEL)
    }

    /// Whether it is in one bundle with the instruction before.
    pub fn is_bundled(&self) -> bool {
        self.flags.contains(InstFlags::BUNDLED)
    }

    /// A phi's incoming values, each with the block that it comes from.
    pub fn incoming(&self) -> impl Iterator<Item = (Operand, Block)> {
        self.operands[1..].chunks_exact(2).filter_map(|pair| Some((pair[0], pair[1].block()?)))
    }

    /// The opcode's flags, made pessimistic where the instruction is not fully understood.
    #[inline]
    pub fn effects(&self, isa: &Isa) -> OpFlags {
        let is_opaque =
            self.flags.contains(InstFlags::UNKNOWN_EFFECTS) || matches!(self.opcode, op::INLINEASM | op::INLINEASM_BR);
        let anything = OpFlags::SIDE_EFFECTS | OpFlags::MAY_LOAD | OpFlags::MAY_STORE | OpFlags::NOT_DUPLICABLE;
        if is_opaque { isa.flags(self.opcode) | anything } else { isa.flags(self.opcode) }
    }

    /// Whether some use must get the register of a def.
    pub fn has_ties(&self, isa: &Isa) -> bool {
        isa.flags(self.opcode).contains(OpFlags::TIED) || self.regs().any(|reg| reg.tied.is_some())
    }

    /// For the use at `index`, the def that must get the same register.
    pub fn tied_def(&self, isa: &Isa, index: usize) -> Option<usize> {
        let declared = isa.operands(self.opcode).get(index).and_then(|desc| desc.tied);
        declared.or(self.operands[index].as_reg()?.tied).map(usize::from)
    }
}
