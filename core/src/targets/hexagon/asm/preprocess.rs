//! The C preprocessor, as far as assembly needs it. Tokens keep their spans in the original text.

use rustc_hash::FxHashSet;

use super::conditionals::{Conditionals, Step};
use super::defines::{Defines, MAX_NESTING};
use super::expr::{self, Language, Value};
use super::includes::{Found, Includes, Search};
use super::lexer::{Kind, Lexer, Token, is_at, span_of, spell};
use super::source_map::FileId;
use crate::diagnostics::{Diagnostic, Span};

#[rustfmt::skip]
const DIRECTIVES: &[&str] = &[
    "define", "undef", "if", "ifdef", "ifndef", "elif", "elifdef", "elifndef", "else", "endif", "include",
    "include_next", "error", "warning", "pragma",
];

pub(super) struct Preprocessor<'a> {
    pub defines: Defines<'a>,
    pub includes: Includes<'a>,
    current: OpenFile<'a>,
    /// The files that wait for an `#include` to end, with the input first.
    includers: Vec<OpenFile<'a>>,
    /// The files that have said `#pragma once`.
    included_once: FxHashSet<FileId>,
    pub conditionals: Conditionals,
    /// Definitions that take effect at an offset of the input, last first.
    scheduled: Vec<(usize, String)>,
    /// How many directives have been read.
    pub directive_count: usize,
    /// Whether names may be defined in a file that we do not have.
    pub has_missing_include: bool,
    pub diagnostics: Vec<Diagnostic>,
}

struct OpenFile<'a> {
    lexer: Lexer<'a>,
    /// None for the input.
    found: Option<Found<'a>>,
    /// How many conditionals were open at its start.
    outer_conditionals: usize,
}

impl<'a> Preprocessor<'a> {
    pub fn new(
        text: &'a str,
        defines: Defines<'a>,
        includes: Includes<'a>,
        mut scheduled: Vec<(usize, String)>,
    ) -> Self {
        scheduled.reverse();
        Preprocessor {
            defines,
            includes,
            current: OpenFile { lexer: Lexer::new(text), found: None, outer_conditionals: 0 },
            includers: Vec::new(),
            included_once: FxHashSet::default(),
            conditionals: Conditionals::default(),
            scheduled,
            directive_count: 0,
            has_missing_include: false,
            diagnostics: Vec::new(),
        }
    }

    /// Puts the next line into `tokens`. False at the end of the input; an error if a limit is reached.
    pub fn line(&mut self, tokens: &mut Vec<Token<'a>>) -> Result<bool, Diagnostic> {
        loop {
            tokens.clear();
            // Any other line that starts with `#` is a comment.
            if self.current.lexer.directive_ahead().is_some_and(|name| !DIRECTIVES.contains(&name)) {
                self.current.lexer.skip_line();
            } else if !self.current.lexer.line(tokens) {
                if !self.leave_file() {
                    return Ok(false);
                }
            } else if is_at(tokens, 0, b'#') && tokens.len() > 1 {
                self.directive_count += 1;
                self.directive(tokens)?;
            } else if self.conditionals.active() {
                break;
            }
        }
        while let Some((_, definition)) = self.scheduled.pop_if(|(offset, _)| *offset < self.current.lexer.offset()) {
            self.defines.define_text(&definition);
        }
        if self.defines.occur_in(tokens) {
            self.defines.line = self.current.lexer.line_number();
            self.complete_arguments(tokens);
            *tokens = self.defines.expand(tokens)?;
        }
        Ok(true)
    }

    /// False if that was the input itself.
    fn leave_file(&mut self) -> bool {
        if let Some(span) = self.current.lexer.open_comment {
            self.diagnostics.push(Diagnostic::error("bad-directive", span, "this comment is never closed"));
        }
        self.diagnostics.extend(self.conditionals.close_down_to(self.current.outer_conditionals));
        let Some(includer) = self.includers.pop() else { return false };
        self.current = includer;
        true
    }

