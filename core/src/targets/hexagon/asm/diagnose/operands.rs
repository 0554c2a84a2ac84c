//! Diagnoses an instruction of a known shape whose operands fit none of its opcodes.

use super::{Diagnoser, not_checked};
use crate::diagnostics::{Diagnostic, Span};
use crate::mir::Opcode;
use crate::targets::hexagon::asm::expr::Value;
use crate::targets::hexagon::asm::fixes::{PendingDiagnostic, before};
use crate::targets::hexagon::asm::forms::{FORMS, Form, OperandKind, OperandPattern};
use crate::targets::hexagon::asm::lexer::{Kind, span_of, spell};
use crate::targets::hexagon::asm::parse::{ImmediateError, MatchError, is_gp_relative};
use crate::targets::hexagon::asm::words;
use crate::targets::hexagon::isa::{self, Attrs, Immediate, Reach, op};

/// The size of an HVX vector.
const VECTOR_BYTES: i64 = 128;

impl Diagnoser<'_, '_> {
    /// Some forms have its shape, and of those `form` comes closest.
    pub fn mismatch(&self, form: &Form, mismatch: MatchError) -> PendingDiagnostic {
        let pending = self.explain_mismatch(form, mismatch);
        let is_about_operands =
            matches!(mismatch, MatchError::Operand { .. } | MatchError::Number { error: ImmediateError::Range, .. });
        if is_about_operands
            && pending.diagnostic.is_error()
            && let Some(equivalent) = self.equivalent()
        {
            return self.with_equivalent(pending.diagnostic, equivalent);
        }
        pending
    }

    fn explain_mismatch(&self, form: &Form, mismatch: MatchError) -> PendingDiagnostic {
        let of_form =
            |diagnostic: Diagnostic| diagnostic.with_note(format!("the form is `{}`", words::syntax(form.op)));
        let quoted = |at: usize| (span_of(self.operand(at)), spell(self.operand(at)));
        match mismatch {
            MatchError::Operand { .. }
                if self.has_missing_include
                    && let Some(at) = self.name_for_a_fixed_number() =>
            {
                let (span, text) = quoted(at);
                not_checked(span, text.trim_start_matches('#'))
            }
            MatchError::Operand { at, count } => {
                let ((span, text), wanted) = (quoted(at), self.kinds_wanted(form, at, count));
                let diagnostic = Diagnostic::error("wrong-operand", span, format!("expected {wanted}, found `{text}`"));
                diagnostic.help(format!("the nearest real form is `{}`", words::syntax(form.op))).into()
            }
            MatchError::Tied { at, first } => {
                let ((span, text), (first_span, first_text)) = (quoted(at), quoted(first));
                let diagnostic = Diagnostic::error(
                    "wrong-operand",
                    span,
                    format!("`{text}` must be the same register as `{first_text}`"),
                );
                of_form(diagnostic.label(first_span, "the instruction has one field for both")).into()
            }
            MatchError::Number { at, field, error } => self.bad_number(form, at, field, error),
            MatchError::RegisterTooNew { at } => {
                let (span, text) = quoted(at);
                self.other_core(span, &format!("`{text}`"), "v62 and later")
            }
            MatchError::Unavailable if isa::info(form.op).has(Attrs::HVX) && !self.core.hvx => {
                let diagnostic = Diagnostic::error(
                    "needs-hvx",
                    span_of(self.tokens),
                    "this instruction needs HVX, which is switched off",
                );
                diagnostic.with_note(format!("it is in the HVX of {}", words::cores_with(form.op))).into()
            }
            MatchError::Unavailable if form.op == op::J2_trap1 => {
                self.other_core(span_of(self.tokens), "`trap1` with a register", "v65 and later")
            }
            MatchError::Unavailable => {
                let name = self
                    .plain_tokens()
                    .map(|(_, token)| token)
                    .find(|token| token.kind == Kind::Word && token.text.len() > 3);
                let alone = FORMS
                    .values()
                    .flatten()
                    .filter(|other| name.is_some_and(|name| isa::syntax(other.op).contains(name.text)))
                    .all(|other| !self.core.has(other.op));
                let what = match name {
                    Some(name) if alone => name.text.to_owned(),
                    _ => words::syntax(form.op),
                };
                self.other_core(span_of(self.tokens), &format!("`{what}`"), &words::cores_with(form.op))
            }
        }
    }

    fn other_core(&self, span: Span, what: &str, cores: &str) -> PendingDiagnostic {
        let need = cores.replace(" and ", " or ");
        let diagnostic = Diagnostic::error(
            "other-core",
            span,
            format!("{what} needs {need}, and the core is {}", words::core(self.core)),
        );
        diagnostic.help("choose a core that has it, or do without it").into()
    }

    /// What the forms that come as close as `form` take for that operand.
    fn kinds_wanted(&self, form: &Form, at: usize, count: usize) -> String {
        let fits = |other: &Form, index: usize| other.operands[index].admits(self.scanned.operands[index].kind);
        let as_close = |other: &&Form| {
            !fits(other, at) && (0..other.operands.len()).filter(|&index| !fits(other, index)).count() == count
        };
        let alternatives = FORMS
            .get(&self.scanned.shape[..])
            .into_iter()
            .flatten()
            .filter(|other| self.core.has(other.op))
            .filter(as_close);
        let mut kinds: Vec<String> = Vec::new();
        for other in std::iter::once(form).chain(alternatives) {
            let kind = match other.operands[at] {
                OperandPattern::Register(_, class) => words::class(class).to_owned(),
                OperandPattern::Value(_) => "a number".to_owned(),
                OperandPattern::FixedRegister(reg) => format!("`{}`", isa::reg_text(reg)),
                OperandPattern::FixedNumber(number) => format!("`#{number}`"),
            };
            if !kinds.contains(&kind) {
                kinds.push(kind);
            }
        }
        words::list(kinds.iter().take(3), "or")
    }

