//! Gathers statements into packets, and has each one checked.

use rustc_hash::FxHashSet;
use typed_arena::Arena;

use super::defines::{Defines, MAX_NESTING};
use super::diagnose::{Diagnoser, not_checked};
use super::directives::{Directives, Outcome};
use super::draw::Drawing;
use super::expr::Value;
use super::fixes::{self, PendingDiagnostic, after};
use super::flow_lint::FlowLint;
use super::forms::{OperandKind, ScannedInstr};
use super::includes::Includes;
use super::lexer::{Kind, Token, is_at, span_of, spell};
use super::parse::{self, ParsedInstr};
use super::pasted::{Dialect, Prepared};
use super::preprocess::Preprocessor;
use super::program::Program;
use super::source_map::FileId;
use super::statements::{Piece, next_piece};
use super::verify::FixVerifier;
use super::{AsmReview, explain, lint, nearest};
use crate::PreprocessorOptions;
use crate::diagnostics::{Diagnostic, Span};
use crate::mir::OpFlags;
use crate::targets::hexagon::isa::{self, Attrs, Core};
use crate::targets::hexagon::packet::{self, Arg, Instr, Layout, PacketFlags, Violation};

/// A build without the checker reads only inline assembly, of which it reports the packets and no diagnostics.
const DIAGNOSES: bool = cfg!(feature = "hexagon-asm");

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
    /// How many directives of the preprocessor came before its opening brace.
    directives_before: usize,
    /// If it branches to an earlier label, how many labels came before that one.
    pub backward_branch: Option<usize>,
    pub sets_up_earlier_loop: bool,
    /// A return counts, and a call does not.
    pub has_unconditional_jump: bool,
    /// The mnemonic of its first conditional branch that has no `:t` or `:nt`.
    pub unhinted_jump: Option<Span>,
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
    program: Option<&'a mut Program>,
    flow_lint: FlowLint,
    /// Whether a statement was not checked. It may be a macro that defines labels.
    has_unknown_macro: bool,
    diagnostics: Vec<Diagnostic>,
    /// Where each diagnostic is written, and whether it is an error.
    reported: FxHashSet<((Option<FileId>, Span), bool)>,
}

/// The statements of a `.macro` or the like that are still to be read.
struct Expansion<'a> {
    tokens: Vec<Token<'a>>,
    read: usize,
    /// How many conditionals were open at its start.
    outer_conditionals: usize,
}

pub(super) fn read(
    original: &str,
    prepared: Prepared<'_>,
    core: Core,
    options: &PreprocessorOptions,
    drawing: Drawing,
) -> AsmReview {
    read_into(None, original, prepared, core, options, drawing)
}

/// Also records the statements in `program`.
pub(super) fn read_into(
    program: Option<&mut Program>,
    original: &str,
    prepared: Prepared<'_>,
    core: Core,
    options: &PreprocessorOptions,
    drawing: Drawing,
) -> AsmReview {
    let Prepared { text, dialect, definitions } = prepared;
    let arena = Arena::new();
    let defines = Defines::new(&arena, &text, core, &options.defines);
    let mut source = Preprocessor::new(&text, defines, Includes::new(original, options, &arena), definitions);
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
        program,
        flow_lint: FlowLint::default(),
        has_unknown_macro: false,
        diagnostics: Vec::new(),
        reported: FxHashSet::default(),
    };
    match reader.read_all() {
        Ok(()) => reader.end_of_input(),
        Err(limit) => reader.diagnostics.push(limit),
    }
    let diagnostics = if DIAGNOSES { reader.take_diagnostics() } else { Vec::new() };
    reader.drawing.finish(original, &reader.source.includes.sources, &reader.directives.labels, diagnostics)
}

