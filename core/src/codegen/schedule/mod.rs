//! Instruction scheduling: the dependences within a stretch of code, on which each scheduler builds.

mod dependences;

pub(crate) use self::dependences::{Dependence, DependenceKind, Region};
