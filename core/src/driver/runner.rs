//! Takes a function through a list of passes. It alone verifies, and records stages and remarks.

use super::code::Code;
use super::remarks::{PlacedRemark, RemarkCollector};
use crate::diagnostics::{Diagnostic, Span};
use crate::ir::FunctionRef;
use crate::listing::Listing;
use crate::pass::{Log, PassCx, Patterns};
use crate::pipeline::{Pass, Run};
use crate::report::{RegisterPressure, Stats};
use crate::targets::AsmPrinter;
use crate::{codegen, ir, lir, mir};

/// A function after one pass. Without a listing, it is as it was before.
#[derive(Clone)]
pub(crate) struct Snapshot {
    pub pass: &'static str,
    pub stats: Stats,
    pub listing: Option<Listing>,
}

/// What compiling one function gave.
#[derive(Clone, Default)]
pub(crate) struct FunctionResult {
    pub name: String,
    pub span: Span,
    /// None if the function was refused.
    pub output: Option<Listing>,
    pub stats: Stats,
    pub resources: Vec<(&'static str, u64)>,
    pub occupancy_limit: Option<&'static str>,
    /// It comes with the snapshots. Its lines count from the start of `output`.
    pub pressure: Vec<RegisterPressure>,
    pub diagnostics: Vec<Diagnostic>,
    pub remarks: Vec<PlacedRemark>,
    pub snapshots: Vec<Snapshot>,
    pub read_other_bodies: bool,
    pub code: Option<Box<KeptCode>>,
}

/// A function of machine IR, and the line of each instruction in its output.
pub(crate) type KeptCode = (mir::Function, Vec<(mir::InstId, u32)>);

impl FunctionResult {
    pub fn new(name: &str, span: Span) -> FunctionResult {
        FunctionResult { name: name.to_owned(), span, ..FunctionResult::default() }
    }

    pub fn for_each_span(&mut self, visit: &mut dyn FnMut(&mut Span)) {
        visit(&mut self.span);
        let stages = self.snapshots.iter_mut().filter_map(|snapshot| snapshot.listing.as_mut());
        let origins = stages.chain(&mut self.output).flat_map(|listing| &mut listing.origins);
        let diagnostics = self.diagnostics.iter_mut().flat_map(Diagnostic::spans_mut);
        let remarks = self.remarks.iter_mut().flat_map(|placed| placed.remark.spans_mut());
        for span in origins.chain(diagnostics).chain(remarks) {
            visit(span);
        }
    }
}

/// The state of one function while the passes run on it.
pub(crate) struct Compilation<'a> {
    pub result: FunctionResult,
    /// None once the function is refused.
    pub code: Option<Code>,
    pub subtarget: Box<dyn AsmPrinter>,
    /// The IR that the function came from. Pasted MIR has none.
    pub source: Option<FunctionRef<'a>>,
    pub log: Log,
    /// The function after the target's `pressure_stage`, if stages are recorded.
    pub pressure_stage: Option<Box<mir::Function>>,
    records_stages: bool,
    /// None unless remarks are wanted.
    remarks: Option<RemarkCollector>,
}

