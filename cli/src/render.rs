//! The report as text for a terminal.

use std::io::{self, IsTerminal, Write};

use annotate_snippets::renderer::{AnsiColor, Style};
use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};
use backlit_core::report::{Diagnostic, Label, Packet, Range, Remark, RemarkKind, Severity, Stage};
use backlit_core::{PassInfo, Report};

use crate::source::Source;

/// Places further apart than this get separate excerpts, so that the lines between them cost no time.
const NEARBY_LINES: u32 = 3;

/// The bytes that an excerpt keeps on either side of its places, so that a very long line costs no time.
const MARGIN: usize = 200;

/// Prints diagnostics and remarks with excerpts of their source.
pub struct Printer<'a> {
    source: &'a Source,
    coloured: bool,
}

/// A place to underline.
struct Mark<'a> {
    range: Range,
    words: Option<&'a str>,
    primary: bool,
}

impl<'a> Printer<'a> {
    pub fn new(source: &'a Source) -> Self {
        let coloured = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        Printer { source, coloured }
    }

    pub fn diagnostic(&self, out: &mut dyn Write, diagnostic: &Diagnostic) -> io::Result<()> {
        let (name, level, colour) = match diagnostic.severity {
            Severity::Error => ("error", Level::ERROR, AnsiColor::BrightRed),
            Severity::Warning => ("warning", Level::WARNING, AnsiColor::Yellow),
            _ => ("note", Level::NOTE, AnsiColor::BrightGreen),
        };
        self.headline(out, diagnostic.range, colour, &format!("{name}[{}]", diagnostic.code), &diagnostic.message)?;
        let fixes = diagnostic.fixes.iter().map(|fix| {
            let name = if fix.automatic { "fix" } else { "possible fix" };
            Level::HELP.with_name(name).message(&fix.title)
        });
        let group = Group::with_level(level)
            .elements(self.excerpts(diagnostic.range, &diagnostic.labels))
            .elements(diagnostic.notes.iter().map(|note| Level::NOTE.message(note)))
            .elements(diagnostic.help.iter().map(|help| Level::HELP.message(help)))
            .elements(fixes);
        self.body(out, group)
    }

    pub fn remark(&self, out: &mut dyn Write, remark: &Remark) -> io::Result<()> {
        let (name, level, colour) = match remark.kind {
            RemarkKind::Done => ("remark", Level::NOTE, AnsiColor::BrightGreen),
            RemarkKind::Missed => ("missed", Level::WARNING, AnsiColor::Yellow),
            _ => ("analysis", Level::INFO, AnsiColor::BrightBlue),
        };
        self.headline(out, remark.range, colour, &format!("{name}[{}]", remark.pass), &remark.message)?;
        let group = Group::with_level(level)
            .elements(self.excerpts(remark.range, &remark.labels))
            .elements(remark.help.iter().map(|help| Level::HELP.message(help)));
        self.body(out, group)
    }

    fn headline(&self, out: &mut dyn Write, at: Range, colour: AnsiColor, kind: &str, message: &str) -> io::Result<()> {
        let style = if self.coloured { colour.on_default().bold() } else { Style::new() };
        // A message may quote the input, which must not be able to drive the terminal.
        let message = message.replace(char::is_control, "\u{fffd}");
        writeln!(out, "{}:{}:{}: {style}{kind}{style:#}: {message}", self.source.name, at.line, at.column)
    }

    fn body(&self, out: &mut dyn Write, group: Group<'_>) -> io::Result<()> {
        let renderer = if self.coloured { Renderer::styled() } else { Renderer::plain() };
        writeln!(out, "{}\n", renderer.render(&[group]))
    }

    fn excerpts(&self, place: Range, labels: &'a [Label]) -> Vec<Snippet<'a, Annotation<'a>>> {
        let labelled =
            |label: &'a Label| Mark { range: label.range, words: Some(&label.message), primary: label.primary };
        let mut marks: Vec<Mark<'a>> = labels.iter().map(labelled).collect();
        if !marks.iter().any(|mark| mark.primary) {
            marks.push(Mark { range: place, words: None, primary: true });
        }
        marks.sort_by_key(|mark| mark.range.line);
        let runs = marks.chunk_by(|earlier, later| later.range.line <= earlier.range.end_line + NEARBY_LINES);
        runs.map(|run| self.excerpt(run)).collect()
    }

