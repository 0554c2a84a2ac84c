//! The optimizations that all targets share. Each is an optional pass of [`PASSES`](super::PASSES).

pub(super) mod branch_odds;
pub(super) mod combine;
pub(super) mod cse;
pub(super) mod demanded;
pub(super) mod divide;
mod flow;
pub(super) mod hardware_loops;
pub(super) mod hoist;
pub(super) mod hold_constants;
mod induction;
mod memory;
pub(super) mod merge;
pub(super) mod phi_offsets;
pub(super) mod post_increment;
mod pressure;
pub(super) mod reduce;
pub(super) mod returns;
pub(super) mod selects;
pub(super) mod sink;

pub(super) use self::flow::Flow;
