//! The C preprocessor, as far as assembly needs it. Tokens keep their places in the original text.

use typed_arena::Arena;

use super::conditionals::{Conditionals, Step};
use super::defines::Defines;
use super::expr::{self, Language, Value};
use super::lexer::{Kind, Lexer, Token, is_at, span_of, spell};
use crate::diagnostics::{Diagnostic, Span};
use crate::targets::hexagon::isa::Core;

const DIRECTIVES: [&str; 13] = [
    "define",
    "undef",
    "if",
    "ifdef",
    "ifndef",
    "elif",
    "elifdef",
    "elifndef",
    "else",
    "endif",
    "include",
    "include_next",
    "error",
];

pub(super) struct Preprocessor<'a> {
    lexer: Lexer<'a>,
    pub macros: Defines<'a>,
    conditionals: Conditionals,
    /// Definitions that take effect at a place in the text, last first.
    scheduled: Vec<(usize, String)>,
    /// Where the last directive is.
    pub last_directive: u32,
    /// Whether names may be defined in a file that we do not have.
    pub has_missing_include: bool,
}

impl<'a> Preprocessor<'a> {
    pub fn new(text: &'a str, arena: &'a Arena<u8>, core: Core, mut scheduled: Vec<(usize, String)>) -> Self {
        let mut macros = Defines::new(arena, text.len());
        // Looking up every word is not worth it if the text cannot mention these.
        if memchr::memmem::find(text.as_bytes(), b"__").is_some() {
            predefined(core).iter().for_each(|definition| macros.define_text(definition));
        }
        scheduled.reverse();
        let conditionals = Conditionals::default();
        Preprocessor {
            lexer: Lexer::new(text),
            macros,
            conditionals,
            scheduled,
            last_directive: 0,
            has_missing_include: false,
        }
    }

    /// Puts the next line into `tokens`. False at the end of the text; an error if a limit is reached.
    pub fn line(&mut self, tokens: &mut Vec<Token<'a>>, diagnostics: &mut Vec<Diagnostic>) -> Result<bool, Diagnostic> {
        loop {
            tokens.clear();
            let directive = self.lexer.directive_ahead();
            // Any other line that starts with `#` is a comment.
            if directive.is_some_and(|name| !DIRECTIVES.contains(&name)) {
                self.lexer.skip_line();
                continue;
            }
            if !self.lexer.line(tokens) {
                diagnostics.extend(
                    self.lexer
                        .open_comment
                        .map(|span| Diagnostic::error("bad-directive", span, "this comment is never closed")),
                );
                diagnostics.extend(self.conditionals.unclosed());
                return Ok(false);
            }
            if let (Some(name), [hash, _, ..]) = (directive, &tokens[..]) {
                self.last_directive = hash.span.start;
                diagnostics.extend(self.directive(name, tokens)?);
            } else if self.conditionals.active() {
                break;
            }
        }
        while let Some((_, definition)) = self.scheduled.pop_if(|(offset, _)| *offset < self.lexer.offset()) {
            self.macros.define_text(&definition);
        }
        if self.macros.occur_in(tokens) {
            self.complete_arguments(tokens);
            *tokens = self.macros.expand(tokens)?;
        }
        Ok(true)
    }

    /// Reads on while the arguments of a macro are open.
    fn complete_arguments(&mut self, tokens: &mut Vec<Token<'a>>) {
        let (mut at, mut depth) = (1, 0);
        while at < tokens.len() || depth > 0 && self.lexer.directive_ahead().is_none() && self.lexer.line(tokens) {
            let Some(token) = tokens.get(at) else { continue };
            if token.is(b'(') && (depth > 0 || self.macros.takes_arguments(tokens[at - 1].text)) {
                depth += 1;
            } else if token.is(b')') && depth > 0 {
                depth -= 1;
            }
            at += 1;
        }
    }

