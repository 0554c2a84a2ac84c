//! Writes the new text. Each instruction keeps its spelling and its comments, and each block its style of braces.

use super::blocks::Block;
use super::builder::NewPacket;
use super::comments::end_of_comments;
use crate::diagnostics::Span;
use crate::listing::Listing;
use crate::targets::hexagon::asm::program::WrittenInstr;
use crate::targets::hexagon::isa::{self, Attrs};
use crate::targets::hexagon::packet::{Instr, PacketFlags};

struct Writer<'a> {
    source: &'a str,
    out: Listing,
    /// Where the line that is being written comes from.
    origin: Span,
    line_break: &'static str,
}

/// How a block is written.
struct Style {
    /// What stands before a packet on its line.
    indent: String,
    /// What stands before an instruction, if the braces have lines of their own.
    inner_indent: Option<String>,
    /// Whether an instruction that is alone has braces.
    has_braces: bool,
}

/// `changed` is in the order of the text.
pub(super) fn rewrite<'a>(
    source: &str,
    changed: impl Iterator<Item = (&'a Block<'a>, &'a [NewPacket<'a>])>,
) -> Listing {
    let line_break = if source.split('\n').next().is_some_and(|line| line.ends_with('\r')) { "\r\n" } else { "\n" };
    let mut writer = Writer { source, out: Listing::default(), origin: Span::new(0, 0), line_break };
    let mut done = 0;
    for (block, packets) in changed {
        writer.copy(Span::between(done, block.span.start));
        writer.block(block, packets);
        done = block.span.end;
    }
    writer.copy(Span::new(done as usize, source.len()));
    if !source.is_empty() && !source.ends_with('\n') {
        writer.out.origins.push(writer.origin);
    }
    writer.out
}

/// The start of the line up to `end`, or the end of that if it is very long.
fn line_before(text: &str, end: usize) -> &str {
    const MAX_BYTES: usize = 200;
    text[text.ceil_char_boundary(end.saturating_sub(MAX_BYTES))..end].rsplit(['\r', '\n']).next().unwrap_or_default()
}

impl Style {
    fn of(block: &Block<'_>, source: &str) -> Style {
        let before = |offset: u32| line_before(source, offset as usize);
        let blanks = |text: &str| text.chars().map(|letter| if letter == '\t' { '\t' } else { ' ' }).collect();
        let braced = block.packets.iter().find(|packet| source[packet.span.bytes()].starts_with('{'));
        let first = braced.and_then(|packet| packet.instrs.first()).map(|written| before(written.span.start));
        let is_last_on_line = end_of_comments(source, block.span.end).is_some();
        Style {
            indent: blanks(before(block.span.start)),
            inner_indent: first.filter(|before| before.trim().is_empty()).map(blanks),
            has_braces: source[block.span.bytes()].starts_with('{') || !is_last_on_line,
        }
    }
}

