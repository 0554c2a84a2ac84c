//! The assembler's directives that change what instructions there are: `.set`, `.if`, `.macro`, `.rept` and `.irp`.
//! The others are passed over.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::conditionals::{Conditionals, Step};
use super::defines::Defines;
use super::expr::{self, Language, Symbols, Value};
use super::lexer::{Kind, Token, is_at, name_length, span_of, spell};
use super::preprocess::Preprocessor;
use super::statements::Piece;
use crate::diagnostics::{Diagnostic, Span};

type Tokens<'a> = Vec<Token<'a>>;

#[derive(Default)]
pub(super) struct Directives<'a> {
    pub symbols: Symbols,
    pub conditionals: Conditionals,
    macros: FxHashMap<String, Rc<Body<'a>>>,
    recording: Option<Recording<'a>>,
    /// For `\@`.
    uses: usize,
}

/// The statements of a block, with `;` between them.
#[derive(Default)]
struct Body<'a> {
    /// With their default values.
    parameters: Vec<(&'a str, Tokens<'a>)>,
    tokens: Tokens<'a>,
}

struct Recording<'a> {
    span: Span,
    /// How many blocks inside it are open.
    depth: usize,
    purpose: Purpose<'a>,
    body: Body<'a>,
}

enum Purpose<'a> {
    Macro(String),
    Repeat(i64),
    ForEach(Vec<Tokens<'a>>),
}

/// What is left to do with a piece.
pub(super) enum Outcome<'a> {
    /// It is a label, a brace or an instruction.
    Code,
    Done,
    /// These tokens take its place.
    Expand(Tokens<'a>),
    /// `.exitm`
    LeaveMacro,
    Wrong(Diagnostic),
}

/// The name of a directive, in lower case and without its dot, and its operands.
fn directive<'t, 'a>(piece: Piece<'t, 'a>) -> Option<(String, &'t [Token<'a>])> {
    let Piece::Statement(tokens @ [dot, ..]) = piece else { return None };
    let length = Some(name_length(tokens)).filter(|_| dot.is(b'.'))?;
    Some((spell(&tokens[1..length]).to_ascii_lowercase(), &tokens[length..]))
}

impl<'a> Directives<'a> {
    /// An error ends the reading.
    pub fn take(&mut self, piece: Piece<'_, 'a>, source: &mut Preprocessor<'a>) -> Result<Outcome<'a>, Diagnostic> {
        let is_plain = !matches!(piece, Piece::Statement([first, ..]) if first.is(b'.'));
        if is_plain && self.recording.is_none() && self.macros.is_empty() && self.conditionals.active() {
            return Ok(Outcome::Code);
        }
        let directive = directive(piece);
        if self.recording.is_some() {
            return self.record(piece, directive.as_ref().map_or("", |found| &found.0), &mut source.macros);
        }
        let Piece::Statement(tokens) = piece else {
            return Ok(if self.conditionals.active() { Outcome::Code } else { Outcome::Done });
        };
        let span = span_of(tokens);
        let diagnostic = match directive {
            Some((name, operands)) if name.starts_with("if") || ["else", "elseif", "endif"].contains(&&*name) => {
                self.conditional(&name, span, operands)
            }
            _ if !self.conditionals.active() => None,
            _ if let Some((body, arguments)) = self.macro_use(tokens) => {
                let arguments = split_arguments(arguments);
                return self.instantiate(&body, &arguments, span, &mut source.macros).map(Outcome::Expand);
            }
            Some((name, _)) if name == "exitm" => return Ok(Outcome::LeaveMacro),
            Some((name, operands)) if name == "include" => Some(source.missing_file(span, operands)),
            Some((name, operands)) => self.plain(&name, span, operands).err(),
            None => return Ok(Outcome::Code),
        };
        Ok(diagnostic.map_or(Outcome::Done, Outcome::Wrong))
    }

    /// What is still open at the end of the text.
    pub fn unclosed(&self) -> Option<Diagnostic> {
        let block = self
            .recording
            .as_ref()
            .map(|open| Diagnostic::error("bad-directive", open.span, "this block is never closed"));
        block.or(self.conditionals.unclosed())
    }

    fn macro_use<'t>(&self, tokens: &'t [Token<'a>]) -> Option<(Rc<Body<'a>>, &'t [Token<'a>])> {
        if self.macros.is_empty() {
            return None;
        }
        let (name, arguments) = tokens.split_at(name_length(tokens));
        Some((self.macros.get(&spell(name))?.clone(), arguments))
    }

