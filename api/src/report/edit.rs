//! Applies fixes to a text.

use super::Fix;

impl Fix {
    /// `source`, which is the text that was checked, with this fix made.
    pub fn apply(&self, source: &str) -> String {
        apply_fixes(source, [self]).0
    }
}

/// Leaves out a fix that starts before the end of an earlier one. Gives the new text, and how many were applied.
pub fn apply_fixes<'f>(source: &str, fixes: impl IntoIterator<Item = &'f Fix>) -> (String, usize) {
    let mut cursor = Cursor { rest: source, line: 1, column: 1 };
    let (mut text, mut count) = (String::with_capacity(source.len()), 0);
    for fix in fixes {
        let mut edits: Vec<_> = fix.edits.iter().collect();
        edits.sort_by_key(|edit| (edit.range.line, edit.range.column));
        if edits.first().is_none_or(|first| (first.range.line, first.range.column) < (cursor.line, cursor.column)) {
            continue;
        }
        for edit in edits {
            text.push_str(cursor.advance(edit.range.line, edit.range.column));
            text.push_str(&edit.text);
            cursor.advance(edit.range.end_line, edit.range.end_column);
        }
        count += 1;
    }
    (text + cursor.rest, count)
}

struct Cursor<'a> {
    rest: &'a str,
    line: u32,
    column: u32,
}

impl<'a> Cursor<'a> {
    /// Moves on to a place, and gives the text that it passed.
    fn advance(&mut self, line: u32, column: u32) -> &'a str {
        let mut letters = self.rest.chars();
        while (self.line, self.column) < (line, column) {
            match letters.next() {
                Some('\n') => (self.line, self.column) = (self.line + 1, 1),
                Some('\r') if !letters.as_str().starts_with('\n') => (self.line, self.column) = (self.line + 1, 1),
                Some(_) => self.column += 1,
                None => break,
            }
        }
        let passed;
        (passed, self.rest) = self.rest.split_at(self.rest.len() - letters.as_str().len());
        passed
    }
}
