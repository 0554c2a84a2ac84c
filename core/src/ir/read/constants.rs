//! The grammar of constants and of metadata operands.

use super::lexer::{Kind, unescape, unescape_text};
use super::literal;
use super::parser::{Parsed, Parser, syntax_error};
use crate::diagnostics::{Diagnostic, Span};
use crate::ir::{
    BinaryOp, CastOp, Const, ConstData, ConstExpr, Flags, GlobalId, IntPredicate, MetadataItem, Type, TypeData, Value,
};

impl Parser<'_, '_> {
    pub fn typed_constant(&mut self) -> Parsed<Const> {
        let ty = self.ty()?;
        self.constant(ty)
    }

    pub fn constant(&mut self, ty: Type) -> Parsed<Const> {
        let start = self.token.span;
        let data = match self.token.kind {
            Kind::Number => self.literal(ty)?,
            Kind::Global => self.address(ty)?,
            Kind::Bytes => {
                let bytes = unescape(self.advance().text);
                if self.pool[ty] != TypeData::Array(Type::I8, bytes.len() as u64) {
                    return Err(self.not_of_type(start, ty).with_note(format!("the string has {} bytes", bytes.len())));
                }
                ConstData::Bytes(bytes.into())
            }
            Kind::Symbol(b'[' | b'<' | b'{') => self.nested(|parser| parser.members(ty))?,
            Kind::Word => {
                let constant = self.nested(|parser| parser.keyword_constant(ty))?;
                let fits = self.pool.const_type(constant) == ty;
                return if fits { Ok(constant) } else { Err(self.not_of_type(start, ty)) };
            }
            _ => return Err(self.expected("a value")),
        };
        Ok(self.pool.intern(ty, data))
    }

    #[cold]
    fn not_of_type(&self, start: Span, ty: Type) -> Diagnostic {
        let span = self.since(start);
        Diagnostic::error(
            "type",
            span,
            format!("`{}` is not a value of type `{}`", self.excerpt(span), self.pool.show(ty)),
        )
    }

    fn literal(&mut self, ty: Type) -> Parsed<ConstData> {
        let token = self.advance();
        match self.pool[ty] {
            TypeData::Int(bits) => literal::integer(token.text, bits).ok_or_else(|| self.not_of_type(token.span, ty)),
            TypeData::Float(kind) => {
                let mut payload = None;
                if token.text.ends_with("nan") && self.at(b'(') {
                    payload =
                        Some(self.parenthesized(|parser| parser.expect_kind(Kind::Number, "a NaN's payload"))?.text);
                }
                let note =
                    "a floating-point constant has a `.` and is within the type's range, or gives its exact bits";
                let bits = literal::float(token.text, payload, kind);
                bits.map(ConstData::Float).ok_or_else(|| self.not_of_type(token.span, ty).with_note(note))
            }
            _ => Err(self.not_of_type(token.span, ty)),
        }
    }

    pub fn global(&mut self) -> Parsed<GlobalId> {
        let name = self.expect_kind(Kind::Global, "the name of a global")?;
        self.symbols.globals.get(name.text).copied().ok_or_else(|| {
            Diagnostic::error("undefined-name", name.span, format!("`{}` is not defined", self.excerpt(name.span)))
                .help("define it, or add its `declare` or `external global` line")
        })
    }

    fn address(&mut self, ty: Type) -> Parsed<ConstData> {
        let global = self.global()?;
        match self.pool[ty] {
            TypeData::Ptr(_) => Ok(ConstData::Address(global, 0)),
            _ => Err(self.not_of_type(self.previous, ty)),
        }
    }

