//! The way of LLVM IR: read the module, compile each function alone, and print the data.

use super::gather::Gatherer;
use super::reuse::Memory;
use super::runner::{self, Code, Journey, Outcome};
use super::{Job, Log, Run, Source};
use crate::report::Listing;
use crate::{Emit, OptionError, ir, mir};

pub(super) fn compile(
    job: &Job<'_>,
    memory: Option<&mut Option<Memory>>,
    gatherer: &mut Gatherer<'_>,
) -> Result<(), OptionError> {
    let Job { text, options, description, backend, .. } = *job;
    if options.run_pass.is_some() {
        return Err(OptionError::new(
            "chosen passes run on MIR, but the input is LLVM IR; stop after a pass instead".into(),
        ));
    }
    let passes = description.chosen_passes(options)?;
    let (module, problems) = ir::read(text, description.data_layout);
    gatherer.add_problems(problems.into_iter().chain(crate::opt::optnone_note(&module, options.opt_level)));
    let functions: Vec<ir::GlobalId> = module.definitions().filter(|&id| !module[id].is_external()).collect();
    let wants_stages = job.stage_filter(functions.iter().map(|&id| &*module[id].name));
    let emits_assembly = options.stop_after.is_none() && options.emit != Some(Emit::Mir);

    let mut known = Vec::new();
    let memory = memory.map(|memory| {
        let now = Memory::new(job, &module, &functions);
        known = memory.take().map(|before| before.outcomes_for(&now, &wants_stages)).unwrap_or_default();
        memory.insert(now)
    });
    let source_of = |nth: usize| Source { module: &module, text, id: functions[nth] };
    let start = |&nth: &usize| {
        let (source, global) = (source_of(nth), &module[functions[nth]]);
        let mut outcome = Outcome::new(&global.name, global.span);
        let features = global.function().and_then(|header| header.attributes.get("target-features"));
        let read = ir::read_function(&module, text, source.id).map_err(|problem| outcome.problems.push(problem));
        let cx = job.context(Some(source), features.unwrap_or_default());
        Journey { outcome, code: read.ok().map(Code::Ir), cx, records_stages: wants_stages(nth) }
    };
    let finish = |(&nth, Journey { outcome, code, cx, .. }): (&usize, Journey<'_>)| {
        let output = code.map(|code| match code {
            Code::Machine(func) if emits_assembly => backend.print_function(&func, source_of(nth)),
            Code::Machine(func) => {
                let mut document = Listing::default();
                mir::text::print_function(&func, &mut document);
                document
            }
            other => other.print(&cx),
        });
        Outcome { output, ..outcome }
    };
    let body_bytes =
        |&id: &ir::GlobalId| module[id].function().and_then(|header| header.body).map_or(0, |body| body.bytes().len());
    let sizes: Vec<usize> = functions.iter().map(body_bytes).collect();
    let outcomes = job.outcomes(&sizes, known, &|batch| {
        let mut journeys: Vec<Journey<'_>> = batch.iter().map(start).collect();
        runner::run(&mut journeys, &passes);
        batch.iter().zip(journeys).map(finish).collect()
    });
    if let Some(memory) = memory {
        memory.keep(&outcomes);
    }

    let (mut opening, mut closing, mut log) = (Listing::default(), Listing::default(), Log::new(false));
    if emits_assembly {
        let compiled = functions.iter().zip(&outcomes).filter(|(_, outcome)| outcome.output.is_some());
        let compiled: Vec<_> = compiled.map(|(&id, outcome)| (id, &outcome.resources[..])).collect();
        backend.print_opening(&module, &mut opening);
        backend.print_closing(&module, &compiled, &mut closing, &mut log);
    } else if passes.iter().any(|pass| matches!(pass.run, Run::Select(_))) {
        mir::text::print_module(text, Some(description.triple), &mut opening);
    }
    gatherer.add_output(&opening);
    outcomes.into_iter().for_each(|outcome| gatherer.add_function(outcome));
    gatherer.add_output(&closing);
    gatherer.add_problems(log.problems);
    Ok(())
}
