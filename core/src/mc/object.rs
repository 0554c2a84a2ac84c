//! All of an ELF file that is not code: variables, aliases, constructors, and the symbols of functions.

use super::section::Sections;
use super::{
    Directive, Expr, Item, Section, SectionFlags, SectionType, Stream, Symbol, SymbolAttribute, SymbolType, data,
};
use crate::CompileOptions;
use crate::diagnostics::Diagnostic;
use crate::ir::{ConstData, Global, GlobalId, GlobalKind, Linkage, Module, Variable, Visibility};
use crate::lir::global_label;
use crate::pass::Log;

/// The little that differs between the assembly files of targets.
pub(crate) struct AsmInfo {
    /// What starts a comment. Where that is `@`, types are written `%function`.
    pub comment: &'static str,
    /// The least alignment of a function, in bytes.
    pub function_align: u32,
    /// The size of an address that the linker fills in.
    pub address_bytes: u8,
    /// Whether all code is position-independent, whatever the module's flags say.
    pub always_pic: bool,
    /// Whether variables of an address space lie in the object file. The target places the others itself.
    pub holds_space: fn(u32) -> bool,
}

const DEFAULT_PRIORITY: u128 = 65535;

/// A module as an ELF file.
pub(crate) struct ObjectFile<'a> {
    pub module: &'a Module,
    pub info: &'static AsmInfo,
    pub(super) sections: Sections<'a>,
}

