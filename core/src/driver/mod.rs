//! Takes an input through the passes to a [`Report`].

mod assembly;
mod cache;
mod from_ir;
mod from_mir;
mod machine;
mod parallel;
mod report_builder;
mod runner;
mod session;

pub use self::assembly::{apply_fixes, check};
use self::cache::Cache;
use self::report_builder::ReportBuilder;
use self::session::Session;
use crate::pipeline::Pass;
use crate::report::{InputKind, InstructionFacts};
use crate::{CheckOptions, CompileOptions, OptionError, PassInfo, Report, Target, input, targets};

/// Compiles LLVM IR or MIR, or checks Hexagon assembly: whichever `source` is.
///
/// Faults of the input are diagnostics in the report. Only options that make no sense are an `Err`.
pub fn compile(source: &str, options: &CompileOptions) -> Result<Report, OptionError> {
    run(source, options, None, &|_, _| {})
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
        run(source, options, Some(&mut self.cache), progress)
    }
}

fn run(
    source: &str,
    options: &CompileOptions,
    cache: Option<&mut Option<Cache>>,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<Report, OptionError> {
    let input = input::recognise(source);
    let mut machine = machine::choose(&input, options.target, options.cpu.as_deref())?;
    if input.kind == InputKind::Asm {
        let mut check_options = CheckOptions::default();
        (check_options.cpu, check_options.packets) = (Some(machine.cpu.to_owned()), options.packets);
        return check(source, &check_options);
    }
    let mut report = ReportBuilder::new(Report::new(input.kind, machine.target, machine.cpu), source);
    report.add_diagnostics(input.diagnostics.into_iter().chain(machine.diagnostics.drain(..)));

    let session = Session { text: &input.text, options, machine: &machine, progress };
    match input.kind {
        InputKind::Ir => from_ir::compile(&session, cache, &mut report)?,
        InputKind::Mir => from_mir::compile(&session, &mut report)?,
        _ => {}
    }
    Ok(report.finish())
}

/// The target that [`compile`] would use. This works for every target, also those whose Cargo feature is off.
pub fn target_for(source: &str, options: &CompileOptions) -> Target {
    machine::choose_target(&input::recognise(source), options.target, options.cpu.as_deref())
}

/// The passes of a target, in the order in which they run.
pub fn passes(target: Target) -> Vec<PassInfo> {
    let describe = |pass: &Pass| {
        let mut info = PassInfo::default();
        (info.name, info.description) = (pass.name.to_owned(), pass.description.to_owned());
        (info.optional, info.needs) = (pass.optional, pass.needs().to_owned());
        info.takes_pasted_mir = pass.takes_pasted_mir;
        info
    };
    targets::backend(target).into_iter().flat_map(|backend| backend.pipeline.passes()).map(describe).collect()
}

/// The facts about the instruction on a line of MIR or assembly, or `None` if there is none or `cpu` is unknown.
pub fn instruction_facts(line: &str, cpu: &str) -> Option<InstructionFacts> {
    (targets::backend(machine::target_of_cpu(cpu)?)?.instruction_facts)(line, cpu)
}
