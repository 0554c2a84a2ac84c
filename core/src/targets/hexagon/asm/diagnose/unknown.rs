//! Diagnoses an instruction whose shape no opcode has.

use super::{Diagnoser, not_checked};
use crate::diagnostics::{Diagnostic, Span};
use crate::targets::hexagon::asm::fixes::{PendingDiagnostic, after, before};
use crate::targets::hexagon::asm::forms::register_named;
use crate::targets::hexagon::asm::lexer::{Kind, Token, is_at, name_length, span_of, spell};
use crate::targets::hexagon::asm::{nearest, words};

/// Only this many words of a statement are tried for a repair.
const MAX_REPAIRED_TOKENS: usize = 24;
const MAX_CORRECTIONS: usize = 6;

impl Diagnoser<'_, '_> {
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
}
