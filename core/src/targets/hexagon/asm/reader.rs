//! Gathers statements into packets, and has each one judged.

use rustc_hash::FxHashSet;
use typed_arena::Arena;

use super::directives::{Directives, Outcome};
use super::draw::Drawing;
use super::fixes::{self, Finding, after};
use super::forms::Written;
use super::lexer::{Kind, Lexer, Token, span_of, spell};
use super::mistakes::{Subject, not_checked};
use super::parse::{self, Parsed};
use super::pasted::{Dialect, Prepared};
use super::preprocess::Preprocessor;
use super::statements::{Piece, next_piece};
use super::{AsmReview, explain, lint, macros, nearest};
use crate::diagnostics::{Diagnostic, Span};
use crate::targets::hexagon::isa::{self, Core};
use crate::targets::hexagon::packet::{self, Arg, Instr, Layout, PacketFlags, Violation};

/// A packet as it is written.
#[derive(Default)]
pub(super) struct Draft {
    /// From the opening brace to the last option. Without braces, the instruction.
    pub span: Span,
    pub braced: bool,
    /// The closing brace and its options.
    pub close: Span,
    pub flags: PacketFlags,
    /// The instructions that could be read.
    pub parsed: Vec<Parsed>,
    pub instrs: Vec<Instr>,
    /// How many could not.
    pub unread: usize,
    /// Whether its braces and instructions do not stand in the text one after the other, so that it cannot be edited.
    tangled: bool,
}

pub(super) struct Reader<'a> {
    /// The text as the user gave it.
    original: &'a str,
    text: &'a str,
    dialect: Dialect,
    core: Core,
    source: Preprocessor<'a>,
    directives: Directives<'a>,
    written: Written,
    draft: Draft,
    /// About the packet in `draft`.
    findings: Vec<Finding>,
    /// In a listing, an `immext` has not yet met its instruction.
    extend_next: bool,
    /// The instructions of the packet before.
    previous: Vec<Instr>,
    drawing: Drawing,
    diagnostics: Vec<Diagnostic>,
    /// What is in a `.macro` or `.rept` is reported once.
    reported: FxHashSet<(Span, bool)>,
}

/// The statements of a `.macro` or the like that are still to be read.
struct Expansion<'a> {
    tokens: Vec<Token<'a>>,
    read: usize,
    open_conditions: usize,
}

pub(super) fn read(original: &str, prepared: Prepared<'_>, core: Core, drawing: Drawing) -> AsmReview {
    let Prepared { text, dialect, definitions } = prepared;
    let arena = Arena::new();
    let mut source = Preprocessor::new(&text, &arena, core, definitions);
    source.lacks_a_file = dialect == Dialect::InlineC;
    let mut reader = Reader {
        original,
        text: &text,
        dialect,
        core,
        source,
        directives: Directives::default(),
        written: Written::default(),
        draft: Draft::default(),
        findings: Vec::new(),
        extend_next: false,
        previous: Vec::new(),
        drawing,
        diagnostics: Vec::new(),
        reported: FxHashSet::default(),
    };
    match reader.read_all() {
        Ok(()) => {
            reader.diagnostics.extend(reader.directives.unclosed());
            reader.abandon_open_packet(None);
        }
        Err(limit) => reader.diagnostics.push(limit),
    }
    reader.diagnostics.sort_by_key(|diagnostic| diagnostic.span().start);
    reader.drawing.finish(original, reader.diagnostics)
}

