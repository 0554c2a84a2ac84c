//! Puts the outcomes of functions, and the text between them, together into a report.

use super::runner::{Outcome, Snapshot};
use crate::Report;
use crate::report::{FunctionSummary, LineIndex, Listing, Problem, Resource, Stage};

pub(crate) struct Gatherer<'a> {
    report: Report,
    lines: LineIndex<'a>,
    problems: Vec<Problem>,
}

impl<'a> Gatherer<'a> {
    /// `source` is the input as it was given.
    pub fn new(report: Report, source: &'a str) -> Gatherer<'a> {
        Gatherer { report, lines: LineIndex::new(source), problems: Vec::new() }
    }

    pub fn add_problems(&mut self, problems: impl IntoIterator<Item = Problem>) {
        self.problems.extend(problems);
    }

    pub fn add_output(&mut self, listing: &Listing) {
        self.report.output.push_str(&listing.text);
        self.report.origins.extend(self.lines.lines(&listing.origins));
    }

    pub fn add_function(&mut self, outcome: Outcome) {
        let Outcome { name, span, output, stats, resources, problems, reasons, snapshots, .. } = outcome;
        let output_line = if output.is_some() { self.report.origins.len() as u32 + 1 } else { 0 };
        if let Some(output) = output {
            self.add_output(&output);
            self.report.stats += stats;
        }
        self.problems.extend(problems);
        let lines = &self.lines;
        self.report.remarks.extend(reasons.into_iter().map(|(pass, reason)| reason.locate(pass, &name, span, lines)));
        self.report.stages.extend(snapshots.into_iter().map(|Snapshot { pass, stats, listing }| {
            let changed = listing.is_some();
            let Listing { text, origins, blocks, bits } = listing.unwrap_or_default();
            let origins = lines.lines(&origins).collect();
            Stage { pass: pass.to_owned(), function: name.clone(), changed, stats, text, origins, blocks, bits }
        }));
        let resources =
            resources.into_iter().map(|(name, amount)| Resource { name: name.to_owned(), amount }).collect();
        self.report.functions.push(FunctionSummary { name, line: lines.line(span), output_line, stats, resources });
    }

    pub fn finish(mut self) -> Report {
        self.report.diagnostics.extend(self.problems.into_iter().map(|problem| problem.locate(&self.lines)));
        self.report.diagnostics.sort_by_key(|diagnostic| (diagnostic.range.line, diagnostic.range.column));
        // This holds for the whole output, so it is said once and not for every function.
        let mut said = false;
        self.report
            .diagnostics
            .retain(|diagnostic| diagnostic.code != "no-unwind" || !std::mem::replace(&mut said, true));
        self.report
    }
}
