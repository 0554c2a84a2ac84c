//! Places in the input as byte offsets, and their conversion to lines and columns.

use crate::report::Range;

/// Bytes `start..end` of the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The place of code that stands for nothing in the input.
    pub const NONE: Span = Span { start: u32::MAX, end: u32::MAX };

    pub fn new(start: usize, end: usize) -> Span {
        Span { start: start as u32, end: end as u32 }
    }

    /// From the start of `self` to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }

    pub fn or(self, fallback: Span) -> Span {
        if self == Span::NONE { fallback } else { self }
    }

    pub fn bytes(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl Default for Span {
    fn default() -> Span {
        Span::NONE
    }
}

/// Finds the line and column of a byte offset.
pub(crate) struct LineIndex<'a> {
    text: &'a str,
    starts: Vec<u32>,
    /// Then a column needs no counting, however long its line is.
    is_ascii: bool,
}

impl<'a> LineIndex<'a> {
    pub fn new(text: &'a str) -> Self {
        let later = memchr::memchr_iter(b'\n', text.as_bytes()).map(|newline| newline as u32 + 1);
        LineIndex { text, starts: std::iter::once(0).chain(later).collect(), is_ascii: text.is_ascii() }
    }

    /// The line on which `span` starts, or 0 for [`Span::NONE`].
    pub fn line(&self, span: Span) -> u32 {
        if span == Span::NONE { 0 } else { self.line_at(span.start) }
    }

    /// The same for many spans, which is quickest if each is near the one before.
    pub fn lines(&self, spans: &[Span]) -> impl Iterator<Item = u32> {
        let mut last = 1;
        spans.iter().map(move |&span| {
            let holds = |line: u32| {
                let starts = self.starts.get(line as usize - 1..line as usize + 1);
                starts.is_some_and(|starts| (starts[0]..starts[1]).contains(&span.start))
            };
            if span == Span::NONE {
                return 0;
            }
            last = (last..last + 3).find(|&line| holds(line)).unwrap_or_else(|| self.line_at(span.start));
            last
        })
    }

    /// [`Span::NONE`] gives the start of the text, so that every diagnostic has a place.
    pub fn range(&self, span: Span) -> Range {
        let span = span.or(Span::new(0, 0));
        Range::new(self.position(span.start), self.position(span.end.max(span.start)))
    }

    fn line_at(&self, offset: u32) -> u32 {
        self.starts.partition_point(|&start| start <= offset) as u32
    }

    fn position(&self, offset: u32) -> (u32, u32) {
        let offset = self.text.floor_char_boundary(offset as usize);
        let line = self.line_at(offset as u32);
        let before = &self.text[self.starts[line as usize - 1] as usize..offset];
        (line, if self.is_ascii { before.len() } else { before.chars().count() } as u32 + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_characters() {
        let index = LineIndex::new("ab\né = x\n");
        assert_eq!(index.range(Span::new(8, 9)), Range::new((2, 5), (2, 6)));
        assert_eq!(index.line(Span::NONE), 0);
        assert_eq!(index.range(Span::new(99, 100)).line, 3);
    }
}
