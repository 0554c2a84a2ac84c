//! Reads all of a module but its function bodies, each kind of entity after those that it can refer to.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::globals::unknown_global;
use super::lexer::{Kind, Token, unescape_text};
use super::outline::{Entity, EntityKind, Outline, outline};
use super::parser::{Parsed, Parser, syntax_error};
use super::{Symbols, excerpt, redefined};
use crate::diagnostics::{Diagnostic, Span};
use crate::ir::{
    AddressedBlock, DataLayout, FunctionAttributes, Global, GlobalId, Metadata, MetadataItem, Module, Pool, Setting,
    SettingKind, Type,
};

/// `default_layout` is the data layout of a module that states none.
pub(crate) fn read(text: &str, default_layout: &str) -> (Module, Vec<Diagnostic>) {
    let outline = outline(text);
    let pool = Pool::new(DataLayout::parse(default_layout).unwrap_or_default());
    let module = Module {
        pool: Arc::new(pool.clone()),
        globals: PrimaryMap::new(),
        block_addresses: PrimaryMap::new(),
        metadata: Metadata::default(),
        source_filename: None,
        asm: Vec::new(),
        settings: Vec::new(),
        symbols: Symbols::default(),
    };
    let mut reader = ModuleReader { text, pool, module, tuple_spans: FxHashMap::default(), diagnostics: Vec::new() };
    reader.each(&outline, EntityKind::ModuleHeader, ModuleReader::module_header);
    reader.types(&outline);
    reader.each(&outline, EntityKind::Attributes, ModuleReader::attribute_group);
    reader.each(&outline, EntityKind::MetadataTuple, ModuleReader::metadata_tuple);
    reader.each(&outline, EntityKind::NamedMetadata, ModuleReader::named_metadata);
    reader.each(&outline, EntityKind::Comdat, ModuleReader::comdat);
    reader.each(&outline, EntityKind::Stray, ModuleReader::stray);
    let definitions = reader.name_globals(&outline);
    reader.complete_fragment(&outline);
    reader.name_block_addresses(&outline);
    for (id, entity) in definitions {
        match reader.global(entity) {
            Ok(global) => reader.module.globals[id] = global,
            Err(diagnostic) => reader.diagnostics.push(diagnostic),
        }
    }
    super::aliases::remove_cycles(&mut reader.module.globals, &reader.pool, &mut reader.diagnostics);
    reader.diagnostics.sort_by_key(Diagnostic::span);
    (Module { pool: Arc::new(reader.pool), ..reader.module }, reader.diagnostics)
}

struct ModuleReader<'a> {
    text: &'a str,
    pool: Pool,
    module: Module,
    tuple_spans: FxHashMap<u32, Span>,
    diagnostics: Vec<Diagnostic>,
}

