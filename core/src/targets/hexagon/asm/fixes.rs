//! Proposes edits that fix a packet. `verify` tries each one before it is offered.

use super::reader::ParsedPacket;
use super::split::{Split, split};
use super::words;
use crate::diagnostics::{Diagnostic, Span};
use crate::targets::hexagon::isa::{self, Attrs, Core, ISA};
use crate::targets::hexagon::packet::{Instr, InstrMask, NewValueError, Violation};

/// A packet with a longer text gets no fixes.
pub(super) const MAX_PACKET_BYTES: usize = 4096;

type Edit = (Span, String);

/// A diagnostic whose fixes have not been verified yet.
pub(super) struct PendingDiagnostic {
    pub diagnostic: Diagnostic,
    pub candidates: Vec<CandidateFix>,
}

pub(super) struct CandidateFix {
    pub title: String,
    pub automatic: bool,
    pub edits: Vec<Edit>,
}

impl From<Diagnostic> for PendingDiagnostic {
    fn from(diagnostic: Diagnostic) -> PendingDiagnostic {
        PendingDiagnostic { diagnostic, candidates: Vec::new() }
    }
}

impl PendingDiagnostic {
    pub fn with_fix(mut self, title: impl Into<String>, automatic: bool, mut edits: Vec<Edit>) -> PendingDiagnostic {
        edits.sort_by_key(|edit| edit.0);
        self.candidates.push(CandidateFix { title: title.into(), automatic, edits });
        self
    }
}

/// The text of `region` after the edits, if they are in order, within it, and do not overlap.
pub(super) fn apply(edits: &[Edit], text: &str, region: Span) -> Option<String> {
    let (mut edited, mut at) = (String::new(), region.start as usize);
    for (span, replacement) in edits {
        edited = edited + text.get(at..span.start as usize)? + replacement;
        at = span.end as usize;
    }
    Some(edited + text.get(at..region.end as usize)?)
}

pub(super) fn before(span: Span, text: &str) -> Edit {
    (Span { end: span.start, ..span }, text.to_owned())
}

pub(super) fn after(span: Span, text: &str) -> Edit {
    (Span { start: span.end, ..span }, text.to_owned())
}

/// `previous` is the packet before this one. `text` is `original` with plain blanks and line breaks.
pub(super) fn for_violation(
    diagnostic: Diagnostic,
    violation: Violation,
    syntax: &ParsedPacket,
    previous: &[Instr],
    core: Core,
    text: &str,
    original: &str,
) -> PendingDiagnostic {
    let (editor, mut pending) = (Editor { syntax, text, original }, PendingDiagnostic::from(diagnostic));
    let mut colliding = InstrMask::default();
    match violation {
        Violation::NewOperand { consumer, operand, error: NewValueError::NoProducer, .. } => {
            // If the packet before writes it, the two were probably one packet once.
            let register = syntax.instrs[usize::from(consumer)].real().reg(operand);
            let writes_it =
                |instr: Instr| (0..isa::info(instr.op).defs).any(|def| ISA.overlap(instr.reg(def), register));
            let edits = editor.without_new(consumer, operand).unwrap_or_default();
            return pending.with_fix("drop `.new`", previous.iter().map(Instr::real).any(writes_it), edits);
        }
        Violation::BranchPair { instr, other } if instr < other => {
            let (a, b) = (syntax.parsed[usize::from(instr)].span, syntax.parsed[usize::from(other)].span);
            let swap = vec![(a, editor.slice(b).to_owned()), (b, editor.slice(a).to_owned())];
            pending = pending.with_fix("put the conditional branch first", false, swap);
        }
        Violation::Solo(_) if syntax.instrs.len() == 1 && syntax.braced => {
            let edit =
                (Span { end: syntax.close.start + 1, ..syntax.close }, format!("}}{}{{ nop }}", editor.new_line()));
            return pending.with_fix("end the loop with a packet of its own", true, vec![edit]);
        }
        Violation::DoubleWrite { .. } | Violation::ThirdWrite { .. } | Violation::PredicateWrites { .. } => {
            colliding = violation.members(syntax.instrs.len());
        }
        // Such a packet has no meaning that a split could keep.
        Violation::LoopRegister(_) => return pending,
        _ => {}
    }
    let Some(split) = split(&syntax.instrs, syntax.flags, colliding, core) else { return pending };
    // Whether a system instruction was meant to come before or after the others is a guess, and so is which of two
    // writes was meant to last.
    let is_guess = !colliding.is_empty()
        || syntax.instrs.iter().any(|instr| isa::info(instr.real().op).has(Attrs::SOLO))
        || matches!(violation, Violation::NewOperand { error: NewValueError::Condition, .. });
    let title = format!("split it into {} packets", words::count(split.packets.len()));
    pending.with_fix(title, !is_guess, editor.split(&split).unwrap_or_default())
}

struct Editor<'d> {
    syntax: &'d ParsedPacket,
    text: &'d str,
    original: &'d str,
}

