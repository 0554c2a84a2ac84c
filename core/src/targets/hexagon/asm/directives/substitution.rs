//! Makes one instance of the body of a `.macro`, `.rept`, `.irp` or `.irpc`.

use crate::diagnostics::{Diagnostic, Span};
use crate::targets::hexagon::asm::defines::Defines;
use crate::targets::hexagon::asm::lexer::{Kind, Token, is_at, name_length, spell};
use crate::targets::hexagon::asm::statements::Piece;

/// Appends a piece to a body. A body has `;` where its text had line breaks.
pub(super) fn append<'a>(body: &mut Vec<Token<'a>>, piece: Piece<'_, 'a>) {
    let (tokens, end) = match piece {
        Piece::Label(tokens) => (tokens, ":"),
        Piece::Open(brace) => (std::slice::from_ref(brace), ";"),
        Piece::Close(tokens) | Piece::Statement(tokens) => (tokens, ";"),
    };
    let end = Token { kind: Kind::Mark(end.as_bytes()[0]), text: end, ..tokens[0] };
    body.extend(tokens.iter().chain([&end]).map(|token| Token { expanded: true, ..*token }));
}

/// What one instance of a body gets in the place of each `\name`.
pub(super) struct Substitution<'s, 'a> {
    pub arguments: &'s [(&'s str, &'s [Token<'a>])],
    /// For `\@`: how many uses of any `.macro` came before. A `.rept` has none.
    pub macro_uses: Option<usize>,
    /// For `\+`: how many instances of this body came before.
    pub instance: usize,
    /// Under `.altmacro` a parameter needs no backslash, and an `&` after it is dropped.
    pub altmacro: bool,
}

impl<'a> Substitution<'_, 'a> {
    /// Appends one instance of `body` to `out`, for the statement at `span`. An error is a limit.
    pub fn instantiate(
        &self,
        body: &[Token<'a>],
        span: Span,
        defines: &mut Defines<'a>,
        out: &mut Vec<Token<'a>>,
    ) -> Result<(), Diagnostic> {
        defines.spend(body.len() + self.arguments.len() + 1, span)?;
        // The blank before a reference that comes to nothing goes to the next token.
        let mut is_spaced = false;
        let mut at = 0;
        while let Some(&token) = body.get(at) {
            let start = out.len();
            if let Some((value, length)) = self.reference(&body[at..], defines) {
                defines.spend(value.len(), span)?;
                let reference = token.span.to(body[at + length - 1].span);
                out.extend(value.into_iter().map(|part| Token { span: reference, expanded: true, ..part }));
                at += length;
            } else if token.kind == Kind::String && token.text.contains('\\') {
                out.push(Token { text: self.in_string(token.text, span, defines)?, ..token });
                at += 1;
            } else {
                out.push(token);
                at += 1;
            }
            is_spaced |= token.spaced;
            if let Some(first) = out.get_mut(start) {
                first.spaced = std::mem::take(&mut is_spaced);
                if !first.spaced {
                    defines.paste(out, start)?;
                }
            }
            defines.check_size(out.len(), span)?;
        }
        Ok(())
    }

    /// If `tokens` start with something to replace: its value, and how many tokens it has.
    fn reference(&self, tokens: &[Token<'a>], defines: &Defines<'a>) -> Option<(Vec<Token<'a>>, usize)> {
        let has_backslash = tokens[0].is(b'\\');
        if !has_backslash && !self.altmacro {
            return None;
        }
        let start = usize::from(has_backslash);
        match tokens.get(start)?.kind {
            Kind::Mark(b'(') if has_backslash && is_at(tokens, 2, b')') => Some((Vec::new(), 3)),
            Kind::Mark(b'@') if has_backslash => Some((defines.number(self.macro_uses? as i64), 2)),
            Kind::Mark(b'+') if has_backslash => Some((defines.number(self.instance as i64), 2)),
            Kind::Word => {
                // A dot belongs to the name, so `\v.w` does not refer to `v`.
                let end = start + name_length(&tokens[start..]);
                let value = self.argument(&spell(&tokens[start..end]))?;
                let has_ampersand = self.altmacro && is_at(tokens, end, b'&') && !tokens[end].spaced;
                Some((value.to_vec(), end + usize::from(has_ampersand)))
            }
            _ => None,
        }
    }

    fn argument(&self, name: &str) -> Option<&[Token<'a>]> {
        self.arguments.iter().find(|(parameter, _)| *parameter == name).map(|&(_, value)| value)
    }

    fn in_string(&self, string: &str, span: Span, defines: &mut Defines<'a>) -> Result<&'a str, Diagnostic> {
        let mut parts = string.split('\\');
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || "_$.".contains(letter);
            let rest = part.trim_start_matches(is_in_name);
            let replaced = match (self.argument(&part[..part.len() - rest.len()]), part.strip_prefix("()")) {
                (Some(value), _) => spell(value) + rest,
                (None, Some(rest)) => rest.to_owned(),
                (None, None) => format!("\\{part}"),
            };
            defines.spend(replaced.len(), span)?;
            text.push_str(&replaced);
        }
        Ok(defines.arena.alloc_str(&text))
    }
}
