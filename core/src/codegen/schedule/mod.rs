//! Instruction scheduling: the dependences within a stretch of code, on which each scheduler builds.

mod dependences;
pub(crate) mod list;
mod pressure;

pub(crate) use self::dependences::{DependenceKind, Region};