impl<'a> Reader<'a> {
    /// An error is a limit, which ends the reading.
    fn read_all(&mut self) -> Result<(), Diagnostic> {
        let mut stack = vec![Expansion { tokens: Vec::new(), read: 0, outer_conditionals: 0 }];
        while self.source.line(&mut stack[0].tokens)? {
            stack[0].read = 0;
            loop {
                let depth = stack.len() - 1;
                let top = &mut stack[depth];
                let rest = &top.tokens[top.read..];
                let Some((piece, after)) = next_piece(rest) else {
                    if depth == 0 {
                        break;
                    }
                    stack.pop();
                    continue;
                };
                top.read = top.tokens.len() - after.len();
                let outcome = self.directives.take(piece, &mut self.source)?;
                if !matches!(outcome, Outcome::Code) {
                    self.current.uneditable |= self.current.braced;
                }
                let span = || span_of(&rest[..rest.len() - after.len()]);
                match outcome {
                    Outcome::Code => self.take(piece),
                    Outcome::Done => {}
                    Outcome::Assemble => {
                        if let (Some(program), Piece::Statement(tokens)) = (&mut self.program, piece) {
                            program.directive(tokens, &self.source.includes.sources);
                        }
                    }
                    Outcome::Stop => return Ok(()),
                    Outcome::Report(diagnostic) => self.report([diagnostic]),
                    Outcome::LeaveMacro if depth == 0 => {
                        self.report([Diagnostic::error("bad-directive", span(), "`.exitm` is not in a macro")]);
                    }
                    Outcome::LeaveMacro => {
                        self.directives.conditionals.close_down_to(top.outer_conditionals);
                        stack.pop();
                    }
                    Outcome::Expand(_) if depth > MAX_NESTING => {
                        let message = format!(
                            "macros and includes nest more than {MAX_NESTING} deep, so the rest is not checked"
                        );
                        return Err(Diagnostic::error("limit", span(), message));
                    }
                    Outcome::Expand(tokens) => {
                        let outer_conditionals = self.directives.conditionals.depth();
                        stack.push(Expansion { tokens, read: 0, outer_conditionals });
                    }
                }
            }
        }
        Ok(())
    }

    fn end_of_input(&mut self) {
        self.abandon_open_packet(None);
        if !DIAGNOSES {
            return;
        }
        let mut diagnostics = self.flow_lint.finish();
        diagnostics.extend(self.directives.unclosed());
        if self.dialect == Dialect::Plain && !self.has_unknown_macro {
            diagnostics
                .extend(self.directives.labels.undefined(&self.directives.symbols, self.source.has_missing_include));
        }
        self.report(diagnostics);
    }

    /// All that was reported, in the order of the input.
    fn take_diagnostics(&mut self) -> Vec<Diagnostic> {
        let from_preprocessor = std::mem::take(&mut self.source.diagnostics);
        self.report(from_preprocessor);
        let sources = &self.source.includes.sources;
        let mut diagnostics: Vec<_> =
            self.diagnostics.drain(..).map(|diagnostic| sources.resolve(diagnostic)).collect();
        diagnostics.sort_by_key(|diagnostic| diagnostic.span().start);
        diagnostics
    }

    /// Text that is read several times, as a macro's body is, is reported once.
    fn report(&mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        if !DIAGNOSES {
            return;
        }
        for diagnostic in diagnostics {
            let spelling = self.source.includes.sources.spelling(diagnostic.span());
            if self.reported.insert((spelling, diagnostic.is_error())) {
                self.diagnostics.push(diagnostic);
            }
        }
    }

