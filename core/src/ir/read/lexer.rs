//! Splits text into tokens, one ahead of the parser. Nothing is allocated.

use std::borrow::Cow;

use crate::diagnostics::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A keyword, or a type such as `i32`.
    Word,
    /// `name:`
    Label,
    /// `%name`
    Local,
    /// `@name`
    Global,
    /// `$name`
    Comdat,
    /// `!name` or `!7`
    Metadata,
    /// `#7` or `#dbg_value`
    Hash,
    /// Anything that starts like a number.
    Number,
    String,
    /// `c"text"`
    Bytes,
    /// Any other character, by its first byte.
    Symbol(u8),
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    /// Without sigil, quotes and colon, but with escapes. It is empty for a symbol.
    pub text: &'a str,
    pub span: Span,
    pub starts_line: bool,
}

#[derive(Clone)]
pub(super) struct Lexer<'a> {
    /// The input, up to the end of the part being read.
    text: &'a str,
    position: usize,
}

static NAME_BYTES: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | b'-');
        byte += 1;
    }
    table
};

pub(super) fn is_name_byte(byte: u8) -> bool {
    NAME_BYTES[byte as usize]
}

fn name_end(bytes: &[u8], mut end: usize) -> usize {
    while bytes.get(end).is_some_and(|&byte| is_name_byte(byte)) {
        end += 1;
    }
    end
}

/// Where the line that holds `position` ends.
pub(super) fn line_end(bytes: &[u8], position: usize) -> usize {
    memchr::memchr(b'\n', &bytes[position..]).map_or(bytes.len(), |length| position + length)
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, part: Span) -> Self {
        Lexer { text: &text[..part.end as usize], position: part.start as usize }
    }

    /// What follows the last token.
    pub fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.position..]
    }

    pub fn skip_to(&mut self, position: usize) {
        self.position = position;
    }

    pub fn skip_line(&mut self) {
        self.position = line_end(self.text.as_bytes(), self.position);
    }

    /// [`Lexer::next`], with a short way for the commonest tokens.
    pub fn read_into(&mut self, token: &mut Token<'a>) {
        let bytes = self.text.as_bytes();
        let (start, starts_line) = match bytes.get(self.position..) {
            Some([b' ', ..]) => (self.position + 1, false),
            Some([b'\n', b' ', b' ', ..]) => (self.position + 3, true),
            _ => (self.position, false),
        };
        let (kind, text_start, end) = match bytes.get(start) {
            Some(&symbol @ (b',' | b'=' | b'(' | b')' | b'[' | b']' | b'<' | b'>')) => {
                self.position = start + 1;
                *token = Token { kind: Kind::Symbol(symbol), text: "", span: Span::new(start, start + 1), starts_line };
                return;
            }
            Some(b'%') => (Kind::Local, start + 1, name_end(bytes, start + 1)),
            Some(b'@') => (Kind::Global, start + 1, name_end(bytes, start + 1)),
            Some(b'!') => (Kind::Metadata, start + 1, name_end(bytes, start + 1)),
            Some(b'a'..=b'z') => (Kind::Word, start, name_end(bytes, start + 1)),
            Some(b'0'..=b'9') => (Kind::Number, start, name_end(bytes, start + 1)),
            _ => (Kind::End, start, start),
        };
        if text_start == end || matches!(bytes.get(end), Some(b':' | b'"' | b'+')) {
            *token = self.next();
            return;
        }
        self.position = end;
        *token = Token {
            kind,
            text: self.text.get(text_start..end).unwrap_or_default(),
            span: Span::new(start, end),
            starts_line,
        };
    }

    #[inline(never)]
    pub fn next(&mut self) -> Token<'a> {
        let starts_line = self.skip_blanks();
        let start = self.position;
        let (kind, text) = self.token();
        Token { kind, text, span: Span::new(start, self.position), starts_line }
    }

    /// Tells whether a line ended.
    fn skip_blanks(&mut self) -> bool {
        let mut line_ended = false;
        loop {
            match self.byte(0) {
                b' ' | b'\t' | b'\r' => self.position += 1,
                b'\n' => {
                    line_ended = true;
                    self.position += 1;
                }
                b';' => self.skip_line(),
                b'/' if self.byte(1) == b'*' => {
                    let length = self.text[self.position + 2..].find("*/");
                    self.position = length.map_or(self.text.len(), |length| self.position + length + 4);
                }
                _ => return line_ended,
            }
        }
    }

    fn byte(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.position + ahead).copied().unwrap_or(0)
    }

    fn token(&mut self) -> (Kind, &'a str) {
        let first = self.byte(0);
        let token = match first {
            b'%' => self.after_sigil(Kind::Local),
            b'@' => self.after_sigil(Kind::Global),
            b'#' => self.after_sigil(Kind::Hash),
            b'!' if self.byte(1) != b'"' => self.after_sigil(Kind::Metadata),
            b'$' => self.after_sigil(Kind::Comdat),
            b'c' if self.byte(1) == b'"' => self.after_sigil(Kind::Bytes),
            b'"' => self.quoted(0).map(|text| (self.label_or(Kind::String), text)),
            b'0'..=b'9' | b'-' | b'+' => {
                let text = self.number();
                Some((self.label_or(Kind::Number), text))
            }
            _ => self.name(0).map(|text| (self.label_or(Kind::Word), text)),
        };
        token.unwrap_or_else(|| {
            let start = self.position;
            self.position = self.text.ceil_char_boundary(start + 1);
            (if self.position == start { Kind::End } else { Kind::Symbol(first) }, "")
        })
    }

    fn label_or(&mut self, kind: Kind) -> Kind {
        if self.byte(0) != b':' {
            return kind;
        }
        self.position += 1;
        Kind::Label
    }

    fn after_sigil(&mut self, kind: Kind) -> Option<(Kind, &'a str)> {
        let text = if self.byte(1) == b'"' { self.quoted(1) } else { self.name(1) };
        Some((kind, text?))
    }

    fn name(&mut self, ahead: usize) -> Option<&'a str> {
        let start = self.position + ahead;
        let end = name_end(self.text.as_bytes(), start);
        if end == start {
            return None;
        }
        self.position = end;
        Some(&self.text[start..end])
    }

    fn number(&mut self) -> &'a str {
        let start = self.position;
        self.position += 1;
        while is_name_byte(self.byte(0)) || self.byte(0) == b'+' {
            self.position += 1;
        }
        &self.text[start..self.position]
    }

    /// `None` if the string does not end on its line.
    fn quoted(&mut self, ahead: usize) -> Option<&'a str> {
        let start = self.position + ahead + 1;
        let end = start + memchr::memchr2(b'"', b'\n', &self.text.as_bytes()[start..])?;
        if self.text.as_bytes()[end] != b'"' {
            return None;
        }
        self.position = end + 1;
        Some(&self.text[start..end])
    }
}

/// Resolves `\\` and `\XX`.
pub(super) fn unescape(text: &str) -> Vec<u8> {
    let digit = |byte: u8| (byte as char).to_digit(16).unwrap_or(0) as u8;
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    loop {
        let (byte, length) = match *rest {
            [] => return bytes,
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => {
                (digit(high) << 4 | digit(low), 3)
            }
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

pub(super) fn unescape_text(text: &str) -> Cow<'_, str> {
    if text.bytes().any(|byte| byte == b'\\') {
        Cow::Owned(String::from_utf8_lossy(&unescape(text)).into_owned())
    } else {
        Cow::Borrowed(text)
    }
}
