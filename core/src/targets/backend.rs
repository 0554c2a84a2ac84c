//! What the driver asks of a target.

use super::SubtargetSpec;
use crate::CheckOptions;
use crate::codegen::Subtarget;
use crate::codegen::register_pressure::PrintedCode;
use crate::diagnostics::Diagnostic;
use crate::ir;
use crate::mc;
use crate::mir::{Function, Isa};
use crate::pass::Log;
use crate::pipeline::Pipeline;
use crate::report::{InstructionFacts, Loop, Packet, RegisterPressure, Stats};
use crate::support::Row;

/// What holds for every subtarget of a target.
pub(crate) struct Backend {
    pub isa: &'static Isa,
    /// For input that names none, or that of another machine.
    pub triple: &'static str,
    /// For IR that has none of its own.
    pub data_layout: &'static str,
    pub pipeline: Pipeline,
    /// Its rows of the support table, which win over the shared ones.
    pub settings: &'static [Row],
    /// Whether LLVM IR can be compiled for a CPU. If not, the CPU takes only MIR.
    pub compiles_ir: fn(cpu: &str) -> bool,
    /// Whether the subtarget itself serves or refuses a `target-cpu` that the options do not offer.
    pub knows_cpu: fn(cpu: &str) -> bool,
    /// Whether LLVM's MIR has operands that do not fit the kinds which their opcode declares.
    pub has_loose_operands: bool,
    /// An error in the log refuses the function, or the whole module if the subtarget is for that.
    pub subtarget: fn(&SubtargetSpec<'_>, &mut Log) -> Box<dyn AsmPrinter>,
    /// The facts about the instruction on a line of MIR or assembly.
    pub instruction_facts: fn(line: &str, cpu: &str) -> Option<InstructionFacts>,
}

/// Reads a target's assembly. It stands apart from the [`Backend`], so that a build can hold it alone.
pub(crate) struct AsmChecker {
    pub check: fn(&AsmInput<'_>) -> AsmReview,
    /// The facts about the instruction on a line of assembly.
    pub instruction_facts: fn(line: &str, cpu: &str) -> Option<InstructionFacts>,
    /// Also gives an ELF object, which is empty if there are errors.
    #[cfg(feature = "encoding")]
    pub assemble: fn(&AsmInput<'_>) -> (AsmReview, Vec<u8>),
    /// `cpu` is that of the options, or else the default, which an ELF file's header overrides.
    #[cfg(feature = "encoding")]
    pub disassemble: fn(&mc::binary::Binary<'_>, cpu: &'static str, &CheckOptions) -> Result<Disassembly, Diagnostic>,
    /// Repacks nothing if there are errors.
    #[cfg(feature = "encoding")]
    pub pack: fn(&AsmInput<'_>) -> (AsmReview, Option<Repacked>),
}

#[cfg(feature = "encoding")]
pub(crate) struct Repacked {
    pub listing: crate::listing::Listing,
    pub repacking: crate::report::Repacking,
}

/// Machine code as assembly.
#[cfg(feature = "encoding")]
pub(crate) struct Disassembly {
    pub cpu: &'static str,
    pub listing: crate::listing::Listing,
    /// Its packets are on lines of the listing, and its diagnostics in the input.
    pub review: AsmReview,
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
    pub loops: Vec<Loop>,
    /// In the order of the text.
    pub diagnostics: Vec<Diagnostic>,
    pub stats: Stats,
}

/// The amounts that a compiled function left in [`Function::resources`](crate::mir::Function::resources).
pub(crate) type Resources<'a> = &'a [(&'static str, u64)];

/// A subtarget that lowers finished functions, and the rest of a module, to machine code.
pub(crate) trait AsmPrinter: Subtarget {
    fn asm_info(&self) -> &'static mc::AsmInfo;

    fn inst_printer(&self) -> &dyn mc::InstPrinter;

    /// What stands before the first function.
    fn emit_start(&self, object: &mc::ObjectFile<'_>, out: &mut mc::Stream) {
        object.emit_header(out);
    }

    /// A function that has been through every pass, with its directives.
    fn emit_function(&self, emitter: &mut mc::FunctionEmitter<'_>);

    /// What stands after the last function: the module's data above all.
    fn emit_end(
        &self,
        object: &mc::ObjectFile<'_>,
        _compiled: &[(ir::GlobalId, Resources<'_>)],
        out: &mut mc::Stream,
        log: &mut Log,
    ) {
        object.emit_globals(out, log);
    }

    /// What the report says of the stream's packets and loops. `lines` has the line on which each item is printed.
    fn describe(&self, _stream: &mc::Stream, _lines: &[u32]) -> (Vec<Packet>, Vec<Loop>) {
        (Vec::new(), Vec::new())
    }

    /// The resource or attribute that keeps more waves of a GPU kernel from a SIMD.
    fn occupancy_limit(&self, _resources: Resources<'_>) -> Option<&'static str> {
        None
    }

    /// The pass whose result [`AsmPrinter::register_pressure`] needs. None if the target reports no pressure.
    fn pressure_stage(&self) -> Option<&'static str> {
        None
    }

    /// The pressure in each register file that the function uses. `stage` is the function after that pass.
    fn register_pressure(&self, _stage: &Function, _printed: &PrintedCode<'_>) -> Vec<RegisterPressure> {
        Vec::new()
    }

    /// Checks what the verifier of MIR cannot: that an assembler would accept the code.
    fn verify_stream(&self, _stream: &mc::Stream) -> Result<(), Diagnostic> {
        Ok(())
    }
}
