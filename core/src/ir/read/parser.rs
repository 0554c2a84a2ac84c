//! The cursor that every part of the reader shares, and the grammar of types.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Symbols;
use super::lexer::{Kind, Lexer, Token, unescape_text};
use crate::diagnostics::{Diagnostic, Span};
use crate::ir::limits::{self, MAX_ALIGN, MAX_INT_BITS, MAX_LANES, MAX_NESTING};
use crate::ir::{FloatKind, Pool, Setting, SettingKind, Type, TypeData};

pub(super) type Parsed<T> = Result<T, Diagnostic>;

pub(super) struct Parser<'a, 'p> {
    text: &'a str,
    lexer: Lexer<'a>,
    /// The next token.
    pub token: Token<'a>,
    /// The place of the one before it.
    pub previous: Span,
    pub pool: &'p mut Pool,
    pub symbols: &'a Symbols,
    nesting: u32,
    /// Named types that were needed and are not in `symbols`. What a typed pointer points to is not needed.
    pub missing_types: Vec<Token<'a>>,
    /// The first use of each setting so far.
    pub settings: Vec<Setting>,
    seen_settings: FxHashSet<(SettingKind, &'a str)>,
    /// By their text. Vector code repeats a few types on every line.
    vector_types: FxHashMap<&'a str, Type>,
}

/// The parameters of a function type.
pub(super) struct ParamTypes {
    pub types: Vec<Type>,
    pub variadic: bool,
}

pub(super) fn syntax_error(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("syntax", span, message)
}

impl<'a, 'p> Parser<'a, 'p> {
    pub fn new(text: &'a str, part: Span, pool: &'p mut Pool, symbols: &'a Symbols) -> Self {
        let mut lexer = Lexer::new(text, part);
        let token = lexer.next();
        let previous = Span::between(part.start, part.start);
        Parser {
            text,
            lexer,
            token,
            previous,
            pool,
            symbols,
            nesting: 0,
            missing_types: Vec::new(),
            settings: Vec::new(),
            seen_settings: FxHashSet::default(),
            vector_types: FxHashMap::default(),
        }
    }

    /// Keeps a setting that has no value, unless it has been seen before.
    pub fn note_setting(&mut self, kind: SettingKind, name: &'a str, span: Span) {
        if self.seen_settings.insert((kind, name)) {
            self.settings.push(Setting::new(kind, name, span));
        }
    }

    /// Reads the next token as a setting.
    pub fn setting(&mut self, kind: SettingKind) -> &'a str {
        let token = self.advance();
        self.note_setting(kind, token.text, token.span);
        token.text
    }

    /// Keeps the attributes of the group `#name`, unless it has been seen before.
    pub fn note_group(&mut self, name: &'a str, attributes: &[Setting]) {
        if self.seen_settings.insert((SettingKind::Attribute, name)) {
            self.settings.extend_from_slice(attributes);
        }
    }

