//! The part of YAML that MIR files use: mappings, sequences, scalars on one line, and literal blocks.

use std::borrow::Cow;

use super::scanner::Scanner;
use super::syntax_error;
use crate::diagnostics::{Diagnostic, Span};
use crate::listing::Listing;

/// LLVM nests five deep.
const MAX_DEPTH: usize = 16;
/// The column in which LLVM starts a value, counted from its key.
const VALUE_COLUMN: usize = 17;

#[derive(Clone, Debug)]
pub(super) struct Field {
    pub key: Box<str>,
    pub value: Node,
}

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub span: Span,
    pub kind: Kind,
}

#[derive(Clone, Debug)]
pub(super) enum Kind {
    /// With its quotes, if it has any.
    Scalar(Box<str>),
    /// The lines after a `|`, without the indentation that they share. Those of `body` are only a span.
    Literal(Box<str>),
    Sequence(Vec<Node>, Style),
    Mapping(Vec<Field>, Style),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Style {
    /// An entry on each line.
    Block,
    /// In brackets or braces.
    Flow,
}

impl Field {
    pub fn new(key: &str, value: Node) -> Field {
        Field { key: key.into(), value }
    }

    /// `value` must be fit to stand in YAML as it is.
    pub fn plain(key: &str, value: impl ToString) -> Field {
        Field::new(key, Node::new(Kind::Scalar(value.to_string().into())))
    }

    pub fn text(key: &str, value: &str) -> Field {
        Field::new(key, Node::from_text(value))
    }
}

impl Node {
    pub fn new(kind: Kind) -> Node {
        Node { span: Span::NONE, kind }
    }

    pub fn from_text(text: &str) -> Node {
        let is_plain = text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte));
        let spelling = if is_plain {
            text.to_owned()
        } else if text.contains(|c: char| c.is_ascii_control()) {
            let escape = |c: char| match c {
                '\0'..='\x1f' | '\x7f' | '"' | '\\' => format!("\\x{:02X}", u32::from(c)),
                _ => c.into(),
            };
            format!("\"{}\"", text.chars().map(escape).collect::<String>())
        } else {
            format!("'{}'", text.replace('\'', "''"))
        };
        Node::new(Kind::Scalar(spelling.into()))
    }

    /// A scalar without its quotes and escapes.
    pub fn text(&self) -> Result<Cow<'_, str>, Diagnostic> {
        let Kind::Scalar(written) = &self.kind else { return Err(syntax_error(self.span, "expected a single value")) };
        Ok(unquoted(written))
    }

    pub fn number<T: std::str::FromStr>(&self) -> Result<T, Diagnostic> {
        self.text()?.parse().map_err(|_| syntax_error(self.span, "expected a number that this field can hold"))
    }

    pub fn is_true(&self) -> bool {
        matches!(&self.kind, Kind::Scalar(written) if &**written == "true")
    }

    pub fn is_empty(&self) -> bool {
        match &self.kind {
            Kind::Scalar(written) | Kind::Literal(written) => matches!(&**written, "" | "''"),
            Kind::Sequence(items, _) => items.is_empty(),
            Kind::Mapping(fields, _) => fields.is_empty(),
        }
    }

    /// Moves the items out of a sequence.
    pub fn take_items(&mut self) -> Result<Vec<Node>, Diagnostic> {
        let is_empty = self.is_empty();
        match &mut self.kind {
            Kind::Sequence(items, _) => Ok(std::mem::take(items)),
            _ if is_empty => Ok(Vec::new()),
            _ => Err(syntax_error(self.span, "expected a list")),
        }
    }

    /// Moves the fields out of a mapping.
    pub fn take_fields(&mut self) -> Result<Vec<Field>, Diagnostic> {
        let is_empty = self.is_empty();
        match &mut self.kind {
            Kind::Mapping(fields, _) => Ok(std::mem::take(fields)),
            _ if is_empty => Ok(Vec::new()),
            _ => Err(syntax_error(self.span, "expected fields, as in `{ id: 0 }`")),
        }
    }

    /// The node on one line.
    pub fn flow_text(&self) -> String {
        let mut out = Listing::default();
        print_flow(self, &mut out);
        out.text
    }
}

pub(super) fn unquoted(written: &str) -> Cow<'_, str> {
    let inside = |quote| written.strip_prefix(quote).and_then(|rest: &str| rest.strip_suffix(quote));
    if let Some(inside) = inside('\'') {
        return inside.replace("''", "'").into();
    }
    let Some(mut rest) = inside('"') else { return written.into() };
    let mut text = String::new();
    while let Some((plain, escape)) = rest.split_once('\\') {
        let code = escape.strip_prefix('x').and_then(|digits| u8::from_str_radix(digits.get(..2)?, 16).ok());
        let first = escape.chars().next().unwrap_or('\\');
        text.push_str(plain);
        text.push(code.map(char::from).unwrap_or(match first {
            'n' => '\n',
            't' => '\t',
            other => other,
        }));
        rest = escape.get(if code.is_some() { 3 } else { first.len_utf8() }..).unwrap_or_default();
    }
    (text + rest).into()
}

