//! The way of LLVM IR: read the module, compile each function alone, and print the data.

use super::gather::Gatherer;
use super::reuse::Memory;
use super::runner::{Code, Outcome};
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
    let outcomes = job.outcomes(functions.len(), known, &|nth| {
        let source = Source { module: &module, text, id: functions[nth] };
        let global = &module[source.id];
        let mut outcome = Outcome::new(&global.name, global.span);
        let features = global.function().and_then(|header| header.attributes.get("target-features"));
        let mut cx = job.context(Some(source), features.unwrap_or_default());
        let code = match ir::read_function(&module, text, source.id) {
            Ok(func) => outcome.run(Code::Ir(func), &passes, &mut cx, wants_stages(nth)),
            Err(problem) => {
                outcome.problems.push(problem);
                None
            }
        };
        outcome.output = code.map(|code| match code {
            Code::Machine(func) if emits_assembly => backend.print_function(&func, source),
            Code::Machine(func) => {
                let mut document = Listing::default();
                mir::text::print_function(&func, &mut document);
                document
            }
            other => other.print(&cx),
        });
        outcome.read_other_bodies = cx.log.read_other_bodies;
        outcome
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
