//! Reads the debug locations of IR or MIR, as a table from places in the input to places in the source program.
//!
//! Every instruction keeps its place in the input through all passes. So this table is all that source lines need, and
//! no pass can depend on them. It is read from the text alone, and what makes no sense in it is passed over.

use memchr::memmem;
use rustc_hash::FxHashMap;

use super::lexer::unescape_text;
use crate::diagnostics::Span;
use crate::report::{SourceFile, SourceLocation};

/// Of a longer chain of inlined calls, only the innermost ones and the outermost are kept.
const MAX_FRAMES: usize = 16;
/// Chains are followed no further than this, since they may be circles.
const MAX_DEPTH: usize = 256;

#[derive(Default)]
pub(crate) struct DebugLocations {
    /// That of the compile unit comes first. Their order does not depend on the bodies of functions.
    pub files: Vec<SourceFile>,
    /// In the order of the text.
    pub entries: Vec<Located>,
}

/// An instruction or the header of a function.
pub(crate) struct Located {
    /// Its whole lines.
    pub span: Span,
    pub location: SourceLocation,
    pub inlined_at: Vec<SourceLocation>,
}

/// A `DILocation` or a `DISubprogram`.
#[derive(Clone, Copy)]
struct Frame {
    location: SourceLocation,
    inlined_at: Option<u32>,
}

#[derive(Default)]
struct Reader<'a> {
    /// The text of each numbered node, from its kind on.
    nodes: FxHashMap<u32, &'a str>,
    frames: FxHashMap<u32, Frame>,
    /// The index of the file of each scope or file that has been asked for.
    file_of_node: FxHashMap<u32, Option<u32>>,
    file_numbers: FxHashMap<SourceFile, u32>,
    files: Vec<SourceFile>,
}

impl DebugLocations {
    pub fn read(text: &str) -> DebugLocations {
        if memmem::find(text.as_bytes(), b"!DILocation(").is_none() {
            return DebugLocations::default();
        }
        let (mut reader, mut order, mut uses) = (Reader::default(), Vec::new(), Vec::new());
        let (mut offset, mut start) = (0, 0);
        for line in text.split_inclusive('\n') {
            let code = line.trim();
            start = if continues_instruction(code) { start } else { offset };
            offset += line.len();
            if let Some((number, node)) = definition(code) {
                reader.nodes.insert(number, node);
                order.push(number);
            } else if let Some(attached) = attachment(code) {
                uses.push((Span::new(start, offset), attached));
            }
        }
        if let Some(&unit) = order.iter().find(|number| reader.nodes[number].starts_with("!DICompileUnit(")) {
            reader.file(unit);
        }
        for number in order {
            if let Some(frame) = reader.frame(reader.nodes[&number]) {
                reader.frames.insert(number, frame);
            }
        }
        let mut entries: Vec<Located> =
            uses.into_iter().filter_map(|(span, attached)| reader.locate(span, attached)).collect();
        entries.dedup_by_key(|entry| entry.span.start);
        DebugLocations { files: reader.files, entries }
    }

    /// The source of the code that comes from a place in the input.
    pub fn of(&self, origin: Span) -> Option<SourceLocation> {
        let entry = self.entries[..self.entries.partition_point(|entry| entry.span.start <= origin.start)].last()?;
        (origin.start < entry.span.end).then_some(entry.location)
    }
}

/// The cases of a `switch`, the targets of an `invoke` and the clauses of a `landingpad` have lines of their own.
fn continues_instruction(code: &str) -> bool {
    let is_case = matches!(code.as_bytes(), [b'i', b'0'..=b'9', ..]);
    is_case || ["]", "to label", "cleanup", "catch ", "filter "].iter().any(|start| code.starts_with(start))
}

/// `!7 = distinct !DISubprogram(...)`
fn definition(code: &str) -> Option<(u32, &str)> {
    let (number, rest) = code.strip_prefix('!')?.split_once(' ')?;
    let node = rest.strip_prefix("= ")?;
    Some((number.parse().ok()?, node.strip_prefix("distinct ").unwrap_or(node)))
}

