//! The open `#if`s, or the open `.if`s.

use crate::diagnostics::{Diagnostic, Span};

#[derive(Default)]
pub(super) struct Conditionals(Vec<Level>);

struct Level {
    span: Span,
    active: bool,
    /// Whether no later branch can be taken.
    settled: bool,
}

/// What a conditional directive does.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Step {
    If,
    /// Or else-if.
    Else,
    End,
}

impl Conditionals {
    pub fn active(&self) -> bool {
        self.0.last().is_none_or(|level| level.active)
    }

    /// Whether the condition of such a directive matters here.
    pub fn asks(&self, step: Step) -> bool {
        match step {
            Step::If => self.active(),
            Step::Else => self.0.last().is_some_and(|level| !level.settled),
            Step::End => false,
        }
    }

    pub fn take(&mut self, step: Step, span: Span, holds: bool) -> Option<Diagnostic> {
        let active = holds && self.asks(step);
        match (step, self.0.last_mut()) {
            (Step::If, _) => self.0.push(Level { span, active, settled: active || !self.active() }),
            (Step::Else, Some(level)) => (level.active, level.settled) = (active, active || level.settled),
            (Step::End, Some(_)) => drop(self.0.pop()),
            (_, None) => return Some(Diagnostic::error("bad-directive", span, "there is no open conditional here")),
        }
        None
    }

    pub fn depth(&self) -> usize {
        self.0.len()
    }

    /// Closes all but `depth` of them.
    pub fn unwind(&mut self, depth: usize) {
        self.0.truncate(depth);
    }

    pub fn unclosed(&self) -> Option<Diagnostic> {
        self.0.last().map(|level| Diagnostic::error("bad-directive", level.span, "this conditional is never closed"))
    }
}
