//! Instruction scheduling: the dependences within a region of code, on which each scheduler builds.

mod dependences;
pub(crate) mod list;
mod min_pressure;
mod pressure;

pub(crate) use self::dependences::{DependenceKind, Region};
