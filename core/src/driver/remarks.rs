//! Collects a function's remarks with their places, merges repeats, and puts those that matter most first.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::code::Code;
use super::tracker::{Subject, Tracker};
use crate::diagnostics::{LineIndex, Remark, Span};
use crate::listing::Listing;
use crate::report::{self, RemarkKind};

/// A remark, with what the driver has found out about its instruction. A line is 0 if the instruction is not there.
#[derive(Clone)]
pub(crate) struct PlacedRemark {
    pub remark: Remark,
    /// The pass that was running.
    pass: &'static str,
    subject: Subject,
    previous_stage_line: u32,
    stage_line: u32,
    output_line: u32,
}

/// The remarks of one function, while the passes run on it.
pub(super) struct RemarkCollector {
    tracker: Tracker,
    remarks: Vec<PlacedRemark>,
    /// How many of the remarks have their lines in the stages.
    staged: usize,
    /// The origin of each line of the last stage.
    stage_origins: Vec<Span>,
}

impl RemarkCollector {
    pub fn new() -> RemarkCollector {
        RemarkCollector { tracker: Tracker::new(), remarks: Vec::new(), staged: 0, stage_origins: Vec::new() }
    }

    /// Takes the remarks of the pass that has just left `code`, or refused the function.
    pub fn add_pass(&mut self, pass: &'static str, remarks: Vec<Remark>, code: Option<&mut Code>) {
        for remark in remarks {
            let subject = self.tracker.subject(remark.span());
            let placed = PlacedRemark { remark, pass, subject, previous_stage_line: 0, stage_line: 0, output_line: 0 };
            self.remarks.push(placed);
        }
        if let Some(code) = code {
            self.tracker.update(code);
        }
    }

    /// Takes the origins of the lines of the stage after that pass.
    pub fn add_stage(&mut self, origins: &[Span]) {
        if self.staged < self.remarks.len() {
            let (before, after) = (self.tracker.lines(&self.stage_origins, &[]), self.tracker.lines(origins, &[]));
            for placed in &mut self.remarks[self.staged..] {
                placed.previous_stage_line = before.of(placed.subject);
                placed.stage_line = after.of(placed.subject);
            }
            self.staged = self.remarks.len();
        }
        origins.clone_into(&mut self.stage_origins);
    }

    /// Takes the function's output.
    pub fn finish(mut self, output: &Listing) -> Vec<PlacedRemark> {
        let lines = self.tracker.lines(&output.origins, &output.extra_origins);
        for placed in &mut self.remarks {
            placed.output_line = lines.of(placed.subject);
        }
        self.remarks
    }
}

impl PlacedRemark {
    pub fn is_routine(&self) -> bool {
        self.remark.is_routine(self.subject.hotness.loop_depth)
    }

    /// `span` is the function's place in the input, and `first_line` its first line in the output.
    pub fn locate(self, function: &str, span: Span, first_line: u32, lines: &LineIndex<'_>) -> report::Remark {
        let is_routine = self.is_routine();
        let mut located = self.remark.locate(self.pass, function, span, lines);
        located.routine = is_routine;
        located.hotness = self.subject.hotness.frequency.round() as u32;
        located.loop_depth = self.subject.hotness.loop_depth;
        located.stage = self.pass.to_owned();
        (located.previous_stage_line, located.stage_line) = (self.previous_stage_line, self.stage_line);
        if self.output_line != 0 {
            located.output_line = first_line + self.output_line - 1;
        }
        located
    }
}

/// Keeps the hottest of the remarks of one function that say the same about the same place in the input, as happens
/// when one instruction has become several. For routine remarks, it is enough that they say the same.
pub(super) fn merge_repeats(mut remarks: Vec<report::Remark>) -> Vec<report::Remark> {
    let mut first_of_key = FxHashMap::default();
    let mut firsts = Vec::with_capacity(remarks.len());
    for (index, remark) in remarks.iter().enumerate() {
        let place = if remark.routine { None } else { Some((remark.range.line, remark.range.column)) };
        firsts.push(*first_of_key.entry((&remark.pass, remark.kind, &remark.message, place)).or_insert(index));
    }
    for (index, &first) in firsts.iter().enumerate() {
        if first != index {
            let count = remarks[first].count + 1;
            if remarks[index].hotness > remarks[first].hotness {
                remarks.swap(first, index);
            }
            (remarks[first].count, remarks[index].count) = (count, 0);
        }
    }
    remarks.retain(|remark| remark.count > 0);
    remarks
}

/// First what a programmer can act on, then what else is of note, then the routine. Within each, hot code comes first.
pub(super) fn sort(remarks: &mut [report::Remark]) {
    remarks.sort_by_cached_key(|remark| {
        let is_actionable = remark.kind == RemarkKind::Missed || remark.help.is_some();
        (remark.routine, !is_actionable, Reverse(remark.hotness))
    });
}