    fn members(&mut self, ty: Type) -> Parsed<ConstData> {
        let start = self.token.span;
        let (open, close): (&[u8], &[u8]) = match self.pool[ty] {
            TypeData::Array(..) => (b"[", b"]"),
            TypeData::Vector(..) => (b"<", b">"),
            TypeData::Struct { packed: true, .. } => (b"<{", b"}>"),
            TypeData::Struct { .. } => (b"{", b"}"),
            _ => return Err(self.expected(&format!("a value of type `{}`", self.pool.show(ty)))),
        };
        open.iter().try_for_each(|&bracket| self.expect(bracket))?;
        let mut members = Vec::new();
        while self.list_goes_on(members.is_empty(), close[0])? {
            let member_start = self.token.span;
            let member = self.typed_constant()?;
            match self.pool.member(ty, members.len() as u64) {
                Some((wanted, _)) if wanted != self.pool.const_type(member) => {
                    return Err(self.not_of_type(member_start, wanted));
                }
                _ => members.push(member),
            }
        }
        close[1..].iter().try_for_each(|&bracket| self.expect(bracket))?;
        if members.len() as u64 != self.pool.member_count(ty) {
            return Err(self.not_of_type(start, ty).with_note(format!("{} members are listed", members.len())));
        }
        Ok(ConstData::Aggregate(members.into()))
    }

    /// The result may have another type than `ty`.
    fn keyword_constant(&mut self, ty: Type) -> Parsed<Const> {
        let (word, start) = (self.token.text, self.token.span);
        let data = match word {
            "true" | "false" => {
                self.advance();
                return Ok(self.pool.int(Type::I1, (word == "true").into()));
            }
            "null" | "zeroinitializer" | "none" => {
                self.advance();
                let fits = word != "null" || self.pool.address_space(ty).is_some();
                return Ok(self.pool.zero(if fits { ty } else { Type::PTR }));
            }
            "undef" | "poison" => {
                self.advance();
                ConstData::Undef
            }
            "splat" => {
                self.advance();
                let lane = self.parenthesized(Self::typed_constant)?;
                if self.pool.lanes(ty).is_none() || self.pool.scalar(ty) != self.pool.const_type(lane) {
                    return Err(self.not_of_type(start, ty));
                }
                ConstData::Splat(lane)
            }
            "dso_local_equivalent" | "no_cfi" => {
                self.advance();
                self.address(ty)?
            }
            "blockaddress" if self.pool.address_space(ty).is_some() => self.block_address()?,
            _ if ["u0x", "s0x", "f0x"].iter().any(|prefix| word.starts_with(prefix)) => self.literal(ty)?,
            _ => return self.expression(),
        };
        Ok(self.pool.intern(ty, data))
    }

    fn block_address(&mut self) -> Parsed<ConstData> {
        self.advance();
        self.expect(b'(')?;
        let function = self.global()?;
        self.expect(b',')?;
        let label = self.expect_kind(Kind::Local, "a label")?;
        self.expect(b')')?;
        let address = self.symbols.block_addresses.get(&(function, label.text.into()));
        let unknown = || Diagnostic::error("undefined-name", label.span, "`blockaddress` needs a function with a body");
        address.copied().map(ConstData::BlockAddress).ok_or_else(unknown)
    }

    pub fn expression(&mut self) -> Parsed<Const> {
        let (word, start) = (self.token.text, self.token.span);
        let (ty, expression) = if word == "getelementptr" {
            return self.constant_gep();
        } else if let Some(op) = self.eat_keyword(cast_op) {
            self.expect(b'(')?;
            let value = self.typed_constant()?;
            self.expect_word("to")?;
            (self.ty()?, ConstExpr::Cast(op, value))
        } else if let Some(op) = self.eat_keyword(BinaryOp::from_name) {
            self.flags();
            let [left, right] = self.constant_operands()?;
            (self.pool.const_type(left), ConstExpr::Binary(op, left, right))
        } else if self.eat_word("icmp") {
            let predicate = self.expect_keyword(IntPredicate::from_name, "a comparison such as `eq`")?;
            let [left, right] = self.constant_operands()?;
            (self.pool.with_lanes_of(Type::I1, self.pool.const_type(left)), ConstExpr::ICmp(predicate, left, right))
        } else if self.eat_word("select") {
            let [condition, if_true, if_false] = self.constant_operands()?;
            (self.pool.const_type(if_true), ConstExpr::Select(condition, if_true, if_false))
        } else if matches!(word, "fcmp" | "fneg" | "extractelement" | "insertelement" | "shufflevector" | "ptrauth") {
            return Err(Diagnostic::unsupported(start, format!("`{word}` in a constant")));
        } else {
            return Err(self.expected("a value"));
        };
        self.expect(b')')?;
        if !self.pool.is_valid_expression(expression, ty) {
            return Err(Diagnostic::error("type", self.since(start), format!("these types do not suit `{word}`")));
        }
        Ok(self.pool.fold(expression, ty).unwrap_or_else(|| self.pool.intern(ty, ConstData::Expr(expression))))
    }

