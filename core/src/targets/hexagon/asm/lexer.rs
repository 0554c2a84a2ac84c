//! Cuts text into lines of tokens, as the C preprocessor would: `r1.new` is three tokens and `<<` is two.

use crate::diagnostics::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    /// Starts with a digit, or is a character in single quotes.
    Number,
    String,
    /// Any other character, by its first byte.
    Mark(u8),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    /// For a token from the body of a `#define`, the span of the macro's use.
    pub span: Span,
    /// Whether a blank or a comment stands before it.
    pub spaced: bool,
    /// Whether it comes from the body of a macro.
    pub expanded: bool,
}

impl<'a> Token<'a> {
    pub fn is(&self, mark: u8) -> bool {
        self.kind == Kind::Mark(mark)
    }

    pub fn is_word(&self, word: &str) -> bool {
        self.kind == Kind::Word && self.text.eq_ignore_ascii_case(word)
    }

    /// What is between the quotes, if this is a string.
    pub fn unquoted(&self) -> Option<&'a str> {
        self.text.strip_prefix('"')?.strip_suffix('"')
    }

    pub fn is_alphanumeric(&self) -> bool {
        matches!(self.kind, Kind::Word | Kind::Number)
    }
}

pub(super) fn is_at(tokens: &[Token<'_>], at: usize, mark: u8) -> bool {
    tokens.get(at).is_some_and(|token| token.is(mark))
}

/// What covers them all. Macros can put tokens in any order.
pub(super) fn span_of(tokens: &[Token<'_>]) -> Span {
    let cover = |a: Span, b: Span| Span::between(a.start.min(b.start), a.end.max(b.end));
    tokens.iter().map(|token| token.span).reduce(cover).unwrap_or(Span::NONE)
}

/// The tokens as text, with one blank where there were any.
pub(super) fn spell(tokens: &[Token<'_>]) -> String {
    let mut text = String::with_capacity(32);
    for token in tokens {
        if token.spaced && !text.is_empty() {
            text.push(' ');
        }
        text.push_str(token.text);
    }
    text
}

/// How many of the tokens form one name of the assembler, such as `.Lloop.2`.
pub(super) fn name_length(tokens: &[Token<'_>]) -> usize {
    let belongs = |token: &Token<'_>| token.is_alphanumeric() || token.is(b'.');
    match tokens {
        [first, ..] if first.kind == Kind::String => 1,
        [first, rest @ ..] if belongs(first) => {
            1 + rest.iter().take_while(|token| belongs(token) && !token.spaced).count()
        }
        _ => 0,
    }
}

pub(super) fn tokens_of(text: &str) -> Vec<Token<'_>> {
    let (mut lexer, mut tokens) = (Lexer::new(text), Vec::new());
    while lexer.line(&mut tokens) {}
    tokens
}

pub(super) struct Lexer<'a> {
    text: &'a str,
    at: usize,
    /// The offset that spans give to the start of the text.
    base: usize,
    line_start: usize,
    /// An offset, and the number of its line.
    counted: (usize, usize),
    /// A `/*` that is never closed.
    pub open_comment: Option<Span>,
}

fn continues_word(byte: u8) -> bool {
    const TABLE: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0u8);
        while byte < 128 {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$';
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Lexer::at_offset(text, 0)
    }

    pub fn at_offset(text: &'a str, base: u32) -> Self {
        Lexer { text, at: 0, base: base as usize, line_start: 0, counted: (0, 1), open_comment: None }
    }

    /// The number of the line that was read last.
    pub fn line_number(&mut self) -> usize {
        let (offset, line) = self.counted;
        let passed = &self.text.as_bytes()[offset..self.line_start];
        self.counted = (self.line_start, line + memchr::memchr_iter(b'\n', passed).count());
        self.counted.1
    }

    pub fn offset(&self) -> usize {
        self.at
    }

    /// If the next line starts with `#`, the word after that.
    pub fn directive_ahead(&self) -> Option<&'a str> {
        let blank = |letter| letter == ' ' || letter == '\t';
        let rest = self.text[self.at..].trim_start_matches(blank).strip_prefix('#')?.trim_start_matches(blank);
        Some(&rest[..rest.bytes().take_while(|&byte| continues_word(byte)).count()])
    }

    pub fn skip_line(&mut self) {
        self.at = (self.end_of_line() + 1).min(self.text.len());
    }

    fn end_of_line(&self) -> usize {
        memchr::memchr(b'\n', &self.text.as_bytes()[self.at..]).map_or(self.text.len(), |length| self.at + length)
    }

    /// Appends the tokens of the next line. False at the end of the text.
    pub fn line(&mut self, tokens: &mut Vec<Token<'a>>) -> bool {
        let bytes = self.text.as_bytes();
        if self.at >= bytes.len() {
            return false;
        }
        self.line_start = self.at;
        let mut spaced = true;
        while let Some(&first) = bytes.get(self.at) {
            let start = self.at;
            self.at += 1;
            let kind = match (first, &bytes[self.at..]) {
                (_, rest) if continues_word(first) => {
                    self.at += rest.iter().take_while(|&&byte| continues_word(byte)).count();
                    Some(if first.is_ascii_digit() { Kind::Number } else { Kind::Word })
                }
                (b'\n', _) => break,
                (b' ' | b'\t' | b'\r' | 0x0b | 0x0c, _) => None,
                (b'\\', rest @ ([b'\n', ..] | [b'\r', b'\n', ..])) => self.skip(1 + usize::from(rest[0] == b'\r')),
                (b'/', [b'/', ..]) => self.skip(self.end_of_line() - self.at),
                (b'/', [b'*', rest @ ..]) => {
                    let length = memchr::memmem::find(rest, b"*/").map(|length| length + 3);
                    if length.is_none() {
                        self.open_comment = Some(Span::new(self.base + start, self.base + start + 2));
                    }
                    self.skip(length.unwrap_or(rest.len() + 1))
                }
                (b'"', rest) => self.skip(string_length(rest)).or(Some(Kind::String)),
                (b'\'', [b'\\', b' '..=b'~', b'\'', ..]) => self.skip(3).or(Some(Kind::Number)),
                (b'\'', [b' '..=b'~', b'\'', ..]) => self.skip(2).or(Some(Kind::Number)),
                (..0x80, _) => Some(Kind::Mark(first)),
                _ => {
                    self.at = self.text.ceil_char_boundary(self.at);
                    Some(Kind::Mark(first))
                }
            };
            if let Some(kind) = kind {
                let (text, span) = (&self.text[start..self.at], Span::new(self.base + start, self.base + self.at));
                tokens.push(Token { kind, text, span, spaced, expanded: false });
            }
            spaced = kind.is_none();
        }
        true
    }

    fn skip(&mut self, bytes: usize) -> Option<Kind> {
        self.at += bytes;
        None
    }
}

/// The bytes of a string after its opening quote. An open string ends with its line.
fn string_length(rest: &[u8]) -> usize {
    let mut escaped = false;
    for (at, &byte) in rest.iter().enumerate() {
        match byte {
            b'\n' => return at,
            b'"' if !escaped => return at + 1,
            _ => escaped = byte == b'\\' && !escaped,
        }
    }
    rest.len()
}
