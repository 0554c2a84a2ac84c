//! The first scan: finds where each definition lies and which globals it names, without parsing it.

use memchr::{memchr, memchr3, memmem};

use super::lexer::{Kind, Lexer, Token, is_name_byte, line_end};
use crate::diagnostics::Span;

#[derive(Default)]
pub(super) struct Outline<'a> {
    pub entities: Vec<Entity<'a>>,
    /// Every `@name` that does not define one.
    pub global_uses: Vec<Token<'a>>,
    /// The function and the label of every `blockaddress`.
    pub block_addresses: Vec<(&'a str, &'a str)>,
    /// Every `#7`, but for immediate repeats.
    pub group_uses: Vec<Token<'a>>,
    /// The first `!7`, if no such node is defined anywhere.
    pub dangling_metadata: Option<Span>,
}

/// One thing at the top level of a module.
#[derive(Clone, Copy)]
pub(super) struct Entity<'a> {
    pub kind: EntityKind,
    /// The token that names it; else its first.
    pub name: Token<'a>,
    /// All of it; of a function definition, all before the body.
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum EntityKind {
    /// `target ...`, `source_filename` or `module asm`.
    ModuleHeader,
    Type,
    /// A variable, an alias or an ifunc.
    Global,
    Declaration,
    /// With the text between its braces.
    Definition(Span),
    /// A definition that has no closing brace.
    Unclosed,
    Attributes,
    MetadataTuple,
    NamedMetadata,
    Comdat,
    /// Debug information, summaries and use lists.
    Ignored,
    Stray,
}

/// Finds the bytes of bodies at which the scan has something to do. They are far apart, so each search is for a few.
#[derive(Default)]
struct BodyEvents {
    /// What each search found last.
    found: [usize; 4],
}

impl BodyEvents {
    /// The first at or after `position`. The error is where the body must end: at the next definition, if no sooner.
    fn next(&mut self, bytes: &[u8], position: usize, wants_metadata: bool) -> Result<usize, usize> {
        let rest = &bytes[position..];
        for (search, found) in self.found.iter_mut().enumerate().filter(|(_, found)| **found < position) {
            let skipped = match search {
                0 => memmem::find(rest, b"\ndefine "),
                1 => memchr3(b';', b'"', b'@', rest),
                2 => memchr3(b'#', b'{', b'}', rest),
                _ => wants_metadata.then(|| memchr(b'!', rest)).flatten(),
            };
            *found = skipped.map_or(bytes.len(), |skipped| position + skipped);
        }
        let [end, events @ ..] = self.found;
        events.into_iter().min().filter(|&first| first < end).ok_or(end)
    }
}

/// The same outside of a body.
fn next_event(bytes: &[u8], position: usize) -> Result<usize, usize> {
    static IS_EVENT: [bool; 256] = {
        let (events, mut table, mut index) = (b"\n;\"@#!(){}", [false; 256], 0);
        while index < events.len() {
            table[events[index] as usize] = true;
            index += 1;
        }
        table
    };
    let skipped = bytes[position..].iter().position(|&byte| IS_EVENT[byte as usize]);
    skipped.map(|skipped| position + skipped).ok_or(bytes.len())
}

pub(super) fn outline(text: &str) -> Outline<'_> {
    let body_events = BodyEvents::default();
    let mut scanner = Scanner { text, position: 0, body_events, outline: Outline::default(), defines_metadata: false };
    while let Some((kind, first)) = scanner.classify(scanner.position) {
        let entity = scanner.entity(kind, first);
        if kind != EntityKind::Ignored {
            scanner.outline.entities.push(entity);
        }
    }
    if scanner.defines_metadata {
        scanner.outline.dangling_metadata = None;
    }
    scanner.outline
}

struct Scanner<'a> {
    text: &'a str,
    position: usize,
    body_events: BodyEvents,
    outline: Outline<'a>,
    defines_metadata: bool,
}

