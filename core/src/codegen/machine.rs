//! What the shared machine passes ask of a target.

use crate::mir::{Block, FrameIndex, Function, Inst, InstId, OpFlags, Operand, PhysReg, RegClass, VReg};
use crate::report::Span;

/// A target and its core, as the shared machine passes see them.
pub(crate) trait Machine: Sync {
    /// The registers that a value of `class` may get, best first. Reserved registers are not among them.
    fn allocation_order(&self, func: &Function, class: RegClass) -> Vec<PhysReg>;

    /// The registers that a block's `live_in` can list: those that can be allocated, each without its wider forms.
    fn tracked_registers(&self) -> &[PhysReg];

    /// Whether a function that writes the register must save it first.
    fn is_callee_saved(&self, reg: PhysReg) -> bool;

    /// The class whose registers hold spilled values of `class`; `None` for the stack.
    fn spill_class(&self, _class: RegClass) -> Option<RegClass> {
        None
    }

    /// One instruction that saves `reg`. The allocator adds the memory operand.
    fn spill(&self, func: &Function, reg: PhysReg, class: RegClass, home: Home) -> Inst;

    /// One instruction that restores `reg`.
    fn reload(&self, func: &Function, reg: PhysReg, class: RegClass, home: Home) -> Inst;

    /// Whether a spilled value may stay in a register from one instruction to another.
    /// It may not where what a spill or reload does depends on its place, as under a GPU's execution mask.
    fn keeps_spilled_values(&self, _class: RegClass) -> bool {
        true
    }

    /// For how many instructions a register should rest between two values, so that the scheduler stays free.
    fn register_rest(&self) -> u32 {
        0
    }

    /// Whether an instruction without register inputs gives the same result anywhere, and does nothing else.
    fn is_rematerializable(&self, func: &Function, id: InstId) -> bool {
        let effects = func.effects(id);
        effects.contains(OpFlags::REMATERIALIZABLE) && !effects.intersects(OpFlags::MAY_LOAD | OpFlags::SIDE_EFFECTS)
    }

    /// Whether a new block may be put on an edge, or an empty one be bypassed.
    fn may_reshape_edges(&self) -> bool {
        true
    }

    /// An unconditional jump.
    fn jump(&self, func: &Function, to: Block, origin: Span) -> Inst;

    /// What kind of direct branch a terminator is, if it is one. Its target is its first block operand.
    fn branch_kind(&self, inst: &Inst) -> Option<BranchKind>;

    /// Makes a [`BranchKind::Conditional`] branch go exactly when it did not.
    fn invert_branch(&self, inst: &mut Inst);

    /// Whether control cannot go on past the instruction.
    fn is_barrier(&self, func: &Function, id: InstId) -> bool {
        func.effects(id).contains(OpFlags::BARRIER)
    }

    /// The base (a register, stack object or symbol) and constant offset of the address that an instruction accesses.
    fn base_and_offset(&self, _inst: &Inst) -> Option<(Operand, i64)> {
        None
    }

    /// The cycles from the start of `writer` until `reader` can start. The numbers are operand positions.
    fn latency(&self, _writer: &Inst, _written: usize, _reader: &Inst, _read: usize) -> u32 {
        1
    }

    /// Whether an instruction gives stack back, after which the memory there may be overwritten at any time.
    fn frees_stack(&self, _inst: &Inst) -> bool {
        false
    }

    /// Whether writes to the register need no order among themselves, as for a sticky flag or the program counter.
    fn is_unordered(&self, _reg: PhysReg) -> bool {
        false
    }
}

/// Where a spilled value lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Home {
    Slot(FrameIndex),
    /// A register of the [`Machine::spill_class`].
    Reg(VReg),
}

/// How a direct branch decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BranchKind {
    Always,
    Conditional,
    /// The end of a hardware loop: it can neither be inverted nor get another target.
    LoopEnd,
}
