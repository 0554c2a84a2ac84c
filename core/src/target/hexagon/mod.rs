//! Hexagon.

pub(crate) mod asm;
