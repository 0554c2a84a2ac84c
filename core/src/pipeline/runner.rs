//! Takes one function through a list of passes. It alone verifies, and records stages and remarks.

use super::{Pass, PassCx, Run};
use crate::report::{Listing, Problem, Reason, Span, Stats};
use crate::{codegen, ir, lir, mir};

/// A function in one of its forms.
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

    /// Returns the code after the last pass, unless one of them refused it. The caller prints it into `output`.
    pub fn run(&mut self, mut code: Code, passes: &[&Pass], cx: &mut PassCx<'_>, records_stages: bool) -> Option<Code> {
        if records_stages {
            self.record("input", &code, cx);
        }
        for pass in passes {
            let result = apply(pass, &mut code, cx);
            self.reasons.extend(cx.log.reasons.drain(..).map(|reason| (pass.name, reason)));
            let is_refused = cx.log.problems.iter().any(Problem::is_error);
            self.problems.append(&mut cx.log.problems);
            result.map_err(|problem| self.problems.push(problem)).ok().filter(|_| !is_refused)?;
            if records_stages {
                self.record(pass.name, &code, cx);
            }
            if let Some(Err(problem)) = cx.verify.then(|| code.verify(cx)) {
                self.problems.push(problem.fact(format!("found after the pass `{}`", pass.name)));
                return None;
            }
        }
        self.stats = code.measure(cx);
        if let Code::Machine(func) = &code {
            self.resources.clone_from(&func.resources);
        }
        Some(code)
    }

    pub fn for_each_span(&mut self, visit: &mut dyn FnMut(&mut Span)) {
        visit(&mut self.span);
        let stages = self.snapshots.iter_mut().filter_map(|snapshot| snapshot.listing.as_mut());
        stages.chain(&mut self.output).flat_map(|listing| &mut listing.origins).for_each(&mut *visit);
        self.problems.iter_mut().flat_map(Problem::spans_mut).for_each(&mut *visit);
        self.reasons.iter_mut().flat_map(|(_, reason)| reason.spans_mut()).for_each(visit);
    }

    fn record(&mut self, pass: &'static str, code: &Code, cx: &PassCx<'_>) {
        let listing = code.print(cx);
        let previous = self.snapshots.iter().rev().find_map(|snapshot| snapshot.listing.as_ref());
        let is_changed = previous.is_none_or(|previous| previous.text != listing.text);
        self.snapshots.push(Snapshot { pass, stats: code.measure(cx), listing: is_changed.then_some(listing) });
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
