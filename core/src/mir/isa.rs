//! What is known about a target's opcodes and registers. The facts live in the crate `backlit-isa`.

pub(crate) use backlit_isa::{Isa, OpFlags, Opcode, OperandDesc, PhysReg, RegClass, RegMask, RegUnit, SubReg, op};
