//! Says what is wrong with one instruction.

use super::equivalents::{self, Equivalent, Relation};
use super::expr::{Symbols, Value};
use super::fixes::{PendingDiagnostic, after, before};
use super::forms::{FORMS, Form, OperandKind, OperandPattern, ScannedInstr, register_named};
use super::labels::Labels;
use super::lexer::{Kind, Token, is_at, name_length, span_of, spell};
use super::parse::{ImmediateError, MatchError, ParsedInstr, is_gp_relative};
use super::source_map::SourceMap;
use super::{nearest, words};
use crate::diagnostics::{Diagnostic, Span};
use crate::mir::Opcode;
use crate::targets::hexagon::isa::{self, Attrs, Core, Immediate, Reach, op};

/// The size of an HVX vector.
const VECTOR_BYTES: i64 = 128;
/// Only this many words of a statement are tried for a repair.
const MAX_REPAIRED_TOKENS: usize = 24;
const MAX_CORRECTIONS: usize = 6;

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

/// Whether the opcode's immediate is the offset of a vector load or store.
fn counts_vectors(op: Opcode) -> bool {
    isa::info(op).has(Attrs::HVX) && isa::info(op).has(Attrs::LOADS | Attrs::STORES)
}

impl Diagnoser<'_, '_> {
    fn operand(&self, at: usize) -> &[Token<'_>] {
        &self.tokens[self.scanned.operands[at].tokens.clone()]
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

    /// The tokens that are not a part of an operand, with their indices.
    fn plain_tokens(&self) -> impl Iterator<Item = (usize, &Token<'_>)> {
        let mut operands = self.scanned.operands.iter().peekable();
        self.tokens.iter().enumerate().filter(move |(at, _)| {
            while operands.next_if(|operand| operand.tokens.end <= *at).is_some() {}
            operands.peek().is_none_or(|operand| !operand.tokens.contains(at))
        })
    }

    /// No form has its shape.
    pub fn unknown(&self) -> PendingDiagnostic {
        let is_unknown = |token: &Token<'_>| token.kind == Kind::Word && !nearest::is_known(token.text);
        let span = span_of(self.tokens);
        let diagnostic = Diagnostic::error("unknown-instruction", span, "no instruction has this form");
        if let Some(pending) = self.bad_pair().or_else(|| self.stray_backslash()) {
            return pending;
        }
        if let Some(equivalent) = self.equivalent() {
            return self.with_equivalent(diagnostic, equivalent);
        }
        if let Some(string) = self.tokens.iter().find(|token| token.kind == Kind::String && token.expanded) {
            let diagnostic = Diagnostic::error(
                "bad-expression",
                string.span,
                format!("this macro makes the string {}", string.text),
            );
            return diagnostic
                .help("in a `#define`, `#` before a parameter quotes it; write `#(name)` for a number")
                .into();
        }
        if let Some((at, _)) = self.plain_tokens().find(|(_, token)| is_unknown(token)) {
            return self.unknown_word(at);
        }
        if self.has_missing_include
            && let Some(name) = self.word_in_place_of_a_macro()
        {
            return not_checked(name.span, name.text);
        }
        let mut pending = PendingDiagnostic::from(self.with_nearest(diagnostic, &[]));
        for (title, automatic, edit) in self.repairs() {
            pending = pending.with_fix(title, automatic, vec![edit]);
        }
        pending
    }

    /// A word of some instruction, such as `sgp` or `max`, that stands alone as an operand or starts a call.
    fn word_in_place_of_a_macro(&self) -> Option<&Token<'_>> {
        let is_assignment = self.scanned.shape.contains(&b'=');
        for (at, token) in self.plain_tokens() {
            let is_keyword =
                ["if", "jump", "jumpr", "call", "callr", "dealloc_return"].iter().any(|word| token.is_word(word));
            let is_suffix = at > 0 && (self.tokens[at - 1].is(b'.') || self.tokens[at - 1].is(b':'));
            let is_mnemonic =
                is_at(self.tokens, at + name_length(&self.tokens[at..]), b'(') && (at > 0 || is_assignment);
            if token.kind == Kind::Word && !is_keyword && !is_suffix && !is_mnemonic {
                return Some(token);
            }
        }
        None
    }

