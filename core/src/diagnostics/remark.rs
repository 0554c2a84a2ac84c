//! What a pass says about one of its decisions.

use super::{LineIndex, Message, Span};
use crate::report::{self, RemarkKind};

/// A [`report::Remark`] in the making. Its span is the origin of the instruction that it is about, from which the
/// driver finds that instruction's hotness and its lines in the stages and the output.
#[derive(Clone, Debug)]
pub(crate) struct Remark {
    kind: RemarkKind,
    message: Message,
    /// The pattern that decided, if not the running pass itself.
    pattern: Option<&'static str>,
    routine: Routine,
}

/// Where a remark counts as routine.
#[derive(Clone, Copy, Debug)]
enum Routine {
    Nowhere,
    OutsideLoops,
    Everywhere,
}

impl Remark {
    pub fn done(span: Span, message: impl Into<String>) -> Remark {
        Remark::new(RemarkKind::Done, span, message.into())
    }

    pub fn missed(span: Span, message: impl Into<String>) -> Remark {
        Remark::new(RemarkKind::Missed, span, message.into())
    }

    pub fn analysis(span: Span, message: impl Into<String>) -> Remark {
        Remark::new(RemarkKind::Analysis, span, message.into())
    }

    fn new(kind: RemarkKind, span: Span, message: String) -> Remark {
        Remark { kind, message: Message::new(span, message), pattern: None, routine: Routine::Nowhere }
    }

    pub fn label(mut self, span: Span, message: impl Into<String>) -> Remark {
        self.message.labels.push((span, message.into()));
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Remark {
        self.message.help = Some(help.into());
        self
    }

    /// Marks a remark that a programmer would neither act on nor ask about. It is shown only on request.
    pub fn routine(self) -> Remark {
        self.routine_if(true)
    }

    pub fn routine_if(self, is_routine: bool) -> Remark {
        Remark { routine: if is_routine { Routine::Everywhere } else { Routine::Nowhere }, ..self }
    }

    /// Marks a remark that is of note only if its instruction is in a loop.
    pub fn routine_outside_loops(self) -> Remark {
        Remark { routine: Routine::OutsideLoops, ..self }
    }

    pub fn is_routine(&self, loop_depth: u32) -> bool {
        match self.routine {
            Routine::Nowhere => false,
            Routine::OutsideLoops => loop_depth == 0,
            Routine::Everywhere => true,
        }
    }

    /// Keeps its place in the input, but follows another instruction through the passes, since its own is removed.
    pub fn following(mut self, origin: Span) -> Remark {
        self.message.span.discriminator = origin.discriminator;
        self
    }

    pub fn by(self, pattern: &'static str) -> Remark {
        Remark { pattern: Some(pattern), ..self }
    }

    pub fn span(&self) -> Span {
        self.message.span
    }

    pub fn spans_mut(&mut self) -> impl Iterator<Item = &mut Span> {
        self.message.spans_mut()
    }

    /// A remark without a place of its own is put at `fallback`.
    pub fn locate(self, pass: &str, function: &str, fallback: Span, lines: &LineIndex<'_>) -> report::Remark {
        let Remark { kind, mut message, pattern, .. } = self;
        let range = lines.range(message.span.or(fallback));
        let mut located = report::Remark::new(kind, pattern.unwrap_or(pass), function, range);
        located.labels = message.located_labels(lines);
        (located.message, located.help) = (message.text, message.help);
        located
    }
}
