//! Diagnostics and remarks as the compiler builds them, with their places as byte spans.

use super::{Diagnostic, Edit, Fix, Label, LineIndex, Remark, RemarkKind, Severity, Span};

/// A [`Diagnostic`] in the making. Boxed, so that a `Result` that can hold one stays small.
#[derive(Clone, Debug)]
pub(crate) struct Problem(Box<ProblemData>);

#[derive(Clone, Debug)]
struct ProblemData {
    severity: Severity,
    code: &'static str,
    words: Words,
    notes: Vec<String>,
    fixes: Vec<PendingFix>,
}

#[derive(Clone, Debug)]
struct PendingFix {
    title: String,
    automatic: bool,
    edits: Vec<(Span, String)>,
}

/// What diagnostics and remarks have in common.
#[derive(Clone, Debug)]
struct Words {
    span: Span,
    message: String,
    labels: Vec<(Span, String)>,
    help: Option<String>,
}

impl Words {
    fn new(span: Span, message: String) -> Words {
        Words { span, message, labels: Vec::new(), help: None }
    }

    fn spans_mut(&mut self) -> impl Iterator<Item = &mut Span> {
        self.labels.iter_mut().map(|(span, _)| span).chain([&mut self.span])
    }

    fn located_labels(&mut self, lines: &LineIndex<'_>) -> Vec<Label> {
        let placed = self.labels.drain(..).filter(|(span, _)| *span != Span::NONE);
        placed.map(|(span, message)| Label { range: lines.range(span), message, primary: span == self.span }).collect()
    }
}

impl Problem {
    pub fn error(code: &'static str, span: Span, message: impl Into<String>) -> Problem {
        Problem::new(Severity::Error, code, span, message.into())
    }

    pub fn warning(code: &'static str, span: Span, message: impl Into<String>) -> Problem {
        Problem::new(Severity::Warning, code, span, message.into())
    }

    pub fn note(code: &'static str, span: Span, message: impl Into<String>) -> Problem {
        Problem::new(Severity::Note, code, span, message.into())
    }

    /// Valid input that Backlit cannot compile. `what` names the construct.
    pub fn unsupported(span: Span, what: impl std::fmt::Display) -> Problem {
        Problem::error("unsupported", span, format!("cannot compile {what}"))
    }

    /// A fault of Backlit itself.
    pub fn internal(span: Span, message: impl Into<String>) -> Problem {
        Problem::error("internal", span, message).fact("this is a fault in Backlit, not in the input")
    }

    fn new(severity: Severity, code: &'static str, span: Span, message: String) -> Problem {
        let words = Words::new(span, message);
        Problem(Box::new(ProblemData { severity, code, words, notes: Vec::new(), fixes: Vec::new() }))
    }

    /// A label on the problem's own span is the primary one.
    pub fn label(mut self, span: Span, message: impl Into<String>) -> Problem {
        self.0.words.labels.push((span, message.into()));
        self
    }

    /// Adds a fact, which is shown as a `note:` line.
    pub fn fact(mut self, fact: impl Into<String>) -> Problem {
        self.0.notes.push(fact.into());
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Problem {
        self.0.words.help = Some(help.into());
        self
    }

    pub fn fix(mut self, title: impl Into<String>, automatic: bool, edits: Vec<(Span, String)>) -> Problem {
        self.0.fixes.push(PendingFix { title: title.into(), automatic, edits });
        self
    }

    pub fn is_error(&self) -> bool {
        self.0.severity == Severity::Error
    }

    pub fn span(&self) -> Span {
        self.0.words.span
    }

    pub fn spans_mut(&mut self) -> impl Iterator<Item = &mut Span> {
        let ProblemData { words, fixes, .. } = &mut *self.0;
        words.spans_mut().chain(fixes.iter_mut().flat_map(|fix| &mut fix.edits).map(|(span, _)| span))
    }

    pub fn locate(self, lines: &LineIndex<'_>) -> Diagnostic {
        let ProblemData { severity, code, mut words, notes, fixes } = *self.0;
        let locate_fix = |PendingFix { title, automatic, edits }| {
            let edits = edits.into_iter().map(|(span, text)| Edit { range: lines.range(span), text }).collect();
            Fix { title, automatic, edits }
        };
        Diagnostic {
            severity,
            code: code.to_owned(),
            range: lines.range(words.span),
            labels: words.located_labels(lines),
            message: words.message,
            notes,
            help: words.help,
            fixes: fixes.into_iter().map(locate_fix).collect(),
        }
    }
}

/// A [`Remark`] in the making.
#[derive(Clone, Debug)]
pub(crate) struct Reason {
    kind: RemarkKind,
    words: Words,
    /// The pattern that decided, if not the running pass itself.
    pattern: Option<&'static str>,
}

impl Reason {
    pub fn done(span: Span, message: impl Into<String>) -> Reason {
        Reason { kind: RemarkKind::Done, words: Words::new(span, message.into()), pattern: None }
    }

    pub fn missed(span: Span, message: impl Into<String>) -> Reason {
        Reason { kind: RemarkKind::Missed, words: Words::new(span, message.into()), pattern: None }
    }

    pub fn analysis(span: Span, message: impl Into<String>) -> Reason {
        Reason { kind: RemarkKind::Analysis, words: Words::new(span, message.into()), pattern: None }
    }

    pub fn label(mut self, span: Span, message: impl Into<String>) -> Reason {
        self.words.labels.push((span, message.into()));
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Reason {
        self.words.help = Some(help.into());
        self
    }

    pub fn spans_mut(&mut self) -> impl Iterator<Item = &mut Span> {
        self.words.spans_mut()
    }

    pub fn by(self, pattern: &'static str) -> Reason {
        Reason { pattern: Some(pattern), ..self }
    }

    /// A reason without a place of its own is put at `fallback`.
    pub fn locate(self, pass: &str, function: &str, fallback: Span, lines: &LineIndex<'_>) -> Remark {
        let Reason { kind, mut words, pattern } = self;
        Remark {
            kind,
            pass: pattern.unwrap_or(pass).to_owned(),
            function: function.to_owned(),
            range: lines.range(words.span.or(fallback)),
            labels: words.located_labels(lines),
            message: words.message,
            help: words.help,
        }
    }
}
