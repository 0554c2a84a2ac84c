//! The pipeline as one function went through it.

use backlit_api::PassInfo;
use backlit_api::report::{RemarkKind, Report, Stats};
use serde::{Deserialize, Serialize};

use crate::{Settings, View};

/// A pass that ran, or that is switched off. The first row stands for the input.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PassRow {
    /// The name, with `#2` for the second run of the same pass. [`Focus::pass`](crate::Focus::pass) holds this.
    pub key: String,
    pub name: String,
    pub description: String,
    pub optional: bool,
    pub enabled: bool,
    pub changed: bool,
    pub change: SizeChange,
    /// Whether it says that it did something, as a pass that only steers a later one does.
    pub acted: bool,
    /// How many things it wanted to do, and could not.
    pub missed: usize,
    /// The index of the report's stage that holds the code after it.
    #[serde(skip)]
    pub stage: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SizeChange {
    pub instructions: i32,
    pub words: i32,
    pub packets: i32,
}

impl SizeChange {
    pub(crate) fn between(before: Stats, after: Stats) -> SizeChange {
        // Words and packets are 0 until a pass makes them countable, which is no growth.
        let change = |before: u32, after: u32| if before == 0 || after == 0 { 0 } else { after as i32 - before as i32 };
        SizeChange {
            instructions: change(before.instructions, after.instructions),
            words: change(before.words, after.words),
            packets: change(before.packets, after.packets),
        }
    }
}

/// The passes between which a view can choose, and the one that it shows.
#[derive(Default)]
pub struct PassChoice {
    pub rows: Vec<PassRow>,
    pub chosen: usize,
    /// Why that is not the pass that was asked for.
    pub caveat: Option<String>,
}

/// `report` holds the stages of one function, and `passes` are those of its target.
pub fn choose(report: &Report, passes: &[PassInfo], settings: &Settings, view: View, key: &str) -> PassChoice {
    let all = rows(report, passes, settings);
    let is_offered = |row: &&PassRow| match view {
        View::Graph => row.changed,
        View::Bits => row.changed && !report.stages[row.stage].bits.is_empty(),
        _ => true,
    };
    let rows: Vec<PassRow> = all.iter().filter(is_offered).cloned().collect();
    if let Some(chosen) = rows.iter().position(|row| row.key == key) {
        return PassChoice { rows, chosen, caveat: None };
    }

    let asked = all.iter().find(|row| row.key == key);
    let same_code = asked.and_then(|asked| rows.iter().position(|row| row.stage == asked.stage));
    let first_optimization = rows.iter().position(|row| view == View::Passes && row.optional && row.changed);
    let chosen = same_code.or(first_optimization).unwrap_or(0);
    let why = match asked {
        None => format!("This function went through no pass `{key}`"),
        Some(_) if same_code.is_none() => format!("No bits are tracked after `{key}`"),
        Some(asked) if asked.enabled => format!("`{key}` changed nothing"),
        Some(_) => format!("`{key}` is switched off"),
    };
    let caveat = match rows.get(chosen) {
        Some(shown) if !key.is_empty() => Some(format!("{why}, so this shows `{}`.", shown.key)),
        _ => None,
    };
    PassChoice { rows, chosen, caveat }
}

fn rows(report: &Report, passes: &[PassInfo], settings: &Settings) -> Vec<PassRow> {
    let Some(input) = report.stages.first() else { return Vec::new() };
    let mut rows = vec![PassRow {
        key: input.pass.clone(),
        name: input.pass.clone(),
        description: "The function as it was read".into(),
        enabled: true,
        changed: true,
        ..PassRow::default()
    }];
    // `--run-pass` has an order of its own.
    let is_explicit = settings.run_pass.is_some();
    let passes: Vec<&PassInfo> = if is_explicit {
        report.stages[1..].iter().filter_map(|stage| passes.iter().find(|pass| pass.name == stage.pass)).collect()
    } else {
        passes.iter().collect()
    };
    let (mut next, mut last_changed) = (1, 0);
    for pass in passes {
        let mut row = PassRow { name: pass.name.clone(), description: pass.description.clone(), ..PassRow::default() };
        row.optional = pass.optional && !is_explicit;
        if let Some(stage) = report.stages.get(next)
            && stage.pass == pass.name
        {
            row.enabled = true;
            row.changed = stage.changed;
            row.change = SizeChange::between(report.stages[next - 1].stats, stage.stats);
            for remark in &report.remarks {
                if remark.pass == pass.name && remark.function == stage.function {
                    row.acted |= remark.kind == RemarkKind::Done;
                    row.missed += usize::from(remark.kind == RemarkKind::Missed && !remark.routine);
                }
            }
            if stage.changed {
                last_changed = next;
            }
            next += 1;
        } else if !settings.disable_pass.contains(&pass.name) {
            continue;
        }
        row.stage = last_changed;
        row.key = match rows.iter().filter(|earlier| earlier.name == pass.name).count() {
            0 => pass.name.clone(),
            earlier => format!("{}#{}", pass.name, earlier + 1),
        };
        rows.push(row);
    }
    rows
}
