//! Control flow for a wave, whose lanes share one program counter.
//!
//! The wave goes through the blocks in one fixed [`BlockOrder`]. At a divergent branch it goes on with the lanes whose
//! block comes first, and the others stay inactive until it reaches theirs. This is reconvergence at
//! [`ThreadFrontiers`]. Uniformity analysis and [`lower`] both work from them, so they agree on which blocks run under
//! a mask.

mod frontiers;
pub(crate) mod lower;
mod order;

pub(crate) use self::frontiers::ThreadFrontiers;
pub(crate) use self::order::{BlockOrder, Node, Position, irreducible_edge};