    fn stray_backslash(&self) -> Option<PendingDiagnostic> {
        let at = self.tokens.iter().position(|token| token.is(b'\\'))?;
        let reference = &self.tokens[at..=at + name_length(&self.tokens[at + 1..])];
        let message = format!("`{}` is not a parameter of a macro here", spell(reference));
        let diagnostic = Diagnostic::error("bad-expression", span_of(reference), message);
        Some(match reference {
            [_, name, rest @ ..] if !rest.is_empty() => {
                let help = format!("a dot belongs to the name; end the name with `\\{}\\(){}`", name.text, spell(rest));
                diagnostic.help(help).into()
            }
            _ => diagnostic.into(),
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

    fn with_nearest(&self, diagnostic: Diagnostic, corrections: &[&str]) -> Diagnostic {
        let Some(nearest) = nearest::form(self.scanned, corrections) else { return diagnostic };
        let mut differences = Vec::new();
        if !nearest.dropped.is_empty() {
            differences.push(format!("lacks {}", words::list(&nearest.dropped, "and")));
        }
        if !nearest.added.is_empty() {
            differences.push(format!("adds {}", words::list(&nearest.added, "and")));
        }
        let which = if differences.is_empty() { "" } else { ", which " };
        let form = words::syntax(nearest.form.op);
        diagnostic.help(format!("the nearest real form is `{form}`{which}{}", differences.join(" and ")))
    }

    /// Small insertions that often make a real instruction. Those that do not are dropped when they are verified.
    fn repairs(&self) -> Vec<(&'static str, bool, (Span, String))> {
        let mut repairs = Vec::new();
        for (at, token) in self.plain_tokens().take(MAX_REPAIRED_TOKENS) {
            let is_shift = at > 0
                && (self.tokens[at - 1].is(b'<') || self.tokens[at - 1].is(b'>'))
                && at > 2
                && self.tokens[at - 3].is(b':');
            if token.kind == Kind::Number && !is_shift {
                let start = if at > 0 && self.tokens[at - 1].is(b'-') { &self.tokens[at - 1] } else { token };
                repairs.push(("write `#` before the number", true, before(start.span, "#")));
            } else if ["jump", "jumpr", "dealloc_return"].iter().any(|word| token.is_word(word))
                && !is_at(self.tokens, at + 1, b':')
            {
                repairs.push(
                    if token.is_word("jump") && self.labels.backward_target(&self.tokens[at + 1..]).is_some() {
                        ("add the hint `:t`, since a backward jump is usually taken", true, after(token.span, ":t"))
                    } else {
                        ("add the hint `:nt`, for a branch that is seldom taken", true, after(token.span, ":nt"))
                    },
                );
            } else if token.is_word("vmem")
                && let Some(base) = self.tokens.get(at + 2)
            {
                repairs.push(("add the offset `+#0`", true, after(base.span, "+#0")));
            } else if token.is(b'-')
                && is_at(self.tokens, at + 1, b'#')
                && self.tokens.get(at + 2).is_some_and(Token::is_alphanumeric)
                && is_at(self.tokens, at + 3, b')')
            {
                repairs.push((
                    "add a negative offset",
                    true,
                    (token.span.to(self.tokens[at + 1].span), "+#-".to_owned()),
                ));
            }
        }
        if self.scanned.shape.starts_with(b"if(") && self.scanned.shape.contains(&b'@') {
            let compared = (0..self.scanned.operands.len().min(2)).map(|at| span_of(self.operand(at)));
            repairs.extend(compared.map(|span| ("compare the `.new` value", false, after(span, ".new"))));
        }
        repairs
    }

    /// Such as `r2:1`.
    fn bad_pair(&self) -> Option<PendingDiagnostic> {
        let pair = self.tokens.windows(3).find(|pair| {
            let is_register = pair[0].kind == Kind::Word && register_named(&[pair[0].text]).is_some();
            is_register
                && pair[1].is(b':')
                && pair[2].kind == Kind::Number
                && register_named(&[pair[0].text, ":", pair[2].text]).is_none()
        })?;
        let diagnostic =
            Diagnostic::error("wrong-operand", span_of(pair), format!("there is no register pair `{}`", spell(pair)));
        Some(
            diagnostic
                .with_note("a pair is an odd register and the even one below it, such as `r1:0` or `r3:2`")
                .into(),
        )
    }

    fn unknown_word(&self, at: usize) -> PendingDiagnostic {
        let Token { text: word, span, .. } = self.tokens[at];
        let (letter, number) = word.split_at(1);
        let last = match letter {
            "r" | "R" | "v" | "V" => Some(31),
            "p" | "P" | "q" | "Q" => Some(3),
            "m" | "M" => Some(1),
            _ => None,
        };
        if let Some(last) = last
            && number.parse::<u32>().is_ok()
            && !self.has_missing_include
        {
            let diagnostic = Diagnostic::error("wrong-operand", span, format!("there is no register `{word}`"));
            return diagnostic.with_note(format!("these registers go from `{letter}0` to `{letter}{last}`")).into();
        }

        let is_condition = at >= 2 && self.tokens[at - 1].is(b'.') && self.tokens[at - 2].text.contains("cmp");
        // A condition that is spelt almost alike tests something else.
        let similar = if is_condition && word.len() <= 3 { Vec::new() } else { nearest::words_like(word) };
        let is_call = is_at(self.tokens, at + 1, b'(');
        let is_suffix = at > 0 && (self.tokens[at - 1].is(b'.') || self.tokens[at - 1].is(b':'));
        let is_operand = !is_call && !is_suffix && self.tokens.len() > 1;
        // By custom the names of macros have capitals, and may be defined outside of what was pasted.
        let like_a_macro =
            word.contains(|letter: char| letter.is_ascii_uppercase()) && (is_operand || at == 0 && similar.is_empty());
        if self.has_missing_include || like_a_macro {
            return not_checked(span, word);
        }
        let diagnostic = Diagnostic::error(
            "unknown-instruction",
            span,
            format!("`{word}` is neither a register nor a part of any instruction"),
        );
        if word.starts_with("endloop") {
            return diagnostic.help(format!("write it after the closing brace of a packet: `{{ nop }}:{word}`")).into();
        }
        let mut pending = PendingDiagnostic::from(self.with_nearest(diagnostic, &similar));
        if is_operand {
            pending = pending.with_fix(format!("use the address of `{word}`"), false, vec![before(span, "##")]);
        }
        for known in similar.into_iter().take(MAX_CORRECTIONS) {
            pending = pending.with_fix(format!("write `{known}`"), false, vec![(span, known.to_owned())]);
        }
        pending
    }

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
