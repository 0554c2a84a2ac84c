//! The parameters of a `.macro`, and the arguments that a use gives them.

use crate::diagnostics::{Diagnostic, Span};
use crate::targets::hexagon::asm::defines::Defines;
use crate::targets::hexagon::asm::expr::{self, Language, Symbols, Value};
use crate::targets::hexagon::asm::lexer::{Kind, Token, is_at, name_length, span_of, spell, tokens_of};

/// Parameters are looked up one by one, so there is a limit to them.
const MAX_PARAMETERS: usize = 256;

#[derive(Default)]
pub(super) struct Parameter<'a> {
    pub name: String,
    default: Vec<Token<'a>>,
    is_required: bool,
    is_vararg: bool,
}

fn malformed(tokens: &[Token<'_>], message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("bad-directive", span_of(tokens), message)
}

/// Each is `name`, with an optional `:req` or `:vararg` and an optional `=default`.
pub(super) fn parameters<'a>(mut tokens: &[Token<'a>]) -> Result<Vec<Parameter<'a>>, Diagnostic> {
    let mut parameters: Vec<Parameter<'a>> = Vec::new();
    while !tokens.is_empty() {
        let (name, mut rest) = tokens.split_at(name_length(tokens));
        let mut parameter = Parameter { name: spell(name), ..Parameter::default() };
        if name.is_empty() {
            return Err(malformed(&tokens[..1], "expected the name of a parameter"));
        } else if parameters.len() == MAX_PARAMETERS {
            return Err(Diagnostic::error(
                "limit",
                span_of(name),
                format!("a macro has at most {MAX_PARAMETERS} parameters"),
            ));
        } else if parameters.iter().any(|earlier| earlier.name == parameter.name) {
            return Err(malformed(name, format!("there are two parameters named `{}`", parameter.name)));
        } else if parameters.last().is_some_and(|last| last.is_vararg) {
            return Err(malformed(name, "no parameter can follow one with `:vararg`"));
        }
        if is_at(rest, 0, b':') {
            match rest.get(1).map(|qualifier| qualifier.text) {
                Some("req") => parameter.is_required = true,
                Some("vararg") => parameter.is_vararg = true,
                _ => return Err(malformed(&rest[..rest.len().min(2)], "expected `:req` or `:vararg`")),
            }
            rest = &rest[2..];
        }
        if is_at(rest, 0, b'=') {
            let default;
            (default, rest) = rest[1..].split_at(argument_length(&rest[1..]));
            parameter.default = without_quotes(default);
        }
        parameters.push(parameter);
        tokens = after_comma(rest);
    }
    Ok(parameters)
}

pub(super) fn after_comma<'t, 'a>(tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
    &tokens[usize::from(is_at(tokens, 0, b','))..]
}

/// Outside parentheses an argument ends at a comma, or at a blank that does not stand before an operator.
fn argument_length(tokens: &[Token<'_>]) -> usize {
    let (mut depth, mut is_after_operator) = (0, false);
    for (at, token) in tokens.iter().enumerate() {
        let is_operator = matches!(token.kind, Kind::Mark(mark) if b"+-~/*=|^&!<>".contains(&mark));
        let is_separate = at > 0 && token.spaced && !is_operator && !is_after_operator;
        if depth == 0 && (token.is(b',') || is_separate) {
            return at;
        }
        // As in llvm-mc, `1 + 2` is one argument and `1+ 2` is two.
        is_after_operator = is_operator && (is_after_operator || at > 0 && token.spaced);
        depth += i32::from(token.is(b'(')) - i32::from(token.is(b')') && depth > 0);
    }
    tokens.len()
}

/// Quotes keep an argument together, and are not a part of it.
fn without_quotes<'a>(argument: &[Token<'a>]) -> Vec<Token<'a>> {
    let mut tokens = Vec::with_capacity(argument.len());
    for token in argument {
        match token.unquoted() {
            Some(text) => tokens.extend(tokens_of(text)),
            None => tokens.push(*token),
        }
    }
    tokens
}