    fn directive(&mut self, name: &str, line: &[Token<'a>]) -> Result<Option<Diagnostic>, Diagnostic> {
        let (span, rest) = (span_of(line), &line[2..]);
        let step = match name {
            "if" | "ifdef" | "ifndef" => Step::If,
            "elif" | "elifdef" | "elifndef" | "else" => Step::Else,
            "endif" => Step::End,
            _ if self.conditionals.active() => return Ok(self.plain_directive(name, line)),
            _ => return Ok(None),
        };
        let defined = rest.first().is_some_and(|name| self.macros.has(name.text));
        let holds = match name {
            "if" | "elif" if self.conditionals.asks(step) => self.condition(span, rest)?,
            _ if name.ends_with("ndef") => Ok(!defined),
            _ => Ok(defined || name == "else"),
        };
        // Without the preprocessor, a line such as `# if r0 is negative` is a comment.
        if holds.is_err() && line[1].spaced {
            return Ok(None);
        }
        let misplaced = self.conditionals.take(step, span, *holds.as_ref().unwrap_or(&false));
        Ok(holds.err().or(misplaced.filter(|_| !line[1].spaced)))
    }

    fn plain_directive(&mut self, name: &str, line: &[Token<'a>]) -> Option<Diagnostic> {
        let (span, rest) = (span_of(line), &line[2..]);
        match (name, rest) {
            ("define", _) if self.macros.define(rest) => None,
            ("define", _) => {
                Some(Diagnostic::error("bad-directive", span, "expected a name and its parameters after `#define`"))
            }
            ("undef", [name, ..]) => {
                self.macros.undefine(name.text);
                None
            }
            ("include" | "include_next", [first, ..]) if first.kind != Kind::Word || rest.len() == 1 => {
                Some(self.missing_file(span, rest))
            }
            // What `#error` complains of may well be defined in a missing file.
            ("error", _) if !self.has_missing_include && !line[1].spaced => {
                Some(Diagnostic::error("bad-directive", span, format!("the file stops here: {}", spell(rest))))
            }
            _ => None,
        }
    }

    pub fn missing_file(&mut self, span: Span, name: &[Token<'a>]) -> Diagnostic {
        self.has_missing_include = true;
        Diagnostic::note("missing-include", span, format!("cannot read {}, so its names are unknown", spell(name)))
            .help("paste the definitions that the code needs in place of this line")
    }

    /// The outer error ends the reading; the inner one is about this line.
    fn condition(&mut self, span: Span, tokens: &[Token<'a>]) -> Result<Result<bool, Diagnostic>, Diagnostic> {
        let mut plain = Vec::new();
        let mut at = 0;
        while let Some(&token) = tokens.get(at) {
            let parentheses = usize::from(is_at(tokens, at + 1, b'('));
            match tokens.get(at + 1 + parentheses).filter(|_| token.text == "defined") {
                Some(name) => {
                    plain.push(Token {
                        kind: Kind::Number,
                        text: if self.macros.has(name.text) { "1" } else { "0" },
                        ..token
                    });
                    at += 2 + 2 * parentheses;
                }
                None => {
                    plain.push(token);
                    at += 1;
                }
            }
        }
        let plain = self.macros.expand(&plain)?;
        Ok(expr::evaluate(&plain, span, Language::Preprocessor).and_then(|(value, length)| match plain.get(length) {
            Some(extra) => Err(Diagnostic::error(
                "bad-expression",
                extra.span,
                format!("expected an operator, found `{}`", extra.text),
            )),
            None => Ok(value != Value::Number(0)),
        }))
    }
}

/// What clang defines.
fn predefined(core: Core) -> Vec<String> {
    let version = core.version();
    let suffix = core.name().trim_start_matches("hexagon").to_uppercase();
    let mut definitions: Vec<String> =
        ["__ASSEMBLER__", "__ELF__", "__hexagon__", "__qdsp6__"].map(|name| format!("{name} 1")).into();
    definitions.extend([format!("__HEXAGON_ARCH__ {version}"), format!("__HEXAGON_{suffix}__ 1")]);
    if core.hvx {
        definitions.extend([
            "__HVX__ 1".to_owned(),
            "__HVX_LENGTH__ 128".to_owned(),
            format!("__HVX_ARCH__ {version}"),
        ]);
    }
    definitions
}
