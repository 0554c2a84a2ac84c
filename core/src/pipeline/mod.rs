//! Takes an input through the passes to a [`Report`].

mod assembly;
mod context;
mod from_ir;
mod gather;
mod parallel;
mod pass;
mod pasted;
mod patterns;
mod reuse;
mod runner;
pub(crate) mod shared;

use std::sync::atomic::{AtomicUsize, Ordering};

use serde::{Deserialize, Serialize};

pub use self::assembly::{check, mend};
pub(crate) use self::context::{Cpu, Log, PassCx, Source};
use self::gather::Gatherer;
pub(crate) use self::pass::{Pass, Run};
pub(crate) use self::patterns::{Pattern, Patterns};
use self::reuse::Memory;
use self::runner::Outcome;
use crate::report::InputKind;
use crate::targets::{self, Backend, Description};
use crate::{CheckOptions, CompileOptions, OptionError, Report, Stages, Target, input};

/// Compiles LLVM IR or MIR, or checks Hexagon assembly: whichever `source` is.
///
/// Faults of the input are diagnostics in the report. Only options that make no sense are an `Err`.
pub fn compile(source: &str, options: &CompileOptions) -> Result<Report, OptionError> {
    run(source, options, None, &|_, _| {})
}

/// Compiles one version of a text after another, as an editor does.
#[derive(Default)]
pub struct Compiler {
    memory: Option<Memory>,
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
        run(source, options, Some(&mut self.memory), progress)
    }
}

fn run(
    source: &str,
    options: &CompileOptions,
    memory: Option<&mut Option<Memory>>,
    progress: &(dyn Fn(usize, usize) + Sync),
) -> Result<Report, OptionError> {
    let input = input::recognise(source);
    let choice = input.choose(options.target, options.cpu.as_deref());
    let cpu = cpu_named(choice.target, &choice.cpu)?;
    if input.kind == InputKind::Asm {
        return check(source, &CheckOptions { cpu: Some(choice.cpu), packets: options.packets, ..Default::default() });
    }
    let mut gatherer = Gatherer::new(Report::new(input.kind, choice.target, cpu.name), source);
    gatherer.add_problems(input.problems.into_iter().chain(choice.notes));

    let Some(description) = targets::describe(choice.target) else {
        return Err(OptionError::new(format!("there is no back end for {}", choice.target)));
    };
    let backend = (description.backend)(cpu);
    let job = Job { text: &input.text, options, description, backend: &*backend, cpu, progress };
    match input.kind {
        InputKind::Ir => from_ir::compile(&job, memory, &mut gatherer)?,
        InputKind::Mir => pasted::compile(&job, choice.target, &mut gatherer)?,
        InputKind::Asm | InputKind::Unknown => {}
    }
    let mut report = gatherer.finish();
    if input.kind == InputKind::Ir && options.stop_after.is_none() && options.emit != Some(crate::Emit::Mir) {
        backend.review(&mut report, options);
    }
    Ok(report)
}

/// The passes of a target, in the order in which they run.
pub fn passes(target: Target) -> Vec<PassInfo> {
    let describe = |pass: &Pass| PassInfo {
        name: pass.name.to_owned(),
        description: pass.description.to_owned(),
        optional: pass.optional,
        needs: pass.needs().to_owned(),
    };
    targets::describe(target).into_iter().flat_map(Description::passes).map(describe).collect()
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

/// Small functions go through the passes together, up to this much text. More would not fit the processor's caches.
const BATCH_BYTES: usize = 96_000;
/// Even an empty function takes as much memory as this much text.
const MIN_FUNCTION_BYTES: usize = 500;

/// Compiles the functions at some positions.
type Batch<'a> = dyn Fn(&[usize]) -> Vec<Outcome> + Sync + 'a;

/// What all functions of one run share.
#[derive(Clone, Copy)]
struct Job<'a> {
    /// The input without what surrounded it, at its original offsets.
    text: &'a str,
    options: &'a CompileOptions,
    description: &'static Description,
    backend: &'a dyn Backend,
    cpu: Cpu,
    progress: &'a (dyn Fn(usize, usize) + Sync),
}

impl<'a> Job<'a> {
    /// The outcomes of functions with so many bytes of text, in order. `compile` makes those that `known` lacks, a
    /// batch at a time.
    fn outcomes(&self, sizes: &[usize], mut known: Vec<Option<Outcome>>, compile: &Batch<'_>) -> Vec<Outcome> {
        known.resize_with(sizes.len(), || None);
        let lacking: Vec<usize> = (0..sizes.len()).filter(|&nth| known[nth].is_none()).collect();
        let (mut batches, mut rest) = (Vec::new(), &lacking[..]);
        while !rest.is_empty() {
            let mut bytes = 0;
            let fitting = rest.iter().take_while(|&&nth| {
                bytes += sizes[nth].max(MIN_FUNCTION_BYTES);
                bytes <= BATCH_BYTES
            });
            batches.extend(rest.split_off(..fitting.count().max(1)));
        }
        let done = AtomicUsize::new(0);
        let compiled = parallel::map(batches.len(), self.options.threads, &|index| {
            let outcomes = compile(batches[index]);
            (self.progress)(done.fetch_add(outcomes.len(), Ordering::Relaxed) + outcomes.len(), lacking.len());
            outcomes
        });
        let mut compiled = compiled.into_iter().flatten();
        known.into_iter().filter_map(|outcome| outcome.or_else(|| compiled.next())).collect()
    }

    fn context(&self, source: Option<Source<'a>>, features: &'a str) -> PassCx<'a> {
        let Job { options, backend, cpu, .. } = *self;
        let log = Log::new(options.remarks);
        PassCx { machine: backend, cpu, source, features, verify: options.verify, patterns: Patterns::default(), log }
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
