//! Settles the target, the triple and the CPU, from the options and from what the input names.

use crate::diagnostics::{Diagnostic, Span};
use crate::input::{Input, Triple};
use crate::pass::Log;
use crate::report::InputKind;
use crate::support::{Table, shared};
use crate::targets::{self, Backend, REGISTRY};
use crate::{OptionError, Target, ir};

/// What an input is compiled for.
pub(super) struct Machine {
    pub target: Target,
    pub backend: &'static Backend,
    pub triple: Triple,
    pub cpu: &'static str,
    /// The input's own CPU, if the subtarget serves it though it is not on offer. Else `cpu`.
    pub reported_cpu: String,
    pub cpu_is_asked: bool,
    /// Whether the input was made for another machine.
    pub is_foreign: bool,
    /// What was replaced or refused.
    pub diagnostics: Vec<Diagnostic>,
}

/// The target of the options, else that of their CPU, else the input's own.
pub(super) fn choose_target(input: &Input<'_>, asked: Option<Target>, asked_cpu: Option<&str>) -> Target {
    // Assembly is read only for the default target.
    if input.kind == InputKind::Asm {
        return Target::default();
    }
    asked.or_else(|| target_of_cpu(asked_cpu?)).or_else(|| own_target(input)).unwrap_or_default()
}

pub(super) fn choose(
    input: &Input<'_>,
    asked: Option<Target>,
    asked_cpu: Option<&str>,
) -> Result<Machine, OptionError> {
    let target = choose_target(input, asked, asked_cpu);
    let backend = targets::backend(target);
    let backend = backend.ok_or_else(|| OptionError::new(format!("this build has no back end for {target}")))?;
    let is_usable = |cpu: &&str| input.kind != InputKind::Ir || (backend.compiles_ir)(cpu);
    let mut diagnostics = Vec::new();

    // Nothing has named a target, so the message must not suggest that one was chosen.
    if let Some(name) = asked_cpu.filter(|name| target_of_cpu(name).is_none())
        && asked.or_else(|| own_target(input)).is_none()
    {
        return Err(OptionError::unknown("CPU", name, Target::ALL.iter().flat_map(|target| target.cpus()).copied()));
    }
    let asked_cpu = asked_cpu.map(|name| cpu_named(target, name)).transpose()?;
    let own_cpu = input.named.cpus.iter().filter_map(|(name, _)| cpu_named(target, name).ok()).find(is_usable);
    let cpu = asked_cpu.or(own_cpu).unwrap_or(target.default_cpu());

    let mut reported_cpu = cpu.to_owned();
    let (own, own_triple) = (own_target(input), own_triple(input));
    let is_foreign = own != Some(target) && (own.is_some() || own_triple.is_some());
    if !is_usable(&cpu) {
        let error = Diagnostic::unsupported(Span::NONE, format_args!("LLVM IR for `{cpu}`: this CPU takes only MIR"));
        let usable: Vec<&str> = target.cpus().iter().copied().filter(is_usable).collect();
        diagnostics.push(error.help(format!("choose {}", usable.join(" or "))));
    } else if is_foreign && input.kind == InputKind::Mir {
        diagnostics.extend(foreign_mir(own_triple, own, target));
    } else if let Some(triple) = own_triple
        && is_foreign
        && input.kind == InputKind::Ir
    {
        diagnostics.push(foreign_ir(input, triple, target, cpu));
    } else if let (None, None, Some((old, span))) = (asked_cpu, own_cpu, input.named.cpus.first()) {
        if (backend.knows_cpu)(old) {
            reported_cpu.clone_from(old);
        } else {
            diagnostics.extend(replaced_cpu(old, *span, cpu));
        }
    }

    if input.kind == InputKind::Ir && !is_foreign {
        for (flag, span) in &input.named.unread_flags {
            let warning = Diagnostic::warning("ignored-option", *span, format!("llc's flag `{flag}` is ignored"));
            diagnostics
                .push(warning.help("say it in the IR, as clang does: with an attribute, a module flag or the triple"));
        }
    }

    let triple = match own_triple {
        Some(triple) if !is_foreign => triple.clone(),
        _ => Triple { text: backend.triple.to_owned(), span: Span::NONE },
    };
    Ok(Machine {
        target,
        backend,
        triple,
        cpu,
        reported_cpu,
        cpu_is_asked: asked_cpu.is_some(),
        is_foreign,
        diagnostics,
    })
}