    fn value(&self, span: Span, tokens: &[Token<'a>]) -> Result<Value, Diagnostic> {
        expr::evaluate(tokens, span, Language::Assembler(&self.symbols)).map(|(value, _)| value)
    }

    fn conditional(&mut self, name: &str, span: Span, operands: &[Token<'a>]) -> Option<Diagnostic> {
        let step = match name {
            "endif" => Step::End,
            "else" | "elseif" => Step::Else,
            _ => Step::If,
        };
        let holds = if self.conditionals.asks(step) { self.holds(name, span, operands) } else { Ok(false) };
        self.conditionals.take(step, span, *holds.as_ref().unwrap_or(&false)).or(holds.err())
    }

    fn holds(&self, name: &str, span: Span, operands: &[Token<'a>]) -> Result<bool, Diagnostic> {
        let same = || {
            operands
                .iter()
                .position(|token| token.is(b','))
                .is_some_and(|comma| spell(&operands[..comma]) == spell(&operands[comma + 1..]))
        };
        let test: fn(&i64, &i64) -> bool = match name {
            "else" => return Ok(true),
            "ifdef" => return Ok(self.symbols.contains_key(&spell(operands))),
            "ifndef" | "ifnotdef" => return Ok(!self.symbols.contains_key(&spell(operands))),
            "ifb" | "ifnb" => return Ok(operands.is_empty() == (name == "ifb")),
            "ifc" | "ifeqs" => return Ok(same()),
            "ifnc" | "ifnes" => return Ok(!same()),
            "ifeq" => i64::eq,
            "ifge" => i64::ge,
            "ifgt" => i64::gt,
            "ifle" => i64::le,
            "iflt" => i64::lt,
            _ => i64::ne,
        };
        match self.value(span, operands)? {
            Value::Number(value) => Ok(test(&value, &0)),
            _ => Err(Diagnostic::note(
                "not-checked",
                span,
                "this condition depends on an unknown name, and is taken to be false",
            )),
        }
    }

    fn plain(&mut self, name: &str, span: Span, operands: &[Token<'a>]) -> Result<(), Diagnostic> {
        let (first, rest) = operands.split_at(name_length(operands));
        let rest = &rest[usize::from(is_at(rest, 0, b','))..];
        let mut body = Body::default();
        let purpose = match name {
            "set" | "equ" | "equiv" | "macro" | "irp" if first.is_empty() => {
                return Err(Diagnostic::error("bad-directive", span, format!("expected a name after `.{name}`")));
            }
            "set" | "equ" | "equiv" => {
                let value = self.value(span, rest)?;
                self.symbols.insert(spell(first), value);
                return Ok(());
            }
            "macro" => {
                body.parameters = split_arguments(rest).into_iter().filter_map(parameter).collect();
                Purpose::Macro(spell(first))
            }
            "irp" => {
                body.parameters = vec![(first[0].text, Vec::new())];
                Purpose::ForEach(split_arguments(rest).into_iter().map(<[_]>::to_vec).collect())
            }
            // Each character of an `.irpc` would make much the same code, so the first stands for all.
            "irpc" => {
                body.parameters = first.iter().take(1).map(|name| (name.text, Vec::new())).collect();
                let letter = |token: &Token<'a>| Some(vec![Token { text: token.text.get(..1)?, ..*token }]);
                Purpose::ForEach(rest.first().and_then(letter).into_iter().collect())
            }
            "rept" | "rep" => match self.value(span, operands) {
                Ok(Value::Number(count)) => Purpose::Repeat(count),
                _ => Purpose::Repeat(1),
            },
            "purgem" => {
                self.macros.remove(&spell(first));
                return Ok(());
            }
            "endm" | "endmacro" | "endr" => {
                return Err(Diagnostic::error("bad-directive", span, "there is no open block here"));
            }
            _ => return Ok(()),
        };
        self.recording = Some(Recording { span, depth: 0, purpose, body });
        Ok(())
    }

    fn record(
        &mut self,
        piece: Piece<'_, 'a>,
        directive: &str,
        macros: &mut Defines<'a>,
    ) -> Result<Outcome<'a>, Diagnostic> {
        let Some(mut open) = self.recording.take() else { return Ok(Outcome::Done) };
        match directive {
            "macro" | "rept" | "rep" | "irp" | "irpc" => open.depth += 1,
            "endm" | "endmacro" | "endr" if open.depth == 0 => return self.finish(open, macros),
            "endm" | "endmacro" | "endr" => open.depth -= 1,
            _ => {}
        }
        let (tokens, end) = match piece {
            Piece::Label(tokens) => (tokens, ":"),
            Piece::Open(brace) => (std::slice::from_ref(brace), ";"),
            Piece::Close(tokens) | Piece::Statement(tokens) => (tokens, ";"),
        };
        let end = Token { kind: Kind::Mark(end.as_bytes()[0]), text: end, ..tokens[0] };
        open.body.tokens.extend(tokens.iter().chain([&end]).map(|token| Token { expanded: true, ..*token }));
        self.recording = Some(open);
        Ok(Outcome::Done)
    }

    fn finish(
        &mut self,
        Recording { span, purpose, body, .. }: Recording<'a>,
        macros: &mut Defines<'a>,
    ) -> Result<Outcome<'a>, Diagnostic> {
        let mut out = Vec::new();
        match purpose {
            Purpose::Macro(name) => drop(self.macros.insert(name, Rc::new(body))),
            Purpose::Repeat(count) => {
                let count = usize::try_from(count.max(0)).unwrap_or(usize::MAX);
                macros.spend(body.tokens.len().saturating_mul(count), span)?;
                out = body.tokens.repeat(count);
            }
            Purpose::ForEach(values) => {
                for value in &values {
                    out.extend(self.instantiate(&body, &[value], span, macros)?);
                }
            }
        }
        Ok(Outcome::Expand(out))
    }

    /// The body with `\name`, `\@` and `\()` replaced.
    fn instantiate(
        &mut self,
        body: &Body<'a>,
        arguments: &[&[Token<'a>]],
        span: Span,
        macros: &mut Defines<'a>,
    ) -> Result<Tokens<'a>, Diagnostic> {
        self.uses += 1;
        macros.spend(body.tokens.len() + body.parameters.len() + 1, span)?;
        let mut values: FxHashMap<&str, &[Token<'a>]> =
            body.parameters.iter().map(|(name, default)| (*name, &default[..])).collect();
        for (place, &argument) in arguments.iter().enumerate() {
            match (argument, body.parameters.get(place)) {
                ([name, equals, value @ ..], _) if equals.is(b'=') && values.contains_key(name.text) => {
                    _ = values.insert(name.text, value)
                }
                ([_, ..], Some((name, _))) => _ = values.insert(name, argument),
                _ => {}
            }
        }
        let (mut out, mut rest) = (Tokens::new(), &body.tokens[..]);
        while let [token, after @ ..] = rest {
            let start = out.len();
            rest = match after {
                [open, close, after @ ..] if token.is(b'\\') && open.is(b'(') && close.is(b')') => after,
                [at, after @ ..] if token.is(b'\\') && at.is(b'@') => {
                    out.push(Token {
                        kind: Kind::Number,
                        text: macros.arena.alloc_str(&self.uses.to_string()),
                        ..*token
                    });
                    after
                }
                [name, after @ ..]
                    if token.is(b'\\')
                        && let Some(value) = values.get(name.text) =>
                {
                    macros.spend(value.len(), span)?;
                    let place = token.span.to(name.span);
                    out.extend(value.iter().map(|part| Token { span: place, expanded: true, ..*part }));
                    after
                }
                _ => {
                    out.push(*token);
                    after
                }
            };
            if let Some(first) = out.get_mut(start) {
                first.spaced = token.spaced;
                if !token.spaced {
                    macros.paste(&mut out, start)?;
                }
            }
        }
        Ok(out)
    }
}

/// From `name`, `name=default` or `name:req`.
fn parameter<'a>(tokens: &[Token<'a>]) -> Option<(&'a str, Tokens<'a>)> {
    let default = tokens.iter().position(|token| token.is(b'=')).map_or(&[][..], |equals| &tokens[equals + 1..]);
    Some((tokens.first()?.text, default.to_vec()))
}

/// Arguments are divided by commas, or by a blank between two of them.
fn split_arguments<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<&'t [Token<'a>]> {
    let (mut found, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, token) in tokens.iter().enumerate() {
        let follows_value = at > start && (tokens[at - 1].is_alphanumeric() || tokens[at - 1].is(b')'));
        let starts_value = token.spaced && (token.is_alphanumeric() || token.is(b'#') || token.is(b'.'));
        if depth == 0 && (token.is(b',') || follows_value && starts_value) {
            found.push(&tokens[start..at]);
            start = at + usize::from(token.is(b','));
        }
        depth += i32::from(token.is(b'(')) - i32::from(token.is(b')'));
    }
    found.extend(Some(&tokens[start..]).filter(|last| !last.is_empty()));
    found
}
