//! Runs passes on pasted MIR: reads each function, runs the chosen passes on it, and prints it again.

mod facts;

use super::report_builder::ReportBuilder;
use super::runner::{self, Code, Compilation, FunctionResult};
use super::session::{BATCH_BYTES, Session};
use crate::diagnostics::{Diagnostic, Span};
use crate::listing::Listing;
use crate::mir::text::{self, Dialect};
use crate::mir::{Form, Function};
use crate::pass::Log;
use crate::pipeline::{Pass, Run};
use crate::{Emit, OptionError, ir};

pub(super) fn compile(session: &Session<'_>, report: &mut ReportBuilder<'_>) -> Result<(), OptionError> {
    let Session { text, options, .. } = *session;
    let backend = session.machine.backend;
    if options.emit == Some(Emit::Asm) {
        return Err(OptionError::new("MIR gives MIR; for assembly, start from LLVM IR or go on with llc".into()));
    }
    let selection = PassSelection::new(session)?;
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
    let module =
        ir_text.filter(|_| !selection.passes.is_empty()).map(|text| (ir::read(text, backend.data_layout).0, text));
    let dialect = Dialect { isa: backend.isa, loose_operands: backend.has_loose_operands };
    let wants_stages = session.stage_filter(outline.functions.iter().map(|function| &*function.name));

    let compile = |&nth: &usize| {
        let written = &outline.functions[nth];
        let mut result = FunctionResult::new(&written.name, written.origin);
        let Some(mut func) = text::read_function(dialect, text, written, &mut result.diagnostics) else {
            return result;
        };
        let global = module.as_ref().and_then(|(module, text)| facts::add(&mut func, module, text));
        let passes = match selection.fitting(&mut func) {
            Ok(passes) => passes,
            Err(diagnostic) => {
                result.diagnostics.push(diagnostic);
                return result;
            }
        };
        let mut log = Log::new(options.remarks);
        let subtarget = session.subtarget(module.as_ref().map(|(module, _)| module), global, &mut log);
        let mut function = Compilation {
            result,
            code: Some(Code::Machine(func)),
            subtarget,
            source: None,
            log,
            records_stages: wants_stages(nth),
        };
        runner::run(std::slice::from_mut(&mut function), &passes, options.verify);
        if let Some(Code::Machine(func)) = function.code {
            text::print_function(&func, function.result.output.insert(Listing::default()));
        }
        function.result
    };
    // Each function has passes of its own, so none is batched.
    let sizes = vec![BATCH_BYTES; outline.functions.len()];
    let results = session.results(&sizes, Vec::new(), &|batch| batch.iter().map(compile).collect());
    for result in results {
        report.add_function(result);
    }
    Ok(())
}

/// The passes that the options ask for.
struct PassSelection {
    passes: Vec<&'static Pass>,
    /// Each pass was named, so one that does not fit a function is an error.
    is_explicit: bool,
}

impl PassSelection {
    fn new(session: &Session<'_>) -> Result<PassSelection, OptionError> {
        let (options, pipeline) = (session.options, &session.machine.backend.pipeline);
        let mut passes = pipeline.chosen_passes(options)?;
        let Some(names) = &options.run_pass else {
            passes.retain(|pass| pass.optional && pass.takes_pasted_mir);
            return Ok(PassSelection { passes, is_explicit: false });
        };
        passes = names.iter().map(|name| pipeline.pass_named(name)).collect::<Result<_, _>>()?;
        let is_disabled = |pass: &Pass| options.disable_pass.iter().any(|name| pass.is_named(name));
        passes.retain(|pass| !is_disabled(pass));
        Ok(PassSelection { passes, is_explicit: true })
    }

    /// The passes to run on one function.
    fn fitting(&self, func: &mut Function) -> Result<Vec<&'static Pass>, Diagnostic> {
        let form_of = |pass: &Pass| match pass.run {
            Run::Machine(form, _) if pass.takes_pasted_mir => Some(form),
            _ => None,
        };
        if self.is_explicit && func.notes.as_ref().is_some_and(|notes| notes.fits_any_form) {
            func.form = self.passes.first().and_then(|pass| form_of(pass)).unwrap_or(func.form);
        }
        let (fitting, others) =
            self.passes.iter().copied().partition::<Vec<&Pass>, _>(|pass| form_of(pass) == Some(func.form));
        match others.first() {
            Some(pass) if self.is_explicit => Err(misfit(pass, func)),
            _ => Ok(fitting),
        }
    }
}

fn misfit(pass: &Pass, func: &Function) -> Diagnostic {
    if !pass.takes_pasted_mir {
        let diagnostic =
            Diagnostic::error("wrong-form", func.origin, format!("`{}` cannot run on pasted MIR", pass.name));
        return diagnostic.help("it runs when Backlit compiles LLVM IR");
    }
    let found = match func.form {
        Form::Ssa => "is in SSA form",
        Form::Virtual => "has left SSA form",
        Form::Allocated => "has its registers allocated",
    };
    let message = format!("`{}` needs {}, but `{}` {found}", pass.name, pass.needs(), func.name);
    let needs_physical = matches!(pass.run, Run::Machine(Form::Allocated, _));
    let example = func.all_insts().find(|&id| needs_physical && func[id].regs().any(|reg| reg.reg.virt().is_some()));
    Diagnostic::error("wrong-form", func.origin, message)
        .label(example.map_or(Span::NONE, |id| func[id].origin), "this uses a virtual register")
        .help(format!("`llc -stop-before={}` gives MIR in that form", pass.llvm_name.unwrap_or(pass.name)))
}
