//! Machine IR. It is LLVM's: the same opcodes, operand order, register classes and subregister indices.

mod def_use;
mod frame;
mod function;
mod inst;
mod isa;
mod kill_flags;
mod memory;
mod operand;
mod symbols;
pub(crate) mod text;

pub(crate) use self::def_use::*;
pub(crate) use self::frame::*;
pub(crate) use self::function::*;
pub(crate) use self::inst::*;
pub(crate) use self::isa::*;
pub(crate) use self::kill_flags::*;
pub(crate) use self::memory::*;
pub(crate) use self::operand::*;
pub(crate) use self::symbols::*;
pub(crate) use crate::graph::Block;
