//! The labels of a text: none is defined twice, and every local one that is used is defined.

use rustc_hash::{FxHashMap, FxHashSet};

use super::expr::Symbols;
use super::lexer::{Kind, Token, name_length, span_of, spell};
use super::source_map::SourceMap;
use crate::diagnostics::{Diagnostic, Span};

#[derive(Default)]
pub(super) struct Labels {
    named: FxHashMap<String, Label>,
    /// The latest definition of each number.
    numbered: FxHashMap<u64, Label>,
    /// How many labels have been defined.
    pub count: usize,
    /// The names that `.globl`, `.type` and their kin have declared.
    declared: FxHashSet<String>,
    /// The uses of `.L` names that came before any definition.
    early_uses: Vec<(String, Span)>,
    /// The first use of `1f` that waits for the next `1:`.
    forward_uses: FxHashMap<u64, Span>,
    /// The uses of `1b` that had no `1:` before them.
    unmatched_backward_uses: Vec<(u64, Span)>,
}

#[derive(Clone, Copy)]
struct Label {
    span: Span,
    /// How many labels were defined before it.
    index: usize,
}

enum Reference {
    Named(String),
    Backward(u64),
    Forward(u64),
}

impl Reference {
    fn of(name: &[Token<'_>]) -> Reference {
        let number = |suffix| match name {
            [Token { kind: Kind::Number, text, .. }] => text.strip_suffix(suffix)?.parse().ok(),
            _ => None,
        };
        let numbered = number('b').map(Reference::Backward).or(number('f').map(Reference::Forward));
        numbered.unwrap_or_else(|| Reference::Named(symbol_name(name)))
    }
}

/// A name may stand in quotes.
pub(super) fn symbol_name(name: &[Token<'_>]) -> String {
    name.first().and_then(Token::unquoted).map_or_else(|| spell(name), str::to_owned)
}

impl Labels {
    /// Says whether the label is a declared symbol, and so probably starts a function.
    pub fn define(&mut self, name: &[Token<'_>], sources: &SourceMap<'_>) -> Result<bool, Diagnostic> {
        let label = Label { span: span_of(name), index: self.count };
        self.count += 1;
        let name = symbol_name(name);
        if let Ok(number) = name.parse() {
            self.numbered.insert(number, label);
            self.forward_uses.remove(&number);
            return Ok(false);
        }
        self.check_undefined(&name, label.span, sources)?;
        let is_declared = self.declared.contains(&name);
        self.named.insert(name, label);
        Ok(is_declared)
    }

    /// An error if `name`, which is to be defined at `span`, is a label already.
    pub fn check_undefined(&self, name: &str, span: Span, sources: &SourceMap<'_>) -> Result<(), Diagnostic> {
        let Some(first) = self.named.get(name).map(|label| label.span) else { return Ok(()) };
        let error = Diagnostic::error("duplicate-symbol", span, format!("`{name}` is defined twice"));
        if sources.spelling(first) != sources.spelling(span) {
            return Err(error.label(first, "first defined here").label(span, "defined again here"));
        }
        let mut error = error.label(span, "this text is read more than once");
        if sources.site(first) != sources.site(span) {
            error = error.label(sources.site(first), "first reached from here");
        }
        Err(error.help("use a numbered label such as `1:`, or in a macro put `\\@` into the name"))
    }

    pub fn declare(&mut self, name: String) {
        self.declared.insert(name);
    }

    pub fn is_defined(&self, name: &str) -> bool {
        self.named.contains_key(name)
    }

    /// If an operand starts with a label that is defined already, how many labels were defined before that one.
    pub fn backward_target(&self, operand: &[Token<'_>]) -> Option<usize> {
        let operand = &operand[operand.iter().take_while(|token| token.is(b'#')).count()..];
        match Reference::of(&operand[..name_length(operand)]) {
            Reference::Named(name) if name == "." => Some(self.count),
            Reference::Named(name) => self.named.get(&name).map(|label| label.index),
            Reference::Backward(number) => self.numbered.get(&number).map(|label| label.index),
            Reference::Forward(_) => None,
        }
    }

    /// Records the local labels in an expression.
    pub fn record_uses(&mut self, mut tokens: &[Token<'_>]) {
        while !tokens.is_empty() {
            let name;
            (name, tokens) = tokens.split_at(name_length(tokens).max(1));
            if !name[0].is(b'.') && name[0].kind != Kind::Number {
                continue;
            }
            let span = span_of(name);
            match Reference::of(name) {
                Reference::Named(name) if name.starts_with(".L") && !self.is_defined(&name) => {
                    self.early_uses.push((name, span));
                }
                Reference::Backward(number) if !self.numbered.contains_key(&number) => {
                    self.unmatched_backward_uses.push((number, span));
                }
                Reference::Forward(number) => _ = self.forward_uses.entry(number).or_insert(span),
                _ => {}
            }
        }
    }

    /// These are only warnings, since the text may be an excerpt. Each label is reported at its first use.
    pub fn undefined(&self, symbols: &Symbols) -> Vec<Diagnostic> {
        let mut uses: Vec<(Span, String)> = Vec::new();
        for (name, span) in &self.early_uses {
            if !self.is_defined(name) && !symbols.contains_key(name) {
                uses.push((*span, format!("the local label `{name}` is not defined")));
            }
        }
        for &(number, span) in &self.unmatched_backward_uses {
            uses.push((span, format!("there is no label `{number}:` before this `{number}b`")));
        }
        for (number, &span) in &self.forward_uses {
            uses.push((span, format!("there is no label `{number}:` after this `{number}f`")));
        }
        let mut seen = FxHashSet::default();
        uses.retain(|(_, message)| seen.insert(message.clone()));
        let note = "no other file can define it, so the assembler rejects this unless the text is an excerpt";
        uses.into_iter()
            .map(|(span, message)| Diagnostic::warning("undefined-label", span, message).with_note(note))
            .collect()
    }
}
