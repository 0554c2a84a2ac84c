//! Takes an input through the passes to a [`Report`].

mod assembly;
mod cache;
mod code;
#[cfg(feature = "encoding")]
mod disassembly;
mod from_ir;
mod from_mir;
mod machine;
#[cfg(feature = "encoding")]
mod object;
mod parallel;
mod remarks;
#[cfg(feature = "encoding")]
mod repack;
mod report_builder;
#[cfg(feature = "sim")]
mod run;
mod runner;
mod session;
#[cfg(test)]
mod settings_page;
mod tracker;

pub use self::assembly::{apply_fixes, check};
use self::cache::Cache;
#[cfg(feature = "encoding")]
pub use self::disassembly::disassemble;
#[cfg(feature = "encoding")]
pub use self::object::{Object, assemble};
#[cfg(feature = "encoding")]
pub use self::repack::pack;
use self::report_builder::ReportBuilder;
#[cfg(feature = "sim")]
pub use self::run::{Simulation, run};
use self::session::Session;
use crate::diagnostics::{Diagnostic, Span};
use crate::ir::DebugLocations;
use crate::pipeline::Pass;
use crate::report::{InputKind, InstructionFacts};
use crate::{CompileOptions, OptionError, PassInfo, PreprocessorOptions, Report, Target, input, targets};

/// Compiles LLVM IR or MIR, or checks Hexagon assembly: whichever `source` is.
///
/// Faults of the input are diagnostics in the report. Only options that make no sense are an `Err`.
pub fn compile(source: &str, options: &CompileOptions) -> Result<Report, OptionError> {
    input::without_colours(source, |source| compile_plain(source, options, None, &|_, _| {}))
}

/// Compiles one version of a text after another, as an editor does.
#[derive(Default)]
pub struct Compiler {
    cache: Option<Cache>,
}

impl Compiler {
    /// Gives what [`compile`] gives. Where only the bodies of IR functions have changed since the last call, the other
    /// functions are not compiled again. `progress` hears how many functions are done, and of how many.
    pub fn compile(
        &mut self,
        source: &str,
        options: &CompileOptions,
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> Result<Report, OptionError> {
        input::without_colours(source, |source| compile_plain(source, options, Some(&mut self.cache), progress))
    }
}

/// `source` has no colour codes.
fn compile_plain(
    source: &str,
    options: &CompileOptions,
    cache: Option<&mut Option<Cache>>,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<Report, OptionError> {
    let input = input::recognise(source);
    if input.kind == InputKind::Asm {
        return assembly::check_for_compile(source, options);
    }
    let (report, _) = run_passes(source, input, options, cache, progress, false)?;
    Ok(report.finish())
}

/// Compiles IR or MIR.
fn run_passes<'a>(
    source: &'a str,
    input: input::Input<'_>,
    options: &CompileOptions,
    cache: Option<&mut Option<Cache>>,
    progress: &(dyn Fn(usize, usize) + Sync),
    keeps_code: bool,
) -> Result<(ReportBuilder<'a>, machine::Machine), OptionError> {
    if !targets::HAS_BACKEND {
        return Err(OptionError::new("this build only checks assembly".to_owned()));
    }
    if options.verify && !cfg!(feature = "verify") {
        return Err(OptionError::new("this build lacks the Cargo feature `verify`".to_owned()));
    }
    let mut machine = machine::choose(&input, options.target, options.cpu.as_deref())?;
    let mut report = ReportBuilder::new(Report::new(input.kind, machine.target, &machine.reported_cpu), source);
    let PreprocessorOptions { defines, include_dirs, .. } = &options.preprocessor;
    if input.kind != InputKind::Unknown && !(defines.is_empty() && include_dirs.is_empty()) {
        let message = "macros and include directories are ignored: only assembly is preprocessed";
        report.add_diagnostics([Diagnostic::warning("ignored-option", Span::NONE, message)]);
    }
    let is_refused = machine.diagnostics.iter().any(Diagnostic::is_error);
    report.add_diagnostics(input.diagnostics.into_iter().chain(machine.diagnostics.drain(..)));

    let (text, locations) = (&*input.text, &DebugLocations::read(&input.text));
    report.add_source_lines(locations);
    let session = Session { text, kind: input.kind, options, machine: &machine, locations, progress, keeps_code };
    match input.kind {
        InputKind::Ir if !is_refused => from_ir::compile(&session, cache, &mut report)?,
        InputKind::Mir => from_mir::compile(&session, &mut report)?,
        _ => {}
    }
    Ok((report, machine))
}

/// The target that [`compile`] would use. This works for every target, also those whose Cargo feature is off.
pub fn target_for(source: &str, options: &CompileOptions) -> Target {
    let stripped = input::Stripped::new(source);
    let source = stripped.as_ref().map_or(source, |stripped| &stripped.text);
    machine::choose_target(&input::recognise(source), options.target, options.cpu.as_deref())
}

/// What [`compile`] would take `source` for.
pub fn input_kind(source: &str) -> InputKind {
    let stripped = input::Stripped::new(source);
    input::recognise(stripped.as_ref().map_or(source, |stripped| &stripped.text)).kind
}

/// The passes of a target, in the order in which they run.
pub fn passes(target: Target) -> Vec<PassInfo> {
    let describe = |pass: &Pass| {
        let mut info = PassInfo::default();
        (info.name, info.description) = (pass.name.to_owned(), pass.description.to_owned());
        (info.optional, info.needs) = (pass.optional, pass.needs().to_owned());
        info.takes_pasted_mir = pass.takes_pasted_mir;
        info.aliases = [pass.llvm_name, pass.former_name].into_iter().flatten().map(str::to_owned).collect();
        info
    };
    targets::backend(target).into_iter().flat_map(|backend| backend.pipeline.passes()).map(describe).collect()
}

/// The facts about the instruction on a line of MIR or assembly, or `None` if there is none or `cpu` is unknown.
pub fn instruction_facts(line: &str, cpu: &str) -> Option<InstructionFacts> {
    for registration in targets::REGISTRY {
        let is_listed = registration.target.cpus().contains(&cpu);
        match (registration.backend, registration.asm_checker) {
            (Some(backend), _) if is_listed || (backend.knows_cpu)(cpu) => {
                return (backend.instruction_facts)(line, cpu);
            }
            (None, Some(checker)) if is_listed => return (checker.instruction_facts)(line, cpu),
            _ => {}
        }
    }
    None
}

/// Released programs may share a compiler between threads, so what it keeps must allow that.
const _: fn(&Compiler) -> &(dyn Send + Sync) = |compiler| compiler;