impl<'a> ModuleReader<'a> {
    fn each(&mut self, outline: &Outline<'a>, kind: EntityKind, read: fn(&mut Self, Entity<'a>) -> Parsed<()>) {
        for &entity in outline.entities.iter().filter(|entity| entity.kind == kind) {
            if let Err(diagnostic) = read(self, entity) {
                self.diagnostics.push(diagnostic);
            }
        }
    }

    fn parser(&mut self, entity: Entity<'a>) -> Parser<'_, '_> {
        Parser::new(self.text, entity.span, &mut self.pool, &self.module.symbols)
    }

    fn stray(&mut self, entity: Entity<'a>) -> Parsed<()> {
        self.parser(entity).finish()
    }

    fn module_header(&mut self, entity: Entity<'a>) -> Parsed<()> {
        let mut parser = self.parser(entity);
        let key = match parser.advance().text {
            "target" if matches!(parser.word(), "triple" | "datalayout") => parser.advance().text,
            "target" => return Err(parser.expected("`triple` or `datalayout`")),
            key => key,
        };
        if key == "module" { parser.expect_word("asm") } else { parser.expect(b'=') }?;
        let (value, span, rest) = (parser.string()?, parser.previous, parser.finish());
        match key {
            "source_filename" => self.module.source_filename = Some(value),
            "datalayout" if !value.is_empty() => {
                let bad = |part| syntax_error(span, format!("`{part}` has no meaning in a data layout"));
                self.pool = Pool::new(DataLayout::parse(&value).map_err(bad)?);
                if value.split('-').any(|part| part == "E") {
                    self.module.settings.push(Setting::new(SettingKind::DataLayout, "big-endian", span));
                }
            }
            "module" => self.module.asm.push((value, span)),
            _ => {}
        }
        rest
    }

    /// Defines each named type after those that it contains.
    fn types(&mut self, outline: &Outline<'a>) {
        let entities = outline.entities.iter().filter(|entity| entity.kind == EntityKind::Type);
        let mut by_name = FxHashMap::default();
        let mut stack = Vec::new();
        for &entity in entities {
            match by_name.entry(entity.name.text) {
                Entry::Vacant(entry) => stack.push(*entry.insert(entity)),
                Entry::Occupied(first) => {
                    self.diagnostics.push(redefined(self.text, entity.name.span, first.get().name.span))
                }
            }
        }
        stack.reverse();
        let mut waiting = FxHashSet::default();
        while let Some(entity) = stack.pop() {
            let name = entity.name.text;
            if self.module.symbols.types.contains_key(name) {
                continue;
            }
            let mut parser = self.parser(entity);
            let mut ty = parser.type_definition();
            let needed: Vec<_> =
                parser.missing_types.iter().filter_map(|name| by_name.get(name.text)).copied().collect();
            if !needed.is_empty() {
                if waiting.insert(name) {
                    stack.push(entity);
                    stack.extend(needed);
                    continue;
                }
                ty = Err(Diagnostic::error("type", entity.name.span, format!("the type `%{name}` contains itself")));
            }
            let ty = ty.unwrap_or_else(|diagnostic| {
                self.diagnostics.push(diagnostic);
                self.parser(entity).opaque(&format!("%{name}"))
            });
            self.module.symbols.types.insert(name.into(), ty);
        }
    }

    fn attribute_group(&mut self, entity: Entity<'a>) -> Parsed<()> {
        let mut parser = self.parser(entity);
        parser.advance();
        let number = parser.token.text.parse().map_err(|_| parser.expected("a group such as `#0`"))?;
        parser.advance();
        parser.expect(b'=')?;
        parser.expect(b'{')?;
        let mut attributes = FunctionAttributes::default();
        while parser.function_attribute(&mut attributes)? {}
        parser.expect(b'}')?;
        let rest = parser.finish();
        self.module.symbols.attribute_groups.insert(number, attributes);
        rest
    }

    fn metadata_tuple(&mut self, entity: Entity<'a>) -> Parsed<()> {
        let mut parser = self.parser(entity);
        let Ok(number) = parser.advance().text.parse() else { return Ok(()) };
        parser.expect(b'=')?;
        parser.expect(b'!')?;
        let items = parser.metadata_tuple()?;
        let rest = parser.finish();
        self.module.metadata.tuples.insert(number, items);
        self.tuple_spans.insert(number, entity.span);
        rest
    }

    /// `!name = !{...}`
    fn named_metadata(&mut self, entity: Entity<'a>) -> Parsed<()> {
        self.module.settings.push(Setting::new(SettingKind::Metadata, entity.name.text, entity.name.span));
        if entity.name.text != "llvm.module.flags" {
            return Ok(());
        }
        let mut parser = self.parser(entity);
        parser.advance();
        parser.expect(b'=')?;
        parser.expect(b'!')?;
        for item in parser.metadata_tuple()? {
            let MetadataItem::Node(node) = item else { continue };
            let [_behaviour, MetadataItem::Text(name), value] = self.module.metadata.tuple(node) else { continue };
            let value = match value {
                MetadataItem::Text(text) => text.clone(),
                MetadataItem::Int(_, number) => number.to_string().into(),
                _ => "".into(),
            };
            let span = self.tuple_spans[&node];
            self.module.settings.push(Setting { kind: SettingKind::ModuleFlag, name: name.clone(), value, span });
        }
        Ok(())
    }

    /// `$name = comdat any`
    fn comdat(&mut self, entity: Entity<'a>) -> Parsed<()> {
        let mut parser = self.parser(entity);
        parser.advance();
        parser.expect(b'=')?;
        parser.expect_word("comdat")?;
        let kind = parser.expect_kind(Kind::Word, "a selection kind such as `any`")?;
        let setting = Setting::new(SettingKind::Comdat, kind.text, kind.span);
        let rest = parser.finish();
        self.module.settings.push(Setting { value: unescape_text(entity.name.text).into(), ..setting });
        rest
    }

    /// Gives every global its id. Until it is read, and for good if it has an error, it is external.
    fn name_globals(&mut self, outline: &Outline<'a>) -> Vec<(GlobalId, Entity<'a>)> {
        let mut definitions = Vec::new();
        for &entity in &outline.entities {
            let is_function = match entity.kind {
                EntityKind::Global => false,
                EntityKind::Declaration | EntityKind::Definition(_) | EntityKind::Unclosed => true,
                _ => continue,
            };
            if entity.name.kind != Kind::Global {
                let diagnostic = self.global(entity).err();
                self.diagnostics.extend(diagnostic);
            } else if let Some(first) = self.module.find(entity.name.text) {
                self.diagnostics.push(redefined(self.text, entity.name.span, self.module[first].span));
            } else {
                definitions.push((self.declare(entity.name, is_function), entity));
            }
        }
        definitions
    }

    fn declare(&mut self, name: Token<'a>, is_function: bool) -> GlobalId {
        let id = self.module.globals.push(unknown_global(name, is_function));
        self.module.symbols.globals.insert(name.text.into(), id);
        id
    }

    /// Functions are often pasted without the rest of their module. What they refer to is then taken to be external
    /// or is ignored, and one note says so. Intrinsics never need a declaration.
    fn complete_fragment(&mut self, outline: &Outline<'a>) {
        let shows_its_globals = outline.entities.iter().any(|entity| entity.kind == EntityKind::Declaration)
            || self.module.source_filename.is_some();
        let mut globals = Vec::new();
        for &name in &outline.global_uses {
            let is_intrinsic = name.text.starts_with("llvm.");
            if (is_intrinsic || !shows_its_globals) && self.module.find(name.text).is_none() {
                self.declare(name, self.text[name.span.end as usize..].starts_with('('));
                if !is_intrinsic {
                    globals.push(name.span);
                }
            }
        }
        let groups = &self.module.symbols.attribute_groups;
        let is_dangling = |group: &&Token<'_>| !group.text.parse().is_ok_and(|number| groups.contains_key(&number));
        let group = outline.group_uses.iter().find(is_dangling).map(|group| group.span);
        let missing = [
            (globals.first().copied(), "globals", "are taken to be external"),
            (group, "attributes", "are ignored"),
            (outline.dangling_metadata, "metadata nodes", "are ignored"),
        ];
        let Some(first) = missing.iter().filter_map(|(span, ..)| *span).min() else { return };
        let describe = |(span, what, fate): (Option<Span>, &str, &str)| {
            Some(format!("undefined {what} such as `{}` {fate}", excerpt(self.text, span?)))
        };
        let parts: Vec<_> = missing.into_iter().filter_map(describe).collect();
        self.diagnostics.push(Diagnostic::note(
            "fragment",
            first,
            format!("this is part of a module: {}", parts.join("; ")),
        ));
    }

    fn name_block_addresses(&mut self, outline: &Outline<'a>) {
        let has_body = |entity: &&Entity<'_>| matches!(entity.kind, EntityKind::Definition(_));
        let mut defined = FxHashSet::default();
        if !outline.block_addresses.is_empty() {
            defined.extend(outline.entities.iter().filter(has_body).map(|entity| entity.name.text));
        }
        let Module { symbols, block_addresses, .. } = &mut self.module;
        for &(name, label) in outline.block_addresses.iter().filter(|(name, _)| defined.contains(name)) {
            let function = symbols.globals[name];
            if let Entry::Vacant(entry) = symbols.block_addresses.entry((function, label.into())) {
                let address = *entry.insert(block_addresses.push(AddressedBlock { function, label: label.into() }));
                symbols.addresses_by_function.entry(function).or_default().push(address);
            }
        }
    }

    fn global(&mut self, entity: Entity<'a>) -> Parsed<Global> {
        let Module { symbols, metadata, .. } = &self.module;
        let mut parser = Parser::new(self.text, entity.span, &mut self.pool, symbols);
        let global = match entity.kind {
            EntityKind::Global => parser.variable_or_alias()?,
            EntityKind::Definition(body) => parser.function_header(entity.name, Some(body), metadata)?,
            _ => parser.function_header(entity.name, None, metadata)?,
        };
        match entity.kind {
            EntityKind::Unclosed if self.text[entity.span.end as usize..].starts_with('{') => {
                let brace = Span::between(entity.span.end, entity.span.end + 1);
                Err(syntax_error(brace, format!("the body of `@{}` is never closed", global.name))
                    .help("add the rest of the function, up to its `}`"))
            }
            EntityKind::Unclosed => Err(parser.expected("`{`")),
            EntityKind::Definition(_) if parser.token.kind != Kind::End => Err(parser.expected("`{`")),
            _ => {
                self.diagnostics.extend(parser.finish().err());
                Ok(Global { settings: parser.settings, ..global })
            }
        }
    }
}