impl<'a> Reader<'a> {
    /// An error is a limit, which ends the reading.
    fn read_all(&mut self) -> Result<(), Diagnostic> {
        let mut stack = vec![Expansion { tokens: Vec::new(), read: 0, open_conditions: 0 }];
        while self.source.line(&mut stack[0].tokens, &mut self.diagnostics)? {
            stack[0].read = 0;
            loop {
                let depth = stack.len() - 1;
                let top = &mut stack[depth];
                let Some((piece, rest)) = next_piece(&top.tokens[top.read..]) else {
                    if depth == 0 {
                        break;
                    }
                    stack.pop();
                    continue;
                };
                top.read = top.tokens.len() - rest.len();
                match self.directives.take(piece, &mut self.source)? {
                    Outcome::Code => self.take(piece),
                    Outcome::Done => self.draft.tangled |= self.draft.braced,
                    Outcome::Wrong(diagnostic) => self.report(diagnostic),
                    Outcome::LeaveMacro if depth == 0 => {}
                    Outcome::LeaveMacro => {
                        self.directives.conditions.unwind(top.open_conditions);
                        stack.pop();
                    }
                    Outcome::Expand(tokens) if depth > macros::DEEPEST => {
                        return Err(macros::too_deep(span_of(&tokens)));
                    }
                    Outcome::Expand(tokens) => {
                        self.draft.tangled |= self.draft.braced;
                        stack.push(Expansion { tokens, read: 0, open_conditions: self.directives.conditions.depth() });
                    }
                }
            }
        }
        Ok(())
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        if self.reported.insert((diagnostic.span(), diagnostic.is_error())) {
            self.diagnostics.push(diagnostic);
        }
    }

    fn take(&mut self, piece: Piece<'_, 'a>) {
        match piece {
            Piece::Label(name) if self.draft.braced => {
                self.draft.tangled = true;
                self.drawing.inner_label(name);
            }
            Piece::Label(name) => {
                // In a listing, only the names of functions stand in angle brackets.
                let in_brackets = self.original.as_bytes().get(span_of(name).end as usize) == Some(&b'>');
                self.drawing.label(name, self.dialect == Dialect::Listing && !in_brackets);
            }
            Piece::Open(brace) => {
                self.abandon_open_packet(Some(brace.span));
                (self.draft.span, self.draft.braced, self.draft.tangled) = (brace.span, true, brace.expanded);
            }
            Piece::Close(tokens) if self.draft.braced => {
                self.draft.close = span_of(tokens);
                self.draft.tangled |= tokens[0].expanded || self.source.last_directive > self.draft.span.start;
                self.draft.span.end = self.draft.span.end.max(self.draft.close.end);
                match flags(tokens) {
                    Ok(flags) => self.draft.flags = flags,
                    Err(finding) => self.refuse(finding),
                }
                self.finish_packet();
            }
            Piece::Close(tokens) => {
                self.report(Diagnostic::error("unmatched-brace", tokens[0].span, "this `}` closes no packet"))
            }
            Piece::Statement(tokens) if tokens[0].is_word("immext") => {
                self.extend_next = self.dialect == Dialect::Listing
            }
            Piece::Statement(tokens) => {
                self.instruction(tokens);
                if !self.draft.braced {
                    self.draft.span = span_of(tokens);
                    self.draft.tangled = tokens.iter().all(|token| token.expanded);
                    self.finish_packet();
                }
            }
        }
    }

    fn refuse(&mut self, finding: Finding) {
        self.draft.unread += 1;
        self.findings.push(finding);
    }

    fn instruction(&mut self, tokens: &[Token<'a>]) {
        let scanned = self.written.scan(tokens, Some(&self.directives.symbols));
        let lacks_a_file = self.source.lacks_a_file;
        let subject = Subject { tokens, written: &self.written, core: self.core, lacks_a_file };
        let verbatim = (self.dialect == Dialect::InlineC).then(|| self.quote(span_of(tokens)));
        let placeholder = || tokens.iter().find(|token| token.expanded && self.dialect == Dialect::InlineC);
        let finding = match scanned.map(|()| parse::parse(&self.written, tokens, self.core)) {
            Ok(Ok(mut parsed)) => {
                subject.oddities(&parsed, &mut self.findings);
                // A listing shows an extended number with `##`, and an extended target without.
                let has_target = isa::info(parsed.instr.op).extendable().is_some_and(|field| field.is_target);
                if parsed.instr.extended || has_target {
                    parsed.instr.extended |= std::mem::take(&mut self.extend_next);
                }
                self.draft.tangled |= self.draft.parsed.last().is_some_and(|last| last.span.end > parsed.span.start);
                self.drawing.instruction(tokens, verbatim, Some((&parsed, &self.written)));
                self.draft.parsed.push(parsed);
                self.draft.instrs.push(parsed.instr);
                return;
            }
            // Only the compiler knows whether `%0` is one register or a pair.
            Ok(Err(Some((_, parse::Misfit::Operand { .. })))) if let Some(token) = placeholder() => {
                not_checked(token.span, self.quote(token.span))
            }
            Ok(Err(Some((form, misfit)))) => subject.misfit(form, misfit),
            Ok(Err(None)) => subject.unknown(),
            Err(diagnostic) => diagnostic.into(),
        };
        let finding = match called_name(tokens) {
            Some(name) if lacks_a_file && finding.diagnostic.is_error() => not_checked(name.span, name.text),
            _ => finding,
        };
        self.drawing.instruction(tokens, verbatim, None);
        self.refuse(finding);
    }

    fn quote(&self, span: Span) -> &'a str {
        self.original.get(span.bytes()).unwrap_or("")
    }