/// What follows `!dbg` in IR, or `debug-location` in MIR.
fn attachment(code: &str) -> Option<&str> {
    if code.starts_with([';', '#']) {
        return None;
    }
    memchr::memrchr_iter(b'!', code.as_bytes()).find_map(|at| match code.split_at(at) {
        (before, rest) if before.ends_with(" debug-location ") => Some(rest),
        (before, rest) if before.ends_with(' ') => rest.strip_prefix("!dbg "),
        _ => None,
    })
}

/// The text from the value of a field on.
fn field<'t>(node: &'t str, name: &str) -> Option<&'t str> {
    memchr::memchr_iter(b':', node.as_bytes()).find_map(|colon| {
        let is_whole = node[..colon].strip_suffix(name)?.ends_with(['(', ' ']);
        if is_whole { node[colon..].strip_prefix(": ") } else { None }
    })
}

/// A number, or the number of a node.
fn leading_number(text: &str) -> Option<u32> {
    let text = text.strip_prefix('!').unwrap_or(text);
    text[..text.bytes().take_while(u8::is_ascii_digit).count()].parse().ok()
}

fn number(node: &str, name: &str) -> Option<u32> {
    leading_number(field(node, name)?)
}

fn string(node: &str, name: &str) -> Option<String> {
    Some(unescape_text(field(node, name)?.strip_prefix('"')?.split('"').next()?).into_owned())
}

impl Reader<'_> {
    /// The index of the file that a node is, names, or has from its scope.
    fn file(&mut self, first: u32) -> Option<u32> {
        let (mut next, mut passed) = (Some(first), Vec::new());
        let mut found = None;
        while let Some(at) = next
            && passed.len() < MAX_DEPTH
        {
            if let Some(&known) = self.file_of_node.get(&at) {
                found = known;
                break;
            }
            let node = self.nodes.get(&at).copied().unwrap_or_default();
            passed.push(at);
            if node.starts_with("!DIFile(") {
                found = self.add_file(node);
                break;
            }
            next = number(node, "file").or_else(|| number(node, "scope"));
        }
        self.file_of_node.extend(passed.into_iter().map(|at| (at, found)));
        found
    }

    fn add_file(&mut self, node: &str) -> Option<u32> {
        let mut file = SourceFile::default();
        file.name = string(node, "filename").filter(|name| !name.is_empty())?;
        file.directory = string(node, "directory").unwrap_or_default();
        Some(*self.file_numbers.entry(file).or_insert_with_key(|file| {
            self.files.push(file.clone());
            self.files.len() as u32 - 1
        }))
    }

    fn frame(&mut self, node: &str) -> Option<Frame> {
        let scope = match node.split_once('(')?.0 {
            "!DILocation" => number(node, "scope")?,
            "!DISubprogram" if field(node, "unit").is_some() => number(node, "file")?,
            _ => return None,
        };
        let mut location = SourceLocation::default();
        (location.file, location.line) = (self.file(scope)?, number(node, "line").unwrap_or(0));
        location.column = number(node, "column").unwrap_or(0);
        Some(Frame { location, inlined_at: number(node, "inlinedAt") })
    }

    /// None for line 0, which stands for no line in particular.
    fn locate(&mut self, span: Span, attached: &str) -> Option<Located> {
        let frame = match leading_number(attached) {
            Some(number) => *self.frames.get(&number)?,
            None => self.frame(attached)?,
        };
        let caller = |frame: &Frame| self.frames.get(&frame.inlined_at?).copied();
        let mut inlined_at: Vec<_> =
            std::iter::successors(caller(&frame), caller).take(MAX_DEPTH).map(|frame| frame.location).collect();
        inlined_at.retain(|location| location.line > 0);
        if inlined_at.len() > MAX_FRAMES {
            inlined_at.drain(MAX_FRAMES - 1..inlined_at.len() - 1);
            inlined_at.shrink_to_fit();
        }
        (frame.location.line > 0).then_some(Located { span, location: frame.location, inlined_at })
    }
}
