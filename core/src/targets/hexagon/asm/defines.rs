//! The macros of the C preprocessor.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use typed_arena::Arena;

use super::lexer::{Kind, Token, is_at, span_of, spell, tokens_of};
use crate::diagnostics::{Diagnostic, Span};
use crate::targets::hexagon::isa::Core;
use crate::targets::hexagon::packet::slot_count;

/// How deep macros and includes may nest, of either kind.
pub(super) const MAX_NESTING: usize = 100;

/// How many tokens macros may make in all: this many, and `TOKENS_PER_BYTE` for each byte of the input. One use of a
/// macro may make no more than this many.
const MAX_TOKENS: usize = 2_000_000;
const TOKENS_PER_BYTE: usize = 4;

/// The macros that do not depend on the core. The bodies of the first two are made when they are used.
#[rustfmt::skip]
const BUILTINS: &[&str] = &[
    "__LINE__", "__COUNTER__", "__has_include __has_include", "__ASSEMBLER__ 1", "__ELF__ 1", "__hexagon__ 1",
    "__qdsp6__ 1", "__clang__ 1", "__clang_major__ 22", "__llvm__ 1", "__GNUC__ 4", "__GNUC_MINOR__ 2", "__STDC__ 1",
    "__ILP32__ 1", "__LITTLE_ENDIAN__ 1", "__ORDER_LITTLE_ENDIAN__ 1234", "__ORDER_BIG_ENDIAN__ 4321",
    "__BYTE_ORDER__ 1234", "__CHAR_BIT__ 8", "__SIZEOF_INT__ 4", "__SIZEOF_LONG__ 4", "__SIZEOF_POINTER__ 4",
    "__USER_LABEL_PREFIX__",
];

struct Macro<'a> {
    /// None for an object-like macro.
    parameters: Option<FxHashMap<&'a str, usize>>,
    variadic: bool,
    body: Vec<Token<'a>>,
}

pub(super) struct Defines<'a> {
    pub arena: &'a Arena<u8>,
    defined: FxHashMap<&'a str, Rc<Macro<'a>>>,
    /// The macros that are being expanded, which are not expanded again.
    open: Vec<&'a str>,
    tokens_left: usize,
    /// The core whose built-in macros are still to be defined.
    builtins_for: Option<Core>,
    /// For `__LINE__`.
    pub line: usize,
    /// For `__COUNTER__`.
    counter: usize,
}

impl<'a> Defines<'a> {
    /// `command_line` holds what follows each `-D`.
    pub fn new(arena: &'a Arena<u8>, input: &str, core: Core, command_line: &[String]) -> Self {
        let mut defines = Defines {
            arena,
            defined: FxHashMap::default(),
            open: Vec::new(),
            tokens_left: MAX_TOKENS.saturating_add(input.len().saturating_mul(TOKENS_PER_BYTE)),
            builtins_for: Some(core),
            line: 1,
            counter: 0,
        };
        // Looking up every word is not worth it if the text cannot mention a built-in macro.
        if !command_line.is_empty() || memchr::memmem::find(input.as_bytes(), b"__").is_some() {
            defines.define_builtins();
        }
        for definition in command_line {
            let (name, value) = definition.split_once('=').unwrap_or((definition, "1"));
            defines.define_text(&format!("{name} {value}"));
        }
        defines
    }

    /// Defines what clang does, unless that has been done.
    pub fn define_builtins(&mut self) {
        let Some(core) = self.builtins_for.take() else { return };
        let (version, name) = (core.version(), core.name().trim_start_matches("hexagon").to_uppercase());
        for definition in BUILTINS {
            self.define_text(definition);
        }
        self.define_text(&format!("__HEXAGON_ARCH__ {version}"));
        self.define_text(&format!("__HEXAGON_{name}__ 1"));
        self.define_text(&format!("__HEXAGON_PHYSICAL_SLOTS__ {}", slot_count(core)));
        if core.full_size().is_some() {
            self.define_text("__HEXAGON_AUDIO__ 1");
        }
        if core.hvx {
            self.define_text("__HVX__ 1");
            self.define_text("__HVX_LENGTH__ 128");
            self.define_text(&format!("__HVX_ARCH__ {version}"));
        }
    }