    /// The text of `span`, whole.
    pub fn text_at(&self, span: Span) -> &'a str {
        &self.text[span.bytes()]
    }

    #[inline(always)]
    pub fn advance(&mut self) -> Token<'a> {
        let token = self.token;
        self.pass();
        token
    }

    fn pass(&mut self) {
        self.previous = self.token.span;
        self.lexer.read_into(&mut self.token);
    }

    /// The token after the next.
    pub fn peek(&self) -> Token<'a> {
        let mut token = self.token;
        self.lexer.clone().read_into(&mut token);
        token
    }

    /// Whether the token after the next is metadata.
    pub fn metadata_follows(&self) -> bool {
        self.peek().kind == Kind::Metadata
    }

    /// Skips the next token and the rest of its line.
    pub fn skip_line(&mut self) {
        self.lexer.skip_line();
        self.advance();
    }

    /// The next token if it is a word, and else the empty string.
    pub fn word(&self) -> &'a str {
        if self.token.kind == Kind::Word { self.token.text } else { "" }
    }

    pub fn at(&self, symbol: u8) -> bool {
        matches!(self.token.kind, Kind::Symbol(found) if found == symbol)
    }

    fn advance_if(&mut self, wanted: bool) -> bool {
        if wanted {
            self.advance();
        }
        wanted
    }

    pub fn eat(&mut self, symbol: u8) -> bool {
        self.advance_if(self.at(symbol))
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.advance_if(self.word() == word)
    }

    pub fn eat_keyword<T>(&mut self, from_name: fn(&str) -> Option<T>) -> Option<T> {
        let keyword = from_name(self.word());
        self.advance_if(keyword.is_some());
        keyword
    }

    #[inline]
    pub fn expect(&mut self, symbol: u8) -> Parsed<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.expected_symbol(symbol)) }
    }

    #[cold]
    fn expected_symbol(&self, symbol: u8) -> Diagnostic {
        self.expected(&format!("`{}`", symbol as char))
    }

    pub fn expect_word(&mut self, word: &str) -> Parsed<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(&format!("`{word}`"))) }
    }

    pub fn expect_kind(&mut self, kind: Kind, what: &str) -> Parsed<Token<'a>> {
        if self.token.kind == kind { Ok(self.advance()) } else { Err(self.expected(what)) }
    }

    pub fn expect_keyword<T>(&mut self, from_name: fn(&str) -> Option<T>, what: &str) -> Parsed<T> {
        self.eat_keyword(from_name).ok_or_else(|| self.expected(what))
    }

    /// What is missing at the end of a line is reported there, and not on the line that follows.
    #[cold]
    pub fn expected(&self, what: &str) -> Diagnostic {
        let line_is_short = self.token.starts_line || self.token.kind == Kind::End;
        if line_is_short && self.previous.start != self.previous.end {
            return syntax_error(self.previous, format!("expected {what} after `{}`", self.excerpt(self.previous)));
        }
        if self.at(b'"') {
            return syntax_error(self.token.span, "this string does not end on its line");
        }
        syntax_error(self.token.span, format!("expected {what}, found `{}`", self.excerpt(self.token.span)))
    }

    /// The text at `span`, cut to a length that suits a message.
    pub fn excerpt(&self, span: Span) -> String {
        super::excerpt(self.text, span)
    }

    /// From `start` to the last token that was read.
    pub fn since(&self, start: Span) -> Span {
        start.to(self.previous)
    }

    pub fn number<T: TryFrom<u64>>(&mut self) -> Parsed<T> {
        let digits = if self.token.kind == Kind::Number { self.token.text } else { "" };
        let Some(number) = digits.parse::<u64>().ok().and_then(|number| T::try_from(number).ok()) else {
            return Err(self.expected(if digits.is_empty() { "a number" } else { "a whole number in range" }));
        };
        self.advance();
        Ok(number)
    }

    pub fn string(&mut self) -> Parsed<Box<str>> {
        Ok(unescape_text(self.expect_kind(Kind::String, "a string")?.text).into())
    }

    pub fn parenthesized<T>(&mut self, inner: fn(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect(b'(')?;
        let value = inner(self)?;
        self.expect(b')')?;
        Ok(value)
    }

    /// Drives a loop over a list with commas: tells whether an item follows, and else reads `close`.
    pub fn list_goes_on(&mut self, is_first: bool, close: u8) -> Parsed<bool> {
        if self.eat(close) {
            Ok(false)
        } else if is_first || self.eat(b',') {
            Ok(true)
        } else {
            Err(self.expected(&format!("`,` or `{}`", close as char)))
        }
    }

    /// Skips one token or, from an opening bracket, all up to its partner.
    pub fn skip_group(&mut self) -> Parsed<()> {
        let (start, mut depth) = (self.token.span, 0u32);
        loop {
            match self.advance().kind {
                Kind::Symbol(b'(' | b'[' | b'{') => depth += 1,
                Kind::Symbol(b')' | b']' | b'}') => depth = depth.saturating_sub(1),
                Kind::End => return Err(syntax_error(start, "this is never closed")),
                _ => {}
            }
            if depth == 0 {
                return Ok(());
            }
        }
    }

    pub fn skip_arguments(&mut self) -> Parsed<()> {
        if self.at(b'(') { self.skip_group() } else { Ok(()) }
    }

    /// Runs `inner` one level deeper, so that the input cannot exhaust the stack.
    pub fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting >= MAX_NESTING {
            return Err(limits::beyond(self.token.span, "the nesting here", MAX_NESTING));
        }
        self.nesting += 1;
        let value = inner(self);
        self.nesting -= 1;
        value
    }

    /// The number after `align`.
    pub fn alignment(&mut self) -> Parsed<u32> {
        match self.number::<u64>()? {
            align if !align.is_power_of_two() => {
                Err(syntax_error(self.previous, "an alignment must be a power of two"))
            }
            align if align > MAX_ALIGN => Err(limits::beyond(self.previous, "this alignment", MAX_ALIGN)),
            align => Ok(align as u32),
        }
    }

    pub fn address_space(&mut self) -> Parsed<Option<u32>> {
        if self.eat_word("addrspace") { self.parenthesized(Self::number).map(Some) } else { Ok(None) }
    }

    pub fn ty(&mut self) -> Parsed<Type> {
        if let Some(ty) = self.commonest_type() {
            return Ok(ty);
        }
        let ty = self.member_type()?;
        self.check_named_types()?;
        Ok(ty)
    }

    /// A type that values can have.
    pub fn sized_type(&mut self) -> Parsed<Type> {
        let start = self.token.span;
        let ty = self.ty()?;
        if self.pool.is_sized(ty) { Ok(ty) } else { Err(self.without_size(ty, self.since(start))) }
    }

    /// Reads a short way one of a few types, if what follows it cannot be a part of it.
    fn commonest_type(&mut self) -> Option<Type> {
        let ty = common_type(self.word())?;
        let ends = match self.text.as_bytes()[self.token.span.end as usize..] {
            [b' ', b'a', next, ..] => next != b'd',
            [b' ', next, ..] => next.is_ascii_alphanumeric() || matches!(next, b'%' | b'@' | b'[' | b'-'),
            [next, ..] => matches!(next, b',' | b')' | b']'),
            [] => false,
        };
        self.advance_if(ends && self.missing_types.is_empty()).then_some(ty)
    }

    #[cold]
    pub fn without_size(&self, ty: Type, span: Span) -> Diagnostic {
        let name = self.pool.show(ty);
        match &self.pool[ty] {
            TypeData::Opaque(kind) if !kind.starts_with('%') => {
                Diagnostic::unsupported(span, format!("the type `{name}`"))
            }
            _ => Diagnostic::error("type", span, format!("the type `{name}` has no size")),
        }
    }

    pub fn check_named_types(&self) -> Parsed<()> {
        let Some(missing) = self.missing_types.first() else { return Ok(()) };
        let name = self.excerpt(missing.span);
        let diagnostic = Diagnostic::error("undefined-name", missing.span, format!("the type `{name}` is not defined"));
        Err(diagnostic.help(format!("add its definition, the line that starts with `{name} = type`")))
    }

    /// A type that may still use `missing_types`.
    pub fn member_type(&mut self) -> Parsed<Type> {
        Ok(match self.result_type()? {
            (ty, None) => ty,
            (_, Some(_)) => self.opaque("function"),
        })
    }

    /// A type; or the result and the parameters of a function type.
    pub fn result_type(&mut self) -> Parsed<(Type, Option<ParamTypes>)> {
        let missing_before = self.missing_types.len();
        let (mut ty, mut parameters) = (self.type_without_suffix()?, None);
        loop {
            if self.at(b'(') {
                parameters = Some(self.nested(Self::parameter_types)?);
            } else if self.at(b'*') || self.word() == "addrspace" {
                let space = self.address_space()?.unwrap_or(0);
                self.expect(b'*')?;
                (ty, parameters) = (self.pool.ptr_type(space), None);
                self.missing_types.truncate(missing_before);
            } else {
                return Ok((ty, parameters));
            }
        }
    }

    fn parameter_types(&mut self) -> Parsed<ParamTypes> {
        self.expect(b'(')?;
        let mut types = Vec::new();
        while self.list_goes_on(types.is_empty(), b')')? {
            if self.eat_word("...") {
                self.expect(b')')?;
                return Ok(ParamTypes { types, variadic: true });
            }
            types.push(self.member_type()?);
        }
        Ok(ParamTypes { types, variadic: false })
    }

    fn type_without_suffix(&mut self) -> Parsed<Type> {
        match self.token.kind {
            Kind::Word => self.keyword_type(),
            Kind::Local => {
                let token = self.advance();
                Ok(self.symbols.types.get(token.text).copied().unwrap_or_else(|| {
                    self.missing_types.push(token);
                    Type::I8
                }))
            }
            Kind::Symbol(b'<') => self.bracketed_type(),
            Kind::Symbol(b'[' | b'{') => self.composite_type(None),
            _ => Err(self.expected("a type")),
        }
    }

    /// A vector or a packed struct.
    fn bracketed_type(&mut self) -> Parsed<Type> {
        const MAX_REMEMBERED_BYTES: usize = 32;
        let (start, missing_before) = (self.token.span.start as usize, self.missing_types.len());
        let length = self.lexer.rest().iter().take(MAX_REMEMBERED_BYTES).position(|&byte| byte == b'>');
        let Some(close) = length.map(|length| start + 1 + length) else { return self.composite_type(None) };
        let text = &self.text[start..=close];
        if let Some(&ty) = self.vector_types.get(text) {
            self.lexer.skip_to(close);
            self.pass();
            self.pass();
            return Ok(ty);
        }
        let ty = self.composite_type(None)?;
        if self.previous.start as usize == close && self.missing_types.len() == missing_before {
            self.vector_types.insert(text, ty);
        }
        Ok(ty)
    }

    fn keyword_type(&mut self) -> Parsed<Type> {
        let word = self.token.text;
        let ty = match word {
            "ptr" => {
                self.advance();
                let space = self.address_space()?.unwrap_or(0);
                return Ok(self.pool.ptr_type(space));
            }
            _ if let Some(ty) = common_type(word) => ty,
            "void" => Type::VOID,
            "metadata" => Type::METADATA,
            "token" | "label" | "x86_mmx" | "x86_amx" => self.opaque(word),
            "target" => {
                self.advance();
                self.skip_arguments()?;
                return Ok(self.opaque(word));
            }
            _ => match (word.strip_prefix('i').and_then(|bits| bits.parse::<u64>().ok()), FloatKind::from_name(word)) {
                (Some(bits @ 1..=MAX_INT_BITS), _) => self.pool.int_type(bits as u32),
                (Some(1..), _) => {
                    return Err(limits::beyond(self.token.span, "the width of this integer", MAX_INT_BITS));
                }
                (_, Some(kind)) => self.pool.intern_type(TypeData::Float(kind)),
                _ => return Err(self.expected("a type")),
            },
        };
        self.advance();
        Ok(ty)
    }

    pub fn opaque(&mut self, description: &str) -> Type {
        self.pool.intern_type(TypeData::Opaque(description.into()))
    }

    /// An array, a vector or a struct, from its opening bracket. A struct gets `name`.
    pub fn composite_type(&mut self, name: Option<&str>) -> Parsed<Type> {
        let start = self.token.span;
        let data = self.nested(|parser| match parser.advance().kind {
            Kind::Symbol(b'[') => parser.repeated_type(b']').map(|(element, length)| TypeData::Array(element, length)),
            Kind::Symbol(b'{') => parser.struct_type(false, name),
            _ if parser.eat(b'{') => parser.struct_type(true, name),
            _ => parser.vector_type(start),
        })?;
        let ty = self.pool.intern_type(data);
        if self.pool.shape(ty).depth > MAX_NESTING {
            return Err(limits::beyond(self.since(start), "the nesting of this type", MAX_NESTING));
        }
        Ok(ty)
    }

    fn repeated_type(&mut self, close: u8) -> Parsed<(Type, u64)> {
        let length = self.number()?;
        self.expect_word("x")?;
        let element = self.member_type()?;
        self.expect(close)?;
        Ok((element, length))
    }

    fn struct_type(&mut self, packed: bool, name: Option<&str>) -> Parsed<TypeData> {
        let mut fields = Vec::new();
        while self.list_goes_on(fields.is_empty(), b'}')? {
            fields.push(self.member_type()?);
        }
        if packed {
            self.expect(b'>')?;
        }
        Ok(TypeData::Struct { fields: fields.into(), packed, name: name.map(|name| unescape_text(name).into()) })
    }

    fn vector_type(&mut self, start: Span) -> Parsed<TypeData> {
        if self.eat_word("vscale") {
            self.expect_word("x")?;
            self.repeated_type(b'>')?;
            return Ok(TypeData::Opaque(self.excerpt(self.since(start)).into()));
        }
        let (element, lanes) = self.repeated_type(b'>')?;
        let span = self.since(start);
        if lanes > MAX_LANES {
            return Err(limits::beyond(span, "the length of this vector", MAX_LANES));
        }
        if lanes == 0 || !matches!(self.pool[element], TypeData::Int(_) | TypeData::Float(_) | TypeData::Ptr(_)) {
            return Err(Diagnostic::error("type", span, "a vector holds one or more integers, floats or pointers"));
        }
        Ok(TypeData::Vector(element, lanes as u32))
    }
}

#[inline(always)]
fn common_type(word: &str) -> Option<Type> {
    Some(match word {
        "i32" => Type::I32,
        "ptr" => Type::PTR,
        "i64" => Type::I64,
        "i8" => Type::I8,
        "i1" => Type::I1,
        "i16" => Type::I16,
        "float" => Type::FLOAT,
        "double" => Type::DOUBLE,
        _ => return None,
    })
}
