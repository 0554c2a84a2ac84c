//! The pipeline as one function went through it.

use backlit_core::Report;
use backlit_core::report::{RemarkKind, Stats};
use serde::{Deserialize, Serialize};

use crate::{Settings, View};

/// A pass that ran, or that is switched off.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// The name, with `#2` for the second run of the same pass.
    pub key: String,
    pub name: String,
    pub description: String,
    pub optional: bool,
    pub enabled: bool,
    pub changed: bool,
    pub change: Change,
    /// Whether it says that it did something, as a pass that only steers a later one does.
    pub acted: bool,
    /// How many things it wanted to do, and could not.
    pub missed: usize,
    /// The index of the report's stage that holds the code after it.
    #[serde(skip)]
    pub(crate) stage: usize,
}

/// A difference in size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub instructions: i32,
    pub words: i32,
    pub packets: i32,
}

impl Change {
    pub(crate) fn between(before: Stats, after: Stats) -> Change {
        // Words and packets are 0 until a pass makes them countable, which is no growth.
        let change = |before: u32, after: u32| if before == 0 || after == 0 { 0 } else { after as i32 - before as i32 };
        Change {
            instructions: change(before.instructions, after.instructions),
            words: change(before.words, after.words),
            packets: change(before.packets, after.packets),
        }
    }
}

/// The steps between which `view` can choose.
pub(crate) fn steps(report: &Report, settings: &Settings, view: View) -> Vec<Step> {
    let mut steps = pipeline(report, settings);
    match view {
        View::Passes => {}
        View::Graph => steps.retain(|step| step.changed),
        View::Bits => steps.retain(|step| step.enabled && step.changed && !report.stages[step.stage].bits.is_empty()),
        View::Code | View::Packets => steps.clear(),
    }
    steps
}

pub(crate) fn chosen_step(steps: &[Step], key: &str, view: View) -> usize {
    let asked = steps.iter().position(|step| step.key == key);
    asked.or_else(|| steps.iter().position(|step| view == View::Passes && step.optional && step.changed)).unwrap_or(0)
}

fn pipeline(report: &Report, settings: &Settings) -> Vec<Step> {
    let Some(input) = report.stages.first() else { return Vec::new() };
    let description = "The function as it was read".into();
    let mut steps = vec![Step {
        key: input.pass.clone(),
        name: input.pass.clone(),
        description,
        enabled: true,
        changed: true,
        ..Step::default()
    }];
    let passes = backlit_core::passes(report.target);
    // `--run-pass` has an order of its own.
    let passes: Vec<_> = match &settings.run_pass {
        Some(_) => {
            report.stages[1..].iter().filter_map(|stage| passes.iter().find(|pass| pass.name == stage.pass)).collect()
        }
        None => passes.iter().collect(),
    };
    let (mut next, mut latest) = (1, 0);
    for pass in passes {
        let mut step = Step { name: pass.name.clone(), description: pass.description.clone(), ..Step::default() };
        step.optional = pass.optional && settings.run_pass.is_none();
        if let Some(stage) = report.stages.get(next).filter(|stage| stage.pass == pass.name) {
            step.enabled = true;
            step.changed = stage.changed;
            step.change = Change::between(report.stages[next - 1].stats, stage.stats);
            let remarks =
                report.remarks.iter().filter(|remark| remark.pass == pass.name && remark.function == stage.function);
            step.acted = remarks.clone().any(|remark| remark.kind == RemarkKind::Done);
            step.missed = remarks.filter(|remark| remark.kind == RemarkKind::Missed).count();
            latest = if stage.changed { next } else { latest };
            next += 1;
        } else if !settings.disable_pass.contains(&pass.name) {
            continue;
        }
        step.stage = latest;
        step.key = match steps.iter().filter(|earlier| earlier.name == pass.name).count() {
            0 => pass.name.clone(),
            earlier => format!("{}#{}", pass.name, earlier + 1),
        };
        steps.push(step);
    }
    steps
}