/// Reads a document that is a mapping.
pub(super) fn read(source: &str, span: Span) -> Result<Vec<Field>, Diagnostic> {
    let mut reader = Reader { source, text: Scanner::new(source, span), line_start: span.start };
    let mut document = reader.block(0, 0)?;
    reader.skip_space();
    reader.text.expect_end("a field that lines up with those above")?;
    document.take_fields()
}

struct Reader<'a> {
    source: &'a str,
    text: Scanner<'a>,
    line_start: u32,
}

impl<'a> Reader<'a> {
    /// Skips blanks, line breaks and comments, and says whether it passed a line break.
    fn skip_space(&mut self) -> bool {
        let before = self.line_start;
        loop {
            self.text.take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r'));
            if !matches!(self.text.peek(), Some(b'\n' | b'#')) {
                return self.line_start != before;
            }
            self.text.line();
            self.line_start = self.text.span().start;
        }
    }

    fn column(&self) -> usize {
        (self.text.span().start - self.line_start) as usize
    }

    fn at_dash(&self) -> bool {
        matches!(self.text.rest().as_bytes(), [b'-'] | [b'-', b' ' | b'\r' | b'\n', ..])
    }

    fn key(&self) -> Option<&'a str> {
        let mut ahead = self.text;
        let key = ahead.word();
        ahead.take_while(|byte| byte == b' ');
        let has_colon = ahead.eat_tight(":") && ahead.peek().is_none_or(|next| next.is_ascii_whitespace());
        if has_colon && !key.is_empty() { Some(key) } else { None }
    }

    fn skip_key(&mut self) {
        self.text.take_while(|byte| byte != b':');
        self.text.eat_tight(":");
    }

    fn check_depth(&self, depth: usize) -> Result<(), Diagnostic> {
        if depth < MAX_DEPTH { Ok(()) } else { Err(self.text.expected("a value that is nested less deeply")) }
    }

    /// A node that starts in column `least` or further right.
    fn block(&mut self, least: usize, depth: usize) -> Result<Node, Diagnostic> {
        let here = self.text.take(0).span();
        self.skip_space();
        self.check_depth(depth)?;
        let (start, column) = (self.text, self.column());
        if self.text.is_empty() || column < least {
            return Ok(Node { span: here, kind: Kind::Scalar("".into()) });
        }
        let kind = if self.at_dash() {
            let mut items = Vec::new();
            while self.at_dash() && self.column() == column {
                self.text.take(1);
                items.push(self.block(column + 1, depth + 1)?);
                self.skip_space();
            }
            Kind::Sequence(items, Style::Block)
        } else if self.key().is_some() {
            let mut fields = Vec::new();
            while let Some(key) = self.key()
                && self.column() == column
            {
                self.skip_key();
                fields.push(Field::new(key, self.value(key, column, depth + 1)?));
                self.skip_space();
            }
            Kind::Mapping(fields, Style::Block)
        } else {
            return self.flow(depth, false);
        };
        Ok(Node { span: self.text.since(start).span(), kind })
    }

    /// The value of the key in `column`.
    fn value(&mut self, key: &str, column: usize, depth: usize) -> Result<Node, Diagnostic> {
        if self.skip_space() || self.text.is_empty() {
            // A sequence may line up with its key.
            return self.block(if self.at_dash() { column } else { column + 1 }, depth);
        }
        if self.text.peek() != Some(b'|') {
            return self.flow(depth, false);
        }
        self.text.line();
        let (start, mut ahead) = (self.text.span().start, self.text);
        let belongs = |line: &Scanner<'_>| line.is_empty() || line.indent() > column || line.rest().starts_with('#');
        while ahead.line().is_some_and(|line| belongs(&line)) {
            self.text = ahead;
        }
        self.line_start = self.text.span().start;
        let span = Span::between(start, self.line_start);
        let lines = if key == "body" { "" } else { &self.source[span.bytes()] };
        Ok(Node { span, kind: Kind::Literal(dedented(lines).collect::<Vec<_>>().join("\n").into()) })
    }

    fn flow(&mut self, depth: usize, in_brackets: bool) -> Result<Node, Diagnostic> {
        self.check_depth(depth)?;
        let start = self.text;
        let kind = if self.text.eat_tight("[") {
            let mut items = Vec::new();
            while self.has_entry("]", items.is_empty())? {
                items.push(self.flow(depth + 1, true)?);
            }
            Kind::Sequence(items, Style::Flow)
        } else if self.text.eat_tight("{") {
            let mut fields = Vec::new();
            while self.has_entry("}", fields.is_empty())? {
                let key = self.key().ok_or_else(|| self.text.expected("a key and `: `"))?;
                self.skip_key();
                self.skip_space();
                fields.push(Field::new(key, self.flow(depth + 1, true)?));
            }
            Kind::Mapping(fields, Style::Flow)
        } else if in_brackets && self.at_dash() {
            // Not YAML, but LLVM prints `fwdArgRegs` so.
            let mut items = Vec::new();
            while self.text.eat("- ") {
                items.push(self.flow(depth + 1, true)?);
                self.skip_space();
            }
            Kind::Sequence(items, Style::Flow)
        } else {
            let length = self.scalar_length(in_brackets).ok_or_else(|| start.expected("quotes that close"))?;
            Kind::Scalar(self.text.take(length).trimmed().rest().into())
        };
        Ok(Node { span: self.text.since(start).span(), kind })
    }

    fn has_entry(&mut self, close: &str, is_first: bool) -> Result<bool, Diagnostic> {
        self.skip_space();
        let is_separated = is_first || self.text.eat_tight(",");
        self.skip_space();
        match self.text.eat_tight(close) {
            true => Ok(false),
            false if is_separated && !self.text.is_empty() => Ok(true),
            false => Err(self.text.expected(&format!("`,` or `{close}`"))),
        }
    }

    fn scalar_length(&self, in_brackets: bool) -> Option<usize> {
        let bytes = self.text.rest().as_bytes();
        let Some(&quote @ (b'\'' | b'"')) = bytes.first() else {
            let ends = |at: usize| match bytes[at] {
                b',' | b']' | b'}' => in_brackets,
                b'#' => at > 0 && bytes[at - 1] == b' ',
                other => other == b'\n',
            };
            return Some((0..bytes.len()).find(|&at| ends(at)).unwrap_or(bytes.len()));
        };
        let mut at = 1;
        loop {
            match (*bytes.get(at)?, quote) {
                (b'\n', _) => return None,
                (b'\\', b'"') if bytes.get(at + 1) != Some(&b'\n') => at += 2,
                (b'\'', b'\'') if bytes.get(at + 1) == Some(&b'\'') => at += 2,
                (byte, _) if byte == quote => return Some(at + 1),
                _ => at += 1,
            }
        }
    }
}