impl<'a> Compilation<'a> {
    pub fn new(
        result: FunctionResult,
        code: Option<Code>,
        subtarget: Box<dyn AsmPrinter>,
        source: Option<FunctionRef<'a>>,
        log: Log,
        records_stages: bool,
    ) -> Compilation<'a> {
        let remarks = log.wants_remarks().then(RemarkCollector::new);
        Compilation { result, code, subtarget, source, log, pressure_stage: None, records_stages, remarks }
    }

    /// Leaves the code as it is after the last pass. The caller prints that, and finishes the function.
    pub fn run(&mut self, passes: &[&Pass], verify: bool) {
        let patterns: Patterns = passes.iter().filter_map(|pass| pass.as_pattern()).collect();
        self.collect_log("input");
        self.record_stage("input");
        for pass in passes {
            self.run_pass(pass, &patterns, verify);
        }
        self.result.stats = self.measure();
        self.result.read_other_bodies = self.log.read_other_bodies;
        if let Some(Code::Machine(func)) = &self.code {
            self.result.resources.clone_from(&func.resources);
        }
    }

    /// Machine IR as a document that llc reads. None for any other code.
    pub fn print_document(&mut self, keeps_code: bool) -> Option<Listing> {
        let (Some(Code::Machine(func)), mut document) = (&self.code, Listing::default()) else { return None };
        let lines = mir::text::print_function(func, &mut document);
        self.result.code = keeps_code.then(|| Box::new((func.clone(), lines)));
        Some(document)
    }

    /// `output` is None if the function was refused.
    pub fn finish(mut self, output: Option<Listing>) -> FunctionResult {
        if let Some(remarks) = self.remarks {
            self.result.remarks = remarks.finish(output.as_ref().unwrap_or(&Listing::default()));
        }
        FunctionResult { output, ..self.result }
    }

    fn run_pass(&mut self, pass: &Pass, patterns: &Patterns, verify: bool) {
        if pass.as_pattern().is_some() {
            return self.repeat_stage(pass.name);
        }
        if let Err(diagnostic) = self.apply(pass, patterns, verify) {
            self.log.report(diagnostic);
        }
        self.collect_log(pass.name);
        self.record_stage(pass.name);
        if cfg!(feature = "verify")
            && verify
            && let Err(diagnostic) = self.verify()
        {
            self.log.report(diagnostic.with_note(format!("found after the pass `{}`", pass.name)));
            self.collect_log(pass.name);
        }
    }

    fn apply(&mut self, pass: &Pass, patterns: &Patterns, verify: bool) -> Result<(), Diagnostic> {
        let Compilation { code: Some(code), subtarget, source, log, .. } = self else { return Ok(()) };
        let (subtarget, source) = (&**subtarget, *source);
        match (pass.run, &mut *code, source) {
            (Run::Ir(run), Code::Ir(func), Some(ir)) => {
                run(func, ir, &mut PassCx { subtarget: &(), source, verify, patterns, log });
            }
            (Run::Legalize(run), Code::Ir(func), Some(ir)) => {
                *code = Code::Legal(run(func, ir, &mut PassCx { subtarget, source, verify, patterns, log })?);
            }
            (Run::Legal(run), Code::Legal(func), _) => {
                run(func, &mut PassCx { subtarget, source, verify, patterns, log })
            }
            (Run::Select(run), Code::Legal(func), _) => {
                *code =
                    Code::Machine(run(std::mem::take(func), &mut PassCx { subtarget, source, verify, patterns, log }));
            }
            (Run::Machine(form, run), Code::Machine(func), _) if func.form == form => {
                run(func, &mut PassCx { subtarget, source, verify, patterns, log });
            }

            _ => return Err(Diagnostic::internal(Span::NONE, format!("`{}` needs {}", pass.name, pass.needs()))),
        }
        Ok(())
    }

    /// Moves what a pass logged into the result. An error refuses the function.
    fn collect_log(&mut self, pass: &'static str) {
        if self.log.has_errors() {
            self.code = None;
        }
        if let Some(remarks) = &mut self.remarks {
            let mut logged = std::mem::take(&mut self.log.remarks);
            // Whoever pastes MIR has come to see what these passes do.
            if self.source.is_none() {
                logged = logged.into_iter().map(|remark| remark.routine_if(false)).collect();
            }
            remarks.add_pass(pass, logged, self.code.as_mut());
        }
        self.result.diagnostics.append(&mut self.log.diagnostics);
    }

    fn record_stage(&mut self, pass: &'static str) {
        if !self.records_stages || self.code.is_none() {
            return;
        }
        if let Some(Code::Machine(func)) = &self.code
            && self.subtarget.pressure_stage() == Some(pass)
        {
            self.pressure_stage = Some(Box::new(func.clone()));
        }
        let (listing, stats) = (self.print(), self.measure());
        if let Some(remarks) = &mut self.remarks {
            remarks.add_stage(&listing.origins);
        }
        let previous = self.result.snapshots.iter().rev().find_map(|snapshot| snapshot.listing.as_ref());
        let is_changed = previous.is_none_or(|previous| previous.text != listing.text);
        self.result.snapshots.push(Snapshot { pass, stats, listing: is_changed.then_some(listing) });
    }

    /// For a row that cannot change the code.
    fn repeat_stage(&mut self, pass: &'static str) {
        if let (Some(_), Some(&Snapshot { stats, .. })) = (&self.code, self.result.snapshots.last()) {
            self.result.snapshots.push(Snapshot { pass, stats, listing: None });
        }
    }

    /// The code in the text of its present form.
    pub fn print(&self) -> Listing {
        match (&self.code, self.source) {
            (Some(Code::Ir(func)), Some(source)) => ir::print(func, source.module),
            (Some(Code::Legal(func)), _) => {
                let mut listing = Listing::default();
                lir::print(func, &mut listing);
                listing
            }
            (Some(Code::Machine(func)), _) => {
                let (listing, lines) = mir::text::print_body(func);
                Listing { bits: self.subtarget.tracked_bits(func, &lines), ..listing }
            }
            _ => Listing::default(),
        }
    }

    fn verify(&self) -> Result<(), Diagnostic> {
        match (&self.code, self.source) {
            (Some(Code::Ir(func)), Some(source)) => ir::verify(func, source.module),
            (Some(Code::Legal(func)), _) => lir::verify(func),
            (Some(Code::Machine(func)), Some(_)) => codegen::verify(func, &*self.subtarget),
            (Some(Code::Machine(func)), None) => mir::text::verify(func),
            _ => Ok(()),
        }
    }

    fn measure(&self) -> Stats {
        let instructions: usize = match &self.code {
            Some(Code::Ir(func)) => func.blocks.values().map(|block| block.insts.len()).sum(),
            Some(Code::Legal(func)) => {
                func.order.iter().map(|&block| func[block].phis.len() + func[block].body.len()).sum()
            }
            Some(Code::Machine(func)) => return self.subtarget.measure(func),
            None => 0,
        };
        Stats::new(instructions as u32, 0, 0)
    }
}
