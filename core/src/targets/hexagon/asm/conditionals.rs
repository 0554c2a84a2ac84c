//! The open `#if`s, or the open `.if`s.

use crate::diagnostics::{Diagnostic, Span};

#[derive(Default)]
pub(super) struct Conditionals(Vec<Level>);

struct Level {
    span: Span,
    active: bool,
    /// Whether no later branch can be taken.
    settled: bool,
    has_else: bool,
    /// Whether this conditional, or one around it, has tested a name that may be defined elsewhere.
    is_guess: bool,
}

/// What a conditional directive does.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Step {
    If,
    ElseIf,
    Else,
    End,
}

impl Conditionals {
    pub fn active(&self) -> bool {
        self.0.last().is_none_or(|level| level.active)
    }

    /// Whether the condition of such a directive matters here.
    pub fn needs_condition(&self, step: Step) -> bool {
        match step {
            Step::If => self.active(),
            Step::ElseIf => self.0.last().is_some_and(|level| !level.settled),
            Step::Else | Step::End => false,
        }
    }

    /// `holds` is the value of the directive's condition, if it has one.
    pub fn take(&mut self, step: Step, span: Span, holds: bool) -> Result<(), Diagnostic> {
        if step == Step::If {
            let (active, is_guess) = (holds && self.active(), self.is_guess());
            self.0.push(Level { span, active, settled: active || !self.active(), has_else: false, is_guess });
            return Ok(());
        }
        let Some(level) = self.0.last_mut() else {
            return Err(Diagnostic::error("bad-directive", span, "there is no open conditional here"));
        };
        if step == Step::End {
            self.0.pop();
            return Ok(());
        }
        level.active = !level.settled && (holds || step == Step::Else);
        level.settled |= level.active;
        if level.has_else {
            return Err(Diagnostic::error("bad-directive", span, "this conditional has had its `else` already"));
        }
        level.has_else = step == Step::Else;
        Ok(())
    }

    /// Records that the innermost conditional may go another way in the real build.
    pub fn mark_as_guess(&mut self) {
        if let Some(level) = self.0.last_mut() {
            level.is_guess = true;
        }
    }

    pub fn is_guess(&self) -> bool {
        self.0.last().is_some_and(|level| level.is_guess)
    }

    pub fn depth(&self) -> usize {
        self.0.len()
    }

    /// Closes all but `depth` of them. The error is about the innermost one that was still open.
    pub fn close_down_to(&mut self, depth: usize) -> Option<Diagnostic> {
        let open = self.0.get(depth..)?.last()?.span;
        self.0.truncate(depth);
        Some(Diagnostic::error("bad-directive", open, "this conditional is never closed"))
    }
}
