//! Takes an input through the passes to a [`Report`].

mod context;
mod from_ir;
mod gather;
mod parallel;
mod pass;
mod pasted;
mod runner;
pub(crate) mod shared;

use serde::{Deserialize, Serialize};

pub(crate) use self::context::{Cpu, Log, PassCx, Source};
use self::gather::Gatherer;
pub(crate) use self::pass::{Pass, Run};
use crate::report::InputKind;
use crate::target::{self, Backend, Description};
use crate::{CheckOptions, CompileOptions, OptionError, Report, Stages, Target, input};

/// Compiles LLVM IR or MIR, or checks Hexagon assembly: whichever `source` is.
///
/// Faults of the input are diagnostics in the report. Only options that make no sense are an `Err`.
pub fn compile(source: &str, options: &CompileOptions) -> Result<Report, OptionError> {
    let input = input::recognise(source);
    let choice = input.choose(options.target, options.cpu.as_deref());
    let cpu = cpu_named(choice.target, &choice.cpu)?;
    if input.kind == InputKind::Asm {
        return check(source, &CheckOptions { cpu: Some(choice.cpu), packets: options.packets, ..Default::default() });
    }
    let mut gatherer = Gatherer::new(Report::new(input.kind, choice.target, cpu.name), source);
    gatherer.add_problems(input.problems.into_iter().chain(choice.notes));

    let Some(description) = target::describe(choice.target) else {
        return Err(OptionError::new(format!("there is no back end for {}", choice.target)));
    };
    let backend = (description.backend)(cpu);
    let job = Job { text: &input.text, options, description, backend: &*backend, cpu };
    match input.kind {
        InputKind::Ir => from_ir::compile(&job, &mut gatherer)?,
        InputKind::Mir => pasted::compile(&job, choice.target, &mut gatherer)?,
        InputKind::Asm | InputKind::Unknown => {}
    }
    let mut report = gatherer.finish();
    if input.kind == InputKind::Ir && options.stop_after.is_none() && options.emit != Some(crate::Emit::Mir) {
        backend.review(&mut report, options);
    }
    Ok(report)
}

/// Checks the packets of Hexagon assembly.
pub fn check(source: &str, options: &CheckOptions) -> Result<Report, OptionError> {
    crate::target::hexagon::asm::check(source, options)
}

/// The passes of a target, in the order in which they run.
pub fn passes(target: Target) -> Vec<PassInfo> {
    let describe = |pass: &Pass| PassInfo {
        name: pass.name.to_owned(),
        description: pass.description.to_owned(),
        optional: pass.optional,
        needs: pass.needs().to_owned(),
    };
    target::describe(target).into_iter().flat_map(Description::passes).map(describe).collect()
}

/// One row of a target's pipeline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PassInfo {
    /// Its name, which is LLVM's where LLVM has the same pass.
    pub name: String,
    /// What it does, in one line.
    pub description: String,
    /// Whether it can be switched off.
    pub optional: bool,
    /// The form of code that it takes.
    pub needs: String,
}

fn cpu_named(target: Target, name: &str) -> Result<Cpu, OptionError> {
    let cpus = target.cpus();
    let index = cpus.iter().position(|&known| known == name);
    let index = index.ok_or_else(|| OptionError::unknown(&format!("{target} CPU"), name, cpus.iter().copied()))?;
    Ok(Cpu { name: cpus[index], index })
}

/// What all functions of one run share.
#[derive(Clone, Copy)]
struct Job<'a> {
    /// The input without what surrounded it, at its original offsets.
    text: &'a str,
    options: &'a CompileOptions,
    description: &'static Description,
    backend: &'a dyn Backend,
    cpu: Cpu,
}

impl<'a> Job<'a> {
    fn context(&self, source: Option<Source<'a>>, features: &'a str) -> PassCx<'a> {
        let Job { options, backend, cpu, .. } = *self;
        let log = Log::new(options.remarks);
        PassCx { machine: backend, cpu, level: options.opt_level, source, features, verify: options.verify, log }
    }

    /// Given the names of all functions, says by position whether one's stages are wanted.
    fn stage_filter<'n>(&self, mut names: impl Iterator<Item = &'n str>) -> impl Fn(usize) -> bool {
        let wanted = match &self.options.stages {
            Stages::None => 0..0,
            Stages::All => 0..usize::MAX,
            Stages::Function(wanted) => {
                let position = names.position(|name| name == wanted).unwrap_or(0);
                position..position + 1
            }
        };
        move |position| wanted.contains(&position)
    }
}
