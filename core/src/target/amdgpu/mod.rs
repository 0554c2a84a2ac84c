//! AMDGPU.

pub(crate) use backlit_isa::amdgpu as isa;
