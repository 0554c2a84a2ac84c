//! Machine IR.

mod isa;

pub(crate) use self::isa::*;
