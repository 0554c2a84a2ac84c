//! What the driver asks of a target.

use super::SubtargetSpec;
use crate::codegen::Subtarget;
use crate::diagnostics::Diagnostic;
use crate::ir::{self, FunctionRef};
use crate::listing::Listing;
use crate::mir::{Function, Isa};
use crate::pass::Log;
use crate::pipeline::Pipeline;
use crate::report::{InstructionFacts, Packet, Stats};
use crate::{CheckOptions, CompileOptions, Report};

/// What holds for every subtarget of a target.
pub(crate) struct Backend {
    pub isa: &'static Isa,
    /// For input that names none, or that of another machine.
    pub triple: &'static str,
    /// For IR that has none of its own.
    pub data_layout: &'static str,
    pub pipeline: Pipeline,
    /// Whether LLVM IR can be compiled for a CPU. If not, the CPU takes only MIR.
    pub compiles_ir: fn(cpu: &str) -> bool,
    /// Whether LLVM's MIR has operands that do not fit the kinds which their opcode declares.
    pub has_loose_operands: bool,
    /// An error in the log refuses the function, or the whole module if the subtarget is for that.
    pub subtarget: fn(&SubtargetSpec<'_>, &mut Log) -> Box<dyn AsmPrinter>,
    /// The facts about the instruction on a line of MIR or assembly.
    pub instruction_facts: fn(line: &str, cpu: &str) -> Option<InstructionFacts>,
    /// None if the target's assembly is no input.
    pub check_assembly: Option<fn(&AsmInput<'_>) -> AsmReview>,
}

/// Assembly to check.
pub(crate) struct AsmInput<'a> {
    /// As it was given.
    pub source: &'a str,
    /// `source` without what surrounds the code, with every byte in its place.
    pub text: &'a str,
    pub cpu: &'static str,
    pub options: &'a CheckOptions,
}

/// What a check of assembly found.
pub(crate) struct AsmReview {
    pub packets: Vec<Packet>,
    /// In the order of the text.
    pub diagnostics: Vec<Diagnostic>,
    pub stats: Stats,
}

/// The amounts that a compiled function left in [`Function::resources`].
pub(crate) type Resources<'a> = &'a [(&'static str, u64)];

/// A subtarget that turns finished functions, and the rest of a module, into assembly.
pub(crate) trait AsmPrinter: Subtarget {
    /// The assembly of a function that has been through every pass, with its directives.
    fn print_function(&self, func: &Function, source: FunctionRef<'_>) -> Listing;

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

    /// Adds to a finished report what can be read off its assembly.
    fn review(&self, _report: &mut Report, _options: &CompileOptions) {}
}
