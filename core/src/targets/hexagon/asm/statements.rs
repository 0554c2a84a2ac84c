//! Divides a line into labels, braces and statements.

use super::forms::register_named;
use super::lexer::{Token, is_at, name_length};

#[derive(Clone, Copy)]
pub(super) enum Piece<'t, 'a> {
    /// Without its colon.
    Label(&'t [Token<'a>]),
    Open(&'t Token<'a>),
    /// The brace, and the likes of `:endloop0` after it.
    Close(&'t [Token<'a>]),
    /// An instruction, a directive or the use of a `.macro`.
    Statement(&'t [Token<'a>]),
}

/// The first piece, and the tokens after it.
pub(super) fn next_piece<'t, 'a>(tokens: &'t [Token<'a>]) -> Option<(Piece<'t, 'a>, &'t [Token<'a>])> {
    let tokens = &tokens[tokens.iter().position(|token| !token.is(b';'))?..];
    let first = &tokens[0];
    if first.is(b'#') {
        return None;
    }
    if first.is(b'{') {
        return Some((Piece::Open(first), &tokens[1..]));
    }
    if first.is(b'}') {
        let is_option = |pair: &&[Token<'a>]| pair[0].is(b':') && pair[1].is_alphanumeric();
        let (close, rest) = tokens.split_at(1 + 2 * tokens[1..].chunks_exact(2).take_while(is_option).count());
        return Some((Piece::Close(close), rest));
    }
    let name = name_length(tokens);
    if name > 0 && is_at(tokens, name, b':') && !(name == 1 && colon_is_inside(first, tokens.get(2))) {
        return Some((Piece::Label(&tokens[..name]), &tokens[name + 1..]));
    }
    let length = tokens.iter().position(|token| token.is(b';') || token.is(b'}') || token.is(b'{'));
    let (statement, rest) = tokens.split_at(length.unwrap_or(tokens.len()));
    Some((Piece::Statement(statement), rest))
}

/// As in `r1:0` and `vwhist256:sat`.
fn colon_is_inside(before: &Token<'_>, after: Option<&Token<'_>>) -> bool {
    after.is_some_and(|after| {
        let second_half =
            after.text.starts_with(|first: char| first.is_ascii_digit()) || !after.spaced && after.is_alphanumeric();
        register_named(&[before.text]).is_some() && second_half
            || register_named(&[before.text, ":", after.text]).is_some()
            || before.is_word("vwhist256") && after.is_word("sat")
    })
}