    fn excerpt(&self, marks: &[Mark<'a>]) -> Snippet<'a, Annotation<'a>> {
        let first = marks[0].range.line;
        let last = marks.iter().map(|mark| mark.range.end_line).fold(first, u32::max);
        let starts = marks.iter().map(|mark| self.source.offset(mark.range.line, mark.range.column));
        let ends = marks.iter().map(|mark| self.source.offset(mark.range.end_line, mark.range.end_column));
        let (from, to) = (starts.clone().min().unwrap_or(0), starts.chain(ends).max().unwrap_or(0));
        let start =
            self.source.line(first).start.max(self.source.text.floor_char_boundary(from.saturating_sub(MARGIN)));
        let end = self.source.line(last).end.min(self.source.text.ceil_char_boundary(to + MARGIN)).max(to);
        let annotations = marks.iter().map(|&Mark { range, words, primary }| {
            let from = self.source.offset(range.line, range.column);
            let to = self.source.offset(range.end_line, range.end_column).max(from);
            let kind = if primary { AnnotationKind::Primary } else { AnnotationKind::Context };
            kind.span(from - start..to - start).label(words)
        });
        Snippet::source(&self.source.text[start..end]).line_start(first as usize).annotations(annotations)
    }
}

pub fn changed_stages(out: &mut dyn Write, stages: &[Stage]) -> io::Result<()> {
    for stage in stages.iter().filter(|stage| stage.changed) {
        writeln!(out, "# *** {} after {} ***\n{}", stage.function, stage.pass, stage.text)?;
    }
    Ok(())
}

pub fn words(out: &mut dyn Write, packets: &[Packet]) -> io::Result<()> {
    packets
        .iter()
        .filter(|packet| packet.legal)
        .try_for_each(|packet| writeln!(out, "{} {}", packet.line, packet.words))
}

pub fn json(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    serde_json::to_writer(&mut *out, report)?;
    writeln!(out)
}

pub fn passes(out: &mut dyn Write, passes: &[PassInfo]) -> io::Result<()> {
    let width = passes.iter().map(|pass| pass.name.len()).max().unwrap_or(0);
    for pass in passes {
        let need = if pass.optional { "optional" } else { "required" };
        writeln!(out, "{:width$}  {need}  {}", pass.name, pass.description)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn rendered(text: &str, labels: serde_json::Value) -> String {
        let diagnostic = json!({
            "severity": "error", "code": "twice", "message": "`x` is set\u{1b} twice",
            "line": 9, "column": 3, "endLine": 9, "endColumn": 4,
            "labels": labels, "notes": ["a fact"], "help": "a change", "fixes": [],
        });
        let source = Source::new("in.s".into(), text.into());
        let mut out = Vec::new();
        let printer = Printer { source: &source, coloured: false };
        printer.diagnostic(&mut out, &serde_json::from_value(diagnostic).unwrap()).unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn distant_places_get_their_own_excerpts() {
        let first =
            json!([{"line": 1, "column": 1, "endLine": 1, "endColumn": 2, "message": "first", "primary": false}]);
        let text = rendered("x = 1\n2\n3\n4\nhidden\n6\n7\n8\né x = 2", first);
        assert!(text.starts_with("in.s:9:3: error[twice]: `x` is set\u{fffd} twice\n"), "{text}");
        assert!(text.contains("1 | x = 1\n  | - first\n"), "{text}");
        assert!(text.contains("9 | é x = 2\n  |   ^\n"), "{text}");
        assert!(text.contains("= note: a fact\n  = help: a change\n") && !text.contains("hidden"), "{text}");
    }

    #[test]
    fn a_place_past_the_end_is_printed() {
        for text in ["", "\n", "a\r\n"] {
            assert!(rendered(text, json!([])).starts_with("in.s:9:3: error"));
        }
    }
}