    fn bad_number(&self, form: &Form, at: usize, field: &Immediate, reason: ImmediateError) -> PendingDiagnostic {
        let tokens = self.operand(at);
        let (span, text, range) = (span_of(tokens), spell(tokens), words::range(field));
        let OperandKind::Value(value, hashes) = self.scanned.operands[at].kind else { return self.unknown() };
        let error = |code, message: String| {
            Diagnostic::error(code, span, message).with_note(format!("the form is `{}`", words::syntax(form.op)))
        };
        let extend = |pending: PendingDiagnostic| match hashes {
            1 if field.reach != Reach::Fixed => pending.with_fix(
                format!("write `#{text}`, which takes a constant extender"),
                false,
                vec![before(span, "#")],
            ),
            _ => pending,
        };
        match (reason, value) {
            (ImmediateError::Misaligned, Value::Number(number)) => {
                let (step, below) = (i64::from(field.step), number & -i64::from(field.step));
                let diagnostic = error("misaligned", format!("`{text}` is not a multiple of {step}"))
                    .label(span, format!("the instruction holds this number divided by {step}"));
                let diagnostic = if field.reach == Reach::Fixed {
                    diagnostic
                } else {
                    diagnostic.with_note(format!("llvm-mc accepts this, and encodes {below} without a word"))
                };
                let hashes = "#".repeat(hashes.into());
                let mut pending = PendingDiagnostic::from(diagnostic);
                for aligned in [below, below + step] {
                    let text = format!("{hashes}{aligned}");
                    pending = pending.with_fix(format!("write `{text}`"), false, vec![(span, text)]);
                }
                extend(pending)
            }
            (ImmediateError::Huge, _) if form.op == op::TFRI64_V4 => {
                error("out-of-range", format!("`{text}` has more than 40 bits"))
                    .help("set each half of the pair by itself")
                    .into()
            }
            (ImmediateError::Huge, _) => error("out-of-range", format!("`{text}` has more than 32 bits")).into(),
            (ImmediateError::NotExtendable, _) => {
                let diagnostic = error("not-extendable", "this operand cannot take a constant extender".to_owned());
                let diagnostic =
                    if field.is_target { diagnostic } else { diagnostic.label(span, format!("takes {range}")) };
                PendingDiagnostic::from(diagnostic).with_fix(
                    "write one `#`",
                    !field.is_target,
                    vec![(tokens[0].span, String::new())],
                )
            }
            (ImmediateError::Range, Value::Number(number)) if counts_vectors(form.op) => {
                let diagnostic =
                    error("out-of-range", format!("`{text}` does not fit: this offset counts vectors, not bytes"))
                        .label(span, format!("takes {range}"));
                if number % VECTOR_BYTES != 0 {
                    return diagnostic
                        .help("add the offset to the base register; `vmemu` takes an unaligned address")
                        .into();
                }
                let vectors = format!("#{}", number / VECTOR_BYTES);
                let diagnostic =
                    diagnostic.help(format!("{number} bytes are `{vectors}`, since a vector has {VECTOR_BYTES}"));
                PendingDiagnostic::from(diagnostic).with_fix(format!("write `{vectors}`"), false, vec![(span, vectors)])
            }
            (ImmediateError::Symbol, _) if self.has_missing_include => not_checked(span, text.trim_start_matches('#')),
            (ImmediateError::Symbol, _)
                if text.contains(|letter: char| letter.is_ascii_uppercase()) && !text.contains('.') =>
            {
                not_checked(span, text.trim_start_matches('#'))
            }
            (ImmediateError::Symbol, _) => error(
                "out-of-range",
                format!("`{}` has no value yet, and this operand cannot wait for one", text.trim_start_matches('#')),
            )
            .label(span, format!("takes {range}"))
            .help("define it with `.set` before this line")
            .into(),
            _ => {
                let is = match value {
                    Value::Number(number) if text.trim_start_matches('#') != number.to_string() => {
                        format!(" is {number}, which")
                    }
                    _ => String::new(),
                };
                let diagnostic = error("out-of-range", format!("`{text}`{is} does not fit this operand"))
                    .label(span, format!("takes {range}"));
                if is_gp_relative(form.op, field, hashes) {
                    extend(diagnostic.with_note("with one `#`, this is an offset from `gp`").into())
                } else {
                    extend(diagnostic.into())
                }
            }
        }
    }

    /// An unknown name that stands where a form has a fixed number, as in `v0 = #ZERO`, while all else fits that form.
    fn name_for_a_fixed_number(&self) -> Option<usize> {
        let operands = &self.scanned.operands;
        let is_name = |at: usize| matches!(operands[at].kind, OperandKind::Value(Value::Symbol | Value::Symbolic, _));
        for form in FORMS.get(&self.scanned.shape[..])? {
            let mut unfit = (0..operands.len()).filter(|&at| !form.operands[at].admits(operands[at].kind));
            if unfit.clone().all(is_name) {
                return unfit.next();
            }
        }
        None
    }
}

/// Whether the opcode's immediate is the offset of a vector load or store.
fn counts_vectors(op: Opcode) -> bool {
    isa::info(op).has(Attrs::HVX) && isa::info(op).has(Attrs::LOADS | Attrs::STORES)
}
