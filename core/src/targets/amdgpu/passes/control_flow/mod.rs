//! Control flow for a wave, whose 32 lanes share one program counter.
//!
//! The wave goes through the blocks in one fixed [`BlockOrder`]. Where lanes part, it goes on with those whose block comes
//! first, and the others *wait* for theirs. A [`ThreadFrontiers`] says where lanes may be waiting at each point. Uniformity
//! analysis and [`lower`] both work from it, so they agree on which blocks run under a mask.

mod frontiers;
pub(crate) mod lower;
mod order;

pub(crate) use self::frontiers::ThreadFrontiers;
pub(crate) use self::order::{BlockOrder, Node, Position, irreducible_edge};