impl Machine {
    /// As in llc, a function's own `target-cpu` wins over the module's. The options win over both.
    pub fn cpu_of(&self, function: &ir::Global, log: &mut Log) -> &'static str {
        let named = function.attributes().and_then(|attributes| attributes.string("target-cpu"));
        let Some(named) = named else { return self.cpu };
        if self.cpu_is_asked || self.is_foreign {
            return self.cpu;
        }
        match cpu_named(self.target, &named.value) {
            Ok(cpu) if (self.backend.compiles_ir)(cpu) => cpu,
            _ if (self.backend.knows_cpu)(&named.value) => self.cpu,
            _ => {
                // The name ends just before the closing quote.
                let end = named.span.end as usize - 1;
                log.diagnostics.extend(replaced_cpu(
                    &named.value,
                    Span::new(end.saturating_sub(named.value.len()), end),
                    self.cpu,
                ));
                self.cpu
            }
        }
    }

    /// The rows of the support table for this machine and input.
    pub fn support_table(&self) -> Table {
        if self.is_foreign {
            Table::new(&[shared::FOREIGN_ROWS, self.backend.settings, shared::ROWS])
        } else {
            Table::new(&[self.backend.settings, shared::ROWS])
        }
    }
}

fn replaced_cpu(old: &str, span: Span, cpu: &str) -> Option<Diagnostic> {
    if old == "generic" || old.is_empty() {
        return None;
    }
    let message = format!("`{cpu}` replaces `{old}`, which is not supported: the code may not run there");
    Some(Diagnostic::warning("other-machine", span, message))
}

pub(super) fn cpu_named(target: Target, name: &str) -> Result<&'static str, OptionError> {
    let cpus = target.cpus().iter().copied();
    cpus.clone().find(|&known| known == name).ok_or_else(|| OptionError::unknown(&format!("{target} CPU"), name, cpus))
}

pub(super) fn target_of_cpu(cpu: &str) -> Option<Target> {
    Target::ALL.iter().copied().find(|target| target.cpus().contains(&cpu))
}

fn target_of_triple(triple: &Triple) -> Option<Target> {
    REGISTRY.iter().find(|registration| (registration.has_arch)(triple.arch())).map(|registration| registration.target)
}

/// The first triple of one of our targets, else the first of all.
fn own_triple<'a>(input: &'a Input<'_>) -> Option<&'a Triple> {
    let triples = &input.named.triples;
    triples.iter().find(|triple| target_of_triple(triple).is_some()).or(triples.first())
}

/// The target that the input was made for, if that is one of ours.
fn own_target(input: &Input<'_>) -> Option<Target> {
    if let Some(triple) = own_triple(input) {
        return target_of_triple(triple);
    }
    let implied = match input.kind {
        InputKind::Mir => target_of_mir(&input.text),
        InputKind::Ir => target_of_ir(&input.text),
        _ => None,
    };
    implied.or_else(|| input.named.cpus.iter().find_map(|(cpu, _)| target_of_cpu(cpu)))
}

fn target_of_ir(text: &str) -> Option<Target> {
    let occurs = |marker: &&str| memchr::memmem::find(text.as_bytes(), marker.as_bytes()).is_some();
    REGISTRY.iter().find(|registration| registration.ir_markers.iter().any(occurs)).map(|found| found.target)
}

/// The target of the first word in the blocks that only one target has. Names of values and symbols do not count.
fn target_of_mir(text: &str) -> Option<Target> {
    let blocks = &text[text.find("bb.").unwrap_or(0)..];
    let code = blocks.lines().filter(|line| !line.trim_start().starts_with(['#', ';']));
    let words =
        code.flat_map(|line| line.split(|letter: char| !letter.is_ascii_alphanumeric() && !"_.@&%".contains(letter)));
    for word in words {
        if let Some(registration) = REGISTRY.iter().find(|registration| (registration.is_mir_word)(word)) {
            return Some(registration.target);
        }
    }
    None
}

fn foreign_mir(triple: Option<&Triple>, own: Option<Target>, target: Target) -> Option<Diagnostic> {
    let (name, span) = match triple {
        Some(triple) => (&*triple.text, triple.span),
        None => (own?.name(), Span::NONE),
    };
    let error = Diagnostic::error("other-machine", span, format!("this MIR is for `{name}`, not for {target}"));
    Some(match own {
        Some(own) => error.help(format!("choose the target {own}")),
        None => error.help("MIR belongs to one machine; give the IR that it was made from"),
    })
}

fn foreign_ir(input: &Input<'_>, triple: &Triple, target: Target, cpu: &str) -> Diagnostic {
    let old_cpu = input.named.cpus.first().map_or(String::new(), |(cpu, _)| format!(" and the CPU `{cpu}`"));
    let message = format!("{target} with `{cpu}` replaces the triple `{}`{old_cpu}", triple.text);
    Diagnostic::note("other-machine", triple.span, message)
        .with_note("sizes, field offsets, `va_list` and the passing of structs stay those of the old machine")
        .with_note("so the code may not fit libraries made for the new one, and the old one's intrinsics are refused")
}