    fn label(&mut self, name: &[Token<'a>]) {
        if let Some(program) = &mut self.program {
            program.label(name, &self.source.includes.sources);
        }
        match self.directives.labels.define(name, &self.source.includes.sources) {
            Ok(true) => self.flow_lint.declared_label(),
            // A listing repeats its addresses in each section, and C makes `%=` differ in each statement.
            Err(duplicate) if self.dialect == Dialect::Plain => self.report([duplicate]),
            _ => {}
        }
        if self.current.braced {
            self.current.uneditable = true;
        } else {
            // In a listing, only the names of functions stand in angle brackets.
            let in_brackets = self.original.as_bytes().get(span_of(name).end as usize) == Some(&b'>');
            self.drawing.label(name, self.dialect == Dialect::Listing && !in_brackets);
        }
    }

    fn take(&mut self, piece: Piece<'_, 'a>) {
        match piece {
            Piece::Label(name) => self.label(name),
            Piece::Open(brace) => {
                self.abandon_open_packet(Some(brace.span));
                (self.current.span, self.current.braced, self.current.uneditable) = (brace.span, true, brace.expanded);
                self.current.directives_before = self.source.directive_count;
            }
            Piece::Close(tokens) if self.current.braced => {
                self.current.close = span_of(tokens);
                self.current.uneditable |=
                    tokens[0].expanded || self.source.directive_count > self.current.directives_before;
                self.current.span.end = self.current.span.end.max(self.current.close.end);
                match packet_flags(tokens) {
                    Ok(flags) => self.current.flags = flags,
                    Err(pending) => self.refuse(pending),
                }
                self.finish_packet();
            }
            Piece::Close(tokens) => {
                self.report([Diagnostic::error("unmatched-brace", tokens[0].span, "this `}` closes no packet")])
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
        self.has_unknown_macro |= !pending.diagnostic.is_error();
        self.pending_diagnostics.push(pending);
    }

    fn instruction(&mut self, tokens: &[Token<'a>]) {
        let scan_result = self.scanned.scan(tokens, Some(&self.directives.symbols));
        let has_missing_include = self.source.has_missing_include;
        let diagnoser = Diagnoser {
            tokens,
            scanned: &self.scanned,
            core: self.core,
            symbols: &self.directives.symbols,
            labels: &self.directives.labels,
            sources: &self.source.includes.sources,
            has_missing_include,
        };
        let verbatim = if self.dialect == Dialect::InlineC { Some(self.quote(span_of(tokens))) } else { None };
        let placeholder = || tokens.iter().find(|token| token.expanded && self.dialect == Dialect::InlineC);
        let pending = match scan_result.map(|()| parse::parse(&self.scanned, tokens, self.core)) {
            Ok(Ok(mut parsed)) => {
                if DIAGNOSES {
                    diagnoser.spelling_warnings(&parsed, &mut self.pending_diagnostics);
                }
                // A listing shows an extended number with `##`, and an extended target without.
                let has_target = isa::info(parsed.instr.op).extendable().is_some_and(|field| field.is_target);
                if parsed.instr.extended || has_target {
                    parsed.instr.extended |= std::mem::take(&mut self.extend_next);
                }
                self.current.uneditable |=
                    self.current.parsed.last().is_some_and(|last| last.span.end > parsed.span.start);
                self.drawing.instruction(tokens, verbatim, Some((&parsed, &self.scanned)));
                if DIAGNOSES {
                    self.record_targets(tokens, &parsed);
                }
                if let Some(program) = &mut self.program {
                    program.instruction(tokens, &parsed, &self.scanned, &self.source.includes.sources);
                }
                self.current.parsed.push(parsed);
                self.current.instrs.push(parsed.instr);
                return;
            }
            _ if !DIAGNOSES => {
                self.drawing.instruction(tokens, verbatim, None);
                self.current.unparsed += 1;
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

    /// Records the labels that an instruction uses, and what the flow lint needs to know of a branch or a loop.
    fn record_targets(&mut self, tokens: &[Token<'a>], parsed: &ParsedInstr) {
        let op = parsed.instr.real().op;
        let (info, labels) = (isa::info(op), &mut self.directives.labels);
        for operand in &self.scanned.operands {
            let OperandKind::Value(Value::Symbol | Value::Symbolic, _) = operand.kind else { continue };
            let backward = labels.record_uses(&tokens[operand.tokens.clone()]);
            if info.has(Attrs::BRANCHES) {
                self.current.backward_branch = self.current.backward_branch.or(backward);
            } else if info.kind == isa::Kind::Cr {
                self.current.sets_up_earlier_loop |= backward.is_some();
            }
        }
        if !info.has(Attrs::BRANCHES) {
            return;
        }
        if !info.has(Attrs::PREDICATED) {
            self.current.has_unconditional_jump |= !isa::ISA.flags(op).contains(OpFlags::CALL);
        } else if self.current.unhinted_jump.is_none() {
            let is_mnemonic =
                |token: &Token<'_>| ["jump", "jumpr", "dealloc_return"].iter().any(|word| token.is_word(word));
            let mnemonic = tokens.iter().position(is_mnemonic).filter(|at| !is_at(tokens, at + 1, b':'));
            self.current.unhinted_jump = mnemonic.map(|at| tokens[at].span);
        }
    }

    fn quote(&self, span: Span) -> &'a str {
        self.source.includes.sources.text(span)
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
        if self.current.unparsed == 0
            && let Some(last) = self.current.parsed.last()
        {
            self.current.span.end = self.current.span.end.max(last.span.end);
            pending = pending.with_fix("close it after its last instruction", false, vec![after(last.span, " }")]);
        }
        self.refuse(pending);
        self.finish_packet();
    }

    fn finish_packet(&mut self) {
        self.extend_next = false;
        let verdict = match self.current.unparsed {
            0 => Some(packet::lay_out(&self.current.instrs, self.current.flags, self.core)),
            _ => None,
        };
        self.drawing.packet(&self.current, verdict, self.core);
        let is_editable = self.can_edit();
        if let Some(program) = &mut self.program {
            program.packet(&self.current, is_editable, &self.source.includes.sources);
        }
        if DIAGNOSES {
            self.diagnose_packet(verdict);
        }
        let ParsedPacket { mut parsed, mut instrs, .. } = std::mem::take(&mut self.current);
        std::mem::swap(&mut instrs, &mut self.previous);
        parsed.clear();
        instrs.clear();
        (self.current.parsed, self.current.instrs) = (parsed, instrs);
    }

    /// `verdict` is None if an instruction could not be read.
    fn diagnose_packet(&mut self, verdict: Option<Result<Layout, Violation>>) {
        match verdict {
            Some(Ok(layout)) => lint::check(&self.current, &layout, self.core, &mut self.pending_diagnostics),
            Some(Err(violation)) => {
                let pending = self.explain(violation);
                self.pending_diagnostics.push(pending);
            }
            None => {}
        }
        let mut verifier = FixVerifier {
            packet: &self.current,
            errors: self.current.unparsed + usize::from(matches!(verdict, Some(Err(_)))),
            text: if self.can_edit() { Some(self.text) } else { None },
            defines: &mut self.source.defines,
            symbols: &self.directives.symbols,
            core: self.core,
        };
        if self.dialect != Dialect::Listing {
            self.flow_lint.packet(&mut verifier, self.pending_diagnostics.is_empty(), self.directives.labels.count);
        }
        let verified: Vec<_> = self.pending_diagnostics.drain(..).map(|pending| verifier.verify(pending)).collect();
        self.report(verified);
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
            let instrs: Vec<Instr> = self.current.instrs.iter().map(small).collect();
            if packet::lay_out(&instrs, self.current.flags, self.core).is_ok() {
                return not_checked(span, self.quote(span).trim_start_matches('#'));
            }
        }
        let names = if self.dialect == Dialect::InlineC { Some(self.original) } else { None };
        let diagnostic = explain::violation(violation, &self.current, self.core, names);
        if self.can_edit() {
            fixes::for_violation(
                diagnostic,
                violation,
                &self.current,
                &self.previous,
                self.core,
                self.text,
                self.original,
            )
        } else {
            diagnostic.into()
        }
    }

    /// Only the input is edited, and never a file that it includes.
    fn can_edit(&self) -> bool {
        self.dialect == Dialect::Plain
            && !self.current.uneditable
            && self.current.span.end as usize <= self.text.len()
            && self.current.span.bytes().len() <= fixes::MAX_PACKET_BYTES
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
pub(super) fn packet_flags(tokens: &[Token<'_>]) -> Result<PacketFlags, PendingDiagnostic> {
    let mut flags = PacketFlags::default();
    for option in tokens[1..].chunks_exact(2) {
        match &*option[1].text.to_ascii_lowercase() {
            "endloop0" => flags.endloop0 = true,
            "endloop1" => flags.endloop1 = true,
            "endloop01" => (flags.endloop0, flags.endloop1) = (true, true),
            // llvm-mc accepts this, and encodes nothing for it.
            "mem_no_order" => {}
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
