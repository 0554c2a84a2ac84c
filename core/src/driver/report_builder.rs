//! Puts the results of functions, and the text between them, together into a report.

use rustc_hash::FxHashSet;

use super::remarks;
use super::runner::{FunctionResult, KeptCode, Snapshot};
use crate::Report;
use crate::diagnostics::{Diagnostic, LineIndex};
use crate::ir::DebugLocations;
use crate::listing::Listing;
use crate::report::{FunctionSummary, RegisterPressure, Resource, SourceLine, Stage};

pub(crate) struct ReportBuilder<'a> {
    report: Report,
    lines: LineIndex<'a>,
    diagnostics: Vec<Diagnostic>,
    /// The functions that kept their code. Their lines count from the start of the whole output.
    pub code: Vec<KeptCode>,
}

impl<'a> ReportBuilder<'a> {
    /// `source` is the input as it was given.
    pub fn new(report: Report, source: &'a str) -> ReportBuilder<'a> {
        ReportBuilder { report, lines: LineIndex::new(source), diagnostics: Vec::new(), code: Vec::new() }
    }

    pub fn add_diagnostics(&mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        self.diagnostics.extend(diagnostics);
    }

    pub fn add_source_lines(&mut self, locations: &DebugLocations) {
        self.report.source_files.clone_from(&locations.files);
        for entry in &locations.entries {
            let mut line = SourceLine::default();
            (line.line, line.location, line.inlined_at) =
                (self.lines.line(entry.span), entry.location, entry.inlined_at.clone());
            self.report.source_lines.push(line);
        }
    }

    pub fn add_output(&mut self, listing: &Listing) {
        for mut packet in listing.packets.iter().cloned() {
            packet.move_down(self.report.origins.len() as u32);
            self.report.packets.push(packet);
        }
        self.add_lines(listing);
    }

    /// Takes the place of the packets themselves, which are slow to copy.
    fn add_slots(&mut self, listing: &Listing) {
        if listing.packets.is_empty() {
            return;
        }
        let first = self.report.origins.len();
        self.report.other_slots.resize(first + listing.origins.len(), 0);
        for instruction in listing.packets.iter().flat_map(|packet| &packet.instructions) {
            let taken = self.report.other_slots.get_mut(first + instruction.line as usize - 1);
            if let (Some(taken), Some(slot)) = (taken, instruction.slot) {
                *taken |= 1 << slot;
            }
        }
    }

    fn add_lines(&mut self, listing: &Listing) {
        if !listing.sizes.is_empty() {
            self.report.sizes.resize(self.report.origins.len(), 0);
            self.report.sizes.extend(&listing.sizes);
        }
        for mut found in listing.loops.iter().cloned() {
            found.move_down(self.report.origins.len() as u32);
            self.report.loops.push(found);
        }
        self.report.output.push_str(&listing.text);
        self.report.origins.extend(self.lines.lines(&listing.origins));
    }

    /// Without `details`, the function's packets and routine remarks are left out.
    pub fn add_function(&mut self, result: &FunctionResult, details: bool) {
        let FunctionResult { name, output, resources, diagnostics, remarks, snapshots, code, .. } = result;
        let (span, stats) = (result.span, result.stats);
        let output_line = if output.is_some() { self.report.origins.len() as u32 + 1 } else { 0 };
        if let Some((func, lines)) = code.as_deref().cloned() {
            self.code.push((func, lines.into_iter().map(|(id, line)| (id, line + output_line - 1)).collect()));
        }
        if let Some(output) = output {
            if details {
                self.add_output(output);
            } else {
                self.add_slots(output);
                self.add_lines(output);
            }
            self.report.stats += stats;
        }
        if !snapshots.is_empty() {
            self.add_pressure(result.pressure.clone(), output_line);
        }
        self.diagnostics.extend_from_slice(diagnostics);
        let lines = &self.lines;
        let wanted = remarks.iter().filter(|remark| details || !remark.is_routine());
        let located = wanted.map(|remark| remark.clone().locate(name, span, output_line, lines));
        self.report.remarks.extend(remarks::merge_repeats(located.collect()));
        self.report.stages.extend(snapshots.iter().cloned().map(|Snapshot { pass, stats, listing }| {
            let changed = listing.is_some();
            let Listing { text, origins, blocks, bits, .. } = listing.unwrap_or_default();
            let origins = lines.lines(&origins).collect();
            let mut stage = Stage::default();
            (stage.pass, stage.function, stage.changed, stage.stats) = (pass.to_owned(), name.clone(), changed, stats);
            (stage.text, stage.origins, stage.blocks, stage.bits) = (text, origins, blocks, bits);
            stage
        }));
        let resources = resources.iter().map(|&(name, amount)| Resource::new(name, amount)).collect();
        let mut summary = FunctionSummary::default();
        (summary.name, summary.line, summary.output_line) = (name.clone(), lines.line(span), output_line);
        (summary.stats, summary.resources) = (stats, resources);
        summary.occupancy_limit = result.occupancy_limit.map(str::to_owned);
        self.report.functions.push(summary);
    }

    /// For a function whose output has been added, from `first_line` on.
    fn add_pressure(&mut self, files: Vec<RegisterPressure>, first_line: u32) {
        for mut pressure in files {
            pressure.output_line += first_line - 1;
            pressure.peak_line += first_line - 1;
            for value in pressure.values.iter_mut().filter(|value| value.output_line != 0) {
                value.output_line += first_line - 1;
                value.line = self.report.origins[value.output_line as usize - 1];
            }
            self.report.pressure.push(pressure);
        }
    }

    pub fn finish(mut self) -> Report {
        if !self.report.sizes.is_empty() {
            self.report.sizes.resize(self.report.origins.len(), 0);
        }
        for diagnostic in self.diagnostics {
            let place = self.report.source_place(self.lines.line(diagnostic.span()));
            let mut located = diagnostic.locate(&self.lines);
            located.notes.extend(place.map(|place| format!("this comes from {place}")));
            self.report.diagnostics.push(located);
        }
        self.report.diagnostics.sort_by_key(|diagnostic| (diagnostic.range.line, diagnostic.range.column));
        remarks::sort(&mut self.report.remarks);
        // Functions share attribute groups, and what is wrong with one is said once.
        let mut seen = FxHashSet::default();
        self.report.diagnostics.retain(|each| seen.insert((each.range.line, each.range.column, each.message.clone())));
        // This holds for the whole output, so it is said once and not for every function.
        let mut said = false;
        self.report
            .diagnostics
            .retain(|diagnostic| diagnostic.code != "no-unwind" || !std::mem::replace(&mut said, true));
        self.report
    }
}