    /// `next` is the brace that starts another packet.
    fn abandon_open_packet(&mut self, next: Option<Span>) {
        if !self.draft.braced {
            return;
        }
        let brace = self.draft.span;
        let diagnostic = Diagnostic::error("unmatched-brace", brace, "this `{` is never closed");
        let mut finding = Finding::from(match next {
            Some(next) => diagnostic.label(next, "the next packet starts here"),
            None => diagnostic.with_note("llvm-mc drops such a packet without a word"),
        });
        if let Some(last) = self.draft.parsed.last().filter(|_| self.draft.unread == 0) {
            self.draft.span.end = self.draft.span.end.max(last.span.end);
            finding = finding.offer("close it after its last instruction", false, vec![after(last.span, " }")]);
        }
        self.refuse(finding);
        self.finish_packet();
    }

    fn finish_packet(&mut self) {
        self.extend_next = false;
        let verdict =
            (self.draft.unread == 0).then(|| packet::lay_out(&self.draft.instrs, self.draft.flags, self.core));
        match verdict {
            Some(Ok(layout)) => lint::check(&self.draft, &layout, self.core, &mut self.findings),
            Some(Err(violation)) => {
                let finding = self.explain(violation);
                self.findings.push(finding);
            }
            None => {}
        }
        self.drawing.packet(&self.draft, verdict, self.core);
        if !self.findings.is_empty() {
            self.report_findings(verdict);
        }
        let Draft { mut parsed, mut instrs, .. } = std::mem::take(&mut self.draft);
        std::mem::swap(&mut instrs, &mut self.previous);
        parsed.clear();
        instrs.clear();
        (self.draft.parsed, self.draft.instrs) = (parsed, instrs);
    }

    fn explain(&self, violation: Violation) -> Finding {
        // If the name is a small number, the instruction needs no extender and may fit in a duplex or a compound.
        let unknown = |parsed: &Parsed| {
            let field = isa::info(parsed.instr.op)
                .immediates()
                .find(|field| !field.is_target && parsed.instr.args[usize::from(field.operand)] == Arg::Symbol)?;
            Some(parsed.operands[usize::from(field.operand)]).filter(|&span| !self.quote(span).starts_with("##"))
        };
        if matches!(violation, Violation::TooManyWords | Violation::TooManyInstrs | Violation::Slots(_))
            && self.source.lacks_a_file
            && let Some(span) = self.draft.parsed.iter().find_map(unknown)
        {
            let small = |instr: &Instr| {
                Instr::new(instr.op, instr.args.map(|arg| if arg == Arg::Symbol { Arg::Imm(0) } else { arg }))
            };
            if packet::lay_out(&self.draft.instrs.iter().map(small).collect::<Vec<_>>(), self.draft.flags, self.core)
                .is_ok()
            {
                return not_checked(span, self.quote(span).trim_start_matches('#'));
            }
        }
        let names = (self.dialect == Dialect::InlineC).then_some(self.original);
        let diagnostic = explain::violation(violation, &self.draft, self.core, names);
        if self.can_edit() {
            fixes::for_violation(diagnostic, violation, &self.draft, &self.previous, self.core, self.text)
        } else {
            diagnostic.into()
        }
    }

