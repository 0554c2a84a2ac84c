//! Finds the files that `#include` and `.include` name, by asking the caller for each path at which one may be.

use std::borrow::Cow;
use std::io::ErrorKind;

use rustc_hash::FxHashMap;
use typed_arena::Arena;

use super::lexer::Lexer;
use super::source_map::{Contents, FileId, SourceMap};
use crate::diagnostics::{Diagnostic, Span};
use crate::{PreprocessorOptions, input};

/// A few files that each include the next twice would otherwise take for ever.
const MAX_INCLUSIONS: usize = 10_000;
/// A file counts each time that it is included.
const MAX_INCLUDED_BYTES: usize = 256 << 20;

/// Where a directive looks.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Search {
    /// `#include "name"`: beside the including file, then in the include directories.
    Quoted,
    /// `#include <name>`: in the include directories.
    Angled,
    /// `#include_next`: in the include directories after that of the including file.
    Next,
    /// `.include`: in the working directory, then in the include directories, then beside the including file.
    Assembler,
}

#[derive(Clone, Copy)]
pub(super) struct Found<'a> {
    pub file: FileId,
    /// With plain blanks and line breaks.
    text: &'a str,
    /// The index of the first include directory after the one that has the file.
    pub next_dir: usize,
}

pub(super) struct Includes<'a> {
    options: &'a PreprocessorOptions,
    arena: &'a Arena<u8>,
    pub sources: SourceMap<'a>,
    /// What each normalized path has given, so that the caller is asked once.
    cache: FxHashMap<String, Option<(FileId, &'a str)>>,
    inclusions: usize,
    included_bytes: usize,
}

impl<'a> Includes<'a> {
    pub fn new(input: &'a str, options: &'a PreprocessorOptions, arena: &'a Arena<u8>) -> Self {
        let sources = SourceMap::new(input);
        Includes { options, arena, sources, cache: FxHashMap::default(), inclusions: 0, included_bytes: 0 }
    }

    /// `includer` is None for the input. An error is a file that exists and cannot be read.
    pub fn find(
        &mut self,
        name: &str,
        search: Search,
        includer: Option<Found<'a>>,
        span: Span,
    ) -> Result<Option<Found<'a>>, Diagnostic> {
        let own_path = includer.map(|found| self.sources.path(found.file)).or(self.options.input_path.as_deref());
        let own_dir = own_path.and_then(|path| path.rfind('/').map(|slash| &path[..=slash])).unwrap_or("");
        let first_dir = if search == Search::Next { includer.map_or(0, |found| found.next_dir) } else { 0 };
        let mut candidates: Vec<(String, usize)> = Vec::new();
        if search == Search::Quoted {
            candidates.push((join(own_dir, name), 0));
        } else if search == Search::Assembler || name.starts_with('/') {
            candidates.push((name.to_owned(), 0));
        }
        for (index, dir) in self.options.include_dirs.iter().enumerate().skip(first_dir) {
            candidates.push((join(dir, name), index + 1));
        }
        if search == Search::Assembler {
            candidates.push((join(own_dir, name), 0));
        }
        if search != Search::Next && self.options.files.contains_key(name) {
            candidates.push((name.to_owned(), 0));
        }
        for (path, next_dir) in candidates {
            if let Some((file, text)) = self.load(path, span)? {
                return Ok(Some(Found { file, text, next_dir }));
            }
        }
        Ok(None)
    }

    fn load(&mut self, path: String, span: Span) -> Result<Option<(FileId, &'a str)>, Diagnostic> {
        let key = normalize_path(&path);
        if let Some(&known) = self.cache.get(&key) {
            return Ok(known);
        }
        let given = self.options.files.get(&path).or(self.options.files.get(&key));
        let text = match (given, &self.options.loader) {
            (Some(text), _) => Some(text.as_str()),
            (None, Some(loader)) => match loader.load(&path) {
                Ok(text) => Some(&*self.arena.alloc_str(&text)),
                Err(error) if error.kind() == ErrorKind::NotFound => None,
                Err(error) => {
                    return Err(Diagnostic::error("missing-include", span, format!("cannot read `{path}`: {error}")));
                }
            },
            (None, None) => None,
        };
        let loaded = text.map(|text| (self.sources.add_file(path, text), self.with_plain_blanks(text)));
        self.cache.insert(key, loaded);
        Ok(loaded)
    }

    fn with_plain_blanks(&self, text: &'a str) -> &'a str {
        let mut plain = Cow::Borrowed(text);
        input::normalize(&mut plain);
        match plain {
            Cow::Borrowed(text) => text,
            Cow::Owned(text) => self.arena.alloc_str(&text),
        }
    }

    /// Starts to read a file for the directive at `span`. An error is a limit.
    pub fn open(&mut self, found: Found<'a>, span: Span) -> Result<Lexer<'a>, Diagnostic> {
        self.inclusions += 1;
        self.included_bytes += found.text.len();
        if self.inclusions > MAX_INCLUSIONS || self.included_bytes > MAX_INCLUDED_BYTES {
            let limit = format!("the limits are {MAX_INCLUSIONS} inclusions and {} MB", MAX_INCLUDED_BYTES >> 20);
            let message = "too much is included, so the rest is not checked";
            return Err(Diagnostic::error("limit", span, message).with_note(limit));
        }
        let base = self.sources.add_region(Contents::File(found.file), found.text.len(), span)?;
        Ok(Lexer::at_offset(found.text, base))
    }
}

fn join(dir: &str, name: &str) -> String {
    if dir.is_empty() || name.starts_with('/') {
        return name.to_owned();
    }
    format!("{}/{name}", dir.trim_end_matches('/'))
}

/// Takes out `.` and `dir/..`, so that one file has one key.
fn normalize_path(path: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split('/') {
        match (part, parts.last()) {
            ("." | "", _) => {}
            ("..", Some(&last)) if last != ".." => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    let root = if path.starts_with('/') { "/" } else { "" };
    format!("{root}{}", parts.join("/"))
}
