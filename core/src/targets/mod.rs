//! The targets. None of them knows another, and the pipeline knows each only by its [`Description`].

pub(crate) mod amdgpu;
pub(crate) mod arm;
mod facts;
pub(crate) mod hexagon;

pub use self::facts::instruction_facts;
use crate::mir::{Function, InstId, Isa};
use crate::pipeline::{Cpu, Log, Pass, Source};
use crate::report::{Listing, Stats, TrackedBits};
use crate::{CompileOptions, Report, Target, codegen, ir, lir};

pub(crate) fn describe(target: Target) -> Option<&'static Description> {
    match target {
        Target::Hexagon => Some(&hexagon::DESCRIPTION),
        Target::Arm => Some(&arm::DESCRIPTION),
        Target::Amdgpu => Some(&amdgpu::DESCRIPTION),
    }
}

/// What holds for every core of a target.
pub(crate) struct Description {
    pub isa: &'static Isa,
    pub triple: &'static str,
    /// For IR that has none of its own.
    pub data_layout: &'static str,
    /// All of its passes in order, in groups so that targets can share some.
    pub pipeline: &'static [&'static [Pass]],
    pub backend: fn(Cpu) -> Box<dyn Backend>,
}

/// The amounts that a compiled function left in [`Function::resources`].
pub(crate) type Resources<'a> = &'a [(&'static str, u64)];

/// One core of a target.
pub(crate) trait Backend: codegen::Machine + lir::Machine {
    /// The size of a function at any stage.
    fn measure(&self, func: &Function) -> Stats;

    /// The assembly of a function that has been through every pass, with its directives.
    fn print_function(&self, func: &Function, source: Source<'_>) -> Listing;

    /// What stands before the first function.
    fn print_opening(&self, module: &ir::Module, out: &mut Listing);

    /// What stands after the last function: the module's data above all.
    fn print_closing(
        &self,
        module: &ir::Module,
        compiled: &[(ir::GlobalId, Resources<'_>)],
        out: &mut Listing,
        log: &mut Log,
    );

    /// What is known of the results of the instructions on these lines of a stage.
    fn tracked_bits(&self, _func: &Function, _lines: &[(InstId, u32)]) -> Vec<TrackedBits> {
        Vec::new()
    }

    /// Adds to a finished report what can be read off its assembly.
    fn review(&self, _report: &mut Report, _options: &CompileOptions) {}
}
