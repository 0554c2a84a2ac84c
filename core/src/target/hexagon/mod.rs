//! Hexagon.

pub(crate) mod asm;
pub(crate) mod isa;
