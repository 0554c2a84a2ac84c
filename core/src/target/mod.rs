//! The targets. None of them knows another.

pub(crate) mod hexagon;