/// The lines of `text` without the indentation that they share.
pub(super) fn dedented(text: &str) -> impl Iterator<Item = &str> {
    let indent = |line: &str| line.len() - line.trim_ascii_start().len();
    let shared = text.lines().filter(|line| !line.trim_ascii().is_empty()).map(indent).min().unwrap_or(0);
    text.trim_ascii_end().lines().map(move |line| line.get(shared..).unwrap_or_default())
}

/// Prints a field whose key goes where the line now stands, which is column `indent`.
pub(super) fn print_field(field: &Field, indent: usize, out: &mut Listing) {
    write!(out, "{}:", field.key);
    let is_block = matches!(field.value.kind, Kind::Sequence(_, Style::Block) | Kind::Mapping(_, Style::Block));
    if is_block && !field.value.is_empty() {
        out.end_line(Span::NONE);
        write!(out, "{:1$}", "", indent + 2);
    } else {
        write!(out, "{:1$}", "", VALUE_COLUMN.saturating_sub(field.key.len() + 1).max(1));
    }
    print_node(&field.value, indent + 2, out);
}

fn print_node(node: &Node, indent: usize, out: &mut Listing) {
    let start_entry = |nth: usize, out: &mut Listing| write!(out, "{:1$}", "", if nth == 0 { 0 } else { indent });
    match &node.kind {
        Kind::Sequence(items, Style::Block) if !items.is_empty() => {
            for (nth, item) in items.iter().enumerate() {
                start_entry(nth, out);
                out.push("- ");
                print_node(item, indent + 2, out);
            }
        }
        Kind::Mapping(fields, Style::Block) if !fields.is_empty() => {
            for (nth, field) in fields.iter().enumerate() {
                start_entry(nth, out);
                print_field(field, indent, out);
            }
        }
        Kind::Literal(lines) => {
            out.line("|");
            for line in lines.lines() {
                out.line(format_args!("{:indent$}{line}", ""));
            }
        }
        _ => {
            print_flow(node, out);
            out.end_line(node.span);
        }
    }
}

fn print_flow(node: &Node, out: &mut Listing) {
    match &node.kind {
        Kind::Scalar(written) => out.push(written),
        Kind::Literal(lines) => print_flow(&Node::from_text(lines), out),
        Kind::Sequence(items, _) => {
            out.push("[");
            for (nth, item) in items.iter().enumerate() {
                out.push(if nth == 0 { " " } else { ", " });
                print_flow(item, out);
            }
            out.push(if items.is_empty() { "]" } else { " ]" });
        }
        Kind::Mapping(fields, _) => {
            out.push("{");
            for (nth, field) in fields.iter().enumerate() {
                write!(out, "{}{}: ", if nth == 0 { " " } else { ", " }, field.key);
                print_flow(&field.value, out);
            }
            out.push(if fields.is_empty() { "}" } else { " }" });
        }
    }
}
