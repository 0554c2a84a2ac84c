//! The numbers by which a GPU kernel is tuned, and its register pressure along its code.

use std::rc::Rc;

use backlit_api::report::{FunctionSummary, OccupancyStep, RegisterPressure, Report};
use serde::{Deserialize, Serialize};

use crate::code::Code;
use crate::{Content, Language, Line, Paging};

/// A longer function is drawn with the highest number of several lines in each column.
const MAX_COLUMNS: usize = 1000;
const WAVES: &str = "waves per SIMD";
/// The resources that have a figure, each with its title and its unit.
const FIGURES: [(&str, &str, &str); 6] = [
    ("VGPRs", "VGPRs", ""),
    ("AGPRs", "AGPRs", ""),
    ("SGPRs", "SGPRs", ""),
    ("LDS bytes", "LDS", "bytes"),
    ("scratch bytes", "Scratch", "bytes"),
    (WAVES, "Occupancy", WAVES),
];

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pressure {
    pub figures: Vec<Figure>,
    /// The lines from the function's first instruction to its last. Every row here is an index into them.
    pub code: Rc<Code>,
    /// One for each register file. There is at least one.
    pub plots: Vec<Rc<Plot>>,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Figure {
    pub title: String,
    pub amount: u64,
    /// Its unit, and for the occupancy what limits it. Code is in backticks.
    pub words: String,
    pub limits_occupancy: bool,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plot {
    /// Such as `VGPRs`.
    pub file: String,
    /// For each row, the registers that hold a value.
    pub live: Vec<u32>,
    pub peak: u32,
    pub peak_row: usize,
    /// The number of registers at the upper edge.
    pub top: u32,
    /// An SVG path around the area under the curve, in rows to the right and registers down from `top`.
    pub path: String,
    /// The nearest steps below and above the peak, if they are in the picture.
    pub steps: Vec<OccupancyStep>,
    pub values: Vec<Value>,
}

/// A value that is live at the peak.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Value {
    pub registers: String,
    /// The row that writes it, and its line. None if it is there when the function starts.
    pub writer: Option<(usize, Line)>,
}

pub fn pressure(report: &Report, function: &FunctionSummary) -> (Content, Paging) {
    let files: Vec<&RegisterPressure> = report.pressure.iter().filter(|file| file.function == function.name).collect();
    let Some(first) = files.first().filter(|first| !first.live.is_empty()) else {
        return Content::nothing("This function was not compiled.");
    };
    let (start, rows) = (first.output_line as usize - 1, first.live.len());
    let lines: Vec<&str> = report.output.lines().skip(start).take(rows).collect();
    let mut code = Code::new(Language::Assembly(report.target));
    code.text = (lines.join("\n") + "\n").into();
    code.origins = report.origins.iter().copied().skip(start).take(rows).collect();
    let plots = files.iter().map(|file| Rc::new(plot(file, &lines))).collect();
    let pressure = Pressure { figures: figures(function), code: Rc::new(code), plots };
    (Content::Pressure(Rc::new(pressure)), Paging::default())
}

/// What limits the occupancy of a kernel, as a clause with code in backticks.
pub fn limit(function: &FunctionSummary) -> Option<String> {
    let limit = function.occupancy_limit.as_deref()?;
    Some(match FIGURES.iter().find(|(name, ..)| *name == limit) {
        Some((_, title, _)) => format!("limited by {title}"),
        None => format!("limited by `{limit}`"),
    })
}

fn figures(function: &FunctionSummary) -> Vec<Figure> {
    let mut figures = Vec::new();
    for (name, title, unit) in FIGURES {
        let Some(resource) = function.resources.iter().find(|resource| resource.name == name) else { continue };
        let mut words = unit.to_owned();
        if name == WAVES {
            words += &format!(", {}", limit(function).as_deref().unwrap_or("the most that fit"));
        }
        let limits_occupancy = function.occupancy_limit.as_deref() == Some(name);
        figures.push(Figure { title: title.to_owned(), amount: resource.amount, words, limits_occupancy });
    }
    figures
}

fn plot(file: &RegisterPressure, lines: &[&str]) -> Plot {
    let (below, above) = file.steps.split_at(file.steps.partition_point(|step| step.registers < file.peak));
    // A step that is far away would flatten the curve.
    let above = above.first().filter(|step| step.registers <= 3 * file.peak);
    let highest = above.map_or(file.peak, |step| step.registers);
    // The room above is for a label.
    let top = highest + highest / 4 + 1;
    let values = file.values.iter().map(|value| {
        let row = value.output_line.checked_sub(file.output_line).map(|row| row as usize);
        let writer =
            row.and_then(|row| Some((row, Line { text: lines.get(row)?.trim().to_owned(), origin: value.line })));
        Value { registers: value.registers.clone(), writer }
    });
    Plot {
        file: file.file.clone(),
        live: file.live.clone(),
        peak: file.peak,
        peak_row: file.peak_line.saturating_sub(file.output_line) as usize,
        top,
        path: path(&file.live, top),
        steps: below.last().into_iter().chain(above).copied().collect(),
        values: values.collect(),
    }
}

fn path(live: &[u32], top: u32) -> String {
    let (mut path, mut end) = (format!("M0 {top}"), 0);
    for column in live.chunks(live.len().div_ceil(MAX_COLUMNS).max(1)) {
        end += column.len();
        path += &format!("V{}H{end}", top.saturating_sub(column.iter().copied().max().unwrap_or(0)));
    }
    path + &format!("V{top}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_function_keeps_its_peak_in_fewer_columns() {
        assert_eq!(path(&[1, 3], 4), "M0 4V3H1V1H2V4");
        let mut live = vec![1; 10 * MAX_COLUMNS];
        live[25] = 9;
        let path = path(&live, 10);
        assert_eq!(path.matches('H').count(), MAX_COLUMNS);
        assert!(path.contains("H20V1H30V9"));
    }
}
