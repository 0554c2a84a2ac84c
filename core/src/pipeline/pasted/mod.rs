//! The way of pasted MIR: read each function, run the chosen passes on it, and print it again.

mod facts;

use super::gather::Gatherer;
use super::runner::{self, Code, Journey, Outcome};
use super::{BATCH_BYTES, Job, Pass, Run};
use crate::mir::text::{self, Dialect};
use crate::mir::{Form, Function};
use crate::report::{Listing, Problem, Span};
use crate::{Emit, OptionError, Target, ir};

pub(super) fn compile(job: &Job<'_>, target: Target, gatherer: &mut Gatherer<'_>) -> Result<(), OptionError> {
    let Job { text, options, description, .. } = *job;
    if options.emit == Some(Emit::Asm) {
        return Err(OptionError::new("MIR gives MIR; for assembly, start from LLVM IR or go on with llc".into()));
    }
    let choice = Choice::new(job)?;
    let mut problems = Vec::new();
    let outline = text::outline(text, &mut problems);
    gatherer.add_problems(problems);
    let ir_text = outline.ir.map(|span| &text[span.bytes()]);
    if let Some(ir_text) = ir_text {
        let mut opening = Listing::default();
        text::print_module(ir_text, None, &mut opening);
        gatherer.add_output(&opening);
    }
    // The IR only sharpens what passes know, so its faults do not stop them.
    let module =
        ir_text.filter(|_| !choice.passes.is_empty()).map(|text| (ir::read(text, description.data_layout).0, text));
    let dialect = Dialect { isa: description.isa, loose_operands: target == Target::Amdgpu };
    let wants_stages = job.stage_filter(outline.functions.iter().map(|function| &*function.name));

    let compile = |&nth: &usize| {
        let written = &outline.functions[nth];
        let mut outcome = Outcome::new(&written.name, written.origin);
        let Some(mut func) = text::read_function(dialect, text, written, &mut outcome.problems) else { return outcome };
        let features = module.as_ref().and_then(|(module, text)| facts::add(&mut func, module, text));
        let passes = match choice.fitting(&mut func) {
            Ok(passes) => passes,
            Err(problem) => {
                outcome.problems.push(problem);
                return outcome;
            }
        };
        let cx = job.context(None, features.unwrap_or_default());
        let mut journey = Journey { outcome, code: Some(Code::Machine(func)), cx, records_stages: wants_stages(nth) };
        runner::run(std::slice::from_mut(&mut journey), &passes);
        if let Some(Code::Machine(func)) = journey.code {
            text::print_function(&func, journey.outcome.output.insert(Listing::default()));
        }
        journey.outcome
    };
    // Each function has passes of its own, so none is batched.
    let sizes = vec![BATCH_BYTES; outline.functions.len()];
    let outcomes = job.outcomes(&sizes, Vec::new(), &|batch| batch.iter().map(compile).collect());
    outcomes.into_iter().for_each(|outcome| gatherer.add_function(outcome));
    Ok(())
}

/// The passes that the options ask for.
struct Choice {
    passes: Vec<&'static Pass>,
    /// Each pass was named, so one that does not fit a function is an error.
    is_explicit: bool,
}

impl Choice {
    fn new(job: &Job<'_>) -> Result<Choice, OptionError> {
        let Job { options, description, .. } = *job;
        let mut passes = description.chosen_passes(options)?;
        let Some(names) = &options.run_pass else {
            passes.retain(|pass| pass.optional && pass.takes_pasted_mir);
            return Ok(Choice { passes, is_explicit: false });
        };
        passes = names.iter().map(|name| description.pass_named(name)).collect::<Result<_, _>>()?;
        let is_disabled = |pass: &Pass| {
            options.disable_pass.iter().any(|name| name == pass.name || Some(name.as_str()) == pass.llvm_name)
        };
        passes.retain(|pass| !is_disabled(pass));
        Ok(Choice { passes, is_explicit: true })
    }

    /// The passes to run on one function.
    fn fitting(&self, func: &mut Function) -> Result<Vec<&'static Pass>, Problem> {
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

fn misfit(pass: &Pass, func: &Function) -> Problem {
    if !pass.takes_pasted_mir {
        let problem = Problem::error("wrong-form", func.origin, format!("`{}` cannot run on pasted MIR", pass.name));
        return problem.help("it runs when Backlit compiles LLVM IR");
    }
    let found = match func.form {
        Form::Ssa => "is in SSA form",
        Form::Virtual => "has left SSA form",
        Form::Allocated => "has its registers allocated",
    };
    let message = format!("`{}` needs {}, but `{}` {found}", pass.name, pass.needs(), func.name);
    let needs_physical = matches!(pass.run, Run::Machine(Form::Allocated, _));
    let example = func.all_insts().find(|&id| needs_physical && func[id].regs().any(|reg| reg.reg.virt().is_some()));
    Problem::error("wrong-form", func.origin, message)
        .label(example.map_or(Span::NONE, |id| func[id].origin), "this uses a virtual register")
        .help(format!("`llc -stop-before={}` gives MIR in that form", pass.llvm_name.unwrap_or(pass.name)))
}