    fn can_edit(&self) -> bool {
        self.dialect == Dialect::Plain
            && !self.draft.tangled
            && self.draft.span.bytes().len() <= fixes::MAX_PACKET_LENGTH
    }

    /// Keeps the fixes after which the packet has fewer errors, or none.
    fn report_findings(&mut self, verdict: Option<Result<Layout, Violation>>) {
        let faults = self.draft.unread + usize::from(matches!(verdict, Some(Err(_))));
        for Finding { mut diagnostic, offers } in std::mem::take(&mut self.findings) {
            for offer in offers.into_iter().filter(|offer| !offer.edits.is_empty()) {
                let edited = if self.can_edit() && faults <= packet::MAX_INSTRS {
                    fixes::apply(&offer.edits, self.text, self.draft.span)
                } else {
                    None
                };
                if edited.is_some_and(|text| self.faults_in(&text) < faults.max(1)) {
                    diagnostic = diagnostic.fix(offer.title, offer.automatic, offer.edits);
                }
            }
            self.report(diagnostic);
        }
    }

    /// Reads some packets with the macros and symbols as they are now.
    fn faults_in(&mut self, text: &str) -> usize {
        let mut lexer = Lexer::new(self.source.macros.arena.alloc_str(text));
        let (mut line, mut instrs) = (Vec::new(), Vec::new());
        let (mut faults, mut unread, mut braced) = (0, 0, false);
        while lexer.line(&mut line) {
            let Ok(tokens) = self.source.macros.expand(&std::mem::take(&mut line)) else { return usize::MAX };
            let mut rest = &tokens[..];
            while let Some((piece, after)) = next_piece(rest) {
                rest = after;
                let mut own_flags = Some(PacketFlags::default());
                match piece {
                    Piece::Label(_) => return usize::MAX,
                    Piece::Open(_) => braced = true,
                    Piece::Close(tokens) => (own_flags, braced) = (flags(tokens).ok(), false),
                    Piece::Statement(tokens) if tokens[0].is_word("immext") => {}
                    Piece::Statement(tokens) => {
                        let scanned = self.written.scan(tokens, Some(&self.directives.symbols)).ok();
                        match scanned.and_then(|()| parse::parse(&self.written, tokens, self.core).ok()) {
                            Some(parsed) => instrs.push(parsed.instr),
                            None => unread += 1,
                        }
                    }
                }
                if !braced {
                    let illegal = own_flags
                        .is_none_or(|flags| unread == 0 && packet::lay_out(&instrs, flags, self.core).is_err());
                    faults += std::mem::take(&mut unread) + usize::from(illegal);
                    instrs.clear();
                }
            }
        }
        faults + unread + usize::from(braced)
    }
}

/// An unknown name with arguments, as in `#OFFSET(a)`.
fn called_name<'t, 'a>(tokens: &'t [Token<'a>]) -> Option<&'t Token<'a>> {
    let is_call = |pair: &&[Token<'a>]| {
        pair[0].kind == Kind::Word && pair[1].is(b'(') && !pair[0].is_word("hi") && !pair[0].is_word("lo")
    };
    tokens.windows(2).filter(is_call).map(|pair| &pair[0]).find(|name| !nearest::is_known(name.text))
}

/// From a closing brace and its options.
fn flags(tokens: &[Token<'_>]) -> Result<PacketFlags, Finding> {
    let mut flags = PacketFlags::default();
    for option in tokens[1..].chunks_exact(2) {
        match &*option[1].text.to_ascii_lowercase() {
            "endloop0" => flags.endloop0 = true,
            "endloop1" => flags.endloop1 = true,
            "endloop01" => (flags.endloop0, flags.endloop1) = (true, true),
            "mem_noshuf" => flags.mem_noshuf = true,
            _ => {
                let diagnostic = Diagnostic::error(
                    "unknown-instruction",
                    span_of(option),
                    format!("a packet cannot end in `{}`", spell(option)),
                );
                return Err(diagnostic
                    .help("it can end in `:endloop0`, `:endloop1`, `:endloop01` and `:mem_noshuf`")
                    .into());
            }
        }
    }
    Ok(flags)
}
