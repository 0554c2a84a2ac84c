//! The targets. None of them knows another.

pub(crate) mod amdgpu;
pub(crate) mod arm;
pub(crate) mod hexagon;
