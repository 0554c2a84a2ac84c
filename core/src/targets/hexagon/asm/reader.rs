//! Gathers statements into packets, and has each one judged.

use rustc_hash::FxHashSet;
use typed_arena::Arena;

use super::diagnose::{Diagnoser, not_checked};
use super::directives::{Directives, Outcome};
use super::draw::Drawing;
use super::fixes::{self, PendingDiagnostic, after};
use super::forms::ScannedInstr;
use super::lexer::{Kind, Lexer, Token, span_of, spell};
use super::parse::{self, ParsedInstr};
use super::pasted::{Dialect, Prepared};
use super::preprocess::Preprocessor;
use super::statements::{Piece, next_piece};
use super::{AsmReview, defines, explain, lint, nearest};
use crate::diagnostics::{Diagnostic, Span};
use crate::targets::hexagon::isa::{self, Core};
use crate::targets::hexagon::packet::{self, Arg, Instr, Layout, PacketFlags, Violation};

/// A packet as it is written.
#[derive(Default)]
pub(super) struct ParsedPacket {
    /// From the opening brace to the last option. Without braces, the instruction.
    pub span: Span,
    pub braced: bool,
    /// The closing brace and its options.
    pub close: Span,
    pub flags: PacketFlags,
    /// The instructions that could be read.
    pub parsed: Vec<ParsedInstr>,
    pub instrs: Vec<Instr>,
    /// How many could not.
    pub unparsed: usize,
    /// Whether its braces and instructions do not stand in the text one after the other, so that it cannot be edited.
    uneditable: bool,
}

