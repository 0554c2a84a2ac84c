//! C, C++ and OpenCL C. clang makes IR of them, and then every place in the report is taken back to the source.

use std::rc::Rc;

use backlit_api::front_end::{SourceLanguage, clang_flags};
use backlit_api::report::{Diagnostic, IncludedLabel, Label, Range, Report, Severity, SourceLocation};
use serde::{Deserialize, Serialize};

use crate::code::Code;
use crate::{Language, Query, Text, origin_of};

/// What clang gave for the source of a query. web/js/clang.ts adds it on the way to the compiler.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Translation {
    /// Empty if there were errors.
    pub ir: Rc<str>,
    pub messages: Rc<str>,
}

/// What web/js/clang-worker.ts is asked.
#[derive(Serialize)]
pub struct ClangRequest {
    flags: Vec<String>,
    /// Each with its name. The first is compiled.
    files: Vec<(String, Text)>,
}

fn main_file(language: SourceLanguage) -> String {
    format!("input.{}", language.extensions()[0])
}

impl Query {
    /// What the compiler reads: the source, or the IR that clang made of it.
    pub fn code(&self) -> &str {
        self.language.and(self.translation.as_ref()).map_or(self.source.as_str(), |translation| &translation.ir)
    }

    /// None unless the source is for clang.
    pub fn clang_request(&self) -> Option<ClangRequest> {
        let language = self.language?;
        let settings = self.settings.in_effect(language.target(None, None));
        let target = language.target(settings.target, settings.cpu.as_deref());
        let mut flags = clang_flags(target, settings.cpu.as_deref());
        flags.extend(
            ["-gline-tables-only", "-fno-caret-diagnostics", "-fdiagnostics-print-source-range-info"].map(String::from),
        );
        flags.extend(settings.defines.iter().map(|definition| format!("-D{definition}")));
        flags.extend(self.flags.split_whitespace().map(str::to_owned));
        let others = self.files.iter().map(|file| (file.name.clone(), file.text.clone()));
        Some(ClangRequest {
            flags,
            files: std::iter::once((main_file(language), self.source.clone())).chain(others).collect(),
        })
    }
}

/// Makes a report on the IR of a query one on its source, with clang's messages. If the source is not in the editor,
/// its lines can only be named.
pub fn to_source(report: &mut Report, query: &Query) {
    let (Some(language), Some(translation)) = (query.language, &query.translation) else { return name_lines(report) };
    let (file, lines) = (main_file(language), query.source.lines().collect::<Vec<_>>());
    let origins = source_lines(report, &file);
    let whole_line = |line: u32| {
        let text = lines.get((line as usize).wrapping_sub(1)).copied().unwrap_or("");
        let (line, indent) = (line.max(1), text.len() - text.trim_start().len());
        Range::new((line, indent as u32 + 1), (line, text.trim_end().chars().count().max(indent) as u32 + 1))
    };
    // What has no place of its own is told at the start of its function.
    let starts: Vec<u32> = report.functions.iter().map(|function| function.line).collect();
    let place = |range: Range| {
        let start = starts[..starts.partition_point(|&start| start <= range.line)].last().copied().unwrap_or(0);
        whole_line(
            [range.line, start].map(|line| origin_of(&origins, line)).into_iter().find(|&line| line != 0).unwrap_or(0),
        )
    };
    let move_all = |range: &mut Range, labels: &mut Vec<Label>| {
        for moved in labels.iter_mut().map(|label| &mut label.range).chain([range]) {
            *moved = place(*moved);
        }
    };
    for diagnostic in &mut report.diagnostics {
        move_all(&mut diagnostic.range, &mut diagnostic.labels);
        diagnostic.fixes.clear();
    }
    for remark in &mut report.remarks {
        move_all(&mut remark.range, &mut remark.labels);
    }
    let of_stages = report.stages.iter_mut().flat_map(|stage| &mut stage.origins);
    for line in
        of_stages.chain(&mut report.origins).chain(report.functions.iter_mut().map(|function| &mut function.line))
    {
        *line = origin_of(&origins, *line);
    }
    for value in report.pressure.iter_mut().flat_map(|file| &mut file.values) {
        value.line = origin_of(&origins, value.line);
    }
    report.diagnostics.splice(..0, diagnostics(&translation.messages, &file, &lines));
}

fn name_lines(report: &mut Report) {
    for index in 0..report.remarks.len() {
        if let Some(place) = report.source_place(report.remarks[index].range.line) {
            report.remarks[index].message += &format!(" ({place})");
        }
    }
    for index in 0..report.loops.len() {
        if let Some(place) = report.source_place(report.loop_origin(&report.loops[index])) {
            report.loops[index].notes.push(format!("this comes from {place}"));
        }
    }
}

