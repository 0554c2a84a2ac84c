//! Hexagon.

pub(crate) mod asm;
pub(crate) mod packet;

pub(crate) use backlit_isa::hexagon as isa;