pub(super) struct Reader<'a> {
    /// The text as the user gave it.
    original: &'a str,
    text: &'a str,
    dialect: Dialect,
    core: Core,
    source: Preprocessor<'a>,
    directives: Directives<'a>,
    scanned: ScannedInstr,
    current: ParsedPacket,
    /// About the packet in `current`.
    pending_diagnostics: Vec<PendingDiagnostic>,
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
    source.has_missing_include = dialect == Dialect::InlineC;
    let mut reader = Reader {
        original,
        text: &text,
        dialect,
        core,
        source,
        directives: Directives::default(),
        scanned: ScannedInstr::default(),
        current: ParsedPacket::default(),
        pending_diagnostics: Vec::new(),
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
                    Outcome::Done => self.current.uneditable |= self.current.braced,
                    Outcome::Wrong(diagnostic) => self.report(diagnostic),
                    Outcome::LeaveMacro if depth == 0 => {}
                    Outcome::LeaveMacro => {
                        self.directives.conditionals.unwind(top.open_conditions);
                        stack.pop();
                    }
                    Outcome::Expand(tokens) if depth > defines::MAX_NESTING => {
                        return Err(defines::too_deep(span_of(&tokens)));
                    }
                    Outcome::Expand(tokens) => {
                        self.current.uneditable |= self.current.braced;
                        stack.push(Expansion {
                            tokens,
                            read: 0,
                            open_conditions: self.directives.conditionals.depth(),
                        });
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
            Piece::Label(name) if self.current.braced => {
                self.current.uneditable = true;
                self.drawing.inner_label(name);
            }
            Piece::Label(name) => {
                // In a listing, only the names of functions stand in angle brackets.
                let in_brackets = self.original.as_bytes().get(span_of(name).end as usize) == Some(&b'>');
                self.drawing.label(name, self.dialect == Dialect::Listing && !in_brackets);
            }
            Piece::Open(brace) => {
                self.abandon_open_packet(Some(brace.span));
                (self.current.span, self.current.braced, self.current.uneditable) = (brace.span, true, brace.expanded);
            }
            Piece::Close(tokens) if self.current.braced => {
                self.current.close = span_of(tokens);
                self.current.uneditable |= tokens[0].expanded || self.source.last_directive > self.current.span.start;
                self.current.span.end = self.current.span.end.max(self.current.close.end);
                match flags(tokens) {
                    Ok(flags) => self.current.flags = flags,
                    Err(pending) => self.refuse(pending),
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
                if !self.current.braced {
                    self.current.span = span_of(tokens);
                    self.current.uneditable = tokens.iter().all(|token| token.expanded);
                    self.finish_packet();
                }
            }
        }
    }

    fn refuse(&mut self, pending: PendingDiagnostic) {
        self.current.unparsed += 1;
        self.pending_diagnostics.push(pending);
    }

    fn instruction(&mut self, tokens: &[Token<'a>]) {
        let scan_result = self.scanned.scan(tokens, Some(&self.directives.symbols));
        let has_missing_include = self.source.has_missing_include;
        let diagnoser = Diagnoser { tokens, scanned: &self.scanned, core: self.core, has_missing_include };
        let verbatim = (self.dialect == Dialect::InlineC).then(|| self.quote(span_of(tokens)));
        let placeholder = || tokens.iter().find(|token| token.expanded && self.dialect == Dialect::InlineC);
        let pending = match scan_result.map(|()| parse::parse(&self.scanned, tokens, self.core)) {
            Ok(Ok(mut parsed)) => {
                diagnoser.spelling_warnings(&parsed, &mut self.pending_diagnostics);
                // A listing shows an extended number with `##`, and an extended target without.
                let has_target = isa::info(parsed.instr.op).extendable().is_some_and(|field| field.is_target);
                if parsed.instr.extended || has_target {
                    parsed.instr.extended |= std::mem::take(&mut self.extend_next);
                }
                self.current.uneditable |=
                    self.current.parsed.last().is_some_and(|last| last.span.end > parsed.span.start);
                self.drawing.instruction(tokens, verbatim, Some((&parsed, &self.scanned)));
                self.current.parsed.push(parsed);
                self.current.instrs.push(parsed.instr);
                return;
            }
            // Only the compiler knows whether `%0` is one register or a pair.
            Ok(Err(Some((_, parse::MatchError::Operand { .. })))) if let Some(token) = placeholder() => {
                not_checked(token.span, self.quote(token.span))
            }
            Ok(Err(Some((form, mismatch)))) => diagnoser.mismatch(form, mismatch),
            Ok(Err(None)) => diagnoser.unknown(),
            Err(diagnostic) => diagnostic.into(),
        };
        let pending = match called_name(tokens) {
            Some(name) if has_missing_include && pending.diagnostic.is_error() => not_checked(name.span, name.text),
            _ => pending,
        };
        self.drawing.instruction(tokens, verbatim, None);
        self.refuse(pending);
    }

    fn quote(&self, span: Span) -> &'a str {
        self.original.get(span.bytes()).unwrap_or("")
    }

    /// `next` is the brace that starts another packet.
    fn abandon_open_packet(&mut self, next: Option<Span>) {
        if !self.current.braced {
            return;
        }
        let brace = self.current.span;
        let diagnostic = Diagnostic::error("unmatched-brace", brace, "this `{` is never closed");
        let mut pending = PendingDiagnostic::from(match next {
            Some(next) => diagnostic.label(next, "the next packet starts here"),
            None => diagnostic.with_note("llvm-mc drops such a packet without a word"),
        });
        if let Some(last) = self.current.parsed.last().filter(|_| self.current.unparsed == 0) {
            self.current.span.end = self.current.span.end.max(last.span.end);
            pending = pending.with_fix("close it after its last instruction", false, vec![after(last.span, " }")]);
        }
        self.refuse(pending);
        self.finish_packet();
    }

    fn finish_packet(&mut self) {
        self.extend_next = false;
        let verdict =
            (self.current.unparsed == 0).then(|| packet::lay_out(&self.current.instrs, self.current.flags, self.core));
        match verdict {
            Some(Ok(layout)) => lint::check(&self.current, &layout, self.core, &mut self.pending_diagnostics),
            Some(Err(violation)) => {
                let pending = self.explain(violation);
                self.pending_diagnostics.push(pending);
            }
            None => {}
        }
        self.drawing.packet(&self.current, verdict, self.core);
        if !self.pending_diagnostics.is_empty() {
            self.report_pending(verdict);
        }
        let ParsedPacket { mut parsed, mut instrs, .. } = std::mem::take(&mut self.current);
        std::mem::swap(&mut instrs, &mut self.previous);
        parsed.clear();
        instrs.clear();
        (self.current.parsed, self.current.instrs) = (parsed, instrs);
    }

    fn explain(&self, violation: Violation) -> PendingDiagnostic {
        // If the name is a small number, the instruction needs no extender and may fit in a duplex or a compound.
        let unknown = |parsed: &ParsedInstr| {
            let field = isa::info(parsed.instr.op)
                .immediates()
                .find(|field| !field.is_target && parsed.instr.args[usize::from(field.operand)] == Arg::Symbol)?;
            Some(parsed.operands[usize::from(field.operand)]).filter(|&span| !self.quote(span).starts_with("##"))
        };
        if matches!(violation, Violation::TooManyWords | Violation::TooManyInstrs | Violation::Slots(_))
            && self.source.has_missing_include
            && let Some(span) = self.current.parsed.iter().find_map(unknown)
        {
            let small = |instr: &Instr| {
                Instr::new(instr.op, instr.args.map(|arg| if arg == Arg::Symbol { Arg::Imm(0) } else { arg }))
            };
            if packet::lay_out(
                &self.current.instrs.iter().map(small).collect::<Vec<_>>(),
                self.current.flags,
                self.core,
            )
            .is_ok()
            {
                return not_checked(span, self.quote(span).trim_start_matches('#'));
            }
        }
        let names = (self.dialect == Dialect::InlineC).then_some(self.original);
        let diagnostic = explain::violation(violation, &self.current, self.core, names);
        if self.can_edit() {
            fixes::for_violation(diagnostic, violation, &self.current, &self.previous, self.core, self.text)
        } else {
            diagnostic.into()
        }
    }

    fn can_edit(&self) -> bool {
        self.dialect == Dialect::Plain
            && !self.current.uneditable
            && self.current.span.bytes().len() <= fixes::MAX_PACKET_BYTES
    }

    /// Keeps the fixes after which the packet has fewer errors, or none.
    fn report_pending(&mut self, verdict: Option<Result<Layout, Violation>>) {
        let errors = self.current.unparsed + usize::from(matches!(verdict, Some(Err(_))));
        for PendingDiagnostic { mut diagnostic, candidates } in std::mem::take(&mut self.pending_diagnostics) {
            for candidate in candidates.into_iter().filter(|candidate| !candidate.edits.is_empty()) {
                let edited = if self.can_edit() && errors <= packet::MAX_INSTRS {
                    fixes::apply(&candidate.edits, self.text, self.current.span)
                } else {
                    None
                };
                if edited.is_some_and(|text| self.count_errors(&text) < errors.max(1)) {
                    diagnostic = diagnostic.fix(candidate.title, candidate.automatic, candidate.edits);
                }
            }
            self.report(diagnostic);
        }
    }

    /// Reads some packets with the macros and symbols as they are now.
    fn count_errors(&mut self, text: &str) -> usize {
        let mut lexer = Lexer::new(self.source.macros.arena.alloc_str(text));
        let (mut line, mut instrs) = (Vec::new(), Vec::new());
        let (mut errors, mut unparsed, mut braced) = (0, 0, false);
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
                        let scan_result = self.scanned.scan(tokens, Some(&self.directives.symbols)).ok();
                        match scan_result.and_then(|()| parse::parse(&self.scanned, tokens, self.core).ok()) {
                            Some(parsed) => instrs.push(parsed.instr),
                            None => unparsed += 1,
                        }
                    }
                }
                if !braced {
                    let illegal = own_flags
                        .is_none_or(|flags| unparsed == 0 && packet::lay_out(&instrs, flags, self.core).is_err());
                    errors += std::mem::take(&mut unparsed) + usize::from(illegal);
                    instrs.clear();
                }
            }
        }
        errors + unparsed + usize::from(braced)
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
fn flags(tokens: &[Token<'_>]) -> Result<PacketFlags, PendingDiagnostic> {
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