impl Parser<'_, '_> {
    /// `%name = type ...`
    fn type_definition(&mut self) -> Parsed<Type> {
        let name = self.advance().text;
        self.expect(b'=')?;
        self.expect_word("type")?;
        let ty = if self.eat_word("opaque") {
            self.opaque(&format!("%{name}"))
        } else if self.at(b'{') || self.at(b'<') {
            self.composite_type(Some(name))?
        } else {
            self.member_type()?
        };
        self.check_named_types()?;
        self.finish()?;
        Ok(ty)
    }

    /// Complains of anything that is left.
    fn finish(&self) -> Parsed<()> {
        if self.token.kind == Kind::End {
            return Ok(());
        }
        let (span, found) = (self.token.span, self.excerpt(self.token.span));
        let is_first = self.previous.start == self.previous.end;
        match self.token.kind {
            _ if !self.token.starts_line && !is_first => Err(self.expected("the end of the line")),
            kind if matches!(kind, Kind::Local | Kind::Label) || self.at_opcode() => {
                Err(syntax_error(span, format!("`{found}` stands outside of any function"))
                    .help("put instructions between `define void @f(...) {` and `}`"))
            }
            _ => Err(syntax_error(span, format!("expected `define`, `declare` or a global, found `{found}`"))),
        }
    }
}
