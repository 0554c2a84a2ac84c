//! ELF assembly for all that is not code: variables, aliases, constructors, and the directives around a function.

mod initializer;

use std::borrow::Cow;

use self::initializer::Initializer;
use crate::diagnostics::Diagnostic;
use crate::ir::{ConstData, Global, GlobalKind, Linkage, Module, Variable, Visibility};
use crate::lir::{global_label, quoted_if_needed};
use crate::listing::Listing;
use crate::pass::Log;

/// The little that differs between targets.
pub(crate) struct Syntax {
    /// What comes before `function` or `progbits`: `@`, or `%` where that starts a comment.
    pub type_sigil: char,
    /// The least alignment of a function, in bytes.
    pub function_align: u32,
    /// The size of an address that the linker fills in.
    pub address_bytes: u64,
    /// Whether variables of an address space lie in the object file. The target places the others itself.
    pub holds_space: fn(u32) -> bool,
}

/// The kind of section that a symbol goes in: its name, flags and type.
struct Section(&'static str, &'static str, &'static str);

const DEFAULT_PRIORITY: u128 = 65535;

impl Syntax {
    /// The name of the source file, and the module's own assembly.
    pub fn print_opening(&self, module: &Module, out: &mut Listing) {
        if let Some(name) = &module.source_filename {
            out.push("\t.file\t");
            initializer::push_string(name.as_bytes(), out);
            out.line("");
        }
        for (text, span) in &module.asm {
            for line in text.lines() {
                out.push(line);
                out.end_line(*span);
            }
        }
    }

    /// Everything up to and with the function's label. `align` is in bytes, if it needs more than others.
    pub fn print_function_header(&self, function: &Global, align: u32, out: &mut Listing) {
        self.print_section(function, Section(".text", "ax", "progbits"), out);
        self.print_label(function, "function", function.align.unwrap_or(1).max(self.function_align).max(align), out);
    }

    pub fn print_function_footer(&self, function: &Global, out: &mut Listing) {
        let label = global_label(function);
        out.line(format_args!("\t.size\t{label}, .-{label}"));
        out.line("");
    }

    /// The variables, aliases and constructors of a module, and what it says of the symbols that it only declares.
    pub fn print_globals(&self, module: &Module, out: &mut Listing, log: &mut Log) {
        for global in module.globals.values() {
            let printed = match &global.kind {
                _ if global.name.starts_with("llvm.") => self.print_special(module, global, out),
                _ if global.is_external() => {
                    print_declaration(global, out);
                    Ok(())
                }
                GlobalKind::Variable(variable) if (self.holds_space)(global.address_space) => {
                    self.print_variable(module, global, variable, out)
                }
                GlobalKind::Alias(_) | GlobalKind::IFunc(_) => self.print_alias(module, global, out),
                _ => Ok(()),
            };
            if let Err(what) = printed {
                log.report(Diagnostic::unsupported(global.span, what));
            }
        }
        out.line(format_args!("\t.section\t.note.GNU-stack,\"\",{}progbits", self.type_sigil));
    }

    fn print_variable(
        &self,
        module: &Module,
        global: &Global,
        variable: &Variable,
        out: &mut Listing,
    ) -> Result<(), String> {
        let Some(value) = variable.initializer else { return Ok(()) };
        let size = module.pool.size_of(variable.ty);
        let mut data = Initializer::new(module, self, global.span);
        data.add(value)?;
        // Two variables must not have one address.
        data.pad_to(size.max(1));
        let section = match (global.thread_local.is_some(), variable.constant) {
            (true, _) if data.is_zero() => Section(".tbss", "awT", "nobits"),
            (true, _) => Section(".tdata", "awT", "progbits"),
            (_, true) if data.has_addresses => Section(".data.rel.ro", "aw", "progbits"),
            (_, true) => Section(".rodata", "a", "progbits"),
            _ if data.is_zero() => Section(".bss", "aw", "nobits"),
            _ => Section(".data", "aw", "progbits"),
        };
        self.print_section(global, section, out);
        self.print_label(global, "object", global.align.unwrap_or(module.pool.align_of(variable.ty)), out);
        out.append(&data.finish());
        if global.linkage != Linkage::Private {
            out.line(format_args!("\t.size\t{}, {size}", global_label(global)));
        }
        out.line("");
        Ok(())
    }

    fn print_section(&self, global: &Global, Section(default, flags, kind): Section, out: &mut Listing) {
        let sigil = self.type_sigil;
        let (name, flags, kind) = match (&global.section, &global.comdat) {
            (Some(name), _) => {
                let (flags, kind) = named_section(name, flags);
                (Cow::from(&**name), flags, kind)
            }
            (None, Some(_)) => (format!("{default}.{}", global.name.trim_start_matches('\u{1}')).into(), flags, kind),
            (None, None) if matches!(default, ".text" | ".data") => return out.line(format_args!("\t{default}")),
            (None, None) => (default.into(), flags, kind),
        };
        write!(out, "\t.section\t{},", quoted_if_needed(name));
        match &global.comdat {
            Some(group) => {
                out.line(format_args!("\"{flags}G\",{sigil}{kind},{},comdat", quoted_if_needed((&**group).into())))
            }
            None => out.line(format_args!("\"{flags}\",{sigil}{kind}")),
        }
    }

    fn print_label(&self, global: &Global, kind: &str, align: u32, out: &mut Listing) {
        self.print_binding(global, kind, out);
        if align > 1 {
            out.line(format_args!("\t.p2align\t{}", align.ilog2()));
        }
        write!(out, "{}:", global_label(global));
        out.end_line(global.span);
    }

    fn print_binding(&self, global: &Global, kind: &str, out: &mut Listing) {
        let label = global_label(global);
        match global.linkage {
            Linkage::Private | Linkage::Internal => {}
            Linkage::External | Linkage::Appending => out.line(format_args!("\t.globl\t{label}")),
            // `.comm` would put a small common symbol where Hexagon reaches it through `gp`.
            _ => out.line(format_args!("\t.weak\t{label}")),
        }
        print_visibility(global, out);
        if global.linkage != Linkage::Private || kind != "object" {
            out.line(format_args!("\t.type\t{label},{}{kind}", self.type_sigil));
        }
    }

    fn print_alias(&self, module: &Module, global: &Global, out: &mut Listing) -> Result<(), String> {
        let (GlobalKind::Alias(target) | GlobalKind::IFunc(target)) = global.kind else { return Ok(()) };
        let address = initializer::expression(module, self, target)?;
        let kind = match module.pool[target] {
            _ if matches!(global.kind, GlobalKind::IFunc(_)) => "gnu_indirect_function",
            ConstData::Address(other, _) if module[other].function().is_some() => "function",
            ConstData::Address(other, _) if matches!(module[other].kind, GlobalKind::Variable(_)) => "object",
            _ => "notype",
        };
        self.print_binding(global, kind, out);
        write!(out, "\t.set\t{}, {address}", global_label(global));
        out.end_line(global.span);
        Ok(())
    }

    /// The lists of constructors and destructors. LLVM's other variables ask nothing of the assembler.
    fn print_special(&self, module: &Module, global: &Global, out: &mut Listing) -> Result<(), String> {
        let kind = match &*global.name {
            "llvm.global_ctors" => "init_array",
            "llvm.global_dtors" => "fini_array",
            _ => return Ok(()),
        };
        let GlobalKind::Variable(Variable { initializer: Some(list), .. }) = global.kind else { return Ok(()) };
        let members =
            |constant| if let ConstData::Aggregate(members) = &module.pool[constant] { &members[..] } else { &[] };
        for entry in members(list) {
            let &[priority, function, ..] = members(*entry) else { continue };
            if module.pool[function] == ConstData::Zero {
                continue;
            }
            let priority = module.pool.as_unsigned(priority).filter(|&priority| priority != DEFAULT_PRIORITY);
            let suffix = priority.map_or(String::new(), |priority| format!(".{priority:05}"));
            out.line(format_args!("\t.section\t.{kind}{suffix},\"aw\",{}{kind}", self.type_sigil));
            out.line(format_args!("\t.p2align\t{}", self.address_bytes.ilog2()));
            write!(
                out,
                "\t{}\t{}",
                initializer::directive(self.address_bytes),
                initializer::expression(module, self, function)?
            );
            out.end_line(global.span);
        }
        Ok(())
    }
}

/// The flags and type of a section that the input names. The assembler insists on them for the usual names.
fn named_section(name: &str, flags: &'static str) -> (&'static str, &'static str) {
    let is = |usual: &str| name.strip_prefix(usual).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
    let usual = [
        (".text", "ax", "progbits"),
        (".data", "aw", "progbits"),
        (".bss", "aw", "nobits"),
        (".sbss", "aw", "nobits"),
        (".tdata", "awT", "progbits"),
        (".tbss", "awT", "nobits"),
        (".init_array", "aw", "init_array"),
        (".fini_array", "aw", "fini_array"),
        (".preinit_array", "aw", "preinit_array"),
        (".note", "a", "note"),
    ];
    // Constants and variables may share any other section, which can have only one set of flags.
    let other = (if flags == "a" && !is(".rodata") { "aw" } else { flags }, "progbits");
    usual.iter().find(|(usual, ..)| is(usual)).map_or(other, |&(_, flags, kind)| (flags, kind))
}

fn print_declaration(global: &Global, out: &mut Listing) {
    if global.linkage == Linkage::ExternWeak {
        out.line(format_args!("\t.weak\t{}", global_label(global)));
    }
}

fn print_visibility(global: &Global, out: &mut Listing) {
    if global.visibility != Visibility::Default {
        out.line(format_args!("\t.{}\t{}", global.visibility.name(), global_label(global)));
    }
}