impl Editor<'_> {
    fn slice(&self, span: Span) -> &str {
        self.text.get(span.bytes()).unwrap_or("")
    }

    fn between(&self, start: u32, end: u32) -> &str {
        self.slice(Span::between(start, end))
    }

    /// A line break, and the indentation of the opening brace.
    fn new_line(&self) -> String {
        let start = self.syntax.span.start as usize;
        let near = &self.text[self.text.ceil_char_boundary(start.saturating_sub(200))..start];
        let line = near.rsplit('\n').next().unwrap_or(near);
        let line = line.split('{').next().unwrap_or(line);
        let indent = line.chars().map(|letter| if letter == '\t' { '\t' } else { ' ' });
        self.line_break().chars().chain(indent).collect()
    }

    /// The kind of line break that follows the packet's start, or else the one before it.
    fn line_break(&self) -> &'static str {
        let (bytes, start) = (self.original.as_bytes(), self.syntax.span.start as usize);
        let later = (start..bytes.len()).take(MAX_PACKET_BYTES);
        let earlier = (0..start).rev().take(MAX_PACKET_BYTES);
        match later.chain(earlier).find(|&at| matches!(bytes[at], b'\r' | b'\n')) {
            Some(at) if bytes[at..].starts_with(b"\r\n") || bytes[..=at].ends_with(b"\r\n") => "\r\n",
            Some(at) if bytes[at] == b'\r' => "\r",
            _ => "\n",
        }
    }

    /// Takes away the `.new` after an operand, and the hint that only `if (p0.new) dealloc_return` has.
    fn without_new(&self, at: u8, operand: u8) -> Option<Vec<Edit>> {
        let (start, end) =
            (self.syntax.operand_span(at, Some(operand)).end, self.syntax.parsed[usize::from(at)].span.end);
        let rest = self.between(start, end).to_ascii_lowercase();
        let removal = |offset: usize, length: usize| {
            (Span::new(start as usize + offset, start as usize + offset + length), String::new())
        };
        let hint = ["return:nt", "return:t", ":nt:raw", ":t:raw"].into_iter().find_map(|words| {
            let (offset, words) = (rest.find(words)?, words.trim_end_matches(":raw"));
            words.find(':').map(|colon| removal(offset + colon, words.len() - colon))
        });
        if !rest.starts_with(".new") {
            return None;
        }
        Some(std::iter::once(removal(0, 4)).chain(hint).collect())
    }

    /// The `//` comment that follows an instruction at once, if nothing else follows it on its line.
    fn comment(&self, instruction: Span) -> Option<Span> {
        let line = self.between(instruction.end, self.syntax.span.end).split_once('\n')?.0.trim_end();
        let rest = line.trim_start();
        if !rest.is_empty() && !rest.starts_with("//") {
            return None;
        }
        Some(Span::new(instruction.end as usize, instruction.end as usize + line.len()))
    }

    /// Permutes the instructions' texts within the packet, and puts braces between them. All other text stays.
    fn split(&self, split: &Split) -> Option<Vec<Edit>> {
        let order: Vec<u8> = split.packets.iter().flat_map(|members| members.iter()).collect();
        let spans: Vec<Span> = self.syntax.parsed.iter().map(|parsed| parsed.span).collect();
        let moved = || order.iter().enumerate().filter(|&(position, &at)| position != usize::from(at));
        let comments_move = moved().all(|(position, _)| self.comment(spans[position]).is_some());
        let mut edits = Vec::new();
        for (position, &at) in order.iter().enumerate() {
            let dropped = split.no_longer_new.iter().filter(|(consumer, _)| *consumer == at);
            let mut own =
                dropped.map(|&(_, operand)| self.without_new(at, operand)).collect::<Option<Vec<_>>>()?.concat();
            own.sort_by_key(|edit| edit.0);
            if position != usize::from(at) || !own.is_empty() {
                edits.push((spans[position], apply(&own, self.text, spans[usize::from(at)])?));
            }
            if position + 1 < order.len() && split.packets.iter().any(|members| members.iter().next_back() == Some(at))
            {
                edits.extend(self.boundary(spans[position], spans[position + 1]));
            }
            if position != usize::from(at) && comments_move {
                edits.push((
                    self.comment(spans[position])?,
                    self.slice(self.comment(spans[usize::from(at)])?).to_owned(),
                ));
            }
        }
        Some(edits)
    }

    /// Ends a packet after `last` and starts one before `next`, in the style of this packet's braces.
    fn boundary(&self, last: Span, next: Span) -> Vec<Edit> {
        let close = if self.syntax.flags.mem_noshuf { "}:mem_noshuf" } else { "}" };
        let (gap, new_line) = (self.between(last.end, next.start), self.new_line());
        let braces_alone = self.between(self.syntax.span.start, self.syntax.parsed[0].span.start).contains('\n');
        let indent = gap.rsplit_once('\n').map(|(_, indent)| indent).filter(|indent| indent.trim().is_empty());
        let (line_break, brace_indent) = new_line.split_at(self.line_break().len());
        match indent.map(|indent| Span::between(next.start - indent.len() as u32, next.start)) {
            Some(indent) if braces_alone => {
                vec![before(indent, &format!("{brace_indent}{close}{new_line}{{{line_break}"))]
            }
            Some(indent) => vec![after(last, &format!(" {close}")), (indent, format!("{brace_indent}{{ "))],
            None => {
                let kept = gap.trim_matches([' ', '\t', ';']);
                vec![(Span::between(last.end, next.start), format!(" {close}{kept}{new_line}{{ "))]
            }
        }
    }
}
