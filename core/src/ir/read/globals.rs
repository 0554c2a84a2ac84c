//! The grammar of variables, aliases and function headers.

use super::lexer::{Kind, Token, unescape_text};
use super::parser::{Parsed, Parser};
use crate::diagnostics::Span;
use crate::ir::limits::{self, MAX_OBJECT_SIZE};
use crate::ir::{
    CallingConvention, Const, FunctionAttributes, FunctionHeader, Global, GlobalKind, Intrinsic, Linkage, Metadata,
    MetadataItem, Param, SettingKind, Signature, TlsModel, Type, Variable, Visibility,
};

/// An external global of which only the name is known.
pub(super) fn unknown_global(name: Token<'_>, is_function: bool) -> Global {
    let text = unescape_text(name.text);
    // This byte asks for no prefix on the symbol, and ELF has none.
    let text = text.strip_prefix('\u{1}').unwrap_or(&text);
    let kind = if is_function {
        let (convention, result) = (CallingConvention::C, Param::new(Type::VOID));
        let signature = Signature { convention, result, params: Vec::new(), variadic_from: Some(0) };
        GlobalKind::Function(bare_header(text, signature))
    } else {
        GlobalKind::Variable(Variable {
            ty: Type::I8,
            initializer: None,
            constant: false,
            externally_initialized: false,
            attributes: FunctionAttributes::default(),
        })
    };
    Global {
        name: text.into(),
        span: name.span,
        kind,
        linkage: Linkage::External,
        visibility: Visibility::Default,
        dso_local: false,
        unnamed_addr: false,
        thread_local: None,
        address_space: 0,
        align: None,
        section: None,
        comdat: None,
        settings: Vec::new(),
    }
}

fn bare_header(name: &str, signature: Signature) -> FunctionHeader {
    FunctionHeader {
        signature,
        attributes: FunctionAttributes::default(),
        intrinsic: Intrinsic::of_function(name),
        body: None,
        param_names: Vec::new(),
        work_group_size: None,
    }
}

impl Parser<'_, '_> {
    /// `@name = ...`
    pub fn variable_or_alias(&mut self) -> Parsed<Global> {
        let mut global = unknown_global(self.advance(), false);
        self.expect(b'=')?;
        let is_declaration = matches!(self.word(), "external" | "extern_weak");
        self.linkage(&mut global)?;
        global.address_space = self.address_space()?.unwrap_or(0);
        let externally_initialized = self.eat_word("externally_initialized");
        let keyword = self.word();
        if !matches!(keyword, "global" | "constant" | "alias" | "ifunc") {
            return Err(self.expected("`global`, `constant` or `alias`"));
        }
        self.advance();
        global.kind = if let "alias" | "ifunc" = keyword {
            self.member_type()?;
            self.expect(b',')?;
            let target = self.alias_target()?;
            global.address_space = self.pool.address_space(self.pool.const_type(target)).unwrap_or(0);
            if keyword == "alias" { GlobalKind::Alias(target) } else { GlobalKind::IFunc(target) }
        } else {
            let ty = if is_declaration { self.ty()? } else { self.object_type()? };
            let initializer = if is_declaration { None } else { Some(self.constant(ty)?) };
            GlobalKind::Variable(Variable {
                ty,
                initializer,
                constant: keyword == "constant",
                externally_initialized,
                attributes: FunctionAttributes::default(),
            })
        };
        while self.eat(b',') {
            if self.token.kind == Kind::Metadata {
                self.setting(SettingKind::Metadata);
                self.metadata_item()?;
            } else if !self.placement(&mut global)? {
                return Err(self.expected("`align`, `section` or `comdat`"));
            }
        }
        if let GlobalKind::Variable(variable) = &mut global.kind {
            while self.token.kind != Kind::Word && self.function_attribute(&mut variable.attributes)? {}
        }
        Ok(global)
    }

    /// The type of an expression that is aliased may be left out.
    fn alias_target(&mut self) -> Parsed<Const> {
        match self.word() {
            "getelementptr" | "bitcast" | "inttoptr" | "addrspacecast" => self.expression(),
            _ => self.typed_constant(),
        }
    }

    /// The type of something that takes up memory.
    pub fn object_type(&mut self) -> Parsed<Type> {
        let start = self.token.span;
        let ty = self.sized_type()?;
        if self.pool.size_of(ty) > MAX_OBJECT_SIZE {
            return Err(limits::beyond(self.since(start), "the size of this object in bytes", MAX_OBJECT_SIZE));
        }
        Ok(ty)
    }

