//! Says what is wrong with one instruction.

mod operands;
mod unknown;

use super::equivalents::{self, Equivalent, Relation};
use super::expr::{Symbols, Value};
use super::fixes::{PendingDiagnostic, after, before};
use super::forms::{OperandKind, ScannedInstr, register_named};
use super::labels::Labels;
use super::lexer::{Token, span_of};
use super::parse::{ParsedInstr, is_gp_relative};
use super::source_map::SourceMap;
use super::words;
use crate::diagnostics::{Diagnostic, Span};
use crate::targets::hexagon::isa::{self, Core};

/// An instruction, and what is needed to diagnose it.
pub(super) struct Diagnoser<'t, 'a> {
    pub tokens: &'t [Token<'a>],
    pub scanned: &'t ScannedInstr,
    pub core: Core,
    pub symbols: &'t Symbols,
    pub labels: &'t Labels,
    pub sources: &'t SourceMap<'a>,
    /// Whether any name might be defined in a file that we do not have.
    pub has_missing_include: bool,
}

pub(super) fn not_checked(span: Span, name: &str) -> PendingDiagnostic {
    let diagnostic =
        Diagnostic::note("not-checked", span, format!("this packet is not checked, because `{name}` is unknown"));
    diagnostic.help(format!("define `{name}`, or supply the file that does")).into()
}

impl Diagnoser<'_, '_> {
    fn operand(&self, at: usize) -> &[Token<'_>] {
        &self.tokens[self.scanned.operands[at].tokens.clone()]
    }

    /// The tokens that are not a part of an operand, with their indices.
    fn plain_tokens(&self) -> impl Iterator<Item = (usize, &Token<'_>)> {
        let mut operands = self.scanned.operands.iter().peekable();
        self.tokens.iter().enumerate().filter(move |(at, _)| {
            while operands.next_if(|operand| operand.tokens.end <= *at).is_some() {}
            operands.peek().is_none_or(|operand| !operand.tokens.contains(at))
        })
    }

    fn equivalent(&self) -> Option<Equivalent> {
        let source_text = |tokens: &[Token<'_>]| self.sources.text(span_of(tokens)).to_owned();
        let found = equivalents::find(self.tokens, self.scanned, self.symbols, self.core, &source_text)?;
        // A missing file may give the foreign mnemonic another meaning.
        if found.relation == Relation::Synonym && self.has_missing_include { None } else { Some(found) }
    }

    fn with_equivalent(&self, diagnostic: Diagnostic, equivalent: Equivalent) -> PendingDiagnostic {
        let Equivalent { relation, text, replacement } = equivalent;
        let help = match relation {
            Relation::Same => format!("`{text}` does the same"),
            Relation::Synonym => format!("Hexagon writes this as `{text}`"),
            Relation::Opposite => {
                return diagnostic
                    .help(format!("only the opposite exists: write `{text}`, and negate its result"))
                    .into();
            }
        };
        let title = format!("write `{replacement}`");
        let edit = (span_of(self.tokens), replacement);
        PendingDiagnostic::from(diagnostic.help(help)).with_fix(title, relation == Relation::Same, vec![edit])
    }

    /// Warns of what llvm-mc lets pass in the spelling of a legal instruction.
    pub fn spelling_warnings(&self, parsed: &ParsedInstr, pending_diagnostics: &mut Vec<PendingDiagnostic>) {
        if let Some(span) = self.scanned.bare_condition {
            let diagnostic = Diagnostic::warning("loose-syntax", span, "this condition has no parentheses");
            pending_diagnostics.push(PendingDiagnostic::from(diagnostic).with_fix(
                "add the parentheses",
                true,
                vec![before(span, "("), after(span, ")")],
            ));
        }
        if self.scanned.commas != parsed.commas {
            let diagnostic =
                Diagnostic::warning("loose-syntax", parsed.span, "this instruction has too many or too few commas");
            pending_diagnostics
                .push(diagnostic.with_note(format!("the form is `{}`", words::syntax(parsed.instr.op))).into());
        }
        for (at, operand) in self.scanned.operands.iter().enumerate() {
            let OperandKind::Value(value, hashes) = operand.kind else { continue };
            let (tokens, info) = (self.operand(at), isa::info(parsed.instr.op));
            if let (Value::Symbol, [name]) = (value, &tokens[hashes.into()..])
                && name.text.len() <= 3
                && register_named(&[name.text]).is_some()
            {
                let diagnostic = Diagnostic::warning(
                    "register-as-symbol",
                    name.span,
                    format!("`{}` is taken for a symbol here, not for the register", name.text),
                );
                let help = if hashes == 0 {
                    "write `jumpr` or `callr` to go to the address in a register"
                } else {
                    "leave out the `#` to mean the register"
                };
                pending_diagnostics.push(diagnostic.help(help).into());
            } else if hashes == 1
                && info.extendable().is_some_and(|field| is_gp_relative(parsed.instr.op, field, hashes))
            {
                let span = span_of(tokens);
                let diagnostic = Diagnostic::warning(
                    "gp-relative",
                    span,
                    "with one `#`, this is an offset from `gp` and not an address",
                );
                pending_diagnostics.push(
                    PendingDiagnostic::from(diagnostic).with_fix("say so", false, vec![before(span, "gp+")]).with_fix(
                        "make it an address",
                        false,
                        vec![before(span, "#")],
                    ),
                );
            }
        }
    }
}