impl Writer<'_> {
    fn copy(&mut self, span: Span) {
        let mut offset = span.start as usize;
        for line in self.source[span.bytes()].split_inclusive('\n') {
            if line_before(&self.out.text, self.out.text.len()).trim().is_empty() {
                self.origin = Span::new(offset, offset);
            }
            self.out.push(line.strip_suffix('\n').unwrap_or(line));
            if line.ends_with('\n') {
                self.out.end_line(self.origin);
            }
            offset += line.len();
        }
    }

    fn new_line(&mut self, indent: &str) {
        self.out.push(self.line_break.trim_end_matches('\n'));
        self.out.end_line(self.origin);
        self.out.push(indent);
    }

    fn block(&mut self, block: &Block<'_>, packets: &[NewPacket<'_>]) {
        let style = Style::of(block, self.source);
        let mut is_written = vec![false; block.comments.len()];
        for &(index, ..) in packets.iter().flat_map(|packet| &packet.instrs) {
            is_written[index] = true;
        }
        let mut ends_in_comment = false;
        for (nth, packet) in packets.iter().enumerate() {
            if nth > 0 {
                self.new_line(&style.indent);
            }
            ends_in_comment = self.packet(block, packet, &style);
        }
        // These belonged to a `nop`, or came after the last instruction.
        let dropped = block.comments.iter().zip(is_written).filter(|&(_, is_written)| !is_written);
        for &comment in dropped.flat_map(|(comments, _)| comments.before.iter().chain(&comments.after)) {
            self.new_line(&style.indent);
            self.copy(comment);
            ends_in_comment = true;
        }
        if ends_in_comment && end_of_comments(self.source, block.span.end).is_none() {
            self.new_line(&style.indent);
        }
    }

    /// Says whether its last line ends in a comment.
    fn packet(&mut self, block: &Block<'_>, packet: &NewPacket<'_>, style: &Style) -> bool {
        let has_braces = style.has_braces || packet.instrs.len() != 1 || packet.flags != PacketFlags::default();
        let own_lines = if has_braces { style.inner_indent.as_ref() } else { None };
        let inner = own_lines.cloned().unwrap_or_else(|| format!("{}  ", style.indent));
        let options = [
            (packet.flags.endloop0, ":endloop0"),
            (packet.flags.endloop1, ":endloop1"),
            (packet.flags.mem_noshuf, ":mem_noshuf"),
        ];
        let options: String = options.iter().filter(|option| option.0).map(|option| option.1).collect();
        if packet.instrs.is_empty() {
            write!(self.out, "{{ nop }}{options}");
            return false;
        }
        let mut ends_in_comment = false;
        for (nth, &(index, written, instr)) in packet.instrs.iter().enumerate() {
            let comments = &block.comments[index];
            if nth > 0 {
                self.new_line(&inner);
            }
            for &comment in &comments.before {
                self.copy(comment);
                self.new_line(if nth == 0 { &style.indent } else { &inner });
            }
            self.origin = written.span;
            if nth == 0 && own_lines.is_some() {
                self.out.push("{");
                self.new_line(&inner);
            } else if nth == 0 && has_braces {
                self.out.push("{ ");
            }
            self.instruction(written, instr);
            if nth + 1 == packet.instrs.len() && has_braces && own_lines.is_none() {
                write!(self.out, " }}{options}");
            }
            for &comment in &comments.after {
                self.pad_to(comment);
                self.copy(comment);
            }
            ends_in_comment = !comments.after.is_empty();
        }
        if own_lines.is_some() {
            self.new_line(&style.indent);
            write!(self.out, "}}{options}");
        }
        ends_in_comment && own_lines.is_none()
    }

    /// A comment stays in its column if there is room.
    fn pad_to(&mut self, comment: Span) {
        let column = |text: &str, end: usize| {
            let letters = line_before(text, end).chars();
            letters.fold(0usize, |column, letter| if letter == '\t' { column / 8 * 8 + 8 } else { column + 1 })
        };
        let blanks =
            column(self.source, comment.start as usize).saturating_sub(column(&self.out.text, self.out.text.len()));
        self.out.text.extend(std::iter::repeat_n(' ', blanks.max(1)));
    }

    fn instruction(&mut self, written: &WrittenInstr, instr: Instr) {
        let (old, new, suffixes) = (isa::info(written.instr.real().op), isa::info(instr.op), written.suffixes);
        let mut edits = Vec::new();
        if old.has(Attrs::PREDICATE_NEW) != new.has(Attrs::PREDICATE_NEW) {
            edits
                .extend(suffixes.predicate.map(|span| (span, if new.has(Attrs::PREDICATE_NEW) { ".new" } else { "" })));
            let hint = [":nt", ":t"].into_iter().find(|hint| isa::syntax(instr.op).contains(hint));
            edits.extend(suffixes.hint.map(|span| (span, hint.unwrap_or(""))));
        }
        if old.has(Attrs::NEW_STORE) != new.has(Attrs::NEW_STORE) {
            edits.extend(suffixes.stored.map(|span| (span, if new.has(Attrs::NEW_STORE) { ".new" } else { "" })));
        }
        if new.has(Attrs::LOADS) && new.has(Attrs::HVX_CUR) && !old.has(Attrs::HVX_CUR) {
            edits.extend(suffixes.loaded.map(|span| (span, ".cur")));
        }
        let mut done = written.span.start;
        for (span, text) in edits {
            self.copy(Span::between(done, span.start));
            self.out.push(text);
            done = span.end;
        }
        self.copy(Span::between(done, written.span.end));
    }
}