    fn linkage(&mut self, global: &mut Global) -> Parsed<()> {
        if let Some(linkage) = Linkage::from_name(self.word()) {
            global.linkage = linkage;
            self.setting(SettingKind::Linkage);
        }
        global.dso_local = self.eat_word("dso_local") || global.linkage.is_local();
        self.eat_word("dso_preemptable");
        global.visibility = self.eat_keyword(Visibility::from_name).unwrap_or(Visibility::Default);
        global.dso_local |= global.visibility != Visibility::Default && global.linkage != Linkage::ExternWeak;
        if matches!(self.word(), "dllimport" | "dllexport") {
            self.setting(SettingKind::Linkage);
        }
        if self.eat_word("thread_local") {
            let model = |parser: &mut Self| parser.expect_keyword(TlsModel::from_name, "a model such as `localexec`");
            global.thread_local =
                Some(if self.at(b'(') { self.parenthesized(model)? } else { TlsModel::GeneralDynamic });
        }
        self.unnamed_addr(global);
        Ok(())
    }

    fn unnamed_addr(&mut self, global: &mut Global) {
        global.unnamed_addr |= self.eat_word("unnamed_addr");
        self.eat_word("local_unnamed_addr");
    }

    /// Reads one clause on where a global goes, if one follows.
    fn placement(&mut self, global: &mut Global) -> Parsed<bool> {
        if self.eat_word("align") {
            global.align = Some(self.alignment()?);
        } else if self.eat_word("section") {
            global.section = Some(self.string()?);
        } else if self.eat_word("comdat") {
            let name = |parser: &mut Self| Ok(unescape_text(parser.expect_kind(Kind::Comdat, "`$name`")?.text).into());
            global.comdat = Some(if self.at(b'(') { self.parenthesized(name)? } else { global.name.clone() });
        } else if matches!(self.word(), "partition" | "code_model" | "gc") {
            self.setting(SettingKind::Linkage);
            self.string()?;
        } else if self.word().starts_with("no_sanitize_") || self.word().starts_with("sanitize_") {
            self.setting(SettingKind::Linkage);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// From `define` or `declare` up to the body.
    pub fn function_header(&mut self, name: Token<'_>, body: Option<Span>, metadata: &Metadata) -> Parsed<Global> {
        let mut global = unknown_global(name, false);
        self.advance();
        while self.token.kind == Kind::Metadata {
            self.setting(SettingKind::Metadata);
            self.metadata_item()?;
        }
        self.linkage(&mut global)?;
        let convention = self.calling_convention()?;
        let mut result = self.param_attributes(Type::VOID)?;
        result.ty = self.ty()?;
        self.expect_kind(Kind::Global, "the function's name")?;
        let signature = Signature { convention, result, params: Vec::new(), variadic_from: None };
        let mut header = FunctionHeader { body, ..bare_header(&global.name, signature) };
        self.parameters(&mut header)?;
        self.unnamed_addr(&mut global);
        global.address_space = self.address_space()?.unwrap_or(0);
        while self.header_clause(&mut global, &mut header, metadata)? {}
        global.kind = GlobalKind::Function(header);
        Ok(global)
    }

    fn parameters(&mut self, header: &mut FunctionHeader) -> Parsed<()> {
        let Signature { params, variadic_from, .. } = &mut header.signature;
        self.expect(b'(')?;
        while self.list_goes_on(params.is_empty(), b')')? {
            if self.eat_word("...") {
                *variadic_from = Some(params.len() as u32);
                return self.expect(b')');
            }
            let ty = if header.body.is_some() { self.sized_type()? } else { self.ty()? };
            params.push(self.param_attributes(ty)?);
            let name = if self.token.kind == Kind::Local { self.advance().span } else { Span::new(0, 0) };
            if header.body.is_some() {
                header.param_names.push(name);
            }
        }
        Ok(())
    }

    fn header_clause(&mut self, global: &mut Global, header: &mut FunctionHeader, metadata: &Metadata) -> Parsed<bool> {
        if self.token.kind == Kind::Metadata {
            if let ("reqd_work_group_size", MetadataItem::Node(node)) =
                (self.setting(SettingKind::Metadata), self.metadata_item()?)
                && let [MetadataItem::Int(_, x), MetadataItem::Int(_, y), MetadataItem::Int(_, z)] =
                    *metadata.tuple(node)
            {
                header.work_group_size = Some([x, y, z].map(|size| size as u32));
            }
        } else if matches!(self.word(), "personality" | "prefix" | "prologue") {
            self.setting(SettingKind::Linkage);
            self.typed_constant()?;
        } else if self.token.starts_line && header.body.is_none() {
            return Ok(false);
        } else {
            return Ok(self.placement(global)? || self.function_attribute(&mut header.attributes)?);
        }
        Ok(true)
    }
}
