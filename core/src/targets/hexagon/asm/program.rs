//! The statements that are left of a text once its macros, conditionals and includes are resolved: what the assembler
//! and the repacker work on. Every span is one of the input.

use super::draw::Drawing;
use super::expr::Value;
use super::forms::{Operand, OperandKind, ScannedInstr};
use super::lexer::{Token, is_at, span_of, spell};
use super::parse::ParsedInstr;
use super::pasted::{Dialect, Prepared};
use super::reader::{self, ParsedPacket};
use super::source_map::SourceMap;
use crate::diagnostics::Span;
use crate::targets::hexagon::isa::{self, Attrs, Core, ISA, op};
use crate::targets::hexagon::packet::{Arg, Instr, PacketFlags};
use crate::targets::{AsmInput, AsmReview};

#[derive(Default)]
pub(crate) struct Program {
    /// A label or a directive between braces comes before its packet.
    pub statements: Vec<Statement>,
    /// The text is a disassembler's listing or C, in which assembly can be checked but means nothing alone.
    pub is_excerpt: bool,
    /// The instructions of the packet that is being read.
    open: Vec<WrittenInstr>,
}

pub(crate) enum Statement {
    Label(String, Span),
    Directive(String, Span),
    Packet(WrittenPacket),
}

pub(crate) struct WrittenPacket {
    pub span: Span,
    pub flags: PacketFlags,
    pub instrs: Vec<WrittenInstr>,
    /// Whether the input itself has its instructions, one after the other.
    pub is_editable: bool,
}

pub(crate) struct WrittenInstr {
    pub instr: Instr,
    pub span: Span,
    pub expressions: Vec<WrittenExpression>,
    pub suffixes: Suffixes,
}

/// The places at which an edit gives an instruction another form. Each holds the suffix, or is empty if there is none.
/// One is None if the instruction has no such place, or if a macro makes it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Suffixes {
    /// For `.new`, after the predicate and after the register that is stored.
    pub predicate: Option<Span>,
    pub stored: Option<Span>,
    /// For `:t` or `:nt`, which a branch with a `.new` predicate must have.
    pub hint: Option<Span>,
    /// For `.cur`.
    pub loaded: Option<Span>,
}

impl Suffixes {
    fn find(tokens: &[Token<'_>], scanned: &ScannedInstr, instr: &Instr) -> Suffixes {
        let info = isa::info(instr.real().op);
        let is_verbatim = |at: usize| tokens.get(at).is_none_or(|token| !token.expanded);
        let after = |at: usize, mark: u8| {
            let length = if is_at(tokens, at + 1, mark) { 2 } else { 0 };
            let end = tokens[at].span.end;
            let span = if length == 0 { Span::between(end, end) } else { span_of(tokens.get(at + 1..at + 3)?) };
            (is_verbatim(at.wrapping_sub(1)) && (at + 1..=at + 1 + length).all(is_verbatim)).then_some(span)
        };
        let after_register = |operand: Option<&Operand>, wanted: bool| match operand? {
            Operand { kind: OperandKind::Reg(_), tokens } if wanted && tokens.len() == 1 => after(tokens.start, b'.'),
            _ => None,
        };
        let is_mnemonic =
            |token: &Token<'_>| ["jump", "jumpr", "dealloc_return"].iter().any(|word| token.is_word(word));
        let mnemonic = tokens.iter().position(is_mnemonic).filter(|&at| !is_at(tokens, at + 1, b'('));
        let hint = if info.has(Attrs::BRANCHES) { mnemonic.and_then(|at| after(at, b':')) } else { None };
        let has_condition = info.predicate.is_some() && (hint.is_some() || !info.has(Attrs::BRANCHES));
        Suffixes {
            predicate: after_register(scanned.operands.first(), has_condition),
            stored: after_register(scanned.operands.last(), info.has(Attrs::STORES)),
            hint,
            loaded: after_register(scanned.operands.first(), info.has(Attrs::LOADS) && info.predicate.is_none()),
        }
    }
}

/// An operand that is [`Arg::Symbol`] in its instruction.
pub(crate) struct WrittenExpression {
    pub operand: u8,
    /// Without any `#`, `HI` or `LO`.
    pub text: String,
    pub half: Option<Half>,
    pub span: Span,
}

/// `#HI(x)` and `#LO(x)`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Half {
    High,
    Low,
}

