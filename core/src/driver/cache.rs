//! Keeps the results of one run for the next, so that an edit recompiles only the functions that it changed.
//!
//! A result depends on the function's body, on the text outside all bodies, and on the options. If a pass read
//! another body, it depends on that too, and is not kept.

// In WebAssembly, `==` compares one byte at a time.
use memchr::arch::all::is_equal;

use super::Session;
use super::runner::FunctionResult;
use crate::diagnostics::Span;
use crate::{CompileOptions, Stages, ir};

/// What is left of a run on IR.
pub(super) struct Cache {
    key: CacheKey,
    text: String,
    bodies: Vec<Span>,
    results: Vec<FunctionResult>,
}

/// What shapes every function, besides the text outside the bodies.
#[derive(PartialEq)]
struct CacheKey {
    options: CompileOptions,
    cpu: &'static str,
    triple: String,
    /// A body can add to these two, by using what nothing declares or by taking the address of a block.
    globals: Vec<Box<str>>,
    block_addresses: Vec<(ir::GlobalId, Box<str>)>,
}

impl Cache {
    /// The cache of a run whose results are yet to come.
    pub fn new(session: &Session<'_>, module: &ir::Module, functions: &[ir::GlobalId]) -> Cache {
        let mut options = session.options.clone();
        (options.stages, options.details_of) = (Stages::None, None);
        let key = CacheKey {
            options,
            cpu: session.machine.cpu,
            triple: session.machine.triple.text.clone(),
            globals: module.globals.values().map(|global| global.name.clone()).collect(),
            block_addresses: module
                .block_addresses
                .values()
                .map(|block| (block.function, block.label.clone()))
                .collect(),
        };
        let bodies = functions.iter().filter_map(|&id| module[id].function()?.body).collect();
        Cache { key, text: session.text.to_owned(), bodies, results: Vec::new() }
    }

    pub fn keep(&mut self, results: Vec<FunctionResult>) {
        self.results = results;
    }

    /// For each function of the run `now`, its result if that still holds. Empty if none can.
    pub fn results_for(mut self, now: &Cache, wants_stages: &dyn Fn(usize) -> bool) -> Vec<Option<FunctionResult>> {
        if self.key != now.key || !self.between_bodies().eq(now.between_bodies()) {
            return Vec::new();
        }
        let results = std::mem::take(&mut self.results).into_iter().enumerate();
        let reused = results.map(|(nth, mut result)| {
            let lacks_stages = wants_stages(nth) && result.snapshots.is_empty();
            if result.read_other_bodies || lacks_stages || !is_equal(self.body(nth), now.body(nth)) {
                return None;
            }
            if !wants_stages(nth) {
                result.snapshots.clear();
            }
            let (old, new) = (self.bodies[nth], now.bodies[nth]);
            // Nearly all places lie in the function's own body, and those need no search.
            let moved = |offset: u32| match offset {
                _ if old.start <= offset && offset < old.end => offset - old.start + new.start,
                _ => self.moved(offset, now),
            };
            result.for_each_span(&mut |span| {
                if *span != Span::NONE {
                    *span = Span::between(moved(span.start), moved(span.end));
                }
            });
            Some(result)
        });
        reused.collect()
    }

    fn body(&self, nth: usize) -> &[u8] {
        &self.text.as_bytes()[self.bodies[nth].bytes()]
    }

    fn between_bodies(&self) -> impl Iterator<Item = Option<&str>> {
        let starts = std::iter::once(0).chain(self.bodies.iter().map(|body| body.end as usize));
        let ends = self.bodies.iter().map(|body| body.start as usize).chain([self.text.len()]);
        starts.zip(ends).map(|(start, end)| self.text.get(start..end))
    }

    /// Where an offset outside the changed bodies is in the run `now`.
    fn moved(&self, offset: u32, now: &Cache) -> u32 {
        match self.bodies.partition_point(|body| body.end <= offset).checked_sub(1) {
            Some(passed) => offset - self.bodies[passed].end + now.bodies[passed].end,
            None => offset,
        }
    }
}
