//! Optimizations that are part of a larger pass, yet have a name, a switch and remarks of their own.
//!
//! A pattern's row stands in the pipeline before the pass that applies it. The row changes no code: it turns the
//! pattern on for the passes that follow.

use crate::report::{Reason, Span};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Pattern {
    pub name: &'static str,
    /// Apart from that of every other pattern in its pipeline. Shared patterns have the numbers below 8.
    pub number: u8,
}

impl Pattern {
    /// A remark that this pattern was applied.
    pub fn done(self, span: Span, message: impl Into<String>) -> Reason {
        Reason::done(span, message).by(self.name)
    }
}

/// The patterns that are on.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Patterns(u32);

impl Patterns {
    pub fn insert(&mut self, pattern: Pattern) {
        self.0 |= 1 << pattern.number;
    }

    pub fn has(self, pattern: Pattern) -> bool {
        self.0 >> pattern.number & 1 != 0
    }
}
