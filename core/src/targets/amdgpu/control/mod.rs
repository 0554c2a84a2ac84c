//! Control flow for a wave, whose 32 lanes share one program counter.
//!
//! The wave goes through the blocks in one fixed [`Order`]. Where lanes part, it goes on with those whose block comes
//! first, and the others *wait* for theirs. A [`Schedule`] says where lanes may be waiting at each point. Uniformity
//! analysis and [`linearize`] both work from it, so they agree on which blocks run under a mask.

pub(super) mod linearize;
mod order;
mod schedule;

pub(super) use self::order::{Order, Position, Step, side_entry};
pub(super) use self::schedule::Schedule;
