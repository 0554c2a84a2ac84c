//! Finished code: its assembly, and what the page says of it.

pub(super) mod facts;
mod print;
