//! Runs passes on pasted MIR: reads each function, runs the chosen passes on it, and prints it again.

mod facts;
mod selection;

use self::selection::PassSelection;
use super::code::Code;
use super::report_builder::ReportBuilder;
use super::runner::{Compilation, FunctionResult};
use super::session::Session;
use crate::listing::Listing;
use crate::mir::text::{self, Dialect};
use crate::pass::Log;
use crate::{Emit, OptionError, ir};

pub(super) fn compile(session: &Session<'_>, report: &mut ReportBuilder<'_>) -> Result<(), OptionError> {
    let Session { text, options, .. } = *session;
    let backend = session.machine.backend;
    if options.emit == Some(Emit::Asm) {
        return Err(OptionError::new("MIR gives MIR; for assembly, start from LLVM IR or go on with llc".into()));
    }
    let selection = PassSelection::new(&backend.pipeline, options)?;
    let mut diagnostics = Vec::new();
    let outline = text::outline(text, &mut diagnostics);
    report.add_diagnostics(diagnostics);
    let ir_text = outline.ir.map(|span| &text[span.bytes()]);
    if let Some(ir_text) = ir_text {
        let mut opening = Listing::default();
        text::print_module(ir_text, None, &mut opening);
        report.add_output(&opening);
    }
    // The IR only sharpens what passes know, so its faults do not stop them.
    let module = match ir_text {
        Some(text) if !selection.is_empty() => Some((ir::read(text, backend.data_layout).0, text)),
        _ => None,
    };
    let dialect = Dialect { isa: backend.isa, loose_operands: backend.has_loose_operands };
    let wants_stages = session.stage_filter(outline.functions.iter().map(|function| &*function.name));

    let compile = |nth: usize| {
        let written = &outline.functions[nth];
        let mut result = FunctionResult::new(&written.name, written.origin);
        let Some(mut func) = text::read_function(dialect, text, written, &mut result.diagnostics) else {
            return result;
        };
        let global = module.as_ref().and_then(|(module, text)| facts::add(&mut func, module, text));
        let mut log = Log::new(options.remarks);
        let subtarget = session.subtarget(module.as_ref().map(|(module, _)| module), global, &mut log);
        let passes = selection.passes_for(&mut func, &*subtarget, &mut log);
        let mut function = Compilation::new(result, Some(Code::Machine(func)), subtarget, None, log, wants_stages(nth));
        function.run(&passes, options.verify);
        let output = function.print_document(session.keeps_code);
        function.finish(output)
    };
    for result in session.results(outline.functions.len(), Vec::new(), &compile) {
        report.add_function(&result, true);
    }
    Ok(())
}