impl<'a> ObjectFile<'a> {
    pub fn new(module: &'a Module, info: &'static AsmInfo, options: &CompileOptions) -> ObjectFile<'a> {
        let relocates_data = info.always_pic || module.relocation_model().is_position_independent();
        ObjectFile { module, info, sections: Sections::new(module, options, relocates_data) }
    }

    pub fn symbol(&self, id: GlobalId) -> Symbol {
        Symbol::new(&global_label(&self.module[id]))
    }

    pub fn section(&self, id: GlobalId) -> Section {
        self.sections.of(id)
    }

    /// The name of the source file, and the module's own assembly.
    pub fn emit_header(&self, out: &mut Stream) {
        if let Some(name) = &self.module.source_filename {
            out.directive(Directive::File(name.clone()));
        }
        for (text, span) in &self.module.asm {
            out.items.extend(text.lines().map(|line| Item::InlineAsm(line.to_owned(), *span)));
        }
    }

    /// The variables, aliases and constructors, and what the module says of the symbols that it only declares.
    pub fn emit_globals(&self, out: &mut Stream, log: &mut Log) {
        for (id, global) in self.module.globals.iter() {
            if let Err(what) = self.emit_global(id, global, out) {
                log.report(Diagnostic::unsupported(global.span, what));
            }
        }
        let stack_note = Section::new(".note.GNU-stack", SectionFlags::empty(), SectionType::ProgBits);
        out.directive(Directive::Section(Box::new(stack_note)));
    }

    /// An error names what cannot be written in assembly.
    fn emit_global(&self, id: GlobalId, global: &Global, out: &mut Stream) -> Result<(), String> {
        match &global.kind {
            _ if &*global.name == "llvm.global_ctors" => self.emit_structors(global, ".init_array", out)?,
            _ if &*global.name == "llvm.global_dtors" => self.emit_structors(global, ".fini_array", out)?,
            // LLVM's other variables ask for no data.
            _ if global.name.starts_with("llvm.") => {}
            _ if !(self.info.holds_space)(global.address_space) => {}
            _ if global.is_external() => {
                if global.linkage == Linkage::ExternWeak {
                    out.directive(Directive::Attribute(self.symbol(id), SymbolAttribute::Weak));
                }
                self.emit_visibility(id, out);
            }
            GlobalKind::Variable(variable) => self.emit_variable(id, variable, out)?,
            GlobalKind::Alias(_) | GlobalKind::IFunc(_) => self.emit_alias(id, out)?,
            GlobalKind::Function(_) => {}
        }
        Ok(())
    }

    fn emit_variable(&self, id: GlobalId, variable: &Variable, out: &mut Stream) -> Result<(), String> {
        let (global, pool) = (&self.module[id], &self.module.pool);
        let Some(value) = variable.initializer else { return Ok(()) };
        let (size, align) = (pool.size_of(variable.ty), global.align.unwrap_or(pool.align_of(variable.ty)));
        // Two variables must not have one address.
        let padded_size = size.max(1);
        if global.linkage == Linkage::Common && global.thread_local.is_none() {
            self.emit_visibility(id, out);
            out.directive(Directive::Type(self.symbol(id), SymbolType::Object));
            let common = Directive::Common { symbol: self.symbol(id), size: padded_size, align };
            out.push(Item::Directive(common, global.span));
            return Ok(());
        }
        let contents = data::initializer(self, value, padded_size, global.span)?;
        out.directive(Directive::Section(Box::new(self.section(id))));
        self.emit_label(id, SymbolType::Object, align, out);
        out.append(contents);
        if global.linkage != Linkage::Private {
            out.directive(Directive::Size(self.symbol(id), Expr::Constant(size as i64)));
        }
        out.push(Item::BlankLine);
        Ok(())
    }

    pub(super) fn emit_label(&self, id: GlobalId, ty: SymbolType, align: u32, out: &mut Stream) {
        self.emit_binding(id, ty, out);
        if align > 1 {
            out.directive(Directive::Align(align));
        }
        out.push(Item::Label(self.symbol(id), self.module[id].span));
    }

    fn emit_binding(&self, id: GlobalId, ty: SymbolType, out: &mut Stream) {
        let linkage = self.module[id].linkage;
        if !linkage.is_local() {
            let is_strong = matches!(linkage, Linkage::External | Linkage::Appending);
            let binding = if is_strong { SymbolAttribute::Global } else { SymbolAttribute::Weak };
            out.directive(Directive::Attribute(self.symbol(id), binding));
        }
        self.emit_visibility(id, out);
        if linkage != Linkage::Private || ty != SymbolType::Object {
            out.directive(Directive::Type(self.symbol(id), ty));
        }
    }

    fn emit_visibility(&self, id: GlobalId, out: &mut Stream) {
        let attribute = match self.module[id].visibility {
            Visibility::Default => return,
            Visibility::Hidden => SymbolAttribute::Hidden,
            Visibility::Protected => SymbolAttribute::Protected,
        };
        out.directive(Directive::Attribute(self.symbol(id), attribute));
    }

    fn emit_alias(&self, id: GlobalId, out: &mut Stream) -> Result<(), String> {
        let (module, global) = (self.module, &self.module[id]);
        let (GlobalKind::Alias(target) | GlobalKind::IFunc(target)) = global.kind else { return Ok(()) };
        let address = data::expression(self, target)?;
        let ty = match module.pool[target] {
            _ if matches!(global.kind, GlobalKind::IFunc(_)) => SymbolType::IndirectFunction,
            ConstData::Address(other, _) if module[other].function().is_some() => SymbolType::Function,
            ConstData::Address(other, _) if matches!(module[other].kind, GlobalKind::Variable(_)) => SymbolType::Object,
            _ => SymbolType::NoType,
        };
        self.emit_binding(id, ty, out);
        out.push(Item::Directive(Directive::Set(self.symbol(id), address), global.span));
        Ok(())
    }

    /// A list of constructors or destructors. An entry that names a variable is dropped with that variable's group.
    fn emit_structors(&self, list: &Global, section: &str, out: &mut Stream) -> Result<(), String> {
        let pool = &self.module.pool;
        for &entry in data::members_of(self.module, list) {
            let ConstData::Aggregate(fields) = &pool[entry] else { continue };
            let [priority, function, key @ ..] = &**fields else { continue };
            let key = match key.first().map(|&key| &pool[key]) {
                Some(&ConstData::Address(key, _)) => Some(&self.module[key]),
                _ => None,
            };
            // The module that defines the variable also constructs it.
            if pool[*function] == ConstData::Zero || key.is_some_and(Global::is_external) {
                continue;
            }
            let name = match pool.as_unsigned(*priority) {
                Some(priority) if priority != DEFAULT_PRIORITY => format!("{section}.{priority:05}"),
                _ => section.to_owned(),
            };
            let group = key.and_then(|key| self.sections.group_of(key));
            out.directive(Directive::Section(Box::new(Section { group, ..Section::standard(&name) })));
            out.directive(Directive::Align(self.info.address_bytes.into()));
            out.value(self.info.address_bytes, data::expression(self, *function)?, list.span);
        }
        Ok(())
    }
}
