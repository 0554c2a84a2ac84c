//! Finds the embedded IR and the functions of an input, without reading them.

use rustc_hash::FxHashSet;

use super::scanner::Scanner;
use super::{syntax_error, yaml};
use crate::diagnostics::{Diagnostic, Span};

const DUMP_START: &str = "# Machine code for function ";
const DUMP_END: &str = "# End machine code";
/// What a function is called when only its blocks were pasted.
const UNNAMED: &str = "pasted";

/// The parts of an input.
#[derive(Default)]
pub(crate) struct Outline {
    /// The module of LLVM IR that a `.mir` file starts with.
    pub ir: Option<Span>,
    pub functions: Vec<FunctionText>,
}

/// Where one function stands in the input.
pub(crate) struct FunctionText {
    pub name: Box<str>,
    /// The line that names it.
    pub origin: Span,
    pub span: Span,
    pub(super) shape: Shape,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    /// A YAML document.
    Document,
    /// What `-print-after-all` and `-debug` print.
    Dump,
    /// Blocks or instructions alone.
    Body,
}

pub(crate) fn outline(source: &str, diagnostics: &mut Vec<Diagnostic>) -> Outline {
    let text = Scanner::new(source, Span::new(0, source.len()));
    let mut lines = lines_of(text).map(|line| line.trimmed().rest());
    let mut outline = match lines.find(|line| line.starts_with(DUMP_START) || line.starts_with("body:")) {
        Some(line) if line.starts_with(DUMP_START) => return dumps(text),
        None if !lines_of(text).any(|line| line.trimmed().rest().starts_with("name:")) => return bare_body(text),
        _ => documents(text, diagnostics),
    };
    let mut names = FxHashSet::default();
    outline.functions.retain(|function| {
        let is_new = names.insert(function.name.clone());
        if !is_new {
            diagnostics.push(syntax_error(function.origin, format!("function `{}` is defined twice", function.name)));
        }
        is_new
    });
    outline
}

fn lines_of(mut text: Scanner<'_>) -> impl Iterator<Item = Scanner<'_>> {
    std::iter::from_fn(move || text.line())
}

fn has_content(line: &Scanner<'_>) -> bool {
    !matches!(line.trimmed().peek(), None | Some(b'#' | b';'))
}

fn bare_body(text: Scanner<'_>) -> Outline {
    let origin = lines_of(text).find(has_content).map_or(Span::new(0, 0), |line| line.trimmed().span());
    let function = FunctionText { name: UNNAMED.into(), origin, span: text.span(), shape: Shape::Body };
    Outline { ir: None, functions: vec![function] }
}

fn documents(mut text: Scanner<'_>, diagnostics: &mut Vec<Diagnostic>) -> Outline {
    let mut outline = Outline::default();
    let mut is_ir = false;
    while !text.is_empty() {
        let mut document = text;
        let is_marker = |line: &Scanner<'_>| line.trimmed().rest().starts_with("---") || line.trimmed().rest() == "...";
        let marker = std::iter::from_fn(|| text.line()).find(is_marker);
        let end = marker.map_or(text.span().end, |marker| marker.span().start);
        let document = document.take((end - document.span().start) as usize);
        if is_ir && outline.ir.is_none() {
            outline.ir = Some(document.span());
        } else if let Some(first) = lines_of(document).find(has_content) {
            match function_in(document, first) {
                Some(function) => outline.functions.push(function),
                None => diagnostics.push(first.expected("a function, with a `name:` and a `body:`")),
            }
        }
        is_ir = marker.is_some_and(|marker| marker.rest().contains('|'));
    }
    outline
}

fn function_in(document: Scanner<'_>, first: Scanner<'_>) -> Option<FunctionText> {
    let field = |key: &str| {
        let outermost = lines_of(document).filter(|line| line.indent() == first.indent());
        outermost.map(Scanner::trimmed).find(|line| line.rest().starts_with(key))
    };
    let (name, origin) = match field("name:") {
        Some(line) => {
            let written = line.rest()["name:".len()..].split(" #").next().unwrap_or_default();
            (yaml::unquoted(written.trim_ascii()).into(), line.span())
        }
        None => (UNNAMED.into(), field("body:")?.span()),
    };
    Some(FunctionText { name, origin, span: document.span(), shape: Shape::Document })
}

/// Takes the first dump of each function.
fn dumps(text: Scanner<'_>) -> Outline {
    let mut all: Vec<FunctionText> = Vec::new();
    for line in lines_of(text).map(Scanner::trimmed) {
        let heading = line.rest().strip_prefix(DUMP_START);
        let ends_dump = heading.is_some() || line.rest().starts_with(DUMP_END);
        if let Some(open) = all.last_mut().filter(|open| ends_dump && open.span.end == text.span().end) {
            open.span.end = line.span().start;
        }
        if let Some(heading) = heading {
            let name = heading.rsplit_once(':').map_or(heading, |(name, _)| name).into();
            let span = Span::between(line.span().end, text.span().end);
            all.push(FunctionText { name, origin: line.span(), span, shape: Shape::Dump });
        }
    }
    // `-debug` prints a function again and again, without the headings by which one dump is picked earlier.
    let mut names = FxHashSet::default();
    all.retain(|dump| names.insert(dump.name.clone()));
    Outline { ir: None, functions: all }
}
