//! Collects the blocks of `.macro`, `.rept`, `.irp` and `.irpc`, and expands them.

use std::cell::Cell;
use std::rc::Rc;

use super::arguments::{self, ArgumentReader, Parameter, after_comma};
use super::substitution::{self, Substitution};
use super::{Directive, Directives, Outcome, Tokens};
use crate::diagnostics::{Diagnostic, Span};
use crate::targets::hexagon::asm::lexer::{Token, span_of, tokens_of};
use crate::targets::hexagon::asm::preprocess::Preprocessor;
use crate::targets::hexagon::asm::source_map::Contents;
use crate::targets::hexagon::asm::statements::Piece;

pub(super) struct Macro<'a> {
    /// Its `.macro` directive.
    span: Span,
    parameters: Vec<Parameter<'a>>,
    body: Tokens<'a>,
    uses: Cell<usize>,
}

pub(super) struct Block<'a> {
    span: Span,
    /// `.macro` and `.endm` nest apart from the repetitions and their `.endr`.
    is_macro: bool,
    /// How many blocks of the same sort are open inside it.
    depth: usize,
    /// None if its directive had an error, so that the body is dropped.
    header: Option<Header<'a>>,
    body: Tokens<'a>,
}

enum Header<'a> {
    Macro(String, Vec<Parameter<'a>>),
    Repeat(usize),
    ForEach(String, Vec<Tokens<'a>>),
}

impl Block<'_> {
    pub fn unclosed(&self) -> Diagnostic {
        let end = if self.is_macro { ".endm" } else { ".endr" };
        Diagnostic::error("bad-directive", self.span, format!("this block is never closed by `{end}`"))
    }
}

impl<'a> Directives<'a> {
    fn argument_reader<'r>(&'r self, source: &'r Preprocessor<'a>) -> ArgumentReader<'r, 'a> {
        ArgumentReader { symbols: &self.symbols, defines: &source.defines, altmacro: self.altmacro }
    }

    pub(super) fn start_block(
        &mut self,
        directive: &Directive<'_, 'a>,
        source: &Preprocessor<'a>,
    ) -> Result<(), Diagnostic> {
        let (header, result) = match self.header(directive, source) {
            Ok(header) => (Some(header), Ok(())),
            // A count that is merely unknown leaves the body worth checking.
            Err(note) if !note.is_error() => (Some(Header::Repeat(1)), Err(note)),
            Err(error) => (None, Err(error)),
        };
        let is_macro = directive.name == "macro";
        self.open_block = Some(Block { span: directive.span, is_macro, depth: 0, header, body: Vec::new() });
        result
    }

    fn header(&self, directive: &Directive<'_, 'a>, source: &Preprocessor<'a>) -> Result<Header<'a>, Diagnostic> {
        match &*directive.name {
            "macro" => {
                let (name, rest) = directive.symbol()?;
                if let Some(first) = self.macros.get(&name) {
                    let message = format!("the macro `{name}` is defined twice");
                    let error = Diagnostic::error("duplicate-symbol", directive.span, message);
                    return Err(error.label(first.span, "first defined here").help("`.purgem` removes a macro"));
                }
                Ok(Header::Macro(name, arguments::parameters(after_comma(rest))?))
            }
            "irp" => {
                let (name, values) = directive.symbol_and_comma()?;
                Ok(Header::ForEach(name, self.argument_reader(source).list(values)?))
            }
            "irpc" => {
                let (name, values) = directive.symbol_and_comma()?;
                let [value] = values else {
                    return Err(directive.error("expected one word or one string after the comma"));
                };
                let text = value.unquoted().unwrap_or(value.text);
                Ok(Header::ForEach(name, text.split_inclusive(|_| true).map(tokens_of).collect()))
            }
            _ => match self.number(directive, source, "the body is checked once")? {
                ..0 => Err(directive.error("the count is negative")),
                count => Ok(Header::Repeat(count.try_into().unwrap_or(usize::MAX))),
            },
        }
    }

    /// Adds a piece to the open block, or closes the block.
    pub(super) fn collect(
        &mut self,
        piece: Piece<'_, 'a>,
        directive: &str,
        source: &mut Preprocessor<'a>,
    ) -> Result<Outcome<'a>, Diagnostic> {
        let Some(mut block) = self.open_block.take() else { return Ok(Outcome::Done) };
        match (block.is_macro, directive) {
            (true, "macro") | (false, "rept" | "rep" | "irp" | "irpc") => block.depth += 1,
            (true, "endm" | "endmacro") | (false, "endr") => match block.depth {
                0 => return self.finish_block(block, source),
                _ => block.depth -= 1,
            },
            _ => {}
        }
        substitution::append(&mut block.body, piece);
        self.open_block = Some(block);
        Ok(Outcome::Done)
    }

    fn finish_block(&mut self, block: Block<'a>, source: &mut Preprocessor<'a>) -> Result<Outcome<'a>, Diagnostic> {
        let (Block { span, header, body, .. }, altmacro) = (block, self.altmacro);
        let mut out = Vec::new();
        match header {
            None => {}
            Some(Header::Macro(name, parameters)) => {
                self.macros.insert(name, Rc::new(Macro { span, parameters, body, uses: Cell::new(0) }));
            }
            Some(Header::Repeat(count)) => {
                source.defines.check_size(count.saturating_mul(body.len().max(1)), span)?;
                for instance in 0..count {
                    let substitution = Substitution { arguments: &[], macro_uses: None, instance, altmacro };
                    substitution.instantiate(&body, span, &mut source.defines, &mut out)?;
                }
            }
            Some(Header::ForEach(name, values)) => {
                for (instance, value) in values.iter().enumerate() {
                    let (arguments, macro_uses) = (&[(&*name, &value[..])], Some(self.macro_uses));
                    let substitution = Substitution { arguments, macro_uses, instance, altmacro };
                    substitution.instantiate(&body, span, &mut source.defines, &mut out)?;
                }
            }
        }
        Ok(Outcome::Expand(out))
    }

    pub(super) fn use_macro(
        &mut self,
        found: &Macro<'a>,
        arguments: &[Token<'a>],
        span: Span,
        source: &mut Preprocessor<'a>,
    ) -> Result<Outcome<'a>, Diagnostic> {
        let values = match self.argument_reader(source).bind(&found.parameters, arguments, span) {
            Ok(values) => values,
            Err(error) => return Ok(Outcome::Report(error.label(found.span, "the macro is defined here"))),
        };
        let names = found.parameters.iter().map(|parameter| &*parameter.name);
        let arguments: Vec<_> = names.zip(values.iter().map(Vec::as_slice)).collect();
        let (macro_uses, instance) = (Some(self.macro_uses), found.uses.get());
        self.macro_uses += 1;
        found.uses.set(instance + 1);
        let mut out = Vec::new();
        let substitution = Substitution { arguments: &arguments, macro_uses, instance, altmacro: self.altmacro };
        substitution.instantiate(&found.body, span, &mut source.defines, &mut out)?;

        let body = span_of(&out);
        let start = source.includes.sources.add_region(Contents::MacroBody(body.start), body.bytes().len(), span)?;
        for Token { span, .. } in &mut out {
            (span.start, span.end) = (span.start - body.start + start, span.end.saturating_sub(body.start) + start);
        }
        Ok(Outcome::Expand(out))
    }
}
