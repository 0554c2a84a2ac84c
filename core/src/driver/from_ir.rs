//! Compiles LLVM IR: reads the module, compiles each function alone, and prints the data.

use super::Session;
use super::cache::Cache;
use super::report_builder::ReportBuilder;
use super::runner::{self, Code, Compilation, FunctionResult};
use crate::ir::FunctionRef;
use crate::listing::Listing;
use crate::pass::Log;
use crate::pipeline::Run;
use crate::{Emit, OptionError, ir, mir};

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
    let functions: Vec<ir::GlobalId> = module.definitions().filter(|&id| !module[id].is_external()).collect();
    let wants_stages = session.stage_filter(functions.iter().map(|&id| &*module[id].name));
    let emits_assembly = options.stop_after.is_none() && options.emit != Some(Emit::Mir);

    let mut known = Vec::new();
    let cache = cache.map(|cache| {
        let now = Cache::new(session, &module, &functions);
        known = cache.take().map(|before| before.results_for(&now, &wants_stages)).unwrap_or_default();
        cache.insert(now)
    });
    let start = |&nth: &usize| {
        let (id, global) = (functions[nth], &module[functions[nth]]);
        let mut log = Log::new(options.remarks);
        let subtarget = session.subtarget(Some(&module), Some(global), &mut log);
        let code = ir::read_function(&module, text, id).map_err(|diagnostic| log.report(diagnostic));
        Compilation {
            result: FunctionResult::new(&global.name, global.span),
            code: code.ok().map(Code::Ir),
            subtarget,
            source: Some(FunctionRef { module: &module, text, id }),
            log,
            records_stages: wants_stages(nth),
        }
    };
    let body_bytes =
        |&id: &ir::GlobalId| module[id].function().and_then(|header| header.body).map_or(0, |body| body.bytes().len());
    let sizes: Vec<usize> = functions.iter().map(body_bytes).collect();
    let results = session.results(&sizes, known, &|batch| {
        let mut functions: Vec<Compilation<'_>> = batch.iter().map(start).collect();
        runner::run(&mut functions, &passes, options.verify);
        functions.into_iter().map(|function| finish(function, emits_assembly)).collect()
    });
    if let Some(cache) = cache {
        cache.keep(&results);
    }

    let (mut opening, mut closing, mut log) = (Listing::default(), Listing::default(), Log::new(false));
    let subtarget = session.subtarget(Some(&module), None, &mut log);
    if emits_assembly {
        let compiled = functions.iter().zip(&results).filter(|(_, result)| result.output.is_some());
        let compiled: Vec<_> = compiled.map(|(&id, result)| (id, &result.resources[..])).collect();
        subtarget.print_opening(&module, &mut opening);
        subtarget.print_closing(&module, &compiled, &mut closing, &mut log);
    } else if passes.iter().any(|pass| matches!(pass.run, Run::Select(_))) {
        mir::text::print_module(text, Some(backend.triple), &mut opening);
    }
    report.add_output(&opening);
    for result in results {
        report.add_function(result);
    }
    report.add_output(&closing);
    report.add_diagnostics(log.diagnostics);
    if emits_assembly {
        subtarget.review(&mut report.report, options);
    }
    Ok(())
}

fn finish(function: Compilation<'_>, emits_assembly: bool) -> FunctionResult {
    let output = match (&function.code, function.source) {
        (None, _) => None,
        (Some(Code::Machine(func)), Some(source)) if emits_assembly => {
            Some(function.subtarget.print_function(func, source))
        }
        (Some(Code::Machine(func)), _) => {
            let mut document = Listing::default();
            mir::text::print_function(func, &mut document);
            Some(document)
        }
        _ => Some(function.print()),
    };
    FunctionResult { output, ..function.result }
}
