//! Keeps the outcomes of one run for the next, so that an edit recompiles only the functions that it changed.
//!
//! An outcome depends on the function's body, on the text outside all bodies, and on the options. If a pass read
//! another body, it depends on that too, and is not kept.

use super::Job;
use super::runner::Outcome;
use crate::report::Span;
use crate::{CompileOptions, Stages, ir};

/// What is left of a run on IR.
pub(super) struct Memory {
    setting: Setting,
    text: String,
    bodies: Vec<Span>,
    outcomes: Vec<Outcome>,
}

/// What shapes every function, besides the text outside the bodies.
#[derive(PartialEq)]
struct Setting {
    options: CompileOptions,
    cpu: &'static str,
    /// A body can add to these two, by using what nothing declares or by taking the address of a block.
    globals: Vec<Box<str>>,
    block_addresses: Vec<(ir::GlobalId, Box<str>)>,
}

impl Memory {
    /// The memory of a run whose outcomes are yet to come.
    pub fn new(job: &Job<'_>, module: &ir::Module, functions: &[ir::GlobalId]) -> Memory {
        let setting = Setting {
            options: CompileOptions { stages: Stages::None, ..job.options.clone() },
            cpu: job.cpu.name,
            globals: module.globals.values().map(|global| global.name.clone()).collect(),
            block_addresses: module
                .block_addresses
                .values()
                .map(|block| (block.function, block.label.clone()))
                .collect(),
        };
        let bodies = functions.iter().filter_map(|&id| module[id].function()?.body).collect();
        Memory { setting, text: job.text.to_owned(), bodies, outcomes: Vec::new() }
    }

    pub fn keep(&mut self, outcomes: &[Outcome]) {
        self.outcomes = outcomes.to_vec();
    }

    /// For each function of the run `now`, its outcome if that still holds. Empty if none can.
    pub fn outcomes_for(mut self, now: &Memory, wants_stages: &dyn Fn(usize) -> bool) -> Vec<Option<Outcome>> {
        if self.setting != now.setting || !self.between_bodies().eq(now.between_bodies()) {
            return Vec::new();
        }
        let outcomes = std::mem::take(&mut self.outcomes).into_iter().enumerate();
        let reused = outcomes.map(|(nth, mut outcome)| {
            let lacks_stages = wants_stages(nth) && outcome.snapshots.is_empty();
            if outcome.read_other_bodies || lacks_stages || self.body(nth) != now.body(nth) {
                return None;
            }
            if !wants_stages(nth) {
                outcome.snapshots.clear();
            }
            outcome.for_each_span(&mut |span| {
                if *span != Span::NONE {
                    *span = Span { start: self.moved(span.start, now), end: self.moved(span.end, now) };
                }
            });
            Some(outcome)
        });
        reused.collect()
    }

    fn body(&self, nth: usize) -> &str {
        &self.text[self.bodies[nth].bytes()]
    }

    fn between_bodies(&self) -> impl Iterator<Item = Option<&str>> {
        let starts = std::iter::once(0).chain(self.bodies.iter().map(|body| body.end as usize));
        let ends = self.bodies.iter().map(|body| body.start as usize).chain([self.text.len()]);
        starts.zip(ends).map(|(start, end)| self.text.get(start..end))
    }

    /// Where an offset outside the changed bodies is in the run `now`.
    fn moved(&self, offset: u32, now: &Memory) -> u32 {
        match self.bodies.partition_point(|body| body.end <= offset).checked_sub(1) {
            Some(passed) => offset - self.bodies[passed].end + now.bodies[passed].end,
            None => offset,
        }
    }
}
