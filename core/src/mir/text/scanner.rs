//! Walks over a piece of the input, and knows where in the input it is.

use super::syntax_error;
use super::words::is_name_byte;
use crate::diagnostics::{Diagnostic, Span};

/// The text `source[at..end]` that is still to be read.
#[derive(Clone, Copy)]
pub(super) struct Scanner<'a> {
    source: &'a str,
    at: usize,
    end: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(source: &'a str, span: Span) -> Self {
        Scanner { source, at: span.start as usize, end: span.end as usize }
    }

    pub fn rest(&self) -> &'a str {
        &self.source[self.at..self.end]
    }

    pub fn span(&self) -> Span {
        Span::new(self.at, self.end)
    }

    pub fn is_empty(&self) -> bool {
        self.at == self.end
    }

    pub fn peek(&self) -> Option<u8> {
        self.rest().bytes().next()
    }

    /// Splits off the next `length` bytes.
    pub fn take(&mut self, length: usize) -> Scanner<'a> {
        self.at += length;
        Scanner { source: self.source, at: self.at - length, end: self.at }
    }

    /// What has been read since `self` stood where `earlier` does.
    pub fn since(&self, earlier: Scanner<'a>) -> Scanner<'a> {
        Scanner { end: self.at, ..earlier }.trimmed()
    }

    /// `accept` must give one answer for all bytes that are not ASCII.
    pub fn take_while(&mut self, accept: impl Fn(u8) -> bool) -> &'a str {
        let length = self.rest().bytes().take_while(|&byte| accept(byte)).count();
        self.take(length).rest()
    }

    /// The next line, without its line break.
    pub fn line(&mut self) -> Option<Scanner<'a>> {
        if self.is_empty() {
            return None;
        }
        let length = memchr::memchr(b'\n', self.rest().as_bytes()).map_or(self.end - self.at, |at| at + 1);
        let mut line = self.take(length);
        line.end = line.at + line.rest().trim_ascii_end().len();
        Some(line)
    }

    pub fn indent(&self) -> usize {
        self.rest().len() - self.rest().trim_ascii_start().len()
    }

    pub fn trimmed(mut self) -> Self {
        self.at += self.indent();
        self.end = self.at + self.rest().trim_ascii_end().len();
        self
    }

    /// Skips spaces and `/* comments */`.
    pub fn skip_blanks(&mut self) {
        self.at += self.indent();
        while self.rest().starts_with("/*") {
            self.at += self.rest()[2..].find("*/").map_or(self.end - self.at, |at| at + 4);
            self.at += self.indent();
        }
    }

    /// Skips `prefix` if it comes next, but not the blanks after it.
    pub fn eat_tight(&mut self, prefix: &str) -> bool {
        let found = self.rest().starts_with(prefix);
        if found {
            self.at += prefix.len();
        }
        found
    }

    pub fn eat(&mut self, prefix: &str) -> bool {
        let found = self.eat_tight(prefix);
        if found {
            self.skip_blanks();
        }
        found
    }

    /// Removes `suffix` from the end, if it is there.
    pub fn eat_last(&mut self, suffix: &str) -> bool {
        let found = self.rest().ends_with(suffix);
        if found {
            self.end -= suffix.len();
            *self = self.trimmed();
        }
        found
    }

    pub fn expect(&mut self, prefix: &str) -> Result<(), Diagnostic> {
        if self.eat(prefix) { Ok(()) } else { Err(self.expected(&format!("`{prefix}`"))) }
    }

    pub fn expect_end(&mut self, what: &str) -> Result<(), Diagnostic> {
        self.skip_blanks();
        if self.is_empty() { Ok(()) } else { Err(self.expected(what)) }
    }

    pub fn expected(&self, what: &str) -> Diagnostic {
        let next = self.rest().split_ascii_whitespace().next().unwrap_or_default();
        let next = &next[..next.floor_char_boundary(40)];
        let found = if next.is_empty() { String::new() } else { format!(", found `{next}`") };
        syntax_error(self.trimmed().take(next.len()).span(), format!("expected {what}{found}"))
    }

    /// Letters, digits, `_` and `-`.
    pub fn word(&mut self) -> &'a str {
        self.take_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'))
    }

    /// Reads the next word if `meaning` knows it.
    pub fn keyword<T>(&mut self, meaning: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        let found = meaning(ahead.word())?;
        ahead.skip_blanks();
        *self = ahead;
        Some(found)
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.keyword(|found| (found == word).then_some(())).is_some()
    }

    /// A plain name, or a quoted one with its quotes.
    pub fn name(&mut self) -> &'a str {
        match self.rest().strip_prefix('"').and_then(|inside| inside.find('"')) {
            Some(length) => self.take(length + 2).rest(),
            None => self.take_while(is_name_byte),
        }
    }

    pub fn number<T: TryFrom<u64>>(&mut self, what: &str) -> Result<T, Diagnostic> {
        let start = *self;
        let radix = if self.eat_tight("0x") { 16 } else { 10 };
        let digits = self.take_while(|byte| char::from(byte).is_digit(radix));
        let value = u64::from_str_radix(digits, radix).ok().and_then(|value| T::try_from(value).ok());
        value.ok_or_else(|| start.expected(what))
    }

    /// An optional ` + 4` or ` - 4`.
    pub fn offset(&mut self) -> Result<i64, Diagnostic> {
        self.skip_blanks();
        let is_negative = self.eat("-");
        if !is_negative && !self.eat("+") {
            return Ok(0);
        }
        let size = self.number::<u64>("an offset")? as i64;
        self.skip_blanks();
        Ok(if is_negative { size.wrapping_neg() } else { size })
    }

    /// The position of the first `separator` that is outside quotes, brackets and comments.
    pub fn find(&self, separator: &str) -> Option<usize> {
        let (bytes, first) = (self.rest().as_bytes(), separator.as_bytes()[0]);
        let (mut depth, mut at) = (0u32, 0);
        while let Some(&byte) = bytes.get(at) {
            if byte == first && depth == 0 && bytes[at..].starts_with(separator.as_bytes()) {
                return Some(at);
            }
            match byte {
                b'"' | b'`' => at += memchr::memchr(byte, &bytes[at + 1..])? + 1,
                b'/' if bytes.get(at + 1) == Some(&b'*') => at += self.rest()[at..].find("*/")?,
                b'(' | b'<' | b'[' => depth += 1,
                b')' | b'>' | b']' => depth = depth.saturating_sub(1),
                _ => {}
            }
            at += 1;
        }
        None
    }

    /// Splits off what stands before `separator`, and skips the separator.
    pub fn before(&mut self, separator: &str) -> Option<Scanner<'a>> {
        let found = self.take(self.find(separator)?);
        self.eat(separator);
        Some(found.trimmed())
    }

    /// The next of a list of items with commas between them.
    pub fn item(&mut self) -> Option<Scanner<'a>> {
        if self.is_empty() {
            None
        } else {
            Some(self.before(",").unwrap_or_else(|| self.take(self.end - self.at).trimmed()))
        }
    }

    /// What stands between the `(` that has just been read and its `)`.
    pub fn until_closed(&mut self) -> Result<Scanner<'a>, Diagnostic> {
        self.before(")").ok_or_else(|| syntax_error(self.span(), "a `(` is never closed"))
    }

    pub fn without_comment(mut self) -> Self {
        let has_semicolon = memchr::memchr(b';', self.rest().as_bytes()).is_some();
        if has_semicolon && let Some(code) = self.before(";") { code } else { self.trimmed() }
    }
}