    /// The tokens of a number.
    pub fn number(&self, value: i64) -> Vec<Token<'a>> {
        tokens_of(self.arena.alloc_str(itoa::Buffer::new().format(value)))
    }

    pub fn has(&self, name: &str) -> bool {
        self.defined.contains_key(name)
    }

    pub fn undefine(&mut self, name: &str) {
        self.defined.remove(name);
    }

    /// From text such as `NAME 1`.
    pub fn define_text(&mut self, text: &str) {
        self.define(&tokens_of(self.arena.alloc_str(text)));
    }

    /// From the tokens after `#define`. False if they are malformed.
    pub fn define(&mut self, tokens: &[Token<'a>]) -> bool {
        let [name @ Token { kind: Kind::Word, .. }, rest @ ..] = tokens else { return false };
        let mut definition = Macro { parameters: None, variadic: false, body: rest.to_vec() };
        if rest.first().is_some_and(|open| open.is(b'(') && !open.spaced) {
            let Some(close) = rest.iter().position(|token| token.is(b')')) else { return false };
            let list = rest[1..close].split(|token| token.is(b',')).filter_map(|parameter| parameter.first());
            let names = list.map(|first| if first.is(b'.') { "__VA_ARGS__" } else { first.text });
            definition = Macro {
                parameters: Some(names.zip(0..).collect()),
                variadic: rest[close - 1].is(b'.'),
                body: rest[close + 1..].to_vec(),
            };
        }
        self.defined.insert(name.text, Rc::new(definition));
        true
    }

    /// Whether a line uses any macro.
    pub fn occur_in(&self, tokens: &[Token<'a>]) -> bool {
        !self.defined.is_empty() && tokens.iter().any(|token| token.kind == Kind::Word && self.has(token.text))
    }

    pub fn takes_arguments(&self, name: &str) -> bool {
        self.defined.get(name).is_some_and(|found| found.parameters.is_some())
    }

    /// Counts tokens against the limit.
    pub fn spend(&mut self, tokens: usize, span: Span) -> Result<(), Diagnostic> {
        self.tokens_left = self.tokens_left.saturating_sub(tokens);
        self.check_size(tokens, span)
    }

    /// An error if one use of a macro may not make this many tokens.
    pub fn check_size(&self, tokens: usize, span: Span) -> Result<(), Diagnostic> {
        if self.tokens_left > 0 && tokens <= MAX_TOKENS {
            return Ok(());
        }
        let limit = format!("the limit is {MAX_TOKENS} tokens, and {TOKENS_PER_BYTE} more for each byte of the input");
        Err(Diagnostic::error("limit", span, "macros make too much text, so the rest is not checked").with_note(limit))
    }

    pub fn expand(&mut self, tokens: &[Token<'a>]) -> Result<Vec<Token<'a>>, Diagnostic> {
        let mut out = Vec::with_capacity(tokens.len());
        self.open.clear();
        self.expand_into(tokens, &mut out, 0)?;
        Ok(out)
    }

    fn expand_into(
        &mut self,
        mut tokens: &[Token<'a>],
        out: &mut Vec<Token<'a>>,
        depth: usize,
    ) -> Result<(), Diagnostic> {
        while let [token, rest @ ..] = tokens {
            out.push(*token);
            tokens = rest;
            // What a macro ends in may be the name of another, whose arguments follow.
            let mut first = true;
            while let Some(&name) = out.last().filter(|last| last.kind == Kind::Word && !self.open.contains(&last.text))
                && let Some(found) = self.defined.get(name.text).cloned()
                && (if found.parameters.is_some() { is_at(tokens, 0, b'(') } else { first })
            {
                if depth > MAX_NESTING {
                    return Err(too_deep(name.span));
                }
                let (arguments, length) = match &found.parameters {
                    Some(parameters) => arguments(tokens, parameters.len(), found.variadic),
                    None => (Vec::new(), 0),
                };
                self.spend(length + 1, name.span)?;
                let use_span = span_of(&[name, tokens[..length].last().copied().unwrap_or(name)]);
                tokens = &tokens[length..];
                out.pop();
                let mut body = match self.varying_builtin(name.text) {
                    Some(value) => vec![Token { span: use_span, expanded: true, ..self.number(value as i64)[0] }],
                    None => self.substitute(&found, &arguments, use_span, depth)?,
                };
                if let Some(start) = body.first_mut() {
                    start.spaced = name.spaced;
                }
                self.open.push(name.text);
                self.expand_into(&body, out, depth + 1)?;
                self.open.pop();
                self.check_size(out.len(), use_span)?;
                first = false;
            }
        }
        Ok(())
    }

    fn varying_builtin(&mut self, name: &str) -> Option<usize> {
        match name {
            "__LINE__" => Some(self.line),
            "__COUNTER__" => {
                self.counter += 1;
                Some(self.counter - 1)
            }
            _ => None,
        }
    }

    /// The body with the arguments in it, after `#` and `##`.
    fn substitute(
        &mut self,
        found: &Macro<'a>,
        arguments: &[&[Token<'a>]],
        use_span: Span,
        depth: usize,
    ) -> Result<Vec<Token<'a>>, Diagnostic> {
        let argument = |token: &Token<'a>| {
            Some(arguments.get(*found.parameters.as_ref()?.get(token.text)?).copied().unwrap_or(&[]))
        };
        let body = &found.body;
        let pastes_at =
            |at: usize| is_at(body, at, b'#') && body.get(at + 1).is_some_and(|next| next.is(b'#') && !next.spaced);
        let mut out: Vec<Token<'a>> = Vec::new();
        let (mut at, mut pasting) = (0, false);
        while let Some(token) = body.get(at) {
            if pastes_at(at) {
                (at, pasting) = (at + 2, true);
                continue;
            }
            let start = out.len();
            let own = Token { span: use_span, expanded: true, ..*token };
            at += 1;
            if token.is(b'#')
                && let Some(quoted) = body.get(at).and_then(argument)
            {
                let text = self.arena.alloc_str(&format!("{:?}", spell(quoted)));
                self.spend(text.len(), use_span)?;
                out.push(Token { kind: Kind::String, text, ..own });
                at += 1;
            } else {
                match argument(token) {
                    // In `, ## __VA_ARGS__`, the comma goes if there are no such arguments.
                    Some([]) if pasting && found.variadic && out.last().is_some_and(|last| last.is(b',')) => {
                        out.pop();
                    }
                    Some(given) if pasting || pastes_at(at) => out.extend_from_slice(given),
                    Some(given) => self.expand_into(given, &mut out, depth + 1)?,
                    None => out.push(own),
                }
            }
            self.spend(out.len().saturating_sub(start) + 1, use_span)?;
            if let Some(first) = out.get_mut(start) {
                first.spaced = token.spaced && !pasting;
            }
            if std::mem::take(&mut pasting) {
                self.paste(&mut out, start)?;
            }
        }
        Ok(out)
    }

    /// Makes one token of the one at `at` and the one before, if they are words or numbers.
    pub fn paste(&mut self, tokens: &mut Vec<Token<'a>>, at: usize) -> Result<(), Diagnostic> {
        if let Some([left, right]) = at.checked_sub(1).and_then(|before| tokens.get_mut(before..=at))
            && left.is_alphanumeric()
            && right.is_alphanumeric()
        {
            self.spend(left.text.len() + right.text.len(), left.span)?;
            left.text = self.arena.alloc_str(&[left.text, right.text].concat());
            left.expanded = true;
            tokens.remove(at);
        }
        Ok(())
    }
}

fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::error("limit", span, format!("macros nest more than {MAX_NESTING} deep, so the rest is not checked"))
}

/// The arguments in the parentheses that start `tokens`, and how many tokens that is in all.
fn arguments<'t, 'a>(tokens: &'t [Token<'a>], count: usize, variadic: bool) -> (Vec<&'t [Token<'a>]>, usize) {
    let (mut found, mut start, mut depth) = (Vec::new(), 1, 0);
    for (at, token) in tokens.iter().enumerate() {
        depth += i32::from(token.is(b'(')) - i32::from(token.is(b')'));
        if depth == 0 || depth == 1 && token.is(b',') && !(variadic && found.len() + 1 >= count) {
            found.push(&tokens[std::mem::replace(&mut start, at + 1)..at]);
        }
        if depth == 0 {
            return (found, at + 1);
        }
    }
    found.push(&tokens[start..]);
    (found, tokens.len())
}