impl<'a> Scanner<'a> {
    fn lexer_at(&self, position: usize) -> Lexer<'a> {
        Lexer::new(self.text, Span::new(position, self.text.len()))
    }

    /// What starts at the first token after `position`. A definition is `Unclosed` until its end is found.
    fn classify(&self, position: usize) -> Option<(EntityKind, Token<'a>)> {
        let mut lexer = self.lexer_at(position);
        let first = lexer.next();
        let kind = match (first.kind, first.text) {
            (Kind::End, _) => return None,
            (Kind::Word, "define") => EntityKind::Unclosed,
            (Kind::Word, "declare") => EntityKind::Declaration,
            (Kind::Word, "attributes") => EntityKind::Attributes,
            (Kind::Word, "target" | "source_filename" | "module") => EntityKind::ModuleHeader,
            (Kind::Word, "uselistorder" | "uselistorder_bb") | (Kind::Symbol(b'^'), _) => EntityKind::Ignored,
            _ if lexer.next().kind != Kind::Symbol(b'=') => EntityKind::Stray,
            (Kind::Global, _) => EntityKind::Global,
            (Kind::Comdat, _) => EntityKind::Comdat,
            (Kind::Local, _) if lexer.next().text == "type" => EntityKind::Type,
            (Kind::Metadata, name) if is_number(name) && lexer.next().kind == Kind::Symbol(b'!') => {
                EntityKind::MetadataTuple
            }
            (Kind::Metadata, name) if !is_number(name) => EntityKind::NamedMetadata,
            (Kind::Metadata, _) => EntityKind::Ignored,
            _ => EntityKind::Stray,
        };
        Some((kind, first))
    }

    fn entity(&mut self, kind: EntityKind, first: Token<'a>) -> Entity<'a> {
        let mut entity = Entity { kind, name: first, span: first.span };
        self.position = first.span.end as usize;
        self.defines_metadata |= first.kind == Kind::Metadata;
        if matches!(kind, EntityKind::Global | EntityKind::Declaration | EntityKind::Unclosed) {
            self.scan(&mut entity);
        } else {
            self.skip_lines();
            entity.span.end = self.position as u32;
        }
        entity
    }

    /// Goes to the end of the last line before the next entity.
    fn skip_lines(&mut self) {
        loop {
            self.position = line_end(self.text.as_bytes(), self.position);
            match self.continuation() {
                Some(next) => self.position = next,
                None => return,
            }
        }
    }

    /// Where the current entity goes on after the line that ends here, if it does.
    fn continuation(&self) -> Option<usize> {
        // Most lines of a module with debug information are settled here.
        if let [b'\n', b'!', b'0'..=b'9', rest @ ..] = &self.text.as_bytes()[self.position..]
            && rest.iter().find(|byte| !byte.is_ascii_digit()) == Some(&b' ')
        {
            return None;
        }
        let (kind, first) = self.classify(self.position)?;
        (kind == EntityKind::Stray).then_some(first.span.start as usize)
    }

    /// Goes to the end of a global or a function, and notes what it refers to.
    fn scan(&mut self, entity: &mut Entity<'a>) {
        let bytes = self.text.as_bytes();
        let (mut depth, mut body_start) = (0u32, None);
        loop {
            let event = match body_start {
                Some(_) => self.body_events.next(bytes, self.position, self.outline.dangling_metadata.is_none()),
                None => next_event(bytes, self.position),
            };
            let Ok(here) = event.inspect_err(|&end| self.position = end) else { break };
            self.position = here + 1;
            match bytes[here] {
                b'\n' => {
                    self.position = here;
                    let Some(next) = self.continuation() else { break };
                    self.position = next;
                }
                b';' => self.position = line_end(bytes, here),
                b'"' => self.position = self.lexer_at(here).next().span.end as usize,
                b'@' if entity.name.kind == Kind::Global => self.note_global(here),
                b'@' => entity.name = self.token_at(here),
                b'#' => self.note_group(here),
                b'!' if self.outline.dangling_metadata.is_none() => {
                    let token = self.token_at(here);
                    self.outline.dangling_metadata = is_number(token.text).then_some(token.span);
                }
                b'(' => depth += 1,
                b')' => depth = depth.saturating_sub(1),
                b'{' => {
                    let is_header = entity.kind == EntityKind::Unclosed && entity.name.kind == Kind::Global;
                    if depth == 0 && is_header && !matches!(bytes[here - 1], b'!' | b'<') {
                        body_start = Some(self.position);
                    }
                    depth += 1;
                }
                b'}' => {
                    depth = depth.saturating_sub(1);
                    // A brace at the start of a line ends the function even after a stray opening one.
                    if let Some(start) = body_start
                        && (depth == 0 || bytes[here - 1] == b'\n')
                    {
                        entity.kind = EntityKind::Definition(Span::new(start, here));
                        entity.span.end = start as u32 - 1;
                        return;
                    }
                }
                _ => {}
            }
        }
        entity.span.end = body_start.map_or(self.position, |start| start - 1) as u32;
    }

    fn token_at(&mut self, position: usize) -> Token<'a> {
        let token = self.lexer_at(position).next();
        self.position = token.span.end as usize;
        token
    }

    fn note_global(&mut self, at: usize) {
        let name = self.token_at(at);
        if name.kind != Kind::Global {
            return;
        }
        self.outline.global_uses.push(name);
        if self.text[..at].trim_end().strip_suffix('(').is_some_and(|text| text.trim_end().ends_with("blockaddress")) {
            let mut lexer = self.lexer_at(self.position);
            let (_comma, label) = (lexer.next(), lexer.next());
            self.outline.block_addresses.push((name.text, label.text));
        }
    }

    fn note_group(&mut self, at: usize) {
        let token = self.token_at(at);
        if is_number(token.text) && self.outline.group_uses.last().is_none_or(|last| last.text != token.text) {
            self.outline.group_uses.push(token);
        }
    }
}

pub(super) fn is_number(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether `name` needs no quotes after its sigil.
pub(crate) fn is_plain_name(name: &str) -> bool {
    is_number(name) || (name.bytes().all(is_name_byte) && name.starts_with(|first: char| !first.is_ascii_digit()))
}