    /// Reads on while the arguments of a macro are open.
    fn complete_arguments(&mut self, tokens: &mut Vec<Token<'a>>) {
        let lexer = &mut self.current.lexer;
        let (mut at, mut depth) = (1, 0);
        while at < tokens.len() || depth > 0 && lexer.directive_ahead().is_none() && lexer.line(tokens) {
            let Some(token) = tokens.get(at) else { continue };
            if token.is(b'(') && (depth > 0 || self.defines.takes_arguments(tokens[at - 1].text)) {
                depth += 1;
            } else if token.is(b')') && depth > 0 {
                depth -= 1;
            }
            at += 1;
        }
    }

    /// `line` starts with `#` and a name. An error is a limit.
    fn directive(&mut self, line: &[Token<'a>]) -> Result<(), Diagnostic> {
        let (span, name, operands) = (span_of(line), line[1], &line[2..]);
        // Without the preprocessor, a line such as `# error codes follow` is a comment.
        let is_prose = name.spaced && operands.first().is_some_and(|first| first.kind == Kind::Word);
        match name.text {
            "if" | "ifdef" | "ifndef" => self.conditional(Step::If, line)?,
            "elif" | "elifdef" | "elifndef" => self.conditional(Step::ElseIf, line)?,
            "else" => self.conditional(Step::Else, line)?,
            "endif" => self.conditional(Step::End, line)?,
            _ if !self.conditionals.active() => {}
            "include" | "include_next" => {
                let expanded;
                let mut operands = operands;
                if operands.first().is_some_and(|first| first.kind == Kind::Word) {
                    expanded = self.defines.expand(operands)?;
                    operands = &expanded;
                }
                match header_name(operands) {
                    Some((file, _)) if name.text == "include_next" => self.include(&file, Search::Next, span)?,
                    Some((file, search)) => self.include(&file, search, span)?,
                    None if operands.len() == 1 => self.missing_file(span, &spell(operands)),
                    None if is_prose => {}
                    None => self.malformed(span, "expected `\"file\"` or `<file>` after `#include`"),
                }
            }
            "define" if !self.defines.define(operands) => {
                self.malformed(span, "expected a name and its parameters after `#define`");
            }
            "undef" if let [name, ..] = operands => self.defines.undefine(name.text),
            "pragma" if spell(operands) == "once" => self.included_once.extend(self.current.found.map(|own| own.file)),
            "error" if !is_prose => {
                self.diagnostics.push(requested_error(span, &spell(operands), self.conditionals.is_guess()));
            }
            "warning" if !is_prose => self.diagnostics.push(requested_warning(span, &spell(operands))),
            _ => {}
        }
        Ok(())
    }

    fn malformed(&mut self, span: Span, message: &str) {
        self.diagnostics.push(Diagnostic::error("bad-directive", span, message));
    }

    fn include(&mut self, name: &str, search: Search, span: Span) -> Result<(), Diagnostic> {
        let Some(found) = self.find(name, search, span) else { return Ok(()) };
        if self.included_once.contains(&found.file) {
            return Ok(());
        }
        if self.includers.len() >= MAX_NESTING {
            let message = format!("includes nest more than {MAX_NESTING} deep, so the rest is not checked");
            return Err(Diagnostic::error("limit", span, message).help("a file that includes itself needs a guard"));
        }
        let lexer = self.includes.open(found, span)?;
        self.defines.define_builtins();
        let file = OpenFile { lexer, found: Some(found), outer_conditionals: self.conditionals.depth() };
        self.includers.push(std::mem::replace(&mut self.current, file));
        Ok(())
    }

    /// Reports a file that is missing or cannot be read.
    pub fn find(&mut self, name: &str, search: Search, span: Span) -> Option<Found<'a>> {
        match self.includes.find(name, search, self.current.found, span) {
            Ok(Some(found)) => return Some(found),
            Ok(None) if search == Search::Angled => self.missing_file(span, &format!("<{name}>")),
            Ok(None) => self.missing_file(span, &format!("\"{name}\"")),
            Err(error) => {
                self.has_missing_include = true;
                self.diagnostics.push(error);
            }
        }
        None
    }

