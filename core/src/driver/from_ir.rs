//! Compiles LLVM IR: reads the module, compiles each function alone, and prints the data.

use super::Session;
use super::cache::Cache;
use super::code::Code;
use super::report_builder::ReportBuilder;
use super::runner::{Compilation, FunctionResult};
use crate::codegen::register_pressure::PrintedCode;
use crate::diagnostics::Diagnostic;
use crate::ir::FunctionRef;
use crate::listing::Listing;
use crate::pass::Log;
use crate::pipeline::Run;
use crate::targets::AsmPrinter;
use crate::{CompileOptions, Emit, OptionError, ir, mc, mir};

pub(super) fn compile(
    session: &Session<'_>,
    cache: Option<&mut Option<Cache>>,
    report: &mut ReportBuilder<'_>,
) -> Result<(), OptionError> {
    let Session { text, options, .. } = *session;
    let backend = session.machine.backend;
    if options.run_pass.is_some() {
        return Err(OptionError::new(
            "chosen passes run on MIR, but the input is LLVM IR; stop after a pass instead".into(),
        ));
    }
    let passes = backend.pipeline.chosen_passes(options)?;
    let (module, diagnostics) = ir::read(text, backend.data_layout);
    report.add_diagnostics(diagnostics.into_iter().chain(crate::opt::optnone_note(&module, options.opt_level)));
    let (mut table, mut log) = (session.machine.support_table(), Log::new(false));
    table.check_triple(&session.machine.triple, &mut log);
    table.check_module(&module, &mut log);
    let subtarget = session.subtarget(Some(&module), None, &mut log);
    if log.has_errors() {
        report.add_diagnostics(log.diagnostics);
        return Ok(());
    }
    let object = mc::ObjectFile::new(&module, subtarget.asm_info(), options);
    let functions: Vec<ir::GlobalId> = module.definitions().filter(|&id| !module[id].is_external()).collect();
    let wants_stages = session.stage_filter(functions.iter().map(|&id| &*module[id].name));
    let emits_assembly = options.stop_after.is_none() && options.emit != Some(Emit::Mir);

    let mut known = Vec::new();
    let cache = cache.map(|cache| {
        let now = Cache::new(session, &module, &functions);
        known = cache.take().map(|before| before.results_for(&now, &wants_stages)).unwrap_or_default();
        cache.insert(now)
    });
    let results = session.results(functions.len(), known, &|nth| {
        let (id, global) = (functions[nth], &module[functions[nth]]);
        let mut log = Log::new(options.remarks);
        table.check_definition(global, &mut log);
        let subtarget = session.subtarget(Some(&module), Some(global), &mut log);
        let code = ir::read_function(&module, text, id).map_err(|diagnostic| log.report(diagnostic));
        if let Ok(func) = &code {
            table.check(&func.settings, &mut log);
        }
        let result = FunctionResult::new(&global.name, global.span);
        let source = FunctionRef { module: &module, text, id };
        let mut function =
            Compilation::new(result, code.ok().map(Code::Ir), subtarget, Some(source), log, wants_stages(nth));
        function.run(&passes, options.verify);
        finish(function, emits_assembly.then_some(&object), session)
    });

    let (mut opening, mut closing) = (Listing::default(), Listing::default());
    if emits_assembly {
        let compiled = functions.iter().zip(&results).filter(|(_, result)| result.output.is_some());
        let compiled: Vec<_> = compiled.map(|(&id, result)| (id, &result.resources[..])).collect();
        let (mut start, mut end) = (mc::Stream::default(), mc::Stream::default());
        subtarget.emit_start(&object, &mut start);
        if !options.omit_line_directives {
            start.declare_files(session.locations);
        }
        subtarget.emit_end(&object, &compiled, &mut end, &mut log);
        (opening, closing) = (print_stream(&*subtarget, &start, options), print_stream(&*subtarget, &end, options));
    } else if passes.iter().any(|pass| matches!(pass.run, Run::Select(_))) {
        mir::text::print_module(text, Some(backend.triple), &mut opening);
    }
    report.add_output(&opening);
    let detailed = options.details_of.as_ref().map(|name| {
        let named = results.iter().position(|result| result.name == *name);
        named.or_else(|| results.iter().position(|result| result.output.is_some()))
    });
    for (nth, result) in results.iter().enumerate() {
        report.add_function(result, detailed.is_none_or(|detailed| detailed == Some(nth)));
    }
    report.add_output(&closing);
    report.add_diagnostics(log.diagnostics);
    if let Some(cache) = cache {
        cache.keep(results);
    }
    Ok(())
}

