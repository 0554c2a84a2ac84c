//! The optimizations that all targets share. Each is an optional pass of [`PASSES`](super::PASSES).

pub(crate) mod branch_odds;
pub(crate) mod combine;
pub(crate) mod cse;
pub(crate) mod demanded;
pub(crate) mod divide;
mod flow;
pub(crate) mod hardware_loops;
pub(crate) mod hoist;
pub(crate) mod hold_constants;
mod induction;
mod memory;
pub(crate) mod merge;
pub(crate) mod phi_offsets;
pub(crate) mod post_increment;
mod pressure;
pub(crate) mod reduce;
pub(crate) mod returns;
pub(crate) mod selects;
pub(crate) mod sink;

pub(super) use self::flow::Flow;
