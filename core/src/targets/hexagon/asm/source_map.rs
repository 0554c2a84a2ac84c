//! Maps spans to the files that they lie in.
//!
//! The input has the offsets from 0 to its length. Each inclusion of a file, and each use of a `.macro`, gets a region
//! of offsets after that. So a span alone says both where its text is written and which line of the input led there.

use std::cell::OnceCell;

use crate::diagnostics::{Diagnostic, LineIndex, Span};

/// An index into the included files.
pub(super) type FileId = usize;

pub(super) struct SourceMap<'a> {
    input: &'a str,
    files: Vec<File<'a>>,
    /// In the order of their offsets.
    regions: Vec<Region>,
}

struct File<'a> {
    path: String,
    text: &'a str,
    lines: OnceCell<LineIndex<'a>>,
}

struct Region {
    span: Span,
    contents: Contents,
    /// The directive, or the use of a macro, in the input that leads here.
    site: Span,
}

#[derive(Clone, Copy)]
pub(super) enum Contents {
    File(FileId),
    /// A copy of the text that starts at this earlier offset.
    MacroBody(u32),
}

impl<'a> SourceMap<'a> {
    pub fn new(input: &'a str) -> Self {
        SourceMap { input, files: Vec::new(), regions: Vec::new() }
    }

    pub fn add_file(&mut self, path: String, text: &'a str) -> FileId {
        self.files.push(File { path, text, lines: OnceCell::new() });
        self.files.len() - 1
    }

    pub fn path(&self, file: FileId) -> &str {
        &self.files[file].path
    }

    /// Gives the first offset of a new region, which the statement at `site` brings in.
    pub fn add_region(&mut self, contents: Contents, length: usize, site: Span) -> Result<u32, Diagnostic> {
        let start = self.regions.last().map_or(self.input.len() as u32, |last| last.span.end) + 1;
        if u64::from(start) + length as u64 >= u64::from(u32::MAX - 1) {
            return Err(Diagnostic::error("limit", site, "macros make 4 GB of text, so the rest is not checked"));
        }
        let span = Span::new(start as usize, start as usize + length);
        self.regions.push(Region { span, contents, site: self.site(site) });
        Ok(start)
    }

    fn region(&self, span: Span) -> Option<&Region> {
        let earlier = &self.regions[..self.regions.partition_point(|region| region.span.start <= span.start)];
        earlier.last().filter(|region| span.start <= region.span.end)
    }

    /// The statement of the input that leads to `span`, or `span` itself if the input has it there.
    pub fn site(&self, span: Span) -> Span {
        self.region(span).map_or(span, |region| region.site)
    }

    /// Where the text of `span` is written: in an included file, or else in the input.
    pub fn spelling(&self, mut span: Span) -> (Option<FileId>, Span) {
        // A packet may start in one region and end in another. Only its first byte is kept then.
        let clip = |span: Span, end: u32| {
            let end = if span.end > end { end.min(span.start.saturating_add(1)) } else { span.end };
            Span { end, ..span }
        };
        while let Some(region) = self.region(span) {
            span = clip(span, region.span.end);
            let (file, origin) = match region.contents {
                Contents::File(file) => (Some(file), 0),
                Contents::MacroBody(origin) => (None, origin),
            };
            span.start = span.start - region.span.start + origin;
            span.end = span.end.saturating_sub(region.span.start) + origin;
            if file.is_some() {
                return (file, span);
            }
        }
        (None, if span == Span::NONE { span } else { clip(span, self.input.len() as u32) })
    }

    /// The span by which the report knows `span`: its text if that is in the input, else the statement that leads to it.
    pub fn in_input(&self, span: Span) -> Span {
        match self.spelling(span) {
            (None, spelling) => spelling,
            (Some(_), _) => self.site(span),
        }
    }

    pub fn text(&self, span: Span) -> &'a str {
        let (file, span) = self.spelling(span);
        file.map_or(self.input, |file| self.files[file].text).get(span.bytes()).unwrap_or("")
    }

    /// Gives a diagnostic only spans of the input, and labels in included files for the rest.
    pub fn resolve(&self, mut diagnostic: Diagnostic) -> Diagnostic {
        let site = self.site(diagnostic.span());
        match self.region(diagnostic.span()).map(|region| region.contents) {
            Some(Contents::File(_)) => diagnostic = diagnostic.label(site, "included from here"),
            Some(Contents::MacroBody(_)) => diagnostic = diagnostic.label(site, "reached from here"),
            None => {}
        }
        for span in diagnostic.spans_mut() {
            if let (None, spelling) = self.spelling(*span) {
                *span = spelling;
            }
        }
        diagnostic.with_included(site, |span| {
            let (file, span) = self.spelling(span);
            let File { path, text, lines } = &self.files[file?];
            Some((path.clone(), lines.get_or_init(|| LineIndex::new(text)).range(span)))
        })
    }
}
