//! Takes a simulation to the position that a query names, and keeps it there for the next query.
//!
//! No answer takes much longer than [`SLICE_MS`]. One that has not got there says so, and the page asks again.

use backlit_core::report::{Diagnostic, InputKind, Outcome};
use backlit_core::{OptLevel, OptionError, Report, RunOptions, Simulation};
use backlit_views::run::{self, Form, Snapshot};
use backlit_views::{Content, Paging, Position, Query, RunInputs, Settings, translation};
use js_sys::Date;

use crate::plan::{self, Plan};

const SLICE_MS: f64 = 100.0;
/// The clock is read at least this often.
const MAX_STRIDE: u64 = 1 << 16;

#[derive(Default)]
pub struct Runner {
    /// The simulation, and the query with only what decides how it runs.
    kept: Option<(Query, Simulation)>,
}

impl Runner {
    /// The Run view, and the diagnostics of the run. `compiled` is the report on the query's text.
    pub fn view(&mut self, query: &Query, plan: &Plan, compiled: &Report) -> ((Content, Paging), Vec<Diagnostic>) {
        let mut form = Form { entries: Form::entries(compiled), passes: machine_passes(plan), ..Form::default() };
        // A function or a pass that has gone must not stand in the way, since no menu would show it.
        let mut query = query.clone();
        let RunInputs { entry, after, returns, .. } = &mut query.run;
        *after = plan.present_name(after).to_owned();
        if !form.passes.contains(after) {
            after.clear();
        }
        if !form.entries.contains(entry) {
            let preferred = ["_start", "main"].iter().find_map(|name| form.entries.iter().find(|found| found == name));
            *entry = preferred.or(form.entries.first()).cloned().unwrap_or_default();
        }
        if plan.input == InputKind::Ir {
            returns.clear();
        }
        form.choose(&query.run.entry, compiled, query.code());

        match self.simulation(&query, &plan.settings) {
            Ok(simulation) => {
                let (before, arrived) = approach(simulation, &query.run);
                let mut now = snapshot(simulation, &query.run);
                translation::to_source(&mut now.report, &query);
                (run::run(&query, form, &now, before.as_ref(), !arrived), now.report.diagnostics)
            }
            Err(error) => (run::refused(form, error.to_string()), Vec::new()),
        }
    }

    /// What the program of the last view has done.
    pub fn report(&self) -> Option<Report> {
        Some(self.kept.as_ref()?.1.report())
    }

    fn simulation(&mut self, query: &Query, settings: &Settings) -> Result<&mut Simulation, OptionError> {
        let RunInputs { entry, args, returns, after, .. } = query.run.clone();
        let run = RunInputs { entry, args, returns, after, ..RunInputs::default() };
        let (source, files) = (query.code().to_owned().into(), query.files.clone());
        let key = Query { source, files, settings: settings.clone(), run, ..Query::default() };
        let kept = match self.kept.take().filter(|(of, _)| *of == key) {
            Some(kept) => kept,
            None => {
                let simulation = Simulation::new(key.source.as_bytes(), &options(&key))?;
                (key, simulation)
            }
        };
        Ok(&mut self.kept.insert(kept).1)
    }
}

fn options(query: &Query) -> RunOptions {
    let given = |text: &String| if text.is_empty() { None } else { Some(text.clone()) };
    let mut options = RunOptions::default();
    options.compile = plan::compile_options(query, &query.settings);
    options.compile.remarks = false;
    options.compile.packets = false;
    options.entry = given(&query.run.entry);
    options.args = query.run.args.clone();
    options.returns = given(&query.run.returns);
    options.after = given(&query.run.after);
    options.counts = true;
    options
}

/// The passes that run and leave machine IR: the selector, and those after it.
fn machine_passes(plan: &Plan) -> Vec<String> {
    let settings = &plan.settings;
    let selector = plan.passes.iter().position(|pass| pass.name.ends_with("-isel"));
    let (Some(selector), InputKind::Ir) = (selector, plan.input) else { return Vec::new() };
    let mut names: Vec<String> = Vec::new();
    for pass in &plan.passes[selector..] {
        let is_off =
            pass.optional && (settings.opt_level == OptLevel::O0 || settings.disable_pass.contains(&pass.name));
        if !is_off && !names.contains(&pass.name) {
            names.push(pass.name.clone());
        }
    }
    names
}

/// Goes towards the position. Gives the machine as it was a step before that, and whether it got there.
fn approach(simulation: &mut Simulation, inputs: &RunInputs) -> (Option<Snapshot>, bool) {
    let deadline = Date::now() + SLICE_MS;
    let Position::Step(step) = inputs.position else {
        return (None, advance_until(simulation, u64::MAX, deadline));
    };
    let (steps, previous) = (simulation.state().steps, step.saturating_sub(1));
    if previous <= steps {
        simulation.rewind(steps - previous);
    } else if !advance_until(simulation, previous - steps, deadline) {
        return (None, false);
    }
    if step == 0 {
        return (None, true);
    }
    let before = snapshot(simulation, inputs);
    simulation.advance(1);
    (Some(before), true)
}

/// Whether the steps were taken, or the program ended, before the deadline. One step can be a long `memcpy`, so the
/// strides start small.
pub fn advance_until(simulation: &mut Simulation, mut steps: u64, deadline: f64) -> bool {
    let mut stride = 1;
    while steps != 0 {
        if Date::now() > deadline {
            return false;
        }
        stride = steps.min(MAX_STRIDE).min(2 * stride);
        steps -= stride;
        if simulation.advance(stride) != Outcome::Running {
            break;
        }
    }
    true
}

fn snapshot(simulation: &mut Simulation, inputs: &RunInputs) -> Snapshot {
    let state = simulation.state();
    let address = run::memory_address(&inputs.memory, &state);
    let memory = address.map(|address| simulation.memory(address, run::MEMORY_BYTES)).unwrap_or_default();
    Snapshot { report: simulation.report(), state, address: address.unwrap_or(0), memory }
}