/// For each line of the IR, the line of `file` that it came from, or 0.
fn source_lines(report: &Report, file: &str) -> Vec<u32> {
    let is_of_file = |location: &&SourceLocation| {
        report
            .source_files
            .get(location.file as usize)
            .is_some_and(|source| source.name.trim_start_matches("./") == file)
    };
    let mut origins = vec![0; report.source_lines.last().map_or(0, |last| last.line as usize)];
    for entry in &report.source_lines {
        // What was inlined from a header belongs to the line that calls it.
        let location = [&entry.location].into_iter().chain(&entry.inlined_at).find(is_of_file);
        origins[entry.line as usize - 1] = location.map_or(0, |location| location.line);
    }
    origins
}

/// The functions and variables of the IR, without its metadata. Each line's origin is a line of the source.
pub fn ir_listing(report: &Report, query: &Query) -> Option<Code> {
    let origins = source_lines(report, &main_file(query.language?));
    let (mut code, mut text) = (Code::new(Language::Llvm), String::new());
    for (number, line) in (1..).zip(query.code().lines()) {
        let is_shown = !["!", ";", "attributes ", "source_filename", "target datalayout"]
            .iter()
            .any(|start| line.starts_with(start));
        if !is_shown || (line.is_empty() && (text.is_empty() || text.ends_with("\n\n"))) {
            continue;
        }
        match line.find(", !").or(line.find(" !dbg ")) {
            Some(end) if !line.starts_with('@') => {
                text += &[&line[..end], if line.ends_with('{') { " {" } else { "" }].concat();
            }
            _ => text += line,
        }
        text.push('\n');
        code.origins.push(origin_of(&origins, number));
    }
    Some(Code { text: text.into(), ..code })
}

/// Reads lines such as `input.c:2:33:{2:33-2:35}: error: text`. A note belongs to the message before it.
fn diagnostics(messages: &str, file: &str, lines: &[&str]) -> Vec<Diagnostic> {
    const KINDS: [(&str, Severity); 4] = [
        ("error: ", Severity::Error),
        ("warning: ", Severity::Warning),
        ("remark: ", Severity::Note),
        ("note: ", Severity::Note),
    ];
    let (mut found, mut including_line) = (Vec::<Diagnostic>::new(), 1);
    for line in messages.lines() {
        if let Some(number) = line.strip_prefix(&format!("In file included from {file}:")) {
            including_line = number.trim_end_matches(':').parse().unwrap_or(1);
        }
        let first = KINDS
            .iter()
            .filter_map(|&(word, severity)| Some((line.find(word)?, word, severity)))
            .min_by_key(|&(at, ..)| at);
        let Some((at, word, severity)) = first else { continue };
        let (path, numbers) = line[..at].split_once(':').unwrap_or_default();
        let message = line[at + word.len()..].to_owned();
        let range = if path == file { range_of(numbers, lines) } else { None };
        match (found.last_mut(), range) {
            (Some(last), Some(range)) if word == "note: " => last.labels.push(Label::new(range, message, false)),
            (Some(last), None) if word == "note: " => last.notes.push(message),
            _ => {
                let fallback = Range::new((including_line, 1), (including_line, 1));
                let mut diagnostic = Diagnostic::new(severity, "front-end", range.unwrap_or(fallback));
                if range.is_none()
                    && let Some(there) = range_of(numbers, &[])
                {
                    diagnostic
                        .included_labels
                        .push(IncludedLabel::new(path.to_owned(), Label::new(there, String::new(), true)));
                }
                diagnostic.message = message;
                found.push(diagnostic);
            }
        }
    }
    found
}

/// The place of the caret, with the range around it if there is one. clang counts bytes, and the report characters.
fn range_of(numbers: &str, lines: &[&str]) -> Option<Range> {
    let mut numbers =
        numbers.split(|letter: char| !letter.is_ascii_digit()).filter_map(|digits| digits.parse::<u32>().ok());
    let mut position = || {
        let (line, bytes) = (numbers.next()?.max(1), numbers.next()?.max(1) as usize - 1);
        let before = lines.get(line as usize - 1).and_then(|text| text.get(..bytes));
        Some((line, before.map_or(bytes, |text| text.chars().count()) as u32 + 1))
    };
    let caret = position()?;
    let around = position().zip(position()).filter(|&(start, end)| start <= caret && caret < end);
    let (start, end) = around.unwrap_or((caret, (caret.0, caret.1 + 1)));
    Some(Range::new(start, end))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_messages_of_clang_get_their_places() {
        let messages = "input.c:1:7:{1:7-1:9}: error: no 'zz'\ninput.c:2:1: note: declared here\n\
                        In file included from input.c:3:\n./a.h:8:2: warning: odd\nclang: error: unknown argument: '-x'\n2 errors generated.";
        let found = diagnostics(messages, "input.c", &["\"é\", zz;", "int z;"]);
        let places: Vec<_> = found
            .iter()
            .map(|each| (each.severity, each.range.line, each.range.column, each.range.end_column))
            .collect();
        assert_eq!(places, [(Severity::Error, 1, 6, 8), (Severity::Warning, 3, 1, 1), (Severity::Error, 3, 1, 1)]);
        assert_eq!((&*found[0].labels[0].message, &*found[1].included_labels[0].file), ("declared here", "./a.h"));
    }
}