/// Reads arguments.
pub(super) struct ArgumentReader<'r, 'a> {
    pub symbols: &'r Symbols,
    pub defines: &'r Defines<'a>,
    pub altmacro: bool,
}

impl<'a> ArgumentReader<'_, 'a> {
    /// The value of each parameter in the use of a macro at `span`.
    pub fn bind(
        &self,
        parameters: &[Parameter<'a>],
        mut tokens: &[Token<'a>],
        span: Span,
    ) -> Result<Vec<Vec<Token<'a>>>, Diagnostic> {
        let mut values = vec![Vec::new(); parameters.len()];
        let (mut position, mut has_keyword) = (0, false);
        while !tokens.is_empty() {
            let (name, rest) = tokens.split_at(name_length(tokens));
            let mut index = position;
            if !name.is_empty() && is_at(rest, 0, b'=') && !is_at(rest, 1, b'=') {
                let keyword = spell(name);
                let found = parameters.iter().position(|parameter| parameter.name == keyword);
                index = found.ok_or_else(|| malformed(name, format!("the macro has no parameter `{keyword}`")))?;
                (tokens, has_keyword) = (&rest[1..], true);
            } else if has_keyword {
                return Err(malformed(tokens, "an argument without a name cannot follow one with a name"));
            } else if position >= parameters.len() {
                return Err(malformed(tokens, format!("too many arguments: the macro takes {}", parameters.len())));
            }
            if parameters[index].is_vararg {
                values[index] = tokens.to_vec();
                break;
            }
            values[index] = self.next(&mut tokens)?;
            position += 1;
        }
        for (value, parameter) in values.iter_mut().zip(parameters) {
            if value.is_empty() && parameter.is_required {
                let message = format!("the parameter `{}` needs an argument", parameter.name);
                return Err(Diagnostic::error("bad-directive", span, message));
            } else if value.is_empty() {
                value.clone_from(&parameter.default);
            }
        }
        Ok(values)
    }

    /// The values of an `.irp`.
    pub fn list(&self, mut tokens: &[Token<'a>]) -> Result<Vec<Vec<Token<'a>>>, Diagnostic> {
        let mut values = Vec::new();
        while !tokens.is_empty() {
            values.push(self.next(&mut tokens)?);
        }
        Ok(values)
    }

    /// Takes one argument, and its comma, off the front of `tokens`.
    fn next(&self, tokens: &mut &[Token<'a>]) -> Result<Vec<Token<'a>>, Diagnostic> {
        let (value, length) = if self.altmacro && is_at(tokens, 0, b'%') {
            let (value, length) = expr::evaluate(&tokens[1..], tokens[0].span, Language::Assembler(self.symbols))?;
            match value {
                Value::Number(number) => (self.defines.number(number), 1 + length),
                // The expression stands for its value, so what uses it says which name is unknown.
                _ => (tokens[1..=length].to_vec(), 1 + length),
            }
        } else if self.altmacro
            && let Some(found) = angle_bracketed(tokens)
        {
            found
        } else {
            let length = argument_length(tokens);
            (without_quotes(&tokens[..length]), length)
        };
        *tokens = after_comma(&tokens[length..]);
        Ok(value)
    }
}

/// The contents of `<text>`, in which `!` escapes the next character, and how many tokens it has in all.
fn angle_bracketed<'a>(tokens: &[Token<'a>]) -> Option<(Vec<Token<'a>>, usize)> {
    if !is_at(tokens, 0, b'<') {
        return None;
    }
    let (mut contents, mut at) = (Vec::new(), 1);
    while !tokens.get(at)?.is(b'>') {
        at += usize::from(tokens[at].is(b'!'));
        contents.push(*tokens.get(at)?);
        at += 1;
    }
    Some((contents, at + 1))
}
