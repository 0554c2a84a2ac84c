//! The input file, and its lines.

use std::cell::OnceCell;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result};

use crate::streams;

pub struct Source {
    /// What diagnostics call the file.
    pub name: String,
    pub text: String,
    line_starts: OnceCell<Vec<usize>>,
    is_ascii: OnceCell<bool>,
}

impl Source {
    pub fn read(path: &Path) -> Result<Source> {
        let (name, bytes) = if streams::is_standard(path) {
            let mut bytes = Vec::new();
            ("<stdin>".to_owned(), io::stdin().read_to_end(&mut bytes).map(|_| bytes))
        } else {
            (path.display().to_string(), std::fs::read(path))
        };
        let bytes = bytes.with_context(|| format!("cannot read `{name}`"))?;
        Ok(Source::new(name, backlit_core::decode(bytes)))
    }

    pub fn new(name: String, text: String) -> Source {
        Source { name, text, line_starts: OnceCell::new(), is_ascii: OnceCell::new() }
    }

    /// The bytes of a line, without its line break. A line past the end is the last one.
    pub fn line(&self, number: u32) -> Range<usize> {
        let starts = self.line_starts.get_or_init(|| {
            let later = self.text.match_indices('\n').map(|(newline, _)| newline + 1);
            std::iter::once(0).chain(later).collect()
        });
        let index = (number as usize).clamp(1, starts.len()) - 1;
        starts[index]..starts.get(index + 1).map_or(self.text.len(), |next| next - 1)
    }

    /// The byte at a line and column. A column past the end of its line is that end.
    pub fn offset(&self, line: u32, column: u32) -> usize {
        let bytes = self.line(line);
        if *self.is_ascii.get_or_init(|| self.text.is_ascii()) {
            return bytes.end.min(bytes.start + column.saturating_sub(1) as usize);
        }
        let found = self.text[bytes.clone()].char_indices().nth(column.saturating_sub(1) as usize);
        found.map_or(bytes.end, |(offset, _)| bytes.start + offset)
    }
}
