//! Takes functions through a list of passes. It alone verifies, and records stages and remarks.

use super::{Pass, PassCx, Run};
use crate::report::{Listing, Problem, Reason, Span, Stats};
use crate::{codegen, ir, lir, mir};

/// A function in one of its forms.
#[expect(clippy::large_enum_variant, reason = "it is made once, and changed in place")]
pub(crate) enum Code {
    Ir(ir::Function),
    Legal(lir::Function),
    Machine(mir::Function),
}

/// A function after one pass. Without a listing, it is as it was before.
#[derive(Clone)]
pub(crate) struct Snapshot {
    pub pass: &'static str,
    pub stats: Stats,
    pub listing: Option<Listing>,
}

/// All that became of one function.
#[derive(Clone, Default)]
pub(crate) struct Outcome {
    pub name: String,
    pub span: Span,
    /// None if the function was refused.
    pub output: Option<Listing>,
    pub stats: Stats,
    pub resources: Vec<(&'static str, u64)>,
    pub problems: Vec<Problem>,
    /// Each with the name of its pass.
    pub reasons: Vec<(&'static str, Reason)>,
    pub snapshots: Vec<Snapshot>,
    pub read_other_bodies: bool,
}

impl Outcome {
    pub fn new(name: &str, span: Span) -> Outcome {
        Outcome { name: name.to_owned(), span, ..Outcome::default() }
    }

    pub fn for_each_span(&mut self, visit: &mut dyn FnMut(&mut Span)) {
        visit(&mut self.span);
        let stages = self.snapshots.iter_mut().filter_map(|snapshot| snapshot.listing.as_mut());
        stages.chain(&mut self.output).flat_map(|listing| &mut listing.origins).for_each(&mut *visit);
        self.problems.iter_mut().flat_map(Problem::spans_mut).for_each(&mut *visit);
        self.reasons.iter_mut().flat_map(|(_, reason)| reason.spans_mut()).for_each(visit);
    }
}

/// A function on its way through the passes.
pub(crate) struct Journey<'a> {
    pub outcome: Outcome,
    /// None once the function is refused.
    pub code: Option<Code>,
    pub cx: PassCx<'a>,
    pub records_stages: bool,
}

/// Leaves each function's code as it is after the last pass. The caller prints that into its outcome.
///
/// Each pass takes all functions in turn, so that its own code is still in the processor's caches for the next.
pub(crate) fn run(journeys: &mut [Journey<'_>], passes: &[&Pass]) {
    journeys.iter_mut().for_each(|journey| journey.record("input"));
    for pass in passes {
        journeys.iter_mut().for_each(|journey| journey.step(pass));
    }
    for Journey { outcome, code, cx, .. } in journeys {
        outcome.stats = code.as_ref().map_or(Stats::default(), |code| code.measure(cx));
        outcome.read_other_bodies = cx.log.read_other_bodies;
        if let Some(Code::Machine(func)) = code {
            outcome.resources.clone_from(&func.resources);
        }
    }
}

impl Journey<'_> {
    fn step(&mut self, pass: &Pass) {
        let Journey { outcome, code: Some(code), cx, .. } = self else { return };
        let result = apply(pass, code, cx);
        outcome.reasons.extend(cx.log.reasons.drain(..).map(|reason| (pass.name, reason)));
        let is_refused = cx.log.problems.iter().any(Problem::is_error) || result.is_err();
        outcome.problems.extend(cx.log.problems.drain(..).chain(result.err()));
        if is_refused {
            self.code = None;
        }
        self.record(pass.name);
        if let Some(Err(problem)) = self.code.as_ref().filter(|_| self.cx.verify).map(|code| code.verify(&self.cx)) {
            self.outcome.problems.push(problem.fact(format!("found after the pass `{}`", pass.name)));
            self.code = None;
        }
    }

    fn record(&mut self, pass: &'static str) {
        let Journey { outcome: Outcome { snapshots, .. }, code: Some(code), cx, records_stages: true } = self else {
            return;
        };
        let listing = code.print(cx);
        let previous = snapshots.iter().rev().find_map(|snapshot| snapshot.listing.as_ref());
        let is_changed = previous.is_none_or(|previous| previous.text != listing.text);
        snapshots.push(Snapshot { pass, stats: code.measure(cx), listing: is_changed.then_some(listing) });
    }
}

fn apply(pass: &Pass, code: &mut Code, cx: &mut PassCx<'_>) -> Result<(), Problem> {
    match (pass.run, &mut *code, cx.source) {
        (Run::Ir(run), Code::Ir(func), Some(source)) => run(func, source, cx),
        (Run::Legalize(run), Code::Ir(func), Some(source)) => *code = Code::Legal(run(func, source, cx)?),
        (Run::Legal(run), Code::Legal(func), _) => run(func, cx),
        (Run::Pattern(pattern), ..) => cx.patterns.insert(pattern),
        (Run::Select(run), Code::Legal(func), _) => *code = Code::Machine(run(std::mem::take(func), cx)),
        (Run::Machine(form, run), Code::Machine(func), _) if func.form == form => run(func, cx),
        _ => return Err(Problem::internal(Span::NONE, format!("`{}` needs {}", pass.name, pass.needs()))),
    }
    Ok(())
}

impl Code {
    pub fn print(&self, cx: &PassCx<'_>) -> Listing {
        match (self, cx.source) {
            (Code::Ir(func), Some(source)) => ir::print(func, source.module),
            (Code::Ir(_), None) => Listing::default(),
            (Code::Legal(func), _) => {
                let mut listing = Listing::default();
                lir::print(func, &mut listing);
                listing
            }
            (Code::Machine(func), _) => {
                let (listing, lines) = mir::text::print_body(func);
                Listing { bits: cx.machine.tracked_bits(func, &lines), ..listing }
            }
        }
    }

    fn verify(&self, cx: &PassCx<'_>) -> Result<(), Problem> {
        match (self, cx.source) {
            (Code::Ir(func), Some(source)) => ir::verify(func, source.module),
            (Code::Legal(func), _) => lir::verify(func),
            (Code::Machine(func), Some(_)) => codegen::verify(func),
            (_, None) => Ok(()),
        }
    }

    fn measure(&self, cx: &PassCx<'_>) -> Stats {
        let instructions: usize = match self {
            Code::Ir(func) => func.blocks.values().map(|block| block.insts.len()).sum(),
            Code::Legal(func) => func.order.iter().map(|&block| func[block].phis.len() + func[block].body.len()).sum(),
            Code::Machine(func) => return cx.machine.measure(func),
        };
        Stats { instructions: instructions as u32, ..Stats::default() }
    }
}