    fn missing_file(&mut self, span: Span, name: &str) {
        self.has_missing_include = true;
        let note = Diagnostic::note("missing-include", span, format!("cannot find {name}, so its names are unknown"));
        self.diagnostics.push(note.help("give its directory with `-I`, or add it as a further file"));
    }

    fn conditional(&mut self, step: Step, line: &[Token<'a>]) -> Result<(), Diagnostic> {
        let (span, name, operands) = (span_of(line), line[1], &line[2..]);
        let (mut holds, mut has_unknown_name) = (Ok(false), false);
        if self.conditionals.needs_condition(step) {
            if name.text.ends_with("def") {
                let is_defined = operands.first().is_some_and(|name| self.defines.has(name.text));
                (holds, has_unknown_name) = (Ok(is_defined != name.text.ends_with("ndef")), !is_defined);
            } else {
                let (replaced, has_undefined) = self.replace_queries(operands);
                let expanded = self.defines.expand(&replaced)?;
                // A macro may expand to `defined(NAME)`.
                let (expanded, _) = self.replace_queries(&expanded);
                has_unknown_name = has_undefined || expanded.iter().any(|token| token.kind == Kind::Word);
                holds =
                    expr::evaluate_all(&expanded, span, Language::Preprocessor).map(|value| value != Value::Number(0));
            }
        }
        // Without the preprocessor, a line such as `# if r0 is negative` is a comment.
        if holds.is_err() && name.spaced {
            return Ok(());
        }
        let taken = self.conditionals.take(step, span, *holds.as_ref().unwrap_or(&false));
        if has_unknown_name && self.has_missing_include {
            self.conditionals.mark_as_guess();
        }
        if !name.spaced {
            self.diagnostics.extend(holds.err().or(taken.err()));
        }
        Ok(())
    }

    /// Replaces `defined NAME` and `__has_include(FILE)` by 1 or 0, and says whether any name was undefined.
    fn replace_queries(&mut self, tokens: &[Token<'a>]) -> (Vec<Token<'a>>, bool) {
        let (mut replaced, mut has_undefined, mut at) = (Vec::new(), false, 0);
        while let Some(&token) = tokens.get(at) {
            let parentheses = usize::from(is_at(tokens, at + 1, b'('));
            let rest = &tokens[at + 1 + parentheses..];
            let (holds, length) = match (token.text, rest) {
                ("defined", [name, ..]) => {
                    let is_defined = self.defines.has(name.text);
                    has_undefined |= !is_defined;
                    (is_defined, 1)
                }
                ("__has_include", _) if let Some((name, search)) = header_name(rest) => {
                    let found = self.includes.find(&name, search, self.current.found, token.span);
                    (matches!(found, Ok(Some(_))), rest.iter().take_while(|token| !token.is(b')')).count())
                }
                _ => {
                    replaced.push(token);
                    at += 1;
                    continue;
                }
            };
            replaced.push(Token { kind: Kind::Number, text: if holds { "1" } else { "0" }, ..token });
            at += 1 + length + 2 * parentheses;
        }
        (replaced, has_undefined)
    }
}

/// From tokens that start with `"name"` or `<name>`.
fn header_name(tokens: &[Token<'_>]) -> Option<(String, Search)> {
    let (first, rest) = tokens.split_first()?;
    if let Some(name) = first.unquoted() {
        return Some((name.to_owned(), Search::Quoted));
    }
    if !first.is(b'<') {
        return None;
    }
    Some((spell(&rest[..rest.iter().position(|token| token.is(b'>'))?]), Search::Angled))
}

/// For `#error` and `.error`. Under a condition that was only guessed, the real build may never get there.
pub(super) fn requested_error(span: Span, text: &str, is_guess: bool) -> Diagnostic {
    let text = if text.is_empty() { "it gives no reason" } else { text };
    if is_guess {
        return Diagnostic::note(
            "not-checked",
            span,
            format!("depending on unknown names, the file stops here: {text}"),
        );
    }
    Diagnostic::error("bad-directive", span, format!("the file stops here: {text}"))
}

/// For `#warning` and `.warning`.
pub(super) fn requested_warning(span: Span, text: &str) -> Diagnostic {
    Diagnostic::warning("bad-directive", span, format!("the file warns here: {text}"))
}
