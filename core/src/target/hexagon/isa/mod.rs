//! Hexagon's instructions and registers.

pub(crate) use backlit_isa::hexagon::*;
