//! ARM.

pub(crate) use backlit_isa::arm as isa;
