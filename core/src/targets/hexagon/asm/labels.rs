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
        self.index_of(&Reference::of(&operand[..name_length(operand)]))
    }

    fn index_of(&self, reference: &Reference) -> Option<usize> {
        match reference {
            Reference::Named(name) if name == "." => Some(self.count),
            Reference::Named(name) => self.named.get(name).map(|label| label.index),
            Reference::Backward(number) => self.numbered.get(number).map(|label| label.index),
            Reference::Forward(_) => None,
        }
    }

    /// Records the local labels in an expression. Gives what [`Labels::backward_target`] gives for its first name.
    pub fn record_uses(&mut self, mut tokens: &[Token<'_>]) -> Option<usize> {
        let mut first = None;
        while !tokens.is_empty() {
            let length = name_length(tokens);
            let is_literal = tokens[0].kind == Kind::Number && !tokens[0].text.ends_with(['b', 'f']);
            if length > 0 && !is_literal {
                let target = self.record_use(&tokens[..length]);
                first.get_or_insert(target);
            }
            tokens = &tokens[length.max(1)..];
        }
        first.flatten()
    }

    fn record_use(&mut self, name: &[Token<'_>]) -> Option<usize> {
        let reference = Reference::of(name);
        let target = self.index_of(&reference);
        match reference {
            _ if target.is_some() => {}
            Reference::Named(text) if text.starts_with(".L") => self.early_uses.push((text, span_of(name))),
            Reference::Named(_) => {}
            Reference::Backward(number) => self.unmatched_backward_uses.push((number, span_of(name))),
            Reference::Forward(number) => _ = self.forward_uses.entry(number).or_insert(span_of(name)),
        }
        target
    }

    /// These are only warnings, since the text may be an excerpt. Each label is reported at its first use.
    pub fn undefined(&self, symbols: &Symbols, has_missing_include: bool) -> Vec<Diagnostic> {
        let mut uses: Vec<(Span, String)> = Vec::new();
        for (name, span) in &self.early_uses {
            if !has_missing_include && !self.is_defined(name) && !symbols.contains_key(name) {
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
        let note = "the linker cannot supply it, so the assembler rejects this unless the text is an excerpt";
        uses.into_iter()
            .map(|(span, message)| Diagnostic::warning("undefined-label", span, message).with_note(note))
            .collect()
    }
}
