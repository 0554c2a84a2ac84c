//! Optimizations that are part of a larger pass, yet have a name, a switch and remarks of their own.
//!
//! A pattern's row stands in the pipeline before the pass that applies it. The row changes no code: it is the
//! switch of the pattern.

use crate::diagnostics::{Remark, Span};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Pattern {
    pub name: &'static str,
}

impl Pattern {
    pub const fn new(name: &'static str) -> Pattern {
        Pattern { name }
    }

    /// A remark that this pattern was applied.
    pub fn done(self, span: Span, message: impl Into<String>) -> Remark {
        Remark::done(span, message).by(self.name)
    }
}

/// The patterns that are on.
#[derive(Debug)]
pub(crate) struct Patterns(Vec<Pattern>);

impl Patterns {
    pub fn has(&self, pattern: Pattern) -> bool {
        self.0.contains(&pattern)
    }
}

impl FromIterator<Pattern> for Patterns {
    fn from_iter<I: IntoIterator<Item = Pattern>>(patterns: I) -> Patterns {
        Patterns(patterns.into_iter().collect())
    }
}
