//! Reads the input and the files that it includes, and finds their lines and columns.

use std::cell::OnceCell;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::ops::Range;
use std::path::Path;

use backlit_core::MAX_INPUT_BYTES;

use crate::output;

/// Reads a file, or standard input for `-`. One that is beyond the limit gives [`ErrorKind::FileTooLarge`].
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let limit = MAX_INPUT_BYTES as u64;
    let too_large =
        || io::Error::new(ErrorKind::FileTooLarge, format!("the input is beyond the limit of {} MB", limit >> 20));
    let mut bytes = Vec::new();
    if output::is_standard(path) {
        io::stdin().take(limit + 1).read_to_end(&mut bytes)?;
    } else {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        if size > limit {
            return Err(too_large());
        }
        bytes.reserve(size as usize);
        file.take(limit + 1).read_to_end(&mut bytes)?;
    }
    if bytes.len() > MAX_INPUT_BYTES { Err(too_large()) } else { Ok(bytes) }
}

/// Only a regular file can be included: reading a pipe or a device might never end.
pub fn read_included(path: &str) -> io::Result<String> {
    // The dot keeps a file named `-` from being standard input.
    let path = Path::new(".").join(path);
    if !path.is_file() {
        return Err(ErrorKind::NotFound.into());
    }
    read(&path).map(backlit_core::decode)
}

/// What diagnostics call the input.
pub fn name(path: &Path) -> String {
    if output::is_standard(path) { "<stdin>".to_owned() } else { path.display().to_string() }
}

pub struct SourceFile {
    pub name: String,
    pub text: String,
    index: OnceCell<Index>,
}

/// A column is found by counting from the nearest checkpoint, so its cost does not grow with the length of its line.
const CHARS_PER_CHECKPOINT: usize = 64;

struct Index {
    /// Where each line starts, in bytes and in characters.
    line_starts: Vec<(usize, usize)>,
    /// The byte offset of every [`CHARS_PER_CHECKPOINT`]th character.
    checkpoints: Vec<usize>,
}

impl SourceFile {
    pub fn new(name: String, text: String) -> SourceFile {
        SourceFile { name, text, index: OnceCell::new() }
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let mut index = Index { line_starts: vec![(0, 0)], checkpoints: Vec::new() };
            for (count, (offset, letter)) in self.text.char_indices().enumerate() {
                if count % CHARS_PER_CHECKPOINT == 0 {
                    index.checkpoints.push(offset);
                }
                if letter == '\n' || letter == '\r' && !self.text[offset..].starts_with("\r\n") {
                    index.line_starts.push((offset + 1, count + 1));
                }
            }
            index
        })
    }

    /// The number of the line that holds a byte.
    pub fn line_at(&self, offset: usize) -> u32 {
        self.index().line_starts.partition_point(|&(start, _)| start <= offset) as u32
    }

    /// A line past the end is the last one.
    fn line_index(&self, number: u32) -> usize {
        (number as usize).clamp(1, self.index().line_starts.len()) - 1
    }

    /// The bytes of a line, without its line break.
    pub fn line(&self, number: u32) -> Range<usize> {
        let (starts, line) = (&self.index().line_starts, self.line_index(number));
        starts[line].0..starts.get(line + 1).map_or(self.text.len(), |next| next.0 - 1)
    }

    /// The byte at a line and column. A column past the end of its line is that end.
    pub fn offset(&self, line: u32, column: u32) -> usize {
        let (index, end) = (self.index(), self.line(line).end);
        let count = index.line_starts[self.line_index(line)].1 + column.saturating_sub(1) as usize;
        let Some(&checkpoint) = index.checkpoints.get(count / CHARS_PER_CHECKPOINT) else { return end };
        let found = self.text[checkpoint..].char_indices().nth(count % CHARS_PER_CHECKPOINT);
        found.map_or(end, |(offset, _)| end.min(checkpoint + offset))
    }
}
