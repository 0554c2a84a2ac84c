//! What the driver asks of a target.

use super::SubtargetSpec;
use crate::codegen::Subtarget;
use crate::diagnostics::Diagnostic;
use crate::ir::{self, FunctionRef};
use crate::listing::Listing;
use crate::mc;
use crate::mir::{Function, Isa};
use crate::pass::Log;
use crate::pipeline::Pipeline;
use crate::report::{InstructionFacts, Packet, Stats};
use crate::support::Row;
use crate::{CheckOptions, CompileOptions};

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

/// A subtarget that lowers finished functions, and the rest of a module, to machine code.
pub(crate) trait AsmPrinter: Subtarget {
    fn asm_info(&self) -> &'static mc::AsmInfo {
        &mc::AsmInfo { comment: "//", function_align: 4, address_bytes: 4, always_pic: false, holds_space: |_| true }
    }

    fn inst_printer(&self) -> Option<&dyn mc::InstPrinter> {
        None
    }

    /// What stands before the first function.
    fn emit_start(&self, object: &mc::ObjectFile<'_>, out: &mut mc::Stream) {
        object.emit_header(out);
    }

    /// A function that has been through every pass, with its directives.
    fn emit_function(&self, _emitter: &mut mc::FunctionEmitter<'_>) {}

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

    /// What the report says of the stream's packets. `lines` has the line on which each item is printed.
    fn packets(&self, _stream: &mc::Stream, _lines: &[u32]) -> Vec<Packet> {
        Vec::new()
    }

    /// Checks what the verifier of MIR cannot: that an assembler would accept the code.
    fn verify_stream(&self, _stream: &mc::Stream) -> Result<(), Diagnostic> {
        Ok(())
    }

    // The methods below serve the targets that do not have an `inst_printer` yet.

    fn print_function(&self, _func: &Function, _source: FunctionRef<'_>) -> Listing {
        Listing::default()
    }

    fn print_opening(&self, _module: &ir::Module, _out: &mut Listing) {}

    fn print_closing(&self, _: &ir::Module, _: &[(ir::GlobalId, Resources<'_>)], _: &mut Listing, _: &mut Log) {}

    fn print_stream(&self, stream: &mc::Stream, printer: &dyn mc::InstPrinter, options: &CompileOptions) -> Listing {
        let mc::Printed { mut listing, lines } = mc::print(stream, self.asm_info(), printer);
        if options.packets {
            listing.packets = self.packets(stream, &lines);
        }
        listing
    }

    fn print_function_of(
        &self,
        func: &Function,
        source: FunctionRef<'_>,
        object: &mc::ObjectFile<'_>,
        options: &CompileOptions,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Listing {
        let Some(printer) = self.inst_printer() else { return self.print_function(func, source) };
        let mut emitter = mc::FunctionEmitter::new(func, source.id, object);
        self.emit_function(&mut emitter);
        if options.verify {
            diagnostics.extend(self.verify_stream(&emitter.out).err());
        }
        self.print_stream(&emitter.out, printer, options)
    }

    fn print_opening_of(&self, object: &mc::ObjectFile<'_>, options: &CompileOptions, out: &mut Listing) {
        let Some(printer) = self.inst_printer() else { return self.print_opening(object.module, out) };
        let mut stream = mc::Stream::default();
        self.emit_start(object, &mut stream);
        *out = self.print_stream(&stream, printer, options);
    }

    fn print_closing_of(
        &self,
        object: &mc::ObjectFile<'_>,
        compiled: &[(ir::GlobalId, Resources<'_>)],
        out: &mut Listing,
        log: &mut Log,
    ) {
        let Some(printer) = self.inst_printer() else { return self.print_closing(object.module, compiled, out, log) };
        let mut stream = mc::Stream::default();
        self.emit_end(object, compiled, &mut stream, log);
        *out = mc::print(&stream, object.info, printer).listing;
    }
}