/// Prints the function, as assembly if there is an object file to put it in.
fn finish(mut function: Compilation<'_>, object: Option<&mc::ObjectFile<'_>>, session: &Session<'_>) -> FunctionResult {
    let options = session.options;
    warn_of_large_frame(&mut function);
    let output = match (&function.code, function.source) {
        (None, _) => None,
        (Some(Code::Machine(func)), Some(source)) if let Some(object) = object => {
            let mut emitter = mc::FunctionEmitter::new(func, source.id, object);
            function.subtarget.emit_function(&mut emitter);
            if options.verify {
                function.result.diagnostics.extend(function.subtarget.verify_stream(&emitter.out).err());
            }
            if !options.omit_line_directives {
                emitter.out.add_locations(session.locations, func.origin);
            }
            let mc::Printed { listing, lines } = print_with_lines(&*function.subtarget, &emitter.out, options);
            function.result.occupancy_limit = function.subtarget.occupancy_limit(&func.resources);
            if let Some(stage) = &function.pressure_stage {
                let lines = instruction_lines(func, &emitter.out, &lines);
                function.result.pressure =
                    function.subtarget.register_pressure(stage, &PrintedCode { func, lines: &lines });
            }
            Some(listing)
        }
        (Some(Code::Machine(_)), _) => function.print_document(session.keeps_code),
        _ => Some(function.print()),
    };
    function.finish(output)
}

pub(super) fn print_stream(subtarget: &dyn AsmPrinter, stream: &mc::Stream, options: &CompileOptions) -> Listing {
    print_with_lines(subtarget, stream, options).listing
}

fn print_with_lines(subtarget: &dyn AsmPrinter, stream: &mc::Stream, options: &CompileOptions) -> mc::Printed {
    let mc::Printed { mut listing, lines } = mc::print(stream, subtarget.asm_info(), subtarget.inst_printer());
    if options.packets {
        (listing.packets, listing.loops) = subtarget.describe(stream, &lines);
    }
    mc::Printed { listing, lines }
}

/// The machine instructions of a stream without packets, each with its line. `lines` has that of each item.
fn instruction_lines(func: &mir::Function, stream: &mc::Stream, lines: &[u32]) -> Vec<(mir::InstId, u32)> {
    let mut inline_asm = func.all_insts().filter(|&id| func[id].opcode == mir::op::INLINEASM);
    let mut found: Vec<(mir::InstId, u32)> = Vec::new();
    for (item, &line) in stream.items.iter().zip(lines) {
        let first = match *item {
            mc::Item::Inst(ref inst) => inst.origin.inst,
            mc::Item::InlineAsm(_, span) if found.last().is_none_or(|&(last, _)| func[last].origin != span) => {
                inline_asm.find(|&id| func[id].origin == span)
            }
            _ => None,
        };
        let bundled = |&id: &mir::InstId| func.next(id).filter(|&next| func[next].is_bundled());
        found.extend(std::iter::successors(first, bundled).map(|id| (id, line)));
    }
    found
}

/// `-Wframe-larger-than` is left to the back end, since only that knows the frame.
fn warn_of_large_frame(function: &mut Compilation<'_>) {
    let (Some(Code::Machine(func)), Some(source)) = (&function.code, function.source) else { return };
    let limit = source.module[source.id].attributes().and_then(|attributes| attributes.get("warn-stack-size"));
    if let Some(limit) = limit.and_then(|limit| limit.parse::<u64>().ok())
        && func.frame.stack_size > limit
    {
        let message = format!(
            "the frame of `{}` takes {} bytes, more than the limit of {limit}",
            func.name, func.frame.stack_size
        );
        function.result.diagnostics.push(Diagnostic::warning("frame-size", func.origin, message));
    }
}