impl Program {
    /// Checks the input as well. If the review has an error, statements may be missing or illegal.
    pub fn read(input: &AsmInput<'_>, core: Core) -> (Program, AsmReview) {
        let (prepared, options) = (Prepared::recognise(input.text), input.options);
        let mut program = Program { is_excerpt: prepared.dialect != Dialect::Plain, ..Program::default() };
        let drawing = Drawing::new(options.packets);
        let review =
            reader::read_into(Some(&mut program), input.source, prepared, core, &options.preprocessor, drawing);
        (program, review)
    }

    pub(super) fn label(&mut self, name: &[Token<'_>], sources: &SourceMap<'_>) {
        self.statements.push(Statement::Label(spell(name), sources.in_input(span_of(name))));
    }

    pub(super) fn directive(&mut self, tokens: &[Token<'_>], sources: &SourceMap<'_>) {
        self.statements.push(Statement::Directive(spell(tokens), sources.in_input(span_of(tokens))));
    }

    pub(super) fn instruction(
        &mut self,
        tokens: &[Token<'_>],
        parsed: &ParsedInstr,
        scanned: &ScannedInstr,
        sources: &SourceMap<'_>,
    ) {
        let mut instr = parsed.instr;
        let is_literal = matches!(instr.op, op::CONST32 | op::CONST64);
        let is_unknown = |&operand: &usize| {
            ISA.operands(parsed.instr.op)[operand].class.is_none() && parsed.instr.args[operand] == Arg::Symbol
        };
        let mut unknown = isa::pieces(instr.op).filter_map(|(_, operand)| operand).filter(is_unknown);
        let mut expressions = Vec::new();
        for written in &scanned.operands {
            let OperandKind::Value(value, hashes) = written.kind else { continue };
            match value {
                // An argument has no room for the upper half.
                Value::Number(number) if instr.op == op::TFRI64_V4 => {
                    let halves = [instr.args[0], Arg::Imm((number >> 32) as i32), Arg::Imm(number as i32)];
                    instr = Instr { extended: instr.extended, ..Instr::new(op::A4_combineii, halves) };
                }
                Value::Number(_) if !is_literal => {}
                _ => {
                    let Some(operand) = unknown.next() else { continue };
                    let own = &tokens[written.tokens.clone()];
                    let (half, rest) = match &own[hashes.into()..] {
                        [word, rest @ ..] if word.is_word("hi") && is_at(rest, 0, b'(') => (Some(Half::High), rest),
                        [word, rest @ ..] if word.is_word("lo") && is_at(rest, 0, b'(') => (Some(Half::Low), rest),
                        all => (None, all),
                    };
                    let span = sources.in_input(span_of(own));
                    expressions.push(WrittenExpression { operand: operand as u8, text: spell(rest), half, span });
                }
            }
        }
        let suffixes = Suffixes::find(tokens, scanned, &instr);
        self.open.push(WrittenInstr { instr, span: sources.in_input(parsed.span), expressions, suffixes });
    }

    /// `{}` is no packet, unless it ends a loop.
    pub(super) fn packet(&mut self, packet: &ParsedPacket, is_editable: bool, sources: &SourceMap<'_>) {
        let (instrs, flags) = (std::mem::take(&mut self.open), packet.flags);
        if !instrs.is_empty() || flags.ends_loop() {
            let span = sources.in_input(packet.span);
            self.statements.push(Statement::Packet(WrittenPacket { span, flags, instrs, is_editable }));
        }
    }
}