    fn constant_operands<const N: usize>(&mut self) -> Parsed<[Const; N]> {
        self.expect(b'(')?;
        let mut operands = [self.typed_constant()?; N];
        for operand in &mut operands[1..] {
            self.expect(b',')?;
            *operand = self.typed_constant()?;
        }
        Ok(operands)
    }

    fn constant_gep(&mut self) -> Parsed<Const> {
        let start = self.advance().span;
        self.flags();
        if self.eat_word("inrange") {
            self.skip_arguments()?;
        }
        self.expect(b'(')?;
        let source = self.sized_type()?;
        self.expect(b',')?;
        let base = self.typed_constant()?;
        let mut indices = Vec::new();
        while self.list_goes_on(false, b')')? {
            self.eat_word("inrange");
            indices.push(self.typed_constant()?);
        }
        let span = self.since(start);
        let values: Vec<_> = indices.iter().copied().map(Value::Const).collect();
        let offset = self.pool.gep_offset(source, &values).ok_or_else(|| self.pool.bad_indices(source, span))?;
        let is_scalar = self.pool.address_space(self.pool.const_type(base)).is_some()
            && indices.iter().all(|&index| self.pool.as_unsigned(index).is_some());
        if !is_scalar {
            return Err(Diagnostic::unsupported(
                span,
                "a constant `getelementptr` on anything but a pointer and numbers",
            ));
        }
        Ok(self.pool.offset_by(base, offset.constant))
    }

    /// `nsw`, `inbounds`, `fast` and the like.
    pub fn flags(&mut self) -> Flags {
        let mut flags = Flags::empty();
        while let Some(flag) = self.eat_keyword(Flags::from_word) {
            flags |= flag;
        }
        flags
    }

    /// The items of `!{...}`, from the brace.
    pub fn metadata_tuple(&mut self) -> Parsed<Box<[MetadataItem]>> {
        self.expect(b'{')?;
        let mut items = Vec::new();
        while self.list_goes_on(items.is_empty(), b'}')? {
            items.push(self.metadata_item()?);
        }
        Ok(items.into())
    }

    pub fn metadata_item(&mut self) -> Parsed<MetadataItem> {
        if self.token.kind == Kind::Metadata {
            let name = self.advance().text;
            self.skip_arguments()?;
            return Ok(name.parse().map_or(MetadataItem::Other, MetadataItem::Node));
        }
        if self.eat(b'!') {
            if self.token.kind == Kind::String {
                return Ok(MetadataItem::Text(unescape_text(self.advance().text).into()));
            }
            return self.skip_group().map(|()| MetadataItem::Other);
        }
        if self.eat_word("null") {
            return Ok(MetadataItem::Other);
        }
        let ty = self.ty()?;
        if self.token.kind == Kind::Number && self.pool.int_bits(ty).is_some() {
            let constant = self.constant(ty)?;
            let value = self.pool.as_unsigned(constant);
            return Ok(value.map_or(MetadataItem::Other, |value| MetadataItem::Int(constant, value as u64)));
        }
        // Other values may name globals and locals that were never pasted, and nothing reads them.
        let start = self.token.span;
        while !matches!(self.token.kind, Kind::Symbol(b',' | b')' | b'}')) {
            self.skip_group().map_err(|_| syntax_error(start, "this metadata does not end"))?;
        }
        Ok(MetadataItem::Other)
    }
}

pub(super) fn cast_op(word: &str) -> Option<CastOp> {
    if word == "ptrtoaddr" { Some(CastOp::PtrToInt) } else { CastOp::from_name(word) }
}
